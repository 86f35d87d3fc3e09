//! Hoisting: function declarations, and the variables that scripts and sloppy eval code declare outside themselves.

use rustc_hash::FxHashSet;
use surmise_syntax::{BlockFunctionId, Declarations, FunctionId, Location, Name, RefId, ScopeId, Slot};

use super::Generator;
use super::class::Naming;
use super::place::{Key, Place};
use crate::{CodeKind, Instr, Reg, RuntimeOp};

impl Generator<'_> {
    pub(super) fn instantiate_functions(&mut self, scope: ScopeId) {
        for (id, function) in self.surviving_functions(scope) {
            self.instantiate(id, function);
        }
    }

    fn instantiate(&mut self, id: RefId, function: FunctionId) {
        let (mark, location) = (self.mark(), self.scopes[id].location);
        let home = if let Location::Register(binding) = location { Some(self.home(binding)) } else { None };
        let closure = self.hoisted_closure(function, home);
        self.write_location(location, closure);
        self.release(mark);
    }

    fn hoisted_closure(&mut self, function: FunctionId, dst: Option<Reg>) -> Reg {
        let dst = self.or_temporary(dst);
        self.position = self.job.unit.functions[function.index()].range.start;
        self.closure(dst, function, Naming::NONE);
        dst
    }

    /// The declarations of a scope, less those that a later one of the same name replaces.
    fn surviving_functions(&self, scope: ScopeId) -> Vec<(RefId, FunctionId)> {
        let mut seen = FxHashSet::default();
        let last_first =
            self.scopes[scope].functions.iter().rev().filter(|&&(id, _)| seen.insert(self.scopes[id].name));
        let mut functions: Vec<_> = last_first.copied().collect();
        functions.reverse();
        functions
    }

    /// Makes the declarations of a script or of sloppy eval code, functions included.
    pub(super) fn declare_outside(&mut self, declarations: &Declarations) {
        match declarations.object {
            Some(object) => self.declare_on_object(declarations, object),
            None => self.declare_globals(declarations),
        }
    }

    fn declare_globals(&mut self, declarations: &Declarations) {
        let Declarations { vars, functions, block_functions, lets, consts, .. } = declarations;
        let configurable = (self.job.kind == CodeKind::Eval).into();
        self.for_names(RuntimeOp::CheckGlobalLexical, lets.iter().chain(consts), 0);
        self.for_names(RuntimeOp::CheckNoGlobalLexical, functions.iter().chain(vars), 0);
        self.for_names(RuntimeOp::CheckGlobalVar, functions, 1);
        self.for_names(RuntimeOp::CheckGlobalVar, vars, 0);
        for name in block_functions {
            self.if_can_hoist(*name, |this| this.for_names(RuntimeOp::DeclareGlobalVar, [name], configurable));
        }
        self.for_names(RuntimeOp::DeclareGlobalLexical, lets, 0);
        self.for_names(RuntimeOp::DeclareGlobalLexical, consts, 1);
        self.declare_functions(declarations, |this, name, closure| {
            let name = this.string(name);
            this.perform(RuntimeOp::DeclareGlobalFunction, &[name, closure], configurable);
        });
        self.for_names(RuntimeOp::DeclareGlobalVar, vars, configurable);
    }

    fn declare_on_object(&mut self, declarations: &Declarations, slot: Slot) {
        let (mark, object) = (self.mark(), self.read_hidden(slot, None));
        for &name in declarations.block_functions.iter().chain(&declarations.vars) {
            self.with_temporaries(|this| {
                let (key, exists) = (this.string(name), this.label());
                this.jump_if_runtime(RuntimeOp::HasWithBinding, true, &[object, key], exists);
                let value = this.undefined();
                this.define(object, Key::Name(name), value);
                this.bind(exists);
            });
        }
        self.declare_functions(declarations, |this, name, closure| this.define(object, Key::Name(name), closure));
        self.release(mark);
    }

    /// Instantiates the outermost functions, and hands those that are declared outside to `declare`.
    fn declare_functions(&mut self, declarations: &Declarations, declare: impl Fn(&mut Self, Name, Reg)) {
        let outside: FxHashSet<Name> = declarations.functions.iter().copied().collect();
        for (id, function) in self.surviving_functions(self.job.unit.code.scope) {
            let name = self.scopes[id].name;
            if outside.contains(&name) {
                self.with_temporaries(|this| {
                    let closure = this.hoisted_closure(function, None);
                    declare(this, name, closure);
                });
            } else {
                self.instantiate(id, function);
            }
        }
    }

    fn for_names<'n>(&mut self, op: RuntimeOp, names: impl IntoIterator<Item = &'n Name>, imm: u32) {
        for &name in names {
            self.with_temporaries(|this| {
                let name = this.string(name);
                this.perform(op, &[name], imm);
            });
        }
    }

    fn if_can_hoist(&mut self, name: Name, then: impl FnOnce(&mut Self)) {
        self.with_temporaries(|this| {
            let (name, skip) = (this.string(name), this.label());
            this.jump_if_runtime(RuntimeOp::CanHoistGlobal, false, &[name], skip);
            then(this);
            this.bind(skip);
        });
    }

    /// Copies a function declared in a sloppy block to the `var` of the same name.
    pub(super) fn hoist_block_function(&mut self, id: BlockFunctionId) {
        let Some(function) = self.scopes.block_function(id) else { return };
        let (value, target) = (self.read_name(function.source, None), &self.scopes[function.target]);
        let key = Key::Name(target.name);
        let object = self.scopes.dynamic_objects(function.target).iter().find(|object| !object.is_with);
        match (object, target.location) {
            (Some(object), _) => {
                let object = self.read_hidden(object.slot, None);
                self.write(Place::Member { object, key }, value);
            }
            (None, Location::Global) => self.if_can_hoist(target.name, |this| {
                let site = this.global_site(target.name);
                this.emit(Instr::SetGlobal { strict: false, value, site });
            }),
            (None, location) => self.write_location(location, value),
        }
    }
}
