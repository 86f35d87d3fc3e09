//! Async functions: <https://tc39.es/ecma262/#sec-async-function-objects>
//!
//! A suspended call needs no record of its own. The reaction that will resume it holds its closure and its state,
//! and its promise waits in the state's slot for the sent value, which is idle until then.

use surmise_vm::bytecode::coroutine::{ResumeMode, SENT_SLOT, Status};
use surmise_vm::member::to_string_tag;
use surmise_vm::{Attributes, Builtin, BuiltinId, Closure, Context, Environment, JsResult, Value};

use super::awaiting::Waiter;
use super::coroutine::Coroutine;
use super::promise::{Handlers, Promise};
use crate::fundamental::create_dynamic_function;

pub static ASYNC_FUNCTION: Builtin = Builtin {
    members: &[to_string_tag("AsyncFunction")],
    parent: BuiltinId::Function,
    constructor_link: Some(Attributes::CONFIGURABLE),
    ..Builtin::class(BuiltinId::AsyncFunction, "AsyncFunction", 1, |cx, _, args| {
        create_dynamic_function(cx, args, BuiltinId::AsyncFunction)
    })
};

static RESUME: Handlers = Handlers {
    fulfilled: |cx, values| resume(cx, ResumeMode::Next, values),
    rejected: |cx, values| resume(cx, ResumeMode::Throw, values),
};

/// Runs the body up to its first `await`, and gives the promise of its result.
pub fn start_async(cx: &Context, closure: Closure, state: Environment) -> JsResult<Value> {
    let promise = Promise::new(cx);
    run(cx, Coroutine { closure, state }, promise, (ResumeMode::Next, Value::UNDEFINED))?;
    Ok(promise.into())
}

fn resume(cx: &Context, mode: ResumeMode, [sent, closure, state]: [Value; 3]) -> JsResult<()> {
    let (closure, state) = closure.cast::<Closure>().zip(state.cast()).expect("the captures are a coroutine");
    let coroutine = Coroutine { closure, state };
    let promise = Promise::captured(state.get(SENT_SLOT));
    cx.run_job_for(promise.into(), || cx.in_realm(closure.code().realm(), || run(cx, coroutine, promise, (mode, sent))))
}

pub(super) fn waiter(handlers: &Handlers, [closure, state]: [Value; 2]) -> Option<Waiter> {
    if !std::ptr::eq(handlers, &RESUME) {
        return None;
    }
    let coroutine = Coroutine { closure: closure.cast()?, state: state.cast()? };
    Some((coroutine.awaiting_entry(), coroutine.state.get(SENT_SLOT)))
}

fn run(cx: &Context, coroutine: Coroutine, promise: Promise, input: (ResumeMode, Value)) -> JsResult<()> {
    let captures = [coroutine.closure.into(), coroutine.state.into()];
    match cx.catch(coroutine.resume_async(cx, input, &RESUME, captures))? {
        Ok((Status::Await, _)) => {
            coroutine.state.set(cx, SENT_SLOT, promise.into());
            Ok(())
        }
        outcome => promise.complete(cx, outcome.map(|(_, value)| value)),
    }
}
