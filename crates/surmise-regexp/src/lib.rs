//! Regular expression parser, matcher and compiler. Internal to Surmise, with no stable API.
//!
//! ```text
//! pattern ─ syntax ─ tree ─ program (one per text width) ─┬─ matcher
//!                                                         └─ native code, once hot
//! ```
//!
//! A search alternates between `scan`, which skips to a position where a match could start, and
//! a backtracking attempt there. No stage recurses on the pattern's groups or on the input, so
//! none needs to know how much native stack is left.

mod error;
mod flags;
mod literal;
mod matcher;
#[cfg(feature = "jit")]
mod native;
mod program;
mod regex;
mod scan;
mod scratch;
mod syntax;
mod text;
mod unicode;

pub use error::{Abort, SyntaxError};
pub use flags::Flags;
pub use regex::{Anchor, Effort, Host, Regex};
pub use scratch::{Captures, Scratch};
#[cfg(feature = "jit")]
pub use surmise_codegen::CodeMemory;
pub use syntax::{GroupName, validate};
pub use text::Text;
