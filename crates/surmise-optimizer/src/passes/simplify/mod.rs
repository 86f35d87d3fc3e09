//! Constant folding, algebraic simplification, cancellation of boxes, and removal of branches that cannot be taken.
//!
//! Each rule looks at one instruction and the definitions of its operands. A rule must remove the instruction, or make
//! it cheaper or its operands older, so that applying rules until none fits comes to an end.

mod arithmetic;
mod conversions;
mod evaluate;
mod predicates;

pub(crate) use arithmetic::is_commutative;
pub(crate) use conversions::by_operand_type;
#[cfg(test)]
pub(crate) use evaluate::evaluate;
pub(crate) use evaluate::to_int32;

use super::phis;
use crate::analysis::flow::each_reachable;
use crate::analysis::memory::{Location, read_initial_word};
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const EARLY: Pass = Pass::optional("simplification", |graph, cx| run(graph, cx, Stage::Early));
pub(crate) const LATE: Pass = Pass::optional(EARLY.name, |graph, cx| run(graph, cx, Stage::Late));

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// `x | 0` still tells the truncation pass something.
    Early,
    Late,
}

/// What a rule wants done.
pub(crate) enum Edit {
    Value(ValueId),
    Constant(Constant),
    Rewrite(Op, Args),
    Remove,
}

impl Edit {
    fn rewrite(op: Op, args: &[ValueId]) -> Edit {
        Edit::Rewrite(op, Args::from_slice(args))
    }

    /// `value | 0`, which records that only the low bits are meant.
    pub(crate) fn low_bits(graph: &mut Graph, value: ValueId) -> Edit {
        Edit::rewrite(Op::Int32Or, &[value, graph.int32(0)])
    }

    pub(crate) fn truth(holds: bool) -> Edit {
        Edit::Constant(Constant::Int32(holds.into()))
    }

    pub(crate) fn apply(self, graph: &mut Graph, value: ValueId) {
        match self {
            Edit::Value(other) => graph.replace(value, other),
            Edit::Constant(constant) => {
                let constant = graph.constant(constant);
                graph.replace(value, constant);
            }
            Edit::Rewrite(op, args) => graph.rewrite(value, op, &args),
            Edit::Remove => graph.remove(value),
        }
    }
}

fn run(graph: &mut Graph, cx: &mut PassContext, stage: Stage) {
    each_reachable(graph, cx.cfg, |graph, value| _ = settle(graph, value, stage));
}

/// Applies rules to an instruction until none fits, and returns what then stands for it.
pub(crate) fn settle(graph: &mut Graph, value: ValueId, stage: Stage) -> ValueId {
    while graph[value].block.is_some() {
        let Some(edit) = Site { graph, value, stage }.find_edit() else { break };
        edit.apply(graph, value);
    }
    graph.resolve(value)
}

/// The instruction that the rules are looking at.
struct Site<'g> {
    graph: &'g mut Graph,
    value: ValueId,
    stage: Stage,
}

impl Site<'_> {
    fn op(&self) -> Op {
        self.graph[self.value].op
    }

    fn arg(&self, index: usize) -> ValueId {
        self.graph.arg(self.value, index)
    }

    /// The op that defines a value, and its first operand.
    fn unary(&self, value: ValueId) -> Option<(Op, ValueId)> {
        let inst = &self.graph[value];
        (inst.args.len() == 1 && !inst.op.is_phi()).then(|| (inst.op, self.graph.arg(value, 0)))
    }

    /// A new instruction ahead of this one, already simplified.
    fn emit(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let value = self.graph.insert_before(self.value, op, args);
        settle(self.graph, value, self.stage)
    }

    fn find_edit(&mut self) -> Option<Edit> {
        let (op, value) = (self.op(), self.value);
        match op {
            Op::Phi { .. } => return phis::only_input(self.graph, value).map(Edit::Value),
            Op::Branch | Op::Switch { .. } => return self.terminator(),
            Op::LoadField { class: AliasClass::Immutable, .. }
            | Op::LoadElement { class: AliasClass::Immutable, .. } => {
                read_initial_word(self.graph, value, &Location::of(self.graph, value)?)?;
                return self.graph[value].block.and_then(|_| self.find_edit());
            }
            Op::GrowElements => {
                let (index, capacity) = (self.graph.as_int32(self.arg(2))?, self.graph.as_int32(self.arg(3))?);
                return (0..capacity).contains(&index).then(|| Edit::Value(self.arg(1)));
            }
            Op::Select { .. } => return self.select(),
            Op::KeepAlive => return (!self.graph[self.arg(0)].ty.intersects(Type::CELL)).then_some(Edit::Remove),
            _ => {}
        }
        match self.graph[value].args.len() {
            1 => {
                let operand = self.arg(0);
                let folded = self.graph.as_constant(operand).and_then(|only| evaluate::evaluate(op, &[only]));
                folded
                    .map(Edit::Constant)
                    .or_else(|| self.conversion(operand))
                    .or_else(|| self.unary_predicate(operand))
                    .or_else(|| by_operand_type(self.graph, value, self.graph[operand].ty))
            }
            2 => {
                let (left, right) = (self.arg(0), self.arg(1));
                let constants = self.graph.as_constant(left).zip(self.graph.as_constant(right));
                let folded = constants.and_then(|(left, right)| evaluate::evaluate(op, &[left, right]));
                folded
                    .map(Edit::Constant)
                    .or_else(|| self.arithmetic(left, right))
                    .or_else(|| self.comparison(left, right))
            }
            _ => None,
        }
    }

    fn select(&mut self) -> Option<Edit> {
        let (if_true, if_false) = (self.arg(1), self.arg(2));
        let (rep, union) = (self.graph[if_true].rep, self.graph[if_true].ty | self.graph[if_false].ty);
        if rep != Rep::Int32 || union == Type::BOOLEAN {
            self.graph[self.value].ty = union;
        }
        match self.graph.as_int32(self.arg(0)) {
            Some(0) => Some(Edit::Value(if_false)),
            Some(_) => Some(Edit::Value(if_true)),
            None => (if_true == if_false).then_some(Edit::Value(if_true)),
        }
    }

    fn terminator(&mut self) -> Option<Edit> {
        let (block, operand) = (self.graph[self.value].block?, self.arg(0));
        let succs = &self.graph[block].succs;
        let target = match (self.op(), self.graph.as_int32(operand)) {
            (Op::Branch, Some(known)) => succs[usize::from(known == 0)],
            (Op::Branch, None) => {
                let (inner, same_sense) = self.compared_with_zero(operand)?;
                if !same_sense {
                    self.graph[block].succs.swap(0, 1);
                }
                return Some(Edit::rewrite(Op::Branch, &[inner]));
            }
            (_, Some(known)) => {
                self.graph.switch_cases(block).find(|&(case, _)| case == known).map_or(succs[0], |case| case.1)
            }
            (_, None) if succs.len() == 1 => succs[0],
            (_, None) => return None,
        };
        self.graph.keep_only_edge(block, target);
        None
    }
}
