//! An optimizing compilation from start to end: building its graph, handing that to the passes, and installing the result
//! if all that it assumed still holds.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;
use std::time::Instant;

use rustc_hash::FxHashMap;
use surmise_vm::interpreter::FrameRef;
use surmise_vm::{Context, ShapeId};

use super::job::{Job, Outcome, Product};
use super::optimized::Compilation;
use super::threads::Worker;
use super::{Engine, Optimized, Replay, helpers};
use crate::builder::{self, Built, Request};
use crate::function::FunctionData;
use crate::speculation::Reason;

/// A graph that waits long in the queue is built on stale feedback.
const MAX_PENDING: usize = 4;
/// The native stack that the builder may need, and that the passes may.
const BUILDER_STACK: usize = 128 << 10;
const PASSES_STACK: usize = 1 << 20;

/// The compilations that have begun and are not yet installed.
#[derive(Default)]
pub(super) struct Queue {
    compilations: RefCell<FxHashMap<u32, Compilation>>,
    pub begun: Cell<u32>,
    worker: RefCell<Option<Worker>>,
}

impl Queue {
    pub fn compilations(&self) -> Ref<'_, FxHashMap<u32, Compilation>> {
        self.compilations.borrow()
    }

    /// Forgets the compilations that stayed behind in a `fork`, so that they are begun again.
    fn recover_from_fork(&self) {
        let Some(lost) = self.worker.borrow_mut().take_if(|worker| worker.is_lost()) else { return };
        // A thread may have been in the midst of using its desk.
        std::mem::forget(lost);
        for compilation in self.compilations.take().into_values() {
            compilation.data().heat.is_compiling.set(false);
        }
    }

    /// Gives the outcome if it `waits` for that, or if there is no thread to run the job.
    fn submit(&self, cx: &Context, job: Job, waits: bool) -> Option<Outcome> {
        let mut worker = self.worker.borrow_mut();
        let worker = worker.get_or_insert_with(Worker::new);
        match worker.submit(job) {
            None => waits.then(|| worker.wait_for_outcome()),
            Some(job) if stack_left(cx) >= PASSES_STACK => Some(job.run()),
            Some(job) => Some((job.number, None)),
        }
    }

    pub fn shut_down(&self) {
        self.recover_from_fork();
        if let Some(worker) = self.worker.take() {
            worker.stop();
        }
    }
}

pub(super) fn stack_left(cx: &Context) -> usize {
    let marker = 0_u8;
    (std::ptr::from_ref(std::hint::black_box(&marker)) as usize).saturating_sub(cx.native_stack_limit())
}

impl Engine {
    /// Begins to compile the function of `frame`: for calls, or for entry at the loop header that the frame stands on. It does
    /// nothing if this is a bad moment.
    pub(super) fn optimize(&self, cx: &Context, frame: FrameRef, at_loop: bool) {
        self.queue.recover_from_fork();
        if self.queue.compilations().len() >= MAX_PENDING || stack_left(cx) < BUILDER_STACK {
            return;
        }
        let heat = &FunctionData::of(frame.body()).heat;
        let Some(job) = self.prepare(cx, frame, at_loop) else { return heat.give_up(at_loop) };
        heat.is_compiling.set(true);
        let waits = self.options.mode.waits_for_compiler();
        let in_place = waits && stack_left(cx) >= PASSES_STACK;
        let outcome = if in_place { Some(job.run()) } else { self.queue.submit(cx, job, waits) };
        if let Some(outcome) = outcome {
            self.finish(cx, outcome);
        }
    }

