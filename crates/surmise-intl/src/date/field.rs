//! The fields of a pattern, ready to write: each holds the names and the numerals that it needs.

use super::calendar::{Calendar, CalendarData, Reading};
use super::numerals::Numerals;
use super::pattern::{Field, Skeleton, Slot};
use crate::data::{Node, supplemental, truncations};
use crate::support::{Output, Part};

/// Hebrew numerals leave the thousands out of the years of this millennium.
const HEBREW_MILLENNIUM: i32 = 5000;
/// Among the names of day periods, after those of the 24 hours.
const NOON: usize = 24;

pub struct FieldWriter {
    pub field: Field,
    names: Vec<&'static str>,
    numerals: Numerals,
    /// For a month: what makes it a leap month. For a year: the minus sign.
    mark: &'static str,
    drops_millennium: bool,
    /// It is noon only if all that the pattern shows says so.
    finest_shown: Slot,
}

fn width_key(field: Field) -> &'static str {
    match field.width {
        4 => "wide",
        5 => "narrow",
        _ => "abbreviated",
    }
}

/// Some languages inflect a name within a date.
fn context_key(field: Field) -> &'static str {
    if matches!(field.symbol, b'L' | b'c') { "stand-alone" } else { "format" }
}

fn am_pm_names(data: &CalendarData, field: Field) -> Vec<&'static str> {
    data.texts(match field.width {
        4 => "AmPmMarkers",
        5 => "AmPmMarkersNarrow",
        _ => "AmPmMarkersAbbr",
    })
}

/// Such as "in the evening", for each hour and for noon.
fn day_period_names(data: &CalendarData, locale: &str, field: Field) -> Vec<&'static str> {
    let set = truncations(locale).find_map(|name| supplemental(&["day-periods", "locales", &name.replace('-', "_")]));
    let rules = set.and_then(|set| supplemental(&["day-periods", "rules", set.text()?]));
    let name_of = |period: &str| {
        let mut widths = [width_key(field), "abbreviated"].into_iter();
        widths.find_map(|width| data.text(&format!("dayPeriod/format/{width}/{period}")))
    };
    let covers = |rule: Node, hour: usize| {
        let bound = |key| rule.get(key)?.text()?.get(..2)?.parse::<usize>().ok();
        let (from, before) = (bound("from")?, bound("before")?);
        Some(if from < before { (from..before).contains(&hour) } else { hour >= from || hour < before })
    };
    let am_pm = am_pm_names(data, field);
    let name_at = |hour: usize| {
        let mut periods =
            rules.into_iter().flat_map(Node::entries).filter(|(_, rule)| covers(*rule, hour) == Some(true));
        periods.find_map(|(period, _)| name_of(period)).or(am_pm.get(hour / 12).copied()).unwrap_or_default()
    };
    let noon = rules.and_then(|rules| rules.get("noon")).and_then(|_| name_of("noon"));
    (0..NOON).map(name_at).chain(noon).collect()
}

/// The name of the numerals that `choice`, from a style's pattern, gives to `field`.
fn chosen_numerals(choice: &str, field: Field) -> Option<&str> {
    match choice.split_once('=') {
        Some((symbol, name)) => (symbol.as_bytes() == [field.symbol]).then_some(name),
        None => (field.slot() <= Slot::Day).then_some(choice),
    }
}

