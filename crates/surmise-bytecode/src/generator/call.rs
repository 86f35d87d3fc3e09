//! Chains of member accesses and calls, `new`, and `super()`.

use std::ops::Range;

use surmise_syntax::ast::{Expr, ExprKind, Link, LinkKind, SuperCall, TaggedTemplate};
use surmise_syntax::{EvalId, Name};

use super::Generator;
use super::draft::Label;
use super::place::{Key, Place};
use super::registers::Mark;
use crate::{Callee, ElementSite, Instr, Reg, RuntimeOp, TemplateStrings, Test};

/// Longer argument lists are passed in an array, so that they do not swell the frame.
const MAX_REGISTER_ARGUMENTS: usize = 1024;

/// A value, and the receiver that calling it would have.
#[derive(Clone, Copy)]
struct Bound {
    value: Reg,
    this: Option<Reg>,
}

impl From<Reg> for Bound {
    fn from(value: Reg) -> Self {
        Self { value, this: None }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Arguments {
    Registers {
        first: Reg,
        count: u16,
    },
    Array(Reg),
    /// All that this value yields.
    Iterable(Reg),
}

/// Where a chain's value is wanted.
#[derive(Clone, Copy)]
enum Want {
    Value(Option<Reg>),
    /// Anywhere, and with its receiver.
    Callee,
}

pub(super) fn is_call(link: &Link) -> bool {
    matches!(link.kind, LinkKind::Call { .. } | LinkKind::Template(_))
}

pub(super) fn callee_at(range: Range<u32>) -> Callee {
    Callee { range, is_iteration: false }
}

impl Generator<'_> {
    pub(super) fn chain(&mut self, start: u32, base: &Expr, links: &[Link], mut dst: Option<Reg>) -> Reg {
        if let Some(result) = self.primitive(base, links, dst) {
            return result;
        }
        if links.iter().any(|link| link.optional) {
            dst = Some(self.or_temporary(dst));
        }
        let mut skipped = None;
        let dst = self.follow(start, base, links, Want::Value(dst), &mut skipped).value;
        self.when_skipped(skipped, |this| this.emit(Instr::LoadUndefined { dst }));
        dst
    }

    /// The value of a chain without its last link. An optional link jumps to `skipped`, which it makes if need be.
    pub(super) fn chain_prefix(&mut self, start: u32, base: &Expr, links: &[Link], skipped: &mut Option<Label>) -> Reg {
        self.follow(start, base, links, Want::Value(None), skipped).value
    }

    pub(super) fn skip_if_optional(&mut self, link: &Link, value: Reg, skipped: &mut Option<Label>) {
        if link.optional {
            let label = *skipped.get_or_insert_with(|| self.label());
            self.jump_if(Test::Nullish, true, value, label);
        }
    }

    pub(super) fn when_skipped(&mut self, skipped: Option<Label>, then: impl FnOnce(&mut Self)) {
        if let Some(skipped) = skipped {
            let end = self.label();
            self.jump(end);
            self.bind(skipped);
            then(self);
            self.bind(end);
        }
    }

    fn follow(&mut self, start: u32, base: &Expr, links: &[Link], want: Want, skipped: &mut Option<Label>) -> Bound {
        let mark = self.mark();
        let want_before = |index: usize| match links.get(index) {
            Some(link) if is_call(link) => Want::Callee,
            Some(_) => Want::Value(None),
            None => want,
        };
        let mut done = 0;
        let shortcut = match (links.first(), want_before(1)) {
            (Some(link), Want::Value(dst)) => self.read_unmade_arguments(base, link, dst),
            _ => None,
        };
        let mut current = match (shortcut, want_before(0)) {
            (Some(value), _) => {
                done = 1;
                value.into()
            }
            (None, Want::Callee) => self.callee(base),
            (None, Want::Value(_)) if self.is_process_env(base, links) => {
                self.position = base.start;
                self.read_process().into()
            }
            (None, Want::Value(_)) => self.value(base).into(),
        };
        for (index, link) in links.iter().enumerate().skip(done) {
            self.skip_if_optional(link, current.value, skipped);
            let want = want_before(index + 1);
            let dst = match want {
                Want::Value(dst) => dst,
                Want::Callee => None,
            };
            if is_call(link) {
                current = self.call_link(current, start, base, &links[..=index], dst, mark).into();
            } else {
                let (object, key) = self.member(current.value, link, &[]);
                let this = matches!(want, Want::Callee).then_some(object);
                let value = if this.is_some() { self.temporary() } else { self.or_reuse(dst, mark) };
                if !self.read_enumerated(value, object, key, link) {
                    self.read(Place::Member { object, key }, Some(value));
                }
                current = Bound { value, this };
            }
            self.release_but(mark, current.value);
        }
        current
    }

    fn is_process_env(&self, base: &Expr, links: &[Link]) -> bool {
        let (ExprKind::Identifier(id), [first, ..]) = (base.kind, links) else { return false };
        let is_env = matches!(
            first.kind,
            LinkKind::Named(Name::ENV) | LinkKind::Computed(Expr { kind: ExprKind::String(Name::ENV), .. })
        );
        is_env && self.is_global(id, Name::PROCESS)
    }

    /// Evaluates something that is about to be called.
    fn callee(&mut self, expr: &Expr) -> Bound {
        if self.must_stop() {
            return Reg::THIS.into();
        }
        self.position = expr.start;
        match expr.kind {
            ExprKind::Identifier(id) if self.scopes.dynamic_objects(id).iter().any(|object| object.is_with) => {
                let this = Some(self.temporary());
                let variable = self.resolve_with_receiver(id, this);
                Bound { value: self.read_variable(variable, false, None), this }
            }
            ExprKind::SuperProperty(property) => {
                let place = self.super_place(property, &[]);
                let this = if let Place::Super { this, .. } = place { Some(this) } else { None };
                Bound { value: self.read(place, None), this }
            }
            ExprKind::Chain { base, links } => {
                let mut skipped = None;
                let mut callee = self.follow(expr.start, base, links, Want::Callee, &mut skipped);
                if skipped.is_some() {
                    callee.this = callee.this.map(|this| self.duplicate(this));
                }
                self.when_skipped(skipped, |g| {
                    callee.this.into_iter().chain([callee.value]).for_each(|dst| g.emit(Instr::LoadUndefined { dst }));
                });
                callee
            }
            _ => self.value(expr).into(),
        }
    }

    /// Makes the call that is the last of `links`.
    fn call_link(
        &mut self,
        callee: Bound,
        start: u32,
        base: &Expr,
        links: &[Link],
        dst: Option<Reg>,
        mark: Mark,
    ) -> Reg {
        let (link, earlier) = links.split_last().expect("a call is a link");
        let (exprs, eval) = match link.kind {
            LinkKind::Call { arguments, eval } => (arguments, eval),
            LinkKind::Template(template) => (template.substitutions, None),
            _ => unreachable!("a member access is no call"),
        };
        let value = self.preserve(callee.value, exprs);
        let this = callee.this.map(|this| self.preserve(this, exprs));
        let position = match (earlier.last(), base.kind) {
            (Some(name @ Link { kind: LinkKind::Named(_) | LinkKind::Private(_), .. }), _) => {
                self.position_of_link(name)
            }
            (None, ExprKind::Identifier(_)) => base.start,
            _ => link.position,
        };
        let end = self.label();
        let (arguments, dst) = if let (Some(function), Some((apply, receiver))) = (this, self.forwarding(link, earlier))
        {
            let first = self.temporary();
            self.value_into(receiver, first);
            let (second, dst) = (self.temporary(), self.or_reuse(dst, mark));
            self.position = position;
            self.forward_unmade_arguments(dst, [value, function, first], start..apply, end);
            self.value_into(exprs[1], second);
            (Arguments::Registers { first, count: 2 }, dst)
        } else if let LinkKind::Template(template) = link.kind {
            (self.template_arguments(template), self.or_reuse(dst, mark))
        } else if let (&[&Expr { kind: ExprKind::Spread(iterable), .. }], None) = (exprs, eval) {
            let dst = self.or_reuse(dst, mark);
            self.position = position;
            self.forward_unmade_rest(iterable, value, end, |g| {
                let (this, site) =
                    (this.unwrap_or_else(|| g.undefined()), g.call_site(callee_at(start..link.position)));
                g.emit(Instr::CallForward { dst, callee: value, this, site });
            });
            (Arguments::Iterable(self.value(iterable)), dst)
        } else {
            (self.arguments(exprs), self.or_reuse(dst, mark))
        };
        self.position = position;
        self.call_point(value);
        if let Some(eval) = eval {
            self.direct_eval(dst, value, arguments, eval, end);
        }
        self.call(dst, value, this, arguments, callee_at(start..link.position));
        self.bind(end);
        dst
    }

    fn arguments(&mut self, exprs: &[&Expr]) -> Arguments {
        if exprs.len() > MAX_REGISTER_ARGUMENTS || exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Spread(_))) {
            return Arguments::Array(self.array_literal(exprs, None));
        }
        let first = if let [only] = exprs { self.value(only) } else { self.consecutive(exprs) };
        Arguments::Registers { first, count: exprs.len() as u16 }
    }

    /// Evaluates expressions into new registers, one after another, and returns the first.
    pub(super) fn consecutive(&mut self, exprs: &[&Expr]) -> Reg {
        let mut first = None;
        for expr in exprs {
            let dst = self.temporary();
            first.get_or_insert(dst);
            self.value_into(expr, dst);
        }
        first.unwrap_or(Reg::THIS)
    }

    fn template_arguments(&mut self, template: &TaggedTemplate) -> Arguments {
        let first = self.own_closure();
        let strings = TemplateStrings {
            cooked: template.cooked.iter().map(|name| name.map(|name| self.text(name).clone())).collect(),
            raw: template.raw.iter().map(|&name| self.text(name).clone()).collect(),
        };
        let index = self.add(|draft| &mut draft.templates, strings);
        self.compute(RuntimeOp::GetTemplateObject, first, &[first], index);
        self.consecutive(template.substitutions);
        // A count that does not fit has already run out of registers.
        Arguments::Registers { first, count: (template.substitutions.len() + 1) as u16 }
    }

    /// Runs a direct eval and jumps to `end`, if `callee` is the intrinsic.
    fn direct_eval(&mut self, dst: Reg, callee: Reg, arguments: Arguments, eval: EvalId, end: Label) {
        let ordinary = self.label();
        self.jump_if_runtime(RuntimeOp::IsBuiltinEval, false, &[callee], ordinary);
        let source = match arguments {
            Arguments::Registers { count: 0, .. } => self.undefined(),
            Arguments::Registers { first, .. } => first,
            Arguments::Iterable(_) => unreachable!("the arguments of eval are evaluated first"),
            Arguments::Array(array) => {
                // The padding keeps an empty array from consulting its prototype.
                let (value, key) = (self.undefined(), self.produce(|dst| Instr::LoadInt { dst, value: 0 }));
                self.emit(Instr::ArrayAppend { array, value });
                self.produce(|dst| Instr::GetElement { dst, object: array, key, site: ElementSite::default() })
            }
        };
        let inputs = [source, self.own_closure(), self.environment()];
        let index = self.add(|draft| &mut draft.eval_contexts, self.job.unit.evals[eval.index()].clone());
        self.compute(RuntimeOp::DirectEval, dst, &inputs, index);
        self.jump(end);
        self.bind(ordinary);
    }

    pub(super) fn call(&mut self, dst: Reg, callee: Reg, this: Option<Reg>, arguments: Arguments, text: Callee) {
        match arguments {
            Arguments::Registers { first, count } => {
                let site = self.call_site(text);
                self.emit(match this {
                    Some(this) => Instr::Call { dst, callee, this, first, count, site },
                    None => Instr::CallPlain { dst, callee, first, count, site },
                });
            }
            Arguments::Array(values) | Arguments::Iterable(values) => {
                let this = this.unwrap_or_else(|| self.undefined());
                let is_iterable = matches!(arguments, Arguments::Iterable(_));
                self.compute(RuntimeOp::CallSpread, dst, &[callee, this, values], is_iterable.into());
            }
        }
    }

    /// A call that the source does not spell out.
    pub(super) fn call_method(&mut self, dst: Reg, callee: Reg, this: Reg, argument: Option<Reg>) {
        let arguments = Arguments::Registers { first: argument.unwrap_or(Reg::THIS), count: argument.is_some().into() };
        self.call(dst, callee, Some(this), arguments, callee_at(0..0));
    }

    pub(super) fn new_expression(&mut self, callee: &Expr, arguments: &[&Expr], dst: Option<Reg>) -> Reg {
        let (position, this, new_target) = (self.position, self.temporary(), self.temporary());
        self.value_into(callee, new_target);
        let arguments = self.arguments(arguments);
        let dst = dst.unwrap_or(this);
        self.position = position;
        self.call_point(new_target);
        self.construct(dst, new_target, this, Some(arguments), callee.start..callee.end);
        dst
    }

    /// `new_target` is in the register after `this`. With no `arguments`, the frame's own are passed on.
    fn construct(&mut self, dst: Reg, callee: Reg, this: Reg, arguments: Option<Arguments>, text: Range<u32>) {
        let new_target = this.plus(1);
        if let Some(Arguments::Array(array)) = arguments {
            return self.compute(RuntimeOp::ConstructSpread, dst, &[callee, new_target, array], 0);
        }
        let (site, result) = (self.call_site(callee_at(text)), new_target);
        self.emit(Instr::CreateThis { dst: this, callee, new_target, site });
        self.emit(match arguments {
            Some(Arguments::Registers { first, count }) => {
                Instr::Construct { dst: result, callee, this, first, count, site }
            }
            _ => Instr::ConstructForward { dst: result, callee, this, site },
        });
        self.emit(Instr::ConstructResult { dst, result, this });
    }

    pub(super) fn super_call(&mut self, call: &SuperCall, dst: Reg) {
        let (position, parent) = (self.position, self.temporary());
        let function = self.read_name(call.function, None);
        self.compute(RuntimeOp::GetPrototype, parent, &[function], 0);
        let (this, new_target) = (self.temporary(), self.temporary());
        self.read_name(call.new_target, Some(new_target));
        let keyword = if call.arguments.is_some() { "super".len() as u32 } else { 0 };
        let (text, end) = (position..position + keyword, self.label());
        if let Some(&[&Expr { kind: ExprKind::Spread(iterable), .. }]) = call.arguments {
            self.position = position;
            self.forward_unmade_rest(iterable, parent, end, |g| g.construct(dst, parent, this, None, text.clone()));
        }
        let arguments = call.arguments.map(|exprs| self.arguments(exprs));
        self.position = position;
        self.call_point(parent);
        self.construct(dst, parent, this, arguments, text);
        self.bind(end);

        let binding = self.scopes[call.this].location;
        let previous = self.read_location(binding, false, None);
        self.when(Test::Hole, false, previous, |g| {
            g.throw_reference_error("Super constructor may only be called once")
        });
        self.write_location(binding, dst);
        if let Some(initializer) = call.field_initializer {
            let initializer = self.read_name(initializer, None);
            self.call_method(parent, initializer, dst, None);
        }
        for &parameter in call.properties {
            self.with_temporaries(|this| {
                let value = this.read_name(parameter, None);
                this.define(dst, Key::Name(this.scopes[parameter].name), value);
            });
        }
    }

    /// Emits `object[key]` if the key is the variable of an enclosing `for`-`in`.
    fn read_enumerated(&mut self, dst: Reg, object: Reg, key: Key, link: &Link) -> bool {
        let (Key::Value(key), LinkKind::Computed(&Expr { kind: ExprKind::Identifier(id), .. })) = (key, link.kind)
        else {
            return false;
        };
        let Some(found) = self.enumerations.iter().rfind(|it| it.variable == self.scopes[id].name) else {
            return false;
        };
        let (enumerator, index) = (found.enumerator, found.index);
        self.emit(Instr::GetElementForIn { dst, object, key, enumerator, index, site: ElementSite::default() });
        true
    }
}
