//! Tiering, graph building, lowering and deoptimization. Internal to Surmise, with no stable API.
//!
//! [`install`] gives a runtime its `engine`, which decides what is hot. A hot function goes through the [`builder`],
//! the optimizer's passes and [`lower`]. What its code bet on, and which bets it lost, is in [`speculation`].
//! All the Rust that generated code calls is listed in `helpers`.

pub mod baseline;
pub mod builder;
mod engine;
pub mod function;
mod helpers;
pub mod lower;
mod options;
pub mod speculation;

pub use engine::{Listing, Replay};
pub use options::{Mode, Options, Tier, switch_names};

/// Attaches the compilers to a runtime in which no script has run yet. They map no memory and start no thread until
/// something is hot or the heap has grown by megabytes.
pub fn install(cx: &surmise_vm::Context, options: Options) {
    if options.tier > Tier::Interpreter && surmise_codegen::is_supported() {
        if options.tier == Tier::Optimizer && !options.mode.waits_for_compiler() {
            cx.heap.set_helper(engine::threads::start_errand);
        }
        cx.set_jit(Box::new(engine::Engine::new(options)));
    }
}

/// What [`install`] was given, if the runtime has the compilers.
pub fn options_of(cx: &surmise_vm::Context) -> Option<&Options> {
    cx.jit().map(|_| &engine::Engine::of(cx).options)
}

/// Whether this system can run generated code. Finding out maps some memory.
pub fn is_available() -> bool {
    surmise_codegen::CodeMemory::new().install(&[]).is_ok()
}
