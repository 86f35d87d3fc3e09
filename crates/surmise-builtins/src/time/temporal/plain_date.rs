//! `Temporal.PlainDate`.

use surmise_vm::{Args, Builtin, Context, JsResult, Value};
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::{PlainDate, ZonedDateTime};

use super::fields::Group::{self, Day, Month, Year};
use super::fields::{Fields, calendar, calendar_argument, integer, text_with_calendar, time_zone};
use super::object::{Convert, OrThrow, Slots, argument, database, same_calendar};
use super::options::{Options, difference, overflow};
use super::plain_time::optional_time;

const FIELDS: &[Group] = &[Year, Month, Day];

pub static PLAIN_DATE: Builtin = class!(PLAIN_DATE: PlainDate, 3,
    statics: functions!(|cx, args| {
        "compare" 2 => argument::<PlainDate>(cx, args, 0)?.compare_iso(&argument(cx, args, 1)?),
    }),
    members: [
        year_month_getters!(PlainDate),
        day_getters!(PlainDate),
        methods!(|cx, this: PlainDate, args| {
            "with" 1 => {
                let fields = Fields::changes(cx, args, this.calendar(), FIELDS)?;
                this.with(fields.date, Some(overflow(cx, args.get(1))?))
            },
            "withCalendar" 1 => this.with_calendar(calendar(cx, args.get(0))?),
            "add" 1 => this.add(&argument(cx, args, 0)?, Some(overflow(cx, args.get(1))?)),
            "subtract" 1 => this.subtract(&argument(cx, args, 0)?, Some(overflow(cx, args.get(1))?)),
            "until" 1 => this.until(&same_calendar(cx, args, this.calendar())?, difference(cx, args.get(1))?),
            "since" 1 => this.since(&same_calendar(cx, args, this.calendar())?, difference(cx, args.get(1))?),
            "equals" 1 => this == argument(cx, args, 0)?,
            "toPlainYearMonth" 0 => this.to_plain_year_month(),
            "toPlainMonthDay" 0 => this.to_plain_month_day(),
            "toPlainDateTime" 0 => this.to_plain_date_time(optional_time(cx, args.get(0))?),
            "toZonedDateTime" 1 => to_zoned(cx, &this, args.get(0))?,
        }),
    ],
);

/// The first three arguments of a constructor. A number that saturates is still out of range.
pub fn date_arguments(cx: &Context, args: &Args) -> JsResult<(i32, u8, u8)> {
    let part = |index, name| integer(cx, args.get(index), name);
    Ok((part(0, "year")? as i32, part(1, "month")? as u8, part(2, "day")? as u8))
}

impl Convert for PlainDate {
    fn construct(cx: &Context, args: &Args) -> JsResult<PlainDate> {
        let (year, month, day) = date_arguments(cx, args)?;
        PlainDate::try_new(year, month, day, calendar_argument(cx, args.get(3))?).or_throw(cx)
    }

    fn convert(cx: &Context, item: Value, options: Value) -> JsResult<PlainDate> {
        let date = match (Slots::of(item), item.as_object()) {
            (Some(Slots::PlainDate(date)), _) => Ok(date),
            (Some(Slots::PlainDateTime(date_time)), _) => Ok(date_time.to_plain_date()),
            (Some(Slots::ZonedDateTime(zoned)), _) => Ok(zoned.to_plain_date()),
            (_, Some(bag)) => {
                let (calendar, fields) = Fields::with_calendar(cx, bag, FIELDS)?;
                return calendar.date_from_fields(fields.date, overflow(cx, options)?).or_throw(cx);
            }
            _ => PlainDate::from_parsed(
                ParsedDate::from_utf8(text_with_calendar(cx, item, "date")?.as_bytes()).or_throw(cx)?,
            ),
        };
        overflow(cx, options)?;
        date.or_throw(cx)
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        Ok(self.to_ixdtf_string(Options::new(cx, options)?.calendar_name()?))
    }
}

/// `item` is a time zone, or `{ timeZone, plainTime }`.
fn to_zoned(cx: &Context, date: &PlainDate, item: Value) -> JsResult<ZonedDateTime> {
    let inner_zone = if item.is_object() { item.get(cx, cx.key("timeZone"))?.defined() } else { None };
    let zone = time_zone(cx, inner_zone.unwrap_or(item))?;
    let time = if inner_zone.is_some() { optional_time(cx, item.get(cx, cx.key("plainTime"))?)? } else { None };
    date.to_zoned_date_time_with_provider(zone, time, database(cx)).or_throw(cx)
}
