//! Property bags such as `{ year, month, day }`, and the calendars, zones and numbers in them.

use surmise_vm::{Args, Context, Hint, JsResult, Object, Value};
use temporal_rs::fields::{CalendarFields, DateTimeFields, ZonedDateTimeFields};
use temporal_rs::options::Overflow;
use temporal_rs::partial::PartialTime;
use temporal_rs::{Calendar, MonthCode, TimeZone, TinyAsciiStr, UtcOffset};

use super::object::{OrThrow, Slots, database};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Year,
    Month,
    Day,
    Time,
    Offset,
    Zone,
    RequiredZone,
}

#[derive(Default)]
pub struct Fields {
    pub date: CalendarFields,
    /// From the hour down. What a negative number means depends on an option that is read later.
    time: [Option<f64>; 6],
    offset: Option<UtcOffset>,
    pub zone: Option<TimeZone>,
}

impl Fields {
    /// PrepareCalendarFields.
    pub fn read(cx: &Context, bag: Object, calendar: &Calendar, groups: &[Group]) -> JsResult<Fields> {
        let get =
            |group, name| if groups.contains(&group) { Ok(bag.get(cx, cx.key(name))?.defined()) } else { Ok(None) };
        let number = |group, name| get(group, name)?.map(|value| integer(cx, value, name)).transpose();
        let positive = |group, name| match number(group, name)? {
            Some(number) if number < 1.0 => Err(cx.range_error(format!("{name} must be positive, not {number}"))),
            number => Ok(number.map(|number| number as u8)),
        };
        let word =
            |group, name| get(group, name)?.map(|it| text(cx, it.to_primitive(cx, Hint::String)?, name)).transpose();

        let mut fields = Fields::default();
        let Fields { date, time: [hour, minute, second, millisecond, microsecond, nanosecond], offset, zone } =
            &mut fields;
        date.day = positive(Group::Day, "day")?;
        if !matches!(calendar.identifier(), "iso8601" | "chinese" | "dangi") {
            date.era = get(Group::Year, "era")?.map(|value| era(cx, value)).transpose()?;
            date.era_year = number(Group::Year, "eraYear")?.map(|year| year as i32);
        }
        *hour = number(Group::Time, "hour")?;
        *microsecond = number(Group::Time, "microsecond")?;
        *millisecond = number(Group::Time, "millisecond")?;
        *minute = number(Group::Time, "minute")?;
        date.month = positive(Group::Month, "month")?;
        date.month_code =
            word(Group::Month, "monthCode")?.map(|it| it.parse::<MonthCode>()).transpose().or_throw(cx)?;
        *nanosecond = number(Group::Time, "nanosecond")?;
        *offset = word(Group::Offset, "offset")?.map(|it| it.parse::<UtcOffset>()).transpose().or_throw(cx)?;
        *second = number(Group::Time, "second")?;
        *zone = get(Group::Zone, "timeZone")?.map(|value| time_zone(cx, value)).transpose()?;
        if zone.is_none() && groups.contains(&Group::RequiredZone) {
            return Err(cx.type_error("The property timeZone is required"));
        }
        date.year = number(Group::Year, "year")?.map(|year| year as i32);
        Ok(fields)
    }

    /// The calendar that a bag names, and its fields.
    pub fn with_calendar(cx: &Context, bag: Object, groups: &[Group]) -> JsResult<(Calendar, Fields)> {
        let calendar = match Slots::of(bag.value()).and_then(|slots| slots.calendar()) {
            Some(calendar) => calendar,
            None => {
                bag.get(cx, cx.key("calendar"))?.defined().map_or(Ok(Calendar::ISO), |value| calendar(cx, value))?
            }
        };
        Ok((calendar.clone(), Fields::read(cx, bag, &calendar, groups)?))
    }

    /// The argument of `with`: a plain bag with at least one field, and neither calendar nor zone.
    pub fn changes(cx: &Context, args: &Args, calendar: &Calendar, groups: &[Group]) -> JsResult<Fields> {
        let bag = args.get(0).require_object(cx, "The argument of with()")?;
        if !matches!(Slots::of(bag.value()), None | Some(Slots::Duration(_) | Slots::Instant(_))) {
            return Err(cx.type_error("The argument of with() must not be a Temporal object"));
        }
        for name in ["calendar", "timeZone"] {
            if !bag.get(cx, cx.key(name))?.is_undefined() {
                return Err(cx.type_error(format!("The argument of with() must not have a {name} property")));
            }
        }
        Fields::read(cx, bag, calendar, groups)?.non_empty(cx)
    }

