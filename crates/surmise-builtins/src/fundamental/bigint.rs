//! `BigInt`: <https://tc39.es/ecma262/#sec-bigint-objects>

use num_bigint::BigInt;
use num_traits::{FromPrimitive, One};
use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, Hint, Intrinsic, JsBigInt, JsResult, Value};

use crate::locale;

pub static BIGINT: Builtin = Builtin {
    statics: &[
        method("asUintN", 2, |cx, _, args| wrap(cx, args, false)).intrinsic(Intrinsic::BigIntAsUintN),
        method("asIntN", 2, |cx, _, args| wrap(cx, args, true)).intrinsic(Intrinsic::BigIntAsIntN),
    ],
    members: &[
        method("toLocaleString", 0, to_locale_string),
        method("toString", 0, to_string),
        method("valueOf", 0, |cx, this, _| Ok(this_bigint(cx, this, "valueOf")?.into())),
        to_string_tag("BigInt"),
    ],
    ..Builtin::class(BuiltinId::BigInt, "BigInt", 1, construct).intrinsic(Intrinsic::BigIntConstructor)
};

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if args.new_target().is_some() {
        return Err(cx.type_error("BigInt is not a constructor"));
    }
    let primitive = args.get(0).to_primitive(cx, Hint::Number)?;
    let Some(number) = primitive.as_number() else { return Ok(primitive.to_bigint(cx)?.into()) };
    let whole = number.trunc() == number;
    if let Some(small) = i128::from_f64(number).filter(|_| whole) {
        return Ok(JsBigInt::from_i128(cx, small).into());
    }
    let integer = BigInt::from_f64(number).filter(|_| whole).ok_or_else(|| {
        let number = primitive.describe(cx);
        cx.range_error(format!("The number {number} cannot be converted to a BigInt because it is not an integer"))
    })?;
    Ok(JsBigInt::new(cx, &integer)?.into())
}

/// Without `Intl`.
fn to_locale_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let integer = this_bigint(cx, this, "toLocaleString")?;
    locale::check_arguments(cx, args, 0)?;
    locale::grouped(cx, &integer.to_text(cx, 10)?.to_rust(cx))
}

/// Keeps the low bits of a BigInt, and reads them as two's complement if `signed`.
fn wrap(cx: &Context, args: &Args, signed: bool) -> JsResult<Value> {
    let bits = args.get(0).to_index(cx, "number of bits")?;
    let bigint = args.get(1).to_bigint(cx)?;
    if bits == 0 {
        return Ok(JsBigInt::from_i128(cx, 0).into());
    }
    if bits <= 64 {
        let unused = 64 - bits;
        let top = bigint.to_u64_wrapping() << unused;
        let low = if signed { i128::from(top as i64 >> unused) } else { i128::from(top >> unused) };
        return Ok(JsBigInt::from_i128(cx, low).into());
    }
    let value = bigint.to_big();
    if value.bits() < bits && (signed || !bigint.is_negative()) {
        return Ok(bigint.into());
    }
    JsBigInt::check_size(cx, bits)?;
    let modulus = BigInt::one() << bits;
    let low = value & (&modulus - 1u8);
    Ok(JsBigInt::new(cx, &if signed && low.bit(bits - 1) { low - modulus } else { low })?.into())
}

fn this_bigint(cx: &Context, this: Value, method: &str) -> JsResult<JsBigInt> {
    super::this_primitive(cx, this, ("BigInt", method), Value::as_bigint)
}

fn to_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let bigint = this_bigint(cx, this, "toString")?;
    Ok(bigint.to_text(cx, super::to_radix(cx, args.get(0))?)?.into())
}
