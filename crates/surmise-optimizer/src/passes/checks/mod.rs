//! Global check elimination.
//!
//! A bounded table maps each value to its type, the set of shapes that it may have, and the check that said so. The flow
//! engine copies it at branches, and at merges keeps the union of the sets of the values known on all paths: so a check
//! can go even though no single earlier one dominates it. Checks, comparisons, stores and allocations add facts; writes
//! to shapes take them away from every possible alias.
//!
//! A fact about stable shapes outlives calls. Only if it is then used are those shapes reported as relied on.

mod table;

use std::fmt::Write;

use surmise_remarks::RemarkCode;
use table::{CheckTable, ShapeList, Shapes};

use super::simplify::{self, Edit, Stage};
use crate::analysis::alias::Aliases;
use crate::analysis::flow::{self, Flow, LoopSummary};
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};
use crate::report::describe;

pub(crate) const PASS: Pass = Pass::optional("check-elimination", |graph, cx| run(graph, cx, false));
/// The round after hoisting, which also uses up the builder's assumptions.
pub(crate) const LAST: Pass = Pass::optional(PASS.name, |graph, cx| run(graph, cx, true));

/// The switch without which facts end with their block.
pub(crate) const GLOBAL: &str = "global-check-elimination";

fn run(graph: &mut Graph, cx: &mut PassContext, is_last: bool) {
    cx.log.retract_misses(surmise_remarks::Pass::CheckElimination);
    cx.log.check_tables.clear();
    let (cfg, aliases, global) = (cx.cfg, Aliases::new(graph, cx.cfg), cx.options.is_enabled(GLOBAL));
    flow::forward(graph, cfg, &mut Checks { cx, aliases, global, is_last });
}

struct Checks<'a, 'cx> {
    cx: &'a mut PassContext<'cx>,
    aliases: Aliases,
    global: bool,
    is_last: bool,
}

fn names(graph: &Graph, shapes: &[ShapeId]) -> Vec<String> {
    shapes.iter().map(|&shape| graph.shape_name(shape)).collect()
}

fn listed(graph: &Graph, shapes: &[ShapeId]) -> String {
    format!("[{}]", names(graph, shapes).join(", "))
}

/// The members of `set` that are in `other`, and those that are not.
fn split(graph: &Graph, set: ShapeSetId, other: ShapeSetId) -> (ShapeList, ShapeList) {
    graph.shapes(set).iter().copied().partition(|shape| graph.shapes(other).contains(shape))
}

impl Checks<'_, '_> {
    /// The possible shapes of an object, for a caller that is going to build on them.
    fn rely_on(&mut self, graph: &mut Graph, table: &CheckTable, object: ValueId) -> Option<ShapeSetId> {
        let Shapes::Known { set, needs_stability, .. } = table.shapes_of(graph, object) else { return None };
        if needs_stability {
            self.cx.log.rely_on_stability(graph, set);
        }
        Some(set)
    }

    /// Reports a decision that rests on the object having one of the `known` shapes.
    fn report(
        &mut self,
        graph: &Graph,
        code: RemarkCode,
        value: ValueId,
        known: ShapeSetId,
        verdict: &str,
        other: Option<ValueId>,
    ) {
        if let Some(decision) = self.cx.log.decide(code, &graph[value]) {
            let (name, known) = (graph[value].op.name(), graph.shapes(known));
            decision.say(format!("{name} {verdict}: the shape is known to be in {}", listed(graph, known)));
            decision.field("known_shapes", names(graph, known));
            if let Op::CheckShape { shapes } | Op::CompareShape { shapes } = graph[value].op {
                decision.field("shapes", names(graph, graph.shapes(shapes)));
            }
            other.into_iter().for_each(|other| _ = decision.relate(graph, other));
        }
    }

    fn check_shape(&mut self, graph: &mut Graph, table: &mut CheckTable, check: ValueId, wanted: ShapeSetId) {
        let object = graph[check].args[0];
        let mut established = wanted;
        match table.shapes_of(graph, object) {
            Shapes::Known { set, check: earlier, .. } => {
                let (passing, failing) = split(graph, set, wanted);
                if failing.is_empty() {
                    self.rely_on(graph, table, object);
                    let code = if earlier.is_some() { RemarkCode::Redundant } else { RemarkCode::Removed };
                    self.report(graph, code, check, set, "removed", earlier);
                    return graph.remove(check);
                } else if passing.is_empty() {
                    self.report(graph, RemarkCode::EmptyIntersection, check, set, "kept, though it must fail", earlier);
                } else if passing.len() < graph.shapes(wanted).len() {
                    self.rely_on(graph, table, object);
                    established = graph.shape_set(&passing);
                    graph[check].op = Op::CheckShape { shapes: established };
                    self.report(graph, RemarkCode::Narrowed, check, set, "narrowed", earlier);
                } else if let Some(transition) = table.widened_by(object) {
                    self.report_miss(graph, check, wanted, transition);
                }
            }
            Shapes::Lost { set, culprit } if split(graph, set, wanted).1.is_empty() => {
                self.report_miss(graph, check, wanted, culprit)
            }
            Shapes::Lost { .. } | Shapes::Unknown => {}
        }
        table.learn_shapes(graph, object, established, Some(check));
    }

