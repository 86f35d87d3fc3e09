//! Asking the system for fresh pages before they are touched. A page fault costs more than filling the page with cells.
//!
//! A huge page is normally ten times cheaper than its small ones. It is several times dearer if the kernel must first
//! compact memory, or if a hypervisor has taken the free ones away. So each is timed, and a slow one is followed by small
//! ones for a while. Those come a piece at a time, and also serve during a major collection, so that a slow huge page does not
//! add to a step of it. The clock decides nothing that a program or the collector can see.
//!
//! Where a [`Helper`] has an idle processor, that gets the next huge page while the program fills this one.

use std::ops::Range;
use std::time::{Duration, Instant};

pub(super) const HUGE_PAGE_BYTES: usize = 2 << 20;
const PIECE_BYTES: usize = 256 << 10;
/// About twice what its small pages take.
const SLOW_HUGE_PAGE: Duration = Duration::from_micros(1500);
/// How many huge pages are passed over after a slow one. It doubles for as long as the next is slow too.
const FIRST_WAIT: u32 = 8;
const LONGEST_WAIT: u32 = 64;

/// Work that may be done on any thread, late, or not at all.
pub type Errand = Box<dyn FnOnce() + Send>;
/// Starts an errand on another thread if it can do so at once, and says whether it has.
pub type Helper = fn(Errand) -> bool;

#[derive(Default)]
pub(crate) struct Pages {
    pub helper: Option<Helper>,
    /// The start of the latest huge page that the helper was asked for.
    ordered: usize,
    wait: u32,
    left_to_wait: u32,
    pub is_collecting: bool,
    /// The rest of the latest range that was given small pages.
    unfilled: Range<usize>,
}

impl Pages {
    /// Makes one huge page's worth of mapped memory resident, or the first piece of it.
    pub fn fill_huge(&mut self, start: usize) {
        let range = start..start + HUGE_PAGE_BYTES;
        if std::mem::take(&mut self.ordered) == start {
            return;
        }
        // Advice on the size of pages can cut a mapping in three.
        if !crate::mappings::try_spend(2) {
            return fill(&range);
        }
        if self.left_to_wait > 0 || self.is_collecting {
            self.left_to_wait = self.left_to_wait.saturating_sub(1);
            advise(&range, Advice::SmallPages);
            self.unfilled = range;
            return self.fill_next_piece(start);
        }
        advise(&range, Advice::HugePages);
        let started = Instant::now();
        fill(&range);
        self.note(started.elapsed());
    }

    /// Asks the helper for the huge page at `start`, which stays mapped while `mapping` lives.
    pub fn order_huge(&mut self, start: usize, mapping: impl Send + 'static) {
        let Some(helper) = self.helper.filter(|_| crate::mappings::try_spend(2)) else { return };
        let errand = move || {
            let range = start..start + HUGE_PAGE_BYTES;
            advise(&range, Advice::HugePages);
            fill(&range);
            drop(mapping);
        };
        if helper(Box::new(errand)) {
            self.ordered = start;
        }
    }

    /// Makes the next piece resident, if `address` is where it starts.
    pub fn fill_next_piece(&mut self, address: usize) {
        if address != self.unfilled.start || self.unfilled.is_empty() {
            return;
        }
        self.unfilled.start += PIECE_BYTES;
        fill(&(address..self.unfilled.start));
        if self.unfilled.is_empty() {
            // The kernel may now join them in its own time.
            advise(&(self.unfilled.end - HUGE_PAGE_BYTES..self.unfilled.end), Advice::HugePages);
        }
    }

    fn note(&mut self, cost: Duration) {
        self.wait = if cost > SLOW_HUGE_PAGE { (2 * self.wait).clamp(FIRST_WAIT, LONGEST_WAIT) } else { 0 };
        self.left_to_wait = self.wait;
    }
}

/// Makes mapped memory resident in one call, and not in a fault for each page.
pub(super) fn fill(range: &Range<usize>) {
    advise(range, Advice::Populate);
}

enum Advice {
    HugePages,
    SmallPages,
    Populate,
}

/// A system that refuses is only slower.
#[cfg(target_os = "linux")]
fn advise(range: &Range<usize>, advice: Advice) {
    let advice = match advice {
        Advice::HugePages => libc::MADV_HUGEPAGE,
        Advice::SmallPages => libc::MADV_NOHUGEPAGE,
        Advice::Populate => libc::MADV_POPULATE_WRITE,
    };
    // SAFETY: none of these changes the contents of any memory.
    unsafe { libc::madvise(range.start as *mut _, range.len(), advice) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: &Range<usize>, _: Advice) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_huge_pages_are_tried_ever_more_seldom_until_one_is_quick() {
        let mut pages = Pages::default();
        let waits = [5000, 5000, 5000, 5000, 5000, 100, 5000].map(|micros| {
            pages.note(Duration::from_micros(micros));
            pages.left_to_wait
        });
        assert_eq!(waits, [8, 16, 32, 64, 64, 0, 8]);
    }
}
