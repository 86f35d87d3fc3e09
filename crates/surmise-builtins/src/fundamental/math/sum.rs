//! `Math.sumPrecise`: adds in fixed point, wide enough for any double, and rounds once.

use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;
use surmise_vm::{Args, Context, JsResult, Value};

const FRACTION_BITS: u64 = 52;
const LIMB_BITS: u64 = 16;

struct Sum {
    /// Limb `i` counts units of 2^(16i - 1074). Each has room for 2^59 terms, so nothing carries until the end.
    limbs: [i128; 2048 / LIMB_BITS as usize],
    /// The plain sum of the infinities, NaNs and zeros, with positive zero standing in for any other term.
    special: f64,
}

impl Sum {
    fn new() -> Sum {
        Sum { limbs: [0; _], special: -0.0 }
    }

    fn add(&mut self, term: f64) {
        if !term.is_finite() || term == 0.0 {
            self.special += term;
            return;
        }
        self.special += 0.0;
        let bits = term.abs().to_bits();
        let shift = (bits >> FRACTION_BITS).saturating_sub(1);
        let units = i128::from(bits - (shift << FRACTION_BITS)) << (shift % LIMB_BITS);
        self.limbs[(shift / LIMB_BITS) as usize] += if term < 0.0 { -units } else { units };
    }

    fn round(&self) -> f64 {
        let total = self.limbs.iter().rfold(BigInt::ZERO, |total, &limb| (total << LIMB_BITS) + limb);
        let (sign, units) = total.into_parts();
        if self.special != 0.0 || sign == Sign::NoSign {
            return self.special;
        }
        let shift = units.bits().saturating_sub(FRACTION_BITS + 1);
        let mantissa = (&units >> shift).to_u64().expect("53 bits are left");
        let is_tie = units.trailing_zeros() == shift.checked_sub(1);
        let rounds_up = shift > 0 && units.bit(shift - 1) && (!is_tie || mantissa % 2 == 1);
        // The mantissa's top bit, and any carry out of it, add to the exponent.
        let bits = (shift << FRACTION_BITS) + mantissa + u64::from(rounds_up);
        let magnitude = f64::from_bits(bits.min(f64::INFINITY.to_bits()));
        if sign == Sign::Minus { -magnitude } else { magnitude }
    }
}

pub fn sum_precise(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let mut sum = Sum::new();
    args.get(0).iterate(cx, |value| {
        sum.add(value.as_number().ok_or_else(|| cx.type_error(format!("{} is not a number", value.describe(cx))))?);
        Ok(())
    })?;
    Ok(sum.round().into())
}

#[cfg(test)]
mod tests {
    use super::Sum;

    fn sum(terms: &[f64]) -> f64 {
        let mut sum = Sum::new();
        terms.iter().for_each(|&term| sum.add(term));
        sum.round()
    }

    #[test]
    fn two_terms_add_as_the_hardware_does() {
        let terms = [0.0, 5e-324, f64::MIN_POSITIVE, f64::EPSILON / 2.0, 0.1, 1.0, 1.0f64.next_up(), 1e292, f64::MAX];
        let terms = terms.map(|term| [term, -term]);
        for &a in terms.as_flattened() {
            for &b in terms.as_flattened() {
                assert_eq!(sum(&[a, b]).to_bits(), (a + b).to_bits(), "{a:e} + {b:e}");
            }
        }
    }

    #[test]
    fn partial_sums_neither_round_nor_overflow() {
        assert_eq!(sum(&[f64::MAX, f64::MAX, 0.1, -f64::MAX, -f64::MAX]), 0.1);
    }
}
