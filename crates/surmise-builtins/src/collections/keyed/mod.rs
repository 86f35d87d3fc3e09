//! `Map` and `Set`: <https://tc39.es/ecma262/#sec-keyed-collections>

mod algebra;
mod index;
mod iterator;
mod map;
mod set;
mod table;

use surmise_vm::{Args, Context, IteratorRecord, JsResult, NativeFn, NativeFunction, Object, Value};

use super::IterationKind;
pub use iterator::{MAP_ITERATOR, SET_ITERATOR, drain_collection, remaining_entries};
pub use map::MAP;
pub use set::SET;
pub use table::{Cursor, Keyed, Map, Set};

/// The `set` or `add` through which a constructor fills its collection.
pub struct Adder {
    collection: Object,
    function: Object,
}

impl Adder {
    pub fn new(cx: &Context, collection: Object, name: surmise_vm::Key) -> JsResult<Adder> {
        Ok(Adder { collection, function: collection.get(cx, name)?.to_callable(cx)? })
    }

    /// Whether the function is the built-in `original`. A wrong no only costs time.
    fn is(&self, original: NativeFn) -> bool {
        self.function
            .downcast::<NativeFunction>()
            .is_some_and(|native| std::ptr::fn_addr_eq(native.method.function, original))
    }

    pub fn add_values(&self, cx: &Context, iterable: Value) -> JsResult<()> {
        iterable.iterate(cx, |value| self.function.call(cx, self.collection.into(), &[value]).map(drop))
    }

    /// AddEntriesFromIterable.
    pub fn add_entries(&self, cx: &Context, iterable: Value) -> JsResult<()> {
        iterable.iterate(cx, |entry| self.function.call(cx, self.collection.into(), &read_entry(cx, entry)?).map(drop))
    }
}

fn read_entry(cx: &Context, entry: Value) -> JsResult<[Value; 2]> {
    let Some(entry) = entry.as_object() else {
        return Err(cx.type_error(format!("Iterator value {} is not an entry object", entry.describe(cx))));
    };
    Ok([entry.get_index(cx, 0)?, entry.get_index(cx, 1)?])
}

/// Adds what `iterable` yields to a new collection whose adder is the original, by `add` or all at once.
fn fill<const WIDTH: usize>(
    cx: &Context,
    collection: Keyed<WIDTH>,
    iterable: Value,
    add: impl Fn(Value) -> JsResult<()>,
) -> JsResult<()> {
    if Keyed::<WIDTH>::from_value(iterable).is_none() {
        return iterable.iterate(cx, add);
    }
    let record = IteratorRecord::new(cx, iterable)?;
    let kind = if WIDTH == 2 { IterationKind::Entries } else { IterationKind::Values };
    // A getter for the adder may have got hold of the collection and used it.
    if collection.is_unused()
        && let Some(source) = iterator::take_all(cx, record, kind)
    {
        collection.copy_from(cx, source)?;
    }
    while let Some(value) = record.step(cx)? {
        record.close_on_error(cx, add(value))?;
    }
    Ok(())
}

// The methods that maps and sets share.

#[inline]
fn receiver<const WIDTH: usize>(cx: &Context, this: Value, method: &str) -> JsResult<Keyed<WIDTH>> {
    Keyed::from_value(this)
        .ok_or_else(|| cx.incompatible_receiver(&format!("{}.prototype.{method}", Keyed::<WIDTH>::NAME), this))
}

fn has<const WIDTH: usize>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(receiver::<WIDTH>(cx, this, "has")?.has(cx, args.get(0)).into())
}

fn delete<const WIDTH: usize>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(receiver::<WIDTH>(cx, this, "delete")?.delete(cx, args.get(0)).into())
}

fn clear<const WIDTH: usize>(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    receiver::<WIDTH>(cx, this, "clear")?.clear(cx);
    Ok(Value::UNDEFINED)
}

fn size<const WIDTH: usize>(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    Ok(receiver::<WIDTH>(cx, this, "size")?.size().into())
}

fn for_each<const WIDTH: usize>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (collection, callback) = (receiver::<WIDTH>(cx, this, "forEach")?, args.get(0).to_callable(cx)?);
    let mut cursor = Cursor::default();
    while let Some((key, value)) = collection.advance(&mut cursor) {
        cx.poll()?;
        callback.call(cx, args.get(1), &[value, key, this])?;
    }
    Ok(Value::UNDEFINED)
}
