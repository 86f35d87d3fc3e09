//! Finds a locale's pattern for any set of fields: <https://unicode.org/reports/tr35/tr35-dates.html#Matching_Skeletons>
//!
//! A locale has some sixty patterns, each under its skeleton. The nearest is stretched to the widths that were asked for.
//! If none has the right fields, the date and the time are matched apart, and what is still missing is appended.

use super::calendar::CalendarData;
use super::pattern::{Field, Item, Pattern, Skeleton, Slot};
use super::settings::DateStyle;
use crate::support::Choice;

/// Each of these outweighs all that follow.
const EXTRA_FIELD: u32 = 0x1_0000;
const MISSING_FIELD: u32 = 0x1000;
const NAME_FOR_NUMBER: i32 = 0x200;
const OTHER_SYMBOL: i32 = 0x10;

/// Where a field lies on a line on which the distance between two says how poorly one stands for the other.
fn position(field: Field) -> i32 {
    let symbol = match field.symbol {
        b'Y' | b'L' | b'e' | b'b' | b'K' | b'O' => 1,
        b'u' | b'c' | b'v' => 2,
        b'r' | b'B' => 3,
        b'H' => 10,
        b'k' => 11,
        _ => 0,
    };
    if field.is_numeric() {
        return NAME_FOR_NUMBER / 2 + symbol * OTHER_SYMBOL + i32::from(field.width);
    }
    let length = match field.width {
        5 => 1,
        4 => 4,
        _ => 3,
    };
    -(NAME_FOR_NUMBER / 2 + symbol * OTHER_SYMBOL + length)
}

/// A twelve-hour clock needs a day period, and the other has none. Minutes and fractions need seconds between them.
fn complete(skeleton: &Skeleton) -> Skeleton {
    let mut complete = *skeleton;
    match skeleton.get(Slot::Hour).map(|hour| hour.symbol) {
        Some(b'h' | b'K') => complete.add(Field::new(b'a', 1)),
        Some(_) => complete = skeleton.filter(|slot| slot != Slot::DayPeriod),
        None => {}
    }
    if skeleton.has(Slot::Minute) && skeleton.has(Slot::Fraction) {
        complete.add(Field::new(b's', 1));
    }
    complete
}

/// A skeleton without the widths of its numbers.
fn outline(skeleton: &Skeleton) -> Skeleton {
    let is_least = |field: Field| field.is_numeric() || field.width <= 3 && field.slot() != Slot::Month;
    skeleton.fields().map(|field| if is_least(field) { Field { width: 1, ..field } } else { field }).collect()
}

struct Candidate {
    skeleton: Skeleton,
    pattern: &'static str,
    /// The locale gave the skeleton, so where the pattern's widths differ from that, they are meant.
    is_declared: bool,
}

/// The candidate that is nearest to a request.
struct Nearest<'a> {
    candidate: &'a Candidate,
    missing: Skeleton,
    distance: u32,
}

pub struct Matcher<'a> {
    data: &'a CalendarData,
    candidates: Vec<Candidate>,
}

impl<'a> Matcher<'a> {
    pub fn new(data: &'a CalendarData) -> Matcher<'a> {
        let single_fields = ["G", "y", "M", "E", "d", "a", "H", "m", "s", "S", "v"];
        let styles =
            DateStyle::ALL.iter().flat_map(|&style| [data.date_pattern(style).text, data.time_pattern(style).text]);
        let mut candidates: Vec<Candidate> = Vec::new();
        for pattern in single_fields.into_iter().chain(styles) {
            let skeleton = complete(&Pattern::parse(pattern).skeleton());
            if candidates.iter().all(|known| outline(&known.skeleton) != outline(&skeleton)) {
                candidates.push(Candidate { skeleton, pattern, is_declared: false });
            }
        }
        for (key, pattern) in data.layers("availableFormats").entries() {
            let Some(pattern) = pattern.text() else { continue };
            let declared = Candidate { skeleton: complete(&Skeleton::parse(key)), pattern, is_declared: true };
            match candidates.iter_mut().find(|known| known.skeleton == declared.skeleton) {
                Some(known) if known.is_declared => {}
                Some(known) => *known = declared,
                None => candidates.push(declared),
            }
        }
        // Ties go to the earlier, and this order breaks them as other engines do.
        candidates.sort_by_key(|candidate| candidate.skeleton.fields().next().map(|field| field.symbol));
        Matcher { data, candidates }
    }

    fn nearest(&self, wanted: &Skeleton) -> Nearest<'_> {
        let measured = self.candidates.iter().map(|candidate| {
            let pairs = wanted.slots().iter().zip(candidate.skeleton.slots());
            let distances = pairs.map(|pair| match pair {
                (Some(wanted), Some(offered)) => position(*wanted).abs_diff(position(*offered)),
                (Some(_), None) => MISSING_FIELD,
                (None, Some(_)) => EXTRA_FIELD,
                (None, None) => 0,
            });
            Nearest {
                candidate,
                distance: distances.sum(),
                missing: wanted.filter(|slot| !candidate.skeleton.has(slot)),
            }
        });
        // Of two that are as near, the one that lacks the smaller fields is better.
        let rank = |nearest: &Nearest| {
            let missing_bits: u32 = nearest.missing.fields().map(|field| 1 << field.slot() as u32).sum();
            (nearest.distance, std::cmp::Reverse(missing_bits))
        };
        measured.min_by_key(rank).expect("each single field is a candidate")
    }

