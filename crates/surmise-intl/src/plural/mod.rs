//! `Intl.PluralRules`: <https://tc39.es/ecma402/#pluralrules-objects>

mod rules;

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, JsResult, Value};

pub use self::rules::{Category, Forms, Operands, PluralType, Rules};
use crate::data::{Data, LOCALES};
use crate::locale::negotiate;
use crate::number::{CompactDisplay, Digits, Notation, Number, NumberingSystem, Scale, Scaled};
use crate::support::{Choice, Formatter, Options, Record, class};

pub static PLURAL_RULES: Builtin = Builtin {
    statics: class::STATICS,
    members: &[
        method("resolvedOptions", 0, class::resolved_options::<PluralRules>),
        method("select", 1, select),
        method("selectRange", 2, select_range),
        to_string_tag(PluralRules::NAME),
    ],
    ..Builtin::class(BuiltinId::Other(&PLURAL_RULES), "PluralRules", 0, class::construct::<PluralRules>)
};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Settings {
    locale: &'static str,
    kind: PluralType,
    notation: Notation,
    compact_display: CompactDisplay,
    digits: Digits,
}

struct PluralRules {
    settings: Settings,
    scale: Scale,
    rules: Rules,
}

impl Formatter for PluralRules {
    const NAME: &'static str = "Intl.PluralRules";
    const CLASS: &'static Builtin = &PLURAL_RULES;
    const EXTRA_BYTES: usize = 2048;

    type Settings = Settings;

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Settings> {
        let (locale, options) = (negotiate(cx, locales)?, Options::coerced(cx, options)?);
        options.locale_matcher()?;
        let kind = options.choice("type")?.unwrap_or(PluralType::Cardinal);
        let notation = options.choice("notation")?.unwrap_or(Notation::Standard);
        let compact_display = options.choice("compactDisplay")?.unwrap_or(CompactDisplay::Short);
        let digits = Digits::read(options, Digits::USUAL_FRACTION, notation)?;
        Ok(Settings { locale: locale.name, kind, notation, compact_display, digits })
    }

    fn build(_: &Context, settings: Settings) -> JsResult<PluralRules> {
        let data = Data::new(&LOCALES, settings.locale);
        let numbering = NumberingSystem::usual(&data);
        let scale = Scale::new(&data, numbering, settings.notation, settings.compact_display, false);
        Ok(PluralRules { scale, rules: Rules::new(settings.locale, settings.kind), settings })
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        let Settings { locale, kind, notation, compact_display, digits } = &self.settings;
        record.add("locale", *locale)?;
        record.add("type", *kind)?;
        record.add("notation", *notation)?;
        record.add("compactDisplay", (*notation == Notation::Compact).then_some(*compact_display))?;
        digits.record_counts(record)?;
        record.add_strings("pluralCategories", self.rules.categories().map(Choice::name))?;
        digits.record_rounding(record)
    }
}

impl PluralRules {
    fn as_shown(&self, number: Number) -> Option<Scaled> {
        let Number::Finite(decimal) = number else { return None };
        Some(self.scale.apply(decimal, &self.settings.digits))
    }

    fn category(&self, shown: Option<&Scaled>) -> Category {
        shown.map_or(Category::Other, |shown| self.rules.select(&shown.operands()))
    }
}

fn select(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let rules = class::receiver::<PluralRules>(cx, this, args)?;
    let number = Number::from_value(cx, args.get(0))?;
    let category = rules.with(|rules| rules.category(rules.as_shown(number).as_ref()));
    Ok(cx.intern(category.name()).into())
}

fn select_range(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let rules = class::receiver::<PluralRules>(cx, this, args)?;
    let ends = Number::range_from(cx, args)?;
    let category = rules.with(|rules| {
        let [start, end] = ends.map(|number| rules.as_shown(number));
        let [first, last] = [&start, &end].map(|shown| rules.category(shown.as_ref()));
        if start == end { first } else { rules.rules.select_range(first, last) }
    });
    Ok(cx.intern(category.name()).into())
}
