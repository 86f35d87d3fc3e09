//! Async generators: <https://tc39.es/ecma262/#sec-asyncgenerator-objects>
//!
//! Calls of `next`, `throw` and `return` join a queue, and are answered in order.

use std::cell::Cell;

use surmise_vm::bytecode::coroutine::{ResumeMode, Status};
use surmise_vm::member::{computed, method, to_string_tag};
use surmise_vm::{
    Attributes, Boxed, Builtin, BuiltinId, Closure, Context, Environment, GcCell, Instance, JsResult, List, NativeData,
    Trace, Value,
};

use super::awaiting::Waiter;
use super::coroutine::Coroutine;
use super::promise::{Handlers, Promise, await_value};
use crate::fundamental::create_dynamic_function;

pub static ASYNC_GENERATOR_FUNCTION: Builtin = Builtin {
    members: &[
        computed("prototype", |cx| cx.prototype(BuiltinId::AsyncGenerator).into()).with(Attributes::CONFIGURABLE),
        to_string_tag("AsyncGeneratorFunction"),
    ],
    parent: BuiltinId::Function,
    constructor_link: Some(Attributes::CONFIGURABLE),
    ..Builtin::class(BuiltinId::AsyncGeneratorFunction, "AsyncGeneratorFunction", 1, |cx, _, args| {
        create_dynamic_function(cx, args, BuiltinId::AsyncGeneratorFunction)
    })
};

pub static ASYNC_GENERATOR: Builtin = Builtin {
    members: &[
        computed("constructor", |cx| cx.prototype(BuiltinId::AsyncGeneratorFunction).into())
            .with(Attributes::CONFIGURABLE),
        method("next", 1, |cx, this, args| request(cx, this, "next", ResumeMode::Next, args.get(0))),
        method("return", 1, |cx, this, args| request(cx, this, "return", ResumeMode::Return, args.get(0))),
        method("throw", 1, |cx, this, args| request(cx, this, "throw", ResumeMode::Throw, args.get(0))),
        to_string_tag("AsyncGenerator"),
    ],
    parent: BuiltinId::AsyncIterator,
    ..Builtin::object(BuiltinId::AsyncGenerator, "AsyncGenerator", &[])
};

#[derive(Clone, Copy, Trace)]
struct Request {
    mode: ResumeMode,
    value: Value,
    promise: Promise,
}

#[derive(Trace)]
struct AsyncGenerator {
    /// `None` once it has finished.
    coroutine: GcCell<Option<Coroutine>>,
    has_started: Cell<bool>,
    /// The request being served. It stays here until it has been answered, which may run scripts.
    current: GcCell<Option<Request>>,
    waiting: GcCell<Option<List<Boxed<Request>>>>,
}

impl NativeData for AsyncGenerator {
    const NAME: &'static str = "AsyncGenerator";
}

type Generator = Instance<AsyncGenerator>;

/// After an `await` in the body.
static RESUME: Handlers = Handlers {
    fulfilled: |cx, [value, generator, _]| resume(cx, captured(generator), (ResumeMode::Next, value)),
    rejected: |cx, [reason, generator, _]| resume(cx, captured(generator), (ResumeMode::Throw, reason)),
};

/// After the value given to `return` has settled, when the body has finished.
static RETURN: Handlers = Handlers {
    fulfilled: |cx, [value, generator, _]| finish_return(cx, captured(generator), Ok((value, true))),
    rejected: |cx, [reason, generator, _]| finish_return(cx, captured(generator), Err(reason)),
};

fn captured(generator: Value) -> Generator {
    generator.downcast().expect("the capture is an async generator")
}

/// The promise of the request that is being served.
fn recipient(generator: Generator) -> Value {
    generator.current.get().map_or(Value::UNDEFINED, |request| request.promise.into())
}

fn resume(cx: &Context, generator: Generator, input: (ResumeMode, Value)) -> JsResult<()> {
    cx.run_job_for(recipient(generator), || serve(cx, generator, input))
}

