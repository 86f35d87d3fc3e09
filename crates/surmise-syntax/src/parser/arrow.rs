//! Telling an arrow's parameters from an expression in parentheses.
//!
//! They are read as an expression until a token shows otherwise, and then again from their start. The functions inside
//! them are not: the records of the first reading are kept for the second, so that nesting cannot multiply the work.

use std::sync::Arc;

use super::function::Head;
use super::typescript::Opening;
use super::{Grammar, Parsed, Parser, Shared};
use crate::ast::{Expr, ExprKind};
use crate::lexer::Tok;
use crate::{FunctionFlags, FunctionKind, FunctionRecord, Name};

impl Shared {
    /// Keeps the records of functions that are about to be met again.
    pub(super) fn keep_checked(&mut self, records: &[Arc<FunctionRecord>]) {
        self.checked.extend(records.iter().map(|record| (record.code_start, record.clone())));
    }

    /// The record of the function whose code starts at `position`, if it was checked under the same grammar.
    pub(super) fn take_checked(&mut self, position: u32, head: &Head, context: Grammar) -> Option<Arc<FunctionRecord>> {
        let record = self.checked.remove(&position)?;
        if (record.start, record.kind, record.context) == (head.start, head.kind, context) {
            return Some(record);
        }
        self.keep_checked(&record.inner);
        None
    }
}

impl<'a> Parser<'a, '_> {
    #[inline(always)]
    pub(super) fn at_recorded_arrow(&self) -> bool {
        self.recorded.first().is_some_and(|next| next.start == self.start() && next.kind == FunctionKind::Arrow)
    }

    #[inline(never)]
    pub(super) fn arrow(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let mut flags = FunctionFlags::empty();
        if self.token().is(Name::ASYNC) && self.peek_on_line().is_some_and(|next| next.kind != Tok::Arrow) {
            self.advance();
            flags = FunctionFlags::ASYNC;
        }
        let function = self.function(&Head { start, kind: FunctionKind::Arrow, flags, name: None }, start)?;
        Ok(self.finish(start, ExprKind::Function(function)))
    }

    /// Parses what starts like an arrow's parameters, and goes back if it turns out that it was.
    #[inline(never)]
    pub(super) fn conditional_or_arrow(&mut self) -> Parsed<&'a Expr<'a>> {
        let first = *self.token();
        // In a second pass every arrow has a record, and this has none.
        let known =
            if self.shared.is_second_pass { Some(false) } else { self.shared.is_arrow.get(&first.start).copied() };
        let opening = match known {
            Some(true) => return self.arrow(),
            Some(false) => return self.conditional(),
            None if self.is_typescript => self.opening()?,
            None => Opening::Other,
        };
        if matches!(opening, Opening::Arrow) {
            return self.arrow();
        }
        let (cursor, mark, after_parenthesis) = (self.lexer.cursor(), self.scopes.mark(), self.after_parenthesis);
        let expr = self.conditional()?;
        let mut is_arrow = self.at(Tok::Arrow);
        if let Opening::Parenthesis(start) = opening
            && self.at(Tok::Colon)
            && self.possible_parameters == Some((start, self.lexer.previous_end))
        {
            is_arrow = self.at_return_type(first.is(Name::ASYNC))?;
            self.shared.is_arrow.insert(first.start, is_arrow);
        }
        if !is_arrow {
            return Ok(expr);
        }
        if let records @ [_, ..] = self.scopes.records_since(&mark) {
            self.shared.is_arrow.insert(first.start, true);
            self.shared.keep_checked(records);
        }
        self.lexer.restore(cursor);
        self.scopes.rewind(&mark);
        self.after_parenthesis = after_parenthesis;
        self.cover_error = None;
        self.arrow()
    }
}
