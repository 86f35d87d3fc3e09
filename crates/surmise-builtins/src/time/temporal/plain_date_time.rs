//! `Temporal.PlainDateTime`.

use surmise_vm::{Args, Builtin, Context, JsResult, Value};
use temporal_rs::options::Overflow;
use temporal_rs::parsed_intermediates::ParsedDateTime;
use temporal_rs::partial::PartialDateTime;
use temporal_rs::{PlainDate, PlainDateTime};

use super::fields::Group::{self, Day, Month, Time, Year};
use super::fields::{Fields, calendar, calendar_argument, text_with_calendar, time_zone};
use super::object::{Convert, OrThrow, Slots, argument, database, same_calendar};
use super::options::{Options, difference, overflow, rounding};
use super::plain_date::date_arguments;
use super::plain_time::{optional_time, time_from};

const FIELDS: &[Group] = &[Year, Month, Day, Time];

pub static PLAIN_DATE_TIME: Builtin = class!(PLAIN_DATE_TIME: PlainDateTime, 3,
    statics: functions!(|cx, args| {
        "compare" 2 => argument::<PlainDateTime>(cx, args, 0)?.compare_iso(&argument(cx, args, 1)?),
    }),
    members: [
        year_month_getters!(PlainDateTime),
        day_getters!(PlainDateTime),
        time_getters!(PlainDateTime),
        methods!(|cx, this: PlainDateTime, args| {
            "with" 1 => {
                let fields = Fields::changes(cx, args, this.calendar(), FIELDS)?;
                let overflow = overflow(cx, args.get(1))?;
                this.with(fields.date_time(overflow), Some(overflow))
            },
            "withPlainTime" 0 => this.with_time(optional_time(cx, args.get(0))?),
            "withCalendar" 1 => this.with_calendar(calendar(cx, args.get(0))?),
            "add" 1 => this.add(&argument(cx, args, 0)?, Some(overflow(cx, args.get(1))?)),
            "subtract" 1 => this.subtract(&argument(cx, args, 0)?, Some(overflow(cx, args.get(1))?)),
            "until" 1 => this.until(&same_calendar(cx, args, this.calendar())?, difference(cx, args.get(1))?),
            "since" 1 => this.since(&same_calendar(cx, args, this.calendar())?, difference(cx, args.get(1))?),
            "round" 1 => this.round(rounding(cx, args.get(0))?),
            "equals" 1 => this == argument(cx, args, 0)?,
            "toPlainDate" 0 => this.to_plain_date(),
            "toPlainTime" 0 => this.to_plain_time(),
            "toZonedDateTime" 1 => this.to_zoned_date_time_with_provider(
                time_zone(cx, args.get(0))?,
                Options::new(cx, args.get(1))?.word("disambiguation")?.unwrap_or_default(),
                database(cx),
            ),
        }),
    ],
);

impl Convert for PlainDateTime {
    fn construct(cx: &Context, args: &Args) -> JsResult<PlainDateTime> {
        let ((year, month, day), time) = (date_arguments(cx, args)?, Fields::time_arguments(cx, args, 3)?);
        let date = PlainDate::try_new(year, month, day, calendar_argument(cx, args.get(9))?).or_throw(cx)?;
        date.to_plain_date_time(Some(time_from(cx, &time, Overflow::Reject)?)).or_throw(cx)
    }

    fn convert(cx: &Context, item: Value, options: Value) -> JsResult<PlainDateTime> {
        let date_time = match (Slots::of(item), item.as_object()) {
            (Some(Slots::PlainDateTime(date_time)), _) => Ok(date_time),
            (Some(Slots::PlainDate(date)), _) => date.to_plain_date_time(None),
            (Some(Slots::ZonedDateTime(zoned)), _) => Ok(zoned.to_plain_date_time()),
            (_, Some(bag)) => {
                let ((calendar, fields), overflow) = (Fields::with_calendar(cx, bag, FIELDS)?, overflow(cx, options)?);
                let partial = PartialDateTime { fields: fields.date_time(overflow), calendar };
                return PlainDateTime::from_partial(partial, Some(overflow)).or_throw(cx);
            }
            _ => PlainDateTime::from_parsed(
                ParsedDateTime::from_utf8(text_with_calendar(cx, item, "date and time")?.as_bytes()).or_throw(cx)?,
            ),
        };
        overflow(cx, options)?;
        date_time.or_throw(cx)
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        let options = Options::new(cx, options)?;
        let calendar_name = options.calendar_name()?;
        self.to_ixdtf_string(options.text_rounding(options.fractional_digits()?)?, calendar_name).or_throw(cx)
    }
}
