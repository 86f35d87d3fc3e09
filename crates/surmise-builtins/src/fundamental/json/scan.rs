//! Finds the characters of a JSON string that cannot simply be copied.

use surmise_vm::Chars;

/// The escapes that are one letter, and what each stands for. The parser takes `\/` too.
pub const SHORT_ESCAPES: [(u8, u8); 7] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'n', b'\n'), (b't', b'\t'), (b'r', b'\r'), (b'b', 8), (b'f', 12)];

#[inline(always)]
pub fn is_special(unit: u16) -> bool {
    matches!(unit, 0..0x20 | 0x22 | 0x5C)
}

/// How many characters come before the first quote, backslash or control character.
#[inline(always)]
pub fn plain_length(chars: Chars) -> usize {
    match chars {
        Chars::Latin1(bytes) => plain_bytes(bytes),
        Chars::Wide(units) => units.iter().position(|&unit| is_special(unit)).unwrap_or(units.len()),
    }
}

/// Sets the top bit of the first special byte of eight. A borrow can mark others, but only after that one.
#[inline(always)]
fn mark_special(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1)
}

/// Whether none of the lowest `length` bytes is special. Those above them are zero, and so special.
#[inline(always)]
pub fn is_plain_word(word: u128, length: usize) -> bool {
    let marks = u128::from(mark_special((word >> 64) as u64)) << 64 | u128::from(mark_special(word as u64));
    marks.trailing_zeros() as usize / 8 >= length
}

/// [`is_special`], in a form that becomes vector instructions.
#[inline(always)]
fn is_special_byte(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\')
}

/// Copies sixteen bytes or more in one pass, and says whether none was special. False for fewer.
#[inline(always)]
pub fn copy_if_plain(bytes: &[u8], out: &mut [u8]) -> bool {
    let Some((last, last_out)) = bytes.last_chunk().zip(out.last_chunk_mut()) else { return false };
    *last_out = *last;
    let has_special = |group: &[u8; 16]| group.iter().fold(false, |found, &byte| found | is_special_byte(byte));
    let mut is_plain = !has_special(last);
    for (group, out) in bytes.as_chunks().0.iter().zip(out.as_chunks_mut().0) {
        *out = *group;
        is_plain &= !has_special(group);
    }
    is_plain
}

/// Tests sixteen bytes at a time.
#[inline(always)]
fn plain_bytes(bytes: &[u8]) -> usize {
    let (groups, rest) = bytes.as_chunks::<16>();
    for (index, group) in groups.iter().enumerate() {
        let mut marks = [0; 16];
        for (mark, &byte) in marks.iter_mut().zip(group) {
            *mark = u8::from(is_special_byte(byte)).wrapping_neg();
        }
        let marks = u128::from_le_bytes(marks);
        if marks != 0 {
            return index * 16 + marks.trailing_zeros() as usize / 8;
        }
    }
    16 * groups.len() + plain_few_bytes(rest)
}

#[inline]
fn plain_few_bytes(bytes: &[u8]) -> usize {
    let first_special = |word: u64| {
        let marks = mark_special(word);
        (marks != 0).then(|| marks.trailing_zeros() as usize / 8)
    };
    for (index, &word) in bytes.as_chunks::<8>().0.iter().enumerate() {
        if let Some(offset) = first_special(u64::from_le_bytes(word)) {
            return index * 8 + offset;
        }
    }
    // The rest is covered by words that overlap.
    let length = bytes.len();
    let found = match (bytes.last_chunk::<8>(), bytes.first_chunk::<4>().zip(bytes.last_chunk::<4>())) {
        (Some(&last), _) => first_special(u64::from_le_bytes(last)).map(|offset| length - 8 + offset),
        (None, Some((&first, &last))) => {
            let word = u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << 32;
            first_special(word).map(|offset| if offset < 4 { offset } else { length + offset - 8 })
        }
        (None, None) => bytes.iter().position(|&byte| is_special(byte.into())),
    };
    found.unwrap_or(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_classified_at_every_position() {
        for byte in 0..=u8::MAX {
            for (length, position) in (1..40).flat_map(|length| (0..length).map(move |at| (length, at))) {
                let mut text = vec![b'#'; length];
                text[position] = byte;
                assert_eq!(plain_bytes(&text), if is_special(byte.into()) { position } else { text.len() });
                let mut copy = vec![0; length];
                let is_copied = copy_if_plain(&text, &mut copy);
                assert_eq!(is_copied, length >= 16 && !is_special(byte.into()));
                assert!(!is_copied || copy == text);
            }
        }
    }
}
