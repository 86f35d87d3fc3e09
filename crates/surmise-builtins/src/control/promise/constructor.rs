//! `Promise`, and the statics that make a single promise.

use surmise_vm::member::{method, species, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, Instance, JsResult, RecordLayout, Value};

use super::capability::Functions;
use super::combinators::{Combinator, combine};
use super::{Capability, Promise, Slots, promise_resolve, prototype};

pub static PROMISE: Builtin = Builtin {
    statics: &[
        method("all", 1, |cx, this, args| combine(cx, this, args.get(0), Combinator::All)),
        method("allSettled", 1, |cx, this, args| combine(cx, this, args.get(0), Combinator::AllSettled)),
        method("any", 1, |cx, this, args| combine(cx, this, args.get(0), Combinator::Any)),
        method("resolve", 1, resolve).fast(surmise_vm::leaf!(Allocates, |cx, this, value| -> Option<Value> {
            super::originals::resolve_plainly(cx, this, value).map(Value::from)
        })),
        method("withResolvers", 0, with_resolvers),
        method("race", 1, |cx, this, args| combine(cx, this, args.get(0), Combinator::Race)),
        method("reject", 1, reject),
        method("try", 1, attempt),
        species(),
    ],
    members: &[
        method("then", 2, prototype::then).fast(prototype::THEN),
        method("catch", 1, prototype::catch).fast(prototype::CATCH),
        method("finally", 1, prototype::finally),
        to_string_tag("Promise"),
    ],
    ..Builtin::class(BuiltinId::Promise, "Promise", 1, construct)
};

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (new_target, executor) = (args.require_new(cx)?, args.get(0));
    if !executor.is_callable() {
        return Err(cx.type_error(format!("Promise resolver {} is not a function", executor.describe(cx))));
    }
    let promise = match new_target == args.callee.object() {
        true => Promise::new(cx),
        false => Promise(Instance::new(cx, args.instance_prototype(cx, BuiltinId::Promise)?, Slots::pending())),
    };
    promise.run_executor(cx, executor, Value::UNDEFINED)?;
    Ok(promise.into())
}

pub(super) fn resolve(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    promise_resolve(cx, this.require_object(cx, "Promise.resolve")?, args.get(0))
}

fn reject(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let capability = Capability::new(cx, this)?;
    if let Some(debugger) = cx.debugger() {
        debugger.promise_rejected(cx, capability.promise(), args.get(0))?;
    }
    capability.complete(cx, Err(args.get(0)))?;
    Ok(capability.promise())
}

/// <https://tc39.es/ecma262/#sec-promise.try>
fn attempt(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let capability = Capability::new(cx, this)?;
    capability.complete(cx, cx.catch(args.get(0).call(cx, Value::UNDEFINED, args.rest(1)))?)?;
    Ok(capability.promise())
}

fn with_resolvers(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    static RESOLVERS: RecordLayout = RecordLayout(&["promise", "resolve", "reject"]);
    let Functions { promise, resolve, reject } = Functions::new(cx, this)?;
    Ok(cx.record(&RESOLVERS, &[promise, resolve, reject]).into())
}
