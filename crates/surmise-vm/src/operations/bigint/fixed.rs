//! Products and remainders at the sizes of elliptic curves. Each is compiled for one length, so that its loops unroll.

use std::cell::RefCell;

use super::digits::{self, Digits};
use crate::{Context, JsBigInt, Root};

/// 256 bits.
const LENGTH: usize = 4;

fn padded<const N: usize>(digits: &[u64]) -> [u64; N] {
    std::array::from_fn(|place| digits.get(place).copied().unwrap_or(0))
}

/// The lowest `N` digits of a product.
#[inline(always)]
fn product<const N: usize>(a: &[u64], b: &[u64]) -> [u64; N] {
    let mut product = [0; N];
    for (place, &factor) in b.iter().enumerate() {
        let mut carry = 0;
        for (sum, &digit) in product[place..].iter_mut().zip(a) {
            (*sum, carry) = digit.carrying_mul_add(factor, *sum, carry);
        }
        if let Some(top) = product.get_mut(place + a.len()) {
            *top = carry;
        }
    }
    product
}

/// Also gives whether `b` was the larger.
#[inline(always)]
fn difference<const N: usize>(mut a: [u64; N], b: [u64; N]) -> ([u64; N], bool) {
    let mut borrow = false;
    for (digit, other) in a.iter_mut().zip(b) {
        (*digit, borrow) = digit.borrowing_sub(other, borrow);
    }
    (a, borrow)
}

/// The operator's result, if the operands are of these sizes.
#[inline]
pub fn multiply(cx: &Context, a: JsBigInt, b: JsBigInt) -> Option<JsBigInt> {
    let (x, y): (&[u64; LENGTH], &[u64; LENGTH]) = (a.digits().try_into().ok()?, b.digits().try_into().ok()?);
    let product = product::<{ 2 * LENGTH }>(x, y);
    JsBigInt::from_magnitude(cx, a.is_negative() != b.is_negative(), &product).ok()
}

/// The latest divisor. Modular arithmetic keeps to one, and so can multiply by its inverse, as Barrett does.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct Modulus(RefCell<Inverse>);

#[derive(Default, crate::Trace)]
struct Inverse {
    divisor: [u64; LENGTH],
    /// (2⁵¹² − 1) / `divisor`, once it has come twice running.
    scaled: Option<[u64; LENGTH + 1]>,
}

/// Likewise. `a` is at least `b` in magnitude.
#[inline]
pub fn remainder(cx: &Context, a: JsBigInt, b: JsBigInt) -> Option<JsBigInt> {
    let divisor: [u64; LENGTH] = b.digits().try_into().ok().filter(|_| a.digits().len() <= 2 * LENGTH)?;
    let inverse = {
        let mut known = cx.state::<Modulus>().0.borrow_mut();
        if known.divisor != divisor {
            *known = Inverse { divisor, scaled: None };
            return None;
        }
        *known.scaled.get_or_insert_with(|| scaled_inverse(&divisor))
    };
    let dividend = padded::<{ 2 * LENGTH }>(a.digits());
    // This quotient is at most three too small, so the rest fits one more digit than the divisor has.
    let quotient = product::<{ 2 * LENGTH + 2 }>(&dividend[LENGTH - 1..], &inverse);
    let multiple = product::<{ LENGTH + 1 }>(&quotient[LENGTH + 1..], &divisor);
    let (mut rest, _) = difference(padded(&dividend), multiple);
    while let (less, false) = difference(rest, padded(&divisor)) {
        rest = less;
    }
    JsBigInt::from_magnitude(cx, a.is_negative(), &rest).ok()
}

#[cold]
fn scaled_inverse(divisor: &[u64]) -> [u64; LENGTH + 1] {
    let mut quotient = Digits::new();
    digits::divide(&mut quotient, &mut Digits::new(), &[u64::MAX; 2 * LENGTH], divisor);
    padded(&quotient)
}
