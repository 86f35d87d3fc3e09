//! `DisposableStack` and `AsyncDisposableStack`, which share all but the waiting.

use std::cell::Cell;

use surmise_vm::member::{alias, getter, method, to_string_tag};
use surmise_vm::{
    Args, Attributes, Boxed, Builtin, BuiltinId, Context, GcCell, Instance, JsResult, List, NativeData, Object, Trace,
    Value,
};

use super::promise::{Handlers, Promise, await_value};

pub static DISPOSABLE_STACK: Builtin = Builtin {
    members: &[
        method("use", 1, Stack::<false>::use_resource),
        method("dispose", 0, dispose),
        method("adopt", 2, Stack::<false>::adopt),
        method("defer", 1, Stack::<false>::defer),
        method("move", 0, Stack::<false>::move_resources),
        getter("get disposed", Stack::<false>::disposed),
        alias("@@dispose", "dispose"),
        to_string_tag(Stack::<false>::NAME),
    ],
    ..Builtin::class(Stack::<false>::ID, Stack::<false>::NAME, 0, Stack::<false>::construct)
};

pub static ASYNC_DISPOSABLE_STACK: Builtin = Builtin {
    members: &[
        method("use", 1, Stack::<true>::use_resource),
        method("disposeAsync", 0, dispose_async),
        method("adopt", 2, Stack::<true>::adopt),
        method("defer", 1, Stack::<true>::defer),
        method("move", 0, Stack::<true>::move_resources),
        getter("get disposed", Stack::<true>::disposed),
        alias("@@asyncDispose", "disposeAsync"),
        to_string_tag(Stack::<true>::NAME),
    ],
    ..Builtin::class(Stack::<true>::ID, Stack::<true>::NAME, 0, Stack::<true>::construct)
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Method,
    /// The resource is the argument, not the receiver.
    Callback,
    /// A `Symbol.dispose` on an async stack: its outcome is delayed, but its result is not awaited.
    SyncMethod,
}

#[derive(Trace)]
struct Resource {
    value: Value,
    /// `None` for a nullish resource of an async stack.
    disposer: Option<Object>,
    style: Style,
}

impl Resource {
    /// Gives what an async stack has to await, or `None` if there was nothing to call.
    fn dispose(&self, cx: &Context) -> Option<JsResult<Value>> {
        self.disposer.map(|disposer| match self.style {
            Style::Method => disposer.call(cx, self.value, &[]),
            Style::Callback => disposer.call(cx, Value::UNDEFINED, &[self.value]),
            Style::SyncMethod => {
                Promise::from_result(cx, disposer.call(cx, self.value, &[]).map(|_| Value::UNDEFINED)).map(Value::from)
            }
        })
    }
}

type Resources = List<Boxed<Resource>>;

#[derive(Trace)]
struct Stack<const IS_ASYNC: bool> {
    resources: GcCell<Resources>,
    is_disposed: Cell<bool>,
}

impl NativeData for Stack<false> {
    const NAME: &'static str = "DisposableStack";
}

impl NativeData for Stack<true> {
    const NAME: &'static str = "AsyncDisposableStack";
}

impl<const IS_ASYNC: bool> Stack<IS_ASYNC>
where
    Self: NativeData,
{
    const ID: BuiltinId = if IS_ASYNC { BuiltinId::AsyncDisposableStack } else { BuiltinId::DisposableStack };

    fn create(cx: &Context, prototype: Object, resources: Resources) -> Value {
        Instance::new(cx, prototype, Self { resources: GcCell::new(resources), is_disposed: Cell::new(false) }).into()
    }

    fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
        args.require_new(cx)?;
        Ok(Self::create(cx, args.instance_prototype(cx, Self::ID)?, List::new(cx)))
    }

    fn receiver(cx: &Context, this: Value, args: &Args) -> JsResult<Instance<Self>> {
        let method = || format!("{}.prototype.{}", Self::NAME, args.callee.method.name);
        this.downcast().ok_or_else(|| cx.incompatible_receiver(&method(), this))
    }

    fn open_receiver(cx: &Context, this: Value, args: &Args) -> JsResult<Instance<Self>> {
        let stack = Self::receiver(cx, this, args)?;
        if stack.is_disposed.get() {
            let (class, method) = (Self::NAME, args.callee.method.name);
            return Err(cx.reference_error(format!("Cannot call {method} on an already-disposed {class}")));
        }
        Ok(stack)
    }

    fn disposed(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
        Ok(Self::receiver(cx, this, args)?.is_disposed.get().into())
    }

    fn use_resource(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
        let (resources, value) = (Self::open_receiver(cx, this, args)?.resources.get(), args.get(0));
        if !value.is_nullish() {
            let (disposer, style) = find_disposer(cx, value, IS_ASYNC)?;
            resources.push(cx, Boxed::new(cx, Resource { value, disposer: Some(disposer), style }))?;
        } else if IS_ASYNC {
            resources.push(cx, Boxed::new(cx, Resource { value, disposer: None, style: Style::Method }))?;
        }
        Ok(value)
    }

    fn adopt(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
        let resources = Self::open_receiver(cx, this, args)?.resources.get();
        let (value, disposer) = (args.get(0), Some(args.get(1).to_callable(cx)?));
        resources.push(cx, Boxed::new(cx, Resource { value, disposer, style: Style::Callback }))?;
        Ok(value)
    }

    fn defer(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
        let resources = Self::open_receiver(cx, this, args)?.resources.get();
        let (value, disposer) = (Value::UNDEFINED, Some(args.get(0).to_callable(cx)?));
        resources.push(cx, Boxed::new(cx, Resource { value, disposer, style: Style::Method }))?;
        Ok(value)
    }

    fn move_resources(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
        let resources = Self::take(cx, Self::open_receiver(cx, this, args)?);
        Ok(Self::create(cx, cx.prototype(Self::ID), resources))
    }

    /// Marks the stack as disposed, and gives what it held: nothing, after the first time.
    fn take(cx: &Context, stack: Instance<Self>) -> Resources {
        let resources = stack.resources.get();
        stack.resources.set(cx, stack, List::new(cx));
        if stack.is_disposed.replace(true) { List::new(cx) } else { resources }
    }
}

