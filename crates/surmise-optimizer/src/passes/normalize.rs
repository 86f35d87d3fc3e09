//! Restores the form that passes count on, after edges have changed: no unreachable block, and a preheader for each loop.

use crate::Cfg;
use crate::ir::*;

pub(crate) fn normalize(graph: &mut Graph) -> Cfg {
    let cfg = Cfg::new(graph);
    let unreachable: Vec<_> = graph.blocks.ids().filter(|&block| !cfg.is_reachable(block)).collect();
    for &block in &unreachable {
        let Block { phis, body, preds, .. } = &mut graph[block];
        preds.clear();
        for value in std::mem::take(phis).into_iter().chain(std::mem::take(body)) {
            graph[value].block = None;
        }
    }
    for block in unreachable {
        graph[block].succs.retain(|&mut succ| cfg.is_reachable(succ));
        graph.drop_edges(block, None);
    }
    graph.take_edges_changed();
    for id in cfg.loops() {
        let header = cfg[id].header;
        let entries: Vec<_> =
            graph[header].preds.iter().copied().filter(|&pred| !cfg.loop_contains(id, pred)).collect();
        match entries[..] {
            [only] if graph[graph.terminator(only)].op == Op::Jump => {}
            [only] => _ = graph.split_edge(header, graph.pred_index(header, only)),
            _ => join_entries(graph, header, &entries),
        }
    }
    if graph.take_edges_changed() { Cfg::new(graph) } else { cfg }
}

fn join_entries(graph: &mut Graph, header: BlockId, entries: &[BlockId]) {
    let frequency = entries.iter().map(|&entry| graph[entry].frequency).sum::<f32>().min(graph[header].frequency);
    let preheader = graph.new_jump_block(frequency, graph[header].cold, graph[graph[header].body[0]].origin);
    let indices: Vec<_> = entries.iter().map(|&entry| graph.pred_index(header, entry)).collect();
    graph.add_edge(preheader, header);
    for phi in graph[header].phis.clone() {
        let inputs: Args = indices.iter().map(|&index| graph[phi].args[index]).collect();
        let mut input = inputs[0];
        if inputs.iter().any(|&other| other != input) {
            input = graph.add_phi(preheader, graph[phi].rep, &inputs, graph[phi].origin);
            graph[input].ty = graph[phi].ty;
        }
        graph[phi].args.push(input);
    }
    entries.iter().for_each(|&entry| graph.retarget(entry, header, preheader));
    indices.into_iter().rev().for_each(|index| graph.remove_pred(header, index));
}
