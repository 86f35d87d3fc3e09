//! Integer arithmetic.

use super::encode::{Field, Flag, arithmetic_immediate, bit_count, logical_immediate, low_bits, sf};
use super::regs::{SCRATCH, SCRATCH2, SCRATCH3, STACK, ZERO};
use super::{Jump, MacroAssembler};
use crate::Width::{W32, W64};
use crate::{BinaryOp, CheckedOp, Label, Operand, Reg, UnaryOp, Width};

const ADD: u32 = 0x0B00_0000;
pub(super) const ADD_IMMEDIATE: u32 = 0x1100_0000;
/// The 64-bit sum whose second source is extended as `UXTX` or `SXTW` says. The other two may be `STACK`.
pub(super) const ADD_EXTENDED: u32 = 0x8B20_0000;
pub(super) const UXTX: u32 = 3 << 13;
pub(super) const SXTW: u32 = 6 << 13;
/// These two modify each of the three sums.
pub(super) const SUBTRACT: u32 = 1 << 30;
pub(super) const SET_FLAGS: u32 = 1 << 29;

const AND: u32 = 0x0A00_0000;
pub(super) const ORR: u32 = 0x2A00_0000;
const EOR: u32 = 0x4A00_0000;
pub(super) const ANDS: u32 = 0x6A00_0000;
const ORN: u32 = 0x2A20_0000;
pub(super) const ORR_IMMEDIATE: u32 = with_mask(ORR);

pub(super) const MOVN: u32 = 0x1280_0000;
pub(super) const MOVZ: u32 = 0x5280_0000;
pub(super) const MOVK: u32 = 0x7280_0000;
pub(super) const SBFM: u32 = 0x1300_0000;
pub(super) const UBFM: u32 = 0x5300_0000;
const EXTR: u32 = 0x1380_0000;
const LSLV: u32 = 0x1AC0_2000;
const LSRV: u32 = 0x1AC0_2400;
const ASRV: u32 = 0x1AC0_2800;
const RORV: u32 = 0x1AC0_2C00;
const CLZ: u32 = 0x5AC0_1000;
const REV_32: u32 = 0x5AC0_0800;
const REV_64: u32 = 0xDAC0_0C00;

const MUL: u32 = 0x1B00_7C00;
const MSUB: u32 = 0x1B00_8000;
const SMULL: u32 = 0x9B20_7C00;
const SMULH: u32 = 0x9B40_7C00;
const UDIV: u32 = 0x1AC0_0800;
const SDIV: u32 = 0x1AC0_0C00;

/// The form of a logical instruction that takes an immediate.
const fn with_mask(opcode: u32) -> u32 {
    opcode ^ 0x1800_0000
}

impl MacroAssembler {
    /// `dst = a op b`.
    pub fn binary(&mut self, operation: BinaryOp, width: Width, dst: Reg, a: Reg, b: impl Into<Operand>) {
        assert!(matches!(width, W32 | W64));
        let b = b.into();
        if dst == STACK {
            self.binary(operation, width, SCRATCH, a, b);
            return self.mov(STACK, SCRATCH);
        }
        let a = self.in_register(width, a.into(), SCRATCH);
        match (operation, b) {
            (BinaryOp::Add, _) => self.sum(0, width, dst, a, b),
            (BinaryOp::Sub, _) => self.sum(SUBTRACT, width, dst, a, b),
            (BinaryOp::And, _) => self.logical(AND, width, dst, a, b),
            (BinaryOp::Or, _) => self.logical(ORR, width, dst, a, b),
            (BinaryOp::Xor, _) => self.logical(EOR, width, dst, a, b),
            (BinaryOp::Mul, Operand::Imm(factor)) if low_bits(width, factor).is_power_of_two() => {
                self.shift(LSLV, width, dst, a, factor.trailing_zeros().into());
            }
            (BinaryOp::Mul, _) => self.with_registers(MUL, width, dst, a, b),
            (BinaryOp::ShiftLeft, _) => self.shift(LSLV, width, dst, a, b),
            (BinaryOp::ShiftRight, _) => self.shift(LSRV, width, dst, a, b),
            (BinaryOp::ShiftRightSigned, _) => self.shift(ASRV, width, dst, a, b),
            (BinaryOp::RotateRight, _) => self.shift(RORV, width, dst, a, b),
            (BinaryOp::Div, _) => self.with_registers(SDIV, width, dst, a, b),
            (BinaryOp::DivUnsigned, _) => self.with_registers(UDIV, width, dst, a, b),
            (BinaryOp::Rem, _) => self.remainder(SDIV, width, dst, a, b),
            (BinaryOp::RemUnsigned, _) => self.remainder(UDIV, width, dst, a, b),
        }
    }

    /// `a + (b << shift)`, in 32 bits. The shift is at most 3.
    pub fn add_shifted(&mut self, dst: Reg, a: Reg, b: Reg, shift: u8) {
        assert!(shift <= 3);
        self.emit3(ADD | u32::from(shift) << 10, dst, a, b);
    }

