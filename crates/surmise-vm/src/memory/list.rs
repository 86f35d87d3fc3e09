//! A growable list that the collector can see.

use std::cell::Cell;
use std::marker::PhantomData;

use surmise_heap::{Gc, Header};

use super::storage::{Storage, as_words};
use super::{Owner, Word, keep_alive};
use crate::{Context, JsResult, Kind, Marker, ShapeId, Termination, Trace, Value};

const FIRST_CAPACITY: usize = 6;

#[repr(C)]
pub struct ListCell {
    header: Header,
    pub(crate) length: Cell<u32>,
    /// Whether the items may be any value, and not only those of one Rust type.
    pub(crate) holds_any_value: bool,
    /// Set during [`List::with_items`], and for good by [`List::freeze`].
    is_borrowed: Cell<bool>,
    pub(crate) items: Cell<Storage>,
}

/// The `Vec` for values, keys and handles. It is a handle itself: copies share the items.
///
/// Whatever makes it larger fails at the heap limit.
#[repr(transparent)]
pub struct List<T = Value>(Gc<ListCell>, PhantomData<T>);

impl<T: Word> List<T> {
    #[inline]
    pub fn new(cx: &Context) -> List<T> {
        let build = |header| ListCell {
            header,
            length: Cell::new(0),
            holds_any_value: T::IS_ANY_VALUE,
            is_borrowed: Cell::new(false),
            items: Cell::new(cx.empty_storage),
        };
        List(cx.allocate(Kind::List, ShapeId::NONE, 0, build), PhantomData)
    }

    #[inline]
    pub fn with_capacity(cx: &Context, capacity: usize) -> JsResult<List<T>> {
        let list = List::new(cx);
        if capacity > 0 {
            list.reallocate(cx, capacity)?;
        }
        Ok(list)
    }

    #[inline]
    pub fn from_slice(cx: &Context, items: &[T]) -> JsResult<List<T>> {
        let list = List::new(cx);
        // The items of an empty storage would have the address of the next cell, and keep that alive.
        if items.is_empty() {
            return Ok(list);
        }
        let length = checked_length(cx, items.len())?;
        list.adopt(cx, Storage::try_with_items(cx, Kind::Storage, as_words(items), length, 0)?, length);
        Ok(list)
    }

    #[inline]
    fn adopt(self, cx: &Context, items: Storage, length: u32) {
        self.assert_not_borrowed();
        items.attach(cx, self.header(), Some(self.0.items.replace(items)));
        self.0.length.set(length);
    }

