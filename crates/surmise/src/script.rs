//! Source text compiled without a runtime. Bytecode holds no heap pointer, so any number of runtimes share it.

use std::fmt;
use std::sync::Arc;

use surmise_vm::bytecode::{self, FunctionTemplate, Options, Source, Watch};

use crate::{Error, Result};

/// What source text is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// ECMAScript.
    JavaScript,
    /// Types are skipped, not checked. Enums, namespaces and parameter properties run as `tsc` would compile them.
    TypeScript,
}

impl Language {
    /// TypeScript for a name that ends in `.ts`, `.mts`, `.cts` or `.tsx`, and JavaScript for any other.
    pub fn of(name: &str) -> Language {
        match bytecode::Language::of(name) {
            bytecode::Language::JavaScript => Language::JavaScript,
            bytecode::Language::TypeScript => Language::TypeScript,
        }
    }

    pub(crate) fn source(self, name: &str, text: &str) -> Arc<Source> {
        let language = match self {
            Language::JavaScript => bytecode::Language::JavaScript,
            Language::TypeScript => bytecode::Language::TypeScript,
        };
        Source::in_language(name, text, language)
    }
}

/// A classic script, compiled once to run in any runtime on any thread. Clones share the bytecode.
///
/// ```
/// # use surmise::{Runtime, Script};
/// let script = Script::new("answer.js", "6 * 7")?;
/// for _ in 0..2 {
///     assert_eq!(Runtime::new().run::<i32>(&script)?, 42);
/// }
/// # Ok::<(), surmise::Error>(())
/// ```
#[derive(Clone)]
pub struct Script(pub(crate) Arc<FunctionTemplate>);

impl Script {
    /// Compiles `source`. Errors, stack traces and remarks call it `name`, which also [gives its language](Language::of).
    pub fn new(name: &str, source: &str) -> Result<Script> {
        Script::in_language(name, source, Language::of(name))
    }

    /// As [`Script::new`], whatever the name ends in.
    ///
    /// ```
    /// # use surmise::{Language, Runtime, Script};
    /// let script = Script::in_language("rule 7", "enum Size { S, M, L }; Size.L as number", Language::TypeScript)?;
    /// assert_eq!(Runtime::new().run::<i32>(&script)?, 2);
    /// # Ok::<(), surmise::Error>(())
    /// ```
    pub fn in_language(name: &str, source: &str, language: Language) -> Result<Script> {
        Script::compile(language.source(name, source), parser_options())
    }

    /// Compiles `source` as if it began with `"use strict"`.
    pub fn strict(name: &str, source: &str) -> Result<Script> {
        Script::compile(Language::of(name).source(name, source), Options { strict: true, ..parser_options() })
    }

    fn compile(source: Arc<Source>, options: Options) -> Result<Script> {
        bytecode::compile_script(&source, &options).map(Script).map_err(|error| Error::syntax(error, &source))
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Script").field(&self.0.source.name()).finish()
    }
}

/// With no runtime there is no limit but the system's.
struct AddressSpace;

impl Watch for AddressSpace {
    fn allows(&self, bytes: usize) -> bool {
        surmise_heap::address_room().is_none_or(|room| bytes < room)
    }
}

/// Lets the parser use what is left of this thread's stack.
pub(crate) fn parser_options() -> Options<'static> {
    const MARGIN: usize = 64 * 1024;
    const ASSUMED_STACK: usize = 192 * 1024;
    const MAX_STACK: usize = 4 << 20;
    let marker = 0u8;
    let here = &raw const marker as usize;
    let low = surmise_heap::stack_bounds().filter(|&(low, high)| (low..high).contains(&here)).map(|(low, _)| low);
    let stack_limit = low.unwrap_or(here.saturating_sub(ASSUMED_STACK)).max(here.saturating_sub(MAX_STACK)) + MARGIN;
    Options {
        stack_limit,
        validate_regexp: Some(surmise_builtins::LIBRARY.validate_regexp),
        strict: false,
        watch: Some(&AddressSpace),
    }
}
