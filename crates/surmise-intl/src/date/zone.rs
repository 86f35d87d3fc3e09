//! The names of time zones: <https://unicode.org/reports/tr35/tr35-dates.html#Using_Time_Zone_Names>
//!
//! Most names belong to a *metazone*, such as Central European Time, which a zone joins and leaves over the years.

use std::collections::BTreeSet;

use surmise_builtins::time::{MS_PER_DAY, Zones, join};
use surmise_vm::Context;

use super::pattern::Field;
use crate::data::{Data, Layers, Node, REGIONS, ZONES, fill, supplemental};
use crate::locale::preferences::Preferences;
use crate::number::NumberingSystem;

const WORLD: &str = "001";
/// A zone with no summer time this near has only its standard name.
const HALF_A_YEAR: i64 = 184 * MS_PER_DAY;

/// CLDR's keys have colons for slashes.
fn to_key(identifier: &str) -> String {
    identifier.replace('/', ":")
}

fn to_identifier(key: &str) -> String {
    key.replace(':', "/")
}

fn zones_in(region: Option<&str>) -> impl Iterator<Item = &'static str> {
    let all = supplemental(&["zones"]).into_iter().flat_map(Node::entries);
    all.filter(move |(_, zone)| region.is_none() || zone.get("region").and_then(Node::text) == region)
        .map(|(key, _)| key)
}

/// The primary identifiers of one region's zones, or of all.
pub fn zone_identifiers(cx: &Context, region: Option<&str>) -> BTreeSet<String> {
    zones_in(region).filter_map(|key| Zones::of(cx).primary_name(&to_identifier(key))).collect()
}

struct Membership {
    metazone: &'static str,
    instants: std::ops::Range<i64>,
    names: Layers,
}

/// From `1971-10-31 02:00`.
fn parse_instant(text: &str) -> i64 {
    let mut parts = [0.0; 7];
    for (part, digits) in parts.iter_mut().zip(text.split(['-', ' ', ':'])) {
        *part = digits.parse().unwrap_or_default();
    }
    parts[1] -= 1.0;
    join(parts) as i64
}

/// What one locale calls one zone.
pub struct ZoneNames {
    locale: &'static str,
    strings: Layers,
    numbering: NumberingSystem,
    /// The zone's key, which may be an older name than its identifier.
    key: String,
    region: Option<&'static str>,
    own_names: Layers,
    memberships: Vec<Membership>,
    /// From each instant on.
    standard_offsets: Vec<(i64, i64)>,
}

impl ZoneNames {
    pub fn new(locale: &'static str, numbering: NumberingSystem, identifier: &str) -> ZoneNames {
        let mut key = to_key(identifier);
        if let Some(canonical) = supplemental(&["zone-aliases", &key]).and_then(Node::text) {
            key = to_key(canonical);
        }
        let key = match key.as_str() {
            "Etc:GMT" => "Etc:UTC".to_owned(),
            "+00:00" => "Etc:GMT".to_owned(),
            _ => key,
        };
        let strings = Data::new(&ZONES, locale).layers("zoneStrings");
        let membership = |row: Node| {
            let metazone = row.at(0)?.text()?;
            let bound = |index| row.at(index).and_then(Node::text).map(parse_instant);
            let instants = bound(1).unwrap_or(0)..bound(2).unwrap_or(i64::MAX);
            Some(Membership { metazone, instants, names: strings.child(&format!("meta:{metazone}")) })
        };
        let rows = |path: &[&str]| supplemental(path).into_iter().flat_map(Node::items);
        let milliseconds = |row: Node, index| Some(row.at(index)?.number::<i64>()?.saturating_mul(1000));
        let offsets =
            rows(&["zones", &key, "offsets"]).filter_map(|row| milliseconds(row, 0).zip(milliseconds(row, 1)));
        ZoneNames {
            locale,
            numbering,
            region: supplemental(&["zones", &key, "region"]).and_then(Node::text).filter(|region| *region != WORLD),
            own_names: strings.child(&key),
            memberships: rows(&["metazones", "metazoneInfo", &key]).filter_map(membership).collect(),
            standard_offsets: offsets.collect(),
            strings,
            key,
        }
    }

    /// `offset_at` is that of this zone.
    pub fn write(&self, cx: &Context, field: Field, instant: i64, offset_at: &dyn Fn(i64) -> i64, out: &mut String) {
        let (is_long, offset) = (field.width >= 4, offset_at(instant));
        let name = match field.symbol {
            b'z' => self.specific(instant, self.is_summer(instant, offset), is_long).map(str::to_owned),
            b'v' => self.generic(cx, instant, offset_at, is_long).or_else(|| self.location()),
            _ => None,
        };
        out.push_str(&name.unwrap_or_else(|| self.offset_name(offset, is_long)));
    }

