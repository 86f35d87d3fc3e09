//! Generation of bytecode from the tree of one unit.

use std::ops::Range;
use std::sync::Arc;

use surmise_syntax::{Error, ErrorKind, FunctionFlags, Source, Text, Unit};

use crate::{CodeKind, FunctionBytecode};

/// One unit to compile, and what its tree does not say about it.
pub(crate) struct Job<'a> {
    pub unit: &'a Unit<'a>,
    pub source: &'a Arc<Source>,
    pub kind: CodeKind,
    pub flags: FunctionFlags,
    pub name: &'a Text,
    pub range: Range<u32>,
    pub stack_limit: usize,
}

pub(crate) fn generate(job: Job) -> Result<FunctionBytecode, Error> {
    let Job { unit, source, kind, flags, name, range, stack_limit } = job;
    let _ = (unit, source, flags, stack_limit);
    Err(Error { kind: ErrorKind::Syntax, message: format!("Cannot compile {kind:?} {name}"), position: range.start })
}
