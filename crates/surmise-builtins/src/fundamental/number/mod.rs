//! `Number`: <https://tc39.es/ecma262/#sec-number-objects>

mod format;
mod parse;

use std::ops::RangeInclusive;

use num_traits::ToPrimitive;
pub(super) use parse::{PARSE_FLOAT, PARSE_INT};
use surmise_vm::member::{constant, method};
use surmise_vm::{Args, Builtin, BuiltinId, Context, Instance, Intrinsic, JsResult, Value, Wrapper, leaf, leaf_if};

use crate::locale;

const MAX_SAFE_INTEGER: f64 = ((1u64 << 53) - 1) as f64;

pub static NUMBER: Builtin = Builtin {
    statics: &[
        method("isFinite", 1, |_, _, args| test(args, f64::is_finite))
            .fast(leaf!(Pure, |_, _, value| -> bool { value.as_number().is_some_and(f64::is_finite) })),
        method("isInteger", 1, |_, _, args| test(args, is_integer)).intrinsic(Intrinsic::NumberIsInteger),
        method("isNaN", 1, |_, _, args| test(args, f64::is_nan)).intrinsic(Intrinsic::NumberIsNaN),
        method("isSafeInteger", 1, |_, _, args| test(args, is_safe_integer))
            .fast(leaf!(Pure, |_, _, value| -> bool { value.as_number().is_some_and(is_safe_integer) })),
        PARSE_FLOAT,
        PARSE_INT,
        constant("MAX_VALUE", f64::MAX),
        constant("MIN_VALUE", f64::from_bits(1)),
        constant("NaN", f64::NAN),
        constant("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        constant("POSITIVE_INFINITY", f64::INFINITY),
        constant("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER),
        constant("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER),
        constant("EPSILON", f64::EPSILON),
    ],
    members: &[
        method("toExponential", 1, to_exponential),
        method("toFixed", 1, to_fixed).fast(leaf_if!(Allocates, is_plain_call, to_fixed => String)),
        method("toPrecision", 1, to_precision).fast(leaf_if!(Allocates, is_plain_call, to_precision => String)),
        method("toString", 1, to_string).fast(leaf_if!(Allocates, is_plain_call, to_string => String)),
        method("valueOf", 0, |cx, this, _| Ok(this_number(cx, this, "valueOf")?.into())),
        method("toLocaleString", 0, to_locale_string),
    ],
    ..Builtin::class(BuiltinId::Number, "Number", 1, construct)
        .fast(leaf_if!(Allocates, |_, _, [value, ..]| !value.is_object() && !value.is_undefined(), construct => Number))
};

fn is_safe_integer(number: f64) -> bool {
    is_integer(number) && number.abs() <= MAX_SAFE_INTEGER
}

/// Whether a method that formats its receiver has nothing to convert.
fn is_plain_call(_: &Context, this: Value, [digits, ..]: [Value; 3]) -> bool {
    this.is_number() && (digits.is_int() || digits.is_undefined())
}

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let numeric = args.values.first().map_or(Ok(Value::int(0)), |value| value.to_numeric(cx))?;
    let number = numeric.as_bigint().map_or(numeric, |bigint| {
        bigint
            .to_i128()
            .map(|small| small as f64)
            .or_else(|| bigint.to_big().to_f64())
            .map_or(Value::NAN, Value::number)
    });
    if args.new_target().is_none() {
        return Ok(number);
    }
    Ok(Instance::new(cx, args.instance_prototype(cx, BuiltinId::Number)?, Wrapper(number)).into())
}

#[inline]
fn test(args: &Args, predicate: fn(f64) -> bool) -> JsResult<Value> {
    Ok(args.get(0).as_number().is_some_and(predicate).into())
}

fn is_integer(number: f64) -> bool {
    number.is_finite() && number.trunc() == number
}

fn this_number(cx: &Context, this: Value, method: &str) -> JsResult<f64> {
    super::this_primitive(cx, this, ("Number", method), Value::as_number)
}

fn digit_count(cx: &Context, count: f64, range: RangeInclusive<f64>, method: &str) -> JsResult<usize> {
    if range.contains(&count) {
        return Ok(count as usize);
    }
    Err(cx.range_error(format!("{method}() argument must be between {} and {}", range.start(), range.end())))
}

fn to_exponential(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let number = this_number(cx, this, "toExponential")?;
    let count = args.get(0).to_integer_or_infinity(cx)?;
    if !number.is_finite() {
        return Ok(cx.number_to_string(number).into());
    }
    let count = digit_count(cx, count, 0.0..=100.0, "toExponential")?;
    Ok(cx.string(&format::exponential(number, args.get(0).defined().map(|_| count + 1))).into())
}

fn to_fixed(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let number = this_number(cx, this, "toFixed")?;
    let count = digit_count(cx, args.get(0).to_integer_or_infinity(cx)?, 0.0..=100.0, "toFixed")?;
    if number.is_nan() || number.abs() >= 1e21 {
        return Ok(cx.number_to_string(number).into());
    }
    Ok(surmise_vm::JsString::from_latin1(cx, &format::fixed(number, count)).into())
}

fn to_precision(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let number = this_number(cx, this, "toPrecision")?;
    let count = args.get(0).defined().map(|count| count.to_integer_or_infinity(cx)).transpose()?;
    let Some(count) = count.filter(|_| number.is_finite()) else { return Ok(cx.number_to_string(number).into()) };
    Ok(cx.string(&format::precision(number, digit_count(cx, count, 1.0..=100.0, "toPrecision")?)).into())
}

fn natural_in_radix(cx: &Context, mut rest: u32, radix: u32) -> surmise_vm::JsString {
    let mut text = [0; u32::BITS as usize];
    let mut start = text.len();
    loop {
        start -= 1;
        text[start] = b"0123456789abcdefghijklmnopqrstuvwxyz"[(rest % radix) as usize];
        rest /= radix;
        if rest == 0 {
            return surmise_vm::JsString::from_latin1(cx, &text[start..]);
        }
    }
}

fn to_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let number = this_number(cx, this, "toString")?;
    let radix = super::to_radix(cx, args.get(0))?;
    if radix == 10 || !number.is_finite() {
        return Ok(cx.number_to_string(number).into());
    }
    if let Some(natural) = surmise_vm::exact_int32(number).and_then(|int| u32::try_from(int).ok()) {
        return Ok(natural_in_radix(cx, natural, radix).into());
    }
    Ok(cx.string(&format::in_radix(number, radix)).into())
}

/// Without `Intl`.
fn to_locale_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let number = this_number(cx, this, "toLocaleString")?;
    locale::check_arguments(cx, args, 0)?;
    if number.is_nan() {
        return Ok(cx.number_to_string(number).into());
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let digits = if number.is_finite() { &format::to_thousandths(number.abs()) } else { "∞" };
    locale::grouped(cx, &[sign, digits].concat())
}
