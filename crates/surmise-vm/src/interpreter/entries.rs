//! What baseline code leaves to the VM. It calls these functions through the JIT's table of helpers.
//!
//! Each works on the innermost frame, and records what the interpreter would. `index` is that of the running
//! instruction: a function stores it in the frame only once it has found that it may throw, call or allocate.
//! A result of zero means that an exception is pending.
//!
//! # Safety
//! The innermost frame must be the caller's, and `index` must name an instruction of the kind that the function serves.

#![expect(clippy::missing_safety_doc, reason = "the module states the one contract")]

use surmise_bytecode::{BinaryOp, CompareOp, Instr};

use super::dispatch::budget_spent;
use super::{FrameRef, find_handler};
use crate::cache::{Access, CallSite, ElementSite, PropertySite, Seen};
use crate::operations::{self, number_binary};
use crate::{Array, CallEntry, Closure, Context, Intrinsic, JsResult, Object, ShapeId, Throw, Value, exact_int32};

/// What [`check_in`] gives to let the frame go on. It is no value.
pub const GO_ON: u64 = 1;

#[inline(always)]
fn innermost(cx: &Context) -> FrameRef {
    // SAFETY: the module's contract.
    unsafe { cx.stack.frame.get().unwrap_unchecked() }
}

#[inline(always)]
fn instr_at<'a>(cx: &Context, index: u32) -> &'a Instr {
    // SAFETY: the module's contract.
    unsafe { &*innermost(cx).body().instrs.add(index as usize) }
}

/// The innermost frame, now standing on `index`.
#[inline(always)]
fn stand_on(cx: &Context, index: u32) -> FrameRef {
    let frame = innermost(cx);
    frame.set_pc(instr_at(cx, index));
    frame
}

#[inline(always)]
fn note(cx: &Context, index: u32, seen: Seen) {
    // SAFETY: the module's contract; there is one for each instruction.
    let place = unsafe { innermost(cx).body().seen.get_unchecked(index as usize) };
    place.set(place.get() | seen);
}

fn done(_: ()) -> Value {
    Value::UNDEFINED
}

/// Any instruction that is no jump.
#[inline]
pub unsafe fn step(cx: &Context, index: u32) -> JsResult<Value> {
    cx.scrub_stack_after_collection();
    super::step(cx, stand_on(cx, index)).map(done)
}

/// Sees to the stack limit, interrupts and the budget, at the start of a frame or at the loop header `index`.
/// Gives [`GO_ON`], or the frame's result.
#[inline]
pub unsafe fn check_in(cx: &Context, index: u32, at_loop: bool) -> u64 {
    let frame = stand_on(cx, index);
    let result = match if at_loop { cx.poll() } else { cx.check_stack() } {
        Err(thrown) => Some(Err(thrown)),
        Ok(()) => (frame.body().budget.get() < 0).then(|| budget_spent(cx, frame, at_loop, false)).flatten(),
    };
    result.map_or(GO_ON, |result| result.map_or(0, Value::bits))
}

/// The index of the handler for the pending exception, or zero, where none can start.
#[inline]
pub unsafe fn handler(cx: &Context) -> u32 {
    find_handler(cx, innermost(cx), Throw::pending()).map_or(0, |target| target.0)
}

#[inline]
pub unsafe fn binary(cx: &Context, a: Value, b: Value, index: u32, op: BinaryOp) -> JsResult<Value> {
    if let Some((x, y)) = a.as_number().zip(b.as_number()) {
        let (result, seen) = (number_binary(op, x, y), Seen::of_pair(a, b));
        let overflow = if result.is_int() { Seen::empty() } else { Seen::OVERFLOW };
        let is_float_op = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div);
        note(cx, index, if is_float_op && !seen.is_empty() { Seen::DOUBLE } else { seen | overflow });
        return Ok(result);
    }
    let frame = stand_on(cx, index);
    frame.body().binary(cx, frame.pc, op, a, b)
}

