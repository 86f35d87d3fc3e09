//! `Date`: a count of milliseconds, read and changed through UTC or the local clock.
//!
//! <https://tc39.es/ecma262/#sec-date-objects>

pub(super) mod calendar;
pub(super) mod format;
mod parse;

use std::cell::Cell;

use surmise_vm::member::{alias, method};
use surmise_vm::{
    Args, Attributes, Builtin, BuiltinId, Context, Hint, Instance, JsResult, JsString, NativeData, Trace, Value,
};

use self::Clock::{Local, Utc};
use super::zone::{MS_PER_DAY, Zones};
use calendar::Part;
use format::{English, Style};

/// A method that gives a number, and runs no script.
macro_rules! reader {
    ($name:literal, $function:expr) => {
        method($name, 0, $function)
            .fast(surmise_vm::leaf_if!(Allocates, |_, this, _| this.downcast::<Date>().is_some(), $function => Number))
    };
}

pub static DATE: Builtin = Builtin {
    statics: &[
        method("now", 0, |cx, _, _| Ok(now(cx).into())),
        method("parse", 1, |cx, _, args| Ok(parse(cx, args.get(0).to_js_string(cx)?).into())),
        method("UTC", 7, |cx, _, args| Ok(from_parts(cx, args, Utc)?.into())),
    ],
    members: &[
        reader!("getFullYear", |cx, this, _| get(cx, this, Local, Part::Year)),
        reader!("getMonth", |cx, this, _| get(cx, this, Local, Part::Month)),
        reader!("getDate", |cx, this, _| get(cx, this, Local, Part::Day)),
        reader!("getHours", |cx, this, _| get(cx, this, Local, Part::Hour)),
        reader!("getMinutes", |cx, this, _| get(cx, this, Local, Part::Minute)),
        reader!("getSeconds", |cx, this, _| get(cx, this, Local, Part::Second)),
        reader!("getMilliseconds", |cx, this, _| get(cx, this, Local, Part::Millisecond)),
        reader!("getDay", |cx, this, _| read(cx, this, Local, calendar::weekday)),
        method("setFullYear", 3, |cx, this, args| set(cx, this, args, Local, Part::Year)),
        method("setMonth", 2, |cx, this, args| set(cx, this, args, Local, Part::Month)),
        method("setDate", 1, |cx, this, args| set(cx, this, args, Local, Part::Day)),
        method("setHours", 4, |cx, this, args| set(cx, this, args, Local, Part::Hour)),
        method("setMinutes", 3, |cx, this, args| set(cx, this, args, Local, Part::Minute)),
        method("setSeconds", 2, |cx, this, args| set(cx, this, args, Local, Part::Second)),
        method("setMilliseconds", 1, |cx, this, args| set(cx, this, args, Local, Part::Millisecond)),
        reader!("getUTCFullYear", |cx, this, _| get(cx, this, Utc, Part::Year)),
        reader!("getUTCMonth", |cx, this, _| get(cx, this, Utc, Part::Month)),
        reader!("getUTCDate", |cx, this, _| get(cx, this, Utc, Part::Day)),
        reader!("getUTCHours", |cx, this, _| get(cx, this, Utc, Part::Hour)),
        reader!("getUTCMinutes", |cx, this, _| get(cx, this, Utc, Part::Minute)),
        reader!("getUTCSeconds", |cx, this, _| get(cx, this, Utc, Part::Second)),
        reader!("getUTCMilliseconds", |cx, this, _| get(cx, this, Utc, Part::Millisecond)),
        reader!("getUTCDay", |cx, this, _| read(cx, this, Utc, calendar::weekday)),
        method("setUTCFullYear", 3, |cx, this, args| set(cx, this, args, Utc, Part::Year)),
        method("setUTCMonth", 2, |cx, this, args| set(cx, this, args, Utc, Part::Month)),
        method("setUTCDate", 1, |cx, this, args| set(cx, this, args, Utc, Part::Day)),
        method("setUTCHours", 4, |cx, this, args| set(cx, this, args, Utc, Part::Hour)),
        method("setUTCMinutes", 3, |cx, this, args| set(cx, this, args, Utc, Part::Minute)),
        method("setUTCSeconds", 2, |cx, this, args| set(cx, this, args, Utc, Part::Second)),
        method("setUTCMilliseconds", 1, |cx, this, args| set(cx, this, args, Utc, Part::Millisecond)),
        method("toString", 0, |cx, this, _| to_text(cx, this, Style::Full)),
        method("toDateString", 0, |cx, this, _| to_text(cx, this, Style::Date)),
        method("toTimeString", 0, |cx, this, _| to_text(cx, this, Style::Time)),
        method("toUTCString", 0, |cx, this, _| to_text(cx, this, Style::Utc)),
        method("toLocaleString", 0, |cx, this, args| to_english(cx, this, args, English::DateAndTime)),
        method("toLocaleDateString", 0, |cx, this, args| to_english(cx, this, args, English::Date)),
        method("toLocaleTimeString", 0, |cx, this, args| to_english(cx, this, args, English::Time)),
        alias("toGMTString", "toUTCString"),
        method("toISOString", 0, to_iso_string),
        method("toJSON", 1, to_json),
        #[cfg(feature = "temporal")]
        method("toTemporalInstant", 0, super::temporal::date_to_instant),
        reader!("getTime", time_value),
        reader!("valueOf", time_value),
        method("setTime", 1, set_time),
        method("getTimezoneOffset", 0, get_timezone_offset),
        method("getYear", 0, |cx, this, _| read(cx, this, Local, |time| calendar::split(time)[0] - 1900)),
        method("setYear", 1, set_year),
        method("@@toPrimitive", 1, to_primitive).with(Attributes::CONFIGURABLE),
    ],
    ..Builtin::class(BuiltinId::Date, "Date", 7, construct)
};

