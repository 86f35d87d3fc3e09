//! Calls of the [self-hosted](surmise_vm::SelfHosted) copies of built-ins: the guards that the call is one that the copy serves.

use surmise_bytecode::coroutine::{CLOSURE_SLOT, STATUS_SLOT, Status};
use surmise_optimizer::{AliasClass, Condition, Op, Type, ValueId, Width};
use surmise_vm::cache::CallSite;
use surmise_vm::{
    BuiltinId, Closure, ElementsKind, Generator, Instance, Kind, NativeFunction, Serves, Value, WatchSpecies, layout,
};

use super::calls::Call;
use super::{CalleeGuard, GraphBuilder, Shapes};
use crate::helpers;
use crate::speculation::Reason;

impl GraphBuilder<'_> {
    /// `None` if the built-in itself must be called.
    pub(super) fn call_self_hosted(
        &mut self,
        built_in: Instance<NativeFunction>,
        call: &Call,
        site: &CallSite,
    ) -> Option<ValueId> {
        let form = built_in.method.fast_path.self_hosted()?.for_count(call.arguments.len())?;
        let copy = site.self_hosted_copy(built_in.into(), call.arguments.len())?;
        let has_lost = self.losses(Reason::WrongType) + self.losses(Reason::WrongShape) > 0;
        let (body, index) = (self.scope.body, self.scope.index as usize);
        let call_copy = |this: &mut Self| {
            if let Some(leaf) = this.cx.leaf_before_self_hosted(body.code, body.bytecode.positions[index]) {
                this.call_leaf(built_in.method.name, &leaf, &Call { arguments: Vec::new(), ..call.clone() });
            }
            let callee = this.constant(copy);
            this.call_known(Call { callee, ..call.clone() }, None, CalleeGuard::Checks(1))
        };
        match form.serves {
            // Asking a finished generator for more is common enough.
            Serves::Generator if self.losses(Reason::WrongType) == 0 => {
                let is_suspended = self.is_suspended_generator(call.this);
                if has_lost {
                    return Some(self.choose(is_suspended, 0.9, call_copy, |this| this.emit_call(call, None)));
                }
                self.guard(is_suspended, true, Reason::WrongShape);
            }
            Serves::Array { watch_species, needs_element } if !has_lost => {
                self.check_array_call(call, watch_species, needs_element)?;
            }
            Serves::TypedArray if !has_lost && self.losses(Reason::OutOfBounds) == 0 => {
                self.check_typed_array_call(call, copy)?
            }
            Serves::ArrayLike if !has_lost => self.check_array_like_call(call)?,
            _ => return None,
        }
        Some(call_copy(self))
    }

    fn check_array_call(
        &mut self,
        call: &Call,
        watch_species: Option<WatchSpecies>,
        needs_element: bool,
    ) -> Option<()> {
        let cx = self.cx;
        let hinted = self.hinted_shapes(call.this);
        if let Some(watch) = watch_species
            && !self.assume_all(watch(cx)?)
        {
            return None;
        }
        if watch_species.is_some() || needs_element {
            let kinds = ElementsKind::DENSE.into_iter().filter(|kind| !(needs_element && kind.is_holey()));
            let plain: Shapes = kinds.map(|kind| cx.realm().array_shape(cx, kind).id()).collect();
            let hinted = hinted.filter(|shapes| shapes.iter().all(|shape| plain.contains(shape)));
            // No hint follows: the copy's own feedback knows better which of these come.
            let shapes = self.shape_set(&hinted.unwrap_or(plain));
            self.check(Op::CheckShape { shapes }, &[call.this], Reason::WrongShape);
        } else if let Some(shapes) = hinted.filter(|shapes| self.are_arrays(shapes)) {
            self.check_shapes(call.this, &shapes, Reason::WrongShape);
        } else {
            self.check_type(call.this, Type::OBJECT);
            let kind = self.kind_of(call.this);
            let is_array = self.compare_with(Condition::Equal, kind, Kind::Array as i32);
            self.guard(is_array, true, Reason::WrongType);
        }
        if needs_element {
            let length = self.array_length(call.this);
            let is_empty = self.compare_with(Condition::Equal, length, 0);
            self.guard(is_empty, false, Reason::WrongShape);
        }
        self.check_type(call.arguments[0], Type::CALLABLE);
        Some(())
    }

    fn check_typed_array_call(&mut self, call: &Call, copy: Closure) -> Option<()> {
        let (cx, shapes) = (self.cx, self.hinted_shapes(call.this)?);
        for &shape in &shapes {
            shape.elements().element_type().filter(|element| element.name() == copy.code().template().source.name())?;
            self.assume(|| cx.watch_typed_array_length(shape)).then_some(())?;
        }
        self.check_shapes(call.this, &shapes, Reason::WrongShape);
        let (_, length) = self.typed_array_parts(call.this, &shapes);
        let is_empty = self.compare_with(Condition::Equal, length, 0);
        self.guard(is_empty, false, Reason::WrongShape);
        self.check_type(call.arguments[0], Type::CALLABLE);
        Some(())
    }

    fn check_array_like_call(&mut self, call: &Call) -> Option<()> {
        let (cx, items) = (self.cx, call.arguments[0]);
        let shapes = self.hinted_shapes(items)?;
        for &shape in &shapes {
            self.assume(|| cx.shape(shape)?.watch_not_iterable(cx)).then_some(())?;
        }
        self.check_shapes(items, &shapes, Reason::WrongShape);
        self.check_value(call.this, cx.constructor(BuiltinId::Array).into(), Reason::WrongType);
        self.check_type(call.arguments[1], Type::CALLABLE);
        Some(())
    }

    /// Guards that the value is a generator, and gives 0 or 1.
    fn is_suspended_generator(&mut self, value: ValueId) -> ValueId {
        let is_generator = |&shape: &_| self.cx.shape(shape).is_some_and(Generator::has_shape);
        match self.hinted_shapes(value).filter(|shapes| shapes.iter().all(is_generator)) {
            Some(shapes) => self.check_shapes(value, &shapes, Reason::WrongType),
            None => {
                self.check_type(value, Type::OBJECT);
                let kind = self.kind_of(value);
                let is_instance = self.compare_with(Condition::Equal, kind, Kind::Instance as i32);
                self.guard(is_instance, true, Reason::WrongType);
                let class = self.load(value, layout::INSTANCE_CLASS, Width::Word, AliasClass::Immutable);
                let expected = self.address(Generator::class());
                self.check(Op::CheckValue, &[class, expected], Reason::WrongType);
            }
        }
        let state = self.generator_state(value);
        let status = self.generator_status(state);
        // Neither `Done` nor `Running`.
        let past_yield = self.with_int(Op::Int32Sub, status, Status::Yield as i32);
        self.compare_with(Condition::BelowOrEqual, past_yield, Status::YieldResult as i32 - Status::Yield as i32)
    }

    fn generator_status(&mut self, state: ValueId) -> ValueId {
        let status = self.get_captured(state, 0, STATUS_SLOT, false);
        self.emit(Op::UnboxInt32, &[status])
    }

    /// This is no branch of the bytecode, which would be left out until a generator has finished.
    pub(super) fn release_generator(&mut self, state: ValueId) -> ValueId {
        let (status, undefined) = (self.generator_status(state), self.undefined());
        let is_done = self.compare_with(Condition::Equal, status, Status::Done as i32);
        let release = |this: &mut Self| {
            this.call_runtime(helpers::release_generator(), &[state]);
            undefined
        };
        self.choose(is_done, 0.05, release, |_| undefined)
    }

    pub(super) fn generator_state(&mut self, generator: ValueId) -> ValueId {
        let state = self.load_fixed(generator, layout::GENERATOR_STATE);
        self.ir.declare_type(state, Type::INTERNAL);
        // Its size follows from the closure in it, which is tested later.
        self.emit(Op::KeepAlive, &[state]);
        state
    }

    /// `StartGenerator` for a known closure.
    pub(super) fn start_generator(&mut self, closure: ValueId, state: ValueId) -> Option<ValueId> {
        let (shape, watch) = Generator::watch_shape(self.cx, self.known(closure)?.cast::<Closure>()?)?;
        self.assume(|| Some(watch)).then_some(())?;
        let (status, class) = (self.constant(Value::int(Status::Yield as i32)), self.address(Generator::class()));
        self.set_captured(state, 0, CLOSURE_SLOT, closure);
        self.set_captured(state, 0, STATUS_SLOT, status);
        Some(self.allocate_object(shape, None, &[class, state]))
    }
}
