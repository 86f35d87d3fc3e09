//! Sends each opcode to its builder. There is no wildcard: a new opcode must be given a form here.

use surmise_bytecode::{Instr, Rhs, RuntimeOp, TypeName};
use surmise_optimizer::{Condition, OnThrow, Op, Type, ValueId};
use surmise_vm::Value;
use surmise_vm::cache::Access;

use super::calls;
use super::{CalleeGuard, GraphBuilder};
use crate::helpers;
use crate::lower::{MachineOp, type_named};

impl GraphBuilder<'_> {
    pub(super) fn operand(&mut self, rhs: Rhs) -> ValueId {
        match rhs {
            Rhs::Reg(register) => self.get(register),
            Rhs::Int(int) => self.constant(int),
        }
    }

    /// Builds one instruction, and puts its result in its register.
    pub(super) fn build_instruction(&mut self, instr: Instr) {
        let result = instr.def();
        if let Some((register, value)) = result.zip(self.build_value(instr)) {
            self.scope.registers[register.index()] = value;
            let callee_guard = std::mem::replace(&mut self.callee_guard, CalleeGuard::None);
            self.scope.callee_guards[register.index()] = callee_guard;
        }
    }

    /// `None` for an instruction with no result.
    fn build_value(&mut self, instr: Instr) -> Option<ValueId> {
        use Instr::*;
        let body = self.scope.body;
        let property = |site: surmise_bytecode::PropertySite| &body.property_sites[site.index()];
        let element = |site: surmise_bytecode::ElementSite| &body.element_sites[site.index()];
        let undefined = self.undefined();
        Some(match instr {
            Move { src, .. } => {
                self.callee_guard = self.scope.callee_guards[src.index()];
                self.get(src)
            }
            LoadInt { value, .. } => self.constant(value),
            LoadConstant { constant, .. } => self.constant(body.constants[constant.index()]),
            LoadUndefined { .. } => undefined,
            LoadNull { .. } => self.constant(Value::NULL),
            LoadTrue { .. } => self.constant(true),
            LoadFalse { .. } => self.constant(false),
            LoadHole { .. } => self.constant(Value::HOLE),
            LoadCallee { .. } => self.scope.callee,
            LoadNewTarget { .. } => self.scope.new_target,
            LoadEnvironment { .. } => self.environment_of(self.scope.callee),
            CoerceThis { src, .. } => self.coerce_this(self.get(src)),

            Add { .. }
            | Sub { .. }
            | Mul { .. }
            | Div { .. }
            | Mod { .. }
            | Pow { .. }
            | BitAnd { .. }
            | BitOr { .. }
            | BitXor { .. }
            | Shl { .. }
            | Sar { .. }
            | Shr { .. }
            | AddInt { .. }
            | SubInt { .. }
            | MulInt { .. }
            | BitAndInt { .. }
            | BitOrInt { .. }
            | BitXorInt { .. }
            | ShlInt { .. }
            | SarInt { .. }
            | ShrInt { .. } => {
                let binary = instr.as_binary()?;
                let rhs = self.operand(binary.rhs);
                self.binary(binary.op, self.get(binary.lhs), rhs)
            }
            Negate { src, .. }
            | BitNot { src, .. }
            | Increment { src, .. }
            | Decrement { src, .. }
            | ToNumber { src, .. }
            | ToNumeric { src, .. } => self.unary(instr.as_unary()?.op, self.get(src)),
            Not { src, .. } => {
                let truth = self.truthiness(self.get(src));
                let negated = self.compare_with(Condition::Equal, truth, 0);
                self.box_boolean(negated)
            }
            TypeOf { src, .. } => {
                match TypeName::ALL.into_iter().find(|&name| self.is(self.get(src), type_named(name))) {
                    Some(name) => self.constant(self.cx.type_string(name)),
                    None => {
                        let mut operands = vec![self.get(src)];
                        operands.extend(TypeName::ALL.map(|name| self.constant(self.cx.type_string(name))));
                        let name = self.machine(MachineOp::TypeName, &operands);
                        self.ir.declare_type(name, Type::STRING);
                        self.type_names.insert(name, self.get(src));
                        name
                    }
                }
            }
            TypeOfIs { kind, src, .. } => {
                let matches = self.test_type(self.get(src), type_named(kind));
                self.box_boolean(matches)
            }
            Less { lhs, rhs, .. }
            | LessEq { lhs, rhs, .. }
            | Greater { lhs, rhs, .. }
            | GreaterEq { lhs, rhs, .. }
            | Equal { lhs, rhs, .. }
            | StrictEqual { lhs, rhs, .. } => {
                let outcome = self.compare(instr.as_compare()?.op, self.get(lhs), self.get(rhs));
                self.box_boolean(outcome)
            }

            JumpIfLess { .. }
            | JumpIfLessEq { .. }
            | JumpIfGreater { .. }
            | JumpIfGreaterEq { .. }
            | JumpIfEqual { .. }
            | JumpIfStrictEqual { .. }
            | JumpIfLessInt { .. }
            | JumpIfLessEqInt { .. }
            | JumpIfGreaterInt { .. }
            | JumpIfGreaterEqInt { .. }
            | JumpIfEqualInt { .. }
            | JumpIfStrictEqualInt { .. }
            | JumpIfTruthy { .. }
            | JumpIfNullish { .. }
            | JumpIfUndefined { .. }
            | JumpIfNull { .. }
            | JumpIfHole { .. }
            | JumpIfObject { .. } => {
                self.branch(instr.as_branch()?);
                return None;
            }
            Jump { target } => {
                self.go_to(target.0);
                return None;
            }
            Switch { src, table } => {
                self.switch(src, table);
                return None;
            }
            LoopHeader => {
                self.loop_header();
                return None;
            }
            LoopBack { target } => {
                self.loop_back(target.0);
                return None;
            }
            SpendFuel => {
                self.emit(Op::SpendFuel, &[]);
                return None;
            }
            Return { src } => {
                self.return_value(self.get(src));
                return None;
            }
            Throw { src } => {
                self.throw_by(helpers::throw(), &[self.get(src)]);
                return None;
            }
            Catch { .. } => {
                // It fails only for a termination, which no handler may see.
                let function = self.ir.declare_function(helpers::catch().function());
                self.emit(Op::CallRuntime { function, on_throw: OnThrow::Propagate }, &[])
            }

            NewEnvironment { fill, parent, slots, .. } => self.new_environment(self.get(parent), slots, fill),
            CopyEnvironment { src, slots, .. } => self.copy_environment(self.get(src), slots),
            GetCaptured { written_once, env, hops, slot, .. } => {
                self.get_captured(self.get(env), hops, slot, written_once)
            }
            SetCaptured { env, hops, value, slot } => {
                self.set_captured(self.get(env), hops, slot, self.get(value));
                return None;
            }
            CheckInitialized { src, name } => {
                self.check_initialized(self.get(src), body.constants[name.index()]);
                return None;
            }
            GetImport { env, hops, slot, name, .. } => {
                self.get_import(self.get(env), hops, slot, body.constants[name.index()])
            }
            GetGlobal { in_typeof, site, .. } => self.get_global(&body.global_sites[site.index()], in_typeof),
            HasGlobal { site, .. } => self.has_global(&body.global_sites[site.index()]),
            SetGlobal { strict, value, site } => {
                self.set_global(&body.global_sites[site.index()], self.get(value), strict)
            }
            InitGlobalLexical { value, site } => {
                let site = self.address(&body.global_sites[site.index()]);
                self.call_runtime(helpers::initialize_global(), &[site, self.get(value)])
            }

            GetProperty { object, site, .. } => self.get_property(property(site), self.get(object)),
            SetProperty { strict, object, value, site } => {
                self.set_property(property(site), self.get(object), self.get(value), Access::set(strict))
            }
            DefineProperty { object, value, site } => {
                self.set_property(property(site), self.get(object), self.get(value), Access::Define)
            }
            GetElement { object, key, site, .. } | GetPrivate { object, key, site, .. } => {
                self.get_element(element(site), self.get(object), self.get(key))
            }
            SetElement { strict, object, key, value, site } => {
                self.set_element(element(site), [object, key, value], Access::set(strict))
            }
            DefineElement { object, key, value, site } => {
                self.set_element(element(site), [object, key, value], Access::Define)
            }
            SetPrivate { object, key, value, site } => {
                self.set_element(element(site), [object, key, value], Access::SetPrivate)
            }
            DefinePrivate { object, key, value, site } => {
                self.set_element(element(site), [object, key, value], Access::DefinePrivate)
            }
            In { key, object, site, .. } => self.has_property(element(site), self.get(object), self.get(key)),
            InstanceOf { value, constructor, site, .. } => {
                self.instance_of(property(site), self.get(value), self.get(constructor))
            }

            NewObject { first, count, literal, .. } => {
                self.new_object(body.literal_shape(self.cx, literal), &self.range(first, count))
            }
            NewArray { first, count, site, .. } => {
                self.new_array(body.allocation_site(self.cx, site), &self.range(first, count))
            }
            NewConstantArray { array, site, .. } => self.new_constant_array(array, site),
            ArrayAppend { array, value } => self.append(array, self.get(value)),
            NewClosure { env, function, .. } => self.new_closure(body.inner_code(self.cx, function), self.get(env)),
            NewRegExp { regexp, .. } => self.new_regexp(regexp),

            Call { callee, this, first, count, site, .. } => self.call(
                site,
                callee,
                calls::Call::new(self.get(callee), self.get(this), self.range(first, count), undefined),
            ),
            CallPlain { callee, first, count, site, .. } => self.call(
                site,
                callee,
                calls::Call::new(self.get(callee), undefined, self.range(first, count), undefined),
            ),
            CallForward { callee, this, site, .. } => self.call_forward(site, callee, self.get(this), undefined),
            CreateThis { callee, new_target, site, .. } => self.create_this(site, callee, new_target),
            Construct { callee, this, first, count, site, .. } => self.call(
                site,
                callee,
                calls::Call::new(self.get(callee), self.get(this), self.range(first, count), self.get(this.plus(1))),
            ),
            ConstructForward { callee, this, site, .. } => {
                self.call_forward(site, callee, self.get(this), self.get(this.plus(1)))
            }
            ConstructResult { result, this, .. } => self.construct_result(self.get(result), self.get(this)),

            CreateArguments { mapped, env, .. } => self.create_arguments(mapped.then(|| self.get(env))),
            CreateRest { skip, .. } => self.create_rest(skip),
            ArgumentCount { .. } => self.argument_count(),
            GetArgument { key, .. } => self.get_argument(self.get(key)),

            ForInPrepare { object, .. } => self.call_runtime(helpers::enumerate(), &[self.get(object)]),
            ForInNext { object, enumerator, index, .. } => {
                self.for_in_next(self.get(object), self.get(enumerator), self.get(index))
            }
            GetElementForIn { object, key, enumerator, index, site, .. } => self
                .get_element_for_in(element(site), [object, key, enumerator, index].map(|register| self.get(register))),

            Runtime { op, a, b, c, d, imm, .. } => {
                let mut inputs = [a, b, c, d].map(|register| self.get(register));
                inputs[op.input_count()..].fill(undefined);
                match op {
                    RuntimeOp::AppendSpread if self.spread_into_arguments(a, inputs[1]) => undefined,
                    _ => self.runtime_op(op, inputs, imm),
                }
            }
        })
    }
}
