//! `parseInt` and `parseFloat`, which read the longest prefix of a string that is a number.

use std::cell::Cell;

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use smallvec::SmallVec;
use surmise_vm::member::computed;
use surmise_vm::operations::parse_decimal_prefix;
use surmise_vm::{Args, Chars, Context, JsResult, Member, Method, NativeFunction, Object, Root, Value};

use crate::fundamental::digit_value;

pub const PARSE_FLOAT: Member = computed("parseFloat", |cx| shared(cx, 0));
pub const PARSE_INT: Member = computed("parseInt", |cx| shared(cx, 1));

static PARSERS: [Method; 2] = [
    Method::new("parseFloat", 1, parse_float)
        .fast(surmise_vm::leaf_if!(Allocates, has_no_objects, parse_float => Number)),
    Method::new("parseInt", 2, parse_int).fast(surmise_vm::leaf_if!(Allocates, has_no_objects, parse_int => Number)),
];

fn has_no_objects(_: &Context, _: Value, [text, radix, _]: [Value; 3]) -> bool {
    !text.is_object() && !radix.is_object()
}

/// A realm's functions for [`PARSERS`]. `Number` and the global object hold the very same ones.
#[derive(Default, Root)]
struct Functions([Cell<Option<Object>>; 2]);

fn shared(cx: &Context, index: usize) -> Value {
    let realm = cx.realm();
    let slot = &realm.state::<Functions>().0[index];
    let function = slot.get().unwrap_or_else(|| NativeFunction::create(cx, &PARSERS[index], &[]));
    slot.set(Some(function));
    function.into()
}

#[inline]
fn skip(chars: Chars<'_>, count: usize) -> Chars<'_> {
    chars.slice(count..chars.len())
}

#[inline]
fn byte_at(chars: Chars, index: usize) -> Option<u8> {
    u8::try_from(chars.get(index)?).ok()
}

/// The sign, as a factor, and the text after it.
#[inline]
fn split_sign(chars: Chars<'_>) -> (f64, Chars<'_>) {
    match byte_at(chars, 0) {
        Some(b'-') => (-1.0, skip(chars, 1)),
        Some(b'+') => (1.0, skip(chars, 1)),
        _ => (1.0, chars),
    }
}

/// <https://tc39.es/ecma262/#sec-parsefloat-string>
fn parse_float(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if args.get(0).as_number().is_some_and(|number| number != 0.0) {
        return Ok(args.get(0));
    }
    let (sign, text) = split_sign(args.get(0).to_js_string(cx)?.chars(cx).trim());
    if let Chars::Latin1(bytes @ [b'0'..=b'9', ..]) = text {
        return Ok((sign * parse_decimal_prefix(bytes).map_or(f64::NAN, |(number, _)| number)).into());
    }
    const INFINITY: &[u8] = b"Infinity";
    if text.slice(0..text.len().min(INFINITY.len())) == Chars::Latin1(INFINITY) {
        return Ok((sign * f64::INFINITY).into());
    }
    let may_belong = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
    let bytes: SmallVec<[u8; 32]> = (0..).map_while(|index| byte_at(text, index).filter(may_belong)).collect();
    let magnitude = match bytes[..] {
        [b'0'..=b'9' | b'.', ..] => parse_decimal_prefix(&bytes[..]).map_or(f64::NAN, |(number, _)| number),
        _ => f64::NAN,
    };
    Ok((sign * magnitude).into())
}

/// <https://tc39.es/ecma262/#sec-parseint-string-radix>
fn parse_int(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if args.get(1).is_undefined() || args.get(1) == Value::int(10) {
        if args.get(0).is_int() {
            return Ok(args.get(0));
        }
        if let Some(Chars::Latin1(digits)) = args.get(0).as_string().map(|text| text.chars(cx))
            && (1..=9).contains(&digits.len())
            && digits.iter().all(u8::is_ascii_digit)
        {
            return Ok(Value::int(digits.iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'))));
        }
        // These numbers print without an exponent, so their digits stop at the point.
        if let Some(number) =
            args.get(0).as_number().filter(|number| (1e-6..1e15).contains(&number.abs()) || number.to_bits() == 0)
        {
            return Ok(number.trunc().into());
        }
    }
    let string = args.get(0).to_js_string(cx)?;
    let radix = args.get(1).to_int32(cx)?;
    let (sign, text) = split_sign(string.chars(cx).trim());
    let has_prefix = matches!((byte_at(text, 0), byte_at(text, 1)), (Some(b'0'), Some(b'x' | b'X')));
    let magnitude = match radix {
        0 | 16 if has_prefix => leading_integer(skip(text, 2), 16),
        0 => leading_integer(text, 10),
        2..=36 => leading_integer(text, radix as u32),
        _ => f64::NAN,
    };
    Ok((sign * magnitude).into())
}

/// The double nearest to the digits that `text` starts with, or NaN if there are none.
fn leading_integer(text: Chars, radix: u32) -> f64 {
    let mut digits = text.iter().map_while(|unit| digit_value(unit, radix)).peekable();
    if digits.peek().is_none() {
        return f64::NAN;
    }
    let append = |value: u64, digit: u32| value.checked_mul(radix.into())?.checked_add(digit.into());
    if let Some(small) = digits.clone().try_fold(0, append) {
        return small as f64;
    }
    // More digits than this are infinite in any radix.
    let limit = f64::MAX_EXP as usize + 1;
    let digits: Vec<u8> = digits.skip_while(|&digit| digit == 0).take(limit).map(|digit| digit as u8).collect();
    BigUint::from_radix_be(&digits, radix).and_then(|integer| integer.to_f64()).unwrap_or(f64::INFINITY)
}
