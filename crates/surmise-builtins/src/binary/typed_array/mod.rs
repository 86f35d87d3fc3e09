//! `%TypedArray%`, and the twelve constructors that inherit from it.
//!
//! <https://tc39.es/ecma262/#sec-typedarray-objects>

mod callbacks;
mod copy;
mod create;
mod encoding;
mod search;
mod self_hosted;
mod sort;

use surmise_vm::member::{alias, computed, getter, method, species};
use surmise_vm::{Args, Builtin, BuiltinId, Context, Form, Intrinsic, JsResult, TypedArray, Value};

pub use create::{class_of, construct, new_typed_array};
pub use encoding::{UINT8_MEMBERS, UINT8_STATICS};

use super::unusable_buffer;
use crate::collections::{IterationKind, array_to_string, iterate_array, join_elements};

/// The table of one of the twelve constructors.
macro_rules! class {
    ($element:ident $array:ident) => {{
        use surmise_vm::ElementType::{self, $element};
        const SIZE: &[Member] = &[surmise_vm::member::constant("BYTES_PER_ELEMENT", $element.size() as f64)];
        const IS_UINT8: bool = matches!($element, ElementType::Uint8);
        Builtin {
            statics: if IS_UINT8 { typed_array::UINT8_STATICS } else { SIZE },
            members: if IS_UINT8 { typed_array::UINT8_MEMBERS } else { SIZE },
            parent: BuiltinId::TypedArray,
            ..Builtin::class(BuiltinId::$array, $element.name(), 3, |cx, _, args| {
                typed_array::construct(cx, args, $element)
            })
        }
    }};
}
pub(super) use class;

pub static TYPED_ARRAY: Builtin = Builtin {
    statics: &[method("of", 0, create::of), method("from", 1, create::from), species()],
    members: &[
        getter("get buffer", |cx, this, args| Ok(receiver(cx, this, args)?.buffer().into())),
        getter("get byteLength", byte_length),
        getter("get byteOffset", byte_offset),
        getter("get length", |cx, this, args| Ok(length_of(receiver(cx, this, args)?).into()))
            .intrinsic(Intrinsic::TypedArrayLength),
        method("entries", 0, |cx, this, args| iterate(cx, this, args, IterationKind::Entries)),
        method("keys", 0, |cx, this, args| iterate(cx, this, args, IterationKind::Keys)),
        method("values", 0, |cx, this, args| iterate(cx, this, args, IterationKind::Values)),
        method("at", 1, search::at),
        method("copyWithin", 2, copy::copy_within),
        method("every", 1, callbacks::every).fast(Form::SelfHosted(&self_hosted::EVERY)),
        method("fill", 1, copy::fill),
        method("filter", 1, callbacks::filter),
        method("find", 1, |cx, this, args| Ok(callbacks::find(cx, this, args, Order::Forward)?.1))
            .fast(Form::SelfHosted(&self_hosted::FIND)),
        method("findIndex", 1, |cx, this, args| Ok(callbacks::find(cx, this, args, Order::Forward)?.0))
            .fast(Form::SelfHosted(&self_hosted::FIND_INDEX)),
        method("findLast", 1, |cx, this, args| Ok(callbacks::find(cx, this, args, Order::Backward)?.1))
            .fast(Form::SelfHosted(&self_hosted::FIND_LAST)),
        method("findLastIndex", 1, |cx, this, args| Ok(callbacks::find(cx, this, args, Order::Backward)?.0))
            .fast(Form::SelfHosted(&self_hosted::FIND_LAST_INDEX)),
        method("forEach", 1, callbacks::for_each).fast(Form::SelfHosted(&self_hosted::FOR_EACH)),
        method("includes", 1, search::includes),
        method("indexOf", 1, search::index_of),
        method("join", 1, join),
        method("lastIndexOf", 1, search::last_index_of),
        method("map", 1, callbacks::map),
        method("reduce", 1, |cx, this, args| callbacks::reduce(cx, this, args, Order::Forward))
            .fast(Form::SelfHosted(&self_hosted::REDUCE)),
        method("reduceRight", 1, |cx, this, args| callbacks::reduce(cx, this, args, Order::Backward)),
        method("reverse", 0, sort::reverse),
        method("set", 1, copy::set),
        method("slice", 2, copy::slice),
        method("some", 1, callbacks::some).fast(Form::SelfHosted(&self_hosted::SOME)),
        method("sort", 1, sort::sort),
        method("subarray", 2, copy::subarray),
        method("toLocaleString", 0, to_locale_string),
        method("toReversed", 0, sort::to_reversed),
        method("toSorted", 1, sort::to_sorted),
        method("with", 2, copy::with),
        computed("toString", array_to_string),
        getter("get @@toStringTag", to_string_tag),
        alias("@@iterator", "values"),
    ],
    ..Builtin::class(BuiltinId::TypedArray, "TypedArray", 0, |cx, _, _| {
        Err(cx.type_error("Abstract class TypedArray not directly constructable"))
    })
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Forward,
    Backward,
}

