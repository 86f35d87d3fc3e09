//! What a template can ask about the instruction it is writing.

use std::cell::RefCell;

use regalloc2::Allocation;

use super::allocate::Place;
use super::{ExitId, FloatSlot, FloatSource, Slot, Source};
use crate::regs::RESULT;
use crate::{Condition, FloatOperand, FloatReg, Label, MacroAssembler, Operand, Reg, RegSet, Width};

/// A call site whose offset is not known yet.
pub(super) struct PendingCall {
    pub return_address: Label,
    pub frame_size: u32,
    pub origin: u32,
    pub lazy_exit: Option<ExitId>,
}

/// What the templates of a function share.
pub(super) struct Shared {
    pub exit_sp: i32,
    pub frame_size: u32,
    pub unwind: Label,
    pub exit_stubs: Vec<Label>,
    pub calls: RefCell<Vec<PendingCall>>,
}

/// One instruction, after register allocation.
pub struct Site<'a> {
    pub(super) shared: &'a Shared,
    pub(super) allocations: &'a [Allocation],
    pub(super) live_after: RegSet,
    pub(super) exit: Option<ExitId>,
    pub(super) origin: u32,
}

/// What a slow call does when its callee returns 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnZero {
    Continue,
    /// Makes this function return 0 too.
    Unwind,
}

/// A handle to an operand.
pub trait Resolve {
    type Resolved;

    fn resolve(self, site: &Site<'_>) -> Self::Resolved;
}

impl Site<'_> {
    /// Where an operand is.
    pub fn get<T: Resolve>(&self, handle: T) -> T::Resolved {
        handle.resolve(self)
    }

    /// Jumping here takes the instruction's exit.
    pub fn exit(&self) -> Label {
        self.shared.exit_stubs[self.exit.expect("the instruction has no exit").index()]
    }

    /// Jumping here makes the function return 0.
    pub fn unwind(&self) -> Label {
        self.shared.unwind
    }

    /// The call of an [`Instruction::call`](super::Instruction::call). The instruction's exit is its lazy exit.
    pub fn call(&self, masm: &mut MacroAssembler, target: impl Into<Operand>) {
        self.record_call(masm, target.into(), 0, self.exit);
    }

    /// Calls a C function from any instruction, and preserves every register that matters apart from `result`.
    /// They are saved on the stack, where a conservative scan finds them. Such a call has no lazy exit.
    pub fn slow_call(
        &self,
        masm: &mut MacroAssembler,
        function: usize,
        arguments: &[Operand],
        result: Option<Reg>,
        on_zero: OnZero,
    ) {
        self.slow_call_with(masm, function, |masm| masm.set_arguments(arguments), result, on_zero);
    }

    /// [`Self::slow_call`] with arguments that `set_arguments` computes. It may overwrite any of the `TEMPS`.
    pub fn slow_call_with(
        &self,
        masm: &mut MacroAssembler,
        function: usize,
        set_arguments: impl FnOnce(&mut MacroAssembler),
        result: Option<Reg>,
        on_zero: OnZero,
    ) {
        let operands = self.allocations.iter().map(|&allocation| Place::of(allocation).registers());
        let saved = operands.fold(self.live_after, RegSet::union).minus(RegSet::of(result.as_slice()));
        let pushed = masm.push_registers(saved);
        set_arguments(masm);
        self.record_call(masm, function.into(), pushed, None);
        if on_zero == OnZero::Unwind {
            masm.branch(Condition::Equal, Width::W64, RESULT, 0, self.unwind());
        }
        if let Some(result) = result {
            masm.mov(result, RESULT);
        }
        masm.pop_registers(saved);
    }

    fn record_call(&self, masm: &mut MacroAssembler, target: Operand, pushed: u32, lazy_exit: Option<ExitId>) {
        let return_address = masm.call_walkable(self.shared.exit_sp, target);
        let frame_size = self.shared.frame_size + pushed;
        self.shared.calls.borrow_mut().push(PendingCall { return_address, frame_size, origin: self.origin, lazy_exit });
    }

    fn place(&self, index: u32) -> Place {
        Place::of(self.allocations[index as usize])
    }
}

impl Resolve for Slot {
    type Resolved = Reg;

    fn resolve(self, site: &Site<'_>) -> Reg {
        let Place::General(reg) = site.place(self.0) else { unreachable!("the operand was not bound to a register") };
        reg
    }
}

impl Resolve for FloatSlot {
    type Resolved = FloatReg;

    fn resolve(self, site: &Site<'_>) -> FloatReg {
        let Place::Float(reg) = site.place(self.0) else { unreachable!("the operand was not bound to a register") };
        reg
    }
}

impl Resolve for Source {
    type Resolved = Operand;

    fn resolve(self, site: &Site<'_>) -> Operand {
        match self {
            Self::Constant(value) => value.into(),
            Self::Slot(slot) => site.place(slot.0).operand(),
        }
    }
}

impl Resolve for FloatSource {
    type Resolved = FloatOperand;

    fn resolve(self, site: &Site<'_>) -> FloatOperand {
        match self {
            Self::Constant(value) => value.into(),
            Self::Slot(slot) => site.place(slot.0).float_operand(),
        }
    }
}

macro_rules! resolve_tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<$($name: Resolve),*> Resolve for ($($name,)*) {
            type Resolved = ($($name::Resolved,)*);

            fn resolve(self, site: &Site<'_>) -> Self::Resolved {
                ($(self.$index.resolve(site),)*)
            }
        }
    )*};
}

resolve_tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }
