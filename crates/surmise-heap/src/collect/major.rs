//! A major collection, which goes in steps while the program runs.
//!
//! ```text
//! Idle ──> Marking ──> Clearing ──> Finalizing ──> Sweeping ──> Idle
//! ```
//!
//! It starts by changing the current mark, which turns every old cell white. Young collections go on meanwhile. They
//! promote cells black, and pass on the white ones that the barriers have seen. Marking ends when, in one pause, a young
//! collection and a scan of the roots leave nothing grey. Dead cells stay readable until they are swept.

use std::cell::{Cell, RefCell};
use std::mem::take;

use super::young::Keep;
use crate::cell::{Gc, Header};
use crate::client::{Client, Survivors};
use crate::heap::Heap;
use crate::tracer::{Marks, Pass, Tracer, WORK_PER_CELL};

const WORK_PER_FINALIZER: usize = 8 * WORK_PER_CELL;
/// What a cell owns outside the heap is mostly small pieces, each of which takes long to free. A huge part is one piece.
const WORK_PER_FREED_BYTE: usize = 4;
const MAX_CHARGED_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    Idle,
    Marking,
    /// Weak references to dead cells are being removed.
    Clearing,
    Finalizing,
    Sweeping,
}

#[derive(Default)]
pub(crate) struct Major {
    pub phase: Cell<Phase>,
    /// While marking, and not within a step.
    tracer: Cell<Option<Box<Tracer>>>,
    uncleared: RefCell<Vec<Gc<Header>>>,
    /// The cells with finalizers that were old when marking ended, and have not been looked at since.
    pub unjudged: RefCell<Vec<Gc<Header>>>,
}

impl Heap {
    /// Whether a major collection is in progress.
    #[inline]
    pub fn is_collecting(&self) -> bool {
        self.major.phase.get() != Phase::Idle
    }

    #[inline]
    pub(crate) fn is_marking(&self) -> bool {
        self.major.phase.get() == Phase::Marking
    }

    #[inline]
    pub(crate) fn marks(&self) -> Marks {
        let precede_sweep = matches!(self.major.phase.get(), Phase::Marking | Phase::Clearing | Phase::Finalizing);
        Marks { current: self.current_mark.get(), precede_sweep }
    }

    /// A young collection has just left no young cell.
    pub(super) fn start_marking(&self, client: &impl Client) {
        self.current_mark.update(|mark| mark ^ Header::OLD);
        self.settled_marks.set(self.current_mark.get());
        self.dead_mark.set(0);
        self.major.phase.set(Phase::Marking);
        self.paid_bytes.set(self.allocated_bytes());
        self.change_policy(|policy| policy.start_major());
        self.small().pool.start_marking();

        let mut tracer = Box::new(Tracer::new(Pass::Major, self.marks(), self.current_mark.get()));
        self.mark_roots(&mut tracer, client);
        tracer.flush();
        self.major.tracer.set(Some(tracer));
    }

    fn mark_roots(&self, tracer: &mut Tracer, client: &impl Client) {
        self.mark_stacks(tracer, client);
        tracer.trace_roots(client);
    }

    /// Takes over what a young collection has found out about old cells.
    pub(super) fn hand_to_marker(&self, young: &mut Tracer) {
        if let Some(mut tracer) = self.major.tracer.take() {
            tracer.grey.append(&mut young.grey);
            tracer.holders.at_once.append(&mut young.holders.at_once);
            tracer.holders.in_steps.append(&mut young.holders.in_steps);
            self.major.tracer.set(Some(tracer));
        }
    }

    /// A phase that ends is followed by the next at once, so a small heap needs few steps.
    pub(super) fn step(&self, work: usize, client: &impl Client) {
        let is_in = |phase| work > 0 && self.major.phase.get() == phase;
        if is_in(Phase::Marking) && self.mark(work, client) && self.try_to_finish_marking(work, client) {
            self.end_marking(client);
        }
        if is_in(Phase::Clearing) && self.clear_holders(work, client) && client.sweep_tables(work) {
            self.stress.as_ref().inspect(|stress| stress.verify_marks(self, client));
            self.major.phase.set(Phase::Finalizing);
        }
        if is_in(Phase::Finalizing) && self.finalize_dead(work, client) {
            self.start_sweeping();
        }
        if is_in(Phase::Sweeping) && self.sweep(work) {
            self.major.phase.set(Phase::Idle);
            self.totals.update(|totals| crate::Stats { major_collections: totals.major_collections + 1, ..totals });
            let size = self.size();
            self.change_policy(|policy| policy.end_major(size));
        }
    }

