//! The generic forms: functions that compiled code calls, each a thin wrapper of the VM's definition.

use surmise_bytecode::{BinaryOp, CompareOp, RegExpId, UnaryOp};
use surmise_optimizer::{CallEffects, Function, Rep, Type};
use surmise_vm::cache::{Access, ElementSite, GlobalSite, PropertySite};
use surmise_vm::interpreter::{self, RuntimeCall};
use surmise_vm::{
    Arguments, Array, Body, Closure, Code, Context, Environment, JsResult, JsString, Key, Object, ShapeFlags, Throw,
    Value, operations,
};

use crate::lower::Passing;

const ANY_VALUE: Type = Type::ANY.difference(Type::HOLE);

/// A row reads `name [effects, throws, result type] (parameters) -> result { body }`, and declares a
/// function `name()` that describes it to the optimizer. The context comes first, unless the row says otherwise.
macro_rules! functions {
    ($(
        $name:ident [$effects:ident, $throws:literal, $rep:ident $ty:expr $(, $passing:expr)?]
        ($($parameter:tt: $type:ty),*) -> $result:ty $body:block
    )*) => {$(
        pub(super) fn $name() -> Function {
            extern "C" fn run($($parameter: $type),*) -> $result $body
            Function {
                name: stringify!($name).into(),
                address: run as *const () as u64,
                convention: [$($passing,)? Passing::Context][0].convention(),
                effects: CallEffects::$effects,
                may_throw: $throws,
                result: Rep::$rep,
                result_type: $ty,
            }
        }
    )*};
}

/// An enum with one byte, in the four that compiled code passes.
#[repr(C)]
#[derive(Clone, Copy)]
struct Byte<T>(T, [u8; 3]);

/// A run of values that compiled code keeps in place for the length of a call.
#[repr(transparent)]
struct Vector(*const Value);

impl Vector {
    fn first<'a>(self, count: u32) -> &'a [Value] {
        // SAFETY: the builder passes a frame's arguments with their count, or has the lowering lay the values out.
        unsafe { std::slice::from_raw_parts(self.0, count as usize) }
    }
}

fn done(result: JsResult<()>) -> JsResult<Value> {
    result.map(|()| Value::UNDEFINED)
}

/// What `has_prototype` gives when only a script could tell.
pub(super) const MET_PROXY: i32 = 2;

