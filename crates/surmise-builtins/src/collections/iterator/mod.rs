//! `Iterator`: <https://tc39.es/ecma262/#sec-iterator-objects>

mod adapters;
mod concat;
mod consumers;
mod helper;
mod wrap;
mod zip;

use surmise_vm::member::{getter, method};
use surmise_vm::{Args, Builtin, BuiltinId, Context, IteratorRecord, JsResult, Key, Method, Object, Value};

pub use helper::ITERATOR_HELPER;
pub use wrap::WRAPPED_ITERATOR;

pub static ITERATOR: Builtin = Builtin {
    statics: &[
        method("from", 1, wrap::from),
        method("concat", 0, concat::concat),
        method("zip", 1, zip::zip),
        method("zipKeyed", 1, zip::zip_keyed),
    ],
    members: &[
        getter("get constructor", |cx, _, _| Ok(cx.constructor(BuiltinId::Iterator).into())).setter(&Method::new(
            "set constructor",
            1,
            |cx, this, args| shadow(cx, this, cx.names.constructor, args.get(0)),
        )),
        method("reduce", 1, consumers::reduce),
        method("toArray", 0, consumers::to_array),
        method("forEach", 1, consumers::for_each),
        method("some", 1, consumers::some),
        method("every", 1, consumers::every),
        method("find", 1, consumers::find),
        method("includes", 1, consumers::includes),
        method("map", 1, adapters::map),
        method("filter", 1, adapters::filter),
        method("take", 1, adapters::take),
        method("drop", 1, adapters::drop),
        method("flatMap", 1, adapters::flat_map),
        method("chunks", 1, adapters::chunks),
        method("windows", 1, adapters::windows),
        method("@@iterator", 0, |_, this, _| Ok(this)).intrinsic(surmise_vm::Intrinsic::ReturnThis),
        method("@@dispose", 0, dispose),
        getter("get @@toStringTag", |cx, _, _| Ok(cx.intern("Iterator").into())).setter(&Method::new(
            "set @@toStringTag",
            1,
            |cx, this, args| shadow(cx, this, cx.symbols.to_string_tag, args.get(0)),
        )),
    ],
    constructor_link: None,
    ..Builtin::class(BuiltinId::Iterator, "Iterator", 0, construct)
};

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if args.require_new(cx)? == args.callee.object() {
        return Err(cx.type_error("Abstract class Iterator not directly constructable"));
    }
    Ok(Object::with_prototype(cx, Some(args.instance_prototype(cx, BuiltinId::Iterator)?)).into())
}

/// SetterThatIgnoresPrototypeProperties.
fn shadow(cx: &Context, this: Value, key: Key, value: Value) -> JsResult<Value> {
    let object = this.require_object(cx, "The receiver")?;
    if object == cx.prototype(BuiltinId::Iterator) {
        return Err(
            cx.type_error(format!("Cannot assign to read only property '{}' of Iterator.prototype", key.display(cx)))
        );
    }
    if object.has_own(cx, key)? { object.set(cx, key, value) } else { object.create_data_property(cx, key, value) }?;
    Ok(Value::UNDEFINED)
}

fn dispose(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    this.get_method(cx, cx.names.return_)?.map(|close| close.call(cx, this, &[])).transpose()?;
    Ok(Value::UNDEFINED)
}

/// The receiver of a helper, and its checked arguments. A bad argument closes the receiver before its `next` is read.
fn open<T>(
    cx: &Context,
    this: Value,
    args: &Args,
    check: impl FnOnce() -> JsResult<T>,
) -> JsResult<(IteratorRecord, T)> {
    let Some(iterator) = this.as_object() else {
        return Err(cx.type_error(format!("Iterator.prototype.{} called on non-object", args.callee.method.name)));
    };
    let checked = IteratorRecord { iterator, next: Value::UNDEFINED }.close_on_error(cx, check())?;
    Ok((IteratorRecord::direct(cx, iterator)?, checked))
}

fn open_with_callback(cx: &Context, this: Value, args: &Args) -> JsResult<(IteratorRecord, Object)> {
    open(cx, this, args, || args.get(0).to_callable(cx))
}

/// A count of values, which may be infinite.
fn check_count(cx: &Context, count: f64) -> JsResult<f64> {
    const MAX_SAFE_INTEGER: f64 = ((1u64 << 53) - 1) as f64;
    if (0.0..=MAX_SAFE_INTEGER).contains(&count) || count == f64::INFINITY {
        return Ok(count);
    }
    Err(cx.range_error(format!("{} is not a valid number of values", Value::from(count).describe(cx))))
}

/// GetIteratorFlattenable, once the caller has decided which primitives to allow.
fn flattenable(cx: &Context, value: Value) -> JsResult<IteratorRecord> {
    match value.get_method(cx, cx.symbols.iterator)? {
        Some(method) => IteratorRecord::from_method(cx, value, method.into()),
        None => IteratorRecord::direct(cx, value.require_object(cx, "An iterator")?),
    }
}

fn flattenable_object(cx: &Context, value: Value) -> JsResult<IteratorRecord> {
    flattenable(cx, value.require_object(cx, "An iterable or iterator")?.into())
}

/// Which of `names` an option is. Undefined means the first.
fn choice(cx: &Context, option: Value, names: &[&str]) -> JsResult<usize> {
    let is_chosen = |name: &&str| option.is_undefined() || option.as_string().is_some_and(|text| text.is(cx, name));
    let refuse = || cx.type_error(format!("{} is not one of \"{}\"", option.describe(cx), names.join("\", \"")));
    names.iter().position(is_chosen).ok_or_else(refuse)
}
