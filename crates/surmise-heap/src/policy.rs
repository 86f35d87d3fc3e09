//! When to collect, and how much. Every decision follows from byte counts, never from a clock, so that runs repeat.

const MIN_NURSERY_BYTES: usize = 1 << 20;
/// Sustained allocation alone earns a nursery of this size. Beyond it, only survivors justify the cache misses.
const STEADY_NURSERY_BYTES: usize = 4 << 20;
const MAX_NURSERY_BYTES: usize = 32 << 20;
/// A collection is costly if it traces more than this fraction of the nursery.
const COSTLY_FRACTION: usize = 32;
/// The nursery doubles once costly collections have traced this fraction of it, which takes as long as getting the pages.
const GROWTH_PRICE_FRACTION: usize = 4;
/// After this many cheap collections in a row, the nursery takes a step toward its steady size.
const CHEAP_STREAK: u32 = 12;
/// A young collection that follows more references than this is a long pause, and halves the nursery.
const MAX_YOUNG_VISITS: usize = 300_000;

/// Once this share of a nursery survives, and a larger one would pause too long, the next ones are promoted untraced.
const TRUSTED_PERCENT: usize = 75;
/// Such a nursery is walked once, which is quickest while the processor's own cache still holds it.
const TRUSTED_NURSERY_BYTES: usize = 384 << 10;

/// A step of a major collection follows each allocation of so many bytes.
pub(crate) const STEP_PERIOD_BYTES: usize = 128 << 10;
/// The work of such a step, in bytes traced. It takes a millisecond or two.
pub(crate) const STEP_WORK: usize = 16 * STEP_PERIOD_BYTES;

const MIN_OLD_GROWTH_BYTES: usize = 16 << 20;
/// A heap of this size is collected now and then even if it does not grow, since much of it may have died.
const WORTH_SHRINKING_BYTES: usize = 24 << 20;
/// It counts as not growing while less than this fraction of what is allocated is promoted.
const STEADY_FRACTION: usize = 8;
/// Such a collection comes when the program has allocated this many times the heap's size. Each attempt in vain doubles the wait.
const PATIENCE: std::ops::RangeInclusive<usize> = 1..=32;

/// Close to the limit, this fraction of it may still be allocated between collections, so that they cannot thrash.
const LIMIT_SLACK_FRACTION: usize = 16;
/// A word in the frames of the allocating code may happen to point at a dead cell, and so keep any amount alive. A little
/// later it is gone. So a heap that is just over its limit gets this many more looks, each after so much allocation.
const SECOND_CHANCES: u32 = 2;
const SECOND_CHANCE_BYTES: usize = 64 << 10;
/// The part of a capped address space that a heap may fill. The rest is for what it overshoots by, and for the host.
const ADDRESS_SPACE_PERCENT: usize = 55;

/// The size of the old generation, with external memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub live_bytes: usize,
    /// This counts the gaps between cells too.
    pub occupied_bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Policy {
    pub configured_bytes: usize,
    /// The configured limit, or less if the address space is capped.
    pub max_bytes: usize,
    pub is_capped: bool,
    /// Asking for the cap takes many system calls, so it waits for the first collection or large request.
    pub is_fitted: bool,
    nursery_bytes: usize,
    cheap_streak: u32,
    /// What costly collections have traced since the nursery last grew.
    paid_for_growth: usize,
    /// What has been allocated since the last nursery of which much died.
    surviving_bytes: usize,
    /// How much more may be promoted untraced.
    trusted_bytes: usize,
    /// After the last collection.
    size: Size,
    /// The size at which a major collection starts.
    threshold: Size,
    /// The live bytes when the latest major collection began.
    before_major: usize,
    /// What the latest major collection marked, and what was promoted while it ran.
    marked_bytes: usize,
    promoted_bytes: usize,
    /// A bit for each of the latest major collections, the last lowest: whether little of a large heap had stayed alive.
    collapses: u8,
    allocated_since_major: usize,
    /// The part of that since a nursery last had much promoted.
    calm_bytes: usize,
    /// Whether most of what was allocated between the last two major collections was promoted.
    promotes_most: bool,
    patience: usize,
    /// How many full collections in a row have left the heap over its limit.
    strikes: u32,
}

impl Policy {
    pub fn new(max_bytes: Option<usize>) -> Policy {
        let max_bytes = max_bytes.unwrap_or(usize::MAX);
        Policy {
            configured_bytes: max_bytes,
            max_bytes,
            is_capped: true,
            is_fitted: false,
            nursery_bytes: MIN_NURSERY_BYTES,
            cheap_streak: 0,
            paid_for_growth: 0,
            surviving_bytes: 0,
            trusted_bytes: 0,
            size: Size::default(),
            threshold: Size { live_bytes: MIN_OLD_GROWTH_BYTES, occupied_bytes: 2 * MIN_OLD_GROWTH_BYTES },
            before_major: 0,
            marked_bytes: 0,
            promoted_bytes: 0,
            collapses: 0,
            allocated_since_major: 0,
            calm_bytes: 0,
            promotes_most: false,
            patience: *PATIENCE.start(),
            strikes: 0,
        }
    }

