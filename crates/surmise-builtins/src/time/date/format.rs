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
    let mut text = String::with_capacity("+000000-00-00T00:00:00.000Z".len());
    let is_expanded = !(0..=9999).contains(&year);
    if is_expanded {
        text.push(if year < 0 { '-' } else { '+' });
    }
    // `format!` takes several times as long.
    let mut field = |number: i64, width: usize, end: char| {
        for power in &[100_000, 10_000, 1000, 100, 10, 1][6 - width..] {
            text.push(char::from(b'0' + (number as u32 / power % 10) as u8));
        }
        text.push(end);
    };
    field(year.abs(), if is_expanded { 6 } else { 4 }, '-');
    field(month + 1, 2, '-');
    field(day, 2, 'T');
    field(hour, 2, ':');
    field(minute, 2, ':');
    field(second, 2, '.');
    field(ms, 3, 'Z');
    text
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
