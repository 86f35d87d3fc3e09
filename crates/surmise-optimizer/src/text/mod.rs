//! The text form of a graph, which prints (`Display`) and parses (`FromStr`).
//!
//! ```text
//! shape Point stable object               declarations, where there is more to say than a name
//! function concat allocates tagged string throws
//! b0:
//!   v0 = parameter[0]                     immediates are in brackets
//!   check_shape[Point] v0 !known_cell exit @4(0: v0) in @1(2: $7)
//!   v1: number = load_field[24, tagged, field1] v0
//!   jump -> b1
//! b1 cold:
//!   v2 = phi[tagged] b0: v1, b1: undefined
//! ```
//!
//! An exit lists its frames from the innermost out, each with its slots. A type follows a value only where it is
//! narrower than the op implies. Constants are written in place. Floating values have a line ahead of their first use.

mod immediate;
mod parse;
mod print;

pub(crate) use immediate::{Immediate, ImmediateReader, Scope};
pub use parse::ParseError;
