//! The internal slots of synchronous generators. All that changes lies in the [state](surmise_bytecode::coroutine), where
//! bytecode can reach it.

use surmise_bytecode::coroutine::{CLOSURE_SLOT, STATUS_SLOT, Status};

use crate::{
    BuiltinId, Class, Closure, Context, Environment, Instance, JsResult, NativeData, Shape, Trace, Value, Watchpoint,
};

#[repr(C)]
#[derive(Trace)]
pub struct Generator {
    pub state: Environment,
}

impl NativeData for Generator {
    const NAME: &'static str = "Generator";
}

impl Generator {
    /// `StartGenerator`.
    pub fn start(cx: &Context, closure: Closure, state: Environment) -> JsResult<Value> {
        state.set(cx, CLOSURE_SLOT, closure.into());
        state.set(cx, STATUS_SLOT, Value::int(Status::Yield as i32));
        let shape =
            Shape::root(cx, Some(closure.instance_prototype(cx, BuiltinId::Generator)?), Instance::<Self>::layout());
        Ok(Instance::with_class(cx, shape, Generator::class(), &[], Generator { state }).into())
    }

    /// The one address by which generated code knows a generator.
    #[inline(never)]
    pub fn class() -> &'static Class {
        Instance::<Generator>::CLASS
    }

    /// The shape of the generators that a closure makes, while the watchpoint holds.
    pub fn watch_shape(cx: &Context, closure: Closure) -> Option<(Shape, Watchpoint)> {
        let (prototype, watch) = closure.watch_ready_prototype(cx)?;
        Some((Shape::root(cx, Some(prototype), Instance::<Self>::layout()), watch))
    }

    pub fn has_shape(shape: Shape) -> bool {
        shape.layout().family == Instance::<Self>::layout().family
    }

    /// `None` once it has finished.
    #[inline(always)]
    pub fn closure(&self) -> Option<Closure> {
        self.state.get(CLOSURE_SLOT).cast()
    }

    /// One that a termination has stopped counts as running for good.
    #[inline(always)]
    pub fn is_running(&self) -> bool {
        self.state.get(STATUS_SLOT) == Value::int(Status::Running as i32)
    }

    pub fn is_suspended(&self) -> bool {
        self.closure().is_some() && !self.is_running()
    }

    /// `ReleaseGenerator`.
    pub fn release_if_done(cx: &Context, state: Environment) {
        if state.get(STATUS_SLOT) == Value::int(Status::Done as i32) {
            (CLOSURE_SLOT..state.slot_count()).for_each(|slot| state.set(cx, slot, Value::UNDEFINED));
        }
    }
}
