//! The public view of the compilers' decisions.

use std::fmt;

use surmise_remarks::RemarkCode;

use crate::Position;

/// One decision of the compilers: an optimization made or refused, or an event that affects speed.
///
/// `Display` gives a line for people, and [`Remark::to_json`] the whole record. Passes and codes are text, because
/// new ones arrive with new optimizations.
#[derive(Clone, Debug)]
pub struct Remark(pub(crate) surmise_remarks::Remark);

impl Remark {
    /// Every pair of a pass and one of its codes.
    pub fn codes() -> impl Iterator<Item = (&'static str, &'static str)> {
        RemarkCode::ALL.iter().map(|code| (code.pass().name(), code.name()))
    }

    /// The mechanism that decided, such as `inlining`.
    pub fn pass(&self) -> &'static str {
        self.0.pass().name()
    }

    /// `applied`, `missed` or `info`.
    pub fn outcome(&self) -> &'static str {
        self.0.outcome().name()
    }

    /// What was decided, such as `too-large`.
    pub fn code(&self) -> &'static str {
        self.0.code.name()
    }

    /// The source that the decision is about.
    pub fn position(&self) -> Position {
        let at = &self.0.position;
        Position { file: at.file.to_string(), line: at.line, column: at.column }
    }

    /// The function whose text holds the position.
    pub fn function(&self) -> &str {
        &self.0.position.function
    }

    /// The function being compiled, which differs from [`Remark::function`] in inlined code.
    pub fn root(&self) -> &str {
        &self.0.root
    }

    /// The decision in words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The record as one line of JSON, with its numbers, shapes and inlining stack.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
