//! What an object holds besides its properties. A client shows these under names in double brackets.

use serde_json::Value as Json;
use surmise_builtins::collections::{Cursor, IterationKind, Map, Set, remaining_entries, weak_entries, weak_target};
use surmise_builtins::control::promise::{Promise, PromiseState};
use surmise_builtins::fundamental::proxy_parts;
use surmise_inspect::{Hidden, hidden_state};
use surmise_vm::{
    Array, ArrayBuffer, Attributes, BoundFunction, BuiltinId, Closure, Context, ElementType, Instance, JsResult, Key,
    List, NativeData, Object, Trace, TypedArray, Value,
};

use super::look::Look;
use super::scopes;
use crate::scripts::places::location;

/// An object that exists only to be shown. Its subtype is one of V8's, which DevTools knows how to lay out.
#[derive(Trace)]
#[checkpoint(keep)]
pub struct Artificial {
    pub subtype: &'static str,
    pub description: String,
    /// If it has this, it is sent by value.
    pub json: Option<Json>,
}

impl NativeData for Artificial {
    const NAME: &'static str = "Object";
}

fn artificial(cx: &Context, subtype: &'static str, description: String, json: Option<Json>) -> Object {
    Instance::new(cx, None, Artificial { subtype, description, json }).object()
}

/// The items of a collection.
pub struct Entries {
    /// Keys and values in turn if it `has_keys`, and otherwise values.
    items: List,
    has_keys: bool,
}

impl Entries {
    /// At least the first `limit` entries, if `object` is a collection or an iterator over one.
    pub fn of(cx: &Context, object: Object, limit: usize) -> JsResult<Option<Entries>> {
        let (value, cursor) = (object.value(), &mut Cursor::default());
        let entries = if let Some(map) = Map::from_value(value) {
            Entries::collect(cx, IterationKind::Entries, std::iter::from_fn(|| map.advance(cursor)).take(limit))?
        } else if let Some(set) = Set::from_value(value) {
            Entries::collect(cx, IterationKind::Keys, std::iter::from_fn(|| set.advance(cursor)).take(limit))?
        } else if let Some((kind, entries)) = remaining_entries::<2>(value) {
            Entries::collect(cx, kind, entries.take(limit))?
        } else if let Some((kind, entries)) = remaining_entries::<1>(value) {
            Entries::collect(cx, kind, entries.take(limit))?
        } else if let Some(name @ ("WeakMap" | "WeakSet")) = object.class().map(|class| class.name) {
            Entries { items: weak_entries(cx, object)?, has_keys: name == "WeakMap" }
        } else if let Some(Hidden::Pairs(_, items)) = platform_state(cx, object, limit)? {
            Entries { items, has_keys: true }
        } else {
            return Ok(None);
        };
        Ok(Some(entries))
    }

    fn collect(cx: &Context, kind: IterationKind, entries: impl Iterator<Item = (Value, Value)>) -> JsResult<Entries> {
        let items = List::new(cx);
        for (key, value) in entries {
            match kind {
                IterationKind::Keys => items.push(cx, key)?,
                IterationKind::Values => items.push(cx, value)?,
                IterationKind::Entries => items.extend(cx, &[key, value])?,
            }
        }
        Ok(Entries { items, has_keys: kind == IterationKind::Entries })
    }

    /// Each value, with its key if it has one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Option<Value>, Value)> {
        let (items, width) = (self.items, if self.has_keys { 2 } else { 1 });
        (0..items.len() / width).map(move |at| ((width == 2).then(|| items.at(2 * at)), items.at(width * (at + 1) - 1)))
    }

    fn to_array(&self, cx: &Context) -> JsResult<Value> {
        let array = Array::new(cx);
        for (key, value) in self.iter() {
            cx.poll()?;
            let description = match key {
                Some(key) => format!("{{{} => {}}}", brief(cx, key), brief(cx, value)),
                None => brief(cx, value),
            };
            let entry = artificial(cx, "internal#entry", description, None);
            for (name, part) in key.map(|key| ("key", key)).into_iter().chain([("value", value)]) {
                entry.add_property(cx, cx.key(name), part, Attributes::DEFAULT);
            }
            array.push(cx, entry)?;
        }
        array.ordinary_set_prototype(cx, None);
        Ok(array.into())
    }
}

fn brief(cx: &Context, value: Value) -> String {
    let text = super::preview::abbreviate(Look::of(cx, value).description);
    if value.is_string() { format!("\"{text}\"") } else { text }
}

