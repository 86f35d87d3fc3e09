//! `Intl.Collator`: <https://tc39.es/ecma402/#collator-objects>

mod letters;
mod long;

use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_collator::preferences::{CollationCaseFirst, CollationNumericOrdering};
use icu_collator::{CollatorBorrowed, CollatorPreferences};
use icu_locale::Locale;
use smallvec::{SmallVec, smallvec};
use surmise_builtins::collections::SortKeys;
use surmise_builtins::string::this_string;
use surmise_vm::member::{getter, method, to_string_tag};
use surmise_vm::{Args, Boxed, Builtin, BuiltinId, Chars, Context, JsResult, JsString, Method, Value};

use self::letters::Letters;
use self::long::{MAX_DIRECT_COLLATION, compare_by_keys};
use crate::data::{COLLATIONS, Data};
use crate::locale::{Match, Resolver, canonical_value, negotiate};
use crate::support::{Choice, Formatter, Options, Record, cache, class};

pub static COLLATOR: Builtin = Builtin {
    statics: class::STATICS,
    members: &[
        method("resolvedOptions", 0, class::resolved_options::<Collator>),
        getter("get compare", |cx, this, args| class::bind::<Collator>(cx, this, args, &COMPARE, Some(sort_keys))),
        to_string_tag(Collator::NAME),
    ],
    ..Builtin::class(BuiltinId::Other(&COLLATOR), "Collator", 0, class::create::<Collator>)
};

static COMPARE: Method = Method::new("", 2, |cx, _, args| {
    let collator = class::receiver::<Collator>(cx, args.capture(0), args)?;
    let (left, right) = (args.get(0).to_js_string(cx)?, args.get(1).to_js_string(cx)?);
    collator.with(|collator| collator.compare(cx, left, right))
});

/// Lets `sort` order many strings without calling `compare`.
fn sort_keys(cx: &Context) -> Value {
    fn write(cx: &Context, collator: Value, text: JsString, key: &mut Vec<u8>) {
        let slots = collator.downcast::<class::Slots<Collator>>().expect("`compare` captures its collator");
        let mut units: SmallVec<[u16; 64]> = smallvec![0; text.len()];
        text.chars(cx).copy_to(&mut units);
        let Ok(()) = slots.formatter.with(|collator| collator.rules.write_sort_key_utf16_to(&units, key));
    }
    Boxed::new(cx, SortKeys { write }).into()
}

/// Whether `localeCompare` has nothing to convert.
pub fn is_plain_comparison(_: &Context, this: Value, [other, locales, options]: [Value; 3]) -> bool {
    this.is_string() && other.is_string() && locales.is_undefined() && options.is_undefined()
}

#[inline(always)]
pub fn locale_compare(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (left, right) = (this_string(cx, this, args)?, args.get(0).to_js_string(cx)?);
    let collator = cache::get_for_method::<Collator>(cx, 0, [args.get(1), args.get(2)], Collator::read)?;
    collator.with(|collator| collator.compare(cx, left, right))
}

choices! {
    enum Usage { Sort = "sort", Search = "search" }
    enum Sensitivity { Base = "base", Accent = "accent", Case = "case", Variant = "variant" }
    pub enum CaseFirst { Upper = "upper", Lower = "lower", Neither = "false" }
}

/// The orders that `locale` offers by name, sorted.
pub fn collations_of(locale: &str) -> Vec<&'static str> {
    let keys = Data::new(&COLLATIONS, locale).layers("collations").entries().into_iter().map(|(key, _)| key);
    let mut names: Vec<&str> = keys.map(|key| canonical_value("co", key)).collect();
    names.sort_unstable();
    names
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Settings {
    locale: Match,
    usage: Usage,
    collation: Option<String>,
    numeric: Option<bool>,
    case_first: Option<CaseFirst>,
    sensitivity: Sensitivity,
    ignore_punctuation: Option<bool>,
}

struct Collator {
    rules: CollatorBorrowed<'static>,
    letters: Letters,
    tag: String,
    usage: Usage,
    collation: Option<&'static str>,
    sensitivity: Sensitivity,
}

impl Collator {
    #[inline]
    fn compare(&self, cx: &Context, left: JsString, right: JsString) -> JsResult<Value> {
        if left == right {
            return Ok(Value::int(0));
        }
        let (left, right) = (left.chars(cx), right.chars(cx));
        let order = if left.len().max(right.len()) > MAX_DIRECT_COLLATION {
            compare_by_keys(cx, &self.rules, left, right)?
        } else {
            self.letters.compare(&self.rules, left, right).unwrap_or_else(|| self.compare_in_full(left, right))
        };
        Ok(Value::int(order as i32))
    }

