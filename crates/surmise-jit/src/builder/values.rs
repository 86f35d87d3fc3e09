//! Constants, conversions, shape checks and memory accesses: the words that the rest is written in.

use surmise_optimizer::{
    self as ir, Accept, AliasClass, Barrier, Condition, Constant, HoleMode, MinusZero, Op, ShapeInfo, ShapeSetId, Type,
    ValueId, Width,
};
use surmise_vm::{Key, Kind, Location, ShapeFlags, ShapeId, Value, Watchpoint, layout};

use super::{GraphBuilder, Shapes};
use crate::speculation::Reason;

/// Past this many values with a hint, the oldest is forgotten.
const MAX_HINTS: usize = 12;

fn type_of_kind(kind: Kind) -> Type {
    match kind {
        Kind::String => Type::STRING,
        Kind::Symbol => Type::SYMBOL,
        Kind::BigInt => Type::BIGINT,
        _ if kind.is_callable() => Type::CALLABLE,
        _ if kind.is_object() => Type::OBJECT,
        _ => Type::INTERNAL,
    }
}

/// The type that a shape id of a primitive stands for.
pub(super) fn primitive_type(shape: ShapeId) -> Option<Type> {
    match shape {
        ShapeId::STRING => Some(Type::STRING),
        ShapeId::SYMBOL => Some(Type::SYMBOL),
        ShapeId::BIGINT => Some(Type::BIGINT),
        ShapeId::NUMBER => Some(Type::NUMBER),
        ShapeId::BOOLEAN => Some(Type::BOOLEAN),
        ShapeId::NULLISH => Some(Type::NULLISH),
        _ => None,
    }
}

pub(super) fn property_class(key: Key) -> AliasClass {
    AliasClass::Field(key.hash())
}

