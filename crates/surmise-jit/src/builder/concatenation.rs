//! Additions of strings.
//!
//! In `a + b + "c"` and in a template, nothing can see the first sum. So it is put off, and one rope holds all three.

use surmise_bytecode::{Instr, Reg};
use surmise_optimizer::{Type, ValueId};

use super::GraphBuilder;
use crate::helpers;

impl GraphBuilder<'_> {
    /// One operand is a string. With `only_strings` the other is expected to be, and otherwise to be a primitive.
    pub(super) fn concatenate(&mut self, operands: [ValueId; 2], only_strings: bool) -> ValueId {
        let parts = operands.map(|part| self.stringify(part, only_strings));
        if self.is_reachable && self.sum_only_gains_literal() {
            self.deferred_parts = Some(parts);
            return parts[0];
        }
        self.call_runtime(helpers::concat(), &parts)
    }

    /// The result of the current addition, if it appends `literal` to a sum that was put off.
    pub(super) fn finish_concatenation(&mut self, literal: ValueId) -> Option<ValueId> {
        let [first, second] = self.deferred_parts.take()?;
        Some(self.call_runtime(helpers::concat_three(), &[first, second, literal]))
    }

    fn stringify(&mut self, value: ValueId, expect_string: bool) -> ValueId {
        if expect_string || self.is(value, Type::STRING) {
            self.check_type(value, Type::STRING);
            return value;
        }
        self.check_type(value, Type::STRING | Type::NUMBER | Type::ODDBALL);
        self.call_runtime(helpers::primitive_to_string(), &[value])
    }

    /// Whether the next two instructions append a string literal to this one's result, which has no other use.
    fn sum_only_gains_literal(&self) -> bool {
        let (body, index) = (self.scope.body, self.scope.index);
        let &[first, Instr::LoadConstant { dst: literal, constant }, Instr::Add { dst, lhs, rhs }, ..] =
            &body.bytecode.instrs[index as usize..]
        else {
            return false;
        };
        let is_live_at = |index: u32, register: Reg| self.scope.liveness.before(index).contains(register);
        let handler = body.bytecode.handler_at(index);
        let appends_literal = first.def() == Some(lhs)
            && rhs == literal
            && lhs != literal
            && body.constants[constant.index()].is_string();
        let is_straight = self.scope.pending.first().is_none_or(|(join, _)| join > index + 2)
            && handler == body.bytecode.handler_at(index + 2);
        appends_literal
            && is_straight
            && (dst == lhs || !is_live_at(index + 3, lhs))
            && handler.is_none_or(|handler| !is_live_at(handler.0, lhs) && !is_live_at(handler.0, literal))
    }
}
