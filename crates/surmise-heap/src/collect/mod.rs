//! When the program stops for the collector, and what is done in that pause.

mod major;
mod roots;
mod walk;
mod young;

use std::time::Instant;

pub(crate) use major::{Major, Phase};
pub(crate) use roots::PLAUSIBLE_ADDRESSES;
pub use walk::Walk;

use self::young::Keep;
use crate::client::Client;
use crate::heap::Heap;
use crate::policy::STEP_WORK;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collection {
    /// One step, for about as long as tracing so many bytes takes, of the major collection that is in progress.
    Step(usize),
    /// Frees only cells allocated since the last one.
    Young,
    /// A young collection, and the start of a major one unless that is in progress.
    StartMajor,
    /// Frees all that is unreachable now, in one pause.
    Full,
}

impl Heap {
    /// Collects now, or at the first allocation after the current pause.
    pub fn collect(&self, collection: Collection, client: &impl Client) {
        self.pause_for(0, Some(collection), client);
    }

    /// What an allocation of `bytes` does first. Code that gains only external memory calls it itself.
    #[inline]
    pub fn collect_if_due(&self, bytes: usize, client: &impl Client) {
        let is_stressed = self.stress.as_ref().is_some_and(|stress| stress.count_allocation());
        if self.pauses.get() == 0 && (is_stressed || self.deferred.get().is_some() || self.is_due(bytes)) {
            let request = self.stress.as_ref().filter(|_| is_stressed).map(|stress| stress.choose(self));
            self.pause_for(bytes, request, client);
        }
    }

    /// Does what was requested, and what is due ahead of an allocation of `bytes`.
    #[cold]
    #[inline(never)]
    fn pause_for(&self, bytes: usize, request: Option<Collection>, client: &impl Client) {
        // The collector's own frames lie beyond the mark, so the addresses that they leave on the stack are no roots.
        self.with_stack_mark(|| self.pause_beneath_mark(bytes, request, client));
    }

    #[inline(never)]
    fn pause_beneath_mark(&self, bytes: usize, request: Option<Collection>, client: &impl Client) {
        let request = self.deferred.take().max(request);
        if self.pauses.get() > 0 || !self.can_scan_stack() {
            return self.deferred.set(request);
        }
        let (_pause, started) = (self.pause(), Instant::now());
        let young_collections = self.totals.get().young_collections;
        self.work(bytes, request, client);
        self.schedule();

        let (mut totals, pause) = (self.totals.get(), started.elapsed());
        totals.total_pause += pause;
        totals.longest_pause = totals.longest_pause.max(pause);
        self.totals.set(totals);
        if totals.young_collections != young_collections {
            client.collection_ended();
        }
    }

    fn work(&self, bytes: usize, request: Option<Collection>, client: &impl Client) {
        let is_nursery_full =
            self.young_bytes().saturating_add(bytes) > self.policy.get().budget() || self.small().pool.has_lent_many();
        if request == Some(Collection::Full) {
            self.collect_all(client);
        } else if is_nursery_full || self.has_barrier_backlog() || request >= Some(Collection::Young) {
            let is_trusted = match &self.stress {
                Some(stress) => bytes > 0 && stress.keeps_all(),
                None => request.is_none() && self.policy.get().trusts_nursery(),
            };
            self.collect_young(
                if is_trusted && self.may_keep_all(client) { Keep::All } else { Keep::Reachable },
                client,
            );
            let is_major_due = request == Some(Collection::StartMajor) || self.is_major_due();
            if is_major_due && !self.is_collecting() {
                self.start_marking(client);
            }
            self.enforce_limit(bytes, client);
        }
        if self.is_collecting() {
            let paid = self.pay_for_allocation(bytes);
            let asked = if let Some(Collection::Step(work)) = request { work } else { 0 };
            self.step(asked.max(paid), client);
        }
    }

    /// Collects as thoroughly as it takes to find room for `bytes`.
    fn enforce_limit(&self, bytes: usize, client: &impl Client) {
        if !self.can_allocate(bytes) {
            self.finish_major(client);
        }
        if !self.can_allocate(bytes) {
            self.collect_all(client);
        }
        self.return_uncounted_memory(bytes);
        let is_over = !self.can_allocate(bytes);
        let mut policy = self.policy.get();
        let is_final = policy.judge_limit(is_over, self.used_bytes().saturating_add(bytes));
        self.policy.set(policy);
        if is_final {
            client.limit_exceeded();
        }
    }

    /// What the process's allocator keeps of dead large cells is not counted, so near the limit it must not pile up.
    fn return_uncounted_memory(&self, bytes: usize) {
        /// Of the limit.
        const TOLERATED_FRACTION: usize = 8;
        let (policy, freed_bytes) = (self.policy.get(), self.large.borrow().freed_bytes);
        let is_near = !policy.within_limit(self.used_bytes().saturating_add(bytes), policy.max_bytes / 2);
        if is_near && freed_bytes > policy.max_bytes / TOLERATED_FRACTION {
            self.large.borrow_mut().freed_bytes = 0;
            crate::return_free_memory();
        }
    }

    fn collect_all(&self, client: &impl Client) {
        // A collection that is under way keeps what has died since it began.
        self.finish_major(client);
        if !self.is_collecting() {
            self.collect_young(Keep::Reachable, client);
            self.start_marking(client);
            self.finish_major(client);
        }
    }

    fn finish_major(&self, client: &impl Client) {
        while self.is_collecting() && !client.is_interrupted() {
            self.step(STEP_WORK, client);
        }
    }
}
