//! Connects the web globals to the host: its console, its event loop, and its HTTP.

#[cfg(feature = "fetch")]
mod body;
#[cfg(feature = "fetch")]
mod http;

use std::time::Instant;

#[cfg(feature = "fetch")]
pub use body::Body;
use surmise_builtins::control::promise::Promise;
use surmise_vm::{self as vm, JsResult};
use surmise_web::{Level, Timers};

use crate::Builder;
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

type Install = fn(&vm::Context);
/// Gets whether to use colours.
type InstallConsole = Box<dyn FnOnce(&vm::Context, bool) + Send>;
type InstallTransport = Box<dyn FnOnce(&vm::Context) + Send>;

/// The groups of globals that the host has opted in to. They are functions, so that the linker drops the others.
#[derive(Default)]
pub(crate) struct Choices {
    console: Option<InstallConsole>,
    colors: bool,
    timers: Option<Install>,
    utilities: Option<Install>,
    all: Option<Install>,
    transport: Option<InstallTransport>,
}

impl Builder {
    /// Defines `console`. `write` gets each formatted message, without a final line break.
    pub fn console(mut self, write: impl FnMut(LogLevel, &str) + Send + 'static) -> Builder {
        let sink = sink(Box::new(write));
        self.web.console = Some(Box::new(|vm, colors| surmise_web::install_console(vm, sink, colors)));
        self
    }

    /// Lets `console` colour the values that it formats, with ANSI escapes.
    pub fn console_colors(mut self, colors: bool) -> Builder {
        self.web.colors = colors;
        self
    }

    /// Defines `setTimeout`, `setInterval`, `clearTimeout`, `clearInterval`, `queueMicrotask` and `performance`. Timers
    /// run in [`Runtime::run_event_loop`](crate::Runtime::run_event_loop) and [`Runtime::resolve`](crate::Runtime::resolve).
    pub fn timers(mut self) -> Builder {
        self.web.timers = Some(|vm| with_events(vm, surmise_web::install_timers));
        self
    }

    /// Defines `TextEncoder`, `TextDecoder`, `structuredClone`, `atob`, `btoa` and `DOMException`, and with the `url`
    /// feature `URL` and `URLSearchParams`.
    pub fn web_utilities(mut self) -> Builder {
        self.web.utilities = Some(surmise_web::install_utilities);
        self
    }

    /// Defines all of the web's common API but `console`: the [timers](Builder::timers), the
    /// [utilities](Builder::web_utilities), events, channels, streams and blobs, and what the features `url`, `fetch`,
    /// `crypto` and `compression` add. None of it reaches a file or the network.
    ///
    /// ```
    /// # use surmise::{Promise, Runtime};
    /// let mut rt = Runtime::builder().web_globals().build()?;
    /// let text: Promise = rt.eval("new Blob(['a', 'b']).text()")?;
    /// assert_eq!(rt.resolve::<String>(&text)?, "ab");
    /// # Ok::<(), surmise::Error>(())
    /// ```
    pub fn web_globals(mut self) -> Builder {
        self.web.all = Some(|vm| with_events(vm, surmise_web::install_all));
        self
    }
}

pub(crate) fn install(vm: &vm::Context, choices: Choices) {
    if let Some(install) = choices.console {
        install(vm, choices.colors);
    }
    let groups = if choices.all.is_some() { [choices.all, None] } else { [choices.timers, choices.utilities] };
    for install in groups.into_iter().flatten() {
        install(vm);
    }
    if let Some(install) = choices.transport {
        install(vm);
    }
}

fn with_events(vm: &vm::Context, install: Install) {
    vm.state::<Host>().events.set(Some(&WebEvents));
    install(vm);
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
        Ok(surmise_web::announce_late_handler(vm)? || vm.state::<Timers>().run_due(vm)?)
    }

    fn offer_rejection(&self, vm: &vm::Context, promise: Promise, reason: vm::Value) -> JsResult<bool> {
        surmise_web::offer_rejection(vm, promise, reason)
    }

    fn next_due(&self, vm: &vm::Context, is_kept_alive: bool) -> Option<Instant> {
        vm.state::<Timers>().next_due(is_kept_alive)
    }

    fn cancel_all(&self, vm: &vm::Context) {
        vm.state::<Timers>().cancel_all(vm);
    }
}
