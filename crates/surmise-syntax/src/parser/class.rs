//! Classes, and the synthetic functions that they imply.
//!
//! The value of a field and a static block are each checked as a small function of their own, a piece. The pieces of
//! a class are then listed in the records of two initializers, and parsed together when those are compiled.

use std::sync::Arc;

use super::function::Head;
use super::literal::MemberHead;
use super::{Grammar, Parsed, Parser, fail};
use crate::ast::{Block, Class, ClassElement, Expr, ExprKind, Method, PropertyKey, Stmt, StmtKind, UnitBody};
use crate::function::{FieldKey, Member};
use crate::lexer::Tok;
use crate::scope::{Access, Implicit};
use crate::{BindingKind, FunctionFlags, FunctionId, FunctionKind, FunctionRecord, Name, ScopeKind};

/// The elements of a class so far.
struct Body<'a> {
    is_derived: bool,
    constructor: Option<FunctionId>,
    elements: bumpalo::collections::Vec<'a, ClassElement<'a>>,
    instance_members: Vec<Member>,
    static_members: Vec<Member>,
}

impl<'a, 's> Parser<'a, 's> {
    /// Parses `class` and the name after it, if there is one.
    pub(super) fn class_name(&mut self) -> Parsed<Option<(Name, u32)>> {
        self.advance();
        if matches!(self.kind(), Tok::OpenBrace | Tok::Extends) || self.at_angle() || self.at_implements() {
            return Ok(None);
        }
        let position = self.start();
        Ok(Some((self.in_context(self.context | Grammar::STRICT, Self::binding_identifier)?, position)))
    }

    #[inline(never)]
    pub(super) fn class_expression(&mut self) -> Parsed<&'a Expr<'a>> {
        let start = self.start();
        let name = self.class_name()?;
        self.class(start, name.map(|(name, _)| name))
    }

    /// Parses what follows the name.
    pub(super) fn class(&mut self, start: u32, name: Option<Name>) -> Parsed<&'a Expr<'a>> {
        self.check_stack()?;
        let context = (self.context | Grammar::STRICT) - Grammar::UNBRACKETED;
        let class = self.in_context(context, |parser| parser.class_tail(start, name))?;
        Ok(self.finish(start, ExprKind::Class(class)))
    }

    fn class_tail(&mut self, start: u32, name: Option<Name>) -> Parsed<&'a Class<'a>> {
        let scope = self.scopes.open(ScopeKind::Class, start);
        let inner_binding = name.map(|name| self.scopes.declare(name, BindingKind::Const));
        self.type_parameters()?;
        let outer_error = self.cover_error.take();
        let heritage = if self.eat(Tok::Extends) { Some(self.left_hand_side()?) } else { None };
        self.report_cover_error()?;
        self.cover_error = outer_error;
        self.heritage_types()?;

        let body_scope = self.scopes.open(ScopeKind::ClassBody, self.start());
        self.expect(Tok::OpenBrace)?;
        let mut body = Body {
            is_derived: heritage.is_some(),
            constructor: None,
            elements: self.list(),
            instance_members: Vec::new(),
            static_members: Vec::new(),
        };
        while !self.eat(Tok::CloseBrace) {
            if !self.eat(Tok::Semicolon) {
                self.class_element(&mut body)?;
            }
        }

        self.place_parameter_properties(&mut body);

        let range = start..self.lexer.previous_end;
        let mut initializer = |brand, mut members: Vec<Member>| {
            if self.scopes.is_declared_here(brand) {
                members.insert(0, Member::Brand(self.lexer.names.text(brand).clone()));
            }
            let (kind, flags) = (FunctionKind::ClassInitializer, FunctionFlags::empty());
            (!members.is_empty()).then(|| {
                let record = FunctionRecord::synthetic(kind, flags, range.clone(), members);
                let function = self.scopes.add_function(Arc::new(record), range.end - 1);
                Method { function, scope: self.scopes.wrap_method(function, false) }
            })
        };
        let instance_initializer = initializer(Name::BRAND, body.instance_members);
        let static_initializer = initializer(Name::STATIC_BRAND, body.static_members);
        let function = body.constructor.unwrap_or_else(|| {
            let (kind, flags) = (constructor_kind(body.is_derived), FunctionFlags::DEFAULT_CONSTRUCTOR);
            self.scopes.add_function(Arc::new(FunctionRecord::synthetic(kind, flags, range.clone(), Vec::new())), start)
        });
        self.scopes.defer_to_class_end(function, range.clone());
        let constructor = Method { function, scope: self.scopes.wrap_method(function, instance_initializer.is_some()) };
        for element in &body.elements {
            if let ClassElement::Method { method, .. } = element {
                self.scopes.defer_to_class_end(method.function, range.clone());
            }
        }
        self.scopes.close();
        if let Some(binding) = inner_binding {
            self.scopes.end_dead_zone(binding, range.end - 1);
        }
        self.scopes.close();
        Ok(self.alloc(Class {
            name,
            scope,
            inner_binding,
            heritage,
            body_scope,
            constructor,
            elements: body.elements.into_bump_slice(),
            instance_initializer,
            static_initializer,
        }))
    }

