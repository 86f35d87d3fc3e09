//! What the event loop runs besides the host's futures. The loop knows such work only through this trait.

use std::time::Instant;

use surmise_builtins::control::promise::Promise;
use surmise_vm::{self as vm, JsResult};

/// Work that scripts schedule for later, such as timers. Its state is in the VM.
pub(crate) trait EventSource: Sync {
    /// Runs one event if any is due, and says whether one was.
    fn run_due(&self, vm: &vm::Context) -> JsResult<bool>;

    /// Says whether a script has dealt with a rejection that had no handler.
    fn offer_rejection(&self, vm: &vm::Context, promise: Promise, reason: vm::Value) -> JsResult<bool>;

    /// When the next event is due, if any is scheduled. Some count only while the loop `is_kept_alive` by other work.
    fn next_due(&self, vm: &vm::Context, is_kept_alive: bool) -> Option<Instant>;

    /// Drops the work that a terminated script left behind.
    fn cancel_all(&self, vm: &vm::Context);
}
