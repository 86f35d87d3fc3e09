//! The options of `Intl.DateTimeFormat`, and which fields they ask of each kind of value.

use std::ops::RangeInclusive;

use surmise_builtins::time::Zones;
use surmise_vm::{Context, JsResult, Value};

use super::pattern::{Field, Skeleton, Slot};
use crate::locale::{Match, negotiate};
use crate::support::{Options, Record};

choices! {
    pub enum HourCycle { H11 = "h11", H12 = "h12", H23 = "h23", H24 = "h24" }
    pub enum DateStyle { Full = "full", Long = "long", Medium = "medium", Short = "short" }
    /// Both find the nearest of the locale's patterns.
    enum FormatMatcher { Basic = "basic", BestFit = "best fit" }
    enum Form {
        TwoDigit = "2-digit", Numeric = "numeric", Narrow = "narrow", Short = "short", Long = "long",
        ShortOffset = "shortOffset", LongOffset = "longOffset", ShortGeneric = "shortGeneric", LongGeneric = "longGeneric",
    }
}

const HOUR_SYMBOLS: [(HourCycle, u8); 4] =
    [(HourCycle::H11, b'K'), (HourCycle::H12, b'h'), (HourCycle::H23, b'H'), (HourCycle::H24, b'k')];

impl HourCycle {
    pub fn of_symbol(wanted: u8) -> Option<HourCycle> {
        HOUR_SYMBOLS.into_iter().find(|(_, symbol)| *symbol == wanted).map(|(cycle, _)| cycle)
    }

    pub fn symbol(self) -> u8 {
        HOUR_SYMBOLS[self as usize].1
    }

    pub fn is_twelve_hour(self) -> bool {
        matches!(self, HourCycle::H11 | HourCycle::H12)
    }
}

const NUMBERS: &[Form] = &[Form::TwoDigit, Form::Numeric];
const NAMES: &[Form] = &[Form::Narrow, Form::Short, Form::Long];
const ZONE_NAMES: &[Form] =
    &[Form::Short, Form::Long, Form::ShortOffset, Form::LongOffset, Form::ShortGeneric, Form::LongGeneric];

/// Each option that asks for a field, in the order in which they are read, with its symbol and its choices.
const COMPONENTS: [(&str, u8, &[Form]); 11] = [
    ("weekday", b'E', NAMES),
    ("era", b'G', NAMES),
    ("year", b'y', NUMBERS),
    ("month", b'M', &[Form::TwoDigit, Form::Numeric, Form::Narrow, Form::Short, Form::Long]),
    ("day", b'd', NUMBERS),
    ("dayPeriod", b'B', NAMES),
    ("hour", b'H', NUMBERS),
    ("minute", b'm', NUMBERS),
    ("second", b's', NUMBERS),
    ("fractionalSecondDigits", b'S', &[]),
    ("timeZoneName", b'z', ZONE_NAMES),
];

impl Form {
    fn to_field(self, symbol: u8) -> Field {
        match self {
            Form::Numeric => Field::new(symbol, 1),
            Form::TwoDigit => Field::new(symbol, 2),
            Form::Short => Field::new(symbol, if matches!(symbol, b'z' | b'B') { 1 } else { 3 }),
            Form::Long => Field::new(symbol, 4),
            Form::Narrow => Field::new(symbol, 5),
            Form::ShortOffset => Field::new(b'O', 1),
            Form::LongOffset => Field::new(b'O', 4),
            Form::ShortGeneric => Field::new(b'v', 1),
            Form::LongGeneric => Field::new(b'v', 4),
        }
    }

    fn of_field(field: Field) -> Form {
        match (field.symbol, field.width) {
            (b'O', 4) => Form::LongOffset,
            (b'O', _) => Form::ShortOffset,
            (b'v', 4) => Form::LongGeneric,
            (b'v', _) => Form::ShortGeneric,
            (_, 2) if field.is_numeric() => Form::TwoDigit,
            _ if field.is_numeric() || field.slot() == Slot::Year => Form::Numeric,
            (_, 4) => Form::Long,
            (_, 5) => Form::Narrow,
            _ => Form::Short,
        }
    }
}

fn read_components(options: Options) -> JsResult<Skeleton> {
    let mut asked = Skeleton::default();
    for (name, symbol, choices) in COMPONENTS {
        let field = match symbol {
            b'S' => options.integer(name, 1..=3)?.map(|digits| Field::new(symbol, digits as u8)),
            _ => options.choice_among(name, choices)?.map(|form| form.to_field(symbol)),
        };
        if let Some(field) = field {
            asked.add(field);
        }
    }
    Ok(asked)
}

/// The options that would ask for `shown`.
pub fn record_components(shown: &Skeleton, record: &Record) -> JsResult<()> {
    for (name, symbol, _) in COMPONENTS {
        match shown.get(Field::new(symbol, 1).slot()) {
            // A twelve-hour clock has this without being asked.
            None | Some(Field { symbol: b'a', .. }) => {}
            Some(Field { symbol: b'S', width }) => record.add(name, u16::from(width))?,
            Some(field) => record.add(name, Form::of_field(field))?,
        }
    }
    Ok(())
}

