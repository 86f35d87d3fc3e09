//! Generators: <https://tc39.es/ecma262/#sec-generator-objects>

use surmise_vm::bytecode::coroutine::{ResumeMode, STATUS_SLOT, Status};
use surmise_vm::member::{computed, method, to_string_tag};
use surmise_vm::{Attributes, Builtin, BuiltinId, Context, Form, Generator, JsResult, SelfHosted, Serves, Value};

use super::coroutine::Coroutine;
use crate::fundamental::create_dynamic_function;

pub static GENERATOR_FUNCTION: Builtin = Builtin {
    members: &[
        computed("prototype", |cx| cx.prototype(BuiltinId::Generator).into()).with(Attributes::CONFIGURABLE),
        to_string_tag("GeneratorFunction"),
    ],
    parent: BuiltinId::Function,
    constructor_link: Some(Attributes::CONFIGURABLE),
    ..Builtin::class(BuiltinId::GeneratorFunction, "GeneratorFunction", 1, |cx, _, args| {
        create_dynamic_function(cx, args, BuiltinId::GeneratorFunction)
    })
};

pub static GENERATOR: Builtin = Builtin {
    members: &[
        computed("constructor", |cx| cx.prototype(BuiltinId::GeneratorFunction).into()).with(Attributes::CONFIGURABLE),
        method("next", 1, |cx, this, args| send(cx, this, ResumeMode::Next, args.get(0))).fast(Form::Iterator {
            step,
            leaf: None,
            self_hosted: Some(&NEXT),
        }),
        method("return", 1, |cx, this, args| send(cx, this, ResumeMode::Return, args.get(0))),
        method("throw", 1, |cx, this, args| send(cx, this, ResumeMode::Throw, args.get(0))),
        to_string_tag("Generator"),
    ],
    parent: BuiltinId::Iterator,
    ..Builtin::object(BuiltinId::Generator, "Generator", &[])
};

/// What [`send`] does for `next`, with this parameter list and this value to send.
macro_rules! next {
    ($parameters:literal, $sent:literal) => {
        concat!(
            "function next(",
            $parameters,
            ") {
                const state = $stateOf(this);
                let value;
                try {
                    value = $resume(state, ",
            $sent,
            ");
                } catch (error) {
                    $markDone(state);
                    $releaseIfDone(state);
                    throw error;
                }
                if ($passesResultOn(state)) return value;
                $releaseIfDone(state);
                return { value, done: $isDone(state) };
            }"
        )
    };
}

static NEXT: SelfHosted = SelfHosted {
    source: next!("", "undefined"),
    argument_count: 0,
    serves: Serves::Generator,
    alternative: Some(&SelfHosted {
        source: next!("sent", "sent"),
        argument_count: 1,
        serves: Serves::Generator,
        alternative: None,
    }),
};

#[inline(always)]
fn resume(cx: &Context, this: Value, mode: ResumeMode, sent: Value) -> JsResult<(Status, Value)> {
    let method = match mode {
        ResumeMode::Next => "[Generator].prototype.next",
        ResumeMode::Throw => "[Generator].prototype.throw",
        ResumeMode::Return => "[Generator].prototype.return",
    };
    let generator = this.receiver::<Generator>(cx, method)?;
    let Some(closure) = generator.closure() else {
        return match mode {
            ResumeMode::Next => Ok((Status::Done, Value::UNDEFINED)),
            ResumeMode::Throw => Err(cx.throw(sent)),
            ResumeMode::Return => Ok((Status::Done, sent)),
        };
    };
    if generator.is_running() {
        return Err(cx.type_error("Generator is already running"));
    }
    let state = generator.state;
    state.set(cx, STATUS_SLOT, Value::int(Status::Running as i32));
    let result = Coroutine { closure, state }.resume(cx, mode, sent);
    if matches!(result, Ok((Status::Done, _))) || result.is_err() && cx.termination().is_none() {
        state.set(cx, STATUS_SLOT, Value::int(Status::Done as i32));
        Generator::release_if_done(cx, state);
    }
    result
}

fn send(cx: &Context, this: Value, mode: ResumeMode, sent: Value) -> JsResult<Value> {
    Ok(match resume(cx, this, mode, sent)? {
        (Status::YieldResult, result) => result,
        (status, value) => cx.iterator_result(value, status == Status::Done),
    })
}

fn step(cx: &Context, this: Value) -> JsResult<Option<Value>> {
    match resume(cx, this, ResumeMode::Next, Value::UNDEFINED)? {
        (Status::Done, _) => Ok(None),
        (Status::YieldResult, result) if result.get(cx, cx.names.done)?.to_boolean() => Ok(None),
        (Status::YieldResult, result) => result.get(cx, cx.names.value).map(Some),
        (_, value) => Ok(Some(value)),
    }
}
