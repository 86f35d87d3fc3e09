//! The grammar of types, signatures and type parameters.

use super::super::{Parsed, Parser, fail};
use crate::Name;
use crate::ast::BinaryOp;
use crate::lexer::Tok;

/// Type arguments in an expression are sure to be recognized while they nest no deeper than this.
const MAX_TENTATIVE_DEPTH: u32 = 64;

const PLUS: Tok = Tok::Binary(BinaryOp::Add);
const MINUS: Tok = Tok::Binary(BinaryOp::Sub);

/// Whether a conditional type may stand here without parentheses. None may after the `extends` of another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Conditional {
    Allowed,
    Forbidden,
}

impl Parser<'_, '_> {
    /// Parses `: type`, if it is there.
    #[inline]
    pub fn annotation(&mut self) -> Parsed<()> {
        if self.is_typescript && self.eat(Tok::Colon) { self.ty() } else { Ok(()) }
    }

    /// As `annotation`, for the result of a function.
    #[inline]
    pub fn return_annotation(&mut self) -> Parsed<()> {
        if self.is_typescript && self.eat(Tok::Colon) { self.return_type() } else { Ok(()) }
    }

    pub(super) fn ty(&mut self) -> Parsed<()> {
        loop {
            let mut has_condition = self.union(Conditional::Allowed)?;
            if !has_condition && !self.token().after_newline && self.eat(Tok::Extends) {
                self.union(Conditional::Forbidden)?;
                has_condition = true;
            }
            if !has_condition {
                return Ok(());
            }
            self.expect(Tok::Question)?;
            self.ty()?;
            self.expect(Tok::Colon)?;
        }
    }

    /// Parses a type, or a predicate such as `x is T` or `asserts x`.
    fn return_type(&mut self) -> Parsed<()> {
        let is_subject = |kind| matches!(kind, Tok::Identifier | Tok::This);
        if !is_subject(self.kind()) {
            return self.ty();
        }
        let Some(next) = self.peek_on_line() else { return self.ty() };
        if self.lexer.slice(next.start, next.end) == b"is" {
            self.advance();
            self.advance();
        } else if self.keyword() == b"asserts" && is_subject(next.kind) {
            self.advance();
            self.advance();
            if self.token().after_newline || !self.eat_keyword(b"is") {
                return Ok(());
            }
        }
        self.ty()
    }

    /// Parses types joined by `|` and `&`. Gives true if it ends in an `infer T extends U` that turns out to be the
    /// condition of a conditional type.
    fn union(&mut self, conditional: Conditional) -> Parsed<bool> {
        self.check_stack()?;
        let at_operator = |parser: &Self| matches!(parser.kind(), Tok::Binary(BinaryOp::BitOr | BinaryOp::BitAnd));
        loop {
            self.check_watch()?;
            while at_operator(self) {
                self.advance();
            }
            while matches!(self.keyword(), b"keyof" | b"readonly" | b"unique") {
                self.advance();
            }
            if self.keyword() == b"infer" && self.lexer.peek(1).kind == Tok::Identifier {
                self.advance();
                self.advance();
                if self.eat(Tok::Extends) {
                    self.union(Conditional::Forbidden)?;
                    return Ok(conditional == Conditional::Allowed && self.at(Tok::Question));
                }
            } else if self.at_function_type()? {
                return self.function_type().map(|()| false);
            } else {
                self.primary_type()?;
                self.index_types()?;
            }
            if !at_operator(self) {
                return Ok(false);
            }
        }
    }

    fn index_types(&mut self) -> Parsed<()> {
        while !self.token().after_newline && self.eat(Tok::OpenBracket) {
            if !self.at(Tok::CloseBracket) {
                self.ty()?;
            }
            self.expect(Tok::CloseBracket)?;
        }
        Ok(())
    }

    fn primary_type(&mut self) -> Parsed<()> {
        use Tok::*;
        match self.kind() {
            String | Number | BigInt | True | False | Null | Void | This | Const => self.advance(),
            MINUS => {
                self.advance();
                self.require(matches!(self.kind(), Number | BigInt))?;
                self.advance();
            }
            Backtick => self.template_type()?,
            OpenBrace => self.object_type()?,
            OpenBracket => self.tuple_type()?,
            OpenParen => {
                self.advance();
                self.ty()?;
                self.expect(CloseParen)?;
            }
            Import => self.import_type()?,
            Typeof => {
                self.advance();
                if self.at(Import) {
                    return self.import_type();
                }
                self.word()?;
                self.qualifiers()?;
            }
            // These take no arguments, so that `x as number < y` is a comparison.
            Identifier if is_primitive_type(self.keyword()) && self.lexer.peek(1).kind != Dot => self.advance(),
            _ => self.type_reference()?,
        }
        Ok(())
    }

    pub(super) fn type_reference(&mut self) -> Parsed<()> {
        self.expect(Tok::Identifier)?;
        self.qualifiers()
    }

