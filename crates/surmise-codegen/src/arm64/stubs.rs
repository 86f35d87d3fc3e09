//! The code at the borders between Rust and generated code. `trampolines` says what each piece promises.

use std::mem::offset_of;

use super::regs::{ALLOCATABLE, ARG0, ARG1, ARG2, ARG6, ARG7, CONTEXT, FRAME, LINK, STACK, VOLATILE};
use super::{FRAME_LINKAGE, Jump, MacroAssembler};
use crate::Width::W64;
use crate::{Label, SavedRegisters};

/// How many registers each class has.
pub(crate) const REGISTER_COUNT: usize = 32;
pub(crate) const EXIT_STUB_SIZE: u32 = 4;

impl MacroAssembler {
    /// Returns the label that the callee returns to. At that point `STACK` points at the previous `exit_sp`.
    pub(crate) fn entry_trampoline(&mut self, exit_sp: i32) -> Label {
        let saved = ALLOCATABLE.minus(VOLATILE).with(CONTEXT);
        self.enter_frame(0);
        self.push_registers(saved);
        self.mov(CONTEXT, STACK);
        self.store(W64, ARG7.at(0), CONTEXT);
        self.mov(CONTEXT, ARG0);
        self.add_offset(STACK, STACK, -16);
        self.store(W64, STACK.at(0), CONTEXT.at(exit_sp));
        let return_address = self.call_walkable(exit_sp, ARG6);
        self.store(W64, CONTEXT.at(exit_sp), STACK.at(0));
        self.add_offset(STACK, STACK, 16);
        self.pop_registers(saved);
        self.leave_frame();
        self.ret();
        return_address
    }

    /// A stub is one call, whose return address says which exit was taken.
    pub(crate) fn exit_stub(&mut self, common: Label) {
        self.buffer.jump(Jump::CALL, common);
    }

    pub(crate) fn exit_trampoline(&mut self, exit_sp: i32, handler: usize) {
        let field = |offset: usize, index: u8| STACK.at(offset as i32 + 8 * i32::from(index));
        self.add_offset(STACK, STACK, -(size_of::<SavedRegisters>().next_multiple_of(16) as i32));
        for reg in ALLOCATABLE.with(FRAME).general() {
            self.store(W64, field(offset_of!(SavedRegisters, general), reg.0), reg);
        }
        for reg in ALLOCATABLE.floats() {
            self.store_float(field(offset_of!(SavedRegisters, float), reg.0), reg);
        }
        self.load_address(ARG0, FRAME.at(FRAME_LINKAGE as i32));
        self.store(W64, CONTEXT.at(exit_sp), ARG0);
        self.mov(ARG0, CONTEXT);
        self.mov(ARG1, LINK);
        self.mov(ARG2, STACK);
        self.call(handler);
        self.leave_frame();
        self.ret();
    }
}
