//! The queue of those who wait on shared bytes, from whatever runtime and thread.

use std::collections::BTreeMap;
use std::sync::mpsc::Sender;
use std::thread::Thread;

/// A place in a queue: the byte offset of an element, and a number that rises with each waiter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Waiter(usize, u64);

/// How a waiter hears of its notification.
struct Address {
    thread: Thread,
    inbox: Sender<u64>,
    ticket: u64,
}

#[derive(Default)]
pub struct WaiterQueue {
    waiters: BTreeMap<Waiter, Address>,
    joined: u64,
}

impl WaiterQueue {
    /// Starts to wait on the element at a byte offset. A notification will send `ticket` to `inbox`, and unpark this
    /// thread. Whoever stops waiting before that must [leave](WaiterQueue::leave).
    pub fn join(&mut self, offset: usize, inbox: Sender<u64>, ticket: u64) -> Waiter {
        self.joined += 1;
        let waiter = Waiter(offset, self.joined);
        self.waiters.insert(waiter, Address { thread: std::thread::current(), inbox, ticket });
        waiter
    }

    /// Whether it was still waiting, and so has not been notified.
    pub fn leave(&mut self, waiter: Waiter) -> bool {
        self.waiters.remove(&waiter).is_some()
    }

    /// Wakes up to `count` of those who wait at `offset`, oldest first, and says how many.
    pub fn notify(&mut self, offset: usize, count: usize) -> usize {
        let at_offset = Waiter(offset, 0)..=Waiter(offset, u64::MAX);
        let mut woken = 0;
        for (_, address) in self.waiters.extract_if(at_offset, |_, _| true).take(count) {
            // A runtime that is being dropped no longer listens.
            _ = address.inbox.send(address.ticket);
            address.thread.unpark();
            woken += 1;
        }
        woken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notifies_the_oldest_waiters_of_one_element() {
        let (mut queue, (inbox, notified)) = (WaiterQueue::default(), std::sync::mpsc::channel());
        let [left, elsewhere, first, _] =
            [(0, 10), (4, 11), (0, 12), (0, 13)].map(|(offset, ticket)| queue.join(offset, inbox.clone(), ticket));
        assert!(queue.leave(left));
        assert_eq!(queue.notify(0, 1), 1);
        assert_eq!(Vec::from_iter(notified.try_iter()), [12]);
        assert_eq!(queue.notify(0, usize::MAX), 1);
        assert_eq!(Vec::from_iter(notified.try_iter()), [13]);
        assert_eq!([first, elsewhere].map(|waiter| queue.leave(waiter)), [false, true]);
    }
}
