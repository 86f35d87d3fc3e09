//! From values of the graph to operands of the instruction being built.

use surmise_codegen::lir::{self, Class, FloatSlot, FloatSource, Instruction, Resolve, Site, Slot, Source, Timing};
use surmise_codegen::{MacroAssembler, Operand};
use surmise_optimizer::{HoleMode, Op, Rep, ValueId};

use super::{Lowering, layout, usage};

/// An integer source that may also be a field of a cell.
#[derive(Clone, Copy)]
pub(super) enum Readable {
    Source(Source),
    Field(Slot, i32),
}

impl Resolve for Readable {
    type Resolved = Operand;

    fn resolve(self, site: &Site<'_>) -> Operand {
        match self {
            Readable::Source(source) => site.get(source),
            Readable::Field(base, offset) => site.get(base).at(offset).into(),
        }
    }
}

pub(super) fn class_of(rep: Rep) -> Class {
    if rep == Rep::Float64 { Class::Float } else { Class::General }
}

impl<'a> Lowering<'a> {
    /// An operand of the current op.
    pub(super) fn arg(&self, index: usize) -> ValueId {
        self.graph[self.current].args[index]
    }

    /// The two operands of the current op. If they commute, a constant comes second.
    pub(super) fn arg_pair(&self, commutative: bool) -> (ValueId, ValueId) {
        let (a, b) = (self.arg(0), self.arg(1));
        if commutative && self.constant(a).is_some() { (b, a) } else { (a, b) }
    }

    /// Looks through the ops that yield the bits of their operand.
    pub(super) fn underlying(&self, mut value: ValueId) -> ValueId {
        while let Op::CheckBounds
        | Op::CheckedUint32ToInt32
        | Op::Uint32ToWord
        | Op::CheckHole { mode: HoleMode::Tagged | HoleMode::Float64 } = self.graph[value].op
        {
            value = self.graph[value].args[0];
        }
        value
    }

    /// The bits of a constant.
    pub(super) fn constant(&self, value: ValueId) -> Option<u64> {
        self.graph.as_constant(self.underlying(value)).map(layout::bits)
    }

    pub(super) fn int32_constant(&self, value: ValueId) -> Option<i32> {
        self.constant(value).map(|bits| bits as i32)
    }

    /// The virtual register of a value. For a constant it is a new one, loaded here.
    pub(super) fn register(&mut self, value: ValueId) -> lir::Value {
        let value = self.underlying(value);
        let class = class_of(self.graph[value].rep);
        match self.graph[value].op {
            Op::Constant { value } => self.load_constant(class, layout::bits(value)),
            Op::Callee => self.inputs.callee,
            Op::This => self.inputs.this,
            Op::NewTarget => self.inputs.new_target,
            Op::ArgumentVector => self.inputs.argument_vector,
            _ => *self.values[value].get_or_insert_with(|| self.function.value(class)),
        }
    }

    fn load_constant(&mut self, class: Class, bits: u64) -> lir::Value {
        let (value, mut instruction) = (self.function.value(class), Instruction::new());
        if class == Class::Float {
            let dst = instruction.float_output(value);
            self.function.push(instruction, move |m, at| m.move_float(at.get(dst), f64::from_bits(bits)));
        } else {
            let dst = instruction.output(value);
            self.function.push(instruction, move |m, at| m.mov(at.get(dst), bits));
        }
        value
    }

    pub(super) fn input(&mut self, value: ValueId) -> Slot {
        let register = self.register(value);
        self.pending.input(register)
    }

    pub(super) fn float_input(&mut self, value: ValueId) -> FloatSlot {
        let register = self.register(value);
        self.pending.float_input(register)
    }

    pub(super) fn source(&mut self, value: ValueId) -> Source {
        if let Some(bits) = self.constant(value) {
            return Source::Constant(bits as i64);
        }
        let register = self.register(value);
        self.pending.source(register)
    }

    pub(super) fn float_source(&mut self, value: ValueId) -> FloatSource {
        if let Some(bits) = self.constant(value) {
            return FloatSource::Constant(f64::from_bits(bits));
        }
        let register = self.register(value);
        self.pending.float_source(register)
    }

    /// A source, or the load behind it if that was folded.
    pub(super) fn readable(&mut self, value: ValueId) -> Readable {
        match usage::plain_load(self.graph, value) {
            Some((base, offset)) if !self.usage.is_needed(value) => Readable::Field(self.input(base), offset),
            _ => Readable::Source(self.source(value)),
        }
    }

    /// The virtual register of the current op.
    pub(super) fn result(&mut self) -> lir::Value {
        self.register(self.current)
    }

    /// The result, to be written only once every input has been read.
    pub(super) fn output(&mut self) -> Slot {
        let result = self.result();
        self.pending.output(result)
    }

    /// The result, in a register that no input or exit value shares.
    pub(super) fn early_output(&mut self) -> Slot {
        let result = self.result();
        self.pending.early_output(result)
    }

    pub(super) fn output_near(&mut self, input: Slot) -> Slot {
        let result = self.result();
        self.pending.output_near(result, input)
    }

    pub(super) fn output_in_place(&mut self, input: Slot) -> Slot {
        let result = self.result();
        self.pending.output_in_place(result, input)
    }

    pub(super) fn float_output(&mut self) -> FloatSlot {
        let result = self.result();
        self.pending.float_output(result)
    }

    pub(super) fn early_float_output(&mut self) -> FloatSlot {
        let result = self.result();
        self.pending.early_float_output(result)
    }

    pub(super) fn take_pending(&mut self) -> Instruction {
        std::mem::take(&mut self.pending)
    }

    /// Completes the instruction being built.
    pub(super) fn emit(&mut self, template: impl FnOnce(&mut MacroAssembler, &Site<'_>) + 'a) {
        let instruction = self.take_pending();
        self.function.push(instruction, template);
    }

    /// Completes an instruction that may take the current op's exit, but not after writing a late output.
    pub(super) fn emit_checked(&mut self, template: impl FnOnce(&mut MacroAssembler, &Site<'_>) + 'a) {
        self.add_exit(super::ExitKind::Eager, Timing::BeforeOutputs);
        self.emit(template);
    }
}
