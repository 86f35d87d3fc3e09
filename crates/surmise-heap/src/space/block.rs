//! A block: 32 KB, aligned to its size. It starts with two bitmaps, which have a bit for each word.
//!
//! ```text
//! | old cells | marked cells | cells and holes ... |
//! ```
//!
//! A cell sets the bits of its first and its last word. So a word is free if an even number of bits precede it, and
//! every *hole* between old cells can be found without reading any cell. A major collection fills the second bitmap
//! while allocation and the lookup of stack words go on using the first. Sweeping moves the second to the first.

use std::cell::Cell;
use std::mem::offset_of;
use std::ops::Range;

use crate::cell::{Gc, Header, WORD};
use crate::processor::prefetch;

pub(crate) const BLOCK_BYTES: usize = 32 * 1024;
/// The offset of the first cell.
const START: usize = size_of::<Metadata>().next_multiple_of(64);
pub(crate) const CAPACITY: usize = BLOCK_BYTES - START;

pub(super) const WALK_PREFETCH_BYTES: usize = 2048;

const BITMAP_WORDS: usize = BLOCK_BYTES / WORD / 64;

struct Bitmap([Cell<u64>; BITMAP_WORDS]);

impl Bitmap {
    #[inline]
    fn add(&self, cell: &Header) {
        let first = cell.address() % BLOCK_BYTES / WORD;
        self.set(first);
        self.set(first + cell.small_bytes() / WORD - 1);
    }

    #[inline]
    fn set(&self, word: usize) {
        self.0[word / 64 % BITMAP_WORDS].update(|bits| bits | 1 << (word % 64));
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, bits| all | bits.get()) == 0
    }
}

/// The numbers of the set bits.
#[inline]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The zeros that lie between the lowest and the highest one.
#[inline]
fn inner_holes(used: u64) -> u64 {
    !used & (used | used.wrapping_neg()) & u64::MAX >> used.leading_zeros()
}

/// The bits at which `length` ones in a row begin.
#[inline]
fn starts_of_runs(mut bits: u64, length: usize) -> u64 {
    let mut covered = 1;
    while covered < length.min(64) {
        let shift = covered.min(length - covered);
        bits &= bits >> shift;
        covered += shift;
    }
    bits
}

/// Each bit of the result is the parity of that bit and all below it.
#[inline]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// A shorter hole is a *gap*. It counts as occupied, since not every group of cells that is allocated together fits it.
pub(super) const MIN_HOLE_BYTES: usize = 64 * WORD;
/// No object fits a shorter gap.
pub(super) const MIN_GAP_BYTES: usize = 4 * WORD;

/// Next to holes, gaps of this size are always worth filling.
pub(super) const WIDE_GAP_BYTES: usize = 192;
/// With the usage, so many fill one line of the processor's cache.
const MAX_REMEMBERED_HOLES: usize = 11;

/// The free room of a block.
#[derive(Default, Debug, PartialEq)]
pub(crate) struct Holes {
    /// Of any length.
    pub count: usize,
    pub free_bytes: usize,
    pub hole_bytes: usize,
    pub gap_bytes: usize,
    /// Gaps do not count.
    pub longest: usize,
}

impl Holes {
    #[inline]
    fn add(&mut self, bytes: usize) {
        let as_hole = if bytes >= MIN_HOLE_BYTES { bytes } else { 0 };
        self.count += usize::from(bytes > 0);
        self.free_bytes += bytes;
        self.hole_bytes += as_hole;
        self.gap_bytes += if bytes >= MIN_GAP_BYTES { bytes - as_hole } else { 0 };
        self.longest = self.longest.max(as_hole);
    }

    /// Adds the runs of free words within one word of a bitmap, which are all too short for holes.
    #[inline]
    fn add_short(&mut self, free: u64) {
        let starts = starts_of_runs(free, MIN_GAP_BYTES / WORD);
        let in_gaps = (0..MIN_GAP_BYTES / WORD).fold(0, |all, shift| all | starts << shift);
        self.count += (free & !(free << 1)).count_ones() as usize;
        self.free_bytes += free.count_ones() as usize * WORD;
        self.gap_bytes += in_gaps.count_ones() as usize * WORD;
    }
}

/// What the pool's totals include for one block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub live_bytes: u32,
    pub occupied_bytes: u32,
    /// The bytes of its gaps, if it is filed for those.
    pub gap_bytes: u32,
    pub longest_hole: u32,
    /// Whether the block's holes are still those that were measured.
    pub is_current: bool,
    /// How many of its holes are remembered, or zero.
    pub remembered_holes: u8,
}

#[repr(C)]
struct Metadata {
    old: Bitmap,
    marked: Bitmap,
    usage: Cell<Usage>,
    /// The offsets at which holes start and end.
    holes: [Cell<(u16, u16)>; MAX_REMEMBERED_HOLES],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Block(usize);

impl Block {
    /// # Safety
    /// `address` lies in a block that was carved from a chunk, and the chunk outlives the result.
    #[inline]
    pub unsafe fn containing(address: usize) -> Block {
        Block(address & !(BLOCK_BYTES - 1))
    }

