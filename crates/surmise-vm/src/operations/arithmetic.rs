//! Arithmetic and bitwise operators.

use surmise_bytecode::{BinaryOp, UnaryOp};

use super::{bigint, double_to_int32};
use crate::{Context, Hint, JsBigInt, JsResult, Value};

/// `**` on numbers, correctly rounded.
pub fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if exponent == 1.0 || base == 0.0 && base.is_sign_positive() && exponent > 0.0 {
        base
    } else if exponent == 0.5 && base > 0.0 {
        base.sqrt()
    } else if base.abs() == 1.0 && !exponent.is_finite() {
        f64::NAN
    } else if exponent == 0.0 {
        // C's `pow`, which `pxfm` follows, makes an exception of a signalling NaN.
        1.0
    } else {
        pxfm::f_pow(base, exponent)
    }
}

/// `Math.round`.
pub fn round_half_up(x: f64) -> f64 {
    let above = x.ceil();
    if above - 0.5 > x { above - 1.0 } else { above }
}

/// `%` on numbers.
pub fn modulo(dividend: f64, divisor: f64) -> f64 {
    let (whole_dividend, whole_divisor) = (dividend as i64, divisor as i64);
    let exact = whole_dividend as f64 == dividend && whole_divisor as f64 == divisor;
    if exact && (1..i64::MAX).contains(&whole_dividend) && (1..i64::MAX).contains(&whole_divisor) {
        (whole_dividend % whole_divisor) as f64
    } else {
        dividend % divisor
    }
}

#[inline(always)]
pub fn number_binary(op: BinaryOp, a: f64, b: f64) -> Value {
    let int = double_to_int32;
    match op {
        BinaryOp::Add => Value::number(a + b),
        BinaryOp::Sub => Value::number(a - b),
        BinaryOp::Mul => Value::number(a * b),
        BinaryOp::Div => Value::number(a / b),
        BinaryOp::Mod => Value::number(modulo(a, b)),
        BinaryOp::Pow => Value::number(power(a, b)),
        BinaryOp::BitAnd => Value::int(int(a) & int(b)),
        BinaryOp::BitOr => Value::int(int(a) | int(b)),
        BinaryOp::BitXor => Value::int(int(a) ^ int(b)),
        BinaryOp::Shl => Value::int(int(a).wrapping_shl(int(b) as u32)),
        BinaryOp::Sar => Value::int(int(a).wrapping_shr(int(b) as u32)),
        BinaryOp::Shr => (int(a) as u32).wrapping_shr(int(b) as u32).into(),
    }
}

pub fn binary(cx: &Context, op: BinaryOp, mut lhs: Value, mut rhs: Value) -> JsResult<Value> {
    if let Some((a, b)) = lhs.as_bigint().zip(rhs.as_bigint()) {
        return bigint::binary(cx, op, a, b).map(Value::from);
    }
    if op == BinaryOp::Add {
        (lhs, rhs) = (lhs.to_primitive(cx, Hint::Default)?, rhs.to_primitive(cx, Hint::Default)?);
        if lhs.is_string() || rhs.is_string() {
            return lhs.to_js_string(cx)?.concat(cx, rhs.to_js_string(cx)?).map(Value::from);
        }
    }
    let (lhs, rhs) = (lhs.to_numeric(cx)?, rhs.to_numeric(cx)?);
    match (lhs.as_number().zip(rhs.as_number()), lhs.as_bigint().zip(rhs.as_bigint())) {
        (Some((a, b)), _) => Ok(number_binary(op, a, b)),
        (_, Some((a, b))) => bigint::binary(cx, op, a, b).map(Value::from),
        _ => Err(cx.type_error("Cannot mix BigInt and other types, use explicit conversions")),
    }
}

pub fn unary(cx: &Context, op: UnaryOp, operand: Value) -> JsResult<Value> {
    let operand = operand.to_numeric(cx)?;
    let constant =
        |int: i32| operand.as_bigint().map_or(Value::int(int), |_| JsBigInt::from_i128(cx, int.into()).into());
    match op {
        UnaryOp::Negate => binary(cx, BinaryOp::Mul, operand, constant(-1)),
        UnaryOp::BitNot => binary(cx, BinaryOp::BitXor, operand, constant(-1)),
        UnaryOp::Increment => binary(cx, BinaryOp::Add, operand, constant(1)),
        UnaryOp::Decrement => binary(cx, BinaryOp::Sub, operand, constant(1)),
        UnaryOp::ToNumber => operand.to_number(cx).map(|_| operand),
        UnaryOp::ToNumeric => Ok(operand),
    }
}
