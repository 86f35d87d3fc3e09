//! Floating-point arithmetic, comparisons and conversions, in AVX where there is AVX and otherwise in SSE2.

use super::MacroAssembler;
use super::encode::{Flag, Opcode, Rm, op};
use super::regs::{FLOAT_SCRATCH, SCRATCH};
use crate::Width::{W8, W32, W64};
use crate::{
    Address, Condition, FloatCondition, FloatOp, FloatOperand, FloatReg, FloatUnaryOp, Label, Operand, Reg, Rounding,
    Width,
};

const fn double(code: u32) -> Opcode {
    op(0x0F00 | code).prefixed(0xF2)
}

const fn single(code: u32) -> Opcode {
    op(0x0F00 | code).prefixed(0xF3)
}

const MOVAPS: Opcode = op(0x0F28);
const ANDPS: Opcode = op(0x0F54);
const ORPS: Opcode = op(0x0F56);
const XORPS: Opcode = op(0x0F57);
const UCOMISD: Opcode = op(0x0F2E).prefixed(0x66);
const NARROW: Opcode = double(0x5A);
const WIDEN: Opcode = single(0x5A);
const SIGN: u64 = 1 << 63;

/// How the flags of `ucomisd` answer a question. A NaN sets parity, zero and carry.
enum Outcome {
    Flag(Flag),
    Equal,
    NotEqual,
}

impl MacroAssembler {
    /// Copies or loads an `f64`.
    pub fn move_float(&mut self, dst: FloatReg, src: impl Into<FloatOperand>) {
        match src.into() {
            FloatOperand::Reg(src) if src == dst => {}
            FloatOperand::Reg(src) => self.vector(MOVAPS, dst.0, 0, src.into()),
            FloatOperand::Imm(value) if value.to_bits() == 0 => self.vector(XORPS, dst.0, dst.0, dst.into()),
            src => {
                let src = self.float_rm(src);
                self.vector(double(0x10), dst.0, 0, src);
            }
        }
    }

    pub fn store_float(&mut self, address: Address, src: impl Into<FloatOperand>) {
        match src.into() {
            FloatOperand::Reg(src) => self.vector(double(0x11), src.0, 0, address.into()),
            FloatOperand::Imm(value) => self.store(W64, address, value.to_bits()),
            FloatOperand::Mem(src) => self.store(W64, address, src),
        }
    }

    /// Loads an `f32` and widens it.
    pub fn load_single(&mut self, dst: FloatReg, address: Address) {
        self.vector(single(0x10), dst.0, 0, address.into());
        self.vector(WIDEN, dst.0, dst.0, dst.into());
    }

    /// Rounds to an `f32` and stores that.
    pub fn store_single(&mut self, address: Address, src: FloatReg) {
        self.scalar(NARROW, FLOAT_SCRATCH, src);
        self.vector(single(0x11), FLOAT_SCRATCH.0, 0, address.into());
    }

    /// Stores `bits` to `count` consecutive words.
    pub fn fill_words(&mut self, address: Address, count: u32, bits: u64) {
        if count >= 2 {
            let pair = self.buffer.constant(u128::from(bits) << 64 | u128::from(bits), true);
            self.vector(MOVAPS, FLOAT_SCRATCH.0, 0, Rm::Relative(pair));
        }
        for pair in 0..count as i32 / 2 {
            self.vector(op(0x0F11), FLOAT_SCRATCH.0, 0, address.plus(16 * pair).into());
        }
        if count % 2 == 1 {
            self.store(W64, address.plus(8 * (count as i32 - 1)), bits);
        }
    }

    pub fn float_to_bits(&mut self, dst: Reg, src: FloatReg) {
        self.vector(op(0x0F7E).prefixed(0x66).sized(W64), src.0, 0, dst.into());
    }

    pub fn float_from_bits(&mut self, dst: FloatReg, src: Reg) {
        self.vector(op(0x0F6E).prefixed(0x66).sized(W64), dst.0, 0, src.into());
    }

