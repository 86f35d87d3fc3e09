//! How each Rust type travels between a helper and generated code.

use surmise_bytecode::{BinaryOp, CompareOp};
use surmise_heap::Header;
use surmise_optimizer::{Rep, Type};
use surmise_vm::cache::{CallSite, ElementSite, GlobalSite, PropertySite};
use surmise_vm::interpreter::RuntimeCall;
use surmise_vm::{
    Array, Body, CallEntry, Closure, Code, Context, Environment, JsBigInt, JsResult, JsString, Key, Object, Value,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parameter {
    /// The lowering supplies it.
    Context,
    Vector,
    Operand(Rep),
}

impl Parameter {
    pub fn rep(self) -> Rep {
        match self {
            Parameter::Context | Parameter::Vector => Rep::Word,
            Parameter::Operand(rep) => rep,
        }
    }
}

/// An enum with one byte, in the four that optimized code passes.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Byte<T>(pub T, [u8; 3]);

/// A run of values that compiled code keeps in place for the length of a call.
#[repr(transparent)]
pub(super) struct Vector(*const Value);

impl Vector {
    /// # Safety
    /// `count` must be the length that came with the vector, and the slice must not outlive the call.
    pub unsafe fn values<'a>(self, count: u32) -> &'a [Value] {
        // SAFETY: the builder passes a frame's arguments with their count, or has the lowering lay the values out.
        unsafe { std::slice::from_raw_parts(self.0, count as usize) }
    }
}

/// The result of a helper that always throws.
#[repr(transparent)]
pub(super) struct Thrown(u64);

impl From<surmise_vm::Throw> for Thrown {
    fn from(_: surmise_vm::Throw) -> Thrown {
        Thrown(0)
    }
}

/// A type that a helper may take.
pub(super) trait Passed {
    const PARAMETER: Parameter;
}

impl Passed for &Context {
    const PARAMETER: Parameter = Parameter::Context;
}

impl Passed for Vector {
    const PARAMETER: Parameter = Parameter::Vector;
}

impl<T> Passed for Byte<T> {
    const PARAMETER: Parameter = Parameter::Operand(Rep::Int32);
}

macro_rules! passed_as {
    ($($rep:ident: $($type:ty),*;)*) => {$($(
        impl Passed for $type {
            const PARAMETER: Parameter = Parameter::Operand(Rep::$rep);
        }
    )*)*};
}

passed_as! {
    Tagged: Value, JsString, JsBigInt, Key, Object, Array, Closure, Code, Environment;
    Int32: i32, u32, bool, BinaryOp, CompareOp;
    Float64: f64;
    Word: u64, usize, Header, &Header, RuntimeCall, &Body, &CallSite, &ElementSite, &GlobalSite, &PropertySite;
}

/// A type that a helper may give.
pub(super) trait Returned {
    const REP: Rep;
    /// Unless the helper's row knows better.
    const TYPE: Type;
    const MAY_THROW: bool;
}

macro_rules! returned_as {
    ($($type:ty: $rep:ident, $ty:expr, may_throw: $may_throw:literal;)*) => {$(
        impl Returned for $type {
            const REP: Rep = Rep::$rep;
            const TYPE: Type = $ty;
            const MAY_THROW: bool = $may_throw;
        }
    )*};
}

returned_as! {
    JsResult<Value>: Tagged, Type::ANY.difference(Type::HOLE), may_throw: true;
    Thrown: Word, Type::INTERNAL, may_throw: true;
    Value: Tagged, Type::ANY.difference(Type::HOLE), may_throw: false;
    JsString: Tagged, Type::STRING, may_throw: false;
    JsBigInt: Tagged, Type::BIGINT, may_throw: false;
    Array: Tagged, Type::OBJECT, may_throw: false;
    Environment: Tagged, Type::INTERNAL, may_throw: false;
    bool: Int32, Type::BOOLEAN, may_throw: false;
    i32: Int32, Type::INT32, may_throw: false;
    u32: Int32, Type::INT32, may_throw: false;
    f64: Float64, Type::DOUBLE, may_throw: false;
    u64: Word, Type::INTERNAL, may_throw: false;
    usize: Word, Type::INTERNAL, may_throw: false;
    CallEntry: Word, Type::INTERNAL, may_throw: false;
    (): None, Type::empty(), may_throw: false;
}
