//! Placeholder.
#![allow(unused)]
use surmise_vm::*;

pub static BUILTINS: &[&Builtin] = &[];
pub static GLOBALS: &[Member] = &[];
