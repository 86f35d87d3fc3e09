//! The queue of microtasks.

use std::cell::RefCell;
use std::collections::VecDeque;

use surmise_heap::prefetch;

use crate::{Context, Footprint, JsResult, Restore, Root, Saver, Trace, Value};

/// An empty queue that has grown beyond this is freed.
const RETAINED_BYTES: usize = 1 << 20;
const JOBS_FETCHED_AHEAD: usize = 6;

#[derive(Clone, Copy, Trace)]
pub struct Job {
    pub run: fn(&Context, [Value; 3]) -> JsResult<()>,
    pub values: [Value; 3],
}

#[derive(Default, Root)]
#[checkpoint(manual)]
pub(super) struct JobQueue {
    queue: RefCell<VecDeque<Job>>,
    footprint: Footprint,
}

impl Restore for JobQueue {
    fn save<'a>(&'a self, saver: &mut Saver<'a>) {
        let mut jobs = self.queue.borrow().clone();
        // The collection that found the reachable cells may have queued the cleanup of a registry that is not among them.
        jobs.retain(|job| job.values.iter().all(|&value| saver.includes(value)));
        saver.on_restore(move |undo| {
            if self.footprint.bytes() > RETAINED_BYTES {
                undo.cx.discard_jobs();
            }
            self.queue.borrow_mut().clear();
            jobs.iter().for_each(|&job| undo.cx.enqueue_job(job));
        });
    }
}

impl Context {
    #[inline(always)]
    pub fn enqueue_job(&self, job: Job) {
        let mut jobs = self.jobs.queue.borrow_mut();
        if jobs.len() == jobs.capacity() {
            self.grow_jobs(&mut jobs);
        }
        jobs.push_back(job);
    }

    #[cold]
    fn grow_jobs(&self, jobs: &mut VecDeque<Job>) {
        jobs.reserve(1);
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
            // A long queue has left the processor's caches by the time that its jobs run.
            if let Some(later) = self.jobs.queue.borrow().get(JOBS_FETCHED_AHEAD) {
                later.values.iter().filter_map(|value| value.as_cell()).for_each(|cell| {
                    prefetch(cell.address());
                    prefetch(cell.address() + 64);
                });
            }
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
