//! The checked-in list of tests that are expected to fail, each with its reason.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};

use super::Verdicts;
use super::case::Verdict;
use crate::workspace;

pub const PATH: &str = "tests/test262-known-failures.txt";

pub struct KnownFailures {
    comments: String,
    reasons: BTreeMap<String, String>,
}

impl KnownFailures {
    pub fn load() -> Result<Self> {
        let text = fs::read_to_string(workspace::root().join(PATH)).with_context(|| format!("cannot read {PATH}"))?;
        Ok(Self::parse(&text))
    }

    pub fn save(&self) -> Result<()> {
        fs::write(workspace::root().join(PATH), self.render()).with_context(|| format!("cannot write {PATH}"))
    }

    fn parse(text: &str) -> Self {
        let mut known = KnownFailures { comments: String::new(), reasons: BTreeMap::new() };
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if line.starts_with('#') {
                known.comments.extend([line, "\n"]);
            } else {
                let (test, reason) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
                known.reasons.insert(test.to_owned(), reason.trim().to_owned());
            }
        }
        known
    }

    fn render(&self) -> String {
        let entries = self.reasons.iter().map(|(test, reason)| format!("{test}  {reason}\n"));
        std::iter::once(self.comments.clone()).chain(entries).collect()
    }

    pub fn contains(&self, test: &str) -> bool {
        self.reasons.contains_key(test)
    }

    /// Keeps the reasons already given, and the entries of tests that were not run.
    pub fn update(&mut self, verdicts: &Verdicts) {
        for (&test, verdict) in verdicts {
            if let Verdict::Failed(failure) = verdict {
                self.reasons.entry(test.to_owned()).or_insert_with(|| failure.reason.clone());
            } else {
                self.reasons.remove(test);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test262::case::Failure;

    #[test]
    fn blessing_changes_only_the_tests_whose_outcome_changed() {
        let mut known = KnownFailures::parse("# note\nfixed.js  why\nnot-run.js  why\nstill.js  a written reason\n");
        let failed = || Verdict::Failed(Failure { reason: "TypeError".to_owned(), ..Failure::default() });
        known.update(&Verdicts::from([("fixed.js", Verdict::Passed), ("new.js", failed()), ("still.js", failed())]));
        assert_eq!(known.render(), "# note\nnew.js  TypeError\nnot-run.js  why\nstill.js  a written reason\n");
    }
}
