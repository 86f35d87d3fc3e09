//! Marking.
//!
//! A cell is *white* until it is marked, *grey* while it waits on a work list, and *black* once it has been traced.
//!
//! Cache misses dominate tracing. So a visit only pushes its cell on a stack of *edges*, unread. From there the cell passes
//! through a short queue while it is fetched, and only then is it tested, marked and traced. One whose tracing reads
//! memory elsewhere waits for that in a second queue.

use rustc_hash::FxHashMap;

use crate::cell::{Gc, Header, WORD};
use crate::client::{Client, Contents};
use crate::edges::Edges;
use crate::processor::prefetch;
use crate::ring::Ring;
use crate::space::block::Block;
use crate::work_list::WorkList;

const FETCHING_LENGTH: usize = 32;
const READY_LENGTH: usize = 8;
const RECENT_SHAPES: usize = 32;
const NO_SHAPE: u64 = u64::MAX;
/// Most cells are no longer than this, and many of them lie across two cache lines.
const USUAL_CELL_BYTES: usize = 48;
/// What reaching a cell costs beside reading its bytes, in the unit of all work: bytes traced.
pub(crate) const WORK_PER_CELL: usize = 32;
/// A major collection traces a large cell in parts of this size.
const PART_BYTES: usize = 32 << 10;

/// How cells are marked at present.
#[derive(Clone, Copy)]
pub(crate) struct Marks {
    /// The one of [`Header::OLD`]'s bits that live cells get.
    pub current: u8,
    /// Whether a sweep is to come, which will keep only the cells that their blocks know to be marked.
    pub precede_sweep: bool,
}

impl Marks {
    /// Makes a young cell old, and a survivor of the major collection in progress.
    #[inline]
    pub fn promote(self, cell: &Header) {
        cell.change_bits(0, self.current | Header::NEEDS_BARRIER);
        if let Some(block) = Block::of(cell) {
            block.add_old(cell);
            if self.precede_sweep {
                block.add_marked(cell);
            }
        }
    }

