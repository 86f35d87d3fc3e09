//! `caller` and `arguments` of sloppy functions, which old scripts read.
//!
//! The standard has every function inherit both from one accessor, whose getter and setter always throw. That function
//! is not told which property it serves, so a lookup that finds it for a sloppy function is answered here instead.

use surmise_bytecode::CodeKind;

use crate::{Closure, Context, JsResult, Key, Method, NativeFunction, Property, StackFrame, Value};

/// %ThrowTypeError%.
pub(crate) static THROWER: Method = Method::new("", 0, |cx, _, _| {
    Err(cx.type_error("'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions"))
});

impl Value {
    /// Whether this is %ThrowTypeError%, of any realm. No cache may call that as an accessor.
    pub(crate) fn is_thrower(self) -> bool {
        self.downcast::<NativeFunction>().is_some_and(|native| std::ptr::eq(native.method, &THROWER))
    }
}

/// The receiver, if it is a function that answers for `key` itself when a lookup has found `property`.
#[inline]
pub(crate) fn answering_function(cx: &Context, key: Key, property: Property, receiver: Value) -> Option<Closure> {
    if key != cx.names.caller && key != cx.names.arguments || !property.accessor()?.getter().is_thrower() {
        return None;
    }
    let is_plain = |code: crate::Code| code.template().is_constructor() && !code.template().is_strict();
    receiver.cast::<Closure>().filter(|closure| is_plain(closure.code()))
}

impl Closure {
    /// The function's `caller` or `arguments`.
    #[cold]
    pub(crate) fn legacy_property(self, cx: &Context, key: Key) -> JsResult<Value> {
        let frames = cx.stack_trace(usize::MAX);
        let Some(own) = self.innermost_call(cx, &frames)? else { return Ok(Value::NULL) };
        if key == cx.names.arguments {
            let name = self.code().name();
            return Err(cx.type_error(format!(
                "The 'arguments' property of a running function is not supported: use the variable 'arguments' in {name}"
            )));
        }
        // Code in an `eval` belongs to the function around it.
        let caller = (own + 1..frames.len()).find(|&at| frames[at].code.template().kind != CodeKind::Eval);
        let is_visible = |&at: &usize| {
            let template = frames[at].code.template();
            matches!(template.kind, CodeKind::Function(_)) && !template.is_strict()
        };
        Ok(caller.filter(is_visible).and_then(|at| callee_of(cx, &frames, at)).map_or(Value::NULL, Value::from))
    }

    fn innermost_call(self, cx: &Context, frames: &[StackFrame]) -> JsResult<Option<usize>> {
        for at in (0..frames.len()).filter(|&at| frames[at].code == self.code()) {
            cx.poll()?;
            if callee_of(cx, frames, at) == Some(self) {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
}

/// `frames` is the whole stack trace.
fn callee_of(cx: &Context, frames: &[StackFrame], at: usize) -> Option<Closure> {
    let is_optimized = frames[at].is_optimized;
    let depth = frames[..at].iter().filter(|inner| inner.is_optimized == is_optimized).count();
    if is_optimized {
        return cx.jit()?.optimized_callee(cx, depth);
    }
    cx.stack
        .frames()
        .filter(|frame| frame.describe().is_some_and(|it| !it.code.is_builtin()))
        .nth(depth)
        .map(|frame| frame.callee)
}
