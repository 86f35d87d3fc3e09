//! How often each decision was taken.

use std::fmt;

use crate::{Pass, RemarkCode};

/// A count for each [`RemarkCode`]. Counting needs no [`Remark`](crate::Remark), and so is always cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counters([u64; RemarkCode::ALL.len()]);

impl Default for Counters {
    fn default() -> Counters {
        Counters([0; RemarkCode::ALL.len()])
    }
}

impl Counters {
    /// Counts one decision.
    pub fn count(&mut self, code: RemarkCode) {
        self.0[code as usize] += 1;
    }

    /// How often this decision was counted.
    pub fn get(&self, code: RemarkCode) -> u64 {
        self.0[code as usize]
    }

    /// Adds another tally to this one.
    pub fn merge(&mut self, other: &Counters) {
        self.0.iter_mut().zip(&other.0).for_each(|(total, count)| *total += count);
    }

    /// One line with all the counters of a pass.
    pub fn summary(&self, pass: Pass) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            write!(f, "[{pass}] counters:")?;
            pass.codes().try_for_each(|code| write!(f, " {code}={}", self.get(code)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_lists_one_pass() {
        let mut counters = Counters::default();
        counters.count(RemarkCode::Osr);
        counters.count(RemarkCode::Folded);
        counters.merge(&counters.clone());
        let tiering = Pass::from_name("tiering").unwrap();
        assert_eq!(counters.summary(tiering).to_string(), "[tiering] counters: baseline=0 optimized=0 osr=2");
    }
}
