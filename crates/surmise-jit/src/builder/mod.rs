//! Bytecode and feedback into SSA, in one forward pass.
//!
//! Registers always hold tagged values: an unboxed result is boxed at once, and its users look through
//! the box. Each instruction has a generic form that calls the VM, and takes it when its feedback is
//! mixed or its bets have been lost. An inlined callee is built in place, in a [`Scope`] of its own.

mod allocation;
mod arguments;
mod arithmetic;
mod bigint;
mod calls;
mod compare;
mod concatenation;
mod control;
mod element_loads;
mod element_stores;
mod elements;
mod exits;
mod fast_paths;
mod field_types;
mod for_in;
mod inlining;
mod instruction;
mod intrinsics;
mod megamorphic;
mod output;
mod plan;
mod properties;
mod runtime_ops;
mod self_hosted;
mod spread;
mod summaries;
mod values;
mod variables;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use surmise_bytecode::{Liveness, MAX_OPTIMIZED_INSTRUCTIONS, Reg};
use surmise_collections::OrderedMap;
use surmise_optimizer::{BlockId, Builder, OnThrow, Op, Origin, StateId, ValueId};
use surmise_remarks::{Remark, RemarkCode};
use surmise_vm::{Body, Code, Context, ShapeId, Value, Watchpoint};

pub use output::{Bet, Built, Features, Place, Request, ShapeNames, slot};

use crate::function::FunctionData;
use crate::lower::MachineOp;
use crate::speculation::{History, Optimism};

type Shapes = SmallVec<[ShapeId; 2]>;

/// The shapes that values had when they were last checked or made. They only guide the choice of what
/// to check next, so a stale one costs a deoptimization and never an answer.
type Hints = SmallVec<[(ValueId, Shapes); 4]>;

/// An unfinished block that waits to be joined with others.
#[derive(Clone)]
struct Arm {
    block: BlockId,
    hints: Hints,
    frequency: f32,
}

struct OpenLoop {
    header: u32,
    back: u32,
    block: BlockId,
    phis: Vec<(Reg, ValueId)>,
}

enum FrameArguments {
    /// The function reads none beyond its parameters.
    Unused,
    Passed {
        count: ValueId,
        vector: ValueId,
    },
    Inlined(Vec<ValueId>),
}

/// What stands between a loaded function and a wrong call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CalleeGuard {
    None,
    Watchpoint,
    Checks(usize),
}

/// One copy of a function in the graph.
struct Scope<'a> {
    code: Code,
    body: &'a Body,
    history: &'a History,
    liveness: Rc<Liveness>,
    callee: ValueId,
    new_target: ValueId,
    arguments: FrameArguments,
    registers: Vec<ValueId>,
    callee_guards: Vec<CalleeGuard>,

    /// The instruction being built, with its place and its eager state once they are needed.
    index: u32,
    place: u32,
    eager_state: Option<StateId>,

    /// The forward edges to each instruction, with their registers.
    pending: OrderedMap<u32, Vec<(Arm, Vec<ValueId>)>>,
    loops: Vec<OpenLoop>,
    returns: Vec<(Arm, ValueId)>,
    /// Exceptions on their way to a caller's handler.
    throws: Vec<Arm>,

    caller: Option<(u32, StateId)>,
    /// What the callers do with an exception.
    outer_throw: OnThrow,
    plan: Option<plan::NodeId>,
    /// Turns this function's counts into executions for each entry of the root.
    scale: f32,
}

struct GraphBuilder<'a> {
    cx: &'a Context,
    request: &'a Request<'a>,
    root: &'a History,
    optimism: Optimism,
    ir: Builder,
    scope: Scope<'a>,
    /// The functions that the current one is inlined into, and itself.
    stack: Vec<Code>,
    plan: plan::InliningPlan,

    is_reachable: bool,
    /// The block that takes what is emitted while nothing is reachable.
    nowhere: BlockId,
    frequency: f32,
    hints: Hints,
    /// For the result of the current instruction.
    callee_guard: CalleeGuard,
    /// Two strings whose sum the next addition will make.
    deferred_parts: Option<[ValueId; 2]>,

    /// The code and environment of each closure that the graph makes.
    closures: FxHashMap<ValueId, (Code, ValueId)>,
    /// For each bound function that the graph makes, the call of it with no further arguments.
    bound_calls: FxHashMap<ValueId, calls::Call>,
    /// The parent of each environment that the graph makes.
    parents: FxHashMap<ValueId, ValueId>,
    /// The phis that choose among known functions.
    choices: FxHashMap<ValueId, Vec<Value>>,
    /// How each array that the graph makes began.
    literals: FxHashMap<ValueId, spread::Literal>,
    /// What is known of each BigInt that the graph computes.
    bigints: FxHashMap<ValueId, bigint::ShortBigInt>,
    /// The operand of each `typeof`.
    type_names: FxHashMap<ValueId, ValueId>,
    /// The enumerator that each key of a `for`-`in` came from.
    enumerators: FxHashMap<ValueId, ValueId>,
    livenesses: FxHashMap<u64, Rc<Liveness>>,

    places: Vec<Place>,
    roots: Vec<Value>,
    watchpoints: Vec<Watchpoint>,
    /// The bits of what `roots` and `watchpoints` hold.
    listed: FxHashSet<u64>,
}

