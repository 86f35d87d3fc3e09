//! `Temporal`, as a binding of `temporal_rs`.
//!
//! That crate does the arithmetic and the parsing. What is left here is all that a script can observe: which
//! properties are read, in which order, and which error comes first. Options and fields are read in
//! alphabetical order, each converted at once, and checked against each other only at the end.
//!
//! <https://tc39.es/proposal-temporal/>

#[macro_use]
mod table;

mod duration;
mod english;
mod fields;
mod instant;
mod now;
mod object;
mod options;
mod plain_date;
mod plain_date_time;
mod plain_month_day;
mod plain_time;
mod plain_year_month;
mod zoned_date_time;

use surmise_vm::member::{builtin, to_string_tag};
use surmise_vm::{Builtin, BuiltinId};

pub use duration::DURATION;
pub use instant::{INSTANT, date_to_instant};
pub use object::{Class, OrThrow, Slots, TemporalObject, database, receiver};
pub use plain_date::PLAIN_DATE;
pub use plain_date_time::PLAIN_DATE_TIME;
pub use plain_month_day::PLAIN_MONTH_DAY;
pub use plain_time::PLAIN_TIME;
pub use plain_year_month::PLAIN_YEAR_MONTH;
pub use zoned_date_time::ZONED_DATE_TIME;

pub static TEMPORAL: Builtin = Builtin::object(
    BuiltinId::Other(&TEMPORAL),
    "Temporal",
    &[
        builtin("Now", BuiltinId::Other(&now::NOW)),
        builtin("Duration", BuiltinId::Other(&DURATION)),
        builtin("Instant", BuiltinId::Other(&INSTANT)),
        builtin("PlainDate", BuiltinId::Other(&PLAIN_DATE)),
        builtin("PlainDateTime", BuiltinId::Other(&PLAIN_DATE_TIME)),
        builtin("PlainMonthDay", BuiltinId::Other(&PLAIN_MONTH_DAY)),
        builtin("PlainTime", BuiltinId::Other(&PLAIN_TIME)),
        builtin("PlainYearMonth", BuiltinId::Other(&PLAIN_YEAR_MONTH)),
        builtin("ZonedDateTime", BuiltinId::Other(&ZONED_DATE_TIME)),
        to_string_tag("Temporal"),
    ],
);
