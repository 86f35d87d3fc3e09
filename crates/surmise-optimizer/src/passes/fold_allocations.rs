//! Allocation folding: lets one limit check serve several allocations.
//!
//! An allocation joins the group of a dominating one if nothing on any path between them can collect. The head of the
//! group then reserves enough for the longest path. Only the check is shared: each member still bumps the cursor and
//! writes all its words, so the heap is valid at an exit in mid-group, and an untaken branch wastes nothing.
//!
//! A group needs one hole of its whole size, and cells never move. If one member outlived the others each time, the gaps
//! between those survivors would be of no use to the next group. So a large group takes only the parts of one structure.

use rustc_hash::{FxHashMap, FxHashSet};
use surmise_remarks::RemarkCode;

use crate::Cfg;
use crate::analysis::flow::{self, Flow, LoopSummary};
use crate::analysis::memory::stored_value;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};
use crate::report::describe;

pub(crate) const PASS: Pass = Pass::optional("allocation-folding", |graph, cx| {
    let structures = Structures::find(graph, cx.cfg);
    flow::forward(graph, cx.cfg, &mut Folding { cx, structures, mixed_heads: FxHashSet::default() });
});

/// The most that a group may take if its members are not all parts of one structure.
const MAX_MIXED_BYTES: u32 = 128;

/// For each allocation, the one that holds it, or itself if it has a life of its own.
struct Structures(FxHashMap<ValueId, ValueId>);

impl Structures {
    fn find(graph: &Graph, cfg: &Cfg) -> Structures {
        let is_allocation = |value: &ValueId| matches!(graph[*value].op, Op::Allocate { .. });
        let mut holders = FxHashMap::default();
        for &user in cfg.order().iter().flat_map(|&block| &graph[block].body) {
            let (holder, held) = match (graph[user].op, stored_value(graph, user)) {
                (Op::Allocate { .. }, _) => (Some(user), graph[user].args.to_vec()),
                (Op::Call { .. } | Op::CallRuntime { .. }, _) => (None, graph[user].args.to_vec()),
                (_, Some(stored)) => (Some(graph.owner(user)).filter(is_allocation), vec![stored]),
                _ => continue,
            };
            for cell in held.into_iter().filter(is_allocation) {
                match holder {
                    Some(holder) => _ = holders.entry(cell).or_insert(holder),
                    None => _ = holders.insert(cell, cell),
                }
            }
        }
        Structures(holders)
    }

    fn root_of(&self, cell: ValueId) -> ValueId {
        /// Cells may hold each other.
        const MAX_DEPTH: usize = 16;
        (0..MAX_DEPTH).fold(cell, |cell, _| self.0.get(&cell).copied().unwrap_or(cell))
    }
}

#[derive(Clone, Copy, Default)]
enum Group {
    /// Some path here has not allocated.
    #[default]
    None,
    /// `used` is the most that any path has taken of the head's reservation.
    Open {
        head: ValueId,
        used: u32,
    },
    Closed {
        head: ValueId,
        collector: ValueId,
    },
}

impl Group {
    fn close(&mut self, collector: ValueId) {
        if let Group::Open { head, .. } = *self {
            *self = Group::Closed { head, collector };
        }
    }
}

struct Folding<'a, 'cx> {
    cx: &'a mut PassContext<'cx>,
    structures: Structures,
    mixed_heads: FxHashSet<ValueId>,
}

