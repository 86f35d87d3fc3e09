//! Placeholder.
#![allow(unused)]
use surmise_vm::*;

pub static BUILTINS: &[&Builtin] = &[];
pub static GLOBALS: &[Member] = &[];
pub fn array_iterator(_: &Context, _: Object, _: u32) -> Value { Value::UNDEFINED }
