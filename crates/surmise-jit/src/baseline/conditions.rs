//! Comparisons and tests, as jumps.

use surmise_bytecode::{CompareOp, Reg as Register, Rhs, Test, TypeName};
use surmise_codegen::Condition::{self, *};
use surmise_codegen::Width::{W8, W32, W64};
use surmise_codegen::regs::{ARG4, FLOAT0, FLOAT1, RESULT};
use surmise_codegen::{FloatCondition, Label, Operand, Reg, Width};
use surmise_vm::cache::Seen;
use surmise_vm::{Kind, Value, layout, string};

use super::compiler::{A, B, C, Compiler, INT_TAG, Known};
use super::values::KIND;
use crate::helpers;

/// Where the two outcomes of a test go.
#[derive(Clone, Copy)]
pub struct Exits {
    pub yes: Label,
    pub no: Label,
    /// What follows the test, and so needs no jump.
    pub next: Label,
}

impl Exits {
    pub fn negated(self) -> Exits {
        Exits { yes: self.no, no: self.yes, ..self }
    }

    /// For code that neither outcome follows, and that starts at `start`.
    fn away_from(self, start: Label) -> Exits {
        Exits { next: start, ..self }
    }
}

fn conditions(op: CompareOp) -> (Condition, FloatCondition) {
    match op {
        CompareOp::Less => (Less, FloatCondition::Less),
        CompareOp::LessEq => (LessOrEqual, FloatCondition::LessOrEqual),
        CompareOp::Greater => (Greater, FloatCondition::Greater),
        CompareOp::GreaterEq => (GreaterOrEqual, FloatCondition::GreaterOrEqual),
        CompareOp::Equal | CompareOp::StrictEqual => (Equal, FloatCondition::Equal),
    }
}

