//! Says why a line is slow, and what to change. Internal to Surmise, with no stable API.
//!
//! A [`Recording`] is plain data about one run: samples, remarks, what the caches hold, and the sources. A [`Report`]
//! ranks what it finds there by measured time, and writes itself as text, JSON, a CPU profile or a page. This crate
//! knows nothing of the VM.
//!
//! All analysis uses the positions of the code that ran. Source maps apply only when a position becomes a [`Place`].

#![forbid(unsafe_code)]

mod findings;
mod output;
mod profile;
mod recording;
mod source_map;
mod sources;
mod story;
#[cfg(test)]
mod tests;

use std::io;

pub use findings::{Finding, Kind};
pub use recording::*;
pub use source_map::SourceMap;
pub use sources::Place;

use crate::profile::Profile;
use crate::sources::Sources;

/// Gives the text of the source map, or of one of its sources, at a path.
pub type ReadMap<'a> = &'a mut dyn FnMut(&str) -> io::Result<String>;

/// What one recording shows.
pub struct Report {
    recording: Recording,
    profile: Profile,
    sources: Sources,
    findings: Vec<Finding>,
    /// True of hot code, but not shown to cost anything.
    notes: Vec<Finding>,
}

impl Report {
    pub fn new(mut recording: Recording, read_map: ReadMap) -> Report {
        let sources = Sources::new(std::mem::take(&mut recording.sources), read_map);
        let profile = Profile::new(&recording);
        let (findings, notes) = findings::find(&recording, &profile, &sources);
        Report { recording, profile, sources, findings, notes }
    }

    /// The costliest first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What was wrong with the source maps.
    pub fn warnings(&self) -> &[String] {
        &self.sources.warnings
    }
}