    fn with_tracer<R>(&self, run: impl FnOnce(&mut Tracer) -> R) -> R {
        let mut tracer = self.major.tracer.take().expect("marking is in progress");
        let result = run(&mut tracer);
        self.major.tracer.set(Some(tracer));
        result
    }

    /// Says whether nothing is left grey.
    fn mark(&self, work: usize, client: &impl Client) -> bool {
        self.with_tracer(|tracer| {
            tracer.grey.append(&mut self.grey.borrow_mut());
            tracer.drain_old(work, client) && self.grey.borrow().is_empty()
        })
    }

    /// If it fails it has still marked something, and no cell turns white again. So some attempt succeeds.
    fn try_to_finish_marking(&self, work: usize, client: &impl Client) -> bool {
        self.collect_young(Keep::Reachable, client);
        self.with_tracer(|tracer| self.mark_roots(tracer, client));
        self.mark(work, client) && self.with_tracer(|tracer| client.finish_marking(tracer))
    }

    fn end_marking(&self, client: &impl Client) {
        let mut tracer = self.major.tracer.take().expect("marking is in progress");
        self.settled_marks.set(Header::OLD);
        self.dead_mark.set(self.current_mark.get() ^ Header::OLD);
        self.major.phase.set(Phase::Clearing);
        self.major.unjudged.replace(self.old_finalizers.take());
        self.major.uncleared.replace(take(&mut tracer.holders.in_steps));

        for holder in take(&mut tracer.holders.at_once) {
            while self.clear_holder(holder, client).1 {}
        }
        client.clear_tables(self.survivors());
        self.remembered.borrow_mut().retain(|cell| !self.is_dead(cell));
        self.carded.borrow_mut().retain(|cell| !self.is_dead(cell));

        let marked_bytes = tracer.marked_bytes;
        self.totals.update(|totals| crate::Stats { marked_bytes: totals.marked_bytes + marked_bytes as u64, ..totals });
        self.change_policy(|policy| policy.end_marking(marked_bytes));
    }

    /// The verdict of the latest major collection. It is of use only until that has cleared its weak references.
    pub fn survivors(&self) -> Survivors {
        Survivors { dead_mark: self.dead_mark.get() }
    }

    fn clear_holder(&self, holder: Gc<Header>, client: &impl Client) -> (usize, bool) {
        holder.change_bits(Header::HOLDS_WEAKLY, 0);
        // A young collection traces a remembered cell whether it is alive or not.
        if self.is_dead(&holder) { (0, false) } else { client.clear_holder(holder, self.survivors()) }
    }

    fn clear_holders(&self, mut work: usize, client: &impl Client) -> bool {
        while work > 0 {
            let Some(holder) = self.major.uncleared.borrow_mut().pop() else { return true };
            let (done, has_more) = self.clear_holder(holder, client);
            self.major.uncleared.borrow_mut().extend(has_more.then_some(holder));
            work = work.saturating_sub(done + 2 * WORK_PER_CELL);
        }
        false
    }

    fn finalize_dead(&self, mut work: usize, client: &impl Client) -> bool {
        while work > 0 {
            let Some(cell) = self.major.unjudged.borrow_mut().pop() else {
                self.major.unjudged.take();
                return true;
            };
            if self.is_dead(&cell) {
                let before = self.external.get();
                client.finalize(cell);
                let freed = before.saturating_sub(self.external.get()).min(MAX_CHARGED_BYTES);
                work = work.saturating_sub(WORK_PER_FINALIZER + freed * WORK_PER_FREED_BYTE);
            } else {
                self.old_finalizers.borrow_mut().push(cell);
                work = work.saturating_sub(WORK_PER_CELL);
            }
        }
        false
    }

    fn start_sweeping(&self) {
        self.stress.as_ref().inspect(|stress| stress.poison_dead(self));
        self.major.phase.set(Phase::Sweeping);
        self.small().pool.start_sweeping(self.policy.get().spare_bytes());
        self.large.borrow_mut().start_sweeping();
    }

    fn sweep(&self, work: usize) -> bool {
        let mark = self.current_mark.get();
        self.large.borrow_mut().sweep_old(work, mark) && self.small().pool.sweep_old(work)
    }
}
