//! What is usual in a region: its calendars, its clock and its week.

use super::canonical::canonical_value;
use super::tag::{LanguageId, Tag, is_region};
use crate::data::{Node, supplemental};
use crate::date::{Calendar, HourCycle};
use crate::support::Choice;

const WORLD: &str = "001";

pub struct Preferences {
    language: String,
    region: String,
    /// From the `rg` keyword.
    region_override: Option<String>,
}

/// Days are numbered from 1 for Monday.
pub struct Week {
    pub first_day: u16,
    pub weekend: Vec<u16>,
}

/// A subdivision's code starts with that of its region.
fn region_in(tag: &Tag, key: &str) -> Option<String> {
    let code = tag.keywords.get(key)?;
    let length = if code.starts_with(|c: char| c.is_ascii_digit()) { 3 } else { 2 };
    let (region, suffix) = code.split_at_checked(length)?;
    if !is_region(region) || !(1..=4).contains(&suffix.len()) || suffix.contains('-') {
        return None;
    }
    let mut id = LanguageId::parse(&format!("und-{region}"))?;
    id.canonicalize();
    id.region
}

impl Preferences {
    pub(super) fn of_tag(tag: &Tag) -> Preferences {
        let likely = || {
            let mut id = tag.id.clone();
            id.maximize();
            id.region
        };
        let region = tag.id.region.clone().or_else(|| region_in(tag, "sd")).or_else(likely);
        Preferences {
            language: tag.id.language.clone(),
            region: region.unwrap_or_else(|| WORLD.to_owned()),
            region_override: region_in(tag, "rg"),
        }
    }

    pub fn of(locale: &str) -> Preferences {
        Preferences::of_tag(&Tag::parse(locale).unwrap_or_default())
    }

    pub fn region(&self) -> &str {
        &self.region
    }

    fn row(&self, table: &str) -> Option<Node> {
        let table = supplemental(&["regions", table])?;
        let mut regions = self.region_override.iter().chain([&self.region]);
        let row = regions.find_map(|region| table.get(&format!("{}_{region}", self.language)).or(table.get(region)));
        row.or(table.get(WORLD))
    }

    /// The most usual first.
    pub fn calendars(&self) -> impl Iterator<Item = Calendar> {
        let names = self.row("calendarPreferenceData").into_iter().flat_map(Node::texts);
        names.filter_map(|name| Calendar::named(canonical_value("ca", name)))
    }

    pub fn hour_cycle(&self) -> HourCycle {
        let symbol = self.row("timeData").and_then(|row| row.get("preferred")?.text()?.bytes().next());
        symbol.and_then(HourCycle::of_symbol).unwrap_or(HourCycle::H23)
    }

    /// The cycle for `hour12: true`. Japan counts from zero.
    pub fn twelve_hour_cycle(&self) -> HourCycle {
        let allowed = self.row("timeData").and_then(|row| row.get("allowed")).into_iter().flat_map(Node::texts);
        let mut cycles = allowed.filter_map(|symbols| HourCycle::of_symbol(symbols.bytes().next()?));
        cycles.find(|cycle| cycle.is_twelve_hour()).unwrap_or(HourCycle::H12)
    }

    pub fn week(&self) -> Option<Week> {
        // The row has the first day, the shortest first week, and the day and time of each end of the weekend.
        let row = self.row("weekData")?;
        let day = |index| row.at(index)?.number().map(|from_sunday: u16| (from_sunday + 5) % 7 + 1);
        let (first_day, start, end) = (day(0)?, day(2)?, day(4)?);
        let days_after_start = |day: u16| (day + 7 - start) % 7;
        let weekend = (1..=7).filter(|&day| days_after_start(day) <= days_after_start(end)).collect();
        Some(Week { first_day, weekend })
    }
}
