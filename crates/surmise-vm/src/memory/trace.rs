//! How Rust data shows the collector its references.
//!
//! Data in a cell is [`Trace`], and data that the runtime keeps outside the heap is a [`Root`]. They differ in how a
//! reference may change. A root is read at every collection, so a plain `Cell` will do. An old cell is read again only if
//! a barrier has asked for that, so there `Cell<Value>` is not traceable at all.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, VecDeque};

use surmise_collections::OrderedMap;

use crate::{Context, Marker, Value};

/// Data that may lie in a cell. Derive it.
///
/// ```
/// use std::cell::Cell;
/// use surmise_vm::{GcCell, Trace, Value};
///
/// #[derive(Trace)]
/// struct Counter {
///     label: Value,
///     latest: GcCell<Value>,
///     count: Cell<u32>,
/// }
/// ```
///
/// A field that hides a reference from the collector does not compile:
///
/// ```compile_fail,E0277
/// use surmise_vm::{Trace, Value};
///
/// struct Forgotten(Value);
///
/// #[derive(Trace)]
/// struct Counter {
///     label: Forgotten,
/// }
/// ```
///
/// Nor does one that could be written without a barrier:
///
/// ```compile_fail,E0277
/// use surmise_vm::{Trace, Value};
///
/// #[derive(Trace)]
/// struct Counter {
///     latest: std::cell::Cell<Value>,
/// }
/// ```
///
/// Nor one that could not follow its runtime to another thread:
///
/// ```compile_fail,E0277
/// #[derive(surmise_vm::Trace)]
/// struct Counter {
///     count: std::rc::Rc<u32>,
/// }
/// ```
///
/// # Safety
/// - `trace` visits every reference, or else forgets it when [`Marker::survivors`] says that it has died. It neither
///   allocates nor runs JavaScript.
/// - A reference is added through `&self` only along with a barrier.
/// - Apart from its handles, the data may move to another thread with its runtime.
pub unsafe trait Trace {
    fn trace(&self, marker: &mut Marker);
}

/// State that the runtime keeps outside the heap, and traces at every collection. Derive it.
///
/// Its fields may be anything that is [`Trace`], and also `Cell`s, `OnceCell`s and `RefCell`s of such data. A `RefCell`
/// that is traced must not be mutably borrowed across an allocation.
///
/// # Safety
/// As for [`Trace`], but no barrier is needed.
#[diagnostic::on_unimplemented(note = "the state of a runtime or a realm needs `#[derive(Root)]`")]
pub unsafe trait Root {
    fn trace(&self, marker: &mut Marker);
}

// SAFETY: a value is immutable, and its cell is visited.
unsafe impl Trace for Value {
    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        if let Some(cell) = self.as_cell() {
            marker.visit(cell);
        }
    }
}

impl Value {
    /// Whether this is a cell that a major collection has found dead. Only a weak reference can give such a value.
    #[inline]
    pub fn is_dead(self, cx: &Context) -> bool {
        self.as_cell().is_some_and(|cell| cx.heap.is_dead(&cell))
    }

    /// Whether storing this needs no barrier.
    #[inline(always)]
    pub fn is_settled(self, cx: &Context) -> bool {
        self.as_cell().is_none_or(|cell| cx.heap.is_settled(&cell))
    }

    /// Starts to fetch the beginning of the cell, if this is one.
    #[inline(always)]
    pub fn prefetch(self) {
        if let Some(cell) = self.as_cell() {
            surmise_heap::prefetch(cell.address());
            surmise_heap::prefetch(cell.address() + 64);
        }
    }

    /// A hash of an object's or symbol's identity.
    #[inline]
    pub fn identity_hash(self) -> u64 {
        let mixed = (self.bits() >> 3).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        mixed ^ mixed >> 32
    }
}

/// Implements a trait for containers, by tracing each of the items that an expression lists.
macro_rules! containers {
    ($trait:ident: $([$($generics:tt)*] $type:ty, |$this:ident| $items:expr;)*) => {$(
        // SAFETY: every item is visited, and nothing else in the container holds a handle. Only those that are roots
        // can change through `&self`.
        unsafe impl<$($generics)*> $trait for $type {
            #[inline]
            fn trace(&self, marker: &mut Marker) {
                let $this = self;
                for item in $items {
                    item.trace(marker);
                }
            }
        }
    )*};
}

containers! { Trace:
    [T: Trace] Option<T>, |this| this.iter();
    [T: Trace] [T], |this| this;
    [T: Trace, const N: usize] [T; N], |this| this;
    [T: Trace] Vec<T>, |this| this;
    [T: Trace] VecDeque<T>, |this| this;
    [T: Trace + ?Sized] Box<T>, |this| [&**this];
    [K: Send, V: Trace] BTreeMap<K, V>, |this| this.values();
    [K: Send, V: Trace] OrderedMap<K, V>, |this| this.unordered_values();
    [K: Send, V: Trace, S: Send] HashMap<K, V, S>, |this| this.values();
}

containers! { Root:
    [T: Trace + Copy] Cell<T>, |this| [this.get()];
    [T: Trace] OnceCell<T>, |this| this.get().into_iter();
    [T: Trace] RefCell<T>, |this| [this.borrow()];
    [T: Root, const N: usize] [T; N], |this| this;
}

// SAFETY: both halves are visited.
unsafe impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
        self.1.trace(marker);
    }
}
