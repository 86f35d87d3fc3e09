//! The queue of microtasks.

use crate::{Context, JsResult, Value};

#[derive(Clone, Copy)]
pub struct Job {
    pub run: fn(&Context, [Value; 3]) -> JsResult<()>,
    pub values: [Value; 3],
}

crate::trace_fields!(Job { values });

impl Context {
    #[inline]
    pub fn enqueue_job(&self, job: Job) {
        self.jobs.borrow_mut().push_back(job);
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.borrow().is_empty()
    }

    /// Runs jobs until none is left, or one throws.
    pub fn run_jobs(&self) -> JsResult<()> {
        loop {
            self.poll()?;
            let Some(job) = self.jobs.borrow_mut().pop_front() else { return Ok(()) };
            (job.run)(self, job.values)?;
        }
    }

    /// Drops the work that a terminated script left behind.
    pub fn discard_jobs(&self) {
        self.jobs.take();
    }
}
