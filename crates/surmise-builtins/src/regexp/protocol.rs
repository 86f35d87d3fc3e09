//! The symbol-named methods of `RegExp.prototype`. Each converts its arguments, which can run scripts,
//! and only then asks whether the direct way is open.

use surmise_regexp::Flags;
use surmise_vm::operations::same_value;
use surmise_vm::{Array, BuiltinId, Context, JsResult, JsString, List, Object, StringBuilder, Value};

use super::exec::{call_exec, next_index};
use super::iterator;
use super::object::{allocate, read_last_index};
use super::state::State;
use crate::string::split_limit;
use crate::string::substitution::{Reference, Replacer, Template};

/// What the generic methods learn from the `flags` property.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub global: bool,
    pub unicode: bool,
}

impl Mode {
    fn from_letters(cx: &Context, letters: JsString) -> Mode {
        Mode { global: has(cx, letters, b'g'), unicode: has(cx, letters, b'u') || has(cx, letters, b'v') }
    }

    /// After an empty match, moves `lastIndex` on so that the next match differs.
    pub fn avoid_repeating(
        self,
        cx: &Context,
        regexp: Object,
        subject: JsString,
        result: Object,
    ) -> JsResult<JsString> {
        let matched = result.get_index(cx, 0)?.to_js_string(cx)?;
        if matched.is_empty() {
            let index = read_last_index(cx, regexp)? as usize;
            regexp.set(cx, cx.names.last_index, next_index(subject.chars(cx), index, self.unicode))?;
        }
        Ok(matched)
    }
}

fn has(cx: &Context, letters: JsString, letter: u8) -> bool {
    letters.chars(cx).iter().any(|unit| unit == letter.into())
}