    /// A heap may double between major collections. A small one may grow fourfold, which costs little and saves much
    /// tracing. It may grow sixfold if young collections free next to nothing, since that tracing is then most of
    /// the collector's work.
    fn growth_for(&self, live_bytes: usize) -> usize {
        let (times, modest_bytes) = if self.promotes_most { (5, 288 << 20) } else { (3, 224 << 20) };
        live_bytes.saturating_mul(times).clamp(MIN_OLD_GROWTH_BYTES, modest_bytes).max(live_bytes)
    }

    /// Other heaps and the host share the address space, so this is asked afresh, for as long as there is a cap.
    pub fn fit_address_space(&mut self, used_bytes: usize) {
        self.is_fitted = true;
        let room = match crate::mappings::are_exhausted() {
            true => Some(0),
            false => self.is_capped.then(crate::address_room).flatten(),
        };
        let share = room.map(|room| room.saturating_add(used_bytes) / 100 * ADDRESS_SPACE_PERCENT);
        (self.is_capped, self.max_bytes) = (room.is_some(), self.configured_bytes.min(share.unwrap_or(usize::MAX)));
    }

    pub fn has_limit(&self) -> bool {
        self.max_bytes != usize::MAX
    }

    pub fn within_limit(&self, used_bytes: usize, more: usize) -> bool {
        used_bytes.checked_add(more).is_some_and(|total| total <= self.max_bytes)
    }

    pub fn old_bytes(&self) -> usize {
        self.size.live_bytes
    }

    /// How many bytes may be allocated between the last young collection and the next.
    pub fn budget(&self) -> usize {
        if (1..=SECOND_CHANCES).contains(&self.strikes) {
            return SECOND_CHANCE_BYTES;
        }
        let headroom = self.max_bytes.saturating_sub(self.size.occupied_bytes);
        let nursery_bytes = if self.trusts_nursery() { TRUSTED_NURSERY_BYTES } else { self.nursery_bytes };
        nursery_bytes.min(headroom.max(self.max_bytes / LIMIT_SLACK_FRACTION))
    }

    /// Whether the run must end, when collecting has done all that it can and the heap `is_over` its limit.
    pub fn judge_limit(&mut self, is_over: bool, wanted_bytes: usize) -> bool {
        self.strikes = if is_over { self.strikes.saturating_add(1) } else { 0 };
        self.strikes > SECOND_CHANCES || is_over && wanted_bytes / 9 * 8 > self.max_bytes
    }

    pub fn is_major_due(&self) -> bool {
        let Size { live_bytes, occupied_bytes } = self.size;
        let has_grown = live_bytes >= self.threshold.live_bytes || occupied_bytes >= self.threshold.occupied_bytes;
        // A heap that is growing will be collected for that soon enough.
        let is_steady = self.promoted_bytes < self.allocated_since_major / STEADY_FRACTION;
        let steady_bytes = if is_steady { self.allocated_since_major } else { self.calm_bytes };
        let has_waited = steady_bytes / self.patience >= 2 * live_bytes;
        has_grown || live_bytes >= WORTH_SHRINKING_BYTES && has_waited
    }

    /// The work that an allocation of `bytes` pays for. A large one takes time itself, and may take as long again.
    pub fn work_for(bytes: usize) -> usize {
        bytes.saturating_mul(STEP_WORK / STEP_PERIOD_BYTES).min(bytes.saturating_mul(2).max(2 * STEP_WORK))
    }

    /// How much empty memory will be needed again before the next major collection.
    pub fn spare_bytes(&self) -> usize {
        // A heap that keeps collapsing is one in which a program builds and drops the same things again and again.
        if self.collapses & 0b1111 == 1 {
            self.nursery_bytes.min(STEADY_NURSERY_BYTES)
        } else {
            self.nursery_bytes + self.growth_for(self.marked_bytes)
        }
    }

    /// Whether the next young collection may keep every cell. Near the limit no garbage can be afforded.
    #[inline]
    pub fn trusts_nursery(&self) -> bool {
        self.trusted_bytes >= TRUSTED_NURSERY_BYTES && self.size.occupied_bytes < self.max_bytes / 2
    }

    pub fn spend_trust(&mut self, allocated: usize) {
        self.trusted_bytes = self.trusted_bytes.saturating_sub(allocated);
        self.surviving_bytes = self.surviving_bytes.saturating_add(allocated);
    }