/// Who made a formatter. That decides what it shows of a `Date` unless it is told.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Date,
    Time,
    DateAndTime,
    Constructor,
    #[cfg(feature = "temporal")]
    ZonedDateTime,
}

/// What is formatted.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "temporal"), expect(dead_code))]
pub enum Kind {
    /// A `Date` or a number.
    Timestamp,
    Instant,
    PlainDateTime,
    PlainDate,
    PlainYearMonth,
    PlainMonthDay,
    PlainTime,
}

pub const KINDS: usize = Kind::PlainTime as usize + 1;

const DATE: RangeInclusive<Slot> = Slot::Year..=Slot::Day;
const TIME: RangeInclusive<Slot> = Slot::DayPeriod..=Slot::Fraction;
const DATE_OR_TIME: RangeInclusive<Slot> = Slot::Year..=Slot::Fraction;

impl Kind {
    /// Whether such a value has this field.
    pub fn has(self, slot: Slot) -> bool {
        match self {
            Kind::Timestamp | Kind::Instant => true,
            Kind::PlainDateTime => slot != Slot::Zone,
            Kind::PlainDate => slot <= Slot::Day,
            Kind::PlainYearMonth => slot <= Slot::Month,
            Kind::PlainMonthDay => matches!(slot, Slot::Month | Slot::Day),
            Kind::PlainTime => TIME.contains(&slot),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Settings {
    pub locale: Match,
    pub calendar: Option<String>,
    pub numbering: Option<String>,
    pub hour12: Option<bool>,
    pub hour_cycle: Option<HourCycle>,
    /// The identifier in its usual case, or `None` for the runtime's zone.
    pub time_zone: Option<String>,
    /// Its hour is `H`, until the cycle is known.
    asked: Skeleton,
    pub date_style: Option<DateStyle>,
    pub time_style: Option<DateStyle>,
    purpose: Purpose,
}

fn read_time_zone(options: Options, purpose: Purpose) -> JsResult<Option<String>> {
    const NAME: &str = "timeZone";
    #[cfg(feature = "temporal")]
    if purpose == Purpose::ZonedDateTime {
        let refusal = || options.cx.type_error("A Temporal.ZonedDateTime is shown in its own time zone");
        return options.get(NAME)?.map_or(Ok(None), |_| Err(refusal()));
    }
    _ = purpose;
    let Some(identifier) = options.string(NAME)? else { return Ok(None) };
    let zone = Zones::of(options.cx).find(&identifier).ok_or_else(|| options.invalid("time zone", &identifier))?;
    Ok(Some(zone.name))
}

impl Settings {
    pub fn read(cx: &Context, locales: Value, options: Value, purpose: Purpose) -> JsResult<Settings> {
        let (locale, options) = (negotiate(cx, locales)?, Options::coerced(cx, options)?);
        options.locale_matcher()?;
        let (calendar, numbering) = (options.keyword("calendar")?, options.keyword("numberingSystem")?);
        let (hour12, hour_cycle) = (options.boolean("hour12")?, options.choice("hourCycle")?);
        let time_zone = read_time_zone(options, purpose)?;
        let asked = read_components(options)?;
        options.choice::<FormatMatcher>("formatMatcher")?;
        let (date_style, time_style) = (options.choice("dateStyle")?, options.choice("timeStyle")?);

        if (date_style.is_some() || time_style.is_some()) && !asked.is_empty() {
            return Err(cx.type_error("dateStyle and timeStyle do not go with options for single fields"));
        }
        if purpose == Purpose::Date && time_style.is_some() {
            return Err(cx.type_error("A date alone has no timeStyle"));
        }
        if purpose == Purpose::Time && date_style.is_some() {
            return Err(cx.type_error("A time alone has no dateStyle"));
        }
        Ok(Settings {
            locale,
            calendar,
            numbering,
            hour12,
            hour_cycle,
            time_zone,
            asked,
            date_style,
            time_style,
            purpose,
        })
    }

    pub fn has_style(&self) -> bool {
        self.date_style.is_some() || self.time_style.is_some()
    }

    /// Where there is no style: the fields to show of such a value, or `None` if it has none of those asked for.
    pub fn fields(&self, kind: Kind) -> Option<Skeleton> {
        // The usual fields are added unless one of the essential kind was asked for.
        let (essential, usual) = match (kind, self.purpose) {
            (Kind::Timestamp, Purpose::Date) => (DATE, "yMd"),
            (Kind::Timestamp, Purpose::Time) => (TIME, "Hms"),
            (Kind::Timestamp, Purpose::Constructor) => (DATE_OR_TIME, "yMd"),
            #[cfg(feature = "temporal")]
            (Kind::Instant, Purpose::ZonedDateTime) => (DATE_OR_TIME, "yMdHmsz"),
            _ => (DATE_OR_TIME, "yMdHms"),
        };
        let is_satisfied = |skeleton: &Skeleton| skeleton.fields().any(|field| essential.contains(&field.slot()));
        let fields = if is_satisfied(&self.asked) {
            self.asked
        } else {
            self.asked.fields().chain(Skeleton::parse(usual).fields()).collect()
        };
        Some(fields.filter(|slot| kind.has(slot))).filter(is_satisfied)
    }
}
