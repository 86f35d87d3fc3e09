//! The methods of promises.

use surmise_vm::{Args, BuiltinId, Context, Form, JsResult, Method, NativeFunction, Value, leaf};

use super::{Capability, Promise, originals, promise_resolve};

pub const THEN: Form = leaf!(Subscribes, |cx, this, on_fulfilled, on_rejected| -> Option<Value> {
    Some(originals::known_untouched(cx, this)?.derive(cx, on_fulfilled, on_rejected))
});

pub const CATCH: Form = leaf!(Subscribes, |cx, this, on_rejected| -> Option<Value> {
    Some(originals::known_untouched(cx, this)?.derive(cx, Value::UNDEFINED, on_rejected))
});

impl Promise {
    /// `then`, for a promise that is [untouched](originals::untouched).
    #[inline(always)]
    fn derive(self, cx: &Context, on_fulfilled: Value, on_rejected: Value) -> Value {
        let target = Promise::new(cx);
        self.then(cx, on_fulfilled, on_rejected, Capability::Own(target));
        target.into()
    }
}

/// Invoke of `then`.
fn invoke_then(cx: &Context, this: Value, handlers: [Value; 2]) -> JsResult<Value> {
    match originals::untouched(cx, this) {
        Some(promise) => Ok(promise.derive(cx, handlers[0], handlers[1])),
        None => this.invoke(cx, cx.names.then, &handlers),
    }
}

pub fn then(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    if let Some(promise) = originals::untouched(cx, this) {
        return Ok(promise.derive(cx, args.get(0), args.get(1)));
    }
    let promise = Promise(this.receiver(cx, "Promise.prototype.then")?);
    let target = Capability::new(cx, promise.object().species_constructor(cx, BuiltinId::Promise)?.into())?;
    promise.then(cx, args.get(0), args.get(1), target);
    Ok(target.promise())
}

pub fn catch(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    invoke_then(cx, this, [Value::UNDEFINED, args.get(0)])
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.finally>
pub fn finally(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    static RETURN: Method = Method::new("", 0, |_, _, args| Ok(args.capture(0)));
    static THROW: Method = Method::new("", 0, |cx, _, args| Err(cx.throw(args.capture(0))));
    static AFTER_VALUE: Method = Method::new("", 1, |cx, _, args| clean_up(cx, args, &RETURN));
    static AFTER_REASON: Method = Method::new("", 1, |cx, _, args| clean_up(cx, args, &THROW));

    let species = match originals::untouched(cx, this) {
        Some(_) => cx.constructor(BuiltinId::Promise),
        None => this.require_object(cx, "Promise.prototype.finally")?.species_constructor(cx, BuiltinId::Promise)?,
    };
    let callback = args.get(0);
    let handlers = [&AFTER_VALUE, &AFTER_REASON].map(|handler| match callback.is_callable() {
        true => NativeFunction::create(cx, handler, &[callback, species.into()]).into(),
        false => callback,
    });
    invoke_then(cx, this, handlers)
}

/// Runs the callback of `finally`, waits for its result, and then has `repeat` restore the first outcome.
fn clean_up(cx: &Context, args: &Args, repeat: &'static Method) -> JsResult<Value> {
    let result = args.capture(0).call(cx, Value::UNDEFINED, &[])?;
    let promise = promise_resolve(cx, args.capture(1).to_constructor(cx)?, result)?;
    let repeat = NativeFunction::create(cx, repeat, &[args.get(0)]).into();
    match originals::untouched(cx, promise) {
        Some(promise) => Ok(promise.derive(cx, repeat, Value::UNDEFINED)),
        None => promise.invoke(cx, cx.names.then, &[repeat]),
    }
}
