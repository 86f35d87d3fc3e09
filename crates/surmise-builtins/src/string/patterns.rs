//! Methods that take a pattern: a string, or an object to which they hand the work.

use std::ops::Range;

use surmise_regexp::Flags;
use surmise_vm::{
    Args, Array, Context, ElementsKind, Form, JsResult, JsString, Key, Object, StringBuilder, Value, leaf,
};

use super::find::find;
use super::substitution::{Replacer, Template, splice};
use super::{method_name, require_receiver};
use crate::regexp::{self, RegExpData, is_regexp, is_unmodified};

/// Calls the method `key` of the first argument, if it has one, with the receiver and the
/// `N - 1` arguments that follow. `original` is that method of an unmodified regular expression.
#[inline(always)]
fn delegate<const N: usize>(
    cx: &Context,
    this: Value,
    args: &Args,
    key: Key,
    original: impl FnOnce(Object) -> JsResult<Value>,
) -> JsResult<Option<Value>> {
    require_receiver(cx, this, args)?;
    let Some(pattern) = args.get(0).as_object() else { return Ok(None) };
    if is_unmodified(cx, pattern.into()) {
        return original(pattern).map(Some);
    }
    let arguments = &[this, args.get(1)][..N];
    pattern.value().get_method(cx, key)?.map(|method| method.call(cx, pattern.into(), arguments)).transpose()
}

/// For the methods that turn any other argument into a regular expression with these flags.
#[inline(always)]
fn delegate_or_compile(
    cx: &Context,
    this: Value,
    args: &Args,
    key: Key,
    original: fn(&Context, Object, Value) -> JsResult<Value>,
    flags: &str,
) -> JsResult<Value> {
    if let Some(result) = delegate::<1>(cx, this, args, key, |regexp| original(cx, regexp, this))? {
        return Ok(result);
    }
    let text = this.to_js_string(cx)?;
    regexp::create(cx, args.get(0), cx.string(flags).into())?.value().invoke(cx, key, &[text.into()])
}

fn require_global_if_regexp(cx: &Context, this: Value, args: &Args) -> JsResult<()> {
    require_receiver(cx, this, args)?;
    let Some(pattern) = args.get(0).as_object() else { return Ok(()) };
    let is_allowed = match pattern.downcast::<RegExpData>() {
        Some(regexp) if is_unmodified(cx, pattern.into()) => regexp.flags().contains(Flags::GLOBAL),
        _ if is_regexp(cx, pattern.into())? => {
            let letters = pattern.get(cx, cx.names.flags)?.require_object_coercible(cx)?.to_js_string(cx)?;
            letters.chars(cx).iter().any(|unit| unit == b'g'.into())
        }
        _ => true,
    };
    if is_allowed {
        Ok(())
    } else {
        Err(cx.type_error(format!("{} called with a non-global RegExp argument", method_name(args))))
    }
}

pub(super) fn match_(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    delegate_or_compile(cx, this, args, cx.symbols.match_, regexp::match_, "")
}

pub(super) const MATCH: Form =
    leaf!(WritesLastIndex, |cx, this, pattern| -> Option<JsResult<Value>> { regexp::match_plainly(cx, this, pattern) });

pub(super) fn match_all(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    require_global_if_regexp(cx, this, args)?;
    delegate_or_compile(cx, this, args, cx.symbols.match_all, regexp::match_all, "g")
}

pub(super) fn search(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    delegate_or_compile(cx, this, args, cx.symbols.search, regexp::search, "")
}

pub(super) fn replace(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    match regexp::replace_plainly(cx, this, args.get(0), args.get(1)) {
        Some(result) => result.map(Value::from),
        None => replace_occurrences(cx, this, args, false),
    }
}

pub(super) fn replace_all(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    require_global_if_regexp(cx, this, args)?;
    replace_occurrences(cx, this, args, true)
}