/// Milliseconds since the epoch, or NaN.
#[derive(Trace)]
pub struct Date(Cell<f64>);

impl NativeData for Date {
    const NAME: &'static str = "Date";
}

impl Date {
    /// An invalid date if `time` is out of range.
    pub fn new(time: f64) -> Date {
        Date(Cell::new(calendar::clip(time)))
    }

    /// `None` for an invalid date.
    pub fn time(&self) -> Option<i64> {
        Some(self.0.get()).filter(|time| !time.is_nan()).map(|time| time as i64)
    }

    /// As `toString` gives it.
    pub fn to_local_string(&self, cx: &Context) -> Option<String> {
        self.time().map(|time| format::format(Zones::of(cx), time, Style::Full))
    }

    pub fn to_iso_string(&self) -> Option<String> {
        self.time().map(format::iso)
    }

    fn update(&self, time: f64) -> JsResult<Value> {
        self.0.set(calendar::clip(time));
        Ok(self.0.get().into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Clock {
    Local,
    Utc,
}

impl Clock {
    /// What this clock shows at an instant.
    fn reading(self, cx: &Context, time: i64) -> i64 {
        if self == Utc { time } else { time + Zones::of(cx).offset_at(time) }
    }

    fn parts(self, cx: &Context, time: i64) -> [f64; 7] {
        calendar::split(self.reading(cx, time)).map(|part| part as f64)
    }

    /// The instant at which this clock shows `parts`, or NaN.
    fn instant(self, cx: &Context, parts: [f64; 7]) -> f64 {
        let reading = calendar::join(parts);
        let is_near_range = reading.abs() <= calendar::MAX_TIME + MS_PER_DAY as f64;
        calendar::clip(if self == Local && is_near_range {
            Zones::of(cx).instant_of(reading as i64) as f64
        } else {
            reading
        })
    }
}

const START_OF_1970: [f64; 7] = [1970.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];

pub(super) fn this_date(cx: &Context, this: Value) -> JsResult<Instance<Date>> {
    this.downcast().ok_or_else(|| cx.type_error("this is not a Date object."))
}

pub fn now(cx: &Context) -> f64 {
    // Dividing 128 bits takes longer than reading the clock, and 64 serve for the coming centuries.
    let now = super::clock::now(cx);
    i64::try_from(now).map_or_else(|_| now.div_euclid(1_000_000) as i64, |now| now.div_euclid(1_000_000)) as f64
}

fn parse(cx: &Context, text: JsString) -> f64 {
    let Some(parsed) = parse::parse(text.chars(cx)) else { return f64::NAN };
    let mut parts = parsed.parts;
    parts[Part::Minute as usize] -= parsed.offset.unwrap_or(0);
    parsed.offset.map_or(Local, |_| Utc).instant(cx, parts.map(|part| part as f64))
}

/// Years of two digits are in the twentieth century.
fn full_year(year: f64) -> f64 {
    if (0.0..=99.0).contains(&year.trunc()) { 1900.0 + year.trunc() } else { year }
}

/// Converts an argument for each of `parts`. The first is required, and other missing ones are skipped.
fn convert_parts(cx: &Context, args: &Args, parts: &mut [f64]) -> JsResult<()> {
    for (index, part) in parts.iter_mut().enumerate().take(args.len().max(1)) {
        *part = args.get(index).to_number(cx)?;
    }
    Ok(())
}

fn from_parts(cx: &Context, args: &Args, clock: Clock) -> JsResult<f64> {
    let mut parts = START_OF_1970;
    convert_parts(cx, args, &mut parts)?;
    parts[0] = full_year(parts[0]);
    Ok(clock.instant(cx, parts))
}

fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    if args.new_target().is_none() {
        return Ok(cx.string(&format::format(Zones::of(cx), now(cx) as i64, Style::Full)).into());
    }
    let time = match *args.values {
        [] => now(cx),
        [value] => match value.downcast::<Date>() {
            Some(date) => date.0.get(),
            None => {
                let value = value.to_primitive(cx, Hint::Default)?;
                value.as_string().map_or_else(|| value.to_number(cx), |text| Ok(parse(cx, text)))?
            }
        },
        _ => from_parts(cx, args, Local)?,
    };
    Ok(Instance::new(cx, args.instance_prototype(cx, BuiltinId::Date)?, Date::new(time)).into())
}

#[inline(always)]
fn read(cx: &Context, this: Value, clock: Clock, pick: impl FnOnce(i64) -> i64) -> JsResult<Value> {
    let Some(time) = this_date(cx, this)?.time() else { return Ok(Value::NAN) };
    Ok(pick(clock.reading(cx, time)).into())
}

#[inline(always)]
fn get(cx: &Context, this: Value, clock: Clock, part: Part) -> JsResult<Value> {
    read(
        cx,
        this,
        clock,
        #[inline(always)]
        |time| calendar::split(time)[part as usize],
    )
}

/// Sets `first`, and from further arguments the smaller parts of the date, or of the time.
fn set(cx: &Context, this: Value, args: &Args, clock: Clock, first: Part) -> JsResult<Value> {
    let date = this_date(cx, this)?;
    let time = date.time();
    let mut parts = time.map_or(START_OF_1970, |time| clock.parts(cx, time));
    let last = if first <= Part::Day { Part::Day } else { Part::Millisecond };
    convert_parts(cx, args, &mut parts[first as usize..=last as usize])?;
    if time.is_none() && first != Part::Year { Ok(Value::NAN) } else { date.update(clock.instant(cx, parts)) }
}

fn set_year(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let date = this_date(cx, this)?;
    let mut parts = date.time().map_or(START_OF_1970, |time| Local.parts(cx, time));
    parts[0] = full_year(args.get(0).to_number(cx)?);
    date.update(Local.instant(cx, parts))
}

fn time_value(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    Ok(this_date(cx, this)?.0.get().into())
}

fn set_time(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    this_date(cx, this)?.update(args.get(0).to_number(cx)?)
}

fn get_timezone_offset(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    Ok(this_date(cx, this)?.time().map_or(f64::NAN, |time| -Zones::of(cx).offset_at(time) as f64 / 60_000.0).into())
}

fn to_text(cx: &Context, this: Value, style: Style) -> JsResult<Value> {
    let text = this_date(cx, this)?.time().map(|time| format::format(Zones::of(cx), time, style));
    Ok(cx.string(text.as_deref().unwrap_or("Invalid Date")).into())
}

/// Without `Intl`.
fn to_english(cx: &Context, this: Value, args: &Args, form: English) -> JsResult<Value> {
    let Some(time) = this_date(cx, this)?.time() else { return Ok(cx.string("Invalid Date").into()) };
    crate::locale::check_arguments(cx, args, 0)?;
    Ok(cx.string(&format::english(Local.reading(cx, time), form)).into())
}

fn to_iso_string(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let text = this_date(cx, this)?.to_iso_string().ok_or_else(|| cx.range_error("Invalid time value"))?;
    Ok(cx.string(&text).into())
}

fn to_json(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let object = this.to_object(cx)?.value();
    if object.to_primitive(cx, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite()) {
        return Ok(Value::NULL);
    }
    object.invoke(cx, cx.key("toISOString"), &[])
}

fn to_primitive(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let object =
        this.as_object().ok_or_else(|| cx.incompatible_receiver("Date.prototype[Symbol.toPrimitive]", this))?;
    let hint = match args.get(0).as_string() {
        Some(hint) if hint.is(cx, "number") => Hint::Number,
        Some(hint) if hint.is(cx, "string") || hint.is(cx, "default") => Hint::String,
        _ => return Err(cx.type_error(format!("Invalid hint: {}", args.get(0).describe(cx)))),
    };
    object.ordinary_to_primitive(cx, hint)
}