    /// Parameter properties get their values after the fields, but come before them in the order of keys.
    fn place_parameter_properties(&self, body: &mut Body<'a>) {
        let Some(constructor) = body.constructor.filter(|_| !body.instance_members.is_empty()) else { return };
        let fields = self.scopes.record(constructor).members.iter().cloned();
        body.instance_members.splice(..0, fields);
    }

    fn class_element(&mut self, body: &mut Body<'a>) -> Parsed<()> {
        if self.token().is(Name::STATIC) && self.lexer.peek(1).kind == Tok::OpenBrace {
            self.advance();
            body.static_members.push(Member::StaticBlock(self.piece_record(Grammar::STATIC_BLOCK)?));
            return Ok(());
        }
        let (head, is_static) = if self.is_typescript {
            let Some(member) = self.typed_member_head()? else { return Ok(()) };
            member
        } else {
            let is_static = self.at_modifier(Name::STATIC) && self.eat(Tok::Identifier);
            (self.member_head(true)?, is_static)
        };
        if is_static && head.is_named(Name::PROTOTYPE) {
            return fail(head.token.start, "Classes may not have a static property named 'prototype'");
        }
        if head.token.kind == Tok::PrivateName {
            self.declare_private(&head, is_static)?;
        }
        let Some((mut kind, flags)) = head.function else { return self.field(&head, is_static, body) };
        if !is_static && head.is_named(Name::CONSTRUCTOR) {
            let complaint = match kind {
                FunctionKind::Getter | FunctionKind::Setter => Some("Class constructor may not be an accessor"),
                _ if flags.contains(FunctionFlags::GENERATOR) => Some("Class constructor may not be a generator"),
                _ if flags.contains(FunctionFlags::ASYNC) => Some("Class constructor may not be an async method"),
                _ => body.constructor.map(|_| "A class may only have one constructor"),
            };
            complaint.map_or(Ok(()), |message| fail(head.token.start, message))?;
            kind = constructor_kind(body.is_derived);
        }
        let function = self.function(&Head { start: head.start, kind, flags, name: None }, head.start)?;
        if kind.is_constructor() {
            body.constructor = Some(function);
        } else {
            let method = Method { function, scope: self.scopes.wrap_method(function, false) };
            body.elements.push(ClassElement::Method { key: head.key, method, is_static });
        }
        Ok(())
    }

    fn declare_private(&mut self, head: &MemberHead<'_>, is_static: bool) -> Parsed<()> {
        let (name, position) = (head.token.name, head.token.start);
        if self.lexer.names.bytes(name) == b"#constructor" {
            return fail(position, "Classes may not have a field named '#constructor'");
        }
        let kind = match head.function {
            None => BindingKind::PrivateField,
            Some((FunctionKind::Getter, _)) => BindingKind::PrivateGetter { is_static },
            Some((FunctionKind::Setter, _)) => BindingKind::PrivateSetter { is_static },
            Some(_) => BindingKind::PrivateMethod { is_static },
        };
        let declared = self.scopes.declare_private(name, kind);
        self.check_declared(declared, name, position)
    }

