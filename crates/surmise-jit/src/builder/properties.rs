//! Named properties: cache entries, translated.

use surmise_optimizer::{AliasClass, Barrier, Op, Type, ValueId, Width};
use surmise_remarks::RemarkCode;
use surmise_vm::cache::{Access, Action, CacheEntry, ElementFlags, ElementSite, PropertySite, resolve_load};
use surmise_vm::{Accessor, Closure, FieldType, Key, Location, ShapeFlags, ShapeId, TypedArray, Value, layout};

use super::calls::Call;
use super::{CalleeGuard, GraphBuilder, Shapes};
use crate::helpers;
use crate::speculation::{Optimism, Reason};

/// The shapes that one piece of code serves.
pub(super) struct Case<T> {
    pub shapes: Shapes,
    pub how: T,
}

/// Gathers the shapes whose ways are `same`. Primitives and objects need different tests, and stay apart.
pub(super) fn group<T>(ways: impl IntoIterator<Item = (ShapeId, T)>, same: impl Fn(&T, &T) -> bool) -> Vec<Case<T>> {
    let mut cases: Vec<Case<T>> = Vec::new();
    for (shape, how) in ways {
        match cases.iter_mut().find(|case| case.shapes[0].is_object() == shape.is_object() && same(&case.how, &how)) {
            Some(case) => case.shapes.push(shape),
            None => cases.push(Case { shapes: Shapes::from_elem(shape, 1), how }),
        }
    }
    cases
}

impl<'a> GraphBuilder<'a> {
    /// Builds each case behind a test of its shapes. The last test is a guard, unless there is `other` to build.
    pub(super) fn dispatch<T>(
        &mut self,
        receiver: ValueId,
        cases: &[Case<T>],
        reason: Reason,
        mut build: impl FnMut(&mut Self, &Case<T>) -> ValueId,
        other: Option<&dyn Fn(&mut Self) -> ValueId>,
    ) -> ValueId {
        let shapes_of = |position: usize| &cases[position].shapes;
        let mut build = |this: &mut Self, position: usize| build(this, &cases[position]);
        self.dispatch_by_position(receiver, cases.len(), &shapes_of, reason, &mut build, other)
    }