    #[inline(always)]
    fn assert_not_borrowed(self) {
        assert!(!self.0.is_borrowed.get(), "a list was changed while its items were borrowed");
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.length.get() as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Whether one more item would make it grow.
    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.0.length.get() == self.0.items.get().capacity()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<T> {
        let first = self.0.items.get().address() as *const T;
        // SAFETY: the first `length` items were stored as `T`s.
        (index < self.len()).then(|| unsafe { first.add(index).read() })
    }

    /// Panics past the end.
    #[inline(always)]
    pub fn at(self, index: usize) -> T {
        self.get(index).expect("the index is within the list")
    }

    #[inline]
    pub fn last(self) -> Option<T> {
        self.get(self.len().wrapping_sub(1))
    }

    /// The items that the list has now. It may change meanwhile, but panics if it becomes shorter.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// Shows `read` the items as a slice, which stays alive until it returns. A change to the list meanwhile panics.
    #[inline]
    pub fn with_items<R>(self, read: impl FnOnce(&[T]) -> R) -> R {
        let was_borrowed = self.0.is_borrowed.replace(true);
        // SAFETY: the first `length` items were stored as `T`s, and the flag keeps them as they are.
        let result = read(unsafe { std::slice::from_raw_parts(self.0.items.get().address() as *const T, self.len()) });
        self.0.is_borrowed.set(was_borrowed);
        keep_alive(self);
        result
    }

    /// Makes any later change panic, for a list that is shared.
    pub fn freeze(self) {
        self.0.is_borrowed.set(true);
    }

    #[inline]
    pub fn push(self, cx: &Context, item: T) -> JsResult<()> {
        self.push_in_line(cx, item)
    }

    #[inline(always)]
    pub fn push_in_line(self, cx: &Context, item: T) -> JsResult<()> {
        if self.is_full() {
            self.grow(cx, 1)?;
        }
        let index = self.len();
        self.0.length.set(index as u32 + 1);
        self.set(cx, index, item);
        Ok(())
    }

    /// [`List::push`] for a caller that cannot fail. With no room, the item is lost and the run ends at its next poll.
    #[inline]
    pub fn push_or_terminate(self, cx: &Context, item: T) {
        if self.push(cx, item).is_err() && cx.termination().is_none() {
            cx.terminate(Termination::HeapLimit);
        }
    }

    pub fn extend(self, cx: &Context, items: &[T]) -> JsResult<()> {
        self.reserve(cx, items.len())?;
        items.iter().try_for_each(|&item| self.push(cx, item))
    }

    /// Appends the items of another list.
    pub fn append(self, cx: &Context, other: List<T>) -> JsResult<()> {
        self.reserve(cx, other.len())?;
        other.iter().try_for_each(|item| self.push(cx, item))
    }

    /// Makes room for `more` items.
    #[inline]
    pub fn reserve(self, cx: &Context, more: usize) -> JsResult<()> {
        if self.len().saturating_add(more) <= self.0.items.get().capacity() as usize {
            return Ok(());
        }
        self.grow(cx, more)
    }

    #[inline(never)]
    fn grow(self, cx: &Context, more: usize) -> JsResult<()> {
        if self.0.items.get().grow_in_place(cx, self.len().saturating_add(more), u32::MAX, Value::HOLE.bits())? {
            return Ok(());
        }
        self.reallocate(cx, self.len().saturating_add(more.max(self.len()).max(FIRST_CAPACITY)))
    }

    /// Frees most of the room, if only a small part of it is in use.
    pub fn shrink(self, cx: &Context) -> JsResult<()> {
        let capacity = 2 * self.len().max(4 * FIRST_CAPACITY);
        let is_worth_it = self.0.items.get().capacity() as usize > 4 * capacity && cx.has_room(capacity * 8);
        if is_worth_it { self.reallocate(cx, capacity) } else { Ok(()) }
    }

    #[inline(never)]
    fn reallocate(self, cx: &Context, capacity: usize) -> JsResult<()> {
        let capacity = checked_length(cx, capacity)?;
        let copy =
            |items: &[T]| self.0.items.get().resized(cx, Kind::Storage, items.len(), capacity, Value::HOLE.bits());
        self.adopt(cx, self.with_items(copy)?, self.0.length.get());
        Ok(())
    }

    #[inline]
    pub fn set(self, cx: &Context, index: usize, item: T) {
        assert!(index < self.len());
        self.assert_not_borrowed();
        // SAFETY: a `Word`'s bits are a value.
        let value = unsafe { Value::from_bits(as_words(&[item])[0]) };
        self.0.items.get().set(cx, self.header(), index as u32, value);
    }

    pub fn pop(self) -> Option<T> {
        let last = self.last()?;
        self.truncate(self.len() - 1);
        Some(last)
    }

    /// Removes the first item in constant time.
    pub fn pop_front(self) -> Option<T> {
        let first = self.get(0)?;
        self.assert_not_borrowed();
        self.0.items.set(self.0.items.get().slide(1, Value::HOLE.bits()));
        self.0.length.set(self.0.length.get() - 1);
        Some(first)
    }

    pub fn truncate(self, length: usize) {
        if length < self.len() {
            self.assert_not_borrowed();
            self.0.items.get().words()[length..self.len()].iter().for_each(|word| word.set(Value::HOLE.bits()));
            self.0.length.set(length as u32);
        }
    }

    /// [`List::truncate`] in constant time, for items that refer to no cell. One that did would be kept alive.
    pub fn truncate_cleared(self, length: usize) {
        self.assert_not_borrowed();
        self.0.length.set(self.len().min(length) as u32);
    }

    /// Removes the items that `keep` denies.
    pub fn retain(self, cx: &Context, mut keep: impl FnMut(T) -> bool) {
        let mut kept = 0;
        for item in self.iter().filter(|&item| keep(item)) {
            self.set(cx, kept, item);
            kept += 1;
        }
        self.truncate(kept);
    }

    /// Overwrites the first items.
    pub fn overwrite(self, cx: &Context, items: &[T]) {
        assert!(items.len() <= self.len());
        self.assert_not_borrowed();
        let storage = self.0.items.get();
        for (word, &item) in storage.words().iter().zip(as_words(items)) {
            word.set(item);
        }
        storage.barrier(cx, self.header(), 0..items.len() as u32);
    }
}

fn checked_length(cx: &Context, length: usize) -> JsResult<u32> {
    u32::try_from(length).map_err(|_| cx.range_error("Invalid array length"))
}

impl List<Value> {
    pub fn filled(cx: &Context, length: usize, value: Value) -> JsResult<List> {
        let (list, length) = (List::new(cx), checked_length(cx, length)?);
        list.adopt(cx, Storage::try_with_items(cx, Kind::Storage, &[], length, value.bits())?, length);
        Ok(list)
    }

    /// `None` too for a list of some narrower type.
    #[inline]
    pub fn from_value(value: Value) -> Option<List> {
        let cell = value.as_cell().filter(|cell| Kind::of(cell) == Kind::List)?;
        // SAFETY: the kind was checked.
        let cell = unsafe { cell.cast::<ListCell>() };
        cell.holds_any_value.then_some(List(cell, PhantomData))
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Owner for List<T> {
    #[inline]
    fn header(&self) -> &Header {
        self.0.header()
    }
}

impl<T> From<List<T>> for Value {
    fn from(list: List<T>) -> Value {
        Value::from_cell(list.0)
    }
}

// SAFETY: the handle is immutable, and its cell is visited.
unsafe impl<T> Trace for List<T> {
    fn trace(&self, marker: &mut Marker) {
        marker.visit(self.0);
    }
}

// SAFETY: a cell's address is a value.
unsafe impl<T> Word for List<T> {}
