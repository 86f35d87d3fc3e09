//! Calls and `new`: finding the targets, guarding them, and inlining or calling each.

use surmise_bytecode::Reg;
use surmise_optimizer::{Op, Rep, Type, ValueId};
use surmise_remarks::RemarkCode;
use surmise_vm::cache::{CallSite, Target};
use surmise_vm::{BoundFunction, Closure, Code, FastPath, Intrinsic, NativeFunction, Object, Value, layout};

use super::inlining::{Inlinee, kind_for};
use super::{CalleeGuard, GraphBuilder};
use crate::helpers;
use crate::speculation::{Optimism, Reason};

/// More targets than this are not all inlined.
const MAX_POLYMORPHISM: usize = 4;
/// At a site with more, a target needs this share of the calls.
const FREQUENT_SHARE: f32 = 0.25;
/// After this many new targets, a site keeps a call for the rest.
const MAX_GUARD_FAILURES: u32 = 3;
/// `call` and `apply` share their count of lost bets with the built-in that they lead to, which may lose two.
const MAX_FORWARDING_LOSSES: u32 = 3;

#[derive(Clone)]
pub(super) struct Call {
    pub callee: ValueId,
    pub this: ValueId,
    pub arguments: Vec<ValueId>,
    pub new_target: ValueId,
}

impl Call {
    pub fn new(callee: ValueId, this: ValueId, arguments: Vec<ValueId>, new_target: ValueId) -> Call {
        Call { callee, this, arguments, new_target }
    }
}

impl<'a> GraphBuilder<'a> {
    /// A call instruction, with the profile of its site.
    pub(super) fn call(&mut self, site: surmise_bytecode::CallSite, callee: Reg, call: Call) -> ValueId {
        self.call_known(call, Some(&self.scope.body.call_sites[site.index()]), self.scope.callee_guards[callee.index()])
    }

    pub(super) fn code_of(&self, callee: ValueId) -> Option<Code> {
        self.known(callee).and_then(Value::cast).map(Closure::code).or_else(|| Some(self.closures.get(&callee)?.0))
    }

    /// Uses what the graph knows of the callee, and failing that the site's profile.
    pub(super) fn call_known(&mut self, call: Call, site: Option<&'a CallSite>, callee_guard: CalleeGuard) -> ValueId {
        if let Some(mut inner) =
            self.bound_calls.get(&call.callee).filter(|inner| inner.new_target == call.new_target).cloned()
        {
            inner.arguments.extend(call.arguments);
            return self.call_known(inner, None, CalleeGuard::None);
        }
        if let Some(code) = self.code_of(call.callee) {
            let kind = kind_for(callee_guard);
            let Some(inlinee) = self.admit(code, kind, 1.0) else { return self.emit_call(&call, Some(code)) };
            self.report_inlined(
                kind,
                &[inlinee],
                if let CalleeGuard::Checks(checks) = callee_guard { checks } else { 0 },
            );
            return self.inline(inlinee, &call);
        }
        match (self.known(call.callee).and_then(Value::as_object), site) {
            (Some(function), _) if function.is_callable() => self.call_native(function, call, site, callee_guard),
            (_, Some(site)) => self.call_profiled(call, site, callee_guard),
            _ => self.call_unresolved(&call),
        }
    }

    fn call_unresolved(&mut self, call: &Call) -> ValueId {
        self.note(RemarkCode::UnresolvedTarget, || "neither the code nor the profile names a target".to_owned());
        self.emit_call(call, None)
    }

