//! Promises: <https://tc39.es/ecma262/#sec-promise-objects>
//!
//! The specification joins promises with closures, most of which no script can see. Here a reaction is a pair of
//! Rust functions and three values, and the first one lives inside the promise. So `then` allocates only the promise
//! that it returns, and `await` allocates nothing, while jobs still run in the specified number and order.

mod capability;
mod combinators;
mod constructor;
mod originals;
mod prototype;
mod rejections;

use std::cell::Cell;

pub use capability::{Capability, Functions, promise_resolve};
pub(super) use constructor::PROMISE;
pub use rejections::{take_late_handled, take_unhandled_rejection, watch_for_late_handler};
use surmise_vm::{Boxed, Context, GcCell, Instance, Job, JsResult, List, NativeData, Object, Trace, Value};

/// A job that gets the value or the reason, and then the two values that were captured for it.
pub type Handler = fn(&Context, [Value; 3]) -> JsResult<()>;

/// What Rust code does when a promise settles.
pub struct Handlers {
    pub fulfilled: Handler,
    pub rejected: Handler,
}

#[derive(Clone, Copy, Debug)]
pub enum PromiseState {
    Pending,
    Fulfilled(Value),
    Rejected(Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Pending,
    Fulfilled,
    Rejected,
}

#[derive(Clone, Copy, Trace)]
struct Reaction {
    handlers: &'static Handlers,
    /// The first capture on fulfillment, the first on rejection, and the second in either case.
    captures: [Value; 3],
}

impl Reaction {
    #[inline(always)]
    fn enqueue(self, cx: &Context, phase: Phase, result: Value) {
        let [if_fulfilled, if_rejected, second] = self.captures;
        cx.enqueue_job(match phase {
            Phase::Fulfilled => Job { run: self.handlers.fulfilled, values: [result, if_fulfilled, second] },
            _ => Job { run: self.handlers.rejected, values: [result, if_rejected, second] },
        });
    }
}

#[derive(Trace)]
struct Slots {
    phase: Cell<Phase>,
    is_handled: Cell<bool>,
    /// Whether the host wants to hear when this rejected promise gets a handler.
    is_watched: Cell<bool>,
    first_reaction: GcCell<Option<Reaction>>,
    /// The value or reason. Until there is one, undefined or a list of the later reactions.
    result: GcCell<Value>,
}

impl NativeData for Slots {
    const NAME: &'static str = "Promise";
}

impl Slots {
    const fn pending() -> Slots {
        Slots {
            phase: Cell::new(Phase::Pending),
            is_handled: Cell::new(false),
            is_watched: Cell::new(false),
            first_reaction: GcCell::new(None),
            result: GcCell::new(Value::UNDEFINED),
        }
    }
}

/// A handle to a promise object.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub struct Promise(Instance<Slots>);

impl From<Promise> for Value {
    #[inline]
    fn from(promise: Promise) -> Value {
        promise.0.into()
    }
}

impl Promise {
    /// A pending promise. Its maker must resolve or reject it at most once; see [`Promise::resolving_functions`].
    #[inline]
    pub fn new(cx: &Context) -> Promise {
        Promise(Instance::with_shape(cx, originals::shape(cx), &[], Slots::pending()))
    }

    /// A promise that is fulfilled from the start, even if `value` is a thenable.
    #[inline]
    pub fn fulfilled(cx: &Context, value: Value) -> Promise {
        let slots = Slots { phase: Cell::new(Phase::Fulfilled), result: GcCell::new(value), ..Slots::pending() };
        Promise(Instance::with_shape(cx, originals::shape(cx), &[], slots))
    }

    /// A promise for what a computation gave or threw. Only a termination is passed on.
    pub fn from_result(cx: &Context, result: JsResult<Value>) -> JsResult<Promise> {
        let outcome = cx.catch(result)?;
        let promise = Promise::new(cx);
        promise.complete(cx, outcome).map(|()| promise)
    }

    #[inline]
    pub fn from_value(value: Value) -> Option<Promise> {
        value.downcast().map(Promise)
    }

