//! The memory that searches reuse, so that they do not allocate.

use std::ops::Range;

use crate::program::UNSET;
use crate::{Abort, Host};

/// 128 MiB of frames.
const MAX_FRAMES: usize = 1 << 23;
const INITIAL_FRAMES: usize = 1 << 8;
/// A stack that has grown beyond this is freed after the search.
const RETAINED_FRAMES: usize = 1 << 14;
/// The work between two polls of the host, counted in frames popped and characters skimmed.
const FUEL: isize = 1 << 16;

/// A choice left open, or a value to restore.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Frame {
    /// Who handles the frame: an instruction's index, or an address in native code.
    pub owner: usize,
    pub a: u32,
    pub b: u32,
}

/// Working memory for searches. One serves any number of patterns.
#[derive(Default)]
pub struct Scratch {
    pub(crate) registers: Vec<u32>,
    /// The whole stack: its height is kept by whoever is matching.
    pub(crate) frames: Vec<Frame>,
    /// Carried from one search to the next, so that a series of short ones also polls.
    pub(crate) fuel: isize,
    /// The fuel that was burnt up to the latest poll.
    pub(crate) burnt: isize,
}

impl Scratch {
    #[inline(always)]
    pub(crate) fn reset_registers(&mut self, count: u32, group_count: u32) {
        let (count, group_count) = (count as usize, group_count as usize);
        if self.registers.len() < count {
            self.add_registers(count);
        }
        if group_count > 1 {
            self.registers[2..2 * group_count].fill(UNSET);
        }
    }

    #[cold]
    #[inline(never)]
    fn add_registers(&mut self, count: usize) {
        self.registers.resize(count, UNSET);
    }

    #[cold]
    pub(crate) fn grow_stack(&mut self, host: &mut dyn Host) -> Result<(), Abort> {
        let size = (self.frames.len() * 2).max(INITIAL_FRAMES);
        if size <= MAX_FRAMES && !host.allows_stack(size * size_of::<Frame>()) {
            return Err(Abort::Interrupted);
        }
        if size > MAX_FRAMES || self.frames.try_reserve_exact(size - self.frames.len()).is_err() {
            return Err(Abort::StackExhausted);
        }
        loop {
            self.frames.resize(size.min(self.frames.len() + FUEL as usize), Frame::default());
            if self.frames.len() == size {
                return Ok(());
            }
            if host.should_stop() {
                return Err(Abort::Interrupted);
            }
        }
    }

    #[inline]
    pub(crate) fn trim_stack(&mut self) {
        if self.frames.capacity() > RETAINED_FRAMES {
            self.frames = Vec::new();
        }
    }

    #[cold]
    pub(crate) fn refuel(&mut self, host: &mut dyn Host) -> Result<(), Abort> {
        self.burnt = self.burnt.wrapping_add(FUEL - self.fuel);
        self.fuel = FUEL;
        if host.should_stop() { Err(Abort::Interrupted) } else { Ok(()) }
    }
}

/// Where each group matched. Group 0 is the whole match.
#[derive(Clone, Copy, Debug)]
pub struct Captures<'a>(&'a [u32]);

impl<'a> Captures<'a> {
    /// Views offsets that were copied out of [`Self::offsets`].
    pub fn from_offsets(offsets: &'a [u32]) -> Self {
        Self(offsets)
    }

    /// A start and an end for each group.
    pub fn offsets(self) -> &'a [u32] {
        self.0
    }

    pub fn group_count(self) -> usize {
        self.0.len() / 2
    }

    #[inline]
    pub fn whole(self) -> Range<usize> {
        self.0[0] as usize..self.0[1] as usize
    }

    /// `None` if the group does not exist or took no part in the match.
    #[inline]
    pub fn get(self, group: usize) -> Option<Range<usize>> {
        let (start, end) = (*self.0.get(2 * group)?, self.0[2 * group + 1]);
        (start != UNSET && end != UNSET).then_some(start as usize..end as usize)
    }
}
