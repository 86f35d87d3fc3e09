//! Finite numbers as text, with a chosen number of digits or in another radix.

use num_bigint::BigUint;
use num_traits::FromPrimitive;
use num_traits::float::FloatCore;
use smallvec::SmallVec;

/// No double has more significant decimal digits than this.
const EXACT_DIGITS: usize = 767;

/// The significant digits of a magnitude, and the power of ten of the first.
struct Decimal {
    digits: Vec<u8>,
    exponent: i32,
}

impl Decimal {
    /// From text such as `1.25e-3`.
    fn parse(text: &str) -> Decimal {
        let (mantissa, exponent) = text.split_once('e').expect("scientific notation has an exponent");
        let exponent = exponent.parse().expect("the exponent is an integer");
        Decimal { digits: mantissa.bytes().filter(u8::is_ascii_digit).collect(), exponent }
    }

    /// The digits that `toString` gives. Rust's own shortest form breaks ties another way.
    fn shortest(magnitude: f64) -> Decimal {
        let mut buffer = ryu_js::Buffer::new();
        let mantissa = buffer.format_finite(magnitude).split('e').next().unwrap_or_default().replace('.', "");
        let digits = if magnitude == 0.0 { "0" } else { mantissa.trim_matches('0') };
        Decimal { digits: digits.into(), ..Decimal::parse(&format!("{magnitude:e}")) }
    }

    /// Rounds to `count` digits. A tie goes up, where Rust's own formatting would go to even.
    fn rounded(magnitude: f64, count: usize) -> Decimal {
        let mut decimal = Decimal::parse(&format!("{magnitude:.count$e}"));
        if decimal.digits[count] == b'5' {
            // The extra digit may have been rounded up to this.
            decimal = Decimal::parse(&format!("{magnitude:.EXACT_DIGITS$e}"));
        }
        decimal.cut(count);
        decimal
    }

    /// Keeps `count` digits, of more than that.
    fn cut(&mut self, count: usize) {
        let rounds_up = self.digits[count] >= b'5';
        self.digits.truncate(count);
        if rounds_up {
            let last = self.digits.iter().rposition(|&digit| digit != b'9');
            self.digits[last.map_or(0, |last| last + 1)..].fill(b'0');
            self.digits[last.unwrap_or(0)] += 1;
            self.exponent += i32::from(last.is_none());
        }
    }

    /// The digits, with a point after the first `whole` unless that is all of them.
    fn with_point(&self, whole: usize) -> String {
        let mut text: String = self.digits.iter().copied().map(char::from).collect();
        if whole < text.len() {
            text.insert(whole, '.');
        }
        text
    }

    fn scientific(&self) -> String {
        format!("{}e{:+}", self.with_point(1), self.exponent)
    }
}

