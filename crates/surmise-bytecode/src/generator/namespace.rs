//! TypeScript's namespaces and enums.

use surmise_syntax::ast::{EnumMember, Expr, PropertyKey};
use surmise_syntax::{Name, ScopeId, Slot};

use super::Generator;
use super::place::{Key, Place};
use crate::{Instr, Reg, Test, TypeName};

impl Generator<'_> {
    /// Runs `body` in the scope of a namespace or an enum, and gives it the object.
    pub(super) fn in_namespace(&mut self, object: &Expr, scope: ScopeId, body: impl FnOnce(&mut Self, Reg)) {
        let reg = self.temporary();
        self.value_into(object, reg);
        self.in_scope(Some(scope), |this| {
            this.initialize_binding(this.scopes[scope].bindings[0], scope, reg);
            body(this, reg);
        });
    }

    /// The property in which a member of a namespace lives.
    pub(super) fn member_place(&mut self, object: Slot, name: Name) -> Place {
        Place::Member { object: self.read_hidden(object, None), key: Key::Name(name) }
    }

    pub(super) fn enum_members(&mut self, object: Reg, members: &[EnumMember]) {
        let value = self.produce(|dst| Instr::LoadInt { dst, value: -1 });
        for member in members {
            let mark = self.mark();
            match member.value {
                Some(initializer) => self.value_into(initializer, value),
                None => self.emit(Instr::AddInt { dst: value, lhs: value, imm: 1 }),
            }
            self.position = member.start;
            let key = self.key(PropertyKey::Named(member.name), &[]);
            self.define(object, key, value);
            // A number leads back to its name.
            let is_string = self.produce(|dst| Instr::TypeOfIs { kind: TypeName::String, dst, src: value });
            self.when(Test::Truthy, false, is_string, |this| {
                let name = this.string(member.name);
                this.define(object, Key::Value(value), name);
            });
            self.release(mark);
        }
    }
}
