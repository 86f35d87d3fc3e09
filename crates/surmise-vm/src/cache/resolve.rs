//! Works out the cache entry for an access, and performs the accesses that have none.

use super::{Access, Action, CacheEntry, shape_of};
use crate::shape::Edge;
use crate::{
    Accessor, Attributes, Context, Entry, Intrinsic, JsResult, Key, Kind, Location, Object, Shape, ShapeFlags, Throw,
    Value, Watchpoint, needs_more_slots,
};

/// The object's shape, if that alone says whether and where it has `key`.
fn transparent_shape(cx: &Context, object: Object, key: Key) -> Option<Shape> {
    let ordinary = key.is_private() || object.exotic(cx).is_none_or(|exotic| exotic.is_ordinary_key(cx, key));
    (ordinary && !(object.kind() == Kind::Array && key == cx.names.length)).then(|| object.shape_for(cx, Some(key)))
}

/// Where `key` is found from `start` upward, and a watchpoint on that. `None` if it cannot be cached.
fn find_watched(cx: &Context, start: Option<Object>, key: Key) -> Option<(Option<(Object, Entry)>, Watchpoint)> {
    let Some(start) = start else { return Some((None, cx.always)) };
    let (mut next, mut found) = (Some(start), None);
    while let Some(object) = next.filter(|_| found.is_none()) {
        let shape = transparent_shape(cx, object, key)?;
        (found, next) = (shape.find(key).map(|entry| (object, entry)), shape.prototype());
    }
    Some((found, start.shape(cx).watch_key(cx, key)?))
}

/// A watchpoint that holds while a prototype object neither has nor inherits `key`.
pub fn watch_absence(cx: &Context, prototype: Object, key: Key) -> Option<Watchpoint> {
    find_watched(cx, Some(prototype), key).and_then(|(found, watch)| found.is_none().then_some(watch))
}

/// The entry for reading the name `key` from `receiver`, if there can be one.
pub fn resolve_load(cx: &Context, receiver: Value, key: Key) -> Option<CacheEntry> {
    let plain = |action, offset| Some(CacheEntry::new(cx, shape_of(receiver), action, offset));
    let start = match receiver.as_object() {
        None if key.is_private() => return None,
        None if receiver.is_string() && key == cx.names.length => return plain(Action::StringLength, 0),
        None => Some(receiver.primitive_prototype(cx)?),
        Some(array) if array.kind() == Kind::Array && key == cx.names.length => {
            array.shape(cx).cached_id();
            return plain(Action::ArrayLength, 0);
        }
        Some(object) => {
            let shape = transparent_shape(cx, object, key).filter(|shape| !shape.has(ShapeFlags::UNCACHEABLE))?;
            shape.cached_id();
            match shape.find(key).map(|entry| (entry, shape.locate(entry.slot))) {
                // A unique shape stands for one object, so its accessor can be known as an inherited one is.
                Some((entry, _))
                    if entry.attributes.contains(Attributes::ACCESSOR) && shape.is_unique() && entry.maybe_constant => {
                }
                Some((entry, _)) if entry.attributes.contains(Attributes::ACCESSOR) => {
                    let getter =
                        object.load(shape.locate(entry.slot)).cast().map_or(Value::UNDEFINED, Accessor::getter);
                    return Some(CacheEntry { value: getter, ..plain(Action::OwnAccessor, entry.slot)? });
                }
                Some((_, Location::Inline(offset))) => return plain(Action::LoadInline, offset),
                Some((_, Location::OutOfLine(index))) => return plain(Action::LoadSlot, index),
                None if key.is_private() => return None,
                None => {}
            }
            if shape.is_unique() { Some(object) } else { shape.prototype() }
        }
    };
    let (found, watch) = find_watched(cx, start, key)?;
    let (action, offset, value) = match found {
        None => (Action::Missing, 0, Value::UNDEFINED),
        Some((holder, entry)) => {
            let value = holder.load(holder.shape(cx).locate(entry.slot));
            match (value.cast::<Accessor>().map(Accessor::getter), entry.maybe_constant) {
                (None, true) => (Action::Constant, 0, value),
                (None, false) => (Action::Inherited, entry.slot, holder.into()),
                (Some(Value::UNDEFINED), true) => (Action::Constant, 0, Value::UNDEFINED),
                (Some(getter), true)
                    if getter.intrinsic() == Some(Intrinsic::TypedArrayLength)
                        && receiver.kind() == Some(Kind::TypedArray) =>
                {
                    (Action::TypedArrayLength, 0, getter)
                }
                (Some(getter), true) if !getter.is_thrower() => (Action::Getter, 0, getter),
                (Some(_), _) => return None,
            }
        }
    };
    Some(CacheEntry { value, watch, ..plain(action, offset)? })
}

