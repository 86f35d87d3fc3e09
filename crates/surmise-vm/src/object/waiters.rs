//! The queue of those who wait on shared bytes, from whatever runtime and thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::Thread;

/// A place in a queue. Dropping it gives the place up.
pub struct Waiter {
    offset: usize,
    thread: Thread,
    is_notified: AtomicBool,
}

impl Waiter {
    pub fn is_notified(&self) -> bool {
        self.is_notified.load(Ordering::SeqCst)
    }
}

/// Oldest first.
#[derive(Default)]
pub struct WaiterQueue(Vec<Weak<Waiter>>);

impl WaiterQueue {
    /// Starts to wait on the element at a byte offset. A notification will unpark this thread.
    pub fn join(&mut self, offset: usize) -> Arc<Waiter> {
        let waiter = Arc::new(Waiter { offset, thread: std::thread::current(), is_notified: AtomicBool::new(false) });
        self.0.push(Arc::downgrade(&waiter));
        waiter
    }

    pub fn leave(&mut self, waiter: &Waiter) {
        self.0.retain(|queued| !std::ptr::eq(queued.as_ptr(), waiter));
    }

    /// Wakes up to `count` of those who wait at `offset`, and says how many.
    pub fn notify(&mut self, offset: usize, count: usize) -> usize {
        let mut woken = 0;
        self.0.retain(|queued| {
            let Some(waiter) = queued.upgrade() else { return false };
            if waiter.offset != offset || woken == count {
                return true;
            }
            woken += 1;
            waiter.is_notified.store(true, Ordering::SeqCst);
            waiter.thread.unpark();
            false
        });
        woken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notifies_the_oldest_live_waiters_of_one_element() {
        let mut queue = WaiterQueue::default();
        let [dropped, left, elsewhere, first, second] = [0, 0, 4, 0, 0].map(|offset| queue.join(offset));
        drop(dropped);
        queue.leave(&left);
        assert_eq!(queue.notify(0, 1), 1);
        assert_eq!(
            [&left, &elsewhere, &first, &second].map(|waiter| waiter.is_notified()),
            [false, false, true, false]
        );
        assert_eq!(queue.notify(0, usize::MAX), 1);
    }
}
