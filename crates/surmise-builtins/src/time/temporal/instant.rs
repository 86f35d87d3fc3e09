//! `Temporal.Instant`.

use surmise_vm::{Args, Builtin, Context, Hint, JsResult, Value};
use temporal_rs::Instant;
use temporal_rs::options::{Unit, UnitGroup};

use super::fields::{text, time_zone};
use super::object::{Convert, OrThrow, Slots, ToValue, argument, database};
use super::options::{Options, difference, rounding};
use crate::time::date::this_date;

pub static INSTANT: Builtin = class!(INSTANT: Instant, 1,
    statics: functions!(|cx, args| {
        "fromEpochMilliseconds" 1 => from_milliseconds(cx, args.get(0).to_number(cx)?)?,
        "fromEpochNanoseconds" 1 => Instant::construct(cx, args)?,
        "compare" 2 => argument::<Instant>(cx, args, 0)?.cmp(&argument(cx, args, 1)?),
    }),
    members: [
        getters!(|cx, this: Instant| {
            "epochMilliseconds" => this.epoch_milliseconds(),
            "epochNanoseconds" => this.epoch_nanoseconds(),
        }),
        methods!(|cx, this: Instant, args| {
            "add" 1 => this.add(&argument(cx, args, 0)?),
            "subtract" 1 => this.subtract(&argument(cx, args, 0)?),
            "until" 1 => this.until(&argument(cx, args, 0)?, difference(cx, args.get(1))?),
            "since" 1 => this.since(&argument(cx, args, 0)?, difference(cx, args.get(1))?),
            "round" 1 => this.round(rounding(cx, args.get(0))?),
            "equals" 1 => this == argument(cx, args, 0)?,
            "toZonedDateTimeISO" 1 =>
                this.to_zoned_date_time_iso_with_provider(time_zone(cx, args.get(0))?, database(cx)),
        }),
    ],
);

impl Convert for Instant {
    fn construct(cx: &Context, args: &Args) -> JsResult<Instant> {
        Instant::try_new(args.get(0).to_bigint(cx)?.to_i128().unwrap_or(i128::MAX)).or_throw(cx)
    }

    fn convert(cx: &Context, item: Value, _: Value) -> JsResult<Instant> {
        match Slots::of(item) {
            Some(Slots::Instant(instant)) => Ok(instant),
            Some(Slots::ZonedDateTime(zoned)) => Ok(zoned.to_instant()),
            _ => text(cx, item.to_primitive(cx, Hint::String)?, "instant")?.parse().or_throw(cx),
        }
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        let options = Options::new(cx, options)?;
        let rounding = options.text_rounding(options.fractional_digits()?)?;
        let zone = options.get("timeZone")?;
        UnitGroup::Time.validate_unit(rounding.smallest_unit, None).or_throw(cx)?;
        if rounding.smallest_unit == Some(Unit::Hour) {
            return Err(cx.range_error("\"hour\" is not a valid value for smallestUnit"));
        }
        let zone = zone.map(|zone| time_zone(cx, zone)).transpose()?;
        self.to_ixdtf_string_with_provider(zone, rounding, database(cx)).or_throw(cx)
    }
}

fn from_milliseconds(cx: &Context, time: f64) -> JsResult<Instant> {
    if time.fract() != 0.0 {
        return Err(cx.range_error(format!("Invalid time value: {}", Value::number(time).describe(cx))));
    }
    Instant::try_new(i128::from(time as i64) * 1_000_000).or_throw(cx)
}

/// `Date.prototype.toTemporalInstant`.
pub fn date_to_instant(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    from_milliseconds(cx, this_date(cx, this)?.time().map_or(f64::NAN, |time| time as f64))?.to_value(cx)
}
