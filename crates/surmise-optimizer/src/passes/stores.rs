//! Store elimination, within a block.
//!
//! A constructor allocates a blank object and then fills it, changing its shape at each step. While nothing can observe
//! the object, those stores go into the allocation itself. Other stores go if a later one hides them unobserved.

use crate::analysis::flow::push_bounded;
use crate::analysis::memory::{Location, stored_value, stored_word, word_rep};
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("store-elimination", run);

const MAX_HIDDEN: usize = 16;

fn run(graph: &mut Graph, cx: &mut PassContext) {
    for &block in cx.cfg.order() {
        absorb_into_allocations(graph, block);
        drop_hidden_stores(graph, block);
    }
}

fn absorb_into_allocations(graph: &mut Graph, block: BlockId) {
    let mut unobserved: Option<usize> = None;
    for index in 0..graph[block].body.len() {
        let value = graph[block].body[index];
        if let Some(position) = unobserved {
            let allocation = graph[block].body[position];
            if absorb(graph, allocation, value).is_some() {
                // The allocation moves down behind the store, where the stored value is available.
                graph[block].body[position..=index].rotate_left(1);
                graph.remove(value);
                unobserved = Some(index);
                continue;
            }
            let is_quiet = graph[value].exit.is_none() && graph.effects(value).is_removable();
            unobserved = unobserved.filter(|_| is_quiet && !graph[value].args.contains(&allocation));
        }
        if matches!(graph[value].op, Op::Allocate { .. }) {
            unobserved = Some(index);
        }
    }
}

fn absorb(graph: &mut Graph, allocation: ValueId, store: ValueId) -> Option<()> {
    let Op::Allocate { header, reserve } = graph[allocation].op else { return None };
    if graph[store].args.first() != Some(&allocation) {
        return None;
    }
    if let Op::StoreShape { shape, .. } = graph[store].op {
        graph[allocation].op = Op::Allocate { header: CellHeader { shape: Some(shape), ..header }, reserve };
        return Some(());
    }
    let (location, value) = (Location::of(graph, store)?, stored_value(graph, store)?);
    let part = location.part_of(graph, allocation)?;
    let same_rep = word_rep(location.width) == Some(graph[graph[allocation].args[part.word]].rep);
    if part.byte != 0 || !same_rep || value == allocation {
        return None;
    }
    graph[allocation].args[part.word] = stored_word(graph, store, value, location.width);
    Some(())
}

fn drop_hidden_stores(graph: &mut Graph, block: BlockId) {
    let (mut locations, mut shapes) = (Vec::<Location>::new(), Vec::new());
    for index in (0..graph[block].body.len()).rev() {
        let value = graph[block].body[index];
        if graph[value].block.is_none() {
            continue;
        }
        let hidden = match (graph[value].op, stored_value(graph, value).and_then(|_| Location::of(graph, value))) {
            (Op::StoreShape { .. }, _) => {
                let object = graph[value].args[0];
                let hidden = shapes.contains(&object);
                push_bounded(&mut shapes, object, MAX_HIDDEN);
                hidden
            }
            (_, Some(location)) => {
                let hidden = locations.iter().any(|later| later.same_address(&location));
                push_bounded(&mut locations, location, MAX_HIDDEN);
                hidden
            }
            _ => {
                // The collector, the interpreter and whoever catches an exception can read anything.
                let effects = graph.effects(value);
                let reads = if Traits::DEPENDENT.contains(effects.traits) { effects.reads } else { Heaps::ALL };
                locations.retain(|later| !reads.overlaps(Heaps::of(later.class)));
                shapes.retain(|_| !reads.overlaps(Heaps::SHAPES));
                false
            }
        };
        if hidden {
            graph.remove(value);
        }
    }
}
