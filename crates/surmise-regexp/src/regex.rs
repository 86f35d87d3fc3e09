//! A parsed pattern, its lazily built programs, and the search loop.

use std::sync::OnceLock;
#[cfg(feature = "jit")]
use std::sync::atomic::{AtomicUsize, Ordering};

use memchr::memmem::Finder;

use crate::matcher::{Attempt, Matcher};
#[cfg(feature = "jit")]
use crate::native::Native;
use crate::program::{Filter, Key, Program};
use crate::scan::Scan;
use crate::syntax::{self, Node, Summary, Tree};
use crate::text::{Unit, splits_pair};
use crate::{Abort, Captures, Flags, GroupName, Scratch, SyntaxError, Text};

/// Positions must fit a register, with room to spare for sums.
const MAX_TEXT_LENGTH: usize = i32::MAX as usize;

/// Machine code tries so few positions in less time than it takes to start a scan.
#[cfg(feature = "jit")]
const MIN_SCANNED_UNITS: usize = 24;

/// What a search needs from its caller.
pub trait Host {
    /// Called every so often during long searches.
    fn should_stop(&mut self) -> bool;

    /// Called before the backtrack stack grows to this size. A refusal counts as a request to stop.
    fn allows_stack(&mut self, _bytes: usize) -> bool {
        true
    }

    /// Called after a search in which [`Host::should_stop`] was, and so in proportion to the work of all searches.
    fn note_effort(&mut self, _effort: Effort) {}

    /// Where to put machine code, if that is allowed. Asked once a pattern has become hot.
    #[cfg(feature = "jit")]
    fn code_memory(&mut self) -> Option<&crate::CodeMemory> {
        None
    }
}

/// What one search took. A step is a choice taken back, or a character skimmed.
#[derive(Clone, Copy)]
pub struct Effort {
    pub steps: u64,
    /// The steps of all searches since the previous one that was noted.
    pub steps_since_noted: u64,
    /// The search went through the text from here to there.
    pub start: usize,
    pub end: usize,
}

/// Where a match may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// At the given position or later.
    Anywhere,
    /// Only at the given position.
    Here,
}

/// A compiled regular expression. It holds no state of any one search.
pub struct Regex {
    tree: Tree,
    flags: Flags,
    /// A copy of the root's, which every search reads.
    summary: Summary,
    /// For Latin-1 and for UTF-16 text.
    engines: [OnceLock<Result<Box<Engine>, Abort>>; 2],
}

struct Engine {
    program: Program,
    /// What a match can start with.
    first: Filter,
    scan: Scan,
    /// The length of every match, if the scan finds nothing else.
    exact_length: Option<usize>,
    #[cfg(feature = "jit")]
    tier: Tier,
}

/// The machine code of an engine, or how close it is to getting some.
#[cfg(feature = "jit")]
#[derive(Default)]
struct Tier {
    heat: AtomicUsize,
    native: OnceLock<Option<Native>>,
}

#[cfg(feature = "jit")]
impl Tier {
    /// Heat is counted in code units offered to the matcher. Compiling should cost about as much as
    /// has been spent on interpreting by then.
    const HEAT_PER_SEARCH: usize = 64;
    const BASE_COST: usize = 2048;
    const COST_PER_INSTRUCTION: usize = 128;

    #[inline]
    fn native(&self, program: &Program, wide: bool, units: usize, host: &mut dyn Host) -> Option<&Native> {
        if let Some(native) = self.native.get() {
            return native.as_ref();
        }
        // A large program is mostly alternatives, of which a search tries many.
        let heat = self.heat.load(Ordering::Relaxed) + Self::HEAT_PER_SEARCH + program.insts.len() / 8 + units;
        self.heat.store(heat, Ordering::Relaxed);
        if heat < Self::BASE_COST + Self::COST_PER_INSTRUCTION * program.insts.len() {
            return None;
        }
        self.native.get_or_init(|| Native::compile(program, wide, host.code_memory()?)).as_ref()
    }
}

impl Regex {
    pub const MAX_PATTERN_LENGTH: usize = 1 << 22;
    /// About the memory that parsing takes for each code unit of a pattern.
    pub const PARSER_BYTES_PER_UNIT: usize = 48;

    pub fn new(pattern: &[u16], flags: Flags) -> Result<Self, SyntaxError> {
        Self::interruptibly(pattern, flags, &|_| false)
    }