    fn report_miss(&mut self, graph: &Graph, check: ValueId, wanted: ShapeSetId, culprit: ValueId) {
        let (code, why) = match graph[culprit].op {
            Op::StoreShape { .. } | Op::TransitionElements { .. } => {
                (RemarkCode::MayAlias, "may have hit the same object")
            }
            _ => (RemarkCode::UnknownEffects, "may have changed the shape, which is not stable"),
        };
        if let Some(decision) = self.cx.log.decide(code, &graph[check]) {
            let shapes = graph.shapes(wanted);
            decision.say(format!("check of {} kept: {} {why}", listed(graph, shapes), describe(graph, culprit)));
            decision.field("shapes", names(graph, shapes)).relate(graph, culprit);
        }
    }

    fn compare_shape(&mut self, graph: &mut Graph, table: &CheckTable, compare: ValueId, wanted: ShapeSetId) {
        let object = graph[compare].args[0];
        let Shapes::Known { set, check, .. } = table.shapes_of(graph, object) else { return };
        let (code, verdict) = match split(graph, set, wanted) {
            (_, failing) if failing.is_empty() => (RemarkCode::CompareTrue, "is always true"),
            (passing, _) if passing.is_empty() => (RemarkCode::CompareFalse, "is always false"),
            _ => return,
        };
        self.rely_on(graph, table, object);
        self.report(graph, code, compare, set, verdict, check);
        Edit::truth(code == RemarkCode::CompareTrue).apply(graph, compare);
    }

    fn load_shape(&mut self, graph: &mut Graph, table: &CheckTable, load: ValueId) {
        let object = graph[load].args[0];
        if let Shapes::Known { set, check, .. } = table.shapes_of(graph, object)
            && let &[shape] = graph.shapes(set)
        {
            self.rely_on(graph, table, object);
            self.report(graph, RemarkCode::ShapeLoadFolded, load, set, "folded", check);
            Edit::Constant(Constant::Int32(shape.0 as i32)).apply(graph, load);
        }
    }

    fn transition(&mut self, graph: &mut Graph, table: &mut CheckTable, value: ValueId, from: ShapeId, to: ShapeId) {
        let object = graph[value].args[0];
        let known = self.rely_on(graph, table, object);
        if let Some(set) = known.filter(|&set| !graph.shapes(set).contains(&from)) {
            self.report(graph, RemarkCode::TransitionRemoved, value, set, "cannot apply", None);
            return graph.remove(value);
        }
        table.weaken(graph, &self.aliases, value, None);
        if let Some(set) = known {
            let after: ShapeList =
                graph.shapes(set).iter().map(|&shape| if shape == from { to } else { shape }).collect();
            let after = graph.shape_set(&after);
            table.learn_shapes(graph, object, after, None);
        }
    }

    fn learn_one_shape(graph: &mut Graph, table: &mut CheckTable, object: ValueId, shape: ShapeId) {
        let set = graph.shape_set(&[shape]);
        table.learn_shapes(graph, object, set, None);
    }

    fn learn_equality(graph: &Graph, table: &mut CheckTable, value: ValueId, other: ValueId) {
        let ty = if graph[value].rep == graph[other].rep { table.type_of(graph, other) } else { Type::ANY };
        let entry = table.entry(graph, value);
        entry.equal_to = Some(other);
        if graph[value].rep == Rep::Tagged {
            entry.ty &= ty;
        }
    }

    /// Learns from the outcome of a test that `user` consumes.
    fn learn_outcome(&mut self, graph: &mut Graph, table: &mut CheckTable, user: ValueId, holds: bool) {
        let test = graph.arg(user, 0);
        match graph[test].op {
            Op::TestType { ty } if holds => table.entry(graph, graph.arg(test, 0)).ty &= ty,
            Op::TestType { ty } => table.entry(graph, graph.arg(test, 0)).ty -= ty,
            Op::WordEqual if holds => Self::learn_equality(graph, table, graph.arg(test, 0), graph.arg(test, 1)),
            Op::CompareShape { shapes } if shapes_unchanged_between(graph, test, user) => {
                let object = graph.arg(test, 0);
                let remaining = match self.rely_on(graph, table, object).map(|known| split(graph, known, shapes)) {
                    Some((passing, failing)) => graph.shape_set(if holds { &passing } else { &failing }),
                    None if holds => shapes,
                    None => return,
                };
                if !graph.shapes(remaining).is_empty() {
                    table.learn_shapes(graph, object, remaining, None);
                }
            }
            _ => {}
        }
    }

    /// Applies what the table knows of the operand's type.
    fn use_type(&mut self, graph: &mut Graph, table: &CheckTable, value: ValueId) {
        let &[operand] = &graph[value].args[..] else { return };
        if graph[operand].rep != Rep::Tagged || graph[value].op.is_phi() {
            return;
        }
        if let Some(edit) = simplify::by_operand_type(graph, value, table.type_of(graph, operand)) {
            if graph[value].exit.is_some() {
                self.report_implied(graph, value, "type");
            }
            edit.apply(graph, value);
        }
    }

