//! A recursive-descent parser that reports early errors and drives scope analysis as it goes.
//!
//! One `Parser` covers one function. An inner function gets a parser of its own over a scratch arena, which is reset
//! as soon as the function's record is made; or, when an earlier pass made that record, the function is stepped over.
//!
//! Two constructs cannot be told from an expression until they end. An assignment pattern is converted from the
//! literal that was read in its place. An arrow's parameters are read again from their start, now inside the arrow's
//! own scope, so every rule about parameters is written once.

mod arrow;
mod class;
mod declaration;
mod expression;
mod function;
mod literal;
mod module;
mod pattern;
mod statement;
mod typescript;
mod unit;

use std::sync::Arc;

use bumpalo::collections::Vec as ArenaVec;
pub use unit::{
    parse_async_script, parse_common_js, parse_dynamic_function, parse_eval, parse_function, parse_module, parse_script,
};

use crate::lexer::{Lexer, Problem, Tok, Token};
use crate::scope::Builder;
use crate::{Arena, Error, ErrorKind, FunctionFlags, FunctionRecord, Name, RegExpValidator, ScopeChain, Watch};

type Parsed<T> = Result<T, Box<Error>>;

/// The bytes of source between two questions to the [`Watch`].
const WATCH_INTERVAL: u32 = 1 << 15;

bitflags::bitflags! {
    /// What the grammar allows at some point.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Grammar: u16 {
        const STRICT = 1;
        const MODULE = 1 << 1;
        /// `yield` is an operator.
        const YIELD = 1 << 2;
        /// `await` is an operator.
        const AWAIT = 1 << 3;
        /// `await` is neither an operator nor an identifier.
        const STATIC_BLOCK = 1 << 4;
        /// `yield` and `await` expressions are errors.
        const PARAMETERS = 1 << 5;
        /// `in` ends the expression.
        const NO_IN = 1 << 6;
        const NO_ARGUMENTS = 1 << 7;
        const NEW_TARGET = 1 << 8;
        const SUPER_PROPERTY = 1 << 9;
        const SUPER_CALL = 1 << 10;
        const RETURN = 1 << 11;
        const BREAK = 1 << 12;
        const CONTINUE = 1 << 13;
        /// A `:` must follow the expression, so one inside it may not start an arrow's return type.
        const BEFORE_COLON = 1 << 14;

        /// What any brackets lift.
        const UNBRACKETED = Self::NO_IN.bits() | Self::BEFORE_COLON.bits();
        /// What an arrow or a direct eval takes from the code around it.
        const LEXICAL = Self::STRICT.bits() | Self::NO_ARGUMENTS.bits() | Self::NEW_TARGET.bits()
            | Self::SUPER_PROPERTY.bits() | Self::SUPER_CALL.bits();
    }
}

/// What all the parsers of one unit have in common.
struct Shared {
    outer: ScopeChain,
    is_typescript: bool,
    validate_regexp: Option<RegExpValidator>,
    spare_arenas: Vec<Arena>,
    /// The unit is a function that an earlier pass has checked.
    is_second_pass: bool,
    is_common_js: bool,
    /// By the start of an expression that was costly to tell from an arrow: whether it is one.
    is_arrow: foldhash::HashMap<u32, bool>,
    /// By the start of their code: the functions in a reading that was taken back.
    checked: foldhash::HashMap<u32, Arc<FunctionRecord>>,
    typescript: typescript::Findings,
    /// See [`Unit::flags`](crate::Unit::flags).
    flags: FunctionFlags,
    /// The offset from which the watch is due to be asked.
    next_watch: u32,
    record_count: usize,
}

struct Label {
    name: Name,
    /// Where the statement after its run of labels starts.
    body_start: u32,
    is_loop: bool,
}

