//! Recomputes cheap values where they are used.
//!
//! A comparison goes right before the branch, guard or select that takes it, so that the two become one compare and
//! jump. A box goes into the block that needs it, so that a loop does not box on every iteration what only its exit
//! or its slow path uses. Dead-code elimination then removes the originals.

use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("sinking", run);

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let mut latest_copies = Table::<ValueId, Option<ValueId>>::default();
    for &block in cx.cfg.order() {
        let mut sink_box = |graph: &mut Graph, next: ValueId, boxed: ValueId| {
            let Inst { op: Op::BoxInt32 | Op::BoxFloat64 | Op::BoxNumber | Op::BoxBoolean, block: Some(home), .. } =
                graph[boxed]
            else {
                return boxed;
            };
            if home == block || cx.cfg.innermost_loop(block).is_some_and(|id| !cx.cfg.loop_contains(id, home)) {
                return boxed;
            }
            let latest = latest_copies.entry(boxed);
            *latest = latest.filter(|&copy| graph[copy].block == Some(block));
            *latest.get_or_insert_with(|| copy_before(graph, next, boxed))
        };
        let terminator = graph.terminator(block);
        for index in 0..graph[block].body.len() {
            let value = graph[block].body[index];
            for position in 0..graph[value].args.len() {
                graph[value].args[position] = sink_box(graph, value, graph[value].args[position]);
            }
            if matches!(graph[value].op, Op::Branch | Op::Guard { .. } | Op::Select { .. }) {
                let condition = graph[value].args[0];
                if is_cheap_test(graph[condition].op) && (index == 0 || graph[block].body[index - 1] != condition) {
                    graph[value].args[0] = copy_before(graph, value, condition);
                }
            }
        }
        if let [succ] = graph[block].succs[..] {
            let edge = graph.pred_index(succ, block);
            for position in 0..graph[succ].phis.len() {
                let phi = graph[succ].phis[position];
                graph[phi].args[edge] = sink_box(graph, terminator, graph[phi].args[edge]);
            }
        }
    }
}

fn is_cheap_test(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Int32Compare { .. } | Float64Compare { .. } | WordEqual | TestType { .. } | IsFloat64Hole | IsException
    )
}

fn copy_before(graph: &mut Graph, next: ValueId, original: ValueId) -> ValueId {
    graph.insert_before(next, graph[original].op, &graph[original].args.clone())
}
