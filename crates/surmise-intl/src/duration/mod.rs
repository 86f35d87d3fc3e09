//! `Intl.DurationFormat`: <https://tc39.es/ecma402/#durationformat-objects>

mod amounts;

use std::cell::OnceCell;

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Builtin, BuiltinId, Context, JsResult, Value};

use self::amounts::{Amounts, UNITS, Unit};
use crate::data::{Data, LOCALES};
use crate::list::{ListFormat, ListType, Piece};
use crate::locale::{Match, Resolver, negotiate};
use crate::number::{self, Appearance, Decimal, Grouping, Number, NumberWriter, NumberingSystem, RoundingMode};
use crate::support::cache::Shared;
use crate::support::{Choice, Formatter, Options, Output, Part, Record, Width, class};

pub static DURATION_FORMAT: Builtin = Builtin {
    statics: class::STATICS,
    members: &[
        method("resolvedOptions", 0, class::resolved_options::<DurationFormat>),
        method("format", 1, |cx, this, args| format(cx, class::receiver(cx, this, args)?, args.get(0), false)),
        method("formatToParts", 1, |cx, this, args| format(cx, class::receiver(cx, this, args)?, args.get(0), true)),
        to_string_tag(DurationFormat::NAME),
    ],
    ..Builtin::class(BuiltinId::Other(&DURATION_FORMAT), "DurationFormat", 0, class::construct::<DurationFormat>)
};

choices! {
    enum Style { Long = "long", Short = "short", Narrow = "narrow", Digital = "digital" }
    /// Below a second, `numeric` makes a unit the fraction of a larger one.
    enum UnitStyle { Long = "long", Short = "short", Narrow = "narrow", Numeric = "numeric", TwoDigit = "2-digit" }
    enum Display { Auto = "auto", Always = "always" }
}

const MAX_FRACTION_DIGITS: u16 = 9;

impl Style {
    fn width(self) -> Width {
        Width::named(self.name()).unwrap_or(Width::Short)
    }
}

impl UnitStyle {
    /// `None` for a bare number.
    fn width(self) -> Option<Width> {
        Width::ALL.get(self as usize).copied()
    }

