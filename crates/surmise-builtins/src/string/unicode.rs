//! Case mapping, normalization, well-formedness and collation. There is one locale, the root.

use std::cmp::Ordering;

use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use surmise_vm::{Args, Chars, Context, JsResult, JsString, StringBuilder, Value};

use super::this_string;

fn as_ascii(chars: Chars<'_>) -> Option<&[u8]> {
    match chars {
        Chars::Latin1(bytes) if bytes.is_ascii() => Some(bytes),
        _ => None,
    }
}

/// Applies `transform` to each run between lone surrogates, which stay as they are.
fn map_runs(cx: &Context, text: JsString, transform: impl Fn(&str) -> String) -> JsResult<Value> {
    // The run and its image are held as UTF-8, outside the heap.
    cx.check_allocation(text.len() * 4)?;
    let (mut out, mut run) = (StringBuilder::with_capacity(text.len()), String::with_capacity(text.len()));
    for decoded in char::decode_utf16(text.chars(cx).iter()) {
        match decoded {
            Ok(c) => run.push(c),
            Err(lone) => {
                out.push_str(&transform(&run));
                out.push_unit(lone.unpaired_surrogate());
                run.clear();
            }
        }
    }
    out.push_str(&transform(&run));
    Ok(out.finish(cx)?.into())
}

#[inline(always)]
fn map_case(cx: &Context, text: JsString, ascii: impl Fn(&u8) -> u8, general: fn(&str) -> String) -> JsResult<Value> {
    let Some(bytes) = as_ascii(text.chars(cx)) else { return map_runs(cx, text, general) };
    Ok(Value::from(match bytes {
        _ if bytes.iter().all(|byte| ascii(byte) == *byte) => text,
        [only] => JsString::from_code_unit(cx, ascii(only).into()),
        _ => JsString::build(cx, bytes.len(), |out| out.iter_mut().zip(bytes).for_each(|(to, from)| *to = ascii(from))),
    }))
}

pub(super) fn to_lower_case(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    map_case(cx, this_string(cx, this, args)?, u8::to_ascii_lowercase, str::to_lowercase)
}

pub(super) fn to_upper_case(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    map_case(cx, this_string(cx, this, args)?, u8::to_ascii_uppercase, str::to_uppercase)
}

pub(super) fn normalize(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    let form = args.get(0).defined().map(|form| form.to_js_string(cx)).transpose()?.map(|form| form.to_rust(cx));
    let transform: fn(&str) -> String = match form.as_deref().unwrap_or("NFC") {
        "NFC" => |run| ComposingNormalizerBorrowed::new_nfc().normalize(run).into(),
        "NFD" => decompose,
        "NFKC" => |run| ComposingNormalizerBorrowed::new_nfkc().normalize(run).into(),
        "NFKD" => |run| DecomposingNormalizerBorrowed::new_nfkd().normalize(run).into(),
        _ => return Err(cx.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD")),
    };
    if as_ascii(text.chars(cx)).is_some() { Ok(text.into()) } else { map_runs(cx, text, transform) }
}

fn decompose(text: &str) -> String {
    DecomposingNormalizerBorrowed::new_nfd().normalize(text).into()
}

fn has_lone_surrogate(chars: Chars) -> bool {
    matches!(chars, Chars::Wide(units) if char::decode_utf16(units.iter().copied()).any(|decoded| decoded.is_err()))
}

pub(super) fn is_well_formed(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok((!has_lone_surrogate(this_string(cx, this, args)?.chars(cx))).into())
}

pub(super) fn to_well_formed(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let text = this_string(cx, this, args)?;
    Ok(if has_lone_surrogate(text.chars(cx)) { cx.string(&text.to_rust(cx)) } else { text }.into())
}

/// Printable ASCII without its capitals, in the order of Unicode's root collation.
const ASCII_ORDER: &[u8] = b"\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

/// The weight of each ASCII character when case is ignored. Control characters come first.
const ASCII_WEIGHTS: [u8; 128] = {
    let (mut weights, mut rank) = ([0; 128], 0);
    while rank < ASCII_ORDER.len() {
        weights[ASCII_ORDER[rank] as usize] = rank as u8 + 1;
        weights[ASCII_ORDER[rank].to_ascii_uppercase() as usize] = rank as u8 + 1;
        rank += 1;
    }
    weights
};

/// Orders as a dictionary does: by letters, then by accents, then with lower case first.
pub(super) fn locale_compare(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (left, right) = (this_string(cx, this, args)?, args.get(0).to_js_string(cx)?);
    let order = match (as_ascii(left.chars(cx)), as_ascii(right.chars(cx))) {
        (Some(left), Some(right)) => collate([left, right].map(|bytes| bytes.iter().map(|&byte| char::from(byte)))),
        _ => {
            let [left, right] = [left, right].map(|text| decompose(&text.to_rust(cx)));
            collate([left.chars(), right.chars()])
        }
    };
    Ok(Value::int(order as i32))
}

/// Both texts are decomposed.
fn collate(texts: [impl Iterator<Item = char> + Clone; 2]) -> Ordering {
    fn is_accent(c: char) -> bool {
        !c.is_ascii() && CanonicalCombiningClassMapBorrowed::new().get_u8(c) != 0
    }
    fn letter(c: char) -> Option<u32> {
        match ASCII_WEIGHTS.get(c as usize) {
            Some(&weight) => Some(weight.into()),
            None => c.to_lowercase().next().filter(|_| !is_accent(c)).map(u32::from),
        }
    }
    let by =
        |weight: fn(char) -> Option<u32>| texts[0].clone().filter_map(weight).cmp(texts[1].clone().filter_map(weight));
    by(letter)
        .then_with(|| by(|c| Some(if is_accent(c) { c.into() } else { 0 })))
        .then_with(|| by(|c| Some(c.is_uppercase().into())))
        .then_with(|| by(|c| Some(c.into())))
}
