//! The optimizer's threads, which all runtimes of a process share. They exist only while there is work.
//!
//! Each runtime has a *desk* for its jobs and their outcomes. A desk with jobs stands in one line, and a thread runs one
//! job of the first before sending it to the back. So a runtime's jobs run one at a time and in order, and a busy runtime
//! cannot starve the others.
//!
//! A thread with nothing to compile also runs errands for heaps that are growing.
//!
//! A forked child inherits no thread, and perhaps locks that are held. So it touches nothing of its parent's, and starts
//! afresh.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use surmise_heap::Errand;

use super::job::{Job, Outcome};

const STACK_BYTES: usize = 64 << 20;
/// There is a thread for every two processors, up to this many.
const MAX_THREADS: usize = 4;
/// How long a thread waits for new work before it ends.
const LINGER: Duration = Duration::from_secs(2);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many processors the process could use when this was first asked. It takes no lock, and so is safe after a `fork`.
pub(super) fn processor_count() -> usize {
    static KNOWN: AtomicUsize = AtomicUsize::new(0);
    if KNOWN.load(Ordering::Relaxed) == 0 {
        KNOWN.store(std::thread::available_parallelism().map_or(1, usize::from), Ordering::Relaxed);
    }
    KNOWN.load(Ordering::Relaxed)
}

/// The threads of one process.
struct Crew {
    process: u32,
    /// Locked before the papers of a desk, never after.
    line: Mutex<Line>,
    has_work: Condvar,
}

#[derive(Default)]
struct Line {
    desks: VecDeque<Arc<Desk>>,
    errands: Vec<Errand>,
    threads: usize,
    idle_threads: usize,
}

#[derive(Default)]
struct Desk {
    papers: Mutex<Papers>,
    has_outcome: Condvar,
    /// Set after each outcome. Reading it takes no lock, and so is safe after a `fork`.
    has_news: AtomicBool,
}

#[derive(Default)]
struct Papers {
    jobs: VecDeque<Job>,
    outcomes: VecDeque<Outcome>,
    /// Whether the desk stands in the line, or a thread is at it.
    is_attended: bool,
}

impl Crew {
    fn of_this_process() -> &'static Crew {
        static CURRENT: AtomicPtr<Crew> = AtomicPtr::new(std::ptr::null_mut());
        let process = std::process::id();
        loop {
            let current = CURRENT.load(Ordering::Acquire);
            // SAFETY: it is null, or comes from a box that was leaked.
            if let Some(crew) = unsafe { current.as_ref() }.filter(|crew| crew.process == process) {
                return crew;
            }
            let new = Box::leak(Box::new(Crew { process, line: Mutex::default(), has_work: Condvar::new() }));
            _ = CURRENT.compare_exchange(current, new, Ordering::Release, Ordering::Relaxed);
        }
    }

    /// Starts a thread if the next desk would otherwise have to wait, and the crew may grow.
    fn make_ready(&'static self, line: &mut Line) {
        if line.idle_threads > line.desks.len()
            || line.threads > 0 && line.threads >= (processor_count() / 2).min(MAX_THREADS)
        {
            return;
        }
        let thread = std::thread::Builder::new().name("surmise-optimizer".into()).stack_size(STACK_BYTES);
        if thread.spawn(|| self.serve()).is_ok() {
            line.threads += 1;
        }
    }

    fn serve(&self) {
        let mut line = lock(&self.line);
        loop {
            line.idle_threads += 1;
            let waited =
                self.has_work.wait_timeout_while(line, LINGER, |line| line.desks.is_empty() && line.errands.is_empty());
            line = waited.unwrap_or_else(PoisonError::into_inner).0;
            line.idle_threads -= 1;
            if let Some(errand) = line.errands.pop() {
                drop(line);
                errand();
                line = lock(&self.line);
                continue;
            }
            let Some(desk) = line.desks.pop_front() else { break };
            drop(line);

            let job = lock(&desk.papers).jobs.pop_front();
            let outcome = job.map(Job::run);

            line = lock(&self.line);
            let mut papers = lock(&desk.papers);
            papers.outcomes.extend(outcome);
            papers.is_attended = !papers.jobs.is_empty();
            if papers.is_attended {
                line.desks.push_back(desk.clone());
            }
            desk.has_news.store(true, Ordering::Relaxed);
            desk.has_outcome.notify_one();
        }
        line.threads -= 1;
    }
}

/// A [`surmise_heap::Helper`].
pub(crate) fn start_errand(errand: Errand) -> bool {
    if processor_count() == 1 {
        return false;
    }
    let crew = Crew::of_this_process();
    let mut line = lock(&crew.line);
    let is_first = line.threads == 0;
    if is_first {
        crew.make_ready(&mut line);
    }
    let is_taken = if is_first { line.threads > 0 } else { line.idle_threads > line.desks.len() + line.errands.len() };
    if is_taken {
        line.errands.push(errand);
        crew.has_work.notify_one();
    }
    is_taken
}

/// One runtime's way to the threads.
pub(super) struct Worker {
    crew: &'static Crew,
    desk: Arc<Desk>,
    glances: Cell<u8>,
}

impl Worker {
    pub fn new() -> Worker {
        Worker { crew: Crew::of_this_process(), desk: Arc::default(), glances: Cell::new(0) }
    }

    /// Whether there may be an outcome. Now and then it says so without one, since a lost worker never has news.
    pub fn is_worth_asking(&self) -> bool {
        self.glances.update(|glances| glances.wrapping_add(1));
        self.desk.has_news.swap(false, Ordering::Relaxed) || self.glances.get().is_multiple_of(64)
    }

    /// Whether its threads belong to the process that this one was forked from. It costs a system call.
    pub fn is_lost(&self) -> bool {
        self.crew.process != std::process::id()
    }

    /// Gives the job back if the system gives no thread.
    pub fn submit(&self, job: Job) -> Option<Job> {
        let mut line = lock(&self.crew.line);
        let mut papers = lock(&self.desk.papers);
        if !papers.is_attended {
            self.crew.make_ready(&mut line);
            if line.threads == 0 {
                return Some(job);
            }
            papers.is_attended = true;
            line.desks.push_back(self.desk.clone());
            self.crew.has_work.notify_one();
        }
        papers.jobs.push_back(job);
        None
    }

    pub fn take_outcome(&self) -> Option<Outcome> {
        lock(&self.desk.papers).outcomes.pop_front()
    }

    /// A job must have been submitted.
    pub fn wait_for_outcome(&self) -> Outcome {
        let papers = self.desk.has_outcome.wait_while(lock(&self.desk.papers), |papers| papers.outcomes.is_empty());
        papers.unwrap_or_else(PoisonError::into_inner).outcomes.pop_front().expect("the wait is over")
    }

    /// Drops the jobs that have not begun. A job owns all that it reads, so one that has can be left to finish.
    pub fn stop(self) {
        lock(&self.desk.papers).jobs.clear();
    }
}
