//! The statements that TypeScript adds, and above all those that leave nothing to run.

use super::super::{Parsed, Parser};
use super::Erased;
use crate::Name;
use crate::ast::{BinaryOp, StmtKind};
use crate::lexer::Tok;

pub struct Declared<'a> {
    pub statement: StmtKind<'a>,
    /// The variable that it declares, or adds to.
    pub variable: Option<Name>,
}

impl Declared<'_> {
    pub const NOTHING: Self = Declared { statement: StmtKind::Empty, variable: None };
}

/// Who sees a declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Local,
    ModuleExport,
    /// It is a property of the namespace that it stands in.
    Member,
}

impl<'a> Parser<'a, '_> {
    /// Parses a statement that JavaScript lacks, if one starts here.
    #[inline(never)]
    pub fn typescript_statement(&mut self) -> Parsed<Option<StmtKind<'a>>> {
        if self.at(Tok::Export) && self.at_common_js_top() {
            return self.common_js_export().map(Some);
        }
        Ok(self.typescript_declaration(Reach::Local)?.map(|declared| declared.statement))
    }

    /// Parses a declaration that JavaScript lacks, if one starts here. Of an abstract class it takes only `abstract`.
    pub(super) fn typescript_declaration(&mut self, reach: Reach) -> Parsed<Option<Declared<'a>>> {
        if self.at_enum() {
            return self.enumeration(reach).map(Some);
        }
        if self.at_namespace() {
            self.advance();
            return self.namespace(reach).map(Some);
        }
        if self.at(Tok::Import) {
            return self.import_in_statement(reach);
        }
        if self.keyword() == b"declare" && self.peek_on_line().is_some_and(|next| next.is_word) {
            let cursor = self.lexer.cursor();
            self.advance();
            if self.eat_ambient_declaration()? {
                return Ok(Some(Declared::NOTHING));
            }
            self.lexer.restore(cursor);
        }
        self.eat_abstract();
        Ok((self.eat_type_declaration()? || self.eat_overload()?).then_some(Declared::NOTHING))
    }

    pub(super) fn eat_abstract(&mut self) {
        if self.keyword() == b"abstract" && self.peek_on_line().is_some_and(|next| next.kind == Tok::Class) {
            self.advance();
        }
    }

    fn at_enum(&mut self) -> bool {
        self.at(Tok::Enum) || (self.at(Tok::Const) && self.lexer.peek(1).kind == Tok::Enum)
    }

    fn is_before_name(&mut self) -> bool {
        self.peek_on_line().is_some_and(|next| next.kind == Tok::Identifier)
    }

    fn at_namespace(&mut self) -> bool {
        matches!(self.keyword(), b"namespace" | b"module")
            && self.is_before_name()
            && matches!(self.lexer.peek(2).kind, Tok::OpenBrace | Tok::Dot)
    }

    fn ambient_name(&mut self) -> Parsed<()> {
        self.note_erased(self.token().name, Erased::Ambient);
        self.expect(Tok::Identifier)
    }

    /// Parses an interface or a type alias, if one starts here.
    pub(super) fn eat_type_declaration(&mut self) -> Parsed<bool> {
        let is_interface = self.token().is(Name::INTERFACE) && self.is_before_name();
        let is_alias = self.keyword() == b"type"
            && self.is_before_name()
            && matches!(self.lexer.peek(2).kind, Tok::Assign | Tok::Binary(BinaryOp::Less));
        if !is_interface && !is_alias {
            return Ok(false);
        }
        self.advance();
        self.note_erased(self.token().name, Erased::Type);
        self.advance();
        self.type_parameters()?;
        if is_alias {
            self.expect(Tok::Assign)?;
            self.ty()?;
            self.semicolon()?;
        } else {
            if self.at(Tok::Extends) {
                self.type_list()?;
            }
            self.object_type()?;
        }
        Ok(true)
    }

    /// Parses a function declaration that has no body, if one starts here.
    pub(super) fn eat_overload(&mut self) -> Parsed<bool> {
        if !self.at(Tok::Function) && !self.at_async_function() {
            return Ok(false);
        }
        let cursor = self.lexer.cursor();
        self.function_keywords()?;
        self.eat(Tok::Identifier);
        let found = self.eat_bodiless_signature()?;
        if !found {
            self.lexer.restore(cursor);
        }
        Ok(found)
    }

    pub(super) fn eat_bodiless_signature(&mut self) -> Parsed<bool> {
        self.attempt(|parser| {
            parser.signature()?;
            parser.require(!parser.at(Tok::OpenBrace))?;
            parser.semicolon()
        })
    }

    /// Parses what follows `declare`. Gives false if that word was a name after all.
    fn eat_ambient_declaration(&mut self) -> Parsed<bool> {
        self.eat_abstract();
        if self.at_enum() {
            self.eat(Tok::Const);
            self.advance();
            self.ambient_name()?;
        } else if self.eat(Tok::Class) {
            self.ambient_name()?;
            self.type_parameters()?;
            if self.at(Tok::Extends) {
                self.type_list()?;
            }
            self.heritage_types()?;
        } else if self.at_namespace() {
            self.advance();
            self.ambient_name()?;
            while self.eat(Tok::Dot) {
                self.word()?;
            }
        } else if self.eat_keyword(b"module") {
            self.expect(Tok::String)?;
            if !self.at(Tok::OpenBrace) {
                return self.semicolon().map(|()| true);
            }
        } else if self.at_declaration(false).is_some() {
            return self.ambient_variables().map(|()| true);
        } else if self.at(Tok::Function) || self.at_async_function() {
            self.function_keywords()?;
            self.ambient_name()?;
            self.signature()?;
            return self.semicolon().map(|()| true);
        } else if !self.eat_keyword(b"global") {
            return self.eat_type_declaration();
        }
        self.skip_braces().map(|()| true)
    }

    fn ambient_variables(&mut self) -> Parsed<()> {
        loop {
            self.advance();
            if self.at(Tok::Identifier) { self.ambient_name() } else { self.parameter_name() }?;
            self.ambient_variable_tail()?;
            if !self.at(Tok::Comma) {
                return self.semicolon();
            }
        }
    }

    /// An ambient constant may have a literal for its value, and every literal is a type too.
    pub(super) fn ambient_variable_tail(&mut self) -> Parsed<()> {
        self.annotation()?;
        if self.eat(Tok::Assign) { self.ty() } else { Ok(()) }
    }
}
