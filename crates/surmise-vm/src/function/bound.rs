//! The functions that `Function.prototype.bind` makes.

use crate::{Attributes, CallEntry, Context, Instance, JsResult, List, NativeData, Object, Shape, Trace, Value};

/// Its inline slots are for `length` and `name`.
#[repr(C)]
#[derive(Trace)]
pub struct BoundFunction {
    pub target: Object,
    pub this: Value,
    pub arguments: List,
}

impl NativeData for BoundFunction {
    const NAME: &'static str = "Function";
    const CALL: Option<CallEntry> = Some(enter);
    const INLINE_SLOTS: u8 = 2;
}

impl BoundFunction {
    /// One with the prototype of its target, and the given `length` and `name` of that.
    pub fn create(
        cx: &Context,
        data: BoundFunction,
        prototype: Option<Object>,
        [length, name]: [Value; 2],
    ) -> JsResult<Object> {
        let length = if length.is_number() { length.to_integer_or_infinity(cx)? } else { 0.0 };
        let length = (length - data.arguments.len() as f64).max(0.0);
        let name = cx.string("bound ").concat(cx, name.as_string().unwrap_or(cx.empty_string()))?;
        let root = Shape::root(cx, prototype, Instance::<Self>::callable_layout(data.target.is_constructor(cx)));
        let shape = root.with_property(cx, cx.names.length, Attributes::CONFIGURABLE);
        let shape = shape.with_property(cx, cx.names.name, Attributes::CONFIGURABLE);
        Ok(Instance::with_shape(cx, shape, &[length.into(), name.into()], data).object())
    }
}

#[crate::jit_abi]
unsafe fn enter(
    cx: &Context,
    callee: Object,
    _this: Value,
    argv: *const Value,
    argc: usize,
    new_target: Value,
) -> JsResult<Value> {
    cx.check_stack()?;
    let bound = callee.downcast::<BoundFunction>().expect("this entry belongs to bound functions");
    // SAFETY: the calling convention.
    let arguments = unsafe { std::slice::from_raw_parts(argv, argc) };
    let call = |arguments: &[Value]| match new_target.as_object() {
        None => bound.target.enter(cx, bound.this, arguments, Value::UNDEFINED),
        Some(target) => bound.target.construct(cx, arguments, (target != callee).then_some(target)).map(Value::from),
    };
    if bound.arguments.is_empty() {
        return call(arguments);
    }
    let mut few = [Value::UNDEFINED; 8];
    if let Some(all) = few.get_mut(..bound.arguments.len() + argc) {
        all.iter_mut().zip(bound.arguments.iter().chain(arguments.iter().copied())).for_each(|(to, value)| *to = value);
        return call(all);
    }
    cx.check_argument_count((bound.arguments.len() + argc) as u64)?;
    let all = List::with_capacity(cx, bound.arguments.len() + argc)?;
    all.append(cx, bound.arguments)?;
    all.extend(cx, arguments)?;
    all.with_items(call)
}
