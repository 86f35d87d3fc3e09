//! Reads a function's inline caches into plain data.

use std::collections::HashMap;
use std::sync::Arc;

use surmise_explain::{ArrayLoad, PropertyAccess, Recording, Shape};
use surmise_remarks::Position;
use surmise_vm::bytecode::Instr;
use surmise_vm::cache::{PropertySite, Seen};
use surmise_vm::{self as vm, Body, Kind, ShapeFlags, ShapeId, Value};

use super::recorder::Log;

/// How many instructions after a load are searched for the use of its result.
const REACH: usize = 8;

pub(super) struct Caches<'a> {
    vm: &'a vm::Context,
    log: &'a Log,
    shapes: HashMap<ShapeId, Arc<Shape>>,
}

impl<'a> Caches<'a> {
    pub fn new(vm: &'a vm::Context, log: &'a Log) -> Caches<'a> {
        Caches { vm, log, shapes: HashMap::new() }
    }

    pub fn read(&mut self, body: &Body, recording: &mut Recording) {
        for (index, instr) in body.bytecode.instrs.iter().enumerate() {
            let position = || body.code.position(body.bytecode.positions[index]);
            match *instr {
                Instr::GetProperty { site, .. } | Instr::SetProperty { site, .. } => {
                    let site = &body.property_sites[site.index()];
                    if site.is_megamorphic() {
                        recording.megamorphic_accesses.push(self.access(site, position()));
                    }
                }
                Instr::GetElement { site, .. } => {
                    let is_array = |id: &ShapeId| self.vm.shape(*id).is_some_and(|shape| shape.kind() == Kind::Array);
                    let arrays = body.element_sites[site.index()].receiver_shapes().filter(is_array);
                    let kinds: Vec<_> = arrays.map(|id| id.elements().name()).collect();
                    if !kinds.is_empty() {
                        let feeds_doubles = feeds_doubles(body, index);
                        recording.array_loads.push(ArrayLoad { position: position(), kinds, feeds_doubles });
                    }
                }
                _ => {}
            }
        }
    }

    fn access(&mut self, site: &PropertySite, position: Position) -> PropertyAccess {
        let shapes = site.entries().filter_map(|entry| self.shape(entry.shape)).collect();
        PropertyAccess { position, key: site.key.display(self.vm), shapes }
    }

    fn origin(&self, shape: vm::Shape) -> Option<Position> {
        let (function, offset) = (*self.log.shape_origins.get(&Value::from(shape).bits())?)?;
        Some(self.log.codes[function].position(offset))
    }

    fn shape(&mut self, id: ShapeId) -> Option<Arc<Shape>> {
        if let Some(known) = self.shapes.get(&id) {
            return Some(known.clone());
        }
        let shape = self.vm.shape(id)?;
        // The ancestor that added each slot is the oldest one to have it.
        let ancestors = std::iter::successors(Some(shape), |shape| shape.parent());
        let adders: HashMap<_, _> = ancestors.map(|ancestor| (ancestor.slot_count(), ancestor)).collect();
        let property = |entry: &vm::Entry| {
            (entry.key.display(self.vm), adders.get(&(entry.slot + 1)).and_then(|&adder| self.origin(adder)))
        };
        let is_dictionary = shape.is_unique() && !shape.has(ShapeFlags::PROTOTYPE) && shape.kind() == Kind::Object;
        let described = Arc::new(Shape {
            description: shape.describe(self.vm),
            prototype: shape.prototype().map_or(0, |prototype| Value::from(prototype).bits()),
            prototype_origin: shape.prototype().and_then(|prototype| self.origin(prototype.shape(self.vm))),
            dictionary_origin: self.origin(shape).filter(|_| is_dictionary),
            properties: shape.entries().iter().map(property).collect(),
        });
        self.shapes.insert(id, described.clone());
        Some(described)
    }
}

/// Whether the result of the instruction at `index` soon goes to one that has seen doubles.
fn feeds_doubles(body: &Body, index: usize) -> bool {
    let result = body.bytecode.instrs[index].def();
    body.bytecode.instrs.iter().zip(&body.seen).skip(index + 1).take(REACH).any(|(instr, seen)| {
        let mut is_user = false;
        instr.for_each_use(|register| is_user |= Some(register) == result);
        is_user && seen.get().contains(Seen::DOUBLE)
    })
}