    pub fn non_empty(self, cx: &Context) -> JsResult<Fields> {
        let is_empty = self.date.is_empty() && self.time == [None; 6] && self.offset.is_none();
        if is_empty { Err(cx.type_error("The object must have at least one date or time property")) } else { Ok(self) }
    }

    /// The six arguments of a constructor from `first` on, as a time.
    pub fn time_arguments(cx: &Context, args: &Args, first: usize) -> JsResult<Fields> {
        let mut fields = Fields::default();
        for (index, name) in
            ["hour", "minute", "second", "millisecond", "microsecond", "nanosecond"].into_iter().enumerate()
        {
            fields.time[index] =
                Some(args.get(first + index).defined().map_or(Ok(0.0), |value| integer(cx, value, name))?);
        }
        Ok(fields)
    }

    pub fn time(&self, overflow: Overflow) -> PartialTime {
        // The fields are unsigned, so a negative number that is to be rejected becomes one that is too large.
        let unsigned =
            |number: f64| if number < 0.0 && overflow == Overflow::Reject { u16::MAX } else { number as u16 };
        let [hour, minute, second, millisecond, microsecond, nanosecond] = self.time.map(|field| field.map(unsigned));
        let [hour, minute, second] =
            [hour, minute, second].map(|field| field.map(|it| it.try_into().unwrap_or(u8::MAX)));
        PartialTime { hour, minute, second, millisecond, microsecond, nanosecond }
    }

    pub fn date_time(self, overflow: Overflow) -> DateTimeFields {
        DateTimeFields { time: self.time(overflow), calendar_fields: self.date }
    }

    pub fn zoned(self, overflow: Overflow) -> ZonedDateTimeFields {
        ZonedDateTimeFields { time: self.time(overflow), calendar_fields: self.date, offset: self.offset }
    }
}

/// ToIntegerWithTruncation.
pub fn integer(cx: &Context, value: Value, name: &str) -> JsResult<f64> {
    let number = value.to_number(cx)?;
    if number.is_finite() { Ok(number.trunc()) } else { Err(cx.range_error(format!("{name} must be a finite number"))) }
}

/// A value that must be a string already.
pub fn text(cx: &Context, value: Value, what: &str) -> JsResult<String> {
    let invalid = || format!("{} is not a valid {what}", value.describe(cx));
    let text = value.as_string().ok_or_else(|| cx.type_error(invalid()))?;
    if text.len() > crate::time::MAX_TEXT_LENGTH {
        return Err(cx.range_error(invalid()));
    }
    Ok(text.to_rust(cx))
}

fn era(cx: &Context, value: Value) -> JsResult<TinyAsciiStr<19>> {
    let name = value.to_js_string(cx)?.excerpt(cx);
    name.parse().map_err(|_| cx.range_error(format!("Unknown era: {name}")))
}

/// [`text`] that is a calendar's name, or may be annotated with one. `temporal_rs` would take `islamic`, which says nothing
/// of how its months begin, for one of the calendars that do.
pub fn text_with_calendar(cx: &Context, value: Value, what: &str) -> JsResult<String> {
    let text = text(cx, value, what)?;
    let mut annotations = text.split(['[', ']']).filter_map(|part| part.trim_start_matches('!').strip_prefix("u-ca="));
    if annotations.next().unwrap_or(&text).eq_ignore_ascii_case("islamic") {
        return Err(
            cx.range_error("The calendar islamic is ambiguous: use islamic-civil, islamic-tbla or islamic-umalqura")
        );
    }
    Ok(text)
}

/// ToTemporalCalendarIdentifier.
pub fn calendar(cx: &Context, value: Value) -> JsResult<Calendar> {
    let own = Slots::of(value).and_then(|slots| slots.calendar());
    own.map_or_else(|| text_with_calendar(cx, value, "calendar")?.parse().or_throw(cx), Ok)
}

/// A constructor's argument, which can only be the bare name.
pub fn calendar_argument(cx: &Context, value: Value) -> JsResult<Calendar> {
    let Some(name) = value.defined() else { return Ok(Calendar::ISO) };
    Calendar::try_from_utf8(text_with_calendar(cx, name, "calendar")?.as_bytes()).or_throw(cx)
}

/// ToTemporalTimeZoneIdentifier.
pub fn time_zone(cx: &Context, value: Value) -> JsResult<TimeZone> {
    match Slots::of(value) {
        Some(Slots::ZonedDateTime(zoned)) => Ok(*zoned.time_zone()),
        _ => TimeZone::try_from_str_with_provider(&text(cx, value, "time zone")?, database(cx)).or_throw(cx),
    }
}
