//! Low-level IR, register allocation and machine code. Internal to Surmise, with no stable API.
//!
//! Clients write against [`MacroAssembler`] and the names in [`regs`], and so never mention an instruction set.
//! The result is position-independent [`Assembly`], which [`CodeMemory`] makes executable.
//! The optimizing compiler adds register allocation by going through [`lir`]. [`Trampolines`] lead from Rust into
//! generated code and out of it again, and walk its frames.

mod buffer;
mod frames;
pub mod lir;
mod memory;
mod operand;
mod portable;
mod trampolines;
mod x64;

use x64 as target;

pub use buffer::{Assembly, Label};
pub use frames::{CallSite, CallSites, Frame};
pub use memory::{Code, CodeMemory, CodeMemoryError};
pub use operand::{
    Address, BinaryOp, CheckedOp, Condition, FloatCondition, FloatOp, FloatOperand, FloatReg, FloatUnaryOp, Operand,
    Reg, RegSet, Rounding, UnaryOp, Width,
};
#[cfg(feature = "disassemble")]
pub use target::disassemble;
pub use target::{Features, MacroAssembler, regs};
pub use trampolines::{ExitHandler, Location, SavedRegisters, Trampolines};

/// Whether this machine can run the code that this crate generates.
pub const fn is_supported() -> bool {
    cfg!(all(target_arch = "x86_64", target_os = "linux", not(miri)))
}
