//! Tests, and the three things done with one: branching, guarding and choosing.

use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W8, W32, W64};
use surmise_codegen::lir::{FloatSlot, FloatSource, OnZero, Site, Source};
use surmise_codegen::regs::CONTEXT;
use surmise_codegen::{Condition, FloatCondition, Label, MacroAssembler, Width};
use surmise_optimizer::{self as ir, Flags, Op, Rep, ShapeId, Type, ValueId};

use super::layout::*;
use super::operands::Readable;
use super::type_test::{jump_if_type, jump_unless_type};
use super::{Lowering, usage};

type Jumper<'a> = Box<dyn FnOnce(&mut MacroAssembler, &Site<'_>, bool, Label) + 'a>;

/// A question about operands of the instruction being built.
pub(super) enum Test<'a> {
    Integer(Condition, Width, Readable, Readable),
    Float(FloatCondition, FloatSlot, FloatSource),
    /// Any code that behaves as [`Test::jump_if`] does.
    Sequence(Jumper<'a>),
}

/// The two ways out of a sequence that decides a test. One of them is its end.
#[derive(Clone, Copy)]
pub(super) struct Outcomes {
    pub yes: Label,
    pub no: Label,
    end: Label,
}

impl Outcomes {
    /// Ends the sequence with a comparison that decides it.
    pub fn decide(
        self,
        m: &mut MacroAssembler,
        condition: Condition,
        width: Width,
        a: impl Into<surmise_codegen::Operand>,
        b: impl Into<surmise_codegen::Operand>,
    ) {
        let (condition, target) =
            if self.end == self.no { (condition, self.yes) } else { (condition.negated(), self.no) };
        m.branch(condition, width, a, b, target);
    }

    /// Ends the sequence with a known outcome.
    pub fn conclude(self, m: &mut MacroAssembler, outcome: Label) {
        if outcome != self.end {
            m.jump(outcome);
        }
    }
}

impl<'a> Test<'a> {
    pub fn sequence(body: impl FnOnce(&mut MacroAssembler, &Site<'_>, Outcomes) + 'a) -> Self {
        Test::Sequence(Box::new(|m, at, sense, target| {
            let end = m.label();
            body(
                m,
                at,
                if sense { Outcomes { yes: target, no: end, end } } else { Outcomes { yes: end, no: target, end } },
            );
            m.bind(end);
        }))
    }

    /// Jumps to `target` if the answer is `sense`, and otherwise falls through.
    pub fn jump_if(self, m: &mut MacroAssembler, at: &Site<'_>, sense: bool, target: Label) {
        match self {
            Test::Sequence(jump_if) => jump_if(m, at, sense, target),
            _ if !sense => self.negated().jump_if(m, at, true, target),
            Test::Integer(condition, width, a, b) => m.branch(condition, width, at.get(a), at.get(b), target),
            Test::Float(condition, a, b) => m.branch_float(condition, at.get(a), at.get(b), target),
        }
    }

    fn negated(self) -> Self {
        match self {
            Test::Integer(condition, width, a, b) => Test::Integer(condition.negated(), width, a, b),
            Test::Float(condition, a, b) => Test::Float(condition.negated(), a, b),
            Test::Sequence(jump_if) => Test::Sequence(Box::new(|m, at, sense, target| jump_if(m, at, !sense, target))),
        }
    }
}

fn integer_condition(condition: ir::Condition) -> Condition {
    match condition {
        ir::Condition::Equal => Equal,
        ir::Condition::NotEqual => NotEqual,
        ir::Condition::Less => Less,
        ir::Condition::LessOrEqual => LessOrEqual,
        ir::Condition::Greater => Greater,
        ir::Condition::GreaterOrEqual => GreaterOrEqual,
        ir::Condition::Below => Below,
        ir::Condition::BelowOrEqual => BelowOrEqual,
        ir::Condition::Above => Above,
        ir::Condition::AboveOrEqual => AboveOrEqual,
    }
}

fn float_condition(condition: ir::Condition) -> FloatCondition {
    match condition {
        ir::Condition::Equal => FloatCondition::Equal,
        ir::Condition::NotEqual => FloatCondition::NotEqual,
        ir::Condition::Less => FloatCondition::Less,
        ir::Condition::LessOrEqual => FloatCondition::LessOrEqual,
        ir::Condition::Greater => FloatCondition::Greater,
        ir::Condition::GreaterOrEqual => FloatCondition::GreaterOrEqual,
        _ => unreachable!("floats have no unsigned order"),
    }
}

impl<'a> Lowering<'a> {
    /// Whether the int32 `value` is not 0.
    pub(super) fn condition(&mut self, value: ValueId) -> Test<'a> {
        let op = self.graph[value].op;
        // A plain comparison is cheaper to repeat than its result is to test.
        let repeatable = matches!(op, Op::Int32Compare { .. } | Op::Float64Compare { .. } | Op::WordEqual)
            && usage::zero_test(self.graph, value).is_none()
            && self.usage.share_span(value, self.current);
        if usage::is_test(op) && (repeatable || !self.usage.is_needed(value)) {
            self.test(value)
        } else {
            self.compare_with(NotEqual, value, 0)
        }
    }

