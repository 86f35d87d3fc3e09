//! Files as editors save them: UTF-8 with or without a byte-order mark, and UTF-16 with one.

/// A failure reads `line:column: problem`.
pub fn decode(mut bytes: Vec<u8>) -> Result<String, String> {
    match bytes.as_slice() {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            return Err("1:1: UTF-32 is not supported; save the file as UTF-8".into());
        }
        [0xFF, 0xFE, rest @ ..] => return decode_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => return decode_utf16(rest, u16::from_be_bytes),
        [1..=0x7F, 0, 1..=0x7F, 0, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => {
            return Err("1:1: this looks like UTF-16 without a byte-order mark; save the file as UTF-8".into());
        }
        [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    String::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let place = end_of(&String::from_utf8_lossy(valid));
        format!("{place}: invalid UTF-8 (byte 0x{:02X}); save the file as UTF-8", rest[0])
    })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|error| format!("{}: invalid UTF-16 ({error})", end_of(&text)))?);
    }
    if rest.is_empty() {
        Ok(text)
    } else {
        Err(format!("{}: invalid UTF-16 (the last byte has no partner)", end_of(&text)))
    }
}

/// The line and column that follow `text`.
fn end_of(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']);
    let (index, last) = lines.enumerate().last().unwrap_or_default();
    format!("{}:{}", index + 1, last.encode_utf16().count() + 1)
}
