//! The ways in which a typed array comes to be.

use surmise_vm::{
    Args, ArrayBuffer, BuiltinId, Context, ElementType, Instance, JsResult, List, Object, TypedArray, Value,
};

use super::checked_length;
use super::copy::{copy_converting, copy_numbers, store_array_like};
use crate::binary::{unusable_buffer, with_typed_arrays};

macro_rules! class_of {
    ($($element:ident $array:ident)*) => {
        /// The constructor of the arrays of this element type.
        pub fn class_of(element: ElementType) -> BuiltinId {
            match element { $(ElementType::$element => BuiltinId::$array),* }
        }
    };
}
with_typed_arrays!(class_of);

/// An array of zeros with a buffer of its own.
pub fn new_typed_array(cx: &Context, element: ElementType, length: usize) -> JsResult<TypedArray> {
    allocate(cx, cx.prototype(class_of(element)), element, length)
}

fn allocate(cx: &Context, prototype: Object, element: ElementType, length: usize) -> JsResult<TypedArray> {
    let bytes = (length as u64).saturating_mul(element.size() as u64);
    if bytes > ArrayBuffer::MAX_LENGTH {
        return Err(cx.range_error(format!("Invalid typed array length: {length}")));
    }
    let buffer = ArrayBuffer::new(cx, cx.prototype(BuiltinId::ArrayBuffer), bytes, None, false)?;
    Ok(TypedArray::new(cx, prototype, element, buffer, 0, Some(length)))
}

pub fn construct(cx: &Context, args: &Args, element: ElementType) -> JsResult<Value> {
    args.require_new(cx)?;
    let Some(source) = args.get(0).as_object() else {
        let length = args.get(0).to_index(cx, "typed array length")? as usize;
        return Ok(allocate(cx, args.instance_prototype(cx, class_of(element))?, element, length)?.into());
    };
    let prototype = args.instance_prototype(cx, class_of(element))?;
    let array = if let Some(buffer) = source.downcast() {
        view(cx, args, prototype, element, buffer, [args.get(1), args.get(2)])?
    } else if let Some(source) = source.cast() {
        let length = checked_length(cx, source, args)?;
        let array = allocate(cx, prototype, element, length)?;
        copy_converting(cx, array, 0, source, length)?;
        array
    } else if let Some(method) = source.value().get_method(cx, cx.symbols.iterator)? {
        from_iterable(cx, prototype, element, source.value(), method.value())?
    } else {
        let length = source.length(cx)? as usize;
        let array = allocate(cx, prototype, element, length)?;
        store_array_like(cx, array, 0, source, length)?;
        array
    };
    Ok(array.into())
}

/// A view of `buffer`, given the script's offset and length.
fn view(
    cx: &Context,
    args: &Args,
    prototype: Object,
    element: ElementType,
    buffer: Instance<ArrayBuffer>,
    [offset, length]: [Value; 2],
) -> JsResult<TypedArray> {
    let size = element.size();
    let misaligned = |what| cx.range_error(format!("{what} of {} should be a multiple of {size}", element.name()));
    let offset = offset.to_index(cx, "typed array offset")? as usize;
    if !offset.is_multiple_of(size) {
        return Err(misaligned("start offset"));
    }
    let length = length.defined().map(|length| length.to_index(cx, "typed array length")).transpose()?;
    if buffer.is_detached() {
        return Err(unusable_buffer(cx, args));
    }
    let Some(room) = buffer.length().checked_sub(offset) else {
        return Err(cx.range_error(format!("Start offset {offset} is outside the bounds of the buffer")));
    };
    let length = match length.map(|length| length as usize) {
        Some(length) if length > room / size => {
            return Err(cx.range_error(format!("Invalid typed array length: {length}")));
        }
        None if buffer.max_length.is_some() => None,
        None if !room.is_multiple_of(size) => return Err(misaligned("byte length")),
        length => length.or(Some(room / size)),
    };
    Ok(TypedArray::new(cx, prototype, element, buffer, offset, length))
}

fn collect(cx: &Context, iterable: Value, method: Value) -> JsResult<List> {
    let values = List::new(cx);
    iterable.iterate_with(cx, method, |value| values.push(cx, value))?;
    Ok(values)
}

