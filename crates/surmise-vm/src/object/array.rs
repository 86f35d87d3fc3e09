//! Arrays: their `length`, and the bulk operations on dense elements that built-ins rest on.

use std::cell::Cell;

use super::elements::MAX_DENSE_LENGTH;
use super::{ObjectCell, object_handle};
use crate::memory::storage::{Storage, as_words};
use crate::memory::{Owner, cell_handle};
use crate::{
    Attributes, Context, Dense, Descriptor, ElementsKind, JsResult, Kind, Layout, List, Object, Property, Shape,
    ShapeFlags, Value,
};

/// Truncating an array frees most of its room, unless that is only a few times this.
const MIN_SHRUNK_CAPACITY: u32 = 256;
const SPARE_AFTER_COPY: u32 = 4;
/// A shorter array moves its elements, and so keeps its capacity.
const MIN_SLIDING_LENGTH: u32 = 16;

#[repr(C)]
pub struct ArrayCell {
    object: ObjectCell,
    pub(crate) length: Cell<u32>,
    /// The [allocation site](crate::cache::AllocationSites) that hears of this array's transitions, or zero.
    pub(crate) site: Cell<u32>,
}

cell_handle!(pub Array(ArrayCell): Kind::Array);
object_handle!(Array);

impl Array {
    pub const LAYOUT: Layout = Layout { elements: ElementsKind::PackedInt, ..Layout::of::<ArrayCell>(Kind::Array) };

    /// An empty array.
    #[inline]
    pub fn with_shape(cx: &Context, shape: Shape) -> Array {
        Array(super::allocate(cx, shape, &[], |object| ArrayCell { object, length: Cell::new(0), site: Cell::new(0) }))
    }

    /// A small storage needs no barrier to be given to a new owner, so it is made first.
    #[inline(always)]
    pub(super) fn with_storage(
        cx: &Context,
        shape: Shape,
        properties: &[Value],
        storage: Storage,
        length: u32,
    ) -> Array {
        let array = Array(super::allocate(cx, shape, properties, |object| {
            object.elements.set(storage);
            ArrayCell { object, length: Cell::new(length), site: Cell::new(0) }
        }));
        if !Storage::is_small(storage.capacity()) {
            storage.attach(cx, array.header(), None);
        }
        array
    }

    /// An array of `length` elements, none a hole, and with a value for each of the inline properties of `shape`.
    #[inline(always)]
    pub fn with_properties(
        cx: &Context,
        shape: Shape,
        properties: &[Value],
        length: u32,
        mut element: impl FnMut(u32) -> Value,
    ) -> Array {
        assert!(shape.id().elements() == ElementsKind::PackedAny);
        let storage = Storage::new(cx, Kind::Storage, length, Value::UNDEFINED.bits());
        let array = Array::with_storage(cx, shape, properties, storage, length);
        for index in 0..length {
            storage.set(cx, array.header(), index, element(index));
        }
        array
    }

    /// `[]`
    #[inline]
    pub fn new(cx: &Context) -> Array {
        Array::with_shape(cx, cx.realm().array_shape(cx, ElementsKind::PackedInt))
    }

    /// An empty array of a dense kind, with room for `capacity` elements.
    pub fn with_capacity(cx: &Context, kind: ElementsKind, capacity: u32) -> JsResult<Array> {
        let shape = cx.realm().array_shape(cx, kind);
        if !(1..=MAX_DENSE_LENGTH).contains(&capacity) {
            return Ok(Array::with_shape(cx, shape));
        }
        let storage = Storage::try_with_items(cx, kind.storage_kind(), &[], capacity, kind.hole())?;
        Ok(Array::with_storage(cx, shape, &[], storage, 0))
    }

    /// An array of `count` times one value, which is no number.
    pub fn repeating(cx: &Context, value: Value, count: u32) -> JsResult<Array> {
        if count > MAX_DENSE_LENGTH {
            return Err(cx.range_error("Invalid array length"));
        }
        let storage = Storage::try_with_items(cx, Kind::Storage, &[], count, value.bits())?;
        crate::keep_alive(value);
        Ok(Array::with_storage(cx, cx.realm().array_shape(cx, ElementsKind::PackedAny), &[], storage, count))
    }

    /// `new Array(length)`
    pub fn with_length(cx: &Context, length: u32) -> JsResult<Array> {
        Array::with_holes(cx, ElementsKind::PackedInt, length)
    }