    /// A call that is not inlined. With the callee's `code`, it goes straight to that code's entry.
    pub(super) fn emit_call(&mut self, call: &Call, code: Option<Code>) -> ValueId {
        if let Some(code) = code {
            self.root(code);
        }
        let class = self
            .known(call.callee)
            .and_then(Value::as_object)
            .filter(|callee| callee.is_callable())
            .and_then(Object::class);
        let record = code.map(|code| Value::from(code).bits()).or(class.map(|class| std::ptr::from_ref(class) as u64));
        let entry = record.map(|record| record + layout::CODE_ENTRY as u64);
        if let Some((code, entry)) = code.zip(entry) {
            self.summarize_call(code, entry);
        }
        let operands = [&[call.callee, call.this, call.new_target], &call.arguments[..]].concat();
        self.call_op(|on_throw| Op::Call { entry, on_throw }, &operands, true)
    }

    fn call_native(
        &mut self,
        function: Object,
        mut call: Call,
        site: Option<&'a CallSite>,
        callee_guard: CalleeGuard,
    ) -> ValueId {
        let (undefined, cx) = (self.undefined(), self.cx);
        let is_call = call.new_target == undefined;
        if let Some(bound) =
            function.downcast::<BoundFunction>().filter(|bound| is_call && bound.target.class().is_none())
        {
            let mut arguments: Vec<_> = bound.arguments.iter().map(|argument| self.constant(argument)).collect();
            arguments.append(&mut call.arguments);
            let call = Call::new(self.constant(bound.target), self.constant(bound.this), arguments, undefined);
            return self.call_known(call, None, callee_guard);
        }
        let Some(native) = function.downcast::<NativeFunction>() else {
            self.note(RemarkCode::NoBody, || {
                "the target is a proxy or a bound built-in, and has no body to inline".to_owned()
            });
            return self.emit_call(&call, None);
        };
        let fast_path = if native.realm == cx.realm() { native.method.fast_path } else { FastPath::NONE };
        let forwarded = match (fast_path.intrinsic, call.arguments.get(1)) {
            (Some(Intrinsic::FunctionCall), _) => Some(call.arguments.get(1..).unwrap_or_default().to_vec()),
            (Some(Intrinsic::FunctionApply), Some(&list)) if !self.is(list, Type::NULLISH) => {
                self.values_of_array(list)
            }
            (Some(Intrinsic::FunctionApply), _) => Some(Vec::new()),
            _ => None,
        };
        if let Some(arguments) = forwarded.filter(|_| self.losses(Reason::WrongType) < MAX_FORWARDING_LOSSES) {
            self.check_type(call.this, Type::CALLABLE);
            let inner =
                Call::new(call.this, call.arguments.first().copied().unwrap_or(undefined), arguments, undefined);
            return self.call_known(inner, site.and_then(CallSite::forwarded), CalleeGuard::Watchpoint);
        }
        if let (Some(Intrinsic::ReflectApply), &[target, this, list]) = (fast_path.intrinsic, &call.arguments[..])
            && is_call
            && self.code_of(target).is_some()
            && let Some(arguments) = self.values_of_array(list)
        {
            return self.call_known(Call::new(target, this, arguments, undefined), None, callee_guard);
        }
        if let Some(result) = fast_path.intrinsic.and_then(|intrinsic| self.intrinsic(intrinsic, &call, site)) {
            return result;
        }
        self.call_past_intrinsic(&call, site)
    }

    /// Calls a known built-in by its form, if it has one, and else by its function.
    pub(super) fn call_past_intrinsic(&mut self, call: &Call, site: Option<&'a CallSite>) -> ValueId {
        let native = self.known(call.callee).and_then(Value::downcast::<NativeFunction>).expect("a known built-in");
        if native.realm == self.cx.realm()
            && let Some(form) = native.method.fast_path.form
            && let Some(result) = self.call_form(native, form, call, site)
        {
            return result;
        }
        self.note(RemarkCode::NativeFunction, || format!("{} is not written in JavaScript", native.method.name));
        self.emit_call(call, None)
    }

