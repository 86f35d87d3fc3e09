//! Between milliseconds since the epoch and the proleptic Gregorian calendar.
//!
//! Both directions count years from 1 March, which puts the leap day last, and in cycles of 400 years.

use crate::time::zone::{DAYS_PER_CYCLE, MS_PER_DAY};

/// From 1 March of the year 0.
const DAYS_TO_EPOCH: i64 = 719_468;
pub const MAX_TIME: f64 = 8.64e15;

pub const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Positions in the array of a date's parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Year,
    /// From zero.
    Month,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
}

#[inline(always)]
pub fn split(time: i64) -> [i64; 7] {
    let (days, ms) = (time.div_euclid(MS_PER_DAY) + DAYS_TO_EPOCH, time.rem_euclid(MS_PER_DAY));
    let (cycle, day) = (days.div_euclid(DAYS_PER_CYCLE), days.rem_euclid(DAYS_PER_CYCLE));
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let (year, day) = (cycle * 400 + year + i64::from(month >= 10), day - (153 * month + 2) / 5 + 1);
    [year, (month + 2) % 12, day, ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000]
}

/// Zero for Sunday.
pub fn weekday(time: i64) -> i64 {
    (time.div_euclid(MS_PER_DAY) + 4).rem_euclid(7)
}

/// The day on which a month starts. Months are counted from January of the year 0.
fn first_day_of(month: i64) -> i64 {
    let (year, month) = ((month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    let (cycle, year) = (year.div_euclid(400), year.rem_euclid(400));
    cycle * DAYS_PER_CYCLE + 365 * year + year / 4 - year / 100 + (153 * month + 2) / 5 - DAYS_TO_EPOCH
}

/// MakeDate of MakeDay and MakeTime: parts may be out of range. The order of the roundings is specified.
pub fn join(parts: [f64; 7]) -> f64 {
    let [year, month, day, hour, minute, second, ms] = parts.map(f64::trunc);
    let month_of_year = month.rem_euclid(12.0);
    let year = year + (month - month_of_year) / 12.0;
    if year.is_nan() || year.abs() > 1e12 {
        return f64::NAN;
    }
    let days = first_day_of(year as i64 * 12 + month_of_year as i64) as f64 + day - 1.0;
    days * MS_PER_DAY as f64 + (hour * 3_600_000.0 + minute * 60_000.0 + second * 1000.0 + ms)
}

/// TimeClip.
pub fn clip(time: f64) -> f64 {
    if time.abs() <= MAX_TIME { time.trunc() + 0.0 } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn join_undoes_split() {
        assert_eq!(split(951_782_400_000), [2000, 1, 29, 0, 0, 0, 0]);
        assert_eq!(split(-1), [1969, 11, 31, 23, 59, 59, 999]);
        for time in (-8_640_000_000_000_000..=8_640_000_000_000_000i64).step_by(999_999_999_989) {
            assert_eq!(join(split(time).map(|part| part as f64)), time as f64);
        }
    }
}
