//! What is kept of a function between the pass that checks it and the pass that compiles it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::parser::Grammar;
use crate::scope::Access;
use crate::{ScopeChain, Source, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// A declaration or an expression.
    Normal,
    Arrow,
    Method,
    Getter,
    Setter,
    BaseConstructor,
    DerivedConstructor,
    /// The synthetic method that holds a class's instance fields, or its static fields and blocks.
    ClassInitializer,
}

impl FunctionKind {
    /// Whether it is the constructor of a class.
    pub(crate) fn is_constructor(self) -> bool {
        matches!(self, Self::BaseConstructor | Self::DerivedConstructor)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FunctionFlags: u16 {
        const STRICT = 1;
        const ASYNC = 1 << 1;
        const GENERATOR = 1 << 2;
        /// Its prologue has the directive `"never inline"`.
        const NEVER_INLINE = 1 << 3;
        /// Every parameter is a plain identifier.
        const SIMPLE_PARAMETERS = 1 << 4;
        /// It, or a function inside it, may call `eval` directly.
        const CONTAINS_EVAL = 1 << 5;
        /// It follows an opening parenthesis, so it will probably be called at once.
        const PARENTHESIZED = 1 << 6;
        /// It is a named function expression, which sees its own name.
        const BINDS_OWN_NAME = 1 << 7;
        /// It is the constructor of a class that does not spell one out.
        const DEFAULT_CONSTRUCTOR = 1 << 8;
        /// Its prologue has the directive `"never optimize"`, which implies [`Self::NEVER_INLINE`].
        const NEVER_OPTIMIZE = 1 << 9;
        /// It is part of the standard library. Its assignments to elements define them, and so call no setter.
        const BUILT_IN = 1 << 10;
        /// It is top-level code that uses one of the names which CommonJS provides.
        const USES_COMMON_JS = 1 << 11;
        /// It is top-level code that asks with `typeof` whether there is one, and so may run without.
        const PROBES_COMMON_JS = 1 << 12;
    }
}

/// What the first pass learned about a function.
pub struct FunctionRecord {
    /// The identifier after `function`. Every other name comes from the context, and is the consumer's to infer;
    /// but `export default function () {}` is named `default` here.
    pub name: Option<Text>,
    pub kind: FunctionKind,
    pub flags: FunctionFlags,
    /// The value of its `length` property.
    pub length: u32,
    /// How many records there are for it and for the functions inside it, at any depth.
    pub family: u32,
    pub(crate) start: u32,
    /// Where a second parse begins: past the name, the key and the modifiers.
    pub(crate) code_start: u32,
    /// The offset of the `)` after the parameters.
    pub(crate) parameters_end: u32,
    pub(crate) end: u32,
    /// The grammar in force at `code_start`.
    pub(crate) context: Grammar,
    pub(crate) uses_home_object: bool,
    pub(crate) free: Box<[FreeVariable]>,
    /// The functions directly inside, in the order that the parser meets their code.
    pub(crate) inner: Box<[Arc<FunctionRecord>]>,
    /// The steps of a class initializer, or a field for each parameter property of a constructor.
    pub(crate) members: Box<[Member]>,
}

/// A name that a function, or one inside it, uses without declaring.
pub(crate) struct FreeVariable {
    pub name: Text,
    /// The offset of its first use.
    pub position: u32,
    /// `Write` if any use assigns it.
    pub access: Access,
}

/// One step of a class initializer. Its code is scattered through the class, so each piece has a record of its own.
#[derive(Clone)]
pub(crate) enum Member {
    /// Installs the brand in the binding of this name.
    Brand(Text),
    Field {
        key: FieldKey,
        value: Option<Arc<FunctionRecord>>,
    },
    StaticBlock(Arc<FunctionRecord>),
}

impl Member {
    pub fn piece(&self) -> Option<&FunctionRecord> {
        match self {
            Member::Brand(_) => None,
            Member::Field { value, .. } => value.as_deref(),
            Member::StaticBlock(block) => Some(block),
        }
    }
}

#[derive(Clone)]
pub(crate) enum FieldKey {
    Named(Text),
    Private(Text),
    /// The name of the binding that holds the key.
    Computed(Text),
}

impl FunctionRecord {
    /// About what one record takes, with its lists.
    pub const BYTES: usize = 192;

    /// The record of a function that has no text of its own, in the class at `range`.
    pub(crate) fn synthetic(kind: FunctionKind, flags: FunctionFlags, range: Range<u32>, members: Vec<Member>) -> Self {
        let pieces = || members.iter().filter_map(Member::piece);
        let flags = flags | FunctionFlags::STRICT | FunctionFlags::SIMPLE_PARAMETERS;
        Self {
            name: None,
            kind,
            flags: pieces().fold(flags, |flags, piece| flags | (piece.flags & FunctionFlags::CONTAINS_EVAL)),
            length: 0,
            family: 1 + pieces().map(|piece| piece.family).sum::<u32>(),
            start: range.start,
            code_start: range.start,
            parameters_end: range.start,
            end: range.end,
            context: Grammar::STRICT,
            uses_home_object: pieces().any(|piece| piece.uses_home_object),
            free: Box::default(),
            inner: Box::default(),
            members: members.into(),
        }
    }
}

/// Frees inner records in a loop, since the last owner may have far less stack than the parser had.
impl Drop for FunctionRecord {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.inner).into_vec();
        while let Some(record) = orphans.pop() {
            if let Some(mut record) = Arc::into_inner(record) {
                orphans.extend(std::mem::take(&mut record.inner));
            }
        }
    }
}

impl fmt::Debug for FunctionRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, kind, flags, length, start, end, .. } = self;
        write!(f, "{kind:?} {name:?}/{length} at {start}..{end}, {flags:?}")
    }
}

/// All that [`parse_function`](crate::parse_function) needs. It is `Send + Sync` and cheap to clone.
#[derive(Clone, Debug)]
pub struct LazyFunction {
    pub source: Arc<Source>,
    pub record: Arc<FunctionRecord>,
    /// The text that `toString` shows: for a constructor, the whole class.
    pub range: Range<u32>,
    /// Its closures must be created with the environment that is current where the tree mentions it.
    pub outer: ScopeChain,
}

/// The surroundings of a direct eval. It is `Send + Sync` and cheap to clone.
#[derive(Clone, Debug)]
pub struct EvalContext {
    /// The eval code must run with the environment that is current at the call.
    pub outer: ScopeChain,
    pub(crate) context: Grammar,
}
