//! `Atomics`. Every operation on an element is one sequentially consistent update of its bits.
//!
//! <https://tc39.es/ecma262/#sec-atomics-object>

mod wait;

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, ElementType, JsResult, TypedArray, Value};

pub use wait::{cancel_waits, has_pending_waits, next_wait_deadline, set_can_block, settle_due_waits};

use super::span::Span;
use super::typed_array::checked_length;

pub static ATOMICS: Builtin = Builtin::object(
    BuiltinId::Atomics,
    "Atomics",
    &[
        method("load", 2, load),
        method("store", 3, store),
        method("add", 3, |cx, _, args| combine(cx, args, u64::wrapping_add)),
        method("sub", 3, |cx, _, args| combine(cx, args, u64::wrapping_sub)),
        method("and", 3, |cx, _, args| combine(cx, args, |old, operand| old & operand)),
        method("or", 3, |cx, _, args| combine(cx, args, |old, operand| old | operand)),
        method("xor", 3, |cx, _, args| combine(cx, args, |old, operand| old ^ operand)),
        method("exchange", 3, |cx, _, args| combine(cx, args, |_, operand| operand)),
        method("compareExchange", 4, compare_exchange),
        method("isLockFree", 1, is_lock_free),
        method("wait", 4, wait::wait),
        method("waitAsync", 4, wait::wait_async),
        method("notify", 3, wait::notify),
        method("pause", 0, pause),
        to_string_tag("Atomics"),
    ],
);

/// The element that a function's first two arguments name.
#[derive(Clone, Copy)]
struct Place {
    array: TypedArray,
    index: usize,
}

impl Place {
    /// `kind` says in words which arrays are `accepted`.
    fn of(cx: &Context, args: &Args, kind: &str, accepted: fn(TypedArray) -> bool) -> JsResult<Place> {
        let array = args.get(0).cast().filter(|&array| accepted(array));
        let array =
            array.ok_or_else(|| cx.type_error(format!("{} is not {kind} typed array", args.get(0).describe(cx))))?;
        let length = checked_length(cx, array, args)?;
        Place { array, index: args.get(1).to_index(cx, "atomic access index")? as usize }.below(cx, length)
    }

    fn integer(cx: &Context, args: &Args) -> JsResult<Place> {
        use ElementType::{Float16, Float32, Float64, Uint8Clamped};
        Place::of(cx, args, "an integer", |array| {
            !matches!(array.element_type(), Uint8Clamped | Float16 | Float32 | Float64)
        })
    }

    fn below(self, cx: &Context, length: usize) -> JsResult<Place> {
        if self.index < length {
            Ok(self)
        } else {
            Err(cx.range_error(format!("Invalid atomic access index: {}", self.index)))
        }
    }

    fn span(self) -> Span {
        Span::of(self.array, self.index, 1)
    }

    /// The bits that the element would hold after a store of `value`.
    fn encode(self, cx: &Context, value: Value) -> JsResult<u64> {
        let element = self.array.element_type();
        Ok(element.encode(cx, value)? & u64::MAX >> (64 - 8 * element.size()))
    }

    /// Gives the old value. The element is checked again, since conversions have run.
    fn update(self, cx: &Context, args: &Args, change: &dyn Fn(u64) -> Option<u64>) -> JsResult<Value> {
        let old = self.below(cx, checked_length(cx, self.array, args)?)?.span().update(change);
        Ok(self.array.element_type().decode(cx, old))
    }
}

fn load(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    Place::integer(cx, args)?.update(cx, args, &|_| None)
}

fn store(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (place, value) = (Place::integer(cx, args)?, args.get(2));
    let is_bigint = place.array.element_type().is_bigint();
    let value = if is_bigint { value.to_bigint(cx)?.into() } else { value.to_integer_or_infinity(cx)?.into() };
    let bits = place.encode(cx, value)?;
    place.update(cx, args, &|_| Some(bits)).map(|_| value)
}

fn combine(cx: &Context, args: &Args, operation: fn(u64, u64) -> u64) -> JsResult<Value> {
    let place = Place::integer(cx, args)?;
    let operand = place.encode(cx, args.get(2))?;
    place.update(cx, args, &|old| Some(operation(old, operand)))
}

fn compare_exchange(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let place = Place::integer(cx, args)?;
    let (expected, replacement) = (place.encode(cx, args.get(2))?, place.encode(cx, args.get(3))?);
    place.update(cx, args, &|old| (old == expected).then_some(replacement))
}

fn is_lock_free(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    Ok([1.0, 2.0, 4.0, 8.0].contains(&args.get(0).to_integer_or_infinity(cx)?).into())
}

fn pause(_: &Context, _: Value, _: &Args) -> JsResult<Value> {
    std::hint::spin_loop();
    Ok(Value::UNDEFINED)
}
