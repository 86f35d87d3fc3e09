//! Numbers to and from text and integers.

use std::cell::{Cell, OnceCell};

use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;
use surmise_syntax::parse_decimal;

use crate::{Chars, Context, JsResult, JsString};

/// ToInt32 of a number that the processor can convert by itself.
#[inline(always)]
pub(crate) fn moderate_double_to_int32(value: f64) -> Option<i32> {
    if value.abs() < 9.0e18 {
        // SAFETY: the value is finite and within the range of an i64.
        return Some(unsafe { value.to_int_unchecked::<i64>() } as i32);
    }
    None
}

/// ToInt32 of a number.
#[inline(always)]
pub fn double_to_int32(value: f64) -> i32 {
    if let Some(int) = moderate_double_to_int32(value) {
        return int;
    }
    let shift = (value.to_bits() >> 52 & 0x7FF) as u32 - 1075;
    let low = (value.to_bits() as u32).checked_shl(shift).unwrap_or(0);
    (if value < 0.0 { low.wrapping_neg() } else { low }) as i32
}

/// The trimmed text, if it is ASCII.
fn ascii(chars: Chars) -> Option<smallvec::SmallVec<[u8; 32]>> {
    chars.trim().iter().map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii)).collect()
}

fn are_digits(digits: &[u8], radix: u32) -> bool {
    !digits.is_empty() && digits.iter().all(|&digit| char::from(digit).is_digit(radix))
}

fn radix_prefix(text: &[u8]) -> Option<(&[u8], u32)> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => Some((digits, 16)),
        [b'0', b'o' | b'O', digits @ ..] => Some((digits, 8)),
        [b'0', b'b' | b'B', digits @ ..] => Some((digits, 2)),
        _ => None,
    }
}

pub fn string_to_number(chars: Chars) -> f64 {
    // The usual text needs no trimming and no copy.
    if let Chars::Latin1(bytes @ [b'-' | b'0'..=b'9', .., b'0'..=b'9']) = chars
        && let Some(number) = parse_decimal(bytes)
    {
        return number;
    }
    let Some(text) = ascii(chars) else { return f64::NAN };
    if let Some((digits, radix)) = radix_prefix(&text) {
        if !are_digits(digits, radix) {
            return f64::NAN;
        }
        // More digits than this are infinite in any radix.
        const MAX_DIGITS: usize = f64::MAX_EXP as usize + 1;
        let first = digits.iter().position(|&digit| digit != b'0').unwrap_or(0);
        let integer = BigInt::parse_bytes(&digits[first..digits.len().min(first + MAX_DIGITS)], radix);
        return integer.and_then(|integer| integer.to_f64()).unwrap_or(f64::NAN);
    }
    match &text[..] {
        [] => 0.0,
        b"Infinity" | b"+Infinity" => f64::INFINITY,
        b"-Infinity" => f64::NEG_INFINITY,
        // The parser would also take `inf` and `nan`.
        [.., b'0'..=b'9' | b'.'] => parse_decimal(&text).unwrap_or(f64::NAN),
        _ => f64::NAN,
    }
}

/// `None` if the text is no integer.
pub fn string_to_bigint(cx: &Context, chars: Chars) -> JsResult<Option<BigInt>> {
    let Some(text) = ascii(chars) else { return Ok(None) };
    let (sign, digits, radix) = match (radix_prefix(&text), &text[..]) {
        (Some((digits, radix)), _) => (Sign::Plus, digits, radix),
        (_, []) => return Ok(Some(BigInt::ZERO)),
        (_, [b'-', digits @ ..]) => (Sign::Minus, digits, 10),
        (_, [b'+', digits @ ..] | digits) => (Sign::Plus, digits, 10),
    };
    are_digits(digits, radix)
        .then(|| Ok(BigInt::from_biguint(sign, super::long::parse(cx, digits, radix)?)))
        .transpose()
}

const CACHED_NUMBERS: usize = 512;

