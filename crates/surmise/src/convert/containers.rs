//! Options, sequences and maps. Their contents are copied.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use surmise_vm::{self as vm, Array, JsResult, TypedArray};

use super::{from_js, from_raw, into_js, into_raw, mismatch};
use crate::error::Fallible;
use crate::{Context, Error, ErrorKind, FromJs, IntoJs};

from_js! {
    /// `None` from `undefined` and `null`.
    [T: FromJs] Option<T>, |value, cx, _| Ok(if value.is_nullish() { None } else { Some(from_raw(cx, value)?) })
}
into_js! {
    /// `None` is `null`.
    [T: IntoJs] Option<T>, |option, cx, _| Ok(option.map_or(Ok(vm::Value::NULL), |value| into_raw(cx, value))?)
}

/// An array or a typed array, with its length.
pub(crate) fn as_sequence(vm: &vm::Context, value: vm::Value) -> JsResult<Option<(vm::Object, u64)>> {
    let Some(object) = value.as_object() else { return Ok(None) };
    Ok(match object.cast::<TypedArray>() {
        Some(array) => Some((object, array.current_length().unwrap_or(0) as u64)),
        None if value.is_array(vm)? => Some((object, object.length(vm)?)),
        None => None,
    })
}

from_js! {
    /// From an array or a typed array.
    [T: FromJs] Vec<T>, |value, cx, vm| {
        let (array, length) = as_sequence(vm, value)?.ok_or_else(|| mismatch(vm, "an array", value))?;
        // A sparse array can be far longer than the heap that it takes.
        vm.check_allocation((length as usize).saturating_mul(size_of::<T>()))?;
        let mut items = Vec::new();
        let too_long = |_| Error::of(ErrorKind::Conversion, format!("an array of {length} elements is too long"));
        items.try_reserve_exact(length as usize).map_err(too_long)?;
        for index in 0..length {
            vm.poll()?;
            let item = from_raw(cx, array.get_index(vm, index)?);
            items.push(item.map_err(|error| error.within(format_args!("element {index}")))?);
        }
        Ok(items)
    }
}

fn array_of(cx: &mut Context, vm: &vm::Context, items: impl IntoIterator<Item: IntoJs>) -> Fallible<vm::Value> {
    let array = Array::new(vm);
    for item in items {
        vm.poll()?;
        array.push(vm, into_raw(cx, item)?)?;
    }
    Ok(array.into())
}

into_js! {
    /// An array. For bytes, see [`Buffer`](crate::Buffer).
    [T: IntoJs] Vec<T>, |items, cx, vm| array_of(cx, vm, items)
}
into_js!([T: IntoJs, const N: usize] [T; N], |items, cx, vm| array_of(cx, vm, items));
into_js!([T: IntoJs + Clone] &[T], |items, cx, vm| array_of(cx, vm, items.iter().cloned()));

fn entries_of<T: FromJs, M>(cx: &mut Context, vm: &vm::Context, value: vm::Value) -> Fallible<M>
where
    M: FromIterator<(String, T)>,
{
    let object = value.as_object().ok_or_else(|| mismatch(vm, "an object", value))?;
    let names = object.enumerable_names(vm)?;
    let entry = |index: usize| {
        vm.poll()?;
        let key = names.at(index).to_key(vm)?;
        let (name, item) = (key.display(vm), from_raw(cx, object.get(vm, key)?));
        let item = item.map_err(|error| error.within(format_args!("property '{name}'")))?;
        Ok((name, item))
    };
    (0..names.len()).map(entry).collect()
}

fn object_of(
    cx: &mut Context,
    vm: &vm::Context,
    entries: impl IntoIterator<Item = (impl AsRef<str>, impl IntoJs)>,
) -> Fallible<vm::Value> {
    let object = vm::Object::new(vm);
    for (name, item) in entries {
        vm.poll()?;
        object.create_data_property(vm, vm.key(name.as_ref()), into_raw(cx, item)?)?;
    }
    Ok(object.into())
}

from_js! {
    /// From an object's own enumerable properties.
    [T: FromJs, S: BuildHasher + Default] HashMap<String, T, S>, |value, cx, vm| entries_of(cx, vm, value)
}
from_js! {
    /// From an object's own enumerable properties.
    [T: FromJs] BTreeMap<String, T>, |value, cx, vm| entries_of(cx, vm, value)
}
into_js! {
    /// A plain object.
    [K: AsRef<str>, T: IntoJs, S] HashMap<K, T, S>, |entries, cx, vm| object_of(cx, vm, entries)
}
into_js! {
    /// A plain object.
    [K: AsRef<str>, T: IntoJs] BTreeMap<K, T>, |entries, cx, vm| object_of(cx, vm, entries)
}
