//! `Math`: <https://tc39.es/ecma262/#sec-math-object>
//!
//! The transcendental functions come from `pxfm`. They are correctly rounded, and so give the same bits on every system.

pub(super) mod random;
mod sum;

use std::f64::consts;

use smallvec::SmallVec;
use surmise_vm::member::{constant, math, method, to_string_tag};
use surmise_vm::operations::{double_to_int32, power, round_half_up};
use surmise_vm::{Args, Builtin, BuiltinId, Context, Intrinsic, JsResult, Value, f16_from_f64, f16_to_f64};

/// A row for a function of one number, given the calling convention that generated code uses.
macro_rules! unary {
    ($name:literal, $function:expr) => {{
        #[surmise_vm::jit_abi]
        fn function(argument: f64) -> f64 {
            let function: fn(f64) -> f64 = $function;
            function(argument)
        }
        math($name, function)
    }};
}

pub static MATH: Builtin = Builtin::object(
    BuiltinId::Math,
    "Math",
    &[
        unary!("abs", f64::abs).intrinsic(Intrinsic::MathAbs),
        unary!("acos", pxfm::f_acos),
        unary!("acosh", pxfm::f_acosh),
        unary!("asin", pxfm::f_asin),
        unary!("asinh", pxfm::f_asinh),
        unary!("atan", pxfm::f_atan),
        unary!("atanh", pxfm::f_atanh),
        method("atan2", 2, |cx, _, args| {
            Ok(pxfm::f_atan2(args.get(0).to_number(cx)?, args.get(1).to_number(cx)?).into())
        }),
        unary!("cbrt", pxfm::f_cbrt),
        unary!("ceil", f64::ceil).intrinsic(Intrinsic::MathCeil),
        unary!("clz32", |x| double_to_int32(x).leading_zeros().into()).intrinsic(Intrinsic::MathClz32),
        unary!("cos", pxfm::f_cos),
        unary!("cosh", pxfm::f_cosh),
        unary!("exp", pxfm::f_exp),
        unary!("expm1", pxfm::f_expm1),
        unary!("f16round", |x| f16_to_f64(f16_from_f64(x))),
        unary!("floor", f64::floor).intrinsic(Intrinsic::MathFloor),
        unary!("fround", |x| f64::from(x as f32)).intrinsic(Intrinsic::MathFround),
        method("hypot", 2, hypot).fast(surmise_vm::leaf!(Pure, |_, _, a, b| -> Option<f64> {
            Some(pxfm::f_hypot(a.as_number()?, b.as_number()?))
        })),
        method("imul", 2, imul).intrinsic(Intrinsic::MathImul),
        unary!("log", pxfm::f_log),
        unary!("log1p", pxfm::f_log1p),
        unary!("log10", pxfm::f_log10),
        unary!("log2", pxfm::f_log2),
        method("max", 2, |cx, _, args| extreme(cx, args, f64::NEG_INFINITY)).intrinsic(Intrinsic::MathMax),
        method("min", 2, |cx, _, args| extreme(cx, args, f64::INFINITY)).intrinsic(Intrinsic::MathMin),
        method("pow", 2, |cx, _, args| Ok(power(args.get(0).to_number(cx)?, args.get(1).to_number(cx)?).into()))
            .intrinsic(Intrinsic::MathPow),
        method("random", 0, |cx, _, _| Ok(random::random(cx).into())).fast(random::LEAF),
        unary!("round", round_half_up).intrinsic(Intrinsic::MathRound),
        unary!("sign", |x| if x == 0.0 { x } else { x.signum() }),
        unary!("sin", pxfm::f_sin),
        unary!("sinh", pxfm::f_sinh),
        unary!("sqrt", f64::sqrt).intrinsic(Intrinsic::MathSqrt),
        method("sumPrecise", 1, sum::sum_precise),
        unary!("tan", pxfm::f_tan),
        unary!("tanh", pxfm::f_tanh),
        unary!("trunc", f64::trunc).intrinsic(Intrinsic::MathTrunc),
        constant("E", consts::E),
        constant("LN10", consts::LN_10),
        constant("LN2", consts::LN_2),
        constant("LOG10E", consts::LOG10_E),
        constant("LOG2E", consts::LOG2_E),
        constant("PI", consts::PI),
        constant("SQRT1_2", consts::FRAC_1_SQRT_2),
        constant("SQRT2", consts::SQRT_2),
        to_string_tag("Math"),
    ],
);

fn imul(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    Ok(args.get(0).to_int32(cx)?.wrapping_mul(args.get(1).to_int32(cx)?).into())
}

/// The argument that lies farthest from `start`, which is one of the infinities. Negative zero is below zero.
#[inline]
fn extreme(cx: &Context, args: &Args, start: f64) -> JsResult<Value> {
    let mut best = start;
    for value in args.values {
        let number = value.to_number(cx)?;
        if number.is_nan() || !best.is_nan() && number.total_cmp(&best).is_gt() == (start < 0.0) {
            best = number;
        }
    }
    Ok(best.into())
}

fn hypot(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let sides: SmallVec<[f64; 4]> = args.values.iter().map(|value| value.to_number(cx)).collect::<JsResult<_>>()?;
    if let [a, b] = sides[..] {
        return Ok(pxfm::f_hypot(a, b).into());
    }
    let longest = sides.iter().fold(0.0, |longest: f64, side| longest.max(side.abs()));
    if longest.is_infinite() {
        return Ok(longest.into());
    }
    // Scaling by a power of two is exact, and keeps the squares in range.
    let exponent = libm::frexp(longest).1;
    // The sum is `squares + lost`, to about twice the precision of one number.
    let (mut squares, mut lost) = (0.0, 0.0);
    for side in sides.iter().map(|&side| libm::scalbn(side, -exponent)) {
        let square = side * side;
        let (larger, smaller) = if squares > square { (squares, square) } else { (square, squares) };
        squares = larger + smaller;
        lost += smaller - (squares - larger) + libm::fma(side, side, -square);
    }
    let root = f64::sqrt(squares);
    // One step of Newton's method takes in what the sum and the root have rounded away.
    let correction = if root > 0.0 { (libm::fma(-root, root, squares) + lost) / (2.0 * root) } else { 0.0 };
    Ok(libm::scalbn(root + correction, exponent).into())
}