    /// `new Array(length)`, for elements of at least this dense kind.
    pub fn with_holes(cx: &Context, kind: ElementsKind, length: u32) -> JsResult<Array> {
        const MAX_PREALLOCATED: u32 = 1 << 25;
        let dense = length <= MAX_PREALLOCATED;
        let array =
            Array::with_capacity(cx, if length == 0 { kind } else { kind.holey() }, if dense { length } else { 0 })?;
        if !dense {
            array.make_sparse(cx);
        }
        array.0.length.set(length);
        Ok(array)
    }

    /// An array of the narrowest kind that holds `values`, which may include holes.
    pub fn from_slice(cx: &Context, values: &[Value]) -> Array {
        Array::from_slice_as(cx, ElementsKind::PackedInt, values)
    }

    /// A rest parameter. It has the one kind in every tier, since an inlined call cannot know a narrower.
    #[inline]
    pub fn from_arguments(cx: &Context, values: &[Value]) -> Array {
        Array::from_words(cx, ElementsKind::PackedAny, as_words(values))
    }

    /// `words` are in the form that `kind` stores.
    fn from_words(cx: &Context, kind: ElementsKind, words: &[u64]) -> Array {
        let shape = cx.realm().array_shape(cx, kind);
        if words.is_empty() {
            return Array::with_shape(cx, shape);
        }
        let storage = Storage::with_items(cx, kind.storage_kind(), words, words.len() as u32, 0);
        Array::with_storage(cx, shape, &[], storage, words.len() as u32)
    }

    /// A copy of a range of a dense array.
    #[inline]
    pub fn copy_of(cx: &Context, source: Array, range: std::ops::Range<u32>) -> JsResult<Array> {
        const SHORT: usize = 1 << 10;
        let kind = source.elements_kind();
        assert!(kind.is_dense() && range.end <= source.len());
        if range.len() <= SHORT {
            return Ok(Array::from_words(
                cx,
                kind,
                &source.storage().prefix(range.end as usize)[range.start as usize..],
            ));
        }
        let array = Array::with_capacity(cx, kind, range.len() as u32)?;
        array.extend_from(cx, source, range)?;
        Ok(array)
    }

    /// [`Array::from_slice`] for as many values as a script likes.
    #[inline]
    pub fn try_from_slice(cx: &Context, values: &[Value]) -> JsResult<Array> {
        cx.check_allocation(size_of_val(values)).map(|()| Array::from_slice(cx, values))
    }

    /// [`Array::from_list`] for a list of strings.
    #[inline]
    pub fn from_names(cx: &Context, names: List) -> JsResult<Array> {
        cx.check_allocation(names.len() * size_of::<Value>())?;
        Ok(names.with_items(|names| Array::from_arguments(cx, names)))
    }

    #[inline]
    pub fn from_list(cx: &Context, values: List) -> JsResult<Array> {
        values.with_items(|values| Array::try_from_slice(cx, values))
    }

    #[inline]
    pub(crate) fn from_slice_as(cx: &Context, least: ElementsKind, values: &[Value]) -> Array {
        let are_ints = values.iter().all(|value| value.is_int());
        let kind = match least {
            _ if are_ints => least,
            ElementsKind::PackedInt | ElementsKind::PackedAny
                if values.iter().any(|value| value.as_cell().is_some()) && !values.contains(&Value::HOLE) =>
            {
                ElementsKind::PackedAny
            }
            _ => values.iter().fold(least, |kind, &value| kind.join(ElementsKind::of_value(value))),
        };
        let array = Array::from_words(cx, kind, as_words(values));
        if kind.is_int() && !are_ints || kind.is_double() {
            for (word, value) in array.storage().words().iter().zip(values) {
                word.set(value.present().and_then(|value| kind.encode(value)).unwrap_or(kind.hole()));
            }
        }
        array
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        self.0.length.get()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Whether the elements are dense, so writable, configurable and extensible, and a hole reads as
    /// undefined. The methods that say "fast" need this, and it can end whenever a script runs.
    #[inline]
    pub fn is_fast(self, cx: &Context) -> bool {
        self.elements_kind().is_dense() && self.shape(cx).inherits_no_elements(cx)
    }

    /// As good as [`Array::is_fast`] for what adds no element. A packed array then never asks its prototypes.
    #[inline]
    pub fn is_fast_within_length(self, cx: &Context) -> bool {
        let kind = self.elements_kind();
        kind.is_dense() && (!kind.is_holey() || self.shape(cx).inherits_no_elements(cx))
    }

    /// Whether the array has this realm's `Array.prototype`, and no own named property but `length`.
    #[inline]
    pub fn is_plain(self, cx: &Context) -> bool {
        let kind = self.elements_kind();
        kind.is_dense() && self.shape_id() == cx.realm().array_shape(cx, kind).id()
    }

    #[inline]
    pub fn dense(&self) -> Option<Dense<'_>> {
        let kind = self.elements_kind();
        let items = kind.is_dense().then(|| &self.storage().words()[..self.len() as usize])?;
        // SAFETY: a storage holds doubles or values for life, and the kind says which. The slice keeps it alive.
        Some(unsafe {
            if kind.is_double() {
                Dense::Doubles(std::slice::from_raw_parts(items.as_ptr().cast(), items.len()))
            } else {
                Dense::Values(std::slice::from_raw_parts(items.as_ptr().cast(), items.len()))
            }
        })
    }

