//! The forms of a report.

mod cpu_profile;
mod json;
mod page;
mod text;
