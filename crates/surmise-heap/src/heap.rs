//! The heap as its mutator sees it: allocation and accounting.
//!
//! Inline allocation knows only `cursor` and `limit`. The limit is normally the end of the current hole, and is pulled
//! back to the cursor whenever the next allocation must take the slow path: under stress, or when a collection is due.

use std::cell::{Cell, RefCell, RefMut};
use std::mem::offset_of;
use std::ptr::NonNull;
use std::time::Duration;

use crate::cell::{Gc, Header, MAX_SMALL_BYTES, MIN_CELL_BYTES, WORD, is_small_size};
use crate::client::Client;
use crate::collect::{Collection, Major};
use crate::footprint::Total;
use crate::policy::{Policy, STEP_PERIOD_BYTES, Size};
use crate::space::large::{self, LargeSpace};
use crate::space::small::SmallSpace;
use crate::stack::StackMark;
use crate::stress::{self, Stress};
use crate::work_list::WorkList;

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// Collect every so many allocations, verify the write barriers, and poison dead cells.
    pub stress: Option<u32>,
    /// The limit on [`Heap::used_bytes`].
    pub max_bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub young_collections: u64,
    pub major_collections: u64,
    pub total_pause: Duration,
    pub longest_pause: Duration,
    /// The size of all cells ever allocated, and of the external memory that they gained.
    pub allocated_bytes: u64,
    /// The size of all cells ever marked, summed over the collections.
    pub marked_bytes: u64,
    /// See [`Heap::used_bytes`].
    pub used_bytes: usize,
    pub external_bytes: usize,
    /// The memory held for cells, whether in use or not.
    pub resident_bytes: usize,
    /// How much may be allocated between two collections.
    pub nursery_bytes: usize,
}

/// One independent heap. Dropping it frees every cell, without finalizing any: see [`Heap::finalize_all`].
#[repr(C)]
pub struct Heap {
    cursor: Cell<usize>,
    limit: Cell<usize>,
    /// See [`Heap::is_settled`].
    pub(crate) settled_marks: Cell<u8>,
    pub(crate) current_mark: Cell<u8>,
    /// See [`Heap::is_dead`]. It is zero during marking.
    pub(crate) dead_mark: Cell<u8>,
    pub(crate) pauses: Cell<u32>,
    pub(crate) stack_base: Cell<usize>,
    pub(crate) innermost_mark: Cell<*const StackMark>,

    small: RefCell<SmallSpace>,
    pub(crate) large: RefCell<LargeSpace>,
    /// Old cells that may refer to unsettled ones.
    pub(crate) remembered: RefCell<Vec<Gc<Header>>>,
    /// Old large cells that have a dirty card.
    pub(crate) carded: RefCell<Vec<Gc<Header>>>,
    pub(crate) dirty_card_bytes: Cell<usize>,
    /// Old cells that were marked between two steps.
    pub(crate) grey: RefCell<WorkList>,
    pub(crate) young_finalizers: RefCell<Vec<Gc<Header>>>,
    pub(crate) old_finalizers: RefCell<Vec<Gc<Header>>>,
    pub(crate) major: Major,

    pub(crate) external: Total,
    /// The large cells and external memory gained since the last young collection.
    pub(crate) spent: Cell<usize>,
    /// The value of [`Heap::young_bytes`] beyond which the collector has work to do.
    due_at: Cell<usize>,
    /// The value of [`Heap::allocated_bytes`] up to which steps have been paid for.
    pub(crate) paid_bytes: Cell<u64>,
    pub(crate) policy: Cell<Policy>,
    /// A collection that was asked for during a pause.
    pub(crate) deferred: Cell<Option<Collection>>,
    pub(crate) stress: Option<Stress>,
    pub(crate) totals: Cell<Stats>,
}

// SAFETY: the heap's pointers all lead to memory that it owns, and it keeps nothing of a thread but the stack base,
// which the caller of `set_stack_base` renews.
unsafe impl Send for Heap {}

impl Heap {
    /// Generated code allocates by advancing the word at this offset, provided that the result is at most the limit.
    pub const CURSOR_OFFSET: usize = offset_of!(Heap, cursor);
    pub const LIMIT_OFFSET: usize = offset_of!(Heap, limit);
    /// A byte. A store needs no barrier if it has a bit in common with the stored cell's GC bits.
    pub const SETTLED_MARKS_OFFSET: usize = offset_of!(Heap, settled_marks);

