//! Large cells, each in an allocation of its own.
//!
//! ```text
//! | a byte for each card | prefix | header | body ... | room to grow |
//! ```
//!
//! A card covers 512 bytes of the cell. A young collection traces only the dirty cards of an old cell, so a store into
//! a huge array does not cost a scan of it.
//!
//! Most come from the global allocator. An *extensible* one lies in a reservation of addresses, where it grows in place:
//! copying a huge array would be a long pause, and would need its memory twice. Where the allocator puts a tag in its
//! pointers, as Android's does on arm64, the others get pages of their own too.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::cell::Cell;
use std::ops::Range;

use super::pages::{HUGE_PAGE_BYTES, Pages};
use super::reservation::{self, UNIT_BYTES};
use crate::cell::{Gc, Header, WORD};
use crate::mappings;
use crate::tracer::WORK_PER_CELL;

const CARD_BYTES: usize = 512;
/// An extensible cell can grow to this many times its first size, and to at least the size after that.
const GROWTH_FACTOR: usize = 8;
const MIN_RESERVED_BYTES: usize = 512 << 20;
/// From this size on, allocators give each allocation a mapping.
const MAPPED_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Allocator,
    Pages,
    /// The cell is extensible.
    Reservation,
}

#[repr(C, align(16))]
struct Prefix {
    bytes: Cell<usize>,
    /// The size that the cell could reach.
    max_bytes: usize,
    /// The span of the dirty cards, which is empty if there are none.
    dirty_start: Cell<usize>,
    dirty_end: Cell<usize>,
    origin: Origin,
    /// It may no longer use its room to grow.
    is_fixed: Cell<bool>,
    /// Which of the space's totals includes the cell. A tenured cell is old before it is counted so.
    is_counted_young: Cell<bool>,
}

/// How far a cell that could reach this size lies from the start of its allocation.
fn front_bytes(max_bytes: usize) -> usize {
    max_bytes.div_ceil(CARD_BYTES).next_multiple_of(align_of::<Prefix>()) + size_of::<Prefix>()
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes.saturating_add(front_bytes(bytes)), align_of::<Prefix>())
        .expect("a cell fits in the address space")
}

/// What a reservation needs in order to hold `bytes` of a cell.
fn mapped_bytes(bytes: usize, max_bytes: usize) -> usize {
    (front_bytes(max_bytes) + bytes).next_multiple_of(UNIT_BYTES)
}

#[inline]
fn prefix(cell: &Header) -> &Prefix {
    assert!(cell.is_large(), "only a large cell has cards");
    // SAFETY: `LargeSpace::allocate` put a prefix in front of every large cell.
    unsafe { &*((cell.address() - size_of::<Prefix>()) as *const Prefix) }
}

/// Whether the cell has room to grow in place by `more` bytes.
pub(crate) fn can_extend(cell: &Header, more: usize) -> bool {
    cell.is_large() && !prefix(cell).is_fixed.get() && more <= prefix(cell).max_bytes - bytes_of(cell)
}

pub(crate) fn fix_size(cell: &Header) {
    if cell.is_large() {
        prefix(cell).is_fixed.set(true);
    }
}

#[inline]
pub(crate) fn bytes_of(cell: &Header) -> usize {
    prefix(cell).bytes.get()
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
        let table = (cell.address() - front_bytes(prefix.max_bytes)) as *const Cell<bool>;
        // SAFETY: `LargeSpace::allocate` put a cleared table of at least this length in front of the prefix.
        let dirty = unsafe { std::slice::from_raw_parts(table, prefix.bytes.get().div_ceil(CARD_BYTES)) };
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

    /// Dirties the cards under a non-empty range of addresses. Gives the bytes under those that were clean.
    #[inline]
    pub fn mark(&self, addresses: Range<usize>) -> usize {
        let start = (addresses.start - self.cell) / CARD_BYTES;
        let end = (addresses.end - 1 - self.cell) / CARD_BYTES + 1;
        let were_clean = self.dirty[start..end].iter().filter(|card| !card.replace(true)).count();
        self.prefix.dirty_start.update(|old| old.min(start));
        self.prefix.dirty_end.update(|old| old.max(end));
        were_clean * CARD_BYTES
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
                visit(self.cell + offset.max(WORD)..self.cell + end.min(self.prefix.bytes.get()));
            }
            offset = end;
        }
    }
}

/// Owns one large cell.
pub(crate) struct LargeCell {
    pub cell: Gc<Header>,
}

impl LargeCell {
    fn bytes(&self) -> usize {
        bytes_of(&self.cell)
    }
}

impl Drop for LargeCell {
    fn drop(&mut self) {
        let &Prefix { max_bytes, origin, .. } = prefix(&self.cell);
        let start = self.cell.address() - front_bytes(max_bytes);
        if origin != Origin::Allocator || max_bytes >= MAPPED_BYTES {
            mappings::spend(1);
        }
        // SAFETY: `LargeSpace` made this allocation in the same way, and this is its only owner.
        unsafe {
            match origin {
                Origin::Allocator => dealloc(start as *mut u8, layout(max_bytes)),
                Origin::Pages => reservation::release(start, layout(max_bytes).size()),
                Origin::Reservation => reservation::release(start, mapped_bytes(max_bytes, max_bytes)),
            }
        }
    }
}

