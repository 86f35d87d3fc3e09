//! Waiting on shared memory.
//!
//! The queue of waiters belongs to the shared bytes, so runtimes on any threads meet there. A notification only
//! marks a waiter and unparks its thread: each runtime settles its own promises, when its host asks it to.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use surmise_vm::{
    Args, Context, ElementType, JsResult, RecordLayout, Root, SharedBytes, Trace, TypedArray, Value, Waiter,
};

use super::Place;
use crate::control::Promise;

/// How long a parked thread may go without looking for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Trace)]
struct Wait {
    bytes: Arc<SharedBytes>,
    waiter: Arc<Waiter>,
    deadline: Option<Instant>,
}

impl Wait {
    /// Joins the queue, or says why there is nothing to wait for.
    fn start(cx: &Context, args: &Args, blocks: bool) -> JsResult<Result<Wait, &'static str>> {
        let place =
            Place::of(cx, args, "a shared Int32 or BigInt64", |array| is_waitable(array) && array.buffer().is_shared)?;
        let (expected, timeout) = (place.encode(cx, args.get(2))?, args.get(3).to_number(cx)?);
        if blocks && cx.state::<Waits>().must_not_block.get() {
            return Err(cx.type_error("Atomics.wait cannot be called in this context"));
        }
        let span = place.span();
        let bytes = span.buffer.shared_bytes().expect("a shared buffer is never detached");
        let mut queue = bytes.waiters();
        if span.update(&|_| None) != expected {
            return Ok(Err("not-equal"));
        }
        if timeout <= 0.0 {
            return Ok(Err("timed-out"));
        }
        let waiter = queue.join(span.offset);
        drop(queue);
        let deadline = Duration::try_from_secs_f64(timeout / 1000.0).ok().and_then(|it| Instant::now().checked_add(it));
        Ok(Ok(Wait { bytes, waiter, deadline }))
    }

    fn is_due(&self) -> bool {
        self.waiter.is_notified() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// Leaves the queue, so that no later notification counts this waiter.
    fn finish(self) -> &'static str {
        self.bytes.waiters().leave(&self.waiter);
        if self.waiter.is_notified() { "ok" } else { "timed-out" }
    }
}

#[derive(Default, Root)]
struct Waits {
    must_not_block: Cell<bool>,
    /// Each unsettled `waitAsync`, oldest first.
    promised: RefCell<Vec<(Wait, Promise)>>,
}

fn is_waitable(array: TypedArray) -> bool {
    matches!(array.element_type(), ElementType::Int32 | ElementType::BigInt64)
}

/// Parks the thread until `is_over` or the deadline, and fails if the run is interrupted.
fn park(cx: &Context, deadline: Option<Instant>, is_over: &dyn Fn() -> bool) -> JsResult<()> {
    loop {
        cx.poll()?;
        let left = deadline.map_or(POLL_INTERVAL, |deadline| deadline.saturating_duration_since(Instant::now()));
        if left.is_zero() || is_over() {
            return Ok(());
        }
        std::thread::park_timeout(left.min(POLL_INTERVAL));
    }
}

pub fn wait(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let outcome = match Wait::start(cx, args, true)? {
        Ok(wait) => {
            park(cx, wait.deadline, &|| wait.waiter.is_notified())?;
            wait.finish()
        }
        Err(outcome) => outcome,
    };
    Ok(cx.intern(outcome).into())
}

pub fn wait_async(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    static RESULT: RecordLayout = RecordLayout(&["async", "value"]);
    let fields = match Wait::start(cx, args, false)? {
        Ok(wait) => {
            let promise = Promise::new(cx);
            cx.state::<Waits>().promised.borrow_mut().push((wait, promise));
            [Value::TRUE, promise.into()]
        }
        Err(outcome) => [Value::FALSE, cx.intern(outcome).into()],
    };
    Ok(cx.record(&RESULT, &fields).into())
}

pub fn notify(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let span = Place::of(cx, args, "an Int32 or BigInt64", is_waitable)?.span();
    let count = args.get(2).defined().map_or(Ok(f64::INFINITY), |count| count.to_integer_or_infinity(cx))?;
    let woken = span.buffer.shared_bytes().map_or(0, |bytes| bytes.waiters().notify(span.offset, count as usize));
    settle(cx, |wait| wait.waiter.is_notified())?;
    Ok(woken.into())
}

fn settle(cx: &Context, is_ready: fn(&Wait) -> bool) -> JsResult<bool> {
    let (promised, mut next, mut settled_any) = (&cx.state::<Waits>().promised, 0, false);
    loop {
        let Some(skipped) = promised.borrow()[next..].iter().position(|(wait, _)| is_ready(wait)) else {
            return Ok(settled_any);
        };
        next += skipped;
        let (wait, promise) = promised.borrow_mut().remove(next);
        promise.resolve(cx, cx.intern(wait.finish()).into())?;
        settled_any = true;
    }
}

/// Says whether `Atomics.wait` may block this runtime's thread. At first it may.
pub fn set_can_block(cx: &Context, can_block: bool) {
    cx.state::<Waits>().must_not_block.set(!can_block);
}

/// Whether a promise from `Atomics.waitAsync` is unsettled.
pub fn has_pending_waits(cx: &Context) -> bool {
    !cx.state::<Waits>().promised.borrow().is_empty()
}

/// Fulfills the promises whose waits were notified or have timed out, and says whether there were any.
pub fn settle_due_waits(cx: &Context) -> JsResult<bool> {
    settle(cx, Wait::is_due)
}

/// When the first of those waits times out. A notification unparks the thread that started the wait.
pub fn next_wait_deadline(cx: &Context) -> Option<Instant> {
    cx.state::<Waits>().promised.borrow().iter().filter_map(|(wait, _)| wait.deadline).min()
}
