//! Promises, without a look at `Promise` or its prototype.

use surmise_builtins::control::promise::{Capability, Handlers, Promise, PromiseState};
use surmise_vm::member::method;
use surmise_vm::{Args, Context, Job, JsResult, Member, Value};

pub(super) const NATIVES: &[Member] = &[
    method("newPromise", 0, |cx, _, _| Ok(Promise::new(cx).into())),
    method("toPromise", 1, to_promise),
    method("resolve", 2, resolve),
    method("fulfill", 2, |cx, _, args| if_pending(args, |promise| promise.fulfill(cx, args.get(1)))),
    method("reject", 2, |cx, _, args| if_pending(args, |promise| promise.reject(cx, args.get(1)))),
    method("upon", 3, upon),
    method("isPending", 1, |_, _, args| Ok(pending(args.get(0)).is_some().into())),
    method("markHandled", 1, |cx, _, args| {
        promise(cx, args.get(0))?.mark_handled();
        Ok(Value::UNDEFINED)
    }),
];

fn promise(cx: &Context, value: Value) -> JsResult<Promise> {
    Promise::from_value(value).ok_or_else(|| cx.type_error("A promise is needed"))
}

fn pending(value: Value) -> Option<Promise> {
    Promise::from_value(value).filter(|promise| matches!(promise.state(), PromiseState::Pending))
}

fn if_pending(args: &Args, settle: impl FnOnce(Promise)) -> JsResult<Value> {
    if let Some(promise) = pending(args.get(0)) {
        settle(promise);
    }
    Ok(Value::UNDEFINED)
}

/// `(value)`. A promise is its own result.
fn to_promise(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if Promise::from_value(args.get(0)).is_some() {
        return Ok(args.get(0));
    }
    Ok(Promise::from_result(cx, Ok(args.get(0)))?.into())
}

/// `(promise, value)`. Following another promise takes as many jobs as a call of its `then` would.
fn resolve(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    fn follow(cx: &Context, [follower, leader, _]: [Value; 3]) -> JsResult<()> {
        promise(cx, leader)?.then(cx, Value::UNDEFINED, Value::UNDEFINED, Capability::Own(promise(cx, follower)?));
        Ok(())
    }
    match (pending(args.get(0)), Promise::from_value(args.get(1))) {
        (None, _) => {}
        (Some(follower), None) => follower.resolve(cx, args.get(1))?,
        (Some(_), Some(_)) => cx.enqueue_job(Job { run: follow, values: [args.get(0), args.get(1), Value::UNDEFINED] }),
    }
    Ok(Value::UNDEFINED)
}

/// `(promise, fulfilled, rejected)`, with no promise for what the handlers give.
fn upon(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    static CALL: Handlers = Handlers {
        fulfilled: |cx, [value, handler, _]| handler.call(cx, Value::UNDEFINED, &[value]).map(drop),
        rejected: |cx, [reason, _, handler]| handler.call(cx, Value::UNDEFINED, &[reason]).map(drop),
    };
    promise(cx, args.get(0))?.then_native(cx, &CALL, [args.get(1), args.get(2)]);
    Ok(Value::UNDEFINED)
}
