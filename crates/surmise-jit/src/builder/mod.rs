//! Bytecode and feedback into SSA.

mod output;

pub use output::{Bet, Built, Features, Place, Request, slot};

/// Collections must be paused until the result's roots are traced. `None` if the function is too large.
pub fn build(_cx: &surmise_vm::Context, _request: &Request) -> Option<Built> {
    None
}
