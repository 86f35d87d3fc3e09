//! The interpreter's loop. An arm here handles the common case of an instruction, which needs no
//! feedback beyond a count, and leaves the rest to [`step`].

use surmise_bytecode::{BinaryOp, CompareOp, Instr, Reg};

use super::step::{ancestor, compare, construct_result, environment_in};
use super::{Activation, Frame, FrameRef, find_handler, step};
use crate::cache::{Access, Seen};
use crate::operations::number_binary;
use crate::{Closure, Context, JsResult, Throw, Value};

pub(super) enum Start {
    /// The frame has just been pushed.
    Call,
    Here,
    /// The frame's instruction has thrown.
    Throw,
}

/// What one turn of a loop of so many instructions takes from the budget.
#[inline(always)]
pub fn loop_cost(length: usize) -> i32 {
    length.min(200) as i32
}

#[cold]
#[inline(never)]
pub(super) fn budget_spent(
    cx: &Context,
    frame: FrameRef,
    at_loop: bool,
    is_interpreted: bool,
) -> Option<JsResult<Value>> {
    frame.body().budget.set(i32::MAX);
    cx.jit()?.budget_spent(cx, frame, at_loop, is_interpreted)
}

/// Pops frames up to a handler, and gives its frame with the `pc` set.
#[cold]
#[inline(never)]
fn unwind(cx: &Context, mut frame: FrameRef, mut may_catch: bool) -> Option<FrameRef> {
    loop {
        if let Some(handler) = may_catch.then(|| find_handler(cx, frame, Throw::pending())).flatten() {
            frame.set_index(handler.0);
            return Some(frame);
        }
        cx.stack.pop(frame);
        frame = frame.previous.filter(|_| frame.destination != Frame::NATIVE)?;
        may_catch = true;
    }
}

/// A table entry that the bytecode names.
#[inline(always)]
fn at<T>(table: &[T], index: usize) -> &T {
    debug_assert!(index < table.len());
    // SAFETY: the body's tables are sized from the bytecode whose operands index them.
    unsafe { table.get_unchecked(index) }
}

#[inline(always)]
fn both_ints(a: Value, b: Value) -> Option<(i32, i32)> {
    (a.bits() & b.bits() >= Value::INT_TAG).then_some((a.bits() as i32, b.bits() as i32))
}

/// The int32 result of an operator on int32s, where it has one.
#[inline(always)]
pub(super) fn int_binary(op: BinaryOp, a: i32, b: i32) -> Option<i32> {
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b).filter(|&product| product != 0 || (a | b) >= 0),
        BinaryOp::Mod => (a >= 0 && b > 0).then(|| a % b),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        BinaryOp::Shl => Some(a.wrapping_shl(b as u32)),
        BinaryOp::Sar => Some(a.wrapping_shr(b as u32)),
        BinaryOp::Shr => i32::try_from((a as u32).wrapping_shr(b as u32)).ok(),
        BinaryOp::Div | BinaryOp::Pow => None,
    }
}

#[inline(always)]
fn holds<T: PartialOrd>(op: CompareOp, a: T, b: T) -> bool {
    match op {
        CompareOp::Less => a < b,
        CompareOp::LessEq => a <= b,
        CompareOp::Greater => a > b,
        CompareOp::GreaterEq => a >= b,
        CompareOp::Equal | CompareOp::StrictEqual => a == b,
    }
}

