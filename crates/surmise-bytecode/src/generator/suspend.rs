//! `yield` and `await`, on the protocol of [`crate::coroutine`].
//!
//! Which registers to save is known only when the whole function has been generated. Until then a suspension is two
//! instructions that do nothing, and so let liveness flow through. [`Expansion`] replaces the first with the saves and
//! a return, and the second with the restores.
//!
//! A jump from the prologue straight into a loop would make control flow irreducible. So each dispatch goes no further
//! than the next loop header, where another dispatch carries on.

use rustc_hash::FxHashMap;
use surmise_syntax::ast::Expr;

use super::Generator;
use super::draft::{Draft, runtime};
use super::spill::{Spills, get_slot, set_slot};
use crate::coroutine::{
    FIRST_REGISTER_SLOT, MODE_SLOT, PROMISE_SLOT, RESUME_POINT_SLOT, ResumeMode, SENT_SLOT, STATUS_SLOT, Status,
};
use crate::{
    BranchSite, CompareOp, Fill, FunctionFlags, Instr, Liveness, Loop, PointKind, Reg, RuntimeOp, SwitchId,
    SwitchTable, Target, Test,
};

/// Resume points are numbered from one.
const NOT_RESUMING: i32 = 0;

pub(super) struct Coroutine {
    state: Reg,
    /// The resume point that dispatches are heading for. It also serves as a scratch register while suspending.
    point: Reg,
    /// The closure's environment, which the prologue reloads on every call.
    environment: Reg,
    /// The indices of the prologue's stand-ins for its dispatch and for the creation of the state.
    dispatch: u32,
    creation: u32,
    suspensions: Vec<Suspension>,
}

struct Suspension {
    /// The index of the first of its two stand-ins.
    index: u32,
    value: Reg,
    reason: Reason,
}

#[derive(Clone, Copy)]
enum Reason {
    /// Ends the first call, with the result of this operation or else with the state.
    Start(Option<RuntimeOp>),
    Status(Status),
    /// An async function that settles itself has subscribed to a value, and returns its promise.
    Subscribed,
}

fn stand_in(reg: Reg) -> Instr {
    Instr::Move { dst: reg, src: reg }
}

impl Coroutine {
    /// A coroutine spills to its state.
    pub fn spills(&self, draft: &Draft, register_count: u16) -> Spills {
        let pinned = [self.environment, self.state, self.point];
        Spills::choose(draft, register_count, &pinned, &self.resumptions(), self.state, FIRST_REGISTER_SLOT)
    }

    pub fn positions(&self, draft: &Draft) -> Box<[u32]> {
        self.suspensions.iter().map(|suspension| draft.positions[suspension.index as usize]).collect()
    }

    /// The index of each suspension's second stand-in.
    fn resumptions(&self) -> Vec<u32> {
        self.suspensions.iter().map(|suspension| suspension.index + 1).collect()
    }

    fn set_int(&self, slot: u32, value: i32) -> [Instr; 2] {
        [Instr::LoadInt { dst: self.point, value }, set_slot(self.state, slot, self.point)]
    }
}

