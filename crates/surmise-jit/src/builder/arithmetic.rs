//! Arithmetic, in the narrowest representation that its feedback allows.

use surmise_bytecode::{BinaryOp, UnaryOp};
use surmise_optimizer::{Accept, MinusZero, Op, Type, ValueId};
use surmise_vm::cache::Seen;

use super::GraphBuilder;
use crate::helpers;
use crate::speculation::Reason;

const NUMERIC: Seen = Seen::OVERFLOW.union(Seen::DOUBLE).union(Seen::INT).union(Seen::ODDBALL);

impl GraphBuilder<'_> {
    /// The feedback, widened by what is certain of these operands and by the bets lost here.
    pub(super) fn seen_with(&self, operands: &[ValueId]) -> Seen {
        if !self.may_speculate() {
            return Seen::all();
        }
        let mut seen = self.seen();
        if self.losses(Reason::Overflow) > 0 {
            seen |= Seen::OVERFLOW;
        }
        const CERTAIN: [(Type, Seen); 5] = [
            (Type::DOUBLE, Seen::DOUBLE),
            (Type::STRING, Seen::STRING),
            (Type::BIGINT, Seen::BIGINT),
            (Type::ODDBALL, Seen::ODDBALL),
            (Type::RECEIVER, Seen::REFERENCE),
        ];
        for (ty, flag) in CERTAIN {
            if operands.iter().any(|&operand| self.is(operand, ty)) {
                seen |= flag;
            }
        }
        seen
    }

    pub(super) fn accepted(seen: Seen) -> Accept {
        if seen.contains(Seen::ODDBALL) { Accept::Oddballs } else { Accept::Numbers }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId) -> ValueId {
        if let Some(sum) = self.finish_concatenation(b) {
            return sum;
        }
        let seen = self.seen_with(&[a, b]);
        if NUMERIC.contains(seen) {
            return self.numeric_binary(op, a, b, seen);
        }
        if seen - Seen::OVERFLOW == Seen::BIGINT && self.losses(Reason::WrongType) == 0 {
            return self.bigint_binary(op, a, b, seen);
        }
        if op == BinaryOp::Add && (NUMERIC | Seen::STRING).contains(seen) {
            // One side must be a string for this to be a concatenation.
            let only_strings = seen == Seen::STRING && self.losses(Reason::WrongType) == 0;
            if only_strings || self.is(a, Type::STRING) || self.is(b, Type::STRING) {
                return self.concatenate([a, b], only_strings);
            }
        }
        let op = self.ir.int32(op as i32);
        self.call_runtime(helpers::binary(), &[op, a, b])
    }

    fn numeric_binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId, seen: Seen) -> ValueId {
        let (int, float) = match op {
            BinaryOp::Add => (Op::CheckedAdd, Op::Float64Add),
            BinaryOp::Sub => (Op::CheckedSub, Op::Float64Sub),
            BinaryOp::Mul => (Op::CheckedMul { minus_zero: MinusZero::Check }, Op::Float64Mul),
            BinaryOp::Div => (Op::CheckedDiv, Op::Float64Div),
            BinaryOp::Mod => (Op::CheckedMod, Op::Float64Mod),
            BinaryOp::Pow => return self.power(a, b, Self::accepted(seen)),
            BinaryOp::BitAnd => return self.bitwise(Op::Int32And, a, b, seen),
            BinaryOp::BitOr => return self.bitwise(Op::Int32Or, a, b, seen),
            BinaryOp::BitXor => return self.bitwise(Op::Int32Xor, a, b, seen),
            BinaryOp::Shl => return self.bitwise(Op::Int32Shl, a, b, seen),
            BinaryOp::Sar => return self.bitwise(Op::Int32Sar, a, b, seen),
            BinaryOp::Shr => return self.bitwise(Op::Int32Shr, a, b, seen),
        };
        if seen.is_empty() {
            let operands = [self.int32(a), self.int32(b)];
            let result = self.check(int, &operands, Reason::Overflow);
            return self.box_int(result);
        }
        let operands = [a, b].map(|operand| self.float64(operand, Self::accepted(seen)));
        let result = self.emit(float, &operands);
        // What comes of integers is often one again, and is then of more use with the int32 tag.
        self.emit(
            if seen.contains(Seen::DOUBLE) && op != BinaryOp::Mod { Op::BoxFloat64 } else { Op::BoxNumber },
            &[result],
        )
    }

    pub(super) fn power(&mut self, base: ValueId, exponent: ValueId, accept: Accept) -> ValueId {
        let is_square = self.known(exponent) == Some(2.into());
        let operands = [self.float64(base, accept), self.float64(exponent, accept)];
        let result = if is_square {
            self.emit(Op::Float64Mul, &[operands[0]; 2])
        } else {
            let function = self.ir.declare_function(helpers::power().function());
            self.emit(Op::Float64Call { function }, &operands)
        };
        self.emit(Op::BoxNumber, &[result])
    }

    fn bitwise(&mut self, op: Op, a: ValueId, b: ValueId, seen: Seen) -> ValueId {
        let operands = [a, b].map(|operand| self.truncate(operand, Self::accepted(seen)));
        let result = self.emit(op, &operands);
        if op != Op::Int32Shr || self.ir.as_int32(operands[1]).is_some_and(|count| count & 31 != 0) {
            return self.box_int(result);
        }
        self.box_unsigned(result, seen.contains(Seen::OVERFLOW))
    }

    pub(super) fn box_unsigned(&mut self, bits: ValueId, may_be_large: bool) -> ValueId {
        if may_be_large {
            let float = self.emit(Op::Uint32ToFloat64, &[bits]);
            return self.emit(Op::BoxNumber, &[float]);
        }
        let int = self.check(Op::CheckedUint32ToInt32, &[bits], Reason::Overflow);
        self.box_int(int)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, value: ValueId) -> ValueId {
        let seen = self.seen_with(&[value]);
        if op == UnaryOp::ToNumeric && self.is(value, Type::BIGINT) {
            return value;
        }
        if !NUMERIC.contains(seen) {
            let op = self.ir.int32(op as i32);
            return self.call_runtime(helpers::unary(), &[op, value]);
        }
        let (op, constant) = match op {
            UnaryOp::Increment => (BinaryOp::Add, 1),
            UnaryOp::Decrement => (BinaryOp::Sub, 1),
            UnaryOp::BitNot => (BinaryOp::BitXor, -1),
            UnaryOp::ToNumber | UnaryOp::ToNumeric if self.is(value, Type::NUMBER) => return value,
            _ if seen.is_empty() => {
                let int = self.int32(value);
                let result =
                    if op == UnaryOp::Negate { self.check(Op::CheckedNeg, &[int], Reason::Overflow) } else { int };
                return self.box_int(result);
            }
            _ => {
                let float = self.float64(value, Self::accepted(seen));
                let result = if op == UnaryOp::Negate { self.emit(Op::Float64Neg, &[float]) } else { float };
                return self.emit(if seen.contains(Seen::DOUBLE) { Op::BoxFloat64 } else { Op::BoxNumber }, &[result]);
            }
        };
        let constant = self.constant(constant);
        self.numeric_binary(op, value, constant, seen)
    }
}