    /// Parses the `.b.c<T>` after a name.
    fn qualifiers(&mut self) -> Parsed<()> {
        while self.eat(Tok::Dot) {
            if !self.eat(Tok::PrivateName) {
                self.word()?;
            }
        }
        if self.at_angle() && !self.token().after_newline { self.type_arguments() } else { Ok(()) }
    }

    fn import_type(&mut self) -> Parsed<()> {
        self.advance();
        self.expect(Tok::OpenParen)?;
        self.expect(Tok::String)?;
        if self.eat(Tok::Comma) && self.at(Tok::OpenBrace) {
            self.object_type()?;
            self.eat(Tok::Comma);
        }
        self.expect(Tok::CloseParen)?;
        self.qualifiers()
    }

    fn template_type(&mut self) -> Parsed<()> {
        loop {
            let part = self.lexer.template_part()?;
            self.advance();
            if part.is_last {
                return Ok(());
            }
            self.ty()?;
            self.require(self.at(Tok::CloseBrace))?;
        }
    }

    fn tuple_type(&mut self) -> Parsed<()> {
        self.advance();
        while !self.eat(Tok::CloseBracket) {
            self.eat(Tok::Ellipsis);
            let is_labeled = self.token().is_word
                && match self.lexer.peek(1).kind {
                    Tok::Question => self.lexer.peek(2).kind == Tok::Colon,
                    next => next == Tok::Colon,
                };
            if is_labeled {
                self.advance();
                self.eat(Tok::Question);
                self.advance();
                self.eat(Tok::Ellipsis);
            }
            self.ty()?;
            self.eat(Tok::Question);
            self.separator(Tok::CloseBracket)?;
        }
        Ok(())
    }

    /// Parses an object type, a mapped type or the body of an interface.
    pub(super) fn object_type(&mut self) -> Parsed<()> {
        self.expect(Tok::OpenBrace)?;
        while !self.eat(Tok::CloseBrace) {
            self.type_member()?;
            if !self.eat(Tok::Comma) {
                self.semicolon()?;
            }
        }
        Ok(())
    }

    pub(super) fn type_member(&mut self) -> Parsed<()> {
        if self.eat(PLUS) || self.eat(MINUS) {
            self.require(self.keyword() == b"readonly")?;
        }
        while matches!(self.keyword(), b"readonly" | b"get" | b"set") && starts_key(self.lexer.peek(1)) {
            self.advance();
        }
        let at_signature = |parser: &Self| parser.at(Tok::OpenParen) || parser.at_angle();
        if !at_signature(self) {
            self.type_key()?;
        }
        if self.eat(PLUS) || self.eat(MINUS) {
            self.require(self.at(Tok::Question))?;
        }
        self.eat(Tok::Question);
        if at_signature(self) { self.signature() } else { self.annotation() }
    }

    /// Parses the key of a member. In brackets it is computed, an index signature, or the head of a mapped type.
    fn type_key(&mut self) -> Parsed<()> {
        self.require(starts_key(*self.token()))?;
        if !self.eat(Tok::OpenBracket) {
            self.advance();
            return Ok(());
        }
        if self.token().is_word && matches!(self.lexer.peek(1).kind, Tok::Colon | Tok::In) {
            self.advance();
            self.advance();
        }
        self.ty()?;
        if self.eat_word(Name::AS) {
            self.ty()?;
        }
        self.eat(Tok::Comma);
        self.expect(Tok::CloseBracket)
    }

    /// Tells a function type from a type in parentheses, by the token after what may be its first parameter.
    fn at_function_type(&mut self) -> Parsed<bool> {
        if !self.at(Tok::OpenParen) {
            let is_abstract = self.keyword() == b"abstract" && self.lexer.peek(1).kind == Tok::New;
            return Ok(is_abstract || self.at(Tok::New) || self.at_angle());
        }
        let cursor = self.lexer.cursor();
        self.advance();
        let is_function = matches!(self.kind(), Tok::CloseParen | Tok::Ellipsis)
            || (self.attempt(Self::parameter_name)?
                && match self.kind() {
                    Tok::CloseParen => self.lexer.peek(1).kind == Tok::Arrow,
                    next => matches!(next, Tok::Colon | Tok::Comma | Tok::Question),
                });
        self.lexer.restore(cursor);
        Ok(is_function)
    }

    fn function_type(&mut self) -> Parsed<()> {
        self.eat_keyword(b"abstract");
        self.eat(Tok::New);
        self.parameter_types()?;
        self.expect(Tok::Arrow)?;
        self.return_type()
    }

    /// Parses all that follows the name of a function which has no body.
    pub(super) fn signature(&mut self) -> Parsed<()> {
        self.parameter_types()?;
        self.return_annotation()
    }

    fn parameter_types(&mut self) -> Parsed<()> {
        self.type_parameters()?;
        self.expect(Tok::OpenParen)?;
        while !self.eat(Tok::CloseParen) {
            self.eat(Tok::Ellipsis);
            self.parameter_name()?;
            self.eat(Tok::Question);
            self.annotation()?;
            self.separator(Tok::CloseParen)?;
        }
        Ok(())
    }

