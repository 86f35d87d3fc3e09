//! Floating-point arithmetic.

use surmise_codegen::Width::W64;
use surmise_codegen::lir::{Convention, FloatSource, Instruction, OnZero};
use surmise_codegen::regs::{FLOAT0, FLOAT1, FLOAT2, FLOAT3};
use surmise_codegen::{FloatCondition, FloatOp, FloatReg, FloatUnaryOp, Rounding};

use super::Lowering;
use crate::helpers::{self, Helper};

pub(super) const FLOAT_ARGS: [FloatReg; 4] = [FLOAT0, FLOAT1, FLOAT2, FLOAT3];

/// `1 / divisor`, if multiplying by that always gives the same as dividing.
fn exact_reciprocal(divisor: f64) -> Option<f64> {
    let is_power_of_two = divisor.is_normal() && divisor.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    Some(1.0 / divisor).filter(|reciprocal| is_power_of_two && reciprocal.is_normal())
}

impl Lowering<'_> {
    pub(super) fn float_binary(&mut self, mut op: FloatOp) {
        let (a, b) = self.arg_pair(!matches!(op, FloatOp::Sub | FloatOp::Div));
        let (a, mut b) = (self.float_input(a), self.float_source(b));
        if let (FloatOp::Div, FloatSource::Constant(divisor)) = (op, b)
            && let Some(factor) = exact_reciprocal(divisor)
        {
            (op, b) = (FloatOp::Mul, FloatSource::Constant(factor));
        }
        let result = self.result();
        let dst = self.pending.float_output_near(result, a, self.helpers.environment.features);
        self.emit(move |m, at| m.float_binary(op, at.get(dst), at.get(a), at.get(b)));
    }

    pub(super) fn float_unary(&mut self, op: FloatUnaryOp) {
        let (value, dst) = (self.float_input(self.arg(0)), self.float_output());
        self.emit(move |m, at| m.float_unary(op, at.get(dst), at.get(value)));
    }

    pub(super) fn round(&mut self, rounding: Rounding, fallback: Helper) {
        if self.helpers.environment.features.can_round() {
            self.float_unary(FloatUnaryOp::Round(rounding));
        } else {
            self.float_call(fallback.address);
        }
    }

    pub(super) fn round_half_up(&mut self) {
        if !self.helpers.environment.features.can_round() {
            return self.float_call(helpers::round_half_up().address);
        }
        let operands = (self.float_input(self.arg(0)), self.pending.float_temporary(), self.early_float_output());
        self.emit(move |m, at| {
            let ((value, threshold, dst), done) = (at.get(operands), m.label());
            m.float_unary(FloatUnaryOp::Round(Rounding::Up), dst, value);
            m.float_binary(FloatOp::Sub, threshold, dst, 0.5);
            m.branch_float(FloatCondition::NotGreater, threshold, value, done);
            m.float_binary(FloatOp::Sub, dst, dst, 1.0);
            m.bind(done);
        });
    }

    /// For a whole divisor and positive operands that are not huge, the quotient never rounds up to a whole number, and
    /// the rest of `a - b * trunc(a / b)` is exact.
    pub(super) fn float_mod(&mut self) {
        const LIMIT: f64 = (1u64 << 52) as f64;
        let (a, b) = (self.float_input(self.arg(0)), self.float_input(self.arg(1)));
        let (bits, dst) = ((self.pending.temporary(), self.pending.temporary()), self.early_float_output());
        self.emit(move |m, at| {
            let ((a, b, dst), (whole, other), done) = (at.get((a, b, dst)), at.get(bits), m.label());
            let general = m.out_of_line(|m| {
                m.float_to_bits(whole, a);
                m.float_to_bits(other, b);
                at.slow_call(
                    m,
                    helpers::remainder().address,
                    &[whole.into(), other.into()],
                    Some(whole),
                    OnZero::Continue,
                );
                m.float_from_bits(dst, whole);
                m.jump(done);
            });
            for operand in [a, b] {
                m.branch_float(FloatCondition::NotGreater, operand, 0.0, general);
                m.branch_float(FloatCondition::Greater, operand, LIMIT, general);
            }
            m.truncate_float(W64, whole, b);
            m.int_to_float(W64, dst, whole);
            m.branch_float(FloatCondition::NotEqual, dst, b, general);
            m.float_binary(FloatOp::Div, dst, a, b);
            m.truncate_float(W64, whole, dst);
            m.int_to_float(W64, dst, whole);
            m.float_binary(FloatOp::Mul, dst, dst, b);
            m.float_binary(FloatOp::Sub, dst, a, dst);
            m.bind(done);
        });
    }

    pub(super) fn float_call(&mut self, function: usize) {
        self.pending = Instruction::call(Convention::C);
        let arguments: Vec<_> = self.graph[self.current].args.iter().map(|&arg| self.float_source(arg)).collect();
        let result = self.result();
        self.pending.fixed_float_output(result, FLOAT0);
        self.emit(move |m, at| {
            let moves: Vec<_> =
                (0..).zip(arguments).map(|(index, source)| (FLOAT_ARGS[index], at.get(source))).collect();
            m.move_all_floats(&moves);
            at.call(m, function);
        });
    }
}