/// The entry for a store that is about to happen, if there can be one.
pub(super) fn resolve_store(
    cx: &Context,
    receiver: Value,
    key: Key,
    value: Value,
    access: Access,
) -> Option<CacheEntry> {
    let object = receiver.as_object()?;
    let shape = transparent_shape(cx, object, key).filter(|shape| !shape.has(ShapeFlags::UNCACHEABLE))?;
    let assigns = matches!(access, Access::SetSloppy | Access::SetStrict);
    let own = shape.find(key);
    if let Some(entry) = own.filter(|entry| entry.attributes.contains(Attributes::WRITABLE)) {
        let location = shape.locate(entry.slot);
        let initializes = shape.is_unique() && object.load(location).is_undefined() && !value.is_undefined();
        if access == Access::DefinePrivate
            || !assigns && entry.attributes != Attributes::DEFAULT
            || entry.maybe_constant && initializes
        {
            return None;
        }
        if entry.maybe_constant {
            shape.mark_overwritten(cx, entry);
        }
        let (action, offset) = match location {
            Location::Inline(offset) => (Action::StoreInline, offset),
            Location::OutOfLine(index) => (Action::StoreSlot, index),
        };
        let value = shape.admit(cx, entry.slot, value).to_value();
        return Some(CacheEntry { value, ..CacheEntry::new(cx, shape.cached_id(), action, offset) });
    }
    if own.is_some() || access == Access::SetPrivate || shape.is_unique() {
        return None;
    }
    let (inherited, watch) = find_watched(cx, shape.prototype().filter(|_| assigns), key)?;
    if let Some((holder, entry)) = inherited.filter(|(_, entry)| !entry.attributes.contains(Attributes::WRITABLE)) {
        let setter = holder.load(holder.shape(cx).locate(entry.slot)).cast::<Accessor>()?.setter().defined()?;
        return (entry.maybe_constant && !setter.is_thrower()).then(|| CacheEntry {
            value: setter,
            watch,
            ..CacheEntry::new(cx, shape.id(), Action::Setter, 0)
        });
    }
    let edge = Edge::Add(key, Attributes::DEFAULT);
    if shape.has(ShapeFlags::NOT_EXTENSIBLE) || !shape.can_grow_by(cx, edge, assigns) {
        return None;
    }
    let (action, offset) = match shape.locate(shape.slot_count()) {
        Location::Inline(offset) => (Action::AddInline, offset),
        Location::OutOfLine(index) => {
            (if needs_more_slots(index) { Action::GrowAndAdd } else { Action::AddSlot }, index)
        }
    };
    let (next, field_type) = shape.child_holding(cx, edge, value);
    Some(CacheEntry {
        next_shape: next.id(),
        value: field_type.to_value(),
        watch,
        ..CacheEntry::new(cx, shape.id(), action, offset)
    })
}

#[cold]
pub(super) fn nullish_receiver(cx: &Context, receiver: Value, key: &str, writing: bool) -> Throw {
    let (verb, doing) = if writing { ("set", "setting") } else { ("read", "reading") };
    if key == "Symbol(Symbol.iterator)" && !writing {
        return cx.type_error(format!("{} is not iterable", receiver.describe(cx)));
    }
    cx.type_error(format!("Cannot {verb} properties of {} ({doing} '{key}')", receiver.describe(cx)))
}

fn private_failure(cx: &Context, key: Key, verb: &str) -> Throw {
    match key.display(cx) {
        name if name.starts_with('#') => {
            cx.type_error(format!("Cannot {verb} private member {name} of an object whose class did not declare it"))
        }
        class => cx.type_error(format!("Receiver must be an instance of class {class}")),
    }
}

pub(super) fn load_uncached(cx: &Context, receiver: Value, key: Key) -> JsResult<Value> {
    if key.is_private() {
        let own = receiver.as_object().and_then(|object| object.ordinary_get_own(cx, key));
        return own.map(|own| own.value).ok_or_else(|| private_failure(cx, key, "read"));
    }
    if let Some(own) = receiver.as_string().and_then(|string| string.own_property(cx, key)) {
        return Ok(own.value);
    }
    match receiver.as_object().or_else(|| receiver.primitive_prototype(cx)) {
        Some(start) => start.get_with_receiver(cx, key, receiver),
        None => Err(nullish_receiver(cx, receiver, &key.display(cx), false)),
    }
}

pub(super) fn store_uncached(cx: &Context, receiver: Value, key: Key, value: Value, access: Access) -> JsResult<()> {
    let object = receiver.as_object();
    match (access, object) {
        (Access::SetPrivate | Access::DefinePrivate, _) => {
            match (object, object.and_then(|object| object.ordinary_get_own(cx, key)).is_some(), access) {
                (Some(_), true, Access::DefinePrivate) => {
                    Err(cx.type_error(format!("Cannot initialize {} twice on the same object", key.display(cx))))
                }
                (Some(object), true, _) | (Some(object), false, Access::DefinePrivate) => {
                    object.put_property(cx, key, crate::Property::data(value, Attributes::DEFAULT));
                    Ok(())
                }
                _ => Err(private_failure(cx, key, "write")),
            }
        }
        (Access::Define, Some(object)) => match object.try_create_data_property(cx, key, value)? {
            true => Ok(()),
            false => Err(object.refused_definition(cx, key)),
        },
        _ if receiver.is_nullish() => Err(nullish_receiver(cx, receiver, &key.display(cx), true)),
        _ => {
            let start = receiver.to_object(cx)?;
            match start.set_with_receiver(cx, key, value, receiver)? || access == Access::SetSloppy {
                true => Ok(()),
                false => Err(start.refused_assignment(cx, key, receiver)),
            }
        }
    }
}