    /// The candidate's pattern with the symbols and widths of `wanted`.
    fn stretch(candidate: &Candidate, wanted: &Skeleton) -> Pattern {
        let mut pattern = Pattern::parse(candidate.pattern);
        for field in pattern.fields_mut() {
            let slot = field.slot();
            let Some(mut asked) = wanted.get(slot) else { continue };
            if asked.symbol == b'E' {
                asked.width = asked.width.max(3);
            }
            let declared = candidate.skeleton.get(slot).filter(|_| candidate.is_declared);
            let is_meant = declared
                .is_some_and(|declared| declared.width == asked.width || declared.is_numeric() != field.is_numeric());
            if !is_meant && !matches!(slot, Slot::Minute | Slot::Second) {
                field.width = asked.width;
            }
            // The locale knows best which kind of year, and which grammatical form of a name.
            if !matches!(slot, Slot::Year | Slot::Month | Slot::Weekday) {
                field.symbol = asked.symbol;
            }
        }
        pattern
    }

    pub fn pattern(&self, skeleton: &Skeleton) -> Pattern {
        let wanted = complete(skeleton);
        let nearest = self.nearest(&wanted);
        if nearest.distance < MISSING_FIELD {
            return Matcher::stretch(nearest.candidate, &wanted);
        }
        let (date, time) = wanted.split();
        if date.is_empty() || time.is_empty() {
            return self.assemble(&wanted);
        }
        let style = match date.get(Slot::Month).map(|month| month.width) {
            Some(4) if date.has(Slot::Weekday) => DateStyle::Full,
            Some(4) => DateStyle::Long,
            Some(3) => DateStyle::Medium,
            _ => DateStyle::Short,
        };
        self.data.at_time_pattern(style).fill(&[&self.assemble(&time), &self.assemble(&date)])
    }

    /// For a date alone, or a time alone.
    fn assemble(&self, wanted: &Skeleton) -> Pattern {
        let Nearest { candidate, mut missing, .. } = self.nearest(wanted);
        let mut pattern = Matcher::stretch(candidate, wanted);
        while !missing.is_empty() {
            if let Some(fraction) = missing.get(Slot::Fraction)
                && let Some(second) =
                    pattern.0.iter().position(|item| matches!(item, Item::Field(field) if field.symbol == b's'))
            {
                let point = Item::Text(self.data.decimal_point().to_owned());
                pattern.0.splice(second + 1..second + 1, [point, Item::Field(fraction)]);
                missing = missing.filter(|slot| slot != Slot::Fraction);
                continue;
            }
            let more = self.nearest(&missing);
            let Some(smallest) = missing.fields().rfind(|field| !more.missing.has(field.slot())) else { break };
            pattern = self.append(&pattern, &Matcher::stretch(more.candidate, wanted), smallest.slot());
            missing = more.missing;
        }
        pattern
    }

    fn append(&self, pattern: &Pattern, more: &Pattern, slot: Slot) -> Pattern {
        let (item, name) = match slot {
            Slot::Era => ("Era", "era"),
            Slot::Year => ("Year", "year"),
            Slot::Month => ("Month", "month"),
            Slot::Weekday => ("Day-Of-Week", "weekday"),
            Slot::Day => ("Day", "day"),
            // CLDR has nothing for day periods or fractions.
            Slot::DayPeriod => ("Hour", "dayperiod"),
            Slot::Hour => ("Hour", "hour"),
            Slot::Minute => ("Minute", "minute"),
            Slot::Second | Slot::Fraction => ("Second", "second"),
            Slot::Zone => ("Timezone", "zone"),
        };
        let template = self.data.text(&format!("appendItems/{item}")).unwrap_or("{0} {1}");
        let name = Pattern::text(self.data.locale.text(&format!("fields/{name}/dn")).unwrap_or(name));
        Pattern::parse(template).fill(&[pattern, more, &name])
    }
}
