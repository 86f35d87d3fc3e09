//! Load elimination: answers a load from an earlier load, store or allocation, and drops a store of what is there.
//!
//! A forwarded load often makes two indices, and so two more loads, the same. So the walk simplifies and numbers values
//! as it goes, and `a[i][j]` settles in one round.

use surmise_remarks::RemarkCode;

use super::simplify::{self, Edit, Stage};
use super::value_numbering::{self, Numbering};
use crate::analysis::alias::{Alias, Aliases};
use crate::analysis::flow::{self, Flow, LoopSummary, push_bounded};
use crate::analysis::memory::{Location, read_initial_word, stored_value, word_rep};
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("load-elimination", run);

const MAX_LOCATIONS: usize = 64;
const MAX_ALLOCATIONS: usize = 16;

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let (cfg, aliases) = (cx.cfg, Aliases::new(graph, cx.cfg));
    let numbering = cx.options.is_enabled(value_numbering::PASS.name).then(|| Numbering::new(graph));
    let simplifies = cx.options.is_enabled(simplify::EARLY.name);
    flow::forward(graph, cfg, &mut Loads { cx, aliases, numbering, simplifies });
}

#[derive(Clone, Default)]
struct Memory {
    /// What a load from each location would give.
    contents: Vec<(Location, ValueId)>,
    /// Allocations, each with a bit for every word that still holds its operand.
    fresh: Vec<(ValueId, u64)>,
}

struct Loads<'a, 'cx> {
    cx: &'a mut PassContext<'cx>,
    aliases: Aliases,
    numbering: Option<Numbering>,
    simplifies: bool,
}

fn word_bit(word: usize) -> u64 {
    1u64.checked_shl(word as u32).unwrap_or(0)
}

impl Loads<'_, '_> {
    fn forget(&self, graph: &Graph, memory: &mut Memory, writer: ValueId) {
        let writes = graph.effects(writer).writes;
        if writes.is_empty() || writes == Heaps::SHAPES {
            return;
        }
        let Some(written) = Location::of(graph, writer) else {
            memory.contents.retain(|(known, _)| {
                !writes.overlaps(Heaps::of(known.class)) || !self.aliases.clobbers(graph, writer, known)
            });
            return memory.fresh.clear();
        };
        memory.contents.retain(|(known, _)| !self.aliases.overlap(graph, &written, known));
        for (allocation, intact) in &mut memory.fresh {
            let alias = self.aliases.relate(graph, *allocation, written.base);
            let base_is_object = graph[written.base].rep == Rep::Tagged;
            match (alias, written.part_of(graph, *allocation)) {
                (Alias::Never, _) => {}
                (Alias::May, _) if base_is_object && graph[*allocation].rep != Rep::Tagged => {}
                (_, Some(part)) if alias == Alias::Must || base_is_object => *intact &= !word_bit(part.word),
                _ => *intact = 0,
            }
        }
    }

    /// Tries to answer a load.
    fn reuse(graph: &mut Graph, memory: &Memory, load: ValueId, location: &Location) -> Option<()> {
        let Some(&(known, value)) = memory.contents.iter().rev().find(|(known, _)| known.same_address(location)) else {
            let &(_, intact) = memory.fresh.iter().find(|&&(allocation, _)| allocation == location.base)?;
            let part = location.part_of(graph, location.base)?;
            return (intact & word_bit(part.word) != 0).then(|| read_initial_word(graph, load, location))?;
        };
        let value = graph.resolve(value);
        match (known.width, location.width) {
            _ if known.class != location.class => return None,
            (Width::Tagged, Width::TaggedInt32) => graph.rewrite(load, Op::UnboxInt32, &[value]),
            (Width::TaggedInt32, Width::Tagged) => graph.rewrite(load, Op::BoxInt32, &[value]),
            (Width::Int32, Width::Int32) if known.class == AliasClass::Buffer => {
                Edit::low_bits(graph, value).apply(graph, load)
            }
            (a, b) if a == b => graph.replace(load, value),
            _ => return None,
        }
        Some(())
    }

    fn tidy(&mut self, graph: &mut Graph, value: ValueId) {
        if self.simplifies {
            simplify::settle(graph, value, Stage::Early);
        }
        if let Some(numbering) = &mut self.numbering {
            numbering.visit(graph, self.cx.cfg, value);
        }
    }
}

impl Flow for Loads<'_, '_> {
    type Facts = Memory;

    fn join(&mut self, _: &mut Graph, memory: &mut Memory, other: &Memory) {
        memory.contents.retain(|entry| other.contents.iter().any(|found| found.1 == entry.1 && found == entry));
        memory.fresh.retain_mut(|(allocation, intact)| {
            *intact &= other.fresh.iter().find(|found| found.0 == *allocation).map_or(0, |found| found.1);
            *intact != 0
        });
    }

    fn enter_loop(&mut self, graph: &mut Graph, memory: &mut Memory, summary: &LoopSummary) {
        summary.writers.iter().for_each(|&writer| self.forget(graph, memory, writer));
    }

    fn visit(&mut self, graph: &mut Graph, memory: &mut Memory, value: ValueId) {
        self.tidy(graph, value);
        if graph[value].block.is_none() {
            return;
        }
        let Some(location) = Location::of(graph, value).filter(|location| location.class != AliasClass::Immutable)
        else {
            self.forget(graph, memory, value);
            if matches!(graph[value].op, Op::Allocate { .. }) {
                push_bounded(&mut memory.fresh, (value, !0), MAX_ALLOCATIONS);
            }
            return;
        };
        match stored_value(graph, value) {
            Some(stored) if memory.contents.contains(&(location, stored)) => graph.remove(value),
            Some(stored) => {
                self.forget(graph, memory, value);
                // A narrow store rounds its value.
                if word_rep(location.width).is_some() {
                    push_bounded(&mut memory.contents, (location, stored), MAX_LOCATIONS);
                }
            }
            None if Self::reuse(graph, memory, value, &location).is_some() => {
                self.cx.log.decide(RemarkCode::LoadReused, &graph[value]);
                self.tidy(graph, value);
            }
            None => push_bounded(&mut memory.contents, (location, value), MAX_LOCATIONS),
        }
    }
}
