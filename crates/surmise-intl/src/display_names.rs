//! `Intl.DisplayNames`: <https://tc39.es/ecma402/#intl-displaynames-objects>

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, JsResult, Value};

use crate::data::{CURRENCIES, Data, LANGUAGES, LOCALES, REGIONS, fill};
use crate::locale::{LanguageId, canonical_value, is_keyword_value, is_region, is_script, negotiate, title_case};
use crate::number::Currency;
use crate::support::{Choice, Formatter, Options, Record, Width, class, identifier};

pub static DISPLAY_NAMES: Builtin = Builtin {
    statics: class::STATICS,
    members: &[
        method("resolvedOptions", 0, class::resolved_options::<DisplayNames>),
        method("of", 1, of),
        to_string_tag(DisplayNames::NAME),
    ],
    ..Builtin::class(BuiltinId::Other(&DISPLAY_NAMES), "DisplayNames", 2, class::construct::<DisplayNames>)
};

choices! {
    enum Subject {
        Language = "language", Region = "region", Script = "script", Currency = "currency", Calendar = "calendar",
        DateTimeField = "dateTimeField",
    }
    enum Fallback { Code = "code", None = "none" }
    enum LanguageDisplay { Dialect = "dialect", Standard = "standard" }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DisplayNames {
    locale: &'static str,
    width: Width,
    subject: Subject,
    fallback: Fallback,
    language_display: LanguageDisplay,
}

impl Formatter for DisplayNames {
    const NAME: &'static str = "Intl.DisplayNames";
    const CLASS: &'static Builtin = &DISPLAY_NAMES;
    const EXTRA_BYTES: usize = 0;

    type Settings = DisplayNames;

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<DisplayNames> {
        let (locale, options) = (negotiate(cx, locales)?, Options::strict(cx, options)?);
        options.locale_matcher()?;
        Ok(DisplayNames {
            locale: locale.name,
            width: options.choice("style")?.unwrap_or(Width::Long),
            subject: options.choice("type")?.ok_or_else(|| cx.type_error("Intl.DisplayNames needs the option type"))?,
            fallback: options.choice("fallback")?.unwrap_or(Fallback::Code),
            language_display: options.choice("languageDisplay")?.unwrap_or(LanguageDisplay::Dialect),
        })
    }

    fn build(_: &Context, settings: DisplayNames) -> JsResult<DisplayNames> {
        Ok(settings)
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        record.add("locale", self.locale)?;
        record.add("style", self.width)?;
        record.add("type", self.subject)?;
        record.add("fallback", self.fallback)?;
        record.add("languageDisplay", (self.subject == Subject::Language).then_some(self.language_display))
    }
}

fn of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let names = class::receiver::<DisplayNames>(cx, this, args)?.with(|names| *names);
    let code = identifier(cx, args.get(0).to_js_string(cx)?, "code")?;
    let name = names.name(&code).ok_or_else(|| cx.range_error(format!("Invalid {}: {code}", names.subject.name())))?;
    Ok(name.map_or(Value::UNDEFINED, |name| cx.string(&name).into()))
}

/// CLDR's key for a field of a date.
fn field_key(field: &str) -> Option<&str> {
    match field {
        "era" | "year" | "quarter" | "month" | "weekday" | "day" | "hour" | "minute" | "second" => Some(field),
        "weekOfYear" => Some("week"),
        "dayPeriod" => Some("dayperiod"),
        "timeZoneName" => Some("zone"),
        _ => None,
    }
}

