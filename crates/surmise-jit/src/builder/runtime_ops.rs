//! The runtime operations: a call, unless one of the common ones is known to have nothing to do.

use surmise_bytecode::RuntimeOp;
use surmise_optimizer::{Type, ValueId};
use surmise_vm::cache::{Action, Seen, resolve_load};
use surmise_vm::interpreter::{self, RuntimeCall};
use surmise_vm::{BuiltinId, Intrinsic, Key, Value};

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
        let [a, b, c, d] = inputs;
        let general = |this: &mut Self| {
            let call = this.word(RuntimeCall { op, imm }.bits());
            this.call_runtime(helpers::runtime_op(), &[a, b, c, d, call])
        };
        // The operation gives `a` back, or nothing, whenever this operand has this type.
        let (operand, ty, is_usual) = match op {
            RuntimeOp::ToString => return self.convert_to_string(a, general),
            RuntimeOp::ToPropertyKey => (a, Type::ANY - Type::RECEIVER, true),
            RuntimeOp::ToObject => (a, Type::RECEIVER, true),
            RuntimeOp::RequireObjectCoercible => (a, Type::ANY - Type::NULLISH, true),
            RuntimeOp::IteratorClose if self.assume_array_iteration() => (b, Type::NUMBER, false),
            _ => return self.specialize_runtime_op(op, [a, b, c], imm).unwrap_or_else(|| general(self)),
        };
        if is_usual && self.losses(Reason::WrongType) == 0 {
            self.check_type(operand, ty);
            return a;
        }
        let is_done = self.test_type(operand, ty);
        self.choose(is_done, if is_usual { 0.999 } else { 0.9 }, |_| a, general)
    }

    fn convert_to_string(&mut self, value: ValueId, general: impl FnOnce(&mut Self) -> ValueId) -> ValueId {
        const PLAIN: Type = Type::NUMBER.union(Type::ODDBALL).union(Type::BIGINT);
        let convert = |this: &mut Self| {
            if this.losses(Reason::WrongType) > 0 || !this.may_be(value, PLAIN) {
                return general(this);
            }
            this.check_type(value, PLAIN);
            this.call_runtime(helpers::primitive_to_string(), &[value])
        };
        let is_string = self.test_type(value, Type::STRING);
        let result = self.choose(is_string, 0.6, |_| value, convert);
        if result != value {
            self.ir.declare_type(result, Type::STRING);
        }
        result
    }

    fn assume_array_iteration(&mut self) -> bool {
        self.cx.watch_array_iteration().is_some_and(|watchpoints| self.assume_all(watchpoints))
    }

    /// Whether spreading an array that has no properties of its own gives its elements, under watchpoints.
    pub(super) fn assume_plain_array_spread(&mut self) -> bool {
        let cx = self.cx;
        let prototype = self.constant(cx.prototype(BuiltinId::Array));
        let method = self.constant_property(prototype, cx.symbols.iterator);
        method.is_some_and(|method| method.is_builtin(cx, Intrinsic::ArrayValues)) && self.assume_array_iteration()
    }

    /// `None` if the operation needs its general form.
    fn specialize_runtime_op(&mut self, op: RuntimeOp, [a, b, c]: [ValueId; 3], imm: u32) -> Option<ValueId> {
        let cx = self.cx;
        match op {
            RuntimeOp::IteratorStep if imm == 0 => {
                Some(self.leaf_step(a, b).unwrap_or_else(|| self.call_runtime(helpers::step_iterator(), &[a, b])))
            }
            RuntimeOp::IteratorMode => Some(match self.known(a) {
                Some(next) => self.constant(interpreter::iterator_mode(cx, next)),
                None if self.code_of(a).is_some() => self.constant(Value::NULL),
                None => self.call_runtime(helpers::iterator_mode(), &[a]),
            }),
            RuntimeOp::CallSpread => self.call_spread([a, b, c], imm != 0),
            RuntimeOp::CloneObject => Some(self.call_runtime(helpers::clone_object(), &[a])),
            RuntimeOp::AppendSpread if cx.observer().is_none() && self.assume_plain_array_spread() => {
                Some(self.call_runtime(helpers::append_spread(), &[a, b]))
            }
            RuntimeOp::IsBuiltinApply => {
                let is_apply = self.known(a)?.is_builtin(cx, Intrinsic::FunctionApply);
                let is_callable = self.test_type(b, if is_apply { Type::CALLABLE } else { Type::empty() });
                Some(self.box_boolean(is_callable))
            }
            RuntimeOp::CanForwardSpread if self.assume_plain_array_spread() => {
                let is_callable = self.test_type(a, Type::CALLABLE);
                Some(self.box_boolean(is_callable))
            }
            RuntimeOp::IsArrayIteration if !self.known(b)?.is_builtin(cx, Intrinsic::ArrayValues) => {
                Some(self.constant(false))
            }
            RuntimeOp::IsArrayIteration => {
                let shapes = self.hinted_shapes(a)?;
                if !self.are_arrays(&shapes) || !self.assume_array_iteration() {
                    return None;
                }
                self.check_shapes(a, &shapes, Reason::WrongShape);
                Some(self.constant(true))
            }
            RuntimeOp::GetPrototype => {
                let shape = self.known(a)?.as_object()?.shape(cx);
                let prototype = shape.prototype().map_or(Value::NULL, Value::from);
                if !self.assume(|| shape.watch_stability(cx)) {
                    return None;
                }
                self.callee_guard = CalleeGuard::Watchpoint;
                Some(self.constant(prototype))
            }
            RuntimeOp::Await => Some(self.call_runtime(helpers::await_value(), &[a, b, c])),
            RuntimeOp::SettleAsync => {
                let is_rejection = self.ir.int32(imm as i32);
                Some(self.call_runtime(helpers::settle_async(), &[a, b, is_rejection]))
            }
            RuntimeOp::StartGenerator => self.start_generator(a, b),
            RuntimeOp::GeneratorState => Some(self.generator_state(a)),
            RuntimeOp::ReleaseGenerator => Some(self.release_generator(a)),
            RuntimeOp::GetSuper => self.get_super(a, b, c),
            _ => None,
        }
    }

    fn get_super(&mut self, base: ValueId, key: ValueId, receiver: ValueId) -> Option<ValueId> {
        let cx = self.cx;
        let key = Key::immediate(self.known(key)?).filter(|key| key.as_index().is_none())?;
        let object = self.known(base)?.as_object().filter(|object| object.shape(cx).is_unique())?;
        let value = match self.constant_property(base, key) {
            Some(own) => own,
            None => {
                let entry = resolve_load(cx, object.into(), key)?;
                let is_getter = entry.action == Action::Getter && self.losses(Reason::WrongShape) == 0;
                if !(is_getter || entry.action == Action::Constant) || !self.assume(|| Some(entry.watch)) {
                    return None;
                }
                if is_getter {
                    self.check_shapes(base, &[entry.shape], Reason::WrongShape);
                    return Some(self.call_accessor(entry.value, receiver, Vec::new(), 1));
                }
                entry.value
            }
        };
        self.callee_guard = CalleeGuard::Watchpoint;
        Some(self.constant(value))
    }
}
