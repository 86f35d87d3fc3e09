//! `RegExp.$1` and its kin. A match leaves only its subject and offsets here; the strings are cut
//! when a script asks for them.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use surmise_regexp::Captures;
use surmise_vm::{Args, BuiltinId, Context, JsResult, JsString, Root, Value};

use super::state::State;

#[derive(Default, Root)]
pub(super) struct LastMatch {
    subject: Cell<Option<JsString>>,
    /// The subject, until a script assigns to `RegExp.input`.
    input: Cell<Option<JsString>>,
    offsets: RefCell<Vec<u32>>,
}

impl LastMatch {
    #[inline]
    pub fn record(&self, subject: JsString, captures: Captures) {
        self.subject.set(Some(subject));
        self.input.set(Some(subject));
        let mut offsets = self.offsets.borrow_mut();
        match (&mut offsets[..], captures.offsets()) {
            ([start, end], &[new_start, new_end]) => (*start, *end) = (new_start, new_end),
            (_, new) => new.clone_into(&mut offsets),
        }
    }
}

fn require_constructor(cx: &Context, this: Value) -> JsResult<()> {
    if this != cx.constructor(BuiltinId::RegExp).value() {
        return Err(cx.type_error("The static properties of RegExp can be used only on RegExp itself"));
    }
    Ok(())
}

/// The part of the subject that `select` picks, given the captures and the subject's length.
fn part(cx: &Context, this: Value, select: fn(Captures, usize) -> Option<Range<usize>>) -> JsResult<Value> {
    require_constructor(cx, this)?;
    let realm = cx.realm();
    let last = &realm.state::<State>().last_match;
    let text = last.subject.get().and_then(|subject| {
        let range = select(Captures::from_offsets(&last.offsets.borrow()), subject.len())?;
        Some(subject.slice(cx, range.start, range.end))
    });
    Ok(text.unwrap_or(cx.empty_string()).into())
}

pub(super) fn group<const N: usize>(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    part(cx, this, |captures, _| captures.get(N))
}

pub(super) fn last_group(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    part(cx, this, |captures, _| captures.get((captures.group_count() - 1).max(1)))
}

pub(super) fn left_context(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    part(cx, this, |captures, _| Some(0..captures.whole().start))
}

pub(super) fn right_context(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    part(cx, this, |captures, length| Some(captures.whole().end..length))
}

pub(super) fn input(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    require_constructor(cx, this)?;
    Ok(cx.realm().state::<State>().last_match.input.get().unwrap_or(cx.empty_string()).into())
}

pub(super) fn set_input(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    require_constructor(cx, this)?;
    let input = args.get(0).to_js_string(cx)?;
    cx.realm().state::<State>().last_match.input.set(Some(input));
    Ok(Value::UNDEFINED)
}