    /// Takes no memory until the first allocation.
    pub fn new(config: Config) -> Heap {
        let policy = Policy::new(config.max_bytes);
        Heap {
            cursor: Cell::new(0),
            limit: Cell::new(0),
            settled_marks: Cell::new(Header::OLD),
            current_mark: Cell::new(Header::FIRST_MARK),
            dead_mark: Cell::new(0),
            pauses: Cell::new(0),
            stack_base: Cell::new(0),
            innermost_mark: Cell::new(std::ptr::null()),
            small: RefCell::default(),
            large: RefCell::default(),
            remembered: RefCell::default(),
            carded: RefCell::default(),
            grey: RefCell::default(),
            young_finalizers: RefCell::default(),
            old_finalizers: RefCell::default(),
            major: Major::default(),
            external: Total::default(),
            spent: Cell::new(0),
            due_at: Cell::new(policy.budget()),
            paid_bytes: Cell::new(0),
            policy: Cell::new(policy),
            deferred: Cell::new(None),
            dirty_card_bytes: Cell::new(0),
            stress: config.stress.map(Stress::new),
            totals: Cell::default(),
        }
    }

    #[inline(always)]
    pub fn can_bump(&self, bytes: usize) -> bool {
        self.cursor.get() + bytes <= self.limit.get()
    }

    /// Allocates a small young cell if that takes only a bump. The caller writes the header and every field.
    #[inline]
    pub fn try_bump(&self, bytes: usize) -> Option<NonNull<u8>> {
        debug_assert!(is_small_size(bytes), "{bytes} is not the size of a small cell");
        if !self.can_bump(bytes) {
            return None;
        }
        let start = self.cursor.get();
        self.cursor.set(start + bytes);
        // SAFETY: the cursor is null only before the first allocation, and then the limit is too.
        Some(unsafe { NonNull::new_unchecked(start as *mut u8) })
    }

    /// Allocates a small young cell, and may collect first. The caller writes the header and every field.
    #[inline(never)]
    pub fn allocate_slow(&self, bytes: usize, client: &impl Client) -> NonNull<u8> {
        assert!(is_small_size(bytes), "{bytes} is not the size of a small cell");
        self.collect_if_due(bytes, client);
        let mut small = self.small();
        let (address, limit) = small.allocate(bytes);
        self.publish(small.lent().cursor, 0, limit);
        NonNull::new(address as *mut u8).expect("no block is at address 0")
    }

    /// Makes sure that cells of `bytes` in total can be bumped with no further check. May collect first.
    #[inline(never)]
    pub fn reserve(&self, bytes: usize, client: &impl Client) {
        assert!(bytes <= MAX_SMALL_BYTES, "a group of {bytes} bytes does not fit a hole");
        self.collect_if_due(bytes, client);
        let mut small = self.small();
        let limit = small.reserve(bytes);
        self.publish(small.lent().cursor, bytes, limit);
    }

    /// Allocates a young cell outside the blocks, and may collect first. The caller writes the body.
    pub fn allocate_large(&self, shape: u32, kind: u8, bytes: usize, client: &impl Client) -> Gc<Header> {
        assert!(bytes >= MIN_CELL_BYTES && bytes.is_multiple_of(WORD), "{bytes} is not the size of a cell");
        self.collect_if_due(bytes, client);
        let cell = self.large.borrow_mut().allocate(shape, kind, bytes);
        if self.stress.is_some() {
            stress::poison_body(cell);
        }
        self.spend(bytes);
        cell
    }

    /// As [`Heap::allocate_large`], for a huge cell that is likely to grow. It gets room for [`Heap::extend`] if it can.
    pub fn allocate_extensible(&self, shape: u32, kind: u8, bytes: usize, client: &impl Client) -> Gc<Header> {
        assert!(bytes > MAX_SMALL_BYTES && bytes.is_multiple_of(WORD), "{bytes} is not the size of a large cell");
        self.collect_if_due(bytes, client);
        let mut large = self.large.borrow_mut();
        let cell = large.allocate_extensible(shape, kind, bytes).unwrap_or_else(|| large.allocate(shape, kind, bytes));
        drop(large);
        self.spend(bytes);
        cell
    }

    /// Makes [`Heap::can_extend`] false for this cell from now on.
    pub fn fix_size(&self, cell: &Header) {
        large::fix_size(cell);
    }

    /// The old cells that the major collection in progress has marked so far, in the order of their addresses.
    pub fn marked_cells(&self) -> Vec<Gc<Header>> {
        let mut cells = stress::old_cells(self);
        cells.retain(|cell| cell.has(self.current_mark.get()));
        cells.sort_unstable_by_key(|cell| cell.address());
        cells
    }

