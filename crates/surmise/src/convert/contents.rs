//! Where an object keeps its data. Whatever converts to a Rust container asks here, so that no object whose data lies
//! out of reach passes for an empty one.

use surmise_builtins::collections::{Cursor, Map, Set};
use surmise_vm::{self as vm, Array, JsResult, List, Object, TypedArray};

pub(crate) enum Contents {
    /// An array or a typed array, with its length. A set is copied to an array.
    Sequence(Object, u64),
    /// The keys and values of a `Map`, in turn.
    Entries(List),
    /// An object, and its own enumerable names.
    Properties(Object, List),
    /// A primitive, or an object such as a date, a promise or a function.
    Opaque,
}

impl Contents {
    pub fn of(vm: &vm::Context, value: vm::Value) -> JsResult<Contents> {
        let Some(object) = value.as_object() else { return Ok(Contents::Opaque) };
        let target = object.unwrap_proxies(vm)?;
        if target.cast::<Array>().is_some() {
            return Ok(Contents::Sequence(object, object.length(vm)?));
        }
        if let Some(array) = object.cast::<TypedArray>() {
            return Ok(Contents::Sequence(object, array.current_length().unwrap_or(0) as u64));
        }
        let has_slots = target.class().is_some() && !target.is_namespace();
        if has_slots || target.is_callable() || target.cast::<TypedArray>().is_some() {
            return of_collection(vm, value);
        }
        let names = object.enumerable_names(vm)?;
        // Classes such as `URL` are written in JavaScript, and keep their data in private fields.
        let has_tag = || target.peek(vm, vm.symbols.to_string_tag).is_some() && !target.is_namespace();
        Ok(if names.is_empty() && has_tag() { Contents::Opaque } else { Contents::Properties(object, names) })
    }
}

/// Names a value that does not fit. A tag tells more than the constructor does of iterators and proxies.
pub(crate) fn describe(vm: &vm::Context, value: vm::Value) -> String {
    let object = value.as_object().filter(|object| !object.is_callable());
    let target = object.and_then(|object| vm.catch(object.unwrap_proxies(vm)).ok()?.ok());
    let tag = target.and_then(|target| target.peek(vm, vm.symbols.to_string_tag)?.value.as_string());
    match tag {
        _ if target != object => {
            format!("a proxy of {}", target.map_or("nothing".into(), |it| describe(vm, it.into())))
        }
        Some(tag) => format!("#<{}>", tag.to_rust(vm)),
        None => value.describe(vm),
    }
}

/// A copy, since converting an item may run a script that changes the collection.
fn of_collection(vm: &vm::Context, value: vm::Value) -> JsResult<Contents> {
    let mut cursor = Cursor::default();
    if let Some(map) = Map::from_value(value) {
        let entries = List::with_capacity(vm, 2 * map.size())?;
        while let Some((key, value)) = map.advance(&mut cursor) {
            vm.poll()?;
            entries.extend(vm, &[key, value])?;
        }
        return Ok(Contents::Entries(entries));
    }
    let Some(set) = Set::from_value(value) else { return Ok(Contents::Opaque) };
    let items = Array::new(vm);
    while let Some((item, _)) = set.advance(&mut cursor) {
        vm.poll()?;
        items.push(vm, item)?;
    }
    Ok(Contents::Sequence(*items, items.len().into()))
}
