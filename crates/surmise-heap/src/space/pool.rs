//! The pool owns every block, and files those that no allocator holds by the room they have left.
//!
//! Moving to the next hole takes allocation's slow path, so short holes, called *gaps*, are costly to fill. They are left
//! alone until they add up to a good part of the heap. The lists are stacks, so the next block handed out is the one
//! most likely to be in the cache.

use std::ops::Range;

use surmise_collections::sort_by_number;

use super::block::{BLOCK_BYTES, Block, CAPACITY, Holes, MIN_GAP_BYTES, MIN_HOLE_BYTES, Usage, WIDE_GAP_BYTES};
use super::chunk::{self, Chunk};
use super::pages::Pages;
use crate::cell::{Gc, Header, MAX_SMALL_BYTES};

const MIN_CHUNK_BYTES: usize = 256 << 10;
const MAX_CHUNK_BYTES: usize = 16 << 20;

/// A block with less room is not worth a visit.
const MIN_ROOM_BYTES: usize = 2 << 10;
/// A visit costs time for each hole and gap that it passes. A block with less room for each counts as having only gaps.
const MIN_ROOM_PER_HOLE: usize = 640;
/// Gaps are filled while they exceed both this size and this fraction of what is occupied.
const TOLERATED_GAP_BYTES: usize = 2 << 20;
const TOLERATED_GAP_FRACTION: usize = 8;

/// What sweeping a block costs, and giving it back to the system, in bytes traced.
const SWEEP_WORK: usize = 2 << 10;
const DISCARD_WORK: usize = 6 << 10;
/// An allocation sweeps no more blocks than this before it takes a new one.
const MAX_SWEPT_ON_DEMAND: usize = 64;
/// Surveying so many takes a few milliseconds.
const MAX_TAKEN_BLOCKS: usize = 4096;

#[derive(Default)]
pub(crate) struct Pool {
    /// In address order.
    chunks: Vec<Chunk>,
    pub pages: Pages,
    /// Blocks handed out since the last young collection: the only ones that it can change.
    taken: Vec<Block>,
    /// Blocks that the major collection has yet to sweep, the lowest address on top.
    unswept: Vec<Block>,
    /// Blocks whose room is nearly all in gaps.
    gappy: Vec<Block>,
    /// Blocks with holes.
    holey: Vec<Block>,
    /// Blocks with a hole that fits any small cell.
    roomy: Vec<Block>,
    empty: Vec<Block>,
    /// Empty blocks whose pages are to go back to the system.
    surplus: Vec<Block>,
    /// How many empty blocks the sweep in progress keeps.
    spare_blocks: usize,
    resident_blocks: usize,
    live_bytes: usize,
    occupied_bytes: usize,
    gap_bytes: usize,
}

/// Where a block is filed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    None,
    Gaps,
    Holes,
    AnyCell,
    All,
}

impl Pool {
    /// Takes a block with a hole of at least `bytes`, and lists its holes, the first on top. With `bytes` zero, gaps will do.
    pub fn take(&mut self, bytes: usize, holes: &mut Vec<Range<usize>>) -> Block {
        let fills_gaps = bytes == 0 && self.is_fragmented();
        let mut filed = self.take_filed(bytes, fills_gaps);
        for _ in 0..self.unswept.len().min(MAX_SWEPT_ON_DEMAND) {
            if filed.is_none() {
                self.sweep_next();
                filed = self.take_filed(bytes, fills_gaps);
            }
        }
        let block = filed.or_else(|| self.surplus.pop()).unwrap_or_else(|| self.grow());
        self.taken.push(block);
        self.count(block, Usage { gap_bytes: 0, ..block.usage() });

        let shortest = if fills_gaps { MIN_GAP_BYTES } else { bytes.max(WIDE_GAP_BYTES) };
        holes.clear();
        if shortest == WIDE_GAP_BYTES {
            block.append_wide_holes(holes)
        } else {
            block.append_holes(shortest, holes)
        }
        holes.reverse();
        block
    }

