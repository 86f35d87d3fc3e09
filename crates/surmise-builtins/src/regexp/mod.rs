//! Placeholder.
#![allow(unused)]
use surmise_vm::*;

pub static BUILTINS: &[&Builtin] = &[];
pub static GLOBALS: &[Member] = &[];
pub fn validate_literal(_: &[u16], _: &str) -> Result<(), String> { Ok(()) }
pub fn compile_literal(cx: &Context, _: JsString, _: JsString) -> JsResult<Value> { Err(cx.type_error("unsupported")) }
pub fn new_literal(_: &Context, compiled: Value) -> Value { compiled }
