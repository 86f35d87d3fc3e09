//! Functions: their code, and the records that stand in for it.

use std::sync::Arc;

use super::pattern::Binder;
use super::{Grammar, Parsed, Parser, fail};
use crate::ast::{Element, Expr, ExprKind, Pattern, PatternKind, Stmt, StmtKind, UnitBody};
use crate::function::{FieldKey, Member};
use crate::lexer::Tok;
use crate::scope::{Access, Implicit};
use crate::{FunctionFlags, FunctionId, FunctionKind, FunctionRecord, Name, RefId, ScopeId, ScopeKind};

/// What is known of a function before its parameters.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub start: u32,
    pub kind: FunctionKind,
    pub flags: FunctionFlags,
    /// With its offset.
    pub name: Option<(Name, u32)>,
}

/// What its code adds to that.
pub(super) struct Signature {
    flags: FunctionFlags,
    length: u32,
    parameters_end: u32,
}

/// What a directive prologue asked for.
#[derive(Default)]
pub(super) struct Directives {
    use_strict: Option<u32>,
    never_inline: bool,
    never_optimize: bool,
}

impl UnitBody<'_> {
    pub(super) fn empty(scope: ScopeId) -> Self {
        UnitBody {
            scope,
            parameters: &[],
            rest: None,
            body_scope: None,
            body: &[],
            field_initializer: None,
            this: None,
        }
    }
}

/// The meanings of `yield` and `await` in a function with these flags.
fn suspension(flags: FunctionFlags) -> Grammar {
    let mut context = Grammar::empty();
    context.set(Grammar::AWAIT, flags.contains(FunctionFlags::ASYNC));
    context.set(Grammar::YIELD, flags.contains(FunctionFlags::GENERATOR));
    context
}

const SUSPENSION: Grammar = Grammar::YIELD.union(Grammar::AWAIT).union(Grammar::STATIC_BLOCK);