    /// The elements, if they are stored as values.
    ///
    /// # Safety
    /// The array must not change while the slice is in use.
    #[inline]
    pub(crate) unsafe fn values(&self) -> Option<&[Value]> {
        let items = self.elements_kind().is_tagged().then(|| self.storage().prefix(self.len() as usize))?;
        // SAFETY: the kind says that the words are values.
        Some(unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), items.len()) })
    }

    /// Appends `value`, which may be the hole, to a fast array or to one that no script has seen.
    #[inline]
    pub fn push(self, cx: &Context, value: impl Into<Value>) -> JsResult<()> {
        let (value, length, kind) = (value.into(), self.len(), self.elements_kind());
        let fits =
            kind == ElementsKind::PackedAny && !value.is_hole() || kind == ElementsKind::PackedInt && value.is_int();
        if fits && length < self.storage().capacity() {
            self.storage().set(cx, self.header(), length, value);
            self.0.length.set(length + 1);
            return Ok(());
        }
        self.push_slowly(cx, value)
    }

    #[inline(never)]
    fn push_slowly(self, cx: &Context, value: Value) -> JsResult<()> {
        let (length, kind) = (self.len(), self.elements_kind());
        if kind.is_dense()
            && length < self.storage().capacity()
            && !value.is_hole()
            && self.store_dense(cx, kind, length, value)
        {
            self.0.length.set(length + 1);
            Ok(())
        } else if length == u32::MAX {
            Err(cx.range_error("Invalid array length"))
        } else if value.is_hole() {
            self.set_length(cx, length + 1).map(drop)
        } else {
            self.put_element(cx, length, Property::data(value, Attributes::DEFAULT))
        }
    }

    /// Creates or replaces an element of a fast array, or of one that no script has seen.
    #[inline]
    pub fn put(self, cx: &Context, index: u32, value: Value) -> JsResult<()> {
        let kind = self.elements_kind();
        if kind.is_dense() && index < self.len() && self.store_dense(cx, kind, index, value) {
            return Ok(());
        }
        self.put_element(cx, index, Property::data(value, Attributes::DEFAULT))
    }

    /// Removes the last element of a fast array.
    #[inline]
    pub fn pop(self, cx: &Context) -> Value {
        let Some(last) = self.len().checked_sub(1) else { return Value::UNDEFINED };
        let (kind, storage) = (self.elements_kind(), self.own_storage(cx));
        self.0.length.set(last);
        kind.decode(storage.words()[last as usize].replace(kind.hole())).present().unwrap_or(Value::UNDEFINED)
    }

    /// Removes the first element of a fast array.
    #[inline]
    pub fn shift(self, cx: &Context) -> Value {
        let Some(rest) = self.len().checked_sub(1) else { return Value::UNDEFINED };
        let (kind, storage) = (self.elements_kind(), self.own_storage(cx));
        let words = &storage.words()[..=rest as usize];
        let first = if self.len() < MIN_SLIDING_LENGTH {
            let first = words.iter().rev().fold(kind.hole(), |later, word| word.replace(later));
            // The owner's barrier covers a small storage whichever word a value lies in.
            if storage.cell().is_large() {
                storage.barrier(cx, self.header(), 0..rest);
            }
            first
        } else {
            let first = words[0].get();
            self.0.object.elements.set(storage.slide(1, kind.hole()));
            first
        };
        self.0.length.set(rest);
        kind.decode(first).present().unwrap_or(Value::UNDEFINED)
    }

    /// Appends a range of a dense array, holes included, to a fast array.
    pub fn extend_from(self, cx: &Context, source: Array, range: std::ops::Range<u32>) -> JsResult<()> {
        if range.is_empty() {
            return Ok(());
        }
        cx.poll()?;
        let (from, start) = (source.elements_kind(), self.len());
        let kind = self.elements_kind().join(from);
        self.try_generalize_elements(cx, kind)?;
        let end = start.saturating_add(range.len() as u32);
        if start == 0 && kind == from && self.storage().capacity() < end {
            // What is spread or copied first is usually most of the array.
            let items = &source.storage().prefix(range.end as usize)[range.start as usize..];
            let capacity = end.saturating_add(SPARE_AFTER_COPY).min(MAX_DENSE_LENGTH).max(end);
            self.set_storage(cx, Storage::try_with_items(cx, kind.storage_kind(), items, capacity, kind.hole())?);
            self.0.length.set(end);
            return Ok(());
        }
        self.reserve_elements(cx, end)?;
        let items = &source.storage().words()[range.start as usize..range.end as usize];
        let targets = self.storage().words()[start as usize..].iter().zip(items);
        if from.is_double() == kind.is_double() {
            targets.for_each(|(to, word)| to.set(word.get()));
        } else {
            let convert =
                |word| from.decode(word).present().and_then(|value| kind.encode(value)).unwrap_or(kind.hole());
            targets.for_each(|(to, word)| to.set(convert(word.get())));
        }
        if matches!(kind, ElementsKind::PackedAny | ElementsKind::HoleyAny) && self.header().needs_barrier() {
            self.storage().barrier(cx, self.header(), start..end);
        }
        self.0.length.set(end);
        Ok(())
    }

    /// Replaces `removed` elements of a fast array, from `start`, by `inserted`. It moves the shorter
    /// side, so `shift` and `unshift` take amortized constant time.
    pub fn splice(self, cx: &Context, start: u32, removed: u32, inserted: &[Value]) -> JsResult<()> {
        let kind = inserted.iter().fold(self.elements_kind(), |kind, &value| kind.join(ElementsKind::of_value(value)));
        self.try_generalize_elements(cx, kind)?;
        self.own_storage(cx);
        let (length, added) = (self.len(), inserted.len() as u32);
        let (tail, new_length) = (length - start - removed, (length - removed).saturating_add(added));
        if start < tail && length >= MIN_SLIDING_LENGTH && new_length <= MAX_DENSE_LENGTH {
            if added > removed {
                self.reserve_front(cx, added - removed)?;
                self.0.object.elements.set(self.storage().slide(removed as i32 - added as i32, kind.hole()));
                self.storage().copy_within(added - removed, 0, start);
            } else {
                self.storage().copy_within(0, removed - added, start);
                self.0.object.elements.set(self.storage().slide((removed - added) as i32, kind.hole()));
            }
            self.storage().barrier(cx, self.header(), 0..start);
        } else if added != removed {
            self.reserve_elements(cx, new_length)?;
            let storage = self.storage();
            storage.copy_within(start + removed, start + added, tail);
            storage.words()[new_length.min(length) as usize..length as usize]
                .iter()
                .for_each(|word| word.set(kind.hole()));
            storage.barrier(cx, self.header(), start + added..new_length);
        }
        (start..).zip(inserted).for_each(|(index, &value)| _ = self.store_dense(cx, kind, index, value));
        self.0.length.set(new_length);
        if removed > added + 1 { self.free_spare_room(cx) } else { Ok(()) }
    }

    /// For a dense array that has just lost many elements.
    fn free_spare_room(self, cx: &Context) -> JsResult<()> {
        let (kind, length, storage) = (self.elements_kind(), self.len(), self.storage());
        let capacity = length + length / 2;
        if (storage.front() + storage.capacity()) / 4 > length.max(MIN_SHRUNK_CAPACITY)
            && cx.has_room(capacity as usize * 8)
        {
            self.set_storage(cx, storage.resized(cx, kind.storage_kind(), length as usize, capacity, kind.hole())?);
        }
        Ok(())
    }

    fn reserve_front(self, cx: &Context, needed: u32) -> JsResult<()> {
        if self.storage().front() >= needed {
            return Ok(());
        }
        let (kind, length) = (self.elements_kind(), self.len());
        let front = needed + length / 2;
        let capacity = front + self.storage().capacity().min(length + length / 2);
        cx.check_allocation(capacity as usize * 8)?;
        let items = self.storage().prefix(length as usize);
        let storage = Storage::new(cx, kind.storage_kind(), capacity, kind.hole()).slide(front as i32, kind.hole());
        storage.words().iter().zip(items).for_each(|(to, &word)| to.set(word));
        self.set_storage(cx, storage);
        Ok(())
    }

    /// Reverses a fast array.
    pub fn reverse(self, cx: &Context) {
        self.rearrange(cx, <[u64]>::reverse);
    }

    /// Copies the first element of a fast array over the others.
    pub fn repeat_first(self, cx: &Context) {
        self.rearrange(cx, |words| words.fill(words[0]));
    }

    /// Copies the elements in `source` of a fast array, so that they start at `target`.
    pub fn copy_within(self, cx: &Context, source: std::ops::Range<usize>, target: usize) {
        self.rearrange(cx, |words| words.copy_within(source, target));
    }

    /// `change` only moves words around.
    #[inline]
    fn rearrange(self, cx: &Context, change: impl FnOnce(&mut [u64])) {
        assert!(self.elements_kind().is_dense());
        let storage = self.own_storage(cx);
        // SAFETY: a dense array's length is within its capacity, and `change` cannot reach the array.
        change(unsafe { std::slice::from_raw_parts_mut(storage.address() as *mut u64, self.len() as usize) });
        storage.barrier(cx, self.header(), 0..self.len());
    }

    /// Sets a writable length. False if an element that cannot be deleted stopped it short.
    pub fn set_length(self, cx: &Context, length: u32) -> JsResult<bool> {
        let (old, kind) = (self.len(), self.elements_kind());
        let mut reached = length;
        if !kind.is_dense() {
            reached = self.sparse().map_or(length, |sparse| sparse.truncate(cx, length));
        } else if length == 0 && self.storage().capacity() > 64 {
            self.set_storage(cx, cx.empty_storage);
        } else if length <= old {
            self.own_storage(cx).words()[length as usize..old as usize].iter().for_each(|word| word.set(kind.hole()));
            self.0.length.set(length);
            self.free_spare_room(cx)?;
        } else if length > 1 << 25 && length > self.storage().capacity() {
            self.prepare_for_sparse(cx)?;
            self.make_sparse(cx);
        } else {
            self.generalize_elements(cx, kind.holey());
            self.reserve_elements(cx, length)?;
        }
        self.0.length.set(reached);
        Ok(reached == length)
    }

    pub(super) fn length_property(self, cx: &Context) -> Property {
        let readonly = self.shape(cx).has(ShapeFlags::READONLY_LENGTH);
        Property::data(self.len(), if readonly { Attributes::empty() } else { Attributes::WRITABLE })
    }

    pub(super) fn define_length(self, cx: &Context, mut descriptor: Descriptor) -> JsResult<bool> {
        let mut length = None;
        if let Some(value) = descriptor.value {
            let wrapped = value.to_uint32(cx)?;
            if f64::from(wrapped) != value.to_number(cx)? {
                return Err(cx.range_error("Invalid array length"));
            }
            (length, descriptor.value) = (Some(wrapped), Some(wrapped.into()));
        }
        if !descriptor.is_compatible(cx, false, Some(self.length_property(cx))) {
            return Ok(false);
        }
        let reached = length.map_or(Ok(true), |length| self.set_length(cx, length))?;
        if descriptor.writable == Some(false) {
            self.prepare_for_sparse(cx)?;
            self.make_sparse(cx);
            self.change_in_place(cx).insert(ShapeFlags::READONLY_LENGTH);
        }
        Ok(reached)
    }

    /// An empty array that inherits from `prototype`.
    pub fn with_prototype(cx: &Context, prototype: Object) -> Array {
        Array::with_shape(cx, Shape::root(cx, Some(prototype), Array::LAYOUT))
    }
}
