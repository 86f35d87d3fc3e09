//! The code under construction, and the small steps that add to it.
//!
//! In a draft, a [`Target`] is the number of a [`Label`], and the sites that have no table are all zero.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use surmise_syntax::{EvalContext, Name, Text};

use super::Generator;
use super::suspend::Coroutine;
use crate::{
    BranchSite, CallSite, Callee, CompareOp, Constant, ConstantId, FunctionTemplate, GlobalSite, Handler, Instr,
    PropertyName, PropertySite, Reg, RegExpLiteral, RuntimeOp, SwitchId, SwitchTable, Target, TemplateStrings, Test,
};

/// A place in the code, which may lie ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label(u32);

#[derive(Clone, Copy, Default)]
pub(super) struct LabelState {
    pub index: u32,
    is_target: bool,
}

#[derive(Default)]
pub(super) struct Draft {
    pub instrs: Vec<Instr>,
    pub positions: Vec<u32>,
    pub labels: Vec<LabelState>,
    /// Nothing leads to the next instruction.
    unreachable: bool,
    pub parameter_count: u16,
    pub local_count: u16,
    /// The `LoadEnvironment` that starts every draft is dropped unless this is set.
    pub uses_environment: bool,
    pub coroutine: Option<Coroutine>,

    pub constants: Vec<Constant>,
    strings: FxHashMap<Text, ConstantId>,
    numbers: FxHashMap<u64, ConstantId>,
    pub handlers: Vec<Handler>,
    /// The positions of those that none lies around so far.
    outermost_handlers: Vec<u32>,
    pub switch_tables: Vec<SwitchTable>,
    pub functions: Vec<Arc<FunctionTemplate>>,
    pub object_literals: Vec<crate::ObjectLiteral>,
    pub constant_arrays: Vec<crate::ConstantArray>,
    pub templates: Vec<TemplateStrings>,
    pub regexps: Vec<RegExpLiteral>,
    pub eval_contexts: Vec<EvalContext>,
    pub parameter_map: Vec<Option<u32>>,
    pub property_sites: Vec<PropertyName>,
    pub global_sites: Vec<Text>,
    pub call_sites: Vec<Callee>,
}

