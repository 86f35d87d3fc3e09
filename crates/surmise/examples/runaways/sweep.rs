//! One kind of value, given to every built-in in one runtime.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use surmise::{Builder, CompileMode, ErrorKind, Function, Object, Result, Runtime, Tier};

pub const TIERS: [Tier; 3] = [Tier::Interpreter, Tier::Baseline, Tier::Optimizer];

/// The time limit of a case in a sweep for time, and in one for the heap.
const SHORT_TIME: Duration = Duration::from_millis(2);
const LONG_TIME: Duration = Duration::from_millis(100);
/// A case that ends sooner can neither have been late nor have touched much memory.
const QUICK: Duration = Duration::from_millis(1);
/// A case that has not ended after so much processor time never will.
const PATIENCE_MS: f64 = 3000.0;
/// In a sweep for time, this heap limit only protects the machine.
const AMPLE_HEAP: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// Processor time from the deadline to the error.
    Time,
    /// Growth of the peak resident memory.
    Heap,
}

impl Check {
    pub fn bound(self) -> f64 {
        if self == Check::Time { 50.0 } else { 1.5 }
    }

    pub fn unit(self) -> &'static str {
        if self == Check::Time { "ms late" } else { "× the heap limit" }
    }
}

pub struct Sweep {
    pub check: Check,
    pub tier: Tier,
    pub kind: String,
    pub heap_bytes: usize,
    /// It tries the built-ins whose numbers leave `phase` when divided by `stride`.
    pub stride: usize,
    pub phase: usize,
}

/// A runtime, with the object that `generator.js` makes.
struct Generator {
    runtime: Runtime,
    cases: Object,
}

impl Generator {
    fn new(builder: Builder, heap_bytes: usize) -> Result<Generator> {
        let mut runtime = builder.console(|_, _| {}).web_globals().build()?;
        runtime.eval::<()>(include_str!("generator.js"))?;
        let cases = runtime.eval(&format!("runaways({})", heap_bytes / 8))?;
        Ok(Generator { runtime, cases })
    }

    fn function(&mut self, name: &str) -> Result<Function> {
        self.cases.get(&mut self.runtime, name)
    }

    /// How long the case in hand took, and whether a limit ended it.
    fn attempt(&mut self, limit: Duration) -> Result<(Duration, bool)> {
        let attempt = self.function("attempt")?;
        self.runtime.set_timeout(Some(limit));
        let start = Instant::now();
        let outcome = attempt.call::<()>(&mut self.runtime, ());
        let elapsed = start.elapsed();
        self.runtime.set_timeout(None);
        Ok((elapsed, outcome.is_err_and(|error| matches!(error.kind(), ErrorKind::Timeout | ErrorKind::OutOfMemory))))
    }
}

pub fn kinds() -> Vec<String> {
    let mut generator = Generator::new(Runtime::builder(), 0).expect("the generator runs");
    generator.cases.get(&mut generator.runtime, "kinds").expect("the kinds are strings")
}

/// The first number after `label` in one of this process's files.
fn figure(file: &str, label: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/self/{file}")).expect("this is Linux");
    let number = text.split_once(label).and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    number.expect("the file has the figure")
}

/// That of the main thread. Unlike the wall clock, it does not count waiting for a busy machine.
fn processor_ms() -> f64 {
    figure("schedstat", "") / 1e6
}

/// The pages of the program's own file are left out.
fn peak_bytes() -> f64 {
    (figure("status", "VmHWM:") - figure("status", "RssFile:")) * 1024.0
}

/// Ends the process once `progress` has stood still for too long.
fn watch(progress: &AtomicUsize) {
    let mut last = (usize::MAX, 0.0);
    loop {
        std::thread::sleep(Duration::from_millis(250));
        let now = (progress.load(Ordering::Relaxed), processor_ms());
        if now.0 != last.0 {
            last = now;
        } else if now.1 - last.1 > PATIENCE_MS {
            println!("it does not stop");
            std::process::exit(1);
        }
    }
}

impl Sweep {
    pub fn title(&self) -> String {
        let check = if self.check == Check::Time { "time" } else { "heap" };
        format!("{check}, {}, {}", format!("{:?}", self.tier).to_lowercase(), self.kind)
    }

    /// Prints `case INDEX NAME` before each case, and `figure NUMBER` after each that ran long. `resume INDEX` asks for
    /// a fresh process, and any other line says why the case failed.
    pub fn run(&self, first: usize) -> Result<()> {
        static PROGRESS: AtomicUsize = AtomicUsize::new(0);
        std::thread::spawn(|| watch(&PROGRESS));
        let (heap, time) =
            if self.check == Check::Time { (AMPLE_HEAP, SHORT_TIME) } else { (self.heap_bytes, LONG_TIME) };
        let builder = Runtime::builder().tier(self.tier).compile_mode(CompileMode::Sync).max_heap(heap);
        let mut generator = Generator::new(builder, self.heap_bytes)?;
        let (prepare, note_slow) = (generator.function("prepare")?, generator.function("noteSlow")?);
        let built_ins: usize = generator.cases.get(&mut generator.runtime, "builtIns")?;
        let per_built_in: usize = generator.cases.get(&mut generator.runtime, "casesPerBuiltIn")?;
        let (bytes_at_start, mut was_slow) = (peak_bytes(), false);
        let ready = |generator: &mut Generator, index: usize, was_slow: bool| -> Result<Option<String>> {
            PROGRESS.fetch_add(1, Ordering::Relaxed);
            prepare.call(&mut generator.runtime, (&self.kind, index, was_slow))
        };
        for index in (first..built_ins * per_built_in).filter(|index| index / per_built_in % self.stride == self.phase)
        {
            let name = match ready(&mut generator, index, was_slow) {
                // An earlier case may rightly have kept its value, as `Symbol.for` does.
                Err(error) if error.kind() == ErrorKind::OutOfMemory && index > first => {
                    println!("resume {index}");
                    return Ok(());
                }
                name => name?,
            };
            let Some(name) = name else { continue };
            println!("case {index} {name}");
            let (elapsed, was_stopped) = generator.attempt(time)?;
            was_slow = was_stopped || elapsed > QUICK;
            if !was_slow {
                continue;
            }
            if self.check == Check::Time {
                let mut lateness = elapsed.saturating_sub(time).as_secs_f64() * 1000.0;
                // The wall clock, or a collection that earlier cases had made due, may have been to blame.
                if lateness > self.check.bound() / 4.0 {
                    ready(&mut generator, index, true)?;
                    generator.runtime.collect_garbage();
                    let before = processor_ms();
                    generator.attempt(time)?;
                    lateness = lateness.min(processor_ms() - before - time.as_secs_f64() * 1000.0);
                }
                println!("figure {lateness}");
            } else {
                let growth = (peak_bytes() - bytes_at_start) / self.heap_bytes as f64;
                // The peak never falls, and includes what the allocator has kept from earlier cases.
                let is_over = growth > self.check.bound();
                if is_over && index > first {
                    println!("resume {index}");
                    return Ok(());
                }
                println!("figure {growth}");
                if is_over {
                    println!("resume {}", index + 1);
                    return Ok(());
                }
            }
            note_slow.call::<()>(&mut generator.runtime, (index,))?;
        }
        Ok(())
    }
}