impl<'a> Parser<'a, '_> {
    /// Parses `function`, with the `async` before it and the `*` after it.
    pub(super) fn function_keywords(&mut self) -> Parsed<Head> {
        let start = self.start();
        let mut flags = FunctionFlags::empty();
        flags.set(FunctionFlags::ASYNC, self.eat_word(Name::ASYNC));
        self.expect(Tok::Function)?;
        flags.set(FunctionFlags::GENERATOR, self.eat(Tok::STAR));
        Ok(Head { start, kind: FunctionKind::Normal, flags, name: None })
    }

    #[inline(never)]
    pub(super) fn function_expression(&mut self) -> Parsed<&'a Expr<'a>> {
        let mut head = self.function_keywords()?;
        if !self.at(Tok::OpenParen) && !self.at_angle() {
            let position = self.start();
            let context = (self.context - SUSPENSION) | suspension(head.flags);
            head.name = Some((self.in_context(context, Self::binding_identifier)?, position));
            head.flags |= FunctionFlags::BINDS_OWN_NAME;
        }
        let function = self.function(&head, head.start)?;
        Ok(self.finish(head.start, ExprKind::Function(function)))
    }

    /// Parses an inner function from its parameters on. Its closure is created when the code reaches `position`.
    pub(super) fn function(&mut self, head: &Head, position: u32) -> Parsed<FunctionId> {
        let record = self.function_record(head, self.function_context(head), position)?;
        Ok(self.scopes.add_function(record, position))
    }

    pub(super) fn function_context(&self, head: &Head) -> Grammar {
        let method = Grammar::NEW_TARGET | Grammar::SUPER_PROPERTY;
        let own = match head.kind {
            FunctionKind::Arrow => self.context & (Grammar::LEXICAL | SUSPENSION | Grammar::UNBRACKETED),
            FunctionKind::Normal => Grammar::NEW_TARGET,
            FunctionKind::DerivedConstructor => method | Grammar::SUPER_CALL,
            FunctionKind::ClassInitializer => method | Grammar::NO_ARGUMENTS,
            FunctionKind::Method | FunctionKind::Getter | FunctionKind::Setter | FunctionKind::BaseConstructor => {
                method
            }
        };
        own | suspension(head.flags) | (self.context & (Grammar::STRICT | Grammar::MODULE))
    }

    /// Steps over a function that has a record, or checks one that does not and makes its record.
    pub(super) fn function_record(
        &mut self,
        head: &Head,
        context: Grammar,
        position: u32,
    ) -> Parsed<Arc<FunctionRecord>> {
        if let [record, rest @ ..] = self.recorded {
            debug_assert_eq!(record.start, head.start);
            self.recorded = rest;
            self.lexer.seek(record.end);
            self.scopes.capture_skipped(record, position, self.lexer.names);
            return Ok(record.clone());
        }
        let (code_start, mark) = (self.start(), self.scopes.mark());
        if !self.shared.checked.is_empty()
            && let Some(record) = self.shared.take_checked(code_start, head, context)
        {
            self.lexer.seek(record.end);
            self.scopes.capture_checked(&record, position, self.lexer.names);
            return Ok(record);
        }
        let mut arena = self.shared.spare_arenas.pop().unwrap_or_default();
        let lexer = self.lexer.fork_discarding();
        self.shared.record_count += 1;
        let mut inner = Parser::new(&arena, lexer, self.scopes, self.shared, self.stack_limit, self.watch, context);
        inner.outer_bytes = self.outer_bytes + self.arena.allocated_bytes();
        let Signature { mut flags, length, parameters_end } = match head.kind {
            FunctionKind::ClassInitializer => {
                inner.lone_initializer_piece()?;
                Signature { flags: FunctionFlags::STRICT, length: 0, parameters_end: code_start }
            }
            _ => inner.function_code(head)?.1,
        };
        let cursor = inner.lexer.cursor();
        let field = |&name: &Name| Member::Field { key: FieldKey::Named(inner.text(name)), value: None };
        let members = inner.parameter_properties.iter().map(field).collect();
        drop(inner);
        self.lexer.restore(cursor);
        arena.reset();
        self.shared.spare_arenas.push(arena);

        let (free, inner) = self.scopes.end_function(&mark, self.lexer.names);
        flags.set(FunctionFlags::CONTAINS_EVAL, self.scopes.is_free(Name::DIRECT_EVAL));
        flags.set(FunctionFlags::PARENTHESIZED, self.after_parenthesis == head.start);
        let record = Arc::new(FunctionRecord {
            name: head.name.map(|(name, _)| self.lexer.names.text(name).clone()),
            kind: head.kind,
            flags,
            length,
            family: 1 + inner.iter().map(|record| record.family).sum::<u32>(),
            start: head.start,
            code_start,
            parameters_end,
            end: self.lexer.previous_end,
            context,
            uses_home_object: self.scopes.is_free(Name::HOME_OBJECT),
            free,
            inner,
            members,
        });
        self.scopes.capture_ended(&record, position);
        Ok(record)
    }

    /// The reference through which a constructor finds its class's field initializer, if there is one.
    pub(super) fn field_initializer(&mut self, position: u32) -> Option<RefId> {
        let exists = !self.lexer.discarding && self.shared.outer.has_field_initializer();
        exists.then(|| self.scopes.reference(Name::FIELD_INITIALIZER, position, Access::Read))
    }

    /// Opens the scope of a function, and notes what a constructor uses without saying so.
    pub(super) fn open_function(&mut self, kind: FunctionKind) -> UnitBody<'a> {
        let start = self.start();
        let mut code = UnitBody::empty(self.scopes.open(ScopeKind::Function, start));
        if kind == FunctionKind::BaseConstructor {
            code.field_initializer = self.field_initializer(start);
        }
        if kind == FunctionKind::DerivedConstructor || code.field_initializer.is_some() {
            self.scopes.reference(Name::THIS, start, Access::Read);
        }
        code
    }

    /// Parses the parameters and the body of this parser's own function.
    pub(super) fn function_code(&mut self, head: &Head) -> Parsed<(UnitBody<'a>, Signature)> {
        let is_arrow = head.kind == FunctionKind::Arrow;
        let mut code = self.open_function(head.kind);
        self.type_parameters()?;
        let parameters_start = self.start();
        (code.parameters, code.rest) =
            self.in_context(self.context | Grammar::PARAMETERS, |parser| parser.parameters(head))?;
        let parameters_end = self.lexer.previous_end - 1;
        check_accessor_parameters(head.kind, &code, parameters_start)?;
        self.return_annotation()?;
        if is_arrow {
            if !self.at(Tok::Arrow) {
                return fail(head.start, "Malformed arrow function parameter list");
            }
            if self.token().after_newline {
                return self.unexpected();
            }
            self.advance();
        }

        let start = self.start();
        self.scopes.set_start(start);
        code.body_scope = self.saw_pattern_expression.then(|| self.scopes.open(ScopeKind::FunctionBody, start));
        self.context = (self.context - SUSPENSION) | suspension(head.flags) | Grammar::RETURN;
        let mut directives = Directives::default();
        if is_arrow && !self.at(Tok::OpenBrace) {
            let value = self.assignment()?;
            code.body = self.alloc([Stmt { kind: StmtKind::Return(Some(value)), start }]);
        } else {
            self.context -= Grammar::UNBRACKETED;
            self.expect(Tok::OpenBrace)?;
            (code.body, directives) = self.body(Tok::CloseBrace)?;
            self.advance();
        }

        if !self.parameter_properties.is_empty() {
            code.body = self.with_parameter_properties(head.kind, start, code.body)?;
        }

        let is_simple = code.rest.is_none()
            && code
                .parameters
                .iter()
                .all(|it| it.default.is_none() && matches!(it.target.kind, PatternKind::Identifier(_)));
        if let Some(position) = directives.use_strict {
            if !is_simple {
                return fail(position, "Illegal 'use strict' directive in function with non-simple parameter list");
            }
            self.recheck_names(head, code.parameters)?;
        }
        let is_legacy = is_simple && !self.is_strict();
        if let Some(position) = self.duplicate_parameter
            && !(is_legacy && head.kind == FunctionKind::Normal)
        {
            return fail(position, "Duplicate parameter name not allowed in this context");
        }
        let own_name = head.name.filter(|_| head.flags.contains(FunctionFlags::BINDS_OWN_NAME)).map(|(name, _)| name);
        self.scopes.close_function(Implicit { kind: head.kind, own_name, mapped_arguments: is_legacy });

        let mut flags = head.flags;
        flags.set(FunctionFlags::STRICT, self.is_strict());
        flags.set(FunctionFlags::SIMPLE_PARAMETERS, is_simple);
        flags.set(FunctionFlags::NEVER_INLINE, directives.never_inline || directives.never_optimize);
        flags.set(FunctionFlags::NEVER_OPTIMIZE, directives.never_optimize);
        let length = code.parameters.iter().take_while(|parameter| parameter.default.is_none()).count() as u32;
        Ok((code, Signature { flags, length, parameters_end }))
    }

    fn parameters(&mut self, head: &Head) -> Parsed<(&'a [Element<'a>], Option<&'a Pattern<'a>>)> {
        let (mut parameters, mut rest) = (self.list(), None);
        if head.kind == FunctionKind::Arrow && self.at(Tok::Arrow) && self.start() == head.start {
            // Only a body, which is being read to find its end.
            return Ok((&[], None));
        }
        if head.kind == FunctionKind::Arrow && self.at(Tok::Identifier) {
            let first = self.scopes.next_binding();
            let target = self.name_binding(Binder::Parameter)?;
            self.scopes.end_dead_zone(first, self.lexer.previous_end);
            return Ok((self.alloc([Element { target, default: None }]), None));
        }
        self.expect(Tok::OpenParen)?;
        while !self.eat(Tok::CloseParen) {
            let first = self.scopes.next_binding();
            if self.eat(Tok::Ellipsis) {
                rest = Some(self.binding_pattern(Binder::Parameter)?);
                self.annotation()?;
                match self.kind() {
                    Tok::Assign => return self.fail_here("Rest parameter may not have a default initializer"),
                    Tok::Comma => return self.fail_here("Rest parameter must be last formal parameter"),
                    _ => {}
                }
            } else if self.is_typescript {
                let parameter = self.typed_parameter(head.kind, parameters.is_empty())?;
                parameters.extend(parameter);
            } else {
                parameters.push(self.binding_element(Binder::Parameter)?);
            }
            self.scopes.end_dead_zone(first, self.lexer.previous_end);
            if !self.at(Tok::CloseParen) && !self.eat(Tok::Comma) {
                return self.fail_here("missing ) after formal parameters");
            }
        }
        Ok((parameters.into_bump_slice(), rest))
    }

    /// Applies the rules of strict code to the names that came before a function's `"use strict"`.
    fn recheck_names(&mut self, head: &Head, parameters: &[Element<'_>]) -> Parsed<()> {
        let parameters = parameters.iter().filter_map(|parameter| match parameter.target.kind {
            PatternKind::Identifier(reference) => Some((self.scopes.name_of(reference), parameter.target.start)),
            _ => None,
        });
        for (name, position) in head.name.into_iter().chain(parameters) {
            if name.is_reserved_in_strict_code() {
                self.check_identifier(name, position)?;
            }
            self.check_target_name(name, position)?;
        }
        Ok(())
    }

    /// Parses a directive prologue and the statements after it, up to `end`.
    pub(super) fn body(&mut self, end: Tok) -> Parsed<(&'a [Stmt<'a>], Directives)> {
        let mut statements = self.list();
        let mut directives = Directives::default();
        let mut first_legacy = None;
        while self.at(Tok::String) {
            let (token, text) = (*self.token(), self.lexer.token_text());
            let statement = self.statement_list_item()?;
            statements.push(statement);
            let StmtKind::Expression(Expr { kind: ExprKind::String(_), .. }) = statement.kind else { break };
            first_legacy = first_legacy.or(token.legacy.map(|legacy| (token.start, legacy)));
            match &text[1..text.len() - 1] {
                b"use strict" => {
                    directives.use_strict = Some(token.start);
                    self.context |= Grammar::STRICT;
                    if let Some((position, legacy)) = first_legacy {
                        return fail(position, legacy.message());
                    }
                }
                b"never inline" => directives.never_inline = true,
                b"never optimize" => directives.never_optimize = true,
                _ => {}
            }
        }
        while !self.at(end) {
            statements.push(self.statement_list_item()?);
        }
        Ok((statements.into_bump_slice(), directives))
    }
}

fn check_accessor_parameters(kind: FunctionKind, code: &UnitBody<'_>, position: u32) -> Parsed<()> {
    match (kind, code.parameters.len(), code.rest) {
        (FunctionKind::Getter, 0, None) | (FunctionKind::Setter, 1, None) => Ok(()),
        (FunctionKind::Getter, ..) => fail(position, "Getter must not have any formal parameters."),
        (FunctionKind::Setter, 0, Some(_)) => fail(position, "Setter function argument must not be a rest parameter"),
        (FunctionKind::Setter, ..) => fail(position, "Setter must have exactly one formal parameter."),
        _ => Ok(()),
    }
}