impl Generator<'_> {
    pub(super) fn is_reachable(&self) -> bool {
        !self.draft.unreachable && self.error.is_none()
    }

    /// The index that the next instruction will have.
    pub(super) fn here(&self) -> u32 {
        self.draft.instrs.len() as u32
    }

    // Hundreds of copies of this would only crowd the instruction cache.
    #[inline(never)]
    pub(super) fn emit(&mut self, instr: Instr) {
        if self.is_reachable() {
            self.draft.instrs.push(instr);
            self.draft.positions.push(self.position);
            self.draft.unreachable = !instr.falls_through();
        }
    }

    /// Adds an entry to a table, for the use of the very next instruction.
    pub(super) fn add<T>(&mut self, table: impl FnOnce(&mut Draft) -> &mut Vec<T>, entry: T) -> u32 {
        if !self.is_reachable() {
            return 0;
        }
        let table = table(&mut self.draft);
        table.push(entry);
        table.len() as u32 - 1
    }

    #[inline(never)]
    pub(super) fn label(&mut self) -> Label {
        self.draft.labels.push(LabelState::default());
        Label(self.draft.labels.len() as u32 - 1)
    }

    pub(super) fn bind(&mut self, label: Label) {
        let index = self.here();
        let state = &mut self.draft.labels[label.0 as usize];
        state.index = index;
        self.draft.unreachable &= !state.is_target;
    }

    /// The operand for a jump that is about to be emitted.
    fn target(&mut self, label: Label) -> Target {
        self.draft.labels[label.0 as usize].is_target |= self.is_reachable();
        Target(label.0)
    }

    pub(super) fn jump(&mut self, label: Label) {
        let target = self.target(label);
        self.emit(Instr::Jump { target });
    }

    pub(super) fn jump_if(&mut self, test: Test, sense: bool, src: Reg, label: Label) {
        let target = self.target(label);
        self.emit(test.jump(sense, src, target, BranchSite::default()));
    }

    pub(super) fn jump_if_compare(&mut self, op: CompareOp, sense: bool, lhs: Reg, rhs: Reg, label: Label) {
        let target = self.target(label);
        self.emit(op.jump(sense, lhs, rhs, target, BranchSite::default()));
    }

    pub(super) fn jump_if_compare_int(&mut self, op: CompareOp, sense: bool, lhs: Reg, rhs: i16, label: Label) {
        let target = self.target(label);
        self.emit(op.jump_with_int(sense, lhs, rhs, target, BranchSite::default()));
    }

    /// Emits code that runs only if the outcome of `test` equals `sense`.
    pub(super) fn when(&mut self, test: Test, sense: bool, src: Reg, then: impl FnOnce(&mut Self)) {
        let skip = self.label();
        self.jump_if(test, !sense, src, skip);
        then(self);
        self.bind(skip);
    }

    /// Emits code that runs only if `src` holds `value`.
    pub(super) fn when_int(&mut self, src: Reg, value: i16, then: impl FnOnce(&mut Self)) {
        let skip = self.label();
        self.jump_if_compare_int(CompareOp::StrictEqual, false, src, value, skip);
        then(self);
        self.bind(skip);
    }

    /// Emits `then` for when `test` holds, and `otherwise` for when it does not.
    pub(super) fn either(
        &mut self,
        test: Test,
        src: Reg,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let end = self.label();
        self.when(test, true, src, |this| {
            then(this);
            this.jump(end);
        });
        otherwise(self);
        self.bind(end);
    }

    /// Jumps to `cases[src - first_case]`, or falls through where there is no such case.
    pub(super) fn switch(&mut self, src: Reg, first_case: i32, cases: &[Option<Label>]) {
        let next = self.label();
        let targets = cases.iter().map(|case| self.target(case.unwrap_or(next))).collect();
        let table = SwitchTable { first_case, targets, first_site: BranchSite::default() };
        let table = SwitchId(self.add(|draft| &mut draft.switch_tables, table));
        self.emit(Instr::Switch { src, table });
        self.bind(next);
    }

    /// Repeats `body`, which leaves by jumping.
    pub(super) fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let (header, inside) = (self.label(), self.label());
        let (index, position, was_reachable) = (self.here(), self.position, self.is_reachable());
        self.bind(header);
        self.emit(Instr::LoopHeader);
        self.bind(inside);
        body(self);
        if self.is_reachable() {
            self.position = position;
            self.emit(Instr::LoopBack { target: Target(header.0) });
        } else if was_reachable {
            // No path repeats, so this is no loop. A jump to the next instruction is dropped later.
            self.draft.instrs[index as usize] = Instr::Jump { target: Target(inside.0) };
        }
    }

    /// Sends what `body` throws to `handler`, which is to be bound by [`Self::catch`].
    pub(super) fn guarded<T>(&mut self, handler: Label, body: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.here();
        let result = body(self);
        if !self.draft.instrs[start as usize..].iter().all(cannot_throw) {
            self.draft.labels[handler.0 as usize].is_target = true;
            let Draft { handlers, outermost_handlers, instrs, .. } = &mut self.draft;
            let position = handlers.len() as u32;
            while let Some(inner) = outermost_handlers.pop_if(|&mut inner| handlers[inner as usize].start >= start) {
                handlers[inner as usize].outer = Some(position);
            }
            outermost_handlers.push(position);
            handlers.push(Handler { start, end: instrs.len() as u32, target: Target(handler.0), outer: None });
        }
        result
    }

    /// Starts a handler. The code before it must not fall through.
    pub(super) fn catch(&mut self, handler: Label, dst: Reg) {
        self.bind(handler);
        self.emit(Instr::Catch { dst });
    }

    pub(super) fn copy(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.emit(Instr::Move { dst, src });
        }
    }

    /// A new temporary, written by the instruction that `make` builds.
    pub(super) fn produce(&mut self, make: impl FnOnce(Reg) -> Instr) -> Reg {
        let dst = self.temporary();
        self.emit(make(dst));
        dst
    }

    pub(super) fn undefined(&mut self) -> Reg {
        self.produce(|dst| Instr::LoadUndefined { dst })
    }

    pub(super) fn own_closure(&mut self) -> Reg {
        self.produce(|dst| Instr::LoadCallee { dst })
    }

    pub(super) fn load_boolean(&mut self, dst: Reg, value: bool) {
        self.emit(if value { Instr::LoadTrue { dst } } else { Instr::LoadFalse { dst } });
    }

    pub(super) fn load_number(&mut self, dst: Reg, number: f64) {
        if let Some(value) = as_int(number) {
            return self.emit(Instr::LoadInt { dst, value });
        }
        let Draft { constants, numbers, .. } = &mut self.draft;
        let constant = *numbers.entry(number.to_bits()).or_insert_with(|| push(constants, Constant::Number(number)));
        self.emit(Instr::LoadConstant { dst, constant });
    }

    pub(super) fn load_constant(&mut self, dst: Reg, constant: Constant) {
        let constant = push(&mut self.draft.constants, constant);
        self.emit(Instr::LoadConstant { dst, constant });
    }

    pub(super) fn string_constant(&mut self, text: &Text) -> ConstantId {
        let Draft { constants, strings, .. } = &mut self.draft;
        *strings.entry(text.clone()).or_insert_with(|| push(constants, Constant::String(text.clone())))
    }

    pub(super) fn load_string(&mut self, dst: Reg, text: &Text) {
        let constant = self.string_constant(text);
        self.emit(Instr::LoadConstant { dst, constant });
    }

    /// A new temporary holding a name as a string.
    pub(super) fn string(&mut self, name: Name) -> Reg {
        let dst = self.temporary();
        self.load_string(dst, self.text(name));
        dst
    }

    pub(super) fn property_site(&mut self, name: PropertyName) -> PropertySite {
        PropertySite(self.add(|draft| &mut draft.property_sites, name))
    }

    pub(super) fn global_site(&mut self, name: Name) -> GlobalSite {
        GlobalSite(self.add(|draft| &mut draft.global_sites, self.text(name).clone()))
    }

    pub(super) fn call_site(&mut self, callee: Callee) -> CallSite {
        CallSite(self.add(|draft| &mut draft.call_sites, callee))
    }

    pub(super) fn get_property(&mut self, dst: Reg, object: Reg, name: impl Into<PropertyName>) {
        let site = self.property_site(name.into());
        self.emit(Instr::GetProperty { dst, object, site });
    }

    /// A runtime operation that has a result.
    pub(super) fn compute(&mut self, op: RuntimeOp, dst: Reg, inputs: &[Reg], imm: u32) {
        debug_assert!(op.has_result());
        self.emit(runtime(op, dst, inputs, imm));
    }

    /// A runtime operation that has no result.
    pub(super) fn perform(&mut self, op: RuntimeOp, inputs: &[Reg], imm: u32) {
        debug_assert!(!op.has_result());
        self.emit(runtime(op, Reg::THIS, inputs, imm));
    }

    /// Jumps if the answer of a runtime operation equals `sense`.
    pub(super) fn jump_if_runtime(&mut self, op: RuntimeOp, sense: bool, inputs: &[Reg], label: Label) {
        self.with_temporaries(|this| {
            let answer = this.temporary();
            this.compute(op, answer, inputs, 0);
            this.jump_if(Test::Truthy, sense, answer, label);
        });
    }

    pub(super) fn throw_type_error(&mut self, message: &str) {
        self.throw_new(RuntimeOp::NewTypeError, 0, message);
    }

    pub(super) fn throw_reference_error(&mut self, message: &str) {
        self.throw_new(RuntimeOp::NewReferenceError, 0, message);
    }

    pub(super) fn throw_new(&mut self, make: RuntimeOp, imm: u32, message: &str) {
        self.with_temporaries(|this| {
            let error = this.temporary();
            this.load_string(error, &Text::from(message));
            this.compute(make, error, &[error], imm);
            this.emit(Instr::Throw { src: error });
        });
    }

    pub(super) fn require_object(&mut self, value: Reg, message: &str) {
        self.when(Test::Object, false, value, |this| this.throw_type_error(message));
    }
}

