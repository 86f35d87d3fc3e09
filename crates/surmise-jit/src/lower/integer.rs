//! Integer arithmetic, apart from division.

use surmise_codegen::Condition::{self, *};
use surmise_codegen::Width::{self, W32, W64};
use surmise_codegen::lir::Source;
use surmise_codegen::{BinaryOp, CheckedOp, UnaryOp};
use surmise_optimizer::{MinusZero, Rep};

use super::{Lowering, usage};

impl Lowering<'_> {
    fn result_width(&self) -> Width {
        if self.graph[self.current].rep == Rep::Word { W64 } else { W32 }
    }

    pub(super) fn binary(&mut self, op: BinaryOp) {
        if let Some((base, scaled, shift)) = usage::scaled_sum(self.graph, self.current) {
            let operands = (self.input(base), self.input(scaled), self.output());
            return self.emit(move |m, at| {
                let (base, scaled, dst) = at.get(operands);
                m.add_shifted(dst, base, scaled, shift);
            });
        }
        let width = self.result_width();
        let (op, a, b) = if let Some((value, count)) = usage::rotation(self.graph, self.current) {
            (BinaryOp::RotateRight, self.input(value), Source::Constant(count.into()))
        } else {
            let (a, b) = self.arg_pair(op.is_commutative());
            (op, self.input(a), self.source(b))
        };
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::ShiftRightSigned);
        let dst = match b {
            // These have three-address forms everywhere.
            Source::Constant(_) if matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => self.output(),
            Source::Slot(_) if op == BinaryOp::Add || is_shift => self.output(),
            _ => self.output_near(a),
        };
        self.emit(move |m, at| m.binary(op, width, at.get(dst), at.get(a), at.get(b)));
    }

    pub(super) fn unary(&mut self, op: UnaryOp) {
        let (width, value) = (self.result_width(), self.input(self.arg(0)));
        let dst = self.output_near(value);
        self.emit(move |m, at| m.unary(op, width, at.get(dst), at.get(value)));
    }

    /// Keeps the first operand, unless it stands in the relation `replace_if` to the second.
    pub(super) fn extremum(&mut self, replace_if: Condition) {
        let (a, b) = self.arg_pair(true);
        let (a, b) = (self.input(a), self.source(b));
        let dst = self.output_in_place(a);
        self.emit(move |m, at| m.move_if(replace_if, W32, at.get(dst), at.get(b), at.get(dst), at.get(b)));
    }

    pub(super) fn abs(&mut self, checked: bool) {
        let operands = (self.input(self.arg(0)), self.early_output());
        let template = move |m: &mut surmise_codegen::MacroAssembler, at: &surmise_codegen::lir::Site<'_>| {
            let (value, dst) = at.get(operands);
            m.unary(UnaryOp::Neg, W32, dst, value);
            m.move_if(Greater, W32, value, 0, dst, value);
            if checked {
                m.branch(Less, W32, dst, 0, at.exit());
            }
        };
        if checked { self.emit_checked(template) } else { self.emit(template) }
    }

    /// Overwrites its first operand, and undoes that on the way to the exit. So `i + 1` needs no copy of `i`.
    pub(super) fn checked_sum(&mut self, op: CheckedOp) {
        let (a, b) = self.arg_pair(op == CheckedOp::Add);
        let operands = (self.input(a), self.source(b));
        if self.underlying(a) == self.underlying(b) {
            let dst = self.early_output();
            return self.emit_checked(move |m, at| {
                m.checked(op, W32, at.get(dst), at.get(operands.0), at.get(operands.1), at.exit())
            });
        }
        let dst = self.output_in_place(operands.0);
        self.emit_checked(move |m, at| {
            let (dst, b) = at.get((dst, operands.1));
            let overflow = m.out_of_line(|m| {
                m.binary(if op == CheckedOp::Add { BinaryOp::Sub } else { BinaryOp::Add }, W32, dst, dst, b);
                m.jump(at.exit());
            });
            m.checked(op, W32, dst, dst, b, overflow);
        });
    }

    pub(super) fn checked_mul(&mut self, minus_zero: MinusZero) {
        let (a, b) = self.arg_pair(true);
        let factor = self.int32_constant(b);
        let check_zero = minus_zero == MinusZero::Check && self.underlying(a) != self.underlying(b);
        let operands = (self.input(a), self.source(b), self.early_output());
        self.emit_checked(move |m, at| {
            let (a, b, dst) = at.get(operands);
            m.checked(CheckedOp::Mul, W32, dst, a, b, at.exit());
            if check_zero && factor.is_none_or(|factor| factor <= 0) {
                let done = m.label();
                let zero = m.out_of_line(|m| {
                    m.branch(Less, W32, a, 0, at.exit());
                    m.branch(Less, W32, b, 0, at.exit());
                    m.jump(done);
                });
                m.branch(Equal, W32, dst, 0, zero);
                m.bind(done);
            }
        });
    }

    pub(super) fn checked_neg(&mut self) {
        let operands = (self.input(self.arg(0)), self.output());
        self.emit_checked(move |m, at| {
            let (value, dst) = at.get(operands);
            // Only 0 and the least integer have none of these bits.
            m.branch(NoBits, W32, value, i32::MAX, at.exit());
            m.unary(UnaryOp::Neg, W32, dst, value);
        });
    }
}