    /// Converts a signed integer of `width`.
    pub fn int_to_float(&mut self, width: Width, dst: FloatReg, src: impl Into<Operand>) {
        // The conversion keeps the upper half of `dst`, and would wait for whatever last wrote it.
        self.move_float(dst, 0.0);
        let src = self.rm(src.into());
        self.vector(double(0x2A).sized(width), dst.0, dst.0, src);
    }

    /// Rounds toward zero to a signed integer of `width`. The result is unspecified if it does not fit.
    pub fn truncate_float(&mut self, width: Width, dst: Reg, src: FloatReg) {
        self.vector(double(0x2C).sized(width), dst.0, 0, src.into());
    }

    /// Like [`Self::truncate_float`], but jumps to `failure` for NaN and for results that do not fit.
    /// It may also do so for the least and the greatest integer.
    pub fn truncate_float_checked(&mut self, width: Width, dst: Reg, src: FloatReg, failure: Label) {
        self.truncate_float(width, dst, src);
        // Failure gives the least integer, the only one from which 1 cannot be subtracted.
        self.alu_into(super::integer::Alu::Compare, width, dst.into(), 1.into());
        self.jump_if(Flag::Overflow, failure);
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
        let b = self.float_rm(b.into());
        match operation {
            FloatOp::Add => self.three_address(double(0x58), true, dst, a, b),
            FloatOp::Mul => self.three_address(double(0x59), true, dst, a, b),
            FloatOp::Sub => self.three_address(double(0x5C), false, dst, a, b),
            FloatOp::Div => self.three_address(double(0x5E), false, dst, a, b),
            FloatOp::Min => self.extremum(double(0x5D), ORPS, dst, a, b),
            FloatOp::Max => self.extremum(double(0x5F), ANDPS, dst, a, b),
        }
    }

    /// The instruction `pick` is right for unequal numbers. Equal ones may differ in sign, which `merge` settles.
    fn extremum(&mut self, pick: Opcode, merge: Opcode, dst: FloatReg, a: FloatReg, mut b: Rm) {
        if !matches!(b, Rm::Direct(_)) {
            self.vector(double(0x10), FLOAT_SCRATCH.0, 0, b);
            b = FLOAT_SCRATCH.into();
        }
        let done = self.label();
        let equal_or_unordered = self.out_of_line(|masm| {
            let unordered = masm.label();
            masm.jump_if(Flag::Parity, unordered);
            masm.three_address(merge, true, dst, a, b);
            masm.jump(done);
            masm.bind(unordered);
            masm.three_address(double(0x58), true, dst, a, b);
            masm.jump(done);
        });
        self.vector(UCOMISD, a.0, 0, b);
        self.jump_if(Flag::Equal, equal_or_unordered);
        self.three_address(pick, true, dst, a, b);
        self.bind(done);
    }

    /// `dst = op src`.
    pub fn float_unary(&mut self, operation: FloatUnaryOp, dst: FloatReg, src: FloatReg) {
        match operation {
            FloatUnaryOp::Neg => self.mask(XORPS, dst, src, SIGN),
            FloatUnaryOp::Abs => self.mask(ANDPS, dst, src, !SIGN),
            FloatUnaryOp::Sqrt => self.scalar(double(0x51), dst, src),
            FloatUnaryOp::RoundToSingle => {
                self.scalar(NARROW, dst, src);
                self.scalar(WIDEN, dst, dst);
            }
            FloatUnaryOp::Round(rounding) => {
                assert!(self.features.can_round(), "this processor has no rounding instruction");
                const QUIET: i32 = 8;
                let mode = match rounding {
                    Rounding::NearestEven => 0,
                    Rounding::Down => 1,
                    Rounding::Up => 2,
                    Rounding::TowardZero => 3,
                };
                self.scalar(op(0x0F3A0B).prefixed(0x66).immediate(W8, QUIET | mode), dst, src);
            }
        }
    }

