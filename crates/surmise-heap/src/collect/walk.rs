//! Reading the graph of cells without collecting, for profilers.

use crate::cell::{Gc, Header};
use crate::client::Client;
use crate::heap::{Heap, Pause};
use crate::tracer::{Pass, References, Tracer};

/// Lists references as a major collection would find them. No collection runs while it exists.
pub struct Walk<'a, C> {
    heap: &'a Heap,
    client: &'a C,
    tracer: Tracer,
    _pause: Pause<'a>,
}

impl Heap {
    /// Only where a collection could run, or in a call of the client from one.
    pub fn walk<'a, C: Client>(&'a self, client: &'a C) -> Walk<'a, C> {
        Walk { heap: self, client, tracer: Tracer::new(Pass::List, self.marks(), 0), _pause: self.pause() }
    }
}

impl<C: Client> Walk<'_, C> {
    fn list(&mut self, trace: impl FnOnce(&mut Tracer, &C)) -> &References {
        self.tracer.listed.strong.clear();
        self.tracer.listed.ephemerons.clear();
        self.tracer.forget_shapes();
        trace(&mut self.tracer, self.client);
        self.tracer.flush();
        &self.tracer.listed
    }

    pub fn roots(&mut self) -> &References {
        self.list(|tracer, client| tracer.trace_roots(client))
    }

    /// The old cells that the stacks refer to. Just after a collection there are no others.
    pub fn stack_roots(&self) -> Vec<Gc<Header>> {
        if !self.heap.can_scan_stack() {
            return Vec::new();
        }
        let mut cells = self.heap.with_stack_mark(|| self.heap.old_cells_on_stacks(self.client));
        cells.retain(|cell| !self.heap.is_dead(cell));
        cells
    }

    pub fn references(&mut self, cell: Gc<Header>) -> &References {
        self.list(|tracer, client| tracer.trace_cell(cell, client))
    }
}
