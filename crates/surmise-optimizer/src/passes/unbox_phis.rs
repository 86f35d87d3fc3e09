//! Gives tagged phis of numbers or booleans an unboxed representation.
//!
//! Each becomes a box of a new phi, with unboxed inputs; simplification then cancels the boxes against their uses.
//!
//! A loop variable often starts as a parameter or an OSR value, of which nothing is known. If the loop converts it to a
//! number, and every back edge brings a number, a guard in the preheader bets that the first value is one too.

use super::{frame_states, phis, simplify};
use crate::analysis::instructions;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("phi-unboxing", run);

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let mut tagged = phis::all_phis(graph, cx.cfg);
    tagged.retain(|&phi| graph[phi].rep == Rep::Tagged);
    if tagged.is_empty() {
        return;
    }
    speculate_on_entries(graph, cx, &tagged);
    phis::narrow_types(graph, &tagged);

    let mut unboxed = Vec::new();
    for phi in tagged {
        let Inst { ty, origin, block: Some(block), .. } = graph[phi] else { continue };
        let (boxing, unboxing) = match ty {
            Type::INT32 => (Op::BoxInt32, Op::UnboxInt32),
            Type::BOOLEAN => (Op::BoxBoolean, Op::UnboxBoolean),
            Type::DOUBLE => (Op::BoxFloat64, Op::UnboxFloat64),
            Type::NUMBER => (Op::BoxNumber, Op::UnboxNumber),
            _ => {
                merge_holey_doubles(graph, cx, phi, block);
                continue;
            }
        };
        let new = graph.add_phi(block, unboxing.result(graph), &graph[phi].args.clone(), origin);
        graph[new].ty = unboxing.result_type(graph);
        let first = graph[block].body[usize::from(graph.anchor(block).is_some())];
        let boxed = graph.insert_before(first, boxing, &[new]);
        graph.replace(phi, boxed);
        unboxed.push((new, block, unboxing));
    }
    for &(phi, block, unboxing) in &unboxed {
        for index in 0..graph[phi].args.len() {
            let input = graph.insert_at_end(graph[block].preds[index], unboxing, &[graph.arg(phi, index)]);
            graph[phi].args[index] = simplify::settle(graph, input, simplify::Stage::Early);
        }
    }
    if !unboxed.is_empty() {
        cx.wants_follow_up = true;
        graph.commit();
        // An anchor precedes the new boxes, so its state cannot use them.
        frame_states::look_through_boxes(graph);
    }
}

/// Where each input of a merge is an item of holey double elements, the hole becomes undefined after the merge instead.
/// Arithmetic on it then needs no box.
fn merge_holey_doubles(graph: &mut Graph, cx: &mut PassContext, phi: ValueId, block: BlockId) {
    const BOXING: Op = Op::CheckHole { mode: HoleMode::Float64ToUndefined };
    let item = |&input: &ValueId| (graph[input].op == BOXING).then(|| graph.arg(input, 0));
    let Some(items) = graph[phi].args.iter().map(item).collect::<Option<Vec<_>>>() else { return };
    if graph.anchor(block).is_none() {
        let new = graph.add_phi(block, Rep::Float64, &items, graph[phi].origin);
        let boxed = graph.insert_before(graph[block].body[0], BOXING, &[new]);
        graph.replace(phi, boxed);
        cx.wants_follow_up = true;
    }
}

/// The type that the code around each phi expects it to have, going by the conversions applied to it.
fn expected_types(graph: &Graph, cx: &PassContext, tagged: &[ValueId]) -> Table<ValueId, Type> {
    let mut expected = Table::filled(graph.value_count(), Type::empty());
    for value in instructions(graph, cx.cfg) {
        let ty = match graph[value].op {
            Op::CheckedToInt32 | Op::CheckedTruncate { accept: Accept::Numbers } => Type::INT32,
            Op::CheckedToFloat64 { accept: Accept::Numbers } => Type::NUMBER,
            _ => continue,
        };
        // A conversion after the loop says nothing about the value that enters it.
        let operand = graph[value].args[0];
        let around = graph[operand].block.and_then(|block| cx.cfg.innermost_loop(block));
        if around.zip(graph[value].block).is_some_and(|(id, block)| cx.cfg.loop_contains(id, block)) {
            expected[operand] |= ty;
        }
    }
    for &phi in tagged.iter().rev() {
        let Some(block) = graph[phi].block else { continue };
        for (&input, &pred) in graph[phi].args.iter().zip(&graph[block].preds) {
            if cx.cfg.position(pred) < cx.cfg.position(block) {
                let ty = expected[phi];
                expected[input] |= ty;
            }
        }
    }
    expected
}

fn speculate_on_entries(graph: &mut Graph, cx: &PassContext, tagged: &[ValueId]) {
    let anchored: Vec<_> = cx.cfg.loops().filter(|&id| graph.anchor(cx.cfg[id].header).is_some()).collect();
    if anchored.is_empty() {
        return;
    }
    let expected = expected_types(graph, cx, tagged);
    let mut entries = Table::filled(graph.value_count(), None);
    for &id in &anchored {
        let header = cx.cfg[id].header;
        let entry = graph.pred_index(header, cx.cfg.preheader(id));
        for &phi in &graph[header].phis {
            let unknown = graph[graph.arg(phi, entry)].ty.contains(Type::NUMBER | Type::RECEIVER);
            entries[phi] = (unknown && !expected[phi].is_empty()).then_some(entry);
        }
    }
    let types = phis::infer_types(graph, tagged, |phi, index| (entries[phi] == Some(index)).then(|| expected[phi]));
    for id in anchored {
        let (header, preheader) = (cx.cfg[id].header, cx.cfg.preheader(id));
        let numeric = graph[header].phis.iter().filter(|&&phi| types[phi].is(Type::NUMBER));
        let bets: Vec<_> = numeric.filter_map(|&phi| Some((phi, entries[phi]?))).collect();
        let exit = if bets.is_empty() { None } else { graph.exit_before_loop(header, preheader) };
        for (phi, entry) in bets {
            let (check, boxing) = match types[phi] {
                Type::INT32 => (Op::CheckedToInt32, Op::BoxInt32),
                _ => (Op::CheckedToFloat64 { accept: Accept::Numbers }, Op::BoxNumber),
            };
            let number = graph.insert_at_end(preheader, check, &[graph.arg(phi, entry)]);
            (graph[number].exit, graph[number].flags, graph[number].origin) = (exit, Flags::HOISTED, graph[phi].origin);
            graph[phi].args[entry] = graph.insert_at_end(preheader, boxing, &[number]);
        }
    }
    graph.commit_placement();
}