/// What a web object, such as a `URL`, has in place of its private field.
pub fn platform_state(cx: &Context, object: Object, limit: usize) -> JsResult<Option<Hidden>> {
    if object.class().is_some() {
        return Ok(None);
    }
    Ok(cx.catch(hidden_state(cx, object, limit))?.ok().flatten())
}

pub type Visit<'v> = &'v mut dyn FnMut(&str, Value) -> JsResult<()>;

/// The few that belong in a preview.
pub fn each_essential(cx: &Context, object: Object, visit: Visit) -> JsResult<()> {
    let value = object.value();
    if let Some(promise) = Promise::from_value(value) {
        let (state, result) = match promise.state() {
            PromiseState::Pending => ("pending", Value::UNDEFINED),
            PromiseState::Fulfilled(value) => ("fulfilled", value),
            PromiseState::Rejected(reason) => ("rejected", reason),
        };
        visit("[[PromiseState]]", cx.intern(state).into())?;
        visit("[[PromiseResult]]", result)
    } else if let Some((function, is_running)) = generator_state(value) {
        let state = match (function, is_running) {
            (None, _) => "closed",
            (Some(_), true) => "running",
            (Some(_), false) => "suspended",
        };
        visit("[[GeneratorState]]", cx.intern(state).into())
    } else if let Some(primitive) = object.wrapped_primitive() {
        visit("[[PrimitiveValue]]", primitive)
    } else if let Some(target) = weak_target(cx, value) {
        visit("[[WeakRefTarget]]", target)
    } else {
        Ok(())
    }
}

pub fn each(cx: &Context, object: Object, visit: Visit) -> JsResult<()> {
    if object.is_proxy(cx) {
        let parts = proxy_parts(object);
        visit("[[Handler]]", parts.map_or(Value::NULL, |(_, handler)| handler.into()))?;
        visit("[[Target]]", parts.map_or(Value::NULL, |(target, _)| target.into()))?;
        return visit("[[IsRevoked]]", parts.is_none().into());
    }
    let closure = object.cast::<Closure>().filter(|closure| closure.code().template().source.debug_id().is_some());
    if let Some(code) = closure.map(Closure::code) {
        let place = location(&code.template().source, code.template().range.start);
        visit("[[FunctionLocation]]", artificial(cx, "internal#location", "Object".to_owned(), Some(place)).into())?;
    }
    if let Some(prototype) = object.shape(cx).prototype() {
        visit("[[Prototype]]", prototype.into())?;
    }
    each_essential(cx, object, visit)?;
    if let Some(closure) = closure {
        visit("[[Scopes]]", scope_list(cx, closure)?)
    } else if let Some(bound) = object.downcast::<BoundFunction>() {
        visit("[[TargetFunction]]", bound.target.into())?;
        visit("[[BoundThis]]", bound.this)?;
        visit("[[BoundArgs]]", bound.arguments.with_items(|arguments| Array::try_from_slice(cx, arguments))?.into())
    } else if let Some((Some(function), _)) = generator_state(object.into()) {
        visit("[[GeneratorFunction]]", function.into())
    } else if let Some(buffer) = object.downcast::<ArrayBuffer>().filter(|buffer| !buffer.is_detached()) {
        let prototype = cx.prototype(BuiltinId::Uint8Array);
        let bytes = TypedArray::new(cx, prototype, ElementType::Uint8, buffer, 0, Some(buffer.length()));
        visit("[[Uint8Array]]", bytes.into())?;
        visit("[[ArrayBufferByteLength]]", buffer.length().into())
    } else if let Some(entries) = Entries::of(cx, object, usize::MAX)? {
        visit("[[Entries]]", entries.to_array(cx)?)
    } else {
        Ok(())
    }
}

fn scope_list(cx: &Context, closure: Closure) -> JsResult<Value> {
    let scopes = scopes::of_closure(cx, closure);
    let list = artificial(cx, "internal#scopeList", format!("Scopes[{}]", scopes.len()), None);
    for (index, scope) in (0..).zip(&scopes) {
        let shown = artificial(cx, "internal#scope", scope.title(), None);
        scope.copy_variables(cx, shown)?;
        list.create_data_property(cx, Key::index(index), shown)?;
    }
    surmise_vm::keep_alive(closure);
    Ok(list.into())
}

/// If `value` is a generator: its function unless it has finished, and whether it is running.
fn generator_state(value: Value) -> Option<(Option<surmise_vm::Closure>, bool)> {
    value.downcast::<surmise_vm::Generator>().map(|generator| (generator.closure(), generator.is_running()))
}