    /// Parses a name, or a pattern with no defaults, which binds nothing.
    pub(super) fn parameter_name(&mut self) -> Parsed<()> {
        self.check_stack()?;
        let close = match self.kind() {
            Tok::OpenBracket => Tok::CloseBracket,
            Tok::OpenBrace => Tok::CloseBrace,
            _ if self.eat(Tok::This) => return Ok(()),
            _ => return self.expect(Tok::Identifier),
        };
        self.advance();
        while !self.eat(close) {
            if close == Tok::CloseBrace && !self.at(Tok::Ellipsis) {
                self.pattern_key()?;
                if self.eat(Tok::Colon) {
                    self.parameter_name()?;
                }
            } else if !self.at(Tok::Comma) {
                self.eat(Tok::Ellipsis);
                self.parameter_name()?;
            }
            self.separator(close)?;
        }
        Ok(())
    }

    /// A computed key can only be a name here, so that no type is read on the way to `at_function_type`'s answer.
    fn pattern_key(&mut self) -> Parsed<()> {
        self.require(starts_key(*self.token()))?;
        if !self.eat(Tok::OpenBracket) {
            self.advance();
            return Ok(());
        }
        while self.token().is_word || matches!(self.kind(), Tok::Dot | Tok::String | Tok::Number) {
            self.advance();
        }
        self.expect(Tok::CloseBracket)
    }

    /// Parses `<T extends U = V>`, if it is there.
    #[inline]
    pub fn type_parameters(&mut self) -> Parsed<()> {
        if self.at_angle() { self.angle_list(Self::type_parameter) } else { Ok(()) }
    }

    fn type_parameter(&mut self) -> Parsed<()> {
        while matches!(self.kind(), Tok::Const | Tok::In)
            || (self.keyword() == b"out" && self.lexer.peek(1).kind == Tok::Identifier)
        {
            self.advance();
        }
        self.expect(Tok::Identifier)?;
        if self.eat(Tok::Extends) {
            self.ty()?;
        }
        if self.eat(Tok::Assign) { self.ty() } else { Ok(()) }
    }

    fn angle_list(&mut self, item: fn(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect_angle(b'<')?;
        item(self)?;
        while self.eat(Tok::Comma) && !self.lexer.token_text().starts_with(b">") {
            item(self)?;
        }
        self.expect_angle(b'>')
    }

    pub fn type_arguments(&mut self) -> Parsed<()> {
        match self.shared.typescript.tentative_depth {
            0 => self.angle_list(Self::ty),
            _ => self.tentative_type_arguments(),
        }
    }

    /// Parses type arguments that may turn out to be comparisons. Each `<` inside would then be tried in its turn,
    /// so what has been learned of it is kept.
    pub(super) fn tentative_type_arguments(&mut self) -> Parsed<()> {
        let (start, findings) = (self.start(), &mut self.shared.typescript);
        let depth = findings.tentative_depth;
        match findings.type_arguments.get(&start) {
            Some(&Some(end)) => {
                self.lexer.seek(end);
                return Ok(());
            }
            Some(None) => return fail(start, ""),
            None => {}
        }
        // `a < b, a < b, …` nests without end. The outer half is then too deep; the inner half gets another try.
        findings.gave_up = depth == 2 * MAX_TENTATIVE_DEPTH;
        if findings.gave_up {
            return fail(start, "");
        }
        findings.tentative_depth += 1;
        let result = self.angle_list(Self::ty);
        let findings = &mut self.shared.typescript;
        findings.tentative_depth = depth;
        if depth > 0 && (depth < MAX_TENTATIVE_DEPTH || !findings.gave_up) {
            findings.type_arguments.insert(start, result.is_ok().then_some(self.lexer.previous_end));
        }
        result
    }

    /// Steps over the body of an ambient declaration. It holds no regular expression, so its tokens tell its end.
    pub(super) fn skip_braces(&mut self) -> Parsed<()> {
        self.require(self.at(Tok::OpenBrace))?;
        // For each open brace, whether it is that of a template's substitution.
        let mut open = Vec::new();
        loop {
            let resumes_template = match self.kind() {
                Tok::End | Tok::Invalid => return self.unexpected(),
                Tok::OpenBrace => {
                    open.push(false);
                    false
                }
                Tok::CloseBrace => open.pop() == Some(true),
                kind => kind == Tok::Backtick,
            };
            if resumes_template && !self.lexer.template_part()?.is_last {
                open.push(true);
            }
            self.advance();
            self.check_watch()?;
            if open.is_empty() {
                return Ok(());
            }
        }
    }
}

pub(super) fn starts_key(token: crate::lexer::Token) -> bool {
    token.is_word || matches!(token.kind, Tok::String | Tok::Number | Tok::BigInt | Tok::OpenBracket | Tok::PrivateName)
}

fn is_primitive_type(word: &[u8]) -> bool {
    matches!(
        word,
        b"any"
            | b"bigint"
            | b"boolean"
            | b"never"
            | b"number"
            | b"object"
            | b"string"
            | b"symbol"
            | b"undefined"
            | b"unknown"
    )
}
