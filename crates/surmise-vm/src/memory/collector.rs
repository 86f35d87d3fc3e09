//! The VM as the collector's client: roots, the references of each kind of cell, and finalizers.

use std::cell::RefCell;

use surmise_heap::{Client, Collection, Gc, Header};

use super::list::ListCell;
use super::storage::trace_words;
use super::{CellType, Content, boxed};
use crate::function::{ClosureCell, CodeCell};
use crate::object::{ArrayCell, ObjectCell, TypedArrayCell};
use crate::shape::ShapeCell;
use crate::{Code, Context, JsString, Kind, Marker, Object, Shape, Symbol, Termination, Trace, TypedArray, Value};

/// The instances and boxes whose content has weak references. The list itself is weak.
#[derive(Default)]
pub(crate) struct WeakHolders(RefCell<Vec<Gc<Header>>>);

impl Context {
    /// Has the collector call [`Trace::trace_ephemerons`] and [`Trace::sweep_weak`] on an instance or a
    /// box, in every collection that it survives.
    pub fn register_weak(&self, holder: impl Into<Value>) {
        self.weak_holders.0.borrow_mut().extend(holder.into().as_cell());
    }
}

/// The Rust data inside an instance or a box.
fn content_of(cell: Gc<Header>) -> Option<*mut dyn Content> {
    if Kind::of(&cell) == Kind::Boxed {
        // SAFETY: the kind was checked.
        return Some(unsafe { boxed::content(cell) });
    }
    let object = Value::from_cell(cell).as_object()?;
    object.class().map(|class| (class.content)(object))
}

impl Context {
    /// Whether the verifier of barriers must pass the cell over: it tenures what it refers to, or its owner speaks for it.
    #[cold]
    fn has_no_barrier(&self, cell: Gc<Header>) -> bool {
        match Kind::of(&cell) {
            Kind::Shape | Kind::Code | Kind::Storage => true,
            _ => self.realms.borrow().iter().any(|&realm| Value::from(realm) == Value::from_cell(cell)),
        }
    }

    #[inline(always)]
    fn trace_object(&self, object: Object, marker: &mut Marker) {
        let header = object.0.header();
        if marker.is_full() {
            object.shape(self).trace(marker);
        }
        let rescan = self.is_collecting.get() && !marker.is_full();
        object.0.slots.get().inspect(|slots| slots.trace_for_owner(marker, rescan));
        if object.storage() != self.empty_storage {
            object.storage().trace_for_owner(marker, rescan);
        }
        let fields = match object.kind() {
            Kind::Object | Kind::Arguments => size_of::<ObjectCell>(),
            Kind::Array => size_of::<ArrayCell>(),
            // The code and the environment are valid values.
            Kind::Closure => std::mem::offset_of!(ClosureCell, code),
            Kind::TypedArray => {
                object.cast::<TypedArray>().inspect(|array| array.buffer().trace(marker));
                size_of::<TypedArrayCell>()
            }
            _ => object.class().map_or(header.bytes(), |class| {
                // SAFETY: the object is alive, so its content is.
                unsafe { &*(class.content)(object) }.trace(marker);
                class.size
            }),
        };
        // SAFETY: what follows an object's fields is inline slots, which always hold values.
        unsafe { trace_words(object.0.address() + fields, object.0.address() + header.bytes(), marker) };
    }
}

impl Client for Context {
    fn conservative_ranges(&self, visit: &mut dyn FnMut(&[usize])) {
        visit(self.stack.used_words());
    }

    fn trace_roots(&self, marker: &mut Marker) {
        self.trace_own_roots(marker);
        marker.visit_leaf(self.empty_storage.cell());
        self.atoms.trace(marker);
        self.shapes.trace(marker);
        self.tenuring.borrow().iter().for_each(|&cell| marker.visit(cell));
        self.jit().inspect(|jit| jit.trace_roots(self, marker));
    }

    #[inline(always)]
    fn trace_cell(&self, cell: Gc<Header>, marker: &mut Marker) {
        if !self.is_collecting.get() && self.has_no_barrier(cell) {
            return;
        }
        // SAFETY: each arm takes the cell for what its kind says. Environments, accessors and storage hold
        // only values after their header, storage's bookkeeping word included.
        unsafe {
            match Kind::of(&cell) {
                Kind::BigInt | Kind::Raw => {}
                Kind::Watchpoint => crate::Watchpoint::from_cell(cell).trace_fields(marker),
                Kind::String => JsString::from_cell(cell).trace_links(marker),
                Kind::Symbol => Symbol::from_cell(cell).description().trace(marker),
                Kind::Storage | Kind::Environment | Kind::Accessor => {
                    trace_words(cell.address() + size_of::<Header>(), cell.address() + cell.bytes(), marker);
                }
                Kind::List => {
                    cell.cast::<ListCell>()
                        .items
                        .get()
                        .trace_for_owner(marker, self.is_collecting.get() && !marker.is_full());
                }
                Kind::Boxed => (*boxed::content(cell)).trace(marker),
                Kind::Shape => Shape::from_cell(cell).trace_fields(marker),
                Kind::Code => Code::from_cell(cell).trace_fields(self, marker),
                _ => self.trace_object(Object::from_cell(cell), marker),
            }
        }
    }

    fn trace_range(&self, large: Gc<Header>, start: usize, end: usize, marker: &mut Marker) {
        if Kind::of(&large) == Kind::Storage {
            // SAFETY: the range is within the body of a storage of values.
            unsafe { trace_words(start, end, marker) };
        }
    }

    fn trace_ephemerons(&self, marker: &mut Marker) {
        for &holder in self.weak_holders.0.borrow().iter() {
            if let Some(content) = content_of(holder).filter(|_| marker.is_live(holder)) {
                // SAFETY: the holder is alive, so its content is.
                unsafe { &*content }.trace_ephemerons(marker);
            }
        }
    }

    fn sweep_weak(&self, marker: &Marker) {
        let mut holders = self.weak_holders.0.borrow_mut();
        holders.retain(|&holder| marker.is_live(holder));
        // SAFETY: the holders that are left are alive.
        holders
            .iter()
            .filter_map(|&holder| content_of(holder))
            .for_each(|content| unsafe { &*content }.sweep_weak(self, marker));
        self.atoms.sweep(self, marker);
        self.number_strings.clear();
        self.tenuring.borrow_mut().clear();
        if marker.is_full() {
            self.shared_cache.clear();
            self.shapes.sweep(marker);
        }
    }

    fn finalize(&self, cell: Gc<Header>) {
        // SAFETY: the cell is dead and is finalized once. Each arm takes it for what its kind says.
        unsafe {
            match (Kind::of(&cell), content_of(cell)) {
                (Kind::Shape, _) => {
                    self.heap.remove_external(Shape::from_cell(cell).side_bytes());
                    cell.cast::<ShapeCell>().as_ptr().drop_in_place();
                }
                (Kind::Code, _) => {
                    Code::from_cell(cell).existing_body().inspect(|body| body.release(self));
                    cell.cast::<CodeCell>().as_ptr().drop_in_place();
                }
                (_, Some(content)) => {
                    (*content).finalize(self);
                    content.drop_in_place();
                }
                _ => {}
            }
        }
    }

    fn limit_exceeded(&self) {
        self.terminate(Termination::HeapLimit);
    }

    fn collection_started(&self, _: Collection) {
        self.is_collecting.set(true);
    }

    fn collection_ended(&self) {
        self.is_collecting.set(false);
    }
}
