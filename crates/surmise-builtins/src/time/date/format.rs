//! Dates as text.

use super::calendar::{MONTHS, split, weekday};
use crate::time::zone::Zones;

const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

#[derive(Clone, Copy)]
pub enum Style {
    Full,
    Date,
    Time,
    Utc,
}

/// The numeric forms of American English.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "temporal"), expect(dead_code))]
pub enum English {
    DateAndTime,
    Date,
    Time,
    YearMonth,
    MonthDay,
}

pub fn iso(time: i64) -> String {
    let [year, month, day, hour, minute, second, ms] = split(time);
    let year = if (0..=9999).contains(&year) { format!("{year:04}") } else { format!("{year:+07}") };
    format!("{year}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{ms:03}Z", month + 1)
}

pub fn format(zones: &Zones, time: i64, style: Style) -> String {
    let offset = if matches!(style, Style::Utc) { 0 } else { zones.offset_at(time) };
    let [year, month, day, hour, minute, second, _] = split(time + offset);
    let (weekday, month_name) = (WEEKDAYS[weekday(time + offset) as usize], MONTHS[month as usize]);
    let width = if year < 0 { 5 } else { 4 };
    let both = |date, separator, clock| format(zones, time, date) + separator + &format(zones, time, clock);
    match style {
        Style::Full => both(Style::Date, " ", Style::Time),
        Style::Date => format!("{weekday} {month_name} {day:02} {year:0width$}"),
        Style::Time => {
            let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60_000);
            let name = match zones.local_name() {
                "UTC" => "Coordinated Universal Time",
                name if name.starts_with(['+', '-']) => &format!("GMT{sign}{:02}:{:02}", minutes / 60, minutes % 60),
                name => name,
            };
            format!("{hour:02}:{minute:02}:{second:02} GMT{sign}{:02}{:02} ({name})", minutes / 60, minutes % 60)
        }
        Style::Utc => format!("{weekday}, {day:02} {month_name} {year:0width$} {hour:02}:{minute:02}:{second:02} GMT"),
    }
}

/// `local` is what a clock shows, in milliseconds since it showed the start of 1970.
pub fn english(local: i64, form: English) -> String {
    let [year, month, day, hour, minute, second, _] = split(local);
    let (year_of_era, month) = (if year > 0 { year } else { 1 - year }, month + 1);
    match form {
        English::DateAndTime => english(local, English::Date) + ", " + &english(local, English::Time),
        English::Date => format!("{month}/{day}/{year_of_era}"),
        English::YearMonth => format!("{month}/{year_of_era}"),
        English::MonthDay => format!("{month}/{day}"),
        English::Time => {
            format!("{}:{minute:02}:{second:02} {}", (hour + 11) % 12 + 1, if hour < 12 { "AM" } else { "PM" })
        }
    }
}
