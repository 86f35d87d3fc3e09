//! What is kept of a function between the pass that checks it and the pass that compiles it.

use std::ops::Range;
use std::sync::Arc;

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
    }
}

/// What the first pass learned about a function.
#[derive(Debug)]
pub struct FunctionRecord {
    /// The identifier after `function`. Every other name comes from the context, and is the consumer's to infer;
    /// but `export default function () {}` is named `default` here.
    pub name: Option<Text>,
    pub kind: FunctionKind,
    pub flags: FunctionFlags,
    /// The value of its `length` property.
    pub length: u32,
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
}
