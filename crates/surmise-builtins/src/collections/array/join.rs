//! Arrays as text.

use std::cell::{Cell, RefCell};

use surmise_vm::string::Unit;
use surmise_vm::{
    Args, Array, Chars, Context, Dense, JsResult, JsString, Method, NativeFunction, Object, Root, StringBuilder, Value,
};

use super::access::{array_like, fast, leading_gap, receiver};

/// The objects that are being joined, outermost first.
#[derive(Default, Root)]
struct Joining(RefCell<Vec<Object>>);

pub fn join(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "join")?;
    let separator = args.get(0).defined().map(|separator| separator.to_js_string(cx)).transpose()?;
    if let Some(text) = fast(cx, object, length).and_then(|array| join_short(cx, array, separator)) {
        return Ok(text.into());
    }
    join_elements(cx, object, length, separator, None)
}

/// Joins a few strings that are short together, with no buffer between them and the result.
fn join_short(cx: &Context, array: Array, separator: Option<JsString>) -> Option<JsString> {
    const MAX_ITEMS: usize = 64;
    const MAX_LENGTH: usize = 1 << 12;
    let Some(Dense::Values(items)) = array.dense().filter(|_| (2..=MAX_ITEMS).contains(&(array.len() as usize))) else {
        return None;
    };
    let separator = separator.unwrap_or_else(|| JsString::from_code_unit(cx, b','.into()));
    let (mut length, mut is_wide) = (separator.len() * (items.len() - 1), separator.is_wide());
    for item in items {
        let item = item.get().as_string()?;
        (length, is_wide) = (length + item.len(), is_wide | item.is_wide());
    }
    if !(2..=MAX_LENGTH).contains(&length) {
        return None;
    }
    // Nothing may be allocated while the result is filled, so ropes are flattened first.
    let strings = || items.iter().filter_map(|item| item.get().as_string());
    strings().for_each(|item| _ = item.chars(cx));
    let (separator, parts) = (separator.chars(cx), strings().map(|item| item.chars(cx)));
    Some(match is_wide {
        true => JsString::build(cx, length, |out: &mut [u16]| fill(out, parts, separator)),
        false => JsString::build(cx, length, |out: &mut [u8]| fill(out, parts, separator)),
    })
}

fn fill<'a, C: Unit>(out: &mut [C], parts: impl Iterator<Item = Chars<'a>>, separator: Chars) {
    let mut at = 0;
    for (index, part) in parts.enumerate() {
        if index > 0 && !separator.is_empty() {
            separator.copy_to(&mut out[at..][..separator.len()]);
            at += separator.len();
        }
        part.copy_to(&mut out[at..][..part.len()]);
        at += part.len();
    }
}

pub fn to_locale_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, length) = array_like(cx, this, "toLocaleString")?;
    join_elements(cx, object, length, None, Some(args))
}

#[derive(Default, Root)]
struct SharedToString(Cell<Option<Object>>);

/// The realm's original `Array.prototype.toString`, which typed arrays share.
pub fn array_to_string(cx: &Context) -> Value {
    static TO_STRING: Method = Method::new("toString", 0, to_string);
    let realm = cx.realm();
    let shared = &realm.state::<SharedToString>().0;
    let function = shared.get().unwrap_or_else(|| NativeFunction::create(cx, &TO_STRING, &[]));
    shared.set(Some(function));
    function.into()
}

fn to_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let object = receiver(cx, this, "toString")?;
    let join = object.get(cx, cx.key("join"))?;
    if join.is_callable() {
        join.call(cx, object.into(), &[])
    } else {
        crate::fundamental::object_to_string(cx, object.into(), args)
    }
}

/// Joins the first `length` elements, by commas unless there is a `separator`. As in other engines, an object
/// that contains itself gives the empty string the second time. `localized` has the arguments of `toLocaleString`.
pub fn join_elements(
    cx: &Context,
    object: Object,
    length: u64,
    separator: Option<JsString>,
    localized: Option<&Args>,
) -> JsResult<Value> {
    let joining = &cx.state::<Joining>().0;
    if length == 0 || joining.borrow().contains(&object) {
        return Ok(cx.empty_string().into());
    }
    joining.borrow_mut().push(object);
    let separator = separator.unwrap_or_else(|| JsString::from_code_unit(cx, b','.into()));
    let text = build(cx, object, length, separator, localized);
    joining.borrow_mut().pop();
    text.map(Value::from)
}

fn build(
    cx: &Context,
    object: Object,
    length: u64,
    separator: JsString,
    localized: Option<&Args>,
) -> JsResult<JsString> {
    let stringify = |value: Value| match localized {
        _ if value.is_nullish() => Ok(cx.empty_string()),
        Some(args) => value.invoke(cx, cx.key("toLocaleString"), &[args.get(0), args.get(1)])?.to_js_string(cx),
        None => value.to_js_string(cx),
    };
    if length == 1 {
        return stringify(object.get_index(cx, 0)?);
    }
    JsString::check_length(cx, separator.len().saturating_mul(length as usize - 1))?;
    let mut text = StringBuilder::with_capacity((length as usize).saturating_mul(separator.len() + 4));
    let mut indices = 0..length;
    while let Some(index) = indices.next() {
        cx.poll()?;
        if index > 0 {
            text.push(cx, separator);
        }
        let value = object.get_index(cx, index)?;
        match value.as_int() {
            Some(int) if localized.is_none() => text.push_int(int),
            _ => text.push(cx, stringify(value)?),
        }
        text.check(cx)?;
        if value.is_undefined() && separator.is_empty() {
            indices.start += leading_gap(cx, object, indices.clone());
        }
    }
    text.finish(cx)
}
