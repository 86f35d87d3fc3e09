//! The references of each kind of cell, and what it owns outside the heap.

use surmise_heap::{Gc, Header, Tracer, prefetch};

use crate::function::{ClosureCell, CodeCell};
use crate::memory::storage::{self, trace_words};
use crate::memory::{CellType, Content, ListCell, boxed_content};
use crate::object::{ArrayCell, ObjectCell, TypedArrayCell};
use crate::shape::ShapeCell;
use crate::{Code, Context, JsString, Kind, Marker, Object, Shape, Symbol, Trace, TypedArray, Value, Watchpoint};

#[inline(always)]
pub(super) fn trace(cx: &Context, cell: Gc<Header>, tracer: &mut Tracer) {
    // Most cells are of these kinds, and a few tests are predicted better than a jump through a table.
    let kind = Kind::of(&cell);
    // SAFETY: each branch takes the cell for what its kind says.
    unsafe {
        if kind == Kind::Object || kind == Kind::Array {
            let fields = if kind == Kind::Array { size_of::<ArrayCell>() } else { size_of::<ObjectCell>() };
            trace_object(cx, Object::from_cell(cell), fields, tracer);
        } else if kind == Kind::String {
            trace_string(cx, JsString::from_cell(cell), tracer);
        } else {
            trace_any(cx, cell, tracer);
        }
    }
}

#[inline(never)]
fn trace_any(cx: &Context, cell: Gc<Header>, tracer: &mut Tracer) {
    // SAFETY: each arm takes the cell for what its kind says. Environments, accessors and storage hold only values after
    // their header, storage's bookkeeping word included.
    unsafe {
        match Kind::of(&cell) {
            Kind::BigInt | Kind::Raw => {}
            Kind::String => trace_string(cx, JsString::from_cell(cell), tracer),
            Kind::Symbol => Symbol::from_cell(cell).description().trace(&mut Marker::new(cx, tracer)),
            // A small storage has no barrier to verify but its owner's.
            Kind::Storage if tracer.is_verifying() && !cell.is_large() => {}
            Kind::Storage | Kind::Environment | Kind::Accessor => {
                trace_words(cell.address() + size_of::<Header>(), cell.address() + cell.bytes(), tracer);
            }
            Kind::List => {
                let owns_cards = cell.cast::<ListCell>().items.get().trace_for_owner(tracer);
                tracer.set_owns_cards(&cell, owns_cards);
            }
            Kind::Boxed | Kind::Watchpoint | Kind::Shape | Kind::Code => {
                trace_rust_data(cell, &mut Marker::new(cx, tracer))
            }
            _ => {
                let object = Object::from_cell(cell);
                trace_object(cx, object, trace_fields(cx, object, tracer), tracer);
            }
        }
    }
}

/// An object traces its small storages itself.
#[inline(always)]
pub(super) fn prefetch_parts(cx: &Context, cell: Gc<Header>) -> bool {
    const LINE_BYTES: usize = 64;
    let Some(object) = Value::from_cell(cell).as_object() else { return false };
    let slots = object.0.slots.get();
    if slots.is_none() && object.storage() == cx.empty_storage {
        return false;
    }
    let elements = object.storage().address() - storage::HEADER_BYTES;
    prefetch(elements);
    prefetch(elements + LINE_BYTES);
    if let Some(slots) = slots {
        prefetch(slots.address() - storage::HEADER_BYTES);
    }
    true
}

#[inline(always)]
fn trace_string(cx: &Context, string: JsString, tracer: &mut Tracer) {
    match string.links() {
        None => {}
        Some((right, Some(left))) => {
            tracer.visit(right);
            if let Some(middle) = string.middle() {
                tracer.visit(middle.0);
            }
            tracer.visit(left);
        }
        Some((owner, None)) if tracer.takes_parts() => cx.collector.short_slices.visit_owner(string, owner, tracer),
        Some((owner, None)) => tracer.visit(owner),
    }
}

