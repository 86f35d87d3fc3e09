//! The growable backing store of slots, elements and lists.
//!
//! ```text
//! | header | vacated words | capacity u32, front u32 | item 0 | item 1 | ...
//!                                                     ^ the owner points here
//! ```
//!
//! `front` counts the vacated words, so `shift` and `unshift` move the pointer and not the items. Its
//! top bit is set, which makes the bookkeeping word a number to anyone who scans the whole cell. The next bit marks
//! the shared elements of a literal, which are never written to.
//!
//! The owner traces a small storage, and the owner's write barrier covers it. A large one is traced
//! by itself and card-marked, so that one store does not cost a scan of every item.

use std::ptr::NonNull;

use surmise_heap::{Gc, Header, Tracer};

use crate::{Context, Kind, ShapeId, Value};

pub const HEADER_BYTES: usize = 16;
const NUMBER_BIT: u32 = 1 << 31;
const SHARED_BIT: u32 = 1 << 30;
/// The `front` field of every shared storage.
pub const SHARED_FRONT: u32 = NUMBER_BIT | SHARED_BIT;
/// A storage that outgrows this capacity is given room to grow in place, and then gains so many items at a time.
const HUGE_CAPACITY: u32 = 1 << 18;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Storage(NonNull<u64>);

impl Storage {
    /// The word before item 0 of a fresh storage.
    pub const fn bookkeeping(capacity: u32) -> u64 {
        (NUMBER_BIT as u64) << 32 | capacity as u64
    }

    /// Whether a fresh storage of this capacity lies in a block.
    #[inline(always)]
    pub fn is_small(capacity: u32) -> bool {
        HEADER_BYTES + capacity as usize * 8 <= surmise_heap::MAX_SMALL_BYTES
    }

    /// `kind` is `Storage` for values and `Raw` for doubles. Every item starts as `fill`.
    #[inline]
    pub fn new(cx: &Context, kind: Kind, capacity: u32, fill: u64) -> Storage {
        Storage::with_items(cx, kind, &[], capacity, fill)
    }

    #[inline]
    pub fn with_items(cx: &Context, kind: Kind, items: &[u64], capacity: u32, fill: u64) -> Storage {
        assert!(items.len() <= capacity as usize);
        let cell = cx.allocate(kind, ShapeId::NONE, capacity as usize * 8, |header| {
            Prefix(header, Storage::bookkeeping(capacity))
        });
        // SAFETY: the cell has room for `capacity` words after its prefix, and all of them are written.
        unsafe {
            let first = cell.as_ptr().add(1).cast::<u64>();
            initialize(first, capacity as usize, items, fill);
            Storage(NonNull::new_unchecked(first))
        }
    }

    /// As [`Storage::with_items`], for a size that a script chose. The first touch of fresh pages is slow, so it polls.
    #[inline]
    pub fn try_with_items(
        cx: &Context,
        kind: Kind,
        items: &[u64],
        capacity: u32,
        fill: u64,
    ) -> crate::JsResult<Storage> {
        cx.check_allocation(capacity as usize * 8)?;
        if capacity < 1 << 16 {
            return Ok(Storage::with_items(cx, kind, items, capacity, fill));
        }
        Storage::fill_in_parts(cx, kind, items, (capacity, false), fill)
    }

    #[inline(never)]
    fn fill_in_parts(
        cx: &Context,
        kind: Kind,
        items: &[u64],
        (capacity, is_extensible): (u32, bool),
        fill: u64,
    ) -> crate::JsResult<Storage> {
        assert!(items.len() <= capacity as usize);
        // It is raw until it is full, so that nothing would trace one that was left half made.
        let (shape, bytes) = (ShapeId::NONE.0, HEADER_BYTES + capacity as usize * 8);
        let cell = match is_extensible {
            true => cx.heap.allocate_extensible(shape, Kind::Raw as u8, bytes, cx),
            false => cx.heap.allocate_large(shape, Kind::Raw as u8, bytes, cx),
        };
        cx.observe_large_allocation(bytes, Some(cell.address()));
        let first = cell.as_ptr().cast::<u64>().wrapping_add(HEADER_BYTES / 8);
        // SAFETY: the word before the items is the cell's second.
        unsafe { first.sub(1).write(Storage::bookkeeping(capacity)) };
        // SAFETY: the cell has room for `capacity` words after its prefix, which nothing else can reach. Its bytes are
        // mapped memory, and any pattern is a valid word.
        let (copied, rest) =
            unsafe { std::slice::from_raw_parts_mut(first, capacity as usize) }.split_at_mut(items.len());
        cx.parts(0..copied.len())
            .try_for_each(|part| part.map(|part| copied[part.clone()].copy_from_slice(&items[part])))?;
        cx.parts(0..rest.len()).try_for_each(|part| part.map(|part| rest[part].fill(fill)))?;
        cell.header().set_kind(kind as u8);
        // SAFETY: it points into a cell.
        Ok(Storage(unsafe { NonNull::new_unchecked(first) }))
    }

