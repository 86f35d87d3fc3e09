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

pub use instant::date_to_instant;
pub use object::TemporalObject;

pub const BUILTINS: &[&Builtin] = &[
    &TEMPORAL,
    &now::NOW,
    &duration::DURATION,
    &instant::INSTANT,
    &plain_date::PLAIN_DATE,
    &plain_date_time::PLAIN_DATE_TIME,
    &plain_month_day::PLAIN_MONTH_DAY,
    &plain_time::PLAIN_TIME,
    &plain_year_month::PLAIN_YEAR_MONTH,
    &zoned_date_time::ZONED_DATE_TIME,
];

static TEMPORAL: Builtin = Builtin::object(
    BuiltinId::Temporal,
    "Temporal",
    &[
        builtin("Now", BuiltinId::TemporalNow),
        builtin("Duration", BuiltinId::Duration),
        builtin("Instant", BuiltinId::Instant),
        builtin("PlainDate", BuiltinId::PlainDate),
        builtin("PlainDateTime", BuiltinId::PlainDateTime),
        builtin("PlainMonthDay", BuiltinId::PlainMonthDay),
        builtin("PlainTime", BuiltinId::PlainTime),
        builtin("PlainYearMonth", BuiltinId::PlainYearMonth),
        builtin("ZonedDateTime", BuiltinId::ZonedDateTime),
        to_string_tag("Temporal"),
    ],
);
