//! The table of what is known about values, and how writes to shapes wear it down.

use smallvec::SmallVec;

use crate::analysis::alias::{Alias, Aliases};
use crate::analysis::flow::push_bounded;
use crate::ir::*;

const CAPACITY: usize = 32;

pub(super) type ShapeList = SmallVec<[ShapeId; 8]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shapes {
    Unknown,
    Known {
        set: ShapeSetId,
        /// The check that established this on every path, if one did.
        check: Option<ValueId>,
        /// The fact holds only as long as the stable shapes in the set stay so.
        needs_stability: bool,
    },
    /// What was known until an instruction put it in doubt. It is kept to explain the check that follows.
    Lost {
        set: ShapeSetId,
        culprit: ValueId,
    },
}

impl Shapes {
    fn join(self, other: Shapes, graph: &mut Graph) -> Shapes {
        use Shapes::*;
        match (self, other) {
            _ if self == other => self,
            (Unknown, _) | (_, Unknown) => Unknown,
            (Known { set: a, needs_stability: first, .. }, Known { set: b, needs_stability: second, .. }) => {
                Known { set: union(graph, a, b), check: None, needs_stability: first || second }
            }
            (Lost { set: a, culprit }, Known { set: b, .. } | Lost { set: b, .. })
            | (Known { set: a, .. }, Lost { set: b, culprit }) => Lost { set: union(graph, a, b), culprit },
        }
    }
}

fn union(graph: &mut Graph, a: ShapeSetId, b: ShapeSetId) -> ShapeSetId {
    if a == b {
        return a;
    }
    let members: ShapeList = graph.shapes(a).iter().chain(graph.shapes(b)).copied().collect();
    graph.shape_set(&members)
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub object: ValueId,
    pub ty: Type,
    pub shapes: Shapes,
    /// A value with the same bits.
    pub equal_to: Option<ValueId>,
    /// The transition of a possible alias that last added to the shapes.
    widened_by: Option<ValueId>,
}

/// At most [`CAPACITY`] entries, oldest first.
#[derive(Clone, Default)]
pub(super) struct CheckTable(Vec<Entry>);

impl CheckTable {
    pub(super) fn get(&self, object: ValueId) -> Option<&Entry> {
        self.0.iter().rev().find(|entry| entry.object == object)
    }

