//! Objects, arrays, closures and environments, allocated inline with every word given.

use surmise_bytecode::{AllocationSite, ConstantArrayId, Fill, RegExpId};
use surmise_optimizer::{Accept, AliasClass, Barrier, Bulk, CellHeader, Condition, Constant, Op, Type, ValueId, Width};
use surmise_vm::{Code, ElementsKind, Kind, Shape, Value, layout};

use super::GraphBuilder;
use super::spread::Literal;
use crate::helpers;
use crate::speculation::Reason;

/// Larger environments and arrays are left to the runtime.
const MAX_INLINE_WORDS: u32 = 64;
/// `new Array(n)` makes dense elements up to this length.
const MAX_DENSE_NEW_ARRAY: i32 = 1 << 25;

impl GraphBuilder<'_> {
    pub(super) fn allocate_cell(&mut self, kind: Kind, result_offset: i32, words: &[ValueId]) -> ValueId {
        self.ir.allocate(
            CellHeader { shape: None, kind: kind as u8, result_offset: result_offset as u16, old: false },
            words,
        )
    }

    pub(super) fn allocate_object(&mut self, shape: Shape, elements: Option<ValueId>, fields: &[ValueId]) -> ValueId {
        let mut words = vec![self.word(0), elements.unwrap_or_else(|| self.word(self.cx.empty_elements() as u64))];
        words.extend(fields);
        words.resize(shape.inline_start() / 8 - 1 + shape.inline_capacity(), self.undefined());
        let header =
            CellHeader { shape: Some(self.shape(shape.id())), kind: shape.kind() as u8, result_offset: 0, old: false };
        let object = self.ir.allocate(header, &words);
        self.hint(object, &[shape.id()]);
        object
    }

    pub(super) fn new_object(&mut self, shape: Shape, values: &[ValueId]) -> ValueId {
        self.allocate_object(shape, None, values)
    }

    /// Gives an object its first out-of-line slot.
    pub(super) fn add_first_slots(&mut self, object: ValueId, value: ValueId) {
        let mut words = vec![self.word(layout::storage_bookkeeping(layout::FIRST_SLOTS_CAPACITY)), value];
        words.resize(1 + layout::FIRST_SLOTS_CAPACITY as usize, self.undefined());
        let slots = self.allocate_cell(Kind::Storage, layout::STORAGE_HEADER_SIZE, &words);
        let (offset, class) = (layout::OBJECT_SLOTS, AliasClass::SlotsPointer);
        self.emit(Op::StoreField { offset, width: Width::Word, class, barrier: Barrier::Needed }, &[object, slots]);
    }

    pub(super) fn new_regexp(&mut self, regexp: RegExpId) -> ValueId {
        let body = self.scope.body;
        let Some(model) = body.regexp_model(regexp) else {
            let operands = [self.address(body), self.ir.int32(regexp.0 as i32)];
            return self.call_runtime(helpers::new_regexp(), &operands);
        };
        // It keeps alive what its words point to.
        self.root(model);
        // SAFETY: the library promises that a model's data is plain words.
        let mut fields: Vec<_> = unsafe { model.instance_words() }.into_iter().map(|word| self.word(word)).collect();
        fields.push(self.constant(Value::int(0)));
        self.allocate_object(model.shape(self.cx), None, &fields)
    }

    /// The narrowest kind that could hold `value`, going by its type.
    pub(super) fn least_kind_for(&self, value: ValueId) -> ElementsKind {
        match self.known(value) {
            Some(constant) => ElementsKind::of_value(constant),
            None if !self.may_be(value, Type::NUMBER) => ElementsKind::PackedAny,
            None => ElementsKind::PackedInt,
        }
    }

    /// `value` in the form that elements of a dense kind store, guarded to fit.
    pub(super) fn element_form(&mut self, kind: ElementsKind, value: ValueId) -> ValueId {
        if self.known(value) == Some(Value::HOLE) {
            if kind.is_double() { self.ir.constant(Constant::Float64Hole) } else { value }
        } else if kind.is_double() {
            self.float64(value, Accept::Numbers)
        } else if kind.is_int() {
            let int = self.int32(value);
            self.box_int(int)
        } else {
            value
        }
    }

    pub(super) fn new_array(&mut self, site: u32, values: &[ValueId]) -> ValueId {
        let kind = values
            .iter()
            .fold(self.cx.allocation_sites.kind(site), |kind, &value| kind.join(self.least_kind_for(value)));
        if !self.may_speculate() || values.len() > MAX_INLINE_WORDS as usize {
            let operands: Vec<_> = [self.ir.int32(site as i32)].into_iter().chain(values.iter().copied()).collect();
            return self.call_function(helpers::new_array().function_with_listed_values(), &operands);
        }
        self.new_array_of(kind, site, values)
    }

    pub(super) fn new_constant_array(&mut self, literal: ConstantArrayId, site: AllocationSite) -> ValueId {
        let (cx, body) = (self.cx, self.scope.body);
        let number = body.allocation_site(cx, site);
        if let Some(model) = body.constant_array_model(cx, literal, number) {
            // It keeps its elements alive.
            self.root(model);
            if let Some(elements) = model.shared_elements(cx) {
                let elements = self.word(elements as u64);
                let length = self.word(u64::from(number) << 32 | u64::from(model.len()));
                return self.allocate_object(model.shape(cx), Some(elements), &[length]);
            }
            if model.len() <= MAX_INLINE_WORDS {
                let items = (0..model.len()).filter_map(|index| model.dense_element(index));
                let values: Vec<_> = items.map(|item| self.constant(item)).collect();
                return self.new_array_of(model.elements_kind(), number, &values);
            }
        }
        let operands = [self.address(body), self.ir.int32(literal.0 as i32), self.ir.int32(site.0 as i32)];
        self.call_runtime(helpers::new_constant_array(), &operands)
    }

    /// A storage with just these values, unless there are none.
    pub(super) fn new_elements(&mut self, kind: ElementsKind, values: &[ValueId]) -> Option<ValueId> {
        if values.is_empty() {
            return None;
        }
        let mut words = vec![self.word(layout::storage_bookkeeping(values.len() as u32))];
        words.extend(values.iter().map(|&value| self.element_form(kind, value)).collect::<Vec<_>>());
        Some(self.allocate_cell(kind.storage_kind(), layout::STORAGE_HEADER_SIZE, &words))
    }

    pub(super) fn new_array_of(&mut self, kind: ElementsKind, site: u32, values: &[ValueId]) -> ValueId {
        let elements = if values.is_empty() && self.cx.allocation_sites.usually_grows(site) {
            let holes = [self.constant(Value::HOLE); layout::FIRST_ELEMENTS_CAPACITY as usize];
            self.new_elements(kind, &holes)
        } else {
            self.new_elements(kind, values)
        };
        // An array that has yet to be filled still has something to tell its site.
        let is_unfilled = values.iter().all(|&value| self.known(value) == Some(Value::HOLE));
        let length = match is_unfilled && (kind.is_int() || kind.is_double()) {
            true => self.word(u64::from(site) << 32 | values.len() as u64),
            false => self.ir.int32(values.len() as i32),
        };
        let array = self.allocate_object(self.cx.realm().array_shape(self.cx, kind), elements, &[length]);
        self.literals.insert(array, Literal { place: self.scope.place, kind, values: values.to_vec() });
        array
    }

    /// `new Array(length)`
    pub(super) fn new_sized_array(&mut self, site: u32, length: ValueId) -> ValueId {
        const MAX_UNROLLED: i32 = 16;
        let length = self.int32(length);
        if let Some(length) = self.ir.as_int32(length).filter(|length| (1..=MAX_UNROLLED).contains(length)) {
            let holes = vec![self.constant(Value::HOLE); length as usize];
            return self.new_array(site, &holes);
        }
        let is_dense = self.compare_with(Condition::BelowOrEqual, length, MAX_DENSE_NEW_ARRAY);
        self.guard(is_dense, true, Reason::WrongType);
        let bulk = if self.ir.as_int32(length).is_some() { Bulk::Large } else { Bulk::VariableSize };
        let (function, site) =
            (self.ir.declare_function(helpers::new_holey_array().function()), self.ir.int32(site as i32));
        self.emit(Op::AllocateByCall { function, shape: None, bulk }, &[site, length])
    }

    pub(super) fn new_closure(&mut self, code: Code, environment: ValueId) -> ValueId {
        let operands = [self.constant(code), environment];
        // The first two closures are counted, since the second fires a watchpoint.
        let closure = match code.has_many_closures() {
            true => self.allocate_object(code.closure_shape(), None, &operands),
            false => self.call_runtime(helpers::new_closure(), &operands),
        };
        self.closures.insert(closure, (code, environment));
        closure
    }

    pub(super) fn new_environment(&mut self, parent: ValueId, slots: u32, fill: Fill) -> ValueId {
        let fill = self.constant(if fill == Fill::Hole { Value::HOLE } else { Value::UNDEFINED });
        if slots > MAX_INLINE_WORDS {
            let (function, slots) =
                (self.ir.declare_function(helpers::new_environment().function()), self.ir.int32(slots as i32));
            let environment =
                self.emit(Op::AllocateByCall { function, shape: None, bulk: Bulk::Large }, &[parent, slots, fill]);
            self.parents.insert(environment, parent);
            return environment;
        }
        self.allocate_environment(parent, vec![fill; slots as usize])
    }

    pub(super) fn copy_environment(&mut self, source: ValueId, slots: u32) -> ValueId {
        if slots > MAX_INLINE_WORDS {
            let slots = self.ir.int32(slots as i32);
            return self.call_runtime(helpers::copy_environment(), &[source, slots]);
        }
        let (parent, values) =
            (self.parent_of(source), (0..slots).map(|slot| self.get_captured(source, 0, slot, false)).collect());
        self.allocate_environment(parent, values)
    }

    fn allocate_environment(&mut self, parent: ValueId, mut words: Vec<ValueId>) -> ValueId {
        words.insert(0, parent);
        let environment = self.allocate_cell(Kind::Environment, 0, &words);
        self.ir.declare_type(environment, Type::INTERNAL);
        self.parents.insert(environment, parent);
        environment
    }
}
