//! `match`, `replace` and `split` for unmodified regular expressions, straight from the offsets of
//! each match.

use std::ops::Range;

use smallvec::SmallVec;
use surmise_regexp::{Anchor, Captures, Flags};
use surmise_vm::{
    Array, Boxed, Chars, Context, ElementsKind, Footprint, JsResult, JsString, List, Object, StringBuilder, Value,
};

use super::RegExp;
use super::exec::{named_values, next_index, participant, substring};
use super::pattern::Pattern;
use super::state::State;
use crate::string::find_byte;
use crate::string::substitution::{Reference, Replacer, Template, splice, splice_all};

/// Calls with more arguments than this pass them in a list on the heap.
const STACK_ARGUMENTS: usize = 12;

impl State {
    /// Shows `visit` each match of a global regular expression, or the one match of any other.
    /// `visit` must run no script.
    fn for_each_match(
        &self,
        cx: &Context,
        regexp: RegExp,
        subject: JsString,
        visit: &mut dyn FnMut(Captures) -> JsResult<()>,
    ) -> JsResult<()> {
        let pattern = regexp.pattern.get();
        if !pattern.flags().contains(Flags::GLOBAL) {
            return self.match_once(cx, regexp, subject, |_, captures| visit(captures)).map(drop);
        }
        self.set_last_index(cx, regexp, 0)?;
        let (chars, mut scratch, mut start) = (subject.chars(cx), self.scratch.borrow_mut(), 0);
        if let Chars::Latin1(bytes) = chars
            && let (byte, word) = (pattern.regex.sole_byte(), pattern.regex.sole_word())
            && (byte.is_some() || word.is_some())
            && !pattern.flags().contains(Flags::STICKY)
        {
            let length = word.map_or(1, |word| word.needle().len());
            let find = |rest| byte.map_or_else(|| word?.find(rest), |byte| find_byte(rest, byte));
            while let Some(offset) = find(&bytes[start..]) {
                start += offset + length;
                visit(Captures::from_offsets(&[(start - length) as u32, start as u32]))?;
                cx.poll()?;
            }
            if start > 0 {
                self.last_match.record(subject, Captures::from_offsets(&[(start - length) as u32, start as u32]));
            }
            return Ok(());
        }
        while let Some(captures) = pattern.search(cx, chars, start, pattern.anchor(), &mut scratch)? {
            self.last_match.record(subject, captures);
            visit(captures)?;
            cx.poll()?;
            let whole = captures.whole();
            start =
                if whole.is_empty() { next_index(chars, whole.end, pattern.flags().is_unicode()) } else { whole.end };
        }
        Ok(())
    }

    /// The texts of all matches of a global regular expression, or null.
    pub fn all_matches(&self, cx: &Context, regexp: RegExp, subject: JsString) -> JsResult<Value> {
        if let Some((byte, bytes)) = sole_byte_search(&regexp.pattern.get(), subject.chars(cx)) {
            // The matches are all the same string, so only their number matters.
            self.set_last_index(cx, regexp, 0)?;
            let Some(last) = memchr::memrchr(byte, bytes) else { return Ok(Value::NULL) };
            self.last_match.record(subject, Captures::from_offsets(&[last as u32, last as u32 + 1]));
            let count = memchr::memchr_iter(byte, bytes).count() as u32;
            return Array::repeating(cx, JsString::from_code_unit(cx, byte.into()).into(), count).map(Value::from);
        }
        let mut found = None;
        self.for_each_match(cx, regexp, subject, &mut |captures| {
            let array = found.map_or_else(|| Array::with_capacity(cx, ElementsKind::PackedAny, 4), Ok)?;
            found = Some(array);
            array.push(cx, substring(cx, subject, captures.get(0)))
        })?;
        Ok(found.map_or(Value::NULL, Value::from))
    }

    pub fn replace(&self, cx: &Context, regexp: RegExp, subject: JsString, replacer: Replacer) -> JsResult<JsString> {
        match replacer {
            Replacer::Function(function) => self.replace_by_function(cx, regexp, subject, function),
            Replacer::Template(text) => self.replace_by_string(cx, regexp, subject, text),
        }
    }