    pub(super) fn entry(&mut self, graph: &Graph, object: ValueId) -> &mut Entry {
        let index = self.0.iter().rposition(|entry| entry.object == object).unwrap_or_else(|| {
            let entry =
                Entry { object, ty: graph[object].ty, shapes: Shapes::Unknown, equal_to: None, widened_by: None };
            push_bounded(&mut self.0, entry, CAPACITY);
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub(super) fn type_of(&self, graph: &Graph, value: ValueId) -> Type {
        self.get(value).map_or(Type::ANY, |entry| entry.ty) & graph[value].ty
    }

    /// What is known of a value's shape, from the table or from its being a constant with a stable shape.
    pub(super) fn shapes_of(&self, graph: &mut Graph, object: ValueId) -> Shapes {
        let entry = self.get(object);
        let shapes = entry.map_or(Shapes::Unknown, |entry| entry.shapes);
        if matches!(shapes, Shapes::Known { .. }) {
            return shapes;
        }
        match graph.constant_shape(entry.and_then(|entry| entry.equal_to).unwrap_or(object)) {
            Some(shape) if graph.is_stable(shape) => {
                Shapes::Known { set: graph.shape_set(&[shape]), check: None, needs_stability: true }
            }
            _ => shapes,
        }
    }

    pub(super) fn widened_by(&self, object: ValueId) -> Option<ValueId> {
        self.get(object)?.widened_by
    }

    pub(super) fn learn_shapes(&mut self, graph: &Graph, object: ValueId, set: ShapeSetId, check: Option<ValueId>) {
        let entry = self.entry(graph, object);
        (entry.shapes, entry.widened_by) = (Shapes::Known { set, check, needs_stability: false }, None);
        entry.ty &= graph.shapes(set).iter().map(|&shape| graph.shape_type(shape)).collect();
    }

    /// Learns that a cell once had one of these shapes, which it still has if they are stable.
    pub(super) fn assume_shapes(&mut self, graph: &Graph, object: ValueId, set: ShapeSetId) {
        let entry = self.entry(graph, object);
        entry.ty &= Type::CELL;
        let are_stable = graph.shapes(set).iter().all(|&shape| graph.is_stable(shape));
        if are_stable && !matches!(entry.shapes, Shapes::Known { .. }) {
            entry.shapes = Shapes::Known { set, check: None, needs_stability: true };
        }
    }

    pub(super) fn join(&mut self, graph: &mut Graph, other: &CheckTable) {
        self.0.retain_mut(|entry| {
            let Some(found) = other.get(entry.object) else { return false };
            entry.ty |= found.ty;
            entry.shapes = entry.shapes.join(found.shapes, graph);
            entry.equal_to = entry.equal_to.filter(|_| entry.equal_to == found.equal_to);
            true
        });
    }

    /// Weakens the table by what an instruction may do to shapes, whether or not it runs. If it is a shape store,
    /// `before` has the shapes that its object may have had. Returns whether anything changed.
    pub(super) fn weaken(
        &mut self,
        graph: &mut Graph,
        aliases: &Aliases,
        writer: ValueId,
        before: Option<ShapeSetId>,
    ) -> bool {
        let op = graph[writer].op;
        let target = matches!(op, Op::StoreShape { .. } | Op::TransitionElements { .. }).then(|| graph.arg(writer, 0));
        let mut changed = false;
        for entry in &mut self.0 {
            let Shapes::Known { set, check, needs_stability } = entry.shapes else { continue };
            let alias = target.map_or(Alias::May, |target| aliases.relate(graph, entry.object, target));
            let members = graph.shapes(set);
            let disjoint = |other| !members.iter().any(|shape| graph.shapes(other).contains(shape));
            let weakened = match op {
                _ if alias == Alias::Never => continue,
                Op::TransitionElements { from, .. } if !members.contains(&from) => continue,
                Op::TransitionElements { to, .. } if members.contains(&to) => continue,
                Op::TransitionElements { to, .. } => {
                    let to = graph.shape_set(&[to]);
                    entry.widened_by = Some(writer);
                    Shapes::Known { set: union(graph, set, to), check: None, needs_stability }
                }
                Op::StoreShape { .. } if before.is_some_and(disjoint) => continue,
                // A shape store runs no watchpoint, so the shape that it leaves was never stable.
                _ if alias == Alias::May && members.iter().all(|&shape| graph.is_stable(shape)) => {
                    Shapes::Known { set, check, needs_stability: true }
                }
                _ => Shapes::Lost { set, culprit: writer },
            };
            changed |= std::mem::replace(&mut entry.shapes, weakened) != weakened;
        }
        changed
    }

    /// One line for each entry.
    pub(super) fn describe(&self, graph: &Graph) -> String {
        use crate::text::Immediate;
        let line = |entry: &Entry| {
            let shapes = match entry.shapes {
                Shapes::Unknown => String::new(),
                Shapes::Known { set, check: None, .. } => format!(", shapes {}", set.print(graph)),
                Shapes::Known { set, check: Some(check), .. } => format!(", shapes {} by {check}", set.print(graph)),
                Shapes::Lost { set, culprit } => format!(", was {} until {culprit}", set.print(graph)),
            };
            let equal = entry.equal_to.map_or_else(String::new, |other| format!(", equal to {other}"));
            format!("  {}: {}{shapes}{equal}\n", entry.object, entry.ty.print(graph))
        };
        self.0.iter().map(line).collect()
    }
}