fn find_disposer(cx: &Context, value: Value, is_async: bool) -> JsResult<(Object, Style)> {
    if value.is_object() {
        if is_async && let Some(method) = value.get_method(cx, cx.symbols.async_dispose)? {
            return Ok((method, Style::Method));
        }
        if let Some(method) = value.get_method(cx, cx.symbols.dispose)? {
            return Ok((method, if is_async { Style::SyncMethod } else { Style::Method }));
        }
    }
    Err(cx.type_error(format!("{} is not disposable", value.describe(cx))))
}

/// The error to report when disposal throws `error` after `earlier`.
fn suppress(cx: &Context, earlier: Option<Value>, error: Value) -> Value {
    let Some(earlier) = earlier else { return error };
    let both = cx.create_error(cx.prototype(BuiltinId::SuppressedError), None, None);
    both.add_property(cx, cx.key("error"), error, Attributes::HIDDEN);
    both.add_property(cx, cx.key("suppressed"), earlier, Attributes::HIDDEN);
    both.into()
}

fn dispose(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let resources = Stack::take(cx, Stack::<false>::receiver(cx, this, args)?);
    let mut failure = None;
    while let Some(resource) = resources.pop() {
        if let Err(error) = cx.catch(resource.dispose(cx).transpose())? {
            failure = Some(suppress(cx, failure, error));
        }
    }
    failure.map_or(Ok(Value::UNDEFINED), |error| Err(cx.throw(error)))
}

/// A `disposeAsync` in progress.
#[derive(Trace)]
struct Disposal {
    resources: Resources,
    promise: Promise,
    has_awaited: Cell<bool>,
}

fn dispose_async(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let resources = match Stack::<true>::receiver(cx, this, args) {
        Ok(stack) => Stack::take(cx, stack),
        Err(thrown) => return Promise::from_result(cx, Err(thrown)).map(Value::from),
    };
    let promise = Promise::new(cx);
    let disposal = Boxed::new(cx, Disposal { resources, promise, has_awaited: Cell::new(false) });
    continue_disposal(cx, disposal.into(), None)?;
    Ok(promise.into())
}

fn continue_disposal(cx: &Context, capture: Value, mut failure: Option<Value>) -> JsResult<()> {
    /// The second capture is the failure so far, or the hole.
    static CONTINUE: Handlers = Handlers {
        fulfilled: |cx, [_, disposal, failure]| continue_disposal(cx, disposal, failure.present()),
        rejected: |cx, [error, disposal, failure]| {
            continue_disposal(cx, disposal, Some(suppress(cx, failure.present(), error)))
        },
    };
    let disposal = Boxed::<Disposal>::from_value(capture).expect("the capture is a disposal");
    let wait = |value, failure: Option<Value>| {
        disposal.has_awaited.set(true);
        await_value(cx, value, &CONTINUE, [capture, failure.unwrap_or(Value::HOLE)])
    };
    let mut owes_a_turn = false;
    while let Some(resource) = disposal.resources.pop() {
        let Some(result) = resource.dispose(cx) else {
            owes_a_turn = true;
            continue;
        };
        match cx.catch(result.and_then(|value| wait(value, failure)))? {
            Ok(()) => return Ok(()),
            Err(error) => failure = Some(suppress(cx, failure, error)),
        }
    }
    if owes_a_turn && !disposal.has_awaited.get() {
        return wait(Value::UNDEFINED, failure);
    }
    disposal.promise.complete(cx, failure.map_or(Ok(Value::UNDEFINED), Err))
}
