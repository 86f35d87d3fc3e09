//! The edges of the tree of shared shapes. A shape holds its parent strongly and its children weakly.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Entry, FieldType, Shape, ShapeFlags, Table, Watchpoint};
use crate::{Attributes, Context, ElementsKind, Key, Kind, Layout, Object, Trace};

/// A shape with more children than this is being used for maps with arbitrary keys.
const MAX_CHILDREN: usize = 1024;
/// An object with more properties than this becomes a dictionary.
const MAX_PROPERTIES: u32 = 128;
/// Assignments by name are how constructors fill their instances, which should share a shape however large.
const MAX_ASSIGNED_PROPERTIES: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Debug)]
pub enum Integrity {
    NotExtensible,
    Sealed,
    Frozen,
}

impl Integrity {
    pub(crate) fn restrict(self, attributes: Attributes) -> Attributes {
        match self {
            Integrity::NotExtensible => attributes,
            Integrity::Sealed => attributes - Attributes::CONFIGURABLE,
            Integrity::Frozen => attributes - Attributes::CONFIGURABLE - Attributes::WRITABLE,
        }
    }

    pub(super) fn apply(self, table: &mut Table) {
        for entry in table.iter_mut().filter(|entry| !entry.key.is_private()) {
            entry.attributes = self.restrict(entry.attributes);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub(crate) enum Edge {
    Add(Key, Attributes),
    Elements(ElementsKind),
    Restrict(Integrity),
    /// A lazy function is about to get its properties.
    Materialize,
    /// A short cut to the shape that lacks this key, which is no child.
    Remove(Key),
}

/// The key alone tells nearly all edges apart.
impl Hash for Edge {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(if let Edge::Add(key, _) | Edge::Remove(key) = self { key.raw().bits() } else { 0 });
    }
}

#[derive(Default)]
pub(super) enum Transitions {
    #[default]
    None,
    One(Shape),
    Many(Box<FxHashMap<Edge, Shape>>),
}

impl Transitions {
    #[inline]
    fn find(&self, edge: Edge) -> Option<Shape> {
        match self {
            Transitions::None => None,
            Transitions::One(child) => (child.edge() == Some(edge)).then_some(*child),
            Transitions::Many(children) => children.get(&edge).copied(),
        }
    }

    fn add(&mut self, edge: Edge, child: Shape) {
        match self {
            Transitions::None if child.edge() == Some(edge) => *self = Transitions::One(child),
            Transitions::Many(children) => drop(children.insert(edge, child)),
            Transitions::None | Transitions::One(_) => {
                let first = self.children().pop().and_then(|first| Some((first.edge()?, first)));
                *self = Transitions::Many(Box::new(first.into_iter().chain([(edge, child)]).collect()));
            }
        }
    }

    pub fn children(&self) -> Vec<Shape> {
        match self {
            Transitions::None => Vec::new(),
            Transitions::One(child) => vec![*child],
            Transitions::Many(edges) => {
                edges.iter().filter(|(edge, _)| !matches!(edge, Edge::Remove(_))).map(|(_, &child)| child).collect()
            }
        }
    }

    pub fn forget_dead(&mut self, cx: &Context) {
        match self {
            Transitions::One(child) if child.is_dead(cx) => *self = Transitions::None,
            Transitions::Many(children) => children.retain(|_, child| !child.is_dead(cx)),
            _ => {}
        }
    }
}

impl Shape {
    pub(crate) fn edge(self) -> Option<Edge> {
        self.0.parent.map(|(_, edge)| edge)
    }

    #[inline]
    pub(crate) fn existing_child(self, cx: &Context, edge: Edge) -> Option<Shape> {
        self.0.transitions.borrow().find(edge).filter(|child| !child.is_dead(cx))
    }

    /// Whether an object of this shape has gained `key` as an ordinary property before.
    pub(crate) fn leads_to(self, cx: &Context, key: Key) -> bool {
        self.existing_child(cx, Edge::Add(key, Attributes::DEFAULT)).is_some()
    }

    /// Whether an object that gains this property stays in the tree.
    pub(crate) fn can_grow_by(self, cx: &Context, edge: Edge, is_assignment: bool) -> bool {
        let crowded =
            matches!(&*self.0.transitions.borrow(), Transitions::Many(children) if children.len() >= MAX_CHILDREN);
        !crowded && self.slot_count() < if is_assignment { MAX_ASSIGNED_PROPERTIES } else { MAX_PROPERTIES }
            || self.existing_child(cx, edge).is_some()
    }

    /// The shape at the end of `edge`. A field that this adds may hold anything.
    pub(crate) fn child(self, cx: &Context, edge: Edge) -> Shape {
        debug_assert!(!self.is_unique());
        if let Some(child) = self.existing_child(cx, edge) {
            child.widen_field_type(cx, FieldType::ANY);
            return child;
        }
        self.leave(cx);
        let copy = || Rc::new(RefCell::new(Table::from_entries(self.entries())));
        let (mut layout, mut table, mut count) = (self.layout(), self.0.table.clone(), self.slot_count());
        match edge {
            Edge::Add(key, attributes) => {
                if table.borrow().len() != count as usize {
                    table = copy();
                }
                table.borrow_mut().push(cx, Entry { key, slot: count, attributes, maybe_constant: true });
                count += 1;
            }
            Edge::Elements(kind) => layout.elements = kind,
            Edge::Restrict(level) => {
                layout.flags |= ShapeFlags::NOT_EXTENSIBLE;
                layout.flags.set(
                    ShapeFlags::READONLY_LENGTH,
                    level == Integrity::Frozen || self.has(ShapeFlags::READONLY_LENGTH),
                );
                table = copy();
                level.apply(&mut table.borrow_mut());
            }
            Edge::Materialize => layout.flags -= ShapeFlags::LAZY,
            Edge::Remove(_) => unreachable!("no shape is made by removing a key"),
        }
        let child = Shape::create(cx, layout, self.prototype(), Some((self, edge)), (table, count));
        self.0.transitions.borrow_mut().add(edge, child);
        child
    }

    /// The shared shape with one more property, whose key must be no index.
    pub fn with_property(self, cx: &Context, key: Key, attributes: Attributes) -> Shape {
        debug_assert!(key.as_index().is_none() && self.find(key).is_none());
        self.child(cx, Edge::Add(key, attributes))
    }

    /// The shared shape that differs from this one only by its elements kind.
    pub fn with_elements(self, cx: &Context, kind: ElementsKind) -> Shape {
        match self.0.parent {
            _ if self.id().elements() == kind => self,
            // Every route to a kind must end at the same shape.
            Some((parent, Edge::Elements(_))) => parent.with_elements(cx, kind),
            _ => self.child(cx, Edge::Elements(kind)),
        }
    }

    /// The shape that this one would be if its elements kind had never changed.
    pub fn without_elements_change(self) -> Shape {
        if let Some((parent, Edge::Elements(_))) = self.0.parent { parent } else { self }
    }

    /// [`Shape::with_elements`], for objects that are about to make that move.
    pub fn move_to_elements(self, cx: &Context, kind: ElementsKind) -> Shape {
        self.leave(cx);
        self.with_elements(cx, kind)
    }

    /// For a small plain object that is changing its prototype, the shared shape that it can move to.
    pub(crate) fn with_prototype(self, cx: &Context, prototype: Option<Object>) -> Option<Shape> {
        const MAX_REPLAYED: u32 = 16;
        if self.is_unique() || !matches!(self.kind(), Kind::Object | Kind::Array) || self.slot_count() > MAX_REPLAYED {
            return None;
        }
        self.leave(cx);
        self.abandon_fields(cx);
        let layout = self.layout();
        let elements = if self.kind() == Kind::Array { ElementsKind::PackedInt } else { ElementsKind::HoleyAny };
        let root = Shape::root(cx, prototype, Layout { elements, ..layout }).with_elements(cx, layout.elements);
        Some(self.entries().into_iter().fold(root, |shape, entry| shape.with_property(cx, entry.key, entry.attributes)))
    }

    /// For an object that is losing a property, the shared shape that it can move to: one with the later properties a
    /// slot earlier.
    ///
    /// An object that is used as a table would make new shapes without end. It is the only one on its path, so the first
    /// object to delete from a shape gets none.
    pub(crate) fn without_property(self, cx: &Context, removed: Entry) -> Option<Shape> {
        const MAX_REPLAYED: u32 = 16;
        if self.is_unique() || self.slot_count() - removed.slot > MAX_REPLAYED {
            return None;
        }
        if !self.has(ShapeFlags::SAW_DELETION) {
            self.insert(ShapeFlags::SAW_DELETION);
            return None;
        }
        let edge = Edge::Remove(removed.key);
        let shape = self.existing_child(cx, edge).or_else(|| {
            self.replay_after(cx, removed.key).inspect(|&shape| self.0.transitions.borrow_mut().add(edge, shape))
        })?;
        self.leave(cx);
        self.abandon_fields(cx);
        Some(shape)
    }

    /// Follows the edges that came after the one that added `key`, from the shape before that one.
    fn replay_after(self, cx: &Context, key: Key) -> Option<Shape> {
        let (parent, edge) = self.0.parent?;
        match edge {
            Edge::Add(added, _) if added == key => Some(parent),
            Edge::Add(..) => {
                let shape = parent.replay_after(cx, key)?;
                shape.can_grow_by(cx, edge, false).then(|| shape.child(cx, edge))
            }
            Edge::Elements(_) | Edge::Restrict(_) | Edge::Materialize | Edge::Remove(_) => None,
        }
    }

    /// For an object that will get its properties anew: the shape that it would have with none.
    pub(crate) fn without_properties(self, cx: &Context) -> Shape {
        self.leave(cx);
        self.abandon_fields(cx);
        let root = std::iter::successors(Some(self), |shape| shape.parent()).last().unwrap_or(self);
        root.with_elements(cx, self.id().elements())
    }

    /// The ancestor that added `slot`, which speaks for that field in all its descendants.
    pub(super) fn field_owner(self, slot: u32) -> Shape {
        let mut owner = self;
        while let Some(parent) = owner.parent().filter(|parent| parent.slot_count() > slot) {
            owner = parent;
        }
        owner
    }

    /// A watchpoint that holds while no object of this shape changes the value of its own `key`.
    pub fn watch_constant(self, cx: &Context, key: Key) -> Option<Watchpoint> {
        let entry = self.find(key).filter(|entry| entry.maybe_constant)?;
        if self.is_unique() {
            return self.watch_key(cx, key);
        }
        let owner = self.field_owner(entry.slot);
        (!owner.has(ShapeFlags::FIELD_OVERWRITTEN)).then(|| Watchpoint::get_or_create(cx, &owner.0.field_watch))
    }

    /// Says ahead of time that `key` will change, so that [`crate::Object::store`] may write anything to it.
    pub fn declare_mutable(self, cx: &Context, key: Key) {
        if let Some(entry) = self.find(key) {
            self.admit(cx, entry.slot, crate::Value::UNDEFINED);
            self.mark_overwritten(cx, entry);
        }
    }

    /// Gives up the claim that `entry` keeps its first value.
    pub(crate) fn mark_overwritten(self, cx: &Context, entry: Entry) {
        if let Some(entry) = self.0.table.borrow_mut().find_mut(entry.key) {
            entry.maybe_constant = false;
        }
        if self.is_unique() {
            return self.key_changed(cx, entry.key);
        }
        let owner = self.field_owner(entry.slot);
        owner.insert(ShapeFlags::FIELD_OVERWRITTEN);
        Watchpoint::fire_slot(cx, &owner.0.field_watch);
    }

    /// An object is leaving the tree, where its fields can change unseen.
    pub(crate) fn abandon_fields(self, cx: &Context) {
        for shape in std::iter::successors(Some(self), |shape| shape.parent()) {
            Watchpoint::fire_slot(cx, &shape.0.field_watch);
        }
    }
}
