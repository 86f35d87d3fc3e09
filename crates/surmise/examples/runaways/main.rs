//! Makes a runaway of every built-in, and checks that the limits stop each one. `generator.js` has the cases.
//!
//! `runaways [--short] [--heap MEGABYTES] [WORD]…` runs the sweeps whose titles have all the words, such as `time`,
//! `baseline` or `proxy`. Each sweep has a process of its own, which is replaced if a case hangs it or ends it. The
//! figures come from `/proc`, so this needs Linux.

mod sweep;

use std::io::{BufRead, BufReader};
use std::process::{Command, ExitCode, Stdio};

use sweep::{Check, Sweep, TIERS};

/// A short run tries one built-in in so many, and other ones in each sweep.
const SHORT_STRIDE: usize = 16;

struct Options {
    is_short: bool,
    heap_bytes: usize,
    words: Vec<String>,
    /// For a child process: the number of its sweep, and its first case.
    assignment: Option<(usize, usize)>,
}

fn options() -> Option<Options> {
    let mut options = Options { is_short: false, heap_bytes: 32 << 20, words: Vec::new(), assignment: None };
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        let mut number = || arguments.next()?.parse::<usize>().ok();
        match argument.as_str() {
            "--short" => options.is_short = true,
            "--heap" => options.heap_bytes = number()? << 20,
            "--sweep" => options.assignment = Some((number()?, number()?)),
            _ if argument.starts_with('-') => return None,
            _ => options.words.push(argument),
        }
    }
    Some(options)
}

fn all_sweeps(options: &Options) -> Vec<Sweep> {
    let (kinds, mut sweeps) = (sweep::kinds(), Vec::new());
    for check in [Check::Time, Check::Heap] {
        // What a built-in allocates does not depend on the tier of its callbacks.
        for &tier in if check == Check::Time { &TIERS[..] } else { &TIERS[2..] } {
            for kind in &kinds {
                let stride = if options.is_short { SHORT_STRIDE } else { 1 };
                let (heap_bytes, phase) = (options.heap_bytes, sweeps.len() % stride);
                sweeps.push(Sweep { check, tier, kind: kind.clone(), heap_bytes, stride, phase });
            }
        }
    }
    sweeps
}

#[derive(Default)]
struct Tally {
    runaways: usize,
    failures: usize,
    worst: (f64, String),
}

impl Tally {
    fn fail(&mut self, name: &str, reason: &str) {
        println!("FAIL {name}: {reason}");
        self.failures += 1;
    }
}

/// Runs a sweep in as many child processes as it takes. [`Sweep::run`] says what they print.
fn supervise(number: usize, sweep: &Sweep, bound: f64, tally: &mut Tally) -> std::io::Result<()> {
    let mut first = 0;
    loop {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args().skip(1)).args(["--sweep", &number.to_string(), &first.to_string()]);
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let (mut name, mut resumption, mut is_explained) = (String::new(), None, false);
        for line in BufReader::new(child.stdout.take().expect("stdout is piped")).lines() {
            let line = line?;
            let (word, rest) = line.split_once(' ').unwrap_or((&line, ""));
            match word {
                "case" => {
                    let (index, title) = rest.split_once(' ').expect("a case has an index and a name");
                    (resumption, name) = (index.parse().ok().map(|index: usize| index + 1), title.to_owned());
                }
                "figure" => {
                    let figure: f64 = rest.parse().expect("a figure is a number");
                    tally.runaways += 1;
                    if figure > bound {
                        tally.fail(&name, &format!("{figure:.2} {}", sweep.check.unit()));
                    }
                    if figure > tally.worst.0 {
                        tally.worst = (figure, name.clone());
                    }
                }
                "resume" => (resumption, is_explained) = (rest.parse().ok(), true),
                _ => {
                    tally.fail(&name, &line);
                    is_explained = true;
                }
            }
        }
        let status = child.wait()?;
        if status.success() && !is_explained {
            return Ok(());
        }
        if !is_explained {
            tally.fail(&name, &status.to_string());
        }
        let Some(next) = resumption else { return Ok(()) };
        first = next;
    }
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let options = options().ok_or("usage: runaways [--short] [--heap MEGABYTES] [WORD]…")?;
    let sweeps = all_sweeps(&options);
    if let Some((number, first)) = options.assignment {
        sweeps[number].run(first)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut failures = 0;
    for check in [Check::Time, Check::Heap] {
        // A short run is for any build on any machine, so it asks only that each case stops.
        let bound = if options.is_short && check == Check::Time { f64::INFINITY } else { check.bound() };
        let mut tally = Tally::default();
        for (number, sweep) in sweeps.iter().enumerate().filter(|(_, sweep)| sweep.check == check) {
            let title = sweep.title();
            if options.words.iter().all(|word| title.contains(word)) {
                let (before, start) = (tally.runaways, std::time::Instant::now());
                supervise(number, sweep, bound, &mut tally)?;
                println!("{title}: {} runaways in {:.1?}", tally.runaways - before, start.elapsed());
            }
        }
        if tally.runaways > 0 {
            let Tally { runaways, worst: (figure, name), .. } = &tally;
            println!("Of {runaways} runaways, the worst is {figure:.2} {}: {name}\n", check.unit());
        }
        failures += tally.failures;
    }
    println!("{failures} failed");
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