impl GraphBuilder<'_> {
    pub(super) fn root(&mut self, value: impl Into<Value>) {
        let value = value.into();
        if self.listed.insert(value.bits()) {
            self.roots.push(value);
        }
    }

    pub(super) fn depend_on(&mut self, watchpoint: Watchpoint) {
        if watchpoint != self.cx.always && self.listed.insert(Value::from(watchpoint).bits()) {
            self.watchpoints.push(watchpoint);
            self.roots.push(watchpoint.into());
        }
    }

    /// Depends on the watchpoint that `watch` finds, unless this function has been invalidated too often.
    pub(super) fn assume(&mut self, watch: impl FnOnce() -> Option<Watchpoint>) -> bool {
        if !self.root.trusts_watchpoints() {
            return false;
        }
        match watch() {
            Some(watchpoint) if self.cx.is_lasting(watchpoint) => {
                self.depend_on(watchpoint);
                true
            }
            _ => false,
        }
    }

    pub(super) fn assume_all(&mut self, watchpoints: impl IntoIterator<Item = Watchpoint>) -> bool {
        watchpoints.into_iter().all(|watchpoint| self.assume(|| Some(watchpoint)))
    }

    pub(super) fn constant(&mut self, value: impl Into<Value>) -> ValueId {
        let value = value.into();
        if let Some(kind) = value.kind() {
            self.root(value);
            let shape = value.as_object().map(|object| self.shape(object.shape_id()));
            return self.ir.cell(value.bits(), type_of_kind(kind), shape);
        }
        self.ir.constant(match (value, value.as_number()) {
            (_, Some(number)) => Constant::tagged_number(number),
            (Value::UNDEFINED, _) => Constant::Undefined,
            (Value::NULL, _) => Constant::Null,
            (Value::HOLE, _) => Constant::Hole,
            _ => Constant::Boolean(value == Value::TRUE),
        })
    }

    pub(super) fn undefined(&mut self) -> ValueId {
        self.ir.constant(Constant::Undefined)
    }

    pub(super) fn word(&mut self, bits: u64) -> ValueId {
        self.ir.constant(Constant::Word(bits))
    }

    /// The address of something in the current function's body.
    pub(super) fn address<T>(&mut self, place: &T) -> ValueId {
        self.word(std::ptr::from_ref(place) as u64)
    }

    /// What a tagged constant stands for.
    pub(super) fn known(&self, value: ValueId) -> Option<Value> {
        Some(match self.ir.as_constant(value)? {
            // SAFETY: `constant` made it from a value, which it rooted.
            Constant::Cell(bits) => unsafe { Value::from_bits(bits) },
            Constant::Boolean(boolean) => boolean.into(),
            Constant::Undefined => Value::UNDEFINED,
            Constant::Null => Value::NULL,
            Constant::Hole => Value::HOLE,
            other => Value::number(other.number()?),
        })
    }

    pub(super) fn is(&self, value: ValueId, ty: Type) -> bool {
        self.ir[value].ty.is(ty)
    }

    pub(super) fn may_be(&self, value: ValueId, ty: Type) -> bool {
        self.ir[value].ty.intersects(ty)
    }

    /// The operand of a box.
    fn unboxed(&self, value: ValueId, boxes: &[Op]) -> Option<ValueId> {
        boxes.contains(&self.ir[value].op).then(|| self.ir[value].args[0])
    }

    pub(super) fn box_int(&mut self, int: ValueId) -> ValueId {
        match self.ir.as_int32(int) {
            Some(constant) => self.constant(constant),
            None => self.emit(Op::BoxInt32, &[int]),
        }
    }

    pub(super) fn box_boolean(&mut self, bit: ValueId) -> ValueId {
        match self.ir.as_int32(bit) {
            Some(constant) => self.constant(constant != 0),
            None => self.emit(Op::BoxBoolean, &[bit]),
        }
    }

    /// Whether the value is a number that the graph computes as a float.
    pub(super) fn is_float(&self, value: ValueId) -> bool {
        self.is(value, Type::DOUBLE) || self.ir[value].op == Op::BoxNumber
    }

    pub(super) fn int32(&mut self, value: ValueId) -> ValueId {
        if let Some(int) = self.known(value).and_then(Value::as_int) {
            self.ir.int32(int)
        } else if let Some(int) = self.unboxed(value, &[Op::BoxInt32]) {
            int
        } else if let Some(float) = self.unboxed(value, &[Op::BoxFloat64, Op::BoxNumber]) {
            self.check(Op::CheckedFloat64ToInt32 { minus_zero: MinusZero::Check }, &[float], Reason::WrongType)
        } else {
            self.check(Op::CheckedToInt32, &[value], Reason::WrongType)
        }
    }

    /// As [`Self::int32`], with negative zero as zero.
    pub(super) fn index(&mut self, value: ValueId) -> ValueId {
        match self.unboxed(value, &[Op::BoxFloat64, Op::BoxNumber]) {
            Some(float) => {
                self.check(Op::CheckedFloat64ToInt32 { minus_zero: MinusZero::Ignore }, &[float], Reason::WrongType)
            }
            None => self.int32(value),
        }
    }

    pub(super) fn float64(&mut self, value: ValueId, accept: Accept) -> ValueId {
        if let Some(number) = self.known(value).and_then(Value::as_number) {
            self.ir.float64(number)
        } else if let Some(int) = self.unboxed(value, &[Op::BoxInt32]) {
            self.emit(Op::Int32ToFloat64, &[int])
        } else if let Some(item) = self
            .unboxed(value, &[Op::CheckHole { mode: HoleMode::Float64ToUndefined }])
            .filter(|_| accept == Accept::Numbers)
        {
            self.check(Op::CheckHole { mode: HoleMode::Float64 }, &[item], Reason::WrongType)
        } else {
            let float = self.unboxed(value, &[Op::BoxFloat64, Op::BoxNumber]);
            float.unwrap_or_else(|| self.check(Op::CheckedToFloat64 { accept }, &[value], Reason::WrongType))
        }
    }

    /// ToInt32.
    pub(super) fn truncate(&mut self, value: ValueId, accept: Accept) -> ValueId {
        if let Some(number) = self.known(value).and_then(Value::as_number) {
            self.ir.int32(surmise_vm::operations::double_to_int32(number))
        } else if let Some(float) = self.unboxed(value, &[Op::BoxFloat64, Op::BoxNumber]) {
            self.emit(Op::TruncateFloat64, &[float])
        } else {
            let int = self
                .unboxed(value, &[Op::BoxInt32])
                .or_else(|| self.unboxed(value, &[Op::BoxBoolean]).filter(|_| accept == Accept::Oddballs));
            int.unwrap_or_else(|| self.check(Op::CheckedTruncate { accept }, &[value], Reason::WrongType))
        }
    }

    pub(super) fn truthiness(&mut self, value: ValueId) -> ValueId {
        match self.known(value) {
            Some(constant) => self.ir.int32(constant.to_boolean().into()),
            None => self.unboxed(value, &[Op::BoxBoolean]).unwrap_or_else(|| self.emit(Op::ToBoolean, &[value])),
        }
    }

    pub(super) fn test_type(&mut self, value: ValueId, ty: Type) -> ValueId {
        match (self.is(value, ty), self.may_be(value, ty)) {
            (false, true) => self.emit(Op::TestType { ty }, &[value]),
            (always, _) => self.ir.int32(always.into()),
        }
    }

    pub(super) fn check_type(&mut self, value: ValueId, ty: Type) {
        if !self.is(value, ty) {
            self.check(Op::CheckType { ty }, &[value], Reason::WrongType);
        }
    }

    /// Guards that `value` is `expected`, and from here on uses the constant in its place.
    pub(super) fn check_value(&mut self, value: ValueId, expected: Value, reason: Reason) -> ValueId {
        let constant = self.constant(expected);
        if value != constant {
            self.check(Op::CheckValue, &[value, constant], reason);
            if self.ir.as_constant(value).is_none() {
                for held in self.scope.registers.iter_mut().filter(|held| **held == value) {
                    *held = constant;
                }
            }
        }
        constant
    }

    pub(super) fn compare_ints(&mut self, condition: Condition, a: ValueId, b: ValueId) -> ValueId {
        match (condition, self.ir.as_int32(a).zip(self.ir.as_int32(b))) {
            (Condition::Equal, Some((a, b))) => self.ir.int32((a == b).into()),
            _ => self.emit(Op::Int32Compare { condition }, &[a, b]),
        }
    }

    pub(super) fn compare_with(&mut self, condition: Condition, a: ValueId, b: i32) -> ValueId {
        let b = self.ir.int32(b);
        self.compare_ints(condition, a, b)
    }

    pub(super) fn with_int(&mut self, op: Op, a: ValueId, b: i32) -> ValueId {
        let b = self.ir.int32(b);
        self.emit(op, &[a, b])
    }

    /// Describes a shape to the optimizer, and keeps its id taken.
    pub(super) fn shape(&mut self, id: ShapeId) -> ir::ShapeId {
        let declared = ir::ShapeId(id.0);
        if let Some(shape) = self.cx.shape(id).filter(|_| self.ir.shape_info(declared).is_none()) {
            shape.cached_id();
            self.root(shape);
            let name = self.request.shape_names.map_or_else(Default::default, |names| {
                names.borrow_mut().entry(id).or_insert_with(|| shape.describe(self.cx).into()).clone()
            });
            let stable = !shape.has(ShapeFlags::UNSTABLE) && self.root.trusts_watchpoints();
            self.ir.declare_shape(declared, ShapeInfo { name, stable, ty: type_of_kind(shape.kind()) });
        }
        declared
    }

    pub(super) fn shape_set(&mut self, shapes: &[ShapeId]) -> ShapeSetId {
        let declared: Vec<_> = shapes.iter().map(|&shape| self.shape(shape)).collect();
        self.ir.shape_set(&declared)
    }

    /// `shapes` are all objects', or all primitives'.
    pub(super) fn check_shapes(&mut self, value: ValueId, shapes: &[ShapeId], reason: Reason) {
        if let Some(ty) = shapes.iter().map(|&shape| primitive_type(shape)).collect::<Option<Type>>() {
            if !self.is(value, ty) {
                self.check(Op::CheckType { ty }, &[value], reason);
            }
            return;
        }
        let set = self.shape_set(shapes);
        self.check(Op::CheckShape { shapes: set }, &[value], reason);
        self.hint(value, shapes);
    }

    pub(super) fn test_shapes(&mut self, value: ValueId, shapes: &[ShapeId]) -> ValueId {
        match shapes.iter().map(|&shape| primitive_type(shape)).collect::<Option<Type>>() {
            Some(ty) => self.test_type(value, ty),
            None => {
                let shapes = self.shape_set(shapes);
                self.emit(Op::CompareShape { shapes }, &[value])
            }
        }
    }

    pub(super) fn hint(&mut self, value: ValueId, shapes: &[ShapeId]) {
        self.hints.retain(|(known, _)| *known != value);
        if self.hints.len() == MAX_HINTS {
            self.hints.remove(0);
        }
        self.hints.push((value, shapes.into()));
    }

    /// The shapes that `value` probably has, unless such a guess has failed here before.
    pub(super) fn hinted_shapes(&self, value: ValueId) -> Option<Shapes> {
        if self.losses(Reason::WrongShape) + self.losses(Reason::InliningGuardFailed) > 0 {
            return None;
        }
        let constant = self
            .known(value)
            .map(surmise_vm::cache::shape_of)
            .or_else(|| self.is(value, Type::STRING).then_some(ShapeId::STRING));
        constant
            .map(|shape| Shapes::from_elem(shape, 1))
            .or_else(|| Some(self.hints.iter().find(|(known, _)| *known == value)?.1.clone()))
    }

    /// Keeps only the hints that unknown code is unlikely to spoil.
    pub(super) fn forget_unstable_hints(&mut self) {
        let cx = self.cx;
        let is_stable = |&id: &ShapeId| cx.shape(id).is_some_and(|shape| !shape.has(ShapeFlags::UNSTABLE));
        self.hints.retain(|(_, shapes)| shapes.iter().all(is_stable));
    }

    pub(super) fn load(&mut self, base: ValueId, offset: i32, width: Width, class: AliasClass) -> ValueId {
        self.emit(Op::LoadField { offset, width, class }, &[base])
    }

    pub(super) fn kind_of(&mut self, cell: ValueId) -> ValueId {
        self.load(cell, layout::Header::KIND_OFFSET as i32, Width::Uint8, AliasClass::Immutable)
    }

    pub(super) fn are_arrays(&self, shapes: &[ShapeId]) -> bool {
        shapes.iter().all(|&id| self.cx.shape(id).is_some_and(|shape| shape.kind() == Kind::Array))
    }

    /// A field that holds one of the engine's own cells, and never changes.
    pub(super) fn load_fixed(&mut self, base: ValueId, offset: i32) -> ValueId {
        self.load(base, offset, Width::Tagged, AliasClass::Immutable)
    }

    pub(super) fn store(&mut self, base: ValueId, offset: i32, value: ValueId, class: AliasClass) {
        self.emit(Op::StoreField { offset, width: Width::Tagged, class, barrier: Barrier::Needed }, &[base, value]);
    }

    pub(super) fn slots_of(&mut self, object: ValueId) -> ValueId {
        self.load(object, layout::OBJECT_SLOTS, Width::Word, AliasClass::SlotsPointer)
    }

    pub(super) fn load_property(&mut self, object: ValueId, location: Location, key: Key) -> ValueId {
        self.load_property_as(Width::Tagged, object, location, key)
    }

    pub(super) fn load_property_as(&mut self, width: Width, object: ValueId, location: Location, key: Key) -> ValueId {
        let class = property_class(key);
        match location {
            Location::Inline(offset) => self.load(object, offset as i32, width, class),
            Location::OutOfLine(index) => {
                let slots = self.slots_of(object);
                self.emit(Op::LoadField { offset: index as i32 * 8, width, class }, &[slots, object])
            }
        }
    }

    pub(super) fn store_property(&mut self, object: ValueId, location: Location, key: Key, value: ValueId) {
        let class = property_class(key);
        match location {
            Location::Inline(offset) => self.store(object, offset as i32, value, class),
            Location::OutOfLine(index) => {
                let slots = self.slots_of(object);
                let store =
                    Op::StoreField { offset: index as i32 * 8, width: Width::Tagged, class, barrier: Barrier::Needed };
                self.emit(store, &[slots, value, object]);
            }
        }
    }
}