    /// Whether a young collection would take long to survey the blocks in use, as it does when each has little room.
    #[inline]
    pub fn has_lent_many(&self) -> bool {
        self.taken.len() > MAX_TAKEN_BLOCKS
    }

    fn is_fragmented(&self) -> bool {
        self.gap_bytes > TOLERATED_GAP_BYTES.max(self.occupied_bytes / TOLERATED_GAP_FRACTION)
    }

    fn take_filed(&mut self, bytes: usize, fills_gaps: bool) -> Option<Block> {
        let lists = [
            (&mut self.gappy, fills_gaps),
            (&mut self.holey, bytes <= MIN_HOLE_BYTES),
            (&mut self.roomy, true),
            (&mut self.empty, true),
        ];
        lists.into_iter().filter(|(_, suits)| *suits).find_map(|(list, _)| list.pop())
    }

    #[cold]
    fn grow(&mut self) -> Block {
        let carved = self.chunks.iter_mut().find_map(|chunk| chunk.carve(&mut self.pages));
        let block = carved.unwrap_or_else(|| {
            let mut chunk =
                Chunk::new(self.resident_bytes().next_power_of_two().clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES));
            let block = chunk.carve(&mut self.pages).expect("a new chunk has room for a block");
            self.chunks.insert(self.chunks_before(block.address()), chunk);
            block
        });
        block.clear();
        self.resident_blocks += 1;
        block
    }

    fn chunks_before(&self, address: usize) -> usize {
        self.chunks.partition_point(|chunk| chunk.end() <= address)
    }

    /// The size of the old cells, as of each block's last sweep.
    pub fn live_bytes(&self) -> usize {
        self.live_bytes
    }

    /// [`Pool::live_bytes`], and the room between them that allocation cannot rely on.
    pub fn occupied_bytes(&self) -> usize {
        self.occupied_bytes
    }

    pub fn resident_bytes(&self) -> usize {
        self.resident_blocks * BLOCK_BYTES
    }

    /// The old cell that has a byte at `address`, which may be any number.
    pub fn old_cell_at(&self, address: usize) -> Option<Gc<Header>> {
        self.chunks.get(self.chunks_before(address))?.block_at(address)?.old_cell_at(address)
    }

    pub fn append_old_cells(&self, cells: &mut Vec<Gc<Header>>) {
        self.chunks.iter().flat_map(Chunk::blocks).for_each(|block| block.append_old_cells(cells));
    }

    fn count(&mut self, block: Block, new: Usage) {
        let old = block.usage();
        block.set_usage(new);
        self.live_bytes = self.live_bytes + new.live_bytes as usize - old.live_bytes as usize;
        self.occupied_bytes = self.occupied_bytes + new.occupied_bytes as usize - old.occupied_bytes as usize;
        self.gap_bytes = self.gap_bytes + new.gap_bytes as usize - old.gap_bytes as usize;
    }

    /// Brings the totals up to date with a block's old cells. Its gaps count only if they are to be filled.
    fn survey(&mut self, block: Block, may_fill_gaps: impl FnOnce(u32) -> bool) -> Room {
        let Holes { count, free_bytes: free, hole_bytes: in_holes, gap_bytes: in_gaps, longest } =
            block.measure_holes();
        let live_bytes = (CAPACITY - free) as u32;
        let room = match longest {
            CAPACITY => Room::All,
            MAX_SMALL_BYTES.. => Room::AnyCell,
            _ if in_holes >= MIN_ROOM_BYTES + count * MIN_ROOM_PER_HOLE => Room::Holes,
            _ if in_holes + in_gaps >= MIN_ROOM_BYTES && may_fill_gaps(live_bytes) => Room::Gaps,
            _ => Room::None,
        };
        let (occupied, gaps) = match room {
            Room::None => (CAPACITY, 0),
            Room::Gaps => (CAPACITY, in_holes + in_gaps),
            Room::Holes | Room::AnyCell | Room::All => (CAPACITY - in_holes, 0),
        };
        let usage = Usage {
            live_bytes,
            occupied_bytes: occupied as u32,
            gap_bytes: gaps as u32,
            longest_hole: longest as u32,
            is_current: true,
            remembered_holes: 0,
        };
        self.count(block, usage);
        room
    }

    /// The room of a block with holes in which nothing has survived since its last survey. Most of a nursery is so.
    fn unchanged_room(block: Block) -> Option<Room> {
        let usage = block.usage();
        let room = match usage.longest_hole as usize {
            CAPACITY => Room::All,
            MAX_SMALL_BYTES.. => Room::AnyCell,
            MIN_HOLE_BYTES.. if (usage.occupied_bytes as usize) < CAPACITY => Room::Holes,
            _ => return None,
        };
        usage.is_current.then_some(room)
    }

    fn file(&mut self, block: Block, room: Room) {
        match room {
            Room::None => {}
            Room::Gaps => self.gappy.push(block),
            Room::Holes => self.holey.push(block),
            Room::AnyCell => self.roomy.push(block),
            Room::All => self.empty.push(block),
        }
    }

    /// After a young collection: files the blocks that were taken, except those that an allocator still `holds`.
    pub fn sweep_young(&mut self, holds: impl Fn(Block) -> bool) {
        for block in std::mem::take(&mut self.taken) {
            // Gaps in which nothing survived would slow every nursery down for nothing.
            let before = block.usage().live_bytes;
            let may_fill_gaps = |live_bytes| live_bytes > before && !holds(block);
            let room = Pool::unchanged_room(block).unwrap_or_else(|| self.survey(block, may_fill_gaps));
            if holds(block) { self.taken.push(block) } else { self.file(block, room) }
        }
    }

    pub fn start_marking(&mut self) {
        self.pages.is_collecting = true;
    }

    /// From here on, a block is swept before it is handed out. Empty ones beyond `spare_bytes` go back to the system.
    pub fn start_sweeping(&mut self, spare_bytes: usize) {
        self.spare_blocks = spare_bytes / BLOCK_BYTES;
        for list in [&mut self.gappy, &mut self.holey, &mut self.roomy, &mut self.empty] {
            list.clear();
        }
        // These may hold young cells, so only the next young collection files them.
        let mut taken = self.taken.clone();
        sort_by_number(&mut taken, |block| block.address() as u64);
        for &block in &taken {
            block.sweep();
            self.survey(block, |_| false);
        }
        let blocks = self.chunks.iter().flat_map(Chunk::blocks);
        let mut taken = taken.iter().peekable();
        self.unswept = blocks.filter(|block| taken.next_if_eq(&block).is_none()).collect();
        // The empty blocks that are kept then have low addresses, which lets the high chunks drain.
        self.unswept.reverse();
    }

    fn sweep_next(&mut self) {
        let Some(block) = self.unswept.pop() else { return };
        block.sweep();
        match self.survey(block, |_| true) {
            Room::All if self.empty.len() >= self.spare_blocks => self.surplus.push(block),
            room => self.file(block, room),
        }
    }

    /// Sweeps for about this much work, and says whether all is swept.
    pub fn sweep_old(&mut self, work: usize) -> bool {
        let mut done = 0;
        while !self.unswept.is_empty() && done + self.surplus.len() * DISCARD_WORK < work {
            self.sweep_next();
            done += SWEEP_WORK;
        }
        self.discard_surplus();
        self.pages.is_collecting = !self.unswept.is_empty();
        self.unswept.is_empty()
    }

    /// Gives every empty block back to the system.
    pub fn discard_empty(&mut self) {
        self.surplus.append(&mut self.empty);
        self.discard_surplus();
    }

    fn discard_surplus(&mut self) {
        let mut surplus = std::mem::take(&mut self.surplus);
        if surplus.is_empty() {
            return;
        }
        sort_by_number(&mut surplus, |block| block.address() as u64);
        chunk::discard(&surplus);
        self.resident_blocks -= surplus.len();
        for block in surplus {
            let index = self.chunks_before(block.address());
            self.chunks[index].take_back(block);
        }
        self.chunks.retain(|chunk| !chunk.is_unused());
    }
}
