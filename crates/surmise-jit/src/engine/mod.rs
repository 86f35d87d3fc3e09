//! The part of the JIT that lives in a runtime, and answers the VM's hooks.
//!
//! ```text
//! tiering ──> compile ──>  (job)   ──> compile ──> registry <── invalidate <── a watchpoint fires
//!    ^        builds       optimizes    installs       │            ^
//!    └───────────── the interpreter <────────────── deoptimize ─────┘
//! ```
//!
//! All of it but the `job` runs on the runtime's own thread. That runs on the `threads` of the process.

mod aging;
mod baseline;
mod callee;
mod collect;
mod compile;
mod deoptimize;
mod helpers;
mod invalidate;
mod job;
mod optimized;
mod osr;
mod registry;
mod replay;
mod report;
pub(crate) mod threads;
mod tiering;

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use surmise_codegen::{CodeMemory, Frame, Trampolines};
use surmise_vm::interpreter::FrameRef;
use surmise_vm::{
    Closure, Context, Jit, JsResult, MachineFrame, Marker, StackFrame, Survivors, Trampoline, Value, Watchpoint, layout,
};

pub(crate) use aging::Age;
pub(crate) use helpers::not_callable;
pub(crate) use optimized::Optimized;
pub use replay::{Listing, Replay};
pub(crate) use tiering::Heat;

use crate::Options;

pub(crate) struct Engine {
    pub options: Options,
    pub registry: registry::Registry,
    /// `None` inside if the system refused it.
    machine: OnceCell<Option<Machine>>,
    queue: compile::Queue,
    /// Discarded code that frames may still return into.
    retired: RefCell<Vec<Rc<Optimized>>>,
    osr: osr::Relay,
    shape_names: crate::builder::ShapeNames,
}

/// What any generated code needs before it can run.
struct Machine {
    memory: CodeMemory,
    trampolines: Trampolines,
}

impl Engine {
    pub fn new(options: Options) -> Engine {
        Engine {
            options,
            registry: registry::Registry::default(),
            machine: OnceCell::new(),
            queue: compile::Queue::default(),
            retired: RefCell::default(),
            osr: osr::Relay::default(),
            shape_names: RefCell::default(),
        }
    }

    pub fn of(cx: &Context) -> &Engine {
        cx.jit().and_then(|jit| (jit as &dyn Any).downcast_ref()).expect("the runtime has this JIT")
    }

    fn machine(&self, cx: &Context) -> Option<&Machine> {
        let create = || {
            let memory = CodeMemory::new();
            let trampolines = Trampolines::new(&memory, layout::CONTEXT_EXIT_SP, deoptimize::on_exit).ok()?;
            // SAFETY: the entry trampoline has this signature, and lives as long as the runtime.
            unsafe { cx.set_trampoline(std::mem::transmute::<*const u8, Trampoline>(trampolines.entry())) };
            Some(Machine { memory, trampolines })
        };
        self.machine.get_or_init(create).as_ref()
    }

    /// Shows `visit` each frame of generated code, innermost first, until it says false. It must not change the registry.
    fn walk_all(
        &self,
        cx: &Context,
        mut visit: impl FnMut(Option<&Optimized>, &Frame<'_, &dyn registry::Resident>) -> bool,
    ) {
        let Some(Some(machine)) = self.machine.get() else { return };
        let residents = self.registry.residents();
        let lookup = |address| residents.find(address).map(|code| (&**code, code.code(), code.call_sites()));
        // SAFETY: the context is entered only through these trampolines, and the registry has all its code. The frames
        // do not outlive this call.
        let mut frames = unsafe { machine.trampolines.frames(cx.exit_sp.get(), lookup) };
        frames.all(|frame| visit((frame.owner as &dyn Any).downcast_ref(), &frame));
    }

    /// [`Engine::walk_all`] for the frames of optimized code.
    fn walk(&self, cx: &Context, mut visit: impl FnMut(&Optimized, &Frame<'_, &dyn registry::Resident>) -> bool) {
        self.walk_all(cx, |code, frame| code.is_none_or(|code| visit(code, frame)));
    }
}

impl Jit for Engine {
    fn first_budget(&self) -> i32 {
        self.initial_budget()
    }

    fn budget_spent(
        &self,
        cx: &Context,
        frame: FrameRef,
        at_loop: bool,
        is_interpreted: bool,
    ) -> Option<JsResult<Value>> {
        self.tier_up(cx, frame, at_loop, is_interpreted)
    }

    fn watchpoint_fired(&self, cx: &Context, watchpoint: Watchpoint) {
        self.invalidate(cx, watchpoint);
    }

    fn optimized_frames(&self, cx: &Context, visit: &mut dyn FnMut(StackFrame) -> bool) {
        self.walk(cx, |code, frame| {
            let places = code.compilation.inlining_chain(frame.site.origin);
            places
                .filter_map(|place| StackFrame::of_any_code(place.code, place.index, frame.stack_pointer(), true))
                .all(&mut *visit)
        });
    }

    fn optimized_callee(&self, cx: &Context, depth: usize) -> Option<Closure> {
        self.callee_at(cx, depth)
    }

    fn frames_at(&self, address: usize) -> Option<Vec<StackFrame>> {
        let residents = self.registry.residents();
        let resident = residents.find(address)?;
        Some(resident.frames_at(resident.code().offset_of(address)?))
    }

    fn machine_frames(&self, cx: &Context, clear_dead_slots: bool) -> Vec<MachineFrame> {
        self.describe_frames(cx, clear_dead_slots)
    }

    fn trace_roots(&self, cx: &Context, marker: &mut Marker) {
        self.trace_code_in_use(cx, marker);
    }

    fn discard_dead_code(&self, cx: &Context, survivors: Survivors) {
        self.shape_names.take();
        self.sweep(cx, survivors);
        self.age_code(cx);
    }

    fn shut_down(&self) {
        self.queue.shut_down();
    }
}
