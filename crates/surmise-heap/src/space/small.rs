//! Bump allocation of small cells.
//!
//! Three allocators run through holes. The *main* one serves inline allocation. The *overflow* one takes cells of
//! several lines that do not fit the main hole, so that the hole is not abandoned. The third places cells born old.
//!
//! Young cells have no marks, so the space lists the *regions* that they fill. A region is a gapless run of cells,
//! which can be walked by their sizes.

use std::ops::Range;

use super::block::{Block, LINE_BYTES, Lines};
use super::pool::Pool;
use crate::cell::{Gc, Header, is_small_size};

/// The main allocator gives up a hole with less than this left rather than send a cell to the overflow allocator.
const MAX_ABANDONED_BYTES: usize = 2 * LINE_BYTES;

#[derive(Default)]
pub(crate) struct Bump {
    region_start: usize,
    pub cursor: usize,
    pub end: usize,
    block: Option<Block>,
    holes_ahead: Lines,
}

impl Bump {
    #[inline]
    fn room(&self) -> usize {
        self.end - self.cursor
    }

    #[inline]
    fn bump(&mut self, bytes: usize) -> usize {
        self.cursor += bytes;
        self.cursor - bytes
    }

    /// Moves to a hole of at least `bytes`. Holes that it skips come back at the next collection.
    fn advance(&mut self, bytes: usize, pool: &mut Pool) {
        loop {
            if let Some(block) = self.block
                && let Some(hole) = self.holes_ahead.take_run()
            {
                if hole.len() >= bytes {
                    self.cursor = block.address() + hole.start;
                    self.end = block.address() + hole.end;
                    self.region_start = self.cursor;
                    return;
                }
            } else {
                let block = pool.take(bytes);
                self.block = Some(block);
                self.holes_ahead = block.free_lines();
            }
        }
    }
}

#[derive(Default)]
struct Regions {
    closed: Vec<Range<usize>>,
    closed_bytes: usize,
}

impl Regions {
    #[inline]
    fn close(&mut self, bump: &mut Bump) {
        if bump.cursor > bump.region_start {
            self.closed.push(bump.region_start..bump.cursor);
            self.closed_bytes += bump.cursor - bump.region_start;
            bump.region_start = bump.cursor;
        }
    }
}

#[derive(Default)]
pub(crate) struct SmallSpace {
    pub pool: Pool,
    pub main: Bump,
    overflow: Bump,
    old: Bump,
    regions: Regions,
    born_old_bytes: usize,
}

impl SmallSpace {
    #[inline]
    pub fn allocate(&mut self, bytes: usize) -> usize {
        if self.main.room() < bytes.min(MAX_ABANDONED_BYTES) {
            self.advance_main(LINE_BYTES);
        }
        if self.main.room() >= bytes {
            return self.main.bump(bytes);
        }
        if self.overflow.room() < bytes {
            self.regions.close(&mut self.overflow);
            self.overflow.advance(bytes, &mut self.pool);
        }
        self.overflow.bump(bytes)
    }

    /// Makes room for `bytes` in the main hole.
    pub fn reserve(&mut self, bytes: usize) {
        if self.main.room() < bytes {
            self.advance_main(bytes);
        }
    }

    fn advance_main(&mut self, bytes: usize) {
        self.regions.close(&mut self.main);
        self.main.advance(bytes, &mut self.pool);
    }

    /// Allocates a cell that is already marked in its block.
    pub fn allocate_old(&mut self, bytes: usize) -> usize {
        if self.old.room() < bytes {
            self.old.advance(bytes, &mut self.pool);
        }
        let address = self.old.bump(bytes);
        self.old.block.expect("an allocator with room holds a block").mark(address, bytes);
        self.born_old_bytes += bytes;
        address
    }

    /// The bytes allocated since the last sweep.
    #[inline]
    pub fn fresh_bytes(&self) -> usize {
        let open = |bump: &Bump| bump.cursor - bump.region_start;
        self.regions.closed_bytes + open(&self.main) + open(&self.overflow) + self.born_old_bytes
    }

    /// Every region allocated since the last sweep.
    pub fn young_regions(&mut self) -> &[Range<usize>] {
        self.regions.close(&mut self.main);
        self.regions.close(&mut self.overflow);
        &self.regions.closed
    }

    /// Frees the unmarked lines. The allocators keep their holes, which no collection can fill.
    pub fn sweep(&mut self) {
        self.young_regions();
        self.regions.closed.clear();
        self.regions.closed_bytes = 0;
        self.born_old_bytes = 0;
        let held = [self.main.block, self.overflow.block, self.old.block];
        self.pool.sweep(|block| held.contains(&Some(block)));
    }
}

/// The cells of a region from [`SmallSpace::young_regions`]. Each may be overwritten once it has been yielded.
pub(crate) fn cells_in(mut region: Range<usize>) -> impl Iterator<Item = Gc<Header>> {
    std::iter::from_fn(move || {
        if region.is_empty() {
            return None;
        }
        // SAFETY: a region starts with a cell, and each cell is followed by another up to the region's end.
        let cell = unsafe { Gc::<Header>::at(region.start) };
        let bytes = cell.small_bytes();
        assert!(is_small_size(bytes) && bytes <= region.len(), "{cell:?} was allocated but has no valid header");
        region.start += bytes;
        Some(cell)
    })
}
