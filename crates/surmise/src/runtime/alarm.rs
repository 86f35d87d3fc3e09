//! Actions that run at a deadline, on one thread that all runtimes share. It exists only while it has work.
//!
//! An alarm is set and cancelled around every call into a runtime with a time limit, so both must be cheap. They touch
//! only the alarm's own lock while the schedule already has a visit planned for no later than the deadline; that visit
//! finds the deadline moved, and plans another.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, ErrorKind, Result};

/// How long the thread waits for new work before it ends.
const LINGER: Duration = Duration::from_secs(1);

struct Schedule {
    /// By time, and then by the alarm's address.
    visits: BTreeMap<(Instant, usize), Arc<Shared>>,
    has_thread: bool,
}

/// Locked after an alarm's times, never before.
static SCHEDULE: Mutex<Schedule> = Mutex::new(Schedule { visits: BTreeMap::new(), has_thread: false });
static CHANGED: Condvar = Condvar::new();

#[derive(Default)]
struct Times {
    deadline: Option<Instant>,
    visit: Option<Instant>,
}

struct Shared {
    times: Mutex<Times>,
    action: Box<dyn Fn() + Send + Sync>,
}

pub(crate) struct Alarm(Arc<Shared>);

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Alarm {
    pub fn new(action: impl Fn() + Send + Sync + 'static) -> Alarm {
        Alarm(Arc::new(Shared { times: Mutex::default(), action: Box::new(action) }))
    }

    pub fn set(&self, deadline: Instant) -> Result<()> {
        let mut times = lock(&self.0.times);
        if times.visit.is_none_or(|visit| visit > deadline) {
            let mut schedule = lock(&SCHEDULE);
            if !schedule.has_thread {
                let started = std::thread::Builder::new().name("surmise-alarm".into()).spawn(serve);
                started.map_err(|error| Error::of(ErrorKind::Host, format!("cannot start a timer thread: {error}")))?;
                schedule.has_thread = true;
            }
            self.0.plan(&mut times, &mut schedule, Some(deadline));
        }
        times.deadline = Some(deadline);
        Ok(())
    }

    /// Once this returns, the action is not running and will not run.
    pub fn cancel(&self) {
        lock(&self.0.times).deadline = None;
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let mut times = lock(&self.0.times);
        times.deadline = None;
        self.0.plan(&mut times, &mut lock(&SCHEDULE), None);
    }
}

impl Shared {
    fn plan(self: &Arc<Self>, times: &mut Times, schedule: &mut Schedule, visit: Option<Instant>) {
        let key = |time| (time, Arc::as_ptr(self) as usize);
        if let Some(old) = std::mem::replace(&mut times.visit, visit) {
            schedule.visits.remove(&key(old));
        }
        schedule.visits.extend(visit.map(|time| (key(time), self.clone())));
        CHANGED.notify_one();
    }

    fn visit(self: &Arc<Self>) {
        let mut times = lock(&self.times);
        if times.deadline.take_if(|deadline| *deadline <= Instant::now()).is_some() {
            // The action may be a foreign waker, and other runtimes rely on this thread.
            _ = catch_unwind(AssertUnwindSafe(&self.action));
        }
        let next = times.deadline;
        self.plan(&mut times, &mut lock(&SCHEDULE), next);
    }
}

fn serve() {
    let mut schedule = lock(&SCHEDULE);
    loop {
        let first = schedule.visits.first_key_value().map(|(&(time, _), alarm)| (time, alarm.clone()));
        let wait = first.as_ref().map_or(LINGER, |(time, _)| time.saturating_duration_since(Instant::now()));
        if let Some((_, alarm)) = first.filter(|_| wait.is_zero()) {
            drop(schedule);
            alarm.visit();
            schedule = lock(&SCHEDULE);
            continue;
        }
        let outcome;
        (schedule, outcome) = CHANGED.wait_timeout(schedule, wait).unwrap_or_else(PoisonError::into_inner);
        if outcome.timed_out() && schedule.visits.is_empty() {
            schedule.has_thread = false;
            return;
        }
    }
}
