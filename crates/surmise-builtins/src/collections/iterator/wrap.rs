//! `Iterator.from`, and the wrapper by which any iterator gains the helpers.

use surmise_vm::member::method;
use surmise_vm::operations::ordinary_has_instance;
use surmise_vm::{Args, Builtin, BuiltinId, Context, Instance, IteratorRecord, JsResult, NativeData, Trace, Value};

use super::{flattenable, flattenable_object};

pub static WRAPPED_ITERATOR: Builtin = Builtin {
    parent: BuiltinId::Iterator,
    ..Builtin::object(BuiltinId::WrappedIterator, Wrapped::NAME, &[method("next", 0, next), method("return", 0, close)])
};

#[derive(Trace)]
struct Wrapped(IteratorRecord);

impl NativeData for Wrapped {
    const NAME: &'static str = "Wrapped Iterator";
}

pub fn from(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let source = args.get(0);
    let record = if source.is_string() { flattenable(cx, source) } else { flattenable_object(cx, source) }?;
    if ordinary_has_instance(cx, cx.constructor(BuiltinId::Iterator).into(), record.iterator.into())? {
        return Ok(record.iterator.into());
    }
    Ok(Instance::new(cx, cx.prototype(BuiltinId::WrappedIterator), Wrapped(record)).into())
}

fn next(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let record = this.receiver::<Wrapped>(cx, "%WrapForValidIteratorPrototype%.next")?.0;
    record.next.call(cx, record.iterator.into(), &[])
}

fn close(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let iterator = this.receiver::<Wrapped>(cx, "%WrapForValidIteratorPrototype%.return")?.0.iterator.value();
    match iterator.get_method(cx, cx.names.return_)? {
        Some(method) => method.call(cx, iterator, &[]),
        None => Ok(cx.iterator_result(Value::UNDEFINED, true)),
    }
}
