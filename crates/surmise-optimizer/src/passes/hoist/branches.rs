//! Moves to the function's entry what a call does many times over, each time under another branch.
//!
//! No such instruction dominates the next, so none can be eliminated. The body is treated as a loop that turns once: if
//! the first of them could leave that loop, then it serves for all.

use rustc_hash::FxHashMap;

use super::motion::Motion;
use crate::Cfg;
use crate::analysis::alias::Aliases;
use crate::ir::*;
use crate::pipeline::PassContext;

/// How often an average call must repeat an instruction. It is far above 1, since a guard that moves is a new bet.
const MIN_REPEATS: f32 = 4.0;

pub(super) fn hoist(graph: &mut Graph, cx: &mut PassContext) {
    let cfg = cx.cfg;
    let Some(anchor) = graph.entry_anchor() else { return };
    let mut early = graph[Graph::ENTRY].body[..=anchor].to_vec();
    let repeats = Repeats::find(graph, cfg, &early);
    if !repeats.counts.values().any(|&count| count >= MIN_REPEATS) {
        return;
    }
    let (aliases, exit) = (Aliases::new(graph, cfg), graph[early[anchor]].exit);
    let mut motion = Motion::new(graph, cx, &aliases, cfg.order());
    let mut is_early = Table::filled(motion.graph.value_count(), false);
    early.iter().for_each(|&value| is_early[value] = true);
    for &block in cfg.order() {
        let mut body = std::mem::take(&mut motion.graph[block].body);
        body.retain(|&value| {
            motion.graph.refresh(value);
            let (graph, first) = (&*motion.graph, repeats.firsts[value]);
            let is_ready = graph[value].args.iter().all(|&arg| graph.as_constant(arg).is_some() || is_early[arg]);
            match first {
                _ if is_early[value] => {}
                Some(first) if is_early[first] => motion.graph.replace(value, first),
                _ if is_ready && repeats.is_often(value) && motion.can_move(value, true) => {
                    motion.move_to(value, Graph::ENTRY, exit, "to the function's entry, for many branches to share");
                    is_early[value] = true;
                    early.push(value);
                }
                _ => motion.pin_what_it_tests(value),
            }
            !is_early[value]
        });
        motion.graph[block].body = body;
    }
    graph[Graph::ENTRY].body.splice(..0, early);
}

/// The sets of equal instructions whose operands could all be had at the entry.
struct Repeats {
    /// The first member of each value's set.
    firsts: Table<ValueId, Option<ValueId>>,
    /// By first member: how many of the set an average call runs, loops aside.
    counts: FxHashMap<ValueId, f32>,
}

impl Repeats {
    fn find(graph: &Graph, cfg: &Cfg, early: &[ValueId]) -> Repeats {
        let mut this = Repeats { firsts: Table::filled(graph.value_count(), None), counts: FxHashMap::default() };
        early.iter().for_each(|&value| this.firsts[value] = Some(value));
        let mut sets = FxHashMap::<(Op, Args), ValueId>::default();
        for &block in cfg.order().iter().filter(|&&block| cfg.innermost_loop(block).is_none()) {
            for &value in &graph[block].body {
                let first_of = |&arg: &ValueId| graph.as_constant(arg).map_or(this.firsts[arg], |_| Some(arg));
                let Some(args) = graph[value].args.iter().map(first_of).collect::<Option<Args>>() else { continue };
                if this.firsts[value].is_none() && graph.effects(value).is_repeatable() {
                    let first = *sets.entry((graph[value].op, args)).or_insert(value);
                    this.firsts[value] = Some(first);
                    *this.counts.entry(first).or_default() += graph[block].frequency.min(1.0);
                }
            }
        }
        this
    }

    fn is_often(&self, first: ValueId) -> bool {
        self.counts.get(&first).is_some_and(|&count| count >= MIN_REPEATS)
    }
}