    /// A promise that was stored as a capture.
    #[inline]
    pub(crate) fn captured(value: Value) -> Promise {
        Promise::from_value(value).expect("the capture is a promise")
    }

    #[inline]
    pub fn object(self) -> Object {
        self.0.object()
    }

    pub fn state(self) -> PromiseState {
        match self.0.phase.get() {
            Phase::Pending => PromiseState::Pending,
            Phase::Fulfilled => PromiseState::Fulfilled(self.0.result.get()),
            Phase::Rejected => PromiseState::Rejected(self.0.result.get()),
        }
    }

    /// The promise that this is, or that this [`Capability`] settles.
    pub(super) fn of_recipient(recipient: Value) -> Option<Promise> {
        Promise::from_value(Boxed::<Functions>::from_value(recipient).map_or(recipient, |functions| functions.promise))
    }

    /// The handlers and the captures of the one reaction that waits, if there is exactly one.
    pub(super) fn sole_reaction(self) -> Option<(&'static Handlers, [Value; 2])> {
        let Reaction { handlers, captures: [first, _, second] } = self.0.first_reaction.get()?;
        self.0.result.get().is_undefined().then_some((handlers, [first, second]))
    }

    /// Whether the first reaction that waits has a function to call on a rejection.
    pub(super) fn has_rejection_callback(self) -> bool {
        let first = self.0.first_reaction.get();
        first.is_some_and(|it| std::ptr::eq(it.handlers, &CALL) && it.captures[1].is_callable())
    }

    /// Whether anything has waited for it.
    pub fn is_handled(self) -> bool {
        self.0.is_handled.get()
    }

    /// Keeps a rejection from being reported as unhandled.
    #[inline]
    pub fn mark_handled(self) {
        self.0.is_handled.set(true);
    }

    /// Fulfills the promise, or makes it follow a thenable. Only a termination makes this fail.
    #[inline]
    pub fn resolve(self, cx: &Context, value: Value) -> JsResult<()> {
        if value.is_object() {
            return self.resolve_with_object(cx, value);
        }
        self.settle(cx, Phase::Fulfilled, value);
        Ok(())
    }

    fn resolve_with_object(self, cx: &Context, value: Value) -> JsResult<()> {
        let then = match value == self.into() {
            true => Err(cx.type_error("Chaining cycle detected for promise #<Promise>")),
            false => value.get(cx, cx.names.then),
        };
        match cx.catch(then)? {
            Ok(then) if then.is_callable() => cx.enqueue_job(Job { run: follow, values: [self.into(), value, then] }),
            Ok(_) => self.settle(cx, Phase::Fulfilled, value),
            Err(reason) => self.reject(cx, reason),
        }
        Ok(())
    }

    /// Fulfills the promise with `value`, even if that is a thenable.
    pub fn fulfill(self, cx: &Context, value: Value) {
        self.settle(cx, Phase::Fulfilled, value);
    }

    pub fn reject(self, cx: &Context, reason: Value) {
        self.settle(cx, Phase::Rejected, reason);
        if !self.0.is_handled.get() {
            rejections::track(cx, self);
        }
    }

    /// Resolves with a value, or rejects with a reason.
    #[inline]
    pub fn complete(self, cx: &Context, outcome: Result<Value, Value>) -> JsResult<()> {
        match outcome {
            Ok(value) => return self.resolve(cx, value),
            Err(reason) => self.reject(cx, reason),
        }
        Ok(())
    }

    fn settle(self, cx: &Context, phase: Phase, result: Value) {
        let slots = self.0;
        if slots.phase.get() != Phase::Pending {
            return;
        }
        let later = List::from_value(slots.result.get());
        slots.phase.set(phase);
        slots.result.set(cx, slots, result);
        let Some(first) = slots.first_reaction.get() else { return };
        slots.first_reaction.set(cx, slots, None);
        first.enqueue(cx, phase, result);
        if let Some(later) = later {
            let reactions = later.iter().filter_map(Boxed::<Reaction>::from_value);
            reactions.for_each(|reaction| reaction.enqueue(cx, phase, result));
        }
    }

