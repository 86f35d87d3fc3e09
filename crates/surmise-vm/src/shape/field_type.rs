//! What every value of a field has in common, so that optimized code need not test what it loads.
//!
//! The shape that added a field keeps its type, for all its descendants. A type only widens, and a store that does not fit
//! widens it first. So a cache or compiled store that tests for an outdated type is merely too strict.
//!
//! ```text
//! one shape, or string -> cell -> any
//!                        int32 -> any
//! ```
//!
//! Only the instances of constructors have typed fields. Literals, JSON and copies fill plain objects in bulk, unchecked.

use super::{Edge, Shape, ShapeFlags, ShapeId, Watchpoint};
use crate::{Context, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FieldType(u32);

impl FieldType {
    pub const ANY: FieldType = FieldType(0);
    pub const INT: FieldType = FieldType(1);
    pub const CELL: FieldType = FieldType(2);
    /// The remaining types are the ids of shapes.
    pub const STRING: FieldType = FieldType(ShapeId::STRING.0);

    /// The narrowest type that is of use. A shape says nothing once some object has left it.
    fn of(cx: &Context, value: Value) -> FieldType {
        match value.as_object().map(|object| object.shape(cx)) {
            Some(shape) if !shape.has(ShapeFlags::UNIQUE | ShapeFlags::UNSTABLE) => FieldType(shape.id().0),
            _ if value.is_string() => FieldType::STRING,
            _ if value.is_int() => FieldType::INT,
            _ if value.as_cell().is_some() => FieldType::CELL,
            _ => FieldType::ANY,
        }
    }

    /// The id in the header of each value, if they have the same.
    pub fn shape(self) -> Option<ShapeId> {
        (self.0 > FieldType::CELL.0).then_some(ShapeId(self.0))
    }

    #[inline(always)]
    pub fn admits(self, value: Value) -> bool {
        if self == FieldType::ANY {
            return true;
        }
        match value.as_cell() {
            Some(cell) => self == FieldType::CELL || self.0 == cell.shape(),
            None => self == FieldType::INT && value.is_int(),
        }
    }

    /// The narrowest type that covers both.
    pub fn join(self, other: FieldType) -> FieldType {
        let are_cells = self.0.min(other.0) >= FieldType::CELL.0;
        match self == other {
            true => self,
            false if are_cells => FieldType::CELL,
            false => FieldType::ANY,
        }
    }

    /// The form in which a cache entry holds it. That keeps no shape alive.
    pub(crate) fn to_value(self) -> Value {
        Value::int(self.0 as i32)
    }

    #[inline(always)]
    pub(crate) fn from_value(value: Value) -> FieldType {
        FieldType(value.bits() as u32)
    }
}

impl Shape {
    /// The type of the field in `slot`.
    pub fn field_type(self, cx: &Context, slot: u32) -> FieldType {
        if self.0.has_typed_fields.get() { self.field_owner(slot).own_field_type(cx) } else { FieldType::ANY }
    }

    /// A watchpoint that holds while the field keeps its type. Where that is a shape, it must also stay stable.
    pub fn watch_field_type(self, cx: &Context, slot: u32) -> Watchpoint {
        Watchpoint::get_or_create(cx, &self.field_owner(slot).0.field_type_watch)
    }

    /// Widens the type of the field in `slot` for a value that is about to be stored, and gives the result.
    #[inline]
    pub(crate) fn admit(self, cx: &Context, slot: u32, value: Value) -> FieldType {
        if self.0.has_typed_fields.get() { self.admit_to_typed_field(cx, slot, value) } else { FieldType::ANY }
    }

    fn admit_to_typed_field(self, cx: &Context, slot: u32, value: Value) -> FieldType {
        let owner = self.field_owner(slot);
        if !owner.own_field_type(cx).admits(value) {
            owner.widen_field_type(cx, FieldType::of(cx, value));
        }
        owner.0.field_type.get()
    }

    /// The shape at the end of an edge that adds a property with this value, and the type of that field.
    pub(crate) fn child_holding(self, cx: &Context, edge: Edge, value: Value) -> (Shape, FieldType) {
        if let Some(child) = self.existing_child(cx, edge) {
            return (child, child.admit(cx, self.slot_count(), value));
        }
        let child = self.child(cx, edge);
        if child.0.has_typed_fields.get() {
            child.0.field_type.set(FieldType::of(cx, value));
        }
        (child, child.0.field_type.get())
    }

    /// Widens the type of the field that this shape added.
    pub(super) fn widen_field_type(self, cx: &Context, other: FieldType) {
        let joined = self.0.field_type.get().join(other);
        if self.0.field_type.replace(joined) != joined {
            Watchpoint::fire_slot(cx, &self.0.field_type_watch);
        }
    }

    /// The type of the field that this shape added. One that names a dead or unstable shape becomes that of any cell. No
    /// watchpoint need fire: the code that counted on the shape has been discarded already.
    pub(super) fn own_field_type(self, cx: &Context) -> FieldType {
        let is_void = |id: ShapeId| id.is_object() && cx.shape(id).is_none_or(|shape| shape.has(ShapeFlags::UNSTABLE));
        if self.0.field_type.get().shape().is_some_and(is_void) {
            self.0.field_type.set(FieldType::CELL);
        }
        self.0.field_type.get()
    }
}
