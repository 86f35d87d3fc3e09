//! The internal slots of built-in objects, read without calling their methods.

use surmise_builtins::collections::{Cursor, Map, Set};
use surmise_builtins::regexp::RegExpData;
use surmise_builtins::time::Date;
use surmise_vm::{Context, JsResult, List, Object, Value};

use crate::Promise;

pub(super) enum Internals {
    None,
    /// The final target, unless the proxy is revoked.
    Proxy(Option<Object>),
    /// The size, and the first keys and values in turn.
    Map(usize, List),
    /// The size, and the first values.
    Set(usize, List),
    Date(String),
    RegExp(String),
    /// An object that its own text describes best.
    Described(String),
    /// A state, a value or both, such as a promise has.
    Holder(Option<&'static str>, Option<Value>),
}

pub(super) fn of(cx: &Context, object: Object, max_items: usize) -> JsResult<Internals> {
    let (value, cursor) = (object.value(), &mut Cursor::default());
    let Some(class) = object.class() else { return Ok(Internals::None) };
    Ok(if object.is_proxy(cx) {
        Internals::Proxy(cx.catch(object.unwrap_proxies(cx))?.ok())
    } else if let Some(map) = Map::from_value(value) {
        let items = List::new(cx);
        std::iter::from_fn(|| map.advance(cursor))
            .take(max_items)
            .for_each(|entry| items.extend(cx, &[entry.0, entry.1]));
        Internals::Map(map.size(), items)
    } else if let Some(set) = Set::from_value(value) {
        let items = List::new(cx);
        std::iter::from_fn(|| set.advance(cursor)).take(max_items).for_each(|(item, _)| items.push(cx, item));
        Internals::Set(set.size(), items)
    } else if let Some(date) = object.downcast::<Date>() {
        Internals::Date(date.to_iso_string().unwrap_or_else(|| "Invalid Date".into()))
    } else if let Some(regexp) = object.downcast::<RegExpData>() {
        let source = Some(regexp.source().to_rust(cx)).filter(|source| !source.is_empty());
        Internals::RegExp(format!("/{}/{}", source.as_deref().unwrap_or("(?:)"), regexp.flags()))
    } else if let Some(outcome) = Promise::outcome_of(value) {
        match outcome {
            None => Internals::Holder(Some("<pending>"), None),
            Some(Ok(value)) => Internals::Holder(None, Some(value)),
            Some(Err(reason)) => Internals::Holder(Some("<rejected>"), Some(reason)),
        }
    } else if matches!(class.name, "WeakMap" | "WeakSet") {
        Internals::Holder(Some("<items unknown>"), None)
    } else {
        temporal_text(cx, object)?.map_or(Internals::None, Internals::Described)
    })
}

#[cfg(feature = "temporal")]
fn temporal_text(cx: &Context, object: Object) -> JsResult<Option<String>> {
    let temporal = object.downcast::<surmise_builtins::time::TemporalObject>();
    Ok(cx.catch(temporal.map(|temporal| temporal.to_text(cx)).transpose())?.ok().flatten())
}

#[cfg(not(feature = "temporal"))]
fn temporal_text(_: &Context, _: Object) -> JsResult<Option<String>> {
    Ok(None)
}
