//! The durations that can be formatted.

#[cfg(feature = "temporal")]
use surmise_builtins::time::temporal::{OrThrow, Slots};
use surmise_vm::{Context, JsResult, Object, Value};

use crate::support::Choice;

choices! {
    #[derive(PartialOrd, Ord)]
    pub enum Unit {
        Years = "years", Months = "months", Weeks = "weeks", Days = "days", Hours = "hours", Minutes = "minutes",
        Seconds = "seconds", Milliseconds = "milliseconds", Microseconds = "microseconds", Nanoseconds = "nanoseconds",
    }
}

pub const UNITS: usize = Unit::ALL.len();
const NANOSECONDS_PER_SECOND: i128 = 1_000_000_000;

impl Unit {
    pub fn singular(self) -> &'static str {
        self.name().trim_end_matches('s')
    }

    /// `None` for those whose length depends on the calendar.
    pub fn nanoseconds(self) -> Option<i128> {
        match self {
            Unit::Years | Unit::Months | Unit::Weeks => None,
            Unit::Days => Some(86_400 * NANOSECONDS_PER_SECOND),
            Unit::Hours => Some(3600 * NANOSECONDS_PER_SECOND),
            Unit::Minutes => Some(60 * NANOSECONDS_PER_SECOND),
            Unit::Seconds => Some(NANOSECONDS_PER_SECOND),
            Unit::Milliseconds => Some(1_000_000),
            Unit::Microseconds => Some(1000),
            Unit::Nanoseconds => Some(1),
        }
    }
}

/// How many there are of each unit. No two have opposite signs.
pub struct Amounts([i128; UNITS]);

impl Amounts {
    pub fn get(&self, unit: Unit) -> i128 {
        self.0[unit as usize]
    }

    pub fn is_negative(&self) -> bool {
        self.0.iter().any(|&amount| amount < 0)
    }

    /// Of `largest` and the units below it.
    pub fn nanoseconds_from(&self, largest: Unit) -> i128 {
        let lengths = Unit::ALL[largest as usize..].iter().filter_map(|&unit| Some((unit, unit.nanoseconds()?)));
        lengths.fold(0, |sum: i128, (unit, length)| sum.saturating_add(self.get(unit).saturating_mul(length)))
    }

    pub fn from_value(cx: &Context, value: Value) -> JsResult<Amounts> {
        #[cfg(feature = "temporal")]
        if let Some(Slots::Duration(duration)) = Slots::of(value) {
            return Ok(Amounts::from(&duration));
        }
        if let Some(text) = value.as_string() {
            return Amounts::parse(cx, &crate::support::identifier(cx, text, "duration")?);
        }
        Amounts::from_fields(cx, value.require_object(cx, "A duration")?)
    }

    #[cfg(feature = "temporal")]
    fn parse(cx: &Context, text: &str) -> JsResult<Amounts> {
        Ok(Amounts::from(&temporal_rs::Duration::from_utf8(text.as_bytes()).or_throw(cx)?))
    }

    #[cfg(not(feature = "temporal"))]
    fn parse(cx: &Context, _: &str) -> JsResult<Amounts> {
        Err(cx.range_error("A duration in a string needs Surmise's `temporal` feature"))
    }

    fn from_fields(cx: &Context, object: Object) -> JsResult<Amounts> {
        use Unit::*;
        let alphabetical =
            [Days, Hours, Microseconds, Milliseconds, Minutes, Months, Nanoseconds, Seconds, Weeks, Years];
        let (mut amounts, mut is_empty) = (Amounts([0; UNITS]), true);
        for unit in alphabetical {
            let Some(value) = object.get(cx, cx.key(unit.name()))?.defined() else { continue };
            let amount = value.to_number(cx)?;
            if amount.fract() != 0.0 {
                return Err(cx.range_error(format!("The {} of a duration must be an integer", unit.name())));
            }
            amounts.0[unit as usize] = amount as i128;
            is_empty = false;
        }
        if is_empty {
            return Err(cx.type_error("A duration needs at least one unit, such as hours"));
        }
        if amounts.is_negative() && amounts.0.iter().any(|&amount| amount > 0) {
            return Err(cx.range_error("The units of a duration must have the same sign"));
        }
        let fits_calendar = [Years, Months, Weeks].iter().all(|&unit| amounts.get(unit).unsigned_abs() < 1 << 32);
        let seconds = amounts.nanoseconds_from(Days) / NANOSECONDS_PER_SECOND;
        if !fits_calendar || seconds.unsigned_abs() >= 1 << 53 {
            return Err(cx.range_error("The duration is too long"));
        }
        Ok(amounts)
    }
}

#[cfg(feature = "temporal")]
impl From<&temporal_rs::Duration> for Amounts {
    fn from(duration: &temporal_rs::Duration) -> Amounts {
        Amounts([
            duration.years().into(),
            duration.months().into(),
            duration.weeks().into(),
            duration.days().into(),
            duration.hours().into(),
            duration.minutes().into(),
            duration.seconds().into(),
            duration.milliseconds().into(),
            duration.microseconds(),
            duration.nanoseconds(),
        ])
    }
}