    /// Runs one of `handlers` as a job, once the promise has settled.
    #[inline(always)]
    pub fn then_native(self, cx: &Context, handlers: &'static Handlers, [first, second]: [Value; 2]) {
        self.subscribe(cx, Reaction { handlers, captures: [first, first, second] });
    }

    /// PerformPromiseThen. A handler that is not callable passes the outcome on to `target`.
    #[inline(always)]
    pub fn then(self, cx: &Context, on_fulfilled: Value, on_rejected: Value, target: Capability) {
        self.subscribe(cx, Reaction { handlers: &CALL, captures: [on_fulfilled, on_rejected, target.into()] });
    }

    #[inline(always)]
    fn subscribe(self, cx: &Context, reaction: Reaction) {
        self.mark_handled();
        let slots = self.0;
        match slots.phase.get() {
            Phase::Pending if slots.first_reaction.get().is_none() => {
                slots.first_reaction.set(cx, slots, Some(reaction));
            }
            Phase::Fulfilled => reaction.enqueue(cx, Phase::Fulfilled, slots.result.get()),
            _ => self.subscribe_otherwise(cx, reaction),
        }
    }

    #[inline(never)]
    fn subscribe_otherwise(self, cx: &Context, reaction: Reaction) {
        let slots = self.0;
        match slots.phase.get() {
            Phase::Pending => {
                let later = List::from_value(slots.result.get()).unwrap_or_else(|| List::new(cx));
                slots.result.set(cx, slots, later.into());
                // A promise that is raced again and again would otherwise grow without end.
                if later.is_full() && !later.is_empty() {
                    later.retain(cx, |it| {
                        !Boxed::<Reaction>::from_value(it).is_some_and(|it| combinators::is_spent(&it))
                    });
                    // Without the room, the next line ends the run.
                    _ = cx.has_room(2 * later.len() * size_of::<Value>()) && later.reserve(cx, later.len()).is_ok();
                }
                later.push_or_terminate(cx, Boxed::new(cx, reaction).into());
            }
            Phase::Rejected if slots.is_watched.get() => {
                rejections::note_late_handler(cx, self);
                reaction.enqueue(cx, Phase::Rejected, slots.result.get());
            }
            settled => reaction.enqueue(cx, settled, slots.result.get()),
        }
    }
}

static CALL: Handlers = Handlers {
    fulfilled: |cx, [value, handler, target]| react(cx, handler, Ok(value), target),
    rejected: |cx, [reason, handler, target]| react(cx, handler, Err(reason), target),
};

pub(super) fn waiter(handlers: &Handlers, captures: [Value; 2]) -> Option<super::awaiting::Waiter> {
    if std::ptr::eq(handlers, &CALL) { Some((None, captures[1])) } else { combinators::waiter(handlers, captures) }
}

/// Await: runs one of `handlers` as a job, once `value` has settled. If this throws, neither will run.
#[inline(always)]
pub fn await_value(cx: &Context, value: Value, handlers: &'static Handlers, captures: [Value; 2]) -> JsResult<()> {
    if value.is_object() {
        Promise::coerce(cx, value)?.then_native(cx, handlers, captures);
    } else {
        cx.enqueue_job(Job { run: handlers.fulfilled, values: [value, captures[0], captures[1]] });
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-newpromisereactionjob>
#[inline]
fn react(cx: &Context, handler: Value, mut outcome: Result<Value, Value>, target: Value) -> JsResult<()> {
    if handler.is_callable() {
        let (Ok(argument) | Err(argument)) = outcome;
        outcome = cx.catch(cx.run_job_for(target, || handler.call(cx, Value::UNDEFINED, &[argument])))?;
    }
    Capability::captured(target).complete(cx, outcome)
}

/// <https://tc39.es/ecma262/#sec-newpromiseresolvethenablejob>
fn follow(cx: &Context, [promise, thenable, then]: [Value; 3]) -> JsResult<()> {
    let promise = Promise::captured(promise);
    if let Some(leader) = originals::untouched(cx, thenable).filter(|_| originals::is_native(cx, then, prototype::then))
    {
        leader.then(cx, Value::UNDEFINED, Value::UNDEFINED, Capability::Own(promise));
        return Ok(());
    }
    promise.run_executor(cx, then, thenable)
}
