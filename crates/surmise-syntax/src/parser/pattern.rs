//! Binding patterns, and the conversion of expressions into assignment targets.

use super::{Parsed, Parser, fail};
use crate::ast::{
    AssignOp, DeclarationKind, Element, Expr, ExprKind, LinkKind, Pattern, PatternKind, Property, PropertyKey,
};
use crate::lexer::Tok;
use crate::scope::{Access, Conflict, Origin};
use crate::{BindingKind, Error, Name, RefId};

const INVALID_TARGET: &str = "Invalid destructuring assignment target";
const REST_NOT_LAST: &str = "Rest element must be last element";

/// What the names in a binding pattern become.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binder {
    Declaration(DeclarationKind),
    Parameter,
    /// A `catch` parameter that is a plain identifier, which a `var` may share its name with.
    CatchIdentifier,
    CatchPattern,
    /// A variable that a TypeScript namespace exports.
    Member,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn pattern(&self, start: u32, kind: PatternKind<'a>) -> &'a Pattern<'a> {
        self.alloc(Pattern { kind, start, parenthesized: false })
    }

    pub(super) fn check_declared<T>(&self, result: Result<T, Conflict>, name: Name, position: u32) -> Parsed<T> {
        result.map_err(|Conflict| Box::new(Error::redeclaration(self.lexer.names.text(name), position)))
    }

    /// Declares a name, and gives the reference that stores its first value.
    pub(super) fn bind(&mut self, name: Name, position: u32, binder: Binder) -> Parsed<RefId> {
        let kind = match binder {
            Binder::Declaration(DeclarationKind::Var) => {
                let declared = self.scopes.declare_var(name, position, Origin::Ordinary);
                self.check_declared(declared, name, position)?;
                return Ok(self.scopes.reference(name, position, Access::Write));
            }
            Binder::Member => {
                let declared = self.scopes.declare_member(name);
                self.check_declared(declared, name, position)?;
                return Ok(self.scopes.reference(name, position, Access::Write));
            }
            Binder::Parameter => {
                if self.scopes.declare_parameter(name).is_err() {
                    self.duplicate_parameter.get_or_insert(position);
                }
                return Ok(self.scopes.reference(name, position, Access::Initialize));
            }
            Binder::Declaration(_) if name == Name::LET => {
                return fail(position, "let is disallowed as a lexically bound name");
            }
            Binder::Declaration(DeclarationKind::Let) | Binder::CatchPattern => BindingKind::Let,
            Binder::Declaration(_) => BindingKind::Const,
            Binder::CatchIdentifier => BindingKind::CatchParameter,
        };
        let declared = self.scopes.declare_lexical(name, kind, Origin::Ordinary);
        self.check_declared(declared, name, position)?;
        Ok(self.scopes.reference(name, position, Access::Initialize))
    }

    pub(super) fn binding_pattern(&mut self, binder: Binder) -> Parsed<&'a Pattern<'a>> {
        match self.kind() {
            Tok::OpenBracket => self.array_binding(binder),
            Tok::OpenBrace => self.object_binding(binder),
            _ => self.name_binding(binder),
        }
    }

    pub(super) fn name_binding(&mut self, binder: Binder) -> Parsed<&'a Pattern<'a>> {
        let start = self.start();
        let name = self.binding_identifier()?;
        let reference = self.bind(name, start, binder)?;
        Ok(self.pattern(start, PatternKind::Identifier(reference)))
    }

    pub(super) fn binding_element(&mut self, binder: Binder) -> Parsed<Element<'a>> {
        let target = self.binding_pattern(binder)?;
        self.with_default(target)
    }

    pub(super) fn with_default(&mut self, target: &'a Pattern<'a>) -> Parsed<Element<'a>> {
        let default = if self.eat(Tok::Assign) { Some(self.allowing_in(Self::assignment)?) } else { None };
        self.saw_pattern_expression |= default.is_some();
        Ok(Element { target, default })
    }

    fn end_rest(&self, close: Tok) -> Parsed<()> {
        if self.at(close) { Ok(()) } else { self.fail_here(REST_NOT_LAST) }
    }

    fn array_binding(&mut self, binder: Binder) -> Parsed<&'a Pattern<'a>> {
        self.check_stack()?;
        let start = self.start();
        self.advance();
        let (mut elements, mut rest) = (self.list(), None);
        while !self.eat(Tok::CloseBracket) {
            if self.eat(Tok::Comma) {
                elements.push(None);
            } else if self.eat(Tok::Ellipsis) {
                rest = Some(self.binding_pattern(binder)?);
                self.end_rest(Tok::CloseBracket)?;
            } else {
                elements.push(Some(self.binding_element(binder)?));
                self.separator(Tok::CloseBracket)?;
            }
        }
        Ok(self.pattern(start, PatternKind::Array { elements: elements.into_bump_slice(), rest }))
    }

    fn object_binding(&mut self, binder: Binder) -> Parsed<&'a Pattern<'a>> {
        self.check_stack()?;
        let start = self.start();
        self.advance();
        let (mut properties, mut rest) = (self.list(), None);
        while !self.eat(Tok::CloseBrace) {
            if self.eat(Tok::Ellipsis) {
                rest = Some(self.name_binding(binder)?);
                self.end_rest(Tok::CloseBrace)?;
                continue;
            }
            let token = *self.token();
            let key = self.property_key()?;
            self.saw_pattern_expression |= matches!(key, PropertyKey::Computed(_));
            let target = if token.kind == Tok::Identifier && !self.at(Tok::Colon) {
                self.check_identifier(token.name, token.start)?;
                self.check_target_name(token.name, token.start)?;
                let reference = self.bind(token.name, token.start, binder)?;
                self.pattern(token.start, PatternKind::Identifier(reference))
            } else {
                self.expect(Tok::Colon)?;
                self.binding_pattern(binder)?
            };
            properties.push((key, self.with_default(target)?));
            self.separator(Tok::CloseBrace)?;
        }
        Ok(self.pattern(start, PatternKind::Object { properties: properties.into_bump_slice(), rest }))
    }

    /// Converts an identifier or a member access; or, where `tolerates_call`, a call in sloppy code.
    pub(super) fn simple_target(
        &mut self,
        expr: &'a Expr<'a>,
        tolerates_call: bool,
        message: &str,
    ) -> Parsed<&'a Pattern<'a>> {
        let kind = match expr.kind {
            ExprKind::Identifier(reference) => {
                self.check_target_name(self.scopes.name_of(reference), expr.start)?;
                self.scopes.mark_assigned(reference);
                PatternKind::Identifier(reference)
            }
            ExprKind::SuperProperty(_) => PatternKind::Member(expr),
            ExprKind::Chain { links: links @ [.., last], .. } if !links.iter().any(|link| link.optional) => {
                match last.kind {
                    LinkKind::Named(_) | LinkKind::Computed(_) | LinkKind::Private(_) => PatternKind::Member(expr),
                    LinkKind::Call { .. } if tolerates_call && !self.is_strict() => PatternKind::Call(expr),
                    _ => return fail(expr.start, message),
                }
            }
            _ => return fail(expr.start, message),
        };
        Ok(self.alloc(Pattern { kind, start: expr.start, parenthesized: expr.parenthesized }))
    }

    /// Converts what stands in the place of a destructuring target.
    pub(super) fn assignment_pattern(&mut self, expr: &'a Expr<'a>) -> Parsed<&'a Pattern<'a>> {
        self.check_stack()?;
        let mut rest = None;
        let kind = match expr.kind {
            ExprKind::Array(items) if !expr.parenthesized => {
                let mut elements = self.list();
                for item in items {
                    match item.kind {
                        ExprKind::Elision => elements.push(None),
                        ExprKind::Spread(target) => {
                            self.check_rest_is_last(item, expr)?;
                            rest = Some(self.assignment_pattern(target)?);
                        }
                        _ => elements.push(Some(self.assignment_element(item)?)),
                    }
                }
                PatternKind::Array { elements: elements.into_bump_slice(), rest }
            }
            ExprKind::Object(items) if !expr.parenthesized => {
                let mut properties = self.list();
                for item in items {
                    match *item {
                        Property::Value { key, value } => properties.push((key, self.assignment_element(value)?)),
                        Property::Prototype(value) => {
                            properties.push((PropertyKey::Named(Name::PROTO), self.assignment_element(value)?));
                        }
                        Property::Spread(target) => {
                            self.check_rest_is_last(target, expr)?;
                            let message = "`...` must be followed by an assignable reference in assignment contexts";
                            rest = Some(self.simple_target(target, false, message)?);
                        }
                        Property::Method { .. } => return fail(expr.start, INVALID_TARGET),
                    }
                }
                PatternKind::Object { properties: properties.into_bump_slice(), rest }
            }
            _ => return self.simple_target(expr, false, INVALID_TARGET),
        };
        Ok(self.pattern(expr.start, kind))
    }

    fn assignment_element(&mut self, expr: &'a Expr<'a>) -> Parsed<Element<'a>> {
        match expr.kind {
            ExprKind::Assign { op: AssignOp::Plain, target, value }
                if !expr.parenthesized && !matches!(target.kind, PatternKind::Call(_)) =>
            {
                Ok(Element { target, default: Some(value) })
            }
            _ => Ok(Element { target: self.assignment_pattern(expr)?, default: None }),
        }
    }

    /// Looks at the text after `rest`, since the tree of `literal` does not record a trailing comma.
    fn check_rest_is_last(&mut self, rest: &Expr<'_>, literal: &Expr<'_>) -> Parsed<()> {
        let cursor = self.lexer.cursor();
        self.lexer.seek(rest.end);
        while self.eat(Tok::CloseParen) {}
        let is_last = self.token().end == literal.end;
        self.lexer.restore(cursor);
        if is_last { Ok(()) } else { fail(rest.start, REST_NOT_LAST) }
    }
}
