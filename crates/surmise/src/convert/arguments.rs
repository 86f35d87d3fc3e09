//! The arguments of a call from the host.

use surmise_vm::{self as vm, List};

use super::{Entered, into_raw};
use crate::error::Fallible;
use crate::{Context, IntoJs, Rest};

/// The arguments of a call: a tuple of up to eight [`IntoJs`] values, or a [`Rest`] for any number.
#[diagnostic::on_unimplemented(note = "arguments are a tuple: `()`, `(a,)` or `(a, b)`")]
pub trait IntoArgs: Spread {}

impl<T: Spread> IntoArgs for T {}

pub trait Spread {
    /// Shows `call` the converted arguments.
    fn spread<R>(self, cx: &mut Context, entered: Entered, call: impl FnOnce(&[vm::Value]) -> R) -> Fallible<R>;
}

macro_rules! tuples {
    ($(($($item:ident $index:tt)*))*) => {$(
        impl<$($item: IntoJs),*> Spread for ($($item,)*) {
            #[inline]
            fn spread<R>(self, _cx: &mut Context, _: Entered, call: impl FnOnce(&[vm::Value]) -> R) -> Fallible<R> {
                Ok(call(&[$(into_raw(_cx, self.$index)?),*]))
            }
        }
    )*};
}

tuples! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}

impl<T: IntoJs> Spread for Rest<T> {
    fn spread<R>(self, cx: &mut Context, _: Entered, call: impl FnOnce(&[vm::Value]) -> R) -> Fallible<R> {
        cx.split(|cx, vm| {
            vm.check_argument_count(self.0.len() as u64)?;
            let values = List::with_capacity(vm, self.0.len())?;
            for item in self.0 {
                values.push(vm, into_raw(cx, item)?)?;
            }
            Ok(values.with_items(call))
        })
    }
}
