//! Identifiers, keywords and private names.

use icu_properties::CodePointSetData;
use icu_properties::props::{IdContinue, IdStart};

use super::string::unicode_escape;
use super::{INVALID_TOKEN, Lexer, Problem, Tok, problem};
use crate::names::{well_known, well_known_packed};
use crate::{Name, wtf8};

/// So many bytes of a word are read at once.
const CHUNK: usize = size_of::<u128>();

static ASCII_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 0x80 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'$' || byte == b'_';
        byte += 1;
    }
    table
};

fn continues_word(point: u32) -> bool {
    match point {
        ..0x80 => ASCII_WORD[point as usize],
        0x200C | 0x200D => true,
        _ => CodePointSetData::new::<IdContinue>().contains32(point),
    }
}

pub(super) fn starts_word(point: u32) -> bool {
    match point {
        ..0x80 => ASCII_WORD[point as usize] && !(point as u8).is_ascii_digit(),
        _ => CodePointSetData::new::<IdStart>().contains32(point),
    }
}

/// The top bit of each byte that cannot be in an ASCII word.
#[inline(always)]
fn mark_word_ends(bytes: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    let within =
        |low: u64, first: u8, last: u8| (low + ONES * u64::from(0x80 - first)) & !(low + ONES * u64::from(0x7F - last));
    let low = bytes & (ONES * 0x7F);
    let letters = within(low | (ONES * 0x20), b'a', b'z');
    let others = within(low, b'0', b'9') | within(low, b'$', b'$') | within(low, b'_', b'_');
    (bytes | !(letters | others)) & (ONES * 0x80)
}

/// How many bytes at the start can be in an ASCII word.
#[inline(always)]
fn word_length_in(chunk: &[u8; CHUNK]) -> usize {
    let bytes = u128::from_le_bytes(*chunk);
    let ends = u128::from(mark_word_ends((bytes >> 64) as u64)) << 64 | u128::from(mark_word_ends(bytes as u64));
    ends.trailing_zeros() as usize / 8
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(chunk) = text[length..].first_chunk() {
        let more = word_length_in(chunk);
        length += more;
        if more < CHUNK {
            return length;
        }
    }
    length + text[length..].iter().take_while(|&&byte| ASCII_WORD[byte as usize]).count()
}

impl Lexer<'_> {
    /// Reads a word that starts with an ASCII letter.
    #[inline(always)]
    pub(super) fn word(&mut self, start: usize) {
        let Some(chunk) = self.text[start..].first_chunk() else { return self.long_word(start) };
        let length = word_length_in(chunk);
        if matches!(chunk.get(length), None | Some(b'\\' | 0x80..)) {
            return self.long_word(start);
        }
        let packed = u128::from_le_bytes(*chunk) & ((1 << (8 * length)) - 1);
        let (mut name, kind) = well_known_packed(packed);
        if !self.is_at_nameless_property() & (name == Name::EMPTY) {
            name = self.names.intern_packed(packed, &chunk[..length]);
        }
        self.token.name = name;
        self.token.is_word = true;
        self.accept(kind, start, start + length);
    }

    #[inline(always)]
    fn is_at_nameless_property(&self) -> bool {
        self.discarding & matches!(self.token.kind, Tok::Dot)
    }

    /// [`Lexer::word`], for a word that does not plainly end within a chunk.
    #[inline(never)]
    fn long_word(&mut self, start: usize) {
        let rest = &self.text[start..];
        let length = word_length(rest);
        if matches!(rest.get(length), Some(b'\\' | 0x80..)) {
            return match self.unusual_word(start) {
                Ok((kind, end)) => self.accept(kind, start, end),
                Err(problem) => self.refuse(start, problem),
            };
        }
        let word = &rest[..length];
        let (name, kind) = match well_known(word) {
            Some(known) => known,
            None if self.is_at_nameless_property() => (Name::EMPTY, Tok::Identifier),
            None => (self.names.intern_ordinary(word), Tok::Identifier),
        };
        self.token.name = name;
        self.token.is_word = true;
        self.accept(kind, start, start + length);
    }

    /// Reads a private name, or a word with escapes or characters beyond ASCII.
    pub(super) fn unusual_word(&mut self, start: usize) -> Result<(Tok, usize), Problem> {
        let private = self.text[start] == b'#';
        let first = start + usize::from(private);
        let mut at = first;
        // Filled only from the first escape on.
        let mut spelling = Vec::new();
        while at < self.text.len() {
            let allowed = if at == first { starts_word } else { continues_word };
            let (point, length) = wtf8::decode(&self.text[at..]);
            let (point, next) = if point == u32::from(b'\\') {
                if !self.token.escaped {
                    self.token.escaped = true;
                    spelling.extend_from_slice(&self.text[start..at]);
                }
                match unicode_escape(self.text, at)? {
                    (point, next) if allowed(point) => (point, next),
                    _ => return problem(at, "Invalid Unicode escape sequence"),
                }
            } else if allowed(point) {
                (point, at + length)
            } else {
                break;
            };
            if self.token.escaped {
                wtf8::push(&mut spelling, point);
            }
            at = next;
        }
        if at == first {
            return problem(start, INVALID_TOKEN);
        }
        let word = if self.token.escaped { &spelling } else { &self.text[start..at] };
        self.token.name = self.names.intern(word);
        self.token.is_word = !private;
        let kind = match well_known(word) {
            _ if private => Tok::PrivateName,
            None | Some((_, Tok::Identifier)) => Tok::Identifier,
            Some(_) if self.token.escaped => Tok::EscapedKeyword,
            Some((_, keyword)) => keyword,
        };
        Ok((kind, at))
    }

    pub(super) fn skip_word_characters(&self, mut at: usize) -> usize {
        while at < self.text.len()
            && let (point, length) = wtf8::decode(&self.text[at..])
            && continues_word(point)
        {
            at += length;
        }
        at
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_end_where_the_table_says() {
        for (byte, place) in (0..=u8::MAX).flat_map(|byte| (1..16).map(move |place| (byte, place))) {
            let mut chunk = *b"instanceof$_09AZ";
            chunk[place] = byte;
            let expected = if super::ASCII_WORD[usize::from(byte)] { chunk.len() } else { place };
            assert_eq!(super::word_length_in(&chunk), expected);
        }
    }
}
