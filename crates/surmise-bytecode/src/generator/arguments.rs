//! The arguments object, which is often never made.
//!
//! Where the frame's own arguments are sure to stay as good as the object, its register starts as the hole.
//! `arguments.length`, `arguments[i]` and `f.apply(x, arguments)` use the frame for as long as it does, and any other
//! mention makes the object. From then on, all of them use that.
//!
//! A rest parameter that takes all the arguments is treated alike, and for it `f(...rest)` uses the frame too.

use std::ops::Range;

use surmise_syntax::ast::{Expr, ExprKind, Link, LinkKind, Pattern, PatternKind};
use surmise_syntax::{BindingId, BindingKind, Location, Name, Units};

use super::Generator;
use super::call::callee_at;
use super::draft::Label;
use crate::{ElementSite, FunctionFlags, Instr, Reg, RuntimeOp, Test};

#[derive(Clone, Copy)]
pub(super) struct LazyArguments {
    binding: BindingId,
    home: Reg,
    create: Instr,
}

impl Generator<'_> {
    /// The first value of the `arguments` binding.
    pub(super) fn first_arguments(&mut self, binding: BindingId, mapped: bool) -> Reg {
        if mapped {
            self.map_parameters();
        }
        let env = if self.draft.parameter_map.is_empty() { Reg::THIS } else { self.environment() };
        let dst = self.or_temporary(self.homes[binding.index()]);
        let create = Instr::CreateArguments { mapped, dst, env };

        let mut siblings = self.scopes[self.scopes[binding].scope].bindings.iter().map(|&id| &self.scopes[id]);
        let can_wait = self.scopes[binding].slot.is_none()
            && !self.scopes[binding].reassigned
            && self.draft.coroutine.is_none()
            && self.job.flags.contains(FunctionFlags::SIMPLE_PARAMETERS)
            && !siblings.any(|sibling| sibling.kind == BindingKind::Parameter && sibling.reassigned);
        if can_wait {
            self.lazy_arguments = Some(LazyArguments { binding, home: dst, create });
        }
        self.emit(if can_wait { Instr::LoadHole { dst } } else { create });
        dst
    }

    /// Whether the rest parameter could be left unmade, and has been.
    pub(super) fn leave_rest_unmade(&mut self, target: &Pattern) -> bool {
        let PatternKind::Identifier(id) = target.kind else { return false };
        let Location::Register(binding) = self.scopes[id].location else { return false };
        let can_wait = self.draft.parameter_count == 0
            && self.draft.coroutine.is_none()
            && !self.scopes[binding].reassigned
            && !self.scopes[binding].needs_hole;
        if can_wait {
            let home = self.home(binding);
            self.lazy_arguments =
                Some(LazyArguments { binding, home, create: Instr::CreateRest { dst: home, skip: 0 } });
            self.emit(Instr::LoadHole { dst: home });
        }
        can_wait
    }

    fn map_parameters(&mut self) {
        let mut seen = rustc_hash::FxHashSet::default();
        let last_first = self.job.unit.code.parameters.iter().rev().map(|parameter| {
            let PatternKind::Identifier(id) = parameter.target.kind else { return None };
            let Location::Slot(slot) = self.scopes[id].location else { return None };
            seen.insert(slot.index).then_some(slot.index)
        });
        self.draft.parameter_map = last_first.collect();
        self.draft.parameter_map.reverse();
    }

    pub(super) fn create_arguments_if_named(&mut self, location: Location) {
        if let Some(lazy) = self.lazy_arguments.filter(|lazy| location == Location::Register(lazy.binding)) {
            self.when(Test::Hole, true, lazy.home, |this| this.emit(lazy.create));
        }
    }

    fn as_lazy_arguments(&self, expr: &Expr) -> Option<LazyArguments> {
        let (lazy, ExprKind::Identifier(id)) = (self.lazy_arguments?, expr.kind) else { return None };
        (self.scopes[id].location == Location::Register(lazy.binding) && self.scopes.dynamic_objects(id).is_empty())
            .then_some(lazy)
    }

    /// Emits `base` and `link` if they are `arguments.length` or `arguments[key]`.
    pub(super) fn read_unmade_arguments(&mut self, base: &Expr, link: &Link, dst: Option<Reg>) -> Option<Reg> {
        let LazyArguments { home: object, create, .. } = self.as_lazy_arguments(base)?;
        match link.kind {
            LinkKind::Named(Name::LENGTH) => {
                let dst = self.or_temporary(dst);
                let count = |this: &mut Self| this.emit(Instr::ArgumentCount { dst });
                self.either(Test::Hole, object, count, |this| this.get_property(dst, object, "length"));
                Some(dst)
            }
            LinkKind::Computed(key) => {
                let (result, key, end) = (self.scratch(dst), self.value(key), self.label());
                self.position = link.position;
                self.when(Test::Hole, true, object, |this| {
                    this.emit(Instr::GetArgument { dst: result, key });
                    this.jump_if(Test::Hole, false, result, end);
                    this.emit(create);
                });
                self.emit(Instr::GetElement { dst: result, object, key, site: ElementSite::default() });
                self.bind(end);
                Some(self.deliver(dst, result))
            }
            _ => None,
        }
    }

    /// If `call` ends `f.apply(receiver, arguments)`: the offset of `.apply`, and the receiver.
    pub(super) fn forwarding<'e>(&self, call: &Link<'e>, earlier: &[Link]) -> Option<(u32, &'e Expr<'e>)> {
        let &Link { kind: LinkKind::Named(name), position, .. } = earlier.last()? else { return None };
        let LinkKind::Call { arguments: &[receiver, list], .. } = call.kind else { return None };
        self.as_lazy_arguments(list)?;
        (self.text(name).units() == Units::Latin1(b"apply") && !matches!(receiver.kind, ExprKind::Spread(_)))
            .then_some((position, receiver))
    }

    /// Calls `callee` with the frame's arguments and jumps to `end`, if that is all that `apply` would do.
    pub(super) fn forward_unmade_arguments(
        &mut self,
        dst: Reg,
        [apply, callee, this]: [Reg; 3],
        text: Range<u32>,
        end: Label,
    ) {
        let (Some(lazy), ordinary) = (self.lazy_arguments, self.label()) else { return };
        self.jump_if(Test::Hole, false, lazy.home, ordinary);
        self.jump_if_runtime(RuntimeOp::IsBuiltinApply, false, &[apply, callee], ordinary);
        let site = self.call_site(callee_at(text));
        self.emit(Instr::CallForward { dst, callee, this, site });
        self.jump(end);
        self.bind(ordinary);
    }

    /// Runs `forward` and jumps to `end`, if the frame's arguments are what spreading `iterable` would give.
    pub(super) fn forward_unmade_rest(
        &mut self,
        iterable: &Expr,
        callee: Reg,
        end: Label,
        forward: impl FnOnce(&mut Self),
    ) {
        let is_rest = |lazy: &LazyArguments| matches!(lazy.create, Instr::CreateRest { .. });
        let Some(lazy) = self.as_lazy_arguments(iterable).filter(is_rest) else { return };
        let ordinary = self.label();
        self.jump_if(Test::Hole, false, lazy.home, ordinary);
        self.jump_if_runtime(RuntimeOp::CanForwardSpread, false, &[callee], ordinary);
        forward(self);
        self.jump(end);
        self.bind(ordinary);
    }
}
