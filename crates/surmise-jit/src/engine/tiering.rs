//! When to compile what.
//!
//! Lower tiers count a function's work down in [`Body::budget`], roughly in instructions. The budget is given out in
//! slices, and each one that runs out adds to the function's *heat*. A hot function is compiled for its next call. It is
//! compiled for entry in mid-loop only if one call goes on for long.

use std::cell::Cell;

use surmise_bytecode::Loop;
use surmise_vm::interpreter::FrameRef;
use surmise_vm::{Body, Context, JsResult, Value};

use super::Engine;
use super::threads::processor_count;
use crate::function::FunctionData;
use crate::{Mode, Tier};

/// No function is looked at before it has done this much.
const FIRST_SLICE: i32 = 150;
/// Short enough that finished compilations and frames that could move up are noticed soon.
const SLICE: i32 = 2_000;
/// For a function that will not be compiled again.
const LONG_SLICE: i32 = 1 << 18;
/// What a check counts for when the budget was zero.
const TICK: u32 = 16;

/// Enough to pay for the compilation, and for most sites to have the feedback that selects their templates.
const BASELINE_HEAT: u32 = 400;
const BASELINE_HEAT_PER_INSTRUCTION: u32 = 40;

const CALLS_TO_OPTIMIZE: u32 = 1_000;
/// Large functions cost more to compile, and so must do more to deserve it.
const HEAT_PER_INSTRUCTION: u32 = 60;
/// With one processor, the program waits while a function is compiled. That takes as long as it runs for this many times
/// the heat for its calls and for its size.
const ALONE_FACTORS: (u32, u32) = (8, 24);
/// The share of the threshold that one call must use up alone to be replaced in mid-loop.
const LOOP_SHARE: u32 = 4;
/// A function that makes no bets has no reason to lose its code. This bounds the harm if it does.
const MAX_DISCARDS: u32 = 200;
/// After its first loss of code a function needs half the heat, which doubles with this many further losses.
const DISCARDS_PER_DOUBLING: u32 = 4;
const MAX_DOUBLINGS: u32 = 6;
/// A function in a loop is compiled for its next call only if it has had more calls than this.
const FEW_CALLS: u32 = 2;
/// The length of a call is estimated after this many calls, and again each time they have grown by this factor.
const ESTIMATE_INTERVAL: u32 = 16;

/// At eager thresholds, a function waits for one more check for each run of this many instructions.
const EAGER_INSTRUCTIONS_PER_TICK: u32 = 256;
/// There, each loss of code but the first doubles the wait.
const MAX_EAGER_DOUBLINGS: u32 = 14;
/// There, a function with no more than this left to wait is looked at on every turn.
const EAGER_CLOSE_WATCH: u32 = 8 * TICK;

/// How much a function has run in the lower tiers.
#[derive(Default)]
pub(crate) struct Heat {
    /// Since the function's first call, or since it last lost code.
    total: Cell<u32>,
    /// Since its latest call, in the one nest of loops.
    in_loop: Cell<u32>,
    nest: Cell<Option<Loop>>,
    /// What the budget now running will be worth.
    slice: Cell<u32>,
    calls_at_last_check: Cell<u32>,
    calls_when_cold: Cell<u32>,
    discards: Cell<u32>,
    /// The instructions of a typical call, and the number of calls at which to estimate them again.
    call_length: Cell<(u32, u32)>,
    pub(crate) is_compiling: Cell<bool>,
    /// Whether compiling for calls has failed, and whether for loops.
    pub(crate) has_failed: [Cell<bool>; 2],
}

impl Heat {
    pub(super) fn give_up(&self, at_loop: bool) {
        self.has_failed[usize::from(at_loop)].set(true);
    }

    pub(super) fn forget_loop(&self) {
        self.in_loop.set(0);
    }

    fn may_compile(&self, at_loop: bool) -> bool {
        !self.has_failed[usize::from(at_loop)].get() && self.discards.get() < MAX_DISCARDS
    }

