//! Indexed stores.

use surmise_bytecode::Reg;
use surmise_optimizer::{Accept, AliasClass, Barrier, Condition, Op, Type, ValueId, Width};
use surmise_vm::cache::{Access, ElementFlags, ElementSite};
use surmise_vm::{ElementType, ElementsKind, ShapeId, layout};

use super::GraphBuilder;
use super::elements::{Elements, width_of};
use super::properties::{Case, group};
use crate::helpers;
use crate::speculation::Reason;

/// No dense elements reach this far.
const INDEX_LIMIT: i32 = 1 << 27;

impl<'a> GraphBuilder<'a> {
    pub(super) fn set_element(&mut self, site: &'a ElementSite, operands: [Reg; 3], access: Access) -> ValueId {
        let [receiver, key, value] = operands.map(|register| self.get(register));
        if let Some(named) = self.sole_name(site, key) {
            return self.set_property(named, receiver, value, access);
        }
        if let Some(left_out) = self.leave_out_if_unused(site) {
            return left_out;
        }
        let flags = site.flags.get();
        let overruns = flags.contains(ElementFlags::OUT_OF_BOUNDS);
        let seen = site.receiver_shapes().map(ShapeId::elements).filter(|kind| kind.is_dense());
        let least = seen.fold(self.least_kind_for(value), ElementsKind::join);
        let shapes = self.indexed_shapes(site, receiver).filter(|shapes| {
            shapes.iter().all(|&shape| match self.elements_of(shape) {
                _ if shape.elements() == ElementsKind::Frozen => false,
                Some(Elements::Dense { kind, .. }) => {
                    !(overruns || kind.join(least).is_holey()) || self.assume_no_inherited_elements(&[shape])
                }
                other => other != Some(Elements::String) && access != Access::Define,
            })
        });
        let Some(shapes) = shapes else {
            let operands = [self.address(site), receiver, key, value, self.ir.int32(access as i32)];
            return self.call_runtime(helpers::set_element(), &operands);
        };
        // Only a site that has itself changed a kind needs to bring every array to the kinds that it has seen.
        let least = if flags.contains(ElementFlags::TRANSITION) { Some(least) } else { None };
        let (index, shapes) = (self.index(key), self.unify_kinds(receiver, &shapes, least));
        let cases = group(shapes.iter().filter_map(|&shape| Some((shape, self.elements_of(shape)?))), Elements::eq);
        let store = |this: &mut Self, case: &Case<Elements>| {
            match case.how {
                Elements::Dense { kind, is_array } => {
                    this.store_dense(kind, is_array, [receiver, index, value], overruns)
                }
                Elements::Typed(element_type) => {
                    this.store_typed(element_type, &case.shapes, [receiver, index, value], flags)
                }
                Elements::String => unreachable!("a store to a string is generic"),
            }
            value
        };
        self.dispatch(receiver, &cases, Reason::WrongShape, store, None)
    }

    /// `place` is the elements, the index and the owner, and `item` is in the kind's form.
    pub(super) fn store_item(&mut self, kind: ElementsKind, [elements, index, owner]: [ValueId; 3], item: ValueId) {
        let width = if kind.is_double() { Width::Float64 } else { Width::Tagged };
        let barrier = if kind.is_double() || kind.is_int() { Barrier::None } else { Barrier::Needed };
        self.emit(Op::StoreElement { width, class: AliasClass::Elements, barrier }, &[elements, index, item, owner]);
    }

    pub(super) fn set_array_length(&mut self, array: ValueId, length: ValueId) {
        let (offset, class) = (layout::ARRAY_LENGTH, AliasClass::ArrayLength);
        self.emit(Op::StoreField { offset, width: Width::Int32, class, barrier: Barrier::None }, &[array, length]);
    }

    /// Makes sure that an array does not share its literal's elements. An append needs no test: they have no spare room.
    pub(super) fn require_own_elements(&mut self, array: ValueId) {
        let elements = self.dense_elements(array);
        let load = Op::LoadField { offset: layout::STORAGE_FRONT, width: Width::Int32, class: AliasClass::Immutable };
        let front = self.emit(load, &[elements, array]);
        let is_shared = self.compare_with(Condition::Equal, front, layout::STORAGE_SHARED_FRONT);
        if self.losses(Reason::SharedElements) == 0 {
            return self.guard(is_shared, false, Reason::SharedElements);
        }
        let copy = |this: &mut Self| {
            this.call_runtime(helpers::unshare_elements(), &[array]);
            array
        };
        self.choose(is_shared, 0.01, copy, |_| array);
    }

    /// The object's elements, with room for `index`.
    pub(super) fn elements_with_room(&mut self, object: ValueId, index: ValueId) -> ValueId {
        let elements = self.dense_elements(object);
        let capacity = self.capacity_of(elements, object);
        self.check(Op::GrowElements, &[object, elements, index, capacity], Reason::OutOfBounds)
    }

    fn store_dense(&mut self, kind: ElementsKind, is_array: bool, [object, index, value]: [ValueId; 3], grows: bool) {
        let item = self.element_form(kind, value);
        if is_array {
            self.require_own_elements(object);
        }
        if !grows {
            let (elements, length) = self.dense_parts(object, is_array);
            let index = self.check(Op::CheckBounds, &[index, length], Reason::OutOfBounds);
            return self.store_item(kind, [elements, index, object], item);
        }
        let length = if is_array { Some(self.array_length(object)) } else { None };
        let limit = match length.filter(|_| !kind.is_holey()) {
            Some(length) => self.with_int(Op::Int32Add, length, 1),
            None => self.ir.int32(INDEX_LIMIT),
        };
        let index = self.check(Op::CheckBounds, &[index, limit], Reason::OutOfBounds);
        let elements = self.elements_with_room(object, index);
        self.store_item(kind, [elements, index, object], item);
        if let Some(length) = length {
            let end = self.with_int(Op::Int32Add, index, 1);
            let length = self.emit(Op::Int32Max, &[length, end]);
            self.set_array_length(object, length);
        }
    }

    fn store_typed(
        &mut self,
        element_type: ElementType,
        shapes: &[ShapeId],
        [array, index, value]: [ValueId; 3],
        flags: ElementFlags,
    ) {
        let width = width_of(element_type).expect("only these types get a case");
        let saw_others = flags.contains(ElementFlags::DOUBLE_VALUE);
        let accept = if saw_others && self.losses(Reason::WrongType) > 0 || self.is(value, Type::ODDBALL) {
            Accept::Oddballs
        } else {
            Accept::Numbers
        };
        let item = match element_type {
            ElementType::Float32 | ElementType::Float64 => self.float64(value, accept),
            ElementType::Uint8Clamped if saw_others => {
                let float = self.float64(value, accept);
                self.emit(Op::ClampFloat64, &[float])
            }
            ElementType::Uint8Clamped => {
                let int = self.int32(value);
                self.emit(Op::ClampInt32, &[int])
            }
            _ => self.truncate(value, accept),
        };
        let (data, length) = self.typed_array_parts(array, shapes);
        self.within_bounds(
            (index, length),
            flags.contains(ElementFlags::OUT_OF_BOUNDS).then_some(value),
            |this, index| {
                this.emit(
                    Op::StoreElement { width, class: AliasClass::Buffer, barrier: Barrier::None },
                    &[data, index, item, array],
                );
                value
            },
        );
    }
}
