//! Exact decimal numbers, and rounding them.

use std::cmp::Ordering;

use smallvec::SmallVec;
use surmise_vm::operations::{string_to_bigint, string_to_number};
use surmise_vm::{Args, Chars, Context, Hint, JsResult, Value};

/// The digits of a string past this many can only break a tie: a double has 309 before its point, and an option asks for
/// at most 100 after it.
const MAX_STRING_DIGITS: usize = 512;
/// More than any double or `u64` has, with the zeros that a double may show before them.
const INLINE_DIGITS: usize = 32;
/// Every rounding increment divides ten to this power an even number of times.
const INCREMENT_DIGITS: i32 = 5;

choices! {
    pub enum RoundingMode {
        Ceil = "ceil", Floor = "floor", Expand = "expand", Trunc = "trunc", HalfCeil = "halfCeil",
        HalfFloor = "halfFloor", HalfExpand = "halfExpand", HalfTrunc = "halfTrunc", HalfEven = "halfEven",
    }
}

/// `0.d₁d₂d₃… × 10^point`
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Decimal {
    pub is_negative: bool,
    /// Neither the first nor the last is zero. Zero itself has none, and its point is zero.
    digits: SmallVec<[u8; INLINE_DIGITS]>,
    point: i32,
}

impl Decimal {
    pub fn from_integer(integer: u128) -> Decimal {
        let Ok(mut rest) = u64::try_from(integer) else {
            return Decimal::parse(integer.to_string().bytes(), usize::MAX);
        };
        let (mut digits, length) = ([0; INLINE_DIGITS], rest.checked_ilog10().map_or(0, |power| power as usize + 1));
        for digit in digits[..length].iter_mut().rev() {
            (*digit, rest) = ((rest % 10) as u8, rest / 10);
        }
        Decimal::from_buffer(digits, length, length as i32)
    }

    /// The shortest digits of a positive double.
    fn from_double(size: f64) -> Decimal {
        let mut buffer = ryu_js::Buffer::new();
        let text = buffer.format_finite(size);
        let (mut digits, mut length, mut point) = ([0; INLINE_DIGITS], 0, None);
        for byte in text.bytes() {
            match byte {
                b'e' => return Decimal::parse(text.bytes(), usize::MAX),
                b'.' => point = Some(length),
                _ => (digits[length], length) = (byte - b'0', length + 1),
            }
        }
        Decimal::from_buffer(digits, length, point.unwrap_or(length) as i32)
    }

    #[inline]
    fn from_buffer(digits: [u8; INLINE_DIGITS], length: usize, point: i32) -> Decimal {
        let mut decimal = Decimal { is_negative: false, digits: SmallVec::from_buf_and_len(digits, length), point };
        decimal.trim();
        decimal
    }

    /// From a valid literal within the range of doubles, or from any integer. Digits past `limit` become a single 1.
    fn parse(mut text: impl Iterator<Item = u8>, limit: usize) -> Decimal {
        let (mut decimal, mut is_fraction, mut point) = (Decimal::default(), false, 0i64);
        for byte in text.by_ref() {
            match byte {
                b'-' => decimal.is_negative = true,
                b'.' => is_fraction = true,
                b'0' if decimal.digits.is_empty() => point -= i64::from(is_fraction),
                b'0'..=b'9' => {
                    point += i64::from(!is_fraction);
                    if decimal.digits.len() < limit {
                        decimal.digits.push(byte - b'0');
                    } else if decimal.digits.len() == limit && byte != b'0' {
                        decimal.digits.push(1);
                    }
                }
                b'e' | b'E' => break,
                _ => {}
            }
        }
        let (mut exponent, mut sign) = (0i64, 1);
        for byte in text {
            match byte {
                b'-' => sign = -1,
                b'0'..=b'9' => exponent = exponent.saturating_mul(10).saturating_add((byte - b'0').into()),
                _ => {}
            }
        }
        decimal.point = point.saturating_add(sign * exponent) as i32;
        decimal.trim();
        decimal
    }

