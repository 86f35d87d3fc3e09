//! The instructions that refer to a label, each with a longer form for labels beyond its reach.

use super::encode::{Field, Flag, sf};
use super::integer::{ADD_EXTENDED, MOVK, MOVZ, SXTW};
use super::regs::SCRATCH2;
use crate::{Reg, Width};

const B: u32 = 0x1400_0000;
const BL: u32 = 0x9400_0000;
const B_COND: u32 = 0x5400_0000;
const CBZ: u32 = 0x3400_0000;
const TBZ: u32 = 0x3600_0000;
/// Turns `cbz` into `cbnz`, and `tbz` into `tbnz`.
const NOT_ZERO: u32 = 1 << 24;
pub(super) const ADR: u32 = 0x1000_0000;

#[derive(Clone, Copy)]
pub(crate) struct Jump(Form);

#[derive(Clone, Copy)]
enum Form {
    /// Reaches 128 MiB, which bounds the size of one piece of code.
    Always(u32),
    /// Has `field` bits for a number of instructions. Far away, its opposite skips a `b`.
    Conditional { opcode: u32, negation: u32, field: u8 },
    /// Takes the label's address without going there.
    Address(Reg),
}

impl Jump {
    pub(super) const ALWAYS: Self = Self(Form::Always(B));
    pub(super) const CALL: Self = Self(Form::Always(BL));

    pub(super) fn on_flag(flag: Flag) -> Self {
        Self(Form::Conditional { opcode: B_COND | flag.0, negation: 1, field: 19 })
    }

    pub(super) fn on_zero(is_zero: bool, width: Width, reg: Reg) -> Self {
        Self::on_register(CBZ | sf(width), is_zero, reg, 19)
    }

    pub(super) fn on_bit(is_zero: bool, bit: u32, reg: Reg) -> Self {
        Self::on_register(TBZ | (bit >> 5) << 31 | (bit & 31) << 19, is_zero, reg, 14)
    }

    fn on_register(opcode: u32, is_zero: bool, reg: Reg, field: u8) -> Self {
        let opcode = opcode | if is_zero { 0 } else { NOT_ZERO } | reg.bits();
        Self(Form::Conditional { opcode, negation: NOT_ZERO, field })
    }

    pub(super) fn address(dst: Reg) -> Self {
        Self(Form::Address(dst))
    }

    /// The bytes needed for a label that is `distance` past their end.
    pub fn size(self, distance: i32) -> u32 {
        match self.0 {
            Form::Conditional { field, .. } if !reaches(field, distance + 4) => 8,
            Form::Address(_) if !reaches(19, distance + 4) => 16,
            _ => 4,
        }
    }

    pub fn write(self, bytes: &mut Vec<u8>, size: u32, distance: i32) {
        let mut put = |instruction: u32| bytes.extend_from_slice(&instruction.to_le_bytes());
        let from_last = distance + 4;
        match (self.0, size) {
            (Form::Always(opcode), _) => put(opcode | offset_field(26, from_last)),
            (Form::Conditional { opcode, field, .. }, 4) => put(opcode | offset_field(field, from_last) << 5),
            (Form::Conditional { opcode, negation, field }, _) => {
                put((opcode ^ negation) | offset_field(field, 8) << 5);
                put(B | offset_field(26, from_last));
            }
            (Form::Address(dst), 4) => put(ADR | offset_field(19, from_last) << 5 | dst.bits()),
            (Form::Address(dst), _) => {
                let (from_first, scratch) = ((distance + 16) as u32, SCRATCH2.bits());
                put(ADR | dst.bits());
                put(MOVZ | (from_first & 0xFFFF) << 5 | scratch);
                put(MOVK | 1 << 21 | (from_first >> 16) << 5 | scratch);
                put(ADD_EXTENDED | SXTW | scratch << 16 | dst.bits() << 5 | dst.bits());
            }
        }
    }
}

fn reaches(field: u8, bytes: i32) -> bool {
    matches!(bytes >> (field + 1), 0 | -1)
}

fn offset_field(field: u8, bytes: i32) -> u32 {
    assert!(reaches(field, bytes), "the code is too large for its jumps");
    (bytes >> 2) as u32 & ((1 << field) - 1)
}