functions! {
    binary [Anything, true, Tagged Type::NUMBER | Type::STRING | Type::BIGINT]
    (cx: &Context, op: Byte<BinaryOp>, a: Value, b: Value) -> JsResult<Value> { operations::binary(cx, op.0, a, b) }

    unary [Anything, true, Tagged Type::NUMBER | Type::BIGINT]
    (cx: &Context, op: Byte<UnaryOp>, value: Value) -> JsResult<Value> { operations::unary(cx, op.0, value) }

    compare [Anything, true, Tagged Type::BOOLEAN]
    (cx: &Context, op: Byte<CompareOp>, a: Value, b: Value) -> JsResult<Value> { operations::compare(cx, op.0, a, b).map(Value::from) }

    order_strings [Allocates, false, Int32 Type::INT32]
    (cx: &Context, a: JsString, b: JsString) -> i32 { a.chars(cx).compare(b.chars(cx)) as i32 }

    concat [Allocates, true, Tagged Type::STRING]
    (cx: &Context, a: JsString, b: JsString) -> JsResult<Value> { a.concat(cx, b).map(Value::from) }

    primitive_to_string [Allocates, true, Tagged Type::STRING]
    (cx: &Context, value: Value) -> JsResult<Value> { value.to_js_string(cx).map(Value::from) }

    type_of [Pure, false, Tagged Type::STRING] (cx: &Context, value: Value) -> Value { value.type_of(cx) }

    switch_value [Pure, false, Int32 Type::INT32, Passing::Plain]
    (value: Value, no_case: i32) -> i32 { value.as_number().and_then(|number| surmise_vm::exact_int32(number + 0.0)).unwrap_or(no_case) }

    coerce_this [Anything, true, Tagged Type::RECEIVER] (cx: &Context, this: Value) -> JsResult<Value> { interpreter::coerce_this(cx, this) }

    throw [Allocates, true, Word Type::INTERNAL] (cx: &Context, value: Value) -> JsResult<Value> { Err(cx.throw(value)) }

    throw_uninitialized [Allocates, true, Word Type::INTERNAL]
    (cx: &Context, name: Value) -> JsResult<Value> { Err(cx.uninitialized_variable(name)) }

    catch [Allocates, true, Tagged ANY_VALUE] (cx: &Context) -> JsResult<Value> { cx.take_exception(Throw::pending()) }

    get_global [Anything, true, Tagged ANY_VALUE]
    (cx: &Context, site: &GlobalSite, in_typeof: u32) -> JsResult<Value> { site.get(cx, in_typeof != 0) }

    set_global [Anything, true, Tagged ANY_VALUE]
    (cx: &Context, site: &GlobalSite, value: Value, strict: u32) -> JsResult<Value> { done(site.set(cx, value, strict != 0)) }

    initialize_global [Anything, true, Tagged ANY_VALUE] (cx: &Context, site: &GlobalSite, value: Value) -> JsResult<Value> {
        site.initialize(cx, value);
        Ok(value)
    }

    get_property [Anything, true, Tagged ANY_VALUE]
    (cx: &Context, site: &PropertySite, receiver: Value) -> JsResult<Value> { site.get(cx, receiver) }

    get_megamorphic [Anything, true, Tagged ANY_VALUE] (cx: &Context, key: Key, receiver: Value) -> JsResult<Value> { receiver.get_named(cx, key) }

    set_property [Anything, true, Tagged ANY_VALUE]
    (cx: &Context, site: &PropertySite, receiver: Value, value: Value, access: Byte<Access>) -> JsResult<Value> {
        done(site.set(cx, receiver, value, access.0))
    }

    get_element [Anything, true, Tagged ANY_VALUE]
    (cx: &Context, site: &ElementSite, receiver: Value, key: Value) -> JsResult<Value> { site.get(cx, receiver, key) }

    set_element [Anything, true, Tagged ANY_VALUE]
    (cx: &Context, site: &ElementSite, receiver: Value, key: Value, value: Value, access: Byte<Access>) -> JsResult<Value> {
        done(site.set(cx, receiver, key, value, access.0))
    }

    has_property [Anything, true, Tagged Type::BOOLEAN]
    (cx: &Context, site: &ElementSite, receiver: Value, key: Value) -> JsResult<Value> { site.has(cx, receiver, key).map(Value::from) }

    instance_of [Anything, true, Tagged Type::BOOLEAN]
    (cx: &Context, site: &PropertySite, value: Value, constructor: Value) -> JsResult<Value> {
        site.instance_of(cx, value, constructor).map(Value::from)
    }

    has_prototype [Reads, false, Int32 Type::INT32] (cx: &Context, object: Object, wanted: Object) -> i32 {
        let mut object = object;
        loop {
            let shape = object.shape(cx);
            match shape.prototype() {
                _ if shape.has(ShapeFlags::EXOTIC) && object.is_proxy(cx) => return MET_PROXY,
                Some(prototype) if prototype != wanted => object = prototype,
                found => return found.is_some().into(),
            }
        }
    }

    is_proxy [Pure, false, Int32 Type::BOOLEAN] (cx: &Context, object: Object) -> bool { object.is_proxy(cx) }

    create_this [Anything, true, Tagged Type::OBJECT | Type::HOLE]
    (cx: &Context, body: &Body, site: u32, callee: Value, new_target: Value) -> JsResult<Value> {
        body.create_this(cx, surmise_bytecode::CallSite(site), callee, new_target)
    }

    call_forward [Anything, true, Tagged ANY_VALUE]
    (cx: &Context, callee: Object, this: Value, new_target: Value, vector: Vector, count: u32) -> JsResult<Value> {
        callee.enter(cx, this, vector.first(count), new_target)
    }

    new_closure [Anything, true, Tagged Type::CALLABLE]
    (cx: &Context, code: Code, environment: Value) -> JsResult<Value> { Ok(Closure::new(cx, code, environment).into()) }

    new_environment [Allocates, false, Tagged Type::INTERNAL]
    (cx: &Context, parent: Value, slots: u32, fill: Value) -> Environment { Environment::new(cx, parent, slots, fill) }

    copy_environment [Allocates, false, Tagged Type::INTERNAL]
    (cx: &Context, source: Environment, slots: u32) -> Environment { source.copy(cx, slots) }

    new_regexp [Anything, true, Tagged Type::OBJECT] (cx: &Context, body: &Body, regexp: u32) -> JsResult<Value> { body.new_regexp(cx, RegExpId(regexp)) }

    new_array [Allocates, false, Tagged Type::OBJECT, Passing::Vector { leading: 1 }]
    (cx: &Context, site: u32, vector: Vector, count: u32) -> Array { Array::from_site(cx, site, vector.first(count)) }

    new_holey_array [Allocates, true, Tagged Type::OBJECT]
    (cx: &Context, site: u32, length: u32) -> JsResult<Value> { Array::from_site_with_holes(cx, site, length).map(Value::from) }

    append [Anything, true, Tagged ANY_VALUE] (cx: &Context, array: Array, value: Value) -> JsResult<Value> { done(array.push(cx, value)) }

    new_rest [Allocates, false, Tagged Type::OBJECT] (cx: &Context, skip: u32, vector: Vector, count: u32) -> Array {
        Array::from_slice(cx, vector.first(count).get(skip as usize..).unwrap_or_default())
    }

    new_arguments [Anything, true, Tagged Type::OBJECT]
    (cx: &Context, callee: Closure, environment: Value, vector: Vector, count: u32) -> JsResult<Value> {
        Ok(Arguments::new(cx, callee, environment.present(), vector.first(count)).into())
    }

    enumerate [Anything, true, Tagged Type::INTERNAL] (cx: &Context, object: Object) -> JsResult<Value> { object.enumerate(cx).map(Value::from) }

    next_key [Anything, true, Tagged Type::STRING | Type::HOLE | Type::UNDEFINED]
    (cx: &Context, enumerator: Value, object: Value, index: Value) -> JsResult<Value> { enumerator.next_key(cx, object, index) }

    runtime_op [Anything, true, Tagged Type::ANY]
    (cx: &Context, a: Value, b: Value, c: Value, d: Value, call: RuntimeCall) -> JsResult<Value> { interpreter::run_runtime_op(cx, a, b, c, d, call) }
}

/// The same function, for a caller that lists the values where it takes a vector.
pub(super) fn with_listed_values(function: Function, leading: u8) -> Function {
    Function { convention: Passing::Vector { leading }.convention(), ..function }
}

pub(super) fn float_function(name: &'static str, address: u64) -> Function {
    let (convention, effects) = (Passing::Plain.convention(), CallEffects::Pure);
    Function {
        name: name.into(),
        address,
        convention,
        effects,
        may_throw: false,
        result: Rep::Float64,
        result_type: Type::DOUBLE,
    }
}
