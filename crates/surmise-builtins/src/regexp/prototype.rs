//! `RegExp.prototype`.

use surmise_regexp::Flags;
use surmise_vm::member::{getter, method};
use surmise_vm::{Args, BuiltinId, Context, Form, JsResult, Member, Object, StringBuilder, Value, leaf};

use super::exec::call_exec;
use super::state::State;
use super::{RegExp, RegExpData, constructor, protocol};

/// An array, not a slice: originals are recognized by their address, and only a static itself has a unique one.
pub(super) static MEMBERS: [Member; 19] = [
    method("exec", 1, exec).fast(EXEC),
    getter("get dotAll", flag::<{ Flags::DOT_ALL.bits() }>),
    getter("get flags", flags),
    getter("get global", flag::<{ Flags::GLOBAL.bits() }>),
    getter("get hasIndices", flag::<{ Flags::HAS_INDICES.bits() }>),
    getter("get ignoreCase", flag::<{ Flags::IGNORE_CASE.bits() }>),
    getter("get multiline", flag::<{ Flags::MULTILINE.bits() }>),
    getter("get source", source),
    getter("get sticky", flag::<{ Flags::STICKY.bits() }>),
    getter("get unicode", flag::<{ Flags::UNICODE.bits() }>),
    getter("get unicodeSets", flag::<{ Flags::UNICODE_SETS.bits() }>),
    method("compile", 2, compile),
    method("toString", 0, to_string),
    method("test", 1, test).fast(TEST),
    method("@@match", 1, |cx, this, args| protocol::match_(cx, receiver(cx, this, args)?, args.get(0))),
    method("@@matchAll", 1, |cx, this, args| protocol::match_all(cx, receiver(cx, this, args)?, args.get(0))),
    method("@@replace", 2, |cx, this, args| protocol::replace(cx, receiver(cx, this, args)?, args.get(0), args.get(1))),
    method("@@search", 1, |cx, this, args| protocol::search(cx, receiver(cx, this, args)?, args.get(0))),
    method("@@split", 2, |cx, this, args| protocol::split(cx, receiver(cx, this, args)?, args.get(0), args.get(1))),
];

/// The property for each bit of [`Flags`].
const FLAG_NAMES: [&str; 8] =
    ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];

/// The properties whose lookup is skipped for an unmodified regular expression.
pub(super) fn skipped_lookups() -> impl Iterator<Item = &'static str> {
    ["exec", "flags", "@@match", "@@matchAll", "@@replace", "@@search", "@@split"].into_iter().chain(FLAG_NAMES)
}

#[cold]
fn wrong_receiver(cx: &Context, this: Value, args: &Args) -> surmise_vm::Throw {
    let name = args.callee.method.name.trim_start_matches("get ");
    cx.incompatible_receiver(&format!("RegExp.prototype.{name}"), this)
}

#[inline]
fn receiver(cx: &Context, this: Value, args: &Args) -> JsResult<Object> {
    this.as_object().ok_or_else(|| wrong_receiver(cx, this, args))
}

/// The receiver of a getter, which may also be the prototype itself.
fn regexp_or_prototype(cx: &Context, this: Value, args: &Args) -> JsResult<Option<RegExp>> {
    let regexp = this.downcast();
    if regexp.is_none() && this != cx.prototype(BuiltinId::RegExp).value() {
        return Err(wrong_receiver(cx, this, args));
    }
    Ok(regexp)
}

fn exec(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let regexp = this.downcast().ok_or_else(|| wrong_receiver(cx, this, args))?;
    let subject = args.get(0).to_js_string(cx)?;
    Ok(cx.realm().state::<State>().exec(cx, regexp, subject)?.map_or(Value::NULL, Value::from))
}

fn test(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, subject, realm) = (receiver(cx, this, args)?, args.get(0).to_js_string(cx)?, cx.realm());
    let state = realm.state::<State>();
    Ok(Value::from(match state.unmodified(cx, this) {
        Some(regexp) => state.match_once(cx, regexp, subject, |_, _| Ok(()))?.is_some(),
        None => call_exec(cx, object, subject)?.is_some(),
    }))
}

const EXEC: Form = leaf!(WritesLastIndex, |cx, this, subject| -> Option<JsResult<Value>> {
    cx.realm().state::<State>().exec_plainly(cx, this.downcast()?, subject.as_string()?)
});

const TEST: Form = leaf!(WritesLastIndex, |cx, this, subject| -> Option<JsResult<bool>> {
    let realm = cx.realm();
    let state = realm.state::<State>();
    let found = state.match_once(cx, state.unmodified(cx, this)?, subject.as_string()?, |_, _| Ok(()));
    Some(found.map(|found| found.is_some()))
});

fn flag<const BIT: u8>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(regexp_or_prototype(cx, this, args)?
        .map_or(Value::UNDEFINED, |regexp| (regexp.flags().bits() & BIT != 0).into()))
}

fn flags(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let object = receiver(cx, this, args)?;
    let mut flags = Flags::empty();
    if let Some(regexp) = cx.realm().state::<State>().unmodified(cx, this) {
        flags = regexp.flags();
    } else {
        for (flag, name) in Flags::all().iter().zip(FLAG_NAMES) {
            flags.set(flag, object.get(cx, cx.key(name))?.to_boolean());
        }
    }
    Ok(cx.string(&flags.to_string()).into())
}

/// The pattern, escaped so that it would read the same between slashes.
fn source(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let source = regexp_or_prototype(cx, this, args)?.map(|regexp| regexp.source()).filter(|source| !source.is_empty());
    let Some(source) = source else { return Ok(cx.intern("(?:)").into()) };
    let escape_of = |unit| match unit {
        0xA => Some("n"),
        0xD => Some("r"),
        0x2F => Some("/"),
        0x2028 => Some("u2028"),
        0x2029 => Some("u2029"),
        _ => None,
    };
    if source.chars(cx).iter().all(|unit| escape_of(unit).is_none()) {
        return Ok(source.into());
    }
    let (mut out, mut escaped, mut in_class) = (StringBuilder::with_capacity(source.len()), false, false);
    for unit in source.chars(cx).iter() {
        let is = |byte: u8| unit == byte.into();
        match escape_of(unit).filter(|_| !(in_class && is(b'/'))) {
            Some(escape) => {
                out.push_str(if escaped { "" } else { "\\" });
                out.push_str(escape);
            }
            None => out.push_unit(unit),
        }
        if !escaped && (is(b'[') || is(b']')) {
            in_class = is(b'[');
        }
        escaped = !escaped && is(b'\\');
    }
    Ok(out.finish(cx)?.into())
}

fn to_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (object, mut out) = (receiver(cx, this, args)?, StringBuilder::new());
    for key in [cx.key("source"), cx.names.flags] {
        out.push_str("/");
        out.push(cx, object.get(cx, key)?.to_js_string(cx)?);
    }
    Ok(out.finish(cx)?.into())
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype.compile>
fn compile(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let regexp = this.downcast::<RegExpData>().filter(|regexp| regexp.origin == Some(cx.realm()));
    let regexp = regexp.ok_or_else(|| wrong_receiver(cx, this, args))?;
    let pattern = match args.get(0).downcast::<RegExpData>() {
        Some(model) if args.get(1).is_undefined() => model.pattern.get(),
        Some(_) => return Err(cx.type_error("Cannot supply flags when compiling one RegExp from another")),
        None => constructor::compile(cx, args.get(0), args.get(1))?,
    };
    regexp.pattern.set(cx, regexp, pattern);
    regexp.object().set(cx, cx.names.last_index, 0)?;
    Ok(this)
}