    /// Unicode sets can make even a short pattern slow to parse, and large. So this asks `should_stop` as it goes, and
    /// tells it about how many bytes the pattern needs so far.
    pub fn interruptibly(
        pattern: &[u16],
        flags: Flags,
        should_stop: &dyn Fn(usize) -> bool,
    ) -> Result<Self, SyntaxError> {
        let tree = syntax::parse(pattern, flags, should_stop)?;
        Ok(Self { summary: tree.summary(tree.root), tree, flags, engines: Default::default() })
    }

    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// The number of groups, counting the whole match as group 0.
    pub fn group_count(&self) -> usize {
        self.tree.group_count as usize
    }

    /// Roughly the memory that the pattern takes once its programs are built. It never changes.
    pub fn estimated_bytes(&self) -> usize {
        self.tree.estimated_bytes()
    }

    /// The names of groups, in order of first appearance.
    pub fn names(&self) -> &[GroupName] {
        &self.tree.names
    }

    /// The Latin-1 character that is the whole pattern, if there is one.
    #[inline]
    pub fn sole_byte(&self) -> Option<u8> {
        if let Node::Char(character) = self.tree[self.tree.root] { character.try_into().ok() } else { None }
    }

    /// What finds the matches in Latin-1 text, if the pattern is only a word and has been used on such text.
    #[inline]
    pub fn sole_word(&self) -> Option<&Finder<'static>> {
        match &**self.engines[0].get()?.as_ref().ok()? {
            Engine { scan: Scan::Prefix(finder), exact_length: Some(_), .. } => Some(finder),
            _ => None,
        }
    }

    /// Whether one look at the unit at `start` shows that [`Regex::search`] would find nothing. A lexer tries many patterns
    /// at each position, and most fail there.
    #[inline(always)]
    pub fn fails_at_once(&self, text: Text<'_>, start: usize, anchor: Anchor) -> bool {
        if anchor != Anchor::Here && !self.summary.starts_at_start {
            return false;
        }
        let (engine, unit) = match text {
            Text::Latin1(text) => (&self.engines[0], text.get(start).map(|&unit| u32::from(unit))),
            Text::Utf16(text) => (&self.engines[1], text.get(start).map(|&unit| u32::from(unit))),
        };
        matches!(engine.get(), Some(Ok(engine)) if !engine.first.admits(unit.map_or(Key::END, Key::of)))
    }

    /// Finds the first match from `start` on. The `g` and `y` flags are the caller's business.
    #[inline(always)]
    pub fn search<'s>(
        &self,
        text: Text<'_>,
        start: usize,
        anchor: Anchor,
        scratch: &'s mut Scratch,
        host: &mut dyn Host,
    ) -> Result<Option<Captures<'s>>, Abort> {
        let (fuel, burnt) = (scratch.fuel, scratch.burnt);
        let (found, length) = match text {
            Text::Latin1(text) => (self.search_units(text, start, anchor, scratch, host), text.len()),
            Text::Utf16(text) => (self.search_units(text, start, anchor, scratch, host), text.len()),
        };
        if scratch.burnt != burnt {
            let since_noted = scratch.burnt.wrapping_sub(burnt);
            host.note_effort(Effort {
                steps: (since_noted + fuel - scratch.fuel).max(0) as u64,
                steps_since_noted: since_noted as u64,
                start,
                end: if matches!(found, Ok(true)) { scratch.registers[1] as usize } else { length },
            });
        }
        scratch.trim_stack();
        Ok(found?.then(|| Captures::from_offsets(&scratch.registers[..2 * self.group_count()])))
    }

    #[inline]
    fn engine(&self, wide: bool, host: &mut dyn Host) -> Result<&Engine, Abort> {
        match self.engines[usize::from(wide)].get() {
            Some(engine) => engine.as_deref().map_err(|&abort| abort),
            None => self.build_engine(wide, host),
        }
    }

    /// An interruption is not remembered, so a later search starts over.
    #[cold]
    fn build_engine(&self, wide: bool, host: &mut dyn Host) -> Result<&Engine, Abort> {
        let engine = match Program::new(&self.tree, self.flags, wide, &mut || host.should_stop()) {
            Err(Abort::Interrupted) => return Err(Abort::Interrupted),
            Err(abort) => Err(abort),
            Ok(program) => {
                let scan = Scan::new(&self.tree, self.flags, &program, wide);
                Ok(Box::new(Engine {
                    exact_length: scan.exact_length(&program),
                    first: program.filters[0],
                    scan,
                    program,
                    #[cfg(feature = "jit")]
                    tier: Tier::default(),
                }))
            }
        };
        self.engines[usize::from(wide)].get_or_init(|| engine).as_deref().map_err(|&abort| abort)
    }

    /// The first and last positions at which a match could start, going by lengths and anchors.
    #[inline(always)]
    fn candidates<U: Unit>(&self, text: &[U], mut first: usize, anchor: Anchor) -> Option<(usize, usize)> {
        let summary = &self.summary;
        let pairs = U::WIDE && self.flags.is_unicode();
        if pairs && splits_pair(text, first) {
            first -= 1;
        }
        let mut last = text.len().checked_sub(summary.min as usize)?;
        if summary.starts_at_start {
            last = 0;
        } else if anchor == Anchor::Here {
            last = last.min(first);
        }
        if summary.ends_at_end {
            let longest = (summary.max as usize).saturating_mul(1 + usize::from(pairs));
            first = first.max(text.len().saturating_sub(longest));
        }
        (first <= last).then_some((first, last))
    }

    #[inline(never)]
    fn search_units<U: Unit>(
        &self,
        text: &[U],
        start: usize,
        anchor: Anchor,
        scratch: &mut Scratch,
        host: &mut dyn Host,
    ) -> Result<bool, Abort> {
        if text.len() > MAX_TEXT_LENGTH {
            return Err(Abort::TooLarge);
        }
        let Some((at, last)) = self.candidates(text, start, anchor) else { return Ok(false) };
        let engine = self.engine(U::WIDE, host)?;
        #[cfg(feature = "jit")]
        if let Some(Some(native)) = engine.tier.native.get()
            && (last - at < MIN_SCANNED_UNITS || matches!(engine.scan, Scan::First(_)))
        {
            return Ok(matches!(native.attempt(text, at, last, scratch, host)?, Attempt::Matched));
        }
        engine.scan_and_attempt(text, (at, last), scratch, host)
    }
}

