//! The methods that call a function on each element. They keep to the length that they started with, and
//! pass undefined for elements that are gone.

use surmise_vm::{Args, Context, JsResult, List, Object, TypedArray, Value};

use super::create::{species_array, store_list};
use super::{Order, element, validate};

struct Visit {
    array: TypedArray,
    length: usize,
    callback: Object,
    this: Value,
}

impl Visit {
    fn new(cx: &Context, this: Value, args: &Args) -> JsResult<Visit> {
        let (array, length) = validate(cx, this, args)?;
        Ok(Visit { array, length, callback: args.get(0).to_callable(cx)?, this: args.get(1) })
    }

    /// An element, and what the callback makes of it.
    fn call(&self, cx: &Context, index: usize) -> JsResult<(Value, Value)> {
        let value = element(cx, self.array, index);
        Ok((value, self.callback.call(cx, self.this, &[value, index.into(), self.array.into()])?))
    }

    /// The first index and element for which the callback's answer is `wanted`.
    fn first(&self, cx: &Context, order: Order, wanted: bool) -> JsResult<Option<(Value, Value)>> {
        for index in order.indices(self.length) {
            let (value, answer) = self.call(cx, index)?;
            if answer.to_boolean() == wanted {
                return Ok(Some((index.into(), value)));
            }
        }
        Ok(None)
    }
}

pub fn every(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(Visit::new(cx, this, args)?.first(cx, Order::Forward, false)?.is_none().into())
}

pub fn some(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(Visit::new(cx, this, args)?.first(cx, Order::Forward, true)?.is_some().into())
}

/// The results of `findIndex` and of `find`.
pub(super) fn find(cx: &Context, this: Value, args: &Args, order: Order) -> JsResult<(Value, Value)> {
    Ok(Visit::new(cx, this, args)?.first(cx, order, true)?.unwrap_or((Value::int(-1), Value::UNDEFINED)))
}

pub fn for_each(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let visit = Visit::new(cx, this, args)?;
    (0..visit.length).try_for_each(|index| visit.call(cx, index).map(drop))?;
    Ok(Value::UNDEFINED)
}

pub fn map(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let visit = Visit::new(cx, this, args)?;
    let result = species_array(cx, args, visit.array, visit.length)?;
    (0..visit.length).try_for_each(|index| result.set_element(cx, index, visit.call(cx, index)?.1))?;
    Ok(result.into())
}

pub fn filter(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (visit, kept) = (Visit::new(cx, this, args)?, List::new(cx));
    for index in 0..visit.length {
        let (value, answer) = visit.call(cx, index)?;
        if answer.to_boolean() {
            kept.push(cx, value)?;
        }
    }
    let result = species_array(cx, args, visit.array, kept.len())?;
    store_list(cx, result, kept)?;
    Ok(result.into())
}

pub(super) fn reduce(cx: &Context, this: Value, args: &Args, order: Order) -> JsResult<Value> {
    let Visit { array, length, callback, .. } = Visit::new(cx, this, args)?;
    let mut indices = order.indices(length);
    let first = args.values.get(1).copied().or_else(|| indices.next().map(|index| element(cx, array, index)));
    let first = first.ok_or_else(|| cx.type_error("Reduce of empty array with no initial value"))?;
    indices.try_fold(first, |sum, index| {
        callback.call(cx, Value::UNDEFINED, &[sum, element(cx, array, index), index.into(), this])
    })
}
