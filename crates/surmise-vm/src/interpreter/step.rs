//! The full meaning of each instruction that is no jump, with the feedback that it records.

use surmise_bytecode::{BinaryOp, CompareOp, Condition, Fill, Instr, Reg, Rhs, SwitchId, Target, Test, UnaryOp};

use super::{FrameRef, RuntimeCall, run_runtime_op};
use crate::cache::{Access, ElementFlags, ElementSite, Seen};
use crate::{
    Arguments, Array, Body, Boxed, Closure, Context, Enumerator, Environment, ImportLink, JsResult, Object, Throw,
    Value, exact_int32, operations,
};

#[inline(always)]
pub(super) fn environment_in(frame: FrameRef, register: Reg) -> Environment {
    debug_assert!(frame.get(register).cast::<Environment>().is_some());
    // SAFETY: the generator gives these operands only registers that hold environments.
    unsafe { std::mem::transmute::<Value, Environment>(frame.get(register)) }
}

#[inline(always)]
pub(super) fn ancestor(mut environment: Environment, hops: u16) -> Environment {
    for _ in 0..hops {
        // SAFETY: the generator counts hops along the scopes that made these environments.
        environment = unsafe { std::mem::transmute::<Value, Environment>(environment.parent()) };
    }
    environment
}

#[inline(always)]
pub(super) fn construct_result(result: Value, this: Value) -> Value {
    if result.is_object() { result } else { this }
}

pub fn coerce_this(cx: &Context, this: Value) -> JsResult<Value> {
    Ok(if this.is_nullish() { cx.global() } else { this.to_object(cx)? }.into())
}

/// The value behind the link of an import called `name`.
pub fn get_import(cx: &Context, link: Value, name: Value) -> JsResult<Value> {
    let value = ImportLink::from_value(link).and_then(|link| link.environment.get(link.slot).present());
    value.ok_or_else(|| cx.uninitialized_variable(name))
}

impl Context {
    #[cold]
    pub fn uninitialized_variable(&self, name: Value) -> Throw {
        self.uninitialized_binding(&name.as_string().map(|name| name.to_rust(self)).unwrap_or_default())
    }
}

#[inline(never)]
pub fn compare(cx: &Context, body: &Body, instr: *const Instr, op: CompareOp, a: Value, b: Value) -> JsResult<bool> {
    body.note(instr, Seen::of_pair(a, b));
    operations::compare(cx, op, a, b)
}

/// The outcome of the conditional jump that `frame` stands on.
pub fn evaluate_condition(cx: &Context, frame: FrameRef, condition: Condition) -> JsResult<bool> {
    let (test, value) = match condition {
        Condition::Compare { op, lhs, rhs } => {
            return compare(cx, frame.body(), frame.pc, op, frame.get(lhs), operand(frame, rhs));
        }
        Condition::Test { test, src } => (test, frame.get(src)),
    };
    Ok(match test {
        Test::Truthy => value.to_boolean(),
        Test::Nullish => value.is_nullish(),
        Test::Undefined => value.is_undefined(),
        Test::Null => value.is_null(),
        Test::Hole => value.is_hole(),
        Test::Object => value.is_object(),
    })
}

#[inline(always)]
fn operand(frame: FrameRef, rhs: Rhs) -> Value {
    match rhs {
        Rhs::Reg(register) => frame.get(register),
        Rhs::Int(int) => Value::int(int),
    }
}

impl Body {
    /// Where a `Switch` goes for `value`; `None` to fall through.
    #[inline]
    pub fn switch(&self, instr: *const Instr, table: SwitchId, value: Value) -> Option<Target> {
        let table = &self.bytecode.switch_tables[table.index()];
        let int = value.as_int().or_else(|| {
            self.note(instr, Seen::of(value));
            exact_int32(value.as_number()? + 0.0)
        });
        let case = int.and_then(|int| table.case(int));
        let count = &self.branches[table.site(case).index()][1];
        count.set(count.get().wrapping_add(1));
        case.map(|case| table.targets[case])
    }