fn flag_letters(cx: &Context, regexp: Object) -> JsResult<JsString> {
    regexp.get(cx, cx.names.flags)?.to_js_string(cx)
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.match%>
pub(crate) fn match_(cx: &Context, object: Object, subject: Value) -> JsResult<Value> {
    let (subject, realm) = (subject.to_js_string(cx)?, cx.realm());
    let state = realm.state::<State>();
    let mode = match state.unmodified(cx, object.into()) {
        Some(regexp) if regexp.flags().contains(Flags::GLOBAL) => return state.all_matches(cx, regexp, subject),
        Some(regexp) => return Ok(state.exec(cx, regexp, subject)?.map_or(Value::NULL, Value::from)),
        None => Mode::from_letters(cx, flag_letters(cx, object)?),
    };
    if !mode.global {
        return Ok(call_exec(cx, object, subject)?.map_or(Value::NULL, Value::from));
    }
    object.set(cx, cx.names.last_index, 0)?;
    let matches = Array::new(cx);
    while let Some(result) = call_exec(cx, object, subject)? {
        matches.push(cx, mode.avoid_repeating(cx, object, subject, result)?)?;
    }
    Ok(if matches.is_empty() { Value::NULL } else { matches.into() })
}

/// <https://tc39.es/ecma262/#sec-regexp-prototype-%symbol.matchall%>
pub(crate) fn match_all(cx: &Context, object: Object, subject: Value) -> JsResult<Value> {
    let (subject, realm) = (subject.to_js_string(cx)?, cx.realm());
    let state = realm.state::<State>();
    let species = object.species_constructor(cx, BuiltinId::RegExp)?;
    if let Some(regexp) = state.unmodified(cx, object.into()).filter(|_| species == cx.constructor(BuiltinId::RegExp)) {
        let (copy, flags) = (allocate(cx, regexp.pattern.get(), None), regexp.flags());
        state.set_last_index(cx, copy, state.last_index(cx, regexp)?)?;
        let mode = Mode { global: flags.contains(Flags::GLOBAL), unicode: flags.is_unicode() };
        return Ok(iterator::create(cx, copy.object(), subject, mode));
    }
    let letters = flag_letters(cx, object)?;
    let copy = species.construct(cx, &[object.into(), letters.into()], None)?;
    copy.set(cx, cx.names.last_index, read_last_index(cx, object)?)?;
    Ok(iterator::create(cx, copy, subject, Mode::from_letters(cx, letters)))
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.search%>
pub(crate) fn search(cx: &Context, object: Object, subject: Value) -> JsResult<Value> {
    let (subject, realm) = (subject.to_js_string(cx)?, cx.realm());
    let state = realm.state::<State>();
    if let Some(regexp) = state.unmodified(cx, object.into()) {
        let (pattern, mut scratch) = (regexp.pattern.get(), state.scratch.borrow_mut());
        let Some(captures) = pattern.search(cx, subject.chars(cx), 0, pattern.anchor(), &mut scratch)? else {
            return Ok(Value::int(-1));
        };
        state.last_match.record(subject, captures);
        return Ok(captures.whole().start.into());
    }
    let ensure_last_index = |wanted| {
        let current = object.get(cx, cx.names.last_index)?;
        if !same_value(cx, current, wanted) {
            object.set(cx, cx.names.last_index, wanted)?;
        }
        Ok(current)
    };
    let previous = ensure_last_index(Value::int(0))?;
    let result = call_exec(cx, object, subject)?;
    ensure_last_index(previous)?;
    result.map_or(Ok(Value::int(-1)), |result| result.get(cx, cx.names.index))
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.replace%>
pub(crate) fn replace(cx: &Context, object: Object, subject: Value, replacer: Value) -> JsResult<Value> {
    let (subject, replacer, realm) = (subject.to_js_string(cx)?, Replacer::new(cx, replacer)?, cx.realm());
    let state = realm.state::<State>();
    Ok(Value::from(match state.unmodified(cx, object.into()) {
        Some(regexp) => state.replace(cx, regexp, subject, replacer)?,
        None => replace_generically(cx, object, subject, replacer)?,
    }))
}

#[cold]
#[inline(never)]
fn replace_generically(cx: &Context, object: Object, subject: JsString, replacer: Replacer) -> JsResult<JsString> {
    let mode = Mode::from_letters(cx, flag_letters(cx, object)?);
    if mode.global {
        object.set(cx, cx.names.last_index, 0)?;
    }
    let results = List::new(cx);
    while let Some(result) = call_exec(cx, object, subject)? {
        results.push(cx, result)?;
        if !mode.global {
            break;
        }
        mode.avoid_repeating(cx, object, subject, result)?;
    }
    let (chars, mut out, mut consumed) = (subject.chars(cx), StringBuilder::new(), 0);
    for index in 0..results.len() {
        let (position, length, replacement) = replacement_for(cx, results.at(index), subject, replacer)?;
        // A custom `exec` can report matches out of order. Those are dropped.
        if position >= consumed {
            out.push_chars(chars.slice(consumed..position));
            out.push(cx, replacement);
            out.check(cx)?;
            consumed = position + length;
        }
    }
    out.push_chars(chars.slice(consumed.min(chars.len())..chars.len()));
    out.finish(cx)
}

/// The position and length that a result of `exec` claims, and the text to put there.
fn replacement_for(
    cx: &Context,
    result: Object,
    subject: JsString,
    replacer: Replacer,
) -> JsResult<(usize, usize, JsString)> {
    let group_count = result.length(cx)?.max(1);
    let matched = result.get_index(cx, 0)?.to_js_string(cx)?;
    let position = (result.get(cx, cx.names.index)?.to_integer_or_infinity(cx)? as usize).min(subject.len());
    let values = List::from_slice(cx, &[Value::from(matched)])?;
    for group in 1..group_count {
        cx.check_argument_count(group)?;
        let capture = result.get_index(cx, group)?;
        values.push(cx, if capture.is_undefined() { capture } else { capture.to_js_string(cx)?.into() })?;
    }
    let groups = result.get(cx, cx.names.groups)?.defined();
    let replacement = match replacer {
        Replacer::Function(function) => {
            values.extend(cx, &[position.into(), subject.into()])?;
            values.extend(cx, groups.as_slice())?;
            values.with_items(|values| function.call(cx, Value::UNDEFINED, values))?.to_js_string(cx)?
        }
        Replacer::Template(text) => {
            let groups = groups.map(|groups| groups.to_object(cx)).transpose()?;
            let (mut out, whole) = (StringBuilder::new(), position..subject.len().min(position + matched.len()));
            let template = Template::parse(cx, text.chars(cx), values.len(), groups.is_some())?;
            template.expand(cx, &mut out, subject.chars(cx), whole, |out, reference| {
                let value = match reference {
                    Reference::Number(group) => values.at(group),
                    Reference::Name(name) => {
                        groups.map_or(Ok(Value::UNDEFINED), |it| it.get(cx, cx.key_from_chars(name)))?
                    }
                };
                if !value.is_undefined() {
                    out.push(cx, value.to_js_string(cx)?);
                }
                Ok(())
            })?;
            out.finish(cx)?
        }
    };
    Ok((position, matched.len(), replacement))
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.split%>
pub(crate) fn split(cx: &Context, object: Object, subject: Value, limit: Value) -> JsResult<Value> {
    let (subject, realm) = (subject.to_js_string(cx)?, cx.realm());
    let state = realm.state::<State>();
    let species = object.species_constructor(cx, BuiltinId::RegExp)?;
    if let Some(regexp) = state.unmodified(cx, object.into())
        && species == cx.constructor(BuiltinId::RegExp)
        && !limit.is_object()
    {
        return Ok(state.split(cx, regexp.pattern.get(), subject, split_limit(cx, limit)?)?.into());
    }
    let letters = flag_letters(cx, object)?;
    let sticky = if has(cx, letters, b'y') { letters } else { letters.concat(cx, cx.string("y"))? };
    let splitter = species.construct(cx, &[object.into(), sticky.into()], None)?;
    Ok(split_generically(cx, splitter, subject, Mode::from_letters(cx, letters), split_limit(cx, limit)?)?.into())
}

fn split_generically(cx: &Context, splitter: Object, subject: JsString, mode: Mode, limit: u32) -> JsResult<Array> {
    let parts = Array::new(cx);
    if limit == 0 || subject.is_empty() && call_exec(cx, splitter, subject)?.is_some() {
        return Ok(parts);
    }
    let (mut part_start, mut at) = (0, 0);
    while at < subject.len() {
        splitter.set(cx, cx.names.last_index, at)?;
        let result = call_exec(cx, splitter, subject)?;
        let end =
            if result.is_some() { subject.len().min(read_last_index(cx, splitter)? as usize) } else { part_start };
        let Some(result) = result.filter(|_| end != part_start) else {
            at = next_index(subject.chars(cx), at, mode.unicode);
            continue;
        };
        parts.push(cx, subject.slice(cx, part_start, at))?;
        if parts.len() < limit {
            for group in (1..result.length(cx)?).take((limit - parts.len()) as usize) {
                cx.poll()?;
                parts.push(cx, result.get_index(cx, group)?)?;
            }
        }
        if parts.len() == limit {
            return Ok(parts);
        }
        (part_start, at) = (end, end);
    }
    parts.push(cx, subject.slice(cx, part_start, subject.len()))?;
    Ok(parts)
}
