//! Strings to and from bytes, for `TextEncoder` and `TextDecoder`.

use surmise_builtins::binary::{Span, adopt_bytes};
use surmise_vm::{Args, Array, Context, JsResult, JsString, Value};

/// `(text)`, to UTF-8.
pub(super) fn encode(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    adopt_bytes(cx, args.get(0).to_js_string(cx)?.to_rust(cx).into_bytes())
}

#[derive(Default)]
struct Decoded {
    text: String,
    is_malformed: bool,
    /// The bytes at the end that more input could complete.
    unfinished: usize,
}

impl Decoded {
    fn replace(&mut self) {
        self.text.push(char::REPLACEMENT_CHARACTER);
        self.is_malformed = true;
    }
}

/// `(bytes, encoding, fatal, stream)`, to the text and the count of bytes left over.
pub(super) fn decode(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let encoding = args.get(1).to_js_string(cx)?.to_rust(cx);
    let bytes = Span::of_source(args.get(0)).map_or(Vec::new(), |span| span.inspect((), |bytes, ()| bytes.to_vec()));
    let mut decoded = match encoding.as_str() {
        "utf-16le" => from_utf16(&bytes, u16::from_le_bytes),
        "utf-16be" => from_utf16(&bytes, u16::from_be_bytes),
        _ => from_utf8(&bytes),
    };
    if decoded.unfinished > 0 && !args.get(3).to_boolean() {
        decoded.unfinished = 0;
        decoded.replace();
    }
    if decoded.is_malformed && args.get(2).to_boolean() {
        return Err(cx.type_error(format!("The encoded data was not valid for encoding {encoding}")));
    }
    JsString::check_length(cx, decoded.text.len())?;
    Ok(Array::from_slice(cx, &[cx.string(&decoded.text).into(), decoded.unfinished.into()]).into())
}

fn from_utf8(bytes: &[u8]) -> Decoded {
    let (mut decoded, mut chunks) = (Decoded::default(), bytes.utf8_chunks().peekable());
    while let Some(chunk) = chunks.next() {
        decoded.text.push_str(chunk.valid());
        match str::from_utf8(chunk.invalid()) {
            Ok(_) => {}
            Err(error) if error.error_len().is_none() && chunks.peek().is_none() => {
                decoded.unfinished = chunk.invalid().len()
            }
            Err(_) => decoded.replace(),
        }
    }
    decoded
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let (pairs, _) = bytes.as_chunks();
    let ends_in_lead = pairs.last().is_some_and(|&pair| (0xD800..0xDC00).contains(&unit(pair)));
    let whole = &pairs[..pairs.len() - usize::from(ends_in_lead)];
    let mut decoded = Decoded { unfinished: bytes.len() - 2 * whole.len(), ..Decoded::default() };
    for character in char::decode_utf16(whole.iter().copied().map(unit)) {
        match character {
            Ok(character) => decoded.text.push(character),
            Err(_) => decoded.replace(),
        }
    }
    decoded
}
