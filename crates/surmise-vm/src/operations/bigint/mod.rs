//! Operators on BigInts. Each is tried in 128 bits, then on the cells' digits, and last with `num_bigint`.

mod digits;
mod fixed;
pub(crate) mod long;

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use num_traits::{Signed, ToPrimitive};
use surmise_bytecode::BinaryOp;

use self::digits::Digits;
use crate::{Context, JsBigInt, JsResult};

fn small(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        // A product of 128-bit numbers is a library call.
        BinaryOp::Mul => match (i64::try_from(a), i64::try_from(b)) {
            (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
            _ => a.checked_mul(b),
        },
        BinaryOp::Div => a.checked_div(b),
        BinaryOp::Mod => a.checked_rem(b),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        BinaryOp::Shl => (0..127).contains(&b).then(|| a.checked_mul(1 << b))?,
        BinaryOp::Sar => (b >= 0).then(|| a >> b.min(127)),
        BinaryOp::Pow | BinaryOp::Shr => None,
    }
}

/// Up to this size, a product is made by the schoolbook method.
pub const MAX_SHORT_BITS: u32 = 2048;

/// Gives whether the result is negative, and its digits in `result`. Gives nothing where schoolbook methods would be
/// slow, or where the operator needs two's complement.
fn medium(op: BinaryOp, a: JsBigInt, b: JsBigInt, result: &mut Digits) -> Option<bool> {
    /// A product or a quotient with one side this short takes linear time.
    const SHORT: usize = 32;
    let (x, y) = (a.digits(), b.digits());
    let (shorter, longer) = (x.len().min(y.len()), x.len().max(y.len()));
    let signs_differ = a.is_negative() != b.is_negative();
    let neither_negative = !a.is_negative() && !b.is_negative();
    let distance = || b.to_i128().filter(|&it| (0..=JsBigInt::MAX_BITS.into()).contains(&it)).map(|it| it as usize);
    match op {
        BinaryOp::Add | BinaryOp::Sub if signs_differ == (op == BinaryOp::Sub) => digits::add(result, x, y),
        BinaryOp::Add | BinaryOp::Sub if digits::compare(x, y).is_ge() => digits::subtract(result, x, y),
        BinaryOp::Add | BinaryOp::Sub => {
            digits::subtract(result, y, x);
            return Some(!a.is_negative());
        }
        BinaryOp::Mul if shorter <= SHORT => {
            digits::multiply(result, x, y);
            return Some(signs_differ);
        }
        BinaryOp::Div | BinaryOp::Mod if y.len() > SHORT && x.len() > y.len() + SHORT => return None,
        BinaryOp::Div => {
            digits::divide(result, &mut Digits::new(), x, y);
            return Some(signs_differ);
        }
        BinaryOp::Mod => digits::divide(&mut Digits::new(), result, x, y),
        BinaryOp::BitAnd if neither_negative => digits::combine(result, x, y, shorter, |x, y| x & y),
        BinaryOp::BitOr if neither_negative => digits::combine(result, x, y, longer, |x, y| x | y),
        BinaryOp::BitXor if neither_negative => digits::combine(result, x, y, longer, |x, y| x ^ y),
        BinaryOp::Shl => digits::shift_left(result, x, distance()?),
        BinaryOp::Sar if neither_negative => digits::shift_right(result, x, distance()?),
        _ => return None,
    }
    Some(a.is_negative())
}

pub fn compare(a: JsBigInt, b: JsBigInt) -> Ordering {
    match (a.is_negative(), b.is_negative()) {
        (false, false) => digits::compare(a.digits(), b.digits()),
        (true, true) => digits::compare(b.digits(), a.digits()),
        (a_negative, b_negative) => b_negative.cmp(&a_negative),
    }
}

