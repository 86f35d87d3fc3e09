//! The one description of how a built-in can run faster than by a call of its Rust function.
//!
//! A row of a built-in's table may name an [`Intrinsic`], give a [`Form`], or both:
//!
//! ```text
//! method("abs", 1, abs).intrinsic(Intrinsic::MathAbs)
//! method("has", 1, has).fast(leaf!(Allocates, |cx, this, key| -> Option<bool> { … }))
//! method("map", 1, map).fast(Form::SelfHosted(&MAP))
//! ```
//!
//! The optimizer tries the intrinsic, then the form, and then calls the function. Each covers only the usual cases,
//! and no script can tell which has run.

use crate::{Array, Context, ElementType, Instance, JsResult, JsString, NativeFunction, SelfHosted, Value, jit_abi};

#[derive(Clone, Copy)]
pub struct FastPath {
    pub intrinsic: Option<Intrinsic>,
    pub form: Option<Form>,
}

/// A built-in that the engine knows by name, to compile it to instructions or to recognize it in an operation.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    MathAbs,
    MathCeil,
    MathClz32,
    MathFloor,
    MathFround,
    MathImul,
    MathMax,
    MathMin,
    MathPow,
    MathRound,
    MathSqrt,
    MathTrunc,
    GlobalEval,
    GlobalIsNaN,
    NumberIsInteger,
    NumberIsNaN,
    FunctionApply,
    FunctionBind,
    FunctionCall,
    FunctionHasInstance,
    ObjectConstructor,
    ObjectHasOwn,
    ObjectHasOwnProperty,
    ObjectIs,
    ReflectApply,
    /// It gives its receiver, as the `Symbol.iterator` of an iterator does.
    ReturnThis,
    ArrayConstructor,
    ArrayIsArray,
    ArrayPop,
    ArrayPush,
    ArrayValues,
    ArrayIteratorNext,
    StringCharAt,
    StringCharCodeAt,
    StringCodePointAt,
    StringEndsWith,
    StringFromCharCode,
    StringStartsWith,
    TypedArrayLength,
    BigIntAsIntN,
    BigIntAsUintN,
    BigIntConstructor,
    DataViewByteLength,
    DataViewGet(ElementType),
    DataViewSet(ElementType),
}

/// A second implementation of a built-in, which the engine can use without knowing which built-in it is.
#[derive(Clone, Copy)]
pub enum Form {
    /// The built-in converts one argument to a number, and applies this to it.
    Float(FloatFn),
    /// Make one with [`leaf!`](crate::leaf) or [`leaf_if!`](crate::leaf_if).
    Leaf(&'static Leaf),
    /// The `next` of a built-in iterator, without the result object.
    Iterator {
        step: StepFn,
        leaf: Option<LeafStepFn>,
        self_hosted: Option<&'static SelfHosted>,
    },
    SelfHosted(&'static SelfHosted),
}

#[jit_abi]
pub type FloatFn = fn(f64) -> f64;

/// Advances a built-in iterator: `None` when it is done.
pub type StepFn = fn(&Context, Value) -> JsResult<Option<Value>>;

/// A step that keeps the rules of a [`Leaf`], and puts what it yields in [`Context::yielded`].
/// If the flag is set, the caller wants the two halves of an entry, with no array around them.
#[jit_abi]
pub type LeafStepFn = fn(&Context, Value, bool) -> Stepped;

#[repr(i32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stepped {
    /// Nothing has happened.
    Declined,
    Done,
    Yielded,
}

/// `(context, this, first three arguments, callee)`. It gives the hole, before any effect, for a case that it leaves out.
#[jit_abi]
pub type LeafFn = fn(&Context, Value, Value, Value, Value, Instance<NativeFunction>) -> JsResult<Value>;

/// A function that runs no script, changes no object's shape and fires no watchpoint. So compiled code needs no frame
/// state to call it, and forgets little across it. Unless its effects say otherwise, a deoptimization may repeat the
/// call, so no script may be able to tell one call from two.
pub struct Leaf {
    pub function: LeafFn,
    /// It serves calls with at most this many arguments, and cannot tell a missing one from undefined.
    pub parameter_count: usize,
    pub effects: LeafEffects,
    pub result: LeafResult,
    pub may_throw: bool,
}

/// The most that a leaf does. Each allows what those before it do, but the last four exclude each other.
#[derive(Clone, Copy)]
pub enum LeafEffects {
    /// The result depends on the operands alone.
    Pure,
    Reads,
    /// Reading a string's characters counts, since that may flatten a rope.
    Allocates,
    /// State that only built-ins read.
    WritesInternalSlots,
    WritesBuffers,
    /// The property of a regular expression. A script could tell a second call, so none is ever repeated.
    WritesLastIndex,
    /// The state of promises, and the queue of jobs. It is never repeated either.
    Subscribes,
}

/// What is known of a leaf's result.
#[derive(Clone, Copy)]
pub enum LeafResult {
    Any,
    Boolean,
    Int32,
    Number,
    String,
    Array,
}

impl LeafResult {
    #[inline(always)]
    pub fn admits(self, value: Value) -> bool {
        match self {
            LeafResult::Any => true,
            LeafResult::Boolean => value.is_boolean(),
            LeafResult::Int32 => value.is_int(),
            LeafResult::Number => value.is_number(),
            LeafResult::String => value.is_string(),
            LeafResult::Array => value.cast::<Array>().is_some(),
        }
    }
}

/// A type that the body of a [`leaf!`](crate::leaf) may give inside its `Option`.
pub trait LeafValue {
    const RESULT: LeafResult;
    const MAY_THROW: bool = false;
    fn into_result(self) -> JsResult<Value>;
}

macro_rules! leaf_values {
    ($($type:ty => $result:ident),*) => {$(
        impl LeafValue for $type {
            const RESULT: LeafResult = LeafResult::$result;

            #[inline(always)]
            fn into_result(self) -> JsResult<Value> {
                Ok(self.into())
            }
        }
    )*};
}

leaf_values!(Value => Any, bool => Boolean, i32 => Int32, f64 => Number, JsString => String, Array => Array);

impl<T: LeafValue> LeafValue for JsResult<T> {
    const RESULT: LeafResult = T::RESULT;
    const MAY_THROW: bool = true;

