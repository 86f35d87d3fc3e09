//! Calls of the [second implementations](Form) of built-ins. Each is a bet that the call is of the usual kind.

use surmise_bytecode::Instr;
use surmise_optimizer::{
    Accept, AliasClass, CallEffects, Condition, Function, HoleMode, Op, Rep, Type, ValueId, Width,
};
use surmise_vm::cache::CallSite;
use surmise_vm::{
    Context, ElementsKind, FloatFn, Form, Instance, Leaf, LeafEffects, LeafResult, LeafStepFn, NativeFunction, Stepped,
    Value,
};

use super::calls::Call;
use super::values::property_class;
use super::{Features, GraphBuilder};
use crate::lower::Passing;
use crate::speculation::Reason;

fn describe_leaf(cx: &Context, name: &str, leaf: &Leaf) -> Function {
    let effects = match leaf.effects {
        LeafEffects::Pure => CallEffects::Pure,
        LeafEffects::Reads => CallEffects::Reads,
        LeafEffects::Allocates => CallEffects::Allocates,
        LeafEffects::WritesInternalSlots | LeafEffects::Subscribes => CallEffects::Writes(AliasClass::InternalSlots),
        LeafEffects::WritesBuffers => CallEffects::Writes(AliasClass::Buffer),
        LeafEffects::WritesLastIndex => CallEffects::Writes(property_class(cx.names.last_index)),
    };
    let ty = match leaf.result {
        LeafResult::Any => Type::ANY,
        LeafResult::Boolean => Type::BOOLEAN,
        LeafResult::Int32 => Type::INT32,
        LeafResult::Number => Type::NUMBER,
        LeafResult::String => Type::STRING,
        LeafResult::Array => Type::OBJECT,
    };
    Function {
        name: name.replace(' ', "_").into(),
        address: leaf.function as *const () as u64,
        convention: Passing::Context.convention(),
        effects,
        may_throw: leaf.may_throw,
        result: Rep::Tagged,
        result_type: ty | Type::HOLE,
    }
}

fn describe_step(step: LeafStepFn) -> Function {
    Function {
        name: "step".into(),
        address: step as *const () as u64,
        convention: Passing::Context.convention(),
        effects: CallEffects::Writes(AliasClass::InternalSlots),
        may_throw: false,
        result: Rep::Int32,
        result_type: Type::INT32,
    }
}

impl<'a> GraphBuilder<'a> {
    /// `callee` is a built-in of this realm. `None` if it must be called.
    pub(super) fn call_form(
        &mut self,
        callee: Instance<NativeFunction>,
        form: Form,
        call: &Call,
        site: Option<&'a CallSite>,
    ) -> Option<ValueId> {
        let is_call = self.known(call.new_target) == Some(Value::UNDEFINED);
        if !is_call || !self.has(Features::INTRINSICS) || !self.may_speculate() {
            return None;
        }
        let name = callee.method.name;
        match form {
            Form::Float(function) => self.call_float(name, function, call),
            Form::Leaf(leaf) => self.call_leaf(name, &self.cx.leaf_to_call(callee.method, leaf), call),
            Form::SelfHosted(_) | Form::Iterator { .. } => self.call_self_hosted(callee, call, site?),
        }
    }

    fn call_float(&mut self, name: &'static str, function: FloatFn, call: &Call) -> Option<ValueId> {
        let accept = match self.losses(Reason::WrongType) {
            0 => Accept::Numbers,
            1 => Accept::Oddballs,
            _ => return None,
        };
        let &argument = call.arguments.first()?;
        let function = self.ir.declare_function(Function {
            name: name.into(),
            address: function as *const () as u64,
            convention: Passing::Plain.convention(),
            effects: CallEffects::Pure,
            may_throw: false,
            result: Rep::Float64,
            result_type: Type::DOUBLE,
        });
        Some(self.float_op(Op::Float64Call { function }, argument, accept))
    }

    pub(super) fn call_leaf(&mut self, name: &str, leaf: &Leaf, call: &Call) -> Option<ValueId> {
        if call.arguments.len() > leaf.parameter_count {
            return None;
        }
        let function = describe_leaf(self.cx, name, leaf);
        let ty = function.result_type - Type::HOLE;
        let undefined = self.undefined();
        let argument = |index: usize| call.arguments.get(index).copied().unwrap_or(undefined);
        let result = self.call_function(function, &[call.this, argument(0), argument(1), argument(2), call.callee]);
        if matches!(leaf.effects, LeafEffects::WritesLastIndex | LeafEffects::Subscribes) {
            return Some(self.finish_unrepeatable_leaf(result, ty, call));
        }
        let served = |this: &mut Self| {
            let result = this.check(Op::CheckHole { mode: HoleMode::Tagged }, &[result], Reason::WrongType);
            this.ir.declare_type(result, ty);
            result
        };
        if self.losses(Reason::WrongType) == 0 {
            return Some(served(self));
        }
        let has_declined = self.test_type(result, Type::HOLE);
        Some(self.choose(has_declined, 0.1, |this| this.emit_call(call, None), served))
    }

