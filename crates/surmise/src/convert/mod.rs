//! Conversions between Rust and JavaScript values.
//!
//! Each trait has a second, hidden method that works on unrooted values, so that the crate's own conversions make no
//! handle. Its signature has a type that other crates can neither name nor make, so they can neither call nor override it.

use surmise_vm as vm;

use crate::{Context, Result, Value};

/// A value without a root. It exists only while the runtime is entered.
#[derive(Clone, Copy)]
pub struct Raw(pub(crate) vm::Value);

/// Shows that the caller is this crate, and has entered the runtime.
#[derive(Clone, Copy)]
pub struct Entered(pub(crate) ());

/// A Rust type that can be made from a JavaScript value.
///
/// The provided conversions do not coerce: a string is no `f64`, and `1.5` is no `i32`.
pub trait FromJs: Sized {
    /// Converts `value`, or says why it does not fit.
    fn from_js(value: Value, cx: &mut Context) -> Result<Self>;

    #[doc(hidden)]
    #[inline]
    fn from_raw(raw: Raw, cx: &mut Context) -> Result<Self> {
        Self::from_js(Value::new(cx, raw.0), cx)
    }
}

/// A Rust type that can become a JavaScript value.
pub trait IntoJs: Sized {
    /// Makes the value.
    fn into_js(self, cx: &mut Context) -> Result<Value>;

    #[doc(hidden)]
    #[inline]
    fn into_raw(self, cx: &mut Context, _: Entered) -> Result<Raw> {
        self.into_js(cx)?.raw(cx).map(Raw)
    }
}

impl FromJs for Value {
    fn from_js(value: Value, _: &mut Context) -> Result<Value> {
        Ok(value)
    }
}

/// Accepts and discards any value.
impl FromJs for () {
    fn from_js(_: Value, _: &mut Context) -> Result<()> {
        Ok(())
    }
}
