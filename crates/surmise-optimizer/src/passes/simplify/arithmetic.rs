//! Algebraic identities. Constants go to the right, so that the rules need look only there.

use super::{Edit, Site, Stage};
use crate::ir::*;

pub(crate) fn is_commutative(op: Op) -> bool {
    use Op::*;
    match op {
        Int32Compare { condition } | Float64Compare { condition } => condition == condition.swapped(),
        CheckedAdd | CheckedMul { .. } | Int32Add | Int32Mul | Int32And | Int32Or | Int32Xor | Int32Min | Int32Max => {
            true
        }
        Float64Add | Float64Mul | WordEqual | StrictEqual | StringEqual => true,
        _ => false,
    }
}

fn is_power_of_two(integer: i32) -> bool {
    integer > 0 && (integer as u32).is_power_of_two()
}

impl Site<'_> {
    pub(super) fn arithmetic(&mut self, left: ValueId, right: ValueId) -> Option<Edit> {
        let op = self.op();
        match (self.graph.as_constant(left), self.graph.as_constant(right)) {
            (Some(_), None) => match op {
                Op::Int32Compare { condition } => {
                    Some(Edit::rewrite(Op::Int32Compare { condition: condition.swapped() }, &[right, left]))
                }
                _ => is_commutative(op).then(|| Edit::rewrite(op, &[right, left])),
            },
            (_, Some(Constant::Int32(constant))) => self.with_int32(left, constant),
            (_, Some(Constant::Float64(bits))) => self.with_float64(left, f64::from_bits(bits)),
            (_, Some(Constant::Word(0))) if op == Op::WordAdd => Some(Edit::Value(left)),
            _ if left == right && matches!(op, Op::Int32Min | Op::Int32Max) => Some(Edit::Value(left)),
            _ => None,
        }
    }

    fn with_int32(&mut self, left: ValueId, constant: i32) -> Option<Edit> {
        use Op::*;
        let op = self.op();
        let inner = self.graph[left].op;
        let inner_constant =
            (self.graph[left].args.len() == 2).then(|| self.graph.as_int32(self.graph.arg(left, 1))).flatten();
        // Any other operand may yet turn out to be checked arithmetic, through a phi or a forwarded load. If that then
        // loses its check, `x | 0` and `x + 0` differ from `x`, and frame states must tell them apart.
        let is_settled = self.stage == Stage::Late
            || matches!(
                inner,
                Int32And | Int32Or | Int32Xor | Int32Shl | Int32Sar | Int32Shr | Int32Mul | TruncateFloat64
            );
        let (new_op, operand, constant) = match (op, constant) {
            (CheckedSub, 0) | (CheckedMul { .. } | CheckedDiv, 1) => return Some(Edit::Value(left)),
            (CheckedAdd | Int32Add | Int32Or | Int32Xor | Int32Shl | Int32Sar | Int32Shr, 0)
            | (Int32And, -1)
            | (Int32Mul | Int32Div, 1) => return is_settled.then_some(Edit::Value(left)),
            (Int32And | Int32Mul, 0) | (Int32Or, -1) => return Some(Edit::Constant(crate::Constant::Int32(constant))),
            // Only a negative factor, or zero, can make -0.
            (CheckedMul { minus_zero: MinusZero::Check }, 2..) => {
                (CheckedMul { minus_zero: MinusZero::Ignore }, left, constant)
            }
            (Int32Shl | Int32Sar | Int32Shr, ..0 | 32..) => (op, left, constant & 31),
            (Int32Mul, _) if is_power_of_two(constant) => (Int32Shl, left, constant.ilog2() as i32),
            (Uint32Div, _) if is_power_of_two(constant) => (Int32Shr, left, constant.ilog2() as i32),
            (Uint32Mod, _) if is_power_of_two(constant) => (Int32And, left, constant - 1),
            (Int32Sub, _) => (Int32Add, left, constant.wrapping_neg()),
            (Int32Add, _) if inner == op => (op, self.graph.arg(left, 0), constant.wrapping_add(inner_constant?)),
            (Int32And, _) if inner == op => (op, self.graph.arg(left, 0), constant & inner_constant?),
            (Int32Or, _) if inner == op => (op, self.graph.arg(left, 0), constant | inner_constant?),
            (Int32Xor, _) if inner == op => (op, self.graph.arg(left, 0), constant ^ inner_constant?),
            (CharCodeAt, 0) if inner == StringFromCharCode => (Int32And, self.graph.arg(left, 0), 0xFFFF),
            _ => return None,
        };
        Some(Edit::rewrite(new_op, &[operand, self.graph.int32(constant)]))
    }

    fn with_float64(&mut self, left: ValueId, constant: f64) -> Option<Edit> {
        // The reciprocal of a power of two is exact.
        let exact_reciprocal = constant.to_bits() << 12 == 0 && constant.is_normal() && constant.recip().is_normal();
        match self.op() {
            Op::Float64Mul | Op::Float64Div if constant == 1.0 => Some(Edit::Value(left)),
            Op::Float64Sub if constant.to_bits() == 0 => Some(Edit::Value(left)),
            // A quotient of integers may yet become an integer division.
            Op::Float64Div if exact_reciprocal && self.stage == Stage::Late => {
                Some(Edit::rewrite(Op::Float64Mul, &[left, self.graph.float64(constant.recip())]))
            }
            _ => None,
        }
    }
}
