//! What the collector needs to know about the program whose cells it manages.

use crate::cell::{Gc, Header};
use crate::stack::NativeStack;
use crate::tracer::Tracer;

/// No list of the heap is borrowed while these run, so they may use barriers and accounting, and allocate old cells.
pub trait Client {
    /// For a young collection: lists the words, besides those of the native stack, that may point into a cell.
    fn other_stack_words(&self) -> impl Iterator<Item = usize>;

    /// For a major collection: lists the words of all stacks that the program may still read. One word that it will
    /// not read could keep a dead cell, and all that was ever linked to that, for as long as its frame lasts.
    fn live_words(&self, stack: &NativeStack, words: &mut Vec<usize>);

    fn trace_roots(&self, tracer: &mut Tracer);

    /// Reports the references of `cell`. A stack word can bring any cell here, leaves included.
    fn trace_cell(&self, cell: Gc<Header>, tracer: &mut Tracer);

    /// Starts to fetch what tracing `cell` will read outside it, and says whether that is worth waiting for.
    fn prefetch_parts(&self, _cell: Gc<Header>) -> bool {
        false
    }

    /// Reports the references at the addresses `start..end` of a large cell of [`Contents::Words`].
    fn trace_range(&self, large: Gc<Header>, start: usize, end: usize, tracer: &mut Tracer);

    fn contents(&self, cell: Gc<Header>) -> Contents;

    /// Whether tracing a small cell of this kind would do nothing but visit others.
    fn has_only_strong_references(&self, _kind: u8) -> bool {
        false
    }

    /// Whether the cell is small, holds only initialized words, and has no barrier but that of an owner, which traces it.
    fn is_covered_by_owner(&self, _cell: Gc<Header>) -> bool {
        false
    }

    /// Whether code may hold a pointer to the second byte of one of the cell's words.
    fn has_byte_fields(&self, _cell: Gc<Header>) -> bool {
        true
    }

    /// All that the roots reach is marked. The client settles what it has put off until now, or some of it, and says
    /// whether it is done. It may mark leaves.
    fn finish_marking(&self, tracer: &mut Tracer) -> bool;

    /// Forgets dead cells in a live cell that asked for it with [`Tracer::hold_weakly`]. Dead cells can still be read.
    /// The result is the work done, in bytes, and whether to be called again for the rest.
    fn clear_holder(&self, holder: Gc<Header>, survivors: Survivors) -> (usize, bool);

    /// Marking has just ended: forgets dead cells in what the program reads without asking [`crate::Heap::is_dead`].
    fn clear_tables(&self, survivors: Survivors);

    /// After a major collection's marking: forgets dead cells in the other tables, for about as long as tracing `work`
    /// bytes takes. It says whether it is done.
    fn sweep_tables(&self, work: usize) -> bool;

    /// Releases what a dead, registered cell owns outside the heap. Other dead cells may be finalized already.
    fn finalize(&self, cell: Gc<Header>);

    /// The heap is over its limit even after a full collection. The allocation goes ahead regardless.
    fn limit_exceeded(&self);

    /// Whether a full collection should stop where it is. Later steps then finish it.
    fn is_interrupted(&self) -> bool;

    /// The program is about to go on after a young collection.
    fn collection_ended(&self);
}

/// What follows a cell's header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    NoReferences,
    /// Words of which any range can be traced.
    Words,
    Other,
}

/// The verdict of a collection whose marking has ended.
#[derive(Clone, Copy)]
pub struct Survivors {
    /// The mark of the old cells that have died. After a young collection, there is none.
    pub(crate) dead_mark: u8,
}

impl Survivors {
    pub(crate) const OF_YOUNG: Survivors = Survivors { dead_mark: 0 };

    #[inline]
    pub fn is_major(self) -> bool {
        self.dead_mark != 0
    }

    #[inline]
    pub fn contains<T>(self, cell: Gc<T>) -> bool {
        if self.is_major() { !cell.header().has(self.dead_mark) } else { cell.header().is_old() }
    }
}
