//! The members of the containers that the parser has yet to close.

use surmise_vm::memory::Word;
use surmise_vm::{Context, JsResult, List};

const NEAR: usize = 48;

/// A stack whose top lies in the parser's frame, where the collector sees it and no store needs a barrier.
pub struct Pending<T> {
    near: [T; NEAR],
    near_count: usize,
    /// What lies beneath those.
    far: Option<List<T>>,
    far_count: usize,
}

impl<T: Word> Pending<T> {
    pub fn new(filler: T) -> Pending<T> {
        Pending { near: [filler; NEAR], near_count: 0, far: None, far_count: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.far_count + self.near_count
    }

    #[inline(always)]
    pub fn push(&mut self, cx: &Context, item: T) -> JsResult<()> {
        if self.near_count >= NEAR {
            self.move_far(cx)?;
        }
        self.near[self.near_count] = item;
        self.near_count += 1;
        Ok(())
    }

    #[inline(never)]
    fn move_far(&mut self, cx: &Context) -> JsResult<List<T>> {
        let far = *self.far.get_or_insert_with(|| List::new(cx));
        far.extend(cx, &self.near[..self.near_count])?;
        (self.far_count, self.near_count) = (far.len(), 0);
        Ok(far)
    }

    /// Shows `read` the top `count` items.
    #[inline(always)]
    pub fn with_top<R>(&mut self, cx: &Context, count: usize, read: impl FnOnce(&[T]) -> JsResult<R>) -> JsResult<R> {
        match self.near_count.checked_sub(count) {
            Some(first) => read(&self.near[first..self.near_count]),
            None => self.move_far(cx)?.with_items(|items| read(&items[items.len() - count..])),
        }
    }

    #[inline(always)]
    pub fn drop_top(&mut self, count: usize) {
        match self.near_count.checked_sub(count) {
            Some(left) => self.near_count = left,
            None => {
                (self.far_count, self.near_count) = (self.len() - count, 0);
                self.far.inspect(|far| far.truncate(self.far_count));
            }
        }
    }
}
