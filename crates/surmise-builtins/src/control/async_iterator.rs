//! What all async iterators inherit, and the wrapper that makes a synchronous iterator look like one.

use surmise_vm::bytecode::coroutine::ResumeMode;
use surmise_vm::member::method;
use surmise_vm::{Args, Builtin, BuiltinId, Context, Instance, IteratorRecord, JsResult, NativeData, Trace, Value};

use super::promise::{Handlers, Promise, await_value};

pub static ASYNC_ITERATOR: Builtin = Builtin::object(
    BuiltinId::AsyncIterator,
    "AsyncIterator",
    &[
        method("@@asyncIterator", 0, |_, this, _| Ok(this)).intrinsic(surmise_vm::Intrinsic::ReturnThis),
        method("@@asyncDispose", 0, dispose),
    ],
);

pub static ASYNC_FROM_SYNC_ITERATOR: Builtin = Builtin {
    members: &[
        method("next", 1, |cx, this, args| forward(cx, this, ResumeMode::Next, args)),
        method("return", 1, |cx, this, args| forward(cx, this, ResumeMode::Return, args)),
        method("throw", 1, |cx, this, args| forward(cx, this, ResumeMode::Throw, args)),
    ],
    parent: BuiltinId::AsyncIterator,
    ..Builtin::object(BuiltinId::AsyncFromSyncIterator, "Async-from-Sync Iterator", &[])
};

/// A new promise, which `start` arranges to settle. What `start` throws is a rejection.
fn promising(cx: &Context, start: impl FnOnce(Promise) -> JsResult<()>) -> JsResult<Value> {
    let promise = Promise::new(cx);
    if let Err(reason) = cx.catch(start(promise))? {
        promise.reject(cx, reason);
    }
    Ok(promise.into())
}

fn dispose(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    static CLOSED: Handlers = Handlers {
        fulfilled: |cx, [_, promise, _]| Promise::captured(promise).resolve(cx, Value::UNDEFINED),
        rejected: |cx, [reason, promise, _]| Promise::captured(promise).complete(cx, Err(reason)),
    };
    promising(cx, |promise| match this.get_method(cx, cx.names.return_)? {
        Some(close) => await_value(cx, close.call(cx, this, &[])?, &CLOSED, [promise.into(), Value::UNDEFINED]),
        None => promise.resolve(cx, Value::UNDEFINED),
    })
}

/// <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>
#[derive(Trace)]
struct AsyncFromSync(IteratorRecord);

impl NativeData for AsyncFromSync {
    const NAME: &'static str = "Async-from-Sync Iterator";
}

pub fn async_from_sync_iterator(cx: &Context, iterator: Value, next: Value) -> Value {
    let record = IteratorRecord { iterator: iterator.as_object().expect("an iterator is an object"), next };
    Instance::new(cx, cx.prototype(BuiltinId::AsyncFromSyncIterator), AsyncFromSync(record)).into()
}

fn forward(cx: &Context, this: Value, mode: ResumeMode, args: &Args) -> JsResult<Value> {
    let record = this.receiver::<AsyncFromSync>(cx, AsyncFromSync::NAME)?.0;
    let iterator = record.iterator.value();
    promising(cx, |promise| {
        let method = match mode {
            ResumeMode::Next => record.next,
            ResumeMode::Return => match iterator.get_method(cx, cx.names.return_)? {
                Some(method) => method.into(),
                None => return promise.resolve(cx, cx.iterator_result(args.get(0), true)),
            },
            ResumeMode::Throw => match iterator.get_method(cx, cx.names.throw)? {
                Some(method) => method.into(),
                None => {
                    record.close(cx)?;
                    return Err(cx.type_error("The iterator does not provide a 'throw' method"));
                }
            },
        };
        let result = method.call(cx, iterator, &args.values[..args.len().min(1)])?;
        if !result.is_object() {
            return Err(cx.type_error(format!("Iterator result {} is not an object", result.describe(cx))));
        }
        let done = result.get(cx, cx.names.done)?.to_boolean();
        let value = result.get(cx, cx.names.value)?;
        let progress = if done || mode == ResumeMode::Return { done.into() } else { this };
        let awaited = await_value(cx, value, &UNWRAP, [promise.into(), progress]);
        close_on_error(cx, progress, awaited)
    })
}

/// The second capture is the result's `done`; or the wrapper, for an open iterator that a rejection must close.
static UNWRAP: Handlers = Handlers {
    fulfilled: |cx, [value, promise, progress]| {
        Promise::captured(promise).resolve(cx, cx.iterator_result(value, progress == Value::TRUE))
    },
    rejected: |cx, [reason, promise, progress]| {
        Promise::captured(promise).complete(cx, cx.catch(close_on_error(cx, progress, Err(cx.throw(reason))))?)
    },
};

fn close_on_error<T>(cx: &Context, progress: Value, result: JsResult<T>) -> JsResult<T> {
    match progress.downcast::<AsyncFromSync>() {
        Some(wrapper) => wrapper.0.close_on_error(cx, result),
        None => result,
    }
}
