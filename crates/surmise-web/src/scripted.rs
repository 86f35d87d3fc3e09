//! The globals that are written in JavaScript, under `js/`. Each starts as an accessor, which compiles its file on
//! first use and then gives way to an ordinary property, so a runtime pays only for what its scripts touch.
//!
//! A file evaluates to a function from [`NATIVES`] to an object of globals.

use std::cell::RefCell;

use surmise_vm::bytecode::Source;
use surmise_vm::member::{getter, method};
use surmise_vm::{Args, Attributes, Context, Descriptor, JsResult, Kind, Member, Object, Root, Value};

use super::text;

macro_rules! scripted {
    ($name:literal in $file:literal) => {
        getter(concat!("get ", $name), |cx, _, _| load(cx, $name, $file, include_str!(concat!("js/", $file))))
            .setter(concat!("set ", $name), |cx, _, args| settle(cx, $name, args.get(0)))
    };
}

pub fn install_utilities(cx: &Context) {
    cx.realm().install(cx, cx.global(), GLOBALS);
}

static GLOBALS: &[Member] = &[
    scripted!("DOMException" in "exception.js"),
    scripted!("TextEncoder" in "encoding.js"),
    scripted!("TextDecoder" in "encoding.js"),
    scripted!("atob" in "base64.js"),
    scripted!("btoa" in "base64.js"),
    scripted!("structuredClone" in "clone.js"),
    #[cfg(feature = "url")]
    scripted!("URL" in "url.js"),
    #[cfg(feature = "url")]
    scripted!("URLSearchParams" in "url.js"),
];

static NATIVES: &[Member] = &[
    method("classOf", 1, class_of),
    method("encode", 1, text::encode),
    method("decode", 4, text::decode),
    #[cfg(feature = "url")]
    method("parseUrl", 2, super::url::parse),
    #[cfg(feature = "url")]
    method("changeUrl", 3, super::url::change),
];

/// The result of each file that has run.
#[derive(Default, Root)]
struct Loaded {
    files: RefCell<Vec<&'static str>>,
    results: RefCell<Vec<Value>>,
}

fn load(cx: &Context, name: &str, file: &'static str, source: &str) -> JsResult<Value> {
    let loaded = cx.state::<Loaded>();
    let known = loaded.files.borrow().iter().position(|&other| other == file);
    let globals = match known {
        Some(index) => loaded.results.borrow()[index],
        None => {
            let natives = Object::with_prototype(cx, None);
            cx.realm().install(cx, natives, NATIVES);
            let globals = cx.evaluate(&Source::new(&format!("<{file}>"), source))?.call(
                cx,
                Value::UNDEFINED,
                &[natives.into()],
            )?;
            loaded.files.borrow_mut().push(file);
            loaded.results.borrow_mut().push(globals);
            globals
        }
    };
    settle(cx, name, globals.get(cx, cx.key(name))?)
}

/// A frozen global object keeps the accessor.
fn settle(cx: &Context, name: &str, value: Value) -> JsResult<Value> {
    cx.global().define_own(cx, cx.key(name), Descriptor::data(value, Attributes::HIDDEN))?;
    Ok(value)
}

/// What an object is, whatever its prototype claims.
fn class_of(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let object = args.get(0).to_object(cx)?;
    let name = match (object.kind(), object.class()) {
        _ if object.is_callable() => "Function",
        _ if object.wrapped_primitive().is_some() => "Wrapper",
        (_, Some(class)) => class.name,
        (Kind::Array, _) => "Array",
        (Kind::TypedArray, _) => "TypedArray",
        _ => "Object",
    };
    Ok(cx.intern(name).into())
}
