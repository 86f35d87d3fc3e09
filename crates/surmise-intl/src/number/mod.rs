//! `Intl.NumberFormat`: <https://tc39.es/ecma402/#numberformat-objects>

mod appearance;
mod currency;
mod decimal;
mod digits;
mod numbering;
mod pattern;
mod range;
mod scale;
mod unit;
mod writer;

use surmise_vm::member::{getter, method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, JsResult, Method, Value};

pub use self::appearance::{Appearance, Grouping, Style};
pub use self::currency::Currency;
pub use self::decimal::{Decimal, Number, RoundingMode};
pub use self::digits::Digits;
pub use self::numbering::NumberingSystem;
pub use self::scale::{CompactDisplay, Notation, Scale, Scaled};
pub use self::unit::simple_units;
pub use self::writer::NumberWriter;
use crate::data::{Data, LOCALES};
use crate::locale::{Match, Resolver, negotiate};
use crate::support::cache::{self, Shared};
use crate::support::{Formatter, Options, Output, Record, class};

pub static NUMBER_FORMAT: Builtin = Builtin {
    statics: class::STATICS,
    members: &[
        method("resolvedOptions", 0, |cx, this, args| {
            class::resolved_options::<NumberFormat>(cx, class::attached::<NumberFormat>(cx, this)?, args)
        }),
        getter("get format", |cx, this, args| {
            class::bind::<NumberFormat>(cx, class::attached::<NumberFormat>(cx, this)?, args, &FORMAT, None)
        }),
        method("formatToParts", 1, |cx, this, args| format(cx, class::receiver(cx, this, args)?, args.get(0), true)),
        method("formatRange", 2, |cx, this, args| format_range(cx, this, args, false)),
        method("formatRangeToParts", 2, |cx, this, args| format_range(cx, this, args, true)),
        to_string_tag(NumberFormat::NAME),
    ],
    ..Builtin::class(BuiltinId::Other(&NUMBER_FORMAT), "NumberFormat", 0, class::create_or_attach::<NumberFormat>)
};

static FORMAT: Method =
    Method::new("", 1, |cx, _, args| format(cx, class::receiver(cx, args.capture(0), args)?, args.get(0), false));

#[derive(Clone, PartialEq, Eq, Hash)]
struct Settings {
    locale: Match,
    numbering: Option<String>,
    appearance: Appearance,
}

struct NumberFormat {
    tag: String,
    appearance: Appearance,
    writer: NumberWriter,
}

impl Formatter for NumberFormat {
    const NAME: &'static str = "Intl.NumberFormat";
    const CLASS: &'static Builtin = &NUMBER_FORMAT;
    const EXTRA_BYTES: usize = 4096;

    type Settings = Settings;

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Settings> {
        let (locale, options) = (negotiate(cx, locales)?, Options::coerced(cx, options)?);
        options.locale_matcher()?;
        Ok(Settings { locale, numbering: options.keyword("numberingSystem")?, appearance: Appearance::read(options)? })
    }

    fn build(_: &Context, Settings { locale, numbering, appearance }: Settings) -> JsResult<NumberFormat> {
        let mut resolver = Resolver::new(&locale);
        let numbering =
            NumberingSystem::resolve(&mut resolver, numbering.as_deref(), &Data::new(&LOCALES, locale.name));
        Ok(NumberFormat {
            tag: resolver.tag(),
            writer: NumberWriter::new(locale.name, numbering, &appearance),
            appearance,
        })
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        record.add("locale", self.tag.as_str())?;
        record.add("numberingSystem", self.writer.numbering.name)?;
        self.appearance.record(record)
    }
}

/// About how much memory it takes to write `number`. A BigInt may have a million digits.
fn working_bytes(number: &Number, has_parts: bool) -> usize {
    let Number::Finite(decimal) = number else { return 0 };
    let bytes_per_digit = if has_parts { 48 } else { 8 };
    decimal.magnitude().max(0) as usize * bytes_per_digit
}

fn format(cx: &Context, formatter: Shared<NumberFormat>, value: Value, has_parts: bool) -> JsResult<Value> {
    let (number, mut out) = (Number::from_value(cx, value)?, Output::new(has_parts));
    let _claim = cx.claim(working_bytes(&number, has_parts))?;
    formatter.with(|formatter| formatter.writer.write(number, &mut out));
    out.finish(cx)
}

fn format_range(cx: &Context, this: Value, args: &Args, has_parts: bool) -> JsResult<Value> {
    let formatter = class::receiver::<NumberFormat>(cx, this, args)?;
    let (ends, mut out) = (Number::range_from(cx, args)?, Output::new(has_parts));
    let _claim = cx.claim(ends.iter().map(|end| working_bytes(end, has_parts)).sum())?;
    formatter.with(|formatter| formatter.writer.write_range(ends, &mut out));
    out.finish(cx)
}

fn to_locale_string(cx: &Context, this: Value, args: &Args, class: &str, is_own: fn(Value) -> bool) -> JsResult<Value> {
    let primitive = this.as_object().map_or(Some(this), |wrapper| wrapper.wrapped_primitive());
    let value = primitive.filter(|&value| is_own(value)).ok_or_else(|| cx.wrong_receiver(class, this, args))?;
    format(cx, cache::get_for_method(cx, 0, [args.get(0), args.get(1)], NumberFormat::read)?, value, false)
}

pub fn number_to_locale_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    to_locale_string(cx, this, args, "Number", Value::is_number)
}

pub fn bigint_to_locale_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    to_locale_string(cx, this, args, "BigInt", |value| value.as_bigint().is_some())
}
