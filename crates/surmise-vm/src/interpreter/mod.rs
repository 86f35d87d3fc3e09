//! The interpreter.
//!
//! [`dispatch`] is the loop, with the fast paths. [`step`] executes any instruction that is no jump in
//! full, with feedback, and so defines it for baseline code too. Calls between interpreted functions
//! stay inside one run of the loop.

mod dispatch;
pub mod entries;
mod frame;
mod runtime_ops;
mod step;

use surmise_bytecode::Target;

pub use dispatch::loop_cost;
pub(crate) use frame::RegisterStack;
pub use frame::{Activation, Frame, FrameRef};
pub use runtime_ops::{RuntimeCall, iterator_mode, run_runtime_op, step_iterator};
pub use step::{coerce_this, compare, evaluate_condition, get_import, step};

use crate::cache::Seen;
use crate::{Context, JsResult, Object, Throw, Value};

/// The [`crate::CallEntry`] of every function that has no generated code.
///
/// # Safety
/// `callee` must be a closure, and `argv` must point to `argc` values.
#[crate::jit_abi]
pub unsafe fn enter(
    cx: &Context,
    callee: Object,
    this: Value,
    argv: *const Value,
    argc: usize,
    new_target: Value,
) -> JsResult<Value> {
    cx.check_stack()?;
    // SAFETY: the caller's promise.
    let (callee, arguments) =
        unsafe { (callee.cast::<crate::Closure>().unwrap_unchecked(), std::slice::from_raw_parts(argv, argc)) };
    let call = Activation { callee, this, arguments, new_target };
    let frame = cx
        .push_frame(callee.code().body(cx)?, call, Frame::NATIVE, Frame::UNSTARTED, 0)
        .ok_or_else(|| cx.stack_overflow())?;
    dispatch::run(cx, frame, dispatch::Start::Call)
}

/// How the innermost rebuilt frame goes on.
#[derive(Clone, Copy)]
pub enum Resume {
    /// By executing its instruction.
    At,
    /// As if its instruction had just given this. For a conditional jump, that is its test's outcome.
    After(JsResult<Value>),
}

/// Runs frames from [`Context::rebuild_frame`], of which `frame` is the last, until the first returns.
pub fn resume(cx: &Context, frame: FrameRef, how: Resume) -> JsResult<Value> {
    let start = match how {
        Resume::At => dispatch::Start::Here,
        Resume::After(Err(_)) => dispatch::Start::Throw,
        Resume::After(Ok(value)) => {
            let instr = &frame.body().bytecode.instrs[frame.index() as usize];
            instr.def().inspect(|&register| frame.set(register, value));
            let taken = instr.as_branch().filter(|branch| value == branch.sense.into());
            frame.set_index(taken.map_or(frame.index() + 1, |branch| branch.target.0));
            dispatch::Start::Here
        }
    };
    dispatch::run(cx, frame, start)
}

/// The handler in `frame` for the exception that its instruction has thrown.
pub fn find_handler(cx: &Context, frame: FrameRef, _thrown: Throw) -> Option<Target> {
    let body = frame.body();
    if let Some(debugger) = cx.debugger().filter(|_| body.bytecode.debug.is_some()) {
        cx.show_exception(debugger);
    }
    let handler = body.bytecode.handler_at(frame.index()).filter(|_| cx.termination().is_none())?;
    body.note(&body.bytecode.instrs[handler.index()], Seen::CAUGHT);
    Some(handler)
}
