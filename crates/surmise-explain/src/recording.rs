//! The input: what was seen of one run. Times are in microseconds.

use std::sync::Arc;

use surmise_remarks::{Position, Remark};

#[derive(Default)]
pub struct Recording {
    pub functions: Vec<Function>,
    /// The call tree. A parent comes before its children.
    pub nodes: Vec<Node>,
    pub samples: Vec<Sample>,
    /// Each with the time on the samples' clock at which it was made.
    pub remarks: Vec<(u64, Remark)>,
    pub megamorphic_accesses: Vec<PropertyAccess>,
    pub array_loads: Vec<ArrayLoad>,
    /// Names and texts.
    pub sources: Vec<(Arc<str>, String)>,
    /// Listings of compiled code, whose first line ends with the function's position in parentheses.
    pub dumps: Vec<String>,
    /// The compilers' time on other threads.
    pub background_compiler_time: u64,
    pub has_optimizer: bool,
}

/// A stretch of source between two pairs of a line and a column, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span(pub (u32, u32), pub (u32, u32));

impl Span {
    pub fn contains(self, position: &Position) -> bool {
        (self.0..=self.1).contains(&(position.line, position.column))
    }
}

pub struct Function {
    /// It holds the function's name too.
    pub start: Position,
    pub span: Span,
    pub loops: Vec<Span>,
    /// Optimized code does not count its calls.
    pub unoptimized_calls: u32,
    /// Lists the bytecode. Few functions are ever asked.
    pub bytecode: Box<dyn Fn() -> String + Send + Sync>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    Interpreter,
    Baseline,
    Optimizer,
}

impl Tier {
    pub const NAMES: [&str; 3] = ["interpreter", "baseline", "optimizer"];
}

pub struct Frame {
    /// An index into [`Recording::functions`].
    pub function: usize,
    pub position: Position,
    pub tier: Tier,
}

pub struct Node {
    pub parent: Option<usize>,
    pub frame: Frame,
}

/// The time since the sample before.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// `None` if no script was running.
    pub node: Option<usize>,
    pub running: u64,
    pub collecting: u64,
    pub compiling: u64,
}

pub struct Shape {
    pub description: String,
    /// Equal for the same prototype, and zero for none.
    pub prototype: u64,
    pub prototype_origin: Option<Position>,
    /// Where the object left the shared shapes, if it is a dictionary.
    pub dictionary_origin: Option<Position>,
    /// In order, each with the place that first added it after those before it.
    pub properties: Vec<(String, Option<Position>)>,
}

/// A named access that has seen more shapes than its cache holds.
pub struct PropertyAccess {
    pub position: Position,
    pub key: String,
    /// Those that the cache does hold.
    pub shapes: Vec<Arc<Shape>>,
}

/// An indexed load from arrays.
pub struct ArrayLoad {
    pub position: Position,
    /// Elements kinds, as `transition` remarks name them.
    pub kinds: Vec<&'static str>,
    /// Whether its result goes into floating-point arithmetic.
    pub feeds_doubles: bool,
}
