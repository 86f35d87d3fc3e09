//! Threads jumps, drops branches that make no difference, and merges blocks.
//!
//! An inlined predicate leaves a block that merges `true` and `false` only to branch on the result. Copying that tiny
//! block into each predecessor lets the copies fold, so that each path goes straight to its target.
//!
//! A polymorphic method call merges its possible targets, and then tests for each in turn. There the merged value is handed
//! on to the block of the next test, which can then be threaded too.

use rustc_hash::FxHashMap;

use super::simplify::{self, Stage};
use crate::Cfg;
use crate::analysis::instructions;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("control-flow", run);

/// The most instructions, with the terminator, that threading copies.
const MAX_THREADED: usize = 3;

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let cfg = cx.cfg;
    if cfg.order().len() == 1 {
        return;
    }
    let mut uses = Uses::find(graph, cfg);
    for &block in cfg.order() {
        if !pays_to_thread(graph, cfg, block) || !uses.are_local(&graph[block].body[..graph[block].body.len() - 1]) {
            continue;
        }
        uses.hand_on_choice(graph, cfg, block);
        if uses.are_local(&graph[block].phis) {
            thread(graph, block);
        }
    }
    graph.commit_placement();
    for &block in cfg.order() {
        drop_needless_branch(graph, block);
    }
    // Blocks that have just become unreachable still count as predecessors until this.
    let renewed = graph.take_edges_changed().then(|| super::normalize::normalize(graph));
    for &block in renewed.as_ref().unwrap_or(cfg).order() {
        while merge_with_successor(graph, block) {}
    }
    if renewed.is_some() {
        graph.note_edges_changed();
    }
}

/// An operand of an instruction. An input to a phi counts as used at the end of its predecessor.
#[derive(Clone, Copy)]
struct Use {
    user: ValueId,
    index: usize,
    place: BlockId,
}

struct Uses {
    /// Whether a value is used only in its block, and by no frame state.
    is_local: Table<ValueId, bool>,
    /// For each *choice*, a phi of constants that no frame state has: its uses outside its block.
    of_choices: FxHashMap<ValueId, Vec<Use>>,
}

impl Uses {
    fn find(graph: &Graph, cfg: &Cfg) -> Uses {
        let mut is_local = Table::filled(graph.value_count(), true);
        let mut of_choices = FxHashMap::<ValueId, Vec<Use>>::default();
        let mut seen = Table::filled(graph.state_count(), false);
        let (mut floating, mut in_states) = (Vec::new(), Table::filled(graph.value_count(), false));
        let is_choice = |value: ValueId| {
            graph[value].op.is_phi() && graph[value].args.iter().all(|&input| graph.as_constant(input).is_some())
        };
        for user in instructions(graph, cfg) {
            let Inst { op, ref args, block: Some(block), .. } = graph[user] else { continue };
            for (index, &arg) in args.iter().enumerate() {
                let place = if op.is_phi() { graph[block].preds[index] } else { block };
                if graph[arg].block != Some(place) {
                    is_local[arg] = false;
                    if is_choice(arg) {
                        of_choices.entry(arg).or_default().push(Use { user, index, place });
                    }
                }
            }
            graph.visit_new_state_values(user, &mut seen, |used| floating.push(used));
            while let Some(used) = floating.pop() {
                is_local[used] = false;
                if !std::mem::replace(&mut in_states[used], true) && graph[used].op.is_floating() {
                    floating.extend(&graph[used].args);
                }
            }
        }
        of_choices.retain(|&choice, _| !in_states[choice]);
        Uses { is_local, of_choices }
    }

    fn are_local(&self, values: &[ValueId]) -> bool {
        values.iter().all(|&value| self.is_local.get(value) == Some(&true))
    }

    /// If the block's only phi is a choice, and one successor leads to all its other uses, gives those a phi of their own.
    fn hand_on_choice(&mut self, graph: &mut Graph, cfg: &Cfg, block: BlockId) {
        let &[choice] = &graph[block].phis[..] else { return };
        let Some(uses) = self.of_choices.remove(&choice) else { return };
        // Threading has not yet reached the blocks that this one dominates, so the uses are as they were found.
        let leads_to_all = |&next: &BlockId| {
            graph[next].preds.len() == 1
                && graph[next].phis.is_empty()
                && uses.iter().all(|it| !graph[it.user].op.is_phi() && cfg.dominates(next, it.place))
        };
        let Some(next) = graph[block].succs.iter().copied().find(leads_to_all) else { return };
        let Inst { rep, ty, origin, .. } = graph[choice];
        let heir = graph.add_phi(next, rep, &[choice], origin);
        graph[heir].ty = ty;
        uses.iter().for_each(|it| graph[it.user].args[it.index] = heir);
        let later: Vec<_> = uses.into_iter().filter(|it| it.place != next).collect();
        self.is_local[choice] = true;
        *self.is_local.entry(heir) = later.is_empty();
        self.of_choices.extend((!later.is_empty()).then_some((heir, later)));
    }
}

