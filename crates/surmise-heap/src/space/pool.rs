//! The pool owns every block, and files those that no allocator holds by the room they have left.
//!
//! The lists are stacks, so the next block handed out is the one most likely to be in the cache.

use super::block::{BLOCK_BYTES, Block, LINE_BYTES, Lines};
use super::chunk::{self, Chunk};
use crate::cell::{Gc, Header};

const MIN_CHUNK_BYTES: usize = 256 << 10;
const MAX_CHUNK_BYTES: usize = 16 << 20;

/// A block with fewer free lines, or with shorter holes on average, would keep allocation on its slow path.
const MIN_FREE_LINES: usize = 12;
const MIN_MEAN_HOLE_LINES: usize = 2;

#[derive(Default)]
pub(crate) struct Pool {
    /// In address order.
    chunks: Vec<Chunk>,
    /// Every block that has not been discarded.
    resident: Vec<Block>,
    /// Blocks handed out since the last sweep: the only ones that a young collection can change.
    taken: Vec<Block>,
    /// Blocks whose holes are sure to fit only a cell of one line.
    fragmented: Vec<Block>,
    /// Blocks with a hole that fits any small cell.
    roomy: Vec<Block>,
    empty: Vec<Block>,
    /// Empty blocks whose pages went back to the system.
    discarded: Vec<Block>,
    marked_lines: usize,
}

impl Pool {
    /// A block with a hole of at least `bytes`.
    pub fn take(&mut self, bytes: usize) -> Block {
        let fragmented = if bytes <= LINE_BYTES { self.fragmented.pop() } else { None };
        let block = fragmented.or_else(|| self.roomy.pop()).or_else(|| self.empty.pop()).unwrap_or_else(|| self.grow());
        self.taken.push(block);
        block
    }

    #[cold]
    fn grow(&mut self) -> Block {
        let spare = self.discarded.pop().or_else(|| self.chunks.iter_mut().find_map(Chunk::carve));
        let block = spare.unwrap_or_else(|| {
            let mut chunk =
                Chunk::new(self.resident_bytes().next_power_of_two().clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES));
            let block = chunk.carve().expect("a new chunk has room for a block");
            self.chunks.insert(self.chunks_before(block.address()), chunk);
            block
        });
        block.clear_marks();
        self.resident.push(block);
        block
    }

    fn chunks_before(&self, address: usize) -> usize {
        self.chunks.partition_point(|chunk| chunk.carved().end <= address)
    }

    /// The bytes of the lines that held an old cell at the last sweep.
    pub fn occupied_bytes(&self) -> usize {
        self.marked_lines * LINE_BYTES
    }

    pub fn resident_bytes(&self) -> usize {
        self.resident.len() * BLOCK_BYTES
    }

    /// The old cell that has a byte at `address`, which may be any number.
    pub fn old_cell_at(&self, address: usize) -> Option<Gc<Header>> {
        self.chunks.get(self.chunks_before(address)).filter(|chunk| chunk.carved().contains(&address))?;
        // SAFETY: the address lies in the carved part of a chunk.
        unsafe { Block::containing(address) }.old_cell_at(address)
    }

    pub fn append_old_cells(&self, cells: &mut Vec<Gc<Header>>) {
        for block in &self.resident {
            block.append_old_cells(cells);
        }
    }

    /// Starts a full collection. The next sweep files every block afresh.
    pub fn clear_marks(&mut self) {
        for block in self.resident.iter().filter(|block| block.free_lines() != Lines::ALL) {
            block.clear_marks();
        }
        self.marked_lines = 0;
        self.fragmented.clear();
        self.roomy.clear();
        self.empty.clear();
        self.taken.clone_from(&self.resident);
        // Low addresses end up on top of the lists, which lets the high chunks drain.
        self.taken.sort_unstable_by(|left, right| right.cmp(left));
    }

    /// Files the blocks taken since the last sweep, except those that an allocator still `holds`.
    pub fn sweep(&mut self, holds: impl Fn(Block) -> bool) {
        self.taken.retain(|&block| {
            self.marked_lines += block.count_new_lines();
            if holds(block) {
                return true;
            }
            let free = block.free_lines();
            if free == Lines::ALL {
                self.empty.push(block);
            } else if free.fits_any_cell() {
                self.roomy.push(block);
            } else if free.count() >= MIN_FREE_LINES.max(free.count_runs() * MIN_MEAN_HOLE_LINES) {
                self.fragmented.push(block);
            }
            false
        });
    }

    /// Gives the empty blocks beyond `spare_bytes` back to the system.
    pub fn shrink(&mut self, spare_bytes: usize) {
        let excess = self.empty.len().saturating_sub(spare_bytes / BLOCK_BYTES);
        if excess == 0 {
            return;
        }
        let mut surplus: Vec<Block> = self.empty.drain(..excess).collect();
        surplus.sort_unstable();
        chunk::discard(&surplus);
        self.resident.retain(|block| surplus.binary_search(block).is_err());

        let discarded = &mut self.discarded;
        discarded.append(&mut surplus);
        discarded.sort_unstable();
        self.chunks.retain(|chunk| {
            let carved = chunk.carved();
            let index_of = |address| discarded.partition_point(|block| block.address() < address);
            let inside = index_of(carved.start)..index_of(carved.end);
            let in_use = inside.len() * BLOCK_BYTES < carved.len();
            if !in_use {
                discarded.drain(inside);
            }
            in_use
        });
        discarded.reverse();
    }
}
