//! What each optimization is worth, and how often each pass fires.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::engines::Engine;
use super::programs::Program;
use super::report::markdown_table;
use crate::process;

const OPTIMIZATIONS: [&str; 5] = ["inlining", "optimism", "check-elimination", "allocation-folding", "elements-kinds"];
const TRACED_PASSES: &str = "inlining,optimism,deopt,check-elimination,allocation-folding,elements-kinds,tiering";
/// Without this, checks are eliminated only within a block.
const GLOBAL_CHECK_ELIMINATION: &str = "global-check-elimination";

/// The default configuration, then one without each optimization.
pub fn engines(surmise: &Path) -> Vec<Engine> {
    let without = |name| Engine::surmise(format!("no {name}"), surmise, &["--disable", name]);
    std::iter::once(Engine::surmise("default".to_owned(), surmise, &[])).chain(OPTIMIZATIONS.map(without)).collect()
}

/// A table of each counter's sum over the programs, with and without global check elimination.
pub fn counters(surmise: &Path, programs: &[Program], timeout: Duration) -> Result<String> {
    let traced = ["--sync", "--trace", TRACED_PASSES];
    let local = [&traced[..], &["--disable", GLOBAL_CHECK_ELIMINATION]].concat();
    let engines = [
        Engine::surmise("default".to_owned(), surmise, &traced),
        Engine::surmise(format!("no {GLOBAL_CHECK_ELIMINATION}"), surmise, &local),
    ];

    let mut sums: BTreeMap<(String, String), [u64; 2]> = BTreeMap::new();
    for program in programs {
        eprintln!("Counting: {}", program.name);
        for (column, engine) in engines.iter().enumerate() {
            let finished = process::run(&mut engine.command(program), timeout)?;
            ensure!(program.check(&finished).is_ok(), "{} fails under {:?}", program.name, engine.command(program));
            for (pass, name, count) in finished.stderr.lines().filter_map(parse_counter) {
                sums.entry((pass.to_owned(), name.to_owned())).or_default()[column] += count;
            }
        }
    }

    let header = ["Pass", "Counter", &engines[0].label, &engines[1].label].map(str::to_owned).to_vec();
    let rows =
        sums.into_iter().map(|((pass, name), [all, local])| vec![pass, name, all.to_string(), local.to_string()]);
    Ok(format!("Counters, summed over the programs:\n\n{}", markdown_table(header, rows.collect(), 2)))
}

/// Reads `counter PASS NAME N`.
fn parse_counter(line: &str) -> Option<(&str, &str, u64)> {
    let (pass, rest) = line.strip_prefix("counter ")?.split_once(' ')?;
    let (name, count) = rest.rsplit_once(' ')?;
    Some((pass, name, count.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_are_told_from_remarks() {
        assert_eq!(parse_counter("counter inlining exact 12"), Some(("inlining", "exact", 12)));
        assert_eq!(parse_counter("counter.js:3:1 inlining applied exact 12"), None);
    }
}