    /// The heat that pays for the function's size. A call adds only its entry cost, however far it runs, so a function
    /// whose calls run far needs less.
    fn for_size(&self, body: &Body, per_instruction: u32) -> u32 {
        let (size, calls) = (body.bytecode.instrs.len() as u32, body.calls.get());
        // A call of this many instructions is paid for by its entry cost.
        let covered = 2 * body.entry_cost as u32;
        let (mut length, next_estimate) = self.call_length.get();
        if size >= 2 * covered && calls >= next_estimate.max(ESTIMATE_INTERVAL) {
            length = call_length(body);
            self.call_length.set((length, calls.saturating_mul(ESTIMATE_INTERVAL)));
        }
        let undercount = (length / covered).max(1);
        size.saturating_mul(per_instruction) / undercount
    }

    fn add_slice(&self, body: &Body, header: Option<u32>) {
        if let Some(header) = header.filter(|&header| self.nest.get().is_none_or(|nest| !nest.contains(header))) {
            self.nest.set(body.bytecode.outermost_loop(header));
            self.forget_loop();
        }
        let is_same_call = self.calls_at_last_check.replace(body.calls.get()) == body.calls.get();
        self.total.set(self.total.get().saturating_add(self.slice.get()));
        self.in_loop.set(if is_same_call { self.in_loop.get().saturating_add(self.slice.get()) } else { 0 });
    }

    fn grant(&self, body: &Body, budget: i32) {
        body.budget.set(budget);
        self.slice.set((budget as u32).max(TICK));
    }
}

/// How many instructions a call runs on average, by the branch counts. A loop counts for one turn.
fn call_length(body: &Body) -> u32 {
    let instrs = &body.bytecode.instrs;
    let mut shares = vec![0.0_f32; instrs.len() + 1];
    shares[0] = 1.0;
    for (index, instr) in instrs.iter().enumerate() {
        let share = shares[index].min(1.0);
        shares[index] = share;
        if let Some(branch) = instr.as_branch() {
            let [stayed, jumped] = body.branches[branch.site.index()].each_ref().map(|count| count.get() as f32);
            let calls = body.calls.get() as f32;
            shares[index + 1] += stayed / calls;
            shares[branch.target.index()] += jumped / calls;
        } else if let Some(next) = instr.falls_through().then_some(index + 1).or(instr.target().map(|it| it.index())) {
            shares[next] += if next > index { share } else { 0.0 };
        }
    }
    shares.iter().sum::<f32>() as u32
}

impl Engine {
    fn is_eager(&self) -> bool {
        self.options.mode.is_eager()
    }

    fn may_optimize(&self, body: &Body) -> bool {
        self.options.tier == Tier::Optimizer && !body.code.template().never_optimize()
    }

    pub(super) fn initial_budget(&self) -> i32 {
        if self.is_eager() { 0 } else { FIRST_SLICE }
    }

    /// The heat at which a function is optimized. It rises with each loss of code, so that feedback can settle.
    fn threshold(&self, body: &Body, heat: &Heat) -> u32 {
        let (size, discards) = (body.bytecode.instrs.len() as u32, heat.discards.get());
        if self.is_eager() {
            let ticks = 1 + size / EAGER_INSTRUCTIONS_PER_TICK;
            let doublings = discards.saturating_sub(1).min(MAX_EAGER_DOUBLINGS);
            return (ticks * TICK).saturating_mul(1 << doublings);
        }
        let for_calls = body.entry_cost as u32 * CALLS_TO_OPTIMIZE;
        let for_size = heat.for_size(body, HEAT_PER_INSTRUCTION);
        let mut first = for_calls.saturating_add(for_size);
        // Counting the processors takes system calls, so it waits for a function that is hot.
        if self.options.mode == Mode::Background && heat.total.get() >= first / 2 && processor_count() == 1 {
            first = (for_calls * ALONE_FACTORS.0).saturating_add(for_size.saturating_mul(ALONE_FACTORS.1));
        }
        if discards == 0 {
            return first;
        }
        let doublings = (discards / DISCARDS_PER_DOUBLING).min(MAX_DOUBLINGS);
        (first / 2).saturating_mul(1 << doublings)
    }