    /// Whether [`Heap::extend`] is worth a try.
    pub fn can_extend(&self, cell: &Header, more: usize) -> bool {
        large::can_extend(cell, more)
    }

    /// Grows a cell in place, and says whether it could. It may collect first.
    ///
    /// # Safety
    /// The caller writes the new bytes before anything else can collect.
    pub unsafe fn extend(&self, cell: Gc<Header>, more: usize, client: &impl Client) -> bool {
        assert!(more.is_multiple_of(WORD));
        self.collect_if_due(more, client);
        let has_grown = self.large.borrow_mut().extend(&cell, more);
        self.spend(if has_grown { more } else { 0 });
        has_grown
    }

    /// Allocates a small cell that is old and remembered from the start. Never collects. The caller writes the body.
    pub fn allocate_old(&self, shape: u32, kind: u8, bytes: usize) -> Gc<Header> {
        assert!(is_small_size(bytes), "{bytes} is not the size of a small cell");
        let address = self.small().allocate_old(bytes);
        // SAFETY: the space just handed out `bytes` at this aligned address.
        let cell: Gc<Header> = unsafe {
            (address as *mut u64).write(Header::word(shape, kind, bytes));
            Gc::at(address)
        };
        self.tenure(&cell);
        self.spend(0);
        cell
    }