    pub(crate) fn empty(heap: &surmise_heap::Heap) -> Storage {
        let cell = heap.allocate_old(0, Kind::Raw as u8, HEADER_BYTES + 8).as_ptr().cast::<u64>();
        // SAFETY: the cell is three words long.
        unsafe {
            cell.add(1).write(Storage::bookkeeping(0));
            Storage(NonNull::new_unchecked(cell.add(2)))
        }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub fn capacity(self) -> u32 {
        // SAFETY: the bookkeeping word precedes item 0.
        unsafe { self.0.cast::<u32>().sub(2).read() }
    }

    /// The number of vacated words before the items.
    #[inline(always)]
    pub fn front(self) -> u32 {
        self.front_field() & !SHARED_FRONT
    }

    #[inline(always)]
    fn front_field(self) -> u32 {
        // SAFETY: the bookkeeping word precedes item 0.
        unsafe { self.0.cast::<u32>().sub(1).read() }
    }

    #[inline(always)]
    pub fn is_shared(self) -> bool {
        self.front_field() == SHARED_FRONT
    }

    /// Marks a fresh storage, which has no spare room, as shared for life.
    pub(crate) fn share(self) {
        assert!(self.front() == 0 && self.capacity() > 0);
        // SAFETY: the bookkeeping word precedes item 0.
        unsafe { self.0.cast::<u32>().sub(1).write(SHARED_FRONT) };
    }

    #[inline(always)]
    pub fn cell(self) -> Gc<Header> {
        // SAFETY: the header, the vacated words and the bookkeeping word precede item 0.
        unsafe { Gc::from_raw(self.0.as_ptr().sub(2 + self.front() as usize).cast()) }
    }

    /// The items as raw words. Whoever writes a reference must run [`Storage::barrier`].
    #[inline(always)]
    pub fn words<'a>(self) -> &'a [std::cell::Cell<u64>] {
        // SAFETY: `capacity` words follow, and a pointer into a cell keeps it alive.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.capacity() as usize) }
    }

    /// The first `count` items, to be read before anything writes them.
    #[inline(always)]
    pub fn prefix<'a>(self, count: usize) -> &'a [u64] {
        assert!(count <= self.capacity() as usize);
        // SAFETY: the range was just checked, and a pointer into a cell keeps it alive.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr(), count) }
    }

    /// The item at `index` of a storage of values.
    #[inline(always)]
    pub fn get(self, index: u32) -> Value {
        // SAFETY: a storage of values holds nothing else.
        unsafe { Value::from_bits(self.words()[index as usize].get()) }
    }

    #[inline(always)]
    pub fn set(self, cx: &Context, owner: &Header, index: u32, value: Value) {
        debug_assert!(!self.is_shared());
        self.words()[index as usize].set(value.bits());
        if owner.needs_barrier() && !value.is_settled(cx) {
            self.barrier(cx, owner, index..index + 1);
        }
    }

    /// Records that the items in `range` may now refer to cells that are not settled.
    pub fn barrier(self, cx: &Context, owner: &Header, range: std::ops::Range<u32>) {
        let cell = self.cell();
        if !cell.is_large() {
            cx.heap.write_barrier(owner);
        } else if cell.is_old() && !range.is_empty() {
            let address = |index: u32| self.address() + index as usize * 8;
            cx.heap.mark_cards(&cell, address(range.start), address(range.end));
        }
    }

    /// Moves `count` items from `from` to `to`. The caller runs the barrier.
    pub fn copy_within(self, from: u32, to: u32, count: u32) {
        assert!(from.max(to) as usize + count as usize <= self.capacity() as usize);
        // SAFETY: both ranges were just checked.
        unsafe { self.0.add(from as usize).copy_to(self.0.add(to as usize), count as usize) };
    }

    /// Drops the first `delta` items, or for a negative `delta` takes back vacated words as `fill`.
    #[must_use]
    pub fn slide(self, delta: i32, fill: u64) -> Storage {
        debug_assert!(!self.is_shared());
        let front = self.front().checked_add_signed(delta).expect("no room at the front");
        let capacity = self.capacity().checked_add_signed(-delta).expect("too few items");
        // SAFETY: the new item 0 lies between the prefix and the end of the cell, as just checked.
        unsafe {
            let first = self.0.offset(delta as isize);
            // Vacated words must hold no reference, and regained ones must hold `fill`.
            std::slice::from_raw_parts_mut(first.min(self.0).as_ptr().sub(1), delta.unsigned_abs() as usize + 1)
                .fill(fill);
            first.sub(1).write(u64::from(front | NUMBER_BIT) << 32 | u64::from(capacity));
            Storage(first)
        }
    }
}

#[repr(C)]
struct Prefix(Header, u64);

impl Storage {
    /// The barrier for giving this storage to `owner`, in place of `old`.
    #[inline]
    pub fn attach(self, cx: &Context, owner: &Header, old: Option<Storage>) {
        if let Some(old) = old {
            old.abandon(cx);
        }
        if self.cell().is_large() { cx.heap.adopt_cards(owner, &self.cell()) } else { cx.heap.write_barrier(owner) }
    }

