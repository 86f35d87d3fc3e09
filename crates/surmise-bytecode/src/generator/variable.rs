//! Reading and writing a name, wherever scope analysis found it.

use surmise_syntax::{BindingKind, Location, Name, RefId, Reference, Units};

use super::Generator;
use crate::{Instr, Reg, RuntimeOp, Test};

/// A name that has been resolved.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub id: RefId,
    /// Where `with` or `eval` may hide the name: holds the object that has it, or undefined.
    pub holder: Option<Reg>,
    /// For a global that strict code is about to assign to: holds whether it existed before the value was worked out.
    pub existed: Option<Reg>,
}

impl Generator<'_> {
    pub(super) fn resolve(&mut self, id: RefId) -> Variable {
        self.resolve_with_receiver(id, None)
    }

    /// Also leaves in `receiver` the `this` for a call of the name, if any object may hide it.
    pub(super) fn resolve_with_receiver(&mut self, id: RefId, receiver: Option<Reg>) -> Variable {
        let objects = self.scopes.dynamic_objects(id);
        if objects.is_empty() || self.scopes[id].initializes {
            return Variable { id, holder: None, existed: None };
        }
        let (holder, found) = (self.temporary(), self.label());
        self.with_temporaries(|this| {
            let name = this.string(this.scopes[id].name);
            for object in objects {
                this.read_hidden(object.slot, Some(holder));
                match receiver {
                    Some(dst) if object.is_with => this.copy(dst, holder),
                    Some(dst) => this.emit(Instr::LoadUndefined { dst }),
                    None => {}
                }
                this.jump_if_runtime(RuntimeOp::HasWithBinding, true, &[holder, name], found);
            }
        });
        receiver.into_iter().chain([holder]).for_each(|dst| self.emit(Instr::LoadUndefined { dst }));
        self.bind(found);
        Variable { id, holder: Some(holder), existed: None }
    }

    /// [`Self::resolve`] for a write that comes after other code, which could create a missing global meanwhile.
    pub(super) fn resolve_ahead(&mut self, id: RefId) -> Variable {
        let (variable, reference) = (self.resolve(id), self.scopes[id]);
        if !self.strict || reference.location != Location::Global || reference.initializes {
            return variable;
        }
        let (dst, site) = (self.temporary(), self.global_site(reference.name));
        self.emit(Instr::HasGlobal { dst, site });
        Variable { existed: Some(dst), ..variable }
    }

    pub(super) fn read_name(&mut self, id: RefId, dst: Option<Reg>) -> Reg {
        let variable = self.resolve(id);
        self.read_variable(variable, false, dst)
    }

    pub(super) fn read_variable(&mut self, variable: Variable, in_typeof: bool, dst: Option<Reg>) -> Reg {
        let reference = &self.scopes[variable.id];
        let Some(holder) = variable.holder else { return self.read_static(reference, in_typeof, dst) };
        let dst = self.or_temporary(dst);
        self.either(
            Test::Undefined,
            holder,
            |this| _ = this.read_static(reference, in_typeof, Some(dst)),
            |this| {
                let name = this.string(reference.name);
                this.compute(RuntimeOp::GetWithBinding, dst, &[holder, name], this.strict.into());
            },
        );
        dst
    }

    fn read_static(&mut self, reference: &Reference, in_typeof: bool, dst: Option<Reg>) -> Reg {
        match reference.location {
            Location::Global => {
                let dst = self.or_temporary(dst);
                if reference.name == Name::UNDEFINED {
                    self.emit(Instr::LoadUndefined { dst });
                } else if let Some(number) = self.global_number(reference.name) {
                    self.load_number(dst, number);
                } else {
                    let site = self.global_site(reference.name);
                    self.emit(Instr::GetGlobal { in_typeof, dst, site });
                }
                dst
            }
            Location::Import { hops, index } => {
                let (dst, name) = (self.or_temporary(dst), self.string_constant(self.text(reference.name)));
                // The links are in the parent of the module's environment.
                let (env, hops) = self.environment_at(hops + 1);
                self.emit(Instr::GetImport { dst, env, hops, slot: index, name });
                dst
            }
            Location::Member(object) => {
                let dst = self.or_temporary(dst);
                self.with_temporaries(|this| {
                    let place = this.member_place(object, reference.name);
                    this.read(place, Some(dst))
                })
            }
            location if reference.needs_tdz_check => {
                let early = self.if_scratch(dst).filter(|_| matches!(location, Location::Slot(_)));
                let src = self.read_location(location, reference.written_once, early);
                let name = match reference.kind {
                    BindingKind::This => self.string_constant(&"this".into()),
                    _ => self.string_constant(self.text(reference.name)),
                };
                self.emit(Instr::CheckInitialized { src, name });
                self.deliver(dst, src)
            }
            location => {
                self.create_arguments_if_named(location);
                self.read_location(location, reference.written_once, dst)
            }
        }
    }

    /// Like `undefined`, these globals can be neither changed nor redeclared.
    fn global_number(&self, name: Name) -> Option<f64> {
        match self.text(name).units() {
            Units::Latin1(b"NaN") => Some(f64::NAN),
            Units::Latin1(b"Infinity") => Some(f64::INFINITY),
            _ => None,
        }
    }

    pub(super) fn is_global_undefined(&self, id: RefId) -> bool {
        self.is_global(id, Name::UNDEFINED)
    }

    pub(super) fn is_global(&self, id: RefId, wanted: Name) -> bool {
        let Reference { name, location, .. } = self.scopes[id];
        name == wanted && location == Location::Global && self.scopes.dynamic_objects(id).is_empty()
    }

    /// Reads the `process` of `process.env`. Packages count on a bundler to provide that much, and take any `process`
    /// that `typeof` finds for Node.js. So where there is none, a global that no script can name may stand in.
    pub(super) fn read_process(&mut self) -> Reg {
        let (dst, found) = (self.temporary(), self.label());
        for name in [Name::PROCESS, Name::STAND_IN_PROCESS] {
            let site = self.global_site(name);
            self.emit(Instr::GetGlobal { in_typeof: true, dst, site });
            self.jump_if(Test::Undefined, false, dst, found);
        }
        let site = self.global_site(Name::PROCESS);
        self.emit(Instr::GetGlobal { in_typeof: false, dst, site });
        self.bind(found);
        dst
    }

    /// The register that a write to `variable` goes to, if it takes no more than that.
    pub(super) fn plain_register(&self, variable: Variable) -> Option<Reg> {
        let reference = &self.scopes[variable.id];
        let Location::Register(binding) = reference.location else { return None };
        let is_plain = reference.initializes || !(reference.needs_tdz_check || is_read_only(reference.kind));
        (is_plain && variable.holder.is_none()).then(|| self.home(binding))
    }

    pub(super) fn write_variable(&mut self, variable: Variable, value: Reg) {
        let reference = &self.scopes[variable.id];
        let write_static = |this: &mut Self| {
            if let Some(existed) = variable.existed {
                let message = format!("{} is not defined", this.text(reference.name));
                this.when(Test::Truthy, false, existed, |this| this.throw_reference_error(&message));
            }
            this.write_static(reference, value);
        };
        let Some(holder) = variable.holder else { return write_static(self) };
        self.either(Test::Undefined, holder, write_static, |this| {
            let name = this.string(reference.name);
            this.perform(RuntimeOp::SetWithBinding, &[holder, name, value], this.strict.into());
        });
    }

    fn write_static(&mut self, reference: &Reference, value: Reg) {
        if reference.location == Location::Global {
            let (site, strict) = (self.global_site(reference.name), self.strict);
            return self.emit(match reference.initializes {
                true => Instr::InitGlobalLexical { value, site },
                false => Instr::SetGlobal { strict, value, site },
            });
        }
        if let Location::Member(object) = reference.location {
            return self.with_temporaries(|this| {
                let place = this.member_place(object, reference.name);
                this.write(place, value);
            });
        }
        if reference.initializes {
            return self.write_location(reference.location, value);
        }
        if reference.needs_tdz_check && reference.kind != BindingKind::Import {
            self.with_temporaries(|this| this.read_static(reference, false, None));
        }
        if !is_read_only(reference.kind) {
            self.write_location(reference.location, value);
        } else if self.strict || reference.kind != BindingKind::FunctionName {
            self.throw_type_error("Assignment to constant variable.");
        }
    }

    pub(super) fn delete_name(&mut self, id: RefId, dst: Reg) {
        let (Variable { holder, .. }, reference) = (self.resolve(id), &self.scopes[id]);
        let name = self.string(reference.name);
        let delete_static = |this: &mut Self| match reference.location {
            Location::Global => this.compute(RuntimeOp::DeleteGlobal, dst, &[name], 0),
            _ => this.load_boolean(dst, false),
        };
        match holder {
            None => delete_static(self),
            Some(holder) => self.either(Test::Undefined, holder, delete_static, |this| {
                this.compute(RuntimeOp::DeleteProperty, dst, &[holder, name], 0);
            }),
        }
    }
}

fn is_read_only(kind: BindingKind) -> bool {
    matches!(kind, BindingKind::Const | BindingKind::Import | BindingKind::FunctionName)
}
