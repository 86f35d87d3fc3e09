//! The code at the borders between Rust and generated code. `trampolines` says what each piece promises.

use std::mem::offset_of;

use super::MacroAssembler;
use super::regs::{ALLOCATABLE, ARG0, ARG1, ARG2, CONTEXT, FRAME, SAVED, SCRATCH, STACK};
use crate::Width::W64;
use crate::{Label, SavedRegisters};

/// How many registers each class has.
pub(crate) const REGISTER_COUNT: usize = 16;
pub(crate) const EXIT_STUB_SIZE: u32 = 5;

impl MacroAssembler {
    /// Returns the label that the callee returns to. At that point `STACK` points at the previous `exit_sp`.
    pub(crate) fn entry_trampoline(&mut self, exit_sp: i32) -> Label {
        let (seventh_argument, eighth_argument) = (FRAME.at(16), FRAME.at(24));
        let saved = SAVED.into_iter().chain([CONTEXT]);
        self.enter_frame(0);
        saved.clone().for_each(|reg| self.push(reg));
        self.mov(CONTEXT, eighth_argument);
        self.store(W64, CONTEXT.at(0), STACK);
        self.mov(CONTEXT, ARG0);
        self.mov(SCRATCH, CONTEXT.at(exit_sp));
        self.push(SCRATCH);
        let return_address = self.call_walkable(exit_sp, seventh_argument);
        self.pop(SCRATCH);
        self.store(W64, CONTEXT.at(exit_sp), SCRATCH);
        saved.rev().for_each(|reg| self.pop(reg));
        self.pop(FRAME);
        self.ret();
        return_address
    }

    /// A stub is one call, whose return address says which exit was taken.
    pub(crate) fn exit_stub(&mut self, common: Label) {
        self.call_label(common);
    }

    pub(crate) fn exit_trampoline(&mut self, exit_sp: i32, handler: usize) {
        let field = |offset: usize, index: u8| STACK.at(offset as i32 + 8 * i32::from(index));
        self.pop(SCRATCH);
        self.sub(W64, STACK, STACK, size_of::<SavedRegisters>().next_multiple_of(16));
        for reg in ALLOCATABLE.with(FRAME).general() {
            self.store(W64, field(offset_of!(SavedRegisters, general), reg.0), reg);
        }
        for reg in ALLOCATABLE.floats() {
            self.store_float(field(offset_of!(SavedRegisters, float), reg.0), reg);
        }
        self.load_address(ARG0, FRAME.at(super::FRAME_LINKAGE as i32));
        self.store(W64, CONTEXT.at(exit_sp), ARG0);
        self.mov(ARG0, CONTEXT);
        self.mov(ARG1, SCRATCH);
        self.mov(ARG2, STACK);
        self.call(handler);
        self.leave_frame();
        self.ret();
    }
}
