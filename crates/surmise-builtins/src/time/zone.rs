//! The time zone database, and the zone that the host is in.
//!
//! A runtime looks its zone up when a script first needs local time, and keeps it from then on. Asking the
//! database is slow, so the offset of each day without a transition is cached.

use std::cell::{Cell, OnceCell};

use surmise_vm::{Context, Root};
use timezone_provider::provider::{TimeZoneId, TimeZoneProvider};
use timezone_provider::tzif::CompiledTzdbProvider;

pub const MS_PER_DAY: i64 = 86_400_000;
const CACHED_DAYS: usize = 512;

#[derive(Default, Root)]
pub struct Zones {
    pub database: CompiledTzdbProvider,
    local: OnceCell<Option<LocalZone>>,
}

/// Any zone but UTC.
struct LocalZone {
    id: TimeZoneId,
    name: String,
    /// A day since the epoch, and its offset in milliseconds.
    days: Box<[Cell<(i32, i32)>]>,
}

/// The name in `TZ`, which may be the path of a zone's file, or else the system's setting.
fn host_zone_name() -> Option<String> {
    let Ok(setting) = std::env::var("TZ") else { return iana_time_zone::get_timezone().ok() };
    Some(setting.rsplit_once("zoneinfo/").map_or(setting.trim_start_matches(':'), |(_, name)| name).to_owned())
}

impl Zones {
    pub fn of(cx: &Context) -> &Zones {
        cx.state()
    }

    /// `None` for UTC, which also stands in for a zone that the database lacks.
    fn find(&self, name: &str) -> Option<LocalZone> {
        let id = self.database.get(name.as_bytes()).ok()?;
        let name = self.database.identifier(self.database.canonicalized(id).ok()?).ok()?.into_owned();
        let is_utc = matches!(&*name, "UTC" | "Etc/UTC" | "Etc/GMT");
        (!is_utc).then(|| LocalZone { id, name, days: vec![Cell::new((i32::MIN, 0)); CACHED_DAYS].into() })
    }

    fn local(&self) -> Option<&LocalZone> {
        self.local.get_or_init(|| self.find(&host_zone_name()?)).as_ref()
    }

    /// The IANA name of the local zone.
    pub fn local_name(&self) -> &str {
        self.local().map_or("UTC", |zone| &zone.name)
    }

    /// How many milliseconds local clocks are ahead at an instant.
    pub fn offset_at(&self, time: i64) -> i64 {
        let Some(zone) = self.local() else { return 0 };
        let day = time.div_euclid(MS_PER_DAY);
        let slot = &zone.days[day as usize % CACHED_DAYS];
        if i64::from(slot.get().0) == day {
            return slot.get().1.into();
        }
        let look_up = |time: i64| {
            let nanoseconds = i128::from(time.div_euclid(1000)) * 1_000_000_000;
            let offset = self.database.transition_nanoseconds_for_utc_epoch_nanoseconds(zone.id, nanoseconds);
            offset.map_or(0, |seconds| seconds.0 * 1000)
        };
        let offset = look_up(day * MS_PER_DAY);
        if offset != look_up((day + 1) * MS_PER_DAY - 1) {
            return look_up(time);
        }
        slot.set((day as i32, offset as i32));
        offset
    }

    /// The instant at which local clocks show `local`. A time that a transition skips or repeats is read
    /// with the offset from before the transition.
    pub fn instant_of(&self, local: i64) -> i64 {
        let (before, after) = (self.offset_at(local - MS_PER_DAY), self.offset_at(local + MS_PER_DAY));
        let holds = |offset| self.offset_at(local - offset) == offset;
        local - if before != after && !holds(before) && holds(after) { after } else { before }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3_600_000;

    fn zones_in(name: &str) -> Zones {
        let zones = Zones::default();
        zones.local.get_or_init(|| zones.find(name));
        zones
    }

    #[test]
    fn skipped_and_repeated_times_use_the_earlier_offset() {
        let zones = zones_in("America/New_York");
        // 12 March and 5 November 2017.
        let (spring, autumn) = (17_237 * MS_PER_DAY, 17_475 * MS_PER_DAY);
        assert_eq!(zones.offset_at(spring + 7 * HOUR - 1), -5 * HOUR);
        assert_eq!(zones.offset_at(spring + 7 * HOUR), -4 * HOUR);
        assert_eq!(zones.instant_of(spring + 2 * HOUR), spring + 7 * HOUR);
        assert_eq!(zones.instant_of(spring + 3 * HOUR), spring + 7 * HOUR);
        assert_eq!(zones.instant_of(autumn + HOUR), autumn + 5 * HOUR);
        assert_eq!(zones.instant_of(autumn + 2 * HOUR), autumn + 7 * HOUR);
    }

    #[test]
    fn an_unknown_zone_is_utc() {
        assert_eq!(zones_in("Nowhere/Land").local_name(), "UTC");
    }
}
