//! The runtime: who owns it, how the host enters it, and what limits a run.

mod alarm;
mod builder;
mod context;
mod entry;
mod event_loop;
mod events;
mod host;
mod memory;
mod region;
mod tasks;

use std::fmt;
use std::ops::{Deref, DerefMut};

#[cfg(feature = "test262")]
pub(crate) use alarm::lock;
pub use builder::{Builder, CompileMode, Dump, Tier};
pub use context::{Context, Runtime};
pub(crate) use events::EventSource;
pub(crate) use host::Host;
pub use memory::HeapStatistics;
use surmise_vm::{Interrupter, Termination};
pub(crate) use tasks::Tasks;

impl Runtime {
    /// A runtime with the standard library, no limits, and no way to reach the world outside.
    pub fn new() -> Runtime {
        Builder::default().assemble()
    }

    /// Starts to configure a runtime.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Default for Runtime {
    fn default() -> Runtime {
        Runtime::new()
    }
}

impl Deref for Runtime {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        self.context()
    }
}

impl DerefMut for Runtime {
    #[inline]
    fn deref_mut(&mut self) -> &mut Context {
        self.context_mut()
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("heap_size", &self.heap_size()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("heap_size", &self.heap_size()).finish_non_exhaustive()
    }
}

/// Stops a runtime's script from any thread. It may outlive the runtime.
#[derive(Clone)]
pub struct InterruptHandle {
    interrupter: Interrupter,
    waiter: std::sync::Arc<tasks::Waiter>,
}

impl InterruptHandle {
    /// Makes the call in progress, or else the next one, fail with [`ErrorKind::Interrupted`](crate::ErrorKind).
    pub fn interrupt(&self) {
        self.interrupter.terminate(Termination::Interrupted);
        self.waiter.wake();
    }
}

impl fmt::Debug for InterruptHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InterruptHandle").finish_non_exhaustive()
    }
}