    fn call_profiled(&mut self, call: Call, site: &'a CallSite, callee_guard: CalleeGuard) -> ValueId {
        let mut targets = site.targets();
        let total = targets.iter().map(|target| target.count as f32).sum::<f32>() + site.unlisted() as f32;
        let choices = self.choices.get(&call.callee).cloned().filter(|choices| choices.len() <= MAX_POLYMORPHISM);
        if let Some(choices) = &choices {
            let count_of =
                |callee| targets.iter().find(|target| target.callee == callee).map_or(1, |target| target.count);
            targets = choices
                .iter()
                .map(|&callee| Target { callee, code: callee.cast().map(Closure::code), count: count_of(callee) })
                .collect();
        } else if targets.is_empty() {
            return self.leave_out().unwrap_or_else(|| self.call_unresolved(&call));
        }
        let is_complete = choices.is_some()
            || site.unlisted() == 0
                && targets.len() <= MAX_POLYMORPHISM
                && self.may_speculate()
                && self.losses(Reason::InliningGuardFailed) < MAX_GUARD_FAILURES;
        if let [Target { callee, code: None, .. }] = targets[..]
            && is_complete
        {
            return self.call_sole_native(callee, call, site);
        }
        let kind = match targets.len() {
            _ if !is_complete => RemarkCode::Megamorphic,
            1 => RemarkCode::TypeChecked,
            _ => RemarkCode::Polymorphic,
        };
        let share = |target: &Target| target.count as f32 / total.max(1.0);
        if !is_complete && share(&targets[0]) < FREQUENT_SHARE {
            self.note(RemarkCode::TooManyTargets, || {
                format!("the commonest target gets only {:.0}% of the calls", 100.0 * share(&targets[0]))
            });
            return self.emit_call(&call, None);
        }
        let contenders = targets.iter().filter(|target| is_complete || share(target) >= FREQUENT_SHARE);
        let admitted: Vec<_> =
            contenders.filter_map(|target| Some((*target, self.admit(target.code?, kind, share(target))?))).collect();
        if admitted.is_empty() {
            if targets.iter().all(|target| target.code.is_none()) {
                self.note(RemarkCode::NativeFunction, || "no target is written in JavaScript".to_owned());
            }
            return self.emit_call(&call, None);
        }
        let covers_all = is_complete && admitted.len() == targets.len();
        let checks =
            if let (Some(_), CalleeGuard::Checks(checks)) = (&choices, callee_guard) { checks } else { admitted.len() };
        let inlinees: Vec<_> = admitted.iter().map(|&(_, inlinee)| inlinee).collect();
        self.report_inlined(if covers_all { kind } else { RemarkCode::Megamorphic }, &inlinees, checks);
        self.dispatch_targets(&call, &admitted, (covers_all, choices.is_some()), total)
    }

    /// A guard pays only if knowing the built-in saves the call.
    fn call_sole_native(&mut self, callee: Value, call: Call, site: &'a CallSite) -> ValueId {
        let unwraps =
            callee.downcast::<BoundFunction>().is_some() && self.optimism.contains(Optimism::TYPE_CHECKED_INLINING);
        if !callee.fast_path().exists() && !unwraps {
            match callee.downcast::<NativeFunction>() {
                Some(native) => self.note(RemarkCode::NativeFunction, || {
                    format!("{} is not written in JavaScript", native.method.name)
                }),
                None => self.note(RemarkCode::NoBody, || "the target has no body to inline".to_owned()),
            }
            return self.emit_call(&call, None);
        }
        let known = self.check_value(call.callee, callee, Reason::InliningGuardFailed);
        let new_target = if call.new_target == call.callee { known } else { call.new_target };
        self.call_known(Call { callee: known, new_target, ..call }, Some(site), CalleeGuard::Checks(1))
    }

