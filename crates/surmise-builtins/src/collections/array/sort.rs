//! `sort` and `toSorted`. Both sort a copy, so a comparator that changes the array or throws can do no harm.

use surmise_collections::sort_by_number;
use surmise_vm::{Args, Context, JsResult, JsString, List, Object, Value, keep_alive};

use super::access::{Walk, array_like, assign, delete_elements};
use super::merge::{MIN_RUN, merge_sort};
use super::output::{Output, Room};
use super::partition::{PART_LENGTH, sort_in_parts};
use super::sort_keys;

pub fn sort(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let comparator = comparator(cx, args)?;
    let (object, length) = array_like(cx, this, "sort")?;
    if let Some(comparator) = comparator
        && sort_few(cx, object, length, comparator)?
    {
        return Ok(object.into());
    }
    let (values, mut walk) = (list_for(cx, object, length)?, Walk::new(object, 0..length));
    while let Some((_, value)) = walk.forward(cx)? {
        values.push(cx, value)?;
    }
    sort_list(cx, values, comparator)?;
    (0..values.len())
        .try_for_each(|index| cx.poll().and_then(|()| assign(cx, object, index as u64, values.at(index))))?;
    delete_elements(cx, object, values.len() as u64..length, false)?;
    Ok(object.into())
}

/// Sorts a few dense elements on the stack, where the collector sees them. False, having done nothing, for any others.
fn sort_few(cx: &Context, object: Object, length: u64, comparator: Object) -> JsResult<bool> {
    let mut few = [Value::UNDEFINED; MIN_RUN];
    let Some(items) = few.get_mut(..length as usize) else { return Ok(false) };
    for (index, item) in (0..).zip(&mut *items) {
        let Some(value) = object.dense_element(index).and_then(Value::defined) else { return Ok(false) };
        *item = value;
    }
    merge_sort(items, |a, b| precedes(cx, comparator, a, b))?;
    (0..).zip(&*items).try_for_each(|(index, &item)| assign(cx, object, index, item))?;
    Ok(true)
}

#[inline(always)]
fn precedes(cx: &Context, comparator: Object, a: Value, b: Value) -> JsResult<bool> {
    Ok(comparator.enter(cx, Value::UNDEFINED, &[a, b], Value::UNDEFINED)?.to_number(cx)? < 0.0)
}

pub fn to_sorted(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let comparator = comparator(cx, args)?;
    let (object, length) = array_like(cx, this, "toSorted")?;
    let output = Output::fresh(cx, length, Room::like(object, length))?;
    let values = list_for(cx, object, length)?;
    for index in 0..length {
        cx.poll()?;
        values.push(cx, object.get_index(cx, index)?)?;
    }
    sort_list(cx, values, comparator)?;
    (0..values.len()).try_for_each(|index| cx.poll().and_then(|()| output.put(cx, index as u64, values.at(index))))?;
    output.finish(cx)
}

fn comparator(cx: &Context, args: &Args) -> JsResult<Option<Object>> {
    match args.get(0) {
        given if given.is_undefined() || given.is_callable() => Ok(given.as_object()),
        _ => Err(cx.type_error("The comparison function must be either a function or undefined")),
    }
}

fn list_for(cx: &Context, object: Object, length: u64) -> JsResult<List> {
    let Room(_, capacity) = Room::like(object, length);
    let list = List::new(cx);
    list.reserve(cx, capacity as usize).map(|()| list)
}

/// The work is done in vectors, which need no write barrier, while `values` keeps their content alive.
fn sort_list(cx: &Context, values: List, comparator: Option<Object>) -> JsResult<()> {
    // The copy, and the scratch space for merging it.
    let _claim = cx.claim(2 * values.len() * size_of::<Value>())?;
    let mut items = Vec::with_capacity(values.len());
    for part in cx.parts(0..values.len()) {
        items.extend(part?.map(|index| values.at(index)).filter(|value| !value.is_undefined()));
    }
    match comparator {
        Some(comparator) if sort_keys::try_sort(cx, &mut items, comparator)? => {}
        Some(comparator) => merge_sort(&mut items, |a, b| precedes(cx, comparator, a, b))?,
        None if items.iter().all(|item| item.is_int()) => {
            let key = |item: Value| item.as_int().map_or(0, text_order);
            sort_in_parts(&mut items, key, |part| sort_by_number(part, |&item| key(item)), &|| cx.poll())?;
        }
        None if items.len() > 1 => sort_by_text(cx, &mut items)?,
        None => {}
    }
    items.resize(values.len(), Value::UNDEFINED);
    values.overwrite(cx, &items);
    Ok(())
}

fn sort_by_text(cx: &Context, items: &mut [Value]) -> JsResult<()> {
    // The texts, their pairs, and more scratch space.
    let _claim = cx.claim(6 * size_of_val(items))?;
    let texts = List::<JsString>::with_capacity(cx, items.len())?;
    for item in items.iter() {
        cx.poll()?;
        texts.push(cx, item.to_js_string(cx)?)?;
    }
    // The first units, packed, decide most comparisons.
    let unit_bits = if texts.iter().any(JsString::is_wide) { u16::BITS } else { u8::BITS };
    let prefix = |text: JsString| {
        let chars = text.chars(cx);
        let units = (0..(u64::BITS / unit_bits) as usize).map(|index| chars.get(index).unwrap_or(0));
        units.fold(0, |packed, unit| packed << unit_bits | u64::from(unit))
    };
    let mut pairs: Vec<_> = texts.iter().map(|text| (prefix(text), text)).zip(items.iter().copied()).collect();
    let sort_part = |part: &mut [((u64, JsString), Value)]| {
        merge_sort(part, |(a, _), (b, _)| {
            cx.poll()?;
            Ok(if a.0 == b.0 { a.1.chars(cx).compare(b.1.chars(cx)).is_lt() } else { a.0 < b.0 })
        })
    };
    if pairs.len() <= PART_LENGTH {
        sort_by_number(&mut pairs, |pair| pair.0.0);
        pairs.chunk_by_mut(|a, b| a.0.0 == b.0.0).try_for_each(sort_part)?;
    } else {
        sort_part(&mut pairs)?;
    }
    // Reading a rope allocates, so the texts need their root until here.
    keep_alive(texts);
    items.iter_mut().zip(pairs).for_each(|(item, (_, sorted))| *item = sorted);
    Ok(())
}

/// Orders integers as their decimal texts: the sign, then the digits padded with zeros, then how many they are.
fn text_order(int: i32) -> u64 {
    let magnitude = u64::from(int.unsigned_abs());
    let exponent = magnitude.checked_ilog10().unwrap_or(0);
    u64::from(int >= 0) << 63 | (magnitude * 10u64.pow(9 - exponent)) << 4 | u64::from(exponent)
}

#[cfg(test)]
mod tests {
    #[test]
    fn integers_order_as_their_texts() {
        let samples = [i32::MIN, -100, -10, -9, -1, 0, 1, 2, 9, 10, 11, 100, 101, 999_999_999, 1_000_000_000, i32::MAX];
        for (a, b) in samples.into_iter().flat_map(|a| samples.map(|b| (a, b))) {
            assert_eq!(
                super::text_order(a).cmp(&super::text_order(b)),
                a.to_string().cmp(&b.to_string()),
                "{a} and {b}"
            );
        }
    }
}