    #[inline]
    pub fn mark_old(self, cell: &Header) {
        cell.change_bits(Header::OLD, self.current);
        if let Some(block) = Block::of(cell) {
            block.add_marked(cell);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    /// Traces young cells. During marking it also turns white old cells grey.
    Young,
    /// Traces old cells. What refers to a young one is remembered, so it leaves those alone.
    Major,
    /// Marks nothing, and notes a cell that a young collection would mark.
    VerifyYoung,
    /// Marks nothing, and notes an old cell that a major collection would mark.
    VerifyMajor,
    /// Marks nothing, and lists every reference.
    List,
}

/// When a major collection clears the weak references of a cell.
#[derive(Clone, Copy)]
pub enum Clearing {
    /// Before the program goes on.
    AtOnce,
    /// Some time before memory is reused. Until then, the holder must not hand out what has died.
    InSteps,
}

/// Live cells that may have weak references to dead ones.
#[derive(Default)]
pub(crate) struct Holders {
    /// For the young collection in progress.
    pub young: Vec<Gc<Header>>,
    pub at_once: Vec<Gc<Header>>,
    pub in_steps: Vec<Gc<Header>>,
}

/// Receives the references that a [`Client`] reports.
pub struct Tracer {
    pass: Pass,
    marks: Marks,
    /// A cell with one of these marks needs nothing more.
    settled_marks: u8,
    edges: Edges,
    /// How many edges have been followed.
    visits: usize,
    /// The grey cells that were young.
    promoted: Vec<Gc<Header>>,
    /// The grey cells that were old.
    pub(crate) grey: WorkList,
    /// Large cells of words that are partly traced, each with the address of the rest.
    unfinished_words: Vec<(Gc<Header>, usize)>,
    /// Cells that asked to be traced again.
    unfinished_cells: Vec<Gc<Header>>,
    ephemerons: Ephemerons,
    pub(crate) holders: Holders,
    /// See [`Tracer::is_another_shape`].
    recent_shapes: [u64; RECENT_SHAPES],
    /// The cell being traced.
    current: Option<Gc<Header>>,
    pub(crate) marked_bytes: usize,
    pub(crate) work: usize,
    /// What a verifying pass has found.
    pub(crate) offender: Option<Gc<Header>>,
    pub(crate) listed: References,
}

/// Where cells wait for memory.
#[derive(Default)]
struct Queues {
    /// Cells that have not been read yet.
    fetching: Ring<FETCHING_LENGTH>,
    /// Grey cells whose parts are on their way.
    ready: Ring<READY_LENGTH>,
}

#[inline(always)]
fn fetch(cell: Gc<Header>) {
    prefetch(cell.address());
    prefetch(cell.address() + USUAL_CELL_BYTES - WORD);
}

/// What a cell, or the set of roots, refers to.
#[derive(Default)]
pub struct References {
    pub strong: Vec<Gc<Header>>,
    /// Keys, each with a value that lives for as long as the key does.
    pub ephemerons: Vec<[Gc<Header>; 2]>,
}

/// For each white key, the cells that live if it does.
#[derive(Default)]
struct Ephemerons {
    /// From a key's address to the index of its latest value.
    latest: FxHashMap<usize, usize>,
    /// Each with the index of the one before it that has the same key.
    values: Vec<(Gc<Header>, Option<usize>)>,
}

impl Tracer {
    pub(crate) fn new(pass: Pass, marks: Marks, settled_marks: u8) -> Tracer {
        Tracer {
            pass,
            marks,
            settled_marks,
            edges: Edges::new(),
            visits: 0,
            promoted: Vec::new(),
            grey: WorkList::default(),
            unfinished_words: Vec::new(),
            unfinished_cells: Vec::new(),
            ephemerons: Ephemerons::default(),
            holders: Holders::default(),
            recent_shapes: [NO_SHAPE; RECENT_SHAPES],
            current: None,
            marked_bytes: 0,
            work: 0,
            offender: None,
            listed: References::default(),
        }
    }

    /// Keeps `cell` alive, and has the client trace it unless it is marked already.
    ///
    /// The caller should not read `cell` first, even for its kind: that takes the cache miss which the queue hides.
    #[inline]
    pub fn visit<T>(&mut self, cell: Gc<T>) {
        if self.edges.room() == 0 {
            self.flush();
        }
        self.edges.push(cell.erase());
    }

    /// Visits the words that have none of the bits of `tags`.
    ///
    /// # Safety
    /// Each of those is the address of a live cell.
    #[inline(always)]
    pub unsafe fn visit_words(&mut self, words: &[u64], tags: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.edges.push_words(words, tags) {
                self.visit_many_words(words, tags);
            }
        }
    }

    /// # Safety
    /// As for [`Tracer::visit_words`].
    #[inline(never)]
    unsafe fn visit_many_words(&mut self, words: &[u64], tags: u64) {
        for part in words.chunks(Edges::CAPACITY / 2) {
            // SAFETY: the caller's promise.
            while !unsafe { self.edges.push_words(part, tags) } {
                self.flush();
            }
        }
    }

    /// Keeps alive a cell that holds no references, or whose references the caller reports itself.
    #[inline(always)]
    pub fn visit_leaf<T>(&mut self, cell: Gc<T>) {
        if !self.is_marked(cell) {
            self.mark(cell.erase());
        }
    }

    /// Visits `value` now or as soon as `key` is traced, so that a chain of ephemerons costs its length and
    /// not the square of it. `key` must not be a cell that is visited as a leaf.
    pub fn visit_once_live(&mut self, key: Gc<Header>, value: Gc<Header>) {
        if self.pass == Pass::List {
            return self.listed.ephemerons.push([key, value]);
        }
        // A collection takes the cells of the other generation to be alive.
        if self.is_marked(key) || key.is_old() != self.is_major() {
            return self.visit(value);
        }
        if !self.is_marked(value) && (value.is_old() || !self.is_major()) {
            let earlier = self.ephemerons.latest.insert(key.address(), self.ephemerons.values.len());
            self.ephemerons.values.push((value, earlier));
            self.work += 4 * WORK_PER_CELL;
        }
    }

    #[inline(always)]
    fn visit_values_of(&mut self, key: Gc<Header>) {
        if !self.ephemerons.latest.is_empty() {
            self.look_up_values_of(key);
        }
    }

    #[cold]
    #[inline(never)]
    fn look_up_values_of(&mut self, key: Gc<Header>) {
        let mut next = self.ephemerons.latest.remove(&key.address());
        while let Some(index) = next {
            let (value, earlier) = self.ephemerons.values[index];
            self.visit(value);
            next = earlier;
        }
    }

    /// Has [`Client::clear_holder`] called on the cell being traced, once this collection knows what has died.
    pub fn hold_weakly(&mut self, clearing: Clearing) {
        let holder = self.current.expect("only a cell can hold a weak reference");
        if self.is_verifying() {
            return;
        }
        if self.pass == Pass::Young && self.holders.young.last() != Some(&holder) {
            self.holders.young.push(holder);
        }
        if self.marks_old_cells() && !holder.has(Header::HOLDS_WEAKLY) {
            holder.change_bits(0, Header::HOLDS_WEAKLY);
            match clearing {
                Clearing::AtOnce => self.holders.at_once.push(holder),
                Clearing::InSteps => self.holders.in_steps.push(holder),
            }
        }
    }

    /// Whether the cell being traced may report only some of its references, and then call [`Tracer::trace_again`].
    pub fn takes_parts(&self) -> bool {
        self.pass == Pass::Major && self.current.is_some()
    }

    /// Has the cell being traced come back when no cell is grey.
    pub fn trace_again(&mut self) {
        self.unfinished_cells.extend(self.current);
    }

    /// Counts the tracing of `bytes` that lie outside the heap.
    #[inline]
    pub fn charge(&mut self, bytes: usize) {
        self.work += bytes;
    }

    /// Says whether the cell being traced runs the barrier of a large cell that has cards. Then it is told of every store.
    #[inline(always)]
    pub fn set_owns_cards(&self, owner: &Header, owns_cards: bool) {
        if owner.owns_cards() != owns_cards && self.pass == Pass::Young {
            let bits = if owns_cards { Header::OWNS_CARDS | Header::NEEDS_BARRIER } else { 0 };
            owner.change_bits(Header::OWNS_CARDS, bits);
        }
    }

    /// Whether visiting `cell` would do nothing, since it is known to survive.
    #[inline(always)]
    pub fn is_marked<T>(&self, cell: Gc<T>) -> bool {
        cell.header().has(self.settled_marks)
    }

    /// Whether this traces the old generation. If so, a cell reports all its references, and not only the recent ones.
    #[inline(always)]
    pub fn is_major(&self) -> bool {
        matches!(self.pass, Pass::Major | Pass::VerifyMajor | Pass::List)
    }

    /// Whether this marks nothing, as stress mode's check of the barriers and a [`crate::Walk`] do.
    #[inline(always)]
    pub fn is_verifying(&self) -> bool {
        matches!(self.pass, Pass::VerifyYoung | Pass::VerifyMajor | Pass::List)
    }

    /// If not, a reference to a cell that was born old need not be reported.
    #[inline(always)]
    pub fn marks_old_cells(&self) -> bool {
        self.settled_marks != Header::OLD
    }

    /// False if a recent cell that asked had the same shape. Neighbours have few, and one visit of it is enough.
    #[inline(always)]
    pub fn is_another_shape(&mut self, cell: &Header) -> bool {
        let place = cell.shape().wrapping_mul(0x9E37_79B9) >> (u32::BITS - RECENT_SHAPES.ilog2());
        std::mem::replace(&mut self.recent_shapes[place as usize], cell.shape().into()) != cell.shape().into()
    }

    #[inline(always)]
    pub(crate) fn trace_cell(&mut self, cell: Gc<Header>, client: &impl Client) {
        self.current = Some(cell);
        client.trace_cell(cell, self);
        self.visit_values_of(cell);
    }

    pub(crate) fn trace_roots(&mut self, client: &impl Client) {
        self.current = None;
        client.trace_roots(self);
    }

    /// The next grey cell of the generation that is being traced, if the visits so far lead to one.
    #[inline(always)]
    fn next_grey<const OLD: bool>(&mut self, queues: &mut Queues, client: &impl Client) -> Option<Gc<Header>> {
        loop {
            let cell = if let Some(edge) = self.edges.pop() {
                self.visits += 1;
                fetch(edge);
                Block::prefetch_bits(edge.address(), OLD);
                queues.fetching.push(edge).filter(|&cell| self.claim::<OLD>(cell))
            } else if let Some(cell) = if OLD { self.grey.pop() } else { self.promoted.pop() } {
                Some(cell)
            } else if let Some(cell) = queues.fetching.pop() {
                self.claim::<OLD>(cell).then_some(cell)
            } else {
                return queues.ready.pop();
            };
            let Some(cell) = cell else { continue };
            if !client.prefetch_parts(cell) {
                return Some(cell);
            }
            if let Some(oldest) = queues.ready.push(cell) {
                return Some(oldest);
            }
        }
    }

    /// Marks a white cell, and says whether it is of the generation that is being traced.
    #[inline(always)]
    fn claim<const OLD: bool>(&mut self, cell: Gc<Header>) -> bool {
        if self.is_marked(cell) {
            return false;
        }
        if cell.is_old() != OLD || cell.is_large() || cell.has(Header::FREED) {
            self.mark_and_push(cell);
            return false;
        }
        if OLD {
            self.marks.mark_old(&cell)
        } else {
            self.marks.promote(&cell)
        }
        self.marked_bytes += cell.small_bytes();
        true
    }

    /// Promotes every young cell that the cells visited so far lead to.
    #[inline(never)]
    pub(crate) fn drain_young(&mut self, client: &impl Client) {
        let mut queues = Queues::default();
        while let Some(cell) = self.next_grey::<false>(&mut queues, client) {
            self.trace_cell(cell, client);
        }
    }

    /// Traces grey cells for about this much work, and says whether none is left.
    pub(crate) fn drain_old(&mut self, work: usize, client: &impl Client) -> bool {
        let (end, mut queues) = (self.work.saturating_add(work), Queues::default());
        // An id may have passed to another shape since the last step.
        self.forget_shapes();
        while self.work < end {
            if let Some(cell) = self.next_grey::<true>(&mut queues, client).or_else(|| self.next_unfinished()) {
                self.work += cell.small_bytes() + WORK_PER_CELL;
                if cell.is_large() && client.contents(cell) == Contents::Words {
                    self.unfinished_words.push((cell, cell.address() + WORD));
                    self.visit_values_of(cell);
                } else {
                    self.trace_cell(cell, client);
                }
            } else if let Some((cell, start)) = self.unfinished_words.pop() {
                self.trace_part(cell, start, client);
            } else {
                return true;
            }
        }
        // A young cell in the queue could be freed before the next step.
        self.flush();
        while let Some(cell) = queues.fetching.pop() {
            self.shade(cell);
        }
        while let Some(cell) = queues.ready.pop() {
            self.grey.push(cell);
        }
        false
    }

    /// Tables come last, when most keys of ephemerons are marked.
    fn next_unfinished(&mut self) -> Option<Gc<Header>> {
        if self.unfinished_words.is_empty() { self.unfinished_cells.pop() } else { None }
    }

    fn trace_part(&mut self, large: Gc<Header>, start: usize, client: &impl Client) {
        let last = large.address() + large.bytes();
        let end = last.min(start + PART_BYTES);
        if end < last {
            self.unfinished_words.push((large, end));
        }
        self.work += end - start;
        client.trace_range(large, start, end, self);
    }

    /// Marks the visited cells without tracing them.
    #[inline(never)]
    pub(crate) fn flush(&mut self) {
        let count = self.edges.len();
        for index in 0..count {
            if let Some(later) = self.edges.get(index + FETCHING_LENGTH) {
                fetch(later);
            }
            if let Some(cell) = self.edges.get(index) {
                self.shade(cell);
            }
        }
        self.visits += count;
        self.edges.clear();
    }

    /// How many references were reported.
    pub(crate) fn visits(&self) -> usize {
        self.visits
    }

    #[inline]
    fn shade(&mut self, cell: Gc<Header>) {
        if !self.is_marked(cell) {
            self.mark_and_push(cell);
        }
    }

    #[inline(never)]
    fn mark_and_push(&mut self, cell: Gc<Header>) {
        let was_old = cell.is_old();
        if self.mark(cell) {
            if was_old { self.grey.push(cell) } else { self.promoted.push(cell) }
        }
    }

    /// Marks a white cell, and says so, if that is this pass's job.
    #[inline(always)]
    fn mark(&mut self, cell: Gc<Header>) -> bool {
        assert!(!cell.has(Header::FREED), "a freed cell is reachable: a root or a write barrier is missing");
        match (self.pass, cell.is_old()) {
            (Pass::Young, false) => self.marks.promote(&cell),
            (Pass::Young | Pass::Major, true) => self.marks.mark_old(&cell),
            (Pass::Major | Pass::VerifyMajor, false) => return false,
            (Pass::VerifyYoung | Pass::VerifyMajor, _) => {
                self.offender = Some(cell);
                return false;
            }
            (Pass::List, _) => {
                self.list(cell);
                return false;
            }
        }
        self.marked_bytes += cell.bytes();
        true
    }

    #[cold]
    #[inline(never)]
    fn list(&mut self, cell: Gc<Header>) {
        self.listed.strong.push(cell);
    }

    /// Has the next object report its shape, whichever came before it.
    pub(crate) fn forget_shapes(&mut self) {
        self.recent_shapes = [NO_SHAPE; RECENT_SHAPES];
    }
}