pub(super) fn runtime(op: RuntimeOp, dst: Reg, inputs: &[Reg], imm: u32) -> Instr {
    debug_assert_eq!(inputs.len(), op.input_count(), "{op:?}");
    let [a, b, c, d] = std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(Reg::THIS));
    Instr::Runtime { op, dst, a, b, c, d, imm }
}

/// The int32 that is exactly `number`, so none for −0.
pub(super) fn as_int(number: f64) -> Option<i32> {
    Some(number as i32).filter(|&int| f64::from(int).to_bits() == number.to_bits())
}

fn push(constants: &mut Vec<Constant>, constant: Constant) -> ConstantId {
    constants.push(constant);
    ConstantId(constants.len() as u32 - 1)
}

/// Errs toward `false`. It covers what simple destructuring emits, and every instruction that may be dropped later.
fn cannot_throw(instr: &Instr) -> bool {
    matches!(
        instr,
        Instr::Move { .. }
            | Instr::LoadInt { .. }
            | Instr::LoadConstant { .. }
            | Instr::LoadUndefined { .. }
            | Instr::LoadNull { .. }
            | Instr::LoadTrue { .. }
            | Instr::LoadFalse { .. }
            | Instr::SetCaptured { .. }
            | Instr::JumpIfUndefined { .. }
            | Instr::Jump { .. }
    )
}
