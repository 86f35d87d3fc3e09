//! Bytes on their way between a script and Rust code.

use std::sync::Arc;

use surmise_vm::{ArrayBuffer, BuiltinId, Context, ElementType, JsResult, SharedBytes, TypedArray, Value};

use super::{DataView, Span};

impl Span {
    /// All the bytes of a buffer, a typed array or a `DataView`. One that is detached or out of bounds has none.
    #[inline]
    pub fn of_source(value: Value) -> Option<Span> {
        if let Some(array) = value.cast::<TypedArray>() {
            return Some(Span::of(array, 0, array.current_length().unwrap_or(0)));
        }
        if let Some(view) = value.downcast::<DataView>() {
            let length = view.current_length().unwrap_or(0);
            return Some(Span { buffer: view.buffer, offset: view.byte_offset, length });
        }
        value.downcast::<ArrayBuffer>().map(|buffer| Span { buffer, offset: 0, length: buffer.length() })
    }
}

/// A `Uint8Array` that takes over `bytes`.
pub fn adopt_bytes(cx: &Context, bytes: Vec<u8>) -> JsResult<Value> {
    let length = bytes.len();
    cx.check_allocation(length)?;
    let bytes = SharedBytes::from_vec(bytes).ok_or_else(|| cx.range_error("Array buffer allocation failed"))?;
    let buffer = ArrayBuffer::over(cx, cx.prototype(BuiltinId::ArrayBuffer), Arc::new(bytes), false, false);
    Ok(TypedArray::new(cx, cx.prototype(BuiltinId::Uint8Array), ElementType::Uint8, buffer, 0, Some(length)).into())
}
