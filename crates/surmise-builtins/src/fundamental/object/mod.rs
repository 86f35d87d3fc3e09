//! `Object`: <https://tc39.es/ecma262/#sec-object-objects>

pub(super) mod descriptor;
mod integrity;
pub(super) mod prototype;

use descriptor::{from_property, to_descriptor};
use smallvec::SmallVec;
use surmise_vm::member::method;
use surmise_vm::operations::same_value;
use surmise_vm::{
    Args, Array, Builtin, BuiltinId, Context, Descriptor, Footprint, Integrity, Intrinsic, JsResult, Key, List, Object,
    ShapeFlags, Value, keep_alive, leaf,
};

pub static OBJECT: Builtin = Builtin {
    statics: &[
        method("assign", 2, assign),
        method("create", 2, create),
        method("defineProperties", 2, define_properties),
        method("defineProperty", 3, define_property),
        method("entries", 1, entries),
        method("freeze", 1, |cx, _, args| integrity::set(cx, args.get(0), Integrity::Frozen)),
        method("fromEntries", 1, from_entries),
        method("getOwnPropertyDescriptor", 2, get_own_property_descriptor),
        method("getOwnPropertyDescriptors", 1, get_own_property_descriptors),
        method("getOwnPropertyNames", 1, |cx, _, args| {
            own_keys(cx, args.get(0).to_object(cx)?, |key| !key.is_symbol())
        }),
        method("getOwnPropertySymbols", 1, get_own_property_symbols).fast(leaf!(Allocates, |cx,
                                                                                            _,
                                                                                            object|
         -> Option<Array> {
            surely_lacks_symbols(cx, settled_object(cx, object)?).then(|| Array::new(cx))
        })),
        method("getPrototypeOf", 1, |cx, _, args| prototype_of(cx, args.get(0).to_object(cx)?)).fast(leaf!(
            Reads,
            |cx, _, object| -> Option<Value> {
                let object = object.as_object().filter(|object| object.exotic(cx).is_none())?;
                Some(object.shape(cx).prototype().map_or(Value::NULL, Value::from))
            }
        )),
        method("groupBy", 2, group_by),
        method("hasOwn", 2, |cx, _, args| Ok(args.get(0).to_object(cx)?.has_own(cx, args.get(1).to_key(cx)?)?.into()))
            .intrinsic(Intrinsic::ObjectHasOwn)
            .fast(leaf!(Allocates, |cx, _, object, key| -> Option<bool> {
                object.as_object()?.has_own_plainly(cx, key)
            })),
        method("is", 2, |cx, _, args| Ok(same_value(cx, args.get(0), args.get(1)).into()))
            .intrinsic(Intrinsic::ObjectIs)
            .fast(leaf!(Allocates, |cx, _, a, b| -> bool { same_value(cx, a, b) })),
        method("isExtensible", 1, |cx, _, args| {
            Ok((!integrity::test(cx, args.get(0), Integrity::NotExtensible)?).into())
        }),
        method("isFrozen", 1, |cx, _, args| Ok(integrity::test(cx, args.get(0), Integrity::Frozen)?.into())),
        method("isSealed", 1, |cx, _, args| Ok(integrity::test(cx, args.get(0), Integrity::Sealed)?.into())),
        method("keys", 1, keys).fast(leaf!(Allocates, |cx, _, object| -> Option<JsResult<Array>> {
            Some(Array::from_names(cx, settled_object(cx, object)?.own_enumerator(cx)?.keys))
        })),
        method("preventExtensions", 1, |cx, _, args| integrity::set(cx, args.get(0), Integrity::NotExtensible)),
        method("seal", 1, |cx, _, args| integrity::set(cx, args.get(0), Integrity::Sealed)),
        method("setPrototypeOf", 2, set_prototype_of),
        method("values", 1, values),
    ],
    members: prototype::MEMBERS,
    ..Builtin::class(BuiltinId::Object, "Object", 1, construct).intrinsic(Intrinsic::ObjectConstructor)
};

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let object = match args.new_target() {
        Some(target) if target != args.callee.object() => {
            Object::with_prototype(cx, Some(target.instance_prototype(cx, BuiltinId::Object)?))
        }
        _ if args.get(0).is_nullish() => Object::new(cx),
        _ => args.get(0).to_object(cx)?,
    };
    Ok(object.into())
}

