//! The globals that browsers and other hosts have in common. Internal to Surmise, with no stable API.
//!
//! The host opts in to each group, and none of them reaches a file, the network or the environment.
//!
//! Interfaces and their state machines are JavaScript, under `js/`, which the JIT can inline into their callers. Work
//! on bytes and text is Rust, under `natives/`. A global loads its script when it is first read.

#![forbid(unsafe_code)]

mod base64;
mod clone;
mod console;
mod format;
mod globals;
mod natives;
mod platform;
mod reporting;
mod scripts;
mod strings;
mod timers;

pub use console::{Level, Sink, install_console};
pub use globals::{install_all, install_timers, install_utilities};
#[cfg(feature = "fetch")]
pub use natives::fetch::{call_bridge, set_transport};
pub use reporting::{announce_late_handler, offer_rejection};
pub use timers::Timers;