    #[inline]
    pub(super) fn binary(
        &self,
        cx: &Context,
        instr: *const Instr,
        op: BinaryOp,
        a: Value,
        b: Value,
    ) -> JsResult<Value> {
        self.note(instr, Seen::of_pair(a, b));
        let is_long =
            |value: Value| value.as_bigint().is_some_and(|it| it.digits().len() > crate::JsBigInt::FEW_DIGITS);
        let has_long_operand = is_long(a) || is_long(b);
        let result = operations::binary(cx, op, a, b)?;
        if result.is_number() && !result.is_int() || has_long_operand {
            self.note(instr, Seen::OVERFLOW);
        }
        Ok(result)
    }

    fn unary(&self, cx: &Context, instr: *const Instr, op: UnaryOp, value: Value) -> JsResult<Value> {
        self.note(instr, Seen::of_pair(value, value));
        let result = match (op, value.as_number()) {
            (UnaryOp::Negate, Some(number)) => Value::number(-number),
            _ => operations::unary(cx, op, value)?,
        };
        if result.is_number() && !result.is_int() {
            self.note(instr, Seen::OVERFLOW);
        }
        Ok(result)
    }
}

impl ElementSite {
    /// `GetElementForIn`.
    pub fn get_for_in(
        &self,
        cx: &Context,
        receiver: Value,
        key: Value,
        enumerator: Value,
        index: Value,
    ) -> JsResult<Value> {
        let position = index.bits() as u32 as usize;
        let enumerator =
            Boxed::<Enumerator>::from_value(enumerator).filter(|enumerator| enumerator.keys.get(position) == Some(key));
        enumerator
            .zip(receiver.as_object())
            .and_then(|(enumerator, object)| enumerator.load(object, position))
            .map_or_else(
                || {
                    self.note(ElementFlags::LEFT_ENUMERATOR);
                    self.get(cx, receiver, key)
                },
                Ok,
            )
    }
}

impl Value {
    /// `ForInNext` on this enumerator.
    pub fn next_key(self, cx: &Context, object: Value, index: Value) -> JsResult<Value> {
        let (Some(enumerator), Some(object)) = (Boxed::<Enumerator>::from_value(self), object.as_object()) else {
            return Ok(Value::UNDEFINED);
        };
        enumerator.next(cx, object, index.bits() as u32 as usize)
    }
}