struct Parser<'a, 's> {
    arena: &'a Arena,
    lexer: Lexer<'s>,
    scopes: &'s mut Builder,
    shared: &'s mut Shared,
    stack_limit: usize,
    watch: Option<&'s dyn Watch>,
    /// The size of the trees of the functions around this one.
    outer_bytes: usize,
    context: Grammar,
    labels: Vec<Label>,
    /// The inner functions still ahead, when an earlier pass recorded them.
    recorded: &'s [Arc<FunctionRecord>],
    /// An error in an object literal that is forgiven if the literal turns out to be a pattern.
    cover_error: Option<(u32, &'static str)>,
    /// The start of the token after the latest grouping parenthesis.
    after_parenthesis: u32,
    duplicate_parameter: Option<u32>,
    /// A pattern had a default or a computed key.
    saw_pattern_expression: bool,
    saw_await: bool,
    saw_super_call: bool,
    /// A copy of the shared flag, since every few tokens ask for it.
    is_typescript: bool,
    /// The start and the end of the latest parentheses that a `:` follows and that could hold parameters.
    possible_parameters: Option<(u32, u32)>,
    /// The parameters of this constructor that TypeScript makes properties of.
    parameter_properties: Vec<Name>,
    /// Those of the file or the namespace that is being read.
    aliases: Vec<typescript::Alias<'a>>,
}

/// An address near the top of the native stack.
#[inline(always)]
fn stack_position() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

#[cold]
fn fail<T>(position: u32, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Error::syntax(message, position)))
}

impl From<Problem> for Box<Error> {
    #[cold]
    fn from(problem: Problem) -> Self {
        Box::new(Error::syntax(problem.message, problem.position as u32))
    }
}

impl<'a, 's> Parser<'a, 's> {
    fn new(
        arena: &'a Arena,
        lexer: Lexer<'s>,
        scopes: &'s mut Builder,
        shared: &'s mut Shared,
        stack_limit: usize,
        watch: Option<&'s dyn Watch>,
        context: Grammar,
    ) -> Self {
        Self {
            arena,
            lexer,
            scopes,
            is_typescript: shared.is_typescript,
            shared,
            stack_limit,
            watch,
            outer_bytes: 0,
            context,
            labels: Vec::new(),
            recorded: &[],
            cover_error: None,
            after_parenthesis: u32::MAX,
            duplicate_parameter: None,
            saw_pattern_expression: false,
            saw_await: false,
            saw_super_call: false,
            possible_parameters: None,
            parameter_properties: Vec::new(),
            aliases: Vec::new(),
        }
    }