/// Runs until the frame whose destination is [`Frame::NATIVE`] returns, and pops that.
///
/// A major collection does not scan this function's own frame, so no value may be held only here while one can happen.
#[inline(never)]
pub(super) fn run(cx: &Context, mut frame: FrameRef, start: Start) -> JsResult<Value> {
    let native_address = surmise_heap::stack_pointer();
    for unstarted in cx.stack.frames().take_while(|frame| frame.native_address == Frame::UNSTARTED) {
        unstarted.set_native_address(native_address);
    }
    let mut body = frame.body();
    let mut pc = frame.pc;

    'dispatch: {
        macro_rules! start_with {
            ($result:expr, $may_catch:expr) => {
                match $result {
                    Ok(value) => {
                        cx.stack.pop(frame);
                        return Ok(value);
                    }
                    Err(thrown) => {
                        frame = unwind(cx, frame, $may_catch).ok_or(thrown)?;
                        (body, pc) = (frame.body(), frame.pc);
                        break 'dispatch;
                    }
                }
            };
        }
        match start {
            Start::Here => {}
            Start::Throw => start_with!(Err(Throw::pending()), true),
            Start::Call => {
                if let Some(result) = count_call(cx, frame) {
                    start_with!(result, false);
                }
            }
        }
    }

    'next: loop {
        macro_rules! throw {
            ($thrown:expr, $may_catch:expr) => {{
                let thrown = $thrown;
                frame = unwind(cx, frame, $may_catch).ok_or(thrown)?;
                (body, pc) = (frame.body(), frame.pc);
                continue 'next;
            }};
        }
        /// Evaluates something that may call, throw or look at the stack.
        macro_rules! attempt {
            ($result:expr) => {{
                frame.set_pc(pc);
                match $result {
                    Ok(value) => value,
                    Err(thrown) => throw!(thrown, true),
                }
            }};
        }
        macro_rules! poll {
            () => {{
                frame.set_pc(pc);
                if cx.has_interrupt() {
                    attempt!(cx.poll());
                    cx.scrub_stack();
                }
            }};
        }
        macro_rules! slow {
            () => {{
                // The step may resume a generator or call a getter, which may use up the polls that scrub.
                cx.scrub_stack_after_collection();
                attempt!(step(cx, frame))
            }};
        }
        macro_rules! or_slow {
            ($dst:expr, $value:expr) => {
                match $value {
                    Some(value) => frame.set($dst, value),
                    None => slow!(),
                }
            };
        }
        macro_rules! return_value {
            ($value:expr) => {{
                let (value, destination) = ($value, frame.destination);
                cx.stack.pop(frame);
                if destination == Frame::NATIVE {
                    return Ok(value);
                }
                // SAFETY: a frame that does not return to native code was called by the one below it.
                frame = unsafe { frame.previous.unwrap_unchecked() };
                if destination != Frame::DISCARD {
                    frame.set(Reg(destination as u16), value);
                }
                (body, pc) = (frame.body(), frame.pc.wrapping_add(1));
                continue 'next;
            }};
        }
        /// Leaves a frame that generated code has run to its end.
        macro_rules! finish {
            ($result:expr) => {
                match $result {
                    Ok(value) => return_value!(value),
                    Err(thrown) => throw!(thrown, false),
                }
            };
        }
        macro_rules! binary {
            ($op:ident, $dst:expr, $lhs:expr, $rhs:expr) => {{
                let (a, b) = (frame.get($lhs), $rhs);
                match both_ints(a, b) {
                    Some((a, b)) => or_slow!($dst, int_binary(BinaryOp::$op, a, b).map(Value::int)),
                    None => match a.as_number().zip(b.as_number()) {
                        Some((a, b)) => {
                            body.note(pc, Seen::DOUBLE);
                            frame.set($dst, number_binary(BinaryOp::$op, a, b));
                        }
                        None => slow!(),
                    },
                }
            }};
        }
        macro_rules! bitwise {
            ($op:ident, $dst:expr, $lhs:expr, $rhs:expr) => {
                or_slow!(
                    $dst,
                    both_ints(frame.get($lhs), $rhs).and_then(|(a, b)| int_binary(BinaryOp::$op, a, b)).map(Value::int)
                )
            };
        }
        macro_rules! comparison {
            ($op:ident, $lhs:expr, $rhs:expr) => {{
                let (a, b) = (frame.get($lhs), $rhs);
                match both_ints(a, b) {
                    Some((a, b)) => holds(CompareOp::$op, a, b),
                    None => attempt!(compare(cx, body, pc, CompareOp::$op, a, b)),
                }
            }};
        }
        macro_rules! branch {
            ($sense:expr, $target:expr, $site:expr, $outcome:expr) => {{
                let outcome = $outcome;
                let [stayed, jumped] = at(&body.branches, $site.index());
                if outcome == $sense {
                    jumped.set(jumped.get().wrapping_add(1));
                    pc = body.instrs.wrapping_add($target.index());
                    continue 'next;
                }
                stayed.set(stayed.get().wrapping_add(1));
            }};
        }
        macro_rules! call {
            ($dst:expr, $callee:expr, $this:expr, $arguments:expr, $new_target:expr, $site:expr) => {{
                let (function, this, arguments, new_target) = (frame.get($callee), $this, $arguments, $new_target);
                let closure = function.cast::<Closure>();
                match closure.as_ref().and_then(|callee| Some((*callee, callee.as_code().interpreted_body()?))) {
                    Some((callee, callee_body)) => {
                        at(&body.call_sites, $site.index()).record(cx, function, Some(callee.code()));
                        poll!();
                        let call = Activation { callee, this, arguments, new_target };
                        let Some(pushed) = cx.push_frame(callee_body, call, $dst.0.into(), frame.native_address, 0)
                        else {
                            throw!(cx.stack_overflow(), true)
                        };
                        (frame, body, pc) = (pushed, pushed.body(), callee_body.instrs);
                        if let Some(result) = count_call(cx, frame) {
                            finish!(result);
                        }
                        continue 'next;
                    }
                    None => {
                        if closure.is_none() && at(&body.call_sites, $site.index()).first.get().count == 0 {
                            cx.scrub_stack();
                        }
                        // The callee may use up the polls that scrub.
                        cx.scrub_stack_after_collection();
                        frame.set(
                            $dst,
                            attempt!(call_elsewhere(cx, frame, $site, function, this, arguments, new_target)),
                        )
                    }
                }
            }};
        }

        // SAFETY: every path through the bytecode ends in a jump, a return or a throw.
        match *unsafe { &*pc } {
            Instr::Move { dst, src } => frame.set(dst, frame.get(src)),
            Instr::LoadInt { dst, value } => frame.set(dst, Value::int(value)),
            Instr::LoadConstant { dst, constant } => frame.set(dst, *at(&body.constants, constant.index())),
            Instr::LoadUndefined { dst } => frame.set(dst, Value::UNDEFINED),
            Instr::LoadNull { dst } => frame.set(dst, Value::NULL),
            Instr::LoadTrue { dst } => frame.set(dst, Value::TRUE),
            Instr::LoadFalse { dst } => frame.set(dst, Value::FALSE),
            Instr::LoadHole { dst } => frame.set(dst, Value::HOLE),
            Instr::LoadEnvironment { dst } => frame.set(dst, frame.callee.environment()),
            Instr::LoadNewTarget { dst } => frame.set(dst, frame.new_target),
            Instr::CoerceThis { dst, src } => or_slow!(dst, Some(frame.get(src)).filter(|this| this.is_object())),

            Instr::Add { dst, lhs, rhs } => binary!(Add, dst, lhs, frame.get(rhs)),
            Instr::Sub { dst, lhs, rhs } => binary!(Sub, dst, lhs, frame.get(rhs)),
            Instr::Mul { dst, lhs, rhs } => binary!(Mul, dst, lhs, frame.get(rhs)),
            Instr::Div { dst, lhs, rhs } => binary!(Div, dst, lhs, frame.get(rhs)),
            Instr::Mod { dst, lhs, rhs } => bitwise!(Mod, dst, lhs, frame.get(rhs)),
            Instr::BitAnd { dst, lhs, rhs } => bitwise!(BitAnd, dst, lhs, frame.get(rhs)),
            Instr::BitOr { dst, lhs, rhs } => bitwise!(BitOr, dst, lhs, frame.get(rhs)),
            Instr::BitXor { dst, lhs, rhs } => bitwise!(BitXor, dst, lhs, frame.get(rhs)),
            Instr::Shl { dst, lhs, rhs } => bitwise!(Shl, dst, lhs, frame.get(rhs)),
            Instr::Sar { dst, lhs, rhs } => bitwise!(Sar, dst, lhs, frame.get(rhs)),
            Instr::Shr { dst, lhs, rhs } => bitwise!(Shr, dst, lhs, frame.get(rhs)),
            Instr::AddInt { dst, lhs, imm } => binary!(Add, dst, lhs, Value::int(imm)),
            Instr::SubInt { dst, lhs, imm } => binary!(Sub, dst, lhs, Value::int(imm)),
            Instr::MulInt { dst, lhs, imm } => binary!(Mul, dst, lhs, Value::int(imm)),
            Instr::BitAndInt { dst, lhs, imm } => bitwise!(BitAnd, dst, lhs, Value::int(imm)),
            Instr::BitOrInt { dst, lhs, imm } => bitwise!(BitOr, dst, lhs, Value::int(imm)),
            Instr::BitXorInt { dst, lhs, imm } => bitwise!(BitXor, dst, lhs, Value::int(imm)),
            Instr::ShlInt { dst, lhs, imm } => bitwise!(Shl, dst, lhs, Value::int(imm)),
            Instr::SarInt { dst, lhs, imm } => bitwise!(Sar, dst, lhs, Value::int(imm)),
            Instr::ShrInt { dst, lhs, imm } => bitwise!(Shr, dst, lhs, Value::int(imm)),
            Instr::Increment { dst, src } => bitwise!(Add, dst, src, Value::int(1)),
            Instr::Decrement { dst, src } => bitwise!(Sub, dst, src, Value::int(1)),
            Instr::ToNumber { dst, src } | Instr::ToNumeric { dst, src } => {
                or_slow!(dst, Some(frame.get(src)).filter(|it| it.is_int()))
            }
            Instr::Not { dst, src } => frame.set(dst, (!frame.get(src).to_boolean()).into()),
            Instr::TypeOfIs { kind, dst, src } => frame.set(dst, (frame.get(src).type_name() == kind).into()),

            Instr::Less { dst, lhs, rhs } => frame.set(dst, comparison!(Less, lhs, frame.get(rhs)).into()),
            Instr::LessEq { dst, lhs, rhs } => frame.set(dst, comparison!(LessEq, lhs, frame.get(rhs)).into()),
            Instr::Greater { dst, lhs, rhs } => frame.set(dst, comparison!(Greater, lhs, frame.get(rhs)).into()),
            Instr::GreaterEq { dst, lhs, rhs } => frame.set(dst, comparison!(GreaterEq, lhs, frame.get(rhs)).into()),
            Instr::Equal { dst, lhs, rhs } => frame.set(dst, comparison!(Equal, lhs, frame.get(rhs)).into()),
            Instr::StrictEqual { dst, lhs, rhs } => {
                frame.set(dst, comparison!(StrictEqual, lhs, frame.get(rhs)).into())
            }

            Instr::JumpIfLess { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(Less, lhs, frame.get(rhs)))
            }
            Instr::JumpIfLessEq { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(LessEq, lhs, frame.get(rhs)))
            }
            Instr::JumpIfGreater { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(Greater, lhs, frame.get(rhs)))
            }
            Instr::JumpIfGreaterEq { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(GreaterEq, lhs, frame.get(rhs)))
            }
            Instr::JumpIfEqual { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(Equal, lhs, frame.get(rhs)))
            }
            Instr::JumpIfStrictEqual { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(StrictEqual, lhs, frame.get(rhs)))
            }
            Instr::JumpIfLessInt { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(Less, lhs, rhs.into()))
            }
            Instr::JumpIfLessEqInt { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(LessEq, lhs, rhs.into()))
            }
            Instr::JumpIfGreaterInt { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(Greater, lhs, rhs.into()))
            }
            Instr::JumpIfGreaterEqInt { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(GreaterEq, lhs, rhs.into()))
            }
            Instr::JumpIfEqualInt { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(Equal, lhs, rhs.into()))
            }
            Instr::JumpIfStrictEqualInt { sense, lhs, rhs, target, site } => {
                branch!(sense, target, site, comparison!(StrictEqual, lhs, rhs.into()))
            }
            Instr::JumpIfTruthy { sense, src, target, site } => {
                let value = frame.get(src);
                branch!(sense, target, site, value == Value::TRUE || value != Value::FALSE && value.to_boolean());
            }
            Instr::JumpIfNullish { sense, src, target, site } => {
                branch!(sense, target, site, frame.get(src).is_nullish())
            }
            Instr::JumpIfUndefined { sense, src, target, site } => {
                branch!(sense, target, site, frame.get(src).is_undefined())
            }
            Instr::JumpIfNull { sense, src, target, site } => branch!(sense, target, site, frame.get(src).is_null()),
            Instr::JumpIfHole { sense, src, target, site } => branch!(sense, target, site, frame.get(src).is_hole()),
            Instr::JumpIfObject { sense, src, target, site } => {
                branch!(sense, target, site, frame.get(src).is_object())
            }
            Instr::Jump { target } => {
                pc = body.instrs.wrapping_add(target.index());
                continue;
            }
            Instr::Switch { src, table } => {
                if let Some(target) = body.switch(pc, table, frame.get(src)) {
                    pc = body.instrs.wrapping_add(target.index());
                    continue;
                }
            }
            Instr::LoopHeader => {}
            Instr::LoopBack { target } => {
                let header = body.instrs.wrapping_add(target.index());
                let cost = loop_cost((pc as usize - header as usize) / size_of::<Instr>());
                body.budget.set(body.budget.get() - cost);
                pc = header;
                if cx.has_interrupt() || body.budget.get() < 0 {
                    poll!();
                    if let Some(result) = (body.budget.get() < 0).then(|| budget_spent(cx, frame, true, true)).flatten()
                    {
                        finish!(result);
                    }
                }
            }
            Instr::SpendFuel => attempt!(cx.spend_fuel(1)),
            Instr::Return { src } => return_value!(frame.get(src)),

            Instr::GetCaptured { dst, env, hops, slot, .. } => {
                // SAFETY: the generator sized the environment for the slots that it names.
                frame.set(dst, unsafe { ancestor(environment_in(frame, env), hops).get_unchecked(slot) })
            }
            Instr::SetCaptured { env, hops, value, slot } => {
                // SAFETY: as above.
                unsafe { ancestor(environment_in(frame, env), hops).set_unchecked(cx, slot, frame.get(value)) }
            }
            Instr::CheckInitialized { src, .. } => {
                if frame.get(src).is_hole() {
                    slow!();
                }
            }
            Instr::GetGlobal { dst, site, .. } => {
                or_slow!(
                    dst,
                    at(&body.global_sites, site.index()).cached().map(|(holder, location)| holder.load(location))
                );
            }
            Instr::HasGlobal { dst, site } => {
                or_slow!(dst, at(&body.global_sites, site.index()).cached().map(|_| Value::TRUE));
            }
            Instr::SetGlobal { value, site, .. } => match at(&body.global_sites, site.index()).cached() {
                Some((holder, location)) => holder.store(cx, location, frame.get(value)),
                None => slow!(),
            },
            Instr::GetProperty { dst, object, site } => {
                let (site, receiver) = (at(&body.property_sites, site.index()), frame.get(object));
                match site.first().try_load(receiver) {
                    Some(value) => frame.set(dst, value),
                    None => frame.set(dst, attempt!(site.get(cx, receiver))),
                }
            }
            Instr::SetProperty { strict, object, value, site } => {
                let (site, receiver, value) =
                    (at(&body.property_sites, site.index()), frame.get(object), frame.get(value));
                if !site.first().try_store(cx, receiver, value) {
                    attempt!(site.set(cx, receiver, value, Access::set(strict)));
                }
            }
            Instr::GetElement { dst, object, key, site } => {
                let (site, receiver, key) = (at(&body.element_sites, site.index()), frame.get(object), frame.get(key));
                // An element may be a BigInt, which is allocated.
                frame.set_pc(pc);
                match site.try_get(cx, receiver, key) {
                    Some(value) => frame.set(dst, value),
                    None => frame.set(dst, attempt!(site.get(cx, receiver, key))),
                }
            }
            Instr::SetElement { strict, object, key, value, site } => {
                let (site, receiver, key) = (at(&body.element_sites, site.index()), frame.get(object), frame.get(key));
                if !site.try_set(cx, receiver, key, frame.get(value)) {
                    attempt!(site.set(cx, receiver, key, frame.get(value), Access::set(strict)));
                }
            }

            Instr::Call { dst, callee, this, first, count, site } => {
                call!(dst, callee, frame.get(this), frame.range(first, count), Value::UNDEFINED, site);
            }
            Instr::CallPlain { dst, callee, first, count, site } => {
                call!(dst, callee, Value::UNDEFINED, frame.range(first, count), Value::UNDEFINED, site);
            }
            Instr::Construct { dst, callee, this, first, count, site } => {
                call!(dst, callee, frame.get(this), frame.range(first, count), frame.get(this.plus(1)), site);
            }
            Instr::ConstructResult { dst, result, this } => {
                frame.set(dst, construct_result(frame.get(result), frame.get(this)))
            }
            _ => slow!(),
        }
        pc = pc.wrapping_add(1);
    }
}

/// Counts the call that `frame` starts. If the JIT then runs it, gives the result.
#[inline(always)]
fn count_call(cx: &Context, frame: FrameRef) -> Option<JsResult<Value>> {
    let body = frame.body();
    body.calls.set(body.calls.get().wrapping_add(1));
    body.budget.set(body.budget.get() - body.entry_cost);
    if body.budget.get() < 0 { budget_spent(cx, frame, false, true) } else { None }
}

#[inline(never)]
fn call_elsewhere(
    cx: &Context,
    frame: FrameRef,
    site: surmise_bytecode::CallSite,
    callee: Value,
    this: Value,
    arguments: &[Value],
    new_target: Value,
) -> JsResult<Value> {
    let Some(closure) = callee.cast::<Closure>() else {
        return frame.body().call(cx, site, callee, this, arguments, new_target);
    };
    at(&frame.body().call_sites, site.index()).record(cx, callee, Some(closure.code()));
    // SAFETY: the caller is the interpreter, and all that this holds is in its frame.
    unsafe { closure.enter_unmarked(cx, this, arguments, new_target) }
}
