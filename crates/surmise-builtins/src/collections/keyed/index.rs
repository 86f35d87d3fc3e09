//! The hash index of a table: from a key's hash to the position of its entry.
//!
//! It holds no references, so the collector never scans it. It keeps each hash, so neither growing nor
//! compacting reads a key.
//!
//! It probes linearly, in one array that is at most three quarters full. In a table that has outgrown the processor's
//! caches, a lookup then misses once, where separate control bytes would make that twice.
//!
//! A large array is replaced bit by bit. Probing starts from the top of the hash, so the entries move over in the order of
//! their hashes, and one comparison tells which of the two arrays has a key.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use surmise_vm::{Context, Footprint, JsResult, Trace, Value};

const MIN_SLOTS: usize = 32;
/// Up to this size an array is at most half full. It fits the caches anyway, and short runs spare mispredicted branches.
const MAX_ROOMY_SLOTS: usize = 1 << 13;
/// An array of up to this many slots is replaced at once.
const MAX_MOVED_AT_ONCE: usize = 1 << 15;
/// How many slots of a larger one are emptied at each change. It fills too slowly meanwhile to matter.
const MOVE_STEP: usize = 64;

/// The hash in the high half, and one more than the position in the low. Zero is a vacant slot.
type Slot = u64;

fn slot(hash: u32, position: usize) -> Slot {
    u64::from(hash) << 32 | (position as u64 + 1)
}

fn position_in(slot: Slot) -> usize {
    slot as u32 as usize - 1
}

/// Where probing starts. It goes by the top of the hash, so growing keeps the order and writes the new array in turn.
#[inline(always)]
fn home(slot: Slot, slots: &[Slot]) -> usize {
    (((slot >> 32) * slots.len() as u64) >> 32) as usize
}

#[inline(always)]
fn after(at: usize, slots: &[Slot]) -> usize {
    (at + 1) & (slots.len() - 1)
}

fn place(slot: Slot, slots: &mut [Slot]) {
    let mut at = home(slot, slots);
    while slots[at] != 0 {
        at = after(at, slots);
    }
    slots[at] = slot;
}

/// Later entries of the run move back, so that no gap lies between one and its home.
fn vacate(mut gap: usize, slots: &mut [Slot]) {
    let (mut next, mask) = (after(gap, slots), slots.len() - 1);
    while slots[next] != 0 {
        if next.wrapping_sub(home(slots[next], slots)) & mask >= next.wrapping_sub(gap) & mask {
            (slots[gap], gap) = (slots[next], next);
        }
        next = after(next, slots);
    }
    slots[gap] = 0;
}

/// The entry must be there.
fn locate(wanted: Slot, slots: &[Slot]) -> usize {
    let mut at = home(wanted, slots);
    while slots[at] != wanted {
        at = after(at, slots);
    }
    at
}

#[derive(Default, Clone, PartialEq)]
struct Arrays {
    /// None, or a power of two of them.
    slots: Vec<Slot>,
    /// The array that is being replaced, if any.
    old: Vec<Slot>,
    /// How many hashes, from the highest down, are still in `old`.
    unmoved: u64,
}

impl Arrays {
    #[inline(always)]
    fn is_old(&self, hash: u32) -> bool {
        u64::from(!hash) < self.unmoved
    }

    fn for_hash(&mut self, hash: u32) -> &mut [Slot] {
        if self.is_old(hash) { &mut self.old } else { &mut self.slots }
    }

    /// Moves the entries whose home is one of the next few old slots.
    fn move_some(&mut self) {
        let hashes_per_slot = (1 << 32) / self.old.len() as u64;
        let start = self.old.len() - (self.unmoved / hashes_per_slot) as usize;
        self.unmoved = self.unmoved.saturating_sub(MOVE_STEP as u64 * hashes_per_slot);
        // Each lies there, or further on in a run that began there.
        let mut reach = start;
        loop {
            let at = reach & (self.old.len() - 1);
            match self.old[at] {
                0 if reach >= start + MOVE_STEP => break,
                found if found == 0 || self.is_old((found >> 32) as u32) => reach += 1,
                found => {
                    place(found, &mut self.slots);
                    vacate(at, &mut self.old);
                }
            }
        }
        if self.unmoved == 0 {
            self.old = Vec::new();
        }
    }
}

#[derive(Default, Trace)]
pub struct Index {
    arrays: RefCell<Arrays>,
    used: Cell<usize>,
    #[checkpoint(keep)]
    seed: RandomState,
    footprint: Footprint,
}