    /// Restores the invariant of the digits.
    fn trim(&mut self) {
        let length = self.digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
        self.digits.truncate(length);
        let zeros = self.digits.iter().take_while(|&&digit| digit == 0).count();
        if zeros > 0 {
            self.digits.drain(..zeros);
        }
        self.point = if self.is_zero() { 0 } else { self.point - zeros as i32 };
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// The power of ten of the first digit, or zero for zero.
    pub fn magnitude(&self) -> i32 {
        if self.is_zero() { 0 } else { self.point - 1 }
    }

    /// How many digits it needs after its point.
    pub fn fraction_digits(&self) -> i32 {
        (self.digits.len() as i32 - self.point).max(0)
    }

    /// The digit that is worth `10^power`.
    #[inline]
    pub fn digit(&self, power: i32) -> u8 {
        usize::try_from(self.point - 1 - power).ok().and_then(|index| self.digits.get(index).copied()).unwrap_or(0)
    }

    /// The integer that `count` digits spell, of which the last is worth `10^lowest`.
    pub fn window(&self, lowest: i32, count: i32) -> u64 {
        (lowest..lowest + count).rev().fold(0, |value, power| value * 10 + u64::from(self.digit(power)))
    }

    /// Times `10^power`.
    pub fn scaled(mut self, power: i32) -> Decimal {
        if !self.is_zero() {
            self.point += power;
        }
        self
    }

    /// Rounds to a multiple of `increment × 10^power`.
    pub fn round(&mut self, power: i32, increment: u16, mode: RoundingMode) {
        let lowest_power = self.point - self.digits.len() as i32;
        if self.is_zero() || increment == 1 && lowest_power >= power {
            return;
        }
        let width = if increment == 1 { 1 } else { INCREMENT_DIGITS };
        let (increment, low) = (u32::from(increment), self.window(power, width) as u32);
        let excess = low % increment;
        if excess == 0 && lowest_power >= power {
            return;
        }
        // Half an increment needs only one more digit. Any after that one break a tie.
        let tenths = excess * 10 + u32::from(self.digit(power - 1));
        let half = tenths.cmp(&(increment * 5)).then(if lowest_power < power - 1 {
            Ordering::Greater
        } else {
            Ordering::Equal
        });
        let goes_up = mode.goes_away_from_zero(self.is_negative, half, low / increment % 2 == 1);
        self.replace_from(power, width, low - excess + if goes_up { increment } else { 0 });
    }

    /// Puts `low` in place of the `width` digits that end at `power`, carrying what does not fit, and drops all below.
    fn replace_from(&mut self, power: i32, width: i32, low: u32) {
        let kept = (self.point - power).max(0) as usize;
        self.digits.resize(kept, 0);
        self.point = power + kept as i32;
        let mut carry = low;
        for (place, digit) in self.digits.iter_mut().rev().enumerate() {
            if place >= width as usize {
                if carry == 0 {
                    break;
                }
                carry += u32::from(*digit);
            }
            (*digit, carry) = ((carry % 10) as u8, carry / 10);
        }
        while carry != 0 {
            self.digits.insert(0, (carry % 10) as u8);
            self.point += 1;
            carry /= 10;
        }
        self.trim();
    }
}

impl RoundingMode {
    /// `half` compares what would be dropped with half an increment.
    fn goes_away_from_zero(self, is_negative: bool, half: Ordering, is_odd: bool) -> bool {
        match (self, half) {
            (RoundingMode::Ceil, _) | (RoundingMode::HalfCeil, Ordering::Equal) => !is_negative,
            (RoundingMode::Floor, _) | (RoundingMode::HalfFloor, Ordering::Equal) => is_negative,
            (RoundingMode::Expand, _) | (RoundingMode::HalfExpand, Ordering::Equal) => true,
            (RoundingMode::Trunc, _) | (RoundingMode::HalfTrunc, Ordering::Equal) => false,
            (RoundingMode::HalfEven, Ordering::Equal) => is_odd,
            _ => half == Ordering::Greater,
        }
    }
}

/// What can be formatted.
pub enum Number {
    Finite(Decimal),
    Infinite { is_negative: bool },
    Nan,
}

/// A double stands for its shortest digits, as in other engines: 0.305 rounds up, although the double is a little less.
impl From<f64> for Number {
    #[inline]
    fn from(number: f64) -> Number {
        let (is_negative, size) = (number.is_sign_negative(), number.abs());
        let decimal = if size == f64::from(size as u32) {
            Decimal::from_integer((size as u32).into())
        } else if size.is_finite() {
            Decimal::from_double(size)
        } else {
            return if size.is_nan() { Number::Nan } else { Number::Infinite { is_negative } };
        };
        Number::Finite(Decimal { is_negative, ..decimal })
    }
}

fn bytes(chars: Chars) -> impl Iterator<Item = u8> {
    chars.iter().map(|unit| unit as u8)
}

impl Number {
    /// Unlike `ToNumber`, this keeps every digit of a BigInt or a string.
    #[inline]
    pub fn from_value(cx: &Context, value: Value) -> JsResult<Number> {
        match value.as_number() {
            Some(number) => Ok(number.into()),
            None => Number::from_primitive(cx, value.to_primitive(cx, Hint::Number)?),
        }
    }

