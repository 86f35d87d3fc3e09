//! Callable objects, and the one convention by which every tier and built-in calls them.
//!
//! The word at offset 24 of a callable object points to a record whose second word is its [`CallEntry`]:
//! the [`Code`] of a closure, or the [`crate::Class`] of anything else.

mod body;
mod bound;
mod closure;
mod environment;
mod fast_path;
pub(crate) mod legacy;
mod native;
mod self_hosted;

pub use body::Body;
pub use bound::BoundFunction;
pub use closure::{Closure, ClosureCell, Code, CodeCell};
pub use environment::{Environment, EnvironmentCell, ImportLink};
pub use fast_path::{
    FastPath, FloatFn, Form, Intrinsic, Leaf, LeafEffects, LeafFn, LeafResult, LeafStepFn, LeafValue, StepFn, Stepped,
};
pub use native::{Args, Method, NativeFn, NativeFunction};
pub(crate) use self_hosted::SelfHostedSite;
pub use self_hosted::{SelfHosted, Serves, WatchSpecies};

use crate::shape::Edge;
use crate::{Attributes, BuiltinId, Context, JsResult, Key, Object, Realm, Throw, Value};

/// `(context, callee, this, argv, argc, new_target)`. An ordinary call has an undefined `new_target`.
/// The arguments stay in place, unchanged, until the call returns.
#[crate::jit_abi]
pub type CallEntry = unsafe fn(&Context, Object, Value, *const Value, usize, Value) -> JsResult<Value>;

impl Value {
    #[inline]
    pub fn call(self, cx: &Context, this: Value, arguments: &[Value]) -> JsResult<Value> {
        self.to_callable(cx)?.enter(cx, this, arguments, Value::UNDEFINED)
    }

    #[inline]
    pub fn to_callable(self, cx: &Context) -> JsResult<Object> {
        self.as_object().filter(|object| object.is_callable()).ok_or_else(|| cx.not_a(self, "function"))
    }

    pub fn to_constructor(self, cx: &Context) -> JsResult<Object> {
        self.as_object().filter(|object| object.is_constructor(cx)).ok_or_else(|| cx.not_a(self, "constructor"))
    }
}

impl Context {
    /// The most arguments that a call can have.
    pub const MAX_ARGUMENTS: u64 = 1 << 20;