impl Compiler<'_> {
    /// A whole template that stores the outcome of a test.
    pub fn boolean(&mut self, dst: Register, test: impl FnOnce(&mut Self, Exits)) {
        let [yes, no, done] = [(); 3].map(|()| self.m.label());
        test(self, Exits { yes, no, next: yes });
        self.m.bind(yes);
        self.load_value(RESULT, Value::TRUE);
        self.m.jump(done);
        self.m.bind(no);
        self.load_value(RESULT, Value::FALSE);
        self.m.bind(done);
        self.put_known(dst, Known::Boolean);
    }

    fn go(&mut self, target: Label, exits: Exits) {
        if target != exits.next {
            self.m.jump(target);
        }
    }

    fn decide(&mut self, condition: Condition, width: Width, a: impl Into<Operand>, b: impl Into<Operand>, to: Exits) {
        let (condition, to) = if to.next == to.yes { (condition.negated(), to.negated()) } else { (condition, to) };
        self.m.branch(condition, width, a.into(), b.into(), to.yes);
        self.go(to.no, to);
    }

    fn decide_by_result(&mut self, exits: Exits) {
        self.decide(Equal, W32, RESULT, Value::TRUE.bits(), exits);
    }

    /// Emits a part of a test out of line.
    fn aside(&mut self, exits: Exits, emit: impl FnOnce(&mut Self, Exits)) -> Label {
        let start = self.m.begin_out_of_line();
        emit(self, exits.away_from(start));
        self.m.end_out_of_line();
        start
    }

    pub fn test(&mut self, test: Test, src: Register, exits: Exits) {
        self.load(RESULT, src);
        match test {
            Test::Truthy if self.known(src) == Known::Boolean => self.decide_by_result(exits),
            Test::Truthy if self.known(src) == Known::LikelyInt => self.int_is_truthy(exits),
            Test::Truthy => self.truthy(exits),
            Test::Undefined => self.decide(Equal, W64, RESULT, Value::UNDEFINED.bits(), exits),
            Test::Null => self.decide(Equal, W64, RESULT, Value::NULL.bits(), exits),
            Test::Hole => self.decide(Equal, W64, RESULT, Value::HOLE.bits(), exits),
            Test::Nullish => self.is_either(Value::NULL, Value::UNDEFINED, exits),
            Test::Object => self.kind_is(AboveOrEqual, Kind::FIRST_OBJECT, exits),
        }
    }

    /// For two values that differ in one bit.
    fn is_either(&mut self, a: Value, b: Value, exits: Exits) {
        self.m.or(W64, RESULT, RESULT, a.bits() ^ b.bits());
        self.decide(Equal, W64, RESULT, a.bits() | b.bits(), exits);
    }

    fn kind_is(&mut self, condition: Condition, kind: Kind, exits: Exits) {
        self.unless_cell(RESULT, exits.no);
        self.decide(condition, W8, RESULT.at(KIND), kind as u8, exits);
    }

    fn truthy(&mut self, exits: Exits) {
        let other = self.aside(exits, |this, exits| {
            this.m.branch(Above, W64, RESULT, INT_TAG, exits.yes);
            this.m.branch(Equal, W64, RESULT, INT_TAG, exits.no);
            this.ask_if_truthy(exits);
        });
        self.m.branch(Equal, W64, RESULT, Value::TRUE.bits(), exits.yes);
        self.m.branch(BelowOrEqual, W64, RESULT, Value::HOLE.bits(), exits.no);
        self.unless_object(RESULT, other);
        self.go(exits.yes, exits);
    }

    fn int_is_truthy(&mut self, exits: Exits) {
        let other = self.aside(exits, Self::ask_if_truthy);
        self.unless_int(RESULT, other);
        self.decide(NotEqual, W32, RESULT, 0, exits);
    }

    fn ask_if_truthy(&mut self, exits: Exits) {
        self.m.mov(A, RESULT);
        self.call_runtime(helpers::baseline_to_boolean());
        self.decide_by_result(exits);
    }

    pub fn type_is(&mut self, name: TypeName, src: Register, exits: Exits) {
        self.load(RESULT, src);
        match name {
            TypeName::Undefined => self.decide(Equal, W64, RESULT, Value::UNDEFINED.bits(), exits),
            TypeName::Boolean => self.is_either(Value::FALSE, Value::TRUE, exits),
            TypeName::Number => self.decide(AnyBits, W64, RESULT, INT_TAG, exits),
            TypeName::String => self.kind_is(Equal, Kind::String, exits),
            TypeName::Symbol => self.kind_is(Equal, Kind::Symbol, exits),
            TypeName::BigInt => self.kind_is(Equal, Kind::BigInt, exits),
            TypeName::Function => self.kind_is(AboveOrEqual, Kind::FIRST_CALLABLE, exits),
            TypeName::Object => {
                self.m.branch(Equal, W64, RESULT, Value::NULL.bits(), exits.yes);
                self.unless_object(RESULT, exits.no);
                self.decide(Below, W8, RESULT.at(KIND), Kind::FIRST_CALLABLE as u8, exits);
            }
        }
    }

    pub fn compare(&mut self, op: CompareOp, lhs: Register, rhs: Rhs, exits: Exits) {
        let (seen, (condition, _)) = (self.seen(), conditions(op));
        let mut slow = self.aside(exits, |this, exits| {
            this.load_immediate_operand(rhs);
            if op == CompareOp::StrictEqual {
                this.m.mov(C, this.index);
                this.call_runtime(helpers::baseline_strict_equal());
            } else {
                this.m.mov(ARG4, op as u8);
                this.attempt(helpers::baseline_compare(), C);
            }
            this.decide_by_result(exits);
        });
        if seen.contains(Seen::DOUBLE) {
            slow = self.aside(exits, |this, exits| this.compare_doubles(op, rhs, exits, slow));
        }
        self.load(A, lhs);
        let rhs = match rhs {
            Rhs::Reg(rhs) => rhs,
            Rhs::Int(int) => {
                self.unless_int(A, slow);
                return self.decide(condition, W32, A, int, exits);
            }
        };
        self.load(B, rhs);
        if condition == Equal && seen.contains(Seen::STRING) {
            self.equal_strings(rhs, exits, slow);
        } else if condition == Equal && seen.contains(Seen::REFERENCE) {
            if op == CompareOp::StrictEqual && seen.contains(Seen::ODDBALL) {
                self.unless_object_or_oddball(A, slow);
                self.unless_object_or_oddball(B, slow);
            } else {
                self.unless_object(A, slow);
                self.unless_object(B, slow);
            }
            self.decide(Equal, W64, A, B, exits);
        } else {
            self.unless_ints(A, B, slow);
            self.decide(condition, W32, A, B, exits);
        }
    }

    fn unless_object_or_oddball(&mut self, value: Reg, target: Label) {
        let oddball = self.m.label();
        self.m.branch(BelowOrEqual, W64, value, Value::HOLE.bits(), oddball);
        self.unless_object(value, target);
        self.m.bind(oddball);
    }

    fn compare_doubles(&mut self, op: CompareOp, rhs: Rhs, exits: Exits, slow: Label) {
        self.load_immediate_operand(rhs);
        for (float, value) in [(FLOAT0, A), (FLOAT1, B)] {
            if !self.seen().contains(Seen::INT) {
                self.m.branch(AboveOrEqual, W64, value, INT_TAG, slow);
            }
            self.unbox_number(float, value, slow);
        }
        self.m.branch_float(conditions(op).1, FLOAT0, FLOAT1, exits.yes);
        self.go(exits.no, exits);
    }

    /// Two strings differ if their lengths do, or if both are interned.
    fn equal_strings(&mut self, rhs: Register, exits: Exits, slow: Label) {
        // Strings in the constant pool are interned.
        let is_literal = matches!(self.known(rhs), Known::Constant(value) if value.is_string());
        let unknown: &[Reg] = if is_literal { &[A] } else { &[A, B] };
        for &value in unknown {
            self.unless_cell(value, slow);
            self.m.branch(NotEqual, W8, value.at(KIND), Kind::String as u8, slow);
        }
        let uninterned = self.aside(exits, |this, exits| {
            this.m.branch(NotEqual, W32, A.at(layout::STRING_LENGTH), B.at(layout::STRING_LENGTH), exits.no);
            this.m.jump(slow);
        });
        for &value in unknown {
            self.m.branch(NoBits, W32, value.at(layout::STRING_FLAGS), string::INTERNED, uninterned);
        }
        self.decide(Equal, W64, A, B, exits);
    }
}
