//! Large cells, each in its own allocation from the global allocator.
//!
//! ```text
//! | prefix | header | body ... | a byte for each card |
//! ```
//!
//! A card covers 512 bytes of the cell. A young collection traces only the dirty cards of an old cell, so a store into
//! a huge array does not cost a scan of it.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::Cell;
use std::ops::Range;

use crate::cell::{Gc, Header, WORD};
use crate::tracer::WORK_PER_CELL;

const CARD_BYTES: usize = 512;

#[repr(C, align(16))]
struct Prefix {
    bytes: usize,
    /// The span of the dirty cards, which is empty if there are none.
    dirty_start: Cell<usize>,
    dirty_end: Cell<usize>,
}

fn layout(bytes: usize) -> Layout {
    let total = bytes.saturating_add(size_of::<Prefix>() + bytes.div_ceil(CARD_BYTES));
    Layout::from_size_align(total, align_of::<Prefix>()).expect("a cell fits in the address space")
}

#[inline]
fn prefix(cell: &Header) -> &Prefix {
    assert!(cell.is_large(), "only a large cell has cards");
    // SAFETY: `LargeSpace::allocate` put a prefix in front of every large cell.
    unsafe { &*((cell.address() - size_of::<Prefix>()) as *const Prefix) }
}

#[inline]
pub(crate) fn bytes_of(cell: &Header) -> usize {
    prefix(cell).bytes
}

/// The card table of one large cell.
pub(crate) struct Cards<'a> {
    cell: usize,
    prefix: &'a Prefix,
    dirty: &'a [Cell<bool>],
}

impl<'a> Cards<'a> {
    #[inline]
    pub fn of(cell: &'a Header) -> Self {
        let prefix = prefix(cell);
        let table = (cell.address() + prefix.bytes) as *const Cell<bool>;
        // SAFETY: `LargeSpace::allocate` put a cleared table of this length behind the cell.
        let dirty = unsafe { std::slice::from_raw_parts(table, prefix.bytes.div_ceil(CARD_BYTES)) };
        Cards { cell: cell.address(), prefix, dirty }
    }

    #[inline]
    fn span(&self) -> Range<usize> {
        self.prefix.dirty_start.get()..self.prefix.dirty_end.get()
    }

    #[inline]
    pub fn all_clean(&self) -> bool {
        self.span().is_empty()
    }

    /// Dirties the cards under a non-empty range of addresses.
    #[inline]
    pub fn mark(&self, addresses: Range<usize>) {
        let start = (addresses.start - self.cell) / CARD_BYTES;
        let end = (addresses.end - 1 - self.cell) / CARD_BYTES + 1;
        self.dirty[start..end].iter().for_each(|card| card.set(true));
        self.prefix.dirty_start.update(|old| old.min(start));
        self.prefix.dirty_end.update(|old| old.max(end));
    }

    /// Calls `visit` with the addresses under each run of dirty cards, and cleans them.
    pub fn take_dirty(&self, visit: impl FnMut(Range<usize>)) {
        if !self.all_clean() {
            self.for_each_run(self.span(), true, visit);
            self.dirty[self.span()].iter().for_each(|card| card.set(false));
            self.prefix.dirty_start.set(usize::MAX);
            self.prefix.dirty_end.set(0);
        }
    }

    pub fn for_each_dirty(&self, visit: impl FnMut(Range<usize>)) {
        if !self.all_clean() {
            self.for_each_run(self.span(), true, visit);
        }
    }

    pub fn for_each_clean(&self, visit: impl FnMut(Range<usize>)) {
        self.for_each_run(0..self.dirty.len(), false, visit);
    }

    fn for_each_run(&self, cards: Range<usize>, dirty: bool, mut visit: impl FnMut(Range<usize>)) {
        let mut offset = cards.start * CARD_BYTES;
        for run in self.dirty[cards].chunk_by(|left, right| left == right) {
            let end = offset + run.len() * CARD_BYTES;
            if run[0].get() == dirty {
                visit(self.cell + offset.max(WORD)..self.cell + end.min(self.prefix.bytes));
            }
            offset = end;
        }
    }
}

/// Owns one large cell.
pub(crate) struct LargeCell {
    pub cell: Gc<Header>,
    /// The address of its end, which is known without a cache miss here.
    pub end: usize,
}

impl LargeCell {
    fn bytes(&self) -> usize {
        self.end - self.cell.address()
    }
}

impl Drop for LargeCell {
    fn drop(&mut self) {
        let start = self.cell.address() - size_of::<Prefix>();
        // SAFETY: `LargeSpace::allocate` made this allocation with the same layout, and this is its only owner.
        unsafe { dealloc(start as *mut u8, layout(self.bytes())) }
    }
}

#[derive(Default)]
pub(crate) struct LargeSpace {
    pub young: Vec<LargeCell>,
    pub old: Vec<LargeCell>,
    /// Old cells that the major collection has yet to sweep.
    pub unswept: Vec<LargeCell>,
    pub young_bytes: usize,
    pub old_bytes: usize,
}

impl LargeSpace {
    pub fn allocate(&mut self, shape: u32, kind: u8, bytes: usize) -> Gc<Header> {
        let layout = layout(bytes);
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc(layout) };
        if start.is_null() {
            handle_alloc_error(layout);
        }
        super::assert_untagged(start as usize);
        // SAFETY: the prefix, the header and the cards all lie in the new allocation, each suitably aligned.
        let cell = unsafe {
            start.cast::<Prefix>().write(Prefix { bytes, dirty_start: Cell::new(usize::MAX), dirty_end: Cell::new(0) });
            let cell = start.add(size_of::<Prefix>());
            cell.cast::<u64>().write(Header::word(shape, kind, 0));
            cell.add(bytes).write_bytes(0, bytes.div_ceil(CARD_BYTES));
            Gc::at(cell as usize)
        };
        self.young.push(LargeCell { cell, end: cell.address() + bytes });
        self.young_bytes += bytes;
        cell
    }

    /// Frees the cells that are still young.
    pub fn sweep_young(&mut self) {
        for large in self.young.drain(..).filter(|large| large.cell.is_old()) {
            self.old_bytes += large.bytes();
            self.old.push(large);
        }
        self.young_bytes = 0;
    }

    pub fn start_sweeping(&mut self) {
        self.unswept = std::mem::take(&mut self.old);
    }

    /// Frees old cells that lack `mark`, for about this much work, and says whether all are swept.
    pub fn sweep_old(&mut self, mut work: usize, mark: u8) -> bool {
        while work > 0 {
            let Some(large) = self.unswept.pop() else { return true };
            if large.cell.has(mark) {
                work = work.saturating_sub(WORK_PER_CELL);
                self.old.push(large);
            } else {
                // Unmapping a page is far quicker than tracing it.
                work = work.saturating_sub(large.bytes() / 8);
                self.old_bytes -= large.bytes();
            }
        }
        false
    }
}
