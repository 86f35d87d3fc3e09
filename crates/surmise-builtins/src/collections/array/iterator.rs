//! The iterator over arrays, typed arrays and array-like objects.

use std::cell::Cell;

use surmise_vm::member::{iterator_next, to_string_tag};
use surmise_vm::{
    Array, Builtin, BuiltinId, Context, GcCell, Instance, Intrinsic, JsResult, NativeData, Object, Stepped, Trace,
    TypedArray, Value,
};

use crate::collections::IterationKind;

pub static ARRAY_ITERATOR: Builtin = Builtin {
    parent: BuiltinId::Iterator,
    ..Builtin::object(
        BuiltinId::ArrayIterator,
        ArrayIterator::NAME,
        &[
            iterator_next(step, Some(leaf_step)).intrinsic(Intrinsic::ArrayIteratorNext),
            to_string_tag(ArrayIterator::NAME),
        ],
    )
};

#[derive(Trace)]
struct ArrayIterator {
    /// `None` once the iterator is done.
    target: GcCell<Option<Object>>,
    index: Cell<u64>,
    kind: IterationKind,
}

impl NativeData for ArrayIterator {
    const NAME: &'static str = "Array Iterator";
}

impl ArrayIterator {
    fn starting_at(cx: &Context, target: Object, kind: IterationKind, index: u32) -> Value {
        let data = ArrayIterator { target: GcCell::new(Some(target)), index: Cell::new(index.into()), kind };
        Instance::new(cx, cx.prototype(BuiltinId::ArrayIterator), data).into()
    }
}

/// CreateArrayIterator.
pub fn iterate_array(cx: &Context, target: Object, kind: IterationKind) -> Value {
    ArrayIterator::starting_at(cx, target, kind, 0)
}

/// An iterator over the values of `target`, about to yield `index`.
pub fn array_iterator(cx: &Context, target: Object, index: u32) -> Value {
    ArrayIterator::starting_at(cx, target, IterationKind::Values, index)
}

pub fn iterate(cx: &Context, this: Value, kind: IterationKind) -> JsResult<Value> {
    Ok(iterate_array(cx, this.to_object(cx)?, kind))
}

fn step(cx: &Context, this: Value) -> JsResult<Option<Value>> {
    let iterator = this.receiver::<ArrayIterator>(cx, "Array Iterator.prototype.next")?;
    let (Some(target), index) = (iterator.target.get(), iterator.index.get()) else { return Ok(None) };
    let typed = target.cast::<TypedArray>();
    let length = match typed.map(TypedArray::current_length) {
        Some(Some(length)) => length as u64,
        Some(None) => return Err(cx.type_error("Cannot iterate over a detached or out-of-bounds typed array")),
        None => target.length(cx)?,
    };
    if index >= length {
        iterator.target.set(cx, iterator, None);
        return Ok(None);
    }
    iterator.index.set(index + 1);
    let value =
        || typed.and_then(|typed| typed.element(cx, index as usize)).map_or_else(|| target.get_index(cx, index), Ok);
    let value = if iterator.kind == IterationKind::Keys { Value::UNDEFINED } else { value()? };
    Ok(Some(iterator.kind.select(cx, index.into(), value)))
}

/// For the present elements of arrays and typed arrays.
#[surmise_vm::jit_abi]
fn leaf_step(cx: &Context, this: Value, wants_halves: bool) -> Stepped {
    let Some(iterator) = this.downcast::<ArrayIterator>().filter(|it| it.kind.suits(wants_halves)) else {
        return Stepped::Declined;
    };
    let (Some(target), index) = (iterator.target.get(), iterator.index.get()) else { return Stepped::Done };
    let (length, value) = match (target.cast::<Array>(), target.cast::<TypedArray>()) {
        (Some(array), _) => (Some(array.len() as usize), array.dense_element(index as u32)),
        (_, Some(typed)) => (typed.current_length(), typed.element(cx, index as usize)),
        _ => (None, None),
    };
    match (length, value) {
        (Some(length), _) if index >= length as u64 => {
            iterator.target.set(cx, iterator, None);
            Stepped::Done
        }
        (Some(_), Some(value)) => {
            iterator.index.set(index + 1);
            iterator.kind.yield_from_leaf(cx, index.into(), value, wants_halves)
        }
        _ => Stepped::Declined,
    }
}
