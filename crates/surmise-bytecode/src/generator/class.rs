//! Closures, the names that they take from their surroundings, methods and classes.

use surmise_syntax::ast::{Class, ClassElement, Expr, ExprKind, Method, PropertyKey};
use surmise_syntax::{BindingKind, FunctionKind, Location, Name, PrivateKind, RefId, Text};

use super::Generator;
use super::place::Key;
use crate::{ElementSite, FunctionId, FunctionTemplate, Home, Instr, MethodFlags, Reg, RuntimeOp};

/// What to call a function that has no name of its own.
#[derive(Clone, Copy)]
pub(super) enum Naming {
    Static(Name),
    Member(Name, Holder),
    /// After the property key in a register. The offsets are those of its expression.
    Computed(Reg, u32, u32),
    /// Nothing, but stack traces go by the property between these offsets, to which it is assigned.
    Target(u32, u32),
    /// It holds the fields of the class of this name.
    Initializer {
        class: Name,
        is_static: bool,
    },
}

/// What a member belongs to.
#[derive(Clone, Copy)]
pub(super) enum Holder {
    Literal,
    Class(Name),
    /// The class whose fields this unit initializes.
    OwnClass,
}

impl Naming {
    pub const NONE: Naming = Naming::Static(Name::EMPTY);
}

