//! Iteration over a string's code points.

use std::cell::Cell;

use surmise_vm::member::{iterator_next, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, Instance, JsResult, JsString, NativeData, Trace, Value};

use super::this_string;

#[derive(Trace)]
struct CodePoints {
    text: JsString,
    position: Cell<usize>,
}

impl NativeData for CodePoints {
    const NAME: &'static str = "String Iterator";
}

pub(super) static ITERATOR: Builtin = Builtin {
    parent: BuiltinId::Iterator,
    ..Builtin::object(
        BuiltinId::StringIterator,
        CodePoints::NAME,
        &[iterator_next(step, None), to_string_tag(CodePoints::NAME)],
    )
};

pub(super) fn create(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let points = CodePoints { text: this_string(cx, this, args)?, position: Cell::new(0) };
    Ok(Instance::new(cx, cx.prototype(BuiltinId::StringIterator), points).into())
}

fn step(cx: &Context, this: Value) -> JsResult<Option<Value>> {
    let points = this.receiver::<CodePoints>(cx, "%StringIterator%.prototype.next")?;
    let (chars, start) = (points.text.chars(cx), points.position.get());
    if start == chars.len() {
        return Ok(None);
    }
    let end = start + 1 + usize::from(chars.code_point_at(start) > 0xFFFF);
    points.position.set(end);
    Ok(Some(JsString::from_chars(cx, chars.slice(start..end)).into()))
}