    #[inline(always)]
    fn into_result(self) -> JsResult<Value> {
        self?.into_result()
    }
}

/// `None` leaves the call to the built-in itself.
impl<T: LeafValue> LeafValue for Option<T> {
    const RESULT: LeafResult = T::RESULT;
    const MAY_THROW: bool = T::MAY_THROW;

    #[inline(always)]
    fn into_result(self) -> JsResult<Value> {
        self.map_or(Ok(Value::HOLE), T::into_result)
    }
}

/// Makes a [`Form::Leaf`] of its [`LeafEffects`] and a closure of the context, `this` and up to three arguments.
/// The closure states its result, which is a [`LeafValue`].
#[macro_export]
macro_rules! leaf {
    ($effects:ident, |$cx:pat_param, $this:pat_param $(, $argument:ident)*| -> $result:ty $body:block) => {{
        use $crate::{Context, LeafValue, Value};

        #[inline(always)]
        fn body($cx: &Context, $this: Value $(, $argument: Value)*) -> $result $body

        #[$crate::jit_abi]
        fn function(
            cx: &Context, this: Value, first: Value, second: Value, third: Value,
            _: $crate::Instance<$crate::NativeFunction>,
        ) -> $crate::JsResult<Value> {
            let [$($argument,)* ..] = [first, second, third];
            body(cx, this $(, $argument)*).into_result()
        }

        $crate::Form::Leaf(&$crate::Leaf {
            function,
            parameter_count: const { <[&str]>::len(&[$(stringify!($argument)),*]) },
            effects: $crate::LeafEffects::$effects,
            result: <$result as LeafValue>::RESULT,
            may_throw: <$result as LeafValue>::MAY_THROW,
        })
    }};
}

/// Makes a [`Form::Leaf`] of a built-in's own function, for the calls in which that keeps a leaf's rules.
///
/// The condition takes the context, `this` and three arguments. The function must not count its arguments.
#[macro_export]
macro_rules! leaf_if {
    ($effects:ident, $condition:expr, $function:expr => $result:ident) => {{
        use $crate::{Args, Context, JsResult, Value};

        #[$crate::jit_abi]
        fn function(
            cx: &Context,
            this: Value,
            first: Value,
            second: Value,
            third: Value,
            callee: $crate::Instance<$crate::NativeFunction>,
        ) -> JsResult<Value> {
            let condition: fn(&Context, Value, [Value; 3]) -> bool = $condition;
            let function: $crate::NativeFn = $function;
            let arguments = [first, second, third];
            if !condition(cx, this, arguments) {
                return Ok(Value::HOLE);
            }
            let result = function(cx, this, &Args::of_call(callee, &arguments))?;
            assert!($crate::LeafResult::$result.admits(result));
            Ok(result)
        }

        $crate::Form::Leaf(&$crate::Leaf {
            function,
            parameter_count: 3,
            effects: $crate::LeafEffects::$effects,
            result: $crate::LeafResult::$result,
            may_throw: true,
        })
    }};
}

impl FastPath {
    pub const NONE: FastPath = FastPath { intrinsic: None, form: None };

    pub fn exists(self) -> bool {
        self.intrinsic.is_some() || self.form.is_some()
    }

    #[inline]
    pub fn self_hosted(self) -> Option<&'static SelfHosted> {
        match self.form? {
            Form::SelfHosted(form) => Some(form),
            Form::Iterator { self_hosted, .. } => self_hosted,
            Form::Float(_) | Form::Leaf(_) => None,
        }
    }

    #[inline]
    pub fn step(self) -> Option<StepFn> {
        if let Some(Form::Iterator { step, .. }) = self.form { Some(step) } else { None }
    }
}

impl Value {
    /// The leaf of this `next`, if it is a built-in of the current realm that has one.
    #[inline]
    pub fn leaf_step(self, cx: &Context) -> Option<LeafStepFn> {
        let next = self.downcast::<NativeFunction>().filter(|next| next.realm == cx.realm())?;
        if let Form::Iterator { leaf, .. } = next.method.fast_path.form? { leaf } else { None }
    }

    /// The fast path of a built-in of any realm. Any other value has none.
    #[inline]
    pub fn fast_path(self) -> FastPath {
        self.downcast::<NativeFunction>().map_or(FastPath::NONE, |native| native.method.fast_path)
    }

    /// Which intrinsic this is, of any realm.
    #[inline]
    pub fn intrinsic(self) -> Option<Intrinsic> {
        self.fast_path().intrinsic
    }

    /// Whether this is that built-in of the current realm.
    #[inline]
    pub fn is_builtin(self, cx: &Context, intrinsic: Intrinsic) -> bool {
        self.downcast::<NativeFunction>()
            .is_some_and(|native| native.method.fast_path.intrinsic == Some(intrinsic) && native.realm == cx.realm())
    }
}
