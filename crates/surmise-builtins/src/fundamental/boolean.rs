//! `Boolean`: <https://tc39.es/ecma262/#sec-boolean-objects>

use surmise_vm::member::method;
use surmise_vm::{Args, Builtin, BuiltinId, Context, Instance, JsResult, Value, Wrapper};

pub static BOOLEAN: Builtin = Builtin {
    members: &[
        method("toString", 0, |cx, this, _| Ok(this_boolean(cx, this, "toString")?.to_js_string(cx)?.into())),
        method("valueOf", 0, |cx, this, _| this_boolean(cx, this, "valueOf")),
    ],
    ..Builtin::class(BuiltinId::Boolean, "Boolean", 1, construct)
        .fast(surmise_vm::leaf!(Pure, |_, _, value| -> bool { value.to_boolean() }))
};

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let boolean = Value::from(args.get(0).to_boolean());
    if args.new_target().is_none() {
        return Ok(boolean);
    }
    Ok(Instance::new(cx, args.instance_prototype(cx, BuiltinId::Boolean)?, Wrapper(boolean)).into())
}

fn this_boolean(cx: &Context, this: Value, method: &str) -> JsResult<Value> {
    super::this_primitive(cx, this, ("Boolean", method), |value| value.is_boolean().then_some(value))
}
