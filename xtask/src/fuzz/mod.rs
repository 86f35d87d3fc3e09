//! Differential fuzzing: no compiler may change an answer.
//!
//! Each seed gives a program that warms functions up and then breaks what they came to rely on. The interpreter's
//! output is the reference, and every other way of running the program must print the same. A program that shows a
//! difference is shrunk, and left under `target/fuzz/`.

mod grammar;
mod shrink;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use self::grammar::{Grammar, Random, Tree};
use crate::process::{self, Finished};
use crate::workspace;

/// A program that needs more in the interpreter would slow the whole run, and is skipped.
const REFERENCE_LIMITS: [&str; 4] = ["--timeout", "500ms", "--max-heap", "64MB"];
const LIMIT_REACHED: i32 = 3;
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Options {
    /// The seed of the first program; the rest count up from it
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to run
    #[arg(long, value_name = "N", default_value_t = 200)]
    count: u64,
    /// Start no program, and shrink no further, after this many seconds
    #[arg(long, value_name = "N")]
    seconds: Option<u64>,
    /// The engine to test [default: a fresh release build]
    #[arg(long, value_name = "BINARY")]
    engine: Option<PathBuf>,
    /// Compare with node as well
    #[arg(long)]
    node: bool,
    /// Report differences without shrinking them
    #[arg(long)]
    no_shrink: bool,
}

/// A way to run a program.
enum Mode {
    Surmise(String),
    Node,
}

