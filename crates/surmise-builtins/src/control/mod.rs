//! Placeholder.
#![allow(unused)]
use surmise_vm::*;

pub static BUILTINS: &[&Builtin] = &[];
pub static GLOBALS: &[Member] = &[];
pub fn async_from_sync_iterator(_: &Context, iterator: Value, _: Value) -> Value { iterator }
pub fn start_generator(cx: &Context, _: Closure, _: Environment) -> JsResult<Value> { Err(cx.type_error("unsupported")) }
pub use {start_generator as start_async_generator, start_generator as start_async};
pub fn dynamic_import(cx: &Context, _: Value, _: Value, _: Code) -> JsResult<Value> { Err(cx.type_error("unsupported")) }
pub fn import_meta(cx: &Context, _: Code) -> JsResult<Value> { Err(cx.type_error("unsupported")) }
