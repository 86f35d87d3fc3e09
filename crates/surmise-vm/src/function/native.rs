//! Functions written in Rust.

use std::borrow::Cow;

use crate::realm::ShapeSlot;
use crate::{
    BuiltinId, CallEntry, Context, FastPath, GcCell, Instance, JsResult, NativeData, Object, Realm, Shape, ShapeFlags,
    Trace, Value,
};

/// `(context, this, arguments)`. Under `new`, `this` is meaningless.
pub type NativeFn = fn(&Context, Value, &Args) -> JsResult<Value>;

/// The static description of a native function.
#[derive(Clone, Copy)]
pub struct Method {
    /// `"@@iterator"` stands for `Symbol.iterator`. A getter's or setter's name starts with `"get "` or `"set "`.
    pub name: &'static str,
    pub length: u8,
    pub function: NativeFn,
    pub fast_path: FastPath,
}

impl Method {
    pub const fn new(name: &'static str, length: u8, function: NativeFn) -> Method {
        Method { name, length, function, fast_path: FastPath::NONE }
    }

    pub const fn fast(mut self, form: crate::Form) -> Method {
        self.fast_path.form = Some(form);
        self
    }

    pub fn function_name(&self) -> Cow<'static, str> {
        match self.name.split_once("@@") {
            Some((prefix, symbol)) => format!("{prefix}[Symbol.{symbol}]").into(),
            None => self.name.into(),
        }
    }
}

#[derive(Trace)]
pub struct NativeFunction {
    pub method: &'static Method,
    pub realm: Realm,
    /// What a function made at run time closes over.
    pub captures: [GcCell<Value>; 2],
}

impl NativeData for NativeFunction {
    const NAME: &'static str = "Function";
    const CALL: Option<CallEntry> = Some(enter);
}

impl NativeFunction {
    /// A function that is no constructor, with up to two captured values.
    pub fn create(cx: &Context, method: &'static Method, captures: &[Value]) -> Object {
        NativeFunction::create_in(cx, cx.realm(), method, captures)
    }

    pub(crate) fn create_in(cx: &Context, realm: Realm, method: &'static Method, captures: &[Value]) -> Object {
        let shape = realm.shape(cx, ShapeSlot::Native, || {
            let mut layout = Instance::<NativeFunction>::callable_layout(false);
            layout.flags |= ShapeFlags::LAZY;
            Shape::root(cx, Some(realm.prototype(cx, BuiltinId::Function)), layout)
        });
        NativeFunction::with_shape(cx, shape, realm, method, captures)
    }

    pub(crate) fn with_shape(
        cx: &Context,
        shape: Shape,
        realm: Realm,
        method: &'static Method,
        captures: &[Value],
    ) -> Object {
        assert!(captures.len() <= 2);
        let captures = [0, 1].map(|index| GcCell::new(captures.get(index).copied().unwrap_or(Value::UNDEFINED)));
        Instance::with_shape(cx, shape, &[], NativeFunction { method, realm, captures }).object()
    }
}

#[crate::jit_abi]
unsafe fn enter(
    cx: &Context,
    callee: Object,
    this: Value,
    argv: *const Value,
    argc: usize,
    new_target: Value,
) -> JsResult<Value> {
    // SAFETY: the calling convention: this entry belongs to native functions, and `argv` has `argc` values.
    let (callee, values) = unsafe {
        (std::mem::transmute::<Object, Instance<NativeFunction>>(callee), std::slice::from_raw_parts(argv, argc))
    };
    let arguments = Args { values, callee, new_target };
    // All that is rare goes one way, so that the usual call saves few registers.
    if !cx.is_stack_ready() || cx.observer().is_some() || cx.realms.has_many.get() {
        return enter_carefully(cx, this, &arguments);
    }
    cx.native_frames.with_frame(Some(&arguments), this, || (callee.method.function)(cx, this, &arguments))
}

#[inline(never)]
fn enter_carefully(cx: &Context, this: Value, arguments: &Args) -> JsResult<Value> {
    cx.check_stack()?;
    cx.scrub_stack_after_collection();
    if cx.observer().is_some() {
        return run_observed(cx, this, arguments);
    }
    run(cx, this, arguments)
}

#[inline(always)]
fn run(cx: &Context, this: Value, arguments: &Args) -> JsResult<Value> {
    let call = || cx.in_realm(arguments.callee.realm, || (arguments.callee.method.function)(cx, this, arguments));
    cx.native_frames.with_frame(Some(arguments), this, call)
}

#[cold]
#[inline(never)]
fn run_observed(cx: &Context, this: Value, arguments: &Args) -> JsResult<Value> {
    let observer = cx.observer().expect("the caller has seen one");
    observer.call_builtin(cx, this, arguments, &|| run(cx, this, arguments))
}

pub struct Args<'a> {
    pub values: &'a [Value],
    pub callee: Instance<NativeFunction>,
    new_target: Value,
}

impl Context {
    /// The error for a method or getter of `class` that was called on something else.
    #[cold]
    pub fn wrong_receiver(&self, class: &str, this: Value, args: &Args) -> crate::Throw {
        let name = args.callee.method.name;
        self.incompatible_receiver(&format!("{class}.prototype.{}", name.strip_prefix("get ").unwrap_or(name)), this)
    }
}

impl<'a> Args<'a> {
    /// The arguments of an ordinary call.
    #[inline(always)]
    pub fn of_call(callee: Instance<NativeFunction>, values: &'a [Value]) -> Args<'a> {
        Args { values, callee, new_target: Value::UNDEFINED }
    }

    /// Undefined past the end.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The arguments from `index` on.
    #[inline]
    pub fn rest(&self, index: usize) -> &[Value] {
        self.values.get(index..).unwrap_or_default()
    }

    #[inline]
    pub fn capture(&self, index: usize) -> Value {
        self.callee.captures[index].get()
    }

    /// `None` in an ordinary call.
    #[inline]
    pub fn new_target(&self) -> Option<Object> {
        self.new_target.as_object()
    }

    /// A TypeError in an ordinary call.
    pub fn require_new(&self, cx: &Context) -> JsResult<Object> {
        self.new_target()
            .ok_or_else(|| cx.type_error(format!("Constructor {} requires 'new'", self.callee.method.name)))
    }

    /// The prototype for the object that the constructor `id` makes: from `new.target`, if there is one.
    pub fn instance_prototype(&self, cx: &Context, id: BuiltinId) -> JsResult<Object> {
        match self.new_target() {
            Some(target) if target != self.callee.object() => target.instance_prototype(cx, id),
            _ => Ok(cx.prototype(id)),
        }
    }
}
