//! The outline of a unit: its frame, its parameters, its body, and how it ends.

use surmise_syntax::ast::{Element, PatternKind, UnitBody};
use surmise_syntax::{BindingId, BindingKind, FunctionKind, Location};

use super::Generator;
use crate::{CodeKind, Instr, PointKind, Reg, RuntimeOp, Test};

impl Generator<'_> {
    pub(super) fn unit(&mut self) {
        let (code, kind) = (&self.job.unit.code, self.job.kind);
        self.lay_out_frame(code);
        let environment = self.produce(|dst| Instr::LoadEnvironment { dst });
        self.environments.push(environment);
        if self.must_stop() {
            return;
        }
        if self.is_async() || self.is_generator() || kind == CodeKind::Module {
            self.coroutine_prologue();
        }
        if let CodeKind::Function(FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor) = kind {
            self.require_new();
        }
        if self.settles_itself() {
            self.settling(|this| this.in_outermost_scope(code))
        } else {
            self.in_outermost_scope(code)
        }
    }

    fn in_outermost_scope(&mut self, code: &UnitBody) {
        let outermost = self.open_scope(Some(code.scope));
        self.point(PointKind::Start, self.job.range.start);
        if self.job.kind == CodeKind::Function(FunctionKind::DerivedConstructor) {
            self.derived_constructor(code);
        } else {
            self.parameters_and_body(code);
            let value = self.completion.unwrap_or_else(|| self.undefined());
            self.return_value(value);
        }
        self.leave_scope(outermost);
    }

    /// Places the parameters that can stay where they arrive, and the variables that start as undefined.
    fn lay_out_frame(&mut self, code: &UnitBody) {
        self.temporary();
        for parameter in code.parameters {
            let reg = self.temporary();
            if let Some(binding) = self.resident_parameter(parameter) {
                self.homes[binding.index()] = Some(reg);
            }
        }
        self.draft.parameter_count = self.registers.high_water() - 1;
        for scope in code.body_scope.into_iter().chain([code.scope]) {
            for &id in &self.scopes[scope].bindings {
                if self.scopes[id].kind == BindingKind::Var && self.scopes[id].slot.is_none() {
                    self.homes[id.index()] = Some(self.temporary());
                }
            }
        }
        if matches!(self.job.kind, CodeKind::Script | CodeKind::Eval) {
            let completion = self.temporary();
            self.make_mutable(completion);
            self.completion = Some(completion);
        }
        self.reserve_debug_registers();
        self.draft.local_count = self.registers.high_water();
    }

    /// The binding of a parameter, if it can live in the register where its argument arrives.
    fn resident_parameter(&self, parameter: &Element) -> Option<BindingId> {
        let PatternKind::Identifier(id) = parameter.target.kind else { return None };
        let Location::Register(binding) = self.scopes[id].location else { return None };
        (!self.scopes[binding].needs_hole).then_some(binding)
    }

    fn require_new(&mut self) {
        self.with_temporaries(|this| {
            let new_target = this.produce(|dst| Instr::LoadNewTarget { dst });
            let message = match this.job.name {
                name if name.is_empty() => "Class constructors cannot be invoked without 'new'".to_owned(),
                name => format!("Class constructor {name} cannot be invoked without 'new'"),
            };
            this.when(Test::Undefined, true, new_target, |this| this.throw_type_error(&message));
        });
    }

    fn parameters_and_body(&mut self, code: &UnitBody) {
        self.with_temporaries(|this| this.bind_parameters(code));
        match &self.job.unit.declarations {
            Some(declarations) => self.declare_outside(declarations),
            None => self.instantiate_functions(code.scope),
        }
        self.in_scope(code.body_scope, |this| {
            if this.job.kind == CodeKind::Module {
                this.start_coroutine(None);
            } else if this.is_generator() {
                this.position = this.job.range.start;
                this.start_coroutine(Some(if this.is_async() {
                    RuntimeOp::StartAsyncGenerator
                } else {
                    RuntimeOp::StartGenerator
                }));
                this.with_temporaries(|this| {
                    let sent = this.temporary();
                    this.obey_resumption(sent);
                });
            }
            this.point(PointKind::Entry, this.job.range.start);
            this.statement_list(code.body_scope.unwrap_or(code.scope), code.body);
            this.final_return_point();
        });
        self.position = self.job.range.end.saturating_sub(1);
    }

    fn bind_parameters(&mut self, code: &UnitBody) {
        let skip = self.draft.parameter_count;
        let rest = code.rest.filter(|target| !self.leave_rest_unmade(target));
        let rest = rest.map(|target| (target, self.produce(|dst| Instr::CreateRest { dst, skip })));
        if let Some(initializer) = code.field_initializer {
            let (initializer, ignored) = (self.read_name(initializer, None), self.temporary());
            self.call_method(ignored, initializer, Reg::THIS, None);
        }
        // What the parameters of an async function throw rejects its promise.
        if self.is_async() && !self.is_generator() && !self.settles_itself() {
            self.start_coroutine(Some(RuntimeOp::StartAsync));
        }
        for (parameter, reg) in code.parameters.iter().zip((1..=skip).map(Reg)) {
            self.with_temporaries(|this| this.apply_default(*parameter, reg));
            if self.resident_parameter(parameter).is_none() {
                self.destructure(parameter.target, reg, 0..0);
            }
        }
        if let Some((target, array)) = rest {
            self.destructure(target, array, 0..0);
        }
    }

    /// The result is checked after the body, where none of the constructor's handlers can see the error.
    fn derived_constructor(&mut self, code: &UnitBody) {
        let (value, return_this) = (self.temporary(), self.label());
        let returns = self.intercepting(value, None, |this| this.parameters_and_body(code));
        self.jump(return_this);
        for (_, stub) in returns {
            self.bind(stub);
            self.jump_if(Test::Undefined, true, value, return_this);
            self.when(Test::Object, false, value, |this| {
                this.throw_new(RuntimeOp::NewTypeError, 1, "Derived constructors may only return object or undefined");
            });
            self.return_value(value);
        }
        self.bind(return_this);
        let binding = code.this.expect("a derived constructor has a binding for `this`");
        let src = self.read_location(self.scopes.locate(binding, code.scope), true, None);
        // No binding has this name, which tells the runtime that the error belongs to the caller's realm.
        let name = self.string_constant(&"return".into());
        self.emit(Instr::CheckInitialized { src, name });
        self.return_value(src);
    }
}
