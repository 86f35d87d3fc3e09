//! A short queue in which cells wait for their memory to be fetched.

use crate::cell::{Gc, Header};

pub(crate) struct Ring<const LENGTH: usize> {
    cells: [Option<Gc<Header>>; LENGTH],
    /// How many cells ever entered, and ever left.
    entered: usize,
    left: usize,
}

impl<const LENGTH: usize> Default for Ring<LENGTH> {
    fn default() -> Self {
        Ring { cells: [None; LENGTH], entered: 0, left: 0 }
    }
}

impl<const LENGTH: usize> Ring<LENGTH> {
    /// Gives the oldest cell if that has to make room.
    #[inline(always)]
    pub fn push(&mut self, cell: Gc<Header>) -> Option<Gc<Header>> {
        let oldest = self.cells[self.entered % LENGTH].replace(cell);
        self.entered += 1;
        oldest
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Gc<Header>> {
        self.left = self.left.max(self.entered.saturating_sub(LENGTH));
        let oldest = self.cells[self.left % LENGTH].take()?;
        self.left += 1;
        Some(oldest)
    }
}