    /// No guard may follow a call that was served, since an exit would repeat it.
    fn finish_unrepeatable_leaf(&mut self, result: ValueId, ty: Type, call: &Call) -> ValueId {
        let has_declined = self.test_type(result, Type::HOLE);
        let is_first_try = self.losses(Reason::WrongType) == 0;
        let declined = |this: &mut Self| match is_first_try {
            true => this.deoptimize(Reason::WrongType),
            false => this.emit_call(call, None),
        };
        let served = |this: &mut Self| {
            if ty != Type::BOOLEAN {
                return result;
            }
            let yes = this.constant(true);
            let is_true = this.emit(Op::WordEqual, &[result, yes]);
            this.box_boolean(is_true)
        };
        self.choose(has_declined, if is_first_try { 0.0001 } else { 0.1 }, declined, served)
    }

    /// `IteratorStep` with the `next` of a built-in iterator. `None` if it needs the general form.
    pub(super) fn leaf_step(&mut self, iterator: ValueId, next: ValueId) -> Option<ValueId> {
        let losses = self.losses(Reason::WrongType);
        if !self.has(Features::INTRINSICS) || !self.may_speculate() || losses >= 2 {
            return None;
        }
        // In a loop that suspends, or one that meets several kinds of collection, `next` is known only as the code runs.
        let step = self.known(next).map(|next| next.leaf_step(self.cx));
        if step.is_some_and(|step| step.is_none()) {
            return None;
        }
        // The hole would meet the value in a phi, and keep an entry from being removed. So the branch that the
        // bytecode makes on it next is made here, unless a spill comes between.
        let following = self.scope.body.bytecode.instrs[self.scope.index as usize + 1];
        let Instr::JumpIfHole { sense: true, target, .. } = following else { return None };
        let wants_halves = losses == 0 && self.result_is_iterated();
        if step.is_none() && losses > u32::from(self.result_is_iterated()) {
            return None;
        }
        let flag = self.ir.int32(wants_halves.into());
        let stepped = match step.flatten() {
            Some(step) => self.call_function(describe_step(step), &[iterator, flag]),
            None => self.call_runtime(crate::helpers::step_by_leaf(), &[iterator, flag, next]),
        };
        let has_yielded = self.compare_with(Condition::Equal, stepped, Stepped::Yielded as i32);
        let take = |this: &mut Self| {
            let yielded = this.address(&this.cx.yielded);
            let first = this.load(yielded, 0, Width::Tagged, AliasClass::InternalSlots);
            this.ir.declare_type(first, Type::ANY - Type::HOLE);
            if !wants_halves {
                return first;
            }
            let second = this.load(yielded, 8, Width::Tagged, AliasClass::InternalSlots);
            this.ir.declare_type(second, Type::ANY - Type::HOLE);
            this.new_array_of(ElementsKind::PackedAny, 0, &[first, second])
        };
        let ended = self.fork(has_yielded, 0.9);
        let value = take(self);
        let yielding = self.take_arm();
        self.resume(ended);
        let is_done = self.compare_with(Condition::Equal, stepped, Stepped::Done as i32);
        self.guard(is_done, true, Reason::WrongType);
        let result = self.scope.body.bytecode.instrs[self.scope.index as usize].def().expect("a step has a result");
        self.scope.registers[result.index()] = self.constant(Value::HOLE);
        self.go_to(target.0);
        self.resume(yielding);
        Some(value)
    }

    /// Whether the next thing done with this instruction's result is to iterate over it, as an array pattern does.
    fn result_is_iterated(&self) -> bool {
        const LOOKAHEAD: usize = 6;
        let (body, index) = (self.scope.body, self.scope.index as usize);
        let mut holder = body.bytecode.instrs[index].def();
        body.bytecode.instrs.iter().skip(index + 1).take(LOOKAHEAD).any(|instr| match *instr {
            Instr::Move { dst, src } if Some(src) == holder => {
                holder = Some(dst);
                false
            }
            Instr::GetProperty { object, site, .. } => {
                Some(object) == holder && body.property_sites[site.index()].key == self.cx.symbols.iterator
            }
            _ => false,
        })
    }
}
