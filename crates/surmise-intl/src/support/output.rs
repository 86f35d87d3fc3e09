//! Formatted text, which on request remembers what each part of it is.

use surmise_vm::{Array, Context, JsResult, JsString, RecordLayout, Value};

use super::Choice;

choices! {
    pub enum Part {
        Literal = "literal", Element = "element",
        Integer = "integer", Group = "group", Decimal = "decimal", Fraction = "fraction", Nan = "nan",
        Infinity = "infinity", MinusSign = "minusSign", PlusSign = "plusSign", PercentSign = "percentSign",
        ApproximatelySign = "approximatelySign", Currency = "currency", Unit = "unit", Compact = "compact",
        ExponentSeparator = "exponentSeparator", ExponentMinusSign = "exponentMinusSign",
        ExponentInteger = "exponentInteger",
        Era = "era", Year = "year", RelatedYear = "relatedYear", YearName = "yearName", Month = "month", Day = "day",
        Weekday = "weekday", DayPeriod = "dayPeriod", Hour = "hour", Minute = "minute", Second = "second",
        FractionalSecond = "fractionalSecond", TimeZoneName = "timeZoneName",
    }

    /// Which end of a range a part belongs to.
    pub enum Source { Start = "startRange", End = "endRange", Shared = "shared" }
}

static PLAIN: RecordLayout = RecordLayout(&["type", "value"]);
static WITH_SOURCE: RecordLayout = RecordLayout(&["type", "value", "source"]);
static WITH_UNIT: RecordLayout = RecordLayout(&["type", "value", "unit"]);

/// Enough for nearly every date and number.
const USUAL_LENGTH: usize = 64;

struct Span {
    part: Part,
    end: usize,
    source: Option<Source>,
    unit: Option<&'static str>,
}

/// Write to `text`, and then say what that was with [`Output::mark`].
pub struct Output {
    pub text: String,
    /// For the parts from here on.
    pub source: Option<Source>,
    pub unit: Option<&'static str>,
    spans: Option<Vec<Span>>,
}

/// Spaces and the marks that steer the direction of text.
fn is_padding(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

impl Output {
    #[inline]
    pub fn new(has_parts: bool) -> Output {
        Output { text: String::with_capacity(USUAL_LENGTH), source: None, unit: None, spans: has_parts.then(Vec::new) }
    }

    #[inline]
    pub fn push(&mut self, part: Part, text: &str) {
        self.text.push_str(text);
        self.mark(part);
    }

    #[inline]
    pub fn mark(&mut self, part: Part) {
        if self.spans.is_some() {
            self.mark_until(part, self.text.len());
        }
    }

    /// As [`Output::push`], but padding at either end is a literal.
    #[inline]
    pub fn push_padded(&mut self, part: Part, text: &str) {
        self.text.push_str(text);
        self.mark_padded(part);
    }

    #[inline]
    pub fn mark_padded(&mut self, part: Part) {
        if let Some(spans) = &self.spans {
            let unpadded = self.text[spans.last().map_or(0, |span| span.end)..].trim_start_matches(is_padding);
            let start = self.text.len() - unpadded.len();
            let end = start + unpadded.trim_end_matches(is_padding).len();
            self.mark_until(Part::Literal, start);
            self.mark_until(part, end);
            self.mark(Part::Literal);
        }
    }

    fn mark_until(&mut self, part: Part, end: usize) {
        let Some(spans) = &mut self.spans else { return };
        let (source, unit) = (self.source, self.unit);
        match spans.last_mut() {
            None if end == 0 => {}
            Some(last) if last.end == end => {}
            Some(last) if part == Part::Literal && (last.part, last.source, last.unit) == (part, source, unit) => {
                last.end = end;
            }
            _ => spans.push(Span { part, end, source, unit }),
        }
    }

    /// Adds what `other` holds, with its parts.
    pub fn append(&mut self, other: &Output) {
        let start = self.text.len();
        self.text.push_str(&other.text);
        if let (Some(spans), Some(others)) = (&mut self.spans, &other.spans) {
            spans.extend(others.iter().map(|span| Span { end: start + span.end, ..*span }));
        }
    }

    /// A string, or an array of parts.
    #[inline]
    pub fn finish(self, cx: &Context) -> JsResult<Value> {
        match &self.spans {
            None => Ok(to_string(cx, &self.text)?.into()),
            Some(spans) => to_parts(cx, &self.text, spans),
        }
    }
}

fn to_string(cx: &Context, text: &str) -> JsResult<JsString> {
    JsString::check_length(cx, text.len())?;
    if text.is_ascii() {
        return Ok(JsString::from_latin1(cx, text.as_bytes()));
    }
    if text.len() > USUAL_LENGTH {
        return Ok(cx.string(text));
    }
    let (mut units, mut length) = ([0; USUAL_LENGTH], 0);
    for c in text.chars() {
        length += c.encode_utf16(&mut units[length..]).len();
    }
    Ok(JsString::from_utf16(cx, &units[..length]))
}

fn to_parts(cx: &Context, text: &str, spans: &[Span]) -> JsResult<Value> {
    let (parts, mut start) = (Array::new(cx), 0);
    for span in spans {
        cx.poll()?;
        let value = to_string(cx, &text[start..span.end])?;
        let extra =
            span.source.map(|source| (&WITH_SOURCE, source.name())).or(span.unit.map(|unit| (&WITH_UNIT, unit)));
        let part = match extra {
            Some((layout, extra)) => {
                cx.record(layout, &[cx.intern(span.part.name()).into(), value.into(), cx.intern(extra).into()]).into()
            }
            None => span.part.to_record(cx, value),
        };
        parts.push(cx, part)?;
        start = span.end;
    }
    Ok(parts.into())
}

impl Part {
    /// `{ type, value }`
    pub fn to_record(self, cx: &Context, value: JsString) -> Value {
        cx.record(&PLAIN, &[cx.intern(self.name()).into(), value.into()]).into()
    }
}
