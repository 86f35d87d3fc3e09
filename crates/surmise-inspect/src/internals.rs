//! The internal slots of built-in objects, read without calling their methods.

use surmise_builtins::binary::DataView;
use surmise_builtins::collections::{Cursor, IterationKind, Map, Set, remaining_entries};
use surmise_builtins::control::promise::{Promise, PromiseState};
use surmise_builtins::regexp::RegExpData;
use surmise_builtins::time::Date;
use surmise_vm::{Array, Context, JsResult, List, Object, Value};

pub(super) enum Internals {
    None,
    /// The final target, unless the proxy is revoked.
    Proxy(Option<Object>),
    /// The size, and the first keys and values in turn.
    Map(usize, List),
    /// The size, and the first values.
    Set(usize, List),
    /// The name of an iterator over a map or a set, how many items it has left, and the first of those.
    Iterator(&'static str, usize, List),
    /// As `Map`, for `URLSearchParams`.
    Pairs(usize, List),
    /// Names and values in turn, of what scripts reach through getters. If it says so, the names are in brackets.
    Fields(List, bool),
    Date(String),
    RegExp(String),
    /// An object that its own text describes best.
    Described(String),
    /// A state, a value or both, such as a promise has.
    Holder(Option<&'static str>, Option<Value>),
}

pub(super) fn of(cx: &Context, object: Object, max_items: usize) -> JsResult<Internals> {
    let (value, cursor) = (object.value(), &mut Cursor::default());
    let Some(class) = object.class() else { return Ok(of_url(cx, object, max_items).unwrap_or(Internals::None)) };
    Ok(if object.is_proxy(cx) {
        Internals::Proxy(cx.catch(object.unwrap_proxies(cx))?.ok())
    } else if let Some(map) = Map::from_value(value) {
        let items = List::new(cx);
        for (key, value) in std::iter::from_fn(|| map.advance(cursor)).take(max_items) {
            items.extend(cx, &[key, value])?;
        }
        Internals::Map(map.size(), items)
    } else if let Some(set) = Set::from_value(value) {
        let items = List::new(cx);
        for (item, _) in std::iter::from_fn(|| set.advance(cursor)).take(max_items) {
            items.push(cx, item)?;
        }
        Internals::Set(set.size(), items)
    } else if let Some((kind, entries)) = remaining_entries::<2>(value) {
        iterator(cx, ["Map Iterator", "Map Entries"], kind, entries, max_items)?
    } else if let Some((kind, entries)) = remaining_entries::<1>(value) {
        iterator(cx, ["Set Iterator", "Set Entries"], kind, entries, max_items)?
    } else if let Some(view) = object.downcast::<DataView>() {
        let fields = List::new(cx);
        let values = [view.current_length().unwrap_or(0).into(), view.byte_offset.into(), view.buffer.into()];
        for (name, value) in ["byteLength", "byteOffset", "buffer"].into_iter().zip(values) {
            fields.extend(cx, &[cx.intern(name).into(), value])?;
        }
        Internals::Fields(fields, true)
    } else if let Some(date) = object.downcast::<Date>() {
        Internals::Date(date.to_iso_string().unwrap_or_else(|| "Invalid Date".into()))
    } else if let Some(regexp) = object.downcast::<RegExpData>() {
        let source = Some(regexp.source().to_rust(cx)).filter(|source| !source.is_empty());
        Internals::RegExp(format!("/{}/{}", source.as_deref().unwrap_or("(?:)"), regexp.flags()))
    } else if let Some(promise) = Promise::from_value(value) {
        match promise.state() {
            PromiseState::Pending => Internals::Holder(Some("<pending>"), None),
            PromiseState::Fulfilled(value) => Internals::Holder(None, Some(value)),
            PromiseState::Rejected(reason) => Internals::Holder(Some("<rejected>"), Some(reason)),
        }
    } else if matches!(class.name, "WeakMap" | "WeakSet") {
        Internals::Holder(Some("<items unknown>"), None)
    } else {
        temporal_text(cx, object)?.map_or(Internals::None, Internals::Described)
    })
}

fn iterator(
    cx: &Context,
    names: [&'static str; 2],
    kind: IterationKind,
    mut entries: impl Iterator<Item = (Value, Value)>,
    max_items: usize,
) -> JsResult<Internals> {
    let items = List::new(cx);
    for (key, value) in entries.by_ref().take(max_items) {
        let item = match kind {
            IterationKind::Keys => key,
            IterationKind::Values => value,
            IterationKind::Entries => Array::from_slice(cx, &[key, value]).into(),
        };
        items.push(cx, item)?;
    }
    Ok(Internals::Iterator(names[usize::from(kind == IterationKind::Entries)], items.len() + entries.count(), items))
}

/// `URL` and `URLSearchParams` are written in JavaScript, and keep their state in one private field.
fn of_url(cx: &Context, object: Object, max_items: usize) -> Option<Internals> {
    let field = |name: &str| {
        let entry =
            object.shape(cx).entries().into_iter().find(|it| it.key.is_private() && it.key.display(cx) == name)?;
        object.ordinary_get_own(cx, entry.key)?.value.as_object()
    };
    let element = |list: Object, index| Some(list.ordinary_get_own(cx, surmise_vm::Key::index(index))?.value);
    let tag = object.peek(cx, cx.symbols.to_string_tag)?.value.as_string()?.to_rust(cx);
    let items = List::new(cx);
    match tag.as_str() {
        "URL" => {
            let parts = field("#parts")?;
            for key in parts
                .ordinary_own_keys(cx)
                .map_err(|_| cx.terminate(surmise_vm::Termination::HeapLimit))
                .ok()?
                .iter()
                .take(max_items)
            {
                let text = parts.ordinary_get_own(cx, key)?.value.as_string()?;
                items.push_or_terminate(cx, key.to_value(cx));
                items.push_or_terminate(cx, text.into());
            }
            Some(Internals::Fields(items, false))
        }
        "URLSearchParams" => {
            let pairs = field("#pairs")?;
            let count = pairs.cast::<Array>()?.len();
            for index in (0..count).take(max_items) {
                let pair = element(pairs, index)?.as_object()?;
                items.push_or_terminate(cx, element(pair, 0)?.as_string()?.into());
                items.push_or_terminate(cx, element(pair, 1)?.as_string()?.into());
            }
            Some(Internals::Pairs(count as usize, items))
        }
        _ => None,
    }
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