    /// The small space, told how far inline allocation has come.
    #[inline]
    pub(crate) fn small(&self) -> RefMut<'_, SmallSpace> {
        let mut small = self.small.borrow_mut();
        small.lent().cursor = self.cursor.get();
        small
    }

    /// Hands a hole to inline allocation; under stress, only the `reserved` bytes of it.
    #[inline]
    fn publish(&self, cursor: usize, reserved: usize, limit: usize) {
        self.cursor.set(cursor);
        self.limit.set(if self.stress.is_some() { cursor + reserved } else { limit });
    }

    pub(crate) fn force_slow_path(&self) {
        self.limit.set(self.cursor.get());
    }

    /// Has allocation take its slow path after `bytes` more, if it does not before. What was reserved must fit in them.
    pub fn interrupt_allocation_after(&self, bytes: usize) {
        self.limit.set(self.limit.get().min(self.cursor.get() + bytes));
    }

    /// Charges the budget for memory that is not in a block.
    pub(crate) fn spend(&self, bytes: usize) {
        self.spent.update(|spent| spent.saturating_add(bytes));
        if self.is_due(MIN_CELL_BYTES) {
            self.force_slow_path();
        }
    }

    /// What has been allocated since the last young collection.
    #[inline]
    pub fn young_bytes(&self) -> usize {
        self.small().fresh_bytes().saturating_add(self.spent.get())
    }

    /// See [`Stats::allocated_bytes`].
    pub fn allocated_bytes(&self) -> u64 {
        self.totals.get().allocated_bytes + self.young_bytes() as u64
    }

    #[inline]
    pub(crate) fn is_due(&self, bytes: usize) -> bool {
        self.young_bytes().saturating_add(bytes) > self.due_at.get() || self.small().pool.has_lent_many()
    }

    /// Sets the time of the next pause.
    pub(crate) fn schedule(&self) {
        let prepaid = self.paid_bytes.get().saturating_sub(self.totals.get().allocated_bytes) as usize;
        let next_step = if self.is_collecting() { prepaid + STEP_PERIOD_BYTES } else { usize::MAX };
        self.due_at.set(self.policy.get().budget().min(next_step));
    }

    /// The work that is owed for what was allocated since the last step, and for `bytes` more.
    pub(crate) fn pay_for_allocation(&self, bytes: usize) -> usize {
        let total = self.allocated_bytes() + bytes as u64;
        Policy::work_for(total.saturating_sub(self.paid_bytes.replace(total)) as usize)
    }

    pub(crate) fn change_policy(&self, change: impl FnOnce(&mut Policy)) {
        let mut policy = self.policy.get();
        change(&mut policy);
        self.policy.set(policy);
    }

    pub(crate) fn is_major_due(&self) -> bool {
        self.policy.get().is_major_due()
    }

    pub(crate) fn size(&self) -> Size {
        let (small, outside) = (self.small(), self.large.borrow().old_bytes.saturating_add(self.external.get()));
        Size {
            live_bytes: outside.saturating_add(small.pool.live_bytes()),
            occupied_bytes: outside.saturating_add(small.pool.occupied_bytes()),
        }
    }

    /// Gives the empty blocks back to the system, and starts again with a small nursery. It does not collect.
    pub fn release_spare_memory(&self) {
        self.small().pool.discard_empty();
        self.change_policy(Policy::rest);
        self.schedule();
    }

    /// Has [`Client::finalize`] called when `cell` dies.
    #[inline]
    pub fn register_finalizer(&self, cell: Gc<Header>) {
        let list = if cell.is_old() { &self.old_finalizers } else { &self.young_finalizers };
        list.borrow_mut().push(cell);
    }

    /// Finalizes every registered cell, live or not, ahead of dropping the heap.
    pub fn finalize_all(&self, client: &impl Client) {
        let _pause = self.pause();
        for list in [&self.young_finalizers, &self.old_finalizers, &self.major.unjudged] {
            list.take().into_iter().for_each(|cell| client.finalize(cell));
        }
    }

    /// Counts memory that cells own outside the heap toward the next collection and the limit. Never collects.
    pub fn add_external(&self, bytes: usize) {
        self.external.exchange(0, bytes);
        self.spend(bytes);
    }

    pub fn remove_external(&self, bytes: usize) {
        self.external.exchange(bytes, 0);
    }

    /// The room that old cells occupy, the cells allocated since the last collection, large cells and external memory.
    pub fn used_bytes(&self) -> usize {
        let (small, large) = (self.small(), self.large.borrow());
        let cells = small.pool.occupied_bytes() + small.fresh_bytes() + large.young_bytes + large.old_bytes;
        cells.saturating_add(self.external.get())
    }

    /// Whether `bytes` more fit under the limit now. After a full collection the answer may be better.
    pub fn can_allocate(&self, bytes: usize) -> bool {
        /// A request of this size is worth a look at what others have left of the address space.
        const LARGE_BYTES: usize = 4 << 20;
        let mut policy = self.policy.get();
        if policy.is_capped && bytes >= LARGE_BYTES {
            policy.fit_address_space(self.used_bytes());
            self.policy.set(policy);
        }
        policy.within_limit(if policy.has_limit() { self.used_bytes() } else { 0 }, bytes)
    }

    /// Lets the heap have fresh memory made resident on another thread. That changes nothing but its speed.
    pub fn set_helper(&self, helper: crate::Helper) {
        self.small().pool.pages.helper = Some(helper);
    }

    /// The limit in force: [`Config::max_bytes`], or less under a cap on the address space.
    #[inline]
    pub fn max_bytes(&self) -> usize {
        if !self.policy.get().is_fitted {
            let used_bytes = self.used_bytes();
            self.change_policy(|policy| policy.fit_address_space(used_bytes));
        }
        self.policy.get().max_bytes
    }

    /// Whether `bytes` more would pass [`Config::max_bytes`] itself.
    pub fn exceeds_configured_limit(&self, bytes: usize) -> bool {
        self.used_bytes().saturating_add(bytes) > self.policy.get().configured_bytes
    }

    pub fn stats(&self) -> Stats {
        let (totals, used_bytes, allocated_bytes) = (self.totals.get(), self.used_bytes(), self.allocated_bytes());
        let (small, large) = (self.small(), self.large.borrow());
        Stats {
            allocated_bytes,
            used_bytes,
            external_bytes: self.external.get(),
            resident_bytes: small.pool.resident_bytes() + large.young_bytes + large.old_bytes,
            nursery_bytes: self.policy.get().budget(),
            ..totals
        }
    }

    /// Collections scan the stack from their own frame up to `address`, which must lie in the stack of the thread that
    /// collects, above every frame that holds a cell. At 0, the initial value, no stack is scanned.
    pub fn set_stack_base(&self, address: usize) {
        self.stack_base.set(address);
    }

    pub fn stack_base(&self) -> usize {
        self.stack_base.get()
    }

    /// Whether a collection could scan from here to the stack's base. Where it could not, it waits.
    #[inline]
    pub fn can_scan_stack(&self) -> bool {
        self.stack_base() == 0 || crate::stack::is_below(self.stack_base())
    }

    pub fn is_paused(&self) -> bool {
        self.pauses.get() > 0
    }

    /// Defers collections until the guard is dropped. One that fell due then runs at a following allocation.
    #[inline]
    pub fn pause(&self) -> Pause<'_> {
        self.pauses.update(|pauses| pauses + 1);
        Pause(self)
    }
}

/// See [`Heap::pause`].
#[must_use = "collections resume when the guard is dropped"]
pub struct Pause<'heap>(&'heap Heap);

impl Drop for Pause<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.pauses.update(|pauses| pauses - 1);
        if self.0.deferred.get().is_some() {
            self.0.force_slow_path();
        }
    }
}
