//! Conditions, which become jumps without passing through a boolean, and the comparisons that they are made of.

use surmise_syntax::Units;
use surmise_syntax::ast::{BinaryOp, Expr, ExprKind, LogicalOp, UnaryOp};

use super::Generator;
use super::draft::Label;
use super::expression::int_literal;
use crate::{CompareOp, Instr, Reg, Test, TypeName};

/// A left operand, which may have been evaluated already.
#[derive(Clone, Copy)]
pub(super) enum Operand<'e> {
    Expr(&'e Expr<'e>),
    Reg(Reg),
}

/// A comparison whose operands have been evaluated.
#[derive(Clone, Copy)]
pub(super) struct Question {
    form: Form,
    negated: bool,
}

#[derive(Clone, Copy)]
enum Form {
    Compare(CompareOp, Reg, Reg),
    CompareInt(CompareOp, Reg, i16),
    Test(Test, Reg),
    Type(TypeName, Reg),
}

impl Generator<'_> {
    /// Jumps if the truthiness of `expr` equals `sense`.
    pub(super) fn branch(&mut self, expr: &Expr, sense: bool, label: Label) {
        if self.must_stop() {
            return;
        }
        let mark = self.mark();
        match expr.kind {
            ExprKind::Boolean(value) => self.jump_when(value == sense, label),
            ExprKind::Number(number) => self.jump_when((number != 0.0) == sense, label),
            ExprKind::Unary { op: UnaryOp::Not, operand } => self.branch(operand, !sense, label),
            ExprKind::Logical { op: op @ (LogicalOp::And | LogicalOp::Or), operands: [tests @ .., last] } => {
                let (decisive, skip) = (op == LogicalOp::Or, self.label());
                tests.iter().for_each(|test| self.branch(test, decisive, if decisive == sense { label } else { skip }));
                self.branch(last, sense, label);
                self.bind(skip);
            }
            ExprKind::Sequence([effects @ .., last]) => {
                effects.iter().for_each(|operand| self.effect(operand));
                self.branch(last, sense, label);
            }
            ExprKind::Binary { first, rest: [earlier @ .., last] } if comparator(last.op).is_some() => {
                let left = if earlier.is_empty() {
                    Operand::Expr(first)
                } else {
                    Operand::Reg(self.fold(first, earlier, None))
                };
                self.branch_on_comparison(last.op, left, last.right, last.position, sense, label);
            }
            _ => {
                let value = self.value(expr);
                self.jump_if(Test::Truthy, sense, value, label);
            }
        }
        self.release(mark);
    }

    fn jump_when(&mut self, taken: bool, label: Label) {
        if taken {
            self.jump(label);
        }
    }

    pub(super) fn branch_on_comparison(
        &mut self,
        op: BinaryOp,
        left: Operand,
        right: &Expr,
        position: u32,
        sense: bool,
        label: Label,
    ) {
        let question = self.comparison(op, left, right).expect("the operator is a comparison");
        self.position = position;
        self.jump_on(question, sense, label);
    }

    fn jump_on(&mut self, question: Question, sense: bool, label: Label) {
        let sense = sense != question.negated;
        match question.form {
            Form::Compare(op, lhs, rhs) => self.jump_if_compare(op, sense, lhs, rhs, label),
            Form::CompareInt(op, lhs, rhs) => self.jump_if_compare_int(op, sense, lhs, rhs, label),
            Form::Test(test, src) => self.jump_if(test, sense, src, label),
            Form::Type(kind, src) => {
                let answer = self.produce(|dst| Instr::TypeOfIs { kind, dst, src });
                self.jump_if(Test::Truthy, sense, answer, label);
            }
        }
    }

    /// Gives the outcome of a comparison as a boolean.
    pub(super) fn answer(&mut self, question: Question, dst: Reg) {
        let outcome = if question.negated { self.scratch(Some(dst)) } else { dst };
        let instr = match question.form {
            Form::Compare(op, lhs, rhs) => op.instr(outcome, lhs, rhs),
            Form::CompareInt(op, lhs, rhs) => {
                op.instr(outcome, lhs, self.produce(|dst| Instr::LoadInt { dst, value: rhs.into() }))
            }
            Form::Type(kind, src) => Instr::TypeOfIs { kind, dst: outcome, src },
            Form::Test(test, src) => {
                let holds = !question.negated;
                return self.either(
                    test,
                    src,
                    |this| this.load_boolean(dst, holds),
                    |this| this.load_boolean(dst, !holds),
                );
            }
        };
        self.emit(instr);
        if question.negated {
            self.emit(Instr::Not { dst, src: outcome });
        }
    }

    /// Evaluates the operands of a comparison. Emits nothing if `op` is not one.
    pub(super) fn comparison(&mut self, op: BinaryOp, left: Operand, right: &Expr) -> Option<Question> {
        let (op, negated) = comparator(op)?;
        let mut form = self.against_constant(op, left, right);
        if let (None, Operand::Expr(left)) = (form, left) {
            form = self.against_constant(mirrored(op), Operand::Expr(right), left);
        }
        let form = form.unwrap_or_else(|| {
            let lhs = self.operand(left);
            Form::Compare(op, self.preserve(lhs, &[right]), self.value(right))
        });
        Some(Question { form, negated })
    }

    /// Evaluates `subject` if `constant` is one that has a cheaper test than the general comparison.
    fn against_constant(&mut self, op: CompareOp, subject: Operand, constant: &Expr) -> Option<Form> {
        if let Some(int) = int_literal(constant) {
            let int = i16::try_from(int).ok()?;
            return Some(Form::CompareInt(op, self.operand(subject), int));
        }
        if !matches!(op, CompareOp::Equal | CompareOp::StrictEqual) {
            return None;
        }
        let strict_test = match (constant.kind, subject) {
            (ExprKind::Null, _) => Test::Null,
            (ExprKind::Identifier(id), _) if self.is_global_undefined(id) => Test::Undefined,
            (ExprKind::Unary { op: UnaryOp::Void, operand: Expr { kind: ExprKind::Number(_), .. } }, _) => {
                Test::Undefined
            }
            (
                ExprKind::String(name),
                Operand::Expr(&Expr { kind: ExprKind::Unary { op: UnaryOp::Typeof, operand }, .. }),
            ) => {
                let spelled = |kind: &TypeName| self.text(name).units() == Units::Latin1(kind.as_str().as_bytes());
                let kind = TypeName::ALL.into_iter().find(spelled)?;
                return Some(Form::Type(kind, self.typeof_operand(operand)));
            }
            _ => return None,
        };
        Some(Form::Test(if op == CompareOp::Equal { Test::Nullish } else { strict_test }, self.operand(subject)))
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Reg {
        match operand {
            Operand::Expr(expr) => self.value(expr),
            Operand::Reg(reg) => reg,
        }
    }
}

/// The comparison behind an operator, and whether the operator negates it.
fn comparator(op: BinaryOp) -> Option<(CompareOp, bool)> {
    Some(match op {
        BinaryOp::Eq => (CompareOp::Equal, false),
        BinaryOp::NotEq => (CompareOp::Equal, true),
        BinaryOp::StrictEq => (CompareOp::StrictEqual, false),
        BinaryOp::StrictNotEq => (CompareOp::StrictEqual, true),
        BinaryOp::Less => (CompareOp::Less, false),
        BinaryOp::LessEq => (CompareOp::LessEq, false),
        BinaryOp::Greater => (CompareOp::Greater, false),
        BinaryOp::GreaterEq => (CompareOp::GreaterEq, false),
        _ => return None,
    })
}

/// The comparison that gives the same outcome with its operands swapped.
fn mirrored(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Less => CompareOp::Greater,
        CompareOp::LessEq => CompareOp::GreaterEq,
        CompareOp::Greater => CompareOp::Less,
        CompareOp::GreaterEq => CompareOp::LessEq,
        CompareOp::Equal | CompareOp::StrictEqual => op,
    }
}
