//! Files as editors save them: UTF-8 with or without a byte-order mark, and UTF-16 with one.

use encoding_rs::{DecoderResult, UTF_8};

/// A failure reads `line:column: problem`.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            return Err("1:1: UTF-32 is not supported; save the file as UTF-8".into());
        }
        [1..=0x7F, 0, 1..=0x7F, 0, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => {
            return Err("1:1: this looks like UTF-16 without a byte-order mark; save the file as UTF-8".into());
        }
        _ => {}
    }
    // A byte-order mark overrides UTF-8.
    let mut decoder = UTF_8.new_decoder();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len()).ok_or("1:1: the file is too large")?;
    let mut text = String::with_capacity(room);
    let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    if let DecoderResult::Malformed(length, read_past) = result {
        let (encoding, byte) = (decoder.encoding().name(), bytes[read - usize::from(length + read_past)]);
        return Err(format!("{}: invalid {encoding} (byte 0x{byte:02X}); save the file as UTF-8", end_of(&text)));
    }
    text.shrink_to_fit();
    Ok(text)
}

/// The line and column that follow `text`.
fn end_of(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']);
    let (index, last) = lines.enumerate().last().unwrap_or_default();
    format!("{}:{}", index + 1, last.encode_utf16().count() + 1)
}