    fn report_implied(&mut self, graph: &Graph, check: ValueId, what: &str) {
        if let Some(decision) = self.cx.log.decide(RemarkCode::Removed, &graph[check]) {
            decision.say(format!("{} removed: the {what} is known", graph[check].op.name()));
        }
    }
}

/// Whether a comparison of shapes still describes the heap where its result is used.
fn shapes_unchanged_between(graph: &Graph, test: ValueId, user: ValueId) -> bool {
    let Some(block) = graph[user].block.filter(|&block| graph[test].block == Some(block)) else { return false };
    let mut between =
        graph[block].body.iter().rev().skip_while(|&&value| value != user).take_while(|&&value| value != test);
    !between.any(|&value| graph.effects(value).writes.overlaps(Heaps::SHAPES))
}

impl Flow for Checks<'_, '_> {
    type Facts = CheckTable;

    fn join(&mut self, graph: &mut Graph, table: &mut CheckTable, other: &CheckTable) {
        table.join(graph, other);
    }

    fn enter_loop(&mut self, graph: &mut Graph, table: &mut CheckTable, summary: &LoopSummary) {
        let mut writers = summary.writers.clone();
        writers.retain(|&writer| graph.effects(writer).writes.overlaps(Heaps::SHAPES));
        // One transition may add the shape that an earlier one starts from.
        while writers.iter().filter(|&&writer| table.weaken(graph, &self.aliases, writer, None)).count() > 0 {}
    }

    fn visit(&mut self, graph: &mut Graph, table: &mut CheckTable, value: ValueId) {
        self.use_type(graph, table, value);
        let Some(block) = graph[value].block else { return };
        let first = |graph: &Graph| graph[value].args[0];
        match graph[value].op {
            Op::CheckShape { shapes } => self.check_shape(graph, table, value, shapes),
            Op::CompareShape { shapes } => self.compare_shape(graph, table, value, shapes),
            Op::LoadShape => self.load_shape(graph, table, value),
            Op::TransitionElements { from, to, .. } => self.transition(graph, table, value, from, to),
            Op::AssumeShape { shapes } if self.is_last => {
                table.assume_shapes(graph, first(graph), shapes);
                graph.remove(value);
            }
            Op::AssumeType { ty } if self.is_last => {
                table.entry(graph, first(graph)).ty &= ty;
                graph.remove(value);
            }
            Op::StoreShape { shape, .. } => {
                let before = self.rely_on(graph, table, first(graph));
                table.weaken(graph, &self.aliases, value, before);
                Self::learn_one_shape(graph, table, first(graph), shape);
            }
            Op::CheckType { ty } => table.entry(graph, first(graph)).ty &= ty,
            Op::CheckValue => {
                let (checked, expected) = (first(graph), graph[value].args[1]);
                if checked == expected || table.get(checked).is_some_and(|entry| entry.equal_to == Some(expected)) {
                    self.report_implied(graph, value, "value");
                    graph.remove(value);
                } else {
                    Self::learn_equality(graph, table, checked, expected);
                }
            }
            Op::Guard { .. } | Op::Branch | Op::Switch { .. } if graph.as_constant(first(graph)).is_some() => {
                simplify::settle(graph, value, Stage::Early);
            }
            Op::Guard { expect } => self.learn_outcome(graph, table, value, expect),
            op => {
                if graph.effects(value).writes.overlaps(Heaps::SHAPES) {
                    table.weaken(graph, &self.aliases, value, None);
                }
                if let Op::Allocate { header: CellHeader { shape: Some(shape), result_offset: 0, .. }, .. }
                | Op::AllocateByCall { shape: Some(shape), .. } = op
                {
                    Self::learn_one_shape(graph, table, value, shape);
                }
            }
        }
        if self.cx.options.check_tables && graph[value].op.is_terminator() {
            _ = write!(self.cx.log.check_tables, "after {block}:\n{}", table.describe(graph));
        }
    }

    fn follow_edge(&mut self, graph: &mut Graph, table: &mut CheckTable, from: BlockId, to: BlockId) {
        if !self.global {
            *table = CheckTable::default();
            return;
        }
        let terminator = graph.terminator(from);
        if graph[terminator].op == Op::Branch {
            self.learn_outcome(graph, table, terminator, graph[from].succs[0] == to);
        }
        // A phi is whatever its input is, unless a back edge brings another.
        if graph[to].phis.is_empty() || self.cx.cfg.loop_headed_by(to).is_some() {
            return;
        }
        let index = graph.pred_index(to, from);
        for position in 0..graph[to].phis.len() {
            let phi = graph[to].phis[position];
            let input = graph.arg(phi, index);
            if graph[phi].rep != Rep::Tagged {
                continue;
            }
            let (ty, shapes) = (table.type_of(graph, input), table.shapes_of(graph, input));
            if table.get(input).is_some() || shapes != Shapes::Unknown {
                let entry = table.entry(graph, phi);
                (entry.ty, entry.shapes) = (ty, shapes);
            }
        }
    }
}
