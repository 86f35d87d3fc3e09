//! The iterators over maps and sets.

use std::cell::Cell;

use surmise_vm::member::{iterator_next, to_string_tag};
use surmise_vm::{
    Array, Builtin, BuiltinId, Context, GcCell, Instance, IteratorRecord, JsResult, NativeData, NativeFunction, Root,
    Shape, StepFn, Stepped, Trace, Value,
};

use super::{Cursor, Keyed, receiver};
use crate::collections::IterationKind;

pub static MAP_ITERATOR: Builtin = Builtin {
    parent: BuiltinId::Iterator,
    ..Builtin::object(
        BuiltinId::MapIterator,
        "Map Iterator",
        &[iterator_next(step::<2>, Some(leaf_step::<2>)), to_string_tag("Map Iterator")],
    )
};

pub static SET_ITERATOR: Builtin = Builtin {
    parent: BuiltinId::Iterator,
    ..Builtin::object(
        BuiltinId::SetIterator,
        "Set Iterator",
        &[iterator_next(step::<1>, Some(leaf_step::<1>)), to_string_tag("Set Iterator")],
    )
};

/// A larger set is copied with polls.
const MAX_COPIED_AT_ONCE: usize = 1 << 16;

#[derive(Trace)]
struct KeyedIterator<const WIDTH: usize> {
    /// `None` once the iterator is done.
    collection: GcCell<Option<Keyed<WIDTH>>>,
    cursor: Cell<Cursor>,
    kind: IterationKind,
}

impl<const WIDTH: usize> NativeData for KeyedIterator<WIDTH> {
    const NAME: &'static str = if WIDTH == 2 { "Map Iterator" } else { "Set Iterator" };
}

/// The shapes of a realm's set iterators and map iterators.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct Shapes([Cell<Option<Shape>>; 2]);

/// The row of a method that makes an iterator.
macro_rules! iterating {
    ($width:literal, $name:literal, $kind:ident) => {
        method($name, 0, |cx, this, _| iterator::iterate::<$width>(cx, this, $name, IterationKind::$kind))
            .fast(leaf!(Allocates, |cx, this| -> Option<Value> {
                iterator::iterate_plainly::<$width>(cx, this, IterationKind::$kind)
            }))
    };
}
pub(super) use iterating;

pub fn iterate<const WIDTH: usize>(cx: &Context, this: Value, method: &str, kind: IterationKind) -> JsResult<Value> {
    receiver::<WIDTH>(cx, this, method)?;
    let realm = cx.realm();
    let known = &realm.state::<Shapes>().0[WIDTH - 1];
    if known.get().is_none() {
        let prototype = cx.prototype(if WIDTH == 2 { BuiltinId::MapIterator } else { BuiltinId::SetIterator });
        known.set(Some(Shape::root(cx, Some(prototype), Instance::<KeyedIterator<WIDTH>>::layout())));
    }
    Ok(iterate_plainly::<WIDTH>(cx, this, kind).expect("the receiver suits, and the shape exists"))
}

/// [`iterate`], if it has no shape to make and no error to throw.
pub fn iterate_plainly<const WIDTH: usize>(cx: &Context, this: Value, kind: IterationKind) -> Option<Value> {
    let (collection, shape) = (Keyed::<WIDTH>::from_value(this)?, cx.realm().state::<Shapes>().0[WIDTH - 1].get()?);
    let iterator = KeyedIterator { collection: GcCell::new(Some(collection)), cursor: Cell::default(), kind };
    Some(Instance::with_shape(cx, shape, &[], iterator).into())
}

fn step<const WIDTH: usize>(cx: &Context, this: Value) -> JsResult<Option<Value>> {
    let method = if WIDTH == 2 { "Map Iterator.prototype.next" } else { "Set Iterator.prototype.next" };
    let iterator = this.receiver::<KeyedIterator<WIDTH>>(cx, method)?;
    Ok(advance(cx, iterator).map(|(key, value)| iterator.kind.select(cx, key, value)))
}

