//! Percent encoding: the [URI functions](https://tc39.es/ecma262/#sec-uri-handling-functions), `escape` and `unescape`.

use surmise_vm::{Args, BuiltinId, Chars, Context, JsResult, StringBuilder, Throw, Value};

use super::hex_value;

/// What no URI function encodes, besides letters and digits.
const MARKS: &[u8] = b"-_.!~*'()";
/// What separates the components of a URI.
const SEPARATORS: &[u8] = b";/?:@&=+$,#";
const PERCENT: u16 = b'%' as u16;

pub fn encode_uri(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    encode(cx, args.get(0), SEPARATORS)
}

pub fn encode_uri_component(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    encode(cx, args.get(0), b"")
}

pub fn decode_uri(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    decode(cx, args.get(0), SEPARATORS)
}

pub fn decode_uri_component(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    decode(cx, args.get(0), b"")
}

fn malformed(cx: &Context) -> Throw {
    cx.throw_error(BuiltinId::UriError, "URI malformed")
}

#[inline]
fn is_among(unit: u16, set: &[u8]) -> bool {
    set.iter().any(|&byte| u16::from(byte) == unit)
}

#[inline]
fn is_alphanumeric(unit: u16) -> bool {
    u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_alphanumeric())
}

fn push_hex(out: &mut StringBuilder, prefix: &str, bytes: &[u8]) {
    out.push_str(prefix);
    for nibble in bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]) {
        out.push_unit(b"0123456789ABCDEF"[usize::from(nibble)].into());
    }
}

/// Copies the units of a string that `keeps` accepts. At any other, `replace` writes what stands for it, and says how
/// many units it took. A string with no such unit is its own result.
#[inline]
fn rewrite(
    cx: &Context,
    input: Value,
    keeps: impl Fn(u16) -> bool,
    replace: &dyn Fn(Chars, usize, &mut StringBuilder) -> JsResult<usize>,
) -> JsResult<Value> {
    let string = input.to_js_string(cx)?;
    let chars = string.chars(cx);
    let mut out = StringBuilder::new();
    let mut copied = 0;
    while let Some(index) = (copied..chars.len()).find(|&index| !keeps(chars.at(index))) {
        out.push_chars(chars.slice(copied..index));
        copied = index + replace(chars, index, &mut out)?;
        out.check(cx)?;
        cx.poll()?;
    }
    if copied == 0 {
        return Ok(string.into());
    }
    out.push_chars(chars.slice(copied..chars.len()));
    Ok(out.finish(cx)?.into())
}

fn encode(cx: &Context, input: Value, kept: &[u8]) -> JsResult<Value> {
    let keeps = |unit| is_alphanumeric(unit) || is_among(unit, MARKS) || is_among(unit, kept);
    rewrite(cx, input, keeps, &|chars, index, out| {
        let character = char::from_u32(chars.code_point_at(index)).ok_or_else(|| malformed(cx))?;
        character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| push_hex(out, "%", &[byte]));
        Ok(character.len_utf16())
    })
}

/// The character whose UTF-8 bytes are escaped from `start`.
fn escaped_character(chars: Chars, start: usize) -> Option<char> {
    let byte_at = |at| hex_value(chars, at + 1, 2).filter(|_| chars.at(at) == PERCENT).map(|byte| byte as u8);
    let mut buffer = [0; 4];
    let bytes = buffer.get_mut(..byte_at(start)?.leading_ones().max(1) as usize)?;
    for (position, byte) in bytes.iter_mut().enumerate() {
        *byte = byte_at(start + position * 3)?;
    }
    str::from_utf8(bytes).ok()?.chars().next()
}

fn decode(cx: &Context, input: Value, left_escaped: &[u8]) -> JsResult<Value> {
    rewrite(cx, input, |unit| unit != PERCENT, &|chars, index, out| {
        let character = escaped_character(chars, index).ok_or_else(|| malformed(cx))?;
        let length = character.len_utf8() * 3;
        if character.is_ascii() && is_among(character as u16, left_escaped) {
            out.push_chars(chars.slice(index..index + length));
        } else {
            out.push_code_point(character.into());
        }
        Ok(length)
    })
}

pub fn escape(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    rewrite(cx, args.get(0), |unit| is_alphanumeric(unit) || is_among(unit, b"@*_+-./"), &|chars, index, out| {
        match chars.at(index).to_be_bytes() {
            [0, byte] => push_hex(out, "%", &[byte]),
            bytes => push_hex(out, "%u", &bytes),
        }
        Ok(1)
    })
}

pub fn unescape(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    rewrite(cx, args.get(0), |unit| unit != PERCENT, &|chars, index, out| {
        let (prefix, digits) = if chars.get(index + 1) == Some(b'u'.into()) { (2, 4) } else { (1, 2) };
        let unit = hex_value(chars, index + prefix, digits);
        out.push_unit(unit.unwrap_or(PERCENT));
        Ok(unit.map_or(1, |_| prefix + digits))
    })
}
