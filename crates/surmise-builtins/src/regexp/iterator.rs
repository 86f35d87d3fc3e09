//! The iterator that `matchAll` returns.

use std::cell::Cell;

use surmise_vm::member::{iterator_next, to_string_tag};
use surmise_vm::{Builtin, BuiltinId, Context, Instance, JsResult, JsString, NativeData, Object, Trace, Value};

use super::exec::call_exec;
use super::protocol::Mode;

#[derive(Trace)]
struct Matches {
    regexp: Object,
    subject: JsString,
    mode: Mode,
    done: Cell<bool>,
}

impl NativeData for Matches {
    const NAME: &'static str = "RegExp String Iterator";
}

pub(super) static ITERATOR: Builtin = Builtin {
    parent: BuiltinId::Iterator,
    ..Builtin::object(
        BuiltinId::RegExpStringIterator,
        Matches::NAME,
        &[iterator_next(step, None), to_string_tag(Matches::NAME)],
    )
};

pub(super) fn create(cx: &Context, regexp: Object, subject: JsString, mode: Mode) -> Value {
    let matches = Matches { regexp, subject, mode, done: Cell::new(false) };
    Instance::new(cx, cx.prototype(BuiltinId::RegExpStringIterator), matches).into()
}

fn step(cx: &Context, this: Value) -> JsResult<Option<Value>> {
    let matches = this.receiver::<Matches>(cx, "%RegExpStringIterator%.prototype.next")?;
    if matches.done.get() {
        return Ok(None);
    }
    let result = call_exec(cx, matches.regexp, matches.subject)?;
    match result {
        Some(result) if matches.mode.global => {
            _ = matches.mode.avoid_repeating(cx, matches.regexp, matches.subject, result)?
        }
        _ => matches.done.set(true),
    }
    Ok(result.map(Value::from))
}
