//! Binary data: buffers, the views over them, and atomic access.
//!
//! Any conversion of an argument can run a script that detaches or resizes a buffer, so lengths are read
//! again after the last one. Raw memory is touched only in [`span`], which checks the bounds once more.

mod array_buffer;
mod atomics;
mod data_view;
mod source;
mod span;
mod typed_array;

use surmise_vm::member::builtin;
use surmise_vm::{Args, Builtin, BuiltinId, Context, Member, Throw};

pub use atomics::{cancel_waits, has_pending_waits, next_wait_deadline, set_can_block, settle_due_waits};
pub use data_view::DataView;
pub use source::adopt_bytes;
pub use span::Span;
pub use typed_array::{class_of, new_typed_array};

/// The one list of element types, each with its array's constructor.
macro_rules! with_typed_arrays {
    ($apply:ident) => {
        $apply! {
            Int8 Int8Array Uint8 Uint8Array Uint8Clamped Uint8ClampedArray Int16 Int16Array Uint16 Uint16Array
            Int32 Int32Array Uint32 Uint32Array Float16 Float16Array Float32 Float32Array Float64 Float64Array
            BigInt64 BigInt64Array BigUint64 BigUint64Array
        }
    };
}
use with_typed_arrays;

macro_rules! family {
    ($($element:ident $array:ident)*) => {
        pub static BUILTINS: &[&Builtin] = &[
            &array_buffer::ARRAY_BUFFER,
            &array_buffer::SHARED_ARRAY_BUFFER,
            &atomics::ATOMICS,
            &data_view::DATA_VIEW,
            &typed_array::TYPED_ARRAY,
            $(&typed_array::class!($element $array)),*
        ];

        pub static GLOBALS: &[Member] = &[
            builtin("ArrayBuffer", BuiltinId::ArrayBuffer),
            builtin("SharedArrayBuffer", BuiltinId::SharedArrayBuffer),
            builtin("Atomics", BuiltinId::Atomics),
            builtin("DataView", BuiltinId::DataView),
            $(builtin(stringify!($array), BuiltinId::$array)),*
        ];
    };
}
with_typed_arrays!(family);

/// The error for a function whose buffer is detached, or has shrunk below its view.
#[cold]
fn unusable_buffer(cx: &Context, args: &Args) -> Throw {
    cx.type_error(format!("Cannot perform {} on a detached or out-of-bounds ArrayBuffer", args.callee.method.name))
}