    pub fn check_argument_count(&self, count: u64) -> JsResult<()> {
        if count > Context::MAX_ARGUMENTS {
            Err(self.range_error("Too many arguments in function call"))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn not_a(&self, value: Value, expected: &str) -> Throw {
        self.type_error(format!("{} is not a {expected}", value.describe(self)))
    }
}

impl Closure {
    /// # Safety
    /// A major collection does not scan the frames between this call and the nearest stack mark or frame of JavaScript.
    /// None of them may hold the only reference to a cell.
    #[inline(always)]
    pub(crate) unsafe fn enter_unmarked(
        self,
        cx: &Context,
        this: Value,
        arguments: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        let (code, argv, argc) = (self.code(), arguments.as_ptr(), arguments.len());
        if code.is_interpreted() {
            // SAFETY: the callee is a closure, and the arguments are a slice.
            return unsafe { crate::interpreter::enter(cx, *self, this, argv, argc, new_target) };
        }
        // SAFETY: as above. Generated code keeps no registers, which the trampoline makes up for.
        unsafe { crate::jit_call!(cx.trampoline(), cx, *self, this, argv, argc, new_target, code.entry(), &mut 0) }
    }

    #[inline(always)]
    fn enter_marked(self, cx: &Context, this: Value, arguments: &[Value], new_target: Value) -> JsResult<Value> {
        let (code, argv, argc) = (self.code(), arguments.as_ptr(), arguments.len());
        if code.is_interpreted() {
            // SAFETY: the mark has the caller's frames scanned.
            return cx.heap.with_stack_mark(
                #[inline(always)]
                move || unsafe { crate::interpreter::enter(cx, *self, this, argv, argc, new_target) },
            );
        }
        // SAFETY: as in `enter_unmarked`. The trampoline saves every register anyway, and first notes where.
        unsafe {
            cx.heap.with_stack_mark_placed_later(
                #[inline(always)]
                |place| crate::jit_call!(cx.trampoline(), cx, *self, this, argv, argc, new_target, code.entry(), place),
            )
        }
    }
}

impl Object {
    /// Runs a callable object's entry. Every call from Rust comes through here and polls, since a small optimized function
    /// does not: so a loop that calls anything obeys the time limit.
    #[inline(always)]
    pub fn enter(self, cx: &Context, this: Value, arguments: &[Value], new_target: Value) -> JsResult<Value> {
        cx.poll()?;
        if let Some(closure) = self.cast::<Closure>() {
            return closure.enter_marked(cx, this, arguments, new_target);
        }
        let entry = self.class().and_then(|class| class.entry).expect("only callable objects are entered");
        // SAFETY: the arguments are a slice, and the entry is given an object of its own class.
        unsafe { crate::jit_call!(entry, cx, self, this, arguments.as_ptr(), arguments.len(), new_target) }
    }

    #[inline]
    pub fn call(self, cx: &Context, this: Value, arguments: &[Value]) -> JsResult<Value> {
        self.value().call(cx, this, arguments)
    }

    /// `new`. Without a `new_target`, the constructor is its own.
    pub fn construct(self, cx: &Context, arguments: &[Value], new_target: Option<Object>) -> JsResult<Object> {
        self.value().to_constructor(cx)?;
        let new_target = new_target.unwrap_or(self);
        let this = match self.cast::<Closure>() {
            Some(closure) if closure.makes_own_receiver() => {
                Object::with_prototype(cx, Some(new_target.instance_prototype(cx, BuiltinId::Object)?)).into()
            }
            _ => Value::HOLE,
        };
        let result = self.enter(cx, this, arguments, new_target.into())?;
        result.as_object().or(this.as_object()).ok_or_else(|| cx.type_error("Constructor did not return an object"))
    }

    /// GetPrototypeFromConstructor.
    pub fn instance_prototype(self, cx: &Context, default: BuiltinId) -> JsResult<Object> {
        match self.get(cx, cx.names.prototype)?.as_object() {
            Some(prototype) => prototype.prepare_as_prototype(cx).map(|()| prototype),
            None => Ok(self.function_realm(cx)?.prototype(cx, default)),
        }
    }

    /// GetFunctionRealm.
    pub fn function_realm(self, cx: &Context) -> JsResult<Realm> {
        let mut function = self.unwrap_proxies(cx)?;
        while let Some(bound) = function.downcast::<BoundFunction>() {
            cx.poll()?;
            function = bound.target.unwrap_proxies(cx)?;
        }
        let native = || function.downcast::<NativeFunction>().map_or_else(|| cx.realm(), |native| native.realm);
        Ok(function.cast::<Closure>().map_or_else(native, |closure| closure.code().realm()))
    }

    /// A function's `name`, found without running a script.
    pub fn function_name(self, cx: &Context) -> String {
        let name = self.ordinary_get_own(cx, cx.names.name).and_then(|property| property.value.as_string());
        name.map(|name| name.excerpt(cx)).unwrap_or_default()
    }

    /// Gives a lazy object its properties, unless `key` is known not to be among them.
    #[inline(never)]
    pub(crate) fn materialize(self, cx: &Context, key: Option<Key>) {
        let shape = self.shape(cx);
        if shape.is_unique() {
            return shape.take_lazy().into_iter().for_each(|(realm, lazy)| realm.populate(cx, self, lazy));
        }
        let names = &cx.names;
        if key.is_some_and(|key| ![names.length, names.name, names.prototype].contains(&key)) {
            return;
        }
        if shape.slot_count() == 0 {
            return self.add_first_properties(cx, shape);
        }
        // What a script has added meanwhile must come after the properties that the function was born with.
        let _unrooted = cx.heap.pause();
        let added: Vec<_> =
            shape.entries().into_iter().map(|entry| (entry, self.load(shape.locate(entry.slot)))).collect();
        self.add_first_properties(cx, shape.without_properties(cx));
        for (entry, value) in added {
            self.add_property(cx, entry.key, value, entry.attributes);
        }
    }

    /// `shape` is lazy, and has no properties.
    fn add_first_properties(self, cx: &Context, shape: crate::Shape) {
        let names = &cx.names;
        self.set_shape_id(cx, shape.child(cx, Edge::Materialize).id());
        let (length, name) = match (self.cast::<Closure>(), self.downcast::<NativeFunction>()) {
            (Some(closure), _) => (closure.code().template().length, cx.intern_text(&closure.code().template().name)),
            (_, Some(native)) => (native.method.length.into(), cx.intern(&native.method.function_name())),
            _ => return,
        };
        self.add_property(cx, names.length, length, Attributes::CONFIGURABLE);
        self.add_property(cx, names.name, name, Attributes::CONFIGURABLE);
        if let Some(closure) = self.cast::<Closure>() {
            closure.add_prototype(cx);
        }
    }
}
