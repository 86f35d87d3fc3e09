//! The globals that browsers and other hosts have in common. The host opts in to each group.

mod console;

pub use console::LogLevel;
use surmise_vm as vm;

use crate::Context;

#[derive(Default)]
pub(crate) struct Choices {
    pub console: Option<console::Sink>,
}

pub(crate) fn install(_: &mut Context, vm: &vm::Context, choices: Choices) {
    choices.console.into_iter().for_each(|sink| console::install(vm, sink));
}