impl FieldWriter {
    /// `shown` has all the fields of the pattern.
    pub fn new(
        data: &CalendarData,
        locale: &str,
        field: Field,
        shown: &Skeleton,
        numerals: Option<&str>,
    ) -> FieldWriter {
        let (context, width) = (context_key(field), width_key(field));
        let names = match field.slot() {
            _ if field.is_numeric() => Vec::new(),
            Slot::Era => data.era_names(width),
            Slot::Year => data.texts("cyclicNameSets/years/format/abbreviated"),
            Slot::Month => data.texts(&format!("monthNames/{context}/{width}")),
            Slot::Weekday => data.texts(&format!("dayNames/{context}/{width}")),
            Slot::DayPeriod if field.symbol == b'B' => day_period_names(data, locale, field),
            Slot::DayPeriod => am_pm_names(data, field),
            _ => Vec::new(),
        };
        let mark = match field.slot() {
            Slot::Year => Some(data.numbering.symbol(&data.locale, "minusSign")),
            Slot::Month if field.is_numeric() => data.text("monthPatterns/numeric/all/leap"),
            Slot::Month => data.text(&format!("monthPatterns/{context}/{width}/leap")),
            _ => None,
        };
        let chosen = numerals.and_then(|choice| chosen_numerals(choice, field));
        let finest = [Slot::Second, Slot::Minute].into_iter().find(|&slot| shown.has(slot));
        FieldWriter {
            field,
            names,
            numerals: chosen.and_then(Numerals::named).unwrap_or(Numerals::Digits(data.numbering)),
            mark: mark.unwrap_or_default(),
            drops_millennium: data.calendar == Calendar::Hebrew && chosen == Some("hebr"),
            finest_shown: finest.unwrap_or(Slot::Hour),
        }
    }

    /// Anything but a time zone.
    pub fn write(&self, reading: &Reading, out: &mut Output) {
        let hour = reading.hour;
        match self.field.symbol {
            b'G' => self.write_name(Part::Era, reading.era, out),
            b'U' if !self.names.is_empty() => self.write_name(Part::YearName, reading.year as usize - 1, out),
            b'r' => self.write_year(Part::RelatedYear, reading.related_year, out),
            b'y' | b'Y' | b'u' | b'U' => self.write_year(Part::Year, reading.year, out),
            b'M' | b'L' => self.write_month(reading, out),
            b'E' | b'c' | b'e' => self.write_name(Part::Weekday, reading.weekday.into(), out),
            b'd' => self.write_number(Part::Day, reading.day, out),
            b'B' => self.write_name(Part::DayPeriod, if self.is_noon(reading) { NOON } else { hour.into() }, out),
            b'a' | b'b' => self.write_name(Part::DayPeriod, usize::from(hour / 12), out),
            b'H' => self.write_number(Part::Hour, hour, out),
            b'k' => self.write_number(Part::Hour, (hour + 23) % 24 + 1, out),
            b'K' => self.write_number(Part::Hour, hour % 12, out),
            b'h' => self.write_number(Part::Hour, (hour + 11) % 12 + 1, out),
            b'm' => self.write_number(Part::Minute, reading.minute, out),
            b's' => self.write_number(Part::Second, reading.second, out),
            _ => {
                let dropped_digits = 3 - self.field.width.min(3);
                self.write_number(Part::FractionalSecond, reading.millisecond / 10u16.pow(dropped_digits.into()), out);
            }
        }
    }

    fn is_noon(&self, reading: &Reading) -> bool {
        let is_round = |slot, value| self.finest_shown < slot || value == 0;
        let has_name = self.names.len() > NOON;
        has_name
            && reading.hour == 12
            && is_round(Slot::Minute, reading.minute)
            && is_round(Slot::Second, reading.second)
    }

    fn write_name(&self, part: Part, index: usize, out: &mut Output) {
        out.push(part, self.names.get(index).copied().unwrap_or_default());
    }

    fn write_number(&self, part: Part, value: impl Into<u32>, out: &mut Output) {
        self.numerals.write(value.into(), self.field.width, &mut out.text);
        out.mark(part);
    }

    fn write_year(&self, part: Part, mut year: i32, out: &mut Output) {
        if self.drops_millennium && (HEBREW_MILLENNIUM + 1..HEBREW_MILLENNIUM + 1000).contains(&year) {
            year -= HEBREW_MILLENNIUM;
        }
        if self.field.width == 2 && part == Part::Year {
            year %= 100;
        }
        if year < 0 {
            out.text.push_str(self.mark);
        }
        self.write_number(part, year.unsigned_abs(), out);
    }

    fn write_month(&self, reading: &Reading, out: &mut Output) {
        let (before, after) =
            if reading.is_leap_month { self.mark.split_once("{0}") } else { None }.unwrap_or_default();
        out.text.push_str(before);
        match self.names.get(usize::from(reading.month_name)) {
            Some(name) => out.text.push_str(name),
            None => self.numerals.write(reading.month_number.into(), self.field.width, &mut out.text),
        }
        out.push(Part::Month, after);
    }
}
