//! What is known of int32 values at a point: an interval for each, and the comparisons that are known to have held.

use super::interval::Interval;
use crate::Cfg;
use crate::analysis::{instructions, positions};
use crate::ir::*;

/// How many of a value's earliest relations, and of its latest, one query looks at.
const WINDOW: usize = 6;
/// How many steps a proof may take.
const MAX_DEPTH: u32 = 3;

/// Just before an instruction.
#[derive(Clone, Copy)]
pub(super) struct Point {
    block: BlockId,
    position: u32,
}

/// That `value condition other` holds from a point on, in the blocks which that point dominates.
#[derive(Clone, Copy)]
struct Relation {
    condition: Condition,
    other: ValueId,
    from: Point,
}

pub(super) struct Knowledge<'a> {
    cfg: &'a Cfg,
    positions: Table<ValueId, u32>,
    /// In order of position.
    relations: Table<ValueId, Vec<Relation>>,
    /// Valid wherever the value is used. All of int32 until the walk has reached the value.
    pub intervals: Table<ValueId, Interval>,
    /// The wrapping ops that are known not to wrap.
    pub exact: Table<ValueId, bool>,
    /// For a loop phi that only ever falls, its first value.
    pub ceilings: Table<ValueId, Option<ValueId>>,
}

impl<'a> Knowledge<'a> {
    pub(super) fn new(graph: &mut Graph, cfg: &'a Cfg) -> Knowledge<'a> {
        let zero = graph.int32(0);
        let mut knowledge = Knowledge {
            cfg,
            positions: positions(graph, cfg),
            relations: Table::default(),
            intervals: Table::filled(graph.value_count(), Interval::INT32),
            exact: Table::filled(graph.value_count(), false),
            ceilings: Table::filled(graph.value_count(), None),
        };
        for value in instructions(graph, cfg) {
            let at = knowledge.point(graph, value);
            if let [pred] = graph[at.block].preds[..]
                && graph[at.block].body[0] == value
                && graph[graph.terminator(pred)].op == Op::Branch
            {
                knowledge.learn_test(graph, graph.terminator(pred), graph[pred].succs[0] == at.block, at);
            }
            let after = Point { position: at.position + 1, ..at };
            match (graph[value].op, &graph[value].args[..]) {
                (Op::Guard { expect }, _) => knowledge.learn_test(graph, value, expect, after),
                (Op::CheckBounds, &[index, length]) => {
                    knowledge.learn(graph, index, Condition::Less, length, after);
                    knowledge.learn(graph, index, Condition::GreaterOrEqual, zero, after);
                }
                _ => {}
            }
        }
        knowledge
    }

    fn learn_test(&mut self, graph: &Graph, user: ValueId, holds: bool, from: Point) {
        let test = &graph[graph[user].args[0]];
        if let Op::Int32Compare { condition } = test.op {
            self.learn(graph, test.args[0], if holds { condition } else { condition.negated() }, test.args[1], from);
        }
    }

    fn learn(&mut self, graph: &Graph, left: ValueId, condition: Condition, right: ValueId, from: Point) {
        for (value, condition, other) in [(left, condition, right), (right, condition.swapped(), left)] {
            if graph.as_constant(value).is_none() {
                self.relations.entry(value).push(Relation { condition, other, from });
            }
        }
    }

    pub(super) fn point(&self, graph: &Graph, value: ValueId) -> Point {
        Point { block: graph[value].block.expect("the instruction is in a block"), position: self.positions[value] }
    }

    fn relations_at(&self, value: ValueId, at: Point) -> impl Iterator<Item = &Relation> {
        let all = self.relations.get(value).map_or(&[][..], Vec::as_slice);
        let earlier = &all[..all.partition_point(|relation| relation.from.position <= at.position)];
        let (first, rest) = earlier.split_at(earlier.len().min(WINDOW));
        let window = first.iter().chain(rest.iter().rev().take(WINDOW));
        window.filter(move |relation| self.cfg.dominates(relation.from.block, at.block))
    }

    pub(super) fn interval(&self, graph: &Graph, value: ValueId) -> Interval {
        match graph.as_int32(value) {
            Some(constant) => Interval::new(constant.into(), constant.into()),
            None if graph[value].ty == Type::BOOLEAN => Interval::new(0, 1),
            None => self.intervals[value],
        }
    }

    pub(super) fn interval_at(&self, graph: &Graph, value: ValueId, at: Point) -> Interval {
        let Interval { low: min, high: max } = Interval::INT32;
        let mut known = self.interval(graph, value);
        for relation in self.relations_at(value, at) {
            let other = self.interval(graph, relation.other);
            known = known.intersection(match relation.condition {
                Condition::Equal => other,
                Condition::NotEqual if other == Interval::new(known.low, known.low) => {
                    Interval::new(known.low + 1, max)
                }
                Condition::Less => Interval::new(min, other.high - 1),
                Condition::LessOrEqual => Interval::new(min, other.high),
                Condition::Greater => Interval::new(other.low + 1, max),
                Condition::GreaterOrEqual => Interval::new(other.low, max),
                Condition::Below if other.low >= 0 => Interval::new(0, other.high - 1),
                Condition::BelowOrEqual if other.low >= 0 => Interval::new(0, other.high),
                _ => continue,
            });
        }
        known
    }

    /// The value as another plus a constant, with no wrapping.
    fn as_offset(&self, graph: &Graph, value: ValueId) -> Option<(ValueId, i64)> {
        let args = &graph[value].args;
        let sign = match graph[value].op {
            Op::CheckBounds | Op::CheckedUint32ToInt32 => return Some((args[0], 0)),
            Op::CheckedAdd => 1,
            Op::CheckedSub => -1,
            Op::Int32Add if self.exact[value] => 1,
            Op::Int32Sub if self.exact[value] => -1,
            _ => return None,
        };
        Some((args[0], sign * i64::from(graph.as_int32(args[1])?)))
    }

    /// Whether `a <= b + slack` is certain.
    pub(super) fn at_most(&self, graph: &Graph, a: ValueId, b: ValueId, slack: i64, at: Point) -> bool {
        self.prove(graph, (a, b, slack), at, MAX_DEPTH)
    }

    fn prove(&self, graph: &Graph, (a, b, slack): (ValueId, ValueId, i64), at: Point, depth: u32) -> bool {
        if a == b {
            return slack >= 0;
        }
        let interval =
            |value| if depth == MAX_DEPTH { self.interval_at(graph, value, at) } else { self.interval(graph, value) };
        if interval(a).high <= interval(b).low + slack {
            return true;
        }
        let follows = |claim| depth > 0 && self.prove(graph, claim, at, depth - 1);
        let by_relation = |relation: &Relation| match relation.condition {
            Condition::Less => follows((relation.other, b, slack + 1)),
            Condition::LessOrEqual | Condition::Equal => follows((relation.other, b, slack)),
            Condition::Below => {
                self.interval(graph, relation.other).low >= 0 && follows((relation.other, b, slack + 1))
            }
            _ => false,
        };
        depth > 0
            && (self.relations_at(a, at).any(by_relation)
                || self.as_offset(graph, a).is_some_and(|(base, offset)| follows((base, b, slack - offset)))
                || self.as_offset(graph, b).is_some_and(|(base, offset)| follows((a, base, slack + offset)))
                || self.ceilings.get(a).copied().flatten().is_some_and(|first| follows((first, b, slack)))
                || (graph[a].op == Op::Int32Min && graph[a].args.iter().any(|&arg| follows((arg, b, slack)))))
    }
}
