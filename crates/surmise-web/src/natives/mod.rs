//! The functions that the scripts get from Rust. No program can reach them, so they trust their arguments to have the
//! types in `js/natives.d.ts`. A wrong one is a `TypeError`, and never unsafe.

mod bytes;
#[cfg(feature = "compression")]
mod compression;
#[cfg(feature = "crypto")]
mod crypto;
#[cfg(feature = "fetch")]
pub(crate) mod fetch;
mod originals;
mod promises;
mod text;
#[cfg(feature = "url")]
mod url;

use surmise_builtins::binary::Span;
use surmise_vm::member::{computed, method, text};
use surmise_vm::{Args, Context, JsResult, Member, Object, Value};

use super::{clone, platform, reporting, timers};

static TABLES: &[&[Member]] = &[
    &[
        computed("global", |cx| cx.global().into()),
        text("version", env!("CARGO_PKG_VERSION")),
        method("original", 1, originals::original),
        method("append", 2, originals::append),
        method("copyProperty", 3, originals::copy_property),
        method("registerBrand", 1, platform::register_brand),
        method("reportError", 1, reporting::report_error),
    ],
    bytes::NATIVES,
    clone::NATIVES,
    promises::NATIVES,
    self::text::NATIVES,
    timers::NATIVES,
    #[cfg(feature = "compression")]
    compression::NATIVES,
    #[cfg(feature = "crypto")]
    crypto::NATIVES,
    #[cfg(feature = "fetch")]
    fetch::NATIVES,
    #[cfg(feature = "url")]
    url::NATIVES,
];

pub(crate) fn create(cx: &Context) -> Object {
    let natives = Object::new_dictionary(cx, None);
    for members in TABLES {
        cx.realm().install(cx, natives, members);
    }
    natives
}

/// For a global function whose first argument is not optional.
#[inline]
pub(crate) fn require_argument(cx: &Context, args: &Args) -> JsResult<()> {
    if args.is_empty() {
        Err(cx.type_error(format!("{} needs 1 argument, and got 0", args.callee.method.name)))
    } else {
        Ok(())
    }
}

#[inline]
fn span(cx: &Context, value: Value) -> JsResult<Span> {
    Span::of_source(value).ok_or_else(|| cx.type_error("The input must be an ArrayBuffer or a view of one"))
}

fn count(value: Value) -> Option<usize> {
    value.as_number().map(|number| number as usize)
}
