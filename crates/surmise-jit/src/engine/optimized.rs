//! Optimized code, and what the runtime must remember to run it and to leave it.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;

use rustc_hash::FxHashMap;
use surmise_codegen::CallSites;
use surmise_codegen::lir::Origins;
use surmise_collections::sort_by_number;
use surmise_optimizer::Heaps;
use surmise_vm::{
    Body, CallEntry, Code, Context, Environment, Marker, Shape, ShapeId, StackFrame, TenuredVec, Trace, Value,
    Watchpoint,
};

use super::registry::Resident;
use crate::builder::Place;
use crate::function::FunctionData;
use crate::lower::Exits;

/// The half of a compilation that refers to the heap, and so never leaves the runtime's thread.
pub(crate) struct Compilation {
    pub function: Code,
    /// The loop header at which the code is entered, if it is not by a call.
    pub header: Option<u32>,
    pub places: Vec<Place>,
    pub watchpoints: TenuredVec<Watchpoint>,
    /// The objects and environments that the code has built in.
    data: TenuredVec<Value>,
    /// The other cells that it needs, with the code of every place.
    structure: TenuredVec<Value>,
    /// A dictionary's shape may take a new id. The old one, which the code tests for, must not be given out again.
    shape_ids: TenuredVec<ShapeId>,
}

impl Compilation {
    pub fn new(
        cx: &Context,
        function: Code,
        header: Option<u32>,
        places: Vec<Place>,
        mut roots: Vec<Value>,
        watchpoints: Vec<Watchpoint>,
    ) -> Compilation {
        roots.extend(places.iter().map(|place| Value::from(place.code)).chain([function.into()]));
        sort_by_number(&mut roots, |root| root.bits());
        roots.dedup_by_key(|root| root.bits());
        let shape_ids = roots.iter().filter_map(|root| root.cast::<Shape>()).map(Shape::id).collect();
        let (data, structure) =
            roots.into_iter().partition(|root| root.is_object() || root.cast::<Environment>().is_some());
        Compilation {
            function,
            header,
            places,
            watchpoints: TenuredVec::new(cx, watchpoints),
            data: TenuredVec::new(cx, data),
            structure: TenuredVec::new(cx, structure),
            shape_ids: TenuredVec::new(cx, shape_ids),
        }
    }

    /// All that an exit needs, apart from its own constants.
    pub fn trace_structure(&self, marker: &mut Marker) {
        self.watchpoints.trace(marker);
        self.structure.trace(marker);
        self.shape_ids.trace(marker);
    }

    /// Every cell whose death would discard the code.
    pub fn cells(&self) -> Vec<Value> {
        let mut cells = [&self.data.borrow()[..], &self.structure.borrow()].concat();
        cells.extend(self.watchpoints.borrow().iter().map(|&watchpoint| Value::from(watchpoint)));
        cells
    }

    pub fn body(&self) -> &Body {
        self.function.existing_body().expect("a compiled function has run")
    }

    pub fn data(&self) -> &FunctionData {
        FunctionData::of(self.body())
    }

    /// A place, and then the calls that it was inlined through.
    pub fn inlining_chain(&self, place: u32) -> impl Iterator<Item = Place> {
        let at = |place: u32| self.places[place as usize];
        std::iter::successors(Some(at(place)), move |place| place.caller.map(at))
    }
}

// SAFETY: the lists are visited, and include every other handle here.
unsafe impl Trace for Compilation {
    fn trace(&self, marker: &mut Marker) {
        self.trace_structure(marker);
        self.data.trace(marker);
    }
}

pub(crate) struct Optimized {
    /// Counts the runtime's compilations, so that remarks can tell them apart.
    pub number: u32,
    pub compilation: Compilation,
    pub code: surmise_codegen::MachineCode,
    pub call_sites: CallSites,
    pub exits: Exits,
    pub losses: super::deoptimize::Losses,
    /// Empty unless the runtime has an observer.
    pub origins: Origins,
    /// While somebody listens to remarks: the shapes that each bet accepts.
    pub expected_shapes: FxHashMap<u32, Vec<String>>,
    /// What the code counts in, when its guards are being forced to fail.
    pub countdowns: Box<[AtomicU32]>,
    pub is_valid: Cell<bool>,
    /// See [`surmise_optimizer::Report::summary`].
    pub summary: Result<Heaps, String>,
    /// Among the compilation's cells, once a caller has relied on the summary.
    pub summary_watch: Cell<Option<Watchpoint>>,
    /// For code that is entered in mid-loop: the count of its function's calls when it last ran to the loop's end.
    pub finished_in_call: Cell<Option<u32>>,
}

impl Optimized {
    /// Holds for as long as every call of the function runs this code to its end.
    pub fn watch_summary(&self, cx: &Context) -> Watchpoint {
        self.summary_watch.get().unwrap_or_else(|| {
            let watchpoint = Watchpoint::new(cx);
            self.compilation.structure.push(cx, watchpoint.into());
            self.summary_watch.set(Some(watchpoint));
            watchpoint
        })
    }

    pub fn break_summary(&self, cx: &Context) {
        self.summary_watch.take().inspect(|watchpoint| watchpoint.fire(cx));
    }

    pub fn entry(&self) -> CallEntry {
        // SAFETY: lowered code follows the calling convention from its first byte.
        unsafe { std::mem::transmute::<*const u8, CallEntry>(self.code.as_ptr()) }
    }
}

impl Resident for Optimized {
    fn code(&self) -> &surmise_codegen::MachineCode {
        &self.code
    }

    fn call_sites(&self) -> &CallSites {
        &self.call_sites
    }

    fn function(&self) -> Code {
        self.compilation.function
    }

    fn frames_at(&self, offset: u32) -> Vec<StackFrame> {
        let Some(origin) = self.origins.at(offset) else {
            return StackFrame::of_any_code(self.compilation.function, self.compilation.header.unwrap_or(0), 0, true)
                .into_iter()
                .collect();
        };
        self.compilation
            .inlining_chain(origin)
            .filter_map(|place| StackFrame::of_any_code(place.code, place.index, 0, true))
            .collect()
    }

    fn watchpoints(&self) -> Vec<Watchpoint> {
        self.compilation.watchpoints.borrow().clone()
    }

    fn table_bytes(&self) -> usize {
        const BYTES_PER_EXIT: usize = 128;
        let compilation = size_of_val(&*self.compilation.places) + size_of_val(&**self.compilation.structure.borrow());
        compilation + size_of_val(&*self.countdowns) + self.exits.infos().len() * BYTES_PER_EXIT
    }
}