    /// `dst = a op b`, and a jump to `overflow` if the signed result does not fit. `dst` then holds the wrapped result.
    pub fn checked(
        &mut self,
        operation: CheckedOp,
        width: Width,
        dst: Reg,
        a: Reg,
        b: impl Into<Operand>,
        overflow: Label,
    ) {
        let flag = match operation {
            CheckedOp::Add | CheckedOp::Sub => {
                let subtract = if operation == CheckedOp::Sub { SUBTRACT } else { 0 };
                self.sum(subtract | SET_FLAGS, width, dst, a, b.into());
                Flag::OVERFLOW
            }
            CheckedOp::Mul => {
                self.multiply_and_compare(width, dst, a, b.into());
                Flag::EQUAL.negated()
            }
        };
        self.buffer.jump(Jump::on_flag(flag), overflow);
    }

    /// Compares the whole product with its sign-extended lower half.
    fn multiply_and_compare(&mut self, width: Width, dst: Reg, a: Reg, b: Operand) {
        const SIGN_OF_SECOND: u32 = 2 << 22 | 63 << 10;
        let b = self.in_register(width, b, SCRATCH2);
        if width == W64 {
            self.emit3(SMULH, SCRATCH, a, b);
            self.emit3(MUL | sf(W64), dst, a, b);
            self.emit3(ADD | SUBTRACT | SET_FLAGS | sf(W64) | SIGN_OF_SECOND, ZERO, SCRATCH, dst);
        } else {
            self.emit3(SMULL, SCRATCH, a, b);
            self.zero_extend(W32, dst, SCRATCH);
            self.emit3(ADD_EXTENDED | SUBTRACT | SET_FLAGS | SXTW, ZERO, SCRATCH, SCRATCH);
        }
    }

    /// `dst = op src`.
    pub fn unary(&mut self, operation: UnaryOp, width: Width, dst: Reg, src: Reg) {
        match operation {
            UnaryOp::Neg => self.emit3(ADD | SUBTRACT | sf(width), dst, ZERO, src),
            UnaryOp::Not => self.emit3(ORN | sf(width), dst, ZERO, src),
            UnaryOp::LeadingZeros => self.emit2(CLZ | sf(width), dst, src),
            UnaryOp::SwapBytes => self.emit2(if width == W64 { REV_64 } else { REV_32 }, dst, src),
        }
    }

    pub(super) fn sum(&mut self, modifiers: u32, width: Width, dst: Reg, a: Reg, b: Operand) {
        // Subtracting a negative number sets the same flags as adding its magnitude.
        if let Operand::Imm(value) = b
            && let Some(magnitude) = arithmetic_immediate(width.wrap(value).unsigned_abs())
        {
            let modifiers = if width.wrap(value) < 0 { modifiers ^ SUBTRACT } else { modifiers };
            return self.emit2(ADD_IMMEDIATE | modifiers | sf(width) | magnitude, dst, a);
        }
        self.with_registers(ADD | modifiers, width, dst, a, b);
    }

    pub(super) fn logical(&mut self, opcode: u32, width: Width, dst: Reg, a: Reg, b: Operand) {
        if let Operand::Imm(value) = b
            && let Some(mask) = logical_immediate(width, value as u64)
        {
            return self.emit2(with_mask(opcode) | sf(width) | mask, dst, a);
        }
        self.with_registers(opcode, width, dst, a, b);
    }

    fn shift(&mut self, opcode: u32, width: Width, dst: Reg, a: Reg, count: Operand) {
        let Operand::Imm(count) = count else { return self.with_registers(opcode, width, dst, a, count) };
        let top = bit_count(width) - 1;
        let count = count as u32 & top;
        match opcode {
            LSLV => self.bit_field(UBFM, width, dst, a, count.wrapping_neg() & top, top - count),
            LSRV => self.bit_field(UBFM, width, dst, a, count, top),
            ASRV => self.bit_field(SBFM, width, dst, a, count, top),
            _ => self.bit_field(EXTR, width, dst, a, a.bits(), count),
        }
    }

    pub(super) fn bit_field(&mut self, opcode: u32, width: Width, dst: Reg, src: Reg, rotation: u32, top: u32) {
        self.emit2(opcode | sf(width) | sf(width) >> 9 | rotation << 16 | top << 10, dst, src);
    }

    fn remainder(&mut self, divide: u32, width: Width, dst: Reg, a: Reg, b: Operand) {
        let b = self.in_register(width, b, SCRATCH2);
        self.emit3(divide | sf(width), SCRATCH3, a, b);
        self.emit3(MSUB | sf(width) | a.bits() << 10, dst, SCRATCH3, b);
    }

    fn with_registers(&mut self, opcode: u32, width: Width, dst: Reg, a: Reg, b: Operand) {
        let b = self.in_register(width, b, SCRATCH2);
        self.emit3(opcode | sf(width), dst, a, b);
    }
}
