//! Range analysis: removes checks for overflow, -0 and bounds, and comparisons whose outcome is certain.
//!
//! One walk gives each int32 value an interval, narrowed by the comparisons that dominate its definition. A loop is not
//! iterated: a phi that only ever rises, or only falls, keeps one end of its first value's interval. Bounds checks
//! against a length that is not constant are proved from short chains of comparisons.

mod interval;
mod knowledge;

use interval::Interval;
use knowledge::{Knowledge, Point};
use surmise_remarks::RemarkCode;

use super::simplify::Edit;
use crate::Cfg;
use crate::analysis::instructions;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("range-analysis", run);

/// How many instructions may lie between a loop phi and its next value.
const MAX_STEPS: u32 = 16;

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let mut known = Knowledge::new(graph, cx.cfg);
    // Proofs look at earlier instructions, so all of them stay as they are until the end.
    let mut edits = Vec::new();
    for value in instructions(graph, cx.cfg).collect::<Vec<_>>() {
        if graph[value].rep == Rep::Int32 || graph[value].op == Op::Uint32ToFloat64 {
            edits.extend(visit(graph, cx.cfg, &mut known, value).map(|edit| (value, edit)));
        }
    }
    cx.wants_follow_up = !edits.is_empty();
    for (value, edit) in edits {
        match graph[value].op {
            Op::CheckBounds => cx.log.decide(RemarkCode::BoundsCheckRemoved, &graph[value]),
            _ if graph[value].exit.is_some() => cx.log.decide(RemarkCode::OverflowCheckRemoved, &graph[value]),
            _ => None,
        };
        edit.apply(graph, value);
    }
}

fn operand_intervals(graph: &Graph, known: &Knowledge, value: ValueId, at: Point) -> [Interval; 2] {
    [0, 1].map(|index| match graph[value].args.get(index) {
        Some(&arg) if graph[arg].rep == Rep::Int32 => known.interval_at(graph, arg, at),
        _ => Interval::INT32,
    })
}

/// What is left of a mathematical result once the op has wrapped it or checked it.
fn as_int32(graph: &Graph, value: ValueId, result: Interval) -> Interval {
    match graph[value].exit {
        _ if result.fits() => result,
        Some(_) => Interval::INT32.intersection(result),
        None => Interval::INT32,
    }
}

fn visit(graph: &mut Graph, cfg: &Cfg, known: &mut Knowledge, value: ValueId) -> Option<Edit> {
    let (op, at) = (graph[value].op, known.point(graph, value));
    if op.is_phi() {
        known.intervals[value] = phi_interval(graph, cfg, known, value);
        return None;
    }
    let [a, b] = operand_intervals(graph, known, value, at);
    let result = match op {
        Op::Select { .. } => b.union(known.interval_at(graph, graph[value].args[2], at)),
        _ => Interval::of(op, a, b),
    };
    (known.intervals[value], known.exact[value]) = (as_int32(graph, value, result), result.fits());

    let args = graph[value].args.clone();
    let becomes = |op| Some(Edit::Rewrite(op, args.clone()));
    let power_of_two = b.low == b.high && b.low > 0 && (b.low as u64).is_power_of_two();
    match op {
        Op::CheckBounds if a.low >= 0 && known.at_most(graph, args[0], args[1], -1, at) => Some(Edit::Value(args[0])),
        Op::CheckedAdd if result.fits() => becomes(Op::Int32Add),
        Op::CheckedSub if result.fits() => becomes(Op::Int32Sub),
        Op::CheckedMul { minus_zero } => {
            let negative_zero = (a.contains(0) && b.low < 0) || (b.contains(0) && a.low < 0);
            match (minus_zero == MinusZero::Check && negative_zero, result.fits()) {
                (false, true) => becomes(Op::Int32Mul),
                (false, false) if minus_zero == MinusZero::Check => {
                    becomes(Op::CheckedMul { minus_zero: MinusZero::Ignore })
                }
                _ => None,
            }
        }
        Op::CheckedMod | Op::Int32Mod if a.low >= 0 && b.low > 0 => becomes(Op::Uint32Mod),
        Op::Int32Div if a.low >= 0 && power_of_two => becomes(Op::Uint32Div),
        Op::CheckedNeg if result.fits() && !a.contains(0) => becomes(Op::Int32Neg),
        Op::CheckedAbs | Op::Int32Abs | Op::CheckedUint32ToInt32 if a.low >= 0 => Some(Edit::Value(args[0])),
        Op::CheckedAbs if result.fits() => becomes(Op::Int32Abs),
        Op::ClampInt32 if a.low >= 0 && a.high <= 255 => Some(Edit::Value(args[0])),
        Op::Int32And if a.low >= 0 && b.low == b.high && a.high <= b.low && (b.low as u64 + 1).is_power_of_two() => {
            Some(Edit::Value(args[0]))
        }
        Op::Uint32ToFloat64 if a.low >= 0 => becomes(Op::Int32ToFloat64),
        Op::Int32Compare { condition } if !condition.is_unsigned() || (a.low >= 0 && b.low >= 0) => {
            let certain = |condition| is_certain(graph, known, condition, args[0], args[1], at);
            (certain(condition).then_some(true))
                .or_else(|| certain(condition.negated()).then_some(false))
                .map(Edit::truth)
        }
        _ => None,
    }
}

