//! SSA intermediate representation and optimization passes. Internal to Surmise, with no stable API.

mod analysis;
pub mod ir;
mod text;

pub use analysis::cfg::{Cfg, Loop};
pub use ir::*;
pub use text::ParseError;
