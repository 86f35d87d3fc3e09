//! `JSON`: <https://tc39.es/ecma262/#sec-json-object>

mod labels;
mod parse;
mod pending;
mod plain;
mod repeats;
mod revive;
mod scan;
mod shapes;
mod stringify;
mod text;

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{
    Args, Attributes, Builtin, BuiltinId, Context, Instance, Integrity, JsResult, JsString, NativeData, Object, Trace,
    Value,
};

/// The value of a JSON text.
pub fn parse_json(cx: &Context, text: JsString) -> JsResult<Value> {
    parse::parse(cx, text, None)
}

pub static JSON: Builtin = Builtin::object(
    BuiltinId::Json,
    "JSON",
    &[
        method("parse", 2, parse),
        method("stringify", 3, stringify::stringify),
        method("rawJSON", 1, raw_json),
        method("isRawJSON", 1, |_, _, args| Ok(args.get(0).downcast::<RawJson>().is_some().into())),
        to_string_tag("JSON"),
    ],
);

/// The text of a primitive, which `stringify` writes as it stands.
#[derive(Trace)]
struct RawJson(JsString);

impl NativeData for RawJson {
    const NAME: &'static str = "RawJSON";
    const INLINE_SLOTS: u8 = 1;
}

fn parse(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let text = args.get(0).to_js_string(cx)?;
    let Some(reviver) = args.get(1).as_object().filter(|reviver| reviver.is_callable()) else {
        return parse::parse(cx, text, None);
    };
    let mut record = revive::Record::new(cx, text);
    let value = parse::parse(cx, text, Some(&mut record))?;
    record.revive(cx, reviver, value)
}

fn raw_json(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let text = args.get(0).to_js_string(cx)?;
    if parse::parse(cx, text, None)?.is_object() || text.chars(cx).trim().len() != text.len() {
        return Err(cx.syntax_error("Invalid value for JSON.rawJSON"));
    }
    let raw = Instance::new(cx, None, RawJson(text)).object();
    raw.add_property(cx, cx.key("rawJSON"), text, Attributes::DEFAULT);
    raw.restrict(cx, Integrity::Frozen);
    Ok(raw.into())
}

/// The object `{ "": value }`, which a reviver or replacer gets as the receiver for the outermost value.
fn root_holder(cx: &Context, value: Value) -> JsResult<Object> {
    let holder = Object::new(cx);
    holder.create_data_property(cx, cx.names.empty, value)?;
    Ok(holder)
}