    /// The part of [`Self::dispatch`] that need not be compiled again for each caller.
    #[inline(never)]
    fn dispatch_by_position<'c>(
        &mut self,
        receiver: ValueId,
        case_count: usize,
        shapes_of: &dyn Fn(usize) -> &'c Shapes,
        reason: Reason,
        build: &mut dyn FnMut(&mut Self, usize) -> ValueId,
        other: Option<&dyn Fn(&mut Self) -> ValueId>,
    ) -> ValueId {
        let mut results = Vec::new();
        // One test for a cell then serves every test of a shape.
        if case_count > 1 && other.is_none() && (0..case_count).all(|position| shapes_of(position)[0].is_object()) {
            self.check(Op::CheckType { ty: Type::CELL }, &[receiver], reason);
        }
        for position in 0..case_count {
            let (shapes, remaining) = (shapes_of(position), case_count - position);
            let next = if remaining == 1 && other.is_none() {
                self.check_shapes(receiver, shapes, reason);
                None
            } else {
                let matches = self.test_shapes(receiver, shapes);
                let next = self.fork(matches, 1.0 / (remaining as f32 + 0.1));
                if shapes[0].is_object() {
                    self.hint(receiver, shapes);
                }
                next
            };
            if self.is_reachable {
                let value = build(self, position);
                self.finish_arm(&mut results, value);
            }
            self.resume(next);
        }
        if let Some(other) = other.filter(|_| self.is_reachable) {
            let value = other(self);
            self.finish_arm(&mut results, value);
        }
        self.join(results)
    }

    fn can_translate(&self, entry: &CacheEntry) -> bool {
        let is_retired = self.cx.shape(entry.shape).is_some_and(|shape| shape.has(ShapeFlags::UNCACHEABLE));
        let is_resizable = entry.action == Action::TypedArrayLength && entry.shape.elements().element_type().is_none();
        self.cx.is_lasting(entry.watch) && !is_retired && !is_resizable
    }

    /// The entries that should cover `receiver`, and whether they leave out accesses that are known to happen.
    fn entries_for(&mut self, site: &PropertySite, receiver: ValueId, access: Access) -> (Vec<CacheEntry>, bool) {
        if !self.may_speculate() {
            return (Vec::new(), true);
        }
        let cx = self.cx;
        let for_shape = |shape| {
            let known = self
                .known(receiver)
                .filter(|_| access == Access::Get)
                .and_then(|known| resolve_load(cx, known, site.key));
            let entry = known.or_else(|| site.entries().find(|entry| entry.shape == shape && entry.watch.holds()));
            entry.or_else(|| cx.shared_cache().find(shape, site.key, access)).filter(|entry| self.can_translate(entry))
        };
        let hinted = self
            .hinted_shapes(receiver)
            .and_then(|shapes| shapes.into_iter().map(for_shape).collect::<Option<Vec<_>>>());
        let (entries, is_partial) = match hinted {
            Some(entries) => (entries, false),
            None if site.is_megamorphic() => (Vec::new(), true),
            None => {
                let entries: Vec<_> = site.entries().filter(|entry| self.can_translate(entry)).collect();
                // The first access of a lazy object, or the first store to a variable, has no entry either.
                let has_failed = self.losses(Reason::WrongShape) + self.losses(Reason::InliningGuardFailed) > 0;
                let is_partial = entries.is_empty() || site.saw_uncacheable() && has_failed;
                (entries, is_partial)
            }
        };
        for entry in &entries {
            self.depend_on(entry.watch);
        }
        (entries, is_partial)
    }

    fn has_never_run(site: &PropertySite) -> bool {
        site.entries().next().is_none() && !site.saw_uncacheable()
    }

    /// An own property of a known object that has kept its first value.
    pub(super) fn constant_property(&mut self, receiver: ValueId, key: Key) -> Option<Value> {
        self.constant_slot(receiver, key, |value| value.cast::<Accessor>().is_none())
    }

    fn constant_slot(&mut self, receiver: ValueId, key: Key, is_wanted: fn(Value) -> bool) -> Option<Value> {
        let cx = self.cx;
        let object = self.known(receiver)?.as_object().filter(|object| object.exotic(cx).is_none())?;
        let shape = object.shape_for(cx, Some(key));
        let value = object.load(shape.locate(shape.find(key)?.slot));
        (is_wanted(value) && self.assume(|| shape.watch_constant(cx, key))).then_some(value)
    }

    pub(super) fn get_property(&mut self, site: &'a PropertySite, receiver: ValueId) -> ValueId {
        let key = site.key;
        let is_data_or_script =
            |value: Value| value.cast().is_none_or(|it: Accessor| it.getter().cast::<Closure>().is_some());
        if let Some(value) = self.constant_slot(receiver, key, is_data_or_script) {
            if let Some(accessor) = value.cast::<Accessor>() {
                return self.call_accessor(accessor.getter(), receiver, Vec::new(), 0);
            }
            self.callee_guard = CalleeGuard::Watchpoint;
            return self.constant(value);
        }
        let (entries, is_partial) = self.entries_for(site, receiver, Access::Get);
        if entries.is_empty()
            && Self::has_never_run(site)
            && let Some(left_out) = self.leave_out()
        {
            return left_out;
        }
        let are_methods =
            !is_partial && entries.iter().all(|entry| entry.action == Action::Constant && entry.value.is_callable());
        let guards_inlining = are_methods
            && self.optimism.contains(Optimism::TYPE_CHECKED_INLINING)
            && entries.iter().any(|entry| entry.value.cast::<Closure>().is_some());
        // A slot number is a place only together with its shape.
        let same = |a: &CacheEntry, b: &CacheEntry| {
            (a.action, a.offset, a.value) == (b.action, b.offset, b.value) && a.action != Action::OwnAccessor
        };
        let cases = group(entries.iter().map(|&entry| (entry.shape, entry)), same);
        let generic = |this: &mut Self| match site.is_megamorphic() {
            true => this.get_megamorphic(site, receiver),
            false => {
                let site = this.address(site);
                this.call_runtime(helpers::get_property(), &[site, receiver])
            }
        };
        let reason = if guards_inlining { Reason::InliningGuardFailed } else { Reason::WrongShape };
        let load = |this: &mut Self, case: &Case<CacheEntry>| this.load_by(&case.how, receiver, key, &case.shapes);
        let value = self.dispatch(receiver, &cases, reason, load, is_partial.then_some(&generic));
        if are_methods {
            let is_fixed = self
                .known(receiver)
                .and_then(Value::as_object)
                .is_some_and(|it| !it.shape(self.cx).has(ShapeFlags::UNSTABLE));
            self.callee_guard = if is_fixed { CalleeGuard::Watchpoint } else { CalleeGuard::Checks(entries.len()) };
            if self.known(value).is_none() {
                self.choices.insert(value, cases.iter().map(|case| case.how.value).collect());
            }
        }
        value
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn load_by(&mut self, entry: &CacheEntry, receiver: ValueId, key: Key, shapes: &[ShapeId]) -> ValueId {
        let cx = self.cx;
        match entry.action {
            Action::LoadInline => self.load_field(receiver, shapes, Location::Inline(entry.offset), key),
            Action::LoadSlot => self.load_field(receiver, shapes, Location::OutOfLine(entry.offset), key),
            Action::Inherited => {
                let location = entry.value.as_object().map(|holder| holder.shape(cx).locate(entry.offset));
                let holder = self.constant(entry.value);
                self.load_property(holder, location.expect("a holder is an object"), key)
            }
            Action::Getter => self.call_accessor(entry.value, receiver, Vec::new(), shapes.len()),
            Action::OwnAccessor => self.call_own_getter(entry, receiver, key),
            Action::ArrayLength => {
                let length = self.array_length(receiver);
                let is_dense = self
                    .hints
                    .iter()
                    .any(|(known, shapes)| *known == receiver && shapes.iter().all(|it| it.elements().is_dense()));
                if is_dense { self.box_int(length) } else { self.box_unsigned(length, true) }
            }
            Action::StringLength => {
                let known =
                    self.known(receiver).and_then(Value::as_string).map(|string| self.ir.int32(string.len() as i32));
                let length = known.unwrap_or_else(|| self.emit(Op::StringLength, &[receiver]));
                self.box_int(length)
            }
            Action::TypedArrayLength => {
                let (_, length) = self.typed_array_parts(receiver, shapes);
                self.box_int(length)
            }
            Action::Constant | Action::Missing => self.constant(entry.value),
            surmise_vm::store_actions!() => unreachable!("a store's entry is at a load"),
        }
    }

    /// Each object of the shape may have another getter. Most such loads meet one object, such as the exports of a bundled module.
    fn call_own_getter(&mut self, entry: &CacheEntry, receiver: ValueId, key: Key) -> ValueId {
        let cx = self.cx;
        // No object has a shape that has died.
        let Some(shape) = cx.shape(entry.shape) else { return self.deoptimize(Reason::WrongShape) };
        let accessor = self.load_property(receiver, shape.locate(entry.offset), key);
        let getter = self.load_fixed(accessor, layout::ACCESSOR_GETTER);
        let may_guard =
            self.optimism.contains(Optimism::TYPE_CHECKED_INLINING) && self.losses(Reason::InliningGuardFailed) == 0;
        if may_guard && entry.value.is_callable() {
            self.check_value(getter, entry.value, Reason::InliningGuardFailed);
            return self.call_accessor(entry.value, receiver, Vec::new(), 1);
        }
        self.note(RemarkCode::UnresolvedTarget, || format!("each object has its own getter for {}", key.display(cx)));
        let (is_callable, undefined) = (self.test_type(getter, Type::CALLABLE), self.undefined());
        let call = Call::new(getter, receiver, Vec::new(), undefined);
        self.choose(is_callable, 0.99, |this| this.emit_call(&call, None), |_| undefined)
    }

    pub(super) fn call_accessor(
        &mut self,
        function: Value,
        receiver: ValueId,
        arguments: Vec<ValueId>,
        checks: usize,
    ) -> ValueId {
        let call = Call::new(self.constant(function), receiver, arguments, self.undefined());
        let callee_guard =
            if self.known(receiver).is_some() { CalleeGuard::Watchpoint } else { CalleeGuard::Checks(checks) };
        self.call_known(call, None, callee_guard)
    }

    pub(super) fn array_length(&mut self, array: ValueId) -> ValueId {
        self.load(array, layout::ARRAY_LENGTH, Width::Int32, AliasClass::ArrayLength)
    }

    /// Makes sure that a view with one of these shapes is not detached. `buffer_offset` is where it keeps its buffer.
    pub(super) fn require_attached(&mut self, view: ValueId, shapes: &[ShapeId], buffer_offset: i32) {
        let cx = self.cx;
        let may_be_lent = shapes.iter().any(|&id| cx.shape(id).is_none_or(|shape| shape.has(ShapeFlags::LENT_BUFFER)));
        if !may_be_lent && cx.no_buffer_detached.holds() {
            return self.depend_on(cx.no_buffer_detached);
        }
        let (buffer, null) = (self.load_fixed(view, buffer_offset), self.word(0));
        let data = self.load(buffer, layout::BUFFER_DATA, Width::Word, AliasClass::BufferPointer);
        let is_detached = self.emit(Op::WordEqual, &[data, null]);
        self.guard(is_detached, false, Reason::OutOfBounds);
    }

    /// The data pointer and the length of a typed array of fixed length, guarded against a detached buffer.
    pub(super) fn typed_array_parts(&mut self, array: ValueId, shapes: &[ShapeId]) -> (ValueId, ValueId) {
        self.require_attached(array, shapes, layout::TYPED_ARRAY_BUFFER);
        if let Some(known) = self.known(array).and_then(Value::cast::<TypedArray>)
            && let Some(length) = known.current_length()
        {
            return (self.word(known.data() as u64), self.ir.int32(length as i32));
        }
        let data = self.load(array, layout::TYPED_ARRAY_DATA, Width::Word, AliasClass::Immutable);
        (data, self.load(array, layout::TYPED_ARRAY_LENGTH, Width::Int32, AliasClass::Immutable))
    }

    pub(super) fn set_property(
        &mut self,
        site: &'a PropertySite,
        receiver: ValueId,
        value: ValueId,
        access: Access,
    ) -> ValueId {
        let (entries, is_partial) = self.entries_for(site, receiver, access);
        if entries.is_empty()
            && Self::has_never_run(site)
            && let Some(left_out) = self.leave_out()
        {
            return left_out;
        }
        let typed = |entry: CacheEntry| match entry.action {
            Action::Setter => (entry, FieldType::ANY),
            _ => (CacheEntry { value: Value::UNDEFINED, ..entry }, self.stored_type(&entry, site.key)),
        };
        let way = |(entry, field_type): &(CacheEntry, FieldType)| {
            (entry.action, entry.offset, entry.value, entry.next_shape, *field_type)
        };
        let cases = group(entries.iter().map(|&entry| (entry.shape, typed(entry))), |a, b| way(a) == way(b));
        let generic = |this: &mut Self| {
            let (helper, place) = match site.is_megamorphic() && this.cx.observer().is_none() {
                true => (helpers::set_megamorphic(), this.constant(site.key.raw())),
                false => (helpers::set_property(), this.address(site)),
            };
            let operands = [place, receiver, value, this.ir.int32(access as i32)];
            this.call_runtime(helper, &operands);
            value
        };
        let store = |this: &mut Self, case: &Case<(CacheEntry, FieldType)>| {
            let (entry, field_type) = case.how;
            let stored = this.field_form(field_type, value);
            this.store_by(&entry, receiver, site.key, stored, case.shapes.len());
            value
        };
        self.dispatch(receiver, &cases, Reason::WrongShape, store, is_partial.then_some(&generic))
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn store_by(&mut self, entry: &CacheEntry, receiver: ValueId, key: Key, value: ValueId, checks: usize) {
        let location = match entry.action {
            Action::Setter => {
                self.call_accessor(entry.value, receiver, vec![value], checks);
                return;
            }
            Action::StoreInline | Action::AddInline => Location::Inline(entry.offset),
            Action::StoreSlot | Action::AddSlot | Action::GrowAndAdd => Location::OutOfLine(entry.offset),
            surmise_vm::load_actions!() => unreachable!("a load's entry is at a store"),
        };
        if entry.action == Action::GrowAndAdd && entry.offset == 0 {
            self.add_first_slots(receiver, value);
        } else {
            if entry.action == Action::GrowAndAdd {
                self.emit(Op::GrowSlots { count: entry.offset + 1 }, &[receiver]);
            }
            self.store_property(receiver, location, key, value);
        }
        if entry.next_shape.is_object() {
            let shape = self.shape(entry.next_shape);
            self.emit(Op::StoreShape { shape, barrier: Barrier::Needed }, &[receiver]);
            self.hint(receiver, &[entry.next_shape]);
        }
    }

    /// The cache of a site whose key has always been the same name, once that is guarded.
    pub(super) fn sole_name(&mut self, site: &'a ElementSite, key: ValueId) -> Option<&'a PropertySite> {
        let is_sole = site.receiver_shapes().next().is_none()
            && !site.flags.get().intersects(ElementFlags::MANY_NAMES | ElementFlags::SLOW);
        let named = site.named().filter(|_| is_sole && self.losses(Reason::WrongType) == 0)?;
        self.check_value(key, named.key.raw(), Reason::WrongType);
        Some(named)
    }

    pub(super) fn has_property(&mut self, site: &'a ElementSite, receiver: ValueId, key: ValueId) -> ValueId {
        let generic = |this: &mut Self| {
            let site = this.address(site);
            this.call_runtime(helpers::has_property(), &[site, receiver, key])
        };
        let Some(named) = self.sole_name(site, key) else {
            return self.has_element(site, receiver, key, &generic).unwrap_or_else(|| generic(self));
        };
        let (entries, is_partial) = self.entries_for(named, receiver, Access::Get);
        if entries.iter().any(|entry| !entry.shape.is_object()) {
            return generic(self);
        }
        let cases = group(entries.iter().map(|entry| (entry.shape, entry.action != Action::Missing)), bool::eq);
        self.dispatch(
            receiver,
            &cases,
            Reason::WrongShape,
            |this, case| this.constant(case.how),
            is_partial.then_some(&generic),
        )
    }
}
