//! The queue of microtasks.

use std::cell::RefCell;

use crate::{Context, Footprint, JsResult, Marker, Restore, Root, Saver, Trace, Value};

/// An empty queue that has grown beyond this is freed.
const RETAINED_BYTES: usize = 1 << 20;
const JOBS_FETCHED_AHEAD: usize = 6;

#[derive(Clone, Copy, Trace)]
pub struct Job {
    pub run: fn(&Context, [Value; 3]) -> JsResult<()>,
    pub values: [Value; 3],
}

/// It starts from the front again whenever it runs empty. A ring would go through all its memory, and so out of the caches.
#[derive(Default)]
struct Queue {
    jobs: Vec<Job>,
    /// Those before this have been taken.
    next: usize,
}

impl Queue {
    #[inline(always)]
    fn waiting(&self) -> &[Job] {
        self.jobs.get(self.next..).unwrap_or_default()
    }

    /// Takes a job, if the caller has seen one. Wrapping it in an `Option` would have it copied twice more.
    #[inline(always)]
    fn pop(&mut self) -> Job {
        let Job { run, values: [first, second, third] } = self.jobs[self.next];
        self.next += 1;
        // A long queue has left the processor's caches by the time that its jobs run.
        if let Some(later) = self.jobs.get(self.next + JOBS_FETCHED_AHEAD) {
            later.values.iter().for_each(|value| value.prefetch());
        } else if self.next == self.jobs.len() {
            self.clear();
        }
        Job { run, values: [first, second, third] }
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.jobs.clear();
        self.next = 0;
    }
}

// SAFETY: a job that has been taken is never read again.
unsafe impl Trace for Queue {
    fn trace(&self, marker: &mut Marker) {
        self.waiting().iter().for_each(|job| Trace::trace(job, marker));
    }
}

#[derive(Default, Root)]
#[checkpoint(manual)]
pub(super) struct JobQueue {
    queue: RefCell<Queue>,
    footprint: Footprint,
}

impl Restore for JobQueue {
    fn save<'a>(&'a self, saver: &mut Saver<'a>) {
        let mut jobs = self.queue.borrow().waiting().to_vec();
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
        let mut queue = self.jobs.queue.borrow_mut();
        if queue.jobs.len() == queue.jobs.capacity() {
            self.make_room_for_job(&mut queue);
        }
        queue.jobs.push(job);
    }

    #[cold]
    fn make_room_for_job(&self, queue: &mut Queue) {
        if queue.next > queue.jobs.len() / 2 {
            queue.jobs.drain(..std::mem::take(&mut queue.next));
        }
        queue.jobs.reserve(1);
        self.jobs.footprint.set(&self.heap, queue.jobs.capacity() * size_of::<Job>());
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.queue.borrow().waiting().is_empty()
    }

    /// Runs jobs until none is left, or one throws.
    pub fn run_jobs(&self) -> JsResult<()> {
        for earlier in 0.. {
            self.poll()?;
            self.scrub_stack_in_series(earlier);
            if !self.has_jobs() {
                break;
            }
            let Job { run, values } = self.jobs.queue.borrow_mut().pop();
            run(self, values)?;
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
