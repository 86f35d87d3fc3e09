//! The public API, used as an embedder uses it. The areas share one binary, which keeps linking short.

mod asynchronous;
#[cfg(feature = "macros")]
mod classes;
mod containers;
mod errors;
#[cfg(feature = "files")]
mod files;
mod functions;
mod interactive;
mod limits;
mod modules;
mod parser;
mod printing;
mod runaways;
#[cfg(feature = "serde")]
mod serde_model;
#[cfg(feature = "serde")]
mod serialization;
mod stacks;
mod surface;
mod values;
mod web;

use surmise::{Error, Runtime};

/// Collects at nearly every allocation, so that a value without a root is found out.
fn stressed() -> Runtime {
    Runtime::builder().gc_stress(7).build().unwrap()
}

#[track_caller]
fn failure(rt: &mut Runtime, source: &str) -> Error {
    rt.eval::<()>(source).expect_err(source)
}

#[track_caller]
fn text(rt: &mut Runtime, source: &str) -> String {
    rt.eval::<surmise::Value>(source).and_then(|value| value.coerce_to_string(rt)).expect(source)
}
