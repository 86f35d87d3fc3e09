//! Number and BigInt literals.

use super::word::starts_word;
use super::{INVALID_TOKEN, Legacy, Lexer, Problem, Tok, problem};
use crate::{parse_decimal, wtf8};

fn prefix_radix(text: &[u8]) -> Option<u32> {
    match text {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    }
}

/// The length of the decimal integer that starts `text`, if it has under eight digits and plainly ends there.
#[inline(always)]
pub(super) fn plain_integer_length(text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xFF;
    let chunk = text.first_chunk::<8>()?;
    let values = u64::from_le_bytes(*chunk) ^ (ONES * u64::from(b'0'));
    let others = (values | ((values & (ONES * 0x7F)) + ONES * (0x7F - 9))) & (ONES * 0x80);
    let length = others.trailing_zeros() as usize / 8;
    let ends = matches!(chunk.get(length)?, b',' | b';' | b':' | b')' | b']' | b'}' | b' ');
    (ends & (chunk[0] != b'0' || length == 1)).then_some(length)
}

impl<'s> Lexer<'s> {
    pub(super) fn number(&mut self, start: usize) -> Result<(Tok, usize), Problem> {
        let text = &self.text[start..];
        let (mut at, decimal) = match (prefix_radix(text), text) {
            (Some(radix), _) => (self.digits(start + 2, radix)?, false),
            (_, [b'0', b'_', ..]) => return problem(start + 1, "Numeric separator can not be used after leading 0"),
            (_, [b'0', b'0'..=b'9', ..]) => {
                let digits = &text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()];
                let decimal = digits.iter().any(|&digit| digit >= b'8');
                self.token.legacy = Some(if decimal { Legacy::LeadingZero } else { Legacy::OctalNumber });
                (start + digits.len(), decimal)
            }
            (_, [b'.', ..]) => (start, true),
            _ => (self.digits(start, 10)?, true),
        };
        let mut kind = Tok::Number;
        if self.byte(at) == b'n' && self.token.legacy.is_none() {
            kind = Tok::BigInt;
            at += 1;
        } else if decimal {
            if self.byte(at) == b'.' {
                at = if self.byte(at + 1).is_ascii_digit() { self.digits(at + 1, 10)? } else { at + 1 };
            }
            if matches!(self.byte(at), b'e' | b'E') {
                at = self.digits(at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-')), 10)?;
            }
        }
        if matches!(self.byte(at), b'0'..=b'9' | b'\\') || starts_word(wtf8::decode(&self.text[at..]).0) {
            return problem(start, INVALID_TOKEN);
        }
        Ok((kind, at))
    }

    /// Steps over at least one digit, with single separators between digits.
    fn digits(&self, mut at: usize, radix: u32) -> Result<usize, Problem> {
        let is_digit = |at| char::from(self.byte(at)).is_digit(radix);
        if !is_digit(at) {
            return problem(at, INVALID_TOKEN);
        }
        loop {
            while is_digit(at) {
                at += 1;
            }
            match (self.byte(at), self.byte(at + 1)) {
                (b'_', b'_') => return problem(at + 1, "Only one underscore is allowed as numeric separator"),
                (b'_', _) if is_digit(at + 1) => at += 1,
                (b'_', _) => return problem(at, "Numeric separators are not allowed at the end of numeric literals"),
                _ => return Ok(at),
            }
        }
    }

    /// The current number or BigInt without its prefix, separators and suffix; and its radix.
    pub fn bare_number(&self) -> (impl Iterator<Item = u8> + use<'s>, u32) {
        let text = self.token_text();
        let (text, radix) = match prefix_radix(text) {
            Some(radix) => (&text[2..], radix),
            None => (text, if self.token.legacy == Some(Legacy::OctalNumber) { 8 } else { 10 }),
        };
        (text.iter().copied().filter(|&byte| byte != b'_' && byte != b'n'), radix)
    }

    pub fn number_value(&self) -> f64 {
        let rest = &self.text[self.token.start as usize..];
        if let Some(length) = plain_integer_length(rest).filter(|&length| length == self.token_text().len()) {
            return rest[..length].iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0')).into();
        }
        match self.bare_number() {
            (digits, 10) => parse_decimal(self.token_text())
                .or_else(|| parse_decimal(&digits.collect::<Vec<u8>>()))
                .unwrap_or(f64::NAN),
            (digits, radix) => binary_value(digits, radix),
        }
    }
}

/// The nearest double to an integer whose radix is a power of two.
fn binary_value(digits: impl Iterator<Item = u8>, radix: u32) -> f64 {
    let (mut top, mut scale) = (0u64, 1.0);
    for digit in digits.filter_map(|byte| char::from(byte).to_digit(radix)) {
        if top >> 60 == 0 {
            top = top * u64::from(radix) + u64::from(digit);
        } else {
            // A digit this far down matters only in breaking a tie, which the lowest bit can do for it.
            top |= u64::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    top as f64 * scale
}

#[cfg(test)]
mod tests {
    use super::plain_integer_length;

    #[test]
    fn an_integer_is_plain_only_before_a_byte_that_cannot_continue_it() {
        for (byte, length) in (0..=u8::MAX).flat_map(|byte| (1..8).map(move |length| (byte, length))) {
            let mut text = *b"90123456nnn";
            text[length..].fill(b'n');
            text[length] = byte;
            assert_eq!(plain_integer_length(&text), b",;:)]} ".contains(&byte).then_some(length));
        }
        assert_eq!(plain_integer_length(b"0,      "), Some(1));
        assert_eq!(plain_integer_length(b"07,     "), None);
    }
}