    #[inline(always)]
    fn replace_by_string(&self, cx: &Context, regexp: RegExp, subject: JsString, text: JsString) -> JsResult<JsString> {
        match Template::is_literal(text.chars(cx)) {
            true => self.replace_by_text(cx, regexp, subject, text),
            false => self.replace_by_template(cx, regexp, subject, text),
        }
    }

    #[inline(never)]
    fn replace_by_template(
        &self,
        cx: &Context,
        regexp: RegExp,
        subject: JsString,
        text: JsString,
    ) -> JsResult<JsString> {
        let pattern = regexp.pattern.get();
        let names = pattern.regex.names();
        let template = Template::parse(cx, text.chars(cx), pattern.regex.group_count(), !names.is_empty())?;
        let (chars, mut output) = (subject.chars(cx), Output::default());
        self.for_each_match(cx, regexp, subject, &mut |captures| {
            let out = output.skip_to(chars, captures.whole());
            template.expand(cx, out, chars, captures.whole(), |out, reference| {
                let group = match reference {
                    Reference::Number(group) => Some(group),
                    Reference::Name(name) => names
                        .iter()
                        .find(|known| Chars::Wide(&known.name) == name)
                        .and_then(|name| participant(name, captures)),
                };
                out.push_chars(chars.slice(group.and_then(|group| captures.get(group)).unwrap_or(0..0)));
                Ok(())
            })
        })?;
        output.finish(cx, subject)
    }

    /// The places of all matches give the result's length, so it is written once.
    fn replace_by_text(&self, cx: &Context, regexp: RegExp, subject: JsString, text: JsString) -> JsResult<JsString> {
        let (mut places, claim) = (SmallVec::<[Range<u32>; 32]>::new(), Footprint::default());
        self.for_each_match(cx, regexp, subject, &mut |captures| {
            let whole = captures.whole();
            if !whole.is_empty() || !text.is_empty() {
                places.push(whole.start as u32..whole.end as u32);
            }
            if places.spilled() { cx.extend_claim(&claim, 2 * size_of_val(&places[..])) } else { Ok(()) }
        })?;
        match &places[..] {
            [] => Ok(subject),
            [only] => splice(cx, subject, only.start as usize..only.end as usize, text),
            all => splice_all(cx, subject, all, text),
        }
    }

    fn replace_by_function(
        &self,
        cx: &Context,
        regexp: RegExp,
        subject: JsString,
        function: Object,
    ) -> JsResult<JsString> {
        // All matching comes before the first call, which may itself match, or change `regexp`.
        let pattern = regexp.pattern.get();
        let (mut offsets, claim) = (SmallVec::<[u32; 64]>::new(), Footprint::default());
        self.for_each_match(cx, regexp, subject, &mut |captures| {
            offsets.extend_from_slice(captures.offsets());
            cx.extend_claim(&claim, size_of_val(&offsets[..]))
        })?;
        let (chars, mut output) = (subject.chars(cx), Output::default());
        for captures in offsets.chunks_exact(2 * pattern.regex.group_count()).map(Captures::from_offsets) {
            let replacement = call_replacer(cx, function, pattern, subject, captures)?.to_js_string(cx)?;
            if offsets.len() == captures.offsets().len() {
                return splice(cx, subject, captures.whole(), replacement);
            }
            output.replace(cx, chars, captures.whole(), replacement)?;
        }
        output.finish(cx, subject)
    }

