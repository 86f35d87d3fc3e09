//! The event loop: timers, the host's futures and `Atomics.waitAsync`, with the microtasks after each.
//!
//! It is one future that needs nothing of its executor but a waker. The blocking methods run that future on the
//! calling thread.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{self, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

use surmise_builtins::control::promise::take_unhandled_rejection;
use surmise_builtins::{binary, collections};
use surmise_vm::{self as vm, JsResult, Termination};

use super::alarm::Alarm;
use super::tasks::Tasks;
use crate::error::Fallible;
use crate::{Context, Error, ErrorKind, FromJs, Promise, Result, Runtime};

/// After this many events the loop lets its executor run something else.
const EVENTS_PER_POLL: usize = 64;

enum Progress {
    Settled,
    /// Nothing is left that could ever happen.
    Idle,
    Busy,
    Waiting(Option<Instant>),
}

/// What follows every script, callback and event.
#[inline]
pub(super) fn end_turn(vm: &vm::Context) -> JsResult<()> {
    if vm.has_jobs() {
        vm.run_jobs()?;
    }
    collections::clear_kept_objects(vm);
    Ok(())
}

/// Whether `$262` is defined, and whether its other agents could end a wait.
fn conformance_suite(_vm: &vm::Context) -> (bool, bool) {
    #[cfg(feature = "test262")]
    return (crate::test262::is_installed(_vm), crate::test262::has_peers(_vm));
    #[cfg(not(feature = "test262"))]
    (false, false)
}

fn advance(cx: &mut Context, vm: &vm::Context, goal: Option<&Promise>) -> Fallible<Progress> {
    let events = cx.host().events.get();
    let (ignores_rejections, has_peers) = conformance_suite(vm);
    for event in 0..EVENTS_PER_POLL {
        vm.poll()?;
        vm.scrub_stack();
        end_turn(vm)?;
        if goal.map_or(Ok(false), |goal| goal.is_settled(cx))? {
            return Ok(Progress::Settled);
        }
        if let Some((promise, reason)) = take_unhandled_rejection(vm).filter(|_| !ignores_rejections) {
            if events.map_or(Ok(false), |events| events.offer_rejection(vm, promise, reason))? {
                continue;
            }
            return Err(Error::thrown(cx, vm, reason).with_kind(ErrorKind::UnhandledRejection).into());
        }
        // The sources take turns at going first, so that none starves another.
        let mut sources: [&dyn Fn() -> JsResult<bool>; 3] =
            [&|| Tasks::poll_one(vm), &|| events.map_or(Ok(false), |events| events.run_due(vm)), &|| {
                binary::settle_due_waits(vm)
            }];
        sources.rotate_left(event % 3);
        if !sources.iter().try_fold(false, |has_run, source| if has_run { Ok(true) } else { source() })? {
            let can_be_woken = !cx.host().tasks.is_empty() || has_peers && binary::has_pending_waits(vm);
            let wait_ends = binary::next_wait_deadline(vm);
            let timer = events.and_then(|events| events.next_due(vm, can_be_woken || wait_ends.is_some()));
            let next = timer.into_iter().chain(wait_ends).min();
            return Ok(if next.is_some() || can_be_woken { Progress::Waiting(next) } else { Progress::Idle });
        }
        cx.host().idle_collector.note_activity();
    }
    Ok(Progress::Busy)
}

impl Runtime {
    /// Runs timers, the futures of async host functions, and their microtasks, until none is left. It blocks the thread
    /// while it waits for them, and the time limit covers the whole call.
    ///
    /// An exception from a callback, or a rejection that nothing handles, ends the call with that error. Call again to
    /// go on with the rest.
    pub fn run_event_loop(&mut self) -> Result<()> {
        block_on(self.run_event_loop_async())
    }

    /// [`Runtime::run_event_loop`] as a future, for any executor. Dropping it leaves the remaining work for later.
    pub async fn run_event_loop_async(&mut self) -> Result<()> {
        self.drive(None).await
    }

    /// Runs the event loop until `promise` settles, and gives its value, or its reason as an error. It blocks the thread
    /// meanwhile, and the time limit covers the whole call.
    ///
    /// ```
    /// # use surmise::{Promise, Runtime};
    /// let mut rt = Runtime::builder().timers().build()?;
    /// let later: Promise = rt.eval("new Promise(resolve => setTimeout(resolve, 1, 'done'))")?;
    /// assert_eq!(rt.resolve::<String>(&later)?, "done");
    /// # Ok::<(), surmise::Error>(())
    /// ```
    pub fn resolve<T: FromJs>(&mut self, promise: &Promise) -> Result<T> {
        block_on(self.resolve_async(promise))
    }

    /// [`Runtime::resolve`] as a future, for any executor. Dropping it leaves the remaining work for later.
    pub async fn resolve_async<T: FromJs>(&mut self, promise: &Promise) -> Result<T> {
        self.drive(Some(promise)).await?;
        let stalled =
            || Error::of(ErrorKind::Stalled, "an awaited promise is pending, and nothing is left to settle it");
        promise.result(self)?.ok_or_else(stalled)
    }

    async fn drive(&mut self, goal: Option<&Promise>) -> Result<()> {
        let deadline = self.deadline();
        self.host().idle_collector.note_activity();
        poll_fn(move |task| self.poll_events(task.waker(), goal, deadline)).await
    }

    fn poll_events(&mut self, waker: &Waker, goal: Option<&Promise>, deadline: Option<Instant>) -> Poll<Result<()>> {
        // This comes first, so that nothing that happens from here on is missed.
        self.host().waiter.register(waker);
        let progress = self.enter_until(deadline, |cx, vm| {
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Err(vm.terminate(Termination::TimeLimit).into());
            }
            advance(cx, vm, goal)
        });
        match progress? {
            Progress::Settled | Progress::Idle => return Poll::Ready(Ok(())),
            Progress::Busy => waker.wake_by_ref(),
            Progress::Waiting(next) => {
                let next_step = self.host().idle_collector.work(self.vm());
                if next_step.is_some_and(|time| time <= Instant::now()) {
                    waker.wake_by_ref();
                } else if let Some(time) = next.into_iter().chain(deadline).chain(next_step).min() {
                    let waiter = self.host().waiter.clone();
                    self.host().wake_up.get_or_init(|| Alarm::new(move || waiter.wake())).set(time)?;
                }
            }
        }
        Poll::Pending
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn block_on<F: Future>(future: F) -> F::Output {
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut task::Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}
