//! `using` and `await using`.
//!
//! Each declaration in a scope runs at most once per entry, so its resource has registers of its own, and the scope's
//! finalizer disposes of them one by one, last first.

use surmise_syntax::ast::{DeclarationKind, Stmt, StmtKind};
use surmise_syntax::{Disposal, ScopeId};

use super::Generator;
use super::control::THROW;
use crate::{Instr, Reg, RuntimeOp, Test, TypeName, WellKnownSymbol};

#[derive(Clone, Copy)]
pub(super) struct Resource {
    value: Reg,
    /// The hole if there is nothing to do. Undefined for an `await using` of a nullish value, which still costs a turn.
    method: Reg,
    /// Only for `await using`: whether the method is `Symbol.dispose`, whose outcome is delayed but not awaited.
    is_sync_method: Option<Reg>,
}

/// The debt of one turn of the job queue that nullish async resources run up, and that any real await settles.
#[derive(Clone, Copy)]
struct Debt {
    is_owed: Reg,
    is_settled: Reg,
}

pub(super) fn is_using(kind: DeclarationKind) -> bool {
    matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing)
}

impl Generator<'_> {
    /// Runs `body`, and then disposes of what the `using` declarations among `statements` have declared.
    pub(super) fn disposing<'s>(
        &mut self,
        scope: Option<ScopeId>,
        statements: impl IntoIterator<Item = &'s Stmt<'s>>,
        body: impl FnOnce(&mut Self),
    ) {
        let mut kinds = Vec::new();
        if scope.is_some_and(|scope| self.scopes[scope].disposal != Disposal::None) {
            for statement in statements {
                if let StmtKind::Declaration(declaration) = statement.kind
                    && is_using(declaration.kind)
                {
                    kinds.extend(declaration.declarators.iter().map(|_| declaration.kind));
                }
            }
        }
        self.with_resources(&kinds, body);
    }

    /// Runs `body`, which calls [`Self::add_resource`] once for each of `kinds`.
    pub(super) fn with_resources(&mut self, kinds: &[DeclarationKind], body: impl FnOnce(&mut Self)) {
        if kinds.is_empty() {
            return body(self);
        }
        let mark = self.mark();
        let reserve = |&kind| Resource {
            value: self.undefined(),
            method: self.produce(|dst| Instr::LoadHole { dst }),
            is_sync_method: (kind == DeclarationKind::AwaitUsing).then(|| self.produce(|dst| Instr::LoadFalse { dst })),
        };
        let last_first: Vec<Resource> = kinds.iter().rev().map(reserve).collect();
        self.resources.push(last_first.clone());
        self.with_finalizer(body, |this, token, error| this.dispose_all(&last_first, token, error));
        self.resources.pop();
        self.release(mark);
    }

    pub(super) fn add_resource(&mut self, value: Reg) {
        let Some(resource) = self.resources.last_mut().and_then(Vec::pop) else { return };
        let method = self.temporary();
        let nothing = |this: &mut Self| {
            if resource.is_sync_method.is_some() {
                this.emit(Instr::LoadUndefined { dst: resource.method });
            }
        };
        self.either(Test::Nullish, value, nothing, |this| {
            this.require_object(value, "A using declaration needs an object, null or undefined");
            if let Some(is_sync_method) = resource.is_sync_method {
                this.get_property(method, value, WellKnownSymbol::AsyncDispose);
                this.when(Test::Nullish, true, method, |this| {
                    this.get_property(method, value, WellKnownSymbol::Dispose);
                    this.load_boolean(is_sync_method, true);
                });
            } else {
                this.get_property(method, value, WellKnownSymbol::Dispose);
            }
            let callable = this.produce(|dst| Instr::TypeOfIs { kind: TypeName::Function, dst, src: method });
            this.when(Test::Truthy, false, callable, |this| this.throw_type_error("The object has no dispose method"));
            this.copy(resource.value, value);
            this.copy(resource.method, method);
        });
    }

    fn dispose_all(&mut self, resources: &[Resource], token: Reg, error: Reg) {
        let debt = resources.iter().any(|resource| resource.is_sync_method.is_some()).then(|| {
            let [is_owed, is_settled] = [(); 2].map(|()| self.produce(|dst| Instr::LoadFalse { dst }));
            Debt { is_owed, is_settled }
        });
        for &resource in resources {
            let (mark, next) = (self.mark(), self.label());
            self.jump_if(Test::Hole, true, resource.method, next);
            let awaiting = debt.zip(resource.is_sync_method);
            match (debt, awaiting) {
                (_, Some((debt, _))) => self.when(Test::Undefined, true, resource.method, |this| {
                    this.load_boolean(debt.is_owed, true);
                    this.jump(next);
                }),
                (Some(debt), None) => self.pay(debt),
                (None, None) => {}
            }
            let dispose = |this: &mut Self| {
                let result = this.temporary();
                this.call_method(result, resource.method, resource.value, None);
                if let Some((debt, is_sync_method)) = awaiting {
                    this.when(Test::Truthy, true, is_sync_method, |this| {
                        this.emit(Instr::LoadUndefined { dst: result })
                    });
                    this.load_boolean(debt.is_settled, true);
                    this.await_value(result, result);
                }
            };
            self.try_catch(dispose, |this, thrown| {
                if let Some((debt, is_sync_method)) = awaiting {
                    this.when(Test::Truthy, true, is_sync_method, |this| {
                        this.load_boolean(debt.is_settled, true);
                        this.await_undefined();
                    });
                }
                this.when_int(token, THROW, |this| {
                    this.compute(RuntimeOp::NewSuppressedError, thrown, &[thrown, error], 0)
                });
                this.copy(error, thrown);
                this.emit(Instr::LoadInt { dst: token, value: THROW.into() });
            });
            self.bind(next);
            self.release(mark);
        }
        if let Some(debt) = debt {
            self.pay(debt);
        }
    }

    fn pay(&mut self, debt: Debt) {
        self.when(Test::Truthy, true, debt.is_owed, |this| {
            this.load_boolean(debt.is_owed, false);
            this.when(Test::Truthy, false, debt.is_settled, Self::await_undefined);
        });
    }

    fn await_undefined(&mut self) {
        let nothing = self.undefined();
        self.await_value(nothing, nothing);
    }
}
