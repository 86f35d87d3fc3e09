//! Alias analysis: whether two values are the same cell, and whether a write can change what a load would read.

use super::memory::Location;
use crate::Cfg;
use crate::ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alias {
    Must,
    May,
    Never,
}

pub(crate) fn is_allocation(graph: &Graph, value: ValueId) -> bool {
    matches!(graph[value].op, Op::Allocate { .. } | Op::AllocateByCall { .. })
}

pub(crate) struct Aliases {
    positions: Table<ValueId, u32>,
}

impl Aliases {
    pub(crate) fn new(graph: &Graph, cfg: &Cfg) -> Aliases {
        Aliases { positions: super::positions(graph, cfg) }
    }

    /// Both values must be available at one point, or the later one be defined in a loop that starts there.
    pub(crate) fn relate(&self, graph: &Graph, a: ValueId, b: ValueId) -> Alias {
        // A new cell is none of the values that existed before it.
        let newer = |new, old| {
            is_allocation(graph, new)
                && (is_allocation(graph, old)
                    || graph.as_constant(old).is_some()
                    || matches!((self.positions.get(old), self.positions.get(new)), (Some(old), Some(new)) if old < new))
        };
        let is_cell = |value| matches!(graph.as_constant(value), Some(Constant::Cell(_)));
        let types_differ = graph[a].rep == graph[b].rep && !graph[a].ty.intersects(graph[b].ty);
        if a == b {
            Alias::Must
        } else if newer(a, b) || newer(b, a) || (is_cell(a) && is_cell(b)) || types_differ {
            Alias::Never
        } else {
            Alias::May
        }
    }

    /// Whether a store to one location can change the other.
    pub(crate) fn overlap(&self, graph: &Graph, a: &Location, b: &Location) -> bool {
        use AliasClass::{AnyField, Buffer, Elements, Field, Variable};
        let never = |a, b| self.relate(graph, a, b) == Alias::Never;
        if a.class != b.class
            && !matches!((a.class, b.class), (AnyField, Field(_) | Variable(_)) | (Field(_) | Variable(_), AnyField))
        {
            return false;
        }
        if a.base == b.base {
            return !a.offsets_differ(b);
        }
        // Views of one buffer differ in base and in owner.
        if a.class == Buffer {
            return true;
        }
        let owners_differ = a.owner != a.base && b.owner != b.base && never(a.owner, b.owner);
        // Only elements pointers and raw addresses can point at different places in one cell.
        let is_raw = |location: &Location| graph[location.base].rep == Rep::Word && location.owner == location.base;
        let aligned = a.class != Elements && !is_raw(a) && !is_raw(b);
        !(never(a.base, b.base) || owners_differ || (aligned && a.offsets_differ(b)))
    }

    /// Whether an instruction can change the contents of a location.
    pub(crate) fn clobbers(&self, graph: &Graph, writer: ValueId, location: &Location) -> bool {
        if !graph.effects(writer).writes.overlaps(Heaps::of(location.class)) {
            return false;
        }
        match graph[writer].op {
            Op::GrowElements | Op::GrowSlots { .. } | Op::TransitionElements { .. } => {
                graph[location.owner].rep != Rep::Tagged
                    || self.relate(graph, graph.arg(writer, 0), location.owner) != Alias::Never
            }
            _ => Location::of(graph, writer).is_none_or(|written| self.overlap(graph, &written, location)),
        }
    }
}