    /// The barrier for taking this storage from its owner. A stale stack word may still bring the collector here, so what
    /// was stored under the owner's barrier must stay valid.
    #[inline]
    pub fn abandon(self, cx: &Context) {
        if !self.cell().is_large() {
            cx.heap.write_barrier(&self.cell());
        }
    }

    /// A storage of the same kind with the first `count` items of this one.
    #[inline(always)]
    pub fn resized(self, cx: &Context, kind: Kind, count: usize, capacity: u32, fill: u64) -> crate::JsResult<Storage> {
        let copy = if capacity > self.capacity() && self.capacity() >= HUGE_CAPACITY {
            cx.check_allocation(capacity as usize * 8)?;
            Storage::fill_in_parts(cx, kind, self.prefix(count), (capacity, true), fill)?
        } else {
            Storage::try_with_items(cx, kind, self.prefix(count), capacity, fill)?
        };
        if kind == Kind::Storage && self.cell().is_large() {
            cx.heap.inherit_cards(copy.cell(), self.cell(), self.front() as usize * 8);
        }
        Ok(copy)
    }

    /// Makes room for `needed` items without moving any, if the storage is huge and lacks only a few.
    #[inline(always)]
    pub fn grow_in_place(self, cx: &Context, needed: usize, max_capacity: u32, fill: u64) -> crate::JsResult<bool> {
        if self.capacity() < HUGE_CAPACITY { Ok(false) } else { self.extend(cx, needed, max_capacity, fill) }
    }

    #[cold]
    fn extend(self, cx: &Context, needed: usize, max_capacity: u32, fill: u64) -> crate::JsResult<bool> {
        let (old, cell) = (self.capacity(), self.cell());
        let capacity = old.saturating_add(HUGE_CAPACITY).min(max_capacity);
        let more = capacity.saturating_sub(old) as usize;
        // A queue leaves ever more vacated words behind, which only a copy gets rid of.
        if needed > capacity as usize || self.front() > old || !cx.heap.can_extend(&cell, more * 8) {
            return Ok(false);
        }
        cx.check_allocation(more * 8)?;
        // SAFETY: the items end where the cell did, and the new words are filled at once.
        unsafe {
            if !cx.heap.extend(cell, more * 8, cx) {
                return Ok(false);
            }
            std::slice::from_raw_parts_mut(self.0.as_ptr().add(old as usize), more).fill(fill);
            self.0.cast::<u32>().sub(2).write(capacity);
        }
        cx.observe_large_allocation(more * 8, Some(cell.address()));
        Ok(true)
    }

    /// Says whether the storage has cards.
    #[inline(always)]
    pub(crate) fn trace_for_owner(self, tracer: &mut Tracer) -> bool {
        let cell = self.cell();
        if Kind::of(&cell) == Kind::Raw {
            tracer.visit_leaf(cell);
        } else if cell.is_large() {
            tracer.visit(cell);
            return true;
        } else {
            tracer.visit_leaf(cell);
            tracer.charge(self.capacity() as usize * 8);
            // SAFETY: the items of a storage of values are all values.
            unsafe { trace_words(self.address(), self.address() + self.capacity() as usize * 8, tracer) };
        }
        false
    }
}

/// # Safety
/// The addresses must bound words of a live cell that are all values.
#[inline(always)]
pub(crate) unsafe fn trace_words(start: usize, end: usize, tracer: &mut Tracer) {
    // SAFETY: the caller's promise.
    unsafe {
        tracer.visit_words(std::slice::from_raw_parts(start as *const u64, (end - start) / 8), Value::NOT_CELL_MASK);
    }
}

#[inline(always)]
pub(crate) fn as_words<T: super::Word>(items: &[T]) -> &[u64] {
    // SAFETY: a `Word` is one word.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), items.len()) }
}

/// Writes `items`, and then `fill` up to `count` words in all.
///
/// # Safety
/// `first` has room for `count` words, which `items` neither outnumber nor overlap.
#[inline(always)]
pub(crate) unsafe fn initialize<T: Copy>(first: *mut T, count: usize, items: &[T], fill: T) {
    // SAFETY: every write is among the `count` words.
    unsafe {
        if count <= 8 {
            // The writes are volatile only to keep a loop of a few words from becoming a call.
            items.iter().enumerate().for_each(|(at, &item)| first.add(at).write_volatile(item));
            (items.len()..count).for_each(|at| first.add(at).write_volatile(fill));
        } else {
            first.copy_from_nonoverlapping(items.as_ptr(), items.len());
            (items.len()..count).for_each(|at| first.add(at).write(fill));
        }
    }
}
