//! The steps that the lowering depends on.

use crate::analysis::flow::each_reachable;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

/// Anchors keep values alive, so they go as soon as nothing more will be hoisted.
pub(crate) const DROP_ANCHORS: Pass = Pass::required("drop-anchors", drop_anchors);

/// Also drops the markers that only passes read.
pub(crate) const SPLIT_EDGES: Pass = Pass::required("split-edges", split_edges);

fn drop_anchors(graph: &mut Graph, cx: &mut PassContext) {
    if let Some(position) = graph.entry_anchor() {
        graph.remove(graph[Graph::ENTRY].body[position]);
    }
    for &block in cx.cfg.order() {
        if graph.anchor(block).is_some() {
            graph.remove(graph[block].body[0]);
        }
    }
}

fn split_edges(graph: &mut Graph, cx: &mut PassContext) {
    each_reachable(graph, cx.cfg, |graph, value| {
        if matches!(graph[value].op, Op::AssumeShape { .. } | Op::AssumeType { .. } | Op::OsrEntry) {
            graph.remove(value);
        }
    });
    for &block in cx.cfg.order() {
        if graph[block].preds.len() > 1 || !graph[block].phis.is_empty() {
            for index in 0..graph[block].preds.len() {
                if graph[graph.terminator(graph[block].preds[index])].op != Op::Jump {
                    graph.split_edge(block, index);
                }
            }
        }
    }
}
