//! Lowering: from the optimizer's graph to machine code.
//!
//! Each op becomes one instruction of the low-level IR, whose template may branch, go out of line and exit. This may
//! run on any thread: it never reads the heap, and learns of the runtime only through [`Helpers`] and `layout`.
//!
//! - An int32 in a register or a spill slot always has a zero upper half, so it serves as an index as it stands.
//! - A constant has no register. It becomes an immediate, or is loaded afresh just before each use.
//! - A test, a load or a shift may be *folded* into the instruction that uses it; `usage` decides.
//!
//! The code follows the engine's one calling convention. Code for on-stack replacement receives the interpreter's
//! registers in place of the argument vector.

mod calls;
mod control;
mod convert;
mod divide;
mod exits;
mod float;
mod helpers;
mod integer;
mod layout;
mod machine_ops;
mod memory;
mod operands;
mod predicates;
mod probe;
mod strings;
#[cfg(test)]
mod tests;
mod type_test;
mod usage;

use surmise_codegen::lir::{self, Instruction};
use surmise_codegen::{BinaryOp, CallSites, CheckedOp, FloatOp, FloatUnaryOp, Rounding, UnaryOp};
use surmise_optimizer::{Accept, Cfg, Graph, Op, Table, ValueId};

pub use exits::{ExitInfo, ExitKind, ExitValue, Exits, FrameRecord, ObjectId, Restored, TakenExit, VirtualObject};
pub use helpers::{Helpers, Passing};
pub(crate) use machine_ops::MachineOp;
pub(crate) use probe::{PROBED_LOADS, action_bit};
pub use surmise_codegen::lir::CompileError;
pub(crate) use type_test::type_named;

/// The code for a graph, and the tables that describe it.
#[derive(Debug)]
pub struct Compiled {
    /// Position-independent code, which is entered at its first byte.
    pub code: Vec<u8>,
    /// How many of the bytes are instructions. Constants follow.
    pub instruction_size: usize,
    pub exits: Exits,
    /// Every call, slow paths included. The origin is the [`Origin`](surmise_optimizer::Origin) of the op.
    pub call_sites: CallSites,
    pub origins: lir::Origins,
}

/// Compiles a graph that verifies. The caller keeps the graph's cells and shapes alive for as long as the code.
pub fn compile(graph: &Graph, helpers: &Helpers) -> Result<Compiled, CompileError> {
    let cfg = Cfg::new(graph);
    let mut function = lir::Function::new(helpers.environment);
    let mut lowering = Lowering {
        graph,
        helpers,
        usage: usage::Usage::new(graph, &cfg),
        inputs: calls::Inputs::new(&mut function),
        function,
        values: Table::filled(graph.value_count(), None),
        exits: exits::Recorder::default(),
        current: graph[Graph::ENTRY].body[0],
        pending: Instruction::new(),
        recent_base: None,
    };
    lowering.blocks(&cfg);
    let lir::Output { bytes, instruction_size, exits, call_sites, origins } = lowering.function.compile()?;
    Ok(Compiled { code: bytes, instruction_size, exits: lowering.exits.finish(exits), call_sites, origins })
}

struct Lowering<'a> {
    graph: &'a Graph,
    helpers: &'a Helpers,
    usage: usage::Usage,
    inputs: calls::Inputs,
    function: lir::Function<'a>,
    values: Table<ValueId, Option<lir::Value>>,
    exits: exits::Recorder,
    /// The op being lowered.
    current: ValueId,
    /// The operands of the instruction being built.
    pending: Instruction,
    recent_base: Option<memory::RecentBase>,
}