/// Unsigned conditions are read as signed ones.
fn is_certain(graph: &Graph, known: &Knowledge, condition: Condition, a: ValueId, b: ValueId, at: Point) -> bool {
    let at_most = |a, b, slack| known.at_most(graph, a, b, slack, at);
    match condition {
        Condition::Less | Condition::Below => at_most(a, b, -1),
        Condition::LessOrEqual | Condition::BelowOrEqual => at_most(a, b, 0),
        Condition::Greater | Condition::Above => at_most(b, a, -1),
        Condition::GreaterOrEqual | Condition::AboveOrEqual => at_most(b, a, 0),
        Condition::Equal => a == b,
        Condition::NotEqual => at_most(a, b, -1) || at_most(b, a, -1),
    }
}

fn phi_interval(graph: &Graph, cfg: &Cfg, known: &mut Knowledge, phi: ValueId) -> Interval {
    let Some(block) = graph[phi].block.filter(|&block| !cfg.is_irreducible(block)) else { return Interval::INT32 };
    let (mut result, mut first, mut rises) = (None::<Interval>, None, false);
    for (&input, &pred) in graph[phi].args.iter().zip(&graph[block].preds) {
        let mut interval = known.interval_at(graph, input, known.point(graph, graph.terminator(pred)));
        if cfg.position(pred) < cfg.position(block) {
            first = Some(input);
        } else {
            let change = change_since(graph, known, phi, input, &mut { MAX_STEPS });
            rises |= change.is_none_or(|change| change.high > 0);
            if graph[input].block.is_some() && !graph[input].op.is_phi() {
                let [a, b] = operand_intervals(graph, known, input, known.point(graph, input));
                interval = interval.intersection(as_int32(graph, input, Interval::of(graph[input].op, a, b)));
            }
            // A step in one direction leaves the other end to the other inputs.
            match change {
                Some(change) if change.low >= 0 => interval.low = i64::MAX,
                Some(change) if change.high <= 0 => interval.high = i64::MIN,
                _ => {}
            }
        }
        result = Some(result.map_or(interval, |result| result.union(interval)));
    }
    if cfg.loop_headed_by(block).is_some() && !rises {
        known.ceilings[phi] = first;
    }
    result.unwrap_or(Interval::INT32)
}

/// How much a later value in a loop differs from the loop's phi, if it is that phi plus steps that cannot wrap.
fn change_since(graph: &Graph, known: &Knowledge, phi: ValueId, value: ValueId, fuel: &mut u32) -> Option<Interval> {
    if value == phi {
        return Some(Interval::new(0, 0));
    }
    *fuel = fuel.checked_sub(1)?;
    let Inst { op, ref args, .. } = graph[value];
    match op {
        Op::Phi { .. } => {
            let mut changes = args.iter().map(|&input| change_since(graph, known, phi, input, fuel));
            let first = changes.next()??;
            changes.try_fold(first, |all, change| Some(all.union(change?)))
        }
        Op::CheckBounds => change_since(graph, known, phi, args[0], fuel),
        Op::CheckedAdd | Op::CheckedSub | Op::Int32Add | Op::Int32Sub => {
            let [a, step] = operand_intervals(graph, known, value, known.point(graph, value));
            let cannot_wrap = graph[value].exit.is_some() || Interval::of(op, a, step).fits();
            cannot_wrap.then_some(Interval::of(op, change_since(graph, known, phi, args[0], fuel)?, step))
        }
        _ => None,
    }
}
