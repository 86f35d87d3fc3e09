//! The bit formats of x86-64 instructions.
//!
//! ```text
//! legacy:  [prefix] [REX] [0F [38|3A]] opcode ModRM [SIB] [displacement] [immediate]
//! VEX:     C5 xx | C4 xx xx            opcode ModRM [SIB] [displacement] [immediate]
//! ```

use super::MacroAssembler;
use crate::{Address, FloatReg, Label, Reg, Width};

pub(crate) const TRAP_BYTE: u8 = 0xCC;

/// The register-or-memory operand of an instruction.
#[derive(Clone, Copy)]
pub(super) enum Rm {
    Direct(u8),
    Memory(Address),
    /// Addressed relative to the instruction pointer.
    Relative(Label),
}

impl From<Reg> for Rm {
    fn from(reg: Reg) -> Self {
        Self::Direct(reg.0)
    }
}

impl From<FloatReg> for Rm {
    fn from(reg: FloatReg) -> Self {
        Self::Direct(reg.0)
    }
}

impl From<Address> for Rm {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

impl Rm {
    /// The X and B bits of a REX prefix.
    fn extension_bits(self) -> u8 {
        match self {
            Self::Direct(number) => number >> 3,
            Self::Memory(address) => address.index.map_or(0, |index| index.0 >> 3 << 1) | address.base.0 >> 3,
            Self::Relative(_) => 0,
        }
    }
}

/// All of an instruction but its register and memory operands.
#[derive(Clone, Copy)]
pub(super) struct Opcode {
    /// 0, 0x66, 0xF3 or 0xF2.
    prefix: u8,
    /// 0 for one-byte opcodes, then 1, 2 and 3 for the escapes 0F, 0F 38 and 0F 3A.
    map: u8,
    code: u8,
    wide: bool,
    /// Whether a register operand is a byte. Numbers 4 to 7 then need a REX prefix to mean the low byte.
    byte_operand: bool,
    immediate: i32,
    immediate_size: u8,
}

/// An opcode written as in the manuals, such as `0x8B`, `0x0FAF` or `0x0F3A0B`.
pub(super) const fn op(bytes: u32) -> Opcode {
    let map = match bytes >> 8 {
        0 => 0,
        0x0F => 1,
        0x0F38 => 2,
        _ => 3,
    };
    Opcode { prefix: 0, map, code: bytes as u8, wide: false, byte_operand: false, immediate: 0, immediate_size: 0 }
}

impl Opcode {
    pub const fn prefixed(self, prefix: u8) -> Self {
        Self { prefix, ..self }
    }

    /// Sets the operand size. The byte form of an instruction is the opcode before that of its wider forms.
    pub const fn sized(self, width: Width) -> Self {
        match width {
            Width::W8 => Self { code: self.code - 1, byte_operand: true, ..self },
            Width::W16 => self.prefixed(0x66),
            Width::W32 => self,
            Width::W64 => Self { wide: true, ..self },
        }
    }

    pub const fn on_byte(self) -> Self {
        Self { byte_operand: true, ..self }
    }

    /// Appends an immediate of `width`, or of 32 bits if that is less.
    pub const fn immediate(self, width: Width, immediate: i32) -> Self {
        Self { immediate, immediate_size: if width.bytes() > 4 { 4 } else { width.bytes() }, ..self }
    }
}

impl MacroAssembler {
    /// Emits a legacy instruction. `reg` is a register number or an opcode extension.
    pub(super) fn emit(&mut self, opcode: Opcode, reg: u8, rm: impl Into<Rm>) {
        self.emit_legacy(opcode, reg, rm.into());
    }

    fn emit_legacy(&mut self, opcode: Opcode, reg: u8, rm: Rm) {
        if opcode.prefix != 0 {
            self.buffer.byte(opcode.prefix);
        }
        let rex = u8::from(opcode.wide) << 3 | reg >> 3 << 2 | rm.extension_bits();
        if rex != 0 || opcode.byte_operand && (reg >= 4 || matches!(rm, Rm::Direct(4..))) {
            self.buffer.byte(0x40 | rex);
        }
        match opcode.map {
            0 => {}
            1 => self.buffer.byte(0x0F),
            2 => self.buffer.bytes(&[0x0F, 0x38]),
            _ => self.buffer.bytes(&[0x0F, 0x3A]),
        }
        self.emit_tail(opcode, reg, rm);
    }