    /// Jumps to `target` if `a condition b`.
    pub fn branch_float(&mut self, condition: FloatCondition, a: FloatReg, b: impl Into<FloatOperand>, target: Label) {
        match self.compare_floats(condition, a, b.into()) {
            Outcome::Flag(flag) => self.jump_if(flag, target),
            Outcome::NotEqual => {
                self.jump_if(Flag::NotEqual, target);
                self.jump_if(Flag::Parity, target);
            }
            Outcome::Equal => {
                let unequal = self.label();
                self.jump_if(Flag::NotEqual, unequal);
                self.jump_if(Flag::NoParity, target);
                self.bind(unequal);
            }
        }
    }

    /// Sets `dst` to 1 if `a condition b`, and otherwise to 0.
    pub fn set_float(&mut self, condition: FloatCondition, dst: Reg, a: FloatReg, b: impl Into<FloatOperand>) {
        match self.compare_floats(condition, a, b.into()) {
            Outcome::Flag(flag) => self.set_from(flag, dst),
            Outcome::Equal => {
                self.set_from(Flag::Equal, dst);
                self.set_from(Flag::NoParity, SCRATCH);
                self.and(W32, dst, dst, SCRATCH);
            }
            Outcome::NotEqual => {
                self.set_from(Flag::NotEqual, dst);
                self.set_from(Flag::Parity, SCRATCH);
                self.or(W32, dst, dst, SCRATCH);
            }
        }
    }

    fn compare_floats(&mut self, condition: FloatCondition, a: FloatReg, b: FloatOperand) -> Outcome {
        use FloatCondition::*;
        // Only "above" is false for NaN, so "less" is asked with the operands exchanged.
        if matches!(condition, Less | NotLess | LessOrEqual | NotLessOrEqual) {
            let first = if let FloatOperand::Reg(b) = b { b } else { FLOAT_SCRATCH };
            self.move_float(first, b);
            self.vector(UCOMISD, first.0, 0, a.into());
        } else {
            let b = self.float_rm(b);
            self.vector(UCOMISD, a.0, 0, b);
        }
        Outcome::Flag(match condition {
            Equal => return Outcome::Equal,
            NotEqual => return Outcome::NotEqual,
            Less | Greater => Flag::Above,
            NotLess | NotGreater => Flag::BelowOrEqual,
            LessOrEqual | GreaterOrEqual => Flag::AboveOrEqual,
            NotLessOrEqual | NotGreaterOrEqual => Flag::Below,
            LessOrGreater => Flag::NotEqual,
            EqualOrUnordered => Flag::Equal,
            Ordered => Flag::NoParity,
            Unordered => Flag::Parity,
        })
    }

    fn mask(&mut self, opcode: Opcode, dst: FloatReg, src: FloatReg, bits: u64) {
        let mask = Rm::Relative(self.buffer.constant(bits.into(), true));
        self.three_address(opcode, true, dst, src, mask);
    }

    /// A one-source instruction. It takes the upper half from `src` too, so that it does not wait for `dst`.
    fn scalar(&mut self, opcode: Opcode, dst: FloatReg, src: FloatReg) {
        self.three_address(opcode, true, dst, src, src.into());
    }

    fn three_address(&mut self, opcode: Opcode, commutative: bool, dst: FloatReg, a: FloatReg, mut b: Rm) {
        if !self.features.avx && dst != a {
            if matches!(b, Rm::Direct(number) if number == dst.0) {
                if commutative {
                    return self.emit(opcode, dst.0, a);
                }
                self.move_float(FLOAT_SCRATCH, dst);
                b = FLOAT_SCRATCH.into();
            }
            self.move_float(dst, a);
        }
        self.vector(opcode, dst.0, a.0, b);
    }

    /// Without AVX there is no `second` operand: it must be `reg` if the instruction reads one.
    fn vector(&mut self, opcode: Opcode, reg: u8, second: u8, rm: Rm) {
        if self.features.avx { self.emit_vex(opcode, reg, second, rm) } else { self.emit(opcode, reg, rm) }
    }

    fn float_rm(&mut self, operand: FloatOperand) -> Rm {
        match operand {
            FloatOperand::Reg(reg) => reg.into(),
            FloatOperand::Mem(address) => address.into(),
            FloatOperand::Imm(value) => self.pooled(value.to_bits()),
        }
    }
}
