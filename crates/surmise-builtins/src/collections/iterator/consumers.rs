//! The helpers that run an iterator to a result.

use surmise_vm::operations::same_value_zero;
use surmise_vm::{Args, Array, Context, IteratorRecord, JsResult, Value};

use super::{check_count, open, open_with_callback};

/// The first value that `test` accepts, given with its index. An early end closes the iterator.
fn search(
    cx: &Context,
    source: IteratorRecord,
    mut test: impl FnMut(Value, u64) -> JsResult<bool>,
) -> JsResult<Option<Value>> {
    let mut index = 0;
    while let Some(value) = source.step(cx)? {
        if source.close_on_error(cx, test(value, index))? {
            return source.close(cx).map(|()| Some(value));
        }
        index += 1;
    }
    Ok(None)
}

/// The first value for which `stops` accepts the truth of the callback's answer.
fn search_by_callback(cx: &Context, this: Value, args: &Args, stops: fn(bool) -> bool) -> JsResult<Option<Value>> {
    let (source, callback) = open_with_callback(cx, this, args)?;
    search(cx, source, |value, index| {
        Ok(stops(callback.call(cx, Value::UNDEFINED, &[value, index.into()])?.to_boolean()))
    })
}

pub fn for_each(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    search_by_callback(cx, this, args, |_| false).map(|_| Value::UNDEFINED)
}

pub fn some(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(search_by_callback(cx, this, args, |answer| answer)?.is_some().into())
}

pub fn every(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(search_by_callback(cx, this, args, |answer| !answer)?.is_none().into())
}

pub fn find(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(search_by_callback(cx, this, args, |answer| answer)?.unwrap_or(Value::UNDEFINED))
}

pub fn includes(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, skipped) = open(cx, this, args, || {
        let given = args.get(1).defined().unwrap_or(Value::int(0));
        let count = given.as_number().filter(|count| count.trunc() == *count);
        check_count(cx, count.ok_or_else(|| cx.type_error(format!("{} is not an integer", given.describe(cx))))?)
    })?;
    Ok(search(cx, source, |value, index| Ok(index >= skipped as u64 && same_value_zero(cx, value, args.get(0))))?
        .is_some()
        .into())
}

pub fn reduce(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, reducer) = open_with_callback(cx, this, args)?;
    let mut total = args.values.get(1).copied();
    search(cx, source, |value, index| {
        total =
            Some(total.map_or(Ok(value), |total| reducer.call(cx, Value::UNDEFINED, &[total, value, index.into()]))?);
        Ok(false)
    })?;
    total.ok_or_else(|| cx.type_error("Reduce of a done iterator with no initial value"))
}

pub fn to_array(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let ((source, ()), array) = (open(cx, this, args, || Ok(()))?, Array::new(cx));
    while let Some(value) = source.step(cx)? {
        array.push(cx, value)?;
    }
    Ok(array.into())
}
