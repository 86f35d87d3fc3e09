//! The standard library as it was before any script ran.

use surmise_vm::{Args, Array, BuiltinId, Context, JsResult, Value};

fn holder(name: &str) -> Option<BuiltinId> {
    Some(match name {
        "Array" => BuiltinId::Array,
        "AsyncIterator" => BuiltinId::AsyncIterator,
        "Date" => BuiltinId::Date,
        "Error" => BuiltinId::Error,
        "Function" => BuiltinId::Function,
        "Iterator" => BuiltinId::Iterator,
        "JSON" => BuiltinId::Json,
        "Map" => BuiltinId::Map,
        "Math" => BuiltinId::Math,
        "Object" => BuiltinId::Object,
        "RangeError" => BuiltinId::RangeError,
        "Reflect" => BuiltinId::Reflect,
        "RegExp" => BuiltinId::RegExp,
        "String" => BuiltinId::String,
        "TypeError" => BuiltinId::TypeError,
        "Uint8Array" => BuiltinId::Uint8Array,
        _ => return None,
    })
}

fn find(cx: &Context, path: &str) -> Option<Value> {
    if let Some(name) = path.strip_prefix("Symbol.") {
        return Some(cx.symbols.named(name)?.to_value(cx));
    }
    let (name, member) = path.split_once('.').unwrap_or((path, ""));
    let id = holder(name)?;
    let object = match (member, member.strip_prefix("prototype.")) {
        ("", _) => cx.constructor(id),
        ("prototype", _) => cx.prototype(id),
        (_, Some(member)) => cx.original_member(id, member)?,
        (_, None) => cx.original_static(id, member).or_else(|| cx.original_member(id, member))?,
    };
    Some(object.into())
}

/// `(path)`, such as `Map`, `Symbol.iterator`, `Object.create` or `String.prototype.slice`.
pub(super) fn original(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let path = args.get(0).to_js_string(cx)?.to_rust(cx);
    find(cx, &path).ok_or_else(|| cx.type_error(format!("There is no built-in {path}")))
}

/// `(target, model, name)`. The target is new, and gets that property of the model without the work of a descriptor.
pub(super) fn copy_property(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (target, model, key) = (args.get(0).to_object(cx)?, args.get(1).to_object(cx)?, args.get(2).to_key(cx)?);
    if let Some(property) = model.ordinary_get_own(cx, key) {
        target.add_property(cx, key, property.value, property.attributes);
    }
    Ok(Value::UNDEFINED)
}

/// `(list, item)`. An assignment past the end would run a setter on `Array.prototype`.
pub(super) fn append(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let list = args.get(0).cast::<Array>().ok_or_else(|| cx.type_error("Only an array can be appended to"))?;
    list.push(cx, args.get(1)).map(|()| Value::UNDEFINED)
}