impl Order {
    fn indices(self, length: usize) -> impl Iterator<Item = usize> {
        (0..length).map(move |step| if self == Order::Forward { step } else { length - 1 - step })
    }
}

#[inline]
fn receiver(cx: &Context, this: Value, args: &Args) -> JsResult<TypedArray> {
    this.cast().ok_or_else(|| cx.wrong_receiver("%TypedArray%", this, args))
}

/// The length of an array that must be within its buffer.
#[inline]
pub(super) fn checked_length(cx: &Context, array: TypedArray, args: &Args) -> JsResult<usize> {
    array.current_length().ok_or_else(|| unusable_buffer(cx, args))
}

/// ValidateTypedArray, with the array's length.
fn validate(cx: &Context, this: Value, args: &Args) -> JsResult<(TypedArray, usize)> {
    let array = receiver(cx, this, args)?;
    Ok((array, checked_length(cx, array, args)?))
}

fn length_of(array: TypedArray) -> usize {
    array.current_length().unwrap_or(0)
}

/// Undefined past the end.
fn element(cx: &Context, array: TypedArray, index: usize) -> Value {
    array.element(cx, index).unwrap_or(Value::UNDEFINED)
}

/// A position as `slice` takes one.
fn position(cx: &Context, value: Value, length: usize, default: usize) -> JsResult<usize> {
    Ok(value.to_relative_index(cx, length as u64, default as u64)? as usize)
}

/// An index as `at` takes one: `usize::MAX` if it is before the start.
fn relative_index(cx: &Context, value: Value, length: usize) -> JsResult<usize> {
    let relative = value.to_integer_or_infinity(cx)?;
    Ok(if relative < 0.0 { length.checked_sub(-relative as usize).unwrap_or(usize::MAX) } else { relative as usize })
}

fn byte_length(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let array = receiver(cx, this, args)?;
    Ok((length_of(array) * array.element_type().size()).into())
}

fn byte_offset(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let array = receiver(cx, this, args)?;
    Ok(array.current_length().map_or(0, |_| array.byte_offset()).into())
}

fn to_string_tag(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    Ok(this.cast().map_or(Value::UNDEFINED, |array: TypedArray| cx.intern(array.element_type().name()).into()))
}

fn iterate(cx: &Context, this: Value, args: &Args, kind: IterationKind) -> JsResult<Value> {
    Ok(iterate_array(cx, *validate(cx, this, args)?.0, kind))
}

fn join(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this, args)?;
    let separator = args.get(0).defined().map(|separator| separator.to_js_string(cx)).transpose()?;
    join_elements(cx, *array, length as u64, separator, None)
}

fn to_locale_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (array, length) = validate(cx, this, args)?;
    join_elements(cx, *array, length as u64, None, Some(args))
}
