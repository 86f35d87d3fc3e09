//! Bump allocation of small cells.
//!
//! Three allocators run through holes. The *main* one serves inline allocation. The *overflow* one takes what does not
//! fit the main hole, so that short holes are not all abandoned for it. The third places cells born old.
//!
//! Young cells have no marks, so the space lists the *regions* that they fill. A region is a gapless run of cells,
//! which can be walked by their sizes.

use std::ops::Range;

use super::block::{Block, MIN_HOLE_BYTES, WALK_PREFETCH_BYTES};
use super::pool::Pool;
use crate::cell::{Gc, Header, is_small_size};
use crate::processor::prefetch;

/// For a request up to this size, the main allocator skips the gaps of its block that are too short.
const MAX_SEEKING_BYTES: usize = 128;

#[derive(Default)]
pub(crate) struct Bump {
    region_start: usize,
    pub cursor: usize,
    pub end: usize,
    block: Option<Block>,
    /// The next is on top. Those that are skipped come back when the block is filed again.
    holes_ahead: Vec<Range<usize>>,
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

    /// Moves to the next hole in its block that has at least `bytes`, if there is one.
    #[inline]
    fn seek(&mut self, bytes: usize) -> bool {
        while let Some(hole) = self.holes_ahead.pop() {
            if hole.len() >= bytes {
                (self.region_start, self.cursor, self.end) = (hole.start, hole.start, hole.end);
                return true;
            }
        }
        false
    }

    /// Moves on to a hole of at least `wanted` bytes. If `needed` is less, it may find none, or a shorter one.
    #[inline]
    fn advance(&mut self, wanted: usize, needed: usize, pool: &mut Pool) {
        if !self.seek(wanted) {
            // It leaves its block, and so the rest of its hole.
            self.end = self.cursor;
            self.block = Some(pool.take(needed, &mut self.holes_ahead));
            self.seek(wanted);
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
    main: Bump,
    overflow: Bump,
    old: Bump,
    /// Whether inline allocation has been lent the overflow allocator, and not the main one.
    lends_overflow: bool,
    regions: Regions,
    born_old_bytes: usize,
}

impl SmallSpace {
    /// The allocator whose cursor inline allocation advances.
    #[inline]
    pub fn lent(&mut self) -> &mut Bump {
        if self.lends_overflow { &mut self.overflow } else { &mut self.main }
    }

    /// Finds room for `bytes`, and lends the allocator that has it. The result is where inline allocation must stop.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> usize {
        if self.main.room() < bytes.min(MIN_HOLE_BYTES) {
            self.regions.close(&mut self.main);
            self.main.advance(if bytes <= MAX_SEEKING_BYTES { bytes } else { 0 }, 0, &mut self.pool);
        }
        self.lends_overflow = self.main.room() < bytes;
        if !self.lends_overflow {
            return self.main.end;
        }
        if self.overflow.room() < bytes {
            self.regions.close(&mut self.overflow);
            self.overflow.advance(bytes, bytes, &mut self.pool);
        }
        self.overflow.cursor + bytes
    }

    /// The result is the cell's address, and where inline allocation must stop.
    #[inline]
    pub fn allocate(&mut self, bytes: usize) -> (usize, usize) {
        self.reserve(bytes);
        let address = self.lent().bump(bytes);
        self.lends_overflow = false;
        (address, self.main.end)
    }

    /// Allocates a cell that the caller makes old at once.
    pub fn allocate_old(&mut self, bytes: usize) -> usize {
        if self.old.room() < bytes {
            self.old.advance(bytes, bytes, &mut self.pool);
        }
        self.born_old_bytes += bytes;
        self.old.bump(bytes)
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

    /// Frees the cells that are still young. The allocators keep their holes, which no collection can fill.
    pub fn sweep_young(&mut self) {
        self.young_regions();
        self.regions.closed.clear();
        self.regions.closed_bytes = 0;
        self.born_old_bytes = 0;
        let held = [self.main.block, self.overflow.block, self.old.block];
        self.pool.sweep_young(|block| held.contains(&Some(block)));
    }
}

/// The cells of a region from [`SmallSpace::young_regions`]. Each may be overwritten once it has been yielded.
pub(crate) fn cells_in(mut region: Range<usize>) -> impl Iterator<Item = Gc<Header>> {
    std::iter::from_fn(move || {
        if region.is_empty() {
            return None;
        }
        // Each header says where the next one is, so the processor cannot run ahead by itself.
        prefetch(region.start + WALK_PREFETCH_BYTES);
        // SAFETY: a region starts with a cell, and each cell is followed by another up to the region's end.
        let cell = unsafe { Gc::<Header>::at(region.start) };
        let bytes = cell.small_bytes();
        assert!(is_small_size(bytes) && bytes <= region.len(), "{cell:?} was allocated but has no valid header");
        region.start += bytes;
        Some(cell)
    })
}
