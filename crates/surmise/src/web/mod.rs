//! Connects the web globals to the host: its console, and its event loop.

use std::time::Instant;

use surmise_vm::{self as vm, JsResult};
use surmise_web::{Level, Timers};

use crate::runtime::{EventSource, Host};

/// Which method of `console` wrote a message. Levels are ordered by severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LogLevel {
    /// `debug`
    Debug,
    /// `log`, `info`, `dir`, `table`, `count`, `group` and the timers.
    Info,
    /// `warn`
    Warn,
    /// `error`, `trace` and a failed `assert`.
    Error,
}

type Writer = Box<dyn FnMut(LogLevel, &str) + Send>;

/// The groups of globals that the host has opted in to.
#[derive(Default)]
pub(crate) struct Choices {
    pub console: Option<Writer>,
    pub colors: bool,
    pub timers: bool,
    pub utilities: bool,
}

pub(crate) fn install(vm: &vm::Context, choices: Choices) {
    if let Some(write) = choices.console {
        surmise_web::install_console(vm, sink(write), choices.colors);
    }
    if choices.timers {
        surmise_web::install_timers(vm);
        vm.state::<Host>().events.set(Some(&WebEvents));
    }
    if choices.utilities {
        surmise_web::install_utilities(vm);
    }
}

fn sink(mut write: Writer) -> surmise_web::Sink {
    Box::new(move |vm, level, text| {
        let level = match level {
            Level::Debug => LogLevel::Debug,
            Level::Info => LogLevel::Info,
            Level::Warn => LogLevel::Warn,
            Level::Error => LogLevel::Error,
        };
        Host::guard(vm, || write(level, text))
    })
}

struct WebEvents;

impl EventSource for WebEvents {
    fn run_due(&self, vm: &vm::Context) -> JsResult<bool> {
        vm.state::<Timers>().run_due(vm)
    }

    fn next_due(&self, vm: &vm::Context) -> Option<Instant> {
        vm.state::<Timers>().next_due()
    }

    fn cancel_all(&self, vm: &vm::Context) {
        vm.state::<Timers>().cancel_all(vm);
    }
}
