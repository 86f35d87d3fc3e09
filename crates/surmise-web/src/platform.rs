//! Platform objects, as Rust sees them. Each has one private field, whose value is its `State` from `js/webidl.js`.

use std::cell::Cell;

use surmise_inspect::Hidden;
use surmise_vm::{Args, Context, JsResult, Key, List, Object, Root, Value};

/// The name of that field, once there are such objects.
#[derive(Default, Root)]
struct Brand(Cell<Option<Key>>);

/// `(sample)`, an object that has the field and nothing else.
pub(crate) fn register_brand(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let entries = args.get(0).to_object(cx)?.shape(cx).entries();
    cx.state::<Brand>().0.set(entries.first().map(|entry| entry.key));
    surmise_inspect::set_describer(cx, describe);
    Ok(Value::UNDEFINED)
}

pub(crate) fn state_of(cx: &Context, object: Object) -> Option<Value> {
    let entry = object.shape(cx).find(cx.state::<Brand>().0.get()?)?;
    Some(object.load(object.shape(cx).locate(entry.slot)))
}

fn describe(cx: &Context, object: Object, max_items: usize) -> JsResult<Option<Hidden>> {
    let Some(state) = state_of(cx, object) else { return Ok(None) };
    let entries = state.invoke(cx, cx.key("describe"), &[])?.to_object(cx)?;
    let (count, items) = (entries.length(cx)? as usize / 2, List::new(cx));
    for index in 0..2 * count.min(max_items) {
        items.push(cx, entries.get_index(cx, index as u64)?)?;
    }
    let has_pairs = state.get(cx, cx.key("pairs"))?.is_object();
    Ok(Some(if has_pairs { Hidden::Pairs(count, items) } else { Hidden::Fields(items) }))
}
