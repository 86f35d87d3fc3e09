//! A stack of grey cells that grows without moving what it holds. It can reach millions, and copying those is a long pause.

use crate::cell::{Gc, Header};

const SEGMENT_LENGTH: usize = 1 << 15;

#[derive(Default)]
pub(crate) struct WorkList {
    top: Vec<Gc<Header>>,
    /// None is empty.
    lower: Vec<Vec<Gc<Header>>>,
}

impl WorkList {
    #[inline]
    pub fn push(&mut self, cell: Gc<Header>) {
        if self.top.len() >= SEGMENT_LENGTH {
            self.lower.push(std::mem::replace(&mut self.top, Vec::with_capacity(SEGMENT_LENGTH)));
        }
        self.top.push(cell);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Gc<Header>> {
        if self.top.is_empty() {
            self.top = self.lower.pop()?;
        }
        self.top.pop()
    }

    pub fn is_empty(&self) -> bool {
        self.top.is_empty() && self.lower.is_empty()
    }

    /// Takes all the cells of `other`.
    pub fn append(&mut self, other: &mut WorkList) {
        self.lower.append(&mut other.lower);
        other.top.drain(..).for_each(|cell| self.push(cell));
    }
}
