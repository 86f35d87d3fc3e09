//! The methods that change an array in place.

use surmise_vm::{Args, Array, Context, JsResult, Object, Value};

use super::access::{
    array_like, assign, assign_or_delete, check_length, delete_elements, fast, leading_gap, move_elements, present,
    trailing_gap,
};
use super::copy::is_copied_plainly;
use super::output::{Output, Room};

pub fn push(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    match (this.cast::<Array>(), args.values) {
        (Some(array), &[value]) if array.is_fast(cx) => array.push(cx, value).map(|()| array.len().into()),
        _ => push_any(cx, this, args),
    }
}

#[inline(never)]
fn push_any(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "push")?;
    if let Some(array) = fast(cx, object, length) {
        args.values.iter().try_for_each(|&value| array.push(cx, value))?;
        return Ok(array.len().into());
    }
    replace_range(cx, object, length, length, 0, args.values)
}

pub fn pop(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "pop")?;
    match fast(cx, object, length) {
        Some(array) => Ok(array.pop(cx)),
        None => remove_one(cx, object, length, length.saturating_sub(1)),
    }
}

pub fn shift(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    if let Some(array) = this.cast::<Array>().filter(|array| array.is_fast_within_length(cx)) {
        return Ok(array.shift(cx));
    }
    let (object, length) = array_like(cx, this, "shift")?;
    remove_one(cx, object, length, 0)
}

fn remove_one(cx: &Context, object: Object, length: u64, index: u64) -> JsResult<Value> {
    let value = if length == 0 { Value::UNDEFINED } else { object.get_index(cx, index)? };
    replace_range(cx, object, length, index, length.min(1), &[])?;
    Ok(value)
}

pub fn unshift(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "unshift")?;
    replace_range(cx, object, length, 0, 0, args.values)
}

/// The start and the number of removed elements that `splice` and `toSpliced` are asked for.
pub fn splice_range(cx: &Context, args: &Args, length: u64) -> JsResult<(u64, u64)> {
    let start = args.get(0).to_relative_index(cx, length, 0)?;
    let removed = match args.len() {
        0 => 0,
        1 => length - start,
        _ => (args.get(1).to_integer_or_infinity(cx)? as u64).min(length - start),
    };
    check_length(cx, length - removed + args.rest(2).len() as u64)?;
    Ok((start, removed))
}

pub fn splice(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    if let Some(array) = this.cast::<Array>().filter(|&array| is_copied_plainly(cx, array) && array.is_fast(cx))
        && let [start, removed, inserted @ ..] = args.values
        && let Some((start, removed)) = start.as_int().zip(removed.as_int())
        && let Ok(start) = u32::try_from(start)
        && let Some(after) = array.len().checked_sub(start)
    {
        let removed = after.min(removed.max(0) as u32);
        let result = Array::copy_of(cx, array, start..start + removed)?;
        return array.splice(cx, start, removed, inserted).map(|()| result.into());
    }
    let (object, length) = array_like(cx, this, "splice")?;
    let (start, removed) = splice_range(cx, args, length)?;
    let output = Output::of_species(cx, object, removed, Room::like(object, removed))?;
    output.copy(cx, 0, object, start..start + removed)?;
    let result = output.finish_at(cx, removed)?;
    replace_range(cx, object, length, start, removed, args.rest(2))?;
    Ok(result)
}

/// Replaces `removed` elements from `start` by `inserted`, and gives the new length.
fn replace_range(
    cx: &Context,
    object: Object,
    length: u64,
    start: u64,
    removed: u64,
    inserted: &[Value],
) -> JsResult<Value> {
    if let Some(array) = fast(cx, object, length) {
        array.splice(cx, start as u32, removed as u32, inserted)?;
        return Ok(array.len().into());
    }
    let added = inserted.len() as u64;
    let new_length = check_length(cx, length - removed + added)?;
    if added != removed {
        move_elements(cx, object, start + removed, start + added, length - start - removed, added > removed)?;
        delete_elements(cx, object, new_length..length, true)?;
    }
    (start..).zip(inserted).try_for_each(|(index, &value)| assign(cx, object, index, value))?;
    object.set(cx, cx.names.length, new_length)?;
    Ok(new_length.into())
}

pub fn reverse(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "reverse")?;
    if let Some(array) = fast(cx, object, length) {
        array.reverse(cx);
        return Ok(array.into());
    }
    let mut lower_half = 0..length / 2;
    while let Some(lower) = lower_half.next() {
        cx.poll()?;
        let upper = length - 1 - lower;
        let (low, high) = (present(cx, object, lower)?, present(cx, object, upper)?);
        if low.is_some() || high.is_some() {
            assign_or_delete(cx, object, lower, high)?;
            assign_or_delete(cx, object, upper, low)?;
        } else {
            lower_half.start +=
                leading_gap(cx, object, lower + 1..upper).min(trailing_gap(cx, object, lower + 1..upper));
        }
    }
    Ok(object.into())
}

pub fn fill(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "fill")?;
    let range = args.get(1).to_relative_index(cx, length, 0)?..args.get(2).to_relative_index(cx, length, length)?;
    match fast(cx, object, length) {
        Some(array) if length > 0 && range == (0..length) => {
            array.put(cx, 0, args.get(0))?;
            array.repeat_first(cx);
        }
        Some(array) => {
            for part in cx.parts(range.start as usize..range.end as usize) {
                part?.try_for_each(|index| array.put(cx, index as u32, args.get(0)))?;
            }
        }
        None => {
            for index in range {
                cx.poll()?;
                assign(cx, object, index, args.get(0))?;
            }
        }
    }
    Ok(object.into())
}

pub fn copy_within(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "copyWithin")?;
    let to = args.get(0).to_relative_index(cx, length, 0)?;
    let from = args.get(1).to_relative_index(cx, length, 0)?;
    let count = args.get(2).to_relative_index(cx, length, length)?.saturating_sub(from).min(length - to);
    // Rearranging makes the collector look at the whole array again, which a short copy does not repay.
    match fast(cx, object, length).filter(|_| count >= length / 16) {
        Some(array) => array.copy_within(cx, from as usize..(from + count) as usize, to as usize),
        None => move_elements(cx, object, from, to, count, from < to && to < from + count)?,
    }
    Ok(object.into())
}
