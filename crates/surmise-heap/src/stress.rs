//! Stress mode makes the client's mistakes fail early and loudly.
//!
//! It collects every few allocations, checks beforehand that no old cell hides a reference to a young one, and
//! overwrites dead cells afterwards. Work that is proportional to the old generation is rationed, so that a program
//! with a large heap still finishes: a small heap is verified at every collection, a large one now and then.

use std::cell::Cell;

use crate::cell::{Gc, Header, WORD};
use crate::collect::{Client, Collection};
use crate::heap::Heap;
use crate::space::large::Cards;
use crate::space::small::cells_in;
use crate::tracer::Tracer;

/// As a header this has [`Header::FREED`] set; as a reference it is an address that faults.
const POISON: u64 = 0x0000_F0F0_DEAD_BEE8;

/// Each collection earns the right to verify this much of the old generation.
const CREDIT_BYTES: usize = 256 << 10;
const VERIFICATIONS_PER_FULL_COLLECTION: u32 = 7;

pub(crate) struct Stress {
    period: u32,
    allocations: Cell<u32>,
    credit_bytes: Cell<usize>,
    verifications: Cell<u32>,
}

impl Stress {
    pub fn new(period: u32) -> Stress {
        Stress { period, allocations: Cell::new(0), credit_bytes: Cell::new(0), verifications: Cell::new(0) }
    }

    /// The collection that is due, if any. It stays due until one runs.
    pub fn count_allocation(&self) -> Option<Collection> {
        self.allocations.update(|count| count.saturating_add(1));
        let full = self.verifications.get() >= VERIFICATIONS_PER_FULL_COLLECTION;
        (self.allocations.get() >= self.period).then_some(if full { Collection::Full } else { Collection::Young })
    }

    /// Verifies the heap ahead of a collection, and returns the cells that the collection may free.
    pub fn inspect(&self, heap: &Heap, collection: Collection, client: &impl Client) -> Vec<Gc<Header>> {
        self.allocations.set(0);
        self.credit_bytes.update(|credit| credit + CREDIT_BYTES);
        let old_bytes = heap.small().pool.occupied_bytes() + heap.large.borrow().old_bytes;

        let mut cells = Vec::new();
        if collection == Collection::Full || self.credit_bytes.get() >= old_bytes {
            self.credit_bytes.set(0);
            heap.small().pool.append_old_cells(&mut cells);
            cells.extend(heap.large.borrow().old.iter().map(|owner| owner.0));
            verify_barriers(&cells, heap.epoch.get(), client);
            match collection {
                Collection::Young => {
                    self.verifications.update(|count| count.saturating_add(1));
                    cells.clear();
                }
                Collection::Full => self.verifications.set(0),
            }
        }
        cells.extend(heap.small().young_regions().iter().cloned().flat_map(cells_in));
        cells.extend(heap.large.borrow().young.iter().map(|owner| owner.0));
        cells
    }
}

/// A young collection's tracer marks exactly the young cells that it is shown, so here it must mark nothing.
fn verify_barriers(old_cells: &[Gc<Header>], epoch: u8, client: &impl Client) {
    let mut tracer = Tracer::new(Collection::Young, epoch);
    for &cell in old_cells.iter().filter(|cell| cell.needs_barrier()) {
        match cell.is_large().then(|| Cards::of(&cell)).filter(|cards| !cards.all_clean()) {
            Some(cards) => cards.for_each_clean(|range| client.trace_range(cell, range.start, range.end, &mut tracer)),
            None => client.trace_cell(cell, &mut tracer),
        }
        let target = tracer.flush();
        assert!(
            tracer.marked_bytes() == 0,
            "missing write barrier: old {cell:?} of kind {} refers to a young {}",
            cell.kind(),
            target.map_or("leaf".to_owned(), |target| format!("cell of kind {}", target.kind())),
        );
    }
}

/// Overwrites a dead cell.
pub(crate) fn poison(cell: Gc<Header>) {
    fill(cell, 0);
}

/// Overwrites all of a fresh cell but its header, to expose fields that the client leaves unwritten.
pub(crate) fn poison_body(cell: Gc<Header>) {
    fill(cell, 1);
}

/// The poison has a size of 0, so a large cell stays large and can still be freed.
fn fill(cell: Gc<Header>, first_word: usize) {
    for word in first_word..cell.bytes() / WORD {
        // SAFETY: the word lies in a cell whose contents nobody may read.
        unsafe { cell.as_ptr().cast::<u64>().add(word).write(POISON) }
    }
}
