//! Moves what does not change in a loop to the end of its preheader: arithmetic, loads, guards and transitions.
//!
//! Some loads rest on no test at all, but on what the bytecode guarantees. The anchor also promises that those
//! guarantees hold at the header, so nothing that depends on its operands leaves a loop without one.

use super::motion::Motion;
use crate::analysis::alias::Aliases;
use crate::ir::*;
use crate::pipeline::PassContext;

pub(super) fn hoist(graph: &mut Graph, cx: &mut PassContext) {
    let cfg = cx.cfg;
    if cfg.loops().next().is_none() {
        return;
    }
    let aliases = Aliases::new(graph, cfg);
    for id in cfg.loops() {
        if !graph[cfg[id].header].cold {
            hoist_from(Motion::new(graph, cx, &aliases, cfg.loop_blocks(id)), id);
        }
    }
}

fn hoist_from(mut motion: Motion, id: LoopId) {
    let cfg = motion.cx.cfg;
    let (header, preheader) = (cfg[id].header, cfg.preheader(id));
    let anchored = motion.graph.anchor(header).is_some();
    let latches: Vec<_> = motion.graph[header].preds.iter().copied().filter(|&pred| pred != preheader).collect();
    let mut exit = None;
    for &block in cfg.loop_blocks(id) {
        let Block { frequency, cold, .. } = motion.graph[block];
        let (iterations, entries) = (motion.graph[header].frequency, motion.graph[preheader].frequency);
        let usual = latches.iter().all(|&latch| cfg.dominates(block, latch))
            || (iterations / 2.0..iterations).contains(&frequency);
        let worthwhile = cfg.innermost_loop(block) == Some(id) && !cold && (usual || frequency >= entries);
        let mut body = motion.graph[block].body.clone();
        body.retain(|&value| {
            let graph = &*motion.graph;
            let is_safe = anchored || !graph.effects(value).has(Traits::DEPENDENT);
            let varies = |&arg: &ValueId| graph[arg].block.is_some_and(|block| cfg.loop_contains(id, block));
            if !worthwhile
                || !is_safe
                || graph[value].args.iter().any(varies)
                || !motion.can_move(value, anchored && usual)
            {
                motion.pin_what_it_tests(value);
                return true;
            }
            if motion.graph[value].exit.is_some() {
                exit = exit.or_else(|| motion.graph.exit_before_loop(header, preheader));
            }
            let end = motion.graph[preheader].body.len() - 1;
            motion.move_to(value, preheader, exit, "out of its loop");
            motion.graph[preheader].body.insert(end, value);
            false
        });
        motion.graph[block].body = body;
    }
}
