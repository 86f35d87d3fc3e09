//! Write barriers: how the collector learns of a reference that it has not seen.
//!
//! A cell is *settled* if it will outlive the collections in progress. Between major collections that is any old cell,
//! and during marking only a marked one. Storing a settled cell needs no barrier. For any other, the next young
//! collection traces the owner again, which promotes young cells and hands unmarked old ones to the marker. So one
//! barrier serves both the generations and incremental marking.

use crate::cell::{Gc, Header};
use crate::heap::Heap;
use crate::space::large::Cards;

impl Heap {
    #[inline(always)]
    pub fn is_settled(&self, cell: &Header) -> bool {
        cell.has(self.settled_marks.get())
    }

    /// Whether a major collection has found the cell dead. A weak table that is swept in steps asks this of what it finds.
    #[inline(always)]
    pub fn is_dead(&self, cell: &Header) -> bool {
        cell.has(self.dead_mark.get())
    }

    /// Accompanies every store of a reference into `owner`.
    #[inline(always)]
    pub fn write_barrier(&self, owner: &Header) {
        if owner.needs_barrier() {
            self.remember(owner);
        }
    }

    /// The slow half of the write barrier: the next young collection traces `owner` again.
    #[cold]
    #[inline(never)]
    pub fn remember(&self, owner: &Header) {
        if owner.is_old() && !owner.has(Header::REMEMBERED) {
            owner.change_bits(if owner.owns_cards() { 0 } else { Header::NEEDS_BARRIER }, Header::REMEMBERED);
            self.remembered.borrow_mut().push(owner.cell());
        }
    }

    /// The barrier for a store into one slot of a large cell.
    #[inline]
    pub fn mark_card(&self, large: &Header, slot_address: usize) {
        self.mark_cards(large, slot_address, slot_address + 1);
    }

    /// The barrier for stores into a large cell, at the addresses `start..end`.
    #[inline]
    pub fn mark_cards(&self, large: &Header, start: usize, end: usize) {
        // A young or remembered cell is traced whole.
        if large.needs_barrier() && start < end {
            let cards = Cards::of(large);
            if cards.all_clean() {
                self.carded.borrow_mut().push(large.cell());
            }
            let dirtied = cards.mark(start..end);
            self.dirty_card_bytes.update(|bytes| bytes + dirtied);
        }
    }

    /// Whether the barriers have left as much to trace as one pause should take. During marking nearly any store leaves
    /// some, so a program that moves old references around can pile it up long before the nursery is full.
    pub(crate) fn has_barrier_backlog(&self) -> bool {
        const MAX_BYTES: usize = 2 << 20;
        const BYTES_PER_CELL: usize = 32;
        self.is_marking() && self.dirty_card_bytes.get() + self.remembered.borrow().len() * BYTES_PER_CELL > MAX_BYTES
    }

    /// The barrier for giving `owner` a large cell, whose cards are marked by way of the owner's barrier.
    pub fn adopt_cards(&self, owner: &Header, large: &Header) {
        // The next young collection would see to a young one.
        if large.is_old() {
            self.tenure(owner);
            owner.change_bits(0, Header::OWNS_CARDS | Header::NEEDS_BARRIER);
        }
        self.write_barrier(owner);
    }

    /// Settles `cell` now. It is the barrier for a reference whose owner is not at hand, or is costly to trace again.
    #[inline]
    pub fn tenure(&self, cell: &Header) {
        if !self.is_settled(cell) {
            self.settle(cell);
        }
    }

    #[inline(never)]
    fn settle(&self, cell: &Header) {
        assert!(!cell.has(Header::FREED), "a freed cell is in use");
        if cell.is_old() {
            self.marks().mark_old(cell);
            self.grey.borrow_mut().push(cell.cell());
        } else {
            self.marks().promote(cell);
            self.remember(cell);
        }
    }

    /// Makes the fresh large cell `copy` old, so that no young collection has to trace all of it. Its only references
    /// were copied from the old large cell `source`, where each lay `shift` bytes further from the start.
    pub fn inherit_cards(&self, copy: Gc<Header>, source: Gc<Header>, shift: usize) {
        if copy.is_old() || !copy.is_large() || !source.is_large() || !source.needs_barrier() {
            return;
        }
        self.marks().promote(&copy);
        if self.is_marking() {
            self.grey.borrow_mut().push(copy);
        }
        let in_copy =
            |address: usize| copy.address() + (address - source.address()).saturating_sub(shift).min(copy.bytes());
        Cards::of(&source).for_each_dirty(|dirty| self.mark_cards(&copy, in_copy(dirty.start), in_copy(dirty.end)));
    }
}