    fn dispatch_targets(
        &mut self,
        call: &Call,
        targets: &[(Target, Inlinee<'a>)],
        (covers_all, is_proved): (bool, bool),
        total: f32,
    ) -> ValueId {
        let (mut results, mut remaining) = (Vec::new(), total.max(1.0));
        // A value that is no function must reach the real call, which throws.
        let tests_code = targets.iter().any(|(target, _)| target.callee.is_hole());
        let mut uncallable = None;
        if tests_code && covers_all {
            self.check(Op::CheckType { ty: Type::CALLABLE }, &[call.callee], Reason::InliningGuardFailed);
        } else if tests_code {
            let is_callable = self.test_type(call.callee, Type::CALLABLE);
            uncallable = self.fork(is_callable, 0.9999);
        }
        for (position, &(target, inlinee)) in targets.iter().enumerate() {
            let (actual, expected) = match (target.callee.present(), target.code) {
                (None, Some(code)) => (self.load_fixed(call.callee, layout::CLOSURE_CODE), self.constant(code)),
                _ => (call.callee, self.constant(target.callee)),
            };
            let mut next = None;
            if !covers_all || position + 1 < targets.len() {
                let matches = self.emit(Op::WordEqual, &[actual, expected]);
                next = self.fork(matches, (target.count as f32 / remaining).clamp(0.05, 0.95));
                remaining = (remaining - target.count as f32).max(1.0);
            } else if !is_proved {
                self.check(Op::CheckValue, &[actual, expected], Reason::InliningGuardFailed);
            }
            let callee = if target.callee.is_hole() { call.callee } else { expected };
            let result = self.inline(inlinee, &Call { callee, ..call.clone() });
            self.finish_arm(&mut results, result);
            self.resume(next);
        }
        let rest = self.take_arm().into_iter().chain(uncallable).collect();
        self.join_arms(rest);
        if self.is_reachable {
            let result = self.emit_call(call, None);
            self.finish_arm(&mut results, result);
        }
        self.join(results)
    }

    /// The receiver of a `new`: an object, or the hole if the constructor makes its own.
    pub(super) fn create_this(&mut self, id: surmise_bytecode::CallSite, callee: Reg, new_target: Reg) -> ValueId {
        let (cx, body) = (self.cx, self.scope.body);
        let site = &body.call_sites[id.index()];
        let may_guard =
            self.optimism.contains(Optimism::TYPE_CHECKED_INLINING) && self.losses(Reason::InliningGuardFailed) == 0;
        if self.known(self.get(callee)).is_none() {
            match site.targets()[..] {
                [] if self.may_leave_out_code() => return self.deoptimize(Reason::UnreachedCode),
                [only] if may_guard && !only.callee.is_hole() => {
                    self.check_value(self.get(callee), only.callee, Reason::InliningGuardFailed);
                    self.scope.callee_guards[callee.index()] = CalleeGuard::Checks(1);
                }
                _ => {}
            }
        }
        if let Some(function) = self.known(self.get(callee)).filter(|function| function.is_constructor(cx)) {
            if !function.cast().is_some_and(Closure::makes_own_receiver) {
                return self.constant(Value::HOLE);
            }
            let target = self.known(self.get(new_target)).or(site.sole_new_target().filter(|_| may_guard));
            if let Some(target) = target.and_then(Value::as_object)
                && let Some((root, watch)) = target.watch_instance_shape(cx)
                && self.assume(|| Some(watch))
            {
                self.check_value(self.get(new_target), target.into(), Reason::InliningGuardFailed);
                root.settle_size();
                return self.new_object(root, &[]);
            }
        }
        let operands = [self.address(body), self.ir.int32(id.0 as i32), self.get(callee), self.get(new_target)];
        self.call_runtime(helpers::create_this(), &operands)
    }

    pub(super) fn construct_result(&mut self, result: ValueId, this: ValueId) -> ValueId {
        // Only a constructor that was given a receiver may return something other than an object.
        let is_object =
            if self.is(this, Type::HOLE) { self.ir.int32(1) } else { self.test_type(result, Type::RECEIVER) };
        match self.ir.as_int32(is_object) {
            Some(0) => this,
            Some(_) => result,
            None => self.emit(Op::Select { rep: Rep::Tagged }, &[is_object, result, this]),
        }
    }
}