fn pays_to_thread(graph: &Graph, cfg: &Cfg, block: BlockId) -> bool {
    let Block { phis, body, preds, succs, .. } = &graph[block];
    let is_cycle_entry = |block| cfg.loop_headed_by(block).is_some() || cfg.is_irreducible(block);
    let Some((&last, rest)) = body.split_last() else { return false };
    if preds.len() < 2 || phis.is_empty() || body.len() > MAX_THREADED || is_cycle_entry(block) {
        return false;
    }
    let is_decisive = |&input: &ValueId| graph.as_constant(input).is_some() || graph[input].ty == Type::BOOLEAN;
    let pays = match graph[last].op {
        // Dissolving one merge into the next brings its constants to the branch there.
        Op::Jump => rest.is_empty() && !is_cycle_entry(succs[0]) && graph[succs[0]].body.len() <= MAX_THREADED,
        Op::Branch => {
            let tested = body.iter().flat_map(|&value| &graph[value].args).filter(|arg| phis.contains(arg));
            tested.flat_map(|&phi| &graph[phi].args).any(is_decisive)
        }
        _ => false,
    };
    pays && rest.iter().all(|&value| graph.effects(value) == Effects::NONE)
}

/// Copies a block to the end of each of its predecessors.
fn thread(graph: &mut Graph, block: BlockId) {
    for index in 0..graph[block].preds.len() {
        if graph[graph.terminator(graph[block].preds[index])].op != Op::Jump {
            graph.split_edge(block, index);
        }
    }
    let Block { phis, body, preds, succs, .. } = graph[block].clone();
    for (index, &pred) in preds.iter().enumerate() {
        let mut copies: Vec<_> = phis.iter().map(|&phi| (phi, graph.arg(phi, index))).collect();
        let jump = graph.terminator(pred);
        let translate = |copies: &[(ValueId, ValueId)], value| {
            copies.iter().find(|copy| copy.0 == value).map_or(value, |copy| copy.1)
        };
        for &value in &body {
            let Inst { op, origin, .. } = graph[value];
            let args: Args = graph[value].args.iter().map(|&arg| translate(&copies, arg)).collect();
            if op.is_terminator() {
                graph.rewrite(jump, op, &args);
                graph[jump].origin = origin;
            } else {
                let copy = graph.insert_before(jump, op, &args);
                graph[copy].origin = origin;
                copies.push((value, simplify::settle(graph, copy, Stage::Early)));
            }
        }
        graph[pred].succs.clear();
        for &succ in &succs {
            let from_block = graph.pred_index(succ, block);
            graph.add_edge(pred, succ);
            for position in 0..graph[succ].phis.len() {
                let phi = graph[succ].phis[position];
                let input = translate(&copies, graph[phi].args[from_block]);
                graph[phi].args.push(input);
            }
        }
        simplify::settle(graph, jump, Stage::Early);
    }
    graph[block].preds.clear();
    graph.drop_edges(block, None);
}

/// Drops a branch whose arms are empty, and arrive at one block with the same values.
fn drop_needless_branch(graph: &mut Graph, block: BlockId) {
    let &[first, second] = &graph[block].succs[..] else { return };
    let destination = |arm: BlockId| match &graph[arm] {
        Block { phis, body, succs, .. } if phis.is_empty() && body.len() == 1 && succs.len() == 1 => (arm, succs[0]),
        _ => (block, arm),
    };
    let ((from_first, target), (from_second, other_target)) = (destination(first), destination(second));
    if target == other_target {
        let (a, b) = (graph.pred_index(target, from_first), graph.pred_index(target, from_second));
        if graph[target].phis.iter().all(|&phi| graph.arg(phi, a) == graph.arg(phi, b)) {
            graph.keep_only_edge(block, if graph[first].cold { second } else { first });
        }
    }
}

fn merge_with_successor(graph: &mut Graph, block: BlockId) -> bool {
    let &[next] = &graph[block].succs[..] else { return false };
    if graph[next].preds.len() != 1 {
        return false;
    }
    for phi in std::mem::take(&mut graph[next].phis) {
        graph.replace(phi, graph[phi].args[0]);
    }
    let jump = graph.terminator(block);
    graph[jump].block = None;
    graph[block].body.pop();
    for value in std::mem::take(&mut graph[next].body) {
        let stays = graph[value].op != Op::LoopAnchor;
        graph[value].block = stays.then_some(block);
        graph[block].body.extend(stays.then_some(value));
    }
    graph[next].preds.clear();
    graph[block].succs = std::mem::take(&mut graph[next].succs);
    for succ in graph[block].succs.clone() {
        let index = graph.pred_index(succ, next);
        graph[succ].preds[index] = block;
    }
    graph.note_edges_changed();
    true
}