impl Index {
    /// The hash of a canonical key.
    #[inline(always)]
    pub fn hash(&self, cx: &Context, key: Value) -> u32 {
        let word = match (key.as_string(), key.as_bigint()) {
            (Some(string), _) => string.hash(cx).into(),
            (_, Some(bigint)) => self.seed.hash_one(bigint.digits()),
            _ if key.as_cell().is_some() => key.identity_hash(),
            _ => key.bits(),
        };
        // One round of the seeded hash leaves runs of integers clustered under some seeds.
        (self.seed.hash_one(word).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, matches: impl Fn(usize) -> bool) -> Option<usize> {
        let arrays = self.arrays.borrow();
        let slots = if arrays.is_old(hash) { &arrays.old } else { &arrays.slots };
        let mut at = home(slot(hash, 0), slots);
        loop {
            let found = *slots.get(at).filter(|&&found| found != 0)?;
            if (found >> 32) as u32 == hash && matches(position_in(found)) {
                return Some(position_in(found));
            }
            at = after(at, slots);
        }
    }

    fn is_full(&self) -> bool {
        let slots = self.arrays.borrow().slots.len();
        self.used.get() >= if slots <= MAX_ROOMY_SLOTS { slots / 2 } else { slots / 4 * 3 }
    }

    /// Fails if there is no room for the growth that one more entry would cause.
    #[inline]
    pub fn check_growth(&self, cx: &Context) -> JsResult<()> {
        if self.is_full() { cx.check_allocation(2 * self.footprint.bytes()) } else { Ok(()) }
    }

    #[inline]
    pub fn insert(&self, cx: &Context, hash: u32, position: usize) {
        self.tend(cx, self.is_full());
        place(slot(hash, position), self.arrays.borrow_mut().for_hash(hash));
        self.used.update(|used| used + 1);
    }

    /// The entry must be there.
    pub fn remove(&self, cx: &Context, hash: u32, position: usize) {
        let mut arrays = self.arrays.borrow_mut();
        let slots = arrays.for_hash(hash);
        vacate(locate(slot(hash, position), slots), slots);
        self.used.update(|used| used - 1);
        let is_sparse = arrays.slots.len() > 16 * self.used.get().max(MIN_SLOTS);
        drop(arrays);
        self.tend(cx, is_sparse);
    }

    /// Follows the move of an entry, which must be there.
    pub fn renumber(&self, hash: u32, from: usize, to: usize) {
        let mut arrays = self.arrays.borrow_mut();
        let slots = arrays.for_hash(hash);
        slots[locate(slot(hash, from), slots)] = slot(hash, to);
    }

    #[inline]
    fn tend(&self, cx: &Context, needs_resizing: bool) {
        if needs_resizing || self.arrays.borrow().unmoved > 0 {
            self.resize(cx);
        }
    }

    /// Starts or goes on moving the entries to an array that they fill at most by half.
    #[inline(never)]
    fn resize(&self, cx: &Context) {
        let arrays = &mut *self.arrays.borrow_mut();
        if arrays.unmoved > 0 {
            arrays.move_some();
        } else {
            // A large one shrinks by little, since entries may be added until all have moved.
            let least = if arrays.slots.len() > MAX_MOVED_AT_ONCE { arrays.slots.len() / 4 } else { MIN_SLOTS };
            let mut old =
                std::mem::replace(&mut arrays.slots, vec![0; (2 * self.used.get() + 1).next_power_of_two().max(least)]);
            if old.len() > MAX_MOVED_AT_ONCE {
                (arrays.old, arrays.unmoved) = (old, 1 << 32);
            } else {
                // Gathering the entries first takes no branch on which slots are vacant.
                let mut count = 0;
                for at in 0..old.len() {
                    let found = old[at];
                    old[count] = found;
                    count += usize::from(found != 0);
                }
                old[..count].iter().for_each(|&found| place(found, &mut arrays.slots));
            }
        }
        self.footprint.set(&cx.heap, size_of_val(&*arrays.slots) + size_of_val(&*arrays.old));
    }

    pub fn duplicate(&self, cx: &Context) -> Index {
        let (arrays, used, seed) = (self.arrays.clone(), self.used.clone(), self.seed.clone());
        let copy = Index { arrays, used, seed, footprint: Footprint::default() };
        copy.footprint.set(&cx.heap, self.footprint.bytes());
        copy
    }
}
