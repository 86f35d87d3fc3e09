//! Primary expressions: names, literals and parentheses.

use num_bigint::BigUint;

use super::function::Head;
use super::{Grammar, Parsed, Parser, fail};
use crate::ast::{AssignOp, BinaryOp, Expr, ExprKind, Method, Property, PropertyKey, TaggedTemplate};
use crate::lexer::{TemplatePart, Tok, Token};
use crate::scope::Access;
use crate::{FunctionFlags, FunctionKind, Name, wtf8};

/// What comes before the parameters or the value in an object literal or a class.
pub(super) struct MemberHead<'a> {
    pub start: u32,
    pub key: PropertyKey<'a>,
    /// The first token of the key.
    pub token: Token,
    /// Present if it is a method or an accessor.
    pub function: Option<(FunctionKind, FunctionFlags)>,
}

impl MemberHead<'_> {
    pub fn is_named(&self, name: Name) -> bool {
        matches!(self.key, PropertyKey::Named(own) if own == name)
    }
}

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn primary(&mut self) -> Parsed<&'a Expr<'a>> {
        let Token { kind, name, start, .. } = *self.token();
        let kind = match kind {
            Tok::Identifier if name != Name::ASYNC && !name.is_restricted() => {
                ExprKind::Identifier(self.scopes.reference(name, start, Access::Read))
            }
            Tok::This => ExprKind::This(self.scopes.reference(Name::THIS, start, Access::Read)),
            Tok::Null => ExprKind::Null,
            Tok::True => ExprKind::Boolean(true),
            Tok::False => ExprKind::Boolean(false),
            Tok::Number => {
                self.check_legacy_literal()?;
                ExprKind::Number(if self.lexer.discarding { 0.0 } else { self.lexer.number_value() })
            }
            Tok::String => {
                self.check_legacy_literal()?;
                ExprKind::String(if self.lexer.discarding { Name::EMPTY } else { self.lexer.string_value() })
            }
            Tok::Identifier => return self.unusual_identifier(),
            Tok::BigInt => return Ok(self.bigint()),
            Tok::Binary(BinaryOp::Div) | Tok::BinaryAssign(BinaryOp::Div) => return self.regexp(),
            Tok::Backtick => return self.template(),
            Tok::OpenParen => return self.parenthesized(),
            Tok::OpenBracket => return self.array(),
            Tok::OpenBrace => return self.object(),
            Tok::Function => return self.function_expression(),
            Tok::Class => return self.class_expression(),
            Tok::New => return self.new_expression(),
            Tok::Super => return self.super_expression(),
            Tok::Import => return self.import_expression(),
            _ => return self.unexpected(),
        };
        self.advance();
        Ok(self.finish(start, kind))
    }

    fn check_legacy_literal(&self) -> Parsed<()> {
        match self.token().legacy {
            Some(legacy) if self.is_strict() => fail(self.start(), legacy.message()),
            _ => Ok(()),
        }
    }

    pub(super) fn string_literal(&mut self) -> Parsed<Name> {
        if !self.at(Tok::String) {
            return self.unexpected();
        }
        self.check_legacy_literal()?;
        let value = self.lexer.string_value();
        self.advance();
        Ok(value)
    }

    /// Stands in for an arrow's parameters that are no expression. The `=>` after it forces a second reading.
    fn parameters_placeholder(&self, start: u32) -> &'a Expr<'a> {
        self.finish(start, ExprKind::Null)
    }

    #[inline(never)]
    fn unusual_identifier(&mut self) -> Parsed<&'a Expr<'a>> {
        let token = *self.token();
        if token.is(Name::ASYNC) {
            match self.peek_on_line().map(|next| next.kind) {
                Some(Tok::Function) => return self.function_expression(),
                Some(Tok::Identifier) if self.lexer.peek(2).kind == Tok::Arrow => {
                    self.advance();
                    self.advance();
                    return Ok(self.parameters_placeholder(token.start));
                }
                _ => {}
            }
        }
        self.advance();
        let starts_operand = matches!(self.kind(), Tok::Identifier | Tok::Number | Tok::String | Tok::New | Tok::This);
        if token.is(Name::AWAIT) && starts_operand && !self.token().after_newline && !self.token().is(Name::OF) {
            return fail(token.start, "await is only valid in async functions and the top level bodies of modules");
        }
        self.identifier_reference(&token)
    }

    /// Makes a reference of the identifier that was just consumed.
    fn identifier_reference(&mut self, token: &Token) -> Parsed<&'a Expr<'a>> {
        self.check_identifier(token.name, token.start)?;
        if token.name == Name::ARGUMENTS && self.context.contains(Grammar::NO_ARGUMENTS) {
            let message = "'arguments' is not allowed in class field initializer or static initialization block";
            return fail(token.start, message);
        }
        let reference = self.scopes.reference(token.name, token.start, Access::Read);
        Ok(self.finish(token.start, ExprKind::Identifier(reference)))
    }

    #[inline(never)]
    fn bigint(&mut self) -> &'a Expr<'a> {
        let start = self.start();
        let (digits, radix) = self.lexer.bare_number();
        let digits = self.arena.alloc_str(&digits.map(char::from).collect::<String>());
        self.advance();
        self.finish(start, ExprKind::BigInt { digits, radix: radix as u8 })
    }

    #[inline(never)]
    fn regexp(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let (pattern, flags) = self.lexer.regexp()?;
        if let Some(validate) = self.shared.validate_regexp {
            validate(&wtf8::to_utf16(pattern), &String::from_utf8_lossy(flags))
                .or_else(|message| fail(start, message))?;
        }
        let (pattern, flags) = (self.lexer.names.intern(pattern), self.lexer.names.intern(flags));
        self.advance();
        Ok(self.finish(start, ExprKind::RegExp { pattern, flags }))
    }

    /// Parses a template, showing each of its strings to `visit`, and gives its substitutions.
    fn template_parts(
        &mut self,
        mut visit: impl FnMut(&mut Self, TemplatePart) -> Parsed<()>,
    ) -> Parsed<&'a [&'a Expr<'a>]> {
        let mut substitutions = self.list();
        loop {
            let part = self.lexer.template_part()?;
            visit(self, part)?;
            self.advance();
            if part.is_last {
                return Ok(substitutions.into_bump_slice());
            }
            substitutions.push(self.allowing_in(Self::expression)?);
            if !self.at(Tok::CloseBrace) {
                return self.fail_here("Missing } in template expression");
            }
        }
    }

    #[inline(never)]
    fn template(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let mut strings = self.list();
        let substitutions = self.template_parts(|parser, part| {
            part.problem.map_or(Ok(()), Err)?;
            strings.push(parser.lexer.template_value(part, true));
            Ok(())
        })?;
        Ok(self.finish(start, ExprKind::Template { strings: strings.into_bump_slice(), substitutions }))
    }

    #[inline(never)]
    pub(super) fn tagged_template(&mut self) -> Parsed<&'a TaggedTemplate<'a>> {
        let (mut cooked, mut raw) = (self.list(), self.list());
        let substitutions = self.template_parts(|parser, part| {
            cooked.push(part.problem.is_none().then(|| parser.lexer.template_value(part, true)));
            raw.push(parser.lexer.template_value(part, false));
            Ok(())
        })?;
        Ok(self.alloc(TaggedTemplate { cooked: cooked.into_bump_slice(), raw: raw.into_bump_slice(), substitutions }))
    }

    #[inline(never)]
    fn parenthesized(&mut self) -> Parsed<&'a Expr<'a>> {
        let parenthesis = self.start();
        self.advance();
        let start = self.start();
        self.after_parenthesis = start;
        let mut items = self.list();
        // The first token that only a parameter list could have.
        let mut misfit = None;
        loop {
            if matches!(self.kind(), Tok::CloseParen | Tok::Ellipsis) {
                misfit = misfit.or(Some(self.start()));
            }
            if self.at(Tok::CloseParen) {
                break;
            }
            items.push(self.spreadable(true)?);
            if !self.eat(Tok::Comma) {
                break;
            }
        }
        if self.ends_in_annotation() {
            return Ok(self.parameters_placeholder(start));
        }
        let end = self.lexer.previous_end;
        self.expect(Tok::CloseParen)?;
        self.note_possible_parameters(parenthesis, &items);
        if let Some(position) = misfit {
            if self.at(Tok::Arrow) || self.ends_in_annotation() {
                return Ok(self.parameters_placeholder(start));
            }
            self.lexer.seek(position);
            return self.unexpected();
        }
        Ok(self.alloc(match items.into_bump_slice() {
            [only] => Expr { parenthesized: true, ..**only },
            items => Expr { kind: ExprKind::Sequence(items), start, end, parenthesized: true },
        }))
    }

    #[inline(never)]
    fn array(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        self.advance();
        let mut elements = self.list();
        while !self.eat(Tok::CloseBracket) {
            let position = self.start();
            if self.eat(Tok::Comma) {
                elements.push(self.finish(position, ExprKind::Elision));
            } else {
                elements.push(self.spreadable(true)?);
                self.separator(Tok::CloseBracket)?;
            }
        }
        Ok(self.finish(start, ExprKind::Array(elements.into_bump_slice())))
    }

    #[inline(never)]
    fn object(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        self.advance();
        let mut properties = self.list();
        let mut sets_prototype = false;
        while !self.eat(Tok::CloseBrace) {
            let position = self.start();
            let property = self.allowing_in(Self::property)?;
            if matches!(property, Property::Prototype(_)) && std::mem::replace(&mut sets_prototype, true) {
                self.cover_error
                    .get_or_insert((position, "Duplicate __proto__ fields are not allowed in object literals"));
            }
            properties.push(property);
            self.separator(Tok::CloseBrace)?;
        }
        Ok(self.finish(start, ExprKind::Object(properties.into_bump_slice())))
    }

    fn property(&mut self) -> Parsed<Property<'a>> {
        if self.eat(Tok::Ellipsis) {
            return Ok(Property::Spread(self.assignment()?));
        }
        let head = self.member_head(false)?;
        let key = head.key;
        if let Some((kind, flags)) = head.function {
            let function = self.function(&Head { start: head.start, kind, flags, name: None }, head.start)?;
            return Ok(Property::Method {
                key,
                method: Method { function, scope: self.scopes.wrap_method(function, false) },
            });
        }
        if self.eat(Tok::Colon) {
            let value = self.assignment_or_cover(true)?;
            return Ok(if head.is_named(Name::PROTO) {
                Property::Prototype(value)
            } else {
                Property::Value { key, value }
            });
        }
        if head.token.kind != Tok::Identifier {
            return self.unexpected();
        }
        let mut value = self.identifier_reference(&head.token)?;
        if self.at(Tok::Assign) {
            self.cover_error.get_or_insert((self.start(), "Invalid shorthand property initializer"));
            self.advance();
            let target = self.simple_target(value, false, "Invalid destructuring assignment target")?;
            let default = self.assignment()?;
            value = self.finish(head.start, ExprKind::Assign { op: AssignOp::Plain, target, value: default });
        }
        Ok(Property::Value { key, value })
    }

    /// Whether the current word modifies a key that follows, and is not the key itself.
    pub(super) fn at_modifier(&mut self, word: Name) -> bool {
        self.token().is(word) && {
            let next = self.lexer.peek(1);
            let is_key =
                matches!(next.kind, Tok::String | Tok::Number | Tok::BigInt | Tok::OpenBracket | Tok::PrivateName);
            let allows_star = word == Name::ASYNC || word == Name::STATIC;
            (is_key || next.is_word || (allows_star && next.kind == Tok::STAR))
                && !(word == Name::ASYNC && next.after_newline)
        }
    }

    pub(super) fn member_head(&mut self, in_class: bool) -> Parsed<MemberHead<'a>> {
        let start = self.start();
        let (mut kind, mut flags) = (FunctionKind::Method, FunctionFlags::empty());
        if self.at_modifier(Name::GET) || self.at_modifier(Name::SET) {
            kind = if self.word()? == Name::GET { FunctionKind::Getter } else { FunctionKind::Setter };
        } else {
            flags.set(FunctionFlags::ASYNC, self.at_modifier(Name::ASYNC) && self.eat(Tok::Identifier));
            flags.set(FunctionFlags::GENERATOR, self.eat(Tok::STAR));
        }
        let token = *self.token();
        let key = if in_class && self.eat(Tok::PrivateName) {
            PropertyKey::Private(self.scopes.private_reference(token.name, token.start))
        } else {
            self.property_key()?
        };
        if in_class {
            self.presence_mark(true);
        }
        let is_function = self.at(Tok::OpenParen) || self.at_angle();
        if !is_function && token.start != start {
            return self.unexpected();
        }
        Ok(MemberHead { start, key, token, function: is_function.then_some((kind, flags)) })
    }

    pub(super) fn property_key(&mut self) -> Parsed<PropertyKey<'a>> {
        const MAX_CONVERTED_DIGITS: usize = 1 << 14;
        let spelling = match self.kind() {
            Tok::OpenBracket => return Ok(PropertyKey::Computed(self.bracketed(Self::assignment)?)),
            Tok::String => return Ok(PropertyKey::Named(self.string_literal()?)),
            Tok::Number | Tok::BigInt if self.lexer.discarding => String::new(),
            Tok::Number => ryu_js::Buffer::new().format(self.lexer.number_value()).to_owned(),
            Tok::BigInt => match self.lexer.bare_number() {
                (digits, 10) => digits.map(char::from).collect(),
                // Converting takes quadratic time, and cannot be interrupted.
                _ if self.lexer.token_text().len() > MAX_CONVERTED_DIGITS => {
                    let message = "Maximum BigInt size exceeded in a property name".into();
                    return Err(Box::new(crate::Error {
                        kind: crate::ErrorKind::Range,
                        message,
                        position: self.start(),
                    }));
                }
                (digits, radix) => {
                    BigUint::parse_bytes(&digits.collect::<Vec<_>>(), radix).unwrap_or_default().to_string()
                }
            },
            _ => return Ok(PropertyKey::Named(self.word()?)),
        };
        self.check_legacy_literal()?;
        self.advance();
        Ok(PropertyKey::Named(self.lexer.names.intern(spelling.as_bytes())))
    }
}
