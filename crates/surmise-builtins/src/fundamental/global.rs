//! Percent encoding: the [URI functions](https://tc39.es/ecma262/#sec-uri-handling-functions), `escape` and `unescape`.

use surmise_vm::{Args, BuiltinId, Chars, Context, JsResult, JsString, StringBuilder, Throw, Value};

use super::hex_value;

/// Letters, digits and some other ASCII characters, as a table by byte.
struct Kept([bool; 256]);

impl Kept {
    const fn new(others: &[u8]) -> Kept {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 128 {
            table[byte] = (byte as u8).is_ascii_alphanumeric();
            byte += 1;
        }
        Kept(table).and(others)
    }

    const fn and(mut self, mut others: &[u8]) -> Kept {
        while let [byte, rest @ ..] = others {
            self.0[*byte as usize] = true;
            others = rest;
        }
        self
    }

    #[inline]
    fn has(&self, unit: u16) -> bool {
        self.0.get(usize::from(unit)) == Some(&true)
    }
}

/// What no URI function encodes, besides letters and digits.
const MARKS: &[u8] = b"-_.!~*'()";
/// What separates the components of a URI.
const SEPARATORS: &[u8] = b";/?:@&=+$,#";
static KEPT_IN_COMPONENT: Kept = Kept::new(MARKS);
static KEPT_IN_URI: Kept = Kept::new(MARKS).and(SEPARATORS);
static KEPT_BY_ESCAPE: Kept = Kept::new(b"@*_+-./");
const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";
/// ASCII text up to this long is rewritten on the stack.
const SHORT: usize = 256;
const PERCENT: u16 = b'%' as u16;

pub fn encode_uri(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    encode(cx, args.get(0), &KEPT_IN_URI)
}

pub fn encode_uri_component(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    encode(cx, args.get(0), &KEPT_IN_COMPONENT)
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

fn push_hex(out: &mut StringBuilder, prefix: &str, bytes: &[u8]) {
    out.push_str(prefix);
    for nibble in bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]) {
        out.push_unit(HEX_DIGITS[usize::from(nibble)].into());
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

/// `None` for text that is long or not ASCII.
fn encode_short(cx: &Context, string: JsString, kept: &Kept) -> Option<JsString> {
    let Chars::Latin1(bytes) = string.chars(cx) else { return None };
    if bytes.len() > SHORT || !bytes.is_ascii() {
        return None;
    }
    let (mut out, mut length) = ([0; 3 * SHORT], 0);
    for &byte in bytes {
        if kept.has(byte.into()) {
            out[length] = byte;
            length += 1;
        } else {
            let escape = [b'%', HEX_DIGITS[usize::from(byte >> 4)], HEX_DIGITS[usize::from(byte & 15)]];
            out[length..length + 3].copy_from_slice(&escape);
            length += 3;
        }
    }
    Some(if length == bytes.len() { string } else { JsString::from_latin1(cx, &out[..length]) })
}

fn encode(cx: &Context, input: Value, kept: &Kept) -> JsResult<Value> {
    let string = input.to_js_string(cx)?;
    if let Some(encoded) = encode_short(cx, string, kept) {
        return Ok(encoded.into());
    }
    rewrite(cx, string.into(), |unit| kept.has(unit), &|chars, index, out| {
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

/// `None` for text that is long or wide, or has an escape that is malformed or not of ASCII.
fn decode_short(cx: &Context, string: JsString, left_escaped: &[u8]) -> Option<JsString> {
    let Chars::Latin1(mut bytes) = string.chars(cx) else { return None };
    if bytes.len() > SHORT {
        return None;
    }
    let (mut out, mut length) = ([0; SHORT], 0);
    while let [first, rest @ ..] = bytes {
        (out[length], bytes) = (*first, rest);
        if *first == b'%' {
            let (&[high, low], after) = rest.split_first_chunk()?;
            let byte = (char::from(high).to_digit(8)? << 4 | char::from(low).to_digit(16)?) as u8;
            if !is_among(byte.into(), left_escaped) {
                (out[length], bytes) = (byte, after);
            }
        }
        length += 1;
    }
    Some(if length == string.len() { string } else { JsString::from_latin1(cx, &out[..length]) })
}

fn decode(cx: &Context, input: Value, left_escaped: &[u8]) -> JsResult<Value> {
    let string = input.to_js_string(cx)?;
    if let Some(decoded) = decode_short(cx, string, left_escaped) {
        return Ok(decoded.into());
    }
    rewrite(cx, string.into(), |unit| unit != PERCENT, &|chars, index, out| {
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
    rewrite(cx, args.get(0), |unit| KEPT_BY_ESCAPE.has(unit), &|chars, index, out| {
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
