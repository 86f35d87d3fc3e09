//! `for`-`in`: while the object keeps the enumerator's shape, its keys need no test and its values no lookup.

use surmise_optimizer::{AliasClass, Condition, Op, Type, ValueId, Width};
use surmise_remarks::RemarkCode;
use surmise_vm::cache::{ElementFlags, ElementSite};
use surmise_vm::{Value, layout};

use super::{Features, GraphBuilder};
use crate::helpers;
use crate::speculation::Reason;

impl<'a> GraphBuilder<'a> {
    fn enumerator_field(&mut self, enumerator: ValueId, offset: i32) -> ValueId {
        self.load(enumerator, offset, Width::Int32, AliasClass::Immutable)
    }

    /// Builds `then` with the key at `index`. Past the last key, the result is `past_end`.
    fn with_key(
        &mut self,
        enumerator: ValueId,
        index: ValueId,
        past_end: Option<ValueId>,
        then: impl FnOnce(&mut Self, ValueId) -> ValueId,
    ) -> ValueId {
        let keys = self.load_fixed(enumerator, layout::ENUMERATOR_KEYS);
        let count = self.enumerator_field(keys, layout::LIST_LENGTH);
        self.within_bounds((index, count), past_end, |this, index| {
            let items = this.load(keys, layout::LIST_ITEMS, Width::Word, AliasClass::Immutable);
            let key = this
                .emit(Op::LoadElement { width: Width::Tagged, class: AliasClass::Immutable }, &[items, index, keys]);
            this.ir.declare_type(key, Type::STRING);
            then(this, key)
        })
    }

    pub(super) fn has_enumerated_shape(&mut self, object: ValueId, enumerator: ValueId) -> ValueId {
        let (shape, expected) =
            (self.emit(Op::LoadShape, &[object]), self.enumerator_field(enumerator, layout::ENUMERATOR_SHAPE));
        self.compare_ints(Condition::Equal, shape, expected)
    }

    pub(super) fn for_in_next(&mut self, object: ValueId, enumerator: ValueId, index: ValueId) -> ValueId {
        let (position, undefined) = (self.int32(index), self.undefined());
        let key = self.with_key(enumerator, position, Some(undefined), |this, key| {
            let is_unchanged = this.has_enumerated_shape(object, enumerator);
            this.choose(
                is_unchanged,
                0.99,
                |_| key,
                |this| this.call_runtime(helpers::next_key(), &[enumerator, object, index]),
            )
        });
        if self.ir[key].op.is_phi() {
            self.enumerators.insert(key, enumerator);
        }
        key
    }

    pub(super) fn get_element_for_in(
        &mut self,
        site: &'a ElementSite,
        [object, key, enumerator, index]: [ValueId; 4],
    ) -> ValueId {
        let has_failed =
            site.flags.get().contains(ElementFlags::LEFT_ENUMERATOR) || self.losses(Reason::WrongShape) > 0;
        if has_failed || !self.may_speculate() || !self.has(Features::ELEMENTS_KINDS) {
            let site = self.address(site);
            return self.call_runtime(helpers::get_element(), &[site, object, key]);
        }
        self.note(RemarkCode::ForInIndex, || {
            "the value is loaded by the key's cached field index, with no lookup".to_owned()
        });
        let position = self.int32(index);
        self.check_type(object, Type::RECEIVER);
        let is_unchanged = self.has_enumerated_shape(object, enumerator);
        self.guard(is_unchanged, true, Reason::WrongShape);
        self.with_key(enumerator, position, None, |this, expected| {
            this.check(Op::CheckValue, &[key, expected], Reason::WrongShape)
        });

        let load = Op::LoadElement { width: Width::Tagged, class: AliasClass::AnyField };
        let capacity = self.enumerator_field(enumerator, layout::ENUMERATOR_INLINE_CAPACITY);
        let is_inline = self.compare_ints(Condition::Less, position, capacity);
        let inline = |this: &mut Self| {
            let start = this.enumerator_field(enumerator, layout::ENUMERATOR_INLINE_START);
            let start = this.with_int(Op::Int32Shr, start, size_of::<Value>().ilog2() as i32);
            let word = this.emit(Op::Int32Add, &[start, position]);
            this.emit(load, &[object, word])
        };
        let out_of_line = |this: &mut Self| {
            let (slots, index) = (this.slots_of(object), this.emit(Op::Int32Sub, &[position, capacity]));
            this.emit(load, &[slots, index, object])
        };
        self.choose(is_inline, 0.7, inline, out_of_line)
    }
}
