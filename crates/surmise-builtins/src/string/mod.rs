//! `String`.

mod collation;
mod constructor;
mod extract;
mod find;
mod html;
mod iterator;
mod patterns;
mod search;
pub(crate) mod substitution;
mod unicode;

use surmise_vm::member::{alias, builtin, method};
use surmise_vm::{
    Args, Builtin, BuiltinId, Chars, Context, Intrinsic, JsResult, JsString, Member, StringWrapper, Value,
};

pub(crate) use find::find_byte;
pub(crate) use patterns::split_limit;
pub use unicode::{to_lower_case, to_upper_case};

static STRING: Builtin = Builtin {
    statics: constructor::STATICS,
    members: MEMBERS,
    ..Builtin::class(BuiltinId::String, "String", 1, constructor::construct).fast(surmise_vm::leaf_if!(Allocates, |_, _, [value, ..]| !value.is_object() && !value.is_undefined(), constructor::construct => String))
};

pub static BUILTINS: &[&Builtin] = &[&STRING, &iterator::ITERATOR];
pub static GLOBALS: &[Member] = &[builtin("String", BuiltinId::String)];

/// A row for a method that is a leaf whenever it has no object to convert.
macro_rules! leaf_method {
    ($name:literal, $length:literal, $function:expr => $result:ident) => {
        method($name, $length, $function).fast(surmise_vm::leaf_if!(Allocates, is_plain_call, $function => $result))
    };
}

#[inline(always)]
fn is_plain_call(_: &Context, this: Value, [first, second, _]: [Value; 3]) -> bool {
    this.is_string() && !first.is_object() && !second.is_object()
}

static MEMBERS: &[Member] = &[
    leaf_method!("at", 1, extract::at => Any),
    leaf_method!("charAt", 1, extract::char_at => String).intrinsic(Intrinsic::StringCharAt),
    method("charCodeAt", 1, extract::char_code_at).intrinsic(Intrinsic::StringCharCodeAt),
    leaf_method!("codePointAt", 1, extract::code_point_at => Any).intrinsic(Intrinsic::StringCodePointAt),
    method("concat", 1, extract::concat),
    leaf_method!("endsWith", 1, search::ends_with => Boolean).intrinsic(Intrinsic::StringEndsWith),
    leaf_method!("includes", 1, search::includes => Boolean),
    leaf_method!("indexOf", 1, search::index_of => Int32),
    method("isWellFormed", 0, unicode::is_well_formed),
    leaf_method!("lastIndexOf", 1, search::last_index_of => Int32),
    method("localeCompare", 1, collation::locale_compare),
    method("match", 1, patterns::match_).fast(patterns::MATCH),
    method("matchAll", 1, patterns::match_all),
    method("normalize", 0, unicode::normalize),
    leaf_method!("padEnd", 1, extract::pad::<false> => String),
    leaf_method!("padStart", 1, extract::pad::<true> => String),
    leaf_method!("repeat", 1, extract::repeat => String),
    method("replace", 2, patterns::replace),
    method("replaceAll", 2, patterns::replace_all),
    method("search", 1, patterns::search),
    leaf_method!("slice", 2, extract::slice => String),
    method("split", 2, patterns::split),
    leaf_method!("startsWith", 1, search::starts_with => Boolean).intrinsic(Intrinsic::StringStartsWith),
    leaf_method!("substr", 2, extract::substr => String),
    leaf_method!("substring", 2, extract::substring => String),
    method("toLocaleLowerCase", 0, |cx, this, args| unicode::in_english(cx, this, args, to_lower_case)),
    method("toLocaleUpperCase", 0, |cx, this, args| unicode::in_english(cx, this, args, to_upper_case)),
    leaf_method!("toLowerCase", 0, unicode::to_lower_case => String),
    method("toString", 0, value_of),
    leaf_method!("toUpperCase", 0, unicode::to_upper_case => String),
    method("toWellFormed", 0, unicode::to_well_formed),
    leaf_method!("trim", 0, extract::trim::<true, true> => String),
    leaf_method!("trimEnd", 0, extract::trim::<false, true> => String),
    leaf_method!("trimStart", 0, extract::trim::<true, false> => String),
    alias("trimLeft", "trimStart"),
    alias("trimRight", "trimEnd"),
    method("valueOf", 0, value_of),
    method("anchor", 1, |cx, this, args| html::element(cx, this, args, "a", Some("name"))),
    method("big", 0, |cx, this, args| html::element(cx, this, args, "big", None)),
    method("blink", 0, |cx, this, args| html::element(cx, this, args, "blink", None)),
    method("bold", 0, |cx, this, args| html::element(cx, this, args, "b", None)),
    method("fixed", 0, |cx, this, args| html::element(cx, this, args, "tt", None)),
    method("fontcolor", 1, |cx, this, args| html::element(cx, this, args, "font", Some("color"))),
    method("fontsize", 1, |cx, this, args| html::element(cx, this, args, "font", Some("size"))),
    method("italics", 0, |cx, this, args| html::element(cx, this, args, "i", None)),
    method("link", 1, |cx, this, args| html::element(cx, this, args, "a", Some("href"))),
    method("small", 0, |cx, this, args| html::element(cx, this, args, "small", None)),
    method("strike", 0, |cx, this, args| html::element(cx, this, args, "strike", None)),
    method("sub", 0, |cx, this, args| html::element(cx, this, args, "sub", None)),
    method("sup", 0, |cx, this, args| html::element(cx, this, args, "sup", None)),
    method("@@iterator", 0, iterator::create),
];

