//! The record of one compiler decision. Internal to Surmise, with no stable API.
//!
//! Every component that takes or refuses an optimization describes it with one [`Remark`]. The
//! trace, the JSON Lines file, the embedding API and `explain` are all views of these records.
//! A remark's [`RemarkCode`] fixes its [`Pass`] and [`Outcome`], so no invalid triple can be written.

#![forbid(unsafe_code)]

mod code;
mod counters;
mod json;
mod remark;

pub use code::{Outcome, Pass, RemarkCode};
pub use counters::Counters;
pub use remark::{Field, Position, Related, Remark};
