//! `toLocaleLowerCase` and `toLocaleUpperCase`.

use icu_casemap::CaseMapperBorrowed;
use icu_locale::LanguageIdentifier;
use surmise_builtins::string::{this_string, to_lower_case, to_upper_case};
use surmise_vm::{Args, Context, JsResult, JsString, StringBuilder, Value};

use crate::locale::first_language;

/// A long text is mapped in pieces, with a poll after each. No rule looks across a space.
const PIECE_BYTES: usize = 1 << 12;
/// A word that is longer than this is cut anywhere.
const MAX_PIECE_BYTES: usize = 1 << 18;

pub fn to_locale_lower_case(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    match special_language(cx, args)? {
        Some(language) => {
            map(cx, text, &|piece| CaseMapperBorrowed::new().lowercase_to_string(piece, &language).into())
        }
        None => to_lower_case(cx, text.into(), args),
    }
}

pub fn to_locale_upper_case(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    match special_language(cx, args)? {
        Some(language) => {
            map(cx, text, &|piece| CaseMapperBorrowed::new().uppercase_to_string(piece, &language).into())
        }
        None => to_upper_case(cx, text.into(), args),
    }
}

/// The language, if it has rules of its own.
fn special_language(cx: &Context, args: &Args) -> JsResult<Option<LanguageIdentifier>> {
    let language =
        Some(first_language(cx, args.get(0))?).filter(|language| ["az", "el", "lt", "tr"].contains(language));
    Ok(language.and_then(|language| language.parse().ok()))
}

fn map(cx: &Context, text: JsString, convert: &dyn Fn(&str) -> String) -> JsResult<Value> {
    let (mut out, mut piece) = (StringBuilder::with_capacity(text.len()), String::new());
    let flush = |out: &mut StringBuilder, piece: &mut String| {
        out.push_str(&convert(piece));
        piece.clear();
        out.check(cx)?;
        cx.poll()
    };
    for decoded in char::decode_utf16(text.chars(cx).iter()) {
        match decoded {
            Ok(c) => {
                piece.push(c);
                if piece.len() >= MAX_PIECE_BYTES || piece.len() >= PIECE_BYTES && c.is_whitespace() {
                    flush(&mut out, &mut piece)?;
                }
            }
            Err(lone) => {
                flush(&mut out, &mut piece)?;
                out.push_unit(lone.unpaired_surrogate());
            }
        }
    }
    flush(&mut out, &mut piece)?;
    Ok(out.finish(cx)?.into())
}
