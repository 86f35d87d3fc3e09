//! `Reflect`: <https://tc39.es/ecma262/#sec-reflect-object>

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, JsResult, Key, Object, Value};

use super::function::with_argument_list;
use super::object::descriptor::{from_property, to_descriptor};
use super::object::{own_keys, prototype_of, to_prototype};

pub static REFLECT: Builtin = Builtin::object(
    BuiltinId::Reflect,
    "Reflect",
    &[
        method("apply", 3, apply).intrinsic(surmise_vm::Intrinsic::ReflectApply),
        method("construct", 2, construct),
        method("defineProperty", 3, |cx, _, args| {
            Ok(target(cx, args)?.define_own(cx, key(cx, args)?, to_descriptor(cx, args.get(2))?)?.into())
        }),
        method("deleteProperty", 2, |cx, _, args| Ok(target(cx, args)?.delete(cx, key(cx, args)?)?.into())),
        method("get", 2, get).fast(surmise_vm::leaf!(Reads, |cx, _, target, key, _receiver| -> Option<Value> {
            cx.shared_cache().try_load(target.as_object()?.into(), Key::immediate(key)?)
        })),
        method("getOwnPropertyDescriptor", 2, |cx, _, args| {
            Ok(from_property(cx, target(cx, args)?.get_own(cx, key(cx, args)?)?))
        }),
        method("getPrototypeOf", 1, |cx, _, args| prototype_of(cx, target(cx, args)?)),
        method("has", 2, |cx, _, args| Ok(target(cx, args)?.has_cached(cx, key(cx, args)?)?.into())),
        method("isExtensible", 1, |cx, _, args| Ok(target(cx, args)?.is_extensible(cx)?.into())),
        method("ownKeys", 1, |cx, _, args| own_keys(cx, target(cx, args)?, |_| true)),
        method("preventExtensions", 1, |cx, _, args| Ok(target(cx, args)?.prevent_extensions(cx)?.into())),
        method("set", 3, set),
        method("setPrototypeOf", 2, |cx, _, args| {
            Ok(target(cx, args)?.set_prototype(cx, to_prototype(cx, args.get(1))?)?.into())
        }),
        to_string_tag("Reflect"),
    ],
);

fn target(cx: &Context, args: &Args) -> JsResult<Object> {
    args.get(0)
        .as_object()
        .ok_or_else(|| cx.type_error(format!("Reflect.{} called on non-object", args.callee.method.name)))
}

fn key(cx: &Context, args: &Args) -> JsResult<Key> {
    args.get(1).to_key(cx)
}

fn apply(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let function = args.get(0).to_callable(cx)?;
    with_argument_list(cx, args.get(2), |arguments| function.call(cx, args.get(1), arguments))
}

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let constructor = args.get(0).to_constructor(cx)?;
    let new_target = args.values.get(2).map(|value| value.to_constructor(cx)).transpose()?;
    with_argument_list(cx, args.get(1), |arguments| Ok(constructor.construct(cx, arguments, new_target)?.into()))
}

fn get(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (target, key) = (target(cx, args)?, key(cx, args)?);
    match args.values.get(2) {
        Some(&receiver) if receiver != target.value() => {
            target.get_data(cx, key).map_or_else(|| target.get_with_receiver(cx, key, receiver), Ok)
        }
        _ => target.get(cx, key),
    }
}

fn set(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (target, key) = (target(cx, args)?, key(cx, args)?);
    let receiver = args.values.get(3).copied().unwrap_or(target.value());
    let is_direct = receiver == target.value() || super::proxy::defines_directly(cx, receiver, target);
    if is_direct && target.set_data(cx, key, args.get(2)) {
        return Ok(Value::TRUE);
    }
    Ok(target.set_with_receiver(cx, key, args.get(2), receiver)?.into())
}
