//! Checks restores with generated pairs of programs: running A, restoring, and running B must print what B prints on a
//! fresh runtime.
//!
//! ```sh
//! cargo run --release -p surmise --example pairs -- [--count N] [--seed N] [--jobs N] [--plant]
//! ```
//!
//! Each seed gives a *series*: a setup, a way of compiling, and requests that one runtime serves in turn, with a restore
//! before each. So a request is the B of one pair and the A of the next. Now and then the runtime takes a further
//! checkpoint, and goes back to any of them. The reference is a new runtime that only interprets.
//!
//! A series that fails is left in the system's folder for temporary files. With `--plant`, rules for restoring are left
//! out one at a time, and each omission must be found.

#[allow(dead_code, reason = "only the fuzzer shrinks programs")]
#[path = "../../../../xtask/src/fuzz/grammar.rs"]
mod grammar;

use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use grammar::{Grammar, Random};
use surmise::{Builder, Checkpoint, CompileMode, Context, ErrorKind, ModuleLoader, Runtime, Script, Tier};

const PAIRS_PER_SERIES: u64 = 40;
const MAX_CHECKPOINTS: usize = 3;
/// A request that has this runs the event loop. Any other leaves its timers behind.
const WAITS: &str = "/* waits */";

/// The rules whose omission `--plant` tries, by the ends of their names. Without most others, the engine would crash.
const PLANTS: [&str; 6] =
    ["Environment", "::ArrayBuffer", "::Date", "::AsyncGenerator", "WeakCollection<true>", "::Console"];

/// The rules of a grammar, which has those of the fuzzer's too, and starts with the one that is named.
macro_rules! grammar {
    ($start:literal, $prelude:expr) => {
        Grammar::parse(
            concat!(
                "Whole 1\n  1 $",
                $start,
                "\n",
                include_str!("requests.grammar"),
                include_str!("../../../../xtask/src/fuzz/programs.grammar")
            ),
            $prelude,
        )
    };
}

struct Modules;

impl ModuleLoader for Modules {
    fn load(&mut self, _: &str) -> surmise::Result<String> {
        Ok("export let count = 0; export const box = {}; export const bump = () => ++count".to_owned())
    }
}

/// A runtime, and what it has printed.
struct Engine(Runtime, Arc<Mutex<String>>);

impl Engine {
    fn new(builder: Builder) -> Engine {
        let output = Arc::new(Mutex::new(String::new()));
        let sink = output.clone();
        let builder = builder.web_globals().module_loader(Modules).max_heap(256 << 20);
        let builder = builder.console(move |_, line| *sink.lock().unwrap() += &format!("{line}\n"));
        let mut rt = builder.build().expect("the options are valid");
        rt.function("stop", |cx: &mut Context| cx.interrupt_handle().interrupt()).expect("nothing has run");
        Engine(rt, output)
    }

    /// `None` if a limit has ended it, which it would do elsewhere in another tier.
    fn run(&mut self, program: &Program) -> Option<String> {
        let mut outcome = self.0.run::<()>(&program.script);
        if program.text.contains(WAITS) {
            outcome = outcome.and_then(|()| self.0.run_event_loop());
        }
        let output = std::mem::take(&mut *self.1.lock().unwrap());
        match outcome {
            Ok(()) => Some(output),
            Err(error) if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::OutOfMemory) => None,
            Err(error) => Some(format!("{output}{:?}: {:?}\n", error.kind(), error.name())),
        }
    }
}

struct Program {
    text: String,
    script: Script,
}

impl Program {
    fn generate(grammar: &Grammar, random: &mut Random) -> Program {
        let text = grammar.render(&grammar.generate(random));
        let script = Script::new("generated.js", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        Program { text, script }
    }
}

fn choose_mode(random: &mut Random) -> (&'static str, Builder) {
    let eager = Runtime::builder().compile_mode(CompileMode::Eager);
    match random.weighted([3, 3, 6, 2, 1, 1, 1, 2].into_iter()) {
        0 => ("interpreter", eager.tier(Tier::Interpreter)),
        1 => ("baseline", eager.tier(Tier::Baseline)),
        2 => ("eager", eager),
        3 => ("eager in the background", eager.compile_mode(CompileMode::EagerBackground)),
        4 => ("usual thresholds", eager.compile_mode(CompileMode::Sync)),
        5 => ("forced deoptimization", eager.force_deopt(1 + random.below(5) as u32)),
        6 => ("interpreter under stress", eager.tier(Tier::Interpreter).gc_stress(20 + random.below(200) as u32)),
        _ => ("eager under stress", eager.gc_stress(20 + random.below(200) as u32)),
    }
}

/// A checkpoint, and the programs that lead to it, by their numbers.
struct State(Checkpoint, Vec<usize>);

struct Difference {
    summary: String,
    transcript: String,
}

struct Checker {
    setups: Grammar,
    requests: Grammar,
    pairs: AtomicU64,
}

impl Checker {
    fn expected(programs: &[Program], history: &[usize]) -> Option<String> {
        let mut fresh = Engine::new(Runtime::builder().tier(Tier::Interpreter).timeout(Duration::from_secs(2)));
        history.iter().try_fold(String::new(), |_, &number| fresh.run(&programs[number]))
    }

