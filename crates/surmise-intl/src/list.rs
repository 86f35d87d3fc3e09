//! `Intl.ListFormat`: <https://tc39.es/ecma402/#listformat-objects>

use icu_properties::CodePointMapData;
use icu_properties::props::Script;
use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Array, Builtin, BuiltinId, Context, JsResult, JsString, List, StringBuilder, Value};

use crate::data::{Data, LOCALES};
use crate::locale::{language_of, negotiate};
use crate::support::{Formatter, Options, Part, Record, Width, class};

pub static LIST_FORMAT: Builtin = Builtin {
    statics: class::STATICS,
    members: &[
        method("resolvedOptions", 0, class::resolved_options::<ListFormat>),
        method("format", 1, format),
        method("formatToParts", 1, format_to_parts),
        to_string_tag(ListFormat::NAME),
    ],
    ..Builtin::class(BuiltinId::Other(&LIST_FORMAT), "ListFormat", 0, class::construct::<ListFormat>)
};

choices! {
    pub enum ListType { Conjunction = "conjunction", Disjunction = "disjunction", Unit = "unit" }
}

/// The text around an element and the rest of the list.
#[derive(Clone, Copy)]
struct Joint {
    before: &'static str,
    between: &'static str,
    after: &'static str,
}

impl Joint {
    fn parse(pattern: &'static str) -> Option<Joint> {
        let (before, rest) = pattern.split_once("{0}")?;
        let (between, after) = rest.split_once("{1}")?;
        Some(Joint { before, between, after })
    }
}

pub enum Piece {
    Literal(&'static str),
    Element(usize),
}

pub struct ListFormat {
    locale: &'static str,
    kind: ListType,
    width: Width,
    pair: Joint,
    start: Joint,
    middle: Joint,
    end: Joint,
}

impl ListFormat {
    /// How many characters of the last element can change the word before it.
    pub const LOOKAHEAD: usize = 3;

    pub fn new(locale: &'static str, kind: ListType, width: Width) -> ListFormat {
        let key = match kind {
            ListType::Conjunction => "standard",
            ListType::Disjunction => "or",
            ListType::Unit => "unit",
        };
        let data = Data::new(&LOCALES, locale);
        let [pair, start, middle, end] = ["2", "start", "middle", "end"].map(|position| {
            let path = format!("listPattern/{key}{}/{position}", width.suffix());
            data.search(&path, &mut |pattern| Joint::parse(pattern.text()?)).expect("the root has each pattern")
        });
        ListFormat { locale, kind, width, pair, start, middle, end }
    }

    /// Two languages change their last conjunction to suit what follows, by rules that CLDR gives only in prose.
    fn conjunction_before(&self, usual: &'static str, next: &str) -> &'static str {
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| next.to_lowercase().starts_with(prefix));
        let is_hebrew = |c: char| CodePointMapData::<Script>::new().get(c) == Script::Hebrew;
        match (language_of(self.locale), usual) {
            ("es", " y ") if starts_with(&["i", "hi"]) && !starts_with(&["hia", "hie"]) => " e ",
            ("es", " o ") if starts_with(&["o", "ho", "8", "11 "]) || next == "11" => " u ",
            ("he", " ו") if next.starts_with(|c| !is_hebrew(c)) => " ו-",
            _ => usual,
        }
    }

    /// Shows `visit` a list of `count` elements from left to right. `last` is how the last of them begins.
    pub fn join(&self, count: usize, last: &str, visit: &mut dyn FnMut(Piece) -> JsResult<()>) -> JsResult<()> {
        let Some(joints) = count.checked_sub(1) else { return Ok(()) };
        let joint = |index: usize| match index {
            _ if joints == 1 => self.pair,
            0 => self.start,
            _ if index + 1 == joints => self.end,
            _ => self.middle,
        };
        for index in 0..joints {
            let Joint { before, between, .. } = joint(index);
            visit(Piece::Literal(before))?;
            visit(Piece::Element(index))?;
            visit(Piece::Literal(if index + 1 == joints { self.conjunction_before(between, last) } else { between }))?;
        }
        visit(Piece::Element(joints))?;
        (0..joints).rev().try_for_each(|index| visit(Piece::Literal(joint(index).after)))
    }
}

impl Formatter for ListFormat {
    const NAME: &'static str = "Intl.ListFormat";
    const CLASS: &'static Builtin = &LIST_FORMAT;
    const EXTRA_BYTES: usize = 0;

    type Settings = (&'static str, ListType, Width);

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Self::Settings> {
        let (locale, options) = (negotiate(cx, locales)?, Options::strict(cx, options)?);
        options.locale_matcher()?;
        let kind = options.choice("type")?.unwrap_or(ListType::Conjunction);
        Ok((locale.name, kind, options.choice("style")?.unwrap_or(Width::Long)))
    }

    fn build(_: &Context, (locale, kind, width): Self::Settings) -> JsResult<ListFormat> {
        Ok(ListFormat::new(locale, kind, width))
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        record.add("locale", self.locale)?;
        record.add("type", self.kind)?;
        record.add("style", self.width)
    }
}

enum Written {
    Literal(&'static str),
    Element(JsString),
}

/// The elements stay JavaScript strings throughout, since they may be long or hold lone surrogates.
fn write(cx: &Context, this: Value, args: &Args, visit: &mut dyn FnMut(Written) -> JsResult<()>) -> JsResult<()> {
    let formatter = class::receiver::<ListFormat>(cx, this, args)?;
    let elements = List::<JsString>::new(cx);
    if let Some(iterable) = args.get(0).defined() {
        iterable.iterate(cx, |element| match element.as_string() {
            Some(string) => elements.push(cx, string),
            None => Err(cx.type_error(format!("A list to format holds only strings, not {}", element.describe(cx)))),
        })?;
    }
    let last = elements.last().map(|last| last.chars(cx).slice(0..last.len().min(ListFormat::LOOKAHEAD)).to_rust());
    formatter.with(|formatter| {
        formatter.join(elements.len(), &last.unwrap_or_default(), &mut |piece| {
            cx.poll()?;
            visit(match piece {
                Piece::Literal(text) => Written::Literal(text),
                Piece::Element(index) => Written::Element(elements.at(index)),
            })
        })
    })
}

fn format(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let mut out = StringBuilder::new();
    write(cx, this, args, &mut |written| {
        match written {
            Written::Literal(text) => out.push_str(text),
            Written::Element(element) => out.push(cx, element),
        }
        out.check(cx)
    })?;
    Ok(out.finish(cx)?.into())
}

fn format_to_parts(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (parts, mut literal) = (Array::new(cx), String::new());
    let flush = |literal: &mut String| match std::mem::take(literal) {
        text if text.is_empty() => Ok(()),
        text => parts.push(cx, Part::Literal.to_record(cx, cx.string(&text))),
    };
    write(cx, this, args, &mut |written| match written {
        Written::Literal(text) => {
            literal.push_str(text);
            Ok(())
        }
        Written::Element(element) => {
            flush(&mut literal)?;
            parts.push(cx, Part::Element.to_record(cx, element))
        }
    })?;
    flush(&mut literal)?;
    Ok(parts.into())
}