    fn field(&mut self, head: &MemberHead<'a>, is_static: bool, body: &mut Body<'a>) -> Parsed<()> {
        if head.is_named(Name::CONSTRUCTOR) {
            return fail(head.token.start, "Classes may not have a field named 'constructor'");
        }
        let names = &mut *self.lexer.names;
        let key = match head.key {
            PropertyKey::Named(name) => FieldKey::Named(names.text(name).clone()),
            PropertyKey::Private(_) => FieldKey::Private(names.text(head.token.name).clone()),
            PropertyKey::Computed(key) => {
                let name = names.intern(format!("<key {}>", body.elements.len()).as_bytes());
                let binding = self.scopes.declare(name, BindingKind::FieldKey);
                body.elements.push(ClassElement::FieldKey { key, binding });
                FieldKey::Computed(names.text(name).clone())
            }
        };
        self.annotation()?;
        let value = if self.eat(Tok::Assign) { Some(self.piece_record(Grammar::empty())?) } else { None };
        let members = if is_static { &mut body.static_members } else { &mut body.instance_members };
        members.push(Member::Field { key, value });
        self.semicolon()
    }

    fn piece_record(&mut self, extra: Grammar) -> Parsed<Arc<FunctionRecord>> {
        let start = self.start();
        let head = Head { start, kind: FunctionKind::ClassInitializer, flags: FunctionFlags::empty(), name: None };
        self.function_record(&head, self.function_context(&head) | extra, start)
    }

    /// Checks a piece as if it were the whole of an initializer.
    pub(super) fn lone_initializer_piece(&mut self) -> Parsed<()> {
        self.open_function(FunctionKind::ClassInitializer);
        if self.context.contains(Grammar::STATIC_BLOCK) {
            self.static_block()?;
        } else {
            self.assignment()?;
        }
        self.close_synthetic(FunctionKind::ClassInitializer);
        Ok(())
    }

    fn static_block(&mut self) -> Parsed<Block<'a>> {
        self.block_of_kind(ScopeKind::StaticBlock)
    }

    fn close_synthetic(&mut self, kind: FunctionKind) {
        self.scopes.close_function(Implicit { kind, own_name: None, mapped_arguments: false });
    }

    /// Builds the code of a class initializer or a default constructor.
    pub(super) fn synthetic_code(&mut self, record: &'s FunctionRecord) -> Parsed<UnitBody<'a>> {
        let mut code = self.open_function(record.kind);
        let mut body = self.list();
        if record.kind == FunctionKind::DerivedConstructor {
            self.lexer.seek(record.end);
            body.push(Stmt { kind: StmtKind::Expression(self.super_call(record.start, None)), start: record.start });
        }
        for member in &record.members {
            body.push(self.member_statement(member, record.start)?);
        }
        self.close_synthetic(record.kind);
        code.body = body.into_bump_slice();
        Ok(code)
    }

    fn member_statement(&mut self, member: &'s Member, class_start: u32) -> Parsed<Stmt<'a>> {
        let mut start = class_start;
        if let Some(piece) = member.piece() {
            start = piece.start;
            self.lexer.seek(start);
            self.context = piece.context;
            self.recorded = &piece.inner;
        }
        let kind = match member {
            Member::StaticBlock(_) => StmtKind::Block(self.static_block()?),
            Member::Brand(name) => StmtKind::InstallBrand {
                this: self.scopes.reference(Name::THIS, start, Access::Read),
                brand: self.scopes.reference(self.lexer.names.intern_text(name), start, Access::Read),
            },
            Member::Field { key, value } => {
                let names = &mut *self.lexer.names;
                let key = match key {
                    FieldKey::Named(name) => PropertyKey::Named(names.intern_text(name)),
                    FieldKey::Private(name) => {
                        PropertyKey::Private(self.scopes.private_reference(names.intern_text(name), start))
                    }
                    FieldKey::Computed(name) => {
                        let reference = self.scopes.reference(names.intern_text(name), start, Access::Read);
                        PropertyKey::Computed(self.implied(start, ExprKind::Identifier(reference)))
                    }
                };
                let value = if value.is_some() { Some(self.assignment()?) } else { None };
                StmtKind::DefineField { this: self.scopes.reference(Name::THIS, start, Access::Read), key, value }
            }
        };
        Ok(Stmt { kind, start })
    }
}

fn constructor_kind(is_derived: bool) -> FunctionKind {
    if is_derived { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor }
}
