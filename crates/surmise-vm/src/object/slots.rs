//! The storage of named properties. Nothing here checks what the language allows.

use std::cell::Cell;

use crate::memory::Owner;
use crate::memory::storage::Storage;
use crate::shape::Edge;
use crate::{
    Attributes, Context, ElementsKind, Entry, Key, Kind, Location, Object, Property, Shape, ShapeFlags, Value,
};

pub(crate) const FIRST_CAPACITY: u32 = 4;

/// Whether an object with a shared shape is out of room when it comes to the out-of-line slot `index`.
/// Capacity follows from the shape alone, so that caches need not check it.
pub fn needs_more_slots(index: u32) -> bool {
    index == 0 || index >= FIRST_CAPACITY && index.is_power_of_two()
}

impl Object {
    #[inline(always)]
    fn inline_slot(&self, offset: u32) -> &Cell<Value> {
        debug_assert!((offset as usize) < self.header().bytes());
        // SAFETY: locations come from the object's shape, whose inline slots lie in the cell and hold values.
        unsafe { &*self.0.as_ptr().byte_add(offset as usize).cast() }
    }

    #[inline(always)]
    fn out_of_line_slots(self) -> Storage {
        self.0.slots.get().expect("the shape has out-of-line slots")
    }

    /// `location` must come from the object's current shape.
    #[inline(always)]
    pub fn load(self, location: Location) -> Value {
        match location {
            Location::Inline(offset) => self.inline_slot(offset).get(),
            Location::OutOfLine(index) => self.out_of_line_slots().get(index),
        }
    }

    /// Writes a slot whose property is new or is not constant, and whose [type](crate::FieldType) admits the value.
    #[inline(always)]
    pub fn store(self, cx: &Context, location: Location, value: Value) {
        match location {
            Location::Inline(offset) => {
                self.inline_slot(offset).set(value);
                if self.header().needs_barrier() && !value.is_settled(cx) {
                    cx.heap.remember(self.header());
                }
            }
            Location::OutOfLine(index) => self.out_of_line_slots().set(cx, self.header(), index, value),
        }
    }

    /// Makes room for the out-of-line slot `index`, keeping those below it.
    #[inline(never)]
    pub fn grow_slots(self, cx: &Context, index: u32) {
        let kept = self.0.slots.get().map_or(&[][..], |slots| slots.prefix(index as usize));
        let grown =
            Storage::with_items(cx, Kind::Storage, kept, (index * 2).max(FIRST_CAPACITY), Value::UNDEFINED.bits());
        grown.attach(cx, self.header(), self.0.slots.replace(Some(grown)));
    }

    /// Makes room for `count` out-of-line slots, as adding them one by one would.
    pub(crate) fn reserve_slots(self, cx: &Context, count: u32) {
        if self.0.slots.get().is_none() {
            self.grow_slots(cx, count.next_power_of_two() / 2);
        } else {
            cx.grow_slots(self, count);
        }
    }

    /// The shape, once it lists `key` if the object has it; with `None`, once it lists every key.
    #[inline(always)]
    pub fn shape_for(self, cx: &Context, key: Option<Key>) -> Shape {
        let shape = self.shape(cx);
        if !shape.has(ShapeFlags::LAZY) {
            return shape;
        }
        self.materialize(cx, key);
        self.shape(cx)
    }

    /// Gives an existing property a new value.
    #[inline]
    pub(crate) fn overwrite(self, cx: &Context, shape: Shape, entry: Entry, value: Value) {
        let location = shape.locate(entry.slot);
        if entry.maybe_constant {
            let old = self.load(location);
            let is_accessor = entry.attributes.contains(Attributes::ACCESSOR);
            if shape.is_unique() && (old.is_undefined() || old.is_hole() || is_accessor) {
                // A declaration and its first assignment count as one, and so do the two halves of an accessor.
                shape.key_changed(cx, entry.key);
            } else if !shape.is_unique() || old != value {
                shape.mark_overwritten(cx, entry);
            }
        }
        shape.admit(cx, entry.slot, value);
        self.store(cx, location, value);
    }