pub fn binary(cx: &Context, op: BinaryOp, a: JsBigInt, b: JsBigInt) -> JsResult<JsBigInt> {
    if let Some(result) = a.to_i128().zip(b.to_i128()).and_then(|(a, b)| small(op, a, b)) {
        return Ok(JsBigInt::from_i128(cx, result));
    }
    cx.poll()?;
    if matches!(op, BinaryOp::Div | BinaryOp::Mod) && b.is_zero() {
        return Err(cx.range_error("Division by zero"));
    }
    if op == BinaryOp::Mod && digits::compare(a.digits(), b.digits()).is_lt() {
        return Ok(a);
    }
    by_digits(cx, op, a, b)
}

/// [`binary`] with no poll, for a sum, a difference, a product, a bitwise operation or a left shift whose result has at
/// most [`MAX_SHORT_BITS`].
pub fn short_binary(cx: &Context, op: BinaryOp, a: JsBigInt, b: JsBigInt) -> JsBigInt {
    match a.to_i128().zip(b.to_i128()).and_then(|(a, b)| small(op, a, b)) {
        Some(result) => JsBigInt::from_i128(cx, result),
        None => by_digits(cx, op, a, b).expect("these neither poll nor reach a limit"),
    }
}

fn by_digits(cx: &Context, op: BinaryOp, a: JsBigInt, b: JsBigInt) -> JsResult<JsBigInt> {
    let unrolled = match op {
        BinaryOp::Mul => fixed::multiply(cx, a, b),
        BinaryOp::Mod => fixed::remainder(cx, a, b),
        _ => None,
    };
    if let Some(result) = unrolled {
        return Ok(result);
    }
    let mut result = Digits::new();
    match medium(op, a, b, &mut result) {
        Some(negative) => JsBigInt::from_magnitude(cx, negative, &result),
        None => JsBigInt::new(cx, &large(cx, op, a.to_big(), b.to_big())?),
    }
}

fn large(cx: &Context, op: BinaryOp, a: BigInt, b: BigInt) -> JsResult<BigInt> {
    Ok(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => {
            JsBigInt::check_size(cx, (a.bits() + b.bits()).saturating_sub(1))?;
            BigInt::from_biguint(a.sign() * b.sign(), long::multiply(cx, a.magnitude(), b.magnitude())?)
        }
        BinaryOp::Div => BigInt::from_biguint(a.sign() * b.sign(), long::divide(cx, a.magnitude(), b.magnitude())?.0),
        BinaryOp::Mod => BigInt::from_biguint(a.sign(), long::divide(cx, a.magnitude(), b.magnitude())?.1),
        BinaryOp::Pow => power(cx, a, b)?,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::Shl => shift_left(cx, a, b)?,
        BinaryOp::Sar => shift_left(cx, a, -b)?,
        BinaryOp::Shr => return Err(cx.type_error("BigInts have no unsigned right shift, use >> instead")),
    })
}

fn power(cx: &Context, base: BigInt, exponent: BigInt) -> JsResult<BigInt> {
    if exponent.is_negative() {
        return Err(cx.range_error("Exponent must be non-negative"));
    }
    // For 0, 1 and -1 only the exponent's parity matters.
    let count = exponent.to_u64().unwrap_or(u64::MAX - u64::from(!exponent.bit(0)));
    let dropped = base.bits().saturating_sub(64);
    let bits = (base.magnitude() >> dropped).to_f64().map_or(0.0, libm::log2) + dropped as f64;
    JsBigInt::check_size(cx, (bits * count as f64) as u64)?;
    let sign = if base.is_negative() && count % 2 == 1 { Sign::Minus } else { Sign::Plus };
    Ok(BigInt::from_biguint(sign, long::power(cx, base.magnitude(), count)?))
}

fn shift_left(cx: &Context, value: BigInt, count: BigInt) -> JsResult<BigInt> {
    let distance = count.magnitude().to_u64().unwrap_or(u64::MAX);
    if count.is_negative() || value.bits() == 0 {
        return Ok(&value >> distance.min(value.bits()));
    }
    JsBigInt::check_size(cx, value.bits().saturating_add(distance))?;
    Ok(value << distance)
}
