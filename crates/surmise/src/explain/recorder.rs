//! Listens to a runtime while it runs. The listeners only take notes: they never allocate on the runtime's heap.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use surmise_explain::{Frame, Function, Node, Recording, Sample, Span, Tier};
use surmise_remarks::{Code as RemarkCode, Field, Remark};
use surmise_vm::bytecode::Instr;
use surmise_vm::{self as vm, Body, Code, Marker, Trace, Value};

use super::caches::Caches;
use super::clock::Clock;

const PERIOD: Duration = Duration::from_millis(1);
/// A sample keeps this many of the innermost frames.
const MAX_DEPTH: usize = 64;
/// Each is kept alive, so there must be an end to them. Later ones count as their callers.
const MAX_FUNCTIONS: usize = 100_000;
const MAX_DUMP_BYTES: usize = 16 << 20;

/// A function's number, and a byte offset in its source.
pub(super) type Spot = (usize, u32);

/// Copies of the compilers' listings, and their total size.
#[derive(Clone, Default)]
pub(crate) struct Dumps(Arc<Mutex<(Vec<String>, usize)>>);

impl Dumps {
    pub fn keep(&self, text: &str) {
        let (texts, bytes) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if *bytes + text.len() <= MAX_DUMP_BYTES {
            *bytes += text.len();
            texts.push(text.to_owned());
        }
    }
}

#[derive(Default)]
pub(super) struct Log {
    /// The program's functions that have run.
    pub codes: Vec<Code>,
    numbers: HashMap<u64, usize>,
    /// Where each shape was made, by its address. A later shape at that address replaces the entry.
    pub shape_origins: HashMap<u64, Option<Spot>>,
    nodes: Vec<(Option<usize>, Spot, Tier)>,
    node_numbers: HashMap<(Option<usize>, Spot, Tier), usize>,
    samples: Vec<Sample>,
    remarks: Vec<(u64, Remark)>,
    clock: Clock,
    /// The clock, and the collector's total, at the latest sample.
    sampled: (u64, u64),
    /// Since the latest sample, on this thread.
    compiling: u64,
    background_compiling: u64,
}

impl Log {
    fn spot(&self, frame: &vm::StackFrame) -> Option<Spot> {
        Some((*self.numbers.get(&Value::from(frame.code).bits())?, frame.offset))
    }

    fn add_function(&mut self, code: Code) {
        if !code.is_builtin() && self.codes.len() < MAX_FUNCTIONS {
            self.numbers.insert(Value::from(code).bits(), self.codes.len());
            self.codes.push(code);
        }
    }

    fn add_remark(&mut self, remark: &Remark, is_background: bool) {
        if let Some(&Field::Integer(time)) = remark.field("compile_time_us") {
            let is_elsewhere = is_background && remark.code != RemarkCode::Baseline;
            *(if is_elsewhere { &mut self.background_compiling } else { &mut self.compiling }) += time as u64;
        }
        self.remarks.push((self.clock.now(), remark.clone()));
    }

    fn add_sample(&mut self, vm: &vm::Context, frames: &[vm::StackFrame]) {
        let mut node = None;
        for frame in frames.iter().rev() {
            let Some(spot) = self.spot(frame) else { continue };
            let lower = if frame.code.is_interpreted() { Tier::Interpreter } else { Tier::Baseline };
            let key = (node, spot, if frame.is_optimized { Tier::Optimizer } else { lower });
            node = Some(*self.node_numbers.entry(key).or_insert_with(|| {
                self.nodes.push(key);
                self.nodes.len() - 1
            }));
        }
        let now = (self.clock.now(), vm.heap.stats().total_pause.as_micros() as u64);
        let before = std::mem::replace(&mut self.sampled, now);
        // The collector and the compilers time themselves by the wall clock, which can run ahead of this one.
        let elapsed = now.0 - before.0;
        let collecting = (now.1 - before.1).min(elapsed);
        let compiling = std::mem::take(&mut self.compiling).min(elapsed - collecting);
        self.samples.push(Sample { node, running: elapsed - collecting - compiling, collecting, compiling });
    }
}

struct Session {
    log: Rc<RefCell<Log>>,
    dumps: Dumps,
    has_optimizer: bool,
    /// Dropping it ends the thread that asks for samples.
    _ticker: mpsc::Sender<()>,
}

#[derive(Default)]
pub(crate) struct Recorder(OnceCell<Session>);

