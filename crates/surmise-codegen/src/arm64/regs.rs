//! The registers, by role.
//!
//! On every target `RESULT`, `ARG0` to `ARG5`, `SAVED0` to `SAVED3`, `TEMP1`, `CONTEXT`, `FRAME` and `STACK` are
//! distinct. The other temporaries are second names, as listed; they are ordered so that the low numbers stay
//! clear of the first arguments.
//!
//! Generated code never touches `x18`, which belongs to the platform, nor `v8` to `v15`, which C expects to be kept.

use crate::{FloatReg, Reg, RegSet};

/// The integer result of a call. Calls and returns copy it from and to `x0`, where C has it.
pub const RESULT: Reg = Reg(8);
pub const ARG0: Reg = Reg(0);
pub const ARG1: Reg = Reg(1);
pub const ARG2: Reg = Reg(2);
pub const ARG3: Reg = Reg(3);
pub const ARG4: Reg = Reg(4);
pub const ARG5: Reg = Reg(5);
pub const ARGS: [Reg; 6] = [ARG0, ARG1, ARG2, ARG3, ARG4, ARG5];

pub const TEMP0: Reg = RESULT;
pub const TEMP1: Reg = Reg(9);
pub const TEMP2: Reg = ARG5;
pub const TEMP3: Reg = ARG4;
pub const TEMP4: Reg = ARG3;
pub const TEMP5: Reg = ARG2;
pub const TEMP6: Reg = ARG1;
pub const TEMP7: Reg = ARG0;
/// The named registers that a C function may overwrite.
pub const TEMPS: [Reg; 8] = [TEMP0, TEMP1, TEMP2, TEMP3, TEMP4, TEMP5, TEMP6, TEMP7];

pub const SAVED0: Reg = Reg(19);
pub const SAVED1: Reg = Reg(20);
pub const SAVED2: Reg = Reg(21);
pub const SAVED3: Reg = Reg(22);
/// The named registers that a C function preserves, apart from the three below, which it also preserves.
pub const SAVED: [Reg; 4] = [SAVED0, SAVED1, SAVED2, SAVED3];

/// Pinned to the client's context while generated code runs.
pub const CONTEXT: Reg = Reg(28);
/// Points at the caller's saved frame pointer; the return address is one word above.
pub const FRAME: Reg = Reg(29);
/// Always a multiple of 16.
pub const STACK: Reg = Reg(31);

/// The first float argument, and the float result. No call preserves any float register.
pub const FLOAT0: FloatReg = FloatReg(0);
/// The second float argument.
pub const FLOAT1: FloatReg = FloatReg(1);
pub const FLOAT2: FloatReg = FloatReg(2);
pub const FLOAT3: FloatReg = FloatReg(3);
pub const FLOAT_ARGS: [FloatReg; 8] =
    [FLOAT0, FLOAT1, FLOAT2, FLOAT3, FloatReg(4), FloatReg(5), FloatReg(6), FloatReg(7)];

/// Where a C function leaves its integer result, after a plain call. It is one of `TEMPS`.
pub const PLAIN_RESULT: Reg = ARG0;
/// The integer arguments and the result in Cranelift's `tail` convention. The result is one of `TEMPS`.
pub const TAIL_ARGS: [Reg; 6] = [ARG2, ARG3, ARG4, ARG5, ARG6, ARG7];
pub const TAIL_RESULT: Reg = ARG2;

pub(super) const ARG6: Reg = Reg(6);
pub(super) const ARG7: Reg = Reg(7);
pub(super) const LINK: Reg = Reg(30);
/// Encoded like `STACK`; each field of each instruction can name only one of the two.
pub(super) const ZERO: Reg = Reg(63);

/// Any one operation of the macro-assembler may overwrite these four. A move to a register spares the first two.
pub(crate) const SCRATCH: Reg = Reg(16);
pub(crate) const FLOAT_SCRATCH: FloatReg = FloatReg(31);
/// Holds an address that no instruction can express, or else a second operand.
pub(super) const SCRATCH2: Reg = Reg(17);
pub(super) const SCRATCH3: Reg = Reg(15);

/// The allocatable registers that a C function may overwrite: `x0` to `x14`, `v0` to `v7` and `v16` to `v30`.
pub(crate) const VOLATILE: RegSet = RegSet { general: span(0, 14), float: span(0, 7) | span(16, 30) };
pub(crate) const ALLOCATABLE: RegSet = VOLATILE.union(RegSet { general: span(19, 27), float: 0 });

const fn span(first: u32, last: u32) -> u32 {
    (2 << last) - (1 << first)
}
