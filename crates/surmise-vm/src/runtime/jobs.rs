//! The queue of microtasks.

use crate::{Context, JsResult, Trace, Value};

/// An empty queue that has grown beyond this is freed.
const RETAINED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Trace)]
pub struct Job {
    pub run: fn(&Context, [Value; 3]) -> JsResult<()>,
    pub values: [Value; 3],
}

impl Context {
    #[inline]
    pub fn enqueue_job(&self, job: Job) {
        let mut jobs = self.jobs.borrow_mut();
        jobs.push_back(job);
        self.jobs_footprint.set(&self.heap, jobs.capacity() * size_of::<Job>());
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.borrow().is_empty()
    }

    /// Runs jobs until none is left, or one throws.
    pub fn run_jobs(&self) -> JsResult<()> {
        loop {
            self.poll()?;
            let Some(job) = self.jobs.borrow_mut().pop_front() else { break };
            (job.run)(self, job.values)?;
        }
        if self.jobs_footprint.bytes() > RETAINED_BYTES {
            self.discard_jobs();
        }
        Ok(())
    }

    /// Drops the work that a terminated script left behind.
    pub fn discard_jobs(&self) {
        self.jobs.take();
        self.jobs_footprint.set(&self.heap, 0);
    }
}
