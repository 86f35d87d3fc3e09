//! Moves repeated work to a place that runs once: out of a loop, or out of many branches to the function's entry.
//!
//! A hoisted guard exits through the state of an anchor, which stands at the loop's header or at the entry. It may fail
//! where the code would never have reached it, so it is flagged, and the engine then builds that place without an anchor.

mod branches;
mod loops;
mod motion;

use crate::ir::Graph;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("hoisting", run);

fn run(graph: &mut Graph, cx: &mut PassContext) {
    loops::hoist(graph, cx);
    branches::hoist(graph, cx);
}