    fn prepare(&self, cx: &Context, frame: FrameRef, at_loop: bool) -> Option<Job> {
        let (start, options, function) = (Instant::now(), &self.options, frame.callee.code());
        let _optimizing = cx.begin_chore(surmise_vm::Chore::Optimizing);
        let helpers = helpers::helpers(cx, self.machine(cx)?);
        let dump_ir = options.dump_ir && options.dumps(function);
        let request = Request {
            closure: frame.callee,
            osr: at_loop.then_some(frame),
            features: options.features(),
            rivals: self.registry.optimized_count.get(),
            optimism: options.optimism(),
            shape_names: (dump_ir || cx.is_listening()).then_some(&self.shape_names),
        };
        let _unrooted = cx.heap.pause();
        let Built { graph, places, roots, watchpoints } = builder::build(cx, &request)?;
        let number = self.queue.begun.replace(self.queue.begun.get() + 1);
        let compilation = Compilation::new(cx, function, at_loop.then(|| frame.index()), places, roots, watchpoints);
        let mut passes = options.passes();
        self.queue.compilations.borrow_mut().insert(number, compilation);
        passes.remarks = cx.is_listening();
        passes.check_tables = dump_ir;
        Some(Job {
            number,
            graph,
            passes,
            helpers,
            force_deopt: options.force_deopt,
            dump_ir,
            is_replayable: cx.observer().is_some(),
            build_time: start.elapsed(),
        })
    }

    /// Installs whatever the worker has completed.
    pub(super) fn collect_finished(&self, cx: &Context) {
        let is_worth_asking = || self.queue.worker.borrow().as_ref().is_some_and(Worker::is_worth_asking);
        if self.queue.compilations().is_empty() || !is_worth_asking() {
            return;
        }
        self.queue.recover_from_fork();
        let next = || self.queue.worker.borrow().as_ref()?.take_outcome();
        while !self.queue.compilations().is_empty()
            && let Some(outcome) = next()
        {
            self.finish(cx, outcome);
        }
    }

    fn finish(&self, cx: &Context, (number, product): Outcome) {
        let _unrooted = cx.heap.pause();
        let mut compilation = self.queue.compilations.borrow_mut().remove(&number).expect("each job has a compilation");
        let function = compilation.function;
        let body = function.existing_body().expect("a compiled function has run");
        let data = FunctionData::of(body);
        data.heat.is_compiling.set(false);
        let code = product.as_ref().zip(self.machine(cx));
        let code = code.and_then(|(product, machine)| machine.memory.install(&product.compiled.code).ok());
        let (Some(product), Some(code)) = (product, code) else {
            return data.heat.give_up(compilation.header.is_some());
        };
        if !watch_assumptions(cx, &mut compilation, &product) {
            data.history.record(Reason::AssumptionInvalidated, self.options.deopts_to_disable());
            return self.cool_down(body);
        }
        self.announce(cx, number, &compilation, &product, &code);
        let Product { compiled, expected_shapes, countdowns, report, replay_input, .. } = product;
        let (call_sites, exits, is_valid) = (compiled.call_sites, compiled.exits, Cell::new(true));
        let origins = if cx.observer().is_some() { compiled.origins } else { Default::default() };
        if let Some((graph, machine)) = replay_input.zip(self.machine(cx)) {
            let (passes, helpers) = (self.options.passes(), helpers::helpers(cx, machine));
            data.replay
                .replace(Some(Replay::new(graph, passes, helpers, &compilation.places, report.decisions).into()));
        }
        let code = Rc::new(Optimized {
            number,
            compilation,
            code,
            call_sites,
            exits,
            losses: Default::default(),
            origins,
            expected_shapes,
            countdowns,
            is_valid,
            // Guards that are made to fail leave the code without discarding it.
            summary: if self.options.force_deopt.is_some() { Err("forced exits".to_owned()) } else { report.summary },
            summary_watch: Cell::new(None),
            finished_in_call: Cell::new(None),
        });
        self.registry.add(cx, code.clone());
        data.optimized.borrow_mut().push(code);
        data.heat.forget_loop();
        self.choose_entry(body);
    }
}

/// Adds the watchpoints of the shapes that the passes took to be stable, and tells whether all of them hold.
fn watch_assumptions(cx: &Context, compilation: &mut Compilation, product: &Product) -> bool {
    let stable = product.report.stable_shapes.iter().map(|shape| cx.shape(ShapeId(shape.0))?.watch_stability(cx));
    let Some(stable) = stable.collect::<Option<Vec<_>>>() else { return false };
    stable.into_iter().for_each(|watchpoint| compilation.watchpoints.push(cx, watchpoint));
    compilation.watchpoints.borrow().iter().all(|watchpoint| watchpoint.holds())
}
