//! A young collection, from the roots to the sweep.

use std::mem::take;

use crate::cell::Header;
use crate::client::{Client, Survivors};
use crate::heap::Heap;
use crate::processor::prefetch;
use crate::space::large::Cards;
use crate::stress;
use crate::tracer::{Pass, Tracer};

impl Heap {
    pub(super) fn collect_young(&self, client: &impl Client) {
        let suspects = self.stress.as_ref().map(|stress| stress.inspect_young(self, client));
        let (allocated, old_before) = (self.young_bytes(), self.policy.get().old_bytes());

        let mut tracer = Tracer::new(Pass::Young, self.marks(), self.settled_marks.get());
        let (roots, stack_bytes) = self.young_cells_on_stacks(client);
        roots.into_iter().for_each(|cell| tracer.visit(cell));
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

        let mut totals = self.totals.get();
        totals.young_collections += 1;
        totals.allocated_bytes += allocated as u64;
        totals.marked_bytes += tracer.marked_bytes as u64;
        self.totals.set(totals);

        // Memory outside the heap survives without being traced, and a larger nursery spares it promotion too.
        let (size, traced_bytes) = (self.size(), tracer.marked_bytes + remembered_bytes);
        let cost = (traced_bytes + stack_bytes).max(size.live_bytes.saturating_sub(old_before));
        self.change_policy(|policy| policy.record_young(allocated, cost, tracer.visits(), size));
    }

    /// Returns how many bytes of old cells it traced.
    fn trace_remembered(&self, tracer: &mut Tracer, client: &impl Client) -> usize {
        /// So many cells ahead are fetched, since the set is in no order.
        const AHEAD: usize = 8;
        let (remembered, mut bytes) = (self.remembered.take(), 0);
        for (index, &cell) in remembered.iter().enumerate() {
            if let Some(&later) = remembered.get(index + AHEAD) {
                prefetch(later);
            }
            cell.change_bits(Header::REMEMBERED, Header::NEEDS_BARRIER);
            bytes += cell.bytes();
            tracer.trace_cell(cell, client);
        }
        for cell in self.carded.take() {
            Cards::of(&cell).take_dirty(|range| {
                bytes += range.len();
                client.trace_range(cell, range.start, range.end, tracer);
            });
        }
        bytes
    }
}
