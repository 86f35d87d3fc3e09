//! Types inside expressions, and the arrows that they make hard to recognize.

use super::super::function::Head;
use super::super::{Grammar, Parsed, Parser};
use crate::ast::{AssignOp, BinaryOp, Expr, ExprKind, Property};
use crate::lexer::Tok;
use crate::{FunctionFlags, FunctionKind, Name};

/// What the first tokens of an expression say about its being an arrow.
pub enum Opening {
    Arrow,
    /// It is one if the parenthesis at this offset holds its parameters.
    Parenthesis(u32),
    Other,
}

impl<'a> Parser<'a, '_> {
    /// Whether `as` or `satisfies` continues the expression.
    #[inline]
    pub fn at_cast(&self) -> bool {
        self.is_typescript && matches!(self.keyword(), b"as" | b"satisfies") && !self.token().after_newline
    }

    pub fn cast(&mut self) -> Parsed<()> {
        self.advance();
        self.ty()
    }

    /// Parses the `<T>` of `<T>x`.
    pub fn asserted_type(&mut self) -> Parsed<()> {
        self.shared.typescript.latest_tag = Some(self.start());
        self.advance();
        self.ty()?;
        self.expect_angle(b'>')
    }

    /// Consumes the `!` or the type arguments after an operand. Gives false if the token is an operator instead.
    #[inline(never)]
    pub fn eat_postfix_type(&mut self) -> Parsed<bool> {
        if self.at(Tok::Not) {
            return Ok(!self.token().after_newline && self.eat(Tok::Not));
        }
        self.attempt(|parser| {
            parser.tentative_type_arguments()?;
            parser.require(parser.may_follow_type_arguments())
        })
    }

    /// `a < b > c` is two comparisons: type arguments need a call after them, or the end of an operand.
    fn may_follow_type_arguments(&self) -> bool {
        use Tok::*;
        let text = self.lexer.token_text();
        let splits_token = text.starts_with(b"=") && self.start() == self.lexer.previous_end;
        match self.kind() {
            _ if splits_token || text.starts_with(b">") => false,
            Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Less) => false,
            _ if self.token().after_newline || self.at_cast() => true,
            Identifier | Number | BigInt | String | PrivateName | OpenBracket | OpenBrace | Not | Tilde | Increment
            | Decrement | Class | Delete | False | Function | Import | New | Null | Super | This | True | Typeof
            | Void => false,
            _ => true,
        }
    }

    /// Whether the `?` here makes a parameter optional, and starts no conditional.
    #[inline]
    pub fn at_optional_mark(&mut self) -> bool {
        self.is_typescript && matches!(self.lexer.peek(1).kind, Tok::Colon | Tok::Comma | Tok::CloseParen | Tok::Assign)
    }

    /// Called after an item in parentheses. A type or a `?` there shows that it was a parameter, so the rest need not
    /// be read as an expression: the token poses as the `=>` that sends the parser back to the start.
    #[inline]
    pub fn ends_in_annotation(&mut self) -> bool {
        let found = self.is_typescript && matches!(self.kind(), Tok::Colon | Tok::Question);
        if found {
            self.lexer.token.kind = Tok::Arrow;
        }
        found
    }

    /// Called after the parentheses that opened at `start`, where a `:` may start the return type of an arrow.
    #[inline]
    pub fn note_possible_parameters(&mut self, start: u32, items: &[&Expr<'_>]) {
        if self.is_typescript && self.at(Tok::Colon) && could_be_parameters(items) {
            self.possible_parameters = Some((start, self.lexer.previous_end));
        }
    }

    /// Looks past the `async` and the `<…>` that may come before an arrow's parameters.
    pub fn opening(&mut self) -> Parsed<Opening> {
        let cursor = self.lexer.cursor();
        let is_async = self.eat_word(Name::ASYNC);
        let mut is_certain = false;
        if self.at(Tok::Binary(BinaryOp::Less)) {
            is_certain = match is_async {
                true => !self.attempt(Self::tentative_type_arguments)? && self.attempt(Self::type_parameters)?,
                false => !self.attempt(Self::asserted_type)?,
            };
        }
        let opening = match self.at(Tok::OpenParen) {
            _ if is_certain => Opening::Arrow,
            true => Opening::Parenthesis(self.start()),
            false => Opening::Other,
        };
        self.lexer.restore(cursor);
        Ok(opening)
    }

    /// Whether the `:` after the parameters of what may be an arrow starts its return type.
    ///
    /// In `a ? (b) : c => d` it does not, and in `a ? (b) : c => d : e` it does. Only the token after the body tells.
    pub fn at_return_type(&mut self, is_async: bool) -> Parsed<bool> {
        if !self.context.contains(Grammar::BEFORE_COLON) {
            return Ok(true);
        }
        let cursor = self.lexer.cursor();
        let mut is_return_type = self.attempt(Self::return_annotation)? && self.at(Tok::Arrow);
        if is_return_type {
            let flags = if is_async { FunctionFlags::ASYNC } else { FunctionFlags::empty() };
            let head = Head { start: self.start(), kind: FunctionKind::Arrow, flags, name: None };
            let mark = self.scopes.mark();
            let body = self.function_record(&head, self.function_context(&head), head.start)?;
            self.scopes.rewind(&mark);
            self.shared.keep_checked(&body.inner);
            is_return_type = self.at(Tok::Colon);
        }
        self.lexer.restore(cursor);
        Ok(is_return_type)
    }
}

/// Whether each of these expressions has the outline of a parameter.
fn could_be_parameters(items: &[&Expr<'_>]) -> bool {
    let mut pending = items.to_vec();
    while let Some(expr) = pending.pop() {
        match expr.kind {
            _ if expr.parenthesized => return false,
            ExprKind::Identifier(_) | ExprKind::Elision | ExprKind::Assign { op: AssignOp::Plain, .. } => {}
            ExprKind::Spread(target) => pending.push(target),
            ExprKind::Array(elements) => pending.extend(elements),
            ExprKind::Object(properties) => {
                for property in properties {
                    match *property {
                        Property::Value { value, .. } | Property::Prototype(value) | Property::Spread(value) => {
                            pending.push(value);
                        }
                        Property::Method { .. } => return false,
                    }
                }
            }
            _ => return false,
        }
    }
    true
}