/// The shortest digits, rounded to at most three places, and with no exponent.
pub fn to_thousandths(magnitude: f64) -> String {
    const PLACES: usize = 3;
    let mut decimal = Decimal::shortest(magnitude);
    decimal.digits.splice(..0, (decimal.exponent..0).map(|_| b'0'));
    decimal.exponent = decimal.exponent.max(0);
    let count = decimal.exponent as usize + 1 + PLACES;
    decimal.digits.resize(count + 1, b'0');
    decimal.cut(count);
    decimal.with_point(decimal.exponent as usize + 1).trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn signed(number: f64, magnitude: String) -> String {
    if number < 0.0 { format!("-{magnitude}") } else { magnitude }
}

/// With `places` digits after the point. A tie goes away from zero. `ryu_js` can do this too, with tables that every host would carry.
pub fn fixed(number: f64, places: usize) -> SmallVec<[u8; 32]> {
    let mut text = digits_of_scaled(number.abs(), places);
    while text.len() <= places {
        text.push(b'0');
    }
    if places > 0 {
        text.insert(places, b'.');
    }
    if number < 0.0 {
        text.push(b'-');
    }
    text.reverse();
    text
}

/// The digits of the integer that is nearest to `magnitude * 10 ** places`, from the last.
fn digits_of_scaled(magnitude: f64, places: usize) -> SmallVec<[u8; 32]> {
    let (mantissa, exponent, _) = magnitude.integer_decode();
    // One bit of the fraction is kept, to round by.
    let shift = -i32::from(exponent) - 1;
    if let (Some(scale), Ok(shift)) = (10_u64.checked_pow(places as u32), u32::try_from(shift))
        && let Ok(halves) = u64::try_from((u128::from(mantissa) * u128::from(scale)).unbounded_shr(shift))
    {
        let (mut rest, mut digits) = (halves.div_ceil(2), SmallVec::new());
        while rest > 0 {
            digits.push(b'0' + (rest % 10) as u8);
            rest /= 10;
        }
        return digits;
    }
    let scaled = (0..places).fold(BigUint::from(mantissa), |product, _| product * 10_u32);
    let halves = if shift < 0 { scaled << shift.unsigned_abs() as usize } else { scaled >> shift as usize };
    ((halves + 1_u32) >> 1_usize).to_radix_le(10).iter().map(|digit| b'0' + digit).collect()
}

/// With `count` significant digits, or with as many as identify the number.
pub fn exponential(number: f64, count: Option<usize>) -> String {
    let magnitude = number.abs();
    let decimal = count.map_or_else(|| Decimal::shortest(magnitude), |count| Decimal::rounded(magnitude, count));
    signed(number, decimal.scientific())
}

pub fn precision(number: f64, count: usize) -> String {
    let decimal = Decimal::rounded(number.abs(), count);
    let text = match decimal.exponent {
        exponent if exponent < -6 || exponent >= count as i32 => decimal.scientific(),
        exponent @ 0.. => decimal.with_point(exponent as usize + 1),
        exponent => format!("0.{}{}", "0".repeat((-exponent - 1) as usize), decimal.with_point(count)),
    };
    signed(number, text)
}

/// The whole part is exact. The fraction stops once it tells the number from its neighbours.
pub fn in_radix(number: f64, radix: u32) -> String {
    let magnitude = number.abs();
    let (fraction, carry) = fraction_digits(magnitude, radix);
    let whole = whole_digits(magnitude.trunc() + f64::from(carry), radix);
    let character = |&digit: &u8| char::from_digit(digit.into(), radix).expect("a digit is below its radix");
    let point = (!fraction.is_empty()).then_some('.');
    signed(number, whole.iter().map(character).chain(point).chain(fraction.iter().map(character)).collect())
}

fn whole_digits(whole: f64, radix: u32) -> Vec<u8> {
    let Some(small) = u64::from_f64(whole) else {
        return BigUint::from_f64(whole).unwrap_or_default().to_radix_be(radix);
    };
    let radix = u64::from(radix);
    let quotients = std::iter::successors(Some(small), |&rest| (rest >= radix).then(|| rest / radix));
    let mut digits: Vec<u8> = quotients.map(|rest| (rest % radix) as u8).collect();
    digits.reverse();
    digits
}

/// The digits after the point, and whether rounding them carried into the whole part.
fn fraction_digits(magnitude: f64, radix: u32) -> (Vec<u8>, bool) {
    let mut digits = Vec::new();
    let mut rest = magnitude.fract();
    // Half the distance to the next double, on the same scale as `rest`.
    let mut slack = ((magnitude.next_up() - magnitude) / 2.0).max(f64::from_bits(1));
    while rest >= slack {
        rest *= f64::from(radix);
        slack *= f64::from(radix);
        let digit = rest as u8;
        rest -= f64::from(digit);
        digits.push(digit);
        let nearer_above = rest > 0.5 || rest == 0.5 && digit % 2 == 1;
        if nearer_above && rest + slack > 1.0 {
            let last = digits.iter().rposition(|&digit| u32::from(digit) + 1 < radix);
            digits.truncate(last.map_or(0, |last| last + 1));
            digits.last_mut().into_iter().for_each(|digit| *digit += 1);
            return (digits, last.is_none());
        }
    }
    (digits, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exact_tie_rounds_up() {
        assert_eq!(precision(2.5, 1), "3");
        assert_eq!(precision(1.45, 2), "1.4");
        assert_eq!(exponential(-99.5, Some(2)), "-1.0e+2");
    }

    #[test]
    fn precision_turns_scientific_outside_its_range() {
        assert_eq!(precision(0.000_001_2, 3), "0.00000120");
        assert_eq!(precision(0.000_000_12, 3), "1.20e-7");
        assert_eq!(precision(123.0, 2), "1.2e+2");
        assert_eq!(precision(-0.0, 3), "0.00");
    }

    #[test]
    fn the_shortest_form_has_the_digits_of_to_string() {
        assert_eq!(exponential(690_488_005_056_977.0 + 0.25, None), "6.904880050569772e+14");
        assert_eq!(exponential(0.001_02, None), "1.02e-3");
        assert_eq!(exponential(100.0, None), "1e+2");
    }

    #[test]
    fn other_radixes() {
        assert_eq!(in_radix(-255.5, 16), "-ff.8");
        assert_eq!(in_radix(1.0 / 3.0, 3), "0.1");
        assert_eq!(in_radix(2f64.powi(80), 32), "10000000000000000");
    }

    #[test]
    fn fixed_agrees_with_another_implementation() {
        let mut bits = 1_u64;
        let mut numbers = vec![0.0, -0.0, 0.5, 1.5, 2.5, -0.125, 1.005, 9.995, 5e-324, 1e21_f64.next_down()];
        for exponent in (-30..21).cycle().take(2000) {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let number = (bits as i64) as f64 / i64::MAX as f64 * 10_f64.powi(exponent);
            numbers.extend([number, (number * 16.0).round() / 16.0]);
        }
        for number in numbers {
            for places in [0, 1, 2, 3, 10, 19, 20, 45, 100] {
                let expected = ryu_js::Buffer::new().format_to_fixed(number, places).to_owned();
                assert_eq!(str::from_utf8(&super::fixed(number, places.into())), Ok(&*expected), "{number:e}");
            }
        }
    }
}
