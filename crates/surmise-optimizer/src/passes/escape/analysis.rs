//! Finds the allocations that nothing outside the compiled code can see.
//!
//! One walk notes every use of every allocation. It is optimistic: a load from an allocation is taken to give what was
//! last stored there, so that a use of the load counts as a use of that. Whatever spoils the guess also makes the stored
//! object escape, which makes the guess harmless.

use crate::Cfg;
use crate::analysis::instructions;
use crate::analysis::memory::{Location, Reading, stored_value, word_rep};
use crate::ir::*;

/// Larger objects would make frame states too large.
const MAX_WORDS: usize = 40;

/// What one word, or the shape, of an object is set to, in the graph's order.
pub(super) struct History<T> {
    pub writes: Vec<(BlockId, T)>,
    /// Paths with different writes meet while the object is alive.
    pub merges: bool,
    /// A load took half of the first value.
    read_in_part: bool,
}

impl<T: Copy> History<T> {
    fn new(block: BlockId, first: T) -> History<T> {
        History { writes: vec![(block, first)], merges: false, read_in_part: false }
    }

    /// The latest write so far that dominates a block. Unless the history merges, that is the current value.
    pub(super) fn latest(&self, cfg: &Cfg, block: BlockId) -> T {
        self.writes.iter().rev().find(|write| cfg.dominates(write.0, block)).unwrap_or(&self.writes[0]).1
    }
}

pub(super) struct Object {
    pub allocation: ValueId,
    pub header: CellHeader,
    pub words: Vec<History<ValueId>>,
    pub shape: History<Option<ShapeId>>,
    pub escapes: bool,
    /// The objects that escape if this one does.
    dependents: Vec<usize>,
}

pub(super) struct Analysis<'a> {
    cfg: &'a Cfg,
    pub objects: Vec<Object>,
    /// The object that each allocation or load yields.
    targets: Table<ValueId, Option<usize>>,
    /// For each block, the position of the latest immediate dominator of a block in its dominance frontier.
    frontier_depths: Table<BlockId, Option<u32>>,
}

impl<'a> Analysis<'a> {
    pub(super) fn new(graph: &Graph, cfg: &'a Cfg) -> Analysis<'a> {
        let (targets, frontier_depths) = (Table::filled(graph.value_count(), None), frontier_depths(graph, cfg));
        let mut analysis = Analysis { cfg, objects: Vec::new(), targets, frontier_depths };
        instructions(graph, cfg).for_each(|value| analysis.visit(graph, value));
        for &phi in cfg.order().iter().flat_map(|&block| &graph[block].phis) {
            analysis.escape_all(&graph[phi].args);
        }
        analysis.propagate();
        analysis
    }

    /// The object that a value is, if that object does not escape.
    pub(super) fn removable(&self, value: ValueId) -> Option<usize> {
        self.targets.get(value).copied().flatten().filter(|&object| !self.objects[object].escapes)
    }

    fn escape_all(&mut self, values: &[ValueId]) {
        for object in values.iter().filter_map(|&value| self.targets[value]) {
            self.objects[object].escapes = true;
        }
    }

    fn visit(&mut self, graph: &Graph, value: ValueId) {
        let Inst { op, ref args, block: Some(block), .. } = graph[value] else { return };
        if let Op::Allocate { header, .. } = op
            && args.len() <= MAX_WORDS
        {
            self.targets[value] = Some(self.objects.len());
            let words = args.iter().map(|&word| History::new(block, word)).collect();
            let shape = History::new(block, header.shape);
            self.objects.push(Object {
                allocation: value,
                header,
                words,
                shape,
                escapes: false,
                dependents: Vec::new(),
            });
            return;
        }
        let object = args.first().and_then(|&first| self.targets[first]);
        if object.and_then(|object| self.follow(graph, value, block, object)).is_none() {
            self.escape_all(args);
        }
    }

    /// Notes an instruction on an object, if it is one that can do without the object.
    fn follow(&mut self, graph: &Graph, value: ValueId, block: BlockId, index: usize) -> Option<()> {
        let (cfg, object) = (self.cfg, &mut self.objects[index]);
        let merges = self.frontier_depths[block] >= Some(cfg.position(object.shape.writes[0].0));
        let shape = object.shape.latest(cfg, block);
        let new_shape = match graph[value].op {
            Op::KeepAlive | Op::AssumeShape { .. } => return Some(()),
            Op::CheckShape { shapes } => return graph.shapes(shapes).contains(&shape?).then_some(()),
            Op::CompareShape { .. } | Op::LoadShape => return shape.map(drop),
            Op::TransitionElements { from, .. } if shape? != from => return Some(()),
            Op::TransitionElements { to, migration: Migration::InPlace, .. } | Op::StoreShape { shape: to, .. } => to,
            _ => return self.access(graph, value, block, index, merges),
        };
        object.shape.writes.push((block, Some(new_shape)));
        (!merges).then_some(())
    }

    fn access(&mut self, graph: &Graph, value: ValueId, block: BlockId, index: usize, merges: bool) -> Option<()> {
        let (location, object) = (Location::of(graph, value)?, &mut self.objects[index]);
        let part = location.part_of(graph, object.allocation)?;
        // A barrier for real storage needs a real owner.
        object.dependents.extend(self.targets[location.owner]);
        let word = &mut object.words[part.word];
        let first = word.writes[0].1;
        match stored_value(graph, value) {
            Some(stored) if part.byte == 0 && word_rep(location.width) == Some(graph[first].rep) => {
                word.writes.push((block, stored));
                word.merges |= merges;
            }
            Some(_) => return None,
            None => match Reading::of(graph, first, location.width, part.byte)? {
                Reading::Whole => self.targets[value] = self.targets[word.latest(self.cfg, block)],
                Reading::Unboxed => {
                    let content = word.latest(self.cfg, block);
                    self.escape_all(&[content]);
                }
                Reading::Half(_) => word.read_in_part = true,
            },
        }
        Some(())
    }

    fn propagate(&mut self) {
        let mut pending = Vec::new();
        for (index, object) in self.objects.iter_mut().enumerate() {
            for word in &object.words {
                // A phi cannot merge objects that do not exist.
                let contents = word.writes.iter().filter_map(|&(_, content)| self.targets[content]);
                if word.merges { &mut pending } else { &mut object.dependents }.extend(contents);
                object.escapes |= word.read_in_part && word.writes.len() > 1;
            }
            pending.extend(object.escapes.then_some(index));
        }
        while let Some(index) = pending.pop() {
            self.objects[index].escapes = true;
            pending.append(&mut self.objects[index].dependents);
        }
    }
}

fn frontier_depths(graph: &Graph, cfg: &Cfg) -> Table<BlockId, Option<u32>> {
    let mut depths = Table::filled(graph.block_count(), None);
    for &merge in cfg.order().iter().filter(|&&block| graph[block].preds.len() > 1) {
        let dominator = cfg.dominator(merge);
        let depth = Some(cfg.position(dominator));
        for mut block in graph[merge].preds.iter().copied() {
            // Where a walk to the same dominator has been, the rest of the way is done.
            while block != dominator && depths[block] != depth {
                depths[block] = depths[block].max(depth);
                block = cfg.dominator(block);
            }
        }
    }
    depths
}
