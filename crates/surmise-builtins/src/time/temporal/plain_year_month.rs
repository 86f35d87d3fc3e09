//! `Temporal.PlainYearMonth`.

use surmise_vm::{Args, Builtin, Context, JsResult, Value};
use temporal_rs::PlainYearMonth;
use temporal_rs::parsed_intermediates::ParsedDate;

use super::fields::Group::{self, Day, Month, Year};
use super::fields::{Fields, calendar_argument, integer, text_with_calendar};
use super::object::{Convert, OrThrow, Slots, argument, same_calendar};
use super::options::{Options, difference, overflow};

const FIELDS: &[Group] = &[Year, Month];

pub static PLAIN_YEAR_MONTH: Builtin = class!(PLAIN_YEAR_MONTH: PlainYearMonth, 2,
    statics: functions!(|cx, args| {
        "compare" 2 => argument::<PlainYearMonth>(cx, args, 0)?.compare_iso(&argument(cx, args, 1)?),
    }),
    members: [
        year_month_getters!(PlainYearMonth),
        methods!(|cx, this: PlainYearMonth, args| {
            "with" 1 => {
                let fields = Fields::changes(cx, args, this.calendar(), FIELDS)?;
                this.with(fields.date.into(), Some(overflow(cx, args.get(1))?))
            },
            "add" 1 => this.add(&argument(cx, args, 0)?, overflow(cx, args.get(1))?),
            "subtract" 1 => this.subtract(&argument(cx, args, 0)?, overflow(cx, args.get(1))?),
            "until" 1 => this.until(&same_calendar(cx, args, this.calendar())?, difference(cx, args.get(1))?),
            "since" 1 => this.since(&same_calendar(cx, args, this.calendar())?, difference(cx, args.get(1))?),
            "equals" 1 => this == argument(cx, args, 0)?,
            "toPlainDate" 1 => {
                let bag = args.get(0).require_object(cx, "The argument of toPlainDate()")?;
                this.to_plain_date(Some(Fields::read(cx, bag, this.calendar(), &[Day])?.date))
            },
        }),
    ],
);

impl Convert for PlainYearMonth {
    fn construct(cx: &Context, args: &Args) -> JsResult<PlainYearMonth> {
        let (year, month) = (integer(cx, args.get(0), "year")? as i32, integer(cx, args.get(1), "month")? as u8);
        let calendar = calendar_argument(cx, args.get(2))?;
        let day = args.get(3).defined().map(|day| integer(cx, day, "day")).transpose()?;
        PlainYearMonth::try_new(year, month, day.map(|day| day as u8), calendar).or_throw(cx)
    }

    fn convert(cx: &Context, item: Value, options: Value) -> JsResult<PlainYearMonth> {
        let year_month = match (Slots::of(item), item.as_object()) {
            (Some(Slots::PlainYearMonth(year_month)), _) => Ok(year_month),
            (_, Some(bag)) => {
                let (calendar, fields) = Fields::with_calendar(cx, bag, FIELDS)?;
                return calendar.year_month_from_fields(fields.date.into(), overflow(cx, options)?).or_throw(cx);
            }
            _ => {
                let parsed =
                    ParsedDate::year_month_from_utf8(text_with_calendar(cx, item, "year and month")?.as_bytes());
                PlainYearMonth::from_parsed(parsed.or_throw(cx)?)
            }
        };
        overflow(cx, options)?;
        year_month.or_throw(cx)
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        Ok(self.to_ixdtf_string(Options::new(cx, options)?.calendar_name()?))
    }
}
