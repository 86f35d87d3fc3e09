//! The globals that browsers and other hosts have in common. Internal to Surmise, with no stable API.
//!
//! The host opts in to each group, and none of them reaches a file, the network or the environment.

#![forbid(unsafe_code)]

mod console;
mod format;
mod scripted;
mod text;
mod timers;
#[cfg(feature = "url")]
mod url;

pub use console::{Level, Sink, install_console};
pub use scripted::install_utilities;
pub use timers::{Timers, install_timers};
