//! Tests on text IR. One text is both input and expectation: `-` lines must disappear, and `+` lines must appear.

mod allocation;
mod branches;
mod checks;
mod control;
mod escape;
mod loops;
mod memory;
mod numbers;
mod random;
mod text;

use surmise_remarks::RemarkCode;

use crate::pipeline::{self, Pass};
use crate::{Graph, Options, Report, verify};

/// Blanks the lines of the other side, so that line numbers, and with them origins, stay put.
fn side(text: &str, keep: char, drop: char) -> Graph {
    let lines =
        text.lines().map(str::trim).map(|line| if line.starts_with(drop) { "" } else { line.trim_start_matches(keep) });
    let graph = lines.collect::<Vec<_>>().join("\n").parse().unwrap_or_else(|error| panic!("{error}"));
    verify(&graph).unwrap_or_else(|error| panic!("{error}\n{graph}"));
    graph
}

#[track_caller]
fn check_with(options: Options, passes: &[Pass], text: &str) -> Report {
    let mut graph = side(text, '-', '+');
    let steps: Vec<_> = passes.iter().map(|&pass| (pass, &[][..])).collect();
    let report = pipeline::run(&mut graph, &options, &steps, &mut |_, _| {});
    let (actual, expected) = (graph.to_text(true), side(text, '+', '-').to_text(true));
    assert!(actual == expected, "expected:\n{expected}\nactual:\n{actual}");
    report
}

fn listening() -> Options {
    let mut options = Options::default();
    (options.remarks, options.verify) = (true, true);
    options
}

#[track_caller]
fn check(passes: &[Pass], text: &str) -> Report {
    check_with(listening(), passes, text)
}

fn codes(report: &Report) -> Vec<RemarkCode> {
    report.decisions.iter().map(|decision| decision.code).collect()
}
