//! What the JIT keeps about each function, inside its body.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use surmise_vm::{Body, Marker, Trace};

use crate::baseline::BaselineCode;
use crate::engine::{Age, Heat, Optimized, Replay};
use crate::speculation::History;

#[derive(Default)]
pub struct FunctionData {
    pub history: History,
    pub(crate) heat: Heat,
    pub(crate) age: Age,
    /// `None` inside if compiling it has failed.
    pub(crate) baseline: RefCell<Option<Option<Rc<BaselineCode>>>>,
    /// Its valid optimized code: at most one for calls, and one for each loop header.
    pub(crate) optimized: RefCell<Vec<Rc<Optimized>>>,
    /// While the runtime has an observer: the latest compilation that was installed.
    pub replay: RefCell<Option<Arc<Replay>>>,
}

impl FunctionData {
    pub fn of(body: &Body) -> &FunctionData {
        body.jit_data()
    }

    pub fn is_being_optimized(&self) -> bool {
        self.heat.is_compiling.get()
    }

    /// Whether the optimizer has tried and failed, as it does on a function that is too large.
    pub fn was_refused(&self) -> bool {
        self.heat.has_failed.iter().any(|has_failed| has_failed.get())
    }

    pub(crate) fn baseline(&self) -> Option<Rc<BaselineCode>> {
        self.baseline.borrow().clone()?
    }

    /// The code that is entered at this loop header, or with `None` by a call.
    pub(crate) fn optimized_at(&self, header: Option<u32>) -> Option<Rc<Optimized>> {
        self.optimized.borrow().iter().find(|code| code.compilation.header == header).cloned()
    }
}

// SAFETY: only compilations hold handles, and only this runtime shares the code. The engine discards code that refers to
// a dead cell as soon as marking ends.
unsafe impl Trace for FunctionData {
    fn trace(&self, marker: &mut Marker) {
        if marker.survivors().is_none() {
            self.optimized.borrow().iter().for_each(|code| marker.weakly(&code.compilation));
        }
    }
}