/// `+` where strings are expected.
#[inline]
pub unsafe fn concatenate(cx: &Context, a: Value, b: Value, index: u32) -> JsResult<Value> {
    let Some((left, right)) = a.as_string().zip(b.as_string()) else {
        // SAFETY: the same contract.
        return unsafe { binary(cx, a, b, index, BinaryOp::Add) };
    };
    stand_on(cx, index);
    note(cx, index, Seen::STRING);
    left.concat(cx, right).map(Value::from)
}

#[inline]
pub unsafe fn compare(cx: &Context, a: Value, b: Value, index: u32, op: CompareOp) -> JsResult<Value> {
    let frame = stand_on(cx, index);
    super::compare(cx, frame.body(), frame.pc, op, a, b).map(Value::from)
}

/// Never fails, but may collect.
#[inline]
pub unsafe fn strict_equal(cx: &Context, a: Value, b: Value, index: u32) -> Value {
    stand_on(cx, index);
    note(cx, index, Seen::of_pair(a, b));
    operations::strict_equals(cx, a, b).into()
}

/// For a `Switch` on what is no int32: the int32 that it equals, or undefined.
#[inline]
pub unsafe fn switch_key(cx: &Context, value: Value, index: u32) -> Value {
    note(cx, index, Seen::of(value));
    value.as_number().and_then(|number| exact_int32(number + 0.0)).map_or(Value::UNDEFINED, Value::int)
}

#[inline(always)]
fn shape_of_cell(value: Value) -> Option<ShapeId> {
    value.as_cell().map(|cell| ShapeId(cell.shape()))
}

#[inline(always)]
fn access_of(instr: &Instr) -> Access {
    match *instr {
        Instr::SetProperty { strict, .. } | Instr::SetElement { strict, .. } => Access::set(strict),
        _ => Access::Define,
    }
}

#[inline]
pub unsafe fn get_property(cx: &Context, receiver: Value, site: &PropertySite, index: u32) -> JsResult<Value> {
    let load = |shape| site.with_entry(cx, shape, || Access::Get, |entry| entry.try_load(receiver));
    if let Some(value) = shape_of_cell(receiver).and_then(load) {
        return Ok(value);
    }
    stand_on(cx, index);
    site.get(cx, receiver)
}

/// `SetProperty` and `DefineProperty`.
#[inline]
pub unsafe fn set_property(
    cx: &Context,
    receiver: Value,
    value: Value,
    site: &PropertySite,
    index: u32,
) -> JsResult<Value> {
    let access = || access_of(instr_at(cx, index));
    let store = |shape| site.with_entry(cx, shape, access, |entry| entry.try_store(cx, receiver, value).then_some(()));
    if shape_of_cell(receiver).and_then(store).is_some() {
        return Ok(Value::UNDEFINED);
    }
    stand_on(cx, index);
    site.set(cx, receiver, value, access()).map(done)
}

/// `GetElement` and `GetPrivate`.
#[inline]
pub unsafe fn get_element(
    cx: &Context,
    receiver: Value,
    key: Value,
    site: &ElementSite,
    index: u32,
) -> JsResult<Value> {
    stand_on(cx, index);
    if let Some(value) = site.try_get(cx, receiver, key) {
        return Ok(value);
    }
    site.get(cx, receiver, key)
}

/// `SetElement`.
#[inline]
pub unsafe fn set_element(
    cx: &Context,
    receiver: Value,
    key: Value,
    value: Value,
    site: &ElementSite,
    index: u32,
) -> JsResult<Value> {
    if site.try_set(cx, receiver, key, value) {
        return Ok(Value::UNDEFINED);
    }
    stand_on(cx, index);
    site.set(cx, receiver, key, value, access_of(instr_at(cx, index))).map(done)
}

