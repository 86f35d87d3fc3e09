//! The protocol between a coroutine (a generator, an async function, an async generator or a module) and its driver.
//!
//! A coroutine is an ordinary function that saves its live registers in a *state* environment and returns.
//!
//! - The **first call** has an undefined `new_target`. It makes the state and returns the result of `StartGenerator`,
//!   `StartAsyncGenerator` or `StartAsync`. A module instantiates its functions, and returns the state itself.
//! - To **resume**, store a [`ResumeMode`] and a value in [`MODE_SLOT`] and [`SENT_SLOT`], and call the same closure
//!   with the state as `new_target`. The receiver and the arguments are ignored.
//! - When a resumed call returns, [`STATUS_SLOT`] holds a [`Status`] that says what the returned value means.
//!   When it throws, the coroutine is finished.
//!
//! An async function usually *settles itself*. Its first call runs the body at once, and so can be inlined. It subscribes to
//! what it awaits with `Await`, ends with `SettleAsync`, and returns its promise from each call. Only in a debugger's copy
//! does it leave those to the driver, as a module does.
//!
//! The bytecode obeys every mode at a `yield` and at the start of a generator, and `Next` and `Throw` at an `await`.
//! The first resumption of an async function or a module must be `Next`. An async generator does its own awaiting:
//! of what it yields, of what it returns, and of the value that comes with `Return` at a `yield`.

/// An int32 that belongs to the bytecode.
pub const RESUME_POINT_SLOT: u32 = 0;
/// A [`ResumeMode`], as an int32.
pub const MODE_SLOT: u32 = 1;
pub const SENT_SLOT: u32 = 2;
/// A [`Status`], as an int32.
pub const STATUS_SLOT: u32 = 3;
/// The closure of a synchronous generator, until that has finished.
pub const CLOSURE_SLOT: u32 = 4;
/// The promise of an async function, from its first `await` on.
pub const PROMISE_SLOT: u32 = CLOSURE_SLOT;
/// The saved registers start here.
pub const FIRST_REGISTER_SLOT: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum ResumeMode {
    Next = 0,
    Throw = 1,
    Return = 2,
}

/// Why a coroutine returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    /// It finished with this value.
    Done = 0,
    /// It yields this value.
    Yield = 1,
    /// It awaits this value. If even PromiseResolve throws, resume it with `Throw` at once.
    Await = 2,
    /// A `yield*` in a synchronous generator passes on this result object, which must not be wrapped again.
    YieldResult = 3,
    /// It has not returned. The driver of a synchronous generator stores this as it resumes one.
    Running = 4,
}

impl Status {
    #[inline]
    pub fn from_int(value: i32) -> Option<Self> {
        let all = [Self::Done, Self::Yield, Self::Await, Self::YieldResult, Self::Running];
        all.into_iter().find(|&status| status as i32 == value)
    }
}
