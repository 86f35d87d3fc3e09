//! The frames of an error's stack, as data.

use std::fmt;

use surmise_vm::{FrameInfo, SourcePlace};

use crate::Position;

/// One call on the stack of an [`Error`](crate::Error). It prints as its line does, without the `at`.
#[derive(Clone, Debug)]
pub struct Frame(pub(crate) FrameInfo);

impl Frame {
    /// Such as `parse` or `Shelf.add`. Top-level code has no name, and neither have some functions.
    pub fn function(&self) -> Option<String> {
        self.0.qualified_name()
    }

    /// Where the call has got to. A built-in has no position.
    pub fn position(&self) -> Option<Position> {
        self.0.place.clone().map(position)
    }

    /// Whether the function was called with `new`.
    pub fn is_constructor(&self) -> bool {
        self.0.is_constructor
    }

    /// Whether it is suspended, and awaits the frames before it.
    pub fn is_async(&self) -> bool {
        self.0.is_async
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub(crate) fn position(SourcePlace { file, line, column }: SourcePlace) -> Position {
    Position { file, line, column }
}
