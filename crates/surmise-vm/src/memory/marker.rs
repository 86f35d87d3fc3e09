//! What [`Trace::trace`] reports references to.
//!
//! Tracing is the one walk that knows every field. So the collector uses it for all that it asks of Rust data: to mark,
//! to tenure, to find dead references and to clear weak ones.

use std::cell::Cell;
use std::ops::Range;

use surmise_heap::{Clearing, Gc, Header, Survivors, Tracer};

use super::CellType;
use crate::{Context, Kind, Shape, ShapeId, Trace, Value};

/// A major collection goes through so many items of a table at a time.
const PART_LENGTH: usize = 4096;
/// What an item of such a table costs, in bytes traced.
const WORK_PER_ITEM: usize = 48;

pub struct Marker<'a> {
    cx: &'a Context,
    mode: Mode<'a>,
}

enum Mode<'a> {
    Strong(&'a mut Tracer),
    /// See [`Marker::weakly`].
    Weak(&'a mut Tracer),
    Tenure,
    /// Nothing is visited, and weak containers drop what has died.
    Clear {
        survivors: Survivors,
        work: usize,
        has_more: bool,
    },
    /// Notes whether something visited has died.
    Probe {
        survivors: Survivors,
        found_dead: bool,
    },
}

impl<'a> Marker<'a> {
    #[inline(always)]
    pub(crate) fn new(cx: &'a Context, tracer: &'a mut Tracer) -> Marker<'a> {
        Marker { cx, mode: Mode::Strong(tracer) }
    }

    /// Has `trace` clear weak references. The result is the work done, and whether some is left.
    pub(crate) fn clear(cx: &'a Context, survivors: Survivors, trace: impl FnOnce(&mut Marker)) -> (usize, bool) {
        let mut marker = Marker { cx, mode: Mode::Clear { survivors, work: 0, has_more: false } };
        trace(&mut marker);
        if let Mode::Clear { work, has_more, .. } = marker.mode { (work, has_more) } else { (0, false) }
    }

    /// The runtime. Nothing may allocate in it, or run a script.
    #[inline(always)]
    pub fn context(&self) -> &'a Context {
        self.cx
    }

    #[inline(always)]
    pub(crate) fn tracer(&mut self) -> Option<&mut Tracer> {
        match &mut self.mode {
            Mode::Strong(tracer) | Mode::Weak(tracer) => Some(tracer),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn visit<T>(&mut self, cell: Gc<T>) {
        match &mut self.mode {
            Mode::Strong(tracer) => tracer.visit(cell),
            _ => self.visit_otherwise(cell.erase()),
        }
    }

    #[inline(never)]
    fn visit_otherwise(&mut self, cell: Gc<Header>) {
        match &mut self.mode {
            Mode::Strong(tracer) => tracer.visit(cell),
            Mode::Weak(tracer) => visit_weakly(tracer, cell),
            Mode::Tenure => self.cx.heap.tenure(&cell),
            Mode::Clear { .. } => {}
            Mode::Probe { survivors, found_dead } => *found_dead |= !survivors.contains(cell),
        }
    }

    #[inline(always)]
    pub(crate) fn visit_shape_id(&mut self, id: ShapeId) {
        // Shapes are born old.
        if self.tracer().is_none_or(|tracer| tracer.marks_old_cells())
            && let Some(shape) = self.cx.shapes.get(id)
        {
            self.visit(shape.0);
        }
    }

    /// Traces feedback, which describes what a program did and must not keep that alive: objects, environments and code
    /// may die. The cell being traced is then cleared before the program goes on.
    ///
    /// A young collection keeps everything, which is old anyway, since it was tenured.
    #[inline]
    pub fn weakly(&mut self, feedback: &(impl Trace + ?Sized)) {
        match &mut self.mode {
            Mode::Strong(tracer) if tracer.is_major() => {
                feedback.trace(&mut Marker { cx: self.cx, mode: Mode::Weak(tracer) })
            }
            _ => feedback.trace(self),
        }
    }

    /// Whether the old generation is being marked. Otherwise, what was tenured need not be visited.
    #[inline]
    pub fn is_major(&self) -> bool {
        matches!(&self.mode, Mode::Strong(tracer) | Mode::Weak(tracer) if tracer.is_major())
    }

    /// While weak references are being cleared, the verdict.
    #[inline]
    pub fn survivors(&self) -> Option<Survivors> {
        if let Mode::Clear { survivors, .. } = self.mode { Some(survivors) } else { None }
    }

    /// While weak references are being cleared, whether `data` refers to something that has died.
    pub fn has_dead(&self, data: &(impl Trace + ?Sized)) -> bool {
        self.survivors().is_some_and(|survivors| self.cx.has_dead(survivors, data))
    }

    /// Has the cell being traced cleared, at some time after this collection's marking. Until then it may hold what
    /// [`Value::is_dead`].
    pub fn hold_weakly(&mut self) {
        if let Some(tracer) = self.tracer() {
            tracer.hold_weakly(Clearing::InSteps);
        }
    }

    /// Keeps `value` alive if `key` is.
    pub fn visit_ephemeron(&mut self, key: Value, value: Value) {
        if let (Some(tracer), Some(key), Some(value)) = (self.tracer(), key.as_cell(), value.as_cell()) {
            tracer.visit_once_live(key, value);
        }
    }
}

fn visit_weakly(tracer: &mut Tracer, cell: Gc<Header>) {
    if tracer.is_marked(cell) {
        return;
    }
    match Kind::of(&cell) {
        Kind::Shape => {
            // SAFETY: the kind was checked.
            let shape = unsafe { Shape::from_cell(cell) };
            // New objects can come to have a shared shape for as long as its prototype lives.
            match shape.prototype() {
                _ if shape.is_unique() => {}
                Some(prototype) => tracer.visit_once_live(prototype.0.erase(), cell),
                None => tracer.visit(cell),
            }
        }
        Kind::Environment | Kind::Code => {}
        kind if kind.is_object() => {}
        _ => return tracer.visit(cell),
    }
    tracer.hold_weakly(Clearing::AtOnce);
}

impl Context {
    /// The barrier of the types in [`super::tenured`].
    #[inline]
    pub(crate) fn tenure(&self, data: &(impl Trace + ?Sized)) {
        data.trace(&mut Marker { cx: self, mode: Mode::Tenure });
    }

    /// Whether `data` refers to something that is not among the survivors.
    pub fn has_dead(&self, survivors: Survivors, data: &(impl Trace + ?Sized)) -> bool {
        let mut marker = Marker { cx: self, mode: Mode::Probe { survivors, found_dead: false } };
        data.trace(&mut marker);
        matches!(marker.mode, Mode::Probe { found_dead: true, .. })
    }
}

/// How far a major collection has come in a large table outside the heap, which it traces or clears a part at a time.
///
/// What the table gains meanwhile needs a barrier of its own.
#[derive(Default)]
pub struct Progress(Cell<usize>);

impl Progress {
    /// The positions, among `0..length`, to go through now.
    pub fn next_part(&self, marker: &mut Marker, length: usize) -> Range<usize> {
        let mut part = 0..0;
        self.advance(marker, |start, count| {
            part = start.min(length)..length.min(start.saturating_add(count));
            (part.len(), (part.end < length).then_some(part.end))
        });
        part
    }

    /// Has `visit` go through at most so many items from some position on. It gives their number, and the position of
    /// the next if there is one.
    pub fn advance(&self, marker: &mut Marker, visit: impl FnOnce(usize, usize) -> (usize, Option<usize>)) {
        let takes_parts =
            marker.survivors().is_some_and(Survivors::is_major) || marker.tracer().is_some_and(|it| it.takes_parts());
        if !takes_parts {
            visit(0, usize::MAX);
            return;
        }
        let (count, next) = visit(self.0.get(), PART_LENGTH);
        self.0.set(next.unwrap_or(0));
        if let Mode::Clear { work, has_more, .. } = &mut marker.mode {
            *work += count * WORK_PER_ITEM;
            *has_more |= next.is_some();
        } else if let Some(tracer) = marker.tracer() {
            tracer.charge(count * WORK_PER_ITEM);
            if next.is_some() {
                tracer.trace_again();
            }
        }
    }

    /// For when the table's items have moved.
    pub fn restart(&self) {
        self.0.set(0);
    }
}