    /// Where the generic method tries a sticky copy of the pattern at each position, this searches.
    pub fn split(&self, cx: &Context, pattern: Boxed<Pattern>, subject: JsString, limit: u32) -> JsResult<Array> {
        let parts = Array::with_capacity(cx, ElementsKind::PackedAny, 4)?;
        let (chars, mut scratch) = (subject.chars(cx), self.scratch.borrow_mut());
        let (mut part_start, mut start) = (0, 0);
        while parts.len() < limit && (start < chars.len() || chars.is_empty()) {
            cx.poll()?;
            let Some(captures) = pattern.search(cx, chars, start, Anchor::Anywhere, &mut scratch)? else { break };
            let whole = captures.whole();
            if whole.start == chars.len() && !chars.is_empty() {
                break;
            }
            self.last_match.record(subject, captures);
            if chars.is_empty() {
                return Ok(parts);
            }
            if whole.end == part_start {
                start = next_index(chars, start, pattern.flags().is_unicode());
                continue;
            }
            parts.push(cx, subject.slice(cx, part_start, whole.start))?;
            for group in (1..captures.group_count()).take((limit - parts.len()) as usize) {
                parts.push(cx, substring(cx, subject, captures.get(group)))?;
            }
            (part_start, start) = (whole.end, whole.end);
        }
        if parts.len() < limit {
            parts.push(cx, subject.slice(cx, part_start, chars.len()))?;
        }
        Ok(parts)
    }
}

#[inline]
fn call_replacer(
    cx: &Context,
    function: Object,
    pattern: Boxed<Pattern>,
    subject: JsString,
    captures: Captures,
) -> JsResult<Value> {
    let text = |group| substring(cx, subject, captures.get(group));
    let groups = captures.group_count();
    let argument = |index: usize| match index.checked_sub(groups) {
        None => text(index),
        Some(0) => captures.whole().start.into(),
        Some(1) => subject.into(),
        Some(_) => named_values(cx, &pattern, captures, text),
    };
    let count = groups + 2 + usize::from(pattern.group_keys.is_some());
    if count <= STACK_ARGUMENTS {
        let mut arguments = [Value::UNDEFINED; STACK_ARGUMENTS];
        (0..count).for_each(|index| arguments[index] = argument(index));
        return function.call(cx, Value::UNDEFINED, &arguments[..count]);
    }
    let arguments = List::with_capacity(cx, count)?;
    (0..count).try_for_each(|index| arguments.push(cx, argument(index)))?;
    arguments.with_items(|arguments| function.call(cx, Value::UNDEFINED, arguments))
}

/// `String.prototype.replace`, if its arguments are an unmodified regular expression and a string.
#[inline(always)]
pub(crate) fn replace_plainly(cx: &Context, subject: Value, pattern: Value, text: Value) -> Option<JsResult<JsString>> {
    let (subject, text, realm) = (subject.as_string()?, text.as_string()?, cx.realm());
    pattern.as_object()?;
    let state = realm.state::<State>();
    Some(state.replace_by_string(cx, state.unmodified(cx, pattern)?, subject, text))
}

/// The result of a replacement. It allocates nothing until there is a match.
#[derive(Default)]
struct Output {
    builder: Option<StringBuilder>,
    /// How much of the subject has been copied or replaced.
    consumed: usize,
}

impl Output {
    /// Copies the text before a match, and gives the builder to add the replacement to.
    #[inline]
    fn skip_to(&mut self, subject: Chars, found: Range<usize>) -> &mut StringBuilder {
        let builder = self.builder.get_or_insert_with(|| StringBuilder::with_capacity(subject.len() + 32));
        builder.push_chars(subject.slice(self.consumed..found.start));
        self.consumed = found.end;
        builder
    }

    #[inline]
    fn replace(&mut self, cx: &Context, subject: Chars, found: Range<usize>, text: JsString) -> JsResult<()> {
        let out = self.skip_to(subject, found);
        out.push(cx, text);
        out.check(cx)
    }

    fn finish(self, cx: &Context, subject: JsString) -> JsResult<JsString> {
        let Some(mut builder) = self.builder else { return Ok(subject) };
        builder.push_chars(subject.chars(cx).slice(self.consumed..subject.len()));
        builder.finish(cx)
    }
}

/// The byte to look for and the text, if that is all there is to a search. It takes less time than starting one does.
#[inline]
fn sole_byte_search<'a>(pattern: &super::pattern::Pattern, text: Chars<'a>) -> Option<(u8, &'a [u8])> {
    let Chars::Latin1(bytes) = text else { return None };
    Some((pattern.regex.sole_byte().filter(|_| !pattern.flags().contains(Flags::STICKY))?, bytes))
}
