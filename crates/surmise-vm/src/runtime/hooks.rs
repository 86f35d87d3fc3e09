//! All that the VM knows of the built-ins and of the JIT.

use std::any::Any;
use std::cell::{Cell, OnceCell};

use surmise_heap::Survivors;

use crate::interpreter::FrameRef;
use crate::{
    Builtin, BuiltinId, CallEntry, Closure, Code, Context, Environment, JsResult, JsString, MachineFrame, Marker,
    Member, Object, StackFrame, Value, Watchpoint,
};

/// Starts a coroutine, given its closure and its state.
type Start = fn(&Context, Closure, Environment) -> JsResult<Value>;

/// The standard library.
pub struct Library {
    pub builtin: fn(BuiltinId) -> &'static Builtin,
    pub globals: &'static [&'static [Member]],
    pub validate_regexp: surmise_syntax::RegExpValidator,
    /// Compiles a literal's pattern and flags into the model that [`Library::new_regexp`] copies. That is an instance whose
    /// data is plain words, and whose one property is a zero.
    pub compile_regexp: fn(&Context, JsString, JsString) -> JsResult<Object>,
    pub new_regexp: fn(&Context, Object) -> Object,
    /// An iterator over the values of an array, about to yield this index.
    pub array_iterator: fn(&Context, Object, u32) -> Value,
    /// Appends what a built-in iterator over a map or a set has left. False, having done nothing, for any other.
    pub drain_collection: fn(&Context, crate::IteratorRecord, crate::Array) -> JsResult<bool>,
    /// From a synchronous iterator and its `next`.
    pub async_from_sync_iterator: fn(&Context, Value, Value) -> Value,
    pub start_async_generator: Start,
    pub start_async: Start,
    /// The runtime operations `Await` and `SettleAsync`.
    pub await_value: fn(&Context, Closure, Environment, Value) -> JsResult<Value>,
    pub settle_async: fn(&Context, Value, Value, bool) -> JsResult<Value>,
    /// `import(specifier, options)` from the given code.
    pub dynamic_import: fn(&Context, Value, Value, Code) -> JsResult<Value>,
    pub import_meta: fn(&Context, Code) -> JsResult<Value>,
    /// The accessor of an error's `stack`.
    pub stack_accessor: fn(&Context) -> Value,
    /// Adds the async functions that wait for [a job's result](Context::run_job_for) to a trace, up to a limit.
    pub add_awaiting_frames: fn(Value, &mut Vec<crate::TraceEntry>, usize),
}

/// Calls generated code from Rust: the arguments of a [`CallEntry`], that entry, and where to store the address from
/// which the caller's registers are saved.
///
/// Unless the caller is mere glue between two frames of JavaScript, it must have set a stack mark, as [`Object::enter`] does.
#[crate::jit_abi]
pub type Trampoline =
    unsafe fn(&Context, Object, Value, *const Value, usize, Value, CallEntry, *mut usize) -> JsResult<Value>;

/// The compilers.
pub trait Jit: Any {
    /// How much of a function may be interpreted before the first call of a hook below.
    fn first_budget(&self) -> i32;

    /// The budget ran out at the start of `frame`, or at the loop header that it stands on. The JIT sets
    /// the next budget, and may run the rest of the frame itself and give its result. Unless the frame
    /// `is_interpreted`, it is in baseline code.
    fn budget_spent(
        &self,
        cx: &Context,
        frame: FrameRef,
        at_loop: bool,
        is_interpreted: bool,
    ) -> Option<JsResult<Value>>;

    /// A watchpoint that code depends on has fired.
    fn watchpoint_fired(&self, cx: &Context, watchpoint: Watchpoint);

    /// Shows `visit` the optimized frames, innermost first and through inlining, until it says false.
    fn optimized_frames(&self, cx: &Context, visit: &mut dyn FnMut(StackFrame) -> bool);

    /// The function that runs in one of those frames, given how many are shown before it. It may allocate.
    fn optimized_callee(&self, cx: &Context, depth: usize) -> Option<Closure>;

    /// The frames that the generated code at `address` stands for, innermost first. Any address may be given.
    fn frames_at(&self, address: usize) -> Option<Vec<StackFrame>>;

    /// Every frame of generated code, innermost first. With `clear_dead_slots`, what they no longer need is overwritten.
    fn machine_frames(&self, cx: &Context, clear_dead_slots: bool) -> Vec<MachineFrame>;

    /// For a major collection: marks what running code and unfinished compilations refer to.
    fn trace_roots(&self, cx: &Context, marker: &mut Marker);

    /// Marking has ended. Code that has a dead cell built in must never run again.
    fn discard_dead_code(&self, cx: &Context, survivors: Survivors);

    /// Stops background work, before the runtime is freed.
    fn shut_down(&self);
}

#[derive(Default)]
pub(super) struct Compilers {
    jit: OnceCell<Box<dyn Jit>>,
    trampoline: Cell<Option<Trampoline>>,
}

impl Context {
    #[inline]
    pub fn jit(&self) -> Option<&dyn Jit> {
        self.compilers.jit.get().map(|jit| &**jit)
    }

    /// Call it before any script runs. A runtime keeps its first JIT.
    pub fn set_jit(&self, jit: Box<dyn Jit>) {
        self.compilers.jit.get_or_init(|| jit);
    }

    /// # Safety
    /// `trampoline` must stay in place for as long as any function has a generated entry.
    pub unsafe fn set_trampoline(&self, trampoline: Trampoline) {
        self.compilers.trampoline.set(Some(trampoline));
    }

    #[inline(always)]
    pub fn trampoline(&self) -> Trampoline {
        self.compilers.trampoline.get().expect("the trampoline is set before any code is installed")
    }
}