/// Builds the graph of a hot function, from its bytecode and its feedback as they stand.
///
/// Collections must be paused until the result's roots are traced. `None` if the function is too large.
pub fn build(cx: &Context, request: &Request) -> Option<Built> {
    let _unrooted = cx.heap.pause();
    let code = request.closure.code();
    let body = code.existing_body().filter(|body| body.bytecode.instrs.len() <= MAX_OPTIMIZED_INSTRUCTIONS)?;
    cx.in_realm(code.realm(), || {
        let mut builder = GraphBuilder::new(cx, request, body);
        builder.report_lost_optimism();
        match request.osr {
            Some(frame) => builder.enter_at_loop(frame),
            None => builder.enter_at_start(),
        }
        builder.build_scope();
        let GraphBuilder { ir, places, roots, watchpoints, .. } = builder;
        Some(Built { graph: ir.finish(), places, roots, watchpoints })
    })
}

impl<'a> Scope<'a> {
    fn new(body: &'a Body, liveness: Rc<Liveness>, undefined: ValueId) -> Scope<'a> {
        Scope {
            code: body.code,
            body,
            history: &FunctionData::of(body).history,
            liveness,
            callee: undefined,
            new_target: undefined,
            arguments: FrameArguments::Unused,
            registers: vec![undefined; body.bytecode.register_count.into()],
            callee_guards: vec![CalleeGuard::None; body.bytecode.register_count.into()],
            index: 0,
            place: 0,
            eager_state: None,
            pending: OrderedMap::default(),
            loops: Vec::new(),
            returns: Vec::new(),
            throws: Vec::new(),
            caller: None,
            outer_throw: OnThrow::Propagate,
            plan: Some(plan::ROOT),
            scale: 1.0 / body.calls.get().max(1) as f32,
        }
    }
}

impl<'a> GraphBuilder<'a> {
    fn new(cx: &'a Context, request: &'a Request<'a>, body: &'a Body) -> GraphBuilder<'a> {
        let mut ir = Builder::new();
        let undefined = ir.constant(surmise_optimizer::Constant::Undefined);
        let scope = Scope::new(body, Rc::new(Liveness::new(&body.bytecode)), undefined);
        let optimism = request.optimism & scope.history.optimism();
        GraphBuilder {
            cx,
            request,
            root: scope.history,
            optimism,
            nowhere: ir.new_block(),
            ir,
            scope,
            stack: vec![body.code],
            plan: plan::InliningPlan::new(body, request.osr.map(|frame| frame.index()), request.rivals),
            is_reachable: true,
            frequency: 1.0,
            hints: Hints::new(),
            callee_guard: CalleeGuard::None,
            deferred_parts: None,
            closures: FxHashMap::default(),
            bound_calls: FxHashMap::default(),
            parents: FxHashMap::default(),
            choices: FxHashMap::default(),
            literals: FxHashMap::default(),
            bigints: FxHashMap::default(),
            type_names: FxHashMap::default(),
            enumerators: FxHashMap::default(),
            livenesses: FxHashMap::default(),
            places: Vec::new(),
            roots: Vec::new(),
            watchpoints: Vec::new(),
            listed: FxHashSet::default(),
        }
    }

    fn has(&self, feature: Features) -> bool {
        self.request.features.contains(feature)
    }

    #[inline]
    fn get(&self, register: Reg) -> ValueId {
        self.scope.registers[register.index()]
    }

    fn range(&self, first: Reg, count: u16) -> Vec<ValueId> {
        self.scope.registers[first.index()..][..count.into()].to_vec()
    }

    #[inline]
    fn emit(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        self.ir.emit(op, args)
    }

    fn machine(&mut self, op: MachineOp, args: &[ValueId]) -> ValueId {
        let name = self.ir.intern_name(op.name());
        self.emit(Op::Machine { name, rep: op.result() }, args)
    }

    fn move_to(&mut self, index: u32) {
        let place = self.places.len() as u32;
        self.places.push(Place { code: self.scope.code, index, caller: self.scope.caller.map(|(place, _)| place) });
        (self.scope.index, self.scope.place, self.scope.eager_state) = (index, place, None);
        self.ir.origin = Origin(place);
    }

    /// Reports a decision about the current instruction.
    fn remark(&self, code: RemarkCode, complete: impl FnOnce(Remark) -> Remark) {
        self.cx.remark(|| complete(self.blank_remark(code)));
    }

    #[inline(never)]
    fn blank_remark(&self, code: RemarkCode) -> Remark {
        let chain = std::iter::successors(Some(self.places[self.scope.place as usize]), |place| {
            Some(self.places[place.caller? as usize])
        });
        let mut positions: Vec<_> =
            chain.map(|place| place.code.position(place.code.bytecode().positions[place.index as usize])).collect();
        Remark::new(code, positions.remove(0), "").with_inlining_stack(positions)
    }

    fn note(&self, code: RemarkCode, message: impl FnOnce() -> String) {
        self.remark(code, |mut remark| {
            remark.message = message();
            remark
        });
    }

    fn report_lost_optimism(&self) {
        let code = self.scope.code;
        for (optimism, remark) in Optimism::NAMED.into_iter().filter(|&(optimism, _)| !self.optimism.contains(optimism))
        {
            self.cx.remark(|| {
                let reasons =
                    crate::speculation::Reason::ALL.into_iter().filter(|reason| reason.optimism() == optimism);
                let count: u32 = reasons.map(|reason| self.root.count(reason)).sum();
                let cause = match self.request.optimism.contains(optimism) {
                    true => format!("it was lost after {count} deoptimizations"),
                    false => "it is switched off".to_owned(),
                };
                let message = format!("compiled without {remark}: {cause}");
                Remark::new(remark, code.position(code.template().range.start), message)
                    .with_field("deoptimizations", count)
            });
        }
    }
}
