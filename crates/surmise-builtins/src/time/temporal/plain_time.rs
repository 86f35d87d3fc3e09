//! `Temporal.PlainTime`.

use surmise_vm::{Args, Builtin, Context, JsResult, Value};
use temporal_rs::options::Overflow;
use temporal_rs::{Calendar, PlainTime};

use super::fields::Group::Time;
use super::fields::{Fields, text};
use super::object::{Convert, OrThrow, Slots, argument};
use super::options::{Options, difference, overflow, rounding};

pub static PLAIN_TIME: Builtin = class!(PLAIN_TIME: PlainTime, 0,
    statics: functions!(|cx, args| {
        "compare" 2 => argument::<PlainTime>(cx, args, 0)?.cmp(&argument(cx, args, 1)?),
    }),
    members: [
        time_getters!(PlainTime),
        methods!(|cx, this: PlainTime, args| {
            "with" 1 => {
                let fields = Fields::changes(cx, args, &Calendar::ISO, &[Time])?;
                let overflow = overflow(cx, args.get(1))?;
                this.with(fields.time(overflow), Some(overflow))
            },
            "add" 1 => this.add(&argument(cx, args, 0)?),
            "subtract" 1 => this.subtract(&argument(cx, args, 0)?),
            "until" 1 => this.until(&argument(cx, args, 0)?, difference(cx, args.get(1))?),
            "since" 1 => this.since(&argument(cx, args, 0)?, difference(cx, args.get(1))?),
            "round" 1 => this.round(rounding(cx, args.get(0))?),
            "equals" 1 => this == argument(cx, args, 0)?,
        }),
    ],
);

pub fn optional_time(cx: &Context, item: Value) -> JsResult<Option<PlainTime>> {
    item.defined().map(|item| PlainTime::convert(cx, item, Value::UNDEFINED)).transpose()
}

pub fn time_from(cx: &Context, fields: &Fields, overflow: Overflow) -> JsResult<PlainTime> {
    PlainTime::from_partial(fields.time(overflow), Some(overflow)).or_throw(cx)
}

impl Convert for PlainTime {
    fn construct(cx: &Context, args: &Args) -> JsResult<PlainTime> {
        time_from(cx, &Fields::time_arguments(cx, args, 0)?, Overflow::Reject)
    }

    fn convert(cx: &Context, item: Value, options: Value) -> JsResult<PlainTime> {
        let time = match (Slots::of(item), item.as_object()) {
            (Some(Slots::PlainTime(time)), _) => time,
            (Some(Slots::PlainDateTime(date_time)), _) => date_time.to_plain_time(),
            (Some(Slots::ZonedDateTime(zoned)), _) => zoned.to_plain_time(),
            (_, Some(bag)) => {
                let fields = Fields::read(cx, bag, &Calendar::ISO, &[Time])?.non_empty(cx)?;
                return time_from(cx, &fields, overflow(cx, options)?);
            }
            _ => text(cx, item, "time")?.parse().or_throw(cx)?,
        };
        overflow(cx, options).map(|_| time)
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        let options = Options::new(cx, options)?;
        self.to_ixdtf_string(options.text_rounding(options.fractional_digits()?)?).or_throw(cx)
    }
}
