//! The runtime operations: a call, unless one of the common ones is known to have nothing to do.

use surmise_bytecode::RuntimeOp;
use surmise_optimizer::{Type, ValueId};
use surmise_vm::cache::{Action, Seen, resolve_load};
use surmise_vm::interpreter::RuntimeCall;
use surmise_vm::{Intrinsic, Key, Value};

use super::{CalleeGuard, GraphBuilder};
use crate::helpers;
use crate::speculation::Reason;

impl GraphBuilder<'_> {
    pub(super) fn coerce_this(&mut self, this: ValueId) -> ValueId {
        if self.is(this, Type::NULLISH) {
            return self.constant(self.cx.global());
        }
        if self.is(this, Type::RECEIVER) || self.seen().is_empty() && self.losses(Reason::WrongType) == 0 {
            self.check_type(this, Type::RECEIVER);
            return this;
        }
        if self.seen() == Seen::ODDBALL && self.losses(Reason::WrongType) == 0 {
            self.check_type(this, Type::RECEIVER | Type::NULLISH);
            let (is_object, global) = (self.test_type(this, Type::RECEIVER), self.constant(self.cx.global()));
            return self.choose(is_object, 0.5, |_| this, |_| global);
        }
        let is_object = self.test_type(this, Type::RECEIVER);
        self.choose(is_object, 0.5, |_| this, |builder| builder.call_runtime(helpers::coerce_this(), &[this]))
    }

    pub(super) fn runtime_op(&mut self, op: RuntimeOp, inputs: [ValueId; 4], imm: u32) -> ValueId {
        let [a, b, ..] = inputs;
        let call = |this: &mut Self| {
            let call = this.word(RuntimeCall { op, imm }.bits());
            this.call_runtime(helpers::runtime_op(), &[inputs[0], inputs[1], inputs[2], inputs[3], call])
        };
        // The operation gives `a` back, or nothing, whenever this operand has this type.
        let (operand, ty, probability) = match op {
            RuntimeOp::ToString => (a, Type::STRING, 0.6),
            RuntimeOp::ToPropertyKey => (a, Type::ANY - Type::RECEIVER, 0.999),
            RuntimeOp::ToObject => (a, Type::RECEIVER, 0.999),
            RuntimeOp::RequireObjectCoercible => (a, Type::ANY - Type::NULLISH, 0.999),
            RuntimeOp::IteratorClose if self.assume_array_iteration() => (b, Type::NUMBER, 0.9),
            RuntimeOp::IteratorStep if imm == 0 => return self.leaf_step(a, b).unwrap_or_else(|| call(self)),
            _ => return self.fold_runtime_op(op, a, b).unwrap_or_else(|| call(self)),
        };
        if probability > 0.99 && self.losses(Reason::WrongType) == 0 {
            self.check_type(operand, ty);
            return a;
        }
        let is_done = self.test_type(operand, ty);
        let result = self.choose(is_done, probability, |_| a, call);
        if op == RuntimeOp::ToString && result != a {
            self.ir.declare_type(result, Type::STRING);
        }
        result
    }

    fn assume_array_iteration(&mut self) -> bool {
        self.cx
            .watch_array_iteration()
            .is_some_and(|watches| watches.into_iter().all(|watch| self.assume(|| Some(watch))))
    }

    fn fold_runtime_op(&mut self, op: RuntimeOp, a: ValueId, b: ValueId) -> Option<ValueId> {
        let cx = self.cx;
        match op {
            RuntimeOp::IsBuiltinApply => {
                let is_apply = self.known(a)?.is_builtin(cx, Intrinsic::FunctionApply);
                let is_callable = self.test_type(b, if is_apply { Type::CALLABLE } else { Type::empty() });
                Some(self.box_boolean(is_callable))
            }
            RuntimeOp::CanForwardSpread => {
                let prototype = self.constant(cx.prototype(surmise_vm::BuiltinId::Array));
                let method = self.constant_property(prototype, cx.symbols.iterator)?;
                (method.is_builtin(cx, Intrinsic::ArrayValues) && self.assume_array_iteration()).then_some(())?;
                let is_callable = self.test_type(a, Type::CALLABLE);
                Some(self.box_boolean(is_callable))
            }
            RuntimeOp::IsArrayIteration if !self.known(b)?.is_builtin(cx, Intrinsic::ArrayValues) => {
                Some(self.constant(false))
            }
            RuntimeOp::IsArrayIteration => {
                let shapes = self
                    .hinted_shapes(a)
                    .filter(|shapes| self.are_arrays(shapes))
                    .filter(|_| self.assume_array_iteration())?;
                self.check_shapes(a, &shapes, Reason::WrongShape);
                Some(self.constant(true))
            }
            RuntimeOp::GetPrototype => {
                let shape = self.known(a)?.as_object()?.shape(cx);
                let prototype = shape.prototype().map_or(Value::NULL, Value::from);
                self.callee_guard = CalleeGuard::Watchpoint;
                self.assume(|| shape.watch_stability(cx)).then(|| self.constant(prototype))
            }
            RuntimeOp::GetSuper => {
                let key = Key::immediate(self.known(b)?).filter(|key| key.as_index().is_none())?;
                let base = self.known(a)?.as_object().filter(|base| base.shape(cx).is_unique())?;
                let inherited = || resolve_load(cx, base.into(), key).filter(|entry| entry.action == Action::Constant);
                let value = self
                    .constant_property(a, key)
                    .or_else(|| inherited().filter(|entry| self.assume(|| Some(entry.watch))).map(|it| it.value))?;
                self.callee_guard = CalleeGuard::Watchpoint;
                Some(self.constant(value))
            }
            _ => None,
        }
    }
}
