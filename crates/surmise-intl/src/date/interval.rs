//! Patterns for ranges of dates: <https://unicode.org/reports/tr35/tr35-dates.html#intervalFormats>
//!
//! The largest field in which the two ends differ chooses the pattern. In one such as `MMM d – d, y`, the fields up to
//! the first that repeats show the start, and the rest show the end. Where the locale has none, both ends are written
//! in full.

use super::calendar::CalendarData;
use super::matcher::Matcher;
use super::pattern::{Field, Item, Pattern, Skeleton, Slot};
use crate::data::Layers;
use crate::support::Source;

/// A piece of a range.
pub struct Piece {
    pub item: Item,
    /// Which end it shows: 0 or 1.
    pub end: usize,
    pub source: Source,
}

const DATE_FIELDS: [Field; 4] = [Field::new(b'd', 1), Field::new(b'M', 1), Field::new(b'y', 1), Field::new(b'G', 1)];

/// Whether a difference in `slot` is too small for `skeleton` to show.
fn is_too_fine(slot: Slot, skeleton: &Skeleton) -> bool {
    let finest = |field: Field| if field.slot() == Slot::Weekday { Slot::Day } else { field.slot() };
    skeleton.fields().filter(|field| field.slot() != Slot::Zone).all(|field| finest(field) < slot)
}

/// In the terms of the table's keys.
fn as_key(skeleton: &Skeleton) -> Skeleton {
    let simplify = |field: Field| match (field.slot(), field.symbol) {
        (Slot::DayPeriod, b'B') => Some(field),
        (Slot::DayPeriod, _) => None,
        (Slot::Hour, b'h' | b'K') => Some(Field::new(b'h', 1)),
        (Slot::Hour, _) => Some(Field::new(b'H', 1)),
        (Slot::Zone, _) => Some(Field::new(b'v', 1)),
        (Slot::Month, _) => Some(Field::new(b'M', if field.is_numeric() { 1 } else { field.width })),
        (Slot::Weekday, _) => Some(Field::new(b'E', if field.width <= 3 { 1 } else { field.width })),
        (Slot::Day | Slot::Minute, _) => Some(Field { width: 1, ..field }),
        _ => Some(field),
    };
    skeleton.fields().filter_map(simplify).collect()
}

/// `None` unless they have the same symbols.
fn distance(wanted: &Skeleton, offered: &Skeleton) -> Option<u32> {
    const NAME_FOR_NUMBER: u32 = 0x100;
    let distances = wanted.slots().iter().zip(offered.slots()).map(|pair| match pair {
        (None, None) => Some(0),
        (Some(a), Some(b)) if a.symbol != b.symbol => None,
        (Some(a), Some(b)) if a.is_numeric() != b.is_numeric() => Some(NAME_FOR_NUMBER),
        (Some(a), Some(b)) => Some(a.width.abs_diff(b.width).into()),
        _ => None,
    });
    distances.sum()
}

pub struct Intervals<'a> {
    data: &'a CalendarData,
    matcher: Matcher<'a>,
    table: Layers,
}