impl DisplayNames {
    /// `None` if `code` is malformed, and `Some(None)` if it has no name.
    fn name(&self, code: &str) -> Option<Option<String>> {
        let (code, name) = match self.subject {
            Subject::Language => {
                let mut id = LanguageId::parse(code)?;
                id.canonicalize();
                return Some(self.language(&id));
            }
            Subject::Region => {
                let code = is_region(code).then(|| code.to_ascii_uppercase())?;
                let name = self.region(&code);
                (code, name)
            }
            Subject::Script => {
                let code = is_script(code).then(|| title_case(code))?;
                let name = self.look_up(&Data::new(&LANGUAGES, self.locale), "Scripts", &code);
                (code, name)
            }
            Subject::Currency => {
                let (currency, data) = (Currency::parse(code)?, Data::new(&CURRENCIES, self.locale));
                let name = match self.width {
                    Width::Long => currency.name(&data),
                    Width::Short => currency.symbol(&data),
                    Width::Narrow => currency.narrow_symbol(&data),
                };
                (currency.code().to_owned(), name)
            }
            Subject::Calendar => {
                let code = is_keyword_value(code).then(|| code.to_ascii_lowercase())?;
                let name = self.calendar(canonical_value("ca", &code));
                (code, name)
            }
            Subject::DateTimeField => {
                let path = format!("fields/{}{}/dn", field_key(code)?, self.width.suffix());
                (code.to_owned(), Data::new(&LOCALES, self.locale).text(&path))
            }
        };
        Some(self.or_code(name, &code).map(str::to_owned))
    }

    fn or_code<'a>(&self, name: Option<&'a str>, code: &'a str) -> Option<&'a str> {
        name.or((self.fallback == Fallback::Code).then_some(code))
    }

    fn look_up(&self, data: &Data, table: &str, key: &str) -> Option<&'static str> {
        let short = if self.width == Width::Long { None } else { data.text(&format!("{table}%short/{key}")) };
        short.or_else(|| data.text(&format!("{table}/{key}")))
    }

    fn region(&self, code: &str) -> Option<&'static str> {
        self.look_up(&Data::new(&REGIONS, self.locale), "Countries", code)
    }

    fn calendar(&self, code: &str) -> Option<&'static str> {
        let data = Data::new(&LANGUAGES, self.locale);
        let mut keys = data.layers("Types/calendar").entries().into_iter().map(|(key, _)| key);
        let key = keys.find(|key| canonical_value("ca", key) == code)?;
        self.look_up(&data, "Types", &format!("calendar/{key}"))
    }

    /// Such as "Swiss High German", or "German (Switzerland)".
    fn language(&self, id: &LanguageId) -> Option<String> {
        let data = Data::new(&LANGUAGES, self.locale);
        let (script, region) = (id.script.as_deref(), id.region.as_deref());
        let whole: Vec<&str> = [Some(id.language.as_str()), script, region].into_iter().flatten().collect();
        let dialect = self.look_up(&data, "Languages", &whole.join("_"));
        let (name, script, region) = match dialect {
            Some(name) if self.language_display == LanguageDisplay::Dialect => (name, None, None),
            _ => (self.or_code(self.look_up(&data, "Languages", &id.language), &id.language)?, script, region),
        };

        let mut details = Vec::new();
        details.extend(script.map(|code| self.or_code(self.look_up(&data, "Scripts", code), code)));
        details.extend(region.map(|code| self.or_code(self.region(code), code)));
        for code in &id.variants {
            details.push(self.or_code(self.look_up(&data, "Variants", &code.to_ascii_uppercase()), code));
        }
        let details: Vec<&str> = details.into_iter().collect::<Option<_>>()?;
        let Some((first, rest)) = details.split_first() else { return Some(name.to_owned()) };
        let (pattern, separator) =
            (data.text("localeDisplayPattern/pattern")?, data.text("localeDisplayPattern/separator")?);
        let details = rest.iter().fold((*first).to_owned(), |joined, next| fill(separator, &[&joined, next]));
        // Parentheses inside the pattern's own become brackets.
        let [open, close, inner_open, inner_close] =
            if pattern.contains('（') { ["（", "）", "［", "］"] } else { ["(", ")", "[", "]"] };
        Some(fill(pattern, &[name, &details.replace(open, inner_open).replace(close, inner_close)]))
    }
}
