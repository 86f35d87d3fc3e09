//! Schoolbook arithmetic on the digits of BigInt cells, read where they lie.
//!
//! Copying operands into `num_bigint` and the result out costs more than the arithmetic, at the sizes that
//! cryptography uses. Digits are little-endian. An operand has no leading zeros, and a result may.

use std::cmp::Ordering;

use smallvec::SmallVec;

/// Holds the product of two 521-bit numbers without allocating.
const INLINE_DIGITS: usize = 20;
pub type Digits = SmallVec<[u64; INLINE_DIGITS]>;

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
    let difference = zeros(result, a.len());
    difference.copy_from_slice(a);
    ripple(difference, b, u64::borrowing_sub);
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
        return zeros(remainder, dividend.len()).copy_from_slice(dividend);
    }
    // With the divisor's top bit set, a guess from its top two digits is at most one too large.
    let length = divisor.len();
    let scale = divisor[length - 1].leading_zeros() as usize;
    let (mut scaled_divisor, mut rest) = (Digits::new(), Digits::new());
    shift_left(&mut scaled_divisor, divisor, scale);
    shift_left(&mut rest, dividend, scale);
    let (divisor, rest) = (&scaled_divisor[..length], &mut rest[..]);
    let quotient = zeros(quotient, dividend.len() - length + 1);
    if let &[divisor] = divisor {
        let reciprocal = reciprocal_of(divisor);
        for (place, digit) in quotient.iter_mut().enumerate().rev() {
            (*digit, rest[place]) = divide_wide(rest[place + 1], rest[place], divisor, reciprocal);
        }
    } else {
        divide_scaled(quotient, rest, divisor);
    }
    shift_right(remainder, &rest[..length], scale);
}

fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// Leaves the remainder in the low digits of `rest`. `divisor` has two digits or more, and its top bit set.
#[inline(always)]
fn divide_scaled(quotient: &mut [u64], rest: &mut [u64], divisor: &[u64]) {
    let length = divisor.len();
    let top = join(divisor[length - 1], divisor[length - 2]);
    let reciprocal = reciprocal_of_two(top);
    for (place, digit) in quotient.iter_mut().enumerate().rev() {
        let window = &mut rest[place..=place + length];
        let high = join(window[length], window[length - 1]);
        if high == top {
            // Here the largest digit is exact.
            *digit = u64::MAX;
            subtract_multiple(window, divisor, u64::MAX);
            continue;
        }
        let (guess, left) = divide_three_by_two(high, window[length - 2], top, reciprocal);
        let owed = subtract_multiple(window, &divisor[..length - 2], guess);
        let (left, is_too_large) = left.overflowing_sub(owed.into());
        (window[length - 1], window[length - 2]) = ((left >> 64) as u64, left as u64);
        *digit = guess - u64::from(is_too_large);
        if is_too_large {
            ripple(window, divisor, u64::carrying_add);
        }
    }
}

/// Takes `digits` times `factor` from as many digits of `target`, and gives what the next one owes.
#[inline(always)]
fn subtract_multiple(target: &mut [u64], digits: &[u64], factor: u64) -> u64 {
    let mut owed = 0;
    for (part, &digit) in target.iter_mut().zip(digits) {
        let (low, high) = digit.carrying_mul(factor, owed);
        owed = high + u64::from(*part < low);
        *part = part.wrapping_sub(low);
    }
    owed
}

/// What [`divide_three_by_two`] multiplies by: (2¹⁹² − 1) / `divisor`, less 2⁶⁴.
fn reciprocal_of_two(divisor: u128) -> u64 {
    let (high, low) = ((divisor >> 64) as u64, divisor as u64);
    // That of the high digit alone is at most a few too large: until (2⁶⁴ + it) × divisor has no fourth digit.
    let mut reciprocal = reciprocal_of(high);
    loop {
        let upper = u128::from(reciprocal) * u128::from(high) + ((u128::from(reciprocal) * u128::from(low)) >> 64);
        if upper.checked_add(divisor).is_some() {
            return reciprocal;
        }
        reciprocal -= 1;
    }
}

/// As [`divide_wide`], with one more digit on each side. Its guess needs no loop that a processor would mispredict.
#[inline(always)]
fn divide_three_by_two(high: u128, low: u64, divisor: u128, reciprocal: u64) -> (u64, u128) {
    let estimate = (u128::from(reciprocal) * (high >> 64)).wrapping_add(high);
    let quotient = ((estimate >> 64) as u64).wrapping_add(1);
    // Its third digit is known to cancel. The quotient may have wrapped, so the product is taken with one less.
    let product = u128::from(quotient.wrapping_sub(1)).wrapping_mul(divisor).wrapping_add(divisor);
    let remainder = join(high as u64, low).wrapping_sub(product);
    let (quotient, remainder) = std::hint::select_unpredictable(
        (remainder >> 64) as u64 >= estimate as u64,
        (quotient.wrapping_sub(1), remainder.wrapping_add(divisor)),
        (quotient, remainder),
    );
    if remainder >= divisor { (quotient + 1, remainder - divisor) } else { (quotient, remainder) }
}

/// What [`divide_wide`] multiplies by. The top bit of `divisor` is set.
fn reciprocal_of(divisor: u64) -> u64 {
    ((u128::from(!divisor) << 64 | u128::from(u64::MAX)) / u128::from(divisor)) as u64
}

/// Divides two digits by one that is above the higher, as Möller and Granlund do: the processor's division is slower.
#[inline(always)]
fn divide_wide(high: u64, low: u64, divisor: u64, reciprocal: u64) -> (u64, u64) {
    let estimate = u128::from(reciprocal) * u128::from(high) + (u128::from(high) << 64 | u128::from(low));
    let quotient = ((estimate >> 64) as u64).wrapping_add(1);
    let remainder = low.wrapping_sub(quotient.wrapping_mul(divisor));
    let (quotient, remainder) = std::hint::select_unpredictable(
        remainder > estimate as u64,
        (quotient.wrapping_sub(1), remainder.wrapping_add(divisor)),
        (quotient, remainder),
    );
    if remainder >= divisor { (quotient + 1, remainder - divisor) } else { (quotient, remainder) }
}

/// The result has one digit more than whole digits of `distance` add.
#[inline(always)]
pub fn shift_left(result: &mut Digits, value: &[u64], distance: usize) {
    let shifted = &mut zeros(result, value.len() + distance / 64 + 1)[distance / 64..];
    let mut carry = 0;
    for (target, &digit) in shifted.iter_mut().zip(value) {
        (*target, carry) = (digit << (distance % 64) | carry, digit >> 1 >> (63 - distance % 64));
    }
    shifted[value.len()] = carry;
}

#[inline(always)]
pub fn shift_right(result: &mut Digits, value: &[u64], distance: usize) {
    let kept = value.get(distance / 64..).unwrap_or_default();
    let mut above = 0;
    for (target, &digit) in zeros(result, kept.len()).iter_mut().zip(kept).rev() {
        *target = digit >> (distance % 64) | above << 1 << (63 - distance % 64);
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
    if length <= INLINE_DIGITS {
        *result = Digits::from_buf_and_len([0; INLINE_DIGITS], length);
    } else {
        *result = Digits::from_vec(vec![0; length]);
    }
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
