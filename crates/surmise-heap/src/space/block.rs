//! A block: 32 KB, aligned to its size, in 128 lines. The first lines hold its marks.
//!
//! ```text
//! | line marks, cell marks | line 3 | line 4 | ... | line 127 |
//! ```
//!
//! A line is marked when an old cell overlaps it, and a run of unmarked lines is a *hole*. The cell marks have a bit
//! for each word, set where an old cell starts. Tracing never reads them: they turn interior pointers into cells.

use std::cell::Cell;
use std::ops::Range;

use crate::cell::{Gc, Header, MAX_SMALL_BYTES, WORD};

pub(crate) const BLOCK_BYTES: usize = 32 * 1024;
pub(crate) const LINE_BYTES: usize = 256;

const MARK_WORDS: usize = BLOCK_BYTES / WORD / 64;
const METADATA_LINES: usize = size_of::<Metadata>().div_ceil(LINE_BYTES);

#[repr(C)]
struct Metadata {
    line_marks: [Cell<u64>; 2],
    /// How many marked lines the pool's total includes for this block.
    counted_lines: Cell<usize>,
    cell_marks: [Cell<u64>; MARK_WORDS],
}

/// A set of the lines of one block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Lines(u128);

impl Lines {
    pub const ALL: Lines = Lines(u128::MAX << METADATA_LINES);

    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn count_runs(self) -> usize {
        (self.0 & !(self.0 << 1)).count_ones() as usize
    }

    /// Whether some run is long enough for any small cell.
    pub fn fits_any_cell(self) -> bool {
        let doublings = (MAX_SMALL_BYTES / LINE_BYTES).ilog2();
        (0..doublings).fold(self.0, |starts, step| starts & (starts >> (1 << step))) != 0
    }

    /// Removes the first run, and returns its offsets in the block.
    #[inline]
    pub fn take_run(&mut self) -> Option<Range<usize>> {
        if self.0 == 0 {
            return None;
        }
        let first = self.0.trailing_zeros() as usize;
        let length = (self.0 >> first).trailing_ones() as usize;
        // Adding the lowest set bit carries through the run and clears it.
        self.0 &= self.0.wrapping_add(1 << first);
        Some(first * LINE_BYTES..(first + length) * LINE_BYTES)
    }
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

    #[inline]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    fn metadata(&self) -> &Metadata {
        // SAFETY: the block is mapped (see `containing`), no cell overlaps its first lines, and any bits are valid.
        unsafe { &*(self.0 as *const Metadata) }
    }

    pub fn clear_marks(self) {
        // SAFETY: as in `metadata`; no reference to the metadata outlives a method of this type.
        unsafe { (self.0 as *mut Metadata).write_bytes(0, 1) }
    }

    /// Records an old cell of this block.
    #[inline]
    pub fn mark(self, address: usize, bytes: usize) {
        let metadata = self.metadata();
        let offset = address % BLOCK_BYTES;
        let word = offset / WORD;
        metadata.cell_marks[word / 64].update(|marks| marks | 1 << (word % 64));

        let (first, last) = (offset / LINE_BYTES, (offset + bytes - 1) / LINE_BYTES);
        let (from_first, up_to_last) = (u64::MAX << (first % 64), u64::MAX >> (63 - last % 64));
        if first / 64 == last / 64 {
            metadata.line_marks[first / 64].update(|marks| marks | (from_first & up_to_last));
        } else {
            metadata.line_marks[0].update(|marks| marks | from_first);
            metadata.line_marks[1].update(|marks| marks | up_to_last);
        }
    }

    #[inline]
    pub fn free_lines(self) -> Lines {
        let [low, high] = &self.metadata().line_marks;
        Lines(!(u128::from(high.get()) << 64 | u128::from(low.get())) & Lines::ALL.0)
    }

    /// How many lines were marked since the last call, or since the marks were cleared.
    pub fn count_new_lines(self) -> usize {
        let marked = Lines::ALL.count() - self.free_lines().count();
        marked - self.metadata().counted_lines.replace(marked)
    }

    /// The old cell that has a byte at `address`.
    pub fn old_cell_at(self, address: usize) -> Option<Gc<Header>> {
        let marks = &self.metadata().cell_marks;
        let word = address % BLOCK_BYTES / WORD;
        let mut index = word / 64;
        let mut starts = marks[index].get() & u64::MAX >> (63 - word % 64);
        while starts == 0 {
            index = index.checked_sub(1)?;
            starts = marks[index].get();
        }
        let cell = self.marked_cell(index * 64 + starts.ilog2() as usize);
        (address < cell.address() + cell.small_bytes()).then_some(cell)
    }

    pub fn append_old_cells(self, cells: &mut Vec<Gc<Header>>) {
        for (index, marks) in self.metadata().cell_marks.iter().enumerate() {
            let mut starts = marks.get();
            while starts != 0 {
                cells.push(self.marked_cell(index * 64 + starts.trailing_zeros() as usize));
                starts &= starts - 1;
            }
        }
    }

    fn marked_cell(self, word: usize) -> Gc<Header> {
        // SAFETY: a cell mark is set only where a cell starts, and that cell's lines are not reused while it is set.
        unsafe { Gc::at(self.0 + word * WORD) }
    }
}