/// Executes the instruction that `frame` stands on, which must be no jump and no return.
#[inline(never)]
pub fn step(cx: &Context, frame: FrameRef) -> JsResult<()> {
    let body = frame.body();
    // SAFETY: a frame's `pc` points into its bytecode.
    let instr = unsafe { &*frame.pc };
    let get = |register| frame.get(register);
    let property = |site: surmise_bytecode::PropertySite| &body.property_sites[site.index()];
    let element = |site: surmise_bytecode::ElementSite| &body.element_sites[site.index()];
    let store = |site, object, key, value, access| element(site).set(cx, get(object), get(key), get(value), access);
    let (dst, value): (Reg, Value) = match *instr {
        Instr::Move { dst, src } => (dst, get(src)),
        Instr::LoadInt { dst, value } => (dst, value.into()),
        Instr::LoadConstant { dst, constant } => (dst, body.constants[constant.index()]),
        Instr::LoadUndefined { dst } => (dst, Value::UNDEFINED),
        Instr::LoadNull { dst } => (dst, Value::NULL),
        Instr::LoadTrue { dst } => (dst, Value::TRUE),
        Instr::LoadFalse { dst } => (dst, Value::FALSE),
        Instr::LoadHole { dst } => (dst, Value::HOLE),
        Instr::LoadCallee { dst } => (dst, frame.callee.into()),
        Instr::LoadNewTarget { dst } => (dst, frame.new_target),
        Instr::LoadEnvironment { dst } => (dst, frame.callee.environment()),
        Instr::CoerceThis { dst, src } => {
            body.note(instr, Seen::of(get(src)) - Seen::REFERENCE);
            (dst, coerce_this(cx, get(src))?)
        }
        Instr::Not { dst, src } => (dst, (!get(src).to_boolean()).into()),
        Instr::TypeOf { dst, src } => (dst, get(src).type_of(cx)),
        Instr::TypeOfIs { kind, dst, src } => (dst, (get(src).type_name() == kind).into()),

        Instr::SpendFuel => return cx.spend_fuel(1),
        Instr::Throw { src } => {
            if let Some(at) =
                frame.describe().filter(|at| !at.code.is_builtin() && get(src).downcast::<crate::ErrorData>().is_none())
            {
                cx.note_origin(get(src), &at.code.template().source, at.offset);
            }
            return Err(cx.throw(get(src)));
        }
        Instr::Catch { dst } => (dst, cx.take_exception(Throw::pending())?),

        Instr::NewEnvironment { fill, dst, parent, slots } => {
            let fill = if fill == Fill::Hole { Value::HOLE } else { Value::UNDEFINED };
            (dst, Environment::new(cx, get(parent), slots, fill).into())
        }
        Instr::CopyEnvironment { dst, src, slots } => (dst, environment_in(frame, src).copy(cx, slots).into()),
        Instr::GetCaptured { dst, env, hops, slot, .. } => (dst, ancestor(environment_in(frame, env), hops).get(slot)),
        Instr::SetCaptured { env, hops, value, slot } => {
            ancestor(environment_in(frame, env), hops).set(cx, slot, get(value));
            return Ok(());
        }
        Instr::CheckInitialized { src, name } => {
            return get(src).present().map(drop).ok_or_else(|| cx.uninitialized_variable(body.constants[name.index()]));
        }
        Instr::GetImport { dst, env, hops, slot, name } => {
            (dst, get_import(cx, ancestor(environment_in(frame, env), hops).get(slot), body.constants[name.index()])?)
        }
        Instr::GetGlobal { in_typeof, dst, site } => (dst, body.global_sites[site.index()].get(cx, in_typeof)?),
        Instr::HasGlobal { dst, site } => (dst, body.global_sites[site.index()].exists(cx)?.into()),
        Instr::SetGlobal { strict, value, site } => return body.global_sites[site.index()].set(cx, get(value), strict),
        Instr::InitGlobalLexical { value, site } => {
            body.global_sites[site.index()].initialize(cx, get(value));
            return Ok(());
        }

        Instr::GetProperty { dst, object, site } => (dst, property(site).get(cx, get(object))?),
        Instr::SetProperty { strict, object, value, site } => {
            return property(site).set(cx, get(object), get(value), Access::set(strict));
        }
        Instr::DefineProperty { object, value, site } => {
            return property(site).set(cx, get(object), get(value), Access::Define);
        }
        Instr::GetElement { dst, object, key, site } | Instr::GetPrivate { dst, object, key, site } => {
            (dst, element(site).get(cx, get(object), get(key))?)
        }
        Instr::SetElement { strict, object, key, value, site } => {
            return store(site, object, key, value, Access::set(strict));
        }
        Instr::DefineElement { object, key, value, site } => return store(site, object, key, value, Access::Define),
        Instr::SetPrivate { object, key, value, site } => return store(site, object, key, value, Access::SetPrivate),
        Instr::DefinePrivate { object, key, value, site } => {
            return store(site, object, key, value, Access::DefinePrivate);
        }
        Instr::In { dst, key, object, site } => (dst, element(site).has(cx, get(object), get(key))?.into()),
        Instr::InstanceOf { dst, value, constructor, site } => {
            (dst, property(site).instance_of(cx, get(value), get(constructor))?.into())
        }

        Instr::NewObject { dst, first, count, literal } => {
            (dst, Object::from_values(cx, body.literal_shape(cx, literal), frame.range(first, count)).into())
        }
        Instr::NewArray { dst, first, count, site } => {
            (dst, Array::from_site(cx, body.allocation_site(cx, site), frame.range(first, count)).into())
        }
        Instr::NewConstantArray { dst, array, site } => (dst, body.new_constant_array(cx, array, site)?.into()),
        Instr::ArrayAppend { array, value } => {
            return get(array).cast::<Array>().map_or(Ok(()), |array| array.push(cx, get(value)));
        }
        Instr::NewClosure { dst, env, function } => {
            (dst, Closure::new(cx, body.inner_code(cx, function), get(env)).into())
        }
        Instr::NewRegExp { dst, regexp } => (dst, body.new_regexp(cx, regexp)?),

        Instr::Call { dst, callee, this, first, count, site } => {
            (dst, body.call(cx, site, get(callee), get(this), frame.range(first, count), Value::UNDEFINED)?)
        }
        Instr::CallPlain { dst, callee, first, count, site } => {
            (dst, body.call(cx, site, get(callee), Value::UNDEFINED, frame.range(first, count), Value::UNDEFINED)?)
        }
        Instr::CallForward { dst, callee, this, site } => {
            (dst, body.call(cx, site, get(callee), get(this), frame.arguments(), Value::UNDEFINED)?)
        }
        Instr::CreateThis { dst, callee, new_target, site } => {
            (dst, body.create_this(cx, site, get(callee), get(new_target))?)
        }
        Instr::Construct { dst, callee, this, first, count, site } => {
            (dst, body.call(cx, site, get(callee), get(this), frame.range(first, count), get(this.plus(1)))?)
        }
        Instr::ConstructForward { dst, callee, this, site } => {
            (dst, body.call(cx, site, get(callee), get(this), frame.arguments(), get(this.plus(1)))?)
        }
        Instr::ConstructResult { dst, result, this } => (dst, construct_result(get(result), get(this))),

        Instr::CreateArguments { mapped, dst, env } => {
            (dst, Arguments::new(cx, frame.callee, mapped.then(|| get(env)), frame.arguments()).into())
        }
        Instr::CreateRest { dst, skip } => {
            (dst, Array::from_arguments(cx, frame.arguments().get(skip.into()..).unwrap_or_default()).into())
        }
        Instr::ArgumentCount { dst } => (dst, frame.argc.into()),
        Instr::GetArgument { dst, key } => (
            dst,
            get(key).as_int().and_then(|index| frame.arguments().get(index as usize).copied()).unwrap_or(Value::HOLE),
        ),

        Instr::ForInPrepare { dst, object } => (dst, get(object).to_object(cx)?.enumerate(cx)?.into()),
        Instr::ForInNext { dst, object, enumerator, index } => {
            (dst, get(enumerator).next_key(cx, get(object), get(index))?)
        }
        Instr::GetElementForIn { dst, object, key, enumerator, index, site } => {
            (dst, element(site).get_for_in(cx, get(object), get(key), get(enumerator), get(index))?)
        }

        Instr::Runtime { op, dst, a, b, c, d, imm } => {
            let result = run_runtime_op(cx, get(a), get(b), get(c), get(d), RuntimeCall { op, imm })?;
            if !op.has_result() {
                return Ok(());
            }
            (dst, result)
        }
        _ => match (instr.as_binary(), instr.as_unary(), instr.as_compare()) {
            (Some(it), ..) => (it.dst, body.binary(cx, instr, it.op, get(it.lhs), operand(frame, it.rhs))?),
            (_, Some(it), _) => (it.dst, body.unary(cx, instr, it.op, get(it.src))?),
            (.., Some(it)) => (it.dst, compare(cx, body, instr, it.op, get(it.lhs), get(it.rhs))?.into()),
            _ => unreachable!("{} is a jump", instr.name()),
        },
    };
    frame.set(dst, value);
    Ok(())
}
