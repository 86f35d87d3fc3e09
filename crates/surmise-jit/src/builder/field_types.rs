//! Field types: a store tests its value, so that loads need not.

use surmise_optimizer::{Op, Type, ValueId, Width};
use surmise_vm::cache::CacheEntry;
use surmise_vm::{FieldType, Key, Location, Shape, ShapeId};

use super::{Features, GraphBuilder};
use crate::speculation::Reason;

impl GraphBuilder<'_> {
    /// A live shape, and its slot for `key`.
    fn field_of(&self, id: ShapeId, key: Key) -> Option<(Shape, u32)> {
        let shape = self.cx.shape(id)?;
        Some((shape, shape.find(key)?.slot))
    }

    /// The type that the field of a store has now. The entry may be older.
    pub(super) fn stored_type(&self, entry: &CacheEntry, key: Key) -> FieldType {
        let holder = if entry.next_shape.is_object() { entry.next_shape } else { entry.shape };
        self.field_of(holder, key).map_or(entry.field_type(), |(shape, slot)| shape.field_type(self.cx, slot))
    }

    /// `value`, guarded to fit a field.
    pub(super) fn field_form(&mut self, field_type: FieldType, value: ValueId) -> ValueId {
        match field_type.shape() {
            Some(shape) => self.check_shapes(value, &[shape], Reason::WrongType),
            None if field_type == FieldType::CELL => self.check_type(value, Type::CELL),
            None if field_type == FieldType::INT => {
                let int = self.int32(value);
                return self.box_int(int);
            }
            None => {}
        }
        value
    }

    /// The type that `key` has in all of `shapes`, for as long as the code lives.
    fn assume_field_type(&mut self, shapes: &[ShapeId], key: Key) -> Option<FieldType> {
        let cx = self.cx;
        let fields: Vec<_> = shapes.iter().map(|&id| self.field_of(id, key)).collect::<Option<_>>()?;
        let common = fields.iter().map(|&(shape, slot)| shape.field_type(cx, slot)).reduce(FieldType::join)?;
        let watchpoints = fields.iter().map(|&(shape, slot)| shape.watch_field_type(cx, slot));
        (common != FieldType::ANY && self.has(Features::FIELD_TYPES) && self.assume_all(watchpoints)).then_some(common)
    }

    /// Loads an own property of an object that has one of `shapes`.
    pub(super) fn load_field(&mut self, object: ValueId, shapes: &[ShapeId], location: Location, key: Key) -> ValueId {
        let Some(field_type) = self.assume_field_type(shapes, key) else {
            return self.load_property(object, location, key);
        };
        if field_type == FieldType::INT {
            let int = self.load_property_as(Width::TaggedInt32, object, location, key);
            return self.box_int(int);
        }
        let value = self.load_property(object, location, key);
        let fact = match field_type.shape() {
            Some(ShapeId::STRING) => Op::AssumeType { ty: Type::STRING },
            Some(shape) => {
                self.hint(value, &[shape]);
                Op::AssumeShape { shapes: self.shape_set(&[shape]) }
            }
            None => Op::AssumeType { ty: Type::CELL },
        };
        self.emit(fact, &[value]);
        value
    }
}
