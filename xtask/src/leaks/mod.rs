//! Looks for garbage that is never freed.
//!
//! Each program streams through a linked structure, in which every node leads to all later ones. It keeps only the last
//! few, so a single stale root is enough to fill a small heap.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::Result;

use crate::fuzz::grammar::{Grammar, Random};
use crate::{parallel, process, workspace};

/// A program allocates several times this much.
const HEAP_LIMIT: &str = "6MB";
const TIMEOUT: Duration = Duration::from_secs(120);
const MODES: [(usize, &str); 5] =
    [(4, "--sync"), (2, ""), (2, "--eager"), (1, "--tier baseline"), (1, "--tier interpreter")];

#[derive(clap::Args)]
pub struct Options {
    /// The seed of the first program; the rest count up from it
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to run
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: usize,
    /// The engine to test [default: a fresh release build]
    #[arg(long, value_name = "BINARY")]
    engine: Option<PathBuf>,
    /// How many programs run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let engine = workspace::surmise_binary(options.engine.as_deref())?;
    let grammar = Grammar::parse(include_str!("streams.grammar"), "");
    let directory = workspace::scratch("leaks");
    fs::create_dir_all(&directory)?;
    let test = |failures: &mut usize, number| {
        let seed = options.seed.wrapping_add(number as u64);
        let mut random = Random(seed);
        let program = grammar.render(&grammar.generate(&mut random));
        let (_, mode) = MODES[random.weighted(MODES.iter().map(|(weight, _)| *weight))];
        let is_module = program.contains("export {}") || random.below(3) == 0;
        let file = directory.join(format!("{seed}.{}", if is_module { "mjs" } else { "js" }));
        fs::write(&file, program)?;

        let mut command = Command::new(&engine);
        command.args(["run", "--max-heap", HEAP_LIMIT]).args(mode.split_whitespace()).arg(&file);
        let finished = process::run(&mut command, TIMEOUT)?;
        if finished.code() == Some(0) && finished.stdout.contains("done") {
            return Ok(fs::remove_file(&file)?);
        }
        println!("{} with `{mode}`: {}", file.display(), finished.describe());
        *failures += 1;
        Ok(())
    };
    let failures: usize = parallel::for_each(options.count, options.jobs, || 0, test)?.iter().sum();
    println!("{failures} of {} programs failed", options.count);
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
