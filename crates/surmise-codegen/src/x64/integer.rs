//! Moves, memory access and integer arithmetic.

use super::MacroAssembler;
use super::encode::{Flag, Rm, op};
use super::regs::{RAX, RCX, RDX, SCRATCH};
use crate::Width::{W8, W16, W32, W64};
use crate::{Address, BinaryOp, CheckedOp, Label, Operand, Reg, UnaryOp, Width};

/// The instructions that share one encoding scheme, numbered as in that scheme.
#[derive(Clone, Copy)]
pub(super) enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

impl MacroAssembler {
    /// Copies or loads all 64 bits.
    pub fn mov(&mut self, dst: Reg, src: impl Into<Operand>) {
        self.zero_extend(W64, dst, src.into());
    }

    /// Loads `width` bits, and clears the rest of `dst`.
    pub fn load(&mut self, width: Width, dst: Reg, address: Address) {
        self.zero_extend(width, dst, address);
    }

    /// Takes the low `width` bits of `src`, and clears the rest of `dst`.
    pub fn zero_extend(&mut self, width: Width, dst: Reg, src: impl Into<Operand>) {
        let rm = match src.into() {
            Operand::Imm(value) => {
                return self.move_immediate(dst, value as u64 & u64::MAX >> (64 - 8 * width.bytes()));
            }
            Operand::Reg(src) if src == dst && width == W64 => return,
            Operand::Reg(src) => Rm::from(src),
            Operand::Mem(address) => address.into(),
        };
        let opcode = match width {
            W8 => op(0x0FB6).on_byte(),
            W16 => op(0x0FB7),
            W32 | W64 => op(0x8B).sized(width),
        };
        self.emit(opcode, dst.0, rm);
    }

    /// Widens the low `from` bits of `src`, as a signed number, to `to` bits (32 or 64).
    pub fn sign_extend(&mut self, from: Width, to: Width, dst: Reg, src: impl Into<Operand>) {
        let src = src.into();
        let opcode = match (src, from, to) {
            (Operand::Imm(value), ..) => return self.zero_extend(to, dst, from.wrap(value)),
            (_, W8, _) => op(0x0FBE).on_byte(),
            (_, W16, _) => op(0x0FBF),
            (_, W32, W64) => op(0x63),
            _ => return self.zero_extend(to, dst, src),
        };
        let rm = self.rm(src);
        self.emit(opcode.sized(to), dst.0, rm);
    }