    fn is_summer(&self, instant: i64, offset: i64) -> bool {
        self.standard_offsets.iter().rfind(|(from, _)| *from <= instant).is_some_and(|(_, standard)| offset > *standard)
    }

    fn membership(&self, instant: i64) -> Option<&Membership> {
        self.memberships.iter().find(|membership| membership.instants.contains(&instant))
    }

    /// "Pacific Daylight Time"
    fn specific(&self, instant: i64, is_summer: bool, is_long: bool) -> Option<&'static str> {
        let key = [["ss", "sd"], ["ls", "ld"]][usize::from(is_long)][usize::from(is_summer)];
        self.own_names.text(key).or_else(|| self.membership(instant)?.names.text(key))
    }

    /// "Pacific Time"
    fn generic(&self, cx: &Context, instant: i64, offset_at: &dyn Fn(i64) -> i64, is_long: bool) -> Option<String> {
        let key = if is_long { "lg" } else { "sg" };
        if let Some(name) = self.own_names.text(key) {
            return Some(name.to_owned());
        }
        let membership = self.membership(instant)?;
        let mut months = (instant - HALF_A_YEAR..=instant + HALF_A_YEAR).step_by(HALF_A_YEAR as usize / 8);
        let has_summer = months.any(|time| self.is_summer(time, offset_at(time)));
        let generic = membership.names.text(key);
        if let Some(standard) =
            self.specific(instant, false, is_long).filter(|&name| !has_summer && Some(name) != generic)
        {
            return Some(standard.to_owned());
        }

        // The reader takes the name for that of the nearest member. One that keeps another time says where it is.
        let member_in = |region: &str| {
            let mut members = [region, WORLD]
                .into_iter()
                .filter_map(|region| supplemental(&["metazones", "mapTimezones", membership.metazone, region]));
            members.next()?.text()
        };
        let zones = Zones::of(cx);
        let nearest = member_in(Preferences::of(self.locale).region()).and_then(|identifier| zones.find(identifier));
        if nearest.is_none_or(|nearest| zones.offset_in(&nearest, instant) == offset_at(instant)) {
            return generic.map(str::to_owned);
        }
        let country = self.region.filter(|region| member_in(region).is_some_and(|member| to_key(member) == self.key));
        Some(fill(self.strings.text("fallbackFormat")?, &[&self.place(country), generic?]))
    }

    /// "Germany Time", or "Los Angeles Time"
    fn location(&self) -> Option<String> {
        let region = self.region?;
        let primary = supplemental(&["metazones", "primaryZones", region]).and_then(Node::text);
        let stands_for_country =
            primary.is_some_and(|zone| to_key(zone) == self.key) || zones_in(Some(region)).count() == 1;
        Some(fill(self.strings.text("regionFormat")?, &[&self.place(stands_for_country.then_some(region))]))
    }

    /// The name of `country`, or else of the zone's city.
    fn place(&self, country: Option<&str>) -> String {
        match country {
            Some(code) => {
                Data::new(&REGIONS, self.locale).text(&format!("Countries/{code}")).unwrap_or(code).to_owned()
            }
            None => self
                .own_names
                .text("ec")
                .map_or_else(|| self.key.rsplit(':').next().unwrap_or_default().replace('_', " "), str::to_owned),
        }
    }

    /// "GMT+5:30", or "GMT+05:30"
    fn offset_name(&self, offset: i64, is_long: bool) -> String {
        let (ahead, behind) =
            self.strings.text("hourFormat").and_then(|format| format.split_once(';')).unwrap_or_default();
        let pattern = if offset < 0 { behind } else { ahead };
        let (sign, rest) = pattern.split_once('H').unwrap_or_default();
        let (separator, after) = rest.trim_start_matches('H').split_once("mm").unwrap_or_default();

        let seconds = (offset.unsigned_abs() / 1000) as u32;
        let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        let mut amount = sign.to_owned();
        self.numbering.write_integer(hours, if is_long { 2 } else { 1 }, &mut amount);
        let shown = if seconds != 0 { 2 } else { usize::from(is_long || minutes != 0) };
        for part in [minutes, seconds].into_iter().take(shown) {
            amount.push_str(separator);
            self.numbering.write_integer(part, 2, &mut amount);
        }
        if shown > 0 {
            amount.push_str(after);
        }
        fill(self.strings.text("gmtFormat").unwrap_or_default(), &[&amount])
    }
}