/// The prototype as scripts see it: an object or null.
pub(super) fn prototype_of(cx: &Context, object: Object) -> JsResult<Value> {
    Ok(object.get_prototype(cx)?.map_or(Value::NULL, Value::from))
}

pub(super) fn to_prototype(cx: &Context, value: Value) -> JsResult<Option<Object>> {
    if value.is_object() || value.is_null() {
        return Ok(value.as_object());
    }
    Err(cx.type_error(format!("Object prototype may only be an Object or null: {}", value.describe(cx))))
}

/// An array of the own keys that are `wanted`, as every name is.
pub(super) fn own_keys(cx: &Context, object: Object, wanted: fn(Key) -> bool) -> JsResult<Value> {
    match object.plain_names(cx) {
        Some(names) => Ok(Array::from_names(cx, names)?.into()),
        None => array_of_keys(cx, object.own_keys(cx)?, wanted),
    }
}

fn array_of_keys(cx: &Context, keys: List<Key>, wanted: fn(Key) -> bool) -> JsResult<Value> {
    let array = Array::new(cx);
    for key in keys.iter().filter(|&key| wanted(key)) {
        array.push(cx, key.to_value(cx))?;
    }
    Ok(array.into())
}

/// The object, unless looking at its properties would first create them, which a leaf may not.
#[inline(always)]
fn settled_object(cx: &Context, value: Value) -> Option<Object> {
    value.as_object().filter(|object| !object.shape(cx).has(surmise_vm::ShapeFlags::LAZY))
}

#[inline(always)]
fn surely_lacks_symbols(cx: &Context, object: Object) -> bool {
    object.cast::<Array>().is_some_and(|array| array.is_plain(cx)) || object.plain_names(cx).is_some()
}

fn get_own_property_symbols(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    if surely_lacks_symbols(cx, object) {
        return Ok(Array::new(cx).into());
    }
    array_of_keys(cx, object.own_keys(cx)?, Key::is_symbol)
}

fn assign(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let target = args.get(0).to_object(cx)?;
    for source in args.rest(1).iter().filter(|source| !source.is_nullish()) {
        let source = source.to_object(cx)?;
        if !target.copy_by_plan(cx, source, &[], surmise_vm::Copying::Assign) {
            source.for_each_enumerable(cx, |_| true, |key, value| target.set(cx, key, value))?;
        }
    }
    Ok(target.into())
}

fn create(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let prototype = to_prototype(cx, args.get(0))?;
    if let Some(prototype) = prototype {
        prototype.prepare_as_prototype(cx)?;
    }
    let object = Object::with_prototype(cx, prototype);
    args.get(1).defined().map_or(Ok(object.into()), |descriptors| define_all(cx, object, descriptors))
}

fn define_properties(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    define_all(cx, args.get(0).require_object(cx, "The target of Object.defineProperties")?, args.get(1))
}

/// Reads every descriptor before it defines any property.
fn define_all(cx: &Context, object: Object, descriptors: Value) -> JsResult<Value> {
    let mut pending: Vec<(Key, Descriptor)> = Vec::new();
    let (roots, claim) = (List::new(cx), Footprint::default());
    descriptors.to_object(cx)?.for_each_enumerable(
        cx,
        |_| true,
        |key, value| {
            let descriptor = to_descriptor(cx, value)?;
            let references = [Some(key.raw()), descriptor.value, descriptor.get, descriptor.set];
            references.into_iter().flatten().try_for_each(|reference| roots.push(cx, reference))?;
            pending.push((key, descriptor));
            cx.extend_claim(&claim, size_of_val(&pending[..]))
        },
    )?;
    for (key, descriptor) in pending {
        cx.poll()?;
        object.define_or_throw(cx, key, descriptor)?;
    }
    keep_alive(roots);
    Ok(object.into())
}

