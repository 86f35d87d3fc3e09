//! Sorting strings without calling the comparator, where that is a built-in which can give each string a key.

use surmise_vm::{Boxed, Context, JsResult, JsString, NativeFunction, Object, Trace, Value};

use super::merge::merge_sort;

/// A key costs about as much as five comparisons, so fewer strings than this are compared.
const MIN_COUNT: usize = 64;
/// A key covers the whole string, and a comparison only the start.
const MAX_LENGTH: usize = 256;
const MAX_MEAN_LENGTH: usize = 48;

/// As the second capture of a native comparator, it promises that strings compare as their keys do, with no effect.
#[derive(Trace)]
pub struct SortKeys {
    /// Appends the key of a string. It also gets the comparator's first capture.
    pub write: fn(&Context, Value, JsString, &mut Vec<u8>),
}

#[derive(Clone, Copy)]
struct Keyed {
    /// The first bytes of the key, which decide most comparisons with no look at the rest.
    head: u128,
    start: usize,
    end: usize,
    item: Value,
}

fn are_many_short_strings(cx: &Context, items: &[Value]) -> JsResult<bool> {
    let mut total = 0;
    for item in items {
        cx.poll()?;
        match item.as_string() {
            Some(text) if text.len() <= MAX_LENGTH => total += text.len(),
            _ => return Ok(false),
        }
    }
    Ok(items.len() >= MIN_COUNT && total <= MAX_MEAN_LENGTH * items.len())
}

/// Says whether it has sorted. The caller keeps the items alive.
pub(super) fn try_sort(cx: &Context, items: &mut [Value], comparator: Object) -> JsResult<bool> {
    let Some(native) = comparator.downcast::<NativeFunction>() else { return Ok(false) };
    let Some(keys) = Boxed::<SortKeys>::from_value(native.captures[1].get()) else { return Ok(false) };
    if !are_many_short_strings(cx, items)? {
        return Ok(false);
    }
    // The records and as many again for merging them. A sort that would fit the heap without keys must not fail for them.
    let mut room = 2 * items.len() * size_of::<Keyed>();
    if !cx.has_room(room) {
        return Ok(false);
    }
    let (claim, mut bytes, mut records) = (cx.claim(room)?, Vec::new(), Vec::with_capacity(items.len()));
    for &item in items.iter() {
        cx.poll()?;
        let (start, capacity) = (bytes.len(), bytes.capacity());
        (keys.write)(cx, native.captures[0].get(), item.as_string().expect("all are strings"), &mut bytes);
        if bytes.capacity() > capacity {
            let growth = bytes.capacity() - capacity;
            if !cx.has_room(growth) {
                return Ok(false);
            }
            room += growth;
            claim.hold(&cx.heap, room);
        }
        let mut head = [0; size_of::<u128>()];
        let length = head.len().min(bytes.len() - start);
        head[..length].copy_from_slice(&bytes[start..][..length]);
        records.push(Keyed { head: u128::from_be_bytes(head), start, end: bytes.len(), item });
    }
    merge_sort(&mut records, |a, b| {
        cx.poll()?;
        Ok(if a.head == b.head { bytes[a.start..a.end] < bytes[b.start..b.end] } else { a.head < b.head })
    })?;
    for (item, record) in items.iter_mut().zip(records) {
        *item = record.item;
    }
    Ok(true)
}
