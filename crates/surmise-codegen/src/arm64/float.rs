//! Floating-point arithmetic, comparisons and conversions.

use super::access::{FLOAT, LOAD, STORE};
use super::encode::{Field, Flag, float_immediate, sf};
use super::integer::{SET_FLAGS, SUBTRACT};
use super::regs::{FLOAT_SCRATCH, SCRATCH, SCRATCH2, ZERO};
use super::{Jump, MacroAssembler};
use crate::Width::{W32, W64};
use crate::{
    Address, Condition, FloatCondition, FloatOp, FloatOperand, FloatReg, FloatUnaryOp, Label, Operand, Reg, Rounding,
    Width,
};

const FMOV: u32 = 0x1E60_4000;
const FMOV_IMMEDIATE: u32 = 0x1E60_1000;
const FMOV_TO_BITS: u32 = 0x9E66_0000;
const FMOV_FROM_BITS: u32 = 0x9E67_0000;
const NARROW: u32 = 0x1E62_4000;
const WIDEN: u32 = 0x1E22_C000;
const SCVTF: u32 = 0x1E62_0000;
const FCVTZS: u32 = 0x1E78_0000;
const FCMP: u32 = 0x1E60_2000;

/// Comparisons that are made only if the overflow flag is clear. Otherwise they set the flags that are given.
const FCCMP_UNLESS_OVERFLOW: u32 = 0x1E60_0400 | Flag::OVERFLOW.negated().0 << 12;
const CCMN_UNLESS_OVERFLOW: u32 = 0x3A40_0800 | Flag::OVERFLOW.negated().0 << 12;
const ELSE_OVERFLOW: u32 = 1;
const ELSE_EQUAL: u32 = 4;

impl MacroAssembler {
    /// Copies or loads an `f64`.
    pub fn move_float(&mut self, dst: FloatReg, src: impl Into<FloatOperand>) {
        match src.into() {
            FloatOperand::Reg(src) if src == dst => {}
            FloatOperand::Reg(src) => self.emit2(FMOV, dst, src),
            FloatOperand::Mem(address) => self.access(LOAD | FLOAT, W64, dst, address),
            FloatOperand::Imm(value) if value.to_bits() == 0 => self.float_from_bits(dst, ZERO),
            FloatOperand::Imm(value) => match float_immediate(value.to_bits()) {
                Some(field) => self.word(FMOV_IMMEDIATE | field | dst.bits()),
                None => {
                    self.mov(SCRATCH2, value.to_bits());
                    self.float_from_bits(dst, SCRATCH2);
                }
            },
        }
    }

    pub fn store_float(&mut self, address: Address, src: impl Into<FloatOperand>) {
        match src.into() {
            FloatOperand::Reg(src) => self.access(STORE | FLOAT, W64, src, address),
            FloatOperand::Imm(value) => self.store(W64, address, value.to_bits()),
            FloatOperand::Mem(src) => self.store(W64, address, src),
        }
    }

    /// Loads an `f32` and widens it.
    pub fn load_single(&mut self, dst: FloatReg, address: Address) {
        self.access(LOAD | FLOAT, W32, dst, address);
        self.emit2(WIDEN, dst, dst);
    }

    /// Rounds to an `f32` and stores that.
    pub fn store_single(&mut self, address: Address, src: FloatReg) {
        self.emit2(NARROW, FLOAT_SCRATCH, src);
        self.access(STORE | FLOAT, W32, FLOAT_SCRATCH, address);
    }

    pub fn float_to_bits(&mut self, dst: Reg, src: FloatReg) {
        self.emit2(FMOV_TO_BITS, dst, src);
    }

    pub fn float_from_bits(&mut self, dst: FloatReg, src: Reg) {
        self.emit2(FMOV_FROM_BITS, dst, src);
    }

    /// Converts a signed integer of `width`.
    pub fn int_to_float(&mut self, width: Width, dst: FloatReg, src: impl Into<Operand>) {
        let src = self.in_register(width, src.into(), SCRATCH);
        self.emit2(SCVTF | sf(width), dst, src);
    }

    /// Rounds toward zero to a signed integer of `width`. The result is unspecified if it does not fit.
    pub fn truncate_float(&mut self, width: Width, dst: Reg, src: FloatReg) {
        self.emit2(FCVTZS | sf(width), dst, src);
    }

    /// Like [`Self::truncate_float`], but jumps to `failure` for NaN and for results that do not fit.
    /// It may also do so for the least and the greatest integer.
    pub fn truncate_float_checked(&mut self, width: Width, dst: Reg, src: FloatReg, failure: Label) {
        self.truncate_float(width, dst, src);
        // The conversion saturates, so that subtracting or adding 1 overflows. A NaN sets the same flag.
        self.sum(SUBTRACT | SET_FLAGS, width, ZERO, dst, 1.into());
        self.word(CCMN_UNLESS_OVERFLOW | sf(width) | 1 << 16 | dst.bits() << 5 | ELSE_OVERFLOW);
        self.float_test(FCCMP_UNLESS_OVERFLOW | ELSE_OVERFLOW, src, src);
        self.buffer.jump(Jump::on_flag(Flag::OVERFLOW), failure);
    }

