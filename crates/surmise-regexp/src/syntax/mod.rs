//! The pattern grammar, with the extensions of Annex B.
//!
//! The parser resolves everything that depends on `i`, `m` and `s`, so the tree holds only plain
//! sets and assertions, and modifier groups cost later stages nothing.

mod class;
mod escape;
mod parser;
mod tree;

pub use tree::GroupName;
pub(crate) use tree::{Assertion, Node, NodeId, Repeat, Summary, Tree, UNBOUNDED};

use crate::{Flags, SyntaxError};
use parser::{Parser, Purpose};

/// Finds the early errors of a pattern, without loading Unicode sets or building a tree.
pub fn validate(pattern: &[u16], flags: Flags) -> Result<(), SyntaxError> {
    Parser::new(pattern, flags, Purpose::Validate, &|_| false).parse().map(drop)
}

pub(crate) fn parse(pattern: &[u16], flags: Flags, should_stop: &dyn Fn(usize) -> bool) -> Result<Tree, SyntaxError> {
    Parser::new(pattern, flags, Purpose::Build, should_stop).parse()
}
