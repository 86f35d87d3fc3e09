//! The second argument of `replace`: a function, or a template with `$` patterns.

use std::ops::Range;

use smallvec::SmallVec;
use surmise_vm::string::Unit;
use surmise_vm::{Chars, Context, Footprint, JsResult, JsString, Object, StringBuilder, Value};

use super::find::first_occurrence;
use super::join;

#[derive(Clone, Copy)]
pub(crate) enum Replacer {
    Function(Object),
    Template(JsString),
}

impl Replacer {
    #[inline]
    pub fn new(cx: &Context, value: Value) -> JsResult<Replacer> {
        match value.as_object().filter(|object| object.is_callable()) {
            Some(function) => Ok(Replacer::Function(function)),
            None => value.to_js_string(cx).map(Replacer::Template),
        }
    }
}

/// A group that a template mentions. Number 0 is the whole match.
#[derive(Clone, Copy)]
pub(crate) enum Reference<'a> {
    Number(usize),
    Name(Chars<'a>),
}

#[derive(Clone, Copy)]
enum Special<'a> {
    Dollar,
    Before,
    After,
    Group(Reference<'a>),
}

/// A template, parsed once for all matches.
pub(crate) struct Template<'a> {
    text: Chars<'a>,
    /// Each `$` pattern, and where it stands in the text.
    specials: SmallVec<[(Range<usize>, Special<'a>); 3]>,
    _claim: Footprint,
}

impl<'a> Template<'a> {
    /// `group_count` includes the whole match.
    #[inline]
    pub fn parse(cx: &Context, text: Chars<'a>, group_count: usize, mut has_names: bool) -> JsResult<Template<'a>> {
        let (mut specials, claim, mut at) = (SmallVec::new(), Footprint::default(), 0);
        while at + 1 < text.len() {
            cx.poll()?;
            let found = if text.at(at) == b'$'.into() { special(text, at, group_count, &mut has_names) } else { None };
            let Some((length, special)) = found else {
                at += 1;
                continue;
            };
            // The vector doubles as it grows.
            cx.extend_claim(&claim, 2 * size_of_val(&*specials))?;
            specials.push((at..at + length, special));
            at += length;
        }
        Ok(Template { text, specials, _claim: claim })
    }

    /// Whether the text surely stands for itself.
    #[inline]
    pub fn is_literal(text: Chars) -> bool {
        match text {
            Chars::Latin1(bytes) => !bytes.contains(&b'$'),
            Chars::Wide(units) => !units.contains(&b'$'.into()),
        }
    }

    /// GetSubstitution, for the match at `whole`. `group` appends the text of a group.
    #[inline]
    pub fn expand(
        &self,
        cx: &Context,
        out: &mut StringBuilder,
        subject: Chars,
        whole: Range<usize>,
        mut group: impl FnMut(&mut StringBuilder, Reference) -> JsResult<()>,
    ) -> JsResult<()> {
        let mut copied = 0;
        for (range, special) in &self.specials {
            out.push_chars(self.text.slice(copied..range.start));
            copied = range.end;
            match *special {
                Special::Dollar => out.push_str("$"),
                Special::Before => out.push_chars(subject.slice(0..whole.start)),
                Special::After => out.push_chars(subject.slice(whole.end..subject.len())),
                Special::Group(reference) => group(out, reference)?,
            }
            out.check(cx)?;
        }
        out.push_chars(self.text.slice(copied..self.text.len()));
        out.check(cx)
    }
}

/// The pattern that starts with the `$` at `at`, and its length.
fn special<'a>(text: Chars<'a>, at: usize, group_count: usize, has_names: &mut bool) -> Option<(usize, Special<'a>)> {
    let symbol = |offset| char::from_u32(text.get(at + offset)?.into());
    Some(match symbol(1)? {
        '$' => (2, Special::Dollar),
        '&' => (2, Special::Group(Reference::Number(0))),
        '`' => (2, Special::Before),
        '\'' => (2, Special::After),
        '<' if *has_names => {
            let end = first_occurrence(text, Chars::Latin1(b">"), at);
            // With no `>` ahead, later names need not look for one again.
            *has_names = end.is_some();
            (end? + 1 - at, Special::Group(Reference::Name(text.slice(at + 2..end?))))
        }
        first => {
            let one_digit = first.to_digit(10)? as usize;
            let two_digits =
                symbol(2).and_then(|second| second.to_digit(10)).map(|second| one_digit * 10 + second as usize);
            let (length, group) =
                two_digits.filter(|&group| group < group_count).map_or((2, one_digit), |group| (3, group));
            (1..group_count).contains(&group).then_some((length, Special::Group(Reference::Number(group))))?
        }
    })
}

/// `subject` with one range replaced. A long subject is shared rather than copied.
pub(crate) fn splice(
    cx: &Context,
    subject: JsString,
    range: Range<usize>,
    replacement: JsString,
) -> JsResult<JsString> {
    const MAX_COPIED: usize = 256;
    let (before, after) = (0..range.start, range.end..subject.len());
    if subject.len() + replacement.len() <= MAX_COPIED {
        let chars = subject.chars(cx);
        return join(cx, &[chars.slice(before), replacement.chars(cx), chars.slice(after)]);
    }
    subject.slice(cx, 0, before.end).concat(cx, replacement)?.concat(cx, subject.slice(cx, after.start, after.end))
}

/// `subject` with `replacement` in each of `places`, which are in order.
pub(crate) fn splice_all(
    cx: &Context,
    subject: JsString,
    places: &[Range<u32>],
    replacement: JsString,
) -> JsResult<JsString> {
    fn fill<C: Unit>(text: Chars, places: &[Range<u32>], new: Chars, mut out: &mut [C]) {
        let mut consumed = 0;
        for place in places {
            for part in [text.slice(consumed..place.start as usize), new] {
                let (head, rest) = out.split_at_mut(part.len());
                part.copy_to(head);
                out = rest;
            }
            consumed = place.end as usize;
        }
        text.slice(consumed..text.len()).copy_to(out);
    }

    let (text, new) = (subject.chars(cx), replacement.chars(cx));
    let removed: usize = places.iter().map(ExactSizeIterator::len).sum();
    let length = (text.len() - removed).saturating_add(places.len().saturating_mul(new.len()));
    if length == 0 {
        return Ok(cx.empty_string());
    }
    JsString::check_length(cx, length)?;
    if let (Chars::Latin1(_), Chars::Latin1(_)) = (text, new) {
        return Ok(JsString::build(cx, length, |out: &mut [u8]| fill(text, places, new, out)));
    }
    cx.check_allocation(2 * length)?;
    Ok(JsString::build(cx, length, |out: &mut [u16]| fill(text, places, new, out)))
}
