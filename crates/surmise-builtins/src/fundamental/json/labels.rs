//! Keys as `JSON.stringify` writes them. Most objects have one of a few shapes, whose keys are quoted once.

use surmise_vm::{Boxed, Chars, Context, Enumerator, JsString, Value};

use super::scan::plain_length;

/// A short key with its quotes and its colon, then padding, and in the last byte the length without that.
pub type Label = [u8; 32];

const MAX_NAMES: usize = 128;

/// The labels of a shape's keys, one after another, if each has one.
#[inline(always)]
pub fn labels_of(cx: &Context, enumerator: Boxed<Enumerator>) -> Option<JsString> {
    enumerator.json_labels.get().as_string().or_else(|| learn(cx, enumerator))
}

#[inline(always)]
pub fn length_of(label: &Label) -> usize {
    usize::from(label[label.len() - 1]) % label.len()
}

/// A shape that comes only once would not repay its labels, so the first visit just leaves a mark.
#[inline(never)]
fn learn(cx: &Context, enumerator: Boxed<Enumerator>) -> Option<JsString> {
    let learnt = match enumerator.json_labels.get() {
        Value::UNDEFINED => Value::TRUE,
        Value::TRUE => quote_all(cx, &enumerator).map_or(Value::FALSE, Value::from),
        _ => return None,
    };
    enumerator.json_labels.set(cx, enumerator, learnt);
    learnt.as_string()
}

fn quote_all(cx: &Context, enumerator: &Enumerator) -> Option<JsString> {
    if enumerator.keys.len() > MAX_NAMES {
        return None;
    }
    let labels: Vec<Label> =
        enumerator.keys.iter().map(|name| quote(name.as_string()?.chars(cx))).collect::<Option<_>>()?;
    Some(JsString::from_latin1(cx, labels.as_flattened()))
}

/// `None` if the name is long, or needs an escape.
fn quote(name: Chars) -> Option<Label> {
    let Chars::Latin1(bytes) = name else { return None };
    let mut label = [b'"'; size_of::<Label>()];
    let (length, text) = label.split_last_mut()?;
    *text.get_mut(bytes.len() + 2)? = b':';
    text[1..=bytes.len()].copy_from_slice(bytes);
    *length = bytes.len() as u8 + 3;
    (plain_length(name) == bytes.len()).then_some(label)
}
