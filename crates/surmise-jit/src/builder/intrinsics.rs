//! Built-ins that compile to a few instructions. A call has no feedback about its arguments, so each
//! starts with its narrowest form, and widens as bets are lost at its site.

use surmise_optimizer::{Accept, Condition, Constant, MinusZero, Op, Type, ValueId};
use surmise_vm::cache::{CallSite, Seen};
use surmise_vm::{ElementsKind, Intrinsic, Kind, Value};

use super::calls::Call;
use super::properties::{Case, group};
use super::{Features, GraphBuilder, Shapes};
use crate::helpers;
use crate::speculation::Reason;

impl GraphBuilder<'_> {
    /// `None` if the built-in must be called.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, call: &Call, site: Option<&CallSite>) -> Option<ValueId> {
        let wrong_types = self.losses(Reason::WrongType);
        if !self.has(Features::INTRINSICS) || !self.may_speculate() || wrong_types > 1 {
            return None;
        }
        let is_call = self.known(call.new_target) == Some(Value::UNDEFINED);
        let accept = if wrong_types == 0 { Accept::Numbers } else { Accept::Oddballs };
        let first_try = wrong_types == 0;
        Some(match (intrinsic, &call.arguments[..]) {
            (Intrinsic::ArrayConstructor, arguments) if first_try && (is_call || call.new_target == call.callee) => {
                let site = site?.allocation_site(self.cx);
                if let [length] = *arguments {
                    self.new_sized_array(site, length)
                } else {
                    self.new_array(site, arguments)
                }
            }
            (Intrinsic::MathFloor, &[x]) => self.round(Op::Float64Floor, x, accept),
            (Intrinsic::MathCeil, &[x]) => self.round(Op::Float64Ceil, x, accept),
            (Intrinsic::MathRound, &[x]) => self.round(Op::Float64Round, x, accept),
            (Intrinsic::MathTrunc, &[x]) => self.round(Op::Float64Trunc, x, accept),
            (Intrinsic::MathSqrt, &[x]) => self.float_op(Op::Float64Sqrt, x, accept),
            (Intrinsic::MathFround, &[x]) => self.float_op(Op::Float64Fround, x, accept),
            (Intrinsic::MathPow, &[base, exponent]) => self.power(base, exponent, accept),
            (Intrinsic::MathAbs, &[x])
                if first_try && !self.is_probably_float(x) && self.losses(Reason::Overflow) == 0 =>
            {
                let int = self.int32(x);
                let result = self.check(Op::CheckedAbs, &[int], Reason::Overflow);
                self.box_int(result)
            }
            (Intrinsic::MathAbs, &[x]) => self.float_op(Op::Float64Abs, x, accept),
            (Intrinsic::MathMin, arguments @ [_, _, ..]) => {
                self.extreme([Op::Int32Min, Op::Float64Min], arguments, accept)
            }
            (Intrinsic::MathMax, arguments @ [_, _, ..]) => {
                self.extreme([Op::Int32Max, Op::Float64Max], arguments, accept)
            }
            (Intrinsic::MathImul, arguments @ [_, _]) => self.truncating(Op::Int32Mul, arguments, accept),
            (Intrinsic::MathClz32, arguments @ [_]) => self.truncating(Op::Int32Clz, arguments, accept),
            (Intrinsic::GlobalIsNaN | Intrinsic::NumberIsNaN, &[x]) if first_try => {
                let float = self.float64(x, accept);
                let is_nan = self.emit(Op::Float64Compare { condition: Condition::NotEqual }, &[float, float]);
                self.box_boolean(is_nan)
            }
            (Intrinsic::StringFromCharCode, &[unit]) => {
                let unit = self.truncate(unit, accept);
                self.emit(Op::StringFromCharCode, &[unit])
            }
            (Intrinsic::StringCharCodeAt | Intrinsic::StringCharAt | Intrinsic::StringCodePointAt, [] | [_])
                if first_try =>
            {
                self.character(intrinsic, call)?
            }
            (Intrinsic::ArrayPush, &[value]) => self.push(call.this, value)?,
            (Intrinsic::ArrayPop, []) if self.losses(Reason::OutOfBounds) == 0 => self.pop(call.this)?,
            (Intrinsic::ArrayIsArray, &[value]) if first_try => self.is_array(value),
            _ => return None,
        })
    }

    /// An argument of unknown type is taken for a float if the arithmetic around the call has seen any.
    fn is_probably_float(&self, value: ValueId) -> bool {
        const NEARBY: usize = 24;
        let (seen, index) = (&self.scope.body.seen, self.scope.index as usize);
        let nearby = &seen[index.saturating_sub(NEARBY)..seen.len().min(index + NEARBY)];
        self.is_float(value)
            || !self.is(value, Type::INT32) && nearby.iter().any(|seen| seen.get().contains(Seen::DOUBLE))
    }

    pub(super) fn float_op(&mut self, op: Op, x: ValueId, accept: Accept) -> ValueId {
        let float = self.float64(x, accept);
        let result = self.emit(op, &[float]);
        self.emit(Op::BoxFloat64, &[result])
    }

    fn truncating(&mut self, op: Op, arguments: &[ValueId], accept: Accept) -> ValueId {
        let operands: Vec<_> = arguments.iter().map(|&argument| self.truncate(argument, accept)).collect();
        let result = self.emit(op, &operands);
        self.box_int(result)
    }

    fn round(&mut self, op: Op, x: ValueId, accept: Accept) -> ValueId {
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

    fn extreme(&mut self, [int_op, float_op]: [Op; 2], arguments: &[ValueId], accept: Accept) -> ValueId {
        let are_ints = accept == Accept::Numbers && !arguments.iter().any(|&argument| self.is_probably_float(argument));
        let operands: Vec<_> =
            arguments.iter().map(|&it| if are_ints { self.int32(it) } else { self.float64(it, accept) }).collect();
        let result = operands[1..]
            .iter()
            .fold(operands[0], |best, &next| self.emit(if are_ints { int_op } else { float_op }, &[best, next]));
        self.emit(if are_ints { Op::BoxInt32 } else { Op::BoxNumber }, &[result])
    }

    fn character(&mut self, tag: Intrinsic, call: &Call) -> Option<ValueId> {
        if tag == Intrinsic::StringCodePointAt && self.losses(Reason::Overflow) > 0 {
            return None;
        }
        let string = call.this;
        self.check_type(string, Type::STRING);
        let index = match call.arguments.first() {
            Some(&index) => self.index(index),
            None => self.ir.int32(0),
        };
        let length = self.emit(Op::StringLength, &[string]);
        let missing = match tag {
            Intrinsic::StringCharCodeAt => Value::NAN,
            Intrinsic::StringCharAt => self.cx.empty_string().into(),
            _ => Value::UNDEFINED,
        };
        let missing = (self.losses(Reason::OutOfBounds) > 0).then(|| self.constant(missing));
        Some(self.within_bounds((index, length), missing, |this, index| {
            let unit = this.emit(Op::CharCodeAt, &[string, index]);
            if tag == Intrinsic::StringCodePointAt {
                let high_bits = this.with_int(Op::Int32And, unit, 0xFC00);
                let starts_pair = this.compare_with(Condition::Equal, high_bits, 0xD800);
                this.guard(starts_pair, false, Reason::Overflow);
            }
            this.emit(if tag == Intrinsic::StringCharAt { Op::StringFromCharCode } else { Op::BoxInt32 }, &[unit])
        }))
    }

    /// The shapes that the method's lookup has just checked, if all are of dense arrays that inherit no elements.
    fn fast_array_shapes(&mut self, array: ValueId) -> Option<Shapes> {
        let cx = self.cx;
        let is_dense_array = |&id: &surmise_vm::ShapeId| {
            id.elements().is_dense() && cx.shape(id).is_some_and(|it| it.kind() == Kind::Array)
        };
        let shapes = self
            .hinted_shapes(array)
            .filter(|shapes| self.has(Features::ELEMENTS_KINDS) && shapes.iter().all(is_dense_array))?;
        self.assume_no_inherited_elements(&shapes).then_some(shapes)
    }

    fn for_each_kind(
        &mut self,
        array: ValueId,
        shapes: &[surmise_vm::ShapeId],
        build: impl Fn(&mut Self, ElementsKind) -> ValueId,
    ) -> ValueId {
        let cases = group(shapes.iter().map(|&shape| (shape, shape.elements())), ElementsKind::eq);
        self.dispatch(array, &cases, Reason::WrongShape, |this, case: &Case<ElementsKind>| build(this, case.how), None)
    }

    fn push(&mut self, array: ValueId, value: ValueId) -> Option<ValueId> {
        let shapes = self.fast_array_shapes(array)?;
        let shapes = self.unify_kinds(array, &shapes, Some(self.least_kind_for(value)));
        Some(self.for_each_kind(array, &shapes, |this, kind| {
            let (item, length) = (this.element_form(kind, value), this.array_length(array));
            let elements = this.elements_with_room(array, length);
            this.store_item(kind, [elements, length, array], item);
            let length = this.with_int(Op::Int32Add, length, 1);
            this.set_array_length(array, length);
            this.box_int(length)
        }))
    }

    fn pop(&mut self, array: ValueId) -> Option<ValueId> {
        let shapes = self.fast_array_shapes(array)?;
        Some(self.for_each_kind(array, &shapes, |this, kind| {
            let (length, elements) = (this.array_length(array), this.dense_elements(array));
            let last = this.with_int(Op::Int32Sub, length, 1);
            let last = this.check(Op::CheckBounds, &[last, length], Reason::OutOfBounds);
            let value = this.load_dense(kind, [elements, last, array], true);
            let hole = this.ir.constant(if kind.is_double() { Constant::Float64Hole } else { Constant::Hole });
            this.store_item(kind, [elements, last, array], hole);
            this.set_array_length(array, last);
            value
        }))
    }

    fn is_array(&mut self, value: ValueId) -> ValueId {
        let is_object = self.test_type(value, Type::OBJECT);
        let by_kind = |this: &mut Self| {
            let kind = this.kind_of(value);
            let is_instance = this.compare_with(Condition::Equal, kind, Kind::Instance as i32);
            let by_class = |this: &mut Self| {
                let answer = this.call_runtime(helpers::is_proxy(), &[value]);
                this.guard(answer, false, Reason::WrongType);
                this.constant(false)
            };
            this.choose(is_instance, 0.001, by_class, |this| {
                let is_array = this.compare_with(Condition::Equal, kind, Kind::Array as i32);
                this.box_boolean(is_array)
            })
        };
        // A revoked proxy throws, even if it could be called.
        self.check_type(value, Type::ANY - Type::CALLABLE);
        self.choose(is_object, 0.7, by_kind, |this| this.constant(false))
    }
}
