//! Assignment operators, `++` and `--`.

use surmise_syntax::ast::{AssignOp, Expr, ExprKind, LogicalOp, Pattern, PatternKind};

use super::Generator;
use super::class::Naming;
use super::pattern::is_destructuring;
use crate::{Reg, UnaryOp};

impl Generator<'_> {
    pub(super) fn assignment(&mut self, op: AssignOp, target: &Pattern, value: &Expr, dst: Option<Reg>) -> Reg {
        let result = match op {
            AssignOp::Plain => self.assign(target, value, self.if_scratch(dst)),
            AssignOp::Logical(op) => self.assign_if(op, target, value, dst),
            AssignOp::Binary(op) => {
                let place = self.place_to_modify(target, &[value]);
                let (position, mark) = (self.position, self.mark());
                let old = self.read(place, None);
                let result =
                    self.operate(op, old, value, position, self.register_of(place).or(self.if_scratch(dst)), mark);
                self.write(place, result);
                result
            }
        };
        self.deliver(dst, result)
    }

    /// `target = value`, which also serves declarations. Returns where the value is, preferring `hint`.
    pub(super) fn assign(&mut self, target: &Pattern, value: &Expr, hint: Option<Reg>) -> Reg {
        if is_destructuring(target) {
            let mut result = self.expression(value, hint);
            // The pattern may assign to the very variable that it takes apart.
            if self.is_mutable(result) {
                result = self.duplicate(result);
            }
            self.destructure(target, result, value.start..value.end);
            return result;
        }
        let is_literal =
            matches!(value.kind, ExprKind::Null | ExprKind::Boolean(_) | ExprKind::Number(_) | ExprKind::String(_));
        let place = if is_literal { self.place(target, &[value]) } else { self.place_ahead(target, &[value]) };
        let position = self.position;
        let result = self.named_value(value, self.naming_for(target), self.register_of(place).or(hint));
        self.position = position;
        self.write(place, result);
        result
    }

    fn assign_if(&mut self, op: LogicalOp, target: &Pattern, value: &Expr, dst: Option<Reg>) -> Reg {
        let place = self.place_to_modify(target, &[value]);
        let (position, end) = (self.position, self.label());
        let result = self.register_of(place).unwrap_or_else(|| self.scratch(dst));
        self.read(place, Some(result));
        self.short_circuit(op, result, end);
        self.named_value(value, self.naming_for(target), Some(result));
        self.position = position;
        self.write(place, result);
        self.bind(end);
        result
    }

    /// The name that an anonymous function gets from being assigned to `target`.
    pub(super) fn naming_for(&self, target: &Pattern) -> Naming {
        match target.kind {
            PatternKind::Identifier(id) if !target.parenthesized => Naming::Static(self.scopes[id].name),
            PatternKind::Member(member) => Naming::Target(member.start, member.end),
            _ => Naming::NONE,
        }
    }

    /// Gives the old value if `wants_old`, and otherwise the new one.
    pub(super) fn update(&mut self, increment: bool, wants_old: bool, target: &Pattern, dst: Option<Reg>) -> Reg {
        let place = self.place_to_modify(target, &[]);
        let kept = wants_old.then(|| self.scratch(dst));
        let mark = self.mark();
        let mut old = self.read(place, None);
        if let Some(kept) = kept {
            self.emit(UnaryOp::ToNumeric.instr(kept, old));
            old = kept;
        }
        let new = self.or_reuse(self.register_of(place), mark);
        self.emit(if increment { UnaryOp::Increment } else { UnaryOp::Decrement }.instr(new, old));
        self.write(place, new);
        self.deliver(dst, kept.unwrap_or(new))
    }
}