    #[inline(always)]
    fn alloc<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn list<T>(&self) -> ArenaVec<'a, T> {
        ArenaVec::new_in(self.arena)
    }

    #[inline(always)]
    fn token(&self) -> &Token {
        &self.lexer.token
    }

    #[inline(always)]
    fn kind(&self) -> Tok {
        self.lexer.token.kind
    }

    #[inline(always)]
    fn start(&self) -> u32 {
        self.lexer.token.start
    }

    #[inline(always)]
    fn at(&self, kind: Tok) -> bool {
        self.kind() == kind
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.lexer.advance();
    }

    #[inline(always)]
    fn eat(&mut self, kind: Tok) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    fn eat_word(&mut self, word: Name) -> bool {
        self.token().is(word) && self.eat(Tok::Identifier)
    }

    #[inline(always)]
    fn expect(&mut self, kind: Tok) -> Parsed<()> {
        if self.eat(kind) { self.check_watch() } else { self.unexpected() }
    }

    fn expect_word(&mut self, word: Name) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.unexpected() }
    }

    /// Consumes the comma after an item of a list, which may be missing before `close`.
    #[inline(always)]
    fn separator(&mut self, close: Tok) -> Parsed<()> {
        if self.at(close) { Ok(()) } else { self.expect(Tok::Comma) }
    }

    fn at_statement_end(&self) -> bool {
        matches!(self.kind(), Tok::Semicolon | Tok::CloseBrace | Tok::End) || self.token().after_newline
    }

    fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(Tok::Semicolon) || self.at_statement_end() { Ok(()) } else { self.unexpected() }
    }

    /// The next token, if it is on the same line.
    fn peek_on_line(&mut self) -> Option<Token> {
        Some(self.lexer.peek(1)).filter(|token| !token.after_newline)
    }

    fn at_async_function(&mut self) -> bool {
        self.token().is(Name::ASYNC) && self.peek_on_line().is_some_and(|next| next.kind == Tok::Function)
    }

    fn is_strict(&self) -> bool {
        self.context.contains(Grammar::STRICT)
    }

    #[inline(always)]
    fn in_context<T>(&mut self, context: Grammar, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = parse(self);
        self.context = outer;
        result
    }

    /// Parses something between brackets, where `in` is an operator again.
    #[inline(always)]
    fn allowing_in<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.in_context(self.context - Grammar::UNBRACKETED, parse)
    }

    /// Parses the middle of a conditional, or the test of a `case`.
    #[inline(always)]
    fn before_colon<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let mut context = self.context - Grammar::NO_IN;
        context.set(Grammar::BEFORE_COLON, self.is_typescript);
        self.in_context(context, parse)
    }

    #[inline(always)]
    fn check_stack(&mut self) -> Parsed<()> {
        if stack_position() < self.stack_limit { self.too_deep() } else { self.check_watch() }
    }

    #[inline(always)]
    fn check_watch(&mut self) -> Parsed<()> {
        if self.start() < self.shared.next_watch { Ok(()) } else { self.ask_watch() }
    }

    #[cold]
    #[inline(never)]
    fn ask_watch(&mut self) -> Parsed<()> {
        /// Resolving the names and generating bytecode take this much more than the tree does.
        const GROWTH: usize = 3;
        let tree = self.outer_bytes + self.arena.allocated_bytes() + self.scopes.table_bytes();
        let bytes = tree * GROWTH + self.shared.record_count * FunctionRecord::BYTES;
        if self.watch.is_some_and(|watch| !watch.allows(bytes)) {
            return Err(Box::new(Error::stopped(self.start())));
        }
        self.shared.next_watch = self.start() + WATCH_INTERVAL;
        Ok(())
    }

    #[cold]
    fn too_deep(&self) -> Parsed<()> {
        let message = "Maximum call stack size exceeded".into();
        Err(Box::new(Error { kind: ErrorKind::Range, message, position: self.start() }))
    }

    #[cold]
    fn unexpected<T>(&self) -> Parsed<T> {
        Err(self.unexpected_token())
    }

    #[inline(never)]
    fn unexpected_token(&self) -> Box<Error> {
        let token = self.token();
        let text = String::from_utf8_lossy(self.lexer.token_text());
        let message = match token.kind {
            Tok::Invalid => return self.lexer.problem.into(),
            Tok::End => "Unexpected end of input".into(),
            Tok::Number | Tok::BigInt => "Unexpected number".into(),
            Tok::String => "Unexpected string".into(),
            Tok::Backtick => "Unexpected template string".into(),
            Tok::EscapedKeyword => "Keyword must not contain escaped characters".into(),
            Tok::Enum => "Unexpected reserved word".into(),
            Tok::Identifier if self.is_strict() && token.name.is_reserved_in_strict_code() => {
                "Unexpected strict mode reserved word".into()
            }
            Tok::Identifier | Tok::PrivateName => format!("Unexpected identifier '{text}'"),
            _ => format!("Unexpected token '{text}'"),
        };
        Box::new(Error::syntax(message, token.start))
    }

    /// Fails with `message`, unless the token is malformed and so has a better one.
    #[cold]
    fn fail_here<T>(&self, message: &str) -> Parsed<T> {
        if self.at(Tok::Invalid) { self.unexpected() } else { fail(self.start(), message) }
    }

    /// Consumes an identifier that is not reserved here.
    #[inline]
    fn identifier(&mut self) -> Parsed<Name> {
        let Token { kind: Tok::Identifier, name, start, .. } = *self.token() else { return self.unexpected() };
        if name.is_restricted() {
            self.check_identifier(name, start)?;
        }
        self.advance();
        Ok(name)
    }

    fn check_identifier(&self, name: Name, position: u32) -> Parsed<()> {
        match name {
            Name::AWAIT if self.context.intersects(Grammar::AWAIT | Grammar::MODULE | Grammar::STATIC_BLOCK) => {
                fail(position, "Unexpected reserved word")
            }
            _ if self.is_strict() && name.is_reserved_in_strict_code() => {
                fail(position, "Unexpected strict mode reserved word")
            }
            Name::YIELD if self.context.contains(Grammar::YIELD) => fail(position, "Unexpected identifier 'yield'"),
            _ => Ok(()),
        }
    }

    /// Checks a name that is being declared or assigned.
    fn check_target_name(&self, name: Name, position: u32) -> Parsed<()> {
        if name.is_eval_or_arguments() && self.is_strict() {
            return fail(position, "Unexpected eval or arguments in strict mode");
        }
        Ok(())
    }

    fn binding_identifier(&mut self) -> Parsed<Name> {
        let position = self.start();
        let name = self.identifier()?;
        self.check_target_name(name, position)?;
        self.check_watch().map(|()| name)
    }

    /// Consumes any word, keywords included.
    #[inline]
    fn word(&mut self) -> Parsed<Name> {
        let Token { is_word: true, name, .. } = *self.token() else { return self.unexpected() };
        self.advance();
        self.check_watch().map(|()| name)
    }
}
