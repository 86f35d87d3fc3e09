//! The object that an array method fills and returns.
//!
//! Unless a script supplies the constructor, nobody sees the result until it is complete. So it grows by
//! appending, which keeps it packed, and gets its length last.

use std::cell::Cell;
use std::ops::Range;

use surmise_vm::{
    Array, BuiltinId, Context, ElementsKind, JsResult, Key, NativeFunction, Object, Root, Trace, Value, Watchpoint,
};

use super::access::Walk;

#[derive(Clone, Copy, Trace)]
pub enum Output {
    /// An array that no script has seen, and the least length that it must end with.
    Fresh(Array, u32),
    Constructed(Object),
}

/// Room to set aside in a fresh array.
#[derive(Clone, Copy)]
pub struct Room(pub ElementsKind, pub u64);

impl Room {
    pub const NONE: Room = Room(ElementsKind::PackedInt, 0);

    /// For `count` elements like those of `source`.
    pub fn like(source: Object, count: u64) -> Room {
        let kind = source.elements_kind();
        if source.cast::<Array>().is_some() && kind.is_dense() { Room(kind, count) } else { Room::NONE }
    }
}

impl Output {
    /// ArrayCreate.
    pub fn fresh(cx: &Context, length: u64, Room(kind, capacity): Room) -> JsResult<Output> {
        let length = u32::try_from(length).map_err(|_| cx.range_error("Invalid array length"))?;
        Ok(Output::Fresh(Array::with_capacity(cx, kind, capacity.try_into().unwrap_or(0))?, length))
    }

    /// What `Array.from` and its kin make, given their receiver.
    pub fn of_class(cx: &Context, class: Value, length: Option<u64>) -> JsResult<Output> {
        const MAX_ROOM: u64 = 1 << 20;
        match class.as_object().filter(|&class| class != cx.constructor(BuiltinId::Array) && class.is_constructor(cx)) {
            Some(class) => class.construct(cx, length.map(Value::from).as_slice(), None).map(Output::Constructed),
            None => {
                let length = length.unwrap_or(0);
                Output::fresh(cx, length, Room(ElementsKind::PackedInt, length.min(MAX_ROOM)))
            }
        }
    }

    /// ArraySpeciesCreate.
    pub fn of_species(cx: &Context, original: Object, length: u64, room: Room) -> JsResult<Output> {
        match species(cx, original)? {
            Some(class) => class.construct(cx, &[length.into()], None).map(Output::Constructed),
            None => Output::fresh(cx, length, room),
        }
    }

    #[inline(always)]
    pub fn put(self, cx: &Context, index: u64, value: Value) -> JsResult<()> {
        match self {
            Output::Fresh(array, _) if index == u64::from(array.len()) => array.push(cx, value),
            Output::Fresh(array, _) if index <= u64::from(Key::MAX_INDEX) => array.put(cx, index as u32, value),
            _ => self.object().create_data_property(cx, Key::integer(cx, index), value),
        }
    }

    /// Copies the elements that `source` has in `range`, so that the range starts at `at`.
    pub fn copy(self, cx: &Context, at: u64, source: Object, range: Range<u64>) -> JsResult<()> {
        if let (Output::Fresh(array, _), Some(source)) = (self, source.cast::<Array>())
            && at == u64::from(array.len())
            && array.elements_kind().is_dense()
            && range.end <= u64::from(source.len())
            && source.is_fast(cx)
        {
            return array.extend_from(cx, source, range.start as u32..range.end as u32);
        }
        let (start, mut walk) = (range.start, Walk::new(source, range));
        while let Some((index, value)) = walk.forward(cx)? {
            self.put(cx, at + index - start, value)?;
        }
        Ok(())
    }

    pub fn object(self) -> Object {
        match self {
            Output::Fresh(array, _) => *array,
            Output::Constructed(object) => object,
        }
    }

    pub fn finish(self, cx: &Context) -> JsResult<Value> {
        if let Output::Fresh(array, length) = self
            && array.len() < length
        {
            array.set_length(cx, length)?;
        }
        Ok(self.object().into())
    }

    /// Ends by assigning the `length`.
    pub fn finish_at(self, cx: &Context, length: u64) -> JsResult<Value> {
        if let (Output::Fresh(array, _), Ok(length)) = (self, u32::try_from(length)) {
            return Output::Fresh(array, length).finish(cx);
        }
        self.object().set(cx, cx.names.length, length)?;
        Ok(self.object().into())
    }
}

/// The constructor for arrays derived from `original`, or `None` for this realm's `Array`.
fn species(cx: &Context, original: Object) -> JsResult<Option<Object>> {
    if original.cast::<Array>().is_some_and(|array| array.is_plain(cx)) && watch_species(cx).is_some() {
        return Ok(None);
    }
    if !original.value().is_array(cx)? {
        return Ok(None);
    }
    let mut class = original.get(cx, cx.names.constructor)?;
    if let Some(object) = class.as_object() {
        if object.is_constructor(cx) {
            let realm = object.function_realm(cx)?;
            if realm != cx.realm() && object == realm.constructor(cx, BuiltinId::Array) {
                return Ok(None);
            }
        }
        class = object.get(cx, cx.symbols.species)?;
        if class.is_null() {
            return Ok(None);
        }
    }
    if class.is_undefined() || class == cx.constructor(BuiltinId::Array).value() {
        return Ok(None);
    }
    class.to_constructor(cx).map(Some)
}

/// Holds while `Array.prototype.constructor` and `Array[Symbol.species]` are as they began.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct SpeciesWatch(Cell<Option<[Watchpoint; 2]>>);

#[inline]
pub fn watch_species(cx: &Context) -> Option<[Watchpoint; 2]> {
    let realm = cx.realm();
    let known = &realm.state::<SpeciesWatch>().0;
    if !known.get().is_some_and(|watches| watches.iter().all(|watch| watch.holds())) {
        known.set(find_species_watches(cx));
    }
    known.get()
}

#[cold]
#[inline(never)]
fn find_species_watches(cx: &Context) -> Option<[Watchpoint; 2]> {
    let (prototype, class) = (cx.prototype(BuiltinId::Array), cx.constructor(BuiltinId::Array));
    prototype.ordinary_get_own(cx, cx.names.constructor).filter(|link| link.value == class.value())?;
    let getter = class.ordinary_get_own(cx, cx.symbols.species)?.accessor()?.getter();
    // Every built-in of this name returns its receiver.
    getter.downcast::<NativeFunction>().filter(|getter| getter.method.name == "get @@species")?;
    Some([
        prototype.shape(cx).watch_constant(cx, cx.names.constructor)?,
        class.shape(cx).watch_constant(cx, cx.symbols.species)?,
    ])
}
