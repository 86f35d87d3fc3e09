//! Mutable fields of cells. Writing one runs the write barrier on the cell that holds it.

use std::cell::{Cell, Ref, RefCell};

use surmise_heap::Header;

use crate::{Context, Marker, Trace};

/// A handle to a cell whose fields may change.
pub trait Owner {
    fn header(&self) -> &Header;
}

#[repr(transparent)]
#[derive(Default)]
pub struct GcCell<T>(Cell<T>);

impl<T: Copy> GcCell<T> {
    pub const fn new(value: T) -> Self {
        GcCell(Cell::new(value))
    }

    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }

    #[inline(always)]
    pub fn set(&self, cx: &Context, owner: impl Owner, value: T) {
        self.0.set(value);
        cx.heap.write_barrier(owner.header());
    }
}

impl<T: Copy + Trace> Trace for GcCell<T> {
    #[inline]
    fn trace(&self, marker: &mut Marker) {
        self.get().trace(marker);
    }
}

/// Every change makes the next young collection trace the whole content, so keep what can grow large
/// in a [`super::List`].
#[derive(Default)]
pub struct GcRefCell<T>(RefCell<T>);

impl<T> GcRefCell<T> {
    pub const fn new(value: T) -> Self {
        GcRefCell(RefCell::new(value))
    }

    pub fn borrow(&self) -> Ref<'_, T> {
        self.0.borrow()
    }

    /// `change` must neither allocate cells nor run JavaScript.
    #[inline]
    pub fn update<R>(&self, cx: &Context, owner: impl Owner, change: impl FnOnce(&mut T) -> R) -> R {
        cx.heap.write_barrier(owner.header());
        change(&mut self.0.borrow_mut())
    }

    /// For changes that add no reference, such as removals.
    #[inline]
    pub fn shrink<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self.0.borrow_mut())
    }
}

impl<T: Trace> Trace for GcRefCell<T> {
    fn trace(&self, marker: &mut Marker) {
        self.0.trace(marker);
    }
}
