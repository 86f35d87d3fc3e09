//! `toLocaleString` without `Intl`.

use surmise_vm::{Args, Context, JsResult, Value};

use super::object::Slots;
use crate::locale::{check_arguments, needs_intl};
use crate::time::date::format::{English, english};
use crate::time::zone::Zones;

const NANOSECONDS_PER_MILLISECOND: i128 = 1_000_000;

pub fn to_locale_string(cx: &Context, value: Slots, args: &Args) -> JsResult<Value> {
    check_arguments(cx, args, 0)?;
    let (form, nanoseconds) = match &value {
        Slots::Instant(value) => (English::DateAndTime, *value.epoch_nanoseconds()),
        Slots::PlainDate(value) => (English::Date, value.epoch_ns_for_utc()),
        Slots::PlainDateTime(value) => (English::DateAndTime, value.epoch_ns_for_utc()),
        Slots::PlainMonthDay(value) => (English::MonthDay, value.epoch_ns_for_utc()),
        Slots::PlainTime(value) => (English::Time, value.epoch_ns_for_utc()),
        Slots::PlainYearMonth(value) => (English::YearMonth, value.epoch_ns_for_utc()),
        Slots::Duration(_) => return Err(needs_intl(cx, "Naming the units of a duration")),
        Slots::ZonedDateTime(_) => return Err(needs_intl(cx, "Naming a time zone")),
    };
    if let Some(calendar) = value.calendar().filter(|calendar| !calendar.is_iso() && calendar.identifier() != "gregory")
    {
        return Err(needs_intl(cx, &format!("The {} calendar", calendar.identifier())));
    }
    let time = nanoseconds.0.div_euclid(NANOSECONDS_PER_MILLISECOND) as i64;
    let offset = if matches!(value, Slots::Instant(_)) { Zones::of(cx).offset_at(time) } else { 0 };
    Ok(cx.string(&english(time + offset, form)).into())
}
