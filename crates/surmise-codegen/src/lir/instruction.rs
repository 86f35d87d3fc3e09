//! The operands of one instruction, and their constraints.
//!
//! Each method returns a handle, which the instruction's template resolves with [`Site::get`](super::Site::get).
//! By default an output may share a register with an input that dies here, so the template must have read all its
//! inputs when it writes the output. [`Instruction::early_output`] lifts that duty.

use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, PReg, RegClass, VReg};
use smallvec::SmallVec;

use super::{Class, ExitId, Function, Value};
use crate::regs::{ALLOCATABLE, VOLATILE};
use crate::{FloatReg, Reg, RegSet};

/// An operand that will be in a general register.
#[derive(Clone, Copy, Debug)]
pub struct Slot(pub(super) u32);

/// An operand that will be in a float register.
#[derive(Clone, Copy, Debug)]
pub struct FloatSlot(pub(super) u32);

/// An integer source that may be in a register or in the frame, or be a constant.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Slot(Slot),
    Constant(i64),
}

/// A float source that may be in a register or in the frame, or be a constant.
#[derive(Clone, Copy, Debug)]
pub enum FloatSource {
    Slot(FloatSlot),
    Constant(f64),
}

/// Which registers a call overwrites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// All but the `SAVED` ones.
    C,
    /// All.
    Generated,
}

impl Convention {
    pub(super) fn clobbers(self) -> RegSet {
        if self == Self::C { VOLATILE } else { ALLOCATABLE }
    }
}

/// When a template may take its exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// Only while its late outputs are unwritten, or have been restored.
    BeforeOutputs,
    /// At any point, or for a call in place of returning.
    Anytime,
}

/// The operands of an instruction that is yet to be added to a [`Function`].
#[derive(Default)]
pub struct Instruction {
    pub(super) operands: SmallVec<[Operand; 16]>,
    pub(super) convention: Option<Convention>,
    pub(super) exit: Option<(ExitId, u32)>,
    temporaries: SmallVec<[u32; 4]>,
}

impl Instruction {
    pub fn new() -> Self {
        Self::default()
    }

    /// An instruction whose template makes a call with [`Site::call`](super::Site::call). Once it has read its inputs,
    /// the template may use any register that the call overwrites.
    pub fn call(convention: Convention) -> Self {
        Self { convention: Some(convention), ..Self::default() }
    }

    fn add(&mut self, class: Class, operand: Operand) -> u32 {
        assert_eq!(Value(operand.vreg()).class(), class, "an operand is in the wrong class of register");
        assert!(self.exit.is_none(), "the exit must be added last");
        self.operands.push(operand);
        self.operands.len() as u32 - 1
    }

    pub fn input(&mut self, value: Value) -> Slot {
        Slot(self.add(Class::General, Operand::reg_use(value.0)))
    }

    pub fn float_input(&mut self, value: Value) -> FloatSlot {
        FloatSlot(self.add(Class::Float, Operand::reg_use(value.0)))
    }

    /// An input that need not be loaded if it has been spilled.
    pub fn source(&mut self, value: Value) -> Source {
        Source::Slot(Slot(self.add(Class::General, Operand::any_use(value.0))))
    }

    pub fn float_source(&mut self, value: Value) -> FloatSource {
        FloatSource::Slot(FloatSlot(self.add(Class::Float, Operand::any_use(value.0))))
    }

    pub fn output(&mut self, value: Value) -> Slot {
        Slot(self.add(Class::General, Operand::reg_def(value.0)))
    }

    pub fn float_output(&mut self, value: Value) -> FloatSlot {
        FloatSlot(self.add(Class::Float, Operand::reg_def(value.0)))
    }

    /// An output whose register differs from those of all inputs and exit values.
    pub fn early_output(&mut self, value: Value) -> Slot {
        Slot(self.add(Class::General, Operand::reg_def_at_start(value.0)))
    }

    pub fn early_float_output(&mut self, value: Value) -> FloatSlot {
        FloatSlot(self.add(Class::Float, Operand::reg_def_at_start(value.0)))
    }

    /// An output in the register of `input`, which no other value of the instruction shares.
    pub fn output_in_place(&mut self, value: Value, input: Slot) -> Slot {
        Slot(self.add(Class::General, Operand::reg_reuse_def(value.0, input.0 as usize)))
    }

    /// An output that is best placed in the register of `input` where instructions overwrite their first source.
    pub fn output_near(&mut self, value: Value, input: Slot) -> Slot {
        if crate::target::TWO_ADDRESS { self.output_in_place(value, input) } else { self.output(value) }
    }

    /// [`Self::output_near`] for floats.
    pub fn float_output_near(&mut self, value: Value, input: FloatSlot, features: crate::Features) -> FloatSlot {
        if features.two_address_floats() { self.float_output_in_place(value, input) } else { self.float_output(value) }
    }

    pub fn float_output_in_place(&mut self, value: Value, input: FloatSlot) -> FloatSlot {
        FloatSlot(self.add(Class::Float, Operand::reg_reuse_def(value.0, input.0 as usize)))
    }

    /// An output that the template leaves in `reg`: a call's result, or in the first instruction an argument.
    pub fn fixed_output(&mut self, value: Value, reg: Reg) {
        self.add(Class::General, Operand::reg_fixed_def(value.0, PReg::new(reg.0.into(), RegClass::Int)));
    }

    pub fn fixed_float_output(&mut self, value: Value, reg: FloatReg) {
        self.add(Class::Float, Operand::reg_fixed_def(value.0, PReg::new(reg.0.into(), RegClass::Float)));
    }

    /// A register of the template's own.
    pub fn temporary(&mut self) -> Slot {
        Slot(self.add_temporary(Class::General, RegClass::Int))
    }

    pub fn float_temporary(&mut self) -> FloatSlot {
        FloatSlot(self.add_temporary(Class::Float, RegClass::Float))
    }

    fn add_temporary(&mut self, class: Class, reg_class: RegClass) -> u32 {
        let index = self.add(class, Operand::reg_temp(VReg::new(0, reg_class)));
        self.temporaries.push(index);
        index
    }

    pub(super) fn set_exit(&mut self, exit: ExitId, values: &[Value], timing: Timing) {
        assert!(self.exit.is_none(), "an instruction has one exit at most");
        let position = if timing == Timing::Anytime { OperandPos::Late } else { OperandPos::Early };
        let anywhere = |value: &Value| Operand::new(value.0, OperandConstraint::Any, OperandKind::Use, position);
        self.operands.extend(values.iter().map(anywhere));
        self.exit = Some((exit, values.len() as u32));
    }

    /// Gives each temporary a value of its own.
    pub(super) fn complete(&mut self, function: &mut Function<'_>) {
        for &index in &self.temporaries {
            let operand = &mut self.operands[index as usize];
            *operand = Operand::reg_temp(function.value(Value(operand.vreg()).class()).0);
        }
    }
}
