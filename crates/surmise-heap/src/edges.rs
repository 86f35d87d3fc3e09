//! The stack of references that a tracer has been told of, and has not yet followed.

use crate::cell::{Gc, Header};

pub(crate) struct Edges {
    /// The first `len` are addresses of cells.
    words: [u64; Edges::CAPACITY],
    len: usize,
}

impl Edges {
    pub const CAPACITY: usize = 512;

    pub fn new() -> Edges {
        Edges { words: [0; Edges::CAPACITY], len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn room(&self) -> usize {
        Edges::CAPACITY - self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, cell: Gc<Header>) {
        self.words[self.len] = cell.address() as u64;
        self.len += 1;
    }

    /// Pushes the words that have none of the bits of `tags`, if there would be room for all the words.
    ///
    /// # Safety
    /// Each of those is the address of a live cell.
    #[inline(always)]
    pub unsafe fn push_words(&mut self, words: &[u64], tags: u64) -> bool {
        if words.len() > self.room() {
            return false;
        }
        let mut len = self.len;
        // Every word is written and only a cell is counted, so there is no branch to mispredict.
        for &word in words {
            // SAFETY: there is room for all the words. The write is volatile only to keep a short loop from being unrolled.
            unsafe { self.words.as_mut_ptr().add(len).write_volatile(word) };
            len += usize::from(word & tags == 0);
        }
        self.len = len;
        true
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Gc<Header>> {
        // SAFETY: `len` is at most the capacity, and the words below it are cells.
        (index < self.len).then(|| unsafe { Gc::at(*self.words.get_unchecked(index) as usize) })
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Gc<Header>> {
        let top = self.get(self.len.checked_sub(1)?)?;
        self.len -= 1;
        Some(top)
    }
}
