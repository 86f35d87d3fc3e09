//! The benchmark runner.
//!
//! Engines take turns on each program, round after round, so that a slow spell of the machine touches them all. Every
//! run's result is checked, and the tables show medians.

mod ablation;
mod document;
mod engines;
pub mod install;
mod programs;
mod report;
mod scaling;

pub use programs::STARTUP;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};

use self::engines::{Engine, EngineName};
use self::programs::{Program, Suite};
use self::report::{Results, Sample};
use crate::{process, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// The suites to run [default: all]
    #[arg(long, value_delimiter = ',')]
    suite: Vec<Suite>,
    /// The engines to compare; ratios are relative to the first
    #[arg(long, value_delimiter = ',', default_value = "surmise,surmise-interpreter,node,quickjs,jsc")]
    engines: Vec<EngineName>,
    #[arg(long, value_name = "N", default_value = "3")]
    rounds: NonZeroUsize,
    /// Run only the programs whose name contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Compare Surmise with itself, with one optimization off at a time, and sum the passes' counters
    #[arg(long, conflicts_with = "engines")]
    ablate: bool,
    /// Run each Octane program for about a second, without warming up; such scores are not Octane scores
    #[arg(long)]
    quick: bool,
    /// The directory with the workloads' build.sh and expected.txt [default: ../shared/workloads]
    #[arg(long, value_name = "DIR")]
    workloads: Option<PathBuf>,
    /// The directory of the idioms [default: ../shared/idioms]
    #[arg(long, value_name = "DIR")]
    idioms: Option<PathBuf>,
    /// Put the tables in docs/performance.md too
    #[arg(long, conflicts_with = "filters")]
    write: bool,
    /// The Surmise binary to measure [default: a release build]
    #[arg(long, value_name = "BINARY")]
    engine: Option<PathBuf>,
    /// The time limit for each run
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let suites = load_suites(options)?;
    let needs_surmise = options.ablate || options.engines.iter().any(|name| name.is_surmise());
    let surmise = if needs_surmise { workspace::surmise_binary(options.engine.as_deref())? } else { PathBuf::new() };
    let engines =
        if options.ablate { ablation::engines(&surmise) } else { engines::find_all(&options.engines, &surmise) };
    ensure!(!engines.is_empty(), "none of the engines is available");

    let timeout = Duration::from_secs(options.timeout);
    let mut surmise_failed = false;
    for (suite, programs) in &suites {
        let results = measure(*suite, programs, &engines, options.rounds.get(), timeout)?;
        let title = suite.title(options.quick);
        let mut tables = results.to_markdown(title, suite.metric());
        if matches!(suite, Suite::Scaling) {
            tables += &format!("\n{}", results.growth());
        }
        if options.ablate {
            tables += &format!("\n{}", ablation::counters(&surmise, programs, timeout)?);
        }
        println!("{tables}");
        surmise_failed |=
            engines.iter().enumerate().any(|(column, engine)| engine.is_surmise && results.failed(column));
        if options.write {
            let block = if options.ablate { format!("{title}, ablated") } else { title.to_owned() };
            let (_heading, tables) = tables.split_once("\n\n").expect("the tables have a heading");
            document::write(&block, &format!("{} rounds. {tables}", options.rounds))?;
        }
    }
    Ok(if surmise_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn load_suites(options: &Options) -> Result<Vec<(Suite, Vec<Program>)>> {
    let all: &[Suite] =
        if options.ablate { &[Suite::Octane, Suite::Workloads] } else { clap::ValueEnum::value_variants() };
    let workloads = options.workloads.clone().unwrap_or_else(|| workspace::root().join("../shared/workloads"));
    let idioms = options.idioms.clone().unwrap_or_else(|| workspace::root().join("../shared/idioms"));
    let wanted = |name: &str| options.filters.is_empty() || options.filters.iter().any(|filter| name.contains(filter));

    let mut suites = Vec::new();
    for &suite in if options.suite.is_empty() { all } else { &options.suite } {
        let mut programs = match suite {
            Suite::Octane => programs::octane(options.quick)?,
            Suite::Workloads => programs::workloads(&workloads)?,
            Suite::Idioms => programs::idioms(&idioms)?,
            Suite::Startup => programs::startup()?,
            Suite::Scaling => scaling::programs()?,
        };
        programs.retain(|program| wanted(&program.name));
        if !programs.is_empty() {
            suites.push((suite, programs));
        }
    }
    ensure!(!suites.is_empty(), "no program matches");
    Ok(suites)
}

fn measure(
    suite: Suite,
    programs: &[Program],
    engines: &[Engine],
    rounds: usize,
    timeout: Duration,
) -> Result<Results> {
    let mut results = Results::new(
        programs.iter().map(|program| program.name.clone()).collect(),
        engines.iter().map(|engine| engine.label.clone()).collect(),
    );
    for round in 0..rounds {
        for (row, program) in programs.iter().enumerate() {
            eprintln!("Round {} of {rounds}: {}", round + 1, program.name);
            // No engine always goes first.
            let turns = (0..engines.len()).cycle().skip(round).take(engines.len() * suite.runs_per_round());
            for column in turns {
                let Ok(samples) = &mut results.cells[row][column] else { continue };
                let finished = process::measure(&mut engines[column].command(program), timeout)?;
                match program.check(&finished) {
                    Ok(value) => samples.push(Sample { value, peak_bytes: finished.peak_bytes }),
                    Err(reason) => results.cells[row][column] = Err(reason),
                }
            }
        }
    }
    Ok(results)
}
