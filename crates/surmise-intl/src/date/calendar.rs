//! Calendars: a day's place in each, and each one's part of a locale's data.

use icu_calendar::types::{LeapStatus, RataDie, YearInfo};
use icu_calendar::{AnyCalendar, AnyCalendarKind, Date, Ref};
use surmise_builtins::time::{MS_PER_DAY, split, weekday};

use super::pattern::Pattern;
use super::settings::DateStyle;
use crate::data::{Data, LOCALES, Layers, Node};
use crate::number::NumberingSystem;
use crate::support::Choice;

/// Days from the start of the year 1 to that of 1970, counting from one.
const RATA_DIE_OF_EPOCH: i64 = 719_163;
/// Among the names of Hebrew months, the sixth has another in leap years.
const ADAR_II: u8 = 13;
const GREGORIAN: &str = "gregorian";

choices! {
    pub enum Calendar {
        Buddhist = "buddhist", Chinese = "chinese", Coptic = "coptic", Dangi = "dangi", Ethioaa = "ethioaa",
        Ethiopic = "ethiopic", Gregory = "gregory", Hebrew = "hebrew", Indian = "indian", IslamicCivil = "islamic-civil",
        IslamicTbla = "islamic-tbla", IslamicUmalqura = "islamic-umalqura", Iso8601 = "iso8601", Japanese = "japanese",
        Persian = "persian", Roc = "roc",
    }
}

impl Calendar {
    /// Two calendars go by sightings of the moon, which nobody can compute. The tables of Umm al-Qura come nearest.
    pub fn requested(name: &str) -> Option<Calendar> {
        if matches!(name, "islamic" | "islamic-rgsa") { Some(Calendar::IslamicUmalqura) } else { Calendar::named(name) }
    }

    fn key(self) -> &'static str {
        match self {
            Calendar::Gregory => GREGORIAN,
            Calendar::Ethioaa => "ethiopic-amete-alem",
            _ => self.name(),
        }
    }

    /// `None` for those whose days are found as `Date` finds them.
    pub fn arithmetic(self) -> Option<AnyCalendar> {
        Some(AnyCalendar::new(match self {
            Calendar::Gregory | Calendar::Iso8601 => return None,
            Calendar::Buddhist => AnyCalendarKind::Buddhist,
            Calendar::Chinese => AnyCalendarKind::Chinese,
            Calendar::Coptic => AnyCalendarKind::Coptic,
            Calendar::Dangi => AnyCalendarKind::Dangi,
            Calendar::Ethioaa => AnyCalendarKind::EthiopianAmeteAlem,
            Calendar::Ethiopic => AnyCalendarKind::Ethiopian,
            Calendar::Hebrew => AnyCalendarKind::Hebrew,
            Calendar::Indian => AnyCalendarKind::Indian,
            Calendar::IslamicCivil => AnyCalendarKind::HijriTabularTypeIIFriday,
            Calendar::IslamicTbla => AnyCalendarKind::HijriTabularTypeIIThursday,
            Calendar::IslamicUmalqura => AnyCalendarKind::HijriUmmAlQura,
            Calendar::Japanese => AnyCalendarKind::Japanese,
            Calendar::Persian => AnyCalendarKind::Persian,
            Calendar::Roc => AnyCalendarKind::Roc,
        }))
    }

    /// The code of each era, and its key in CLDR.
    fn eras(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Calendar::Gregory | Calendar::Iso8601 => &[("bce", "0"), ("ce", "1")],
            Calendar::Japanese => &[
                ("bce", "0"),
                ("ce", "1"),
                ("meiji", "232"),
                ("taisho", "233"),
                ("showa", "234"),
                ("heisei", "235"),
                ("reiwa", "236"),
            ],
            Calendar::Chinese | Calendar::Dangi => &[],
            Calendar::Buddhist => &[("be", "0")],
            Calendar::Coptic => &[("am", "1")],
            Calendar::Ethioaa => &[("aa", "0")],
            Calendar::Ethiopic => &[("aa", "0"), ("am", "1")],
            Calendar::Hebrew => &[("am", "0")],
            Calendar::Indian => &[("shaka", "0")],
            Calendar::IslamicCivil | Calendar::IslamicTbla | Calendar::IslamicUmalqura => &[("ah", "0"), ("bh", "1")],
            Calendar::Persian => &[("ap", "0")],
            Calendar::Roc => &[("broc", "0"), ("roc", "1")],
        }
    }
}

/// What clock and calendar show at an instant. What has a name is an index into the list of those names.
pub struct Reading {
    /// In milliseconds since the epoch, and how far the clock is ahead of that.
    pub instant: i64,
    pub offset: i64,
    pub era: usize,
    /// Within the era, or within the cycle of sixty.
    pub year: i32,
    /// Counted without eras or cycles. For a year of the cycle, it is the Gregorian one in which that begins.
    pub related_year: i32,
    pub month_name: u8,
    pub month_number: u8,
    /// It repeats the name and number of the month before.
    pub is_leap_month: bool,
    pub day: u8,
    pub weekday: u8,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub millisecond: u16,
}

