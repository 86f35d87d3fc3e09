//! Dates and times. `Date` and `Temporal` read the same clock and the same time zone database.

mod date;
#[cfg(feature = "temporal")]
pub mod temporal;
mod zone;

use std::time::{SystemTime, UNIX_EPOCH};

use surmise_vm::member::builtin;
use surmise_vm::{Builtin, BuiltinId, Member};

pub use date::calendar::{join, split, weekday};
pub use date::{Date, now as now_in_milliseconds};
#[cfg(feature = "temporal")]
pub use temporal::TemporalObject;
pub use zone::{MS_PER_DAY, Zone, Zones};

pub static BUILTINS: &[&Builtin] = &[&date::DATE];

pub static GLOBALS: &[Member] = &[
    builtin("Date", BuiltinId::Date),
    #[cfg(feature = "temporal")]
    builtin("Temporal", BuiltinId::Other(&temporal::TEMPORAL)),
];

/// No date is written at such length. Parsing has no polls, and works on a copy.
const MAX_TEXT_LENGTH: usize = 1 << 16;

/// The system clock, in nanoseconds since the epoch.
fn now() -> i128 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}
