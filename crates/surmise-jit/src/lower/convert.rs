//! Boxing, unboxing, and conversions between numbers.

use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W32, W64};
use surmise_codegen::lir::{self, Class, FloatSlot, Instruction, OnZero, Site, Source};
use surmise_codegen::{FloatCondition, FloatOp, FloatReg, Label, MacroAssembler, Reg, UnaryOp, Width};
use surmise_optimizer::{Accept, HoleMode, MinusZero, Type, ValueId};

use super::Lowering;
use super::layout::*;
use super::type_test::jump_unless_type;

fn box_double(m: &mut MacroAssembler, dst: Reg, value: FloatReg) {
    m.float_to_bits(dst, value);
    // Modulo 2^64, the offset is the negation of the tag, so one pooled constant serves for both.
    const { assert!(DOUBLE_OFFSET.wrapping_neg() == INT_TAG) };
    m.sub(W64, dst, dst, INT_TAG);
}

fn unbox_double(m: &mut MacroAssembler, dst: FloatReg, value: Reg, scratch: Reg) {
    m.add(W64, scratch, value, INT_TAG);
    m.float_from_bits(dst, scratch);
}

fn exact_int32(m: &mut MacroAssembler, dst: Reg, value: FloatReg, minus_zero: MinusZero, failure: Label) {
    m.float_to_int32_exact(dst, value, failure);
    if minus_zero == MinusZero::Check {
        let done = m.label();
        let zero = m.out_of_line(|m| {
            m.branch_float_sign(value, failure);
            m.jump(done);
        });
        m.branch(Equal, W32, dst, 0, zero);
        m.bind(done);
    }
}

/// ToInt32.
fn truncate(m: &mut MacroAssembler, at: &Site<'_>, dst: Reg, value: FloatReg) {
    let done = m.label();
    let huge = m.out_of_line(|m| {
        m.float_to_bits(dst, value);
        at.slow_call(m, crate::helpers::truncate_huge().address, &[dst.into()], Some(dst), OnZero::Continue);
        m.jump(done);
    });
    m.truncate_float_checked(W64, dst, value, huge);
    m.zero_extend(W32, dst, dst);
    m.bind(done);
}

