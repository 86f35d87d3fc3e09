//! Write-barrier elimination.
//!
//! A store needs no barrier if its value is no cell, or if its owner is still young: allocated young, with no collection
//! point since. A folded allocation is no collection point, so a whole group stays young together.

use crate::analysis::flow::{self, Flow, LoopSummary, push_bounded};
use crate::analysis::memory::stored_value;
use crate::ir::*;
use crate::pipeline::Pass;

pub(crate) const PASS: Pass =
    Pass::optional("barrier-elimination", |graph, cx| flow::forward(graph, cx.cfg, &mut Young));

const MAX_YOUNG: usize = 32;

struct Young;

impl Flow for Young {
    type Facts = Vec<ValueId>;

    fn join(&mut self, _: &mut Graph, young: &mut Vec<ValueId>, other: &Vec<ValueId>) {
        young.retain(|cell| other.contains(cell));
    }

    fn enter_loop(&mut self, _: &mut Graph, young: &mut Vec<ValueId>, summary: &LoopSummary) {
        if summary.effects.has(Traits::COLLECTS) {
            young.clear();
        }
    }

    fn visit(&mut self, graph: &mut Graph, young: &mut Vec<ValueId>, value: ValueId) {
        if graph.effects(value).has(Traits::COLLECTS) {
            young.clear();
        }
        let mut op = graph[value].op;
        match &mut op {
            Op::Allocate { header, .. } if !header.old => push_bounded(young, value, MAX_YOUNG),
            Op::StoreField { barrier, .. } | Op::StoreElement { barrier, .. } | Op::StoreShape { barrier, .. } => {
                let no_cell = stored_value(graph, value).is_some_and(|stored| !graph[stored].ty.intersects(Type::CELL));
                if no_cell || young.contains(&graph.owner(value)) {
                    *barrier = Barrier::None;
                    graph[value].op = op;
                }
            }
            _ => {}
        }
    }
}
