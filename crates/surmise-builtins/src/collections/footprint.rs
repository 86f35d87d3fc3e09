//! The memory that a collection owns outside the heap.

use std::cell::Cell;

use surmise_vm::Context;

/// The bytes that the heap has been told of. The owner sets it to zero when it is finalized.
#[derive(Default)]
pub struct Footprint(Cell<usize>);

impl Footprint {
    #[inline]
    pub fn set(&self, cx: &Context, bytes: usize) {
        let old = self.0.replace(bytes);
        if bytes > old { cx.heap.add_external(bytes - old) } else { cx.heap.remove_external(old - bytes) }
    }
}
