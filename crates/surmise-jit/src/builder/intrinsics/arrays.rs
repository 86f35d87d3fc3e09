//! `Array`.

use surmise_optimizer::{Condition, Constant, Op, Type, ValueId};
use surmise_vm::{ElementsKind, Kind, ShapeId};

use crate::builder::properties::{Case, group};
use crate::builder::{Features, GraphBuilder, Shapes};
use crate::helpers;
use crate::speculation::Reason;

impl GraphBuilder<'_> {
    /// The shapes that the method's lookup has just checked, if all are of dense arrays that inherit no elements.
    fn fast_array_shapes(&mut self, array: ValueId) -> Option<Shapes> {
        let cx = self.cx;
        let is_dense_array =
            |&id: &ShapeId| id.elements().is_dense() && cx.shape(id).is_some_and(|it| it.kind() == Kind::Array);
        let shapes = self
            .hinted_shapes(array)
            .filter(|shapes| self.has(Features::ELEMENTS_KINDS) && shapes.iter().all(is_dense_array))?;
        if self.assume_no_inherited_elements(&shapes) { Some(shapes) } else { None }
    }

    fn for_each_kind(
        &mut self,
        array: ValueId,
        shapes: &[ShapeId],
        build: impl Fn(&mut Self, ElementsKind) -> ValueId,
    ) -> ValueId {
        let cases = group(shapes.iter().map(|&shape| (shape, shape.elements())), ElementsKind::eq);
        self.dispatch(array, &cases, Reason::WrongShape, |this, case: &Case<ElementsKind>| build(this, case.how), None)
    }

    /// Every guard comes before the first store, since an exit repeats the whole call.
    pub(super) fn push(&mut self, array: ValueId, values: &[ValueId]) -> Option<ValueId> {
        let shapes = self.fast_array_shapes(array)?;
        let least = values.iter().map(|&value| self.least_kind_for(value)).reduce(ElementsKind::join);
        let shapes = self.unify_kinds(array, &shapes, least);
        Some(self.for_each_kind(array, &shapes, |this, kind| {
            let items: Vec<_> = values.iter().map(|&value| this.element_form(kind, value)).collect();
            let length = this.array_length(array);
            let mut index_of =
                |position| if position == 0 { length } else { this.with_int(Op::Int32Add, length, position) };
            let indices: Vec<_> = (0..values.len() as i32).map(&mut index_of).collect();
            let elements = this.elements_with_room(array, indices[values.len() - 1]);
            for (index, item) in indices.into_iter().zip(items) {
                this.store_item(kind, [elements, index, array], item);
            }
            let length = this.with_int(Op::Int32Add, length, values.len() as i32);
            this.set_array_length(array, length);
            this.box_int(length)
        }))
    }

    pub(super) fn pop(&mut self, array: ValueId) -> Option<ValueId> {
        let shapes = self.fast_array_shapes(array)?;
        Some(self.for_each_kind(array, &shapes, |this, kind| {
            this.require_own_elements(array);
            let (length, elements) = (this.array_length(array), this.dense_elements(array));
            let last = this.with_int(Op::Int32Sub, length, 1);
            let last = this.check(Op::CheckBounds, &[last, length], Reason::OutOfBounds);
            let value = this.load_dense(kind, [elements, last, array], true);
            let hole = this.ir.constant(if kind.is_double() { Constant::Float64Hole } else { Constant::Hole });
            this.store_item(kind, [elements, last, array], hole);
            this.set_array_length(array, last);
            value
        }))
    }

    pub(super) fn is_array(&mut self, value: ValueId) -> ValueId {
        let is_object = self.test_type(value, Type::OBJECT);
        let by_kind = |this: &mut Self| {
            let kind = this.kind_of(value);
            let is_instance = this.compare_with(Condition::Equal, kind, Kind::Instance as i32);
            let by_class = |this: &mut Self| {
                let answer = this.call_runtime(helpers::is_proxy(), &[value]);
                this.guard(answer, false, Reason::WrongType);
                this.constant(false)
            };
            this.choose(is_instance, 0.001, by_class, |this| {
                let is_array = this.compare_with(Condition::Equal, kind, Kind::Array as i32);
                this.box_boolean(is_array)
            })
        };
        // A revoked proxy throws, even if it could be called.
        self.check_type(value, Type::ANY - Type::CALLABLE);
        self.choose(is_object, 0.7, by_kind, |this| this.constant(false))
    }
}