struct Fuzzer<'o> {
    options: &'o Options,
    grammar: Grammar,
    engine: PathBuf,
    /// What `--disable` accepts.
    switches: Vec<String>,
    program: PathBuf,
    remarks: PathBuf,
    started: Instant,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let engine = workspace::surmise_binary(options.engine.as_deref())?;
    let scratch = workspace::scratch(format!("fuzz/running{}", std::process::id()));
    fs::create_dir_all(&scratch)?;
    let fuzzer = Fuzzer {
        options,
        grammar: Grammar::load(),
        switches: switches(&engine)?,
        engine,
        program: scratch.join("program.js"),
        remarks: scratch.join("remarks.jsonl"),
        started: Instant::now(),
    };
    let (mut passed, mut failed, mut skipped, mut optimized, mut deoptimized) = (0, 0, 0, 0, 0);
    for seed in (0..options.count).map(|n| options.seed.wrapping_add(n)).take_while(|_| fuzzer.has_time()) {
        let mut random = Random(seed);
        let tree = fuzzer.grammar.generate(&mut random);
        let reference = fuzzer.reference(&tree)?;
        if matches!(reference.code(), None | Some(LIMIT_REACHED)) && !has_crashed(&reference) {
            skipped += 1;
            continue;
        }
        match fuzzer.first_difference(&reference, fuzzer.modes(&mut random))? {
            Some(mode) => {
                failed += 1;
                fuzzer.report(seed, tree, &mode)?;
            }
            None => {
                passed += 1;
                optimized += u64::from(fuzzer.has_remark("tiering", |code| code != "baseline")?);
                deoptimized += u64::from(fuzzer.has_remark("deopt", |_| true)?);
            }
        }
    }
    fs::remove_dir_all(&scratch)?;
    let share = |count: u64| count * 100 / u64::max(passed, 1);
    println!(
        "The function under test was optimized in {}% of passing programs, and deoptimized in {}%; {skipped} skipped as too costly",
        share(optimized),
        share(deoptimized)
    );
    println!("{passed} passed, {failed} failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The engine lists its switches when it is given a wrong one.
fn switches(engine: &Path) -> Result<Vec<String>> {
    let refusal = process::run(Command::new(engine).args(["run", "--disable", "?", "-e", ""]), TIMEOUT)?.stderr;
    let (_, names) = refusal.split_once("the choices are ").context("the engine does not list its passes")?;
    Ok(names.trim().split(", ").map(str::to_owned).collect())
}

/// Neither an uncaught error nor a limit.
fn has_crashed(run: &Finished) -> bool {
    run.status.is_some() && !matches!(run.code(), Some(0 | 1 | LIMIT_REACHED))
}

fn difference(reference: &Finished, other: &Finished) -> Option<String> {
    if has_crashed(reference) {
        return Some(format!("the interpreter crashed: {}", reference.describe()));
    }
    if reference.code() != other.code() {
        return Some(other.describe());
    }
    (reference.stdout != other.stdout).then(|| {
        let lines = reference.stdout.lines().zip(other.stdout.lines()).find(|(expected, found)| expected != found);
        lines.map_or("one output stops early".to_owned(), |(expected, found)| {
            format!("expected {expected}\n  found    {found}")
        })
    })
}

impl Fuzzer<'_> {
    fn has_time(&self) -> bool {
        self.options.seconds.is_none_or(|seconds| self.started.elapsed().as_secs() < seconds)
    }

    fn modes(&self, random: &mut Random) -> Vec<Mode> {
        let mut disabled = vec![self.switches[random.below(self.switches.len())].as_str()];
        disabled.extend(self.switches.iter().filter(|_| random.below(6) == 0).map(String::as_str));
        let flags = [
            "--tier baseline --eager".to_owned(),
            "--eager".to_owned(),
            "--sync".to_owned(),
            format!("--eager --disable {}", disabled.join(",")),
            format!("--eager --force-deopt {}", 1 + random.below(5)),
            format!("--eager --gc-stress {}", 100 + random.below(400)),
        ];
        flags.into_iter().map(Mode::Surmise).chain(self.options.node.then_some(Mode::Node)).collect()
    }

    /// Makes this the current program, and interprets it.
    fn reference(&self, tree: &Tree) -> Result<Finished> {
        fs::write(&self.program, self.grammar.render(tree))?;
        process::run(self.surmise().args(["--tier", "interpreter"]).args(REFERENCE_LIMITS), TIMEOUT)
    }

    fn surmise(&self) -> Command {
        let mut command = Command::new(&self.engine);
        command.args(["run", "--script"]).arg(&self.program);
        command
    }

    fn execute(&self, mode: &Mode) -> Result<Finished> {
        match mode {
            Mode::Surmise(flags) if flags == "--eager" => {
                process::run(self.surmise().arg(flags).arg("--remarks").arg(&self.remarks), TIMEOUT)
            }
            Mode::Surmise(flags) => process::run(self.surmise().args(flags.split(' ')), TIMEOUT),
            Mode::Node => {
                // Programs tamper with prototypes that node's own console depends on.
                let script = "vm.runInNewContext(fs.readFileSync(process.argv[1], 'utf8'), { console })";
                process::run(Command::new("node").args(["-e", script]).arg(&self.program), TIMEOUT)
            }
        }
    }

    fn first_difference(&self, reference: &Finished, modes: Vec<Mode>) -> Result<Option<Mode>> {
        for mode in modes {
            if difference(reference, &self.execute(&mode)?).is_some() {
                return Ok(Some(mode));
            }
        }
        Ok(None)
    }

    /// Whether the plain eager run made such a remark about the function under test.
    fn has_remark(&self, pass: &str, code: impl Fn(&str) -> bool) -> Result<bool> {
        let text = fs::read_to_string(&self.remarks)?;
        let mut remarks = text.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        Ok(remarks.any(|it| it["pass"] == pass && it["root"] == "f0" && it["code"].as_str().is_some_and(&code)))
    }

    fn compare(&self, tree: &Tree, mode: &Mode) -> Result<Option<String>> {
        let reference = self.reference(tree)?;
        if reference.code() == Some(LIMIT_REACHED) {
            return Ok(None);
        }
        Ok(difference(&reference, &self.execute(mode)?))
    }

    fn report(&self, seed: u64, mut tree: Tree, mode: &Mode) -> Result<()> {
        if !self.options.no_shrink {
            let still_fails = |tree: &Tree| self.has_time() && matches!(self.compare(tree, mode), Ok(Some(_)));
            tree = shrink::shrink(&self.grammar, tree, still_fails);
        }
        let difference = self.compare(&tree, mode)?.unwrap_or_else(|| "it did not happen again".to_owned());
        let path = workspace::scratch(format!("fuzz/{seed}.js"));
        fs::copy(&self.program, &path)?;
        let how = match mode {
            Mode::Surmise(flags) => flags,
            Mode::Node => "node",
        };
        println!("FAIL {} with {how}\n  {difference}", path.display());
        Ok(())
    }
}
