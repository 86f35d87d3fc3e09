//! The hash index of a table: from a key's hash to the position of its entry.
//!
//! It holds no references, so the collector never scans it. It keeps each hash, so neither growing nor
//! compacting reads a key.
//!
//! It probes linearly, in one array that is at most three quarters full. In a table that has outgrown the processor's
//! caches, a lookup then misses once, where separate control bytes would make that twice.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use surmise_vm::{Context, Footprint, JsResult, Trace, Value};

const MIN_SLOTS: usize = 32;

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

#[derive(Default, Trace)]
pub struct Index {
    /// None, or a power of two of them.
    slots: RefCell<Vec<Slot>>,
    used: Cell<usize>,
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
        let slots = self.slots.borrow();
        let mut at = home(slot(hash, 0), &slots);
        loop {
            let found = *slots.get(at).filter(|&&found| found != 0)?;
            if (found >> 32) as u32 == hash && matches(position_in(found)) {
                return Some(position_in(found));
            }
            at = after(at, &slots);
        }
    }

    fn is_full(&self) -> bool {
        self.used.get() * 4 >= self.slots.borrow().len() * 3
    }

    /// Fails if there is no room for the growth that one more entry would cause.
    #[inline]
    pub fn check_growth(&self, cx: &Context) -> JsResult<()> {
        if self.is_full() { cx.check_allocation(2 * self.footprint.bytes()) } else { Ok(()) }
    }

    pub fn insert(&self, cx: &Context, hash: u32, position: usize) {
        if self.is_full() {
            self.rebuild(cx, |position| position);
        }
        place(slot(hash, position), &mut self.slots.borrow_mut());
        self.used.update(|used| used + 1);
    }

    /// Moves the entries to an array that they fill at most by half.
    #[inline(never)]
    fn rebuild(&self, cx: &Context, renumber: impl Fn(usize) -> usize) {
        let mut slots = vec![0; (2 * self.used.get()).next_power_of_two().max(MIN_SLOTS)];
        for old in self.slots.take().into_iter().filter(|&old| old != 0) {
            place(slot((old >> 32) as u32, renumber(position_in(old))), &mut slots);
        }
        self.footprint.set(&cx.heap, size_of_val(&*slots));
        self.slots.replace(slots);
    }

    /// The entry must be there. Later ones of its run move back, so that no gap lies between one and its home.
    pub fn remove(&self, hash: u32, position: usize) {
        let (slots, wanted) = (&mut **self.slots.borrow_mut(), slot(hash, position));
        let mut gap = home(wanted, slots);
        while slots[gap] != wanted {
            gap = after(gap, slots);
        }
        let (mut next, mask) = (after(gap, slots), slots.len() - 1);
        while slots[next] != 0 {
            if next.wrapping_sub(home(slots[next], slots)) & mask >= next.wrapping_sub(gap) & mask {
                (slots[gap], gap) = (slots[next], next);
            }
            next = after(next, slots);
        }
        slots[gap] = 0;
        self.used.update(|used| used - 1);
    }

    /// Follows a compaction, which took each position `p` to `moves[p]`.
    pub fn renumber(&self, cx: &Context, moves: &[u32]) {
        self.rebuild(cx, |position| moves[position] as usize);
    }

    pub fn duplicate(&self, cx: &Context) -> Index {
        let (slots, used, seed) = (self.slots.clone(), self.used.clone(), self.seed.clone());
        let copy = Index { slots, used, seed, footprint: Footprint::default() };
        copy.footprint.set(&cx.heap, self.footprint.bytes());
        copy
    }
}
