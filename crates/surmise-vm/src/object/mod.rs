//! Objects.
//!
//! ```text
//! +0       +8      +16        +24
//! header   slots   elements   the fields of its class, then inline slots
//! ```
//!
//! [`internal`] has the specification's internal methods, and [`operations`] the abstract operations on
//! top of them. [`slots`] and [`elements`] store named and indexed properties.

mod arguments;
mod array;
mod buffer;
mod bytes;
mod constant_array;
mod copy;
mod data_view;
mod descriptor;
mod elements;
mod enumerator;
mod generator;
mod instance;
mod internal;
mod operations;
mod refusal;
mod slots;
mod sparse;
mod typed_array;
mod waiters;
mod wrapper;

use std::cell::Cell;

use surmise_heap::{Gc, Header};

pub use arguments::Arguments;
pub use array::{Array, ArrayCell};
pub use buffer::ArrayBuffer;
pub use bytes::SharedBytes;
pub use copy::Copying;
pub use data_view::DataView;
pub use descriptor::{Accessor, AccessorCell, Attributes, Descriptor, Property};
pub use elements::{DOUBLE_HOLE, Dense, ElementsKind, FIRST_CAPACITY, ReadOnly};
pub use enumerator::Enumerator;
pub use generator::Generator;
pub use instance::{Class, Instance, InstanceCell, NativeData};
pub use internal::Exotic;
pub(crate) use slots::FIRST_CAPACITY as FIRST_SLOTS_CAPACITY;
pub use slots::needs_more_slots;
pub use typed_array::{ElementType, TypedArray, TypedArrayCell, f16_from_f64, f16_to_f64};
pub use waiters::{Waiter, WaiterInbox, WaiterQueue};
pub use wrapper::{StringWrapper, Wrapper};

use crate::memory::cell_handle;
use crate::memory::storage::Storage;
use crate::{Context, Kind, Layout, Shape, ShapeFlags, ShapeId, Value};

#[repr(C)]
pub struct ObjectCell {
    header: Header,
    pub(crate) slots: Cell<Option<Storage>>,
    pub(crate) elements: Cell<Storage>,
}

cell_handle! {
    pub Object(ObjectCell): Kind::Object
        | Kind::Array
        | Kind::Arguments
        | Kind::TypedArray
        | Kind::Instance
        | Kind::CallableInstance
        | Kind::Closure
}

/// Makes a handle to some class of object usable as an [`Object`].
macro_rules! object_handle {
    ($name:ident) => {
        impl std::ops::Deref for $name {
            type Target = $crate::Object;

            #[inline(always)]
            fn deref(&self) -> &$crate::Object {
                // SAFETY: both are transparent pointers, and this cell starts with an object cell.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }
    };
}
pub(crate) use object_handle;

/// Allocates an object of type `T` with `shape`, which must have no out-of-line slots. The first inline
/// slots get `values`, and the rest undefined. `build` must not allocate.
#[inline(always)]
pub(crate) fn allocate<T>(cx: &Context, shape: Shape, values: &[Value], build: impl FnOnce(ObjectCell) -> T) -> Gc<T> {
    let capacity = shape.inline_capacity();
    debug_assert!(size_of::<T>() == shape.inline_start());
    let cell = cx.allocate(shape.kind(), shape.id(), capacity * 8, |header| {
        // Nothing else may refer to the shape during the allocation.
        crate::keep_alive(shape);
        build(ObjectCell { header, slots: Cell::new(None), elements: Cell::new(cx.empty_storage) })
    });
    for index in 0..capacity {
        let value = values.get(index).copied().unwrap_or(Value::UNDEFINED);
        // SAFETY: the cell was allocated with `capacity` words after the `T`. The write is volatile only to keep
        // a loop of a few words from becoming a call.
        unsafe { cell.as_ptr().add(1).cast::<Value>().add(index).write_volatile(value) };
    }
    cell
}

impl Object {
    /// `{}`
    pub fn new(cx: &Context) -> Object {
        Object::from_values(cx, cx.realm().plain_shape(cx, 0), &[])
    }

    pub fn with_prototype(cx: &Context, prototype: Option<Object>) -> Object {
        let layout = if prototype.is_some() { Layout::CONSTRUCTED } else { Layout::plain(4) };
        let root = Shape::root(cx, prototype, layout);
        root.count_trial_object();
        Object::from_values(cx, root, &[])
    }

    /// A plain object with one value for each property of `shape`, all of which must be inline.
    #[inline]
    pub fn from_values(cx: &Context, shape: Shape, values: &[Value]) -> Object {
        assert!(shape.kind() == Kind::Object && values.len() <= shape.inline_capacity());
        debug_assert_eq!(values.len(), shape.slot_count() as usize);
        Object(allocate(cx, shape, values, |object| object))
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        Kind::of(&self.0.header)
    }

    #[inline(always)]
    pub fn shape_id(self) -> ShapeId {
        ShapeId(self.0.header.shape())
    }

    #[inline(always)]
    pub fn shape(self, cx: &Context) -> Shape {
        // SAFETY: the id is this live object's.
        unsafe { cx.shapes.of_object(self.shape_id()) }
    }

    #[inline(always)]
    pub(crate) fn set_shape_id(self, cx: &Context, id: ShapeId) {
        self.0.header.set_shape(id.0);
        cx.heap.write_barrier(&self.0.header);
    }

    #[inline]
    pub fn value(self) -> Value {
        self.into()
    }

    /// The object as [`Array`], [`TypedArray`], [`crate::Closure`] or [`Arguments`].
    #[inline(always)]
    pub fn cast<T: crate::memory::CellType>(self) -> Option<T> {
        // SAFETY: the kind says that the cell has `T`'s layout.
        T::has_kind(self.kind()).then(|| unsafe { T::from_cell(self.0.erase()) })
    }

    #[inline]
    pub fn is_callable(self) -> bool {
        self.kind().is_callable()
    }

    pub fn is_constructor(self, cx: &Context) -> bool {
        self.shape(cx).has(ShapeFlags::CONSTRUCTOR)
    }
}
