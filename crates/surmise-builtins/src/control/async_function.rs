//! Async functions: <https://tc39.es/ecma262/#sec-async-function-objects>
//!
//! A suspended call needs no record of its own. The reaction that will resume it holds its closure and its state,
//! and the state holds its promise.

use surmise_vm::bytecode::coroutine::{PROMISE_SLOT, ResumeMode, Status};
use surmise_vm::member::to_string_tag;
use surmise_vm::{Attributes, Builtin, BuiltinId, Closure, Context, Environment, JsResult, Value};

use super::awaiting::Waiter;
use super::coroutine::Coroutine;
use super::promise::{Handlers, Promise, await_value};
use crate::fundamental::create_dynamic_function;

pub static ASYNC_FUNCTION: Builtin = Builtin {
    members: &[to_string_tag("AsyncFunction")],
    parent: BuiltinId::Function,
    constructor_link: Some(Attributes::CONFIGURABLE),
    ..Builtin::class(BuiltinId::AsyncFunction, "AsyncFunction", 1, |cx, _, args| {
        create_dynamic_function(cx, args, BuiltinId::AsyncFunction)
    })
};

/// For a function that settles itself.
static RESUME: Handlers = Handlers {
    fulfilled: |cx, values| resume(cx, ResumeMode::Next, values),
    rejected: |cx, values| resume(cx, ResumeMode::Throw, values),
};

/// For a module, or a function in a debugger's copy.
static DRIVE: Handlers = Handlers {
    fulfilled: |cx, values| drive_in_job(cx, ResumeMode::Next, values),
    rejected: |cx, values| drive_in_job(cx, ResumeMode::Throw, values),
};

#[inline(always)]
fn captured(closure: Value, state: Value) -> (Coroutine, Promise) {
    let (closure, state) = closure.cast::<Closure>().zip(state.cast()).expect("the captures are a coroutine");
    (Coroutine { closure, state }, Promise::captured(state.get(PROMISE_SLOT)))
}

pub fn await_in_function(cx: &Context, closure: Closure, state: Environment, value: Value) -> JsResult<Value> {
    if state.get(PROMISE_SLOT).is_undefined() {
        state.set(cx, PROMISE_SLOT, Promise::new(cx).into());
    }
    await_value(cx, value, &RESUME, [closure.into(), state.into()])?;
    Ok(state.get(PROMISE_SLOT))
}

pub fn settle_async(cx: &Context, promise: Value, value: Value, is_rejection: bool) -> JsResult<Value> {
    if promise.is_undefined() && !is_rejection && !value.is_object() {
        return Ok(Promise::fulfilled(cx, value).into());
    }
    let promise = Promise::from_value(promise).unwrap_or_else(|| Promise::new(cx));
    promise.complete(cx, if is_rejection { Err(value) } else { Ok(value) })?;
    Ok(promise.into())
}

#[inline(always)]
fn resume(cx: &Context, mode: ResumeMode, [sent, closure, state]: [Value; 3]) -> JsResult<()> {
    let (coroutine, promise) = captured(closure, state);
    // The function throws only if the stack has no room for it.
    if let Err(reason) = cx.catch(cx.run_job_for(promise.into(), || coroutine.enter(cx, mode, sent)))? {
        promise.reject(cx, reason);
    }
    Ok(())
}

/// Runs the body up to its first `await`, and gives the promise of its result.
pub fn start_async(cx: &Context, closure: Closure, state: Environment) -> JsResult<Value> {
    let promise = Promise::new(cx);
    state.set(cx, PROMISE_SLOT, promise.into());
    drive(cx, Coroutine { closure, state }, promise, (ResumeMode::Next, Value::UNDEFINED))?;
    Ok(promise.into())
}

fn drive_in_job(cx: &Context, mode: ResumeMode, [sent, closure, state]: [Value; 3]) -> JsResult<()> {
    let (coroutine, promise) = captured(closure, state);
    let realm = coroutine.closure.code().realm();
    cx.run_job_for(promise.into(), || cx.in_realm(realm, || drive(cx, coroutine, promise, (mode, sent))))
}

fn drive(cx: &Context, coroutine: Coroutine, promise: Promise, input: (ResumeMode, Value)) -> JsResult<()> {
    let captures = [coroutine.closure.into(), coroutine.state.into()];
    match cx.catch(coroutine.resume_async(cx, input, &DRIVE, captures))? {
        Ok((Status::Await, _)) => Ok(()),
        outcome => promise.complete(cx, outcome.map(|(_, value)| value)),
    }
}

pub(super) fn waiter(handlers: &Handlers, [closure, state]: [Value; 2]) -> Option<Waiter> {
    if !std::ptr::eq(handlers, &RESUME) && !std::ptr::eq(handlers, &DRIVE) {
        return None;
    }
    let (coroutine, promise) = captured(closure, state);
    Some((coroutine.awaiting_entry(), promise.into()))
}
