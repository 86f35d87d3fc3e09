//! SSA intermediate representation and optimization passes. Internal to Surmise, with no stable API.
//!
//! Build a [`Graph`] with a [`Builder`], hand it to [`optimize`], and lower the blocks of [`Report::layout`]. The
//! table of ops is [`Op`], and what each may do is in [`ir::effects`]. A graph prints as text, and parses from it.

#![forbid(unsafe_code)]

mod analysis;
pub mod ir;
mod passes;
mod pipeline;
mod report;
#[cfg(test)]
mod tests;
mod text;
mod verify;

pub use analysis::cfg::{Cfg, Loop};
pub use ir::*;
pub use pipeline::{Options, optimize, optimize_observed};
pub use report::{Decision, Report};
pub use text::ParseError;
pub use verify::{VerifyError, verify};
