//! What this crate keeps inside each VM.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell, UnsafeCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use surmise_vm::{self as vm, JsResult, Marker, Termination, Trace};

use super::alarm::Alarm;
use crate::value::Handles;

#[derive(Default)]
pub(crate) struct Host {
    pub handles: Handles,
    pub(super) data: UnsafeCell<Vec<Box<dyn Any + Send>>>,
    pub(super) timeout: Cell<Option<Duration>>,
    pub(super) time_limit: OnceCell<Alarm>,
    /// A panic on its way past the script's frames.
    pub(super) panic: RefCell<Option<Box<dyn Any + Send>>>,
}

impl Trace for Host {
    fn trace(&self, marker: &mut Marker) {
        self.handles.trace(marker);
    }
}

impl Host {
    /// Runs the host's code on a script's behalf. Unwinding must not cross generated frames, so a panic ends the run
    /// as a termination, and resumes at the outermost entry.
    #[inline]
    pub fn guard<R>(vm: &vm::Context, run: impl FnOnce() -> R) -> JsResult<R> {
        catch_unwind(AssertUnwindSafe(run)).map_err(|payload| {
            vm.state::<Host>().panic.borrow_mut().get_or_insert(payload);
            vm.terminate(Termination::Host)
        })
    }
}