    /// `cost` measures the collection's work in bytes, and `visits` in references.
    pub fn learn_from_young(&mut self, allocated: usize, cost: usize, visits: usize, size: Size) {
        // One that came early says little.
        if visits <= MAX_YOUNG_VISITS && allocated < self.budget().max(MIN_NURSERY_BYTES) / 2 {
            return self.spend_trust(allocated.min(self.trusted_bytes));
        }
        let survived = size.live_bytes.saturating_sub(self.size.live_bytes);
        let most_survived = survived / TRUSTED_PERCENT >= allocated / 100;
        self.surviving_bytes = if most_survived { self.surviving_bytes.saturating_add(allocated) } else { 0 };
        let is_long = 2 * visits > MAX_YOUNG_VISITS;
        // If the program's phase changes meanwhile, the garbage costs at most one major collection.
        self.trusted_bytes = if is_long { self.surviving_bytes.min(self.growth_for(self.marked_bytes)) } else { 0 };
        self.resize_nursery(cost, visits);
    }

    pub fn record_young(&mut self, allocated: usize, size: Size) {
        let promoted = size.live_bytes.saturating_sub(self.size.live_bytes);
        self.promoted_bytes += promoted;
        self.calm_bytes =
            if promoted < allocated / STEADY_FRACTION { self.calm_bytes.saturating_add(allocated) } else { 0 };
        self.allocated_since_major = self.allocated_since_major.saturating_add(allocated);
        self.size = size;
        self.fit_address_space(size.occupied_bytes);
    }

    fn resize_nursery(&mut self, cost: usize, visits: usize) {
        if visits > MAX_YOUNG_VISITS {
            self.cheap_streak = 0;
            self.nursery_bytes = (self.nursery_bytes / visits.div_ceil(MAX_YOUNG_VISITS)).max(MIN_NURSERY_BYTES);
        } else if cost > self.nursery_bytes / COSTLY_FRACTION {
            self.cheap_streak = 0;
            self.paid_for_growth = self.paid_for_growth.saturating_add(cost);
            if 2 * visits <= MAX_YOUNG_VISITS && self.paid_for_growth >= self.nursery_bytes / GROWTH_PRICE_FRACTION {
                self.paid_for_growth = 0;
                self.nursery_bytes = (self.nursery_bytes * 2).min(MAX_NURSERY_BYTES);
            }
        } else if self.cheap_streak + 1 < CHEAP_STREAK {
            self.cheap_streak += 1;
        } else {
            self.cheap_streak = 0;
            if self.nursery_bytes < STEADY_NURSERY_BYTES {
                self.nursery_bytes = (self.nursery_bytes * 2).min(STEADY_NURSERY_BYTES);
            } else if cost < self.nursery_bytes / (4 * COSTLY_FRACTION) {
                self.nursery_bytes = (self.nursery_bytes / 2).max(STEADY_NURSERY_BYTES);
            }
        }
    }

    pub fn start_major(&mut self) {
        self.promotes_most = self.promoted_bytes / TRUSTED_PERCENT >= self.allocated_since_major / 100;
        (self.before_major, self.promoted_bytes) = (self.size.live_bytes, 0);
    }

    pub fn end_marking(&mut self, marked_bytes: usize) {
        // A steady heap may have grown sixfold.
        let has_collapsed = marked_bytes < self.before_major / 7 && self.before_major > 2 * WORTH_SHRINKING_BYTES;
        let had_spike = self.marked_bytes > 2 * WORTH_SHRINKING_BYTES;
        self.collapses = if had_spike { 0 } else { self.collapses << 1 } | u8::from(has_collapsed);
        self.marked_bytes = marked_bytes;
    }

    pub fn end_major(&mut self, size: Size) {
        // What was promoted meanwhile was kept unseen, and counts as growth.
        let live_bytes = size.live_bytes.saturating_sub(self.promoted_bytes);
        let was_in_vain = live_bytes > self.before_major / 4 * 3;
        let was_for_growth = self.before_major >= self.threshold.live_bytes;
        self.patience = if was_in_vain && !was_for_growth { self.patience * 2 } else { 0 };
        self.patience = self.patience.clamp(*PATIENCE.start(), *PATIENCE.end());

        // Under a limit it starts early enough to end in steps.
        let headroom = self.max_bytes.saturating_sub(size.occupied_bytes);
        let growth = self.growth_for(live_bytes).min((headroom / 4 * 3).max(self.max_bytes / LIMIT_SLACK_FRACTION));
        self.threshold = Size {
            live_bytes: (live_bytes + growth).max(size.live_bytes + growth / 2),
            occupied_bytes: size.occupied_bytes + 2 * growth,
        };
        (self.size, self.allocated_since_major, self.calm_bytes) = (size, 0, 0);
    }

    /// The program has gone quiet, and needs no large nursery.
    pub fn rest(&mut self) {
        (self.nursery_bytes, self.cheap_streak, self.trusted_bytes) = (MIN_NURSERY_BYTES, 0, 0);
    }
}
