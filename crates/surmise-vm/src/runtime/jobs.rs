//! The queue of microtasks.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::{Context, Footprint, JsResult, Root, Trace, Value};

/// An empty queue that has grown beyond this is freed.
const RETAINED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Trace)]
pub struct Job {
    pub run: fn(&Context, [Value; 3]) -> JsResult<()>,
    pub values: [Value; 3],
}

#[derive(Default, Root)]
pub(super) struct JobQueue {
    queue: RefCell<VecDeque<Job>>,
    footprint: Footprint,
}

impl Context {
    #[inline]
    pub fn enqueue_job(&self, job: Job) {
        let mut jobs = self.jobs.queue.borrow_mut();
        jobs.push_back(job);
        self.jobs.footprint.set(&self.heap, jobs.capacity() * size_of::<Job>());
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.queue.borrow().is_empty()
    }

    /// Runs jobs until none is left, or one throws.
    pub fn run_jobs(&self) -> JsResult<()> {
        for earlier in 0.. {
            self.poll()?;
            self.scrub_stack_in_series(earlier);
            let Some(job) = self.jobs.queue.borrow_mut().pop_front() else { break };
            (job.run)(self, job.values)?;
        }
        if self.jobs.footprint.bytes() > RETAINED_BYTES {
            self.discard_jobs();
        }
        Ok(())
    }

    /// Drops the work that a terminated script left behind.
    pub fn discard_jobs(&self) {
        self.jobs.queue.take();
        self.jobs.footprint.set(&self.heap, 0);
    }
}