    /// Adds a named property that the object lacks, even if it is not extensible.
    pub fn add_property(self, cx: &Context, key: Key, value: impl Into<Value>, attributes: Attributes) {
        let value = value.into();
        let mut shape = self.shape_for(cx, Some(key));
        let edge = Edge::Add(key, attributes);
        if !shape.is_unique() && !shape.can_grow_by(cx, edge, false) {
            shape = self.make_unique(cx);
        }
        let location = shape.locate(shape.next_slot());
        if let Location::OutOfLine(index) = location
            && self.0.slots.get().is_none_or(|slots| index >= slots.capacity())
        {
            self.grow_slots(cx, index);
        }
        if shape.is_unique() {
            shape.add_in_place(cx, key, attributes);
        } else {
            self.set_shape_id(cx, shape.child_holding(cx, edge, value).0.id());
        }
        self.store(cx, location, value);
    }

    /// Creates or replaces a named property.
    pub fn put_property(self, cx: &Context, key: Key, property: Property) {
        let shape = self.shape_for(cx, Some(key));
        let Some(entry) = shape.find(key) else {
            return self.add_property(cx, key, property.value, property.attributes);
        };
        if entry.attributes == property.attributes {
            return self.overwrite(cx, shape, entry, property.value);
        }
        let shape = self.change_in_place(cx);
        shape.set_attributes_in_place(cx, key, property.attributes);
        // A lazy function has just been given its first properties, ahead of this one.
        let entry = shape.find(key).unwrap_or(entry);
        self.store(cx, shape.locate(entry.slot), property.value);
    }

    #[inline]
    pub(super) fn remove_property(self, cx: &Context, entry: Entry) {
        let shape = self.shape(cx);
        self.store(cx, shape.locate(entry.slot), Value::UNDEFINED);
        match (shape.parent(), shape.edge()) {
            // Undoing the last addition keeps the object in the tree.
            (Some(parent), Some(Edge::Add(key, _))) if key == entry.key => {
                shape.mark_overwritten(cx, entry);
                shape.leave(cx);
                self.set_shape_id(cx, parent.id());
            }
            _ => match shape.without_property(cx, entry) {
                Some(smaller) => {
                    for slot in entry.slot..smaller.slot_count() {
                        self.store(cx, shape.locate(slot), self.load(shape.locate(slot + 1)));
                    }
                    self.store(cx, shape.locate(smaller.slot_count()), Value::UNDEFINED);
                    self.set_shape_id(cx, smaller.id());
                }
                None => self.change_in_place(cx).remove_in_place(cx, entry.key),
            },
        }
    }

    pub fn make_unique(self, cx: &Context) -> Shape {
        let shape = self.shape(cx);
        if shape.is_unique() {
            return shape;
        }
        let unique = self.shape_for(cx, None).to_unique(cx);
        self.set_shape_id(cx, unique.id());
        unique
    }

    /// The object's own shape, under an id that no cache holds.
    pub(crate) fn change_in_place(self, cx: &Context) -> Shape {
        let shape = self.make_unique(cx);
        shape.rename(cx, shape.id().elements());
        self.set_shape_id(cx, shape.id());
        shape
    }

    /// Readies the object to be inherited from, and gives its unique shape.
    #[inline]
    pub(crate) fn make_prototype(self, cx: &Context) -> Shape {
        let shape = self.shape(cx);
        if shape.has(ShapeFlags::PROTOTYPE) {
            return shape;
        }
        let shape = self.make_unique(cx);
        shape.insert(ShapeFlags::PROTOTYPE);
        // No fast path adds to sparse elements, so a prototype cannot gain one unseen.
        if self.elements_kind() <= ElementsKind::Mapped {
            self.make_sparse(cx);
        }
        shape
    }
}
