//! The table of helpers.

use surmise_bytecode::{AllocationSite, BinaryOp, CompareOp, ConstantArrayId, RegExpId, RuntimeOp, UnaryOp};
use surmise_heap::Header;
use surmise_optimizer::CallEffects::{Allocates, Anything, Pure, Reads, Writes};
use surmise_optimizer::{AliasClass, Type};
use surmise_vm::cache::{Access, CallSite, ElementSite, GlobalSite, PropertySite};
use surmise_vm::interpreter::{self, RuntimeCall, entries};
use surmise_vm::{
    Arguments, Array, Body, CallEntry, Closure, Code, Context, Environment, JsBigInt, JsResult, JsString, Key,
    LeafStepFn, Object, ShapeFlags, ShapeId, Stepped, Throw, Value, jit_abi, operations,
};

use super::Helper;
use super::signature::{Byte, Passed, Returned, Thrown, Vector};
use crate::engine;

/// A row reads `[effects, type of the result] fn name(parameters) -> result { body }`, where the type is optional. It
/// declares a function `name()` that gives the [`Helper`].
macro_rules! helpers {
    ($(
        $(#[$doc:meta])* [$effects:expr $(, $ty:expr)?]
        fn $name:ident($($parameter:tt: $type:ty),*) -> $result:ty $body:block
    )*) => {$(
        $(#[$doc])*
        pub(crate) fn $name() -> Helper {
            #[jit_abi]
            fn run($($parameter: $type),*) -> $result $body

            Helper {
                name: stringify!($name),
                address: run as *const () as usize,
                effects: $effects,
                may_throw: <$result as Returned>::MAY_THROW,
                parameters: &[$(<$type as Passed>::PARAMETER),*],
                result: <$result as Returned>::REP,
                result_type: [$($ty,)? <$result as Returned>::TYPE][0],
            }
        }
    )*};
}

/// Rows for the functions of [`entries`] that work on the innermost frame.
macro_rules! frame_helpers {
    ($([$effects:expr] fn $name:ident = $entry:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        helpers! {$(
            [$effects]
            fn $name(cx: &Context $(, $parameter: $type)*) -> $result {
                // SAFETY: only baseline code calls this, from the template of the instruction that `index` names.
                unsafe { entries::$entry(cx $(, $parameter)*) }
            }
        )*}
    };
}

fn done(result: JsResult<()>) -> JsResult<Value> {
    result.map(|()| Value::UNDEFINED)
}

/// What [`has_prototype`] gives when only a script could tell.
pub(crate) const MET_PROXY: i32 = 2;

// The generic forms of instructions, which the graph builder calls.
helpers! {
    [Anything, Type::NUMBER | Type::STRING | Type::BIGINT]
    fn binary(cx: &Context, op: Byte<BinaryOp>, a: Value, b: Value) -> JsResult<Value> {
        operations::binary(cx, op.0, a, b)
    }

    [Anything, Type::NUMBER | Type::BIGINT]
    fn unary(cx: &Context, op: Byte<UnaryOp>, value: Value) -> JsResult<Value> {
        operations::unary(cx, op.0, value)
    }

    [Anything, Type::BOOLEAN]
    fn compare(cx: &Context, op: Byte<CompareOp>, a: Value, b: Value) -> JsResult<Value> {
        operations::compare(cx, op.0, a, b).map(Value::from)
    }

    /// Neither operand is an object.
    [Allocates, Type::BOOLEAN]
    fn compare_primitives(cx: &Context, op: Byte<CompareOp>, a: Value, b: Value) -> JsResult<Value> {
        operations::compare(cx, op.0, a, b).map(Value::from)
    }

    [Allocates]
    fn order_strings(cx: &Context, a: JsString, b: JsString) -> i32 {
        a.chars(cx).compare(b.chars(cx)) as i32
    }

    [Allocates, Type::STRING]
    fn concat(cx: &Context, a: JsString, b: JsString) -> JsResult<Value> {
        a.concat_remembering(cx, b).map(Value::from)
    }

    [Allocates, Type::STRING]
    fn concat_three(cx: &Context, a: JsString, b: JsString, c: JsString) -> JsResult<Value> {
        a.concat_two(cx, b, c).map(Value::from)
    }

    [Allocates, Type::STRING]
    fn primitive_to_string(cx: &Context, value: Value) -> JsResult<Value> {
        value.to_js_string(cx).map(Value::from)
    }

    [Pure]
    fn switch_value(value: Value, no_case: i32) -> i32 {
        value.as_number().and_then(|number| surmise_vm::exact_int32(number + 0.0)).unwrap_or(no_case)
    }

    [Anything, Type::RECEIVER]
    fn coerce_this(cx: &Context, this: Value) -> JsResult<Value> {
        interpreter::coerce_this(cx, this)
    }

    [Allocates]
    fn throw(cx: &Context, value: Value) -> Thrown {
        cx.throw(value).into()
    }

    [Allocates]
    fn throw_uninitialized(cx: &Context, name: Value) -> Thrown {
        cx.uninitialized_variable(name).into()
    }

    [Allocates]
    fn catch(cx: &Context) -> JsResult<Value> {
        cx.take_exception(Throw::pending())
    }

    [Anything]
    fn get_global(cx: &Context, site: &GlobalSite, in_typeof: u32) -> JsResult<Value> {
        site.get(cx, in_typeof != 0)
    }

    [Anything, Type::BOOLEAN]
    fn has_global(cx: &Context, site: &GlobalSite) -> JsResult<Value> {
        site.exists(cx).map(Value::from)
    }

    [Anything]
    fn set_global(cx: &Context, site: &GlobalSite, value: Value, strict: u32) -> JsResult<Value> {
        done(site.set(cx, value, strict != 0))
    }

    [Anything]
    fn initialize_global(cx: &Context, site: &GlobalSite, value: Value) -> JsResult<Value> {
        site.initialize(cx, value);
        Ok(value)
    }

    [Anything]
    fn get_property(cx: &Context, site: &PropertySite, receiver: Value) -> JsResult<Value> {
        site.get(cx, receiver)
    }

    [Anything]
    fn get_megamorphic(cx: &Context, key: Key, receiver: Value) -> JsResult<Value> {
        receiver.get_named_in_line(cx, key)
    }

    [Anything]
    fn set_property(
        cx: &Context, site: &PropertySite, receiver: Value, value: Value, access: Byte<Access>
    ) -> JsResult<Value> {
        done(site.set(cx, receiver, value, access.0))
    }

    [Anything]
    fn set_megamorphic(cx: &Context, key: Key, receiver: Value, value: Value, access: Byte<Access>) -> JsResult<Value> {
        done(receiver.store_named_in_line(cx, key, value, access.0))
    }

    [Anything]
    fn get_element(cx: &Context, site: &ElementSite, receiver: Value, key: Value) -> JsResult<Value> {
        site.try_get_megamorphic(receiver, key).map_or_else(|| site.get(cx, receiver, key), Ok)
    }

    [Anything]
    fn set_element(
        cx: &Context, site: &ElementSite, receiver: Value, key: Value, value: Value, access: Byte<Access>
    ) -> JsResult<Value> {
        done(site.set(cx, receiver, key, value, access.0))
    }

    [Anything, Type::BOOLEAN]
    fn has_property(cx: &Context, site: &ElementSite, receiver: Value, key: Value) -> JsResult<Value> {
        site.has(cx, receiver, key).map(Value::from)
    }

    [Anything, Type::BOOLEAN]
    fn instance_of(cx: &Context, site: &PropertySite, value: Value, constructor: Value) -> JsResult<Value> {
        site.instance_of(cx, value, constructor).map(Value::from)
    }

    [Reads]
    fn has_prototype(cx: &Context, object: Object, wanted: Object) -> i32 {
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

    [Pure]
    fn is_proxy(cx: &Context, object: Object) -> bool {
        object.is_proxy(cx)
    }

    [Anything, Type::OBJECT | Type::HOLE]
    fn create_this(cx: &Context, body: &Body, site: u32, callee: Value, new_target: Value) -> JsResult<Value> {
        body.create_this(cx, surmise_bytecode::CallSite(site), callee, new_target)
    }

    [Anything]
    fn call_forward(
        cx: &Context, callee: Object, this: Value, new_target: Value, vector: Vector, count: u32
    ) -> JsResult<Value> {
        // SAFETY: the two came together.
        let values = unsafe { vector.values(count) };
        callee.enter(cx, this, values, new_target)
    }

    [Anything, Type::CALLABLE]
    fn new_closure(cx: &Context, code: Code, environment: Value) -> JsResult<Value> {
        Ok(Closure::new(cx, code, environment).into())
    }

    [Allocates]
    fn new_environment(cx: &Context, parent: Value, slots: u32, fill: Value) -> Environment {
        Environment::new(cx, parent, slots, fill)
    }

    [Allocates]
    fn copy_environment(cx: &Context, source: Environment, slots: u32) -> Environment {
        source.copy(cx, slots)
    }

    [Anything, Type::OBJECT]
    fn new_regexp(cx: &Context, body: &Body, regexp: u32) -> JsResult<Value> {
        body.new_regexp(cx, RegExpId(regexp))
    }

    [Allocates]
    fn new_array(cx: &Context, site: u32, vector: Vector, count: u32) -> Array {
        // SAFETY: the two came together.
        let values = unsafe { vector.values(count) };
        Array::from_site(cx, site, values)
    }

    [Allocates, Type::OBJECT]
    fn new_constant_array(cx: &Context, body: &Body, literal: u32, site: u32) -> JsResult<Value> {
        body.new_constant_array(cx, ConstantArrayId(literal), AllocationSite(site)).map(Value::from)
    }

    [Writes(AliasClass::ElementsPointer)]
    fn unshare_elements(cx: &Context, array: Object) -> () {
        array.unshare_elements(cx)
    }

    [Allocates, Type::OBJECT]
    fn new_holey_array(cx: &Context, site: u32, length: u32) -> JsResult<Value> {
        Array::from_site_with_holes(cx, site, length).map(Value::from)
    }

    [Anything, Type::ANY]
    fn step_iterator(cx: &Context, iterator: Value, next: Value) -> JsResult<Value> {
        interpreter::step_iterator(cx, iterator, next, true)
    }

    [Writes(AliasClass::InternalSlots)]
    fn step_by_leaf(cx: &Context, iterator: Value, wants_halves: u32, next: Value) -> i32 {
        #[allow(unused_unsafe, reason = "only on Windows does the macro need it")]
        // SAFETY: a step is a safe function.
        let step = |step: LeafStepFn| unsafe { surmise_vm::jit_call!(step, cx, iterator, wants_halves != 0) };
        next.leaf_step(cx).map_or(Stepped::Declined, step) as i32
    }

    /// Nothing reads the slots that it clears, except to find that the generator has finished.
    [Writes(AliasClass::InternalSlots)]
    fn release_generator(cx: &Context, state: Environment) -> () {
        surmise_vm::Generator::release_if_done(cx, state)
    }

    [Anything, Type::OBJECT]
    fn await_value(cx: &Context, callee: Value, state: Value, value: Value) -> JsResult<Value> {
        interpreter::run_runtime_op(cx, callee, state, value, value, RuntimeCall { op: RuntimeOp::Await, imm: 0 })
    }

    [Anything, Type::OBJECT]
    fn settle_async(cx: &Context, promise: Value, value: Value, imm: u32) -> JsResult<Value> {
        interpreter::run_runtime_op(cx, promise, value, value, value, RuntimeCall { op: RuntimeOp::SettleAsync, imm })
    }

    [Anything, Type::OBJECT]
    fn clone_object(cx: &Context, source: Value) -> JsResult<Value> {
        Object::from_spread(cx, source).map(Value::from)
    }

    /// While arrays iterate as they were born to.
    [Anything]
    fn append_spread(cx: &Context, array: Array, iterable: Value) -> JsResult<Value> {
        done(array.append_plain_spread(cx, iterable))
    }

    [Anything]
    fn append(cx: &Context, array: Array, value: Value) -> JsResult<Value> {
        done(array.push(cx, value))
    }

    [Allocates]
    fn new_rest(cx: &Context, skip: u32, vector: Vector, count: u32) -> Array {
        // SAFETY: the two came together.
        let values = unsafe { vector.values(count) };
        Array::from_arguments(cx, values.get(skip as usize..).unwrap_or_default())
    }

    [Anything, Type::OBJECT]
    fn new_arguments(cx: &Context, callee: Closure, environment: Value, vector: Vector, count: u32) -> JsResult<Value> {
        // SAFETY: the two came together.
        let values = unsafe { vector.values(count) };
        Ok(Arguments::new(cx, callee, environment.present(), values).into())
    }

    [Anything, Type::INTERNAL]
    fn enumerate(cx: &Context, object: Object) -> JsResult<Value> {
        object.enumerate(cx).map(Value::from)
    }

    [Anything, Type::STRING | Type::HOLE | Type::UNDEFINED]
    fn next_key(cx: &Context, enumerator: Value, object: Value, index: Value) -> JsResult<Value> {
        enumerator.next_key(cx, object, index)
    }

    [Pure, Type::NULLISH]
    fn iterator_mode(cx: &Context, next: Value) -> Value {
        interpreter::iterator_mode(cx, next)
    }

    [Anything, Type::ANY]
    fn runtime_op(cx: &Context, a: Value, b: Value, c: Value, d: Value, call: RuntimeCall) -> JsResult<Value> {
        interpreter::run_runtime_op(cx, a, b, c, d, call)
    }
}

// BigInts.
helpers! {
    [Allocates, Type::BIGINT]
    fn bigint_binary(cx: &Context, op: Byte<BinaryOp>, a: JsBigInt, b: JsBigInt) -> JsResult<Value> {
        operations::bigint::binary(cx, op.0, a, b).map(Value::from)
    }

    /// For an operation that cannot throw, and so may be removed if nothing uses it.
    [Allocates]
    fn short_bigint_binary(cx: &Context, op: Byte<BinaryOp>, a: JsBigInt, b: JsBigInt) -> JsBigInt {
        operations::bigint::short_binary(cx, op.0, a, b)
    }

    [Pure]
    fn order_bigints(_: &Context, a: JsBigInt, b: JsBigInt) -> i32 {
        operations::bigint::compare(a, b) as i32
    }

    [Pure]
    fn bigint_low_word(_: &Context, value: JsBigInt) -> u64 {
        value.to_u64_wrapping()
    }

    [Allocates]
    fn bigint_from_unsigned(cx: &Context, word: u64) -> JsBigInt {
        JsBigInt::from_i128(cx, word.into())
    }

    [Allocates]
    fn bigint_from_signed(cx: &Context, word: u64) -> JsBigInt {
        JsBigInt::from_i128(cx, word.cast_signed().into())
    }
}

// Arithmetic that has no instruction, or none on older processors.
helpers! {
    [Pure]
    fn power(base: f64, exponent: f64) -> f64 {
        operations::power(base, exponent)
    }

    /// The doubles go by their bits.
    [Pure]
    fn remainder(dividend: u64, divisor: u64) -> u64 {
        operations::modulo(f64::from_bits(dividend), f64::from_bits(divisor)).to_bits()
    }

    [Pure]
    fn floor(x: f64) -> f64 {
        x.floor()
    }

    [Pure]
    fn ceil(x: f64) -> f64 {
        x.ceil()
    }

    [Pure]
    fn trunc(x: f64) -> f64 {
        x.trunc()
    }

    [Pure]
    fn round_half_up(x: f64) -> f64 {
        operations::round_half_up(x)
    }

    /// ToInt32 of the double with these bits, zero-extended.
    [Pure]
    fn truncate_huge(bits: u64) -> u64 {
        u64::from(operations::double_to_int32(f64::from_bits(bits)) as u32)
    }
}

// The slow paths of IR ops. `lower::Helpers` states what the lowering expects of each.
helpers! {
    /// An interrupt hides an overflow. The next check finds that, unless interrupts keep coming.
    [Allocates]
    fn stack_check(cx: &Context) -> JsResult<Value> {
        const HIDDEN_BYTES: usize = 8 << 10;
        if !cx.has_interrupt() || surmise_heap::stack_pointer() + HIDDEN_BYTES < cx.native_stack_limit() {
            return Err(cx.stack_overflow());
        }
        let _in_mid_group = cx.heap.pause();
        cx.poll().map(|()| Value::UNDEFINED)
    }

    [Reads]
    fn run_out_of_fuel(cx: &Context) -> JsResult<Value> {
        Err(cx.run_out_of_fuel())
    }

    [Allocates]
    fn not_callable(cx: &Context, callee: Value) -> JsResult<Value> {
        engine::not_callable(cx, callee)
    }

    [Reads]
    fn scrub_stack() -> () {
        Context::scrub_after_poll()
    }

    [Allocates]
    fn reserve(cx: &Context, bytes: usize) -> () {
        cx.reserve(bytes)
    }

    [Allocates]
    fn allocate_old(cx: &Context, header: Header) -> usize {
        cx.heap.allocate_old(header.shape(), header.kind(), header.bytes()).address()
    }

    [Reads]
    fn write_barrier(cx: &Context, owner: &Header, slot: usize) -> () {
        // SAFETY: generated code has just stored into this cell.
        unsafe { cx.barrier_slow_path(owner, slot) }
    }

    [Writes(AliasClass::ElementsPointer)]
    fn grow_elements(cx: &Context, object: Object, index: u32) -> usize {
        cx.grow_elements(object, index)
    }

    [Writes(AliasClass::SlotsPointer)]
    fn grow_slots(cx: &Context, object: Object, count: u32) -> usize {
        cx.grow_slots(object, count)
    }

    [Writes(AliasClass::ElementsPointer)]
    fn transition_elements(cx: &Context, object: Object, shape: u32) -> () {
        object.generalize_elements(cx, ShapeId(shape).elements());
    }

    [Allocates]
    fn flatten(cx: &Context, string: JsString) -> () {
        string.flatten(cx);
    }

    [Allocates]
    fn string_from_code_unit(cx: &Context, unit: u32) -> JsString {
        JsString::from_code_unit(cx, unit as u16)
    }

    [Allocates]
    fn strict_equal(cx: &Context, a: Value, b: Value) -> bool {
        operations::strict_equals(cx, a, b)
    }

    [Pure]
    fn to_boolean(_: &Context, value: Value) -> bool {
        value.to_boolean()
    }
}

// What baseline code calls. These also record feedback.
frame_helpers! {
    [Anything] fn baseline_step = step(index: u32) -> JsResult<Value>;
    [Anything] fn baseline_check_in = check_in(index: u32, at_loop: bool) -> u64;
    [Reads] fn baseline_handler = handler() -> u32;
    [Anything] fn baseline_binary = binary(a: Value, b: Value, index: u32, op: BinaryOp) -> JsResult<Value>;
    [Anything] fn baseline_concatenate = concatenate(a: Value, b: Value, index: u32) -> JsResult<Value>;
    [Anything] fn baseline_compare = compare(a: Value, b: Value, index: u32, op: CompareOp) -> JsResult<Value>;
    [Allocates] fn baseline_strict_equal = strict_equal(a: Value, b: Value, index: u32) -> Value;
    [Reads] fn baseline_switch_key = switch_key(value: Value, index: u32) -> Value;
    [Anything] fn baseline_get_property =
        get_property(receiver: Value, site: &PropertySite, index: u32) -> JsResult<Value>;
    [Anything] fn baseline_set_property =
        set_property(receiver: Value, value: Value, site: &PropertySite, index: u32) -> JsResult<Value>;
    [Anything] fn baseline_get_element =
        get_element(receiver: Value, key: Value, site: &ElementSite, index: u32) -> JsResult<Value>;
    [Anything] fn baseline_set_element =
        set_element(receiver: Value, key: Value, value: Value, site: &ElementSite, index: u32) -> JsResult<Value>;
    [Allocates] fn baseline_new_object = new_object(index: u32) -> JsResult<Value>;
    [Allocates] fn baseline_new_array = new_array(index: u32) -> JsResult<Value>;
    [Anything] fn baseline_new_closure = new_closure(index: u32) -> JsResult<Value>;
    [Anything] fn baseline_create_this = create_this(index: u32) -> JsResult<Value>;
    [Anything] fn baseline_instance_of = instance_of(index: u32) -> JsResult<Value>;
    [Anything] fn baseline_next_key = next_key(index: u32) -> JsResult<Value>;
}

helpers! {
    [Pure]
    fn baseline_to_boolean(_: &Context, value: Value) -> Value {
        value.to_boolean().into()
    }

    [Reads]
    fn baseline_resolve_call(cx: &Context, callee: Value, this: Value, site: &CallSite) -> CallEntry {
        entries::resolve_call(cx, callee, this, site)
    }
}
