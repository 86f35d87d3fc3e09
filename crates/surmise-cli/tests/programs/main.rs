//! Whole programs, run by the binary in each tier and mode. `NAME.out` is what `NAME.js` must print.
//!
//! - `scenarios/` has a program for each optimization decision, annotated with the remarks that it must cause.
//! - `cases/` has programs that break speculation, reach limits, or mirror faults reported against other engines.
//! - `tiers/` has programs for the passage between tiers.

mod cases;
mod run;
mod scenarios;
mod tiers;
