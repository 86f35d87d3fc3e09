//! Tiering, graph building, lowering and deoptimization. Internal to Surmise, with no stable API.

pub mod builder;
pub mod function;
pub mod lower;
pub mod speculation;
mod options;

pub use options::{Mode, Options, Tier};

/// Attaches the compilers to a runtime in which no script has run yet.
pub fn install(_cx: &surmise_vm::Context, _options: Options) {}

/// The passes, inlining kinds and optimistic optimizations that [`Options::disabled`] can name.
pub fn switch_names() -> Vec<&'static str> {
    Vec::new()
}
