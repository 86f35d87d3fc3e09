//! `Object`.

use surmise_optimizer::{Accept, Condition, Op, Type, ValueId};
use surmise_vm::{Key, ShapeFlags, ShapeId};

use crate::builder::GraphBuilder;
use crate::builder::calls::Call;
use crate::builder::properties::group;
use crate::lower::MachineOp;
use crate::speculation::Reason;

impl GraphBuilder<'_> {
    /// `Object.is`. What is compared with a number may be bet to be a number.
    pub(super) fn same_value(&mut self, a: ValueId, b: ValueId, may_bet: bool) -> Option<ValueId> {
        let either_is = |ty| self.is(a, ty) || self.is(b, ty);
        let outcome = if either_is(Type::UNIQUE) {
            self.emit(Op::WordEqual, &[a, b])
        } else if either_is(Type::NUMBER) && may_bet {
            let floats = [a, b].map(|operand| self.float64(operand, Accept::Numbers));
            let bits = floats.map(|float| self.machine(MachineOp::FloatToBits, &[float]));
            let are_nan = floats.map(|x| self.emit(Op::Float64Compare { condition: Condition::NotEqual }, &[x, x]));
            let ways = [self.emit(Op::WordEqual, &bits), self.emit(Op::Int32And, &are_nan)];
            let either = self.emit(Op::Int32Or, &ways);
            self.compare_with(Condition::NotEqual, either, 0)
        } else {
            return None;
        };
        Some(self.box_boolean(outcome))
    }

    /// `Object.hasOwn` and `hasOwnProperty`, where the shape gives the answer.
    pub(super) fn has_own(&mut self, object: ValueId, key: ValueId, call: &Call) -> Option<ValueId> {
        if let Some(&enumerator) = self.enumerators.get(&key) {
            self.check_type(object, Type::RECEIVER);
            self.check_type(key, Type::STRING);
            let is_enumerated = self.has_enumerated_shape(object, enumerator);
            let look_up = |this: &mut Self| this.call_past_intrinsic(call, None);
            return Some(self.choose(is_enumerated, 0.9, |this| this.constant(true), look_up));
        }
        let cx = self.cx;
        // Indices and an array's length are in no shape.
        let key = Key::immediate(self.known(key)?).filter(|&key| key.as_index().is_none() && key != cx.names.length)?;
        let answer_for = |id: ShapeId| {
            let irregular = ShapeFlags::EXOTIC | ShapeFlags::LAZY | ShapeFlags::UNCACHEABLE;
            let shape = cx.shape(id).filter(|shape| !shape.is_unique() && !shape.has(irregular))?;
            Some((id, shape.find(key).is_some()))
        };
        let answers: Vec<_> = self.hinted_shapes(object)?.into_iter().map(answer_for).collect::<Option<_>>()?;
        let cases = group(answers, bool::eq);
        Some(self.dispatch(object, &cases, Reason::WrongShape, |this, case| this.constant(case.how), None))
    }
}
