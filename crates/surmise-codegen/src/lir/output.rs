//! Compiled code and the tables that describe it.

use std::fmt;

use crate::target::EXIT_STUB_SIZE;
use crate::{CallSites, Location};

/// The result of [`Function::compile`](super::Function::compile).
#[derive(Clone, Debug)]
pub struct Output {
    /// Position-independent code, which is entered at its first byte.
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions. Constants follow.
    pub instruction_size: usize,
    pub exits: ExitTable,
    pub call_sites: CallSites,
    pub origins: Origins,
}

/// Why a function could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CompileError {
    /// It has too many values, or its frame is too large.
    TooLarge,
    /// The register allocator refused it.
    Allocation(String),
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => f.write_str("the function is too large to compile"),
            Self::Allocation(reason) => write!(f, "register allocation failed: {reason}"),
        }
    }
}

impl std::error::Error for CompileError {}

/// The number of an exit within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExitId(pub(super) u32);

impl ExitId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where the values of each exit are.
#[derive(Clone, Debug, Default)]
pub struct ExitTable {
    pub(super) first_stub: u32,
    /// For each exit, the start and end of its part of `locations`. Neighbours often share one.
    pub(super) ranges: Vec<(u32, u32)>,
    pub(super) locations: Vec<Location>,
}

impl ExitTable {
    /// The exit that an [`ExitHandler`](crate::ExitHandler) was called for, from the offset of its `exit_address`.
    pub fn exit_at(&self, offset: u32) -> ExitId {
        ExitId((offset - self.first_stub) / EXIT_STUB_SIZE - 1)
    }

    /// Every exit, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ExitId> + use<> {
        (0..self.ranges.len() as u32).map(ExitId)
    }

    /// The location of each value that was given to [`Function::add_exit`](super::Function::add_exit).
    pub fn locations(&self, exit: ExitId) -> &[Location] {
        let (start, end) = self.ranges[exit.index()];
        &self.locations[start as usize..end as usize]
    }

    pub(super) fn record(&mut self, exit: ExitId, locations: impl Iterator<Item = Location>) {
        let end = self.locations.len();
        self.locations.extend(locations);
        let count = self.locations.len() - end;
        if self.locations[..end].ends_with(&self.locations[end..]) {
            self.locations.truncate(end);
        }
        self.ranges[exit.index()] = ((self.locations.len() - count) as u32, self.locations.len() as u32);
    }
}

/// Which origin each instruction came from, for profiling.
#[derive(Clone, Debug, Default)]
pub struct Origins(pub(super) Box<[(u32, u32)]>);

impl Origins {
    pub fn at(&self, offset: u32) -> Option<u32> {
        self.0[..self.0.partition_point(|&(start, _)| start <= offset)].last().map(|&(_, origin)| origin)
    }

    /// The offsets at which the origin changes, in order, each with the new origin.
    pub fn changes(&self) -> &[(u32, u32)] {
        &self.0
    }
}
