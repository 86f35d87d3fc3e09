//! The functions that have run, the samples and the remarks.

use rustc_hash::FxHashMap;
use surmise_explain::{Sample, Tier};
use surmise_remarks::{Field, Pass, Remark, RemarkCode};
use surmise_vm::{self as vm, Code, Interruption, StackFrame, Value};

use super::clock::Clock;

/// A sample keeps this many of the innermost frames.
const MAX_DEPTH: usize = 64;
/// Each is kept alive, so there must be an end to them. Later ones count as their callers.
const MAX_FUNCTIONS: usize = 100_000;

/// A function's number, and the index of one of its instructions.
pub(super) type Spot = (usize, u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub parent: Option<usize>,
    pub spot: Spot,
    pub tier: Tier,
    pub is_inlined: bool,
}

#[derive(Default)]
pub(super) struct Log {
    pub codes: Vec<Code>,
    /// The copies of built-ins that serve busy calls. Their time counts as that of those calls.
    pub self_hosted: Vec<Code>,
    /// By the address of a function's code, and by that of its body.
    numbers: FxHashMap<u64, usize>,
    pub nodes: Vec<Node>,
    node_numbers: FxHashMap<Node, usize>,
    pub samples: Vec<Sample>,
    pub remarks: Vec<(u64, Remark)>,
    pub clock: Clock,
    /// The clock, and the collector's total, at the latest sample.
    sampled: (u64, u64),
    /// Since the latest sample, on this thread.
    compiling: u64,
    pub background_compiling: u64,
}

/// Whether the frame at `index`, of a list with the innermost first, was inlined into the next.
fn is_inlined(frames: &[StackFrame], index: usize) -> bool {
    let shares_frame = |outer: &StackFrame| outer.is_optimized && outer.native_address == frames[index].native_address;
    frames[index].is_optimized && frames.get(index + 1).is_some_and(shares_frame)
}

/// The callers of `function`, from the stack at the first poll after it was seen running.
fn callers_of(function: Code, polled: &[StackFrame]) -> &[StackFrame] {
    match (0..polled.len()).find(|&index| polled[index].code == function && !is_inlined(polled, index)) {
        Some(index) => &polled[index + 1..],
        // It has returned, and its caller may have made another call since.
        None if polled.first().is_some_and(|frame| frame.index == 0) => &polled[1..],
        None => polled,
    }
}

impl Log {
    pub fn number(&self, code: Code) -> Option<usize> {
        self.numbers.get(&Value::from(code).bits()).copied()
    }

    fn spot(&self, frame: &StackFrame) -> Option<Spot> {
        Some((self.number(frame.code)?, frame.index))
    }

    /// The running instructions of the program, innermost first, as far as they are near.
    pub fn spots(&self, vm: &vm::Context, depth: usize) -> impl Iterator<Item = Spot> {
        vm.stack_trace(depth).into_iter().filter_map(|frame| self.spot(&frame))
    }

    pub fn add_function(&mut self, code: Code) {
        if self.codes.is_empty() {
            // Reading and parsing the program is no part of its first line.
            self.sampled.0 = self.clock.now();
            self.samples = vec![Sample { running: self.sampled.0, ..Sample::default() }];
        }
        let Some(body) = code.existing_body().filter(|_| self.codes.len() + self.self_hosted.len() < MAX_FUNCTIONS)
        else {
            return;
        };
        if code.is_builtin() {
            self.self_hosted.push(code);
        } else {
            let addresses = [Value::from(code).bits(), std::ptr::from_ref(body) as u64];
            self.numbers.extend(addresses.map(|address| (address, self.codes.len())));
            self.codes.push(code);
        }
    }

    pub fn add_remark(&mut self, remark: &Remark, is_background: bool) {
        if let Some(&Field::Integer(time)) = remark.field("compile_time_us") {
            let is_elsewhere = is_background && remark.code != RemarkCode::Baseline;
            *(if is_elsewhere { &mut self.background_compiling } else { &mut self.compiling }) += time as u64;
        }
        // Reading the clock is a system call, and a compilation makes hundreds of decisions at once.
        let is_event = matches!(remark.pass(), Pass::Tiering | Pass::Deopt);
        self.remarks.push((if is_event { self.clock.now() } else { self.sampled.0 }, remark.clone()));
    }

    /// `frames` has the innermost first. `lower` is the tier of those that are not optimized, if that is known.
    fn descend(&mut self, mut parent: Option<usize>, frames: &[StackFrame], lower: Option<Tier>) -> Option<usize> {
        for (index, frame) in frames.iter().enumerate().rev() {
            let Some(spot) = self.spot(frame) else { continue };
            let guess = if frame.code.is_interpreted() { Tier::Interpreter } else { Tier::Baseline };
            let tier = if frame.is_optimized { Tier::Optimizer } else { lower.unwrap_or(guess) };
            let node = Node { parent, spot, tier, is_inlined: is_inlined(frames, index) };
            parent = Some(*self.node_numbers.entry(node).or_insert_with(|| {
                self.nodes.push(node);
                self.nodes.len() - 1
            }));
        }
        parent
    }

    fn running_node(&mut self, vm: &vm::Context, seen: Option<Interruption>) -> Option<usize> {
        let polled = vm.stack_trace(MAX_DEPTH);
        let Some(seen) = seen else { return self.descend(None, &polled, None) };
        let mut has_frame = true;
        let (innermost, tier) = vm.generated_frames(seen).map(|frames| (frames, Tier::Baseline)).unwrap_or_else(|| {
            let frame = seen.interpreted_frame(|body| {
                has_frame = body != 0;
                self.numbers.get(&(body as u64)).map(|&number| self.codes[number])
            });
            (frame.into_iter().collect(), Tier::Interpreter)
        });
        let Some(outermost) = innermost.last() else { return has_frame.then(|| self.descend(None, &polled, None))? };
        let caller = self.descend(None, callers_of(outermost.code, &polled), None);
        self.descend(caller, &innermost, Some(tier))
    }

    pub fn add_sample(&mut self, vm: &vm::Context, seen: Option<Interruption>) {
        let node = self.running_node(vm, seen);
        let now = (self.clock.now(), vm.heap.stats().total_pause.as_micros() as u64);
        let before = std::mem::replace(&mut self.sampled, now);
        // The collector and the compilers time themselves by the wall clock, which can run ahead of this one.
        let elapsed = now.0 - before.0;
        let collecting = (now.1 - before.1).min(elapsed);
        let compiling = std::mem::take(&mut self.compiling).min(elapsed - collecting);
        self.samples.push(Sample { node, running: elapsed - collecting - compiling, collecting, compiling });
    }
}