type NumberEntry = Cell<Option<(u64, JsString)>>;

/// The latest conversions. Every collection empties it.
#[derive(Default)]
pub(crate) struct NumberStrings(OnceCell<Box<[NumberEntry; CACHED_NUMBERS]>>);

impl NumberStrings {
    pub fn clear(&self) {
        self.0.get().inspect(|entries| entries.iter().for_each(|entry| entry.set(None)));
    }
}

impl Context {
    pub fn number_to_string(&self, number: f64) -> JsString {
        let entries = self.number_strings.0.get_or_init(|| Box::new([const { Cell::new(None) }; CACHED_NUMBERS]));
        let bits = number.to_bits();
        let entry = &entries[((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 55) as usize % CACHED_NUMBERS];
        if let Some((_, string)) = entry.get().filter(|&(known, _)| known == bits) {
            return string;
        }
        let string = match crate::exact_int32(number) {
            Some(int) => match short_decimal(int) {
                Some((digits, count @ 2..)) => JsString::from_short_word(self, count, digits.into()),
                _ => JsString::from_latin1(self, int_digits(int, &mut [0; _])),
            },
            None => JsString::from_latin1(self, NumberText::new().format(number)),
        };
        entry.set(Some((bits, string)));
        string
    }
}

/// Room for the shortest decimal form of a number.
#[derive(Default)]
pub struct NumberText {
    common: zmij::Buffer,
    any: ryu_js::Buffer,
}

impl NumberText {
    #[inline(always)]
    pub fn new() -> NumberText {
        NumberText::default()
    }

    /// `zmij` is the faster, and has JavaScript's notation in this range, but for the `.0` that it gives an integer.
    #[inline]
    pub fn format(&mut self, number: f64) -> &[u8] {
        if !(1e-4..1e15).contains(&number.abs()) {
            return self.any.format(number).as_bytes();
        }
        let text = self.common.format_finite(number).as_bytes();
        text.strip_suffix(b".0").unwrap_or(text)
    }
}

const MAX_INT_LENGTH: usize = "-2147483648".len();

/// The decimal form of an `int` that is not negative and has at most eight digits, and their count. The first is in the lowest
/// byte, and zeros lie above the last. Each step halves every group of digits at once, so no branch depends on the count.
#[inline(always)]
pub fn short_decimal(int: i32) -> Option<(u64, usize)> {
    let int = u64::from(u32::try_from(int).ok().filter(|&int| int < 100_000_000)?);
    let fours = (int / 10_000) | (int % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007F_0000_007F;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000F_000F_000F_000F;
    let digits = tens | (pairs - 10 * tens) << 8;
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    Some(((digits + u64::from_le_bytes([b'0'; 8])) >> (8 * zeros), 8 - zeros as usize))
}

/// The decimal form of `int`, which it writes at the end of `text`.
#[inline]
pub fn int_digits(int: i32, text: &mut [u8; MAX_INT_LENGTH]) -> &[u8] {
    let (mut start, mut rest) = (text.len(), int.unsigned_abs());
    loop {
        start -= 1;
        text[start] = b'0' + (rest % 10) as u8;
        rest /= 10;
        if rest == 0 {
            text[start - 1] = b'-';
            return &text[start - usize::from(int < 0)..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::NumberText;

    #[test]
    fn both_formatters_give_the_same_text() {
        let mut bits = 1_u64;
        for exponent in -8..24 {
            let power: f64 = format!("1e{exponent}").parse().unwrap();
            let mut numbers = vec![power, power.next_down(), power.next_up(), 2_f64.powi(2 * exponent), 0.0];
            for _ in 0..2000 {
                bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let number = (bits >> 11) as f64 / (1_u64 << 53) as f64 * power;
                numbers.extend([number, -number, number.round(), (number * 8.0).round() / 8.0]);
            }
            for number in numbers {
                assert_eq!(NumberText::new().format(number), ryu_js::Buffer::new().format(number).as_bytes());
            }
        }
    }
}