    /// A frame has used up its function's budget, at its start or on a loop header. If it then runs in a higher tier, this
    /// gives its result.
    pub(super) fn tier_up(
        &self,
        cx: &Context,
        frame: FrameRef,
        at_loop: bool,
        is_interpreted: bool,
    ) -> Option<JsResult<Value>> {
        let body = frame.body();
        let data = FunctionData::of(body);
        self.machine(cx)?;
        self.collect_finished(cx);
        if data.age.is_dormant.take() {
            self.choose_entry(body);
        }
        let header = at_loop.then(|| frame.index());
        data.heat.add_slice(body, header);
        if self.heat_to_baseline(body, data) == Some(0) {
            self.compile_baseline(cx, body);
        }
        if self.may_optimize(body) && data.optimized_at(header).is_none() {
            self.consider_optimizing(cx, frame, data, at_loop);
        }
        if let Some(code) = data.optimized_at(header) {
            // The next call, or the first turn after leaving the code, deserves a look at once.
            data.heat.grant(body, 0);
            return Some(self.take_over(cx, frame, code));
        }
        let to_baseline = self.heat_to_baseline(body, data).map_or(i32::MAX, |left| left.min(SLICE as u32) as i32);
        data.heat.grant(body, self.next_budget(body, data, header).min(to_baseline));
        data.baseline().filter(|_| is_interpreted).map(|code| code.run(cx, frame))
    }

    /// How much more the function must run to get baseline code, if that is still to come.
    fn heat_to_baseline(&self, body: &Body, data: &FunctionData) -> Option<u32> {
        let threshold = BASELINE_HEAT.saturating_add(data.heat.for_size(body, BASELINE_HEAT_PER_INSTRUCTION));
        let left = if self.is_eager() { 0 } else { threshold.saturating_sub(data.heat.total.get()) };
        (self.options.tier >= Tier::Baseline && data.baseline.borrow().is_none()).then_some(left)
    }

    fn consider_optimizing(&self, cx: &Context, frame: FrameRef, data: &FunctionData, at_loop: bool) {
        let (body, heat) = (frame.body(), &data.heat);
        let threshold = self.threshold(body, heat);
        if heat.total.get() < threshold || heat.is_compiling.get() {
            return;
        }
        let is_called_often = body.calls.get().wrapping_sub(heat.calls_when_cold.get()) > FEW_CALLS;
        if at_loop && heat.in_loop.get() >= threshold / LOOP_SHARE && heat.may_compile(true) {
            self.optimize(cx, frame, true);
        } else if (!at_loop || is_called_often) && data.optimized_at(None).is_none() && heat.may_compile(false) {
            self.optimize(cx, frame, false);
        }
    }

    fn next_budget(&self, body: &Body, data: &FunctionData, header: Option<u32>) -> i32 {
        let heat = &data.heat;
        if !self.may_optimize(body) || !heat.may_compile(false) && !heat.may_compile(true) {
            return LONG_SLICE;
        }
        // Slices may keep ending on the wrong header of a nest. Look at every turn, to find the one that has code.
        let has_code_nearby = header.and(heat.nest.get()).is_some_and(|nest| {
            let is_nearby = |other| nest.contains(other);
            data.optimized.borrow().iter().any(|code| code.compilation.header.is_some_and(is_nearby))
        });
        let left = self.threshold(body, heat).saturating_sub(heat.total.get());
        match left {
            _ if has_code_nearby && heat.may_compile(true) && !heat.is_compiling.get() && left == 0 => 0,
            _ if self.is_eager() && left <= EAGER_CLOSE_WATCH => 0,
            0 => SLICE,
            _ => left.min(SLICE as u32) as i32,
        }
    }

    /// A function has lost code, and must grow hot again.
    pub(super) fn cool_down(&self, body: &Body) {
        let heat = &FunctionData::of(body).heat;
        heat.discards.set(heat.discards.get() + 1);
        self.forget_heat(body);
    }

    pub(super) fn forget_heat(&self, body: &Body) {
        let heat = &FunctionData::of(body).heat;
        heat.total.set(0);
        heat.calls_when_cold.set(body.calls.get());
        heat.forget_loop();
        heat.grant(body, 0);
        // The check that follows comes before anything has been learned.
        heat.slice.set(0);
    }

    /// Sends a function's calls to the best code that it has.
    pub(super) fn choose_entry(&self, body: &Body) {
        let data = FunctionData::of(body);
        let optimized = data.optimized_at(None).filter(|_| !data.age.is_dormant.get());
        let entry = optimized.map(|code| code.entry()).or_else(|| Some(data.baseline()?.entry()));
        // SAFETY: the code was compiled from this function, which owns it until this is called again.
        unsafe { body.code.set_entry(entry) };
    }
}