impl<'a> Intervals<'a> {
    pub fn new(data: &'a CalendarData) -> Intervals<'a> {
        Intervals { data, matcher: Matcher::new(data), table: data.layers("intervalFormats") }
    }

    /// `None` if both ends would read the same.
    pub fn pieces(&self, skeleton: &Skeleton, differing: Slot) -> Option<Vec<Piece>> {
        if is_too_fine(differing, skeleton) {
            return None;
        }
        let (date, time) = skeleton.split();
        let pattern = if time.is_empty() {
            self.date_interval(&date, differing).unwrap_or_else(|| self.side_by_side(&date))
        } else if differing <= Slot::Day {
            self.side_by_side(&self.with_differing_date(skeleton, differing))
        } else {
            let times = self.tailored(&time, differing).unwrap_or_else(|| self.side_by_side(&time));
            if date.is_empty() {
                times
            } else {
                self.data.date_and_times_pattern().fill(&[&times, &self.matcher.pattern(&date)])
            }
        };
        Some(assign_ends(pattern))
    }

    fn side_by_side(&self, skeleton: &Skeleton) -> Pattern {
        let pattern = self.matcher.pattern(skeleton);
        Pattern::text(self.table.text("fallback").unwrap_or_default()).fill(&[&pattern, &pattern])
    }

    /// Times on different days need enough of the date to tell them apart.
    fn with_differing_date(&self, skeleton: &Skeleton, differing: Slot) -> Skeleton {
        let (date, time) = skeleton.split();
        let largest = match date.is_empty() {
            true => differing.min(Slot::Year),
            false if !date.has(differing) && self.nearest_key(&time).is_some() => differing,
            false => return *skeleton,
        };
        skeleton.fields().chain(DATE_FIELDS.into_iter().filter(|field| field.slot() >= largest)).collect()
    }

    /// If the field that differs is not among those asked for, it is added.
    fn date_interval(&self, date: &Skeleton, differing: Slot) -> Option<Pattern> {
        self.tailored(date, differing).or_else(|| {
            self.nearest_key(date)?;
            let is_needed =
                |field: &Field| field.slot() == differing || field.slot() == Slot::Month && differing < Slot::Month;
            let added = DATE_FIELDS.into_iter().filter(is_needed).filter(|field| !is_too_fine(field.slot(), date));
            self.tailored(&date.fields().chain(added).collect(), differing)
        })
    }

    fn nearest_key(&self, skeleton: &Skeleton) -> Option<&'static str> {
        let wanted = as_key(skeleton);
        let keys = self.table.entries().into_iter().map(|(key, _)| key).filter(|key| *key != "fallback");
        keys.filter_map(|key| Some((distance(&wanted, &Skeleton::parse(key))?, key))).min().map(|(_, key)| key)
    }

    /// The locale's own pattern, stretched to the symbols and widths of `skeleton`.
    fn tailored(&self, skeleton: &Skeleton, differing: Slot) -> Option<Pattern> {
        let letters: &[&str] = match differing {
            Slot::Era => &["G"],
            Slot::Year => &["y"],
            Slot::Month => &["M"],
            Slot::Day => &["d"],
            Slot::DayPeriod => &["B", "a", "H", "h"],
            Slot::Hour => &["H", "h"],
            Slot::Minute => &["m"],
            _ => return None,
        };
        let key = self.nearest_key(skeleton)?;
        let (patterns, offered, wanted) = (self.table.child(key), Skeleton::parse(key), as_key(skeleton));
        let mut pattern = Pattern::parse(letters.iter().find_map(|letter| patterns.text(letter))?);
        for field in pattern.fields_mut() {
            let slot = field.slot();
            let (Some(asked), Some(wanted), Some(offered)) = (skeleton.get(slot), wanted.get(slot), offered.get(slot))
            else {
                continue;
            };
            match slot {
                Slot::Month if asked.is_numeric() && !field.is_numeric() => return None,
                Slot::Zone => *field = asked,
                Slot::Hour => field.symbol = asked.symbol,
                _ if field.width == offered.width => field.width = field.width.max(wanted.width),
                _ => {}
            }
        }
        Some(pattern)
    }
}

/// Each end's own stretch runs from the first to the last of the fields that appear twice. The rest is shared.
fn assign_ends(pattern: Pattern) -> Vec<Piece> {
    let kind = |item: &Item| match item {
        Item::Field(field) if field.slot() == Slot::Year => Some((Slot::Year, field.symbol)),
        Item::Field(field) => Some((field.slot(), 0)),
        Item::Text(_) => None,
    };
    let kinds: Vec<_> = pattern.0.iter().map(kind).collect();
    let earlier_twin =
        |index: usize| kinds[index].and_then(|_| kinds[..index].iter().position(|kind| *kind == kinds[index]));
    let (firsts, seconds): (Vec<usize>, Vec<usize>) =
        (0..kinds.len()).filter_map(|index| Some((earlier_twin(index)?, index))).unzip();
    let is_among =
        |indices: &[usize], index| indices.iter().any(|&low| low <= index) && indices.iter().any(|&high| high >= index);
    let pieces = pattern.0.into_iter().enumerate().map(|(index, item)| {
        let source = match index {
            _ if is_among(&firsts, index) => Source::Start,
            _ if is_among(&seconds, index) => Source::End,
            _ => Source::Shared,
        };
        Piece { item, end: usize::from(seconds.first().is_some_and(|&first| index >= first)), source }
    });
    pieces.collect()
}
