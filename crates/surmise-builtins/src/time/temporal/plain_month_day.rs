//! `Temporal.PlainMonthDay`.

use surmise_vm::{Args, Builtin, Context, JsResult, Value};
use temporal_rs::PlainMonthDay;
use temporal_rs::options::Overflow;
use temporal_rs::parsed_intermediates::ParsedDate;

use super::fields::Group::{self, Day, Month, Year};
use super::fields::{Fields, calendar_argument, integer, text_with_calendar};
use super::object::{Convert, OrThrow, Slots, argument};
use super::options::{Options, overflow};

const FIELDS: &[Group] = &[Year, Month, Day];

pub static PLAIN_MONTH_DAY: Builtin = class!(PLAIN_MONTH_DAY: PlainMonthDay, 2,
    statics: &[],
    members: [
        getters!(|cx, this: PlainMonthDay| {
            "calendarId" => this.calendar_id(),
            "monthCode" => this.month_code().as_str(),
            "day" => this.day(),
        }),
        methods!(|cx, this: PlainMonthDay, args| {
            "with" 1 => {
                let fields = Fields::changes(cx, args, this.calendar(), FIELDS)?;
                this.with(fields.date, Some(overflow(cx, args.get(1))?))
            },
            "equals" 1 => this == argument(cx, args, 0)?,
            "toPlainDate" 1 => {
                let bag = args.get(0).require_object(cx, "The argument of toPlainDate()")?;
                this.to_plain_date(Some(Fields::read(cx, bag, this.calendar(), &[Year])?.date))
            },
        }),
    ],
);

impl Convert for PlainMonthDay {
    fn construct(cx: &Context, args: &Args) -> JsResult<PlainMonthDay> {
        let (month, day) = (integer(cx, args.get(0), "month")? as u8, integer(cx, args.get(1), "day")? as u8);
        let calendar = calendar_argument(cx, args.get(2))?;
        let year = args.get(3).defined().map(|year| integer(cx, year, "year")).transpose()?;
        PlainMonthDay::new_with_overflow(month, day, calendar, Overflow::Reject, year.map(|year| year as i32))
            .or_throw(cx)
    }

    fn convert(cx: &Context, item: Value, options: Value) -> JsResult<PlainMonthDay> {
        let month_day = match (Slots::of(item), item.as_object()) {
            (Some(Slots::PlainMonthDay(month_day)), _) => Ok(month_day),
            (_, Some(bag)) => {
                let (calendar, fields) = Fields::with_calendar(cx, bag, FIELDS)?;
                return calendar.month_day_from_fields(fields.date, overflow(cx, options)?).or_throw(cx);
            }
            _ => {
                let parsed = ParsedDate::month_day_from_utf8(text_with_calendar(cx, item, "month and day")?.as_bytes());
                PlainMonthDay::from_parsed(parsed.or_throw(cx)?)
            }
        };
        overflow(cx, options)?;
        month_day.or_throw(cx)
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        Ok(self.to_ixdtf_string(Options::new(cx, options)?.calendar_name()?))
    }
}