impl Generator<'_> {
    pub(super) fn is_async(&self) -> bool {
        self.job.flags.contains(FunctionFlags::ASYNC)
    }

    pub(super) fn is_generator(&self) -> bool {
        self.job.flags.contains(FunctionFlags::GENERATOR)
    }

    /// Whether this is an async function that [needs no driver](crate::coroutine) but to resume it.
    pub(super) fn settles_itself(&self) -> bool {
        self.is_async() && !self.is_generator() && !self.is_for_debugger()
    }

    /// Runs the body of such a function, and settles the promise with what that returns or throws.
    pub(super) fn settling(&mut self, body: impl FnOnce(&mut Self)) {
        let point = self.draft.coroutine.as_ref().expect("an async function is a coroutine").point;
        self.emit(Instr::LoadInt { dst: point, value: NOT_RESUMING });
        let (state, value, handler) = (self.state(), self.temporary(), self.label());
        let settle = |this: &mut Self, is_rejection: bool| {
            let promise = this.produce(|dst| get_slot(dst, state, PROMISE_SLOT));
            this.emit(runtime(RuntimeOp::SettleAsync, promise, &[promise, value], is_rejection.into()));
            this.emit(Instr::Return { src: promise });
        };
        for (_, stub) in self.intercepting(value, None, |this| this.guarded(handler, body)) {
            self.bind(stub);
            settle(self, false);
        }
        self.catch(handler, value);
        settle(self, true);
    }

    /// Resumes if the call is a resumption, and otherwise makes the state.
    pub(super) fn coroutine_prologue(&mut self) {
        let state = self.produce(|dst| Instr::LoadNewTarget { dst });
        let point = self.temporary();
        let mut dispatch = 0;
        self.when(Test::Undefined, false, state, |this| {
            this.emit(get_slot(point, state, RESUME_POINT_SLOT));
            dispatch = this.here();
            this.emit(stand_in(point));
        });
        let creation = self.here();
        self.emit(stand_in(state));
        let environment = self.environments[0];
        self.draft.coroutine =
            Some(Coroutine { state, point, environment, dispatch, creation, suspensions: Vec::new() });
    }

    fn state(&self) -> Reg {
        self.draft.coroutine.as_ref().expect("only a coroutine suspends").state
    }

    fn suspend_for(&mut self, reason: Reason, value: Reg) {
        if matches!(reason, Reason::Status(_)) {
            self.point(PointKind::Suspend, self.position);
        }
        let (index, is_reachable) = (self.here(), self.is_reachable());
        if let Some(coroutine) = self.draft.coroutine.as_mut().filter(|_| is_reachable) {
            coroutine.suspensions.push(Suspension { index, value, reason });
        }
        self.emit(stand_in(value));
        self.emit(stand_in(self.state()));
        self.point(PointKind::Resume, self.position);
    }

    /// Ends the first call. What follows runs on the first resumption.
    pub(super) fn start_coroutine(&mut self, op: Option<RuntimeOp>) {
        self.suspend_for(Reason::Start(op), self.state());
    }

    /// Suspends, and on resumption loads the mode and the value that was sent.
    fn suspend(&mut self, status: Status, value: Reg, mode: Reg, sent: Reg) {
        self.suspend_for(Reason::Status(status), value);
        self.receive(mode, sent);
    }

    fn receive(&mut self, mode: Reg, sent: Reg) {
        self.emit(get_slot(mode, self.state(), MODE_SLOT));
        self.emit(get_slot(sent, self.state(), SENT_SLOT));
        self.emit(set_slot(self.state(), SENT_SLOT, mode));
    }

    /// Says that the next `Return` finishes the coroutine, if this is one.
    pub(super) fn mark_done(&mut self) {
        let instrs = self.draft.coroutine.as_ref().map(|coroutine| coroutine.set_int(STATUS_SLOT, Status::Done as i32));
        instrs.into_iter().flatten().for_each(|instr| self.emit(instr));
    }

    /// `dst` is written even if the await throws.
    pub(super) fn await_value(&mut self, dst: Reg, value: Reg) {
        self.with_temporaries(|this| {
            let mode = this.temporary();
            if this.settles_itself() {
                let promise = this.produce(|dst| Instr::LoadCallee { dst });
                this.emit(runtime(RuntimeOp::Await, promise, &[promise, this.state(), value], 0));
                this.suspend_for(Reason::Subscribed, promise);
                this.receive(mode, dst);
            } else {
                this.suspend(Status::Await, value, mode, dst);
            }
            this.when_int(mode, ResumeMode::Throw as i16, |this| this.emit(Instr::Throw { src: dst }));
        });
    }

    /// Acts on the mode with which a generator was resumed, leaving the value that was sent in `dst`.
    pub(super) fn obey_resumption(&mut self, dst: Reg) {
        self.with_temporaries(|this| {
            let (mode, resumed) = (this.temporary(), this.label());
            this.receive(mode, dst);
            this.jump_if_compare_int(CompareOp::StrictEqual, true, mode, ResumeMode::Next as i16, resumed);
            this.when_int(mode, ResumeMode::Throw as i16, |this| this.emit(Instr::Throw { src: dst }));
            this.await_if_async(dst);
            this.return_value(dst);
            this.bind(resumed);
        });
    }

    fn await_if_async(&mut self, reg: Reg) {
        if self.is_async() {
            self.await_value(reg, reg);
        }
    }

    pub(super) fn yield_value(&mut self, dst: Reg, argument: Option<&Expr>, position: u32) {
        let mut value = self.value_or_undefined(argument);
        self.position = position;
        if self.is_async() {
            self.await_value(dst, value);
            value = dst;
        }
        self.suspend_for(Reason::Status(Status::Yield), value);
        self.obey_resumption(dst);
    }

    /// `yield*`: passes each resumption on to an inner iterator, until that is done.
    pub(super) fn yield_each(&mut self, dst: Reg, iterable: &Expr) {
        let iterator = self.temporary();
        self.value_into(iterable, iterator);
        let next = self.open_protocol(iterator, iterable.start..iterable.end, self.is_async());
        let mode = self.produce(|dst| Instr::LoadInt { dst, value: ResumeMode::Next as i32 });
        let (sent, method, result) = (self.undefined(), self.temporary(), self.temporary());
        let (finished, no_throw, no_return, end) = (self.label(), self.label(), self.label(), self.label());
        self.repeat(|this| {
            this.copy(method, next);
            for (case, name, missing) in
                [(ResumeMode::Throw, "throw", no_throw), (ResumeMode::Return, "return", no_return)]
            {
                this.when_int(mode, case as i16, |this| {
                    this.get_property(method, iterator, name);
                    this.jump_if(Test::Nullish, true, method, missing);
                });
            }
            this.call_method(result, method, iterator, Some(sent));
            this.await_if_async(result);
            this.jump_if_result_is_done(result, finished);
            if !this.is_async() {
                return this.suspend(Status::YieldResult, result, mode, sent);
            }
            this.get_property(result, result, "value");
            this.suspend(Status::Yield, result, mode, sent);
            // The value to return is awaited first, and a rejection turns the return into a throw.
            this.when_int(mode, ResumeMode::Return as i16, |this| {
                let outcome = this.temporary();
                this.suspend(Status::Await, sent, outcome, sent);
                this.when_int(outcome, ResumeMode::Throw as i16, |this| this.copy(mode, outcome));
            });
        });

        self.bind(no_throw);
        self.close_protocol(iterator, self.is_async());
        self.throw_type_error("The iterator does not provide a 'throw' method");

        self.bind(no_return);
        self.await_if_async(sent);
        self.return_value(sent);

        self.bind(finished);
        self.get_property(dst, result, "value");
        self.jump_if_compare_int(CompareOp::StrictEqual, false, mode, ResumeMode::Return as i16, end);
        self.return_value(dst);
        self.bind(end);
    }
}

