//! What the locale methods do without `Intl`, which replaces them. They know American English with the default options,
//! and refuse to guess at anything else.

use surmise_vm::{Args, BuiltinId, Context, JsResult, Throw, Value};

/// `what` is the subject of the message.
#[cold]
pub fn needs_intl(cx: &Context, what: &str) -> Throw {
    cx.range_error(format!("{what} needs Surmise's `intl` feature"))
}

pub fn is_american_english(tag: &str) -> bool {
    tag.eq_ignore_ascii_case("en") || tag.eq_ignore_ascii_case("en-US")
}

/// Only the first locale of a list counts, since it is supported.
pub(crate) fn check_locales(cx: &Context, locales: Value) -> JsResult<()> {
    let first = match locales.defined() {
        Some(list) if !list.is_string() => list.to_object(cx)?.get_index(cx, 0)?,
        _ => locales,
    };
    match first.as_string() {
        Some(tag) if tag.len() <= "en-US".len() && is_american_english(&tag.to_rust(cx)) => Ok(()),
        None if first.is_undefined() => Ok(()),
        _ => Err(needs_intl(cx, &format!("The locale {}", first.describe(cx)))),
    }
}

fn check_options(cx: &Context, options: Value) -> JsResult<()> {
    let Some(options) = options.defined().map(|options| options.to_object(cx)).transpose()? else { return Ok(()) };
    let mut holder = Some(options);
    while let Some(object) = holder.filter(|&object| object != cx.prototype(BuiltinId::Object)) {
        for key in object.own_keys(cx)?.iter() {
            cx.poll()?;
            let value = options.get(cx, key)?;
            if !key.is_symbol() && !value.is_undefined() && !value.is_callable() {
                return Err(needs_intl(cx, &format!("The option {}", key.display(cx))));
            }
        }
        cx.poll()?;
        holder = object.get_prototype(cx)?;
    }
    Ok(())
}

/// The locales are the argument at `index`, and the options follow them.
pub(crate) fn check_arguments(cx: &Context, args: &Args, index: usize) -> JsResult<()> {
    check_locales(cx, args.get(index))?;
    check_options(cx, args.get(index + 1))
}

/// A decimal number with commas between its thousands.
pub(crate) fn grouped(cx: &Context, number: &str) -> JsResult<Value> {
    let end = number.find('.').unwrap_or(number.len());
    cx.check_allocation(2 * number.len())?;
    let mut text = String::new();
    for (index, c) in number.char_indices() {
        text.push(c);
        if c.is_ascii_digit() && index + 1 < end && (end - index - 1).is_multiple_of(3) {
            text.push(',');
        }
    }
    Ok(cx.string(&text).into())
}
