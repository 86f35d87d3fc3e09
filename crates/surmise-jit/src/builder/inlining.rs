//! Whether a callee may be inlined, the remark either way, and the inlining itself.

use std::rc::Rc;

use surmise_bytecode::Liveness;
use surmise_optimizer::ValueId;
use surmise_remarks::RemarkCode;
use surmise_vm::{Body, Code, Value};

use super::calls::Call;
use super::plan::{self, NodeId};
use super::{CalleeGuard, Features, FrameArguments, GraphBuilder, Scope};
use crate::function::FunctionData;
use crate::speculation::Optimism;

/// How often a function may stand in one chain of inlined calls.
const MAX_RECURSION: usize = 2;

/// A callee that has been admitted.
#[derive(Clone, Copy)]
pub(super) struct Inlinee<'a> {
    body: &'a Body,
    node: Option<NodeId>,
}

/// The kind of inlining, which is also the code of its remark.
pub(super) fn kind_for(callee_guard: CalleeGuard) -> RemarkCode {
    match callee_guard {
        CalleeGuard::None => RemarkCode::Exact,
        CalleeGuard::Watchpoint => RemarkCode::Assumption,
        CalleeGuard::Checks(1) => RemarkCode::TypeChecked,
        CalleeGuard::Checks(_) => RemarkCode::Polymorphic,
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl<'a> GraphBuilder<'a> {
    fn allows(&self, kind: RemarkCode) -> bool {
        let (feature, is_guarded) = match kind {
            RemarkCode::Exact => (Features::EXACT_INLINING, false),
            RemarkCode::Assumption => (Features::ASSUMPTION_INLINING, false),
            RemarkCode::TypeChecked => (Features::MONOMORPHIC_INLINING, true),
            RemarkCode::Polymorphic => (Features::POLYMORPHIC_INLINING, true),
            _ => (Features::MEGAMORPHIC_INLINING, true),
        };
        self.has(feature) && (!is_guarded || self.optimism.contains(Optimism::TYPE_CHECKED_INLINING))
    }

    /// Decides about one target that gets this `share` of the site's calls, and reports a refusal.
    pub(super) fn admit(&mut self, code: Code, kind: RemarkCode, share: f32) -> Option<Inlinee<'a>> {
        // SAFETY: collections are paused while the graph is built.
        let body = unsafe { code.existing_body_unbound() }.filter(|body| body.calls.get() > 0);
        let size = body.map_or(0, |body| self.plan.size_of(body));
        let frequency = self.frequency * share;
        let lacking = body.map_or(Optimism::empty(), |body| self.optimism - FunctionData::of(body).history.optimism());
        let refusal = match body {
            _ if code.template().never_inline() => RemarkCode::MarkedNeverInline,
            _ if code.realm() != self.cx.realm() => RemarkCode::NoBody,
            None => RemarkCode::CalleeNeverRan,
            _ if !self.allows(kind) => RemarkCode::OptimismDisabled,
            _ if !lacking.is_empty() => RemarkCode::CalleeLessOptimistic,
            _ if self.stack.iter().filter(|&&outer| outer == code).count() >= MAX_RECURSION => {
                RemarkCode::RecursionDepth
            }
            _ if size > plan::MAX_CALLEE_SIZE => RemarkCode::TooLarge,
            _ if self.stack.len() > plan::MAX_DEPTH + 1 => RemarkCode::OverBudget,
            Some(body) => match self.plan.admit(self.scope.plan, self.scope.index, body, frequency) {
                Some(node) => return Some(Inlinee { body, node }),
                None => RemarkCode::OverBudget,
            },
        };
        self.remark(refusal, |mut remark| {
            let reason = match refusal {
                RemarkCode::MarkedNeverInline => "it is marked \"never inline\"".to_owned(),
                RemarkCode::NoBody => "it belongs to another realm".to_owned(),
                RemarkCode::CalleeNeverRan => "it has never run".to_owned(),
                RemarkCode::OptimismDisabled => format!("{kind} inlining is switched off, or has been lost"),
                RemarkCode::CalleeLessOptimistic => {
                    let lost = Optimism::NAMED.into_iter().filter(|&(optimism, _)| lacking.contains(optimism));
                    format!("it has lost {}", lost.map(|(_, code)| code.name()).collect::<Vec<_>>().join(" and "))
                }
                RemarkCode::RecursionDepth => format!("it already stands {MAX_RECURSION} times in this chain of calls"),
                RemarkCode::TooLarge => format!("its {size} instructions are over the limit of {}", plan::MAX_CALLEE_SIZE),
                _ => format!(
                    "its {size} instructions, called {frequency:.2} times for each entry, lost to better candidates ({} of {} spent)",
                    self.plan.spent,
                    self.plan.budget
                ),
            };
            remark.message = format!("did not inline {}: {reason}", code.name());
            let budget = if refusal == RemarkCode::TooLarge { plan::MAX_CALLEE_SIZE } else { self.plan.budget };
            let remark = remark.with_field("callee", code.name()).with_field("size", size).with_field("budget", budget);
            remark.with_related("callee", code.position(code.template().range.start))
        });
        None
    }

    pub(super) fn report_inlined(&mut self, kind: RemarkCode, inlinees: &[Inlinee], checks: usize) {
        if !self.cx.is_listening() {
            return;
        }
        let sizes: Vec<_> = inlinees.iter().map(|inlinee| self.plan.size_of(inlinee.body)).collect();
        let names: Vec<_> = inlinees.iter().map(|inlinee| inlinee.body.code.name()).collect();
        self.remark(kind, |mut remark| {
            let callee_guard = match kind {
                RemarkCode::Exact => "no check".to_owned(),
                RemarkCode::Assumption => "a watchpoint and no check".to_owned(),
                RemarkCode::Megamorphic => format!("{} and a call for the rest", counted(checks, "type check")),
                _ => counted(checks, "type check"),
            };
            let listed: Vec<_> =
                names.iter().zip(&sizes).map(|(name, size)| format!("{name} ({size} instructions)")).collect();
            remark.message =
                format!("inlined {} with {callee_guard}: {}", counted(names.len(), "method"), listed.join(", "));
            remark.inlinees =
                inlinees.iter().map(|inlinee| surmise_vm::Value::from(inlinee.body.code).bits()).collect();
            remark
                .with_field("size", sizes.iter().sum::<u32>())
                .with_field("callees", names)
                .with_field("checks", checks)
        });
    }

    /// Builds the callee in place, in a scope of its own, and gives its result. Its exceptions go to this call's handler.
    pub(super) fn inline(&mut self, Inlinee { body, node }: Inlinee<'a>, call: &Call) -> ValueId {
        self.root(body.code);
        let liveness = self
            .livenesses
            .entry(Value::from(body.code).bits())
            .or_insert_with(|| Rc::new(Liveness::new(&body.bytecode)));
        let mut scope = Scope::new(body, liveness.clone(), self.undefined());
        (scope.callee, scope.new_target, scope.plan) = (call.callee, call.new_target, node);
        scope.caller = Some((self.scope.place, self.lazy_state()));
        scope.outer_throw = self.on_throw();
        scope.scale *= self.frequency;
        let inputs = std::iter::once(&call.this).chain(&call.arguments).take(body.parameter_count as usize + 1);
        for (register, &input) in scope.registers.iter_mut().zip(inputs) {
            *register = input;
        }
        if body.bytecode.reads_arguments {
            scope.arguments = FrameArguments::Inlined(call.arguments.clone());
        }

        let (caller, origin, frequency) = (std::mem::replace(&mut self.scope, scope), self.ir.origin, self.frequency);
        self.stack.push(body.code);
        self.go_to(0);
        self.build_scope();
        self.stack.pop();
        let Scope { returns, throws, .. } = std::mem::replace(&mut self.scope, caller);
        self.ir.origin = origin;

        self.join_arms(throws);
        self.go_to_handler();
        let result = self.join(returns);
        (self.frequency, self.callee_guard) = (frequency, CalleeGuard::None);
        result
    }
}
