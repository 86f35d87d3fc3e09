//! Finds the suite, unpacking it if need be, and lists its tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};

use crate::workspace::{stable_hash, unpack};

pub struct Suite {
    root: PathBuf,
}

impl Suite {
    pub fn open(path: &Path) -> Result<Suite> {
        let unreadable = || format!("cannot read the suite at {}", path.display());
        let directory =
            if path.is_dir() { path.to_owned() } else { unpack(path, "test262").with_context(unreadable)? };
        let children = fs::read_dir(&directory).with_context(unreadable)?.flatten().map(|entry| entry.path());
        let root = std::iter::once(directory)
            .chain(children)
            .find(|root| root.join("harness").is_dir() && root.join("test").is_dir())
            .with_context(|| format!("{} has no `harness` and `test` directories", path.display()))?;
        Ok(Suite { root })
    }

    pub fn harness_file(&self, name: &str) -> PathBuf {
        self.root.join("harness").join(name)
    }

    pub fn test_file(&self, test: &str) -> PathBuf {
        self.root.join("test").join(test)
    }

    /// Paths under `test/`, with forward slashes, in order.
    pub fn tests(&self) -> Result<Vec<String>> {
        let (mut tests, mut directories) = (Vec::new(), vec![String::new()]);
        while let Some(directory) = directories.pop() {
            for entry in fs::read_dir(self.test_file(&directory))? {
                let entry = entry?;
                let path = format!("{directory}{}", entry.file_name().display());
                if entry.file_type()?.is_dir() {
                    directories.push(path + "/");
                } else if path.ends_with(".js") && !path.contains("_FIXTURE") {
                    tests.push(path);
                }
            }
        }
        tests.sort_unstable();
        Ok(tests)
    }
}

/// One of several shares of the suite. A test's share depends on its path alone.
#[derive(Clone, Copy)]
pub struct Sample {
    share: u64,
    shares: u64,
}

impl Sample {
    pub fn includes(self, test: &str) -> bool {
        // The low bits of this hash are its weakest.
        (stable_hash(test.as_bytes()) >> 16) % self.shares + 1 == self.share
    }
}

impl FromStr for Sample {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Sample, Self::Err> {
        text.split_once('/')
            .and_then(|(share, shares)| Some(Sample { share: share.parse().ok()?, shares: shares.parse().ok()? }))
            .filter(|sample| (1..=sample.shares).contains(&sample.share))
            .ok_or("expected K/N with K from 1 to N, such as 1/10")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_test_is_in_exactly_one_share() {
        let samples = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Sample>().unwrap());
        for test in (0..100).map(|number| format!("language/{number}.js")) {
            assert_eq!(samples.iter().filter(|sample| sample.includes(&test)).count(), 1);
        }
    }

    #[test]
    fn impossible_shares_are_refused() {
        assert!(["0/10", "11/10", "1/0", "10", "a/b"].iter().all(|text| text.parse::<Sample>().is_err()));
    }
}
