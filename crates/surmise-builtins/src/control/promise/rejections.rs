//! The promises that were rejected while nothing was waiting for them.

use std::cell::RefCell;
use std::collections::VecDeque;

use surmise_vm::{Context, Root, Value};

use super::Promise;

/// Oldest first. Some may have found a handler since.
#[derive(Default, Root)]
struct Rejections(RefCell<VecDeque<Promise>>);

pub(super) fn track(cx: &Context, promise: Promise) {
    let mut rejections = cx.state::<Rejections>().0.borrow_mut();
    if rejections.len() == rejections.capacity() {
        rejections.retain(|promise| !promise.0.is_handled.get());
        // Room for as many again keeps the cost of this pruning constant per rejection.
        let survivors = rejections.len();
        rejections.reserve(survivors);
    }
    rejections.push_back(promise);
}

/// The oldest rejected promise that still has no handler, and its reason. Each is given once.
pub fn take_unhandled_rejection(cx: &Context) -> Option<(Promise, Value)> {
    let mut rejections = cx.state::<Rejections>().0.borrow_mut();
    let promise = std::iter::from_fn(|| rejections.pop_front()).find(|promise| !promise.0.is_handled.get())?;
    Some((promise, promise.0.result.get()))
}

#[derive(Default, Root)]
struct LateHandled(RefCell<VecDeque<Promise>>);

/// Has [`take_late_handled`] give this rejected promise once it gets a handler.
pub fn watch_for_late_handler(promise: Promise) {
    promise.0.is_watched.set(true);
}

#[cold]
pub(super) fn note_late_handler(cx: &Context, promise: Promise) {
    promise.0.is_watched.set(false);
    cx.state::<LateHandled>().0.borrow_mut().push_back(promise);
}

/// The oldest watched promise that has got a handler, and its reason. Each is given once.
pub fn take_late_handled(cx: &Context) -> Option<(Promise, Value)> {
    let promise = cx.state::<LateHandled>().0.borrow_mut().pop_front()?;
    Some((promise, promise.0.result.get()))
}
