//! The bit formats that many instructions share.
//!
//! ```text
//!  31   30 ... 21   20  16   15 ... 10   9   5   4   0
//! | sf | opcode    | second | modifier  | first | dst |
//! ```

use super::MacroAssembler;
use crate::{FloatReg, Reg, Width};

/// Four of these are a permanently undefined instruction.
pub(crate) const TRAP_BYTE: u8 = 0;
const NOP: u32 = 0xD503_201F;

pub(crate) fn write_padding(bytes: &mut Vec<u8>, size: usize) {
    bytes.extend(NOP.to_le_bytes().into_iter().cycle().take(size));
}

/// A test of the condition flags, numbered as in instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Flag(pub u32);

impl Flag {
    pub const EQUAL: Self = Self(0);
    pub const HIGHER_OR_SAME: Self = Self(2);
    pub const MINUS: Self = Self(4);
    pub const OVERFLOW: Self = Self(6);
    pub const HIGHER: Self = Self(8);
    pub const GREATER_OR_EQUAL: Self = Self(10);
    pub const GREATER: Self = Self(12);

    pub const fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// What can fill a register field.
pub(super) trait Field: Copy {
    fn bits(self) -> u32;
}

impl Field for Reg {
    fn bits(self) -> u32 {
        u32::from(self.0 & 31)
    }
}

impl Field for FloatReg {
    fn bits(self) -> u32 {
        self.0.into()
    }
}

/// The `sf` bit. Narrow values are worked on in 32 bits.
pub(super) fn sf(width: Width) -> u32 {
    u32::from(width == Width::W64) << 31
}

pub(super) fn bit_count(width: Width) -> u32 {
    8 * u32::from(width.bytes())
}

/// The low `width` bits of `value`.
pub(super) fn low_bits(width: Width, value: i64) -> u64 {
    value as u64 & u64::MAX >> (64 - bit_count(width))
}

/// The fields for an addend: twelve bits, which may be shifted left by twelve.
pub(super) fn arithmetic_immediate(value: u64) -> Option<u32> {
    match value {
        0..0x1000 => Some((value as u32) << 10),
        _ if value & !0xFF_F000 == 0 => Some(1 << 22 | (value as u32) >> 2),
        _ => None,
    }
}

/// The fields for a mask: a rotated run of ones, repeated with a period that is a power of two.
pub(super) fn logical_immediate(width: Width, value: u64) -> Option<u32> {
    let value = if width == Width::W64 { value } else { value << 32 | value & 0xFFFF_FFFF };
    let period = [2, 4, 8, 16, 32].into_iter().find(|&period| value.rotate_right(period) == value).unwrap_or(64);
    let run_starts = value & !value.rotate_left(1);
    if run_starts.count_ones() != 64 / period {
        return None;
    }
    let rotation = (period - run_starts.trailing_zeros()) % period;
    let ones = value.count_ones() / (64 / period);
    let length = !(2 * period - 1) & 63 | (ones - 1);
    Some(u32::from(period == 64) << 22 | rotation << 16 | length << 10)
}

/// The field for a float with four bits of fraction and a small exponent.
pub(super) fn float_immediate(bits: u64) -> Option<u32> {
    let fits = bits << 16 == 0 && matches!(bits >> 54 & 0x1FF, 0x100 | 0xFF);
    fits.then_some(((bits >> 56 & 0x80 | bits >> 48 & 0x7F) as u32) << 13)
}

impl MacroAssembler {
    pub(super) fn word(&mut self, instruction: u32) {
        self.buffer.bytes(&instruction.to_le_bytes());
    }

    pub(super) fn emit2(&mut self, opcode: u32, dst: impl Field, first: impl Field) {
        self.word(opcode | first.bits() << 5 | dst.bits());
    }

    pub(super) fn emit3(&mut self, opcode: u32, dst: impl Field, first: impl Field, second: impl Field) {
        self.emit2(opcode | second.bits() << 16, dst, first);
    }
}
