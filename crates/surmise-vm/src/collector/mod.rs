//! The VM as the collector's client. This is the one module that knows every root, every kind of cell and every weak table.

mod cells;
mod frames;
mod scrub;
mod slices;
mod walk;

use surmise_heap::{Client, Collection, Contents, Gc, Header, NativeStack, Survivors, Tracer};

pub(crate) use cells::content_of;
pub use frames::MachineFrame;
pub use walk::{CellContents, HeapWalk, Link};

use crate::memory::storage::trace_words;
use crate::{Context, Kind, Marker, Termination};

#[derive(Default)]
pub(crate) struct Collector {
    scrubber: scrub::Scrubber,
    short_slices: slices::ShortSlices,
    /// Under stress, what frames no longer need is overwritten, so that a mistake about that shows at once.
    is_stressed: bool,
}

impl Collector {
    pub fn new(is_stressed: bool) -> Collector {
        Collector { is_stressed, ..Collector::default() }
    }
}

impl Context {
    /// Runs a full collection.
    pub fn collect_garbage(&self) {
        self.long_texts.clear(self);
        self.heap.collect(Collection::Full, self);
    }

    /// Starts a major collection, or does a millisecond or two of the one in progress. Says whether more is left.
    pub fn collect_in_steps(&self) -> bool {
        const WORK: usize = 2 << 20;
        self.long_texts.clear(self);
        self.heap
            .collect(if self.heap.is_collecting() { Collection::Step(WORK) } else { Collection::StartMajor }, self);
        self.heap.is_collecting()
    }

    /// The code of each frame of the interpreter and of baseline code.
    pub fn running_code(&self) -> impl Iterator<Item = crate::Code> {
        self.stack.frames().map(|frame| frame.body().code)
    }

    /// Gives the memory that is free back to the system.
    pub fn release_spare_memory(&self) {
        self.heap.release_spare_memory();
        surmise_heap::return_free_memory();
    }
}

impl Client for Context {
    fn other_stack_words(&self) -> impl Iterator<Item = usize> {
        self.stack.used_words()
    }

    fn live_words(&self, stack: &NativeStack, words: &mut Vec<usize>) {
        frames::live_words(self, stack, words);
    }

    fn trace_roots(&self, tracer: &mut Tracer) {
        tracer.visit_leaf(self.empty_storage.cell());
        let marker = &mut Marker::new(self, tracer);
        self.trace_own_roots(marker);
        self.atoms.trace(marker);
        self.shapes.trace(marker);
        self.checkpoints().inspect(|checkpoints| checkpoints.trace(marker));
        if let Some(jit) = self.jit().filter(|_| marker.is_major()) {
            jit.trace_roots(self, marker);
        }
    }

    #[inline(always)]
    fn trace_cell(&self, cell: Gc<Header>, tracer: &mut Tracer) {
        cells::trace(self, cell, tracer);
    }

    #[inline(always)]
    fn prefetch_parts(&self, cell: Gc<Header>) -> bool {
        cells::prefetch_parts(self, cell)
    }

    fn trace_range(&self, large: Gc<Header>, start: usize, end: usize, tracer: &mut Tracer) {
        if self.contents(large) == Contents::Words {
            // SAFETY: the range is within the body of a cell of values.
            unsafe { trace_words(start, end, tracer) };
        }
    }

    fn contents(&self, cell: Gc<Header>) -> Contents {
        match Kind::of(&cell) {
            Kind::Raw | Kind::BigInt => Contents::NoReferences,
            Kind::String if crate::Value::from_cell(cell).as_string().is_some_and(|it| it.links().is_none()) => {
                Contents::NoReferences
            }
            Kind::Storage | Kind::Environment => Contents::Words,
            _ => Contents::Other,
        }
    }

    #[inline(always)]
    fn has_only_strong_references(&self, kind: u8) -> bool {
        use Kind::{Array, BigInt, Closure, Environment, Object, Raw, Storage, String};
        [String, BigInt, Raw, Storage, Environment, Object, Array, Closure].iter().any(|&plain| plain as u8 == kind)
    }

    fn is_covered_by_owner(&self, cell: Gc<Header>) -> bool {
        Kind::of(&cell) == Kind::Storage && !cell.is_large()
    }

    fn has_byte_fields(&self, cell: Gc<Header>) -> bool {
        !matches!(Kind::of(&cell), Kind::Storage | Kind::Environment | Kind::Object | Kind::Array | Kind::Closure)
    }

    fn finish_marking(&self, tracer: &mut Tracer) -> bool {
        self.collector.short_slices.detach(self, tracer)
            && self.checkpoints().is_none_or(|checkpoints| checkpoints.finish_marking(self))
    }

    fn clear_holder(&self, holder: Gc<Header>, survivors: Survivors) -> (usize, bool) {
        Marker::clear(self, survivors, |marker| cells::trace_rust_data(holder, marker))
    }

    fn clear_tables(&self, survivors: Survivors) {
        self.number_strings.clear();
        self.atoms.forget_twins();
        self.forget_dead_origin(survivors);
        if !survivors.is_major() {
            return self.atoms.sweep_young(self);
        }
        self.shared_cache.clear();
        self.long_texts.grow_older(self);
        self.atoms.start_sweeping();
        self.shapes.start_sweeping();
        self.jit().inspect(|jit| jit.discard_dead_code(self, survivors));
    }

    fn sweep_tables(&self, work: usize) -> bool {
        /// An entry costs a cache miss or two.
        const WORK_PER_ENTRY: usize = 48;
        let count = work.div_ceil(WORK_PER_ENTRY);
        self.atoms.sweep_old(self, count) && self.shapes.sweep(self, count)
    }

    fn finalize(&self, cell: Gc<Header>) {
        // SAFETY: the heap finalizes a cell once, when it is dead.
        unsafe { cells::finalize(self, cell) };
    }

    fn limit_exceeded(&self) {
        self.observer().inspect(|observer| observer.heap_limit_reached(self));
        self.terminate(Termination::HeapLimit);
    }

    fn is_interrupted(&self) -> bool {
        self.is_told_to_stop()
    }

    fn collection_ended(&self) {
        self.observer().inspect(|observer| observer.collected(self));
        self.distrust_stack();
    }
}
