//! `Math` and `Number`.

use surmise_optimizer::{Accept, Condition, MinusZero, Op, Type, ValueId};
use surmise_vm::cache::Seen;

use crate::builder::GraphBuilder;
use crate::speculation::Reason;

impl GraphBuilder<'_> {
    /// An argument of unknown type is taken for a float if the arithmetic around the call has seen any.
    pub(super) fn is_probably_float(&self, value: ValueId) -> bool {
        const NEARBY: usize = 24;
        let (seen, index) = (&self.scope.body.seen, self.scope.index as usize);
        let nearby = &seen[index.saturating_sub(NEARBY)..seen.len().min(index + NEARBY)];
        self.is_float(value)
            || !self.is(value, Type::INT32) && nearby.iter().any(|seen| seen.get().contains(Seen::DOUBLE))
    }

    pub(in crate::builder) fn float_op(&mut self, op: Op, x: ValueId, accept: Accept) -> ValueId {
        let float = self.float64(x, accept);
        let result = self.emit(op, &[float]);
        self.emit(Op::BoxFloat64, &[result])
    }

    pub(super) fn round(&mut self, op: Op, x: ValueId, accept: Accept) -> ValueId {
        if self.is(x, Type::INT32) {
            return x;
        }
        let float = self.float64(x, accept);
        let rounded = self.emit(op, &[float]);
        if self.losses(Reason::Overflow) > 0 {
            return self.emit(Op::BoxNumber, &[rounded]);
        }
        let int = self.check(Op::CheckedFloat64ToInt32 { minus_zero: MinusZero::Check }, &[rounded], Reason::Overflow);
        self.box_int(int)
    }

    pub(super) fn extreme(&mut self, [int_op, float_op]: [Op; 2], arguments: &[ValueId], accept: Accept) -> ValueId {
        let are_ints = accept == Accept::Numbers && !arguments.iter().any(|&argument| self.is_probably_float(argument));
        let operands: Vec<_> =
            arguments.iter().map(|&it| if are_ints { self.int32(it) } else { self.float64(it, accept) }).collect();
        let result = operands[1..]
            .iter()
            .fold(operands[0], |best, &next| self.emit(if are_ints { int_op } else { float_op }, &[best, next]));
        self.emit(if are_ints { Op::BoxInt32 } else { Op::BoxNumber }, &[result])
    }

    /// `Number.isInteger`. It looks even at an int32, since an operation that nothing uses loses its checks.
    pub(super) fn is_integer(&mut self, value: ValueId) -> ValueId {
        let test = |this: &mut Self| {
            let float = this.float64(value, Accept::Numbers);
            let whole = this.emit(Op::Float64Trunc, &[float]);
            // An infinity leaves NaN.
            let (fraction, zero) = (this.emit(Op::Float64Sub, &[float, whole]), this.ir.float64(0.0));
            let is_whole = this.emit(Op::Float64Compare { condition: Condition::Equal }, &[fraction, zero]);
            this.box_boolean(is_whole)
        };
        let is_number = self.test_type(value, Type::NUMBER);
        self.choose(is_number, 0.9, test, |this| this.constant(false))
    }
}
