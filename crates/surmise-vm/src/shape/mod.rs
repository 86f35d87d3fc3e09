//! Shapes: what objects with the same prototype, properties and elements kind have in common.
//!
//! A *shared* shape is immutable and sits in a transition tree. A *unique* shape belongs to one object,
//! a prototype or a dictionary, and changes in place. Caches name a shape by its id, so a unique shape
//! takes a new id when a change could make a cached fact wrong.
//!
//! Shapes are born old, and tenure what they come to refer to. An object's shape id is a reference like any other, so
//! storing one takes the write barrier.

mod field_type;
mod registry;
mod revert;
mod table;
mod transition;
mod unique;
mod watchpoint;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use surmise_heap::Header;

pub use field_type::FieldType;
pub(crate) use registry::Shapes;
pub use registry::{Family, Layout};
pub(crate) use revert::SavedLayout;
pub use table::Entry;
pub(crate) use table::Table;
pub(crate) use transition::Edge;
pub use transition::Integrity;
pub(crate) use unique::Lazy;
pub use watchpoint::{Watchpoint, WatchpointCell};

use crate::memory::cell_handle;
use crate::{Boxed, Context, ElementsKind, Enumerator, Key, Kind, Marker, Object, Tenured, TenuredBox, Trace};

/// An index into the runtime's table of shapes, with the elements kind in its low bits.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct ShapeId(pub u32);

impl ShapeId {
    pub const KIND_BITS: u32 = 5;
    pub const KIND_MASK: u32 = (1 << Self::KIND_BITS) - 1;

    /// For the engine's own cells.
    pub const NONE: ShapeId = ShapeId::new(0, ElementsKind::Dictionary);
    pub const STRING: ShapeId = ShapeId::new(1, ElementsKind::Dictionary);
    pub const SYMBOL: ShapeId = ShapeId::new(2, ElementsKind::Dictionary);
    pub const BIGINT: ShapeId = ShapeId::new(3, ElementsKind::Dictionary);
    /// What caches use for a number, which is no cell.
    pub const NUMBER: ShapeId = ShapeId::new(4, ElementsKind::Dictionary);
    pub const BOOLEAN: ShapeId = ShapeId::new(5, ElementsKind::Dictionary);
    /// What caches use for null and undefined. No entry ever has it.
    pub const NULLISH: ShapeId = ShapeId::new(6, ElementsKind::Dictionary);
    const RESERVED: usize = 7;

    const fn new(index: usize, elements: ElementsKind) -> ShapeId {
        ShapeId((index as u32) << Self::KIND_BITS | elements as u32)
    }

    #[inline(always)]
    fn index(self) -> usize {
        (self.0 >> Self::KIND_BITS) as usize
    }

    pub fn is_object(self) -> bool {
        self.index() >= Self::RESERVED
    }

