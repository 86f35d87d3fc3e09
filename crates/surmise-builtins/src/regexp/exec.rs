//! One match: the handling of `lastIndex`, and the array that describes the result.

use std::ops::Range;

use surmise_regexp::{Captures, Flags, GroupName};
use surmise_vm::{Array, Attributes, Chars, Context, ElementsKind, JsResult, JsString, Object, Value, keep_alive};

use super::pattern::Pattern;
use super::state::{State, is_original};
use super::{RegExp, RegExpData};

impl State {
    /// Matches once as `exec` does, and describes the match with `describe`, which must run no script.
    #[inline(always)]
    pub fn match_once<R>(
        &self,
        cx: &Context,
        regexp: RegExp,
        subject: JsString,
        describe: impl FnOnce(&Pattern, Captures) -> JsResult<R>,
    ) -> JsResult<Option<R>> {
        // Converting `lastIndex` can run a script that recompiles the pattern.
        let last_index = self.last_index(cx, regexp)?;
        let pattern = regexp.pattern.get();
        let start = if pattern.advances() { last_index } else { 0 };
        if !pattern.fails_at_once(subject.chars(cx), start) {
            return self.match_from(cx, regexp, subject, start, describe);
        }
        if pattern.advances() {
            self.set_last_index(cx, regexp, 0)?;
        }
        Ok(None)
    }

    #[inline(never)]
    fn match_from<R>(
        &self,
        cx: &Context,
        regexp: RegExp,
        subject: JsString,
        start: usize,
        describe: impl FnOnce(&Pattern, Captures) -> JsResult<R>,
    ) -> JsResult<Option<R>> {
        let (pattern, mut scratch) = (regexp.pattern.get(), self.scratch.borrow_mut());
        let found = pattern.search(cx, subject.chars(cx), start, pattern.anchor(), &mut scratch)?;
        if pattern.advances() {
            // `lastIndex` is always an own data property, so storing to it runs no script.
            self.set_last_index(cx, regexp, found.map_or(0, |captures| captures.whole().end))?;
        }
        let Some(captures) = found else { return Ok(None) };
        self.last_match.record(subject, captures);
        describe(&pattern, captures).map(Some)
    }

    /// RegExpBuiltinExec.
    #[inline(never)]
    pub fn exec(&self, cx: &Context, regexp: RegExp, subject: JsString) -> JsResult<Option<Object>> {
        // A leaf cannot make it.
        self.result_shape(cx);
        self.exec_in_line(cx, regexp, subject)
    }

    #[inline(always)]
    fn exec_in_line(&self, cx: &Context, regexp: RegExp, subject: JsString) -> JsResult<Option<Object>> {
        self.match_once(cx, regexp, subject, |pattern, captures| self.result_array(cx, pattern, subject, captures))
    }

    /// `exec`, if that keeps the rules of a leaf.
    #[inline(always)]
    pub fn exec_plainly(&self, cx: &Context, regexp: RegExp, subject: JsString) -> Option<JsResult<Value>> {
        self.own_last_index(regexp).filter(|_| self.has_plain_result(&regexp.pattern.get()))?;
        Some(self.exec_in_line(cx, regexp, subject).map(|result| result.map_or(Value::NULL, Value::from)))
    }

    fn result_array(&self, cx: &Context, pattern: &Pattern, subject: JsString, captures: Captures) -> JsResult<Object> {
        let text = |group| substring(cx, subject, captures.get(group));
        let count = captures.group_count();
        let properties =
            [Value::int(captures.whole().start as i32), subject.into(), named_values(cx, pattern, captures, text)];
        let array =
            Array::with_properties(cx, self.result_shape(cx), &properties, count as u32, |group| text(group as usize));
        if pattern.flags().contains(Flags::HAS_INDICES) {
            array.add_property(cx, cx.key("indices"), indices_array(cx, pattern, captures)?, Attributes::DEFAULT);
        }
        Ok(*array)
    }
}

/// `String.prototype.match`, if that is one plain `exec`.
#[inline(always)]
pub(crate) fn match_plainly(cx: &Context, subject: Value, pattern: Value) -> Option<JsResult<Value>> {
    let realm = cx.realm();
    let state = realm.state::<State>();
    let regexp = state.unmodified(cx, pattern).filter(|regexp| !regexp.flags().contains(Flags::GLOBAL))?;
    state.exec_plainly(cx, regexp, subject.as_string()?)
}

fn indices_array(cx: &Context, pattern: &Pattern, captures: Captures) -> JsResult<Array> {
    let indices = Array::with_capacity(cx, ElementsKind::PackedAny, captures.group_count() as u32)?;
    for group in 0..captures.group_count() {
        let pair = captures.get(group).map(|range| Array::from_slice(cx, &[range.start.into(), range.end.into()]));
        indices.push(cx, pair.map_or(Value::UNDEFINED, Value::from))?;
    }
    let groups =
        named_values(cx, pattern, captures, |group| indices.get_index(cx, group as u64).unwrap_or(Value::UNDEFINED));
    indices.add_property(cx, cx.names.groups, groups, Attributes::DEFAULT);
    Ok(indices)
}

/// The text of a group, or undefined.
#[inline]
pub(super) fn substring(cx: &Context, subject: JsString, range: Option<Range<usize>>) -> Value {
    range.map_or(Value::UNDEFINED, |range| subject.slice(cx, range.start, range.end).into())
}

/// Of the groups with this name, the one that took part in the match.
pub(super) fn participant(name: &GroupName, captures: Captures) -> Option<usize> {
    name.groups.iter().map(|&group| group as usize).find(|&group| captures.get(group).is_some())
}

/// The `groups` of a match: undefined if the pattern has no names.
#[inline]
pub(super) fn named_values(
    cx: &Context,
    pattern: &Pattern,
    captures: Captures,
    value: impl Fn(usize) -> Value,
) -> Value {
    let Some(keys) = pattern.group_keys else { return Value::UNDEFINED };
    let groups = Object::with_prototype(cx, None);
    for (key, name) in keys.iter().zip(pattern.regex.names()) {
        groups.add_property(cx, key, participant(name, captures).map_or(Value::UNDEFINED, &value), Attributes::DEFAULT);
    }
    // The names lie outside the heap, so their owner must stay in sight of the collector until here.
    keep_alive(pattern);
    groups.into()
}

/// RegExpExec: one match through whatever `exec` the object has.
pub(super) fn call_exec(cx: &Context, object: Object, subject: JsString) -> JsResult<Option<Object>> {
    cx.poll()?;
    let realm = cx.realm();
    let state = realm.state::<State>();
    if let Some(regexp) = state.unmodified(cx, object.into()) {
        return state.exec(cx, regexp, subject);
    }
    let exec = object.get(cx, cx.names.exec)?;
    if !exec.is_callable() || is_original(cx, exec, "exec") {
        return state.exec(cx, object.value().receiver::<RegExpData>(cx, "RegExp.prototype.exec")?, subject);
    }
    let result = exec.call(cx, object.into(), &[subject.into()])?;
    if result.is_null() { Ok(None) } else { result.require_object(cx, "A result of exec that is not null").map(Some) }
}

/// AdvanceStringIndex.
#[inline]
pub(super) fn next_index(subject: Chars, index: usize, unicode: bool) -> usize {
    index + 1 + usize::from(unicode && index < subject.len() && subject.code_point_at(index) > 0xFFFF)
}