impl Lowering<'_> {
    pub(super) fn box_int32(&mut self) {
        let value = self.input(self.arg(0));
        let dst = self.output_near(value);
        self.emit(move |m, at| m.or(W64, at.get(dst), at.get(value), INT_TAG));
    }

    pub(super) fn box_boolean(&mut self) {
        let (value, dst) = (self.input(self.arg(0)), self.output());
        self.emit(move |m, at| m.add(W32, at.get(dst), at.get(value), FALSE));
    }

    pub(super) fn unbox_boolean(&mut self) {
        let (value, dst) = (self.input(self.arg(0)), self.output());
        self.emit(move |m, at| m.sub(W32, at.get(dst), at.get(value), FALSE));
    }

    pub(super) fn low_half(&mut self) {
        let (value, dst) = (self.source(self.arg(0)), self.output());
        self.emit(move |m, at| m.zero_extend(W32, at.get(dst), at.get(value)));
    }

    pub(super) fn box_float64(&mut self) {
        let (value, dst) = (self.boxable_input(self.arg(0)), self.output());
        self.emit(move |m, at| box_double(m, at.get(dst), at.get(value)));
    }

    pub(super) fn box_number(&mut self) {
        let operands = (self.boxable_input(self.arg(0)), self.output());
        self.emit(move |m, at| {
            let ((value, dst), double, done) = (at.get(operands), m.label(), m.label());
            exact_int32(m, dst, value, MinusZero::Check, double);
            m.or(W64, dst, dst, INT_TAG);
            m.jump(done);
            m.bind(double);
            box_double(m, dst, value);
            m.bind(done);
        });
    }

    fn boxable_input(&mut self, value: ValueId) -> FloatSlot {
        let register = self.canonical(value, false);
        self.pending.float_input(register)
    }

    /// The register of a float that is about to enter the heap, with any foreign NaN replaced.
    pub(super) fn canonical(&mut self, value: ValueId, keep_hole: bool) -> lir::Value {
        let register = self.register(value);
        if !self.usage.may_be_foreign_nan(value) {
            return register;
        }
        let result = self.function.value(Class::Float);
        self.replace_nan(result, register, keep_hole && self.graph[value].ty.contains(Type::HOLE));
        result
    }

    pub(super) fn canonicalize_nan(&mut self) {
        let (value, result) = (self.register(self.arg(0)), self.result());
        self.replace_nan(result, value, false);
    }

    fn replace_nan(&mut self, result: lir::Value, value: lir::Value, keep_hole: bool) {
        let mut instruction = Instruction::new();
        let value = instruction.float_input(value);
        let (dst, bits) =
            (instruction.float_output_in_place(result, value), keep_hole.then(|| instruction.temporary()));
        self.function.push(instruction, move |m, at| {
            let (dst, done) = (at.get(dst), m.label());
            let nan = m.out_of_line(|m| {
                if let Some(bits) = bits {
                    m.float_to_bits(at.get(bits), dst);
                    m.branch(Equal, W64, at.get(bits), DOUBLE_HOLE, done);
                }
                m.move_float(dst, f64::NAN);
                m.jump(done);
            });
            m.branch_float(FloatCondition::Unordered, dst, dst, nan);
            m.bind(done);
        });
    }

    /// Converts a value that is known to be a `known`. With `accept`, anything else takes the exit.
    pub(super) fn unbox_to_float64(&mut self, known: Type, accept: Option<Accept>) {
        let known = known & self.graph[self.arg(0)].ty;
        let operands = (self.input(self.arg(0)), self.pending.temporary(), self.float_output());
        let template = move |m: &mut MacroAssembler, at: &Site<'_>| {
            let ((value, scratch, dst), done) = (at.get(operands), m.label());
            m.add(W64, scratch, value, INT_TAG);
            if known != Type::DOUBLE {
                let no_number = accept.map(|accept| match accept {
                    Accept::Numbers => at.exit(),
                    _ => m.out_of_line(|m| {
                        jump_unless_type(m, value, known - Type::NUMBER, Type::ODDBALL, at.exit());
                        m.move_float(dst, f64::NAN);
                        m.branch(Equal, W64, value, UNDEFINED, done);
                        m.set(Equal, W64, scratch, value, TRUE);
                        m.int_to_float(W32, dst, scratch);
                        m.jump(done);
                    }),
                });
                let no_double = m.out_of_line(|m| {
                    no_number.inspect(|&target| m.branch(Below, W64, value, INT_TAG, target));
                    m.int_to_float(W32, dst, value);
                    m.jump(done);
                });
                // Unboxing wraps what lies below the doubles around to above them, so one test serves for all else.
                m.branch(AboveOrEqual, W64, scratch, INT_TAG - DOUBLE_OFFSET, no_double);
            }
            m.float_from_bits(dst, scratch);
            m.bind(done);
        };
        if accept.is_some() { self.emit_checked(template) } else { self.emit(template) }
    }

    pub(super) fn checked_to_int32(&mut self) {
        self.unbox_to_int32(Accept::Numbers, |m, at, dst, double| {
            exact_int32(m, dst, double, MinusZero::Check, at.exit())
        });
    }

    pub(super) fn checked_truncate(&mut self, accept: Accept) {
        self.unbox_to_int32(accept, truncate);
    }

    /// Unboxes an int32 in line, and leaves doubles to `convert`, out of line.
    fn unbox_to_int32(&mut self, accept: Accept, convert: fn(&mut MacroAssembler, &Site<'_>, Reg, FloatReg)) {
        let known = self.graph[self.arg(0)].ty;
        let operands = (self.input(self.arg(0)), self.pending.float_temporary(), self.early_output());
        self.emit_checked(move |m, at| {
            let ((value, double, dst), done) = (at.get(operands), m.label());
            let slow = m.out_of_line(|m| {
                let other = if accept == Accept::Numbers {
                    at.exit()
                } else {
                    m.out_of_line(|m| {
                        jump_unless_type(m, value, known - Type::NUMBER, Type::ODDBALL, at.exit());
                        m.set(Equal, W64, dst, value, TRUE);
                        m.jump(done);
                    })
                };
                jump_unless_type(m, value, known - Type::INT32, Type::DOUBLE, other);
                unbox_double(m, double, value, dst);
                convert(m, at, dst, double);
                m.jump(done);
            });
            jump_unless_type(m, value, known, Type::INT32, slow);
            m.zero_extend(W32, dst, value);
            m.bind(done);
        });
    }

    pub(super) fn checked_float64_to_int32(&mut self, minus_zero: MinusZero) {
        let (value, dst) = (self.float_input(self.arg(0)), self.early_output());
        self.emit_checked(move |m, at| exact_int32(m, at.get(dst), at.get(value), minus_zero, at.exit()));
    }

    pub(super) fn truncate_float64(&mut self) {
        let (value, dst) = (self.float_input(self.arg(0)), self.output());
        self.emit(move |m, at| truncate(m, at, at.get(dst), at.get(value)));
    }

    /// Read as 64 bits, an int32 is its unsigned value.
    pub(super) fn int_to_float64(&mut self, width: Width) {
        let (value, dst) = (self.source(self.arg(0)), self.float_output());
        self.emit(move |m, at| m.int_to_float(width, at.get(dst), at.get(value)));
    }

    pub(super) fn clamp_int32(&mut self) {
        let value = self.input(self.arg(0));
        let dst = self.output_in_place(value);
        self.emit(move |m, at| {
            let (dst, done) = (at.get(dst), m.label());
            m.branch(BelowOrEqual, W32, dst, 0xFF, done);
            m.unary(UnaryOp::Not, W32, dst, dst);
            m.shift_right_signed(W32, dst, dst, 31);
            m.and(W32, dst, dst, 0xFF);
            m.bind(done);
        });
    }

    pub(super) fn clamp_float64(&mut self) {
        /// Adding this leaves the nearest integer, with ties to even, in the low bits of the sum.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let operands = (self.float_input(self.arg(0)), self.pending.float_temporary(), self.output());
        self.emit(move |m, at| {
            let ((value, sum, dst), done) = (at.get(operands), m.label());
            let outside = m.out_of_line(|m| {
                m.set_float(FloatCondition::Greater, dst, value, 0.0);
                m.mul(W32, dst, dst, 0xFF);
                m.jump(done);
            });
            m.branch_float(FloatCondition::NotGreaterOrEqual, value, 0.0, outside);
            m.branch_float(FloatCondition::Greater, value, 255.0, outside);
            m.float_binary(FloatOp::Add, sum, value, ROUNDER);
            m.float_to_bits(dst, sum);
            m.zero_extend(W32, dst, dst);
            m.bind(done);
        });
    }

    pub(super) fn check_hole(&mut self, mode: HoleMode) {
        let value = self.arg(0);
        match mode {
            HoleMode::Tagged | HoleMode::Float64 => self.guard(false, |this| this.is_hole(value)),
            HoleMode::TaggedToUndefined => {
                let (test, value) = (self.is_hole(value), self.source(value));
                self.choose(test, Source::Constant(UNDEFINED as i64), value);
            }
            HoleMode::Float64ToUndefined => {
                let value = self.canonical(value, true);
                let operands = (self.pending.float_input(value), self.output());
                self.emit(move |m, at| {
                    let (value, dst) = at.get(operands);
                    box_double(m, dst, value);
                    m.move_if(Equal, W64, dst, DOUBLE_HOLE + DOUBLE_OFFSET, dst, UNDEFINED);
                });
            }
        }
    }
}