fn define_property(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let object = args.get(0).require_object(cx, "The target of Object.defineProperty")?;
    object.define_or_throw(cx, args.get(1).to_key(cx)?, to_descriptor(cx, args.get(2))?)?;
    Ok(object.into())
}

fn keys(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    Ok(Array::from_names(cx, args.get(0).to_object(cx)?.enumerable_names(cx)?)?.into())
}

fn values(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if let Some(object) = args.get(0).as_object()
        && let Some(enumerator) = object.own_enumerator(cx)
    {
        // The object keeps these alive.
        let values: Option<SmallVec<[Value; 16]>> =
            (0..enumerator.keys.len()).map(|position| enumerator.load(object, position)).collect();
        if let Some(values) = values {
            let array = Array::try_from_slice(cx, &values)?;
            keep_alive(object);
            return Ok(array.into());
        }
    }
    map_enumerable(cx, args.get(0), |_, _, value| value)
}

fn entries(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    map_enumerable(cx, args.get(0), |cx, key, value| Array::from_slice(cx, &[key.to_value(cx), value]).into())
}

/// An array with one `item` for each own enumerable property that is named by a string.
#[inline]
fn map_enumerable(cx: &Context, source: Value, item: fn(&Context, Key, Value) -> Value) -> JsResult<Value> {
    let object = source.to_object(cx)?;
    let items = List::with_capacity(cx, object.shape(cx).slot_count() as usize)?;
    object.for_each_enumerable(cx, |key| !key.is_symbol(), |key, value| items.push(cx, item(cx, key, value)))?;
    Ok(Array::from_list(cx, items)?.into())
}

fn from_entries(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let object = Object::new(cx);
    args.get(0).iterate(cx, |entry| {
        let complaint = || cx.type_error(format!("Iterator value {} is not an entry object", entry.describe(cx)));
        let entry = entry.as_object().ok_or_else(complaint)?;
        let (key, value) = (entry.get_index(cx, 0)?, entry.get_index(cx, 1)?);
        object.create_data_property(cx, key.to_key(cx)?, value)
    })?;
    Ok(object.into())
}

fn get_own_property_descriptor(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    Ok(from_property(cx, object.get_own(cx, args.get(1).to_key(cx)?)?))
}

fn get_own_property_descriptors(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    let descriptors = Object::new(cx);
    for key in object.own_keys(cx)?.iter() {
        cx.poll()?;
        if let Some(descriptor) = from_property(cx, object.get_own(cx, key)?).defined() {
            descriptors.create_data_property(cx, key, descriptor)?;
        }
    }
    Ok(descriptors.into())
}

fn group_by(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let items = args.get(0).require_object_coercible(cx)?;
    let callback = args.get(1).to_callable(cx)?;
    let groups = Object::with_prototype(cx, None);
    let mut index = 0u64;
    items.iterate(cx, |item| {
        let key = callback.call(cx, Value::UNDEFINED, &[item, index.into()])?.to_key(cx)?;
        index += 1;
        match groups.ordinary_get_own(cx, key).and_then(|group| group.value.cast::<Array>()) {
            Some(group) => group.push(cx, item),
            None => groups.create_data_property(cx, key, Array::from_slice(cx, &[item])),
        }
    })?;
    Ok(groups.into())
}

fn set_prototype_of(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let target = args.get(0).require_object_coercible(cx)?;
    let prototype = to_prototype(cx, args.get(1))?;
    target.as_object().map_or(Ok(()), |object| set_prototype_or_throw(cx, object, prototype))?;
    Ok(target)
}

fn set_prototype_or_throw(cx: &Context, object: Object, prototype: Option<Object>) -> JsResult<()> {
    if object.set_prototype(cx, prototype)? {
        return Ok(());
    }
    let (shape, name) = (object.shape(cx), object.value().describe(cx));
    Err(cx.type_error(if shape.has(ShapeFlags::NOT_EXTENSIBLE) {
        format!("{name} is not extensible")
    } else if shape.has(ShapeFlags::FIXED_PROTOTYPE | ShapeFlags::EXOTIC) {
        format!("{name} cannot have its prototype set")
    } else {
        "Cyclic __proto__ value".to_owned()
    }))
}
