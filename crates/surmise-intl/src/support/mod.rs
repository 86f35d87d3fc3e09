//! What the classes share: reading options, caching formatters, and handing out results.

#[macro_use]
mod choice;

pub mod cache;
pub mod class;
mod options;
mod output;
mod record;

pub use cache::Formatter;
pub use choice::{Choice, Width};
pub use options::{Options, identifier};
pub use output::{Output, Part, Source};
pub use record::{Record, string_array};
