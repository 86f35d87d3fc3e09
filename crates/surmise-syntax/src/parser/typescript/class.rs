//! Modifiers, members that exist only as types, and parameters that declare properties.

use super::super::literal::MemberHead;
use super::super::pattern::Binder;
use super::super::{Parsed, Parser, fail};
use super::types::starts_key;
use crate::ast::{Element, ExprKind, PropertyKey, Stmt, StmtKind};
use crate::lexer::Tok;
use crate::scope::Access;
use crate::{FunctionKind, Name, RefId};

impl<'a> Parser<'a, '_> {
    /// Whether this `implements` starts the clause of a class that has no name.
    pub fn at_implements(&self) -> bool {
        self.is_typescript && self.token().is(Name::IMPLEMENTS)
    }

    /// Parses the types between a class's heritage and its body.
    pub fn heritage_types(&mut self) -> Parsed<()> {
        if self.at_angle() {
            self.type_arguments()?;
        }
        if self.at_implements() { self.type_list() } else { Ok(()) }
    }

    /// Parses `extends` or `implements`, and the types after it.
    pub(super) fn type_list(&mut self) -> Parsed<()> {
        loop {
            self.advance();
            self.type_reference()?;
            if self.at_angle() {
                self.type_arguments()?;
            }
            if !self.at(Tok::Comma) {
                return Ok(());
            }
        }
    }

    /// Parses a class member up to its parameters or its value, and says whether it is static. One that leaves nothing
    /// to run is parsed to its end, and gives `None`.
    #[inline(never)]
    pub fn typed_member_head(&mut self) -> Parsed<Option<(MemberHead<'a>, bool)>> {
        let (mut is_static, mut is_ambient) = (false, false);
        while let word @ (b"abstract" | b"accessor" | b"declare" | b"override" | b"private" | b"protected" | b"public"
        | b"readonly" | b"static") = self.keyword()
        {
            let next = self.lexer.peek(1);
            let modifies = (starts_key(next) || next.kind == Tok::STAR) && (word == b"static" || !next.after_newline);
            match word {
                _ if !modifies => break,
                b"static" if is_static => break,
                b"static" => is_static = true,
                b"abstract" | b"declare" => is_ambient = true,
                b"accessor" if !is_ambient => {
                    return fail(self.start(), "Auto-accessors belong to decorators, which are not supported");
                }
                _ => {}
            }
            self.advance();
        }
        let is_index_signature =
            self.at(Tok::OpenBracket) && self.lexer.peek(1).is_word && self.lexer.peek(2).kind == Tok::Colon;
        if is_index_signature {
            self.type_member()?;
            return self.semicolon().map(|()| None);
        }
        let head = self.member_head(true)?;
        match head.function {
            Some(_) if self.eat_bodiless_signature()? => Ok(None),
            None if is_ambient => {
                self.ambient_variable_tail()?;
                self.semicolon().map(|()| None)
            }
            _ => Ok(Some((head, is_static))),
        }
    }

    /// Consumes the `?` or the `!` after the name of a variable or a class member.
    #[inline]
    pub fn presence_mark(&mut self, may_be_optional: bool) {
        if self.is_typescript && !(may_be_optional && self.eat(Tok::Question)) && !self.token().after_newline {
            self.eat(Tok::Not);
        }
    }

    /// Parses a parameter that is no rest parameter. The one called `this` only gives a type to the receiver.
    #[inline(never)]
    pub fn typed_parameter(&mut self, function: FunctionKind, is_first: bool) -> Parsed<Option<Element<'a>>> {
        if is_first && self.eat(Tok::This) {
            return self.annotation().map(|()| None);
        }
        let start = self.start();
        while matches!(self.keyword(), b"override" | b"private" | b"protected" | b"public" | b"readonly")
            && matches!(self.lexer.peek(1).kind, Tok::Identifier | Tok::OpenBrace | Tok::OpenBracket)
        {
            self.advance();
        }
        if self.start() != start {
            if !function.is_constructor() || !self.at(Tok::Identifier) {
                return fail(start, "A parameter property must be a plain parameter of a constructor");
            }
            self.parameter_properties.push(self.token().name);
        }
        let target = self.binding_pattern(Binder::Parameter)?;
        self.eat(Tok::Question);
        self.annotation()?;
        self.with_default(target).map(Some)
    }

    /// The references that read the parameters which are properties too.
    pub fn property_sources(&mut self, position: u32) -> &'a [RefId] {
        let names = self.parameter_properties.iter();
        self.arena.alloc_slice_fill_iter(names.map(|&name| self.scopes.reference(name, position, Access::Read)))
    }

    /// The body of a constructor that has parameter properties. A base constructor defines them first of all, and
    /// a derived one as part of its `super()`.
    pub fn with_parameter_properties(
        &mut self,
        kind: FunctionKind,
        start: u32,
        body: &'a [Stmt<'a>],
    ) -> Parsed<&'a [Stmt<'a>]> {
        if kind == FunctionKind::DerivedConstructor {
            if !self.saw_super_call {
                return fail(start, "A constructor with parameter properties must call super() itself");
            }
            return Ok(body);
        }
        let mut statements = self.list();
        for &source in self.property_sources(start) {
            let this = self.scopes.reference(Name::THIS, start, Access::Read);
            let key = PropertyKey::Named(self.scopes.name_of(source));
            let value = Some(self.implied(start, ExprKind::Identifier(source)));
            statements.push(Stmt { kind: StmtKind::DefineField { this, key, value }, start });
        }
        statements.extend_from_slice(body);
        Ok(statements.into_bump_slice())
    }
}
