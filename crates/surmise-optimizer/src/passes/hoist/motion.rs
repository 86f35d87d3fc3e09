//! Which instructions may move to the start of a region: a loop, or the whole function.
//!
//! Guards yield nothing that a load could depend on. Instead, whatever tests a pointer and stays in the region *pins* that
//! pointer, and nothing that relies on a pinned pointer moves. An indexed load moves only with its bounds check.

use rustc_hash::FxHashSet;
use surmise_remarks::RemarkCode;

use crate::analysis::alias::{Alias, Aliases};
use crate::analysis::flow::LoopSummary;
use crate::analysis::memory::Location;
use crate::ir::*;
use crate::pipeline::PassContext;

/// With more writers than this, a region is judged by alias classes alone.
const MAX_WRITERS: usize = 64;

/// Each instruction of the region must, in order, be either moved or given the chance to pin.
pub(super) struct Motion<'a, 'cx> {
    pub graph: &'a mut Graph,
    pub cx: &'a mut PassContext<'cx>,
    aliases: &'a Aliases,
    summary: LoopSummary,
    pinned: FxHashSet<ValueId>,
}

impl<'a, 'cx> Motion<'a, 'cx> {
    pub fn new(graph: &'a mut Graph, cx: &'a mut PassContext<'cx>, aliases: &'a Aliases, region: &[BlockId]) -> Self {
        Motion { summary: LoopSummary::new(graph, region), graph, cx, aliases, pinned: FxHashSet::default() }
    }

    fn is_pinned(&self, value: ValueId) -> bool {
        self.pinned.contains(&value) || is_fixed_link(self.graph, value) && self.is_pinned(self.graph[value].args[0])
    }

    /// The operands must be available at the start.
    pub fn can_move(&mut self, value: ValueId, may_speculate: bool) -> bool {
        let graph = &*self.graph;
        let Inst { op, ref args, .. } = graph[value];
        let effects = graph.effects(value);
        let on_pinned =
            args.iter().any(|&arg| matches!(graph[arg].rep, Rep::Tagged | Rep::Word) && self.is_pinned(arg));
        match op {
            Op::TransitionElements { from, .. } => {
                let brings_back = |&writer: &ValueId| match graph[writer].op {
                    Op::TransitionElements { to, .. } => to == from,
                    _ => self.may_reshape(writer, args[0]),
                };
                may_speculate && !on_pinned && !self.summary.writers.iter().any(brings_back)
            }
            _ if !effects.is_repeatable() => false,
            // What these require of their operands is not spelled out in the graph.
            Op::CallRuntime { .. } | Op::LoadElement { class: AliasClass::Buffer, .. } => false,
            Op::LoadElement { .. } | Op::CharCodeAt if graph[args[1]].op != Op::CheckBounds => false,
            _ if effects.has(Traits::DEOPTIMIZES) && !may_speculate => false,
            _ if effects.has(Traits::DEOPTIMIZES | Traits::DEPENDENT) && on_pinned => false,
            _ if !effects.reads.overlaps(self.summary.effects.writes) => true,
            Op::CheckShape { shapes } if graph.shapes(shapes).iter().all(|&shape| graph.is_stable(shape)) => {
                self.cx.log.rely_on_stability(graph, shapes);
                true
            }
            _ if self.summary.writers.len() > MAX_WRITERS => false,
            Op::CheckShape { shapes } => !self.summary.writers.iter().any(|&writer| match graph[writer].op {
                Op::TransitionElements { from, .. } if !graph.shapes(shapes).contains(&from) => false,
                _ => self.may_reshape(writer, args[0]),
            }),
            _ => Location::of(graph, value).is_some_and(|location| {
                !self.summary.writers.iter().any(|&writer| self.aliases.clobbers(graph, writer, &location))
            }),
        }
    }

    fn may_reshape(&self, writer: ValueId, object: ValueId) -> bool {
        let graph = &*self.graph;
        match graph[writer].op {
            Op::StoreShape { .. } | Op::TransitionElements { .. } => {
                self.aliases.relate(graph, graph[writer].args[0], object) != Alias::Never
            }
            _ => graph.effects(writer).writes.overlaps(Heaps::SHAPES),
        }
    }

    /// Does all but list the instruction in its new block. A guard takes the state of `anchor`.
    pub fn move_to(&mut self, value: ValueId, block: BlockId, anchor: Option<Exit>, whither: &str) {
        let graph = &mut *self.graph;
        let effects = graph.effects(value);
        if let Some(Exit { reason, .. }) = graph[value].exit {
            graph[value].exit = anchor.map(|exit| Exit { reason, ..exit });
            graph[value].flags |= Flags::HOISTED;
        }
        graph[value].flags -= Flags::KNOWN_CELL;
        graph[value].block = Some(block);
        if !effects.writes.is_empty() {
            self.summary.writers.retain(|&writer| writer != value);
        }
        if effects != Effects::NONE
            && let Some(decision) = self.cx.log.decide(RemarkCode::Hoisted, &graph[value])
        {
            decision.say(format!("{} moved {whither}", graph[value].op.name()));
        }
    }

    pub fn pin_what_it_tests(&mut self, value: ValueId) {
        let graph = &*self.graph;
        let tests = match graph[value].op {
            Op::Branch | Op::Switch { .. } | Op::KeepAlive => true,
            Op::StoreShape { .. } | Op::TransitionElements { .. } => true,
            Op::CallRuntime { function, .. } => graph.function(function).may_throw,
            Op::GrowElements => false,
            _ => graph.effects(value).has(Traits::DEOPTIMIZES),
        };
        let mut pending = if tests { graph[value].args.clone() } else { Args::new() };
        while let Some(tested) = pending.pop() {
            if self.pinned.insert(tested) && tells_of_operands(graph, tested) {
                pending.extend_from_slice(&graph[tested].args);
            }
        }
    }
}

/// Whether the value is one of the engine's own cells, as loaded from another. The layout of each such cell follows from
/// the others: testing a closure's code reveals the shape of its environments.
fn is_fixed_link(graph: &Graph, value: ValueId) -> bool {
    matches!(graph[value].op, Op::LoadField { width: Width::Tagged, class: AliasClass::Immutable, .. })
}

/// Whether testing a value can reveal the layout of its operands. What a script has stored in an object cannot.
fn tells_of_operands(graph: &Graph, value: ValueId) -> bool {
    match graph[value].op {
        _ if is_fixed_link(graph, value) => true,
        Op::LoadField { width: Width::Tagged | Width::TaggedInt32 | Width::Float64, .. } => false,
        Op::LoadField { class: AliasClass::ArrayLength | AliasClass::Capacity, .. } => false,
        Op::LoadField { class: AliasClass::Immutable, offset, .. } => offset < CellHeader::WORD_BYTES as i32,
        Op::LoadElement { .. } | Op::StringLength | Op::CharCodeAt | Op::Phi { .. } | Op::Call { .. } => false,
        _ => true,
    }
}
