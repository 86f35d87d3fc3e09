//! The globals that browsers and other hosts have in common. The host opts in to each group, and none of them reaches
//! a file, the network or the environment.

mod console;
mod format;
mod scripted;
mod text;
mod timers;
#[cfg(feature = "url")]
mod url;

pub use console::LogLevel;
use surmise_vm::Context;
pub(crate) use timers::Timers;

#[derive(Default)]
pub(crate) struct Choices {
    pub console: Option<console::Sink>,
    pub colors: bool,
    pub timers: bool,
    pub utilities: bool,
}

pub(crate) fn install(cx: &Context, choices: Choices) {
    if let Some(sink) = choices.console {
        console::install(cx, sink, choices.colors);
    }
    if choices.timers {
        cx.realm().install(cx, cx.global(), timers::GLOBALS);
    }
    if choices.utilities {
        cx.realm().install(cx, cx.global(), scripted::GLOBALS);
    }
}