    fn move_immediate(&mut self, dst: Reg, value: u64) {
        if value == 0 {
            self.emit(op(0x33), dst.0, dst);
        } else if let Ok(value) = u32::try_from(value) {
            self.emit_short(op(0xB8), dst);
            self.buffer.bytes(&value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value as i64) {
            self.emit(op(0xC7).sized(W64).immediate(W32, value), 0, dst);
        } else {
            self.emit_short(op(0xB8).sized(W64), dst);
            self.buffer.bytes(&value.to_le_bytes());
        }
    }

    /// Stores the low `width` bits of `src`, which may itself be in memory.
    pub fn store(&mut self, width: Width, address: Address, src: impl Into<Operand>) {
        let src = src.into();
        if let Some(value) = small_immediate(width, src) {
            return self.emit(op(0xC7).sized(width).immediate(width, value), 0, address);
        }
        let src = self.in_register(width, src);
        self.emit(op(0x89).sized(width), src.0, address);
    }

    /// `a + (b << shift)`, in 32 bits. The shift is at most 3.
    pub fn add_shifted(&mut self, dst: Reg, a: Reg, b: Reg, shift: u8) {
        self.emit(op(0x8D).sized(W32), dst.0, a.indexed(b, 1 << shift, 0));
    }

    /// Computes an address without touching memory.
    pub fn load_address(&mut self, dst: Reg, address: Address) {
        self.emit(op(0x8D).sized(W64), dst.0, address);
    }

    /// Starts to fetch the memory at `address`, which need not exist.
    pub fn prefetch(&mut self, address: Address) {
        self.emit(op(0x0F18), 1, address);
    }

    /// Adds to the `width` bits at `address`, wrapping.
    pub fn add_to_memory(&mut self, width: Width, address: Address, src: impl Into<Operand>) {
        self.alu_into(Alu::Add, width, address.into(), src.into());
    }

    /// Sets bits among the `width` bits at `address`.
    pub fn or_to_memory(&mut self, width: Width, address: Address, src: impl Into<Operand>) {
        self.alu_into(Alu::Or, width, address.into(), src.into());
    }

    /// `dst = a op b`.
    pub fn binary(&mut self, operation: BinaryOp, width: Width, dst: Reg, a: Reg, b: impl Into<Operand>) {
        assert!(matches!(width, W32 | W64));
        let b = b.into();
        let small = small_immediate(width, b);
        let sum = match (operation, b, small) {
            (BinaryOp::Add, Operand::Reg(b), _) if b != dst && b != super::regs::STACK => Some(a.indexed(b, 1, 0)),
            (BinaryOp::Add, _, Some(value)) => Some(a.at(value)),
            (BinaryOp::Sub, _, Some(value)) => value.checked_neg().map(|value| a.at(value)),
            (BinaryOp::ShiftLeft, _, Some(1)) => Some(a.indexed(a, 1, 0)),
            _ => None,
        };
        match (operation, small) {
            _ if dst != a && sum.is_some() => self.emit(op(0x8D).sized(width), dst.0, sum.expect("just tested")),
            (BinaryOp::Mul, Some(factor @ (2 | 3 | 5 | 9))) => {
                self.emit(op(0x8D).sized(width), dst.0, a.indexed(a, factor as u8 - 1, 0));
            }
            (BinaryOp::Mul, Some(factor @ 1..)) if factor.count_ones() == 1 => {
                self.shift(BinaryOp::ShiftLeft, width, dst, a, factor.trailing_zeros().into());
            }
            (BinaryOp::And, Some(0xFF)) => self.zero_extend(W8, dst, a),
            (BinaryOp::And, Some(0xFFFF)) => self.zero_extend(W16, dst, a),
            (BinaryOp::Mul, _) => self.multiply(width, dst, a, b),
            (BinaryOp::Add, _) => self.alu(Alu::Add, width, dst, a, b),
            (BinaryOp::Sub, _) => self.alu(Alu::Sub, width, dst, a, b),
            (BinaryOp::And, _) => self.alu(Alu::And, width, dst, a, b),
            (BinaryOp::Or, _) => self.alu(Alu::Or, width, dst, a, b),
            (BinaryOp::Xor, _) => self.alu(Alu::Xor, width, dst, a, b),
            (BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::ShiftRightSigned | BinaryOp::RotateRight, _) => {
                self.shift(operation, width, dst, a, b);
            }
            (BinaryOp::Div | BinaryOp::Rem | BinaryOp::DivUnsigned | BinaryOp::RemUnsigned, _) => {
                self.divide(operation, width, dst, a, b);
            }
        }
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
        match operation {
            CheckedOp::Add => self.alu(Alu::Add, width, dst, a, b.into()),
            CheckedOp::Sub => self.alu(Alu::Sub, width, dst, a, b.into()),
            CheckedOp::Mul => self.multiply(width, dst, a, b.into()),
        }
        self.jump_if(Flag::Overflow, overflow);
    }

    /// `dst = op src`.
    pub fn unary(&mut self, operation: UnaryOp, width: Width, dst: Reg, src: Reg) {
        if operation == UnaryOp::LeadingZeros {
            return self.leading_zeros(width, dst, src);
        }
        self.mov(dst, src);
        match operation {
            UnaryOp::Neg => self.emit(op(0xF7).sized(width), 3, dst),
            UnaryOp::Not => self.emit(op(0xF7).sized(width), 2, dst),
            _ => self.emit_short(op(0x0FC8).sized(width), dst),
        }
    }

    fn leading_zeros(&mut self, width: Width, dst: Reg, src: Reg) {
        if self.features.lzcnt {
            return self.emit(op(0x0FBD).prefixed(0xF3).sized(width), dst.0, src);
        }
        // `bsr` gives the index of the highest set bit, and signals when there is none.
        let top = i32::from(width.bytes()) * 8 - 1;
        self.mov(SCRATCH, 2 * top + 1);
        self.emit(op(0x0FBD).sized(width), dst.0, src);
        self.emit(op(0x0F40 | Flag::Equal as u32), dst.0, SCRATCH);
        self.xor(W32, dst, dst, top);
    }

    /// Prepares for an instruction that overwrites its first source, and returns its second source.
    fn two_address(&mut self, commutative: bool, width: Width, dst: Reg, a: Reg, mut b: Operand) -> Operand {
        if dst != a && b.reads(dst) {
            if commutative {
                if b != dst.into() {
                    self.zero_extend(width, dst, b);
                }
                return a.into();
            }
            self.zero_extend(width, SCRATCH, b);
            b = SCRATCH.into();
        }
        self.mov(dst, a);
        b
    }

    fn alu(&mut self, alu: Alu, width: Width, dst: Reg, a: Reg, b: Operand) {
        let b = self.two_address(!matches!(alu, Alu::Sub), width, dst, a, b);
        self.alu_into(alu, width, dst.into(), b);
    }

    pub(super) fn alu_into(&mut self, alu: Alu, width: Width, dst: Rm, src: Operand) {
        let base = (alu as u32) << 3;
        match (small_immediate(width, src), dst) {
            (Some(value @ -128..=127), _) if width != W8 => {
                self.emit(op(0x83).sized(width).immediate(W8, value), alu as u8, dst);
            }
            (Some(value), _) => self.emit(op(0x81).sized(width).immediate(width, value), alu as u8, dst),
            (None, Rm::Direct(dst)) => {
                let src = self.rm(src);
                self.emit(op(base | 3).sized(width), dst, src);
            }
            (None, _) => {
                let src = self.in_register(width, src);
                self.emit(op(base | 1).sized(width), src.0, dst);
            }
        }
    }

    fn multiply(&mut self, width: Width, dst: Reg, a: Reg, b: Operand) {
        match small_immediate(width, b) {
            Some(value @ -128..=127) => self.emit(op(0x6B).sized(width).immediate(W8, value), dst.0, a),
            Some(value) => self.emit(op(0x69).sized(width).immediate(W32, value), dst.0, a),
            None => {
                let b = self.two_address(true, width, dst, a, b);
                let b = self.rm(b);
                self.emit(op(0x0FAF).sized(width), dst.0, b);
            }
        }
    }

    fn shift(&mut self, operation: BinaryOp, width: Width, dst: Reg, a: Reg, count: Operand) {
        let (extension, bmi2_prefix) = match operation {
            BinaryOp::ShiftLeft => (4, Some(0x66)),
            BinaryOp::ShiftRight => (5, Some(0xF2)),
            BinaryOp::ShiftRightSigned => (7, Some(0xF3)),
            _ => (1, None),
        };
        if let Operand::Imm(count) = count {
            let count = count as i32 & (i32::from(width.bytes()) * 8 - 1);
            if count == 0 {
                return self.zero_extend(width, dst, a);
            }
            self.mov(dst, a);
            return self.emit(op(0xC1).sized(width).immediate(W8, count), extension, dst);
        }
        if let Some(prefix) = bmi2_prefix.filter(|_| self.features.bmi2) {
            let count = self.in_register(W32, count);
            return self.emit_vex(op(0x0F38F7).prefixed(prefix).sized(width), dst.0, count.0, a.into());
        }
        // The count must be in `cl`, so `rcx` lives in the scratch register meanwhile.
        let renamed = |reg| if reg == RCX { SCRATCH } else { reg };
        self.mov(SCRATCH, RCX);
        self.zero_extend(W32, RCX, count);
        self.zero_extend(width, renamed(dst), renamed(a));
        self.emit(op(0xD3).sized(width), extension, renamed(dst));
        self.mov(RCX, SCRATCH);
    }

    fn divide(&mut self, operation: BinaryOp, width: Width, dst: Reg, a: Reg, b: Operand) {
        // The instruction overwrites two fixed registers. Saving them is cheap beside the division itself.
        let kept = [RAX, RDX].into_iter().filter(|&reg| reg != dst);
        self.zero_extend(width, SCRATCH, b);
        kept.clone().for_each(|reg| self.push(reg));
        self.mov(RAX, a);
        if matches!(operation, BinaryOp::Div | BinaryOp::Rem) {
            self.buffer.bytes(if width == W64 { &[0x48, 0x99] } else { &[0x99] });
            self.emit(op(0xF7).sized(width), 7, SCRATCH);
        } else {
            self.mov(RDX, 0);
            self.emit(op(0xF7).sized(width), 6, SCRATCH);
        }
        self.mov(dst, if matches!(operation, BinaryOp::Div | BinaryOp::DivUnsigned) { RAX } else { RDX });
        kept.rev().for_each(|reg| self.pop(reg));
    }

    /// The operand in a form that an instruction can read. Immediates go to the pool.
    pub(super) fn rm(&mut self, operand: Operand) -> Rm {
        match operand {
            Operand::Reg(reg) => reg.into(),
            Operand::Mem(address) => address.into(),
            Operand::Imm(value) => self.pooled(value as u64),
        }
    }

    pub(super) fn in_register(&mut self, width: Width, operand: Operand) -> Reg {
        if let Operand::Reg(reg) = operand {
            return reg;
        }
        self.zero_extend(width, SCRATCH, operand);
        SCRATCH
    }
}

/// The operand's value, if it is an immediate that an instruction of `width` can hold.
pub(super) fn small_immediate(width: Width, operand: Operand) -> Option<i32> {
    match operand {
        Operand::Imm(value) => i32::try_from(width.wrap(value)).ok(),
        _ => None,
    }
}
