//! What each op yields on constants.

use crate::ir::Constant::{Boolean, Int32, Null, TaggedInt32, Undefined, Word};
use crate::ir::*;

/// JavaScript's ToInt32.
pub(crate) fn to_int32(number: f64) -> i32 {
    // The remainder is exact, and NaN casts to 0.
    (number % 4_294_967_296.0) as i64 as i32
}

/// The result, unless it is unknown or the op would deoptimize.
pub(crate) fn evaluate(op: Op, args: &[Constant]) -> Option<Constant> {
    match *args {
        [Int32(a)] => int32_unary(op, a),
        [Constant::Float64(a)] => float64_unary(op, f64::from_bits(a)),
        [only] => other_unary(op, only),
        [Int32(a), Int32(b)] => int32_binary(op, a, b).map(Int32),
        [Constant::Float64(a), Constant::Float64(b)] => float64_binary(op, f64::from_bits(a), f64::from_bits(b)),
        [Word(a), Word(b)] if op == Op::WordAdd => Some(Word(a.wrapping_add(b))),
        _ => None,
    }
}

fn int32_unary(op: Op, a: i32) -> Option<Constant> {
    Some(match op {
        Op::BoxInt32 => TaggedInt32(a),
        Op::BoxBoolean => Boolean(a != 0),
        Op::Int32ToFloat64 => Constant::float64(a.into()),
        Op::Uint32ToFloat64 => Constant::float64((a as u32).into()),
        Op::Uint32ToWord => Word((a as u32).into()),
        Op::CheckedUint32ToInt32 if a >= 0 => Int32(a),
        Op::ClampInt32 => Int32(a.clamp(0, 255)),
        Op::CheckedNeg => Int32(exact_int32(-f64::from(a))?),
        Op::CheckedAbs => Int32(a.checked_abs()?),
        Op::Int32Neg => Int32(a.wrapping_neg()),
        Op::Int32Abs => Int32(a.wrapping_abs()),
        _ => return None,
    })
}

fn int32_binary(op: Op, a: i32, b: i32) -> Option<i32> {
    let (x, y) = (f64::from(a), f64::from(b));
    Some(match op {
        Op::CheckedAdd => a.checked_add(b)?,
        Op::CheckedSub => a.checked_sub(b)?,
        Op::CheckedMul { minus_zero: MinusZero::Check } => exact_int32(x * y)?,
        Op::CheckedMul { minus_zero: MinusZero::Ignore } => a.checked_mul(b)?,
        Op::CheckedDiv => exact_int32(x / y)?,
        Op::CheckedMod => exact_int32(x % y)?,
        Op::CheckBounds if (0..b).contains(&a) => a,
        Op::Int32Add => a.wrapping_add(b),
        Op::Int32Sub => a.wrapping_sub(b),
        Op::Int32Mul => a.wrapping_mul(b),
        Op::Int32Div | Op::Int32Mod | Op::Uint32Div | Op::Uint32Mod if b == 0 => 0,
        Op::Int32Div => a.wrapping_div(b),
        Op::Int32Mod => a.wrapping_rem(b),
        Op::Uint32Div => (a as u32 / b as u32) as i32,
        Op::Uint32Mod => (a as u32 % b as u32) as i32,
        Op::Int32And => a & b,
        Op::Int32Or => a | b,
        Op::Int32Xor => a ^ b,
        Op::Int32Shl => a.wrapping_shl(b as u32),
        Op::Int32Sar => a.wrapping_shr(b as u32),
        Op::Int32Shr => (a as u32).wrapping_shr(b as u32) as i32,
        Op::Int32Min => a.min(b),
        Op::Int32Max => a.max(b),
        Op::Int32Compare { condition } if condition.is_unsigned() => holds(condition, a as u32, b as u32).into(),
        Op::Int32Compare { condition } => holds(condition, a, b).into(),
        _ => return None,
    })
}

fn holds<T: PartialOrd>(condition: Condition, a: T, b: T) -> bool {
    match condition {
        Condition::Equal => a == b,
        Condition::NotEqual => a != b,
        Condition::Less | Condition::Below => a < b,
        Condition::LessOrEqual | Condition::BelowOrEqual => a <= b,
        Condition::Greater | Condition::Above => a > b,
        Condition::GreaterOrEqual | Condition::AboveOrEqual => a >= b,
    }
}

fn float64_unary(op: Op, a: f64) -> Option<Constant> {
    Some(Constant::float64(match op {
        Op::BoxFloat64 => return Some(Constant::tagged_double(a)),
        Op::BoxNumber => return Some(Constant::tagged_number(a)),
        Op::CheckedFloat64ToInt32 { minus_zero: MinusZero::Check } => return exact_int32(a).map(Int32),
        Op::CheckedFloat64ToInt32 { minus_zero: MinusZero::Ignore } => return exact_int32(a + 0.0).map(Int32),
        Op::TruncateFloat64 => return Some(Int32(to_int32(a))),
        Op::ClampFloat64 => return Some(Int32((a.round_ties_even() as u8).into())),
        Op::Float64ToBoolean => return Some(Int32((a.abs() > 0.0).into())),
        Op::CanonicalizeNan => a,
        Op::Float64Neg => -a,
        Op::Float64Abs => a.abs(),
        Op::Float64Sqrt => a.sqrt(),
        Op::Float64Floor => a.floor(),
        Op::Float64Ceil => a.ceil(),
        Op::Float64Trunc => a.trunc(),
        // Ties go up, and what rounds to zero keeps its sign.
        Op::Float64Round if a.ceil() - 0.5 > a => a.ceil() - 1.0,
        Op::Float64Round => a.ceil(),
        Op::Float64Fround => (a as f32).into(),
        _ => return None,
    }))
}

fn float64_binary(op: Op, a: f64, b: f64) -> Option<Constant> {
    Some(Constant::float64(match op {
        Op::Float64Compare { condition } => return Some(Int32(holds(condition, a, b).into())),
        Op::Float64Add => a + b,
        Op::Float64Sub => a - b,
        Op::Float64Mul => a * b,
        Op::Float64Div => a / b,
        Op::Float64Mod => a % b,
        Op::Float64Min | Op::Float64Max if a.is_nan() || b.is_nan() => f64::NAN,
        Op::Float64Min => std::cmp::min_by(a, b, f64::total_cmp),
        Op::Float64Max => std::cmp::max_by(a, b, f64::total_cmp),
        _ => return None,
    }))
}

fn other_unary(op: Op, value: Constant) -> Option<Constant> {
    let number = match value {
        Undefined => Some(f64::NAN),
        Null => Some(0.0),
        Boolean(truth) => Some(u8::from(truth).into()),
        _ => value.number(),
    };
    Some(match (op, value) {
        (Op::WordToInt32, Word(bits)) => Int32(bits as i32),
        (Op::UnboxInt32, TaggedInt32(integer)) => Int32(integer),
        (Op::UnboxBoolean, Boolean(truth)) => Int32(truth.into()),
        (Op::UnboxFloat64 | Op::UnboxNumber, _) => Constant::float64(value.number()?),
        (Op::CheckedToInt32, _) => Int32(exact_int32(value.number()?)?),
        (Op::CheckedToFloat64 { accept }, _) if value.ty().is(accept.ty()) => Constant::float64(number?),
        (Op::CheckedTruncate { accept }, _) if value.ty().is(accept.ty()) => Int32(to_int32(number?)),
        (Op::ToBoolean, _) => Int32((number?.abs() > 0.0).into()),
        _ => return None,
    })
}
