//! What indexed loads and stores share: the kinds that a site has seen, and the parts of an object that has elements.

use surmise_optimizer::{AliasClass, Condition, Migration, Op, ValueId, Width};
use surmise_remarks::RemarkCode;
use surmise_vm::cache::{ElementFlags, ElementSite};
use surmise_vm::{ElementType, ElementsKind, Kind, Shape, ShapeFlags, ShapeId, layout};

use super::{Features, GraphBuilder, Shapes};
use crate::speculation::Reason;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Elements {
    String,
    Dense { kind: ElementsKind, is_array: bool },
    Typed(ElementType),
}

pub(super) fn width_of(element_type: ElementType) -> Option<Width> {
    Some(match element_type {
        ElementType::Int8 => Width::Int8,
        ElementType::Uint8 | ElementType::Uint8Clamped => Width::Uint8,
        ElementType::Int16 => Width::Int16,
        ElementType::Uint16 => Width::Uint16,
        ElementType::Int32 | ElementType::Uint32 => Width::Int32,
        ElementType::Float32 => Width::Float32,
        ElementType::Float64 => Width::Float64,
        ElementType::Float16 | ElementType::BigInt64 | ElementType::BigUint64 => return None,
    })
}

impl<'a> GraphBuilder<'a> {
    pub(super) fn elements_of(&self, id: ShapeId) -> Option<Elements> {
        let Some(shape) = self.cx.shape(id) else { return (id == ShapeId::STRING).then_some(Elements::String) };
        match id.elements() {
            _ if shape.has(ShapeFlags::UNCACHEABLE) => None,
            kind if kind.readable().is_some() => {
                Some(Elements::Dense { kind: kind.readable()?, is_array: shape.kind() == Kind::Array })
            }
            kind => kind.element_type().filter(|&element_type| width_of(element_type).is_some()).map(Elements::Typed),
        }
    }

    /// Whether a missing element of these objects reads as undefined and can simply be stored, under watchpoints.
    pub(super) fn assume_no_inherited_elements(&mut self, shapes: &[ShapeId]) -> bool {
        let cx = self.cx;
        shapes.iter().all(|&id| match cx.shape(id) {
            Some(shape) => self.assume(|| shape.watch_inherited_elements(cx)),
            None => self.assume(|| cx.watch_string_elements()),
        })
    }

    /// Moves arrays that differ only in their kind to the most general of those kinds, where one piece of
    /// code could not serve them all. Gives the shapes that are left.
    pub(super) fn unify_kinds(&mut self, receiver: ValueId, ids: &[ShapeId], least: Option<ElementsKind>) -> Shapes {
        let cx = self.cx;
        let family = |id: ShapeId| {
            let shape = cx
                .shape(id)
                .filter(|shape| shape.kind() == Kind::Array && !shape.is_unique() && id.elements().is_dense())?;
            Some((shape, shape.without_elements_change()))
        };
        let mut left = Shapes::new();
        for &id in ids {
            let target = family(id).map_or(id, |(shape, base): (Shape, Shape)| {
                let siblings = ids
                    .iter()
                    .filter(|&&other| family(other).is_some_and(|(_, theirs)| theirs == base))
                    .map(|other| other.elements());
                let kind = siblings.chain(least).fold(id.elements(), ElementsKind::join);
                // For a load, only integers that would otherwise need code of their own are worth moving.
                let pays = least.is_some() || id.elements().is_int() && kind.is_double();
                if pays && kind != id.elements() { shape.move_to_elements(cx, kind).id() } else { id }
            });
            if target != id {
                let (from, to) = (id.elements(), target.elements());
                self.note(RemarkCode::Transition, || {
                    format!("an array that comes here as {} is made {}", from.name(), to.name())
                });
                let migration = if from.is_double() == to.is_double() { Migration::InPlace } else { Migration::ByCall };
                let (from_kind, to_kind) = (
                    self.ir.intern_name(&from.name().replace(' ', "_")),
                    self.ir.intern_name(&to.name().replace(' ', "_")),
                );
                let (from, to) = (self.shape(id), self.shape(target));
                self.emit(Op::TransitionElements { from, to, from_kind, to_kind, migration }, &[receiver]);
            }
            if !left.contains(&target) {
                left.push(target);
            }
        }
        left
    }

    /// The receivers to compile an indexed access for, if it should be compiled at all.
    pub(super) fn indexed_shapes(&self, site: &ElementSite, receiver: ValueId) -> Option<Shapes> {
        let flags = site.flags.get();
        let is_mixed = flags.intersects(ElementFlags::SLOW | ElementFlags::MANY_NAMES | ElementFlags::NEGATIVE_INDEX)
            || site.named().is_some();
        if is_mixed || !self.may_speculate() || !self.has(Features::ELEMENTS_KINDS) {
            return None;
        }
        let seen = (!flags.contains(ElementFlags::MEGAMORPHIC)).then(|| site.receiver_shapes().collect::<Shapes>());
        let shapes = self.hinted_shapes(receiver).filter(|_| self.losses(Reason::WrongType) == 0).or(seen)?;
        (!shapes.is_empty() && shapes.iter().all(|&shape| self.elements_of(shape).is_some())).then_some(shapes)
    }

    pub(super) fn leave_out_if_unused(&mut self, site: &ElementSite) -> Option<ValueId> {
        let is_unused =
            site.receiver_shapes().next().is_none() && site.named().is_none() && site.flags.get().is_empty();
        if is_unused { self.leave_out() } else { None }
    }

    /// Builds `access` for an index in bounds. Past the end, the result is undefined if the site `overruns`.
    pub(super) fn within_bounds(
        &mut self,
        (index, length): (ValueId, ValueId),
        overruns: Option<ValueId>,
        access: impl FnOnce(&mut Self, ValueId) -> ValueId,
    ) -> ValueId {
        let checked = |this: &mut Self| {
            let index = this.check(Op::CheckBounds, &[index, length], Reason::OutOfBounds);
            access(this, index)
        };
        let Some(missing) = overruns else { return checked(self) };
        let is_within = self.compare_ints(Condition::Below, index, length);
        self.choose(is_within, 0.95, checked, |_| missing)
    }

    pub(super) fn dense_elements(&mut self, object: ValueId) -> ValueId {
        self.load(object, layout::OBJECT_ELEMENTS, Width::Word, AliasClass::ElementsPointer)
    }

    /// The object's elements, and how many of them may be read.
    pub(super) fn dense_parts(&mut self, object: ValueId, is_array: bool) -> (ValueId, ValueId) {
        let elements = self.dense_elements(object);
        (elements, if is_array { self.array_length(object) } else { self.capacity_of(elements, object) })
    }

    pub(super) fn capacity_of(&mut self, elements: ValueId, owner: ValueId) -> ValueId {
        self.emit(
            Op::LoadField { offset: layout::STORAGE_CAPACITY, width: Width::Int32, class: AliasClass::Capacity },
            &[elements, owner],
        )
    }
}
