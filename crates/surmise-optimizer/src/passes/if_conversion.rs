//! Replaces a branch between two short runs of integer arithmetic by both runs, and a choice between their results.
//!
//! A branch that goes both ways may be one that the processor cannot predict, and each takes room in the predictor. This
//! makes no bet: an overflow check is given an operand that cannot overflow, unless its arm is the one chosen.

use smallvec::SmallVec;

use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("if-conversion", run);

/// The least share of the runs that each arm must have.
const MIN_SHARE: f32 = 0.15;
/// In instructions, for both arms and the choices. It is well under the cost of one misprediction.
const MAX_COST: u32 = 8;
const SELECT_COST: u32 = 2;

/// One way from a branch to where the two meet.
#[derive(Clone, Copy)]
struct Arm {
    /// None if the branch goes there directly.
    block: Option<BlockId>,
    join: BlockId,
    /// The way's place among the predecessors of the join.
    edge: usize,
}

fn run(graph: &mut Graph, cx: &mut PassContext) {
    for &block in cx.cfg.order() {
        if let Some(arms) =
            arms_if_worthwhile(graph, block).filter(|arms| cx.cfg.loop_headed_by(arms[0].join).is_none())
        {
            convert(graph, block, arms);
            cx.wants_follow_up = true;
        }
    }
}

/// `None` for what may not run outside its arm. These give some int32, or a valid value, whatever their operands.
fn cost(op: Op) -> Option<u32> {
    use Op::*;
    match op {
        Jump => Some(0),
        Int32Add | Int32Sub | Int32Neg | Int32And | Int32Or | Int32Xor | Int32Shl | Int32Sar | Int32Shr | BoxInt32 => {
            Some(1)
        }
        Int32Compare { .. } => Some(1),
        Int32Mul => Some(3),
        Select { rep: Rep::Int32 } => Some(SELECT_COST),
        CheckedAdd | CheckedSub => Some(1 + SELECT_COST),
        _ => None,
    }
}

fn arms_if_worthwhile(graph: &Graph, head: BlockId) -> Option<[Arm; 2]> {
    let (&[yes, no], branch) = (&graph[head].succs[..], &graph[graph.terminator(head)]) else { return None };
    // The others take branches of their own.
    let is_plain_test = |op| {
        matches!(
            op,
            Op::Int32Compare { .. } | Op::Float64Compare { .. } | Op::WordEqual | Op::Int32And | Op::UnboxBoolean
        )
    };
    if branch.op != Op::Branch || !is_plain_test(graph[branch.args[0]].op) || graph[head].cold {
        return None;
    }
    let arms = [yes, no].map(|succ| match &graph[succ] {
        Block { phis, preds, succs, .. } if phis.is_empty() && preds.len() == 1 && succs.len() == 1 => {
            Arm { block: Some(succ), join: succs[0], edge: graph.pred_index(succs[0], succ) }
        }
        _ => Arm { block: None, join: succ, edge: graph.pred_index(succ, head) },
    });
    let blocks = || arms.iter().filter_map(|arm| Some(&graph[arm.block?]));
    let share = blocks().next()?.frequency / graph[head].frequency;
    if arms[0].join != arms[1].join || !(MIN_SHARE..=1.0 - MIN_SHARE).contains(&share) {
        return None;
    }
    let work = blocks().flat_map(|block| &block.body).map(|&value| cost(graph[value].op));
    let choices = differing_phis(graph, arms).map(|phi| (graph[phi].rep != Rep::Float64).then_some(SELECT_COST));
    (work.chain(choices).sum::<Option<u32>>()? <= MAX_COST).then_some(arms)
}

fn differing_phis(graph: &Graph, [yes, no]: [Arm; 2]) -> impl Iterator<Item = ValueId> {
    graph[yes.join].phis.iter().copied().filter(move |&phi| graph[phi].args[yes.edge] != graph[phi].args[no.edge])
}

fn convert(graph: &mut Graph, head: BlockId, arms: [Arm; 2]) {
    let branch = graph[head].body.pop().expect("a block ends in its terminator");
    let Inst { origin, .. } = graph[branch];
    let (condition, zero) = (graph[branch].args[0], graph.int32(0));
    let choose = |graph: &mut Graph, rep, [yes, no]: [ValueId; 2]| {
        graph.append(head, Op::Select { rep }, &[condition, yes, no], origin)
    };
    // For each arm, the sums that equal their first operand when the other arm is chosen.
    let mut inert: [SmallVec<[ValueId; 2]>; 2] = Default::default();
    for (side, block) in arms.iter().enumerate().filter_map(|(side, arm)| Some((side, arm.block?))) {
        let moved = graph[block].body.len() - 1;
        for value in graph[block].body.drain(..moved).collect::<Args>() {
            if graph[value].exit.is_some() {
                let mut operands = [zero; 2];
                operands[side] = graph[value].args[1];
                graph[value].args[1] = choose(graph, Rep::Int32, operands);
                graph[value].flags |= Flags::PREDICATED;
                inert[side].push(value);
            }
            graph[value].block = Some(head);
            graph[head].body.push(value);
        }
    }
    for phi in differing_phis(graph, arms).collect::<Args>() {
        let inputs = arms.map(|arm| graph[phi].args[arm.edge]);
        let serves_both =
            |&side: &usize| inert[side].contains(&inputs[side]) && graph[inputs[side]].args[0] == inputs[1 - side];
        let chosen = (0..2).find(serves_both).map(|side| inputs[side]).unwrap_or_else(|| {
            let select = choose(graph, graph[phi].rep, inputs);
            graph[select].ty = graph[inputs[0]].ty | graph[inputs[1]].ty;
            select
        });
        arms.iter().for_each(|arm| graph[phi].args[arm.edge] = chosen);
    }
    graph[head].body.push(branch);
    let kept = graph[head].succs[0];
    arms[0].block.inspect(|&block| graph[block].frequency = graph[head].frequency);
    graph.keep_only_edge(head, kept);
}