    /// The question that the op `value` asks.
    fn test(&mut self, value: ValueId) -> Test<'a> {
        if let Some((inner, agrees)) = usage::zero_test(self.graph, value) {
            let test = self.condition(inner);
            return if agrees { test } else { test.negated() };
        }
        let args = &self.graph[value].args;
        match self.graph[value].op {
            Op::Int32Compare { condition } => self.compare(integer_condition(condition), args[0], args[1]),
            Op::Int32And => self.compare(AnyBits, args[0], args[1]),
            Op::WordEqual => self.compare(Equal, args[0], args[1]),
            Op::UnboxBoolean => self.compare_with(Equal, args[0], TRUE),
            Op::IsException => self.compare_with(Equal, args[0], 0),
            Op::Float64Compare { condition } if self.constant(args[0]).is_some() => {
                Test::Float(float_condition(condition.swapped()), self.float_input(args[1]), self.float_source(args[0]))
            }
            Op::Float64Compare { condition } => {
                Test::Float(float_condition(condition), self.float_input(args[0]), self.float_source(args[1]))
            }
            Op::Float64ToBoolean => {
                Test::Float(FloatCondition::LessOrGreater, self.float_input(args[0]), FloatSource::Constant(0.0))
            }
            Op::IsFloat64Hole => self.is_hole(args[0]),
            Op::TestType { ty } => self.has_type(args[0], ty),
            Op::CompareShape { shapes } => self.has_shape(value, self.graph.shapes(shapes)),
            Op::ToBoolean => self.is_truthy(args[0]),
            Op::StringEqual => self.strict_equal(args[0], args[1], Type::STRING),
            Op::StrictEqual => self.strict_equal(args[0], args[1], Type::ANY),
            op => unreachable!("`{}` is no test", op.name()),
        }
    }

    fn width_of(&self, value: ValueId) -> Width {
        if self.graph[value].rep == Rep::Int32 { W32 } else { W64 }
    }

    pub(super) fn compare(&mut self, condition: Condition, a: ValueId, b: ValueId) -> Test<'a> {
        // One operand may stay in memory. Asking for a register for the other keeps loop counters in one.
        let in_register = self.constant(a).is_none() && self.constant(b).is_none() && self.usage.is_needed(a);
        let first = if in_register { Readable::Source(Source::Slot(self.input(a))) } else { self.readable(a) };
        Test::Integer(condition, self.width_of(a), first, self.readable(b))
    }

    fn compare_with(&mut self, condition: Condition, value: ValueId, bits: u64) -> Test<'a> {
        let constant = Readable::Source(Source::Constant(bits as i64));
        Test::Integer(condition, self.width_of(value), Readable::Source(self.source(value)), constant)
    }

    pub(super) fn in_bounds(&mut self) -> Test<'a> {
        self.compare(Below, self.arg(0), self.arg(1))
    }

    pub(super) fn is_negative(&mut self) -> Test<'a> {
        self.compare_with(Less, self.arg(0), 0)
    }

    pub(super) fn same_bits(&mut self, a: ValueId, b: ValueId) -> Test<'a> {
        if self.graph[a].rep != Rep::Float64 {
            return self.compare(Equal, a, b);
        }
        let floats = (self.float_input(a), self.float_input(b));
        let bits = (self.pending.temporary(), self.pending.temporary());
        Test::sequence(move |m, at, outcomes| {
            let ((a, b), (a_bits, b_bits)) = at.get((floats, bits));
            m.float_to_bits(a_bits, a);
            m.float_to_bits(b_bits, b);
            outcomes.decide(m, Equal, W64, a_bits, b_bits);
        })
    }

    pub(super) fn is_hole(&mut self, value: ValueId) -> Test<'a> {
        if self.graph[value].rep != Rep::Float64 {
            return self.compare_with(Equal, value, HOLE);
        }
        let (float, bits) = (self.float_input(value), self.pending.temporary());
        Test::sequence(move |m, at, outcomes| {
            m.float_to_bits(at.get(bits), at.get(float));
            outcomes.decide(m, Equal, W64, at.get(bits), DOUBLE_HOLE);
        })
    }

    pub(super) fn has_type(&mut self, value: ValueId, ty: Type) -> Test<'a> {
        let (known, value) = (self.graph[value].ty, self.input(value));
        let ty = if ty == Type::INTERNAL { Type::OBJECT } else { ty };
        Test::Sequence(Box::new(move |m, at, sense, target| {
            jump_if_type(m, at.get(value), known, if sense { ty } else { !ty }, target);
        }))
    }

    /// What is known of the first operand of `user`, an op that tests its shape.
    pub(super) fn shape_operand_type(&self, user: ValueId) -> Type {
        let known_cell = self.graph[user].flags.contains(Flags::KNOWN_CELL);
        if known_cell { Type::CELL } else { self.graph[self.graph[user].args[0]].ty }
    }

    pub(super) fn has_shape(&mut self, user: ValueId, shapes: &'a [ShapeId]) -> Test<'a> {
        let (known, object) = (self.shape_operand_type(user), self.input(self.graph[user].args[0]));
        let temporaries = (shapes.len() > 1).then(|| (self.pending.temporary(), self.pending.temporary()));
        Test::sequence(move |m, at, outcomes| {
            let Some((last, others)) = shapes.split_last() else { return outcomes.conclude(m, outcomes.no) };
            let object = at.get(object);
            jump_unless_type(m, object, known, Type::CELL, outcomes.no);
            let Some((actual, wanted)) = temporaries.map(|pair| at.get(pair)) else {
                return outcomes.decide(m, Equal, W32, object.at(SHAPE), last.0);
            };
            // Which of the shapes comes next is often unpredictable, so no branch depends on that.
            m.load(W32, actual, object.at(SHAPE));
            m.mov(wanted, last.0);
            others.iter().for_each(|shape| m.move_if(Equal, W32, actual, shape.0, wanted, actual));
            outcomes.decide(m, Equal, W32, actual, wanted);
        })
    }

    fn is_truthy(&mut self, value: ValueId) -> Test<'a> {
        const FALSY: Type = Type::NULLISH.union(Type::HOLE);
        const DEPENDS: Type = Type::NUMBER.union(Type::STRING).union(Type::BIGINT);
        let known = self.graph[value].ty;
        if known.is(FALSY | Type::BOOLEAN) {
            return self.compare_with(Equal, value, TRUE);
        }
        if known.is(Type::INT32) {
            return self.compare_with(NotEqual, value, INT_TAG);
        }
        if !known.intersects(DEPENDS | Type::BOOLEAN) {
            return self.has_type(value, !FALSY);
        }
        let (value, answer, helper) = (self.input(value), self.pending.temporary(), self.helpers.to_boolean);
        Test::sequence(move |m, at, outcomes @ Outcomes { yes, no, .. }| {
            let (value, answer) = at.get((value, answer));
            if known.contains(Type::BOOLEAN) {
                m.branch(Equal, W64, value, TRUE, yes);
            }
            jump_if_type(m, value, known, FALSY | Type::BOOLEAN, no);
            if known.contains(Type::INT32) {
                m.branch(Above, W64, value, INT_TAG, yes);
                m.branch(Equal, W64, value, INT_TAG, no);
            }
            let rest = known - FALSY - Type::BOOLEAN - Type::INT32;
            if !rest.intersects(DEPENDS) {
                return outcomes.conclude(m, yes);
            }
            let slow = m.out_of_line(|m| {
                at.slow_call(m, helper, &[CONTEXT.into(), value.into()], Some(answer), OnZero::Continue);
                m.branch(NotEqual, W8, answer, 0, yes);
                m.jump(no);
            });
            jump_if_type(m, value, rest, Type::DOUBLE, slow);
            jump_if_type(m, value, rest - Type::DOUBLE, Type::RECEIVER, yes);
            jump_unless_type(m, value, rest - Type::DOUBLE - Type::RECEIVER - Type::INTERNAL, Type::STRING, slow);
            outcomes.decide(m, NotEqual, W32, value.at(STRING_LENGTH), 0);
        })
    }

    /// Takes the exit unless the answer is `expected`.
    pub(super) fn guard(&mut self, expected: bool, test: impl FnOnce(&mut Self) -> Test<'a>) {
        let test = test(self);
        self.emit_checked(move |m, at| test.jump_if(m, at, !expected, at.exit()));
    }

    /// Computes the current test as 0 or 1.
    pub(super) fn materialize_test(&mut self) {
        match self.test(self.current) {
            Test::Integer(condition, width, a, b) => {
                let dst = self.output();
                self.emit(move |m, at| m.set(condition, width, at.get(dst), at.get(a), at.get(b)));
            }
            Test::Float(condition, a, b) => {
                let dst = self.output();
                self.emit(move |m, at| m.set_float(condition, at.get(dst), at.get(a), at.get(b)));
            }
            test => self.choose(test, Source::Constant(1), Source::Constant(0)),
        }
    }

    pub(super) fn select(&mut self) {
        let test = self.condition(self.arg(0));
        if self.graph[self.current].rep != Rep::Float64 {
            let (if_true, if_false) = (self.source(self.arg(1)), self.source(self.arg(2)));
            return self.choose(test, if_true, if_false);
        }
        let operands = (self.float_source(self.arg(1)), self.float_source(self.arg(2)), self.early_float_output());
        self.emit(move |m, at| {
            let ((if_true, if_false, dst), done) = (at.get(operands), m.label());
            m.move_float(dst, if_true);
            test.jump_if(m, at, true, done);
            m.move_float(dst, if_false);
            m.bind(done);
        });
    }

    pub(super) fn choose(&mut self, test: Test<'a>, if_true: Source, if_false: Source) {
        let (answer, dst) = (matches!(test, Test::Float(..)).then(|| self.pending.temporary()), self.early_output());
        self.emit(move |m, at| {
            let (if_true, if_false, dst) = at.get((if_true, if_false, dst));
            m.mov(dst, if_false);
            if let (&Test::Float(condition, a, b), Some(answer)) = (&test, answer) {
                m.set_float(condition, at.get(answer), at.get(a), at.get(b));
                return m.move_if(NotEqual, W32, at.get(answer), 0, dst, if_true);
            }
            if let Test::Integer(condition, width, a, b) = test {
                return m.move_if(condition, width, at.get(a), at.get(b), dst, if_true);
            }
            let done = m.label();
            test.jump_if(m, at, false, done);
            m.mov(dst, if_true);
            m.bind(done);
        });
    }
}