fn replace_occurrences(cx: &Context, this: Value, args: &Args, all: bool) -> JsResult<Value> {
    let original = |regexp| regexp::replace(cx, regexp, this, args.get(1));
    if let Some(result) = delegate::<2>(cx, this, args, cx.symbols.replace, original)? {
        return Ok(result);
    }
    let (text, needle, replacer) =
        (this.to_js_string(cx)?, args.get(0).to_js_string(cx)?, Replacer::new(cx, args.get(1))?);
    let (chars, sought) = (text.chars(cx), needle.chars(cx));
    let occurrence = |from| JsResult::Ok(find(cx, chars, sought, from)?.map(|start| start..start + sought.len()));
    let Some(first) = occurrence(0)? else { return Ok(text.into()) };
    let call = |function: Object, start: usize| {
        function.call(cx, Value::UNDEFINED, &[needle.into(), start.into(), text.into()])?.to_js_string(cx)
    };
    let rebuild = |append: &dyn Fn(&mut StringBuilder, Range<usize>) -> JsResult<()>| {
        let (mut out, mut copied, mut next) = (StringBuilder::with_capacity(chars.len() + 32), 0, Some(first.clone()));
        while let Some(range) = next {
            out.push_chars(chars.slice(copied..range.start));
            copied = range.end;
            next = if all { occurrence(range.end.max(range.start + 1))? } else { None };
            append(&mut out, range)?;
            cx.poll()?;
        }
        out.push_chars(chars.slice(copied..chars.len()));
        out.finish(cx)
    };
    Ok(Value::from(match replacer {
        Replacer::Function(function) if !all => splice(cx, text, first.clone(), call(function, first.start)?)?,
        Replacer::Function(function) => rebuild(&|out, range| {
            out.push(cx, call(function, range.start)?);
            out.check(cx)
        })?,
        Replacer::Template(replacement) if !all && Template::is_literal(replacement.chars(cx)) => {
            splice(cx, text, first, replacement)?
        }
        Replacer::Template(replacement) => {
            let template = Template::parse(cx, replacement.chars(cx), 1, false)?;
            rebuild(&|out, range| {
                template.expand(cx, out, chars, range, |out, _| {
                    out.push_chars(sought);
                    Ok(())
                })
            })?
        }
    }))
}

/// The second argument of `split`.
pub(crate) fn split_limit(cx: &Context, limit: Value) -> JsResult<u32> {
    limit.defined().map_or(Ok(u32::MAX), |limit| limit.to_uint32(cx))
}

pub(super) fn split(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let original = |regexp| regexp::split(cx, regexp, this, args.get(1));
    if let Some(result) = delegate::<2>(cx, this, args, cx.symbols.split, original)? {
        return Ok(result);
    }
    let (text, limit) = (this.to_js_string(cx)?, split_limit(cx, args.get(1))?);
    let separator = args.get(0).defined().map(|separator| separator.to_js_string(cx)).transpose()?;
    let (chars, separator) = (text.chars(cx), separator.map(|separator| separator.chars(cx)));
    if separator.is_some_and(|separator| separator.is_empty()) {
        let count = limit.min(chars.len() as u32);
        let parts = Array::with_capacity(cx, ElementsKind::PackedAny, count)?;
        for unit in chars.iter().take(count as usize) {
            parts.push(cx, JsString::from_code_unit(cx, unit))?;
            cx.poll()?;
        }
        return Ok(parts.into());
    }
    let (parts, mut start) = (Array::with_capacity(cx, ElementsKind::PackedAny, 4)?, 0);
    while parts.len() < limit {
        let found = match separator {
            Some(separator) => find(cx, chars, separator, start)?.map(|end| (end, separator.len())),
            None => None,
        };
        parts.push(cx, text.slice(cx, start, found.map_or(chars.len(), |(end, _)| end)))?;
        let Some((end, length)) = found else { break };
        start = end + length;
        cx.poll()?;
    }
    Ok(parts.into())
}