impl Trace for Recorder {
    fn trace(&self, marker: &mut Marker) {
        self.0.get().inspect(|session| session.log.borrow().codes.trace(marker));
    }
}

impl Recorder {
    pub fn start(&self, vm: &vm::Context, dumps: Dumps, has_optimizer: bool, is_background: bool) -> io::Result<()> {
        let ((ticker, stop), interrupter) = (mpsc::channel(), vm.interrupter());
        std::thread::Builder::new().name("surmise-sampler".into()).spawn(move || {
            while stop.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                interrupter.request_sample();
            }
        })?;
        let session = self.0.get_or_init(|| Session { log: Rc::default(), dumps, has_optimizer, _ticker: ticker });
        session.log.borrow_mut().clock.now();
        let log = session.log.clone();
        vm.add_bytecode_listener(Box::new(move |code| {
            let log = &mut *log.borrow_mut();
            if log.codes.is_empty() {
                // Reading and parsing the program is no part of its first line.
                log.sampled.0 = log.clock.now();
                log.samples = vec![Sample { running: log.sampled.0, ..Sample::default() }];
            }
            log.add_function(code);
        }));
        let log = session.log.clone();
        vm.add_remark_listener(Box::new(move |remark| log.borrow_mut().add_remark(remark, is_background)));
        let log = session.log.clone();
        vm.set_sampler(Some(Box::new(move |vm| log.borrow_mut().add_sample(vm, &vm.stack_trace(MAX_DEPTH)))));
        let log = session.log.clone();
        vm.set_shape_listener(Box::new(move |vm, shape| {
            // Describing a shape for a report can make another, which has no place in the program.
            if let Ok(mut log) = log.try_borrow_mut() {
                let spot = vm.stack_trace(4).iter().find_map(|frame| log.spot(frame));
                log.shape_origins.insert(Value::from(shape).bits(), spot);
            }
        }));
        Ok(())
    }

    /// `None` unless it was started.
    pub(super) fn recording(&self, vm: &vm::Context) -> Option<Recording> {
        let session = self.0.get()?;
        session.log.borrow_mut().add_sample(vm, &[]);
        let log = session.log.borrow();
        let node = |&(parent, (function, offset), tier): &(_, Spot, _)| Node {
            parent,
            frame: Frame { function, position: log.codes[function].position(offset), tier },
        };
        let mut recording = Recording {
            nodes: log.nodes.iter().map(node).collect(),
            samples: log.samples.clone(),
            remarks: log.remarks.clone(),
            sources: sources_of(&log.codes),
            dumps: session.dumps.0.lock().unwrap_or_else(PoisonError::into_inner).0.clone(),
            background_compiler_time: log.background_compiling,
            has_optimizer: session.has_optimizer,
            ..Recording::default()
        };
        let mut caches = Caches::new(vm, &log);
        for code in &log.codes {
            let body = code.existing_body().expect("a function is announced when it has its body");
            recording.functions.push(function_of(body));
            caches.read(body, &mut recording);
        }
        Some(recording)
    }
}

/// Positions name their file, so different texts under one name are left out.
fn sources_of(codes: &[Code]) -> Vec<(Arc<str>, String)> {
    let mut by_name = BTreeMap::new();
    for source in codes.iter().map(|code| &code.template().source) {
        let known = by_name.entry(source.name()).or_insert(Some(source));
        *known = known.filter(|known| Arc::ptr_eq(known, source) || known.bytes() == source.bytes());
    }
    let texts = by_name.into_values().flatten();
    texts.map(|source| (source.name().into(), String::from_utf8_lossy(source.bytes()).into_owned())).collect()
}

fn function_of(body: &Body) -> Function {
    let (template, bytecode) = (body.code.template(), body.bytecode.clone());
    let span = |start, end| {
        let [start, end] = [start, end].map(|offset| template.source.line_column(offset));
        Span((start.line, start.column), (end.line, end.column))
    };
    let loops = bytecode.instrs.iter().enumerate().filter_map(|(back, instr)| {
        let Instr::LoopBack { target } = instr else { return None };
        let offsets = &bytecode.positions[target.index()..=back];
        Some(span(offsets[0].min(bytecode.positions[back]), *offsets.iter().max()?))
    });
    Function {
        start: body.code.position(template.range.start),
        span: span(template.range.start, template.range.end),
        loops: loops.collect(),
        unoptimized_calls: body.calls.get(),
        bytecode: Box::new(move || bytecode.to_string()),
    }
}