/// Memory of this layout, at an address without a tag.
fn allocate_untagged(layout: Layout) -> (usize, Origin) {
    if layout.size() >= MAPPED_BYTES {
        mappings::spend(1);
    }
    // SAFETY: the layout is not empty.
    let start = unsafe { alloc(layout) };
    if start.is_null() {
        handle_alloc_error(layout);
    }
    if super::is_untagged(start as usize) {
        return (start as usize, Origin::Allocator);
    }
    // Stripping the tag would not do: a processor may check it at each access.
    // SAFETY: it was just allocated with this layout.
    unsafe { dealloc(start, layout) };
    mappings::spend(1);
    (reservation::map(layout.size()).unwrap_or_else(|| handle_alloc_error(layout)), Origin::Pages)
}

#[derive(Default)]
pub(crate) struct LargeSpace {
    pub young: Vec<LargeCell>,
    pub old: Vec<LargeCell>,
    /// Old cells that the major collection has yet to sweep.
    pub unswept: Vec<LargeCell>,
    pub young_bytes: usize,
    pub old_bytes: usize,
    /// Freed since the system last got memory back. The process's allocator may have kept all of it.
    pub freed_bytes: usize,
    pages: Pages,
}

impl LargeSpace {
    pub fn allocate(&mut self, shape: u32, kind: u8, bytes: usize) -> Gc<Header> {
        let (start, origin) = allocate_untagged(layout(bytes));
        // SAFETY: the allocation is fresh and has this layout, which starts with the cards.
        unsafe {
            (start as *mut u8).write_bytes(0, front_bytes(bytes));
            self.adopt(start, origin, Header::word(shape, kind, 0), bytes, bytes)
        }
    }

    /// `None` if the system has no addresses to spare.
    pub fn allocate_extensible(&mut self, shape: u32, kind: u8, bytes: usize) -> Option<Gc<Header>> {
        let max_bytes = bytes.checked_mul(GROWTH_FACTOR)?.max(MIN_RESERVED_BYTES);
        let start = reservation::reserve(mapped_bytes(max_bytes, max_bytes))?;
        // SAFETY: the reservation is fresh, and so zero where it is committed. It is large enough for either size.
        unsafe {
            if !reservation::commit(start, mapped_bytes(bytes, max_bytes)) {
                reservation::release(start, mapped_bytes(max_bytes, max_bytes));
                return None;
            }
            Some(self.adopt(start, Origin::Reservation, Header::word(shape, kind, 0), bytes, max_bytes))
        }
    }

    /// # Safety
    /// `start` begins a fresh allocation for a cell of these sizes, and its cards are clear.
    unsafe fn adopt(
        &mut self,
        start: usize,
        origin: Origin,
        header: u64,
        bytes: usize,
        max_bytes: usize,
    ) -> Gc<Header> {
        super::assert_untagged(start);
        let prefix = Prefix {
            bytes: Cell::new(bytes),
            max_bytes,
            dirty_start: Cell::new(usize::MAX),
            dirty_end: Cell::new(0),
            origin,
            is_fixed: Cell::new(false),
            is_counted_young: Cell::new(true),
        };
        let address = start + front_bytes(max_bytes);
        // SAFETY: the prefix and the header lie in the allocation, each suitably aligned.
        let cell = unsafe {
            (address as *mut Prefix).sub(1).write(prefix);
            (address as *mut u64).write(header);
            Gc::at(address)
        };
        self.young.push(LargeCell { cell });
        self.young_bytes += bytes;
        cell
    }

    /// Adds `more` bytes to the end of a cell, and says whether it could.
    pub fn extend(&mut self, cell: &Header, more: usize) -> bool {
        let prefix = prefix(cell);
        let bytes = prefix.bytes.get().saturating_add(more);
        let start = cell.address() - front_bytes(prefix.max_bytes);
        // SAFETY: an extensible cell lies in a reservation that begins there, and has room for its greatest size.
        let commit = || unsafe { reservation::commit(start, mapped_bytes(bytes, prefix.max_bytes)) };
        if !(prefix.origin == Origin::Reservation && bytes <= prefix.max_bytes && commit()) {
            return false;
        }
        let first_fresh = (cell.address() + prefix.bytes.replace(bytes)).next_multiple_of(HUGE_PAGE_BYTES);
        let last_whole = start + mapped_bytes(bytes, prefix.max_bytes) - HUGE_PAGE_BYTES;
        for page in (first_fresh..=last_whole.min(cell.address() + bytes - 1)).step_by(HUGE_PAGE_BYTES) {
            self.pages.fill_huge(page);
        }
        *if prefix.is_counted_young.get() { &mut self.young_bytes } else { &mut self.old_bytes } += more;
        true
    }

    /// Frees the cells that are still young.
    pub fn sweep_young(&mut self) {
        for large in self.young.drain(..) {
            if !large.cell.is_old() {
                self.freed_bytes = self.freed_bytes.saturating_add(large.bytes());
                continue;
            }
            prefix(&large.cell).is_counted_young.set(false);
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
                self.freed_bytes = self.freed_bytes.saturating_add(large.bytes());
            }
        }
        false
    }
}
