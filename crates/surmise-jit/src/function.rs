//! What the JIT keeps about each function, inside its body.

use surmise_vm::{Body, Marker, Trace};

use crate::speculation::History;

#[derive(Default)]
pub struct FunctionData {
    pub history: History,
}

impl FunctionData {
    pub fn of(body: &Body) -> &FunctionData {
        body.jit_data()
    }
}

impl Trace for FunctionData {
    fn trace(&self, _: &mut Marker) {}
}
