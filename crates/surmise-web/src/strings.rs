//! Strings to and from UTF-8, within the heap limit.

// Only URLs and `fetch` need whole strings converted.
#![cfg_attr(not(feature = "url"), expect(dead_code))]

use std::borrow::Cow;

use encoding_rs::{CoderResult, Decoder, DecoderResult, UTF_8};
use surmise_vm::{Chars, Context, Footprint, JsResult, JsString, StringBuilder, Value};

/// A lone surrogate counts as U+FFFD.
pub(crate) fn utf8_length(chars: Chars) -> usize {
    match chars {
        Chars::Latin1(bytes) if bytes.is_ascii() => bytes.len(),
        Chars::Latin1(bytes) => bytes.len() + bytes.iter().filter(|byte| !byte.is_ascii()).count(),
        Chars::Wide(units) => {
            // With no branch for each unit, and narrow sums, the compiler can use vectors.
            let bytes = |unit: &u16| 1 + u32::from(*unit >= 0x80) + u32::from(*unit >= 0x800);
            let is_pair = |(high, low): (&u16, &u16)| u32::from((high >> 10 == 0x36) & (low >> 10 == 0x37));
            let pairs: u32 = units.iter().zip(units.get(1..).unwrap_or_default()).map(is_pair).sum();
            (units.iter().map(bytes).sum::<u32>() - 2 * pairs) as usize
        }
    }
}

/// Writes as many whole characters as fit, and says how many units it read and how many bytes it wrote.
pub(crate) fn write_utf8(chars: Chars, out: &mut [u8]) -> (usize, usize) {
    match chars {
        Chars::Latin1(bytes) => encoding_rs::mem::convert_latin1_to_utf8_partial(bytes, out),
        Chars::Wide(units) => encoding_rs::mem::convert_utf16_to_utf8_partial(units, out),
    }
}

/// A string as Rust text. ASCII is borrowed, and a copy of anything else counts toward the limit while it lasts.
pub(crate) struct Utf8<'a> {
    pub text: Cow<'a, str>,
    _claim: Footprint,
}

impl Utf8<'_> {
    /// The value must stay alive meanwhile, as an argument does.
    pub fn of(cx: &Context, value: Value) -> JsResult<Utf8<'_>> {
        let chars = value.to_js_string(cx)?.chars(cx);
        if let Chars::Latin1(bytes) = chars
            && bytes.is_ascii()
        {
            return Ok(Utf8 { text: encoding_rs::mem::decode_latin1(bytes), _claim: Footprint::default() });
        }
        Ok(Utf8 { _claim: cx.claim(utf8_length(chars))?, text: chars.to_rust().into() })
    }
}

/// Appends what `bytes` decode to. It says false if they are malformed and `is_fatal`.
pub(crate) fn decode_part(
    decoder: &mut Decoder,
    is_fatal: bool,
    mut bytes: &[u8],
    is_last: bool,
    out: &mut StringBuilder,
) -> bool {
    let mut units = [0; 512];
    loop {
        let (is_done, read, written) = if is_fatal {
            match decoder.decode_to_utf16_without_replacement(bytes, &mut units, is_last) {
                (DecoderResult::Malformed(..), ..) => return false,
                (result, read, written) => (result == DecoderResult::InputEmpty, read, written),
            }
        } else {
            let (result, read, written, _) = decoder.decode_to_utf16(bytes, &mut units, is_last);
            (result == CoderResult::InputEmpty, read, written)
        };
        out.push_chars(Chars::Wide(&units[..written]));
        if is_done {
            return true;
        }
        bytes = &bytes[read..];
    }
}

/// Malformed bytes become U+FFFD, and a byte order mark stays.
pub(crate) fn from_utf8(cx: &Context, bytes: &[u8]) -> JsResult<JsString> {
    if bytes.is_ascii() {
        return from_latin1(cx, bytes);
    }
    let (mut decoder, mut out) = (UTF_8.new_decoder_without_bom_handling(), StringBuilder::new());
    for part in cx.parts(0..bytes.len()) {
        let part = part?;
        decode_part(&mut decoder, false, &bytes[part.clone()], part.end == bytes.len(), &mut out);
        out.check(cx)?;
    }
    out.finish(cx)
}

pub(crate) fn from_latin1(cx: &Context, bytes: &[u8]) -> JsResult<JsString> {
    JsString::check_length(cx, bytes.len())?;
    Ok(JsString::from_latin1(cx, bytes))
}

/// The same text with a byte for each character, if they all fit.
pub(crate) fn narrow(cx: &Context, string: JsString) -> JsResult<Option<&[u8]>> {
    Ok(match string.chars(cx) {
        Chars::Latin1(bytes) => Some(bytes),
        Chars::Wide(units) if encoding_rs::mem::is_utf16_latin1(units) => {
            JsString::check_length(cx, units.len())?;
            narrow(cx, JsString::from_utf16(cx, units))?
        }
        Chars::Wide(_) => None,
    })
}
