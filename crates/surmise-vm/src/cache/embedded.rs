//! What baseline code has built in from its function's caches, which may since have dropped it.
//!
//! That code is never discarded, and yet must not keep objects alive. It need not: it uses what it has built in only for
//! an object of the right shape, and while the watchpoint holds, and then the object leads to all of it. So it is enough
//! that the watchpoints stay readable, and that no other shape takes the id of one that has died.

use surmise_heap::Clearing;

use super::CacheEntry;
use crate::{Context, Marker, ShapeId, TenuredVec, Trace, Watchpoint};

#[derive(Default)]
pub struct Embedded {
    shapes: TenuredVec<ShapeId>,
    watchpoints: TenuredVec<Watchpoint>,
}

impl Embedded {
    pub fn add_shape(&self, cx: &Context, shape: ShapeId) {
        if shape.is_object() && !self.shapes.borrow().last_chunk::<4>().is_some_and(|latest| latest.contains(&shape)) {
            self.shapes.push(cx, shape);
        }
    }

    /// The next shape of a transition lives as long as the prototype that it shares with the first.
    pub fn add_entry(&self, cx: &Context, entry: CacheEntry) {
        self.add_shape(cx, entry.shape);
        self.add_shape(cx, entry.next_shape);
        if entry.watch != cx.always {
            self.watchpoints.push(cx, entry.watch);
        }
    }
}

// SAFETY: the watchpoints are visited. An id is only compared once its shape has died, and is claimed in each collection.
unsafe impl Trace for Embedded {
    fn trace(&self, marker: &mut Marker) {
        let shapes = &marker.context().shapes;
        self.watchpoints.trace(marker);
        for &id in self.shapes.borrow().iter() {
            let is_retired = shapes.get(id).is_none();
            if marker.survivors().is_some() {
                if is_retired || marker.has_dead(&id) {
                    shapes.claim(id);
                }
            } else if let Some(tracer) = marker.tracer().filter(|tracer| is_retired && tracer.is_major()) {
                tracer.hold_weakly(Clearing::AtOnce);
            } else {
                marker.weakly(&id);
            }
        }
    }
}