pub(super) fn waiter(handlers: &Handlers, [generator, _]: [Value; 2]) -> Option<Waiter> {
    let generator = std::ptr::eq(handlers, &RESUME).then(|| captured(generator))?;
    Some((generator.coroutine.get()?.awaiting_entry(), recipient(generator)))
}

pub fn start_async_generator(cx: &Context, closure: Closure, state: Environment) -> JsResult<Value> {
    let coroutine = Coroutine { closure, state };
    let prototype = coroutine.instance_prototype(cx, BuiltinId::AsyncGenerator)?;
    let generator = AsyncGenerator {
        coroutine: GcCell::new(Some(coroutine)),
        has_started: Cell::new(false),
        current: GcCell::new(None),
        waiting: GcCell::new(None),
    };
    Ok(Instance::new(cx, prototype, generator).into())
}

fn request(cx: &Context, this: Value, name: &str, mode: ResumeMode, value: Value) -> JsResult<Value> {
    let Some(generator) = this.downcast::<AsyncGenerator>() else {
        let thrown = cx.incompatible_receiver(&format!("[AsyncGenerator].prototype.{name}"), this);
        return Promise::from_result(cx, Err(thrown)).map(Value::from);
    };
    let request = Request { mode, value, promise: Promise::new(cx) };
    if generator.current.get().is_some() {
        let waiting = generator.waiting.get().unwrap_or_else(|| List::new(cx));
        generator.waiting.set(cx, generator, Some(waiting));
        waiting.push(cx, Boxed::new(cx, request))?;
    } else {
        if !generator.has_started.replace(true) && mode != ResumeMode::Next {
            generator.coroutine.set(cx, generator, None);
        }
        generator.current.set(cx, generator, Some(request));
        serve(cx, generator, (mode, value))?;
    }
    Ok(request.promise.into())
}

/// Goes on with the current request and those behind it, until one has to wait.
fn serve(cx: &Context, generator: Generator, mut input: (ResumeMode, Value)) -> JsResult<()> {
    let captures = [generator.into(), Value::UNDEFINED];
    loop {
        let outcome = match (generator.coroutine.get(), input) {
            (Some(coroutine), _) => match cx.catch(coroutine.resume_async(cx, input, &RESUME, captures))? {
                Ok((Status::Await, _)) => return Ok(()),
                Ok((Status::Yield | Status::YieldResult, value)) => Ok((value, false)),
                finished => {
                    generator.coroutine.set(cx, generator, None);
                    finished.map(|(_, value)| (value, true))
                }
            },
            (None, (ResumeMode::Next, _)) => Ok((Value::UNDEFINED, true)),
            (None, (ResumeMode::Throw, reason)) => Err(reason),
            (None, (ResumeMode::Return, value)) => match cx.catch(await_value(cx, value, &RETURN, captures))? {
                Ok(()) => return Ok(()),
                Err(reason) => Err(reason),
            },
        };
        let Some(next) = answer(cx, generator, outcome)? else { return Ok(()) };
        input = (next.mode, next.value);
    }
}

fn finish_return(cx: &Context, generator: Generator, outcome: Result<(Value, bool), Value>) -> JsResult<()> {
    answer(cx, generator, outcome)?.map_or(Ok(()), |next| serve(cx, generator, (next.mode, next.value)))
}

/// Settles the current request with a value and whether it is the last, or with a reason. Gives the next request.
fn answer(cx: &Context, generator: Generator, outcome: Result<(Value, bool), Value>) -> JsResult<Option<Request>> {
    if let Some(request) = generator.current.get() {
        request.promise.complete(cx, outcome.map(|(value, done)| cx.iterator_result(value, done)))?;
    }
    let next = generator.waiting.get().and_then(List::pop_front).map(|request| *request);
    generator.current.set(cx, generator, next);
    Ok(next)
}