    /// A number that is no id gives [`ElementsKind::Dictionary`], which has no fast path.
    #[inline]
    pub fn elements(self) -> ElementsKind {
        ElementsKind::from_bits(self.0 & Self::KIND_MASK).unwrap_or(ElementsKind::Dictionary)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct ShapeFlags: u16 {
        const CONSTRUCTOR = 1;
        /// Some internal methods come from an [`crate::Exotic`].
        const EXOTIC = 1 << 1;
        /// The object has yet to be given the properties that it was born with.
        const LAZY = 1 << 2;
        const NOT_EXTENSIBLE = 1 << 3;
        const READONLY_LENGTH = 1 << 4;
        const UNIQUE = 1 << 5;
        const PROTOTYPE = 1 << 6;
        /// Some object has left this shape.
        const UNSTABLE = 1 << 7;
        /// A cache or compiled code may hold the current id.
        const CACHED = 1 << 8;
        /// A unique shape that changes too often to be worth caching.
        const UNCACHEABLE = 1 << 9;
        /// The property that this shape added has been overwritten in some object.
        const FIELD_OVERWRITTEN = 1 << 10;
        /// A unique shape that is listed among its prototype's children.
        const LISTED = 1 << 11;
        /// `Object.prototype`, whose prototype cannot change.
        const FIXED_PROTOTYPE = 1 << 12;
        /// Some object with this shape has had a property deleted.
        const SAW_DELETION = 1 << 13;
        /// The objects hold a [`crate::DataView`].
        const DATA_VIEW = 1 << 14;
        /// The objects are views of a [lent](crate::ArrayBuffer::is_lent) buffer.
        const LENT_BUFFER = 1 << 15;
    }
}

impl ShapeFlags {
    /// What describes the object rather than the shape, and so passes from one shape to the next.
    const INHERITED: ShapeFlags =
        ShapeFlags::from_bits_retain(ShapeFlags::UNIQUE.bits() - 1).union(Self::DATA_VIEW).union(Self::LENT_BUFFER);
}

#[repr(C)]
pub struct ShapeCell {
    header: Header,
    id: Cell<ShapeId>,
    /// The number of properties of a shared shape; the number of slots ever used by a unique one.
    slot_count: Cell<u32>,
    flags: Cell<ShapeFlags>,
    inline_start: u16,
    inline_capacity: Cell<u8>,
    kind: Kind,
    /// For a root, how many more objects are made before the inline capacity is settled.
    trial_objects: Cell<u8>,
    has_typed_fields: Cell<bool>,
    /// Of the property that this shape added.
    field_type: Cell<FieldType>,
    prototype: Tenured<Option<Object>>,
    parent: Option<(Shape, Edge)>,
    /// Shared along a path of the tree: a shape sees only the first `slot_count` entries.
    table: Rc<RefCell<Table>>,
    transitions: RefCell<transition::Transitions>,
    stability: Tenured<Option<Watchpoint>>,
    field_watch: Tenured<Option<Watchpoint>>,
    field_type_watch: Tenured<Option<Watchpoint>>,
    enumerator: Tenured<Option<Boxed<Enumerator>>>,
    unique: TenuredBox<unique::Extras>,
}

cell_handle!(pub Shape(ShapeCell): Kind::Shape);

/// Where a slot is kept.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    /// A byte offset in the object.
    Inline(u32),
    /// An index into the object's slots.
    OutOfLine(u32),
}

impl Shape {
    #[inline(always)]
    pub fn id(self) -> ShapeId {
        self.0.id.get()
    }

    /// The id, for something that will rely on it later.
    #[inline]
    pub fn cached_id(self) -> ShapeId {
        self.insert(ShapeFlags::CACHED);
        self.id()
    }

    #[inline(always)]
    pub fn has(self, flags: ShapeFlags) -> bool {
        self.0.flags.get().intersects(flags)
    }

    #[inline]
    pub(crate) fn insert(self, flags: ShapeFlags) {
        self.0.flags.set(self.0.flags.get() | flags);
    }

    pub(crate) fn remove(self, flags: ShapeFlags) {
        self.0.flags.set(self.0.flags.get() - flags);
    }

    #[inline(always)]
    pub fn is_unique(self) -> bool {
        self.has(ShapeFlags::UNIQUE)
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        self.0.kind
    }

    #[inline(always)]
    pub fn prototype(self) -> Option<Object> {
        self.0.prototype.get()
    }

    /// The shape that this one came from by a transition.
    pub fn parent(self) -> Option<Shape> {
        self.0.parent.map(|(parent, _)| parent)
    }

    #[inline(always)]
    pub fn slot_count(self) -> u32 {
        self.0.slot_count.get()
    }

    /// The byte offset of the first inline slot.
    #[inline(always)]
    pub fn inline_start(self) -> usize {
        usize::from(self.0.inline_start)
    }

    #[inline(always)]
    pub fn inline_capacity(self) -> usize {
        usize::from(self.0.inline_capacity.get())
    }

