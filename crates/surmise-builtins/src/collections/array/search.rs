//! `at`, `includes`, `indexOf` and `lastIndexOf`.

use std::ops::Range;

use surmise_vm::operations::{same_value_zero, strict_equals};
use surmise_vm::{Args, Array, Context, Dense, Form, JsResult, Kind, Object, ReadOnly, Value, exact_int32, leaf};

use super::access::{Walk, array_like, fast, resolve_index};

/// Comparing a string this short takes no longer than a poll.
const SHORT_TEXT: usize = 16;

/// What `at` gives, if that is a dense element.
#[inline(always)]
pub fn present_at(this: Value, index: Value) -> Option<Value> {
    let array = this.cast::<Array>()?;
    let index = index.as_int()?;
    array.dense_element(if index < 0 { array.len().checked_add_signed(index)? } else { index as u32 })
}

pub const INDEX_OF: Form =
    leaf!(Allocates, |cx, this, needle, start| -> Option<JsResult<i32>> { plain_position(cx, this, needle, start) });

pub const INCLUDES: Form = leaf!(Allocates, |cx, this, needle, start| -> Option<JsResult<bool>> {
    let found = is_found_strictly(needle).then(|| plain_position(cx, this, needle, start))??;
    Some(found.map(|index| index >= 0))
});

/// What `indexOf` gives, if that runs no script.
#[inline(always)]
fn plain_position(cx: &Context, this: Value, needle: Value, start: Value) -> Option<JsResult<i32>> {
    /// A longer array is searched by groups.
    const SHORT_ARRAY: usize = 16;
    let array = this.cast::<Array>().filter(|array| array.is_fast_within_length(cx))?;
    let items = match array.dense() {
        Some(Dense::Values(items)) if start.is_undefined() => items,
        _ => return position_from(cx, array, needle, start),
    };
    let found = match needle.as_string() {
        Some(text) if text.len() <= SHORT_TEXT => {
            items.iter().position(|item| item.get().as_string().is_some_and(|item| text.equals(cx, item)))
        }
        None if needle.is_object() && items.len() < SHORT_ARRAY => items.iter().position(|item| item.get() == needle),
        _ => return position_from(cx, array, needle, start),
    };
    Some(Ok(found.map_or(-1, |index| index as i32)))
}

#[inline(never)]
fn position_from(cx: &Context, array: Array, needle: Value, start: Value) -> Option<JsResult<i32>> {
    let length = array.len().into();
    let start = (start.is_number() || start.is_undefined()).then(|| start.to_relative_index(cx, length, 0))?;
    let found = start.and_then(|start| position(cx, *array, length, needle, start..length, false));
    Some(found.map(|index| index.as_int().expect("a dense array is short enough")))
}

/// Undefined and NaN match what strict equality does not: holes, and NaN.
#[inline(always)]
fn is_found_strictly(needle: Value) -> bool {
    !needle.is_undefined() && !needle.as_number().is_some_and(f64::is_nan)
}

pub fn at(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "at")?;
    let index = resolve_index(args.get(0).to_integer_or_infinity(cx)?, length);
    index.map_or(Ok(Value::UNDEFINED), |index| object.get_index(cx, index))
}

pub fn includes(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "includes")?;
    if length == 0 {
        return Ok(Value::FALSE);
    }
    let (needle, mut range) = (args.get(0), args.get(1).to_relative_index(cx, length, 0)?..length);
    if is_found_strictly(needle) && fast(cx, object, length).is_some() {
        return Ok((position(cx, object, length, needle, range, false)? != Value::int(-1)).into());
    }
    while let Some(index) = range.next() {
        cx.poll()?;
        let value = object.get_index(cx, index)?;
        if same_value_zero(cx, needle, value) {
            return Ok(Value::TRUE);
        }
        if value.is_undefined() {
            range.start += super::access::leading_gap(cx, object, range.clone());
        }
    }
    Ok(Value::FALSE)
}

pub fn index_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "indexOf")?;
    let start = if length == 0 { 0 } else { args.get(1).to_relative_index(cx, length, 0)? };
    position(cx, object, length, args.get(0), start..length, false)
}

pub fn last_index_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "lastIndexOf")?;
    let mut end = length;
    if length > 0 && args.len() > 1 {
        let last = args.get(1).to_integer_or_infinity(cx)?;
        end = length.min((if last < 0.0 { length as f64 + last } else { last } + 1.0) as u64);
    }
    position(cx, object, length, args.get(0), 0..end, true)
}

/// The index of the first element in `range` that strictly equals `needle`, or -1.
fn position(
    cx: &Context,
    object: Object,
    length: u64,
    needle: Value,
    range: Range<u64>,
    backward: bool,
) -> JsResult<Value> {
    if let Some(dense) = fast(cx, object, length).as_ref().and_then(Array::dense) {
        let range = range.start as usize..range.end as usize;
        let found = match (dense, needle.as_number()) {
            (Dense::Doubles(items), Some(number)) => scan(items, range, backward, |item| item == number),
            (Dense::Doubles(_), None) => None,
            (Dense::Values(items), Some(number)) if object.elements_kind().is_int() => {
                exact_int32(number + 0.0).and_then(|int| find_identical(items, range, backward, Value::int(int)))
            }
            (Dense::Values(items), Some(number)) => {
                scan(items, range, backward, |item| item.as_number() == Some(number))
            }
            (Dense::Values(items), None) if needle.as_string().is_some_and(|text| text.len() <= SHORT_TEXT) => {
                let text = needle.as_string().expect("it is a string");
                scan(items, range, backward, |item| item.as_string().is_some_and(|item| text.equals(cx, item)))
            }
            (Dense::Values(items), None) if matches!(needle.kind(), Some(Kind::String | Kind::BigInt)) => {
                // One comparison can be long, and can flatten a rope.
                let found = scan(items, range, backward, |item| strict_equals(cx, needle, item) || cx.poll().is_err());
                cx.poll().map(|()| found)?
            }
            (Dense::Values(items), None) => find_identical(items, range, backward, needle),
        };
        return Ok(found.map_or(Value::int(-1), Value::from));
    }
    let mut walk = Walk::new(object, range);
    while let Some((index, value)) = if backward { walk.backward(cx)? } else { walk.forward(cx)? } {
        if strict_equals(cx, needle, value) {
            return Ok(index.into());
        }
    }
    Ok(Value::int(-1))
}

/// Skips whole groups of elements with one branch for each.
fn find_identical(items: &[ReadOnly<Value>], mut range: Range<usize>, backward: bool, needle: Value) -> Option<usize> {
    const GROUP: usize = 16;
    let lacks =
        |group: &&[ReadOnly<Value>; GROUP]| !group.iter().fold(false, |found, item| found | (item.get() == needle));
    if backward {
        range.end -= GROUP * items[range.clone()].as_rchunks().1.iter().rev().take_while(lacks).count();
    } else {
        range.start += GROUP * items[range.clone()].as_chunks().0.iter().take_while(lacks).count();
    }
    scan(items, range, backward, |item| item == needle)
}

#[inline]
fn scan<T: Copy>(
    items: &[ReadOnly<T>],
    range: Range<usize>,
    backward: bool,
    matches: impl Fn(T) -> bool,
) -> Option<usize> {
    let (start, mut items) = (range.start, items[range].iter());
    let offset =
        if backward { items.rposition(|item| matches(item.get())) } else { items.position(|item| matches(item.get())) };
    offset.map(|offset| start + offset)
}