impl Generator<'_> {
    /// Evaluates an expression, naming it if it is an anonymous function or class.
    pub(super) fn named_value(&mut self, expr: &Expr, naming: Naming, dst: Option<Reg>) -> Reg {
        match expr.kind {
            ExprKind::Function(function) => {
                let dst = self.or_temporary(dst);
                self.position = expr.start;
                self.closure(dst, function, naming);
                dst
            }
            ExprKind::Class(class) if !self.must_stop() => {
                let (mark, result) = (self.mark(), self.scratch(dst));
                self.position = expr.start;
                self.class(class, naming, result);
                let result = self.deliver(dst, result);
                self.release_but(mark, result);
                result
            }
            _ => self.expression(expr, dst),
        }
    }

    pub(super) fn naming_for_key(&self, key: PropertyKey, evaluated: Key, holder: Holder) -> Naming {
        match (key, evaluated) {
            (PropertyKey::Named(name), _) | (_, Key::Name(name)) => Naming::Member(name, holder),
            (PropertyKey::Private(id), _) | (_, Key::Private(id)) => Naming::Member(self.scopes[id].name, holder),
            (PropertyKey::Computed(expr), Key::Value(reg)) => Naming::Computed(reg, expr.start, expr.end),
        }
    }

    fn home_for(&self, naming: Naming) -> Home {
        match naming {
            Naming::Static(_) => Home::None,
            Naming::Member(_, Holder::Literal) => Home::Type(self.text(Name::OBJECT).clone()),
            Naming::Member(_, Holder::Class(class)) | Naming::Initializer { class, .. } => {
                Home::Type(self.text(class).clone())
            }
            Naming::Member(_, Holder::OwnClass) => self.job.home.clone(),
            Naming::Computed(_, start, end) => Home::ComputedKey(start..end),
            Naming::Target(start, end) => Home::Target(start..end),
        }
    }

    pub(super) fn kind_of(&self, function: surmise_syntax::FunctionId) -> FunctionKind {
        self.job.unit.functions[function.index()].record.kind
    }

    pub(super) fn closure(&mut self, dst: Reg, function: surmise_syntax::FunctionId, naming: Naming) {
        let lazy = &self.job.unit.functions[function.index()];
        let (prefix, flags) = accessor_marks(lazy.record.kind);
        let name = match (&lazy.record.name, naming) {
            (Some(own), _) => own.clone(),
            (None, Naming::Computed(..) | Naming::Target(..)) => self.text(Name::EMPTY).clone(),
            (None, Naming::Initializer { is_static: true, .. }) => "<static_initializer>".into(),
            (None, Naming::Initializer { is_static: false, .. }) => "<instance_members_initializer>".into(),
            (None, Naming::Static(name) | Naming::Member(name, _)) if prefix.is_empty() => self.text(name).clone(),
            (None, Naming::Static(name) | Naming::Member(name, _)) => {
                Text::from_utf16(&prefix.encode_utf16().chain(self.text(name).to_utf16()).collect::<Vec<_>>())
            }
        };
        let env = self.environment();
        let template = FunctionTemplate::lazy(lazy.clone(), name, self.home_for(naming));
        let function = FunctionId(self.add(|draft| &mut draft.functions, template));
        self.emit(Instr::NewClosure { dst, env, function });
        if let (None, Naming::Computed(key, ..)) = (&lazy.record.name, naming) {
            self.perform(RuntimeOp::SetFunctionName, &[dst, key], flags.bits());
        }
    }

    /// Makes a method's closure. Returns its own environment, if it has one, for [`Self::furnish`] to fill.
    fn unfurnished_method(&mut self, dst: Reg, method: Method, naming: Naming) -> Option<Reg> {
        let outer = self.environments.len();
        // Leaving the scope would release the register, which the caller still needs.
        let _ = self.open_scope(method.scope);
        self.closure(dst, method.function, naming);
        self.environments.drain(outer..).next()
    }

    fn furnish(&mut self, method: Method, env: Option<Reg>, kind: BindingKind, value: Reg) {
        let (Some(scope), Some(env)) = (method.scope, env) else { return };
        let binding =
            self.scopes[scope].bindings.iter().map(|&id| self.scopes[id]).find(|binding| binding.kind == kind);
        if let Some(slot) = binding.and_then(|binding| binding.slot) {
            self.emit(Instr::SetCaptured { env, hops: 0, value, slot });
        }
    }

    fn method(&mut self, method: Method, naming: Naming, home_object: Reg) -> Reg {
        let dst = self.temporary();
        let env = self.unfurnished_method(dst, method, naming);
        self.furnish(method, env, BindingKind::HomeObject, home_object);
        dst
    }

    pub(super) fn define_method(&mut self, object: Reg, key: PropertyKey, method: Method, holder: Holder) {
        let evaluated = self.converted_key(key);
        let function = self.method(method, self.naming_for_key(key, evaluated, holder), object);
        let flags = if matches!(holder, Holder::Literal) { MethodFlags::ENUMERABLE } else { MethodFlags::empty() };
        let flags = flags | accessor_marks(self.kind_of(method.function)).1;
        if let Key::Private(id) = evaluated {
            let slot = match self.scopes[id].kind {
                PrivateKind::Method { function, .. } => Some(function),
                PrivateKind::Accessor { getter, .. } if flags.contains(MethodFlags::GETTER) => getter,
                PrivateKind::Accessor { setter, .. } => setter,
                PrivateKind::Field { .. } => None,
            };
            self.write_location(Location::Slot(slot.expect("a private method has a slot")), function);
        } else if flags == MethodFlags::ENUMERABLE {
            self.define(object, evaluated, function);
        } else {
            let key = self.key_register(evaluated);
            self.perform(RuntimeOp::DefineMethod, &[object, key, function], flags.bits());
        }
    }

    fn class(&mut self, class: &Class, naming: Naming, constructor: Reg) {
        let (position, was_strict) = (self.position, std::mem::replace(&mut self.strict, true));
        let outer = self.open_scope(Some(class.scope));
        let prototype = self.temporary();
        match class.heritage {
            Some(heritage) => self.value_into(heritage, prototype),
            None => self.emit(Instr::LoadHole { dst: prototype }),
        }
        let body = self.open_scope(Some(class.body_scope));
        let naming = class.name.map_or(naming, Naming::Static);
        let name = if let Naming::Static(name) | Naming::Member(name, _) = naming { name } else { Name::EMPTY };
        let env = self.unfurnished_method(constructor, class.constructor, naming);
        self.position = class.heritage.map_or(position, |heritage| heritage.start);
        self.compute(RuntimeOp::CreateClass, prototype, &[constructor, prototype], 0);
        self.furnish(class.constructor, env, BindingKind::HomeObject, prototype);
        if let Some(initializer) = class.instance_initializer {
            let initializer =
                self.method(initializer, Naming::Initializer { class: name, is_static: false }, prototype);
            self.furnish(class.constructor, env, BindingKind::FieldInitializer, initializer);
        }
        for element in class.elements {
            self.with_temporaries(|this| match *element {
                ClassElement::Method { key, method, is_static } => {
                    this.define_method(
                        if is_static { constructor } else { prototype },
                        key,
                        method,
                        Holder::Class(name),
                    );
                }
                ClassElement::FieldKey { key, binding } => {
                    let key = this.converted_key(PropertyKey::Computed(key));
                    let key = this.key_register(key);
                    this.initialize_binding(binding, class.body_scope, key);
                }
            });
        }
        if let Some(binding) = class.inner_binding {
            self.initialize_binding(binding, class.body_scope, constructor);
        }
        if let Some(initializer) = class.static_initializer {
            let initializer =
                self.method(initializer, Naming::Initializer { class: name, is_static: true }, constructor);
            self.position = position;
            self.call_method(initializer, initializer, constructor, None);
        }
        self.leave_scope(body);
        self.leave_scope(outer);
        self.strict = was_strict;
    }

    pub(super) fn define_field(&mut self, this: RefId, key: PropertyKey, value: Option<&Expr>) {
        let (position, object, evaluated) = (self.position, self.read_name(this, None), self.key(key, &[]));
        let value = match value {
            Some(value) => self.named_value(value, self.naming_for_key(key, evaluated, Holder::OwnClass), None),
            None => self.undefined(),
        };
        self.position = position;
        self.define(object, evaluated, value);
    }

    pub(super) fn install_brand(&mut self, this: RefId, brand: RefId) {
        let (object, key) = (self.read_name(this, None), self.read_name(brand, None));
        let value = self.produce(|dst| Instr::LoadTrue { dst });
        self.emit(Instr::DefinePrivate { object, key, value, site: ElementSite::default() });
    }
}

/// The prefix of an accessor's name, and the flag that says which kind it is.
fn accessor_marks(kind: FunctionKind) -> (&'static str, MethodFlags) {
    match kind {
        FunctionKind::Getter => ("get ", MethodFlags::GETTER),
        FunctionKind::Setter => ("set ", MethodFlags::SETTER),
        _ => ("", MethodFlags::empty()),
    }
}