    #[inline(always)]
    pub fn locate(self, slot: u32) -> Location {
        match slot.checked_sub(self.inline_capacity() as u32) {
            None => Location::Inline(self.inline_start() as u32 + slot * 8),
            Some(index) => Location::OutOfLine(index),
        }
    }

    #[inline(always)]
    pub fn find(self, key: Key) -> Option<Entry> {
        self.0.table.borrow().find(key).filter(|entry| entry.slot < self.slot_count())
    }

    /// The named properties, in the order of their creation.
    pub fn entries(self) -> Vec<Entry> {
        let table = self.0.table.borrow();
        let mut entries = Vec::with_capacity(table.len().min(self.slot_count() as usize));
        entries.extend(table.iter().take(self.slot_count() as usize));
        entries
    }

    pub(crate) fn enumerator(self) -> Option<Boxed<Enumerator>> {
        self.0.enumerator.get()
    }

    pub(crate) fn set_enumerator(self, cx: &Context, enumerator: Boxed<Enumerator>) {
        self.0.enumerator.set(cx, Some(enumerator));
    }

    /// A watchpoint that holds for as long as no object leaves this shape.
    pub fn watch_stability(self, cx: &Context) -> Option<Watchpoint> {
        self.cached_id();
        (!self.has(ShapeFlags::UNSTABLE)).then(|| Watchpoint::get_or_create(cx, &self.0.stability))
    }

    #[inline]
    pub(crate) fn leave(self, cx: &Context) {
        if !self.has(ShapeFlags::UNSTABLE) {
            self.insert(ShapeFlags::UNSTABLE);
            Watchpoint::fire_slot(cx, &self.0.stability);
        }
    }

    /// A short description for dumps and remarks, such as `Point{x, y}`.
    pub fn describe(self, cx: &Context) -> String {
        let class = self.prototype().and_then(|prototype| prototype.constructor_name(cx)).unwrap_or_default();
        let entries = self.entries();
        let mut keys: Vec<_> = entries.iter().take(16).map(|entry| entry.key.display(cx)).collect();
        if entries.len() > keys.len() {
            keys.push("…".to_owned());
        }
        match self.kind() {
            Kind::Array => format!("{class}[{}]", self.id().elements().name()),
            _ => format!("{class}{{{}}}", keys.join(", ")),
        }
    }

    pub(crate) fn trace_fields(self, marker: &mut Marker) {
        // The transitions are weak, and swept by the registry.
        let ShapeCell {
            header: _,
            id: _,
            slot_count: _,
            flags: _,
            inline_start: _,
            inline_capacity: _,
            kind: _,
            trial_objects: _,
            has_typed_fields: _,
            field_type: _,
            transitions: _,
            prototype,
            parent,
            table,
            stability,
            field_watch,
            field_type_watch,
            enumerator,
            unique,
        } = &*self.0;
        prototype.trace(marker);
        stability.trace(marker);
        field_watch.trace(marker);
        field_type_watch.trace(marker);
        enumerator.trace(marker);
        unique.trace(marker);
        // A shared shape has its keys from its ancestors, and its table may list those of dead descendants too.
        parent.trace(marker);
        if self.is_unique() {
            table.borrow().trace(marker);
        }
    }

    /// Drops the weak links to what a major collection has found dead.
    fn forget_dead(self, cx: &Context) {
        self.0.transitions.borrow_mut().forget_dead(cx);
        self.own_field_type(cx);
        self.0.unique.get().inspect(|extras| extras.forget_dead(cx));
    }

    #[inline]
    fn is_dead(self, cx: &Context) -> bool {
        cx.heap.is_dead(self.0.header())
    }
}

// SAFETY: the shape that has the id is visited, which keeps the id from being given to another.
unsafe impl Trace for ShapeId {
    #[inline]
    fn trace(&self, marker: &mut Marker) {
        marker.visit_shape_id(*self);
    }
}
