//! WTF-8: UTF-8 that may also encode a lone surrogate. A pair is always one four-byte sequence, so equal strings
//! have equal bytes.

/// The code point that starts `bytes`, and its length. A truncated sequence gives U+FFFD.
pub fn decode(bytes: &[u8]) -> (u32, usize) {
    let tail = |byte: u8| u32::from(byte & 0x3F);
    match *bytes {
        [a @ ..0x80, ..] => (a.into(), 1),
        [a @ 0xC0..0xE0, b, ..] => (u32::from(a & 0x1F) << 6 | tail(b), 2),
        [a @ 0xE0..0xF0, b, c, ..] => (u32::from(a & 0x0F) << 12 | tail(b) << 6 | tail(c), 3),
        [a @ 0xF0..=0xFF, b, c, d, ..] => (u32::from(a & 0x07) << 18 | tail(b) << 12 | tail(c) << 6 | tail(d), 4),
        _ => (0xFFFD, 1),
    }
}

/// Appends a code point, joining a trailing surrogate to a leading one before it.
pub fn push(out: &mut Vec<u8>, mut point: u32) {
    if (0xDC00..0xE000).contains(&point)
        && let [.., 0xED, 0xA0..0xB0, _] = out[..]
    {
        let start = out.len() - 3;
        point = 0x10000 + ((decode(&out[start..]).0 - 0xD800) << 10) + (point - 0xDC00);
        out.truncate(start);
    }
    let tail = |shift: u32| 0x80 | (point >> shift & 0x3F) as u8;
    match point {
        ..0x80 => out.push(point as u8),
        0x80..0x800 => out.extend([0xC0 | (point >> 6) as u8, tail(0)]),
        0x800..0x10000 => out.extend([0xE0 | (point >> 12) as u8, tail(6), tail(0)]),
        _ => out.extend([0xF0 | (point >> 18) as u8, tail(12), tail(6), tail(0)]),
    }
}

pub fn from_units(units: impl ExactSizeIterator<Item = u16>) -> Vec<u8> {
    let mut out = Vec::with_capacity(units.len());
    units.for_each(|unit| push(&mut out, unit.into()));
    out
}

pub fn to_utf16(mut bytes: &[u8]) -> Vec<u16> {
    let mut out = Vec::with_capacity(bytes.len());
    while !bytes.is_empty() {
        let (point, length) = decode(bytes);
        match point.checked_sub(0x10000) {
            Some(offset) => out.extend([0xD800 + (offset >> 10) as u16, 0xDC00 + (offset & 0x3FF) as u16]),
            None => out.push(point as u16),
        }
        bytes = &bytes[length..];
    }
    out
}

pub fn utf16_length(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| usize::from(byte & 0xC0 != 0x80) + usize::from(byte >= 0xF0)).sum()
}

/// The length of the line terminator that starts `bytes`, or zero. CRLF counts as one.
#[inline]
pub fn line_terminator(bytes: &[u8]) -> usize {
    match bytes {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
        _ => 0,
    }
}

/// The offset of the first line terminator, or else the length.
pub fn line_end(bytes: &[u8]) -> usize {
    memchr::memchr3_iter(b'\n', b'\r', 0xE2, bytes).find(|&at| line_terminator(&bytes[at..]) > 0).unwrap_or(bytes.len())
}
