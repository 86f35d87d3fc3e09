//! Keeps a conversion to Rust within the heap limit.
//!
//! A script can refer to one string or array any number of times, and each reference becomes a copy of its own. So a
//! small value can convert to one of any size.

use std::cell::Cell;

use surmise_vm::{self as vm, JsResult};

/// What the outermost conversion in progress has copied.
#[derive(Default)]
pub(crate) struct Copies {
    depth: Cell<usize>,
    bytes: Cell<usize>,
}

/// The conversion of one container. Those of its contents add to the same count.
pub(crate) struct Copying<'a> {
    vm: &'a vm::Context,
    copies: &'a Copies,
}

impl<'a> Copying<'a> {
    pub fn start(vm: &'a vm::Context) -> Copying<'a> {
        let copies = &vm.state::<crate::runtime::Host>().copies;
        if copies.depth.replace(copies.depth.get() + 1) == 0 {
            copies.bytes.set(0);
        }
        Copying { vm, copies }
    }

    /// Fails once the copy is larger than the heap itself may be. It polls too.
    #[inline]
    pub fn add(&self, bytes: usize) -> JsResult<()> {
        let total = self.copies.bytes.get().saturating_add(bytes);
        self.copies.bytes.set(total);
        if total > self.vm.heap.max_bytes() { self.vm.check_allocation(total) } else { self.vm.poll() }
    }

    /// Counts the characters of `value`, if it is a string.
    #[inline]
    pub fn add_text(&self, value: vm::Value) -> JsResult<()> {
        self.add(value.as_string().map_or(0, |text| text.len()))
    }
}

impl Drop for Copying<'_> {
    fn drop(&mut self) {
        self.copies.depth.update(|depth| depth - 1);
    }
}
