//! Enums, namespaces and aliases: the declarations that make code.
//!
//! The body of an enum or a namespace is a scope whose first binding holds its object. What it exports is declared
//! there as a [`BindingKind::Member`], which lives in a property of that object.

use foldhash::HashSet;

use super::super::pattern::Binder;
use super::super::{Grammar, Parsed, Parser, fail};
use super::Erased;
use super::declaration::{Declared, Reach};
use crate::ast::{
    AssignOp, Declaration, DeclarationKind, Declarator, EnumMember, Expr, ExprKind, Link, LinkKind, LogicalOp,
    PatternKind, Stmt, StmtKind,
};
use crate::lexer::Tok;
use crate::scope::{Access, Merging, Origin};
use crate::{BindingKind, Name};

/// `import name = root.a.b`, or `import name = require("a")`. It may stand for a type, so it is run only if some
/// expression uses it.
#[derive(Clone, Copy)]
pub struct Alias<'a> {
    /// The offset of the statement.
    pub start: u32,
    pub name: Name,
    pub root: Name,
    pub root_position: u32,
    pub links: &'a [Link<'a>],
}

impl<'a> Parser<'a, '_> {
    pub(super) fn implied_name(&mut self, name: Name, position: u32) -> &'a Expr<'a> {
        let reference = self.scopes.reference(name, position, Access::Read);
        self.implied(position, ExprKind::Identifier(reference))
    }

    /// `object.key = value`
    pub(super) fn implied_store(&mut self, object: Name, key: Name, value: &'a Expr<'a>) -> StmtKind<'a> {
        let position = value.start;
        let base = self.implied_name(object, position);
        let links = self.alloc([Link { kind: LinkKind::Named(key), optional: false, position }]);
        let target =
            self.pattern(position, PatternKind::Member(self.implied(position, ExprKind::Chain { base, links })));
        StmtKind::Expression(self.implied(position, ExprKind::Assign { op: AssignOp::Plain, target, value }))
    }

    /// Declares the variable of an enum or a namespace, unless it merges with an earlier declaration. Gives the
    /// expression for its object.
    fn merged_object(&mut self, merging: Merging, position: u32) -> Parsed<&'a Expr<'a>> {
        let Merging { name, is_member, is_enum } = merging;
        let is_first = !self.scopes.is_declared_here(name);
        if is_first && is_member {
            self.bind(name, position, Binder::Member)?;
        } else if is_first && self.scopes.in_variable_scope() {
            let declared = self.scopes.declare_var(name, position, Origin::Ordinary);
            self.check_declared(declared, name, position)?;
        } else if is_first {
            self.scopes.declare(name, BindingKind::Var);
        }
        // A namespace may continue one of another script. An enum must not adopt a global such as `Event`.
        let op = if is_first && is_enum && !is_member { AssignOp::Plain } else { AssignOp::Logical(LogicalOp::Or) };
        let reference = self.scopes.reference(name, position, Access::Write);
        let target = self.pattern(position, PatternKind::Identifier(reference));
        let value = self.implied(position, ExprKind::Object(&[]));
        Ok(self.implied(position, ExprKind::Assign { op, target, value }))
    }

    pub(super) fn enumeration(&mut self, reach: Reach) -> Parsed<Declared<'a>> {
        self.eat(Tok::Const);
        self.advance();
        let position = self.start();
        let merging = Merging { name: self.binding_identifier()?, is_member: reach == Reach::Member, is_enum: true };
        let scope = self.scopes.open_namespace(merging, position);
        self.expect(Tok::OpenBrace)?;
        let mut members = self.list();
        while !self.eat(Tok::CloseBrace) {
            let member = self.enum_member(members.last())?;
            members.push(member);
            self.separator(Tok::CloseBrace)?;
        }
        self.scopes.close_namespace();
        let object = self.merged_object(merging, position)?;
        let statement = StmtKind::Enum { object, scope, members: members.into_bump_slice() };
        Ok(Declared { statement, variable: Some(merging.name) })
    }

    fn enum_member(&mut self, previous: Option<&EnumMember<'a>>) -> Parsed<EnumMember<'a>> {
        let start = self.start();
        let name = if self.eat(Tok::OpenBracket) {
            let name = self.string_literal()?;
            self.expect(Tok::CloseBracket).map(|()| name)
        } else if self.at(Tok::String) {
            self.string_literal()
        } else {
            self.word()
        }?;
        // A string could spell the name of a hidden binding or a private name.
        if !matches!(self.lexer.names.bytes(name), [] | [b'<' | b'#', ..]) {
            let declared = self.scopes.declare_lexical(name, BindingKind::Member, Origin::Ordinary);
            self.check_declared(declared, name, start)?;
            self.scopes.note_member(name);
        }
        let value = if self.eat(Tok::Assign) { Some(self.allowing_in(Self::assignment)?) } else { None };
        let is_string = |value: &Expr| matches!(value.kind, ExprKind::String(_) | ExprKind::Template { .. });
        if value.is_none() && previous.and_then(|member| member.value).is_some_and(is_string) {
            return fail(start, "An enum member that follows a string must have an initializer");
        }
        Ok(EnumMember { name, value, start })
    }

    /// Parses a namespace from its name on.
    pub(super) fn namespace(&mut self, reach: Reach) -> Parsed<Declared<'a>> {
        self.check_stack()?;
        let position = self.start();
        let merging = Merging { name: self.binding_identifier()?, is_member: reach == Reach::Member, is_enum: false };
        let scope = self.scopes.open_namespace(merging, position);
        let body: &[Stmt] = if self.at(Tok::Dot) {
            // The lexer does not spell out a name that it knows to follow a dot.
            self.lexer.seek(self.token().end);
            let kind = self.namespace(Reach::Member)?.statement;
            self.alloc([Stmt { kind, start: position }])
        } else {
            let context = self.context - (Grammar::RETURN | Grammar::BREAK | Grammar::CONTINUE);
            self.in_context(context, Self::namespace_body)?
        };
        let has_bindings = self.scopes.close_namespace();
        if !has_bindings && body.iter().all(|statement| matches!(statement.kind, StmtKind::Empty)) {
            self.note_erased(merging.name, Erased::Type);
            return Ok(Declared::NOTHING);
        }
        let object = self.merged_object(merging, position)?;
        Ok(Declared { statement: StmtKind::Namespace { object, scope, body }, variable: Some(merging.name) })
    }

    fn namespace_body(&mut self) -> Parsed<&'a [Stmt<'a>]> {
        self.expect(Tok::OpenBrace)?;
        let (mut body, outer_aliases) = (self.list(), std::mem::take(&mut self.aliases));
        while !self.eat(Tok::CloseBrace) {
            let start = self.start();
            if !self.eat(Tok::Export) {
                body.push(self.statement_list_item()?);
                continue;
            }
            let (kind, local) = self.namespace_export()?;
            body.push(Stmt { kind, start });
            if let Some(name) = local {
                self.scopes.note_member(name);
                let value = self.implied_name(name, self.lexer.previous_end);
                body.push(Stmt { kind: self.implied_store(Name::NAMESPACE, name, value), start });
            }
        }
        let body = self.settle_aliases(body.into_bump_slice(), []);
        self.aliases = outer_aliases;
        body
    }

    /// Parses what follows `export` in a namespace. A function or a class stays a variable, whose name is given
    /// so that it can be copied to the object.
    fn namespace_export(&mut self) -> Parsed<(StmtKind<'a>, Option<Name>)> {
        if let Some(declared) = self.typescript_declaration(Reach::Member)? {
            return Ok((declared.statement, None));
        }
        let (statement, name) = match self.at_declaration(false) {
            Some(kind @ (DeclarationKind::Var | DeclarationKind::Let | DeclarationKind::Const)) => {
                let declaration = self.declaration_of(kind, Binder::Member, false)?;
                self.semicolon()?;
                return Ok((StmtKind::Declaration(Declaration { kind: DeclarationKind::Var, ..declaration }), None));
            }
            _ if self.at(Tok::Class) => self.class_declaration(false)?,
            _ => self.function_declaration(false)?,
        };
        Ok((statement, Some(name)))
    }

    /// Declares the variable of an alias, and gives the statement that fills it.
    pub(super) fn alias_statement(&mut self, alias: Alias<'a>, reach: Reach) -> Parsed<StmtKind<'a>> {
        let kind = DeclarationKind::Var;
        let binder = if reach == Reach::Member { Binder::Member } else { Binder::Declaration(kind) };
        let reference = self.bind(alias.name, alias.start, binder)?;
        let target = self.pattern(alias.start, PatternKind::Identifier(reference));
        let value = match (self.implied_name(alias.root, alias.root_position), alias.links) {
            (base, []) => base,
            (base, links) => self.implied(alias.root_position, ExprKind::Chain { base, links }),
        };
        let declarators = self.alloc([Declarator { target, value: Some(value) }]);
        Ok(StmtKind::Declaration(Declaration { kind, declarators }))
    }

    /// At the end of a body: puts the aliases that it uses or exports in their places.
    pub fn settle_aliases(
        &mut self,
        body: &'a [Stmt<'a>],
        exported: impl IntoIterator<Item = Name>,
    ) -> Parsed<&'a [Stmt<'a>]> {
        if self.aliases.is_empty() {
            return Ok(body);
        }
        let mut used: HashSet<Name> = self.scopes.pending_names().chain(exported).collect();
        let body = self.arena.alloc_slice_copy(body);
        while let Some(alias) = self.aliases.pop() {
            if self.is_type(alias.root) {
                self.note_erased(alias.name, Erased::Type);
            } else if used.contains(&alias.name) {
                used.insert(alias.root);
                let index = body.partition_point(|statement| statement.start < alias.start);
                body[index].kind = self.alias_statement(alias, Reach::Local)?;
            }
        }
        Ok(body)
    }
}
