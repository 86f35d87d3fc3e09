//! Instructions. One table lists the opcodes and the types of their operands, and everything that needs to know what
//! an instruction reads, writes or jumps to derives it from those types.

mod family;
mod operand;
mod runtime;
mod table;

pub use family::*;
pub use operand::*;
pub use runtime::{MethodFlags, RuntimeOp};
pub use table::Instr;

/// The most registers that `NewObject` and `NewArray` take.
pub const MAX_LITERAL_OPERANDS: usize = 64;

impl Instr {
    /// Calls `visit` with each register that the instruction reads.
    #[inline]
    pub fn for_each_use(&self, mut visit: impl FnMut(Reg)) {
        let mut first = Reg::THIS;
        let mut inputs_left = 0;
        { *self }.visit_operands(|_, operand| match operand {
            Operand::Reg(reg) => visit(*reg),
            Operand::Pair(reg) => {
                visit(*reg);
                visit(reg.plus(1));
            }
            Operand::First(reg) => first = *reg,
            Operand::Count(count) => (0..*count).for_each(|distance| visit(first.plus(distance))),
            Operand::RuntimeOp(op) => inputs_left = op.input_count(),
            Operand::Input(reg) if inputs_left > 0 => {
                inputs_left -= 1;
                visit(*reg);
            }
            _ => {}
        });
    }

    /// The register that the instruction writes.
    #[inline]
    pub fn def(&self) -> Option<Reg> {
        let mut def = None;
        let mut has_result = false;
        { *self }.visit_operands(|_, operand| match operand {
            Operand::Dst(reg) => def = Some(*reg),
            Operand::RuntimeOp(op) => has_result = op.has_result(),
            Operand::Output(reg) if has_result => def = Some(*reg),
            _ => {}
        });
        def
    }

    /// Where the instruction may jump. The targets of a `Switch` are in its table.
    #[inline]
    pub fn target(&self) -> Option<Target> {
        let mut found = None;
        { *self }.visit_operands(|_, operand| {
            if let Operand::Target(target) = operand {
                found = Some(*target);
            }
        });
        found
    }

    /// Whether it reads the arguments that the frame was given.
    pub fn reads_arguments(&self) -> bool {
        matches!(
            self,
            Self::CreateArguments { .. }
                | Self::CreateRest { .. }
                | Self::ArgumentCount { .. }
                | Self::GetArgument { .. }
                | Self::CallForward { .. }
                | Self::ConstructForward { .. }
        )
    }

    /// Whether the next instruction can run after this one.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Jump { .. } | Self::LoopBack { .. } | Self::Return { .. } | Self::Throw { .. })
    }
}
