//! `WeakMap` and `WeakSet`: <https://tc39.es/ecma262/#sec-weakmap-objects>

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, Instance, JsResult, List, NativeData, Object, Trace, Value, leaf};

use super::table::Ephemerons;
use super::weakly_held;
use crate::collections::keyed::Adder;

pub static WEAK_MAP: Builtin = Builtin {
    members: &[
        method("delete", 1, |cx, this, args| {
            Ok(map(cx, this, "WeakMap.prototype.delete")?.0.delete(args.get(0)).into())
        }),
        method("get", 1, get).fast(leaf!(Reads, |_, this, key| -> Option<Value> {
            Some(this.downcast::<WeakMap>()?.0.get(key).unwrap_or(Value::UNDEFINED))
        })),
        method("set", 2, set).fast(leaf!(WritesInternalSlots, |cx, this, key, value| -> Option<JsResult<Value>> {
            let map = this.downcast::<WeakMap>().filter(|_| key.is_object())?;
            Some(map.0.set(cx, map, key, value).map(|()| this))
        })),
        method("has", 1, |cx, this, args| {
            Ok(map(cx, this, "WeakMap.prototype.has")?.0.get(args.get(0)).is_some().into())
        })
        .fast(leaf!(Reads, |_, this, key| -> Option<bool> { Some(this.downcast::<WeakMap>()?.0.get(key).is_some()) })),
        method("getOrInsert", 2, get_or_insert),
        method("getOrInsertComputed", 2, get_or_insert_computed),
        to_string_tag("WeakMap"),
    ],
    ..Builtin::class(BuiltinId::WeakMap, "WeakMap", 0, construct_map)
};

pub static WEAK_SET: Builtin = Builtin {
    members: &[
        method("delete", 1, |cx, this, args| {
            Ok(this.receiver::<WeakSet>(cx, "WeakSet.prototype.delete")?.0.delete(args.get(0)).into())
        }),
        method("has", 1, |cx, this, args| {
            Ok(this.receiver::<WeakSet>(cx, "WeakSet.prototype.has")?.0.get(args.get(0)).is_some().into())
        })
        .fast(leaf!(Reads, |_, this, key| -> Option<bool> { Some(this.downcast::<WeakSet>()?.0.get(key).is_some()) })),
        method("add", 1, add).fast(leaf!(WritesInternalSlots, |cx, this, key| -> Option<JsResult<Value>> {
            let set = this.downcast::<WeakSet>().filter(|_| key.is_object())?;
            Some(set.0.set(cx, set, key, Value::TRUE).map(|()| this))
        })),
        to_string_tag("WeakSet"),
    ],
    ..Builtin::class(BuiltinId::WeakSet, "WeakSet", 0, construct_set)
};

type WeakMap = WeakCollection<true>;
type WeakSet = WeakCollection<false>;

#[derive(Trace)]
struct WeakCollection<const IS_MAP: bool>(Ephemerons);

impl<const IS_MAP: bool> NativeData for WeakCollection<IS_MAP> {
    const NAME: &'static str = if IS_MAP { "WeakMap" } else { "WeakSet" };
}

impl<const IS_MAP: bool> WeakCollection<IS_MAP> {
    fn create(cx: &Context, args: &Args, id: BuiltinId) -> JsResult<Object> {
        args.require_new(cx)?;
        let collection = Instance::new(cx, args.instance_prototype(cx, id)?, Self(Ephemerons::default()));
        Ok(collection.object())
    }
}

/// For a debugger: the keys and values of a `WeakMap` in turn, or the members of a `WeakSet`.
pub fn weak_entries(cx: &Context, collection: Object) -> JsResult<List> {
    let (items, _unrooted) = (List::new(cx), cx.heap.pause());
    for (key, value) in collection.downcast::<WeakMap>().map(|map| map.0.living(cx)).unwrap_or_default() {
        items.extend(cx, &[key, value])?;
    }
    for (member, _) in collection.downcast::<WeakSet>().map(|set| set.0.living(cx)).unwrap_or_default() {
        items.push(cx, member)?;
    }
    Ok(items)
}

fn construct_map(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let map = WeakMap::create(cx, args, BuiltinId::WeakMap)?;
    if !args.get(0).is_nullish() {
        Adder::new(cx, map, cx.names.set)?.add_entries(cx, args.get(0))?;
    }
    Ok(map.into())
}

fn construct_set(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let set = WeakSet::create(cx, args, BuiltinId::WeakSet)?;
    if !args.get(0).is_nullish() {
        Adder::new(cx, set, cx.names.add)?.add_values(cx, args.get(0))?;
    }
    Ok(set.into())
}

#[inline]
fn map(cx: &Context, this: Value, method: &str) -> JsResult<Instance<WeakMap>> {
    this.receiver(cx, method)
}

fn key(cx: &Context, args: &Args) -> JsResult<Value> {
    weakly_held(cx, args.get(0), "as weak map key")
}

fn get(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(map(cx, this, "WeakMap.prototype.get")?.0.get(args.get(0)).unwrap_or(Value::UNDEFINED))
}

fn set(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let map = map(cx, this, "WeakMap.prototype.set")?;
    map.0.set(cx, map, key(cx, args)?, args.get(1))?;
    Ok(this)
}

fn get_or_insert(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (map, key) = (map(cx, this, "WeakMap.prototype.getOrInsert")?, key(cx, args)?);
    map.0.get(key).map_or_else(|| map.0.set(cx, map, key, args.get(1)).map(|()| args.get(1)), Ok)
}

fn get_or_insert_computed(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (map, key) = (map(cx, this, "WeakMap.prototype.getOrInsertComputed")?, key(cx, args)?);
    let compute = args.get(1).to_callable(cx)?;
    if let Some(value) = map.0.get(key) {
        return Ok(value);
    }
    let value = compute.call(cx, Value::UNDEFINED, &[key])?;
    map.0.set(cx, map, key, value)?;
    Ok(value)
}

fn add(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let set = this.receiver::<WeakSet>(cx, "WeakSet.prototype.add")?;
    set.0.set(cx, set, weakly_held(cx, args.get(0), "in weak set")?, Value::TRUE)?;
    Ok(this)
}