    fn from_primitive(cx: &Context, value: Value) -> JsResult<Number> {
        if let Some(bigint) = value.as_bigint() {
            return Ok(Number::Finite(Decimal::parse(bytes(bigint.to_text(cx, 10)?.chars(cx)), usize::MAX)));
        }
        let Some(text) = value.as_string() else { return Ok(value.to_number(cx)?.into()) };
        let text = text.chars(cx).trim();
        let nearest = string_to_number(text);
        if nearest == 0.0 || !nearest.is_finite() {
            return Ok(nearest.into());
        }
        let has_radix = matches!(bytes(text).nth(1), Some(b'b' | b'o' | b'x' | b'B' | b'O' | b'X'));
        if has_radix && let Some(integer) = string_to_bigint(cx, text)? {
            return Ok(Number::Finite(Decimal::parse(integer.to_string().bytes(), usize::MAX)));
        }
        // An interrupt cuts the text short, and the poll then finds it.
        let decimal = Decimal::parse(bytes(text).take_while(|_| cx.poll().is_ok()), MAX_STRING_DIGITS);
        cx.poll().map(|()| Number::Finite(decimal))
    }

    /// The first two arguments.
    pub fn range_from(cx: &Context, args: &Args) -> JsResult<[Number; 2]> {
        if args.get(0).is_undefined() || args.get(1).is_undefined() {
            return Err(cx.type_error("A range needs a start and an end"));
        }
        let ends = [Number::from_value(cx, args.get(0))?, Number::from_value(cx, args.get(1))?];
        if ends.iter().any(|end| matches!(end, Number::Nan)) {
            return Err(cx.range_error("A range cannot start or end with NaN"));
        }
        Ok(ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::Choice;

    fn decimal(text: &str) -> Decimal {
        Decimal::parse(text.bytes(), usize::MAX)
    }

    /// Whether rounding `value` to a multiple of `step` gives the one above, by integers alone.
    fn rounds_up(value: i64, step: i64, mode: RoundingMode) -> bool {
        let (excess, is_positive) = (value.rem_euclid(step), value > 0);
        let by_half = |at_tie| 2 * excess > step || 2 * excess == step && at_tie;
        excess != 0
            && match mode {
                RoundingMode::Ceil => true,
                RoundingMode::Floor => false,
                RoundingMode::Expand => is_positive,
                RoundingMode::Trunc => !is_positive,
                RoundingMode::HalfCeil => by_half(true),
                RoundingMode::HalfFloor => by_half(false),
                RoundingMode::HalfExpand => by_half(is_positive),
                RoundingMode::HalfTrunc => by_half(!is_positive),
                RoundingMode::HalfEven => by_half(value.div_euclid(step) % 2 != 0),
            }
    }

    #[test]
    fn rounding_agrees_with_integer_arithmetic() {
        let sizes = (0..400).chain((0..400).map(|step| step * 2500)).chain(99_999_900..100_000_100);
        for thousandths in sizes.flat_map(|size: i64| [size, -size]) {
            for (&mode, increment) in RoundingMode::ALL.iter().flat_map(|mode| [1, 25, 2000].map(|step| (mode, step))) {
                let step = i64::from(increment) * 100;
                let multiple = thousandths.div_euclid(step) + i64::from(rounds_up(thousandths, step, mode));
                let mut rounded = decimal(&format!("{thousandths}e-3"));
                rounded.round(-1, increment, mode);
                let expected = Decimal { is_negative: thousandths < 0, ..decimal(&format!("{}e-3", multiple * step)) };
                assert_eq!(rounded, expected, "{thousandths} {mode:?} {increment}");
            }
        }
    }

    #[test]
    fn digits_past_the_limit_still_break_a_tie() {
        let mut number = Decimal::parse("0.50000001".bytes(), 3);
        number.round(0, 1, RoundingMode::HalfTrunc);
        assert_eq!(number, decimal("1"));
    }
}
