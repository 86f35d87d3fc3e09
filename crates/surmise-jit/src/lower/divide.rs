//! Integer division and remainder.
//!
//! Division by a constant `d` multiplies by a rounded-up `2^k / d` and shifts right by `k`. With `l = ceil(log2 d)`,
//! the rounding adds less than `2^l / 2^k` per unit of the dividend, so `k = l + n` is exact for `n`-bit dividends.

use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W32, W64};
use surmise_codegen::lir::{Site, Slot};
use surmise_codegen::{BinaryOp, MacroAssembler, Operand, Reg, UnaryOp};

use super::Lowering;

fn ceil_log2(divisor: u32) -> u32 {
    u64::from(divisor).next_power_of_two().ilog2()
}

/// `2^shift / divisor`, rounded to just above.
fn reciprocal(divisor: u32, shift: u32) -> u64 {
    ((1u128 << shift) / u128::from(divisor)) as u64 + 1
}

/// `dst = value op divisor` as unsigned, for a divisor that is not 0. `narrow` says that `value` is at most `2^31`.
/// For a constant divisor, `dst` differs from `value`.
fn unsigned(m: &mut MacroAssembler, op: BinaryOp, dst: Reg, value: Reg, divisor: Operand, narrow: bool) {
    let Operand::Imm(divisor) = divisor else { return m.binary(op, W32, dst, value, divisor) };
    let (divisor, remainder) = (divisor as u32, op == BinaryOp::RemUnsigned);
    let log = ceil_log2(divisor);
    if divisor.is_power_of_two() {
        return if remainder { m.and(W32, dst, value, divisor - 1) } else { m.shift_right(W32, dst, value, log) };
    }
    if narrow {
        m.mul(W64, dst, value, reciprocal(divisor, 31 + log));
        m.shift_right(W64, dst, dst, 31 + log);
    } else {
        // The factor has 33 bits, so its top bit is added separately.
        m.mul(W64, dst, value, reciprocal(divisor, 32 + log) - (1 << 32));
        m.shift_right(W64, dst, dst, 32);
        m.add(W64, dst, dst, value);
        m.shift_right(W64, dst, dst, log);
    }
    if remainder {
        m.mul(W32, dst, dst, divisor.wrapping_neg());
        m.add(W32, dst, dst, value);
    }
}

/// `dst = value / divisor`, toward zero and wrapping, for a divisor that is not 0. The three registers differ.
fn signed_by_constant(m: &mut MacroAssembler, dst: Reg, value: Reg, divisor: i32, scratch: Reg) {
    let magnitude = divisor.unsigned_abs();
    let log = ceil_log2(magnitude);
    m.shift_right_signed(W32, scratch, value, 31);
    if magnitude.is_power_of_two() {
        m.and(W32, scratch, scratch, magnitude - 1);
        m.add(W32, dst, value, scratch);
        m.shift_right_signed(W32, dst, dst, log);
    } else {
        m.sign_extend(W32, W64, dst, value);
        m.mul(W64, dst, dst, reciprocal(magnitude, 31 + log));
        m.shift_right_signed(W64, dst, dst, 31 + log);
        m.sub(W32, dst, dst, scratch);
    }
    if divisor < 0 {
        m.unary(UnaryOp::Neg, W32, dst, dst);
    }
}

/// The operands of a division.
#[derive(Clone, Copy)]
struct Division {
    value: Slot,
    /// A constant is never 0.
    divisor: Result<Slot, i32>,
    scratch: Slot,
    dst: Slot,
}

impl Division {
    fn registers(self, at: &Site<'_>) -> (Reg, Result<Reg, i32>, Reg, Reg) {
        (at.get(self.value), self.divisor.map(|slot| at.get(slot)), at.get(self.scratch), at.get(self.dst))
    }
}