    fn check_series(&self, seed: u64, plant: Option<&str>) -> Result<(), Difference> {
        let random = &mut Random(seed);
        let mut programs = vec![Program::generate(&self.setups, random)];
        let (mode, builder) = choose_mode(random);
        let mut engine = Engine::new(builder);
        if Checker::expected(&programs, &[0]).is_none() {
            return Ok(());
        }
        engine.run(&programs[0]);
        let mut first = engine.0.checkpoint().expect("a setup has nothing that cannot be restored");
        if let Some(plant) = plant {
            let rule = engine.0.checkpoint_rules(&first).into_iter().filter(|rule| rule.ends_with(plant)).min();
            first = engine.0.checkpoint_omitting(rule).expect("the state is the same");
        }
        let mut states = vec![State(first, vec![0])];
        let mut transcript = format!("// {mode}\n{}\n// Checkpoint 0\n", programs[0].text);

        for _ in 0..=PAIRS_PER_SERIES {
            if programs.len() == 1 || random.below(4) > 0 {
                programs.push(Program::generate(&self.requests, random));
            }
            let number = if random.below(4) > 0 { programs.len() - 1 } else { 1 + random.below(programs.len() - 1) };
            let target = random.below(states.len());
            let history = [&states[target].1[..], &[number]].concat();
            let Some(expected) = Checker::expected(&programs, &history) else { continue };

            engine.0.restore(&states[target].0).expect("it could be saved");
            transcript += &format!("\n// Restore {target}, and run script {number}\n{}", programs[number].text);
            let found = engine.run(&programs[number]).unwrap_or_default();
            if found != expected {
                let lines = expected.lines().zip(found.lines()).find(|(expected, found)| expected != found);
                let (expected, found) = lines.unwrap_or(("one output stops early", ""));
                return Err(Difference {
                    summary: format!("{mode}\n  expected {expected}\n  found    {found}"),
                    transcript,
                });
            }
            if transcript.matches("// Restore").nth(1).is_some() {
                self.pairs.fetch_add(1, Relaxed);
            }
            if random.below(24) == 0
                && plant.is_none()
                && states.len() < MAX_CHECKPOINTS
                && let Ok(checkpoint) = engine.0.checkpoint()
            {
                transcript += &format!("\n// Checkpoint {}\n", states.len());
                states.push(State(checkpoint, history));
            }
        }
        Ok(())
    }

    /// Gives the number of series that have failed.
    fn check(&self, count: u64, first_seed: u64, jobs: u64) -> u64 {
        const MAX_FAILURES: u64 = 8;
        let (next_seed, failures) = (AtomicU64::new(first_seed), AtomicU64::new(0));
        let work = || {
            while self.pairs.load(Relaxed) < count && failures.load(Relaxed) < MAX_FAILURES {
                let seed = next_seed.fetch_add(1, Relaxed);
                if let Err(Difference { summary, transcript }) = self.check_series(seed, None) {
                    let path = std::env::temp_dir().join(format!("surmise-pairs-{seed}.js"));
                    std::fs::write(&path, transcript).expect("the folder is writable");
                    println!("FAIL {}: {summary}", path.display());
                    failures.fetch_add(1, Relaxed);
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..jobs {
                std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, work).expect("a thread starts");
            }
        });
        println!("{} pairs agreed, and {} series failed", self.pairs.load(Relaxed), failures.load(Relaxed));
        failures.into_inner()
    }

    /// Gives the number of omissions that were missed.
    fn plant(&self, first_seed: u64) -> u64 {
        const MAX_SERIES: u64 = 50;
        let is_missed = |plant: &&str| {
            let found = (0..MAX_SERIES).find(|series| self.check_series(first_seed + series, Some(plant)).is_err());
            println!("{plant}: {}", found.map_or("missed".to_owned(), |series| format!("found in series {series}")));
            found.is_none()
        };
        PLANTS.into_iter().filter(is_missed).count() as u64
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    let option = |name: &str, default: u64| {
        let value = arguments.iter().skip_while(|argument| *argument != name).nth(1);
        value.map_or(default, |value| value.parse().expect("an option's value is a number"))
    };
    let prelude = concat!(include_str!("../../../../xtask/src/fuzz/prelude.js"), include_str!("world.js"));
    let checker = Checker { setups: grammar!("Setup", prelude), requests: grammar!("Request", ""), pairs: 0.into() };
    let failures = if arguments.iter().any(|argument| argument == "--plant") {
        checker.plant(option("--seed", 0))
    } else {
        let processors = std::thread::available_parallelism().map_or(1, |count| count.get() as u64);
        checker.check(option("--count", 100_000), option("--seed", 0), option("--jobs", processors))
    };
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