fn value_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this.as_string().or_else(|| Some(this.downcast::<StringWrapper>()?.0));
    text.map(Value::from).ok_or_else(|| cx.incompatible_receiver(&method_name(args), this))
}

fn method_name(args: &Args) -> String {
    format!("String.prototype.{}", args.callee.method.name)
}

#[inline]
fn require_receiver(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    if this.is_nullish() {
        return Err(cx.type_error(format!("{} called on null or undefined", method_name(args))));
    }
    Ok(this)
}

/// The receiver of a generic method, as a string.
#[inline(always)]
pub fn this_string(cx: &Context, this: Value, args: &Args) -> JsResult<JsString> {
    #[cold]
    fn convert(cx: &Context, this: Value, args: &Args) -> JsResult<JsString> {
        require_receiver(cx, this, args)?.to_js_string(cx)
    }
    this.as_string().map_or_else(|| convert(cx, this, args), Ok)
}

/// ToIntegerOrInfinity, with the infinities and other huge values saturated.
#[inline(always)]
fn integer(cx: &Context, value: Value) -> JsResult<i64> {
    match value.as_int() {
        Some(int) => Ok(int.into()),
        None => Ok(value.to_integer_or_infinity(cx)? as i64),
    }
}

/// An argument clamped to `0..=length`; `default` for undefined.
#[inline(always)]
fn position(cx: &Context, value: Value, length: usize, default: usize) -> JsResult<usize> {
    if value.is_undefined() { Ok(default) } else { Ok(integer(cx, value)?.clamp(0, length as i64) as usize) }
}

/// One flat string from several runs, with no buffer in between.
fn join(cx: &Context, parts: &[Chars]) -> JsResult<JsString> {
    fn fill<C: surmise_vm::string::Unit>(parts: &[Chars], mut out: &mut [C]) {
        for part in parts {
            let (head, rest) = out.split_at_mut(part.len());
            part.copy_to(head);
            out = rest;
        }
    }
    let length = parts.iter().map(|part| part.len()).sum();
    JsString::check_length(cx, length)?;
    Ok(if length == 0 {
        cx.empty_string()
    } else if parts.iter().all(|part| matches!(part, Chars::Latin1(_))) {
        JsString::build(cx, length, |out| fill::<u8>(parts, out))
    } else {
        cx.check_allocation(2 * length)?;
        JsString::build(cx, length, |out| fill::<u16>(parts, out))
    })
}