    /// Emits a VEX instruction, whose extra source is the register numbered `second` (0 if it has none).
    pub(super) fn emit_vex(&mut self, opcode: Opcode, reg: u8, second: u8, rm: Rm) {
        let prefix = match opcode.prefix {
            0 => 0,
            0x66 => 1,
            0xF3 => 2,
            _ => 3,
        };
        let last = (!second & 15) << 3 | prefix;
        let inverted = !(reg >> 3 << 2 | rm.extension_bits()) << 5;
        if opcode.map == 1 && !opcode.wide && rm.extension_bits() == 0 {
            self.buffer.bytes(&[0xC5, inverted & 0x80 | last]);
        } else {
            self.buffer.bytes(&[0xC4, inverted | opcode.map, u8::from(opcode.wide) << 7 | last]);
        }
        self.emit_tail(opcode, reg, rm);
    }

    fn emit_tail(&mut self, opcode: Opcode, reg: u8, rm: Rm) {
        self.buffer.byte(opcode.code);
        let reg = (reg & 7) << 3;
        match rm {
            Rm::Direct(number) => self.buffer.byte(0xC0 | reg | number & 7),
            Rm::Memory(address) => self.emit_address(reg, address),
            Rm::Relative(label) => {
                self.buffer.byte(reg | 5);
                self.buffer.reference(label, 4 + opcode.immediate_size);
            }
        }
        if opcode.immediate_size != 0 {
            self.buffer.bytes(&opcode.immediate.to_le_bytes()[..opcode.immediate_size as usize]);
        }
    }

    fn emit_address(&mut self, reg: u8, Address { base, index, shift, offset }: Address) {
        assert!(index != Some(super::regs::STACK), "the stack pointer cannot be an index");
        let base = base.0 & 7;
        // Base 5 without a displacement, and base 4 without a SIB byte, are escapes that mean something else.
        let mode = match offset {
            0 if base != 5 => 0x00,
            -128..=127 => 0x40,
            _ => 0x80,
        };
        if index.is_some() || base == 4 {
            self.buffer.bytes(&[mode | reg | 4, shift << 6 | index.map_or(4, |index| index.0 & 7) << 3 | base]);
        } else {
            self.buffer.byte(mode | reg | base);
        }
        match mode {
            0x00 => {}
            0x40 => self.buffer.byte(offset as u8),
            _ => self.buffer.bytes(&offset.to_le_bytes()),
        }
    }

    /// Emits an instruction that holds its register in the low bits of its last opcode byte.
    pub(super) fn emit_short(&mut self, opcode: Opcode, reg: Reg) {
        let rex = u8::from(opcode.wide) << 3 | reg.0 >> 3;
        if rex != 0 {
            self.buffer.byte(0x40 | rex);
        }
        if opcode.map == 1 {
            self.buffer.byte(0x0F);
        }
        self.buffer.byte(opcode.code | reg.0 & 7);
    }

    pub(super) fn pooled(&mut self, bits: u64) -> Rm {
        Rm::Relative(self.buffer.constant(bits.into(), false))
    }
}

/// A test of the processor's flags, numbered as the instruction set does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flag {
    Overflow = 0,
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Parity = 10,
    NoParity = 11,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}

/// A jump whose size depends on how far it goes. Distances are measured from its end.
#[derive(Clone, Copy)]
pub(crate) struct Jump(pub(super) Option<Flag>);

impl Jump {
    pub fn size(self, distance: i32) -> u32 {
        match (i8::try_from(distance), self.0) {
            (Ok(_), _) => 2,
            (Err(_), None) => 5,
            (Err(_), Some(_)) => 6,
        }
    }

    pub fn write(self, code: &mut Vec<u8>, size: u32, distance: i32) {
        if size == 2 {
            return code.extend([self.0.map_or(0xEB, |flag| 0x70 | flag as u8), distance as u8]);
        }
        match self.0 {
            None => code.push(0xE9),
            Some(flag) => code.extend([0x0F, 0x80 | flag as u8]),
        }
        code.extend(distance.to_le_bytes());
    }
}

/// Appends `size` bytes of instructions that do nothing.
pub(crate) fn write_padding(code: &mut Vec<u8>, mut size: usize) {
    const NOPS: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0F, 0x1F, 0x00],
        &[0x0F, 0x1F, 0x40, 0],
        &[0x0F, 0x1F, 0x44, 0, 0],
        &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
        &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
        &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    ];
    while size > 0 {
        let nop = NOPS[size.min(NOPS.len()) - 1];
        code.extend_from_slice(nop);
        size -= nop.len();
    }
}