    /// Converts to a 32-bit integer, and jumps to `inexact` unless that equals `src`. -0 converts to 0.
    pub fn float_to_int32_exact(&mut self, dst: Reg, src: FloatReg, inexact: Label) {
        self.truncate_float(W32, dst, src);
        self.int_to_float(W32, FLOAT_SCRATCH, dst);
        self.branch_float(FloatCondition::NotEqual, src, FLOAT_SCRATCH, inexact);
    }

    /// Jumps to `target` if the sign bit of `src` is set.
    pub fn branch_float_sign(&mut self, src: FloatReg, target: Label) {
        self.float_to_bits(SCRATCH, src);
        self.branch(Condition::Less, W64, SCRATCH, 0, target);
    }

    /// `dst = a op b`.
    pub fn float_binary(&mut self, operation: FloatOp, dst: FloatReg, a: FloatReg, b: impl Into<FloatOperand>) {
        let opcode = match operation {
            FloatOp::Mul => 0x1E60_0800,
            FloatOp::Div => 0x1E60_1800,
            FloatOp::Add => 0x1E60_2800,
            FloatOp::Sub => 0x1E60_3800,
            FloatOp::Max => 0x1E60_4800,
            FloatOp::Min => 0x1E60_5800,
        };
        let b = self.in_float_register(b.into());
        self.emit3(opcode, dst, a, b);
    }

    /// `dst = op src`.
    pub fn float_unary(&mut self, operation: FloatUnaryOp, dst: FloatReg, src: FloatReg) {
        let opcode = match operation {
            FloatUnaryOp::Abs => 0x1E60_C000,
            FloatUnaryOp::Neg => 0x1E61_4000,
            FloatUnaryOp::Sqrt => 0x1E61_C000,
            FloatUnaryOp::Round(Rounding::NearestEven) => 0x1E64_4000,
            FloatUnaryOp::Round(Rounding::Up) => 0x1E64_C000,
            FloatUnaryOp::Round(Rounding::Down) => 0x1E65_4000,
            FloatUnaryOp::Round(Rounding::TowardZero) => 0x1E65_C000,
            FloatUnaryOp::RoundToSingle => {
                self.emit2(NARROW, dst, src);
                return self.emit2(WIDEN, dst, dst);
            }
        };
        self.emit2(opcode, dst, src);
    }

    /// Jumps to `target` if `a condition b`.
    pub fn branch_float(&mut self, condition: FloatCondition, a: FloatReg, b: impl Into<FloatOperand>, target: Label) {
        let flag = self.compare_floats(condition, a, b.into());
        self.buffer.jump(Jump::on_flag(flag), target);
    }

    /// Sets `dst` to 1 if `a condition b`, and otherwise to 0.
    pub fn set_float(&mut self, condition: FloatCondition, dst: Reg, a: FloatReg, b: impl Into<FloatOperand>) {
        let flag = self.compare_floats(condition, a, b.into());
        self.set_from(flag, dst);
    }

    /// A NaN sets the carry and overflow flags, and clears the other two.
    fn compare_floats(&mut self, condition: FloatCondition, a: FloatReg, b: FloatOperand) -> Flag {
        use FloatCondition::*;
        let b = self.in_float_register(b);
        self.float_test(FCMP, a, b);
        if matches!(condition, LessOrGreater | EqualOrUnordered) {
            self.float_test(FCCMP_UNLESS_OVERFLOW | ELSE_EQUAL, a, b);
        }
        match condition {
            Equal | EqualOrUnordered => Flag::EQUAL,
            NotEqual | LessOrGreater => Flag::EQUAL.negated(),
            Less => Flag::MINUS,
            NotLess => Flag::MINUS.negated(),
            LessOrEqual => Flag::HIGHER.negated(),
            NotLessOrEqual => Flag::HIGHER,
            Greater => Flag::GREATER,
            NotGreater => Flag::GREATER.negated(),
            GreaterOrEqual => Flag::GREATER_OR_EQUAL,
            NotGreaterOrEqual => Flag::GREATER_OR_EQUAL.negated(),
            Ordered => Flag::OVERFLOW.negated(),
            Unordered => Flag::OVERFLOW,
        }
    }

    fn float_test(&mut self, opcode: u32, a: FloatReg, b: FloatReg) {
        self.word(opcode | b.bits() << 16 | a.bits() << 5);
    }

    fn in_float_register(&mut self, operand: FloatOperand) -> FloatReg {
        if let FloatOperand::Reg(reg) = operand {
            return reg;
        }
        self.move_float(FLOAT_SCRATCH, operand);
        FLOAT_SCRATCH
    }
}
