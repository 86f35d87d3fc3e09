//! The driver's side of [the coroutine protocol](surmise_vm::bytecode::coroutine).

use surmise_vm::bytecode::coroutine::{MODE_SLOT, ResumeMode, SENT_SLOT, STATUS_SLOT, Status};
use surmise_vm::{BuiltinId, Closure, Context, Environment, JsResult, Object, Trace, Value};

use super::promise::{Handlers, await_value};

#[derive(Clone, Copy, Trace)]
pub struct Coroutine {
    pub closure: Closure,
    pub state: Environment,
}

impl Coroutine {
    #[inline(always)]
    pub fn enter(self, cx: &Context, mode: ResumeMode, sent: Value) -> JsResult<Value> {
        self.state.set(cx, MODE_SLOT, Value::int(mode as i32));
        self.state.set(cx, SENT_SLOT, sent);
        self.closure.enter(cx, Value::UNDEFINED, &[], self.state.into())
    }

    /// Enters it, and says why it has returned.
    #[inline(always)]
    pub fn resume(self, cx: &Context, mode: ResumeMode, sent: Value) -> JsResult<(Status, Value)> {
        let value = self.enter(cx, mode, sent)?;
        Ok((self.state.get(STATUS_SLOT).as_int().and_then(Status::from_int).unwrap_or(Status::Done), value))
    }

    /// Like [`Coroutine::resume`], but an `await` also arranges for `handlers` to be run.
    #[inline(always)]
    pub fn resume_async(
        self,
        cx: &Context,
        (mut mode, mut sent): (ResumeMode, Value),
        handlers: &'static Handlers,
        captures: [Value; 2],
    ) -> JsResult<(Status, Value)> {
        loop {
            let (status, value) = self.resume(cx, mode, sent)?;
            if status == Status::Await
                && let Err(reason) = cx.catch(await_value(cx, value, handlers, captures))?
            {
                (mode, sent) = (ResumeMode::Throw, reason);
                continue;
            }
            return Ok((status, value));
        }
    }

    /// The prototype of the generator object that this call returns.
    pub fn instance_prototype(self, cx: &Context, default: BuiltinId) -> JsResult<Object> {
        self.closure.instance_prototype(cx, default)
    }
}