impl Engine {
    /// A run of candidates can be long, and most of its positions fail at their first unit.
    #[inline(always)]
    fn interpret<U: Unit>(
        &self,
        text: &[U],
        at: usize,
        scratch: &mut Scratch,
        host: &mut dyn Host,
    ) -> Result<Attempt, Abort> {
        if !self.first.admits(Key::at(text, at)) {
            return Ok(Attempt::FailedThrough(at));
        }
        Matcher::new(&self.program, text, scratch, host).attempt(at)
    }

    #[inline(never)]
    fn scan_and_attempt<U: Unit>(
        &self,
        text: &[U],
        (mut at, last): (usize, usize),
        scratch: &mut Scratch,
        host: &mut dyn Host,
    ) -> Result<bool, Abort> {
        let Engine { program, scan, .. } = self;
        // The scan comes first: most searches end with it.
        let Some(mut run) = (if at < last { scan.find(text, at, last) } else { Some((at, at)) }) else {
            return Ok(false);
        };
        if let Some(length) = self.exact_length.filter(|_| at < last) {
            scratch.reset_registers(program.register_count, 1);
            scratch.registers[..2].copy_from_slice(&[run.0 as u32, (run.0 + length) as u32]);
            return Ok(true);
        }
        #[cfg(feature = "jit")]
        let native = self.tier.native(program, U::WIDE, text.len() - at, host);
        loop {
            at = run.0;
            #[cfg(feature = "jit")]
            let attempt = match native {
                // Machine code tests the first unit as fast as this scan does.
                Some(native) if matches!(scan, Scan::First(_)) => native.attempt(text, at, last, scratch, host)?,
                Some(native) => native.attempt(text, at, run.1, scratch, host)?,
                None => self.interpret(text, at, scratch, host)?,
            };
            #[cfg(not(feature = "jit"))]
            let attempt = self.interpret(text, at, scratch, host)?;
            run = match attempt {
                Attempt::Matched => return Ok(true),
                Attempt::FailedThrough(failed) if failed < run.1 => (failed + 1, run.1),
                Attempt::FailedThrough(failed) if failed >= last => return Ok(false),
                Attempt::FailedThrough(failed) => match scan.find(text, failed + 1, last) {
                    Some(run) => run,
                    None => return Ok(false),
                },
            };
        }
    }
}
