//! `Temporal.Duration`.

use surmise_vm::{Args, Builtin, Context, JsResult, Object, Value};
use temporal_rs::Duration;
use temporal_rs::options::{Overflow, RelativeTo, RoundingOptions};
use temporal_rs::partial::PartialZonedDateTime;

use super::fields::Group::{Day, Month, Offset, Time, Year, Zone};
use super::fields::{Fields, text};
use super::object::{Convert, OrThrow, Slots, argument, database};
use super::options::Options;

pub static DURATION: Builtin = class!(DURATION: Duration, 0,
    statics: functions!(|cx, args| {
        "compare" 2 => argument::<Duration>(cx, args, 0)?.compare_with_provider(
            &argument(cx, args, 1)?,
            relative_to(cx, Options::new(cx, args.get(2))?)?,
            database(cx),
        ),
    }),
    members: [
        getters!(|cx, this: Duration| {
            "years" => this.years(),
            "months" => this.months(),
            "weeks" => this.weeks(),
            "days" => this.days(),
            "hours" => this.hours(),
            "minutes" => this.minutes(),
            "seconds" => this.seconds(),
            "milliseconds" => this.milliseconds(),
            "microseconds" => this.microseconds(),
            "nanoseconds" => this.nanoseconds(),
            "sign" => this.sign() as i32,
            "blank" => this.is_zero(),
        }),
        methods!(|cx, this: Duration, args| {
            "with" 1 => with(cx, &this, args.get(0).require_object(cx, "The argument of with()")?)?,
            "negated" 0 => this.negated(),
            "abs" 0 => this.abs(),
            "add" 1 => this.add(&argument(cx, args, 0)?),
            "subtract" 1 => this.subtract(&argument(cx, args, 0)?),
            "round" 1 => round(cx, &this, args.get(0))?,
            "total" 1 => total(cx, &this, args.get(0))?,
        }),
    ],
);

const UNITS: [&str; 10] =
    ["years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"];

/// The positions in [`UNITS`], sorted by name.
const ALPHABETICAL: [usize; 10] = [3, 4, 8, 7, 5, 1, 9, 6, 2, 0];

impl Convert for Duration {
    fn construct(cx: &Context, args: &Args) -> JsResult<Duration> {
        let mut amounts = [0; 10];
        for (unit, value) in args.values.iter().take(10).enumerate().filter(|(_, value)| !value.is_undefined()) {
            amounts[unit] = amount(cx, *value, unit)?;
        }
        from_amounts(cx, amounts)
    }

    fn convert(cx: &Context, item: Value, _: Value) -> JsResult<Duration> {
        match (Slots::of(item), item.as_object()) {
            (Some(Slots::Duration(duration)), _) => Ok(duration),
            (_, Some(bag)) => with(cx, &Duration::default(), bag),
            _ => text(cx, item, "duration")?.parse().or_throw(cx),
        }
    }

    fn format(&self, cx: &Context, options: Value) -> JsResult<String> {
        let options = Options::new(cx, options)?;
        self.as_temporal_string(options.text_rounding(options.fractional_digits()?)?).or_throw(cx)
    }
}

/// ToIntegerIfIntegral. Amounts far beyond any valid one are cut down, to keep their sums from overflowing.
fn amount(cx: &Context, value: Value, unit: usize) -> JsResult<i128> {
    let number = value.to_number(cx)?;
    if number.fract() != 0.0 {
        return Err(cx.range_error(format!(
            "{} must be an integer, not {}",
            UNITS[unit],
            Value::number(number).describe(cx)
        )));
    }
    Ok(number.clamp(-1e30, 1e30) as i128)
}

fn from_amounts(cx: &Context, amounts: [i128; 10]) -> JsResult<Duration> {
    let limit = i128::from(i64::MAX);
    let [years, months, weeks, days, hours, minutes, seconds, ms, ..] =
        amounts.map(|it| it.clamp(-limit, limit) as i64);
    Duration::new(years, months, weeks, days, hours, minutes, seconds, ms, amounts[8], amounts[9]).or_throw(cx)
}

/// `base`, with the amounts that `bag` has.
fn with(cx: &Context, base: &Duration, bag: Object) -> JsResult<Duration> {
    let (date, time) =
        ([base.years(), base.months(), base.weeks(), base.days()], [base.hours(), base.minutes(), base.seconds()]);
    let mut amounts = [base.milliseconds().into(); 10];
    date.into_iter().chain(time).zip(&mut amounts).for_each(|(old, amount)| *amount = old.into());
    [amounts[8], amounts[9]] = [base.microseconds(), base.nanoseconds()];
    let mut found_any = false;
    for unit in ALPHABETICAL {
        if let Some(value) = bag.get(cx, cx.key(UNITS[unit]))?.defined() {
            (amounts[unit], found_any) = (amount(cx, value, unit)?, true);
        }
    }
    if found_any {
        from_amounts(cx, amounts)
    } else {
        Err(cx.type_error("The object must have at least one duration property"))
    }
}

fn relative_to(cx: &Context, options: Options) -> JsResult<Option<RelativeTo>> {
    let Some(value) = options.get("relativeTo")? else { return Ok(None) };
    let start = match (Slots::of(value), value.as_object()) {
        (Some(Slots::ZonedDateTime(zoned)), _) => Ok(zoned.into()),
        (Some(Slots::PlainDate(date)), _) => Ok(date.into()),
        (Some(Slots::PlainDateTime(date_time)), _) => Ok(date_time.to_plain_date().into()),
        (_, Some(bag)) => match Fields::with_calendar(cx, bag, &[Year, Month, Day, Time, Offset, Zone])? {
            (calendar, Fields { zone: None, date, .. }) => {
                calendar.date_from_fields(date, Overflow::Constrain).map(Into::into)
            }
            (calendar, fields) => {
                let partial =
                    PartialZonedDateTime { timezone: fields.zone, fields: fields.zoned(Overflow::Constrain), calendar };
                temporal_rs::ZonedDateTime::from_partial_with_provider(partial, None, None, None, database(cx))
                    .map(Into::into)
            }
        },
        _ => RelativeTo::try_from_str_with_provider(&text(cx, value, "relativeTo")?, database(cx)),
    };
    start.map(Some).or_throw(cx)
}

fn round(cx: &Context, duration: &Duration, options: Value) -> JsResult<Duration> {
    let (options, mut rounding) = (Options::or_shorthand(cx, options, "smallestUnit")?, RoundingOptions::default());
    rounding.largest_unit = options.word("largestUnit")?;
    let start = relative_to(cx, options)?;
    rounding.increment = options.increment()?;
    rounding.rounding_mode = options.word("roundingMode")?;
    rounding.smallest_unit = options.word("smallestUnit")?;
    duration.round_with_provider(rounding, start, database(cx)).or_throw(cx)
}

fn total(cx: &Context, duration: &Duration, options: Value) -> JsResult<f64> {
    let options = Options::or_shorthand(cx, options, "unit")?;
    let start = relative_to(cx, options)?;
    Ok(duration.total_with_provider(options.required_word("unit")?, start, database(cx)).or_throw(cx)?.as_inner())
}