impl Lowering<'_> {
    /// Lowers the current op, which is no terminator.
    fn instruction(&mut self) {
        let op = self.graph[self.current].op;
        match op {
            Op::Callee | Op::This | Op::NewTarget | Op::ArgumentVector | Op::Uint32ToWord => {}
            Op::OsrEntry | Op::LoopAnchor | Op::EntryAnchor | Op::AssumeShape { .. } | Op::AssumeType { .. } => {}
            Op::ArgumentCount => self.argument_count(),
            Op::Parameter { index } => self.parameter(index),
            Op::OsrValue { index } => self.osr_value(index),
            Op::KeepAlive => {
                self.source(self.arg(0));
                self.emit(|_, _| ());
            }
            Op::Select { .. } => self.select(),

            Op::BoxInt32 => self.box_int32(),
            Op::BoxFloat64 => self.box_float64(),
            Op::BoxNumber => self.box_number(),
            Op::BoxBoolean => self.box_boolean(),
            Op::UnboxInt32 | Op::WordToInt32 => self.low_half(),
            Op::UnboxBoolean => self.unbox_boolean(),
            Op::UnboxFloat64 => self.unbox_to_float64(surmise_optimizer::Type::DOUBLE, None),
            Op::UnboxNumber => self.unbox_to_float64(Accept::Numbers.ty(), None),
            Op::CheckedToFloat64 { accept } => self.unbox_to_float64(surmise_optimizer::Type::ANY, Some(accept)),
            Op::CheckedToInt32 => self.checked_to_int32(),
            Op::CheckedTruncate { accept } => self.checked_truncate(accept),
            Op::CheckedFloat64ToInt32 { minus_zero } => self.checked_float64_to_int32(minus_zero),
            Op::TruncateFloat64 => self.truncate_float64(),
            Op::Int32ToFloat64 => self.int_to_float64(surmise_codegen::Width::W32),
            Op::Uint32ToFloat64 => self.int_to_float64(surmise_codegen::Width::W64),
            Op::CanonicalizeNan => self.canonicalize_nan(),
            Op::ClampInt32 => self.clamp_int32(),
            Op::ClampFloat64 => self.clamp_float64(),

            Op::CheckedAdd => self.checked_sum(CheckedOp::Add),
            Op::CheckedSub => self.checked_sum(CheckedOp::Sub),
            Op::CheckedMul { minus_zero } => self.checked_mul(minus_zero),
            Op::CheckedDiv => self.checked_div(),
            Op::CheckedMod => self.signed_mod(true),
            Op::CheckedNeg => self.checked_neg(),
            Op::CheckedAbs => self.abs(true),
            Op::Int32Add | Op::WordAdd => self.binary(BinaryOp::Add),
            Op::Int32Sub => self.binary(BinaryOp::Sub),
            Op::Int32Mul => self.binary(BinaryOp::Mul),
            Op::Int32And => self.binary(BinaryOp::And),
            Op::Int32Or => self.binary(BinaryOp::Or),
            Op::Int32Xor => self.binary(BinaryOp::Xor),
            Op::Int32Shl => self.binary(BinaryOp::ShiftLeft),
            Op::Int32Sar => self.binary(BinaryOp::ShiftRightSigned),
            Op::Int32Shr => self.binary(BinaryOp::ShiftRight),
            Op::Int32Div => self.signed_div(),
            Op::Int32Mod => self.signed_mod(false),
            Op::Uint32Div => self.unsigned_division(BinaryOp::DivUnsigned),
            Op::Uint32Mod => self.unsigned_division(BinaryOp::RemUnsigned),
            Op::Int32Neg => self.unary(UnaryOp::Neg),
            Op::Int32Abs => self.abs(false),
            Op::Int32Min => self.extremum(surmise_codegen::Condition::Greater),
            Op::Int32Max => self.extremum(surmise_codegen::Condition::Less),

            Op::Float64Add => self.float_binary(FloatOp::Add),
            Op::Float64Sub => self.float_binary(FloatOp::Sub),
            Op::Float64Mul => self.float_binary(FloatOp::Mul),
            Op::Float64Div => self.float_binary(FloatOp::Div),
            Op::Float64Min => self.float_binary(FloatOp::Min),
            Op::Float64Max => self.float_binary(FloatOp::Max),
            Op::Float64Mod => self.float_mod(),
            Op::Float64Neg => self.float_unary(FloatUnaryOp::Neg),
            Op::Float64Abs => self.float_unary(FloatUnaryOp::Abs),
            Op::Float64Sqrt => self.float_unary(FloatUnaryOp::Sqrt),
            Op::Float64Fround => self.float_unary(FloatUnaryOp::RoundToSingle),
            Op::Float64Floor => self.round(Rounding::Down, crate::helpers::floor()),
            Op::Float64Ceil => self.round(Rounding::Up, crate::helpers::ceil()),
            Op::Float64Trunc => self.round(Rounding::TowardZero, crate::helpers::trunc()),
            Op::Float64Round => self.round_half_up(),
            Op::Float64Call { function } => self.float_call(self.graph.function(function).address as usize),

            Op::Machine { name, .. } => self.machine_op(self.graph.name(name)),

            surmise_optimizer::predicate!() => self.materialize_test(),

            Op::Guard { expect } => self.guard(expect, |this| this.condition(this.arg(0))),
            Op::CheckType { ty } => self.guard(true, |this| this.has_type(this.arg(0), ty)),
            Op::CheckValue => self.guard(true, |this| this.same_bits(this.arg(0), this.arg(1))),
            Op::CheckBounds => self.guard(true, Self::in_bounds),
            Op::CheckedUint32ToInt32 => self.guard(false, Self::is_negative),
            Op::CheckShape { shapes } => {
                self.guard(true, |this| this.has_shape(this.current, this.graph.shapes(shapes)))
            }
            Op::CheckHole { mode } => self.check_hole(mode),

            Op::LoadShape => self.load_int32(layout::SHAPE),
            Op::StoreShape { shape, barrier } => self.store_shape(shape, barrier),
            Op::TransitionElements { from, to, migration, .. } => self.transition_elements(from, to, migration),
            Op::LoadField { offset, width, .. } => self.load(Some(offset), width),
            Op::LoadElement { width, .. } => self.load(None, width),
            Op::StoreField { offset, width, class, barrier } => self.store(Some(offset), width, class, barrier),
            Op::StoreElement { width, class, barrier } => self.store(None, width, class, barrier),
            Op::ProbeCache { mix, actions } => self.probe_cache(mix, actions),
            Op::GrowElements => self.grow_elements(),
            Op::GrowSlots { count } => self.grow_slots(count),
            Op::Allocate { header, reserve } => self.allocate(header, reserve),

            Op::StringLength => self.load_int32(layout::STRING_LENGTH),
            Op::CharCodeAt => self.char_code_at(),
            Op::StringFromCharCode => self.string_from_char_code(),

            Op::Call { entry, on_throw } => self.call(entry, on_throw),
            Op::CallRuntime { function, on_throw } => self.call_runtime(self.graph.function(function), on_throw),
            Op::AllocateByCall { function, .. } => {
                self.call_runtime(self.graph.function(function), surmise_optimizer::OnThrow::Propagate);
            }
            Op::Poll => self.poll(),
            Op::SpendFuel => self.spend_fuel(),

            Op::Constant { .. } | Op::VirtualObject { .. } | Op::Recover { .. } | Op::Phi { .. } => {
                unreachable!("`{}` is in the body of a block", op.name())
            }
            Op::Jump | Op::Branch | Op::Switch { .. } | Op::Return | Op::Deoptimize | Op::Unwind | Op::Unreachable => {
                unreachable!("`{}` is in the middle of a block", op.name())
            }
        }
    }
}
