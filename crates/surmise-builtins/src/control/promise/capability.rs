//! The right to settle a promise, of this class or of any other.

use surmise_vm::{Args, Boxed, BuiltinId, Context, JsResult, Method, NativeFunction, Object, Trace, Value};

use super::{Promise, originals};

/// A promise of any class, with the functions that settle it.
#[derive(Trace)]
pub struct Functions {
    pub promise: Value,
    pub resolve: Value,
    pub reject: Value,
}

/// <https://tc39.es/ecma262/#sec-promisecapability-records>
#[derive(Clone, Copy)]
pub enum Capability {
    /// A plain promise whose resolving functions were never made, to be settled at most once.
    Own(Promise),
    Functions(Boxed<Functions>),
}

impl From<Capability> for Value {
    #[inline]
    fn from(capability: Capability) -> Value {
        match capability {
            Capability::Own(promise) => promise.into(),
            Capability::Functions(functions) => functions.into(),
        }
    }
}

impl Capability {
    /// NewPromiseCapability.
    pub fn new(cx: &Context, constructor: Value) -> JsResult<Capability> {
        if constructor == cx.constructor(BuiltinId::Promise).into() {
            return Ok(Capability::Own(Promise::new(cx)));
        }
        Ok(Capability::Functions(Boxed::new(cx, Functions::new(cx, constructor)?)))
    }

    #[inline]
    pub(super) fn captured(value: Value) -> Capability {
        Boxed::from_value(value).map_or_else(|| Capability::Own(Promise::captured(value)), Capability::Functions)
    }

    pub fn promise(self) -> Value {
        match self {
            Capability::Own(promise) => promise.into(),
            Capability::Functions(functions) => functions.promise,
        }
    }

    /// Resolves with a value, or rejects with a reason.
    #[inline]
    pub fn complete(self, cx: &Context, outcome: Result<Value, Value>) -> JsResult<()> {
        match self {
            Capability::Own(promise) => promise.complete(cx, outcome),
            Capability::Functions(functions) => functions.complete(cx, outcome).map(drop),
        }
    }
}

impl Functions {
    /// NewPromiseCapability, for callers that hand the functions to scripts.
    pub fn new(cx: &Context, constructor: Value) -> JsResult<Functions> {
        if constructor == cx.constructor(BuiltinId::Promise).into() {
            let promise = Promise::new(cx);
            let [resolve, reject] = promise.resolving_functions(cx);
            return Ok(Functions { promise: promise.into(), resolve, reject });
        }
        static EXECUTOR: Method = Method::new("", 2, record_functions);
        let executor = NativeFunction::create(cx, &EXECUTOR, &[]);
        let promise = constructor.to_constructor(cx)?.construct(cx, &[executor.into()], None)?.into();
        match executor.downcast::<NativeFunction>().map(|executor| executor.captures.each_ref().map(|it| it.get())) {
            Some([resolve, reject]) if resolve.is_callable() && reject.is_callable() => {
                Ok(Functions { promise, resolve, reject })
            }
            _ => Err(cx.type_error("Promise resolve or reject function is not callable")),
        }
    }

    /// Calls `resolve` or `reject`, and gives what that returned.
    pub fn complete(&self, cx: &Context, outcome: Result<Value, Value>) -> JsResult<Value> {
        match outcome {
            Ok(value) => self.resolve.call(cx, Value::UNDEFINED, &[value]),
            Err(reason) => self.reject.call(cx, Value::UNDEFINED, &[reason]),
        }
    }
}

fn record_functions(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if !args.capture(0).is_undefined() || !args.capture(1).is_undefined() {
        return Err(cx.type_error("Promise executor has already been invoked with non-undefined arguments"));
    }
    for (index, capture) in args.callee.captures.iter().enumerate() {
        capture.set(cx, args.callee, args.get(index));
    }
    Ok(Value::UNDEFINED)
}

impl Promise {
    /// A `resolve` and a `reject`, of which only the first call counts.
    pub fn resolving_functions(self, cx: &Context) -> [Value; 2] {
        static RESOLVE: Method = Method::new("", 1, |cx, _, args| settle_once(cx, args.callee.into(), Ok(args.get(0))));
        static REJECT: Method = Method::new("", 1, |cx, _, args| settle_once(cx, args.capture(0), Err(args.get(0))));
        let resolve = NativeFunction::create(cx, &RESOLVE, &[self.into()]).into();
        [resolve, NativeFunction::create(cx, &REJECT, &[resolve]).into()]
    }

    /// Calls `executor` with new resolving functions. What it throws is a rejection.
    pub(super) fn run_executor(self, cx: &Context, executor: Value, this: Value) -> JsResult<()> {
        let functions = self.resolving_functions(cx);
        match cx.catch(executor.call(cx, this, &functions))? {
            Ok(_) => Ok(()),
            Err(reason) => settle_once(cx, functions[0], Err(reason)).map(drop),
        }
    }

    /// PromiseResolve with the current realm's `Promise`.
    #[inline(always)]
    pub fn coerce(cx: &Context, value: Value) -> JsResult<Promise> {
        originals::known_untouched(cx, value).map_or_else(|| Promise::coerce_slowly(cx, value), Ok)
    }

    #[inline(never)]
    fn coerce_slowly(cx: &Context, value: Value) -> JsResult<Promise> {
        match originals::untouched(cx, value) {
            Some(promise) => Ok(promise),
            None => promise_resolve(cx, cx.constructor(BuiltinId::Promise), value).map(Promise::captured),
        }
    }
}

/// Whether either of a pair from [`Promise::resolving_functions`] has been called, given its `resolve`.
pub(super) fn was_called(resolve: Value) -> bool {
    resolve.downcast::<NativeFunction>().is_some_and(|resolve| resolve.captures[0].get().is_undefined())
}

/// The promise of such a `resolve`, until then.
pub(super) fn unsettled(resolve: Value) -> Option<Value> {
    resolve.downcast::<NativeFunction>()?.captures[0].get().defined()
}

/// The `resolve` function holds the promise for both of the pair, until either is called.
fn settle_once(cx: &Context, resolve: Value, outcome: Result<Value, Value>) -> JsResult<Value> {
    if let Some(resolve) = resolve.downcast::<NativeFunction>()
        && let Some(promise) = Promise::from_value(resolve.captures[0].get())
    {
        resolve.captures[0].set(cx, resolve, Value::UNDEFINED);
        if let (Err(reason), Some(debugger)) = (outcome, cx.debugger()) {
            debugger.promise_rejected(cx, promise.into(), reason)?;
        }
        promise.complete(cx, outcome)?;
    }
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-promise-resolve>
pub fn promise_resolve(cx: &Context, constructor: Object, value: Value) -> JsResult<Value> {
    if let Some(promise) = originals::untouched(cx, value).filter(|_| constructor == cx.constructor(BuiltinId::Promise))
    {
        return Ok(promise.into());
    }
    if Promise::from_value(value).is_some() && value.get(cx, cx.names.constructor)? == constructor.into() {
        return Ok(value);
    }
    if !value.is_object() && constructor == cx.constructor(BuiltinId::Promise) {
        return Ok(Promise::fulfilled(cx, value).into());
    }
    let capability = Capability::new(cx, constructor.into())?;
    capability.complete(cx, Ok(value))?;
    Ok(capability.promise())
}