/// Records a call and gives the entry to make it through. It neither throws nor collects.
#[inline]
pub fn resolve_call(cx: &Context, callee: Value, this: Value, site: &CallSite) -> CallEntry {
    let is_first_call = site.first.get().count == 0;
    let entry = if let Some(closure) = callee.cast::<Closure>() {
        site.record(cx, callee, Some(closure.code()));
        closure.code().entry()
    } else {
        let entry = callee.as_object().filter(|callee| callee.is_callable()).and_then(|callee| callee.class()?.entry);
        let (Some(entry), fast_path) = (entry, callee.fast_path()) else { return call_in_full() };
        if is_first_call {
            cx.scrub_stack();
        }
        // These two depend on their site.
        if fast_path.intrinsic == Some(Intrinsic::ArrayConstructor) || fast_path.self_hosted().is_some() {
            cx.scrub_stack_after_collection();
            return call_in_full();
        }
        site.record_native(cx, callee, this);
        // The site must see each function that these are asked to call.
        if matches!(fast_path.intrinsic, Some(Intrinsic::FunctionCall | Intrinsic::FunctionApply)) {
            return entry;
        }
        entry
    };
    if site.first.get().callee == callee {
        site.direct.set(cx, callee);
    }
    entry
}

/// An entry that takes any value as its callee, and records the call that the innermost frame stands on.
fn call_in_full() -> CallEntry {
    #[crate::jit_abi]
    type AnyCallee = unsafe fn(&Context, Value, Value, *const Value, usize, Value) -> JsResult<Value>;
    #[crate::jit_abi]
    unsafe fn call(
        cx: &Context,
        callee: Value,
        this: Value,
        argv: *const Value,
        argc: usize,
        new_target: Value,
    ) -> JsResult<Value> {
        let frame = innermost(cx);
        let (Instr::Call { site, .. }
        | Instr::CallPlain { site, .. }
        | Instr::CallForward { site, .. }
        | Instr::Construct { site, .. }
        | Instr::ConstructForward { site, .. }) = *instr_at(cx, frame.index())
        else {
            unreachable!("the frame stands on a call")
        };
        // SAFETY: the calling convention.
        frame.body().call(cx, site, callee, this, unsafe { std::slice::from_raw_parts(argv, argc) }, new_target)
    }
    // SAFETY: only generated code calls the result, and it passes both kinds of callee as one word.
    unsafe { std::mem::transmute::<AnyCallee, CallEntry>(call) }
}

/// Declares functions that each evaluate one opcode, without the dispatch of [`step`].
macro_rules! single_opcodes {
    ($($name:ident: $opcode:ident { $($field:ident),* } => |$cx:ident, $frame:ident| $value:expr;)*) => {$(
        #[inline]
        pub unsafe fn $name($cx: &Context, index: u32) -> JsResult<Value> {
            let Instr::$opcode { $($field,)* .. } = *instr_at($cx, index) else {
                // SAFETY: the module's contract.
                unsafe { std::hint::unreachable_unchecked() }
            };
            let $frame = stand_on($cx, index);
            $value
        }
    )*};
}

single_opcodes! {
    new_object: NewObject { first, count, literal } => |cx, frame| {
        Ok(Object::from_values(cx, frame.body().literal_shape(cx, literal), frame.range(first, count)).into())
    };
    new_array: NewArray { first, count, site } => |cx, frame| {
        Ok(Array::from_site(cx, frame.body().allocation_site(cx, site), frame.range(first, count)).into())
    };
    new_closure: NewClosure { env, function } => |cx, frame| {
        Ok(Closure::new(cx, frame.body().inner_code(cx, function), frame.get(env)).into())
    };
    create_this: CreateThis { callee, new_target, site } => |cx, frame| {
        frame.body().create_this(cx, site, frame.get(callee), frame.get(new_target))
    };
    instance_of: InstanceOf { value, constructor, site } => |cx, frame| {
        let site = &frame.body().property_sites[site.index()];
        site.instance_of(cx, frame.get(value), frame.get(constructor)).map(Value::from)
    };
    next_key: ForInNext { object, enumerator, index } => |cx, frame| {
        frame.get(enumerator).next_key(cx, frame.get(object), frame.get(index))
    };
}
