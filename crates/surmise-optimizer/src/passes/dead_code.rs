//! Removes the instructions that have no effect, and that nothing with an effect depends on.

use crate::analysis::instructions;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("dead-code", run);

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let mut live = Table::filled(graph.value_count(), false);
    let mut live_states = Table::filled(graph.state_count(), false);
    let mut pending: Vec<_> =
        instructions(graph, cx.cfg).filter(|&value| !graph.effects(value).is_removable()).collect();
    pending.iter().for_each(|&value| live[value] = true);
    while let Some(value) = pending.pop() {
        let mut mark = |used: ValueId| {
            if !std::mem::replace(&mut live[used], true) {
                pending.push(used);
            }
        };
        graph[value].args.iter().copied().for_each(&mut mark);
        graph.visit_new_state_values(value, &mut live_states, mark);
    }
    for value in live.ids().filter(|&value| !live[value]) {
        graph.remove(value);
        // Dead operands and states would otherwise be swept again at every commit.
        graph[value].args.clear();
    }
    for state in live_states.ids().filter(|&state| !live_states[state]) {
        graph[state].values = Vec::new();
    }
}
