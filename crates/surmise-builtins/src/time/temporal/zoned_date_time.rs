//! `Temporal.ZonedDateTime`.

use surmise_vm::{Args, Builtin, Context, JsResult, Value};
use temporal_rs::options::OffsetDisambiguation::{Prefer, Reject};
use temporal_rs::parsed_intermediates::ParsedZonedDateTime;
use temporal_rs::partial::PartialZonedDateTime;
use temporal_rs::{Instant, TimeZone, ZonedDateTime};

use super::fields::Group::{Day, Month, Offset, RequiredZone, Time, Year, Zone};
use super::fields::{Fields, calendar, calendar_argument, text, text_with_calendar, time_zone};
use super::object::{Convert, OrThrow, Slots, ToValue, argument, database, same_calendar};
use super::options::{Options, ZoneOptions, difference, overflow, rounding, zone_options};
use super::plain_time::optional_time;

pub static ZONED_DATE_TIME: Builtin = class!(ZONED_DATE_TIME: ZonedDateTime, 2,
    statics: functions!(|cx, args| {
        "compare" 2 => argument::<ZonedDateTime>(cx, args, 0)?.compare_instant(&argument(cx, args, 1)?),
    }),
    members: [
        year_month_getters!(ZonedDateTime),
        day_getters!(ZonedDateTime),
        time_getters!(ZonedDateTime),
        getters!(|cx, this: ZonedDateTime| {
            "timeZoneId" => *this.time_zone(),
            "epochMilliseconds" => this.epoch_milliseconds(),
            "epochNanoseconds" => this.epoch_nanoseconds(),
            "hoursInDay" => this.hours_in_day_with_provider(database(cx)),
            "offset" => this.offset(),
            "offsetNanoseconds" => this.offset_nanoseconds(),
        }),
        methods!(|cx, this: ZonedDateTime, args| {
            "with" 1 => with(cx, &this, args)?,
            "withPlainTime" 0 => this.with_plain_time_and_provider(optional_time(cx, args.get(0))?, database(cx)),
            "withTimeZone" 1 => this.with_time_zone_with_provider(time_zone(cx, args.get(0))?, database(cx)),
            "withCalendar" 1 => this.with_calendar(calendar(cx, args.get(0))?),
            "add" 1 => this.add_with_provider(&argument(cx, args, 0)?, Some(overflow(cx, args.get(1))?), database(cx)),
            "subtract" 1 =>
                this.subtract_with_provider(&argument(cx, args, 0)?, Some(overflow(cx, args.get(1))?), database(cx)),
            "until" 1 => {
                let other = same_calendar(cx, args, this.calendar())?;
                this.until_with_provider(&other, difference(cx, args.get(1))?, database(cx))
            },
            "since" 1 => {
                let other = same_calendar(cx, args, this.calendar())?;
                this.since_with_provider(&other, difference(cx, args.get(1))?, database(cx))
            },
            "round" 1 => this.round_with_provider(rounding(cx, args.get(0))?, database(cx)),
            "equals" 1 => this.equals_with_provider(&argument(cx, args, 0)?, database(cx)),
            "startOfDay" 0 => this.start_of_day_with_provider(database(cx)),
            "getTimeZoneTransition" 1 => transition(cx, &this, args.get(0))?,
            "toInstant" 0 => this.to_instant(),
            "toPlainDate" 0 => this.to_plain_date(),
            "toPlainTime" 0 => this.to_plain_time(),
            "toPlainDateTime" 0 => this.to_plain_date_time(),
        }),
    ],
);

impl Convert for ZonedDateTime {
    fn construct(cx: &Context, args: &Args) -> JsResult<ZonedDateTime> {
        let (instant, zone) = (Instant::construct(cx, args)?, text(cx, args.get(1), "time zone")?);
        let zone = TimeZone::try_from_identifier_str_with_provider(&zone, database(cx)).or_throw(cx)?;
        let calendar = calendar_argument(cx, args.get(2))?;
        ZonedDateTime::try_new_from_instant_with_provider(instant, zone, calendar, database(cx)).or_throw(cx)
    }

    fn convert(cx: &Context, item: Value, options: Value) -> JsResult<ZonedDateTime> {
        let zoned = match (Slots::of(item), item.as_object()) {
            (Some(Slots::ZonedDateTime(zoned)), _) => return zone_options(cx, options, Reject).map(|_| zoned),
            (_, Some(bag)) => {
                let (calendar, fields) =
                    Fields::with_calendar(cx, bag, &[Year, Month, Day, Time, Offset, Zone, RequiredZone])?;
                let ZoneOptions { disambiguation, offset, overflow } = zone_options(cx, options, Reject)?;
                let partial = PartialZonedDateTime { timezone: fields.zone, fields: fields.zoned(overflow), calendar };
                Self::from_partial_with_provider(
                    partial,
                    Some(overflow),
                    Some(disambiguation),
                    Some(offset),
                    database(cx),
                )
            }
            _ => {
                let text = text_with_calendar(cx, item, "zoned date and time")?;
                let parsed =
                    ParsedZonedDateTime::from_utf8_with_provider(text.as_bytes(), database(cx)).or_throw(cx)?;
                let options = zone_options(cx, options, Reject)?;
                Self::from_parsed_with_provider(parsed, options.disambiguation, options.offset, database(cx))
            }
        };
        zoned.or_throw(cx)
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        let options = Options::new(cx, options)?;
        let (calendar_name, digits) = (options.calendar_name()?, options.fractional_digits()?);
        let (offset, rounding) = (options.word("offset")?.unwrap_or_default(), options.text_rounding(digits)?);
        let zone_name = options.word("timeZoneName")?.unwrap_or_default();
        self.to_ixdtf_string_with_provider(offset, zone_name, calendar_name, rounding, database(cx)).or_throw(cx)
    }
}

fn with(cx: &Context, zoned: &ZonedDateTime, args: &Args) -> JsResult<ZonedDateTime> {
    let fields = Fields::changes(cx, args, zoned.calendar(), &[Year, Month, Day, Time, Offset])?;
    let ZoneOptions { disambiguation, offset, overflow } = zone_options(cx, args.get(1), Prefer)?;
    zoned
        .with_with_provider(fields.zoned(overflow), Some(disambiguation), Some(offset), Some(overflow), database(cx))
        .or_throw(cx)
}

fn transition(cx: &Context, zoned: &ZonedDateTime, options: Value) -> JsResult<Value> {
    let direction = Options::or_shorthand(cx, options, "direction")?.required_word("direction")?;
    let step = |from: &ZonedDateTime| from.get_time_zone_transition_with_provider(direction, database(cx)).or_throw(cx);
    let mut found = step(zoned)?;
    // The database also lists the moments at which only a zone's abbreviation or its idea of summer time changes.
    while let Some(candidate) = found {
        cx.poll()?;
        let (instant, zone) = (candidate.epoch_nanoseconds().as_i128(), *candidate.time_zone());
        let before = ZonedDateTime::try_new_iso_with_provider(instant - 1, zone, database(cx)).or_throw(cx)?;
        if before.offset_nanoseconds() != candidate.offset_nanoseconds() {
            return candidate.to_value(cx);
        }
        found = step(&candidate)?;
    }
    Ok(Value::NULL)
}
