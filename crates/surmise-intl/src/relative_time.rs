//! `Intl.RelativeTimeFormat`: <https://tc39.es/ecma402/#relativetimeformat-objects>

use std::cell::OnceCell;

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, JsResult, Value};

use crate::data::{Data, LOCALES, Layers};
use crate::locale::{Match, Resolver, negotiate};
use crate::number::{Appearance, Number, NumberWriter, NumberingSystem};
use crate::plural::{Category, Forms, PluralType, Rules};
use crate::support::{Choice, Formatter, Options, Output, Part, Record, Width, class, identifier};

pub static RELATIVE_TIME_FORMAT: Builtin = Builtin {
    statics: class::STATICS,
    members: &[
        method("resolvedOptions", 0, class::resolved_options::<RelativeTimeFormat>),
        method("format", 2, |cx, this, args| format(cx, this, args, false)),
        method("formatToParts", 2, |cx, this, args| format(cx, this, args, true)),
        to_string_tag(RelativeTimeFormat::NAME),
    ],
    ..Builtin::class(
        BuiltinId::Other(&RELATIVE_TIME_FORMAT),
        "RelativeTimeFormat",
        0,
        class::construct::<RelativeTimeFormat>,
    )
};

choices! {
    enum Numeric { Always = "always", Auto = "auto" }
    enum Unit {
        Year = "year", Quarter = "quarter", Month = "month", Week = "week", Day = "day", Hour = "hour",
        Minute = "minute", Second = "second",
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Settings {
    locale: Match,
    numbering: Option<String>,
    width: Width,
    numeric: Numeric,
}

struct Phrases {
    /// Such as "yesterday", by offset.
    words: Layers,
    past: Forms<&'static str>,
    future: Forms<&'static str>,
}

struct RelativeTimeFormat {
    settings: Settings,
    tag: String,
    data: Data,
    numbers: NumberWriter,
    rules: Rules,
    phrases: [OnceCell<Phrases>; Unit::ALL.len()],
}

impl Formatter for RelativeTimeFormat {
    const NAME: &'static str = "Intl.RelativeTimeFormat";
    const CLASS: &'static Builtin = &RELATIVE_TIME_FORMAT;
    const EXTRA_BYTES: usize = 2048;

    type Settings = Settings;

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Settings> {
        let (locale, options) = (negotiate(cx, locales)?, Options::coerced(cx, options)?);
        options.locale_matcher()?;
        Ok(Settings {
            locale,
            numbering: options.keyword("numberingSystem")?,
            width: options.choice("style")?.unwrap_or(Width::Long),
            numeric: options.choice("numeric")?.unwrap_or(Numeric::Always),
        })
    }

    fn build(_: &Context, settings: Settings) -> JsResult<RelativeTimeFormat> {
        let (name, mut resolver) = (settings.locale.name, Resolver::new(&settings.locale));
        let data = Data::new(&LOCALES, name);
        let numbering = NumberingSystem::resolve(&mut resolver, settings.numbering.as_deref(), &data);
        Ok(RelativeTimeFormat {
            tag: resolver.tag(),
            numbers: NumberWriter::new(name, numbering, &Appearance::PLAIN),
            rules: Rules::new(name, PluralType::Cardinal),
            phrases: Default::default(),
            data,
            settings,
        })
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        record.add("locale", self.tag.as_str())?;
        record.add("style", self.settings.width)?;
        record.add("numeric", self.settings.numeric)?;
        record.add("numberingSystem", self.numbers.numbering.name)
    }
}

impl RelativeTimeFormat {
    fn phrases(&self, unit: Unit) -> &Phrases {
        self.phrases[unit as usize].get_or_init(|| {
            let field = format!("fields/{}{}", unit.name(), self.settings.width.suffix());
            let [past, future] = ["past", "future"].map(|tense| {
                let table = self.data.layers(&format!("{field}/relativeTime/{tense}"));
                Forms::new(|category| category.form_in(&table).unwrap_or("{0}"))
            });
            Phrases { words: self.data.layers(&format!("{field}/relative")), past, future }
        })
    }

    fn write(&self, amount: f64, unit: Unit, out: &mut Output) {
        let phrases = self.phrases(unit);
        if self.settings.numeric == Numeric::Auto
            && amount == f64::from(amount as i8)
            && let Some(word) = phrases.words.text(&(amount as i8).to_string())
        {
            return out.push(Part::Literal, word);
        }
        let number = self.numbers.prepare(Number::from(amount.abs()));
        let category = number.scaled().map_or(Category::Other, |scaled| self.rules.select(&scaled.operands()));
        let phrase = if amount.is_sign_negative() { &phrases.past } else { &phrases.future }.get(category);
        // Some languages say "in two days" with no number.
        let Some((before, after)) = phrase.split_once("{0}") else { return out.push(Part::Literal, phrase) };
        out.push(Part::Literal, before);
        out.unit = Some(unit.name());
        self.numbers.write_prepared(&number, out);
        out.unit = None;
        out.push(Part::Literal, after);
    }
}

fn format(cx: &Context, this: Value, args: &Args, has_parts: bool) -> JsResult<Value> {
    let formatter = class::receiver::<RelativeTimeFormat>(cx, this, args)?;
    let amount = args.get(0).to_number(cx)?;
    let name = identifier(cx, args.get(1).to_js_string(cx)?, "unit")?;
    if !amount.is_finite() {
        return Err(cx.range_error("A relative time must be finite"));
    }
    let unit = Unit::named(name.strip_suffix('s').unwrap_or(&name));
    let unit = unit.ok_or_else(|| cx.range_error(format!("Invalid unit: {name}")))?;
    let mut out = Output::new(has_parts);
    formatter.with(|formatter| formatter.write(amount, unit, &mut out));
    out.finish(cx)
}
