//! TypeScript. Types are checked against their grammar and leave nothing in the tree, so every position stays that
//! of the author's text.
//!
//! Reading a type touches nothing but the lexer. So the parser may try to read one and go back, and both passes over a
//! function come to the same decisions.

mod class;
mod declaration;
mod expression;
mod module;
mod namespace;
mod types;

pub use expression::Opening;
use foldhash::HashMap;
pub use module::Deferred;
pub use namespace::Alias;

use super::{Parsed, Parser};
use crate::ast::BinaryOp;
use crate::lexer::Tok;
use crate::{Error, ErrorKind, Name, ScopeId};

/// What the parsers of a TypeScript unit have found out so far.
#[derive(Default)]
pub struct Findings {
    /// By the offset of a `<` that has been tried as the start of type arguments: where they end, if they are any.
    type_arguments: HashMap<u32, Option<u32>>,
    /// How many lists of type arguments are being tried, one inside the other.
    tentative_depth: u32,
    /// The list that is being tried nests too deeply.
    gave_up: bool,
    /// What has been declared outside functions without making a variable.
    erased: HashMap<(ScopeId, Name), Erased>,
    /// The offset of the latest `<` that started an expression.
    latest_tag: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Erased {
    Type,
    /// A value that is made elsewhere.
    Ambient,
}

impl Findings {
    /// An element reads as a type assertion, and so fails somewhere further on, with a message that would mislead.
    pub fn explain(&self, error: Error, text: &[u8]) -> Error {
        match self.latest_tag {
            _ if error.kind != ErrorKind::Syntax => error,
            Some(start) if is_element(&text[start as usize + 1..]) => {
                Error::syntax("JSX is not supported: compile it to JavaScript first", start)
            }
            _ if text.get(error.position as usize) == Some(&b'@') => {
                Error::syntax("Decorators are not supported: compile them to JavaScript first", error.position)
            }
            _ => error,
        }
    }
}

/// Whether the text after a `<` is a tag that closes itself, or that a later one closes.
fn is_element(text: &[u8]) -> bool {
    let length = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"$_.-".contains(&byte)).count();
    let closing_tag = [b"</", &text[..length], b">"].concat();
    let before_next_tag = &text[..memchr::memchr(b'<', text).unwrap_or(text.len())];
    memchr::memmem::find(before_next_tag, b"/>").is_some() || memchr::memmem::find(text, &closing_tag).is_some()
}

impl<'s> Parser<'_, 's> {
    /// Reads something that touches only the lexer, or goes back if it is not there.
    fn attempt(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<bool> {
        let cursor = self.lexer.cursor();
        match parse(self) {
            Ok(()) => Ok(true),
            Err(error) if error.kind == ErrorKind::Syntax => {
                self.lexer.restore(cursor);
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    fn require(&self, condition: bool) -> Parsed<()> {
        if condition { Ok(()) } else { self.unexpected() }
    }

    /// The text of the token if it is an identifier. TypeScript's keywords are all identifiers to the lexer.
    fn keyword(&self) -> &'s [u8] {
        if self.at(Tok::Identifier) { self.lexer.token_text() } else { b"" }
    }

    fn eat_keyword(&mut self, keyword: &[u8]) -> bool {
        self.keyword() == keyword && self.eat(Tok::Identifier)
    }

    /// Whether type parameters or arguments may start here. They may start with a `<` of their own, as in `f<<T>() => T>`.
    #[inline]
    pub fn at_angle(&self) -> bool {
        self.is_typescript && matches!(self.kind(), Tok::Binary(BinaryOp::Less | BinaryOp::Shl))
    }

    /// Consumes one `<` or `>`, which may be the start of a longer token.
    fn expect_angle(&mut self, angle: u8) -> Parsed<()> {
        self.require(self.lexer.token_text().first() == Some(&angle))?;
        self.lexer.seek(self.start() + 1);
        self.check_watch()
    }

    fn note_erased(&mut self, name: Name, kind: Erased) {
        if !self.lexer.discarding {
            let noted = self.shared.typescript.erased.entry((self.scopes.current(), name)).or_insert(kind);
            *noted = kind.max(*noted);
        }
    }

    /// What the name stands for here, if it is declared but has no variable so far.
    fn erasure(&self, name: Name) -> Option<Erased> {
        let erased = self.scopes.open_scopes().find_map(|scope| self.shared.typescript.erased.get(&(scope, name)));
        erased.copied().filter(|_| !self.scopes.is_declared(name))
    }

    fn is_type(&self, name: Name) -> bool {
        self.erasure(name) == Some(Erased::Type)
    }
}