/// Traces what every object has, and the inline slots.
///
/// # Safety
/// The object has only values from the offset `fields` on.
#[inline(always)]
unsafe fn trace_object(cx: &Context, object: Object, fields: usize, tracer: &mut Tracer) {
    let header = object.0.header();
    if tracer.marks_old_cells() && tracer.is_another_shape(header) {
        tracer.visit(object.shape(cx).0);
    }
    let mut owns_cards = object.0.slots.get().is_some_and(|slots| slots.trace_for_owner(tracer));
    let elements = object.storage();
    if elements != cx.empty_storage {
        // Stress mode checks that the kind is true.
        if object.elements_kind().is_int() && !elements.cell().is_large() && !tracer.is_verifying() {
            tracer.visit_leaf(elements.cell());
        } else {
            owns_cards |= elements.trace_for_owner(tracer);
        }
    }
    tracer.set_owns_cards(header, owns_cards);
    // SAFETY: the caller's promise.
    unsafe { trace_words(object.0.address() + fields, object.0.address() + header.bytes(), tracer) };
}

/// Traces what only this class of object has, and gives the offset from which it has only values.
#[inline(always)]
fn trace_fields(cx: &Context, object: Object, tracer: &mut Tracer) -> usize {
    match object.kind() {
        Kind::Object | Kind::Arguments => size_of::<ObjectCell>(),
        Kind::Array => size_of::<ArrayCell>(),
        // The code and the environment are valid values.
        Kind::Closure => std::mem::offset_of!(ClosureCell, code),
        Kind::TypedArray => {
            object.cast::<TypedArray>().inspect(|array| array.buffer().trace(&mut Marker::new(cx, tracer)));
            size_of::<TypedArrayCell>()
        }
        _ => object.class().map_or(object.0.header().bytes(), |class| {
            // SAFETY: the object is alive, so its content is.
            unsafe { &*(class.content)(object) }.trace(&mut Marker::new(cx, tracer));
            class.size
        }),
    }
}

/// The Rust data inside an instance or a box.
pub(crate) fn content_of(cell: Gc<Header>) -> Option<*mut dyn Content> {
    if Kind::of(&cell) == Kind::Boxed {
        // SAFETY: the kind was checked.
        return Some(unsafe { boxed_content(cell) });
    }
    let object = Value::from_cell(cell).as_object()?;
    object.class().map(|class| (class.content)(object))
}

/// Only this part of a cell can have weak references.
#[inline(never)]
pub(super) fn trace_rust_data(cell: Gc<Header>, marker: &mut Marker) {
    // SAFETY: each arm takes the cell for what its kind says, and the content of a live cell is alive.
    unsafe {
        match Kind::of(&cell) {
            Kind::Watchpoint => Watchpoint::from_cell(cell).trace_fields(marker),
            Kind::Shape => Shape::from_cell(cell).trace_fields(marker),
            Kind::Code => Code::from_cell(cell).trace_fields(marker),
            _ => {
                if let Some(content) = content_of(cell) {
                    (*content).trace(marker);
                }
            }
        }
    }
}

/// # Safety
/// The cell must be dead, and not have been finalized.
pub(super) unsafe fn finalize(cx: &Context, cell: Gc<Header>) {
    // SAFETY: the caller's promise. Each arm takes the cell for what its kind says.
    unsafe {
        match (Kind::of(&cell), content_of(cell)) {
            (Kind::Shape, _) => {
                cx.heap.remove_external(Shape::from_cell(cell).side_bytes());
                cell.cast::<ShapeCell>().as_ptr().drop_in_place();
            }
            (Kind::Code, _) => {
                Code::from_cell(cell).existing_body().inspect(|body| body.release(cx));
                cell.cast::<CodeCell>().as_ptr().drop_in_place();
            }
            (_, Some(content)) => content.drop_in_place(),
            _ => {}
        }
    }
}
