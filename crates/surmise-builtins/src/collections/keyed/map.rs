//! `Map`: <https://tc39.es/ecma262/#sec-map-objects>

use surmise_vm::member::{alias, getter, method, species, to_string_tag};
use surmise_vm::{Args, Array, Builtin, BuiltinId, Context, JsResult, Value, leaf};

use super::iterator::{self, iterating};
use super::table::canonical;
use super::{Adder, Map, clear, delete, fill, for_each, has, read_entry, receiver, size};
use crate::collections::IterationKind;

pub static MAP: Builtin = Builtin {
    statics: &[method("groupBy", 2, group_by), species()],
    members: &[
        method("get", 1, get).fast(leaf!(Allocates, |cx, this, key| -> Option<Value> {
            Some(Map::from_value(this)?.get(cx, key).unwrap_or(Value::UNDEFINED))
        })),
        method("set", 2, set).fast(leaf!(WritesInternalSlots, |cx, this, key, value| -> Option<JsResult<Value>> {
            Some(Map::from_value(this)?.set(cx, key, value).map(|()| this))
        })),
        method("has", 1, has::<2>)
            .fast(leaf!(Allocates, |cx, this, key| -> Option<bool> { Some(Map::from_value(this)?.has(cx, key)) })),
        method("delete", 1, delete::<2>),
        method("clear", 0, clear::<2>),
        iterating!(2, "entries", Entries),
        method("forEach", 1, for_each::<2>),
        iterating!(2, "keys", Keys),
        getter("get size", size::<2>)
            .fast(leaf!(Reads, |_, this| -> Option<i32> { Some(Map::from_value(this)?.size() as i32) })),
        iterating!(2, "values", Values),
        method("getOrInsert", 2, get_or_insert),
        method("getOrInsertComputed", 2, get_or_insert_computed),
        to_string_tag("Map"),
        alias("@@iterator", "entries"),
    ],
    ..Builtin::class(BuiltinId::Map, "Map", 0, construct)
};

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    args.require_new(cx)?;
    let (map, iterable) = (Map::with_prototype(cx, args.instance_prototype(cx, BuiltinId::Map)?), args.get(0));
    if !iterable.is_nullish() {
        let adder = Adder::new(cx, map.object(), cx.names.set)?;
        if adder.is(set) {
            fill(cx, map, iterable, |entry| read_entry(cx, entry).and_then(|[key, value]| map.set(cx, key, value)))?;
        } else {
            adder.add_entries(cx, iterable)?;
        }
    }
    Ok(map.into())
}

fn group_by(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (items, classify) = (args.get(0).require_object_coercible(cx)?, args.get(1).to_callable(cx)?);
    let (groups, mut index) = (Map::new(cx), 0u64);
    items.iterate(cx, |item| {
        let key = classify.call(cx, Value::UNDEFINED, &[item, index.into()])?;
        index += 1;
        match groups.get(cx, key).and_then(Value::cast::<Array>) {
            Some(group) => group.push(cx, item),
            None => groups.set(cx, key, Array::from_slice(cx, &[item]).into()),
        }
    })?;
    Ok(groups.into())
}

fn get(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(receiver::<2>(cx, this, "get")?.get(cx, args.get(0)).unwrap_or(Value::UNDEFINED))
}

fn set(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    receiver::<2>(cx, this, "set")?.set(cx, args.get(0), args.get(1))?;
    Ok(this)
}

fn get_or_insert(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (map, key, value) = (receiver::<2>(cx, this, "getOrInsert")?, args.get(0), args.get(1));
    map.get(cx, key).map_or_else(|| map.set(cx, key, value).map(|()| value), Ok)
}

fn get_or_insert_computed(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (map, key) = (receiver::<2>(cx, this, "getOrInsertComputed")?, canonical(args.get(0)));
    let compute = args.get(1).to_callable(cx)?;
    if let Some(value) = map.get(cx, key) {
        return Ok(value);
    }
    let value = compute.call(cx, Value::UNDEFINED, &[key])?;
    map.set(cx, key, value)?;
    Ok(value)
}