impl Reading {
    pub fn new(instant: i64, offset: i64, calendar: Calendar, arithmetic: Option<&AnyCalendar>) -> Reading {
        let local = instant + offset;
        let [year, month, day, hour, minute, second, millisecond] = split(local);
        let mut reading = Reading {
            instant,
            offset,
            era: usize::from(year > 0),
            year: if year > 0 { year } else { 1 - year } as i32,
            related_year: year as i32,
            month_name: month as u8,
            month_number: month as u8 + 1,
            is_leap_month: false,
            day: day as u8,
            weekday: weekday(local) as u8,
            hour: hour as u8,
            minute: minute as u8,
            second: second as u8,
            millisecond: millisecond as u16,
        };
        if let Some(arithmetic) = arithmetic {
            reading.convert(local.div_euclid(MS_PER_DAY), calendar, arithmetic);
        }
        reading
    }

    fn convert(&mut self, days: i64, calendar: Calendar, arithmetic: &AnyCalendar) {
        let date = Date::from_rata_die(RataDie::new(days + RATA_DIE_OF_EPOCH), Ref(arithmetic));
        match date.year() {
            YearInfo::Era(year) => {
                self.era = calendar.eras().iter().position(|(code, _)| year.era == *code).unwrap_or(0);
                (self.year, self.related_year) = (year.year, year.extended_year);
            }
            YearInfo::Cyclic(year) => {
                (self.era, self.year, self.related_year) = (0, year.year.into(), year.related_iso)
            }
            _ => {}
        }
        let month = date.month();
        let is_leap = month.leap_status() == LeapStatus::Leap;
        self.day = date.day_of_month().0;
        if calendar == Calendar::Hebrew {
            // Its leap month has a name of its own, which lies between the fifth and the sixth.
            self.month_number = month.ordinal;
            self.month_name = match month.number() {
                6 if date.is_in_leap_year() => ADAR_II,
                number if number <= 5 && !is_leap => number - 1,
                number => number,
            };
        } else {
            (self.month_name, self.month_number, self.is_leap_month) = (month.number() - 1, month.number(), is_leap);
        }
    }
}

/// The pattern of a `dateStyle` or a `timeStyle`.
#[derive(Clone, Copy)]
pub struct StylePattern {
    pub text: &'static str,
    /// Numerals for all its numbers, as in `hebr`, or for one field, as in `d=hanidays`.
    pub numerals: Option<&'static str>,
}

/// A locale's data for one calendar. What it lacks is as in the Gregorian.
pub struct CalendarData {
    pub locale: Data,
    pub calendar: Calendar,
    pub numbering: NumberingSystem,
}

impl CalendarData {
    /// `DateTimePatterns` has four times, four dates, a way to join the two, and one more for each style of date.
    const DATES: usize = 4;
    const JOINT: usize = 8;

    pub fn new(locale: &str, calendar: Calendar, numbering: impl FnOnce(&Data) -> NumberingSystem) -> CalendarData {
        let locale = Data::new(&LOCALES, locale);
        CalendarData { numbering: numbering(&locale), locale, calendar }
    }

    fn get_in(&self, calendar: &str, path: &str) -> Option<Node> {
        self.locale.get(&format!("calendar/{calendar}/{path}"))
    }

    pub fn get(&self, path: &str) -> Option<Node> {
        self.get_in(self.calendar.key(), path).or_else(|| self.get_in(GREGORIAN, path))
    }

    pub fn text(&self, path: &str) -> Option<&'static str> {
        self.get(path)?.text()
    }

    pub fn texts(&self, path: &str) -> Vec<&'static str> {
        self.get(path).into_iter().flat_map(Node::texts).collect()
    }

    pub fn layers(&self, path: &str) -> Layers {
        self.locale.layers(&format!("calendar/{}/{path}", self.calendar.key()))
    }

    /// By the index that a [`Reading`] has. Before Meiji, the Japanese calendar has the Gregorian eras.
    pub fn era_names(&self, width: &str) -> Vec<&'static str> {
        self.calendar
            .eras()
            .iter()
            .map(|(code, key)| self.text(&format!("eras/{width}/{key}")).unwrap_or(code))
            .collect()
    }

    pub fn decimal_point(&self) -> &'static str {
        self.numbering.symbol(&self.locale, "decimal")
    }

    fn style_pattern(&self, index: usize) -> StylePattern {
        let entry =
            self.get("DateTimePatterns").and_then(|patterns| patterns.at(index)).expect("the root has each style");
        let mut texts = entry.text().into_iter().chain(entry.texts());
        StylePattern { text: texts.next().unwrap_or_default(), numerals: texts.next() }
    }

    pub fn time_pattern(&self, style: DateStyle) -> StylePattern {
        self.style_pattern(style as usize)
    }

    pub fn date_pattern(&self, style: DateStyle) -> StylePattern {
        self.style_pattern(CalendarData::DATES + style as usize)
    }

    /// Joins a time, as `{0}`, to a date of this style.
    pub fn at_time_pattern(&self, style: DateStyle) -> Pattern {
        let at_time = self.get("DateTimePatterns%atTime").and_then(|patterns| patterns.at(style as usize)?.text());
        Pattern::parse(at_time.unwrap_or_else(|| self.style_pattern(CalendarData::JOINT + 1 + style as usize).text))
    }

    /// Joins a range of times, as `{0}`, to a date.
    pub fn date_and_times_pattern(&self) -> Pattern {
        let joint =
            self.get_in(GREGORIAN, "DateTimePatterns").and_then(|patterns| patterns.at(CalendarData::JOINT)?.text());
        Pattern::parse(joint.unwrap_or_default())
    }
}
