//! The methods that build a new array from the elements of others.

use std::ops::Range;

use surmise_vm::{Args, Array, Context, JsResult, Object, Value};

use super::access::{Walk, array_like, check_length, receiver, resolve_index};
use super::mutate::splice_range;
use super::output::{Output, Room};

pub fn slice(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "slice")?;
    let start = args.get(0).to_relative_index(cx, length, 0)?;
    let count = args.get(1).to_relative_index(cx, length, length)?.saturating_sub(start);
    if let Some(array) = object.cast::<Array>().filter(|&array| is_copied_plainly(cx, array))
        && start + count <= array.len().into()
    {
        return Ok(Array::copy_of(cx, array, start as u32..(start + count) as u32)?.into());
    }
    // The old way to make an array of `arguments`.
    let mut few = [Value::UNDEFINED; 8];
    if let Some(few) = few.get_mut(..count as usize).filter(|_| object.kind() == surmise_vm::Kind::Arguments)
        && let Ok(start) = u16::try_from(start)
        && (start.into()..)
            .zip(&mut *few)
            .all(|(index, item)| object.dense_element(index).map(|it| *item = it).is_some())
    {
        return Array::try_from_slice(cx, few).map(Value::from);
    }
    let output = Output::of_species(cx, object, count, Room::like(object, count))?;
    output.copy(cx, 0, object, start..start + count)?;
    output.finish_at(cx, count)
}

/// Whether a copy of `array` is a plain array, with the same holes.
#[inline]
pub(super) fn is_copied_plainly(cx: &Context, array: Array) -> bool {
    array.is_plain(cx) && array.is_fast_within_length(cx) && super::output::watch_species(cx).is_some()
}

pub fn concat(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    if let Some(result) = concat_plainly(cx, this, args.values) {
        return result.map(Value::from);
    }
    let object = receiver(cx, this, "concat")?;
    let items = || std::iter::once(object.value()).chain(args.values.iter().copied());
    let room = items().fold(Room::NONE, |Room(kind, count), item| match item.cast::<Array>() {
        Some(array) if array.elements_kind().is_dense() => {
            Room(kind.join(array.elements_kind()), count + u64::from(array.len()))
        }
        _ => Room(kind, count + 1),
    });
    let output = Output::of_species(cx, object, 0, room)?;
    let mut length = 0;
    for item in items() {
        let spread = spreadable(cx, item)?;
        let count = spread.map_or(Ok(1), |source| source.length(cx))?;
        let end = check_length(cx, length + count)?;
        match spread {
            Some(source) => output.copy(cx, length, source, 0..count)?,
            None => output.put(cx, length, item)?,
        }
        length = end;
    }
    output.finish_at(cx, length)
}

/// `concat` of plain packed arrays, whose one prototype answers for all of them.
#[inline]
fn concat_plainly(cx: &Context, this: Value, others: &[Value]) -> Option<JsResult<Array>> {
    let packed = |value: Value| value.cast::<Array>().filter(|it| it.is_plain(cx) && !it.elements_kind().is_holey());
    let first = packed(this)?;
    let (mut kind, mut length) = (first.elements_kind(), first.len());
    for &other in others {
        let other = packed(other)?;
        (kind, length) = (kind.join(other.elements_kind()), length.checked_add(other.len())?);
    }
    super::output::watch_species(cx)?;
    first.get_data(cx, cx.symbols.is_concat_spreadable).filter(|marked| marked.is_undefined())?;
    Some(Array::with_capacity(cx, kind, length).and_then(|array| {
        array.extend_from(cx, first, 0..first.len())?;
        for other in others.iter().filter_map(|other| other.cast::<Array>()) {
            array.extend_from(cx, other, 0..other.len())?;
        }
        Ok(array)
    }))
}

/// IsConcatSpreadable.
fn spreadable(cx: &Context, item: Value) -> JsResult<Option<Object>> {
    let Some(object) = item.as_object() else { return Ok(None) };
    let marked = object.get(cx, cx.symbols.is_concat_spreadable)?.defined();
    Ok(marked.map_or_else(|| item.is_array(cx), |marked| Ok(marked.to_boolean()))?.then_some(object))
}

