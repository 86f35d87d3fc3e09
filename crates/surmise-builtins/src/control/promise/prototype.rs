//! The methods of promises.

use surmise_vm::{Args, BuiltinId, Context, JsResult, Method, NativeFunction, Value};

use super::{Capability, Promise, originals, promise_resolve};

pub fn then(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let promise = Promise(this.receiver(cx, "Promise.prototype.then")?);
    let target = match originals::untouched(cx, this) {
        Some(_) => Capability::Own(Promise::new(cx)),
        None => Capability::new(cx, promise.object().species_constructor(cx, BuiltinId::Promise)?.into())?,
    };
    promise.then(cx, args.get(0), args.get(1), target);
    Ok(target.promise())
}

pub fn catch(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    this.invoke(cx, cx.names.then, &[Value::UNDEFINED, args.get(0)])
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.finally>
pub fn finally(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    static RETURN: Method = Method::new("", 0, |_, _, args| Ok(args.capture(0)));
    static THROW: Method = Method::new("", 0, |cx, _, args| Err(cx.throw(args.capture(0))));
    static AFTER_VALUE: Method = Method::new("", 1, |cx, _, args| clean_up(cx, args, &RETURN));
    static AFTER_REASON: Method = Method::new("", 1, |cx, _, args| clean_up(cx, args, &THROW));

    let species = this.require_object(cx, "Promise.prototype.finally")?.species_constructor(cx, BuiltinId::Promise)?;
    let callback = args.get(0);
    let handlers = [&AFTER_VALUE, &AFTER_REASON].map(|handler| match callback.is_callable() {
        true => NativeFunction::create(cx, handler, &[callback, species.into()]).into(),
        false => callback,
    });
    this.invoke(cx, cx.names.then, &handlers)
}

/// Runs the callback of `finally`, waits for its result, and then has `repeat` restore the first outcome.
fn clean_up(cx: &Context, args: &Args, repeat: &'static Method) -> JsResult<Value> {
    let result = args.capture(0).call(cx, Value::UNDEFINED, &[])?;
    let promise = promise_resolve(cx, args.capture(1).to_constructor(cx)?, result)?;
    promise.invoke(cx, cx.names.then, &[NativeFunction::create(cx, repeat, &[args.get(0)]).into()])
}