impl Lowering<'_> {
    fn division(&mut self) -> Division {
        let constant = self.int32_constant(self.arg(1)).filter(|&divisor| divisor != 0);
        let divisor = constant.map_or_else(|| Ok(self.input(self.arg(1))), Err);
        Division {
            value: self.input(self.arg(0)),
            divisor,
            scratch: self.pending.temporary(),
            dst: self.early_output(),
        }
    }

    pub(super) fn unsigned_division(&mut self, op: BinaryOp) {
        let division = self.division();
        self.emit(move |m, at| {
            let ((value, divisor, _, dst), done) = (division.registers(at), m.label());
            if let Ok(divisor) = divisor {
                m.mov(dst, 0);
                m.branch(Equal, W32, divisor, 0, done);
            }
            unsigned(m, op, dst, value, divisor.map_or_else(Operand::from, Operand::from), false);
            m.bind(done);
        });
    }

    pub(super) fn signed_div(&mut self) {
        let division = self.division();
        self.emit(move |m, at| match division.registers(at) {
            (value, Err(divisor), scratch, dst) => signed_by_constant(m, dst, value, divisor, scratch),
            (value, Ok(divisor), scratch, dst) => {
                let done = m.label();
                // For the divisors 0 and -1, which could trap, the product is the answer.
                let trapping = m.out_of_line(|m| {
                    m.mul(W32, dst, value, divisor);
                    m.jump(done);
                });
                m.add(W32, scratch, divisor, 1);
                m.branch(BelowOrEqual, W32, scratch, 1, trapping);
                m.binary(BinaryOp::Div, W32, dst, value, divisor);
                m.bind(done);
            }
        });
    }

    pub(super) fn checked_div(&mut self) {
        let division = self.division();
        self.emit_checked(move |m, at| {
            let (value, divisor, scratch, dst) = division.registers(at);
            // With a negative divisor, 0 gives -0, and the least integer may overflow.
            let check_negative = |m: &mut MacroAssembler, divisor: Operand, done| {
                m.branch(Equal, W32, value, 0, at.exit());
                m.branch(NotEqual, W32, value, i32::MIN, done);
                m.branch(Equal, W32, divisor, -1, at.exit());
            };
            let safe = m.label();
            match divisor {
                Err(divisor @ 1..) if divisor.count_ones() == 1 => {
                    m.branch(AnyBits, W32, value, divisor - 1, at.exit());
                    return m.shift_right_signed(W32, dst, value, divisor.ilog2());
                }
                Err(divisor) => {
                    if divisor < 0 {
                        check_negative(m, divisor.into(), safe);
                    }
                    m.bind(safe);
                    signed_by_constant(m, dst, value, divisor, scratch);
                }
                Ok(divisor) => {
                    let not_positive = m.out_of_line(|m| {
                        m.branch(Equal, W32, divisor, 0, at.exit());
                        check_negative(m, divisor.into(), safe);
                        m.jump(safe);
                    });
                    m.branch(LessOrEqual, W32, divisor, 0, not_positive);
                    m.bind(safe);
                    m.binary(BinaryOp::Div, W32, dst, value, divisor);
                }
            }
            m.mul(W32, scratch, dst, divisor.map_or_else(Operand::from, Operand::from));
            m.branch(NotEqual, W32, scratch, value, at.exit());
        });
    }

    /// The remainder of the magnitudes, with the sign of the dividend.
    pub(super) fn signed_mod(&mut self, checked: bool) {
        let division = self.division();
        let template = move |m: &mut MacroAssembler, at: &Site<'_>| {
            let ((value, divisor, scratch, dst), done) = (division.registers(at), m.label());
            // A constant divisor leaves `scratch` free for the negated dividend; a variable one needs no such copy.
            let (magnitude, negated) = match divisor {
                Err(divisor) => (Operand::from(divisor.unsigned_abs()), scratch),
                Ok(divisor) => {
                    let positive = m.label();
                    let not_positive = m.out_of_line(|m| {
                        m.unary(UnaryOp::Neg, W32, scratch, scratch);
                        m.branch(NotEqual, W32, scratch, 0, positive);
                        m.mov(dst, 0);
                        m.jump(if checked { at.exit() } else { done });
                    });
                    m.mov(scratch, divisor);
                    m.branch(LessOrEqual, W32, scratch, 0, not_positive);
                    m.bind(positive);
                    (scratch.into(), dst)
                }
            };
            let negative = m.out_of_line(|m| {
                m.unary(UnaryOp::Neg, W32, negated, value);
                unsigned(m, BinaryOp::RemUnsigned, dst, negated, magnitude, true);
                if checked {
                    m.branch(Equal, W32, dst, 0, at.exit());
                }
                m.unary(UnaryOp::Neg, W32, dst, dst);
                m.jump(done);
            });
            m.branch(Less, W32, value, 0, negative);
            unsigned(m, BinaryOp::RemUnsigned, dst, value, magnitude, true);
            m.bind(done);
        };
        if checked { self.emit_checked(template) } else { self.emit(template) }
    }
}
