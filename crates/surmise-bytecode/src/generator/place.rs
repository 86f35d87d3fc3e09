//! Places: what the specification calls references. The parts of a place are evaluated once, into registers, and
//! then it can be read and written.

use surmise_syntax::ast::{Expr, ExprKind, Link, LinkKind, Pattern, PatternKind, PropertyKey, SuperProperty};
use surmise_syntax::{Name, PrivateId, PrivateKind, Slot, Text, Units};

use super::Generator;
use super::variable::Variable;
use crate::{ElementSite, Instr, Reg, RuntimeOp, Test};

/// An evaluated property key.
#[derive(Clone, Copy)]
pub(super) enum Key {
    /// Not an array index.
    Name(Name),
    /// Not yet converted, unless it came from [`Generator::converted_key`].
    Value(Reg),
    Private(PrivateId),
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Variable(Variable),
    Member { object: Reg, key: Key },
    Super { base: Reg, key: Reg, this: Reg },
}

impl Generator<'_> {
    /// Evaluates a target that is no array or object pattern. `later` is what is evaluated before the last use of it.
    /// Leaves the position at the part of the source that an error about the place should point to.
    pub(super) fn place(&mut self, target: &Pattern, later: &[&Expr]) -> Place {
        self.position = target.start;
        match target.kind {
            PatternKind::Identifier(id) => Place::Variable(self.resolve(id)),
            PatternKind::Member(Expr { kind: ExprKind::SuperProperty(property), .. }) => {
                self.super_place(property, later)
            }
            PatternKind::Member(&Expr { kind: ExprKind::Chain { base, links: [links @ .., last] }, start, .. }) => {
                let object = self.chain_prefix(start, base, links, &mut None);
                let (object, key) = self.member(object, last, later);
                Place::Member { object, key }
            }
            PatternKind::Call(call) => {
                self.effect(call);
                self.throw_reference_error("Invalid left-hand side in assignment");
                // What uses this place cannot be reached.
                Place::Member { object: Reg::THIS, key: Key::Name(Name::EMPTY) }
            }
            _ => unreachable!("the parser allows no such target"),
        }
    }

    /// [`Self::place`] for a target that is only written, and whose value takes code to work out.
    pub(super) fn place_ahead(&mut self, target: &Pattern, later: &[&Expr]) -> Place {
        let PatternKind::Identifier(id) = target.kind else { return self.place(target, later) };
        self.position = target.start;
        Place::Variable(self.resolve_ahead(id))
    }

    /// Evaluates the key of a link that is a member access. Returns it with where the object is by then.
    pub(super) fn member(&mut self, mut object: Reg, link: &Link, later: &[&Expr]) -> (Reg, Key) {
        object = self.preserve(object, later);
        let key = match link.kind {
            LinkKind::Named(name) => Key::Name(name),
            LinkKind::Private(id) => Key::Private(id),
            LinkKind::Computed(key) => {
                object = self.preserve(object, &[key]);
                self.key(PropertyKey::Computed(key), later)
            }
            LinkKind::Call { .. } | LinkKind::Template(_) => unreachable!("a call is no member access"),
        };
        self.position = self.position_of_link(link);
        (object, key)
    }

    /// The position of the name in `.name`, or else of the link's first token.
    pub(super) fn position_of_link(&self, link: &Link) -> u32 {
        if !matches!(link.kind, LinkKind::Named(_) | LinkKind::Private(_)) {
            return link.position;
        }
        let rest = self.job.source.bytes().iter().skip(link.position as usize);
        link.position + rest.take_while(|byte| matches!(byte, b'?' | b'.') || byte.is_ascii_whitespace()).count() as u32
    }

    pub(super) fn super_place(&mut self, property: &SuperProperty, later: &[&Expr]) -> Place {
        let position = self.position;
        let this = self.read_name(property.this, None);
        let key = self.key(property.key, later);
        let key = self.key_register(key);
        let base = self.temporary();
        self.read_name(property.home_object, Some(base));
        self.position = position;
        self.compute(RuntimeOp::GetPrototype, base, &[base], 0);
        Place::Super { base, key, this }
    }

    pub(super) fn key(&mut self, key: PropertyKey, later: &[&Expr]) -> Key {
        match key {
            PropertyKey::Named(name) | PropertyKey::Computed(&Expr { kind: ExprKind::String(name), .. }) => {
                let Some(index) = array_index(self.text(name)) else { return Key::Name(name) };
                let dst = self.temporary();
                self.load_number(dst, index.into());
                Key::Value(dst)
            }
            PropertyKey::Computed(expr) => {
                let value = self.value(expr);
                Key::Value(self.preserve(value, later))
            }
            PropertyKey::Private(id) => Key::Private(id),
        }
    }

    /// Evaluates a key and converts it at once, into a register that nothing else writes.
    pub(super) fn converted_key(&mut self, key: PropertyKey) -> Key {
        match key {
            PropertyKey::Computed(expr) if !matches!(expr.kind, ExprKind::String(_)) => {
                let dst = self.temporary();
                self.value_into(expr, dst);
                if !is_primitive(expr) {
                    self.when(Test::Object, true, dst, |this| this.compute(RuntimeOp::ToPropertyKey, dst, &[dst], 0));
                }
                Key::Value(dst)
            }
            _ => self.key(key, &[]),
        }
    }

    /// The key as a value: for a private name, its symbol.
    pub(super) fn key_register(&mut self, key: Key) -> Reg {
        match key {
            Key::Name(name) => self.string(name),
            Key::Value(reg) => reg,
            Key::Private(id) => {
                let (PrivateKind::Field { symbol }
                | PrivateKind::Method { brand: symbol, .. }
                | PrivateKind::Accessor { brand: symbol, .. }) = self.scopes[id].kind;
                self.read_hidden(symbol, None)
            }
        }
    }

    /// [`Self::place`] for a target that is both read and written, whose key must still be converted only once.
    pub(super) fn place_to_modify(&mut self, target: &Pattern, later: &[&Expr]) -> Place {
        let mut place = self.place(target, later);
        let key_expr = match target.kind {
            PatternKind::Member(member) => computed_key(member),
            _ => None,
        };
        if let Place::Member { object, key: Key::Value(key) } | Place::Super { base: object, key, .. } = &mut place
            && key_expr.is_some_and(|expr| !is_primitive(expr))
        {
            *key = self.duplicate(*key);
            self.when(Test::Object, true, *key, |this| {
                this.perform(RuntimeOp::RequireObjectCoercible, &[*object], 0);
                this.compute(RuntimeOp::ToPropertyKey, *key, &[*key], 0);
            });
        }
        place
    }

    /// The register that a write to `place` goes to, if it takes no more than that.
    pub(super) fn register_of(&self, place: Place) -> Option<Reg> {
        match place {
            Place::Variable(variable) => self.plain_register(variable),
            _ => None,
        }
    }

    pub(super) fn read(&mut self, place: Place, dst: Option<Reg>) -> Reg {
        match place {
            Place::Variable(variable) => self.read_variable(variable, false, dst),
            Place::Member { object, key } => {
                let dst = self.or_temporary(dst);
                self.with_temporaries(|this| this.read_member(dst, object, key));
                dst
            }
            Place::Super { base, key, this } => {
                let dst = self.or_temporary(dst);
                self.compute(RuntimeOp::GetSuper, dst, &[base, key, this], 0);
                dst
            }
        }
    }

    fn read_member(&mut self, dst: Reg, object: Reg, key: Key) {
        let site = ElementSite::default();
        match key {
            Key::Name(name) => self.get_property(dst, object, self.text(name)),
            Key::Value(key) => self.emit(Instr::GetElement { dst, object, key, site }),
            Key::Private(id) => match self.scopes[id].kind {
                PrivateKind::Field { symbol } => {
                    let key = self.read_hidden(symbol, None);
                    self.emit(Instr::GetPrivate { dst, object, key, site });
                }
                PrivateKind::Method { brand, function } => {
                    self.check_brand(object, brand);
                    self.read_hidden(function, Some(dst));
                }
                PrivateKind::Accessor { brand, getter, .. } => {
                    self.check_brand(object, brand);
                    let Some(getter) = getter else { return self.throw_about(id, "was defined without a getter") };
                    let getter = self.read_hidden(getter, None);
                    self.call_method(dst, getter, object, None);
                }
            },
        }
    }

    pub(super) fn write(&mut self, place: Place, value: Reg) {
        self.with_temporaries(|g| match place {
            Place::Variable(variable) => g.write_variable(variable, value),
            Place::Member { object, key } => g.write_member(object, key, value),
            Place::Super { base, key, this } => {
                g.perform(RuntimeOp::SetSuper, &[base, key, value, this], g.strict.into())
            }
        });
    }

    fn write_member(&mut self, object: Reg, key: Key, value: Reg) {
        let (strict, site) = (self.strict, ElementSite::default());
        match key {
            Key::Name(name) => {
                let site = self.property_site(self.text(name).into());
                self.emit(Instr::SetProperty { strict, object, value, site });
            }
            Key::Value(key) if self.job.flags.contains(crate::FunctionFlags::BUILT_IN) => {
                self.emit(Instr::DefineElement { object, key, value, site })
            }
            Key::Value(key) => self.emit(Instr::SetElement { strict, object, key, value, site }),
            Key::Private(id) => match self.scopes[id].kind {
                PrivateKind::Field { symbol } => {
                    let key = self.read_hidden(symbol, None);
                    self.emit(Instr::SetPrivate { object, key, value, site });
                }
                PrivateKind::Method { brand, .. } => {
                    self.check_brand(object, brand);
                    self.throw_about(id, "is a private method, and not writable");
                }
                PrivateKind::Accessor { brand, setter, .. } => {
                    self.check_brand(object, brand);
                    let Some(setter) = setter else { return self.throw_about(id, "was defined without a setter") };
                    let setter = self.read_hidden(setter, None);
                    self.call_method(setter, setter, object, Some(value));
                }
            },
        }
    }

    /// Defines an own data property, or a private field.
    pub(super) fn define(&mut self, object: Reg, key: Key, value: Reg) {
        let site = ElementSite::default();
        let instr = match key {
            Key::Name(name) => {
                Instr::DefineProperty { object, value, site: self.property_site(self.text(name).into()) }
            }
            Key::Value(key) => Instr::DefineElement { object, key, value, site },
            Key::Private(_) => Instr::DefinePrivate { object, key: self.key_register(key), value, site },
        };
        self.emit(instr);
    }

    fn check_brand(&mut self, object: Reg, brand: Slot) {
        let key = self.read_hidden(brand, None);
        self.emit(Instr::GetPrivate { dst: key, object, key, site: ElementSite::default() });
    }

    fn throw_about(&mut self, private: PrivateId, complaint: &str) {
        self.throw_type_error(&format!("'{}' {complaint}", self.text(self.scopes[private].name)));
    }
}

fn computed_key<'e>(member: &Expr<'e>) -> Option<&'e Expr<'e>> {
    match member.kind {
        ExprKind::Chain { links: [.., Link { kind: LinkKind::Computed(key), .. }], .. }
        | ExprKind::SuperProperty(SuperProperty { key: PropertyKey::Computed(key), .. }) => Some(key),
        _ => None,
    }
}

/// Whether the expression can never give an object.
fn is_primitive(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::Template { .. }
            | ExprKind::Unary { .. }
            | ExprKind::Update { .. }
            | ExprKind::Binary { .. }
    )
}

/// The array index that `text` is the canonical spelling of.
pub(super) fn array_index(text: &Text) -> Option<u32> {
    match text.units() {
        Units::Latin1(b"0") => Some(0),
        Units::Latin1(digits @ [b'1'..=b'9', ..]) => {
            str::from_utf8(digits).ok()?.parse().ok().filter(|&n| n != u32::MAX)
        }
        _ => None,
    }
}
