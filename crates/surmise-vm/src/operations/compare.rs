//! Equality, order and `instanceof`.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use surmise_bytecode::CompareOp;

use super::{bigint, string_to_bigint};
use crate::{BoundFunction, Context, Hint, Intrinsic, JsResult, Kind, Unpacked, Value};

#[inline]
pub fn strict_equals(cx: &Context, a: Value, b: Value) -> bool {
    match a.kind() {
        _ if a == b => a != Value::NAN && a.as_number().is_none_or(|number| !number.is_nan()),
        Some(Kind::String) => a.as_string().zip(b.as_string()).is_some_and(|(a, b)| a.equals(cx, b)),
        Some(Kind::BigInt) => a.as_bigint().zip(b.as_bigint()).is_some_and(|(a, b)| a.equals(b)),
        Some(_) => false,
        None => a.as_number().zip(b.as_number()).is_some_and(|(a, b)| a == b),
    }
}

#[inline]
pub fn same_value_zero(cx: &Context, a: Value, b: Value) -> bool {
    let is_nan = |value: Value| value.as_number().is_some_and(f64::is_nan);
    a == b || strict_equals(cx, a, b) || is_nan(a) && is_nan(b)
}

pub fn same_value(cx: &Context, a: Value, b: Value) -> bool {
    let is_negative_zero = |value: Value| value == Value::double(-0.0);
    same_value_zero(cx, a, b) && is_negative_zero(a) == is_negative_zero(b)
}

pub fn loose_equals(cx: &Context, a: Value, b: Value) -> JsResult<bool> {
    if a.is_nullish() || b.is_nullish() {
        return Ok(a.is_nullish() && b.is_nullish());
    }
    if a.is_object() && b.is_object() {
        return Ok(a == b);
    }
    let (a, b) = (a.to_primitive(cx, Hint::Default)?, b.to_primitive(cx, Hint::Default)?);
    let incomparable = |value: Value| value.is_nullish() || value.as_symbol().is_some();
    if a.type_name() == b.type_name() || incomparable(a) || incomparable(b) {
        return Ok(strict_equals(cx, a, b));
    }
    Ok(order_primitives(cx, a, b)? == Some(Ordering::Equal))
}

/// `other` is a primitive of another type.
fn order_bigint(cx: &Context, bigint: BigInt, other: Value) -> JsResult<Option<Ordering>> {
    Ok(match other.unpack() {
        Unpacked::String(text) => string_to_bigint(cx, text.chars(cx))?.map(|other| bigint.cmp(&other)),
        _ => {
            let number = other.to_number(cx)?;
            match BigInt::from_f64(number.trunc()) {
                Some(whole) => 0.0.partial_cmp(&number.fract()).map(|rest| bigint.cmp(&whole).then(rest)),
                None => 0.0.partial_cmp(&number),
            }
        }
    })
}

fn order_primitives(cx: &Context, a: Value, b: Value) -> JsResult<Option<Ordering>> {
    match (a.unpack(), b.unpack()) {
        (Unpacked::String(a), Unpacked::String(b)) => Ok(Some(a.chars(cx).compare(b.chars(cx)))),
        (Unpacked::BigInt(a), Unpacked::BigInt(b)) => Ok(Some(bigint::compare(a, b))),
        (Unpacked::BigInt(a), _) => order_bigint(cx, a.to_big(), b),
        (_, Unpacked::BigInt(b)) => Ok(order_bigint(cx, b.to_big(), a)?.map(Ordering::reverse)),
        _ => Ok(a.to_number(cx)?.partial_cmp(&b.to_number(cx)?)),
    }
}

#[inline]
pub fn compare(cx: &Context, op: CompareOp, a: Value, b: Value) -> JsResult<bool> {
    let holds = match op {
        CompareOp::StrictEqual => return Ok(strict_equals(cx, a, b)),
        CompareOp::Equal => return loose_equals(cx, a, b),
        CompareOp::Less => Ordering::is_lt,
        CompareOp::LessEq => Ordering::is_le,
        CompareOp::Greater => Ordering::is_gt,
        CompareOp::GreaterEq => Ordering::is_ge,
    };
    let (a, b) = (a.to_primitive(cx, Hint::Number)?, b.to_primitive(cx, Hint::Number)?);
    Ok(order_primitives(cx, a, b)?.is_some_and(holds))
}

pub fn instance_of(cx: &Context, value: Value, constructor: Value) -> JsResult<bool> {
    if !constructor.is_object() {
        return Err(cx.type_error("Right-hand side of 'instanceof' is not an object"));
    }
    match constructor.get_method(cx, cx.symbols.has_instance)? {
        Some(method) if method.value().intrinsic() != Some(Intrinsic::FunctionHasInstance) => {
            Ok(method.call(cx, constructor, &[value])?.to_boolean())
        }
        None if !constructor.is_callable() => Err(cx.type_error("Right-hand side of 'instanceof' is not callable")),
        _ => ordinary_has_instance(cx, constructor, value),
    }
}

pub fn ordinary_has_instance(cx: &Context, constructor: Value, value: Value) -> JsResult<bool> {
    if let Some(bound) = constructor.downcast::<BoundFunction>() {
        cx.check_stack()?;
        return instance_of(cx, value, bound.target.into());
    }
    let Some(object) = value.as_object().filter(|_| constructor.is_callable()) else { return Ok(false) };
    let prototype = constructor.get(cx, cx.names.prototype)?;
    let complaint =
        || cx.type_error(format!("Function has non-object prototype '{}' in instanceof check", prototype.describe(cx)));
    object.inherits_from(cx, prototype.as_object().ok_or_else(complaint)?)
}
