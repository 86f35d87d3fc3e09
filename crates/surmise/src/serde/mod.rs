//! Serde's data model to and from JavaScript values, with no JSON text in between.
//!
//! A `Serialize` or `Deserialize` implementation may move our half of the protocol into a box, where the collector
//! cannot see it. So that half holds no value itself: values wait on a rooted [`Stack`], and it holds positions.

mod deserialize;
mod serialize;

use std::cell::Cell;
use std::fmt;

use serde_core::de::DeserializeOwned;
use serde_core::{Serialize, de, ser};
use surmise_vm::{self as vm, List, Throw, keep_alive};

use crate::convert::{Copying, from_js, into_js};
use crate::error::{Failure, Fallible};
use crate::{Error, ErrorKind};

/// Converts its content through serde, in either direction.
///
/// Values look as they do in `serde_json`, except that bytes are a `Uint8Array`, integers beyond
/// `Number.MAX_SAFE_INTEGER` are BigInts, and NaN and the infinities survive.
///
/// A script's value is read as `JSON.stringify` reads it: `toJSON` is called, a wrapper stands for its primitive, and a
/// property that is `undefined` is absent. But a `Map` is a map and a `Set` a sequence, and what JSON would drop or
/// turn into `{}`, such as a function or a promise, is an error.
///
/// ```
/// # use surmise::{Function, Runtime, Serde};
/// #[derive(serde::Serialize, serde::Deserialize, PartialEq, Debug)]
/// struct Point { x: i32, y: i32 }
///
/// let mut rt = Runtime::new();
/// let flip: Function = rt.eval("({ x, y }) => ({ x: y, y: x })")?;
/// let Serde(flipped): Serde<Point> = flip.call(&mut rt, (Serde(&Point { x: 1, y: 2 }),))?;
/// assert_eq!(flipped, Point { x: 2, y: 1 });
/// # Ok::<(), surmise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

into_js!([T: Serialize] Serde<T>, |data, _, vm| Stack::with(vm, |stack| {
    data.0.serialize(stack)?;
    stack.pop()
}));

from_js!([T: DeserializeOwned] Serde<T>, |value, _, vm| Stack::with(vm, |stack| {
    let value = stack.as_data(value, vm.names.empty)?;
    stack.visit(value, T::deserialize).map(Serde)
}));

struct Stack<'a> {
    vm: &'a vm::Context,
    values: List,
    copying: Copying<'a>,
    /// What is being serialized is the key of a map.
    is_at_key: Cell<bool>,
}

impl Stack<'_> {
    fn with<R>(vm: &vm::Context, run: impl FnOnce(&Stack) -> Result<R, Problem>) -> Fallible<R> {
        let stack = Stack { vm, values: List::new(vm), copying: Copying::start(vm), is_at_key: Cell::new(false) };
        let result = run(&stack);
        keep_alive(stack.values);
        result.map_err(|problem| match problem {
            Problem::Pending => Failure::Pending(Throw::pending()),
            Problem::Mismatch { message, path } if path.is_empty() => Error::of(ErrorKind::Conversion, message).into(),
            Problem::Mismatch { message, path } => Error::of(ErrorKind::Conversion, message)
                .within(format_args!("at {}", path.trim_start_matches('.')))
                .into(),
        })
    }

    fn push(&self, value: impl Into<vm::Value>) -> Result<(), Problem> {
        self.values.push(self.vm, value.into())?;
        Ok(self.vm.check_stack()?)
    }

    fn pop(&self) -> Result<vm::Value, Problem> {
        self.values.pop().ok_or_else(out_of_order)
    }

    fn get(&self, position: usize) -> Result<vm::Value, Problem> {
        self.values.get(position).ok_or_else(out_of_order)
    }
}

fn out_of_order() -> Problem {
    ser::Error::custom("serde's methods were called out of order")
}

#[derive(Debug)]
enum Problem {
    /// A getter threw, or a limit was reached.
    Pending,
    Mismatch {
        message: String,
        path: String,
    },
}

impl Problem {
    fn within(mut self, step: fmt::Arguments) -> Problem {
        if let Problem::Mismatch { path, .. } = &mut self {
            path.insert_str(0, &step.to_string());
        }
        self
    }
}

impl From<Throw> for Problem {
    fn from(_: Throw) -> Problem {
        Problem::Pending
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Problem::Mismatch { message, .. } = self {
            message
        } else {
            "the script threw an exception"
        })
    }
}

impl std::error::Error for Problem {}

impl ser::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Problem {
        Problem::Mismatch { message: message.to_string(), path: String::new() }
    }
}

impl de::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Problem {
        ser::Error::custom(message)
    }
}