#[surmise_vm::jit_abi]
fn leaf_step<const WIDTH: usize>(cx: &Context, this: Value, wants_halves: bool) -> Stepped {
    let Some(iterator) = this.downcast::<KeyedIterator<WIDTH>>().filter(|it| it.kind.suits(wants_halves)) else {
        return Stepped::Declined;
    };
    advance(cx, iterator)
        .map_or(Stepped::Done, |(key, value)| iterator.kind.yield_from_leaf(cx, key, value, wants_halves))
}

#[inline(always)]
fn advance<const WIDTH: usize>(cx: &Context, iterator: Instance<KeyedIterator<WIDTH>>) -> Option<(Value, Value)> {
    let mut cursor = iterator.cursor.get();
    let entry = iterator.collection.get()?.advance(&mut cursor);
    match entry {
        Some(_) => iterator.cursor.set(cursor),
        None => iterator.collection.set(cx, iterator, None),
    }
    entry
}

/// If `value` is an iterator of this `WIDTH`: what it yields, and the entries that it has left. It does not advance.
pub fn remaining_entries<const WIDTH: usize>(
    value: Value,
) -> Option<(IterationKind, impl Iterator<Item = (Value, Value)>)> {
    let iterator = value.downcast::<KeyedIterator<WIDTH>>()?;
    let (collection, mut cursor) = (iterator.collection.get(), iterator.cursor.get());
    Some((iterator.kind, std::iter::from_fn(move || collection?.advance(&mut cursor))))
}

/// If `record` is an untouched built-in iterator of this `kind`, exhausts it and gives its whole collection.
pub fn take_all<const WIDTH: usize>(cx: &Context, record: IteratorRecord, kind: IterationKind) -> Option<Keyed<WIDTH>> {
    let iterator = built_in_iterator::<WIDTH>(cx, record)?;
    let is_whole = iterator.kind == kind && iterator.cursor.get() == Cursor::default();
    let collection = iterator.collection.get().filter(|_| is_whole)?;
    iterator.collection.set(cx, iterator, None);
    Some(collection)
}

/// The iterator, if the record steps it by this realm's own `next`.
fn built_in_iterator<const WIDTH: usize>(
    cx: &Context,
    record: IteratorRecord,
) -> Option<Instance<KeyedIterator<WIDTH>>> {
    let next = record.next.downcast::<NativeFunction>().filter(|next| next.realm == cx.realm())?;
    record
        .iterator
        .downcast()
        .filter(|_| next.method.fast_path.step().is_some_and(|it| std::ptr::fn_addr_eq(it, step::<WIDTH> as StepFn)))
}

/// If `record` is a built-in iterator over a map or a set, appends all that it has left to an array that no script has seen.
pub fn drain_collection(cx: &Context, record: IteratorRecord, array: Array) -> JsResult<bool> {
    Ok(drain::<1>(cx, record, array)? || drain::<2>(cx, record, array)?)
}

fn drain<const WIDTH: usize>(cx: &Context, record: IteratorRecord, array: Array) -> JsResult<bool> {
    let Some(iterator) = built_in_iterator::<WIDTH>(cx, record) else { return Ok(false) };
    let Some(collection) = iterator.collection.get() else { return Ok(true) };
    let mut cursor = iterator.cursor.get();
    iterator.collection.set(cx, iterator, None);
    if cursor == Cursor::default() && array.elements_kind().is_dense() {
        let wants_keys = iterator.kind != IterationKind::Entries && collection.size() <= MAX_COPIED_AT_ONCE;
        if let Some(keys) = collection.gapless_keys().filter(|_| wants_keys) {
            return keys.with_items(|keys| array.splice(cx, array.len(), 0, keys)).map(|()| true);
        }
        array.reserve_elements(cx, array.len().saturating_add(collection.size() as u32))?;
    }
    while let Some((key, value)) = collection.advance(&mut cursor) {
        cx.poll()?;
        array.push(cx, iterator.kind.select(cx, key, value))?;
    }
    Ok(true)
}
