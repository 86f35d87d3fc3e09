//! Methods that look for one string in another.

use surmise_vm::{Args, Chars, Context, JsResult, Value};

use super::find::{find, find_last, occurs_at};
use super::{method_name, position, this_string};
use crate::regexp::is_regexp;

fn index_or_minus_one(index: Option<usize>) -> Value {
    index.map_or(Value::int(-1), Value::from)
}

#[inline]
pub(super) fn index_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (text, needle) = (this_string(cx, this, args)?, args.get(0).to_js_string(cx)?);
    let from = position(cx, args.get(1), text.len(), 0)?;
    Ok(index_or_minus_one(find(cx, text.chars(cx), needle.chars(cx), from)?))
}

pub(super) fn last_index_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (text, needle) = (this_string(cx, this, args)?, args.get(0).to_js_string(cx)?);
    let limit = args.get(1).to_number(cx)?;
    let limit = if limit.is_nan() { usize::MAX } else { limit as usize };
    Ok(index_or_minus_one(find_last(cx, text.chars(cx), needle.chars(cx), limit)?))
}

/// The receiver and the first argument, for the methods that refuse a regular expression.
#[inline(always)]
fn operands<'a>(cx: &'a Context, this: Value, args: &Args) -> JsResult<(Chars<'a>, Chars<'a>)> {
    let text = this_string(cx, this, args)?;
    if args.get(0).is_object() && is_regexp(cx, args.get(0))? {
        return Err(cx.type_error(format!("First argument to {} must not be a regular expression", method_name(args))));
    }
    let needle = args.get(0).to_js_string(cx)?;
    Ok((text.chars(cx), needle.chars(cx)))
}

#[inline]
pub(super) fn includes(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (text, needle) = operands(cx, this, args)?;
    Ok(find(cx, text, needle, position(cx, args.get(1), text.len(), 0)?)?.is_some().into())
}

#[inline]
pub(super) fn starts_with(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (text, needle) = operands(cx, this, args)?;
    Ok(occurs_at(text, needle, position(cx, args.get(1), text.len(), 0)?).into())
}

#[inline]
pub(super) fn ends_with(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (text, needle) = operands(cx, this, args)?;
    let end = position(cx, args.get(1), text.len(), text.len())?;
    Ok(end.checked_sub(needle.len()).is_some_and(|start| occurs_at(text, needle, start)).into())
}
