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
