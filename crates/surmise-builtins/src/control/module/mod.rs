//! Modules.

use surmise_vm::{Code, Context, JsResult, Value};

pub fn dynamic_import(cx: &Context, _: Value, _: Value, _: Code) -> JsResult<Value> {
    Err(cx.type_error("Cannot import without a module loader"))
}

pub fn import_meta(cx: &Context, _: Code) -> JsResult<Value> {
    Err(cx.type_error("Cannot use 'import.meta' outside a module"))
}
