//! The compiled form of one function: its instructions, and the tables that their operands index.
//!
//! ```text
//! r0     r1 ..= parameter_count     .. local_count          .. register_count
//! this   parameters                 locals: start undefined  temporaries: written before they are read
//! ```
//!
//! Control flow is reducible and laid out in order. Loops nest properly, each is entered through its `LoopHeader`
//! alone, and every handler comes after its range. Every instruction is reachable.

use std::ops::Range;
use std::sync::Arc;

use surmise_syntax::{EvalContext, Source, Text};

use crate::{BranchSite, CallSite, DebugInfo, FunctionTemplate, Instr, Target};

/// Immutable, and free of heap pointers, so that runtimes can share it.
#[derive(Clone, Debug)]
pub struct FunctionBytecode {
    pub source: Arc<Source>,
    pub instrs: Box<[Instr]>,
    /// For each instruction, a byte offset into `source`.
    pub positions: Box<[u32]>,
    /// The same for each resume point of a coroutine, from the first on.
    pub suspension_positions: Box<[u32]>,
    /// Leaves out `this` and a rest parameter. A missing argument is undefined.
    pub parameter_count: u16,
    /// The registers below this that hold neither `this` nor an argument start as undefined.
    pub local_count: u16,
    pub register_count: u16,
    /// Whether some instruction reads the frame's own arguments, those beyond the parameters included.
    pub reads_arguments: bool,

    pub constants: Box<[Constant]>,
    /// Innermost first.
    pub handlers: Box<[Handler]>,
    /// In the order of their headers, so outermost first.
    pub loops: Box<[Loop]>,
    pub switch_tables: Box<[SwitchTable]>,
    pub functions: Box<[Arc<FunctionTemplate>]>,
    pub object_literals: Box<[ObjectLiteral]>,
    pub constant_arrays: Box<[ConstantArray]>,
    pub templates: Box<[TemplateStrings]>,
    pub regexps: Box<[RegExpLiteral]>,
    pub eval_contexts: Box<[EvalContext]>,
    /// For mapped arguments: the environment slot of each parameter, or `None` where a later one has the same name.
    pub parameter_map: Box<[Option<u32>]>,

    pub property_sites: Box<[PropertyName]>,
    pub global_sites: Box<[Text]>,
    pub call_sites: Box<[Callee]>,
    pub element_site_count: u32,
    pub branch_site_count: u32,
    pub allocation_site_count: u32,

    /// Present if the source is for a debugger.
    pub debug: Option<Arc<DebugInfo>>,
}

impl FunctionBytecode {
    /// The outermost loop around an instruction.
    pub fn outermost_loop(&self, index: u32) -> Option<Loop> {
        self.loops.iter().copied().find(|each| each.contains(index))
    }

    /// The `Catch` that an exception thrown by the instruction at `index` goes to.
    pub fn handler_at(&self, index: u32) -> Option<Target> {
        // Handlers are listed as they end. Any that has the index is the first to end after it, or lies around that one.
        let first = self.handlers.get(self.handlers.partition_point(|handler| handler.end <= index));
        let mut outward = std::iter::successors(first, |handler| Some(&self.handlers[handler.outer? as usize]));
        outward.find(|handler| handler.start <= index).map(|handler| handler.target)
    }

    /// Calls `visit` with each instruction that can follow the one at `index`, exceptions aside. It may repeat one.
    pub fn for_each_successor(&self, index: u32, visit: impl FnMut(Target)) {
        let instr = &self.instrs[index as usize];
        let next = instr.falls_through().then_some(Target(index + 1));
        next.into_iter().chain(jump_targets(instr, &self.switch_tables)).for_each(visit);
    }

    /// The source text of what a call site calls, to put in "… is not a function".
    pub fn callee_text(&self, site: CallSite) -> Text {
        const LONGEST: u32 = 80;
        let range = self.call_sites[site.index()].range.clone();
        if range.is_empty() || range.end - range.start > LONGEST {
            return Text::from("(intermediate value)");
        }
        let text = self.source.slice(range).to_string();
        Text::from(text.lines().map(str::trim).collect::<String>().as_str())
    }
}

pub(crate) fn jump_targets(instr: &Instr, tables: &[SwitchTable]) -> impl Iterator<Item = Target> {
    let cases: &[Target] = if let Instr::Switch { table, .. } = instr { &tables[table.index()].targets } else { &[] };
    cases.iter().copied().chain(instr.target())
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// May be an integer. A NaN is canonical.
    Number(f64),
    String(Text),
    /// Digits, in the radix that follows. Converting many takes long, so that is left to code that can be interrupted.
    BigInt(Box<str>, u8),
}

/// The elements of an array literal. Tables of data have many, so the usual ones take a word each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConstantArray {
    pub elements: Vec<Literal>,
    pub others: Vec<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Int(i32),
    Null,
    Boolean(bool),
    /// An index into [`ConstantArray::others`].
    Other(u32),
}

/// An exception from the instructions `start..end` goes to `target`, with the registers as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: Target,
    /// The position of the innermost handler whose range is around this one's.
    pub outer: Option<u32>,
}

/// The indices of a loop's `LoopHeader` and its `LoopBack`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub header: u32,
    pub back: u32,
}

impl Loop {
    pub fn contains(self, index: u32) -> bool {
        (self.header..=self.back).contains(&index)
    }
}

/// The value `first_case + i` goes to `targets[i]`, and is counted at the site `first_site + i`.
/// A gap among the cases targets the instruction after the `Switch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchTable {
    pub first_case: i32,
    pub targets: Box<[Target]>,
    pub first_site: BranchSite,
}

impl SwitchTable {
    /// The index into `targets` for a value, or `None` to fall through.
    #[inline]
    pub fn case(&self, value: i32) -> Option<usize> {
        let case = value.wrapping_sub(self.first_case) as u32 as usize;
        (case < self.targets.len()).then_some(case)
    }

    /// The site of a case, or of the fallthrough.
    #[inline]
    pub fn site(&self, case: Option<usize>) -> BranchSite {
        BranchSite(self.first_site.0 + case.unwrap_or(self.targets.len()) as u32)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TemplateStrings {
    /// `None` stands for undefined.
    pub cooked: Box<[Option<Text>]>,
    pub raw: Box<[Text]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegExpLiteral {
    pub pattern: Text,
    pub flags: Text,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PropertyName {
    /// Never an array index, but it may be another number to a typed array, as `Infinity` is.
    String(Text),
    Symbol(WellKnownSymbol),
}

impl From<&Text> for PropertyName {
    fn from(text: &Text) -> Self {
        Self::String(text.clone())
    }
}

impl From<&str> for PropertyName {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<WellKnownSymbol> for PropertyName {
    fn from(symbol: WellKnownSymbol) -> Self {
        Self::Symbol(symbol)
    }
}

/// The well-known symbols that syntax looks up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WellKnownSymbol {
    Iterator,
    AsyncIterator,
    HasInstance,
    Dispose,
    AsyncDispose,
}

/// What to say about a call site whose callee turns out not to be callable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callee {
    /// See [`FunctionBytecode::callee_text`].
    pub range: Range<u32>,
    /// The site calls the iterator method of that text, so the complaint is that it "is not iterable".
    pub is_iteration: bool,
}

#[derive(Clone, Debug)]
pub struct ObjectLiteral {
    /// Those that the object is made with: distinct, and never array indices.
    pub keys: Box<[Text]>,
    /// About how many properties it has by the literal's end.
    pub capacity: usize,
}
