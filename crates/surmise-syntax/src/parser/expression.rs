//! Operators, from the comma down to member access.

use super::{Grammar, Parsed, Parser, fail};
use crate::ast::{
    AssignOp, BinaryOp, Expr, ExprKind, Link, LinkKind, LogicalOp, Operation, PropertyKey, SuperCall, SuperProperty,
    UnaryOp,
};
use crate::lexer::Tok;
use crate::scope::Access;
use crate::{FunctionFlags, Name};

const RELATIONAL: u8 = 5;

/// How tightly an operator binds. All of these bind more tightly than `&&`.
fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        BitOr => 1,
        BitXor => 2,
        BitAnd => 3,
        Eq | NotEq | StrictEq | StrictNotEq => 4,
        Less | LessEq | Greater | GreaterEq | In | Instanceof => RELATIONAL,
        Shl | Shr | UShr => 6,
        Add | Sub => 7,
        Mul | Div | Rem => 8,
        Pow => 9,
    }
}

impl Expr<'_> {
    /// Whether it could be read as a destructuring pattern.
    pub(super) fn is_literal_pattern(&self) -> bool {
        matches!(self.kind, ExprKind::Array(_) | ExprKind::Object(_)) && !self.parenthesized
    }
}

impl<'a> Parser<'a, '_> {
    /// Makes an expression that ends with the previous token.
    #[inline(always)]
    pub(super) fn finish(&self, start: u32, kind: ExprKind<'a>) -> &'a Expr<'a> {
        self.alloc(Expr { kind, start, end: self.lexer.previous_end, parenthesized: false })
    }

    /// Makes an expression that the source does not spell out.
    pub(super) fn implied(&self, position: u32, kind: ExprKind<'a>) -> &'a Expr<'a> {
        self.alloc(Expr { kind, start: position, end: position, parenthesized: false })
    }

    #[inline]
    pub(super) fn expression(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let first = self.assignment()?;
        if self.at(Tok::Comma) { self.sequence(start, first) } else { Ok(first) }
    }

    pub(super) fn sequence(&mut self, start: u32, first: &'a Expr<'a>) -> Parsed<&'a Expr<'a>> {
        let mut items = self.list();
        items.push(first);
        while self.eat(Tok::Comma) {
            items.push(self.assignment()?);
        }
        Ok(self.finish(start, ExprKind::Sequence(items.into_bump_slice())))
    }

    #[inline]
    pub(super) fn assignment(&mut self) -> Parsed<&'a Expr<'a>> {
        self.assignment_or_cover(false)
    }

    pub(super) fn report_cover_error(&mut self) -> Parsed<()> {
        self.cover_error.map_or(Ok(()), |(position, message)| fail(position, message))
    }

    /// Parses an assignment expression. With `may_be_pattern`, an array or object literal may keep its `cover_error`
    /// for the caller to judge.
    pub(super) fn assignment_or_cover(&mut self, may_be_pattern: bool) -> Parsed<&'a Expr<'a>> {
        self.check_stack()?;
        let start = self.start();
        if self.at_recorded_arrow() {
            return self.arrow();
        }
        // Most arguments and elements are one token, and need no descent through the levels of precedence.
        if self.lexer.is_before_closer() && self.at_plain_operand() {
            return self.primary();
        }
        let outer_error = self.cover_error.take();
        let mut expr = match (self.kind(), self.token().name) {
            (Tok::Identifier, Name::YIELD) if self.context.contains(Grammar::YIELD) => self.yield_expression()?,
            (Tok::OpenParen, _) | (Tok::Identifier, Name::ASYNC) => self.conditional_or_arrow()?,
            (Tok::Binary(BinaryOp::Less), _) if self.is_typescript => self.conditional_or_arrow()?,
            _ => self.conditional()?,
        };
        if matches!(self.kind(), Tok::Assign | Tok::BinaryAssign(_) | Tok::LogicalAssign(_) | Tok::Arrow) {
            expr = self.assignment_tail(start, expr)?;
        }
        if self.cover_error.is_some() && !(may_be_pattern && expr.is_literal_pattern()) {
            self.report_cover_error()?;
        }
        self.cover_error = outer_error.or(self.cover_error);
        Ok(expr)
    }

    #[inline(always)]
    fn at_plain_operand(&self) -> bool {
        match self.kind() {
            Tok::Identifier => self.token().name != Name::ASYNC && !self.token().name.is_restricted(),
            kind => matches!(kind, Tok::Number | Tok::String | Tok::Null | Tok::True | Tok::False | Tok::This),
        }
    }

    #[inline(never)]
    fn assignment_tail(&mut self, start: u32, left: &'a Expr<'a>) -> Parsed<&'a Expr<'a>> {
        let op = match self.kind() {
            Tok::Assign => AssignOp::Plain,
            Tok::BinaryAssign(op) => AssignOp::Binary(op),
            Tok::LogicalAssign(op) => AssignOp::Logical(op),
            _ if matches!(left.kind, ExprKind::Identifier(_)) && !left.parenthesized => {
                self.scopes.retract_reference();
                self.lexer.seek(start);
                return self.arrow();
            }
            _ => return fail(start, "Malformed arrow function parameter list"),
        };
        let target = if op == AssignOp::Plain && left.is_literal_pattern() {
            self.cover_error = None;
            self.assignment_pattern(left)?
        } else {
            self.simple_target(left, !matches!(op, AssignOp::Logical(_)), "Invalid left-hand side in assignment")?
        };
        self.advance();
        let value = self.assignment()?;
        Ok(self.finish(start, ExprKind::Assign { op, target, value }))
    }

    /// Consumes the `yield` or `await` that starts an expression.
    fn suspending_keyword(&mut self, in_parameters: &str) -> Parsed<()> {
        if self.token().escaped {
            return fail(self.start(), "Keyword must not contain escaped characters");
        }
        if self.context.contains(Grammar::PARAMETERS) {
            return fail(self.start(), in_parameters);
        }
        self.advance();
        Ok(())
    }

    #[inline(never)]
    fn yield_expression(&mut self) -> Parsed<&'a Expr<'a>> {
        use Tok::*;
        let start = self.start();
        self.suspending_keyword("Yield expression not allowed in formal parameter")?;
        let is_bare = self.at_statement_end() || matches!(self.kind(), CloseParen | CloseBracket | Comma | Colon | In);
        let delegate = !is_bare && self.eat(Tok::STAR);
        let argument = if is_bare { None } else { Some(self.assignment()?) };
        Ok(self.finish(start, ExprKind::Yield { argument, delegate }))
    }

    #[inline(always)]
    pub(super) fn conditional(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let first = self.operand(0)?;
        match self.kind() {
            Tok::Binary(_) | Tok::Logical(_) | Tok::In | Tok::Instanceof | Tok::Question => {
                self.conditional_tail(start, first)
            }
            Tok::Identifier if self.at_cast() => self.conditional_tail(start, first),
            _ => Ok(first),
        }
    }

    #[inline(never)]
    fn conditional_tail(&mut self, start: u32, first: &'a Expr<'a>) -> Parsed<&'a Expr<'a>> {
        let mut test = self.binary_tail(start, first, 0)?;
        if self.at(Tok::Logical(LogicalOp::Coalesce)) {
            test = self.logical_tail(start, test, LogicalOp::Coalesce)?;
        } else {
            test = self.logical_tail(start, test, LogicalOp::And)?;
            test = self.logical_tail(start, test, LogicalOp::Or)?;
        }
        // `??` does not mix with `&&` or `||`.
        if matches!(self.kind(), Tok::Logical(_)) {
            return self.unexpected();
        }
        if !self.at(Tok::Question) || self.at_optional_mark() {
            return Ok(test);
        }
        self.advance();
        let consequent = self.before_colon(Self::assignment)?;
        self.expect(Tok::Colon)?;
        let alternate = self.assignment()?;
        Ok(self.finish(start, ExprKind::Conditional { test, consequent, alternate }))
    }

    fn logical_tail(&mut self, start: u32, first: &'a Expr<'a>, op: LogicalOp) -> Parsed<&'a Expr<'a>> {
        if !self.at(Tok::Logical(op)) {
            return Ok(first);
        }
        let mut operands = self.list();
        operands.push(first);
        while self.eat(Tok::Logical(op)) {
            let start = self.start();
            let operand = self.binary(0)?;
            operands.push(if op == LogicalOp::Or {
                self.logical_tail(start, operand, LogicalOp::And)?
            } else {
                operand
            });
        }
        Ok(self.finish(start, ExprKind::Logical { op, operands: operands.into_bump_slice() }))
    }

    /// Parses the operators that bind more tightly than `above`.
    fn binary(&mut self, above: u8) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let first = self.operand(above)?;
        self.binary_tail(start, first, above)
    }

    #[inline(always)]
    fn binary_operator(&self, above: u8) -> Option<BinaryOp> {
        let op = match self.kind() {
            Tok::Binary(op) => op,
            Tok::Instanceof => BinaryOp::Instanceof,
            Tok::In if !self.context.contains(Grammar::NO_IN) => BinaryOp::In,
            _ => return None,
        };
        (precedence(op) > above).then_some(op)
    }

    /// Steps over `as T` and `satisfies T`, which bind as the relational operators do.
    #[inline(always)]
    fn casts(&mut self, above: u8) -> Parsed<()> {
        while self.at_cast() && above < RELATIONAL {
            self.cast()?;
        }
        Ok(())
    }

    fn binary_tail(&mut self, start: u32, first: &'a Expr<'a>, above: u8) -> Parsed<&'a Expr<'a>> {
        self.casts(above)?;
        if self.binary_operator(above).is_none() {
            return Ok(first);
        }
        let mut rest = self.list();
        while let Some(op) = self.binary_operator(above) {
            let position = self.start();
            self.advance();
            let right = self.binary(precedence(op) - u8::from(op == BinaryOp::Pow))?;
            rest.push(Operation { op, position, right });
            self.casts(above)?;
        }
        Ok(self.finish(start, ExprKind::Binary { first, rest: rest.into_bump_slice() }))
    }

    #[inline(always)]
    fn operand(&mut self, above: u8) -> Parsed<&'a Expr<'a>> {
        if self.at(Tok::PrivateName) { self.private_in(above) } else { self.unary() }
    }

    #[inline(never)]
    fn private_in(&mut self, above: u8) -> Parsed<&'a Expr<'a>> {
        if above >= RELATIONAL || self.context.contains(Grammar::NO_IN) || self.lexer.peek(1).kind != Tok::In {
            return self.unexpected();
        }
        let start = self.start();
        let name = self.scopes.private_reference(self.token().name, start);
        self.advance();
        self.advance();
        let object = self.binary(RELATIONAL)?;
        Ok(self.finish(start, ExprKind::PrivateIn { name, object }))
    }

    fn unary(&mut self) -> Parsed<&'a Expr<'a>> {
        self.check_stack()?;
        let op = match self.kind() {
            Tok::Not => UnaryOp::Not,
            Tok::Tilde => UnaryOp::BitNot,
            Tok::Binary(BinaryOp::Add) => UnaryOp::Plus,
            Tok::Binary(BinaryOp::Sub) => UnaryOp::Minus,
            Tok::Typeof => UnaryOp::Typeof,
            Tok::Void => UnaryOp::Void,
            Tok::Delete => UnaryOp::Delete,
            Tok::Increment | Tok::Decrement => return self.update(self.start(), None),
            Tok::Binary(BinaryOp::Less) if self.is_typescript => {
                self.asserted_type()?;
                return self.unary();
            }
            Tok::Identifier if self.token().name == Name::AWAIT && self.context.contains(Grammar::AWAIT) => {
                return self.prefix(None);
            }
            _ => {
                let start = self.start();
                let operand = self.left_hand_side()?;
                let is_update = matches!(self.kind(), Tok::Increment | Tok::Decrement) && !self.token().after_newline;
                return if is_update { self.update(start, Some(operand)) } else { Ok(operand) };
            }
        };
        self.prefix(Some(op))
    }

    /// Parses a unary operator, or else `await`, and its operand.
    #[inline(never)]
    fn prefix(&mut self, op: Option<UnaryOp>) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        if op.is_some() {
            self.advance();
        } else {
            self.suspending_keyword("Illegal await-expression in formal parameters of an async function")?;
            self.saw_await = true;
        }
        let operand = self.unary()?;
        if let (Some(UnaryOp::Typeof), ExprKind::Identifier(id)) = (op, operand.kind)
            && Name::COMMON_JS.contains(&self.scopes.name_of(id))
        {
            self.shared.flags |= FunctionFlags::PROBES_COMMON_JS;
        }
        match (op, &operand.kind) {
            (Some(UnaryOp::Delete), ExprKind::Identifier(_)) if self.is_strict() => {
                fail(operand.start, "Delete of an unqualified identifier in strict mode.")
            }
            (Some(UnaryOp::Delete), ExprKind::Chain { links: [.., Link { kind: LinkKind::Private(_), .. }], .. }) => {
                fail(operand.start, "Private fields can not be deleted")
            }
            _ if self.at(Tok::Binary(BinaryOp::Pow)) => fail(
                start,
                "Unary operator used immediately before exponentiation expression. \
                 Parenthesis must be used to disambiguate operator precedence",
            ),
            (Some(op), _) => Ok(self.finish(start, ExprKind::Unary { op, operand })),
            (None, _) => Ok(self.finish(start, ExprKind::Await(operand))),
        }
    }

    /// Parses `++` or `--`, and then its operand unless that came first.
    #[inline(never)]
    fn update(&mut self, start: u32, operand: Option<&'a Expr<'a>>) -> Parsed<&'a Expr<'a>> {
        let increment = self.at(Tok::Increment);
        self.advance();
        let target = match operand {
            Some(operand) => {
                self.simple_target(operand, true, "Invalid left-hand side expression in postfix operation")
            }
            None => {
                let operand = self.unary()?;
                self.simple_target(operand, true, "Invalid left-hand side expression in prefix operation")
            }
        }?;
        Ok(self.finish(start, ExprKind::Update { increment, prefix: operand.is_none(), target }))
    }

    #[inline(always)]
    pub(super) fn left_hand_side(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let base = self.primary()?;
        match self.kind() {
            Tok::Dot | Tok::OpenParen | Tok::OpenBracket | Tok::QuestionDot | Tok::Backtick => {
                self.chain(start, base, true)
            }
            Tok::Not | Tok::Binary(BinaryOp::Less | BinaryOp::Shl) if self.is_typescript => {
                self.chain(start, base, true)
            }
            _ => Ok(base),
        }
    }

    /// Parses the links after `base`. The callee of `new` has no calls.
    fn chain(&mut self, start: u32, base: &'a Expr<'a>, allows_calls: bool) -> Parsed<&'a Expr<'a>> {
        let mut links = bumpalo::collections::Vec::with_capacity_in(2, self.arena);
        let mut in_optional_chain = false;
        loop {
            let position = self.start();
            if !allows_calls && self.at(Tok::QuestionDot) {
                return fail(position, "Invalid optional chain from new expression");
            }
            let optional = self.eat(Tok::QuestionDot);
            in_optional_chain |= optional;
            if optional && self.at_angle() {
                self.type_arguments()?;
                if !self.at(Tok::OpenParen) {
                    return self.unexpected();
                }
            }
            let kind = match self.kind() {
                Tok::OpenBracket => LinkKind::Computed(self.bracketed(Self::expression)?),
                Tok::OpenParen if allows_calls => {
                    let callee = match base.kind {
                        ExprKind::Identifier(id) if links.is_empty() && !optional => self.scopes.name_of(id),
                        _ => Name::EMPTY,
                    };
                    let arguments = self.arguments(callee == Name::ASYNC)?;
                    let eval = (callee == Name::EVAL).then(|| self.scopes.direct_eval(start, self.context));
                    LinkKind::Call { arguments, eval }
                }
                Tok::Backtick if in_optional_chain => {
                    return fail(self.start(), "Invalid tagged template on optional chain");
                }
                Tok::Backtick => LinkKind::Template(self.tagged_template()?),
                _ if optional => self.member_name()?,
                Tok::Dot => {
                    self.advance();
                    self.member_name()?
                }
                Tok::Not | Tok::Binary(BinaryOp::Less | BinaryOp::Shl)
                    if self.is_typescript && self.eat_postfix_type()? =>
                {
                    continue;
                }
                _ if links.is_empty() => return Ok(base),
                _ => return Ok(self.finish(start, ExprKind::Chain { base, links: links.into_bump_slice() })),
            };
            links.push(Link { kind, optional, position });
        }
    }

    #[inline(always)]
    fn member_name(&mut self) -> Parsed<LinkKind<'a>> {
        if !self.at(Tok::PrivateName) {
            return Ok(LinkKind::Named(self.word()?));
        }
        let name = self.scopes.private_reference(self.token().name, self.start());
        self.advance();
        Ok(LinkKind::Private(name))
    }

    pub(super) fn bracketed(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<&'a Expr<'a>>) -> Parsed<&'a Expr<'a>> {
        self.advance();
        let expr = self.allowing_in(parse)?;
        self.expect(Tok::CloseBracket)?;
        Ok(expr)
    }

    /// Parses an argument or an array element.
    #[inline]
    pub(super) fn spreadable(&mut self, may_be_pattern: bool) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let spread = self.eat(Tok::Ellipsis);
        let value = self.allowing_in(|parser| parser.assignment_or_cover(may_be_pattern))?;
        Ok(if spread { self.finish(start, ExprKind::Spread(value)) } else { value })
    }

    fn arguments(&mut self, may_be_parameters: bool) -> Parsed<&'a [&'a Expr<'a>]> {
        let start = self.start();
        self.advance();
        let mut arguments = self.list();
        while !self.eat(Tok::CloseParen) {
            arguments.push(self.spreadable(may_be_parameters)?);
            if !self.at(Tok::CloseParen) && !self.eat(Tok::Comma) {
                if may_be_parameters && self.ends_in_annotation() {
                    return Ok(&[]);
                }
                return self.fail_here("missing ) after argument list");
            }
        }
        if may_be_parameters {
            self.note_possible_parameters(start, &arguments);
        }
        Ok(arguments.into_bump_slice())
    }

    #[inline(never)]
    pub(super) fn new_expression(&mut self) -> Parsed<&'a Expr<'a>> {
        self.check_stack()?;
        let start = self.start();
        self.advance();
        if self.eat(Tok::Dot) {
            self.expect_word(Name::TARGET)?;
            if !self.context.contains(Grammar::NEW_TARGET) {
                return fail(start, "new.target expression is not allowed here");
            }
            let reference = self.scopes.reference(Name::NEW_TARGET, start, Access::Read);
            return Ok(self.finish(start, ExprKind::NewTarget(reference)));
        }
        let callee_start = self.start();
        let callee = self.primary()?;
        match callee.kind {
            _ if callee.parenthesized => {}
            ExprKind::ImportCall { .. } => return fail(callee_start, "Cannot use new with import"),
            ExprKind::SuperCall(_) => return fail(callee_start, "'super' keyword unexpected here"),
            _ => {}
        }
        let callee = self.chain(callee_start, callee, false)?;
        let arguments = if self.at(Tok::OpenParen) { self.arguments(false)? } else { &[] };
        Ok(self.finish(start, ExprKind::New { callee, arguments }))
    }

    #[inline(never)]
    pub(super) fn super_expression(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        self.advance();
        let has_home = self.context.contains(Grammar::SUPER_PROPERTY);
        let key = match self.kind() {
            Tok::OpenParen if self.context.contains(Grammar::SUPER_CALL) => {
                let arguments = self.arguments(false)?;
                return Ok(self.super_call(start, Some(arguments)));
            }
            Tok::OpenBracket if has_home => PropertyKey::Computed(self.bracketed(Self::expression)?),
            Tok::Dot if has_home => {
                self.advance();
                if self.at(Tok::PrivateName) {
                    return fail(self.start(), "Unexpected private field");
                }
                PropertyKey::Named(self.word()?)
            }
            _ => return fail(start, "'super' keyword unexpected here"),
        };
        let this = self.scopes.reference(Name::THIS, start, Access::Read);
        let home_object = self.scopes.reference(Name::HOME_OBJECT, start, Access::Read);
        Ok(self.finish(start, ExprKind::SuperProperty(self.alloc(SuperProperty { this, home_object, key }))))
    }

    pub(super) fn super_call(&mut self, start: u32, arguments: Option<&'a [&'a Expr<'a>]>) -> &'a Expr<'a> {
        self.saw_super_call = true;
        let call = SuperCall {
            arguments,
            this: self.scopes.reference(Name::THIS, start, Access::Initialize),
            new_target: self.scopes.reference(Name::NEW_TARGET, start, Access::Read),
            function: self.scopes.reference(Name::ACTIVE_FUNCTION, start, Access::Read),
            field_initializer: self.field_initializer(start),
            properties: self.property_sources(start),
        };
        self.finish(start, ExprKind::SuperCall(self.alloc(call)))
    }

    #[inline(never)]
    pub(super) fn import_expression(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let in_module = self.context.contains(Grammar::MODULE);
        self.advance();
        if self.eat(Tok::Dot) {
            self.expect_word(Name::META)?;
            if !in_module {
                return fail(start, "Cannot use 'import.meta' outside a module");
            }
            return Ok(self.finish(start, ExprKind::ImportMeta));
        }
        if !in_module && !self.at(Tok::OpenParen) {
            return fail(start, "Cannot use import statement outside a module");
        }
        self.expect(Tok::OpenParen)?;
        let specifier = self.allowing_in(Self::assignment)?;
        self.separator(Tok::CloseParen)?;
        let options = if self.at(Tok::CloseParen) { None } else { Some(self.allowing_in(Self::assignment)?) };
        self.separator(Tok::CloseParen)?;
        self.expect(Tok::CloseParen)?;
        Ok(self.finish(start, ExprKind::ImportCall { specifier, options }))
    }
}
