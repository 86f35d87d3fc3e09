//! Schoolbook arithmetic on the digits of BigInt cells, read where they lie.
//!
//! Copying operands into `num_bigint` and the result out costs more than the arithmetic, at the sizes that
//! cryptography uses. Digits are little-endian. An operand has no leading zeros, and a result may.

use std::cmp::Ordering;

use smallvec::SmallVec;

/// Holds the product of two 521-bit numbers without allocating.
pub type Digits = SmallVec<[u64; 20]>;

pub fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Applies `step` along `target` and the shorter `other`, passing on its carry. Gives the last carry.
#[inline(always)]
fn ripple(target: &mut [u64], other: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let (low, high) = target.split_at_mut(other.len());
    let mut carry = false;
    for (digit, &other) in low.iter_mut().zip(other) {
        (*digit, carry) = step(*digit, other, carry);
    }
    for digit in high {
        if !carry {
            break;
        }
        (*digit, carry) = step(*digit, 0, carry);
    }
    carry
}

pub fn add(result: &mut Digits, a: &[u64], b: &[u64]) {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let sum = zeros(result, long.len() + 1);
    sum[..long.len()].copy_from_slice(long);
    ripple(sum, short, u64::carrying_add);
}

/// `a` is at least `b`.
pub fn subtract(result: &mut Digits, a: &[u64], b: &[u64]) {
    result.extend_from_slice(a);
    ripple(result, b, u64::borrowing_sub);
}

pub fn multiply(result: &mut Digits, a: &[u64], b: &[u64]) {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let product = zeros(result, a.len() + b.len());
    for (place, &factor) in short.iter().enumerate() {
        let mut carry = 0;
        for (sum, &digit) in product[place..].iter_mut().zip(long) {
            (*sum, carry) = digit.carrying_mul_add(factor, *sum, carry);
        }
        product[place + long.len()] = carry;
    }
}

/// Long division, as in Knuth's Algorithm D. `divisor` is not zero.
pub fn divide(quotient: &mut Digits, remainder: &mut Digits, dividend: &[u64], divisor: &[u64]) {
    if compare(dividend, divisor).is_lt() {
        return remainder.extend_from_slice(dividend);
    }
    // With the divisor's top bit set, a guess from its top two digits is at most one too large.
    let length = divisor.len();
    let scale = divisor[length - 1].leading_zeros() as usize;
    let (mut scaled_divisor, mut rest) = (Digits::new(), Digits::new());
    shift_left(&mut scaled_divisor, divisor, scale);
    shift_left(&mut rest, dividend, scale);
    let (divisor, rest) = (&scaled_divisor[..length], &mut rest[..]);

    for (place, digit) in zeros(quotient, dividend.len() - length + 1).iter_mut().enumerate().rev() {
        let window = &mut rest[place..=place + length];
        *digit = guess_digit(window, divisor);
        let mut owed = 0;
        for (part, &factor) in window.iter_mut().zip(divisor) {
            let (low, high) = factor.carrying_mul(*digit, owed);
            owed = high + u64::from(*part < low);
            *part = part.wrapping_sub(low);
        }
        if window[length] < owed {
            *digit -= 1;
            ripple(window, divisor, u64::carrying_add);
        }
    }
    shift_right(remainder, &rest[..length], scale);
}

/// The quotient of `window`, which is one digit longer than `divisor`, or one more than that.
#[inline(always)]
fn guess_digit(window: &[u64], divisor: &[u64]) -> u64 {
    let from_top = |digits: &[u64], depth: usize| u128::from(digits.iter().rev().nth(depth).copied().unwrap_or(0));
    let (top, first, second) =
        (from_top(window, 0) << 64 | from_top(window, 1), from_top(divisor, 0), from_top(divisor, 1));
    let mut guess = (top / first).min(u64::MAX.into());
    let mut left = top - guess * first;
    while left >> 64 == 0 && guess * second > left << 64 | from_top(window, 2) {
        guess -= 1;
        left += first;
    }
    guess as u64
}

/// The result has one digit more than whole digits of `distance` add.
pub fn shift_left(result: &mut Digits, value: &[u64], distance: usize) {
    let shifted = &mut zeros(result, value.len() + distance / 64 + 1)[distance / 64..];
    let mut carry = 0;
    for (target, &digit) in shifted.iter_mut().zip(value) {
        let wide = u128::from(digit) << (distance % 64);
        (*target, carry) = (wide as u64 | carry, (wide >> 64) as u64);
    }
    shifted[value.len()] = carry;
}

pub fn shift_right(result: &mut Digits, value: &[u64], distance: usize) {
    let kept = value.get(distance / 64..).unwrap_or_default();
    let mut above = 0;
    for (target, &digit) in zeros(result, kept.len()).iter_mut().zip(kept).rev() {
        *target = ((u128::from(above) << 64 | u128::from(digit)) >> (distance % 64)) as u64;
        above = digit;
    }
}

/// Applies a bitwise operator to the lowest `length` digits.
#[inline(always)]
pub fn combine(result: &mut Digits, a: &[u64], b: &[u64], length: usize, operator: impl Fn(u64, u64) -> u64) {
    let at = |digits: &[u64], place: usize| digits.get(place).copied().unwrap_or(0);
    for (place, target) in zeros(result, length).iter_mut().enumerate() {
        *target = operator(at(a, place), at(b, place));
    }
}

/// Fills the empty `result`.
#[inline(always)]
fn zeros(result: &mut Digits, length: usize) -> &mut [u64] {
    result.resize(length, 0);
    result
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;

    fn big(digits: &[u64]) -> BigUint {
        digits.iter().rev().fold(BigUint::ZERO, |sum, &digit| (sum << 64) + digit)
    }

    fn computed(fill: impl FnOnce(&mut Digits)) -> BigUint {
        let mut result = Digits::new();
        fill(&mut result);
        big(&result)
    }

    /// Every number of up to four digits from those at which carries and guesses go wrong, and some long ones.
    fn operands() -> Vec<Vec<u64>> {
        const EDGES: [u64; 5] = [0, 1, (1 << 63) - 1, 1 << 63, u64::MAX];
        let short =
            (0..5usize.pow(4)).map(|n| (0..4).map(|place| EDGES[n / 5usize.pow(place) % 5]).collect::<Vec<_>>());
        let long = (1..40).map(|n| BigUint::from(0x9E37_79B9_7F4Au64).pow(n));
        short.map(|digits| big(&digits)).chain(long).map(|value| value.to_u64_digits()).collect()
    }

    #[test]
    fn agrees_with_num_bigint() {
        let operands = operands();
        for (a, x) in operands.iter().map(|a| (a, big(a))) {
            for distance in [0, 1, 63, 64, 65, 200, 2000] {
                assert_eq!(computed(|result| shift_left(result, a, distance)), &x << distance);
                assert_eq!(computed(|result| shift_right(result, a, distance)), &x >> distance);
            }
            for (b, y) in operands.iter().map(|b| (b, big(b))) {
                assert_eq!(compare(a, b), x.cmp(&y));
                assert_eq!(computed(|result| add(result, a, b)), &x + &y);
                assert_eq!(computed(|result| multiply(result, a, b)), &x * &y);
                if x >= y {
                    assert_eq!(computed(|result| subtract(result, a, b)), &x - &y);
                }
                if !b.is_empty() {
                    let (mut quotient, mut remainder) = (Digits::new(), Digits::new());
                    divide(&mut quotient, &mut remainder, a, b);
                    assert_eq!((big(&quotient), big(&remainder)), (&x / &y, &x % &y), "{x:x} / {y:x}");
                }
            }
        }
    }
}
