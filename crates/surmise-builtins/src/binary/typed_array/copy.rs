//! The methods that move elements in bulk. Between arrays that store a number as the same bits, that is one
//! copy of memory.

use surmise_vm::{Args, Array, Context, Dense, ElementType, JsResult, Object, TypedArray, Value};

use super::create::{check_same_content, new_typed_array, species_array, species_view};
use super::{checked_length, element, length_of, position, receiver, relative_index, validate};
use crate::binary::span::Span;

fn keeps_bits(from: ElementType, to: ElementType) -> bool {
    use ElementType::{Float16, Float32, Float64, Int8, Uint8Clamped};
    let is_float = |element| matches!(element, Float16 | Float32 | Float64);
    from == to || (from.size() == to.size() && !is_float(from) && !is_float(to) && (from, to) != (Int8, Uint8Clamped))
}

/// A new array of the same type, with the first `length` elements of `array`.
pub(super) fn duplicate(cx: &Context, array: TypedArray, length: usize) -> JsResult<TypedArray> {
    let copy = new_typed_array(cx, array.element_type(), length)?;
    Span::of(copy, 0, length).copy_from(cx, Span::of(array, 0, length.min(length_of(array))))?;
    Ok(copy)
}

/// Copies one element at a time, in ascending order, which shows if the arrays overlap.
fn copy_each(
    cx: &Context,
    target: TypedArray,
    to: usize,
    source: TypedArray,
    from: usize,
    count: usize,
) -> JsResult<()> {
    (0..count).try_for_each(|step| {
        cx.poll().and_then(|()| target.set_element(cx, to + step, element(cx, source, from + step)))
    })
}

/// Stores the first `count` elements of `source` from `offset` on, as they were before the first store.
pub(super) fn copy_converting(
    cx: &Context,
    target: TypedArray,
    offset: usize,
    source: TypedArray,
    count: usize,
) -> JsResult<()> {
    check_same_content(cx, target, source)?;
    if keeps_bits(source.element_type(), target.element_type()) {
        return Span::of(target, offset, count).copy_from(cx, Span::of(source, 0, count));
    }
    let may_overlap = source.buffer().data() == target.buffer().data();
    copy_each(cx, target, offset, if may_overlap { duplicate(cx, source, count)? } else { source }, 0, count)
}

/// Stores up to `count` elements of `source` for as long as they are numbers and no interrupt comes, and counts them.
pub(super) fn copy_numbers(cx: &Context, target: TypedArray, offset: usize, source: Array, count: usize) -> usize {
    let element = target.element_type();
    let store = |index, number| !cx.has_interrupt() && target.set_bits(offset + index, element.encode_number(number));
    match source.dense().filter(|_| !element.is_bigint()) {
        Some(Dense::Values(values)) => (0..count)
            .zip(values)
            .take_while(|&(index, value)| value.get().as_number().is_some_and(|it| store(index, it)))
            .count(),
        // A hole is a NaN.
        Some(Dense::Doubles(numbers)) => (0..count)
            .zip(numbers)
            .take_while(|&(index, number)| !number.get().is_nan() && store(index, number.get()))
            .count(),
        None => 0,
    }
}

pub(super) fn store_array_like(
    cx: &Context,
    target: TypedArray,
    offset: usize,
    source: Object,
    count: usize,
) -> JsResult<()> {
    for index in source.cast().map_or(0, |source| copy_numbers(cx, target, offset, source, count))..count {
        cx.poll()?;
        target.set_element(cx, offset + index, source.get_index(cx, index as u64)?)?;
    }
    Ok(())
}

pub fn set(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let target = receiver(cx, this, args)?;
    let out_of_bounds = || cx.range_error("offset is out of bounds");
    let offset = args.get(1).to_integer_or_infinity(cx)?;
    if offset < 0.0 {
        return Err(out_of_bounds());
    }
    let (offset, length) = (offset as usize, checked_length(cx, target, args)?);
    let fitting = |count: usize| if offset.saturating_add(count) <= length { Ok(count) } else { Err(out_of_bounds()) };
    let source = args.get(0).to_object(cx)?;
    match source.cast() {
        Some(source) => copy_converting(cx, target, offset, source, fitting(checked_length(cx, source, args)?)?)?,
        None => store_array_like(cx, target, offset, source, fitting(source.length(cx)? as usize)?)?,
    }
    Ok(Value::UNDEFINED)
}

pub fn copy_within(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this, args)?;
    let (to, from) = (position(cx, args.get(0), length, 0)?, position(cx, args.get(1), length, 0)?);
    let count = position(cx, args.get(2), length, length)?.saturating_sub(from).min(length - to);
    if count > 0 {
        let count = count.min(checked_length(cx, array, args)?.saturating_sub(to.max(from)));
        Span::of(array, to, count).copy_from(cx, Span::of(array, from, count))?;
    }
    Ok(this)
}

pub fn fill(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this, args)?;
    let bits = array.element_type().encode(cx, args.get(0))?;
    let (start, end) = (position(cx, args.get(1), length, 0)?, position(cx, args.get(2), length, length)?);
    let span = Span::of(array, start, end.min(checked_length(cx, array, args)?).saturating_sub(start));
    for part in cx.parts(0..span.length) {
        let span = span.part(part?);
        // With a constant size, each of these loops is vectorized.
        match array.element_type().size() {
            1 => span.fill(ElementType::Uint8, bits),
            2 => span.fill(ElementType::Uint16, bits),
            4 => span.fill(ElementType::Uint32, bits),
            _ => span.fill(ElementType::BigUint64, bits),
        }
    }
    Ok(this)
}

pub fn slice(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this, args)?;
    let (start, end) = (position(cx, args.get(0), length, 0)?, position(cx, args.get(1), length, length)?);
    let result = species_array(cx, args, array, end.saturating_sub(start))?;
    if end > start {
        let count = end.min(checked_length(cx, array, args)?).saturating_sub(start);
        let (target, source) = (Span::of(result, 0, count), Span::of(array, start, count));
        if result.element_type() != array.element_type() {
            copy_each(cx, result, 0, array, start, count)?;
        } else if target.buffer.data() == source.buffer.data() {
            // Where the two overlap, a copy in ascending order reads what it has written.
            (0..count)
                .try_for_each(|step| Span::of(result, step, 1).copy_from(cx, Span::of(array, start + step, 1)))?;
        } else {
            target.copy_from(cx, source)?;
        }
    }
    Ok(result.into())
}

pub fn subarray(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let array = receiver(cx, this, args)?;
    let length = length_of(array);
    let (start, end) = (position(cx, args.get(0), length, 0)?, position(cx, args.get(1), length, length)?);
    let count = (!array.tracks_length() || !args.get(1).is_undefined()).then(|| end.saturating_sub(start));
    Ok(species_view(cx, args, array, Span::of(array, start, 0).offset, count)?.into())
}

pub fn with(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this, args)?;
    let index = relative_index(cx, args.get(0), length)?;
    let bits = array.element_type().encode(cx, args.get(1))?;
    if index >= length_of(array) {
        return Err(cx.range_error("Invalid typed array index"));
    }
    let result = duplicate(cx, array, length)?;
    // The conversions may have shrunk the array.
    (length_of(array)..length).try_for_each(|lost| result.set_element(cx, lost, Value::UNDEFINED))?;
    result.set_bits(index, bits);
    Ok(result.into())
}