impl Folding<'_, '_> {
    fn allocate(&mut self, graph: &mut Graph, group: &mut Group, value: ValueId, header: CellHeader) {
        let (bytes, mut limit) = (CellHeader::bytes(graph[value].args.len()), self.cx.options.max_group_bytes);
        if let Group::Open { head, .. } = *group
            && (self.mixed_heads.contains(&head) || self.structures.root_of(head) != self.structures.root_of(value))
        {
            self.mixed_heads.insert(head);
            limit = limit.min(MAX_MIXED_BYTES);
        }
        match *group {
            Group::Open { head, used } if used + bytes <= limit => {
                graph[value].op = Op::Allocate { header, reserve: 0 };
                if let Op::Allocate { reserve, .. } = &mut graph[head].op {
                    *reserve = (used + bytes).max(*reserve);
                }
                if let Some(decision) = self.cx.log.decide(RemarkCode::Folded, &graph[value]) {
                    decision.say(format!("{bytes} bytes folded into an earlier allocation, making {}", used + bytes));
                    decision.field("bytes", bytes).field("group_bytes", used + bytes).relate(graph, head);
                }
                *group = Group::Open { head, used: used + bytes };
                return;
            }
            Group::Open { head, used } => {
                if let Some(decision) = self.cx.log.decide(RemarkCode::GroupTooLarge, &graph[value]) {
                    decision.say(format!("{bytes} bytes not folded: the group has {used}, and the limit is {limit}"));
                    decision.field("bytes", bytes).field("group_bytes", used).field("limit", limit).relate(graph, head);
                }
            }
            Group::Closed { head, collector } => {
                if let Some(decision) = self.cx.log.decide(RemarkCode::CollectionPointBetween, &graph[value]) {
                    let name = describe(graph, collector);
                    decision.say(format!("{bytes} bytes not folded: {name} may collect after the earlier allocation"));
                    decision.field("bytes", bytes).relate(graph, collector).relate(graph, head);
                }
            }
            Group::None => {}
        }
        *group = Group::Open { head: value, used: bytes };
    }

    fn refuse(&mut self, graph: &Graph, group: &Group, value: ValueId, code: RemarkCode, why: &str) {
        if let Some(decision) = self.cx.log.decide(code, &graph[value]) {
            decision.say(format!("{} not folded: {why}", describe(graph, value)));
            if let Group::Open { head, .. } | Group::Closed { head, .. } = *group {
                decision.relate(graph, head);
            }
        }
    }
}

impl Flow for Folding<'_, '_> {
    type Facts = Group;

    fn join(&mut self, graph: &mut Graph, group: &mut Group, other: &Group) {
        *group = match (*group, *other) {
            (Group::None, _) | (_, Group::None) => Group::None,
            (closed @ Group::Closed { .. }, _) | (_, closed @ Group::Closed { .. }) => closed,
            (Group::Open { head, used: a }, Group::Open { head: other, used: b }) if head == other => {
                Group::Open { head, used: a.max(b) }
            }
            // The later head's own limit check may collect.
            (Group::Open { head: a, .. }, Group::Open { head: b, .. }) => {
                let position = |value: ValueId| graph[value].block.map(|block| self.cx.cfg.position(block));
                let (head, collector) = if position(a) <= position(b) { (a, b) } else { (b, a) };
                Group::Closed { head, collector }
            }
        };
    }

    fn enter_loop(&mut self, _: &mut Graph, group: &mut Group, summary: &LoopSummary) {
        if let Some(collector) = summary.collector {
            group.close(collector);
        }
    }

    fn visit(&mut self, graph: &mut Graph, group: &mut Group, value: ValueId) {
        match graph[value].op {
            Op::Allocate { header, .. } if !header.old => return self.allocate(graph, group, value, header),
            Op::Allocate { .. } => {
                self.refuse(graph, group, value, RemarkCode::NotInYoungSpace, "it goes straight to the old generation")
            }
            Op::AllocateByCall { bulk: Bulk::Large, .. } => {
                self.refuse(graph, group, value, RemarkCode::NotInYoungSpace, "it is a large object")
            }
            Op::AllocateByCall { bulk: Bulk::VariableSize, .. } => {
                self.refuse(graph, group, value, RemarkCode::SizeNotConstant, "its size is known only at run time")
            }
            _ => {}
        }
        if graph.effects(value).has(Traits::COLLECTS) {
            group.close(value);
        }
    }
}