fn from_iterable(
    cx: &Context,
    prototype: Object,
    element: ElementType,
    source: Value,
    method: Value,
) -> JsResult<TypedArray> {
    if let Some(source) = source.as_iterated_array(cx, method).filter(|source| source.dense().is_some()) {
        let length = source.len() as usize;
        let array = allocate(cx, prototype, element, length)?;
        if copy_numbers(cx, array, 0, source, length) == length {
            return Ok(array);
        }
    }
    let values = collect(cx, source, method)?;
    let array = allocate(cx, prototype, element, values.len())?;
    store_list(cx, array, values)?;
    Ok(array)
}

pub(super) fn store_list(cx: &Context, array: TypedArray, values: List) -> JsResult<()> {
    (0..values.len()).try_for_each(|index| cx.poll().and_then(|()| array.set_element(cx, index, values.at(index))))
}

/// Runs a script's constructor, which must give a usable typed array of at least `length` elements.
fn construct_with(
    cx: &Context,
    args: &Args,
    constructor: Object,
    values: &[Value],
    length: usize,
) -> JsResult<TypedArray> {
    let result = constructor.construct(cx, values, None)?.value();
    let array = result.cast().ok_or_else(|| cx.type_error(format!("{} is not a typed array", result.describe(cx))))?;
    if checked_length(cx, array, args)? < length {
        return Err(cx.type_error("Derived TypedArray constructor created an array which was too small"));
    }
    Ok(array)
}

/// The species of `model`, or `None` if that is the built-in constructor.
fn custom_species(cx: &Context, model: TypedArray) -> JsResult<Option<Object>> {
    let class = class_of(model.element_type());
    Ok(Some(model.species_constructor(cx, class)?).filter(|&species| species != cx.constructor(class)))
}

pub(super) fn check_same_content(cx: &Context, one: TypedArray, other: TypedArray) -> JsResult<TypedArray> {
    if one.element_type().is_bigint() != other.element_type().is_bigint() {
        return Err(cx.type_error("Cannot mix BigInt and other types, use explicit conversions"));
    }
    Ok(one)
}

/// TypedArraySpeciesCreate with a length.
pub(super) fn species_array(cx: &Context, args: &Args, model: TypedArray, length: usize) -> JsResult<TypedArray> {
    match custom_species(cx, model)? {
        Some(species) => check_same_content(cx, construct_with(cx, args, species, &[length.into()], length)?, model),
        None => new_typed_array(cx, model.element_type(), length),
    }
}

/// TypedArraySpeciesCreate over the buffer of `model`.
pub(super) fn species_view(
    cx: &Context,
    args: &Args,
    model: TypedArray,
    offset: usize,
    length: Option<usize>,
) -> JsResult<TypedArray> {
    let (element, buffer) = (model.element_type(), model.buffer());
    let values = [buffer.into(), offset.into(), length.map_or(Value::UNDEFINED, Value::from)];
    let Some(species) = custom_species(cx, model)? else {
        return view(cx, args, cx.prototype(class_of(element)), element, buffer, [values[1], values[2]]);
    };
    check_same_content(cx, construct_with(cx, args, species, &values[..2 + usize::from(length.is_some())], 0)?, model)
}

pub fn of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let array = construct_with(cx, args, this.to_constructor(cx)?, &[args.len().into()], args.len())?;
    args.values.iter().enumerate().try_for_each(|(index, &value)| array.set_element(cx, index, value))?;
    Ok(array.into())
}

pub fn from(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (constructor, source) = (this.to_constructor(cx)?, args.get(0));
    let mapper = args.get(1).defined().map(|mapper| mapper.to_callable(cx)).transpose()?;
    let values =
        source.get_method(cx, cx.symbols.iterator)?.map(|method| collect(cx, source, method.value())).transpose()?;
    let source = source.to_object(cx)?;
    let length = values.map_or_else(|| Ok(source.length(cx)? as usize), |values| Ok(values.len()))?;
    let array = construct_with(cx, args, constructor, &[length.into()], length)?;
    for index in 0..length {
        cx.poll()?;
        let value = values.map_or_else(|| source.get_index(cx, index as u64), |values| Ok(values.at(index)))?;
        let value = mapper.map_or(Ok(value), |mapper| mapper.call(cx, args.get(2), &[value, index.into()]))?;
        array.set_element(cx, index, value)?;
    }
    Ok(array.into())
}