    #[inline(never)]
    fn compare_in_full(&self, left: Chars, right: Chars) -> std::cmp::Ordering {
        match (left, right) {
            (Chars::Latin1(left), Chars::Latin1(right)) => self.rules.compare_latin1(left, right),
            (Chars::Latin1(left), Chars::Wide(right)) => self.rules.compare_latin1_utf16(left, right),
            (Chars::Wide(left), Chars::Latin1(right)) => self.rules.compare_latin1_utf16(right, left).reverse(),
            (Chars::Wide(left), Chars::Wide(right)) => self.rules.compare_utf16(left, right),
        }
    }
}

impl Formatter for Collator {
    const NAME: &'static str = "Intl.Collator";
    const CLASS: &'static Builtin = &COLLATOR;
    const EXTRA_BYTES: usize = Letters::BYTES;

    type Settings = Settings;

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Settings> {
        let (locale, options) = (negotiate(cx, locales)?, Options::coerced(cx, options)?);
        let usage = options.choice("usage")?.unwrap_or(Usage::Sort);
        options.locale_matcher()?;
        Ok(Settings {
            locale,
            usage,
            collation: options.keyword("collation")?,
            numeric: options.boolean("numeric")?,
            case_first: options.choice("caseFirst")?,
            sensitivity: options.choice("sensitivity")?.unwrap_or(Sensitivity::Variant),
            ignore_punctuation: options.boolean("ignorePunctuation")?,
        })
    }

    fn build(cx: &Context, settings: Settings) -> JsResult<Collator> {
        let Settings { usage, sensitivity, .. } = settings;
        let (name, mut resolver) = (settings.locale.name, Resolver::new(&settings.locale));
        let offered = |wanted: &str| collations_of(name).into_iter().find(|collation| *collation == wanted);
        let (collation, tailoring) = match usage {
            Usage::Sort => {
                let collation = resolver.keyword("co", settings.collation.as_deref(), offered);
                (collation, collation)
            }
            // ICU4X has no tables for searching. CLDR builds them on the phone book's order where there is one.
            Usage::Search => (None, offered("phonebk")),
        };
        let case_first = resolver.keyword("kf", settings.case_first.map(Choice::name), CaseFirst::named);
        let numeric = settings.numeric.map(|numeric| numeric.to_string());
        let numeric = resolver.keyword("kn", numeric.as_deref(), |value| value.parse::<bool>().ok());

        let tailored = tailoring.map_or(name.to_owned(), |tailoring| format!("{name}-u-co-{tailoring}"));
        let mut preferences = CollatorPreferences::from(Locale::try_from_str(&tailored).unwrap_or(Locale::UNKNOWN));
        preferences.case_first = case_first.map(|case| match case {
            CaseFirst::Upper => CollationCaseFirst::Upper,
            CaseFirst::Lower => CollationCaseFirst::Lower,
            CaseFirst::Neither => CollationCaseFirst::False,
        });
        preferences.numeric_ordering = numeric.filter(|&numeric| numeric).map(|_| CollationNumericOrdering::True);
        let mut options = CollatorOptions::default();
        options.strength = Some(match sensitivity {
            Sensitivity::Base | Sensitivity::Case => Strength::Primary,
            Sensitivity::Accent => Strength::Secondary,
            Sensitivity::Variant => Strength::Tertiary,
        });
        options.case_level = (sensitivity == Sensitivity::Case).then_some(CaseLevel::On);
        options.alternate_handling = (settings.ignore_punctuation)
            .map(|ignores| if ignores { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });
        let rules = CollatorBorrowed::try_new(preferences, options)
            .map_err(|error| cx.range_error(format!("Cannot collate in {tailored}: {error}")))?;
        Ok(Collator { rules, letters: Letters::new(preferences), tag: resolver.tag(), usage, collation, sensitivity })
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        let resolved = self.rules.resolved_options();
        record.add("locale", self.tag.as_str())?;
        record.add("usage", self.usage)?;
        record.add("sensitivity", self.sensitivity)?;
        record.add("ignorePunctuation", resolved.alternate_handling == AlternateHandling::Shifted)?;
        record.add("collation", self.collation.unwrap_or("default"))?;
        record.add("numeric", resolved.numeric == CollationNumericOrdering::True)?;
        record.add("caseFirst", resolved.case_first.as_str())
    }
}