pub fn flat(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "flat")?;
    let depth = args.get(0).defined().map_or(Ok(1.0), |depth| depth.to_integer_or_infinity(cx))?;
    let output = Output::of_species(cx, object, 0, Room::NONE)?;
    let (mut walk, mut end) = (Walk::new(object, 0..length), 0);
    while let Some((_, value)) = walk.forward(cx)? {
        end = flatten(cx, output, end, value, depth as u64)?;
    }
    output.finish(cx)
}

pub fn flat_map(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "flatMap")?;
    let mapper = args.get(0).to_callable(cx)?;
    let output = Output::of_species(cx, object, 0, Room::NONE)?;
    let (mut walk, mut end) = (Walk::new(object, 0..length), 0);
    while let Some((index, value)) = walk.forward(cx)? {
        end = flatten(cx, output, end, mapper.call(cx, args.get(1), &[value, index.into(), object.into()])?, 1)?;
    }
    output.finish(cx)
}

/// Puts `value` at `end`, opening `depth` levels of arrays, and gives the new end.
#[inline(always)]
fn flatten(cx: &Context, output: Output, end: u64, value: Value, depth: u64) -> JsResult<u64> {
    match value.as_object() {
        Some(inner) if depth > 0 && (inner.cast::<Array>().is_some() || value.is_array(cx)?) => {
            flatten_array(cx, output, end, inner, depth - 1)
        }
        _ => output.put(cx, end, value).map(|()| end + 1),
    }
}

fn flatten_array(cx: &Context, output: Output, mut end: u64, array: Object, depth: u64) -> JsResult<u64> {
    cx.check_stack()?;
    let mut walk = Walk::new(array, 0..array.length(cx)?);
    while let Some((_, value)) = walk.forward(cx)? {
        end = flatten(cx, output, end, value, depth)?;
    }
    Ok(end)
}

/// Copies a range of `source` to `at`, reading holes as undefined.
fn copy_through_holes(cx: &Context, output: Output, at: u64, source: Object, range: Range<u64>) -> JsResult<()> {
    let kind = source.elements_kind();
    if source.cast::<Array>().is_some_and(|array| range.end <= array.len().into())
        && kind.is_dense()
        && !kind.is_holey()
    {
        return output.copy(cx, at, source, range);
    }
    for (to, from) in (at..).zip(range) {
        cx.poll()?;
        output.put(cx, to, source.get_index(cx, from)?)?;
    }
    Ok(())
}

pub fn to_reversed(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "toReversed")?;
    let output = Output::fresh(cx, length, Room::like(object, length))?;
    for index in 0..length {
        cx.poll()?;
        output.put(cx, index, object.get_index(cx, length - 1 - index)?)?;
    }
    output.finish(cx)
}

pub fn to_spliced(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "toSpliced")?;
    let (start, removed) = splice_range(cx, args, length)?;
    copy_replacing(cx, object, length, start..start + removed, args.rest(2))
}

pub fn with(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "with")?;
    let relative = args.get(0).to_integer_or_infinity(cx)?;
    let Some(index) = resolve_index(relative, length) else {
        return Err(cx.range_error(format!("Invalid index : {}", Value::from(relative).describe(cx))));
    };
    copy_replacing(cx, object, length, index..index + 1, &[args.get(1)])
}

fn copy_replacing(
    cx: &Context,
    object: Object,
    length: u64,
    removed: Range<u64>,
    inserted: &[Value],
) -> JsResult<Value> {
    let tail = removed.start + inserted.len() as u64;
    let new_length = tail + length - removed.end;
    let output = Output::fresh(cx, new_length, Room::like(object, new_length))?;
    copy_through_holes(cx, output, 0, object, 0..removed.start)?;
    (removed.start..).zip(inserted).try_for_each(|(index, &value)| output.put(cx, index, value))?;
    copy_through_holes(cx, output, tail, object, removed.end..length)?;
    output.finish(cx)
}
