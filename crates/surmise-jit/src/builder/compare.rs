//! Comparisons and `instanceof`.

use surmise_bytecode::{CompareOp, TypeName};
use surmise_optimizer::{Accept, Condition, Op, Type, ValueId};
use surmise_vm::cache::{Action, PropertySite, Seen, resolve_load};
use surmise_vm::{BoundFunction, Intrinsic, Key, Object, ShapeFlags, ShapeId, Value};

use super::{GraphBuilder, Shapes};
use crate::helpers;
use crate::lower::type_named;
use crate::speculation::{Optimism, Reason};

impl GraphBuilder<'_> {
    /// Gives 0 or 1.
    pub(super) fn compare(&mut self, op: CompareOp, a: ValueId, b: ValueId) -> ValueId {
        if let Some(outcome) = self.compare_constants(op, a, b) {
            return self.ir.int32(outcome.into());
        }
        let condition = match op {
            CompareOp::Less => Condition::Less,
            CompareOp::LessEq => Condition::LessOrEqual,
            CompareOp::Greater => Condition::Greater,
            CompareOp::GreaterEq => Condition::GreaterOrEqual,
            CompareOp::Equal | CompareOp::StrictEqual => Condition::Equal,
        };
        let (is_strict, is_order) = (op == CompareOp::StrictEqual, condition != Condition::Equal);
        if is_strict && (self.is(a, Type::UNIQUE) || self.is(b, Type::UNIQUE)) {
            return self.emit(Op::WordEqual, &[a, b]);
        }
        if !is_order && let Some(outcome) = self.compare_type_name(a, b).or_else(|| self.compare_type_name(b, a)) {
            return outcome;
        }
        let both = |this: &Self, ty| this.is(a, ty) && this.is(b, ty);
        let seen = self.seen_with(&[a, b]) - Seen::OVERFLOW;
        let first_try = self.losses(Reason::WrongType) == 0;
        if both(self, Type::INT32) || seen.is_empty() && !self.is_float(a) && !self.is_float(b) {
            let (a, b) = (self.int32(a), self.int32(b));
            return self.compare_ints(condition, a, b);
        }
        let numbers = both(self, Type::NUMBER) || (Seen::INT | Seen::DOUBLE).contains(seen);
        // Null and undefined equal no number, but booleans convert.
        let oddballs =
            (Seen::INT | Seen::DOUBLE | Seen::ODDBALL).contains(seen) && (is_order || !is_strict && first_try);
        if numbers || oddballs {
            let operands = [a, b].map(|operand| {
                if !numbers && !is_order {
                    self.check_type(operand, Type::NUMBER | Type::BOOLEAN);
                }
                self.float64(operand, if numbers { Accept::Numbers } else { Accept::Oddballs })
            });
            return self.emit(Op::Float64Compare { condition }, &operands);
        }
        if both(self, Type::STRING) || seen == Seen::STRING && first_try {
            self.check_both([a, b], Type::STRING);
            return if is_order { self.order_strings(condition, a, b) } else { self.emit(Op::StringEqual, &[a, b]) };
        }
        // A scanner meets undefined at the end of its text.
        if is_order && first_try && seen == Seen::STRING | Seen::ODDBALL {
            return self.order_strings_or_oddballs(op, condition, a, b);
        }
        if seen == Seen::BIGINT && first_try {
            self.check_both([a, b], Type::BIGINT);
            let order = self.call_runtime(helpers::order_bigints(), &[a, b]);
            return self.compare_with(condition, order, 0);
        }
        if is_strict && first_try && (Seen::REFERENCE | Seen::ODDBALL).contains(seen) {
            self.check_type(a, if seen == Seen::REFERENCE { Type::RECEIVER } else { Type::UNIQUE });
            return self.emit(Op::WordEqual, &[a, b]);
        }
        if is_strict {
            return self.emit(Op::StrictEqual, &[a, b]);
        }
        // Feedback does not tell objects from symbols. An object may equal a symbol, so the two cannot share a guard.
        if let Some(&ty) = [Type::RECEIVER, Type::SYMBOL].get(self.losses(Reason::WrongType) as usize)
            && !is_order
            && (Seen::REFERENCE | Seen::ODDBALL).contains(seen)
        {
            return self.loosely_equal_references([a, b], ty, seen.contains(Seen::ODDBALL));
        }
        let op = self.ir.int32(op as i32);
        let outcome = self.call_runtime(helpers::compare(), &[op, a, b]);
        self.emit(Op::UnboxBoolean, &[outcome])
    }

    /// Whether `name` equals `other`, if `name` is the result of a `typeof`, as in a `switch` on one.
    fn compare_type_name(&mut self, name: ValueId, other: ValueId) -> Option<ValueId> {
        let &operand = self.type_names.get(&name)?;
        if self.type_names.contains_key(&other) {
            return Some(self.emit(Op::WordEqual, &[name, other]));
        }
        let other = self.known(other)?;
        let named = TypeName::ALL.into_iter().find(|&named| self.cx.type_string(named) == other)?;
        Some(self.test_type(operand, type_named(named)))
    }

    fn check_both(&mut self, operands: [ValueId; 2], ty: Type) {
        for operand in operands {
            self.check_type(operand, ty);
        }
    }

    fn known_character(&self, value: ValueId) -> Option<u16> {
        let string = self.known(value)?.as_string().filter(|string| string.len() == 1)?;
        string.chars(self.cx).iter().next()
    }

    /// Gives 0 or 1. What is compared with one character is bet to be one character too.
    fn order_strings(&mut self, condition: Condition, a: ValueId, b: ValueId) -> ValueId {
        let has_character = self.known_character(a).or(self.known_character(b)).is_some();
        if !has_character || self.losses(Reason::OutOfBounds) > 0 {
            let order = self.call_runtime(helpers::order_strings(), &[a, b]);
            return self.compare_with(condition, order, 0);
        }
        let [a, b] = [a, b].map(|string| {
            if let Some(unit) = self.known_character(string) {
                return self.ir.int32(unit.into());
            }
            let (first, length) = (self.ir.int32(0), self.emit(Op::StringLength, &[string]));
            let is_single = self.compare_with(Condition::Equal, length, 1);
            self.guard(is_single, true, Reason::OutOfBounds);
            let first = self.check(Op::CheckBounds, &[first, length], Reason::OutOfBounds);
            self.emit(Op::CharCodeAt, &[string, first])
        });
        self.compare_ints(condition, a, b)
    }

    fn order_strings_or_oddballs(&mut self, op: CompareOp, condition: Condition, a: ValueId, b: ValueId) -> ValueId {
        self.check_both([a, b], Type::STRING | Type::ODDBALL);
        let are_strings = [a, b].map(|operand| self.test_type(operand, Type::STRING));
        let are_strings = self.emit(Op::Int32And, &are_strings);
        let strings = |this: &mut Self| {
            this.check_both([a, b], Type::STRING);
            let outcome = this.order_strings(condition, a, b);
            this.box_boolean(outcome)
        };
        let others = |this: &mut Self| {
            let op = this.ir.int32(op as i32);
            this.call_runtime(helpers::compare_primitives(), &[op, a, b])
        };
        let outcome = self.choose(are_strings, 0.99, strings, others);
        self.truthiness(outcome)
    }

    fn compare_constants(&self, op: CompareOp, a: ValueId, b: ValueId) -> Option<bool> {
        let is_plain = |value: &Value| value.is_number() || value.is_string() || op == CompareOp::StrictEqual;
        surmise_vm::operations::compare(self.cx, op, self.known(a).filter(is_plain)?, self.known(b).filter(is_plain)?)
            .ok()
    }

    fn loosely_equal_references(&mut self, [a, b]: [ValueId; 2], ty: Type, may_be_nullish: bool) -> ValueId {
        let ty = if may_be_nullish { ty | Type::NULLISH } else { ty };
        self.check_both([a, b], ty);
        let same = self.emit(Op::WordEqual, &[a, b]);
        if !may_be_nullish {
            return same;
        }
        let nullish = [a, b].map(|operand| self.test_type(operand, Type::NULLISH));
        let both = self.emit(Op::Int32And, &nullish);
        let either = self.emit(Op::Int32Or, &[same, both]);
        self.compare_with(Condition::NotEqual, either, 0)
    }

    pub(super) fn instance_of(&mut self, site: &PropertySite, value: ValueId, constructor: ValueId) -> ValueId {
        let profile = site.instance_of_profile();
        if profile.is_none()
            && let Some(left_out) = self.leave_out()
        {
            return left_out;
        }
        let expected = self.known(constructor).or(profile.and_then(|profile| profile.constructor.present()));
        let expected = expected.filter(|_| self.may_speculate() && self.losses(Reason::WrongType) == 0);
        let Some(prototype) = expected.and_then(|expected| self.assume_ordinary_instance_test(constructor, expected))
        else {
            let site = self.address(site);
            return self.call_runtime(helpers::instance_of(), &[site, value, constructor]);
        };
        if self.optimism.contains(Optimism::TYPE_CHECK_HINTS) && self.losses(Reason::TypeHintFailed) == 0 {
            let seen = profile.and_then(|profile| profile.shape).map(|shape| Shapes::from_elem(shape, 1));
            if let Some(shapes) = self.hinted_shapes(value).or(seen)
                && let Some(first) = self.assume_ancestry(shapes[0], prototype)
                && shapes[1..].iter().all(|&shape| self.assume_ancestry(shape, prototype) == Some(first))
            {
                self.check_shapes(value, &shapes, Reason::TypeHintFailed);
                return self.constant(first);
            }
        }
        // The shapes that have come by are answered at once, and any other by walking its chain.
        let mut results = Vec::new();
        for answer in [true, false] {
            let met = profile.iter().flat_map(|profile| profile.objects).filter(|shape| shape.is_object());
            let shapes: Vec<_> = met.filter(|&shape| self.assume_ancestry(shape, prototype) == Some(answer)).collect();
            if !shapes.is_empty() {
                let matches = self.test_shapes(value, &shapes);
                let (other, answer) = (self.fork(matches, 0.5), self.constant(answer));
                self.finish_arm(&mut results, answer);
                self.resume(other);
            }
        }
        let is_object = self.test_type(value, Type::RECEIVER);
        let walk = |this: &mut Self| {
            let prototype = this.constant(prototype);
            let found = this.call_runtime(helpers::has_prototype(), &[value, prototype]);
            let met_proxy = this.compare_with(Condition::Equal, found, helpers::MET_PROXY);
            this.guard(met_proxy, false, Reason::WrongType);
            let found = this.compare_with(Condition::NotEqual, found, 0);
            this.box_boolean(found)
        };
        let all_listed = profile.is_some_and(|profile| profile.objects.contains(&ShapeId(0)));
        let rest = self.choose(is_object, if all_listed { 0.001 } else { 0.5 }, walk, |this| this.constant(false));
        self.finish_arm(&mut results, rest);
        self.join(results)
    }

    /// Guards that `instanceof` does no more than look for one prototype, and gives that.
    fn assume_ordinary_instance_test(&mut self, constructor: ValueId, expected: Value) -> Option<Object> {
        let cx = self.cx;
        let function = expected
            .as_object()
            .filter(|function| function.is_callable() && function.downcast::<BoundFunction>().is_none())?;
        let (prototype, prototype_watch) = function.watch_instance_prototype(cx)?;
        let entry = resolve_load(cx, expected, cx.symbols.has_instance)?;
        let is_ordinary =
            entry.action == Action::Constant && entry.value.intrinsic() == Some(Intrinsic::FunctionHasInstance);
        // The function's shape is its own, so the entry's watchpoint covers it too.
        if !(is_ordinary && self.assume(|| Some(prototype_watch)) && self.assume(|| Some(entry.watch))) {
            return None;
        }
        self.check_value(constructor, expected, Reason::WrongType);
        Some(prototype)
    }

    /// Whether values of this shape inherit from `prototype`, under a watchpoint.
    fn assume_ancestry(&mut self, id: ShapeId, prototype: Object) -> Option<bool> {
        let cx = self.cx;
        let Some(shape) = cx.shape(id) else { return Some(false) };
        let chain = || std::iter::successors(shape.prototype(), |ancestor| ancestor.shape(cx).prototype());
        let may_be_proxy = shape.has(ShapeFlags::EXOTIC) && shape.prototype().is_none();
        if may_be_proxy || shape.has(ShapeFlags::UNCACHEABLE) || chain().any(|ancestor| ancestor.is_proxy(cx)) {
            return None;
        }
        // A change of prototype fires the watchpoints of every key, and this one fires for little else.
        let watch = || shape.prototype().map_or(Some(cx.always), |first| first.shape(cx).watch_key(cx, Key::ELEMENTS));
        if shape.prototype() != Some(prototype) && !self.assume(watch) {
            return None;
        }
        Some(chain().any(|ancestor| ancestor == prototype))
    }
}
