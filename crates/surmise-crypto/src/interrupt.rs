//! Stops a computation that runs inside another crate's loop.
//!
//! Such a loop calls back only through its cipher or its MAC, and neither can report a failure. So ours call
//! [`checkpoint`], which unwinds to [`interruptible`]. Only this crate and its callees lie between the two.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

type ShouldStop = Box<dyn Fn() -> bool>;

thread_local! {
    static SHOULD_STOP: RefCell<Option<ShouldStop>> = const { RefCell::new(None) };
}

struct Stopped;

/// `None` if `should_stop` said so on the way. In a program that aborts on a panic, `compute` always runs to its end.
pub fn interruptible<R>(should_stop: impl Fn() -> bool + 'static, compute: impl FnOnce() -> R) -> Option<R> {
    let outer = SHOULD_STOP.replace(Some(Box::new(should_stop)));
    let outcome = catch_unwind(AssertUnwindSafe(compute));
    SHOULD_STOP.set(outer);
    match outcome {
        Ok(result) => Some(result),
        Err(payload) if payload.is::<Stopped>() => None,
        Err(payload) => resume_unwind(payload),
    }
}

pub(crate) fn checkpoint() {
    if cfg!(panic = "unwind") && SHOULD_STOP.with_borrow(|test| test.as_ref().is_some_and(|should_stop| should_stop()))
    {
        resume_unwind(Box::new(Stopped));
    }
}

/// Gives `bytes` to `consume` in parts, with a checkpoint before each.
pub(crate) fn in_parts(bytes: &[u8], mut consume: impl FnMut(&[u8])) {
    for part in bytes.chunks(1 << 16) {
        checkpoint();
        consume(part);
    }
}
