//! Booleans, numbers and strings.

use surmise_vm::{self as vm, JsBigInt, JsResult, JsString};

use super::{from_js, into_js, mismatch};

const MAX_SAFE_INTEGER: u128 = (1 << 53) - 1;

/// The exact value of a number that is an integer, or of a BigInt.
#[inline]
pub(crate) fn integer_of(value: vm::Value) -> Option<i128> {
    match (value.as_int(), value.as_number()) {
        (Some(int), _) => Some(int.into()),
        (None, Some(number)) => (number.fract() == 0.0 && number.abs() < i128::MAX as f64).then_some(number as i128),
        (None, None) => value.as_bigint()?.to_i128(),
    }
}

/// As [`integer_of`], for the range of `u128`.
pub(crate) fn natural_of(value: vm::Value) -> Option<u128> {
    match value.as_number() {
        Some(number) => (number.fract() == 0.0 && (0.0..u128::MAX as f64).contains(&number)).then_some(number as u128),
        None => value.as_bigint()?.to_u128(),
    }
}

/// A number if that is exact, and otherwise a BigInt.
#[inline]
pub(crate) fn from_integer(vm: &vm::Context, integer: i128) -> vm::Value {
    if integer.unsigned_abs() <= MAX_SAFE_INTEGER {
        (integer as i64).into()
    } else {
        JsBigInt::from_i128(vm, integer).into()
    }
}

#[inline]
pub(crate) fn from_text(vm: &vm::Context, text: &str) -> JsResult<vm::Value> {
    const SHORT: usize = 1 << 12;
    if text.len() > SHORT {
        JsString::check_length(vm, text.len())?;
    }
    Ok(vm.string(text).into())
}

macro_rules! integers {
    ($($integer:ident)*) => {$(
        from_js! {
            /// From a number or a BigInt that has exactly such a value.
            [] $integer, |value, _, vm| {
                let exact = integer_of(value).and_then(|integer| integer.try_into().ok());
                Ok(exact.ok_or_else(|| mismatch(vm, concat!("an integer that fits ", stringify!($integer)), value))?)
            }
        }
        into_js! {
            /// A number, or a BigInt beyond `Number.MAX_SAFE_INTEGER`.
            [] $integer, |integer, _, vm| Ok(from_integer(vm, integer as i128))
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

from_js! {
    /// From a number or a BigInt that has exactly such a value.
    [] i128, |value, _, vm| Ok(integer_of(value).ok_or_else(|| mismatch(vm, "an integer that fits i128", value))?)
}
into_js! {
    /// Always a BigInt.
    [] i128, |integer, _, vm| Ok(JsBigInt::from_i128(vm, integer).into())
}

from_js! {
    /// From a number or a BigInt that has exactly such a value.
    [] u128, |value, _, vm| Ok(natural_of(value).ok_or_else(|| mismatch(vm, "an integer that fits u128", value))?)
}
into_js! {
    /// Always a BigInt.
    [] u128, |integer, _, vm| Ok(JsBigInt::from_u128(vm, integer).into())
}

from_js!([] f64, |value, _, vm| Ok(value.as_number().ok_or_else(|| mismatch(vm, "a number", value))?));
from_js!([] f32, |value, cx, _| Ok(super::from_raw::<f64>(cx, value)? as f32));
into_js!([] f64, |number, _, _| Ok(vm::Value::number(number)));
into_js!([] f32, |number, _, _| Ok(vm::Value::number(number.into())));

from_js!([] bool, |value, _, vm| Ok(value.as_boolean().ok_or_else(|| mismatch(vm, "a boolean", value))?));
into_js!([] bool, |boolean, _, _| Ok(boolean.into()));

from_js! {
    /// A lone surrogate becomes U+FFFD.
    [] String, |value, _, vm| Ok(value.as_string().ok_or_else(|| mismatch(vm, "a string", value))?.to_rust(vm))
}
into_js!([] & str, |text, _, vm| Ok(from_text(vm, text)?));
into_js!([] & String, |text, _, vm| Ok(from_text(vm, text)?));
into_js!([] String, |text, _, vm| Ok(from_text(vm, &text)?));

from_js! {
    /// Accepts and discards any value.
    [] (), |_value, _, _| Ok(())
}
into_js! {
    /// `undefined`
    [] (), |(), _, _| Ok(vm::Value::UNDEFINED)
}
