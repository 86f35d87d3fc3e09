//! How Rust data inside cells shows the collector its references.

use std::collections::{BTreeMap, VecDeque};

use crate::{Context, Value};

pub type Marker = surmise_heap::Tracer;

pub trait Trace {
    /// Visits every strong reference. It must neither allocate nor run JavaScript.
    fn trace(&self, marker: &mut Marker);

    /// For [`crate::Body::jit_data`]: visits the shapes that it holds by id, which only the context can find.
    fn trace_shape_ids(&self, _cx: &Context, _marker: &mut Marker) {}

    /// For a cell registered with [`Context::register_weak`]: marks what has become reachable through
    /// keys that are now live. It is called until it marks nothing new.
    fn trace_ephemerons(&self, _marker: &mut Marker) {}

    /// For a cell registered with [`Context::register_weak`]: forgets what `is_live` denies.
    fn sweep_weak(&self, _cx: &Context, _marker: &Marker) {}

    /// Releases what `Drop` cannot, such as bytes counted against the heap. It runs before `Drop`, for
    /// types that have drop glue, and must not read other cells.
    fn finalize(&self, _cx: &Context) {}
}

/// Implements [`Trace`] for a struct by its listed fields.
#[macro_export]
macro_rules! trace_fields {
    ($type:ty { $($field:tt),* $(,)? }) => {
        impl $crate::Trace for $type {
            fn trace(&self, _marker: &mut $crate::Marker) {
                $($crate::Trace::trace(&self.$field, _marker);)*
            }
        }
    };
}

impl Trace for Value {
    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        if let Some(cell) = self.as_cell() {
            marker.visit(cell);
        }
    }
}

impl Value {
    /// Whether the value survives the collection in progress.
    pub fn is_live(self, marker: &Marker) -> bool {
        self.as_cell().is_none_or(|cell| marker.is_live(cell))
    }

    /// A hash of an object's or symbol's identity.
    #[inline]
    pub fn identity_hash(self) -> u64 {
        let mixed = (self.bits() >> 3).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        mixed ^ mixed >> 32
    }
}

impl<T: Trace> Trace for Option<T> {
    #[inline]
    fn trace(&self, marker: &mut Marker) {
        if let Some(value) = self {
            value.trace(marker);
        }
    }
}

impl<T: Trace> Trace for [T] {
    #[inline]
    fn trace(&self, marker: &mut Marker) {
        self.iter().for_each(|item| item.trace(marker));
    }
}

impl<T: Trace, const N: usize> Trace for [T; N] {
    fn trace(&self, marker: &mut Marker) {
        self[..].trace(marker);
    }
}

impl<T: Trace> Trace for Vec<T> {
    fn trace(&self, marker: &mut Marker) {
        self[..].trace(marker);
    }
}

impl<T: Trace> Trace for VecDeque<T> {
    fn trace(&self, marker: &mut Marker) {
        self.iter().for_each(|item| item.trace(marker));
    }
}

impl<K, V: Trace> Trace for BTreeMap<K, V> {
    fn trace(&self, marker: &mut Marker) {
        self.values().for_each(|item| item.trace(marker));
    }
}

impl<T: Trace + ?Sized> Trace for Box<T> {
    fn trace(&self, marker: &mut Marker) {
        (**self).trace(marker);
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
        self.1.trace(marker);
    }
}

/// For roots, and for cells that tenure what they store. Other cells use [`super::GcCell`].
impl<T: Trace + Copy> Trace for std::cell::Cell<T> {
    #[inline]
    fn trace(&self, marker: &mut Marker) {
        self.get().trace(marker);
    }
}

/// For roots, and for cells that tenure what they store. Other cells use [`super::GcRefCell`].
impl<T: Trace> Trace for std::cell::RefCell<T> {
    fn trace(&self, marker: &mut Marker) {
        // SAFETY: a collection starts only inside an allocation, so a borrower is suspended between
        // two operations on the data, and tracing only reads it.
        unsafe { &*self.as_ptr() }.trace(marker);
    }
}
