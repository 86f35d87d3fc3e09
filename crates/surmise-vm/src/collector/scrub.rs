//! Keeps the addresses of dead cells out of the frames of Rust code.
//!
//! Such a frame has words that it never writes, and those hold whatever an earlier call left there. A frame that lasts, or
//! one that comes back to the same place again and again, would keep that cell alive for ever. So the stack is cleared
//! beneath a call that may be of either kind: the first call at a site, and the first at each depth after a collection.

use std::cell::Cell;
use std::hint::black_box;

use crate::Context;
use crate::runtime::stack_address;

/// Enough for the frames between a script and the callback of a built-in. On Windows they save ten vector registers too.
const SHALLOW_WORDS: usize = if cfg!(windows) { 384 } else { 192 };
const POLL_WORDS: usize = 48;
const DEEP_WORDS: usize = 1024;
/// Setting up and running for long often takes only a few calls from the host, or a few jobs.
const EARLY_CALLS: usize = 32;
/// So many polls after a collection scrub. Those of built-ins cannot clear their own frames, so one in a script must be among them.
const SCRUBBING_POLLS: u32 = 12;

pub(super) struct Scrubber {
    /// The stack beneath this address has been cleared since the last collection.
    clean_below: Cell<usize>,
    /// How many more polls are to be interrupted.
    polls_left: Cell<u32>,
    entries: Cell<usize>,
}

impl Default for Scrubber {
    fn default() -> Scrubber {
        Scrubber { clean_below: Cell::new(usize::MAX), polls_left: Cell::new(0), entries: Cell::new(0) }
    }
}

#[inline(never)]
fn clear_stack<const WORDS: usize>() {
    black_box(&mut [0usize; WORDS]);
}

impl Context {
    pub(super) fn distrust_stack(&self) {
        self.collector.scrubber.clean_below.set(0);
        self.collector.scrubber.polls_left.set(SCRUBBING_POLLS);
        self.request_scrub();
    }

    /// What a poll does when it finds that request.
    #[inline(always)]
    pub(crate) fn scrub_stack_at_poll(&self) {
        let polls_left = &self.collector.scrubber.polls_left;
        if polls_left.replace(polls_left.get().saturating_sub(1)) > 1 {
            self.request_scrub();
        }
        self.scrub_stack_after_collection();
    }

    /// Precedes a call that is made for the first time, or seldom.
    #[inline(always)]
    pub fn scrub_stack(&self) {
        clear_stack::<SHALLOW_WORDS>();
    }

    /// Follows a poll that found an interrupt, to clear what the poll's own frames covered. It must be called straight from
    /// the frame that runs JavaScript, or else be inlined into a function that is.
    #[inline(always)]
    pub fn scrub_after_poll() {
        black_box(&mut [0usize; POLL_WORDS]);
    }

    /// Precedes a call that may be made very often.
    #[inline(always)]
    pub(crate) fn scrub_stack_after_collection(&self) {
        let (here, clean_below) = (stack_address(), &self.collector.scrubber.clean_below);
        if here > clean_below.get() {
            clean_below.set(here);
            clear_stack::<DEEP_WORDS>();
        }
    }

    /// Whether [`Context::check_stack`] and [`Context::scrub_stack_after_collection`] would both do nothing.
    #[inline(always)]
    pub(crate) fn is_stack_ready(&self) -> bool {
        let here = stack_address();
        here > self.stack_limit.load(std::sync::atomic::Ordering::Relaxed)
            && here <= self.collector.scrubber.clean_below.get()
    }

    /// Precedes a call of which `earlier` have been made in the same series.
    #[inline(always)]
    pub(crate) fn scrub_stack_in_series(&self, earlier: usize) {
        if earlier < EARLY_CALLS {
            self.scrub_stack();
        }
        self.scrub_stack_after_collection();
    }

    /// Precedes a call from the host.
    #[inline(always)]
    pub(crate) fn scrub_stack_at_entry(&self) {
        let entries = &self.collector.scrubber.entries;
        self.scrub_stack_in_series(entries.replace(entries.get().saturating_add(1)));
    }
}
