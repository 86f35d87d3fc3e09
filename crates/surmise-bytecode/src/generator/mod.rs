//! Generation of bytecode from the tree of one unit.
//!
//! One walk over the tree fills a [`Draft`], whose jumps name labels, and [`finish`] turns that into bytecode.
//! Code that cannot be reached is walked like any other, but nothing is emitted for it.
//!
//! Running out of stack or of registers is recorded in the generator, which then winds down and emits nothing more.
//! That spares every step of the walk a `Result`.

mod arguments;
mod assignment;
mod call;
mod class;
mod condition;
mod control;
mod debug;
mod declarations;
mod dispose;
mod draft;
mod expression;
mod finish;
mod iteration;
mod literal;
mod loops;
mod namespace;
mod pattern;
mod place;
mod primitives;
mod prologue;
mod registers;
mod scope;
mod spill;
mod statement;
mod suspend;
mod switch;
mod variable;

use std::ops::Range;
use std::sync::Arc;

use surmise_syntax::{Error, ErrorKind, FunctionFlags, Name, Options, Scopes, Source, Text, Unit};

use self::draft::Draft;
use self::registers::Registers;
use crate::{CodeKind, FunctionBytecode, Home, Reg};

/// How much native stack a limit of zero allows.
const DEFAULT_STACK: usize = 256 << 10;
/// The recursive steps between two questions to the watch. The parser has told it what memory they need.
const WATCH_INTERVAL: u32 = 1 << 13;

/// One unit to compile, and what its tree does not say about it.
pub(crate) struct Job<'a> {
    pub unit: &'a Unit<'a>,
    pub source: &'a Arc<Source>,
    pub kind: CodeKind,
    pub flags: FunctionFlags,
    pub name: &'a Text,
    pub home: &'a Home,
    pub range: Range<u32>,
    pub options: Options<'a>,
}

pub(crate) fn generate(mut job: Job) -> Result<FunctionBytecode, Error> {
    if job.options.stack_limit == 0 {
        job.options.stack_limit = stack_position().saturating_sub(DEFAULT_STACK);
    }
    let mut generator = Generator::new(job);
    generator.unit();
    if let Some(error) = generator.error {
        return Err(error);
    }
    let mut bytecode = finish::finish(generator.draft, generator.registers.high_water(), generator.job.source.clone());
    bytecode.debug = generator.points.finish();
    debug_assert_eq!(bytecode.verify(), Ok(()), "in this bytecode:\n{bytecode}");
    Ok(bytecode)
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

struct Generator<'a> {
    job: Job<'a>,
    scopes: &'a Scopes,
    draft: Draft,
    registers: Registers,
    error: Option<Error>,
    steps: u32,
    /// The source offset that new instructions get.
    position: u32,
    /// Differs from the unit's strictness inside a class.
    strict: bool,
    /// The register of each binding that has one, once its scope has been entered.
    homes: Vec<Option<Reg>>,
    /// The closure's environment, then one for each open scope that has its own.
    environments: Vec<Reg>,
    controls: Vec<control::Control>,
    /// For each open scope with `using` declarations, the resources not yet declared, last first.
    resources: Vec<Vec<dispose::Resource>>,
    enumerations: Vec<loops::Enumeration>,
    lazy_arguments: Option<arguments::LazyArguments>,
    /// The completion value of a script or of eval code.
    completion: Option<Reg>,
    points: debug::Points,
}

impl<'a> Generator<'a> {
    fn new(job: Job<'a>) -> Self {
        Self {
            scopes: &job.unit.scopes,
            draft: Draft::default(),
            registers: Registers::default(),
            error: None,
            steps: 0,
            position: job.range.start,
            strict: job.unit.strict,
            homes: vec![None; job.unit.scopes.binding_count()],
            environments: Vec::new(),
            controls: Vec::new(),
            resources: Vec::new(),
            enumerations: Vec::new(),
            lazy_arguments: None,
            completion: None,
            points: debug::Points::default(),
            job,
        }
    }

    fn text(&self, name: Name) -> &'a Text {
        self.job.unit.names.text(name)
    }

    fn fail(&mut self, message: &str) {
        let position = self.position;
        self.error.get_or_insert_with(|| Error { kind: ErrorKind::Range, message: message.into(), position });
    }

    /// Every recursive step asks this first, and returns at once if the answer is yes.
    fn must_stop(&mut self) -> bool {
        if stack_position() < self.job.options.stack_limit {
            self.fail("Maximum call stack size exceeded");
        }
        self.steps += 1;
        if self.steps.is_multiple_of(WATCH_INTERVAL) && self.job.options.watch.is_some_and(|watch| !watch.allows(0)) {
            self.error.get_or_insert(Error::stopped(self.position));
        }
        self.error.is_some()
    }
}
