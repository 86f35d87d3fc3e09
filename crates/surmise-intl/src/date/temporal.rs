//! Temporal objects as values to format, and their `toLocaleString`.

use surmise_builtins::time::temporal::{Class, OrThrow, Slots, database, receiver};
use surmise_vm::member::method;
use surmise_vm::{Args, Context, JsResult, Member, Value};
use temporal_rs::{Instant, PlainDate, PlainDateTime, PlainMonthDay, PlainTime, PlainYearMonth, ZonedDateTime};

use super::formatter::{DateTimeFormat, Moment};
use super::settings::{Kind, Purpose, Settings};
use super::{for_method, write};
use crate::support::{Choice, cache};

const NANOSECONDS_PER_MILLISECOND: i128 = 1_000_000;

macro_rules! methods {
    ($($table:ident: $class:ty, $purpose:ident;)*) => {$(
        pub const $table: &[Member] =
            &[method("toLocaleString", 0, |cx, this, args| to_locale_string::<$class>(cx, this, args, Purpose::$purpose))];
    )*};
}

methods! {
    INSTANT_METHODS: Instant, DateAndTime;
    PLAIN_DATE_METHODS: PlainDate, Date;
    PLAIN_DATE_TIME_METHODS: PlainDateTime, DateAndTime;
    PLAIN_MONTH_DAY_METHODS: PlainMonthDay, Date;
    PLAIN_TIME_METHODS: PlainTime, Time;
    PLAIN_YEAR_MONTH_METHODS: PlainYearMonth, Date;
}

pub const ZONED_DATE_TIME_METHODS: &[Member] = &[method("toLocaleString", 0, zoned_to_locale_string)];

/// A whole date in the ISO calendar may be shown in any other. Part of one means nothing there.
fn check_calendar(cx: &Context, formatter: &DateTimeFormat, value: &Slots) -> JsResult<()> {
    let Some(calendar) = value.calendar() else { return Ok(()) };
    let is_whole = !matches!(value, Slots::PlainYearMonth(_) | Slots::PlainMonthDay(_));
    let (own, shown) = (calendar.identifier(), formatter.calendar().name());
    if own == shown || is_whole && calendar.is_iso() {
        return Ok(());
    }
    Err(cx.range_error(format!("A value in the {own} calendar cannot be shown in the {shown} calendar")))
}

pub fn to_moment(cx: &Context, formatter: &DateTimeFormat, value: &Slots) -> JsResult<Moment> {
    let (kind, nanoseconds) = match value {
        Slots::Instant(value) => (Kind::Instant, *value.epoch_nanoseconds()),
        Slots::PlainDate(value) => (Kind::PlainDate, value.epoch_ns_for_utc()),
        Slots::PlainDateTime(value) => (Kind::PlainDateTime, value.epoch_ns_for_utc()),
        Slots::PlainMonthDay(value) => (Kind::PlainMonthDay, value.epoch_ns_for_utc()),
        Slots::PlainTime(value) => (Kind::PlainTime, value.epoch_ns_for_utc()),
        Slots::PlainYearMonth(value) => (Kind::PlainYearMonth, value.epoch_ns_for_utc()),
        Slots::ZonedDateTime(_) | Slots::Duration(_) => {
            return Err(cx.type_error("Intl.DateTimeFormat cannot show this Temporal object; use its toLocaleString"));
        }
    };
    check_calendar(cx, formatter, value)?;
    Ok(Moment { kind, milliseconds: nanoseconds.0.div_euclid(NANOSECONDS_PER_MILLISECOND) as i64 })
}

fn to_locale_string<T: Class>(cx: &Context, this: Value, args: &Args, purpose: Purpose) -> JsResult<Value> {
    let value = receiver::<T>(cx, this, args)?.into_slots();
    for_method(cx, args, purpose)?.with(|formatter| write(cx, formatter, to_moment(cx, formatter, &value)?, false))
}

fn zoned_to_locale_string(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let value = receiver::<ZonedDateTime>(cx, this, args)?;
    let mut settings = Settings::read(cx, args.get(0), args.get(1), Purpose::ZonedDateTime)?;
    settings.time_zone = Some(value.time_zone().identifier_with_provider(database(cx)).or_throw(cx)?);
    let moment = Moment { kind: Kind::Instant, milliseconds: value.epoch_milliseconds() };
    cache::get::<DateTimeFormat>(cx, settings)?.with(|formatter| {
        check_calendar(cx, formatter, &value.into_slots())?;
        write(cx, formatter, moment, false)
    })
}