    fn is_numeric(self) -> bool {
        self.width().is_none()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct UnitSettings {
    style: UnitStyle,
    display: Display,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Settings {
    locale: Match,
    numbering: Option<String>,
    style: Style,
    units: [UnitSettings; UNITS],
    fraction_digits: Option<u16>,
}

fn display_option(unit: Unit) -> String {
    [unit.name(), "Display"].concat()
}

fn read_unit(options: Options, unit: Unit, base: Style, follows_number: bool) -> JsResult<UnitSettings> {
    let is_on_clock = (Unit::Hours..=Unit::Seconds).contains(&unit);
    let last_choice = match unit {
        _ if unit < Unit::Hours => UnitStyle::Narrow,
        _ if is_on_clock => UnitStyle::TwoDigit,
        _ => UnitStyle::Numeric,
    };
    let chosen = options.choice_among(unit.name(), &UnitStyle::ALL[..=last_choice as usize])?;
    let is_numeric_by_default = follows_number || base == Style::Digital && unit >= Unit::Hours;
    let default = if is_numeric_by_default { UnitStyle::Numeric } else { UnitStyle::ALL[base.width() as usize] };
    let style = chosen.unwrap_or(default);

    let is_fraction = style.is_numeric() && !is_on_clock;
    let is_always_by_default = !is_fraction && (chosen.is_some() || is_numeric_by_default);
    let display = options.choice(&display_option(unit))?;
    let display = display.unwrap_or(if is_always_by_default { Display::Always } else { Display::Auto });
    if is_fraction && display == Display::Always {
        return Err(options.invalid(&display_option(unit), "always. The unit is shown as a fraction"));
    }
    if follows_number && !style.is_numeric() {
        return Err(options.invalid(unit.name(), &format!("{}. It follows a numeric unit", style.name())));
    }
    Ok(UnitSettings { style: if follows_number && is_on_clock { UnitStyle::TwoDigit } else { style }, display })
}

struct DurationFormat {
    settings: Settings,
    tag: String,
    numbering: NumberingSystem,
    time_separator: &'static str,
    list: ListFormat,
    writers: [OnceCell<Box<NumberWriter>>; UNITS],
}

impl Formatter for DurationFormat {
    const NAME: &'static str = "Intl.DurationFormat";
    const CLASS: &'static Builtin = &DURATION_FORMAT;
    const EXTRA_BYTES: usize = UNITS * 2048;

    type Settings = Settings;

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Settings> {
        let (locale, options) = (negotiate(cx, locales)?, Options::strict(cx, options)?);
        options.locale_matcher()?;
        let numbering = options.keyword("numberingSystem")?;
        let style = options.choice("style")?.unwrap_or(Style::Short);
        let mut units = [UnitSettings { style: UnitStyle::Short, display: Display::Auto }; UNITS];
        let mut follows_number = false;
        for &unit in Unit::ALL {
            units[unit as usize] = read_unit(options, unit, style, follows_number)?;
            follows_number = units[unit as usize].style.is_numeric();
        }
        let fraction_digits = options.integer("fractionalDigits", 0..=MAX_FRACTION_DIGITS)?;
        Ok(Settings { locale, numbering, style, units, fraction_digits })
    }

    fn build(_: &Context, settings: Settings) -> JsResult<DurationFormat> {
        let (name, mut resolver) = (settings.locale.name, Resolver::new(&settings.locale));
        let data = Data::new(&LOCALES, name);
        let numbering = NumberingSystem::resolve(&mut resolver, settings.numbering.as_deref(), &data);
        Ok(DurationFormat {
            tag: resolver.tag(),
            numbering,
            time_separator: numbering.symbol(&data, "timeSeparator"),
            list: ListFormat::new(name, ListType::Unit, settings.style.width()),
            writers: Default::default(),
            settings,
        })
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        record.add("locale", self.tag.as_str())?;
        record.add("numberingSystem", self.numbering.name)?;
        record.add("style", self.settings.style)?;
        for (&unit, settings) in Unit::ALL.iter().zip(self.settings.units) {
            record.add(unit.name(), settings.style)?;
            record.add(&display_option(unit), settings.display)?;
        }
        record.add("fractionalDigits", self.settings.fraction_digits)
    }
}

impl DurationFormat {
    fn unit(&self, unit: Unit) -> UnitSettings {
        self.settings.units[unit as usize]
    }

    /// Whether the smaller units are this one's fraction.
    fn has_fraction(&self, unit: Unit) -> bool {
        let next = self.settings.units.get(unit as usize + 1);
        unit >= Unit::Seconds && next.is_some_and(|next| next.style.is_numeric())
    }

    fn writer(&self, unit: Unit) -> &NumberWriter {
        self.writers[unit as usize].get_or_init(|| {
            let (style, mut appearance) = (self.unit(unit).style, Appearance::PLAIN);
            match style.width() {
                Some(width) => appearance.style = number::Style::Unit(unit.singular().to_owned(), width),
                None => appearance.grouping = Grouping::Never,
            }
            if style == UnitStyle::TwoDigit {
                appearance.digits.minimum_integer = 2;
            }
            if self.has_fraction(unit) {
                let exactly = self.settings.fraction_digits;
                appearance.digits.fraction = Some((exactly.unwrap_or(0), exactly.unwrap_or(MAX_FRACTION_DIGITS)));
                appearance.digits.mode = RoundingMode::Trunc;
            }
            Box::new(NumberWriter::new(self.settings.locale.name, self.numbering, &appearance))
        })
    }

    /// The units that appear, each with its amount, which has no sign.
    fn shown_units(&self, amounts: &Amounts) -> Vec<(Unit, Decimal)> {
        let mut shown: Vec<(Unit, Decimal)> = Vec::new();
        for &unit in Unit::ALL {
            let amount = match unit.nanoseconds() {
                Some(length) if self.has_fraction(unit) => {
                    Decimal::from_integer(amounts.nanoseconds_from(unit).unsigned_abs())
                        .scaled(-(length.ilog10() as i32))
                }
                _ => Decimal::from_integer(amounts.get(unit).unsigned_abs()),
            };
            if !amount.is_zero() || self.unit(unit).display == Display::Always {
                // A clock has no gap between its hours and its seconds.
                let follows_hours = shown.last().is_some_and(|(last, _)| *last == Unit::Hours);
                if unit == Unit::Seconds && follows_hours && self.unit(Unit::Hours).style.is_numeric() {
                    shown.push((Unit::Minutes, Decimal::default()));
                }
                shown.push((unit, amount));
            }
            if self.has_fraction(unit) {
                break;
            }
        }
        shown
    }

    fn write(&self, amounts: &Amounts, has_parts: bool) -> JsResult<Output> {
        let mut elements: Vec<Output> = Vec::new();
        let mut is_in_clock = false;
        for (unit, mut amount) in self.shown_units(amounts) {
            amount.is_negative = elements.is_empty() && amounts.is_negative();
            let mut element = if is_in_clock { elements.pop() } else { None }.unwrap_or_else(|| Output::new(has_parts));
            if is_in_clock {
                element.push(Part::Literal, self.time_separator);
            }
            element.unit = Some(unit.singular());
            self.writer(unit).write(Number::Finite(amount), &mut element);
            element.unit = None;
            elements.push(element);
            is_in_clock = self.unit(unit).style.is_numeric();
        }
        let last: String =
            elements.last().into_iter().flat_map(|last| last.text.chars()).take(ListFormat::LOOKAHEAD).collect();
        let mut out = Output::new(has_parts);
        self.list.join(elements.len(), &last, &mut |piece| {
            match piece {
                Piece::Literal(text) => out.push(Part::Literal, text),
                Piece::Element(index) => out.append(&elements[index]),
            }
            Ok(())
        })?;
        Ok(out)
    }
}

fn format(cx: &Context, formatter: Shared<DurationFormat>, duration: Value, has_parts: bool) -> JsResult<Value> {
    let amounts = Amounts::from_value(cx, duration)?;
    formatter.with(|formatter| formatter.write(&amounts, has_parts))?.finish(cx)
}

#[cfg(feature = "temporal")]
pub fn to_locale_string(cx: &Context, this: Value, args: &surmise_vm::Args) -> JsResult<Value> {
    surmise_builtins::time::temporal::receiver::<temporal_rs::Duration>(cx, this, args)?;
    let formatter = crate::support::cache::get_for_method(cx, 0, [args.get(0), args.get(1)], DurationFormat::read)?;
    format(cx, formatter, this, false)
}
