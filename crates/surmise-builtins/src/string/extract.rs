//! Methods that take strings apart by position, or put them together.

use surmise_vm::string::{Unit, is_whitespace};
use surmise_vm::{Args, Chars, Context, JsResult, JsString, Value};

use super::{integer, position, this_string};

/// The receiver's characters and the index in the first argument, if that is within them.
#[inline(always)]
fn indexed<'a>(cx: &'a Context, this: Value, args: &Args) -> JsResult<Option<(Chars<'a>, usize)>> {
    let text = this_string(cx, this, args)?;
    let index = usize::try_from(integer(cx, args.get(0))?).ok().filter(|&index| index < text.len());
    Ok(index.map(|index| (text.chars(cx), index)))
}

pub(super) fn char_at(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let character = indexed(cx, this, args)?.map(|(chars, index)| JsString::from_code_unit(cx, chars.at(index)));
    Ok(character.unwrap_or(cx.empty_string()).into())
}

pub(super) fn char_code_at(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(indexed(cx, this, args)?.map_or(Value::NAN, |(chars, index)| chars.at(index).into()))
}

pub(super) fn code_point_at(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(indexed(cx, this, args)?.map_or(Value::UNDEFINED, |(chars, index)| chars.code_point_at(index).into()))
}

#[inline]
pub(super) fn at(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (text, relative) = (this_string(cx, this, args)?, integer(cx, args.get(0))?);
    let index = if relative < 0 { relative + text.len() as i64 } else { relative };
    let unit = usize::try_from(index).ok().and_then(|index| text.chars(cx).get(index));
    Ok(unit.map_or(Value::UNDEFINED, |unit| JsString::from_code_unit(cx, unit).into()))
}

#[inline]
pub(super) fn slice(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    let length = text.len() as u64;
    let (start, end) =
        (args.get(0).to_relative_index(cx, length, 0)?, args.get(1).to_relative_index(cx, length, length)?);
    Ok(text.slice(cx, start as usize, end.max(start) as usize).into())
}

#[inline]
pub(super) fn substring(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    let (start, end) = (position(cx, args.get(0), text.len(), 0)?, position(cx, args.get(1), text.len(), text.len())?);
    Ok(text.slice(cx, start.min(end), start.max(end)).into())
}

#[inline]
pub(super) fn substr(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    let start = args.get(0).to_relative_index(cx, text.len() as u64, 0)? as usize;
    let rest = text.len() - start;
    Ok(text.slice(cx, start, start + position(cx, args.get(1), rest, rest)?).into())
}

#[inline]
pub(super) fn trim<const START: bool, const END: bool>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    let (chars, mut start, mut end) = (text.chars(cx), 0, text.len());
    while START && start < end && is_whitespace(chars.at(start)) {
        start += 1;
    }
    while END && start < end && is_whitespace(chars.at(end - 1)) {
        end -= 1;
    }
    Ok(text.slice(cx, start, end).into())
}

pub(super) fn concat(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let first = this_string(cx, this, args)?;
    Ok(args.rest(0).iter().try_fold(first, |text, next| text.concat(cx, next.to_js_string(cx)?))?.into())
}

pub(super) fn repeat(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (text, count) = (this_string(cx, this, args)?, args.get(0).to_integer_or_infinity(cx)?);
    if count < 0.0 || count.is_infinite() {
        return Err(cx.range_error(format!("Invalid count value: {}", Value::number(count).describe(cx))));
    }
    Ok(cycle(cx, text, text.len().saturating_mul(count as usize))?.into())
}

pub(super) fn pad<const AT_START: bool>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    let missing = (args.get(0).to_length(cx)? as usize).saturating_sub(text.len());
    if missing == 0 {
        return Ok(text.into());
    }
    let filler = args.get(1).defined().map_or_else(|| Ok(cx.string(" ")), |filler| filler.to_js_string(cx))?;
    let padding = cycle(cx, filler, missing)?;
    Ok(if AT_START { padding.concat(cx, text) } else { text.concat(cx, padding) }?.into())
}

/// `text` over and over, cut off at `length`. An empty text stays empty.
fn cycle(cx: &Context, text: JsString, length: usize) -> JsResult<JsString> {
    /// Bounds the work between two polls.
    const MAX_COPY: usize = 1 << 20;
    fn build<C: Unit>(cx: &Context, chars: Chars, length: usize) -> JsResult<JsString> {
        JsString::check_length(cx, length)?;
        cx.check_allocation(length * size_of::<C>())?;
        let text = JsString::build(cx, length, |out: &mut [C]| {
            let mut filled = chars.len();
            chars.copy_to(&mut out[..filled]);
            while filled < length && cx.poll().is_ok() {
                let from = if filled < MAX_COPY { 0 } else { filled % chars.len() };
                let count = (filled - from).min(length - filled).min(MAX_COPY);
                out.copy_within(from..from + count, filled);
                filled += count;
            }
        });
        cx.poll().map(|()| text)
    }
    if length <= text.len() || text.is_empty() {
        return Ok(text.slice(cx, 0, length.min(text.len())));
    }
    match text.chars(cx) {
        chars @ Chars::Latin1(_) => build::<u8>(cx, chars, length),
        chars @ Chars::Wide(_) => build::<u16>(cx, chars, length),
    }
}