    /// `None` for a large cell.
    #[inline]
    pub fn of(cell: &Header) -> Option<Block> {
        // SAFETY: every small cell lies in a block.
        (!cell.is_large()).then(|| unsafe { Block::containing(cell.address()) })
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    fn metadata(&self) -> &Metadata {
        // SAFETY: the block is mapped (see `containing`), no cell overlaps its start, and any bits are valid.
        unsafe { &*(self.0 as *const Metadata) }
    }

    /// Fetches the word of a bitmap that marking or promoting a cell at `address` will change, if the cell is small.
    #[inline(always)]
    pub fn prefetch_bits(address: usize, is_old: bool) {
        let bitmap = if is_old { offset_of!(Metadata, marked) } else { offset_of!(Metadata, old) };
        prefetch((address & !(BLOCK_BYTES - 1)) + bitmap + address % BLOCK_BYTES / WORD / 8);
    }

    pub fn clear(self) {
        // SAFETY: as in `metadata`; no reference to the metadata outlives a method of this type.
        unsafe { (self.0 as *mut Metadata).write_bytes(0, 1) }
    }

    #[inline]
    pub fn add_old(self, cell: &Header) {
        self.metadata().old.add(cell);
        self.outdate_usage();
    }

    /// Offers the cells of `region` to `promote` in order, and adds them as old until it refuses one. Gives the rest.
    ///
    /// # Safety
    /// The region is a gapless run of cells in this block.
    #[inline]
    pub unsafe fn add_run(self, region: Range<usize>, mut promote: impl FnMut(&Header) -> bool) -> Range<usize> {
        let old = &self.metadata().old;
        let (mut address, mut goes_on) = (region.start, true);
        while goes_on && address < region.end {
            // The first words of cells are gathered for one word of the bitmap at a time.
            let (index, mut firsts) = (address % BLOCK_BYTES / WORD / 64, 0u64);
            let limit = region.end.min(self.0 + (index + 1) * 64 * WORD);
            while address < limit {
                // SAFETY: the run starts with a cell, and each cell is followed by another up to its end.
                let cell = unsafe { Gc::<Header>::at(address) };
                // Each header says where the next one is, so the processor cannot run ahead by itself.
                prefetch(address + WALK_PREFETCH_BYTES);
                let bytes = cell.small_bytes();
                if bytes == 0 || !promote(&cell) {
                    goes_on = false;
                    break;
                }
                firsts |= 1 << (address / WORD % 64);
                address += bytes;
            }
            if firsts != 0 {
                // A cell ends just before the next one starts.
                old.0[index].update(|bits| bits | firsts | (firsts & (firsts - 1)) >> 1);
                old.set(address / WORD - 1);
            }
        }
        self.outdate_usage();
        address..region.end
    }

    #[inline]
    pub fn add_marked(self, cell: &Header) {
        self.metadata().marked.add(cell);
    }

    /// Frees the old cells that are not marked.
    pub fn sweep(self) {
        let Metadata { old, marked, .. } = self.metadata();
        for (old, marked) in old.0.iter().zip(&marked.0) {
            old.set(marked.take());
        }
        self.outdate_usage();
    }

    #[inline]
    fn outdate_usage(self) {
        self.metadata().usage.update(|usage| Usage { is_current: false, ..usage });
    }

    pub fn usage(self) -> Usage {
        self.metadata().usage.get()
    }

    pub fn set_usage(self, usage: Usage) {
        self.metadata().usage.set(usage);
    }

    /// A bit for each word that the metadata or an old cell takes.
    #[inline]
    fn used_words(self) -> [u64; BITMAP_WORDS] {
        let edges = &self.metadata().old.0;
        let mut used: [u64; BITMAP_WORDS] = std::array::from_fn(|index| running_parity(edges[index].get()));
        // All ones while a cell goes on from the previous word.
        let mut inside = 0;
        for (used, edges) in used.iter_mut().zip(edges) {
            let parity = *used ^ inside;
            (*used, inside) = (parity | edges.get(), (parity as i64 >> 63) as u64);
        }
        used[..START / WORD / 64].fill(u64::MAX);
        used[START / WORD / 64] |= (1 << (START / WORD % 64)) - 1;
        used
    }

    #[inline]
    fn is_empty(self) -> bool {
        self.usage().is_current && self.usage().live_bytes == 0 || self.metadata().old.is_empty()
    }

    /// Lists the addresses of the holes that have at least `min_bytes`, in order.
    pub fn append_holes(self, min_bytes: usize, holes: &mut Vec<Range<usize>>) {
        if self.is_empty() {
            return holes.push(self.0 + START..self.0 + BLOCK_BYTES);
        }
        let mut add = |words: Range<usize>| {
            if words.len() * WORD >= min_bytes {
                holes.push(self.0 + words.start * WORD..self.0 + words.end * WORD);
            }
        };
        let mut start = 0;
        for (index, &used) in self.used_words().iter().enumerate().filter(|(_, used)| **used != 0) {
            let base = index * 64;
            add(start..base + used.trailing_zeros() as usize);
            start = base + 64 - used.leading_zeros() as usize;
            let inner = inner_holes(used);
            if inner != 0 {
                for first in set_bits(starts_of_runs(inner, min_bytes / WORD) & !(inner << 1)) {
                    add(base + first..base + first + (inner >> first).trailing_ones() as usize);
                }
            }
        }
        add(start..BLOCK_BYTES / WORD);
    }

    /// [`Block::append_holes`] for [`WIDE_GAP_BYTES`]. Most blocks of a nursery come back unchanged, and are spared the search.
    pub fn append_wide_holes(self, holes: &mut Vec<Range<usize>>) {
        let (usage, remembered, first) = (self.usage(), &self.metadata().holes, holes.len());
        if usage.is_current && usage.remembered_holes > 0 {
            let offsets = remembered[..usage.remembered_holes.into()].iter().map(Cell::get);
            return holes.extend(offsets.map(|(start, end)| self.0 + usize::from(start)..self.0 + usize::from(end)));
        }
        self.append_holes(WIDE_GAP_BYTES, holes);
        if let Some(places) = remembered.get(..holes.len() - first) {
            for (place, hole) in places.iter().zip(&holes[first..]) {
                place.set(((hole.start - self.0) as u16, (hole.end - self.0) as u16));
            }
            self.set_usage(Usage { remembered_holes: places.len() as u8, ..usage });
        }
    }

    /// It takes the same time however many holes there are.
    pub fn measure_holes(self) -> Holes {
        let mut holes = Holes::default();
        if self.is_empty() {
            holes.add(CAPACITY);
            return holes;
        }
        let mut open_words = 0;
        for used in self.used_words() {
            match used {
                0 => open_words += 64,
                u64::MAX if open_words == 0 => {}
                _ => {
                    holes.add((open_words + used.trailing_zeros() as usize) * WORD);
                    open_words = used.leading_zeros() as usize;
                    holes.add_short(inner_holes(used));
                }
            }
        }
        holes.add(open_words * WORD);
        holes
    }

    /// The old cell that has a byte at `address`.
    pub fn old_cell_at(self, address: usize) -> Option<Gc<Header>> {
        let (old, word) = (&self.metadata().old.0, address % BLOCK_BYTES / WORD);
        let below =
            |index: usize| old[index].get() & if index == word / 64 { (1 << (word % 64)) - 1 } else { u64::MAX };
        let edges_below: u32 = (0..=word / 64).map(|index| below(index).count_ones()).sum();
        if edges_below.is_multiple_of(2) {
            return (old[word / 64].get() >> (word % 64) & 1 != 0).then(|| self.old_cell(word));
        }
        let index = (0..=word / 64).rfind(|&index| below(index) != 0)?;
        Some(self.old_cell(index * 64 + below(index).ilog2() as usize))
    }

    pub fn append_old_cells(self, cells: &mut Vec<Gc<Header>>) {
        let bitmap = self.metadata().old.0.iter().enumerate();
        let edges = bitmap.flat_map(|(index, bits)| set_bits(bits.get()).map(move |bit| index * 64 + bit));
        cells.extend(edges.step_by(2).map(|word| self.old_cell(word)));
    }

    fn old_cell(self, first_word: usize) -> Gc<Header> {
        // SAFETY: the bitmap says that a cell starts there, and its words are not reused while it does.
        unsafe { Gc::at(self.0 + first_word * WORD) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(C, align(32768))]
    struct Memory([u64; BLOCK_BYTES / WORD]);

    #[test]
    fn holes_are_found_and_measured_in_any_layout() {
        let mut memory = Box::new(Memory([0; _]));
        // SAFETY: the memory has a block's size and alignment, and outlives the block.
        let block = unsafe { Block::containing(memory.0.as_mut_ptr() as usize) };
        let mut seed = 1u64;
        let mut random = |below: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % below
        };
        for _ in 0..500 {
            block.clear();
            let (max_hole, max_cell) = (1 << random(13), 1 << random(9));
            let (mut word, mut expected) = (START / WORD, Vec::new());
            loop {
                let (first, words) = (word + random(max_hole), 2 + random(max_cell));
                let fits = first + words <= BLOCK_BYTES / WORD;
                expected.push(block.0 + word * WORD..block.0 + if fits { first * WORD } else { BLOCK_BYTES });
                if !fits {
                    break;
                }
                word = first + words;
                block.metadata().old.set(first);
                block.metadata().old.set(word - 1);
            }
            let mut measured = Holes::default();
            expected.iter().for_each(|hole| measured.add(hole.len()));
            assert_eq!(block.measure_holes(), measured);
            for min_bytes in [8, 32, 192, 504, 512, 2000] {
                let mut holes = Vec::new();
                block.append_holes(min_bytes, &mut holes);
                assert!(holes.iter().eq(expected.iter().filter(|hole| hole.len() >= min_bytes)));
            }
        }
    }
}
