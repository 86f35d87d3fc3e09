//! A young collection, from the roots to the sweep.

use std::mem::take;

use crate::cell::Header;
use crate::client::{Client, Contents, Survivors};
use crate::heap::Heap;
use crate::processor::prefetch;
use crate::space::block::Block;
use crate::space::large::{Cards, LargeCell};
use crate::space::small::cells_in;
use crate::stress;
use crate::tracer::{Pass, Tracer};

/// Which young cells a collection keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    Reachable,
    /// While nearly all survive, walking them in order is several times quicker than finding out which do. This is
    /// pretenuring, by the program's phase and not by its allocation sites, so that it serves built-ins too.
    All,
}

impl Heap {
    /// Whether the barriers and a major collection can do without the tracing that [`Keep::All`] leaves out.
    pub(super) fn may_keep_all(&self, client: &impl Client) -> bool {
        // Tracing its owner is what gives a large cell's cards their barrier.
        let has_cards = |large: &LargeCell| client.contents(large.cell) == Contents::Words;
        !self.is_collecting() && !self.large.borrow().young.iter().any(has_cards)
    }

    #[inline(never)]
    fn keep_all(&self, tracer: &mut Tracer, client: &impl Client) {
        let old_bits = self.current_mark.get() | Header::NEEDS_BARRIER;
        let is_plain: [bool; 256] = std::array::from_fn(|kind| client.has_only_strong_references(kind as u8));
        let promote = |cell: &Header| {
            let is_accepted = is_plain[usize::from(cell.kind())] && !cell.is_old();
            if is_accepted {
                cell.change_bits(0, old_bits);
            }
            is_accepted
        };
        for mut rest in self.small().young_regions().iter().cloned() {
            while !rest.is_empty() {
                // SAFETY: a region is a gapless run of cells in one block, and so is the rest of one.
                rest = unsafe { Block::containing(rest.start).add_run(rest, promote) };
                let Some(cell) = cells_in(rest.clone()).next() else { break };
                if cell.kind() != Header::FILLER_KIND && !cell.is_old() {
                    tracer.visit(cell);
                }
                rest.start += cell.small_bytes();
            }
        }
        self.large.borrow().young.iter().for_each(|large| tracer.visit(large.cell));
    }

    pub(super) fn collect_young(&self, keep: Keep, client: &impl Client) {
        let suspects = self.stress.as_ref().map(|stress| stress.inspect_young(self, client));
        let (allocated, old_before) = (self.young_bytes(), self.policy.get().old_bytes());

        let mut tracer = Tracer::new(Pass::Young, self.marks(), self.settled_marks.get());
        if keep == Keep::All {
            self.keep_all(&mut tracer, client);
        }
        let (roots, stack_bytes) = self.young_cells_on_stacks(client);
        roots.iter().for_each(|&cell| tracer.visit(cell));
        let remembered_bytes = self.trace_remembered(&mut tracer, client);
        tracer.trace_roots(client);
        tracer.drain_young(client);

        for holder in take(&mut tracer.holders.young) {
            client.clear_holder(holder, Survivors::OF_YOUNG);
        }
        client.clear_tables(Survivors::OF_YOUNG);
        for cell in self.young_finalizers.take() {
            if cell.is_old() {
                self.old_finalizers.borrow_mut().push(cell);
            } else {
                client.finalize(cell);
            }
        }
        suspects.into_iter().flatten().filter(|cell| !cell.is_old()).for_each(stress::poison);
        self.small().sweep_young();
        self.large.borrow_mut().sweep_young();
        self.spent.set(0);
        self.hand_to_marker(&mut tracer);
        // The owner of such a cell may be about to be allocated. It is then young, and so reports no store.
        roots.iter().filter(|&&cell| client.is_covered_by_owner(cell)).for_each(|cell| self.remember(cell));

        let mut totals = self.totals.get();
        totals.young_collections += 1;
        totals.allocated_bytes += allocated as u64;
        totals.marked_bytes += tracer.marked_bytes as u64;
        self.totals.set(totals);

        // Memory outside the heap survives without being traced, and a larger nursery spares it promotion too.
        let (size, traced_bytes) = (self.size(), tracer.marked_bytes + remembered_bytes);
        let cost = (traced_bytes + stack_bytes).max(size.live_bytes.saturating_sub(old_before));
        self.change_policy(|policy| {
            match keep {
                Keep::Reachable => policy.learn_from_young(allocated, cost, tracer.visits(), size),
                Keep::All => policy.spend_trust(allocated),
            }
            policy.record_young(allocated, size);
        });
    }

    /// Returns how many bytes of old cells it traced.
    fn trace_remembered(&self, tracer: &mut Tracer, client: &impl Client) -> usize {
        /// So many cells ahead are fetched, since the set is in no order.
        const AHEAD: usize = 8;
        let (remembered, mut bytes) = (self.remembered.take(), 0);
        for (index, &cell) in remembered.iter().enumerate() {
            if let Some(&later) = remembered.get(index + AHEAD) {
                prefetch(later.address());
            }
            cell.change_bits(Header::REMEMBERED, Header::NEEDS_BARRIER);
            bytes += cell.bytes();
            tracer.trace_cell(cell, client);
        }
        self.dirty_card_bytes.set(0);
        for cell in self.carded.take() {
            Cards::of(&cell).take_dirty(|range| {
                bytes += range.len();
                client.trace_range(cell, range.start, range.end, tracer);
            });
        }
        bytes
    }
}
