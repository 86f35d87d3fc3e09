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
    /// Each instruction that needs the object itself, with the block in which it does.
    pub escapes_at: Vec<(BlockId, ValueId)>,
    /// It must exist on every path, because of how its words or those of its holder are written.
    pub is_stuck: bool,
    /// For a storage, the objects on whose behalf it is accessed. A barrier for real storage needs a real owner.
    pub owners: Vec<usize>,
}

impl Object {
    pub(super) fn block(&self) -> BlockId {
        self.shape.writes[0].0
    }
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
        for &block in cfg.order() {
            for &phi in &graph[block].phis {
                for (&pred, &input) in graph[block].preds.iter().zip(&graph[phi].args) {
                    analysis.escape(input, pred, phi);
                }
            }
        }
        analysis.propagate();
        analysis
    }

    /// The object that a value is.
    pub(super) fn target(&self, value: ValueId) -> Option<usize> {
        self.targets.get(value).copied().flatten()
    }

    /// The same, if that object does not escape.
    pub(super) fn removable(&self, value: ValueId) -> Option<usize> {
        self.target(value).filter(|&object| !self.objects[object].escapes)
    }

    /// The objects that this one ever holds.
    pub(super) fn contents(&self, index: usize) -> impl Iterator<Item = usize> {
        let writes = self.objects[index].words.iter().flat_map(|word| &word.writes);
        writes.filter_map(|&(_, content)| self.target(content))
    }

    fn escape(&mut self, value: ValueId, block: BlockId, user: ValueId) {
        if let Some(object) = self.targets[value] {
            self.objects[object].escapes_at.push((block, user));
        }
    }

    fn visit(&mut self, graph: &Graph, value: ValueId) {
        let Inst { op, ref args, block: Some(block), .. } = graph[value] else { return };
        if let Op::Allocate { header, .. } = op
            && (1..=MAX_WORDS).contains(&args.len())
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
                escapes_at: Vec::new(),
                is_stuck: false,
                owners: Vec::new(),
            });
            return;
        }
        let object = args.first().and_then(|&first| self.targets[first]);
        if object.and_then(|object| self.follow(graph, value, block, object)).is_none() {
            args.iter().for_each(|&arg| self.escape(arg, block, value));
        }
    }

    /// Notes an instruction on an object, if it is one that can do without the object.
    fn follow(&mut self, graph: &Graph, value: ValueId, block: BlockId, index: usize) -> Option<()> {
        let (cfg, object) = (self.cfg, &mut self.objects[index]);
        let merges = self.frontier_depths[block] >= Some(cfg.position(object.shape.writes[0].0));
        let shape = object.shape.latest(cfg, block);
        let new_shape = match graph[value].op {
            Op::KeepAlive | Op::AssumeShape { .. } | Op::AssumeType { .. } => return Some(()),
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
        object.owners.extend(self.targets[location.owner].filter(|&owner| owner != index));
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
                    self.escape(content, block, value);
                }
                Reading::Half(_) => word.read_in_part = true,
            },
        }
        Some(())
    }

    fn propagate(&mut self) {
        let mut pending = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            // A phi cannot merge objects that do not exist.
            for word in object.words.iter().filter(|word| word.merges) {
                pending.extend(word.writes.iter().filter_map(|&(_, content)| self.targets[content]));
            }
            pending.extend(object.words.iter().any(|word| word.read_in_part && word.writes.len() > 1).then_some(index));
        }
        pending.iter().for_each(|&index| self.objects[index].is_stuck = true);
        pending.extend((0..self.objects.len()).filter(|&index| !self.objects[index].escapes_at.is_empty()));
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut self.objects[index].escapes, true) {
                pending.extend(self.contents(index).chain(self.objects[index].owners.iter().copied()));
            }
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