/// What replaces each stand-in of a coroutine, and each loop header that needs a dispatch.
pub(super) struct Expansion(FxHashMap<u32, Vec<Instr>>);

impl Expansion {
    /// The draft's labels must be resolved. Its switch tables gain the dispatches.
    pub fn new(coroutine: Coroutine, draft: &mut Draft, register_count: u16, spills: &Spills) -> Self {
        let Coroutine { state, point, environment, ref suspensions, .. } = coroutine;
        let resumptions = coroutine.resumptions();
        let liveness =
            Liveness::sparse(&draft.instrs, &draft.switch_tables, &draft.handlers, register_count, &resumptions);
        let mut this = Self(FxHashMap::default());

        // Working from the innermost loop outward, `routes` says how code outside the loops seen so far reaches a point.
        let mut routes: Vec<Target> = resumptions.iter().copied().map(Target).collect();
        let loops = (0..).zip(&draft.instrs).filter_map(|(back, instr)| match instr {
            Instr::LoopBack { target } => Some(Loop { header: target.0, back }),
            _ => None,
        });
        let mut dispatch = |first: usize, targets: &[Target]| {
            let table =
                SwitchTable { first_case: first as i32 + 1, targets: targets.into(), first_site: BranchSite(0) };
            draft.switch_tables.push(table);
            Instr::Switch { src: point, table: SwitchId(draft.switch_tables.len() as u32 - 1) }
        };
        for Loop { header, back } in loops {
            let [first, end] = [header, back].map(|bound| resumptions.partition_point(|&index| index < bound));
            if first < end {
                this.0.insert(header, vec![Instr::LoopHeader, dispatch(first, &routes[first..end])]);
                routes[first..end].fill(Target(header));
            }
        }
        this.0.insert(coroutine.dispatch, vec![dispatch(0, &routes)]);

        let mut slots = spills.end;
        for ((number, suspension), route) in (1..).zip(suspensions).zip(routes) {
            let resumption = suspension.index + 1;
            let live = liveness.before(resumption).iter().filter(|reg| ![state, point, environment].contains(reg));
            let (mut saves, mut restores): (Vec<_>, Vec<_>) = (spills.end..)
                .zip(live.filter(|&reg| spills.slot(reg).is_none()))
                .map(|(slot, reg)| (set_slot(state, slot, reg), get_slot(reg, state, slot)))
                .unzip();
            let used = spills.end..spills.end + saves.len() as u32;
            slots = slots.max(used.end);
            saves.extend(coroutine.set_int(RESUME_POINT_SLOT, number));
            match suspension.reason {
                Reason::Status(status) => saves.extend(coroutine.set_int(STATUS_SLOT, status as i32)),
                Reason::Start(None) | Reason::Subscribed => {}
                Reason::Start(Some(op)) => {
                    saves.extend([Instr::LoadCallee { dst: point }, runtime(op, state, &[point, state], 0)]);
                }
            }
            saves.push(Instr::Return { src: suspension.value });
            // A later dispatch could mistake this number for its own only by coming round a loop.
            if route.0 != resumption || !used.is_empty() {
                restores.push(Instr::LoadInt { dst: point, value: NOT_RESUMING });
            }
            // A value left in the state would live for as long as the coroutine does.
            restores.extend(used.map(|slot| set_slot(state, slot, point)));
            this.0.extend([(suspension.index, saves), (resumption, restores)]);
        }
        let create = Instr::NewEnvironment { fill: Fill::Undefined, dst: state, parent: state, slots };
        this.0.insert(coroutine.creation, vec![create]);
        this
    }

    pub fn replacement(&self, index: u32) -> Option<&[Instr]> {
        self.0.get(&index).map(Vec::as_slice)
    }
}
