//! Objects with Rust data inside: the internal slots of maps, dates, promises, proxies and the rest.

use std::any::TypeId;

use surmise_heap::{Gc, Header};

use super::ObjectCell;
use crate::function::CallEntry;
use crate::memory::{Owner, Word};
use crate::{
    Context, ElementsKind, Exotic, Family, JsResult, Kind, Layout, Location, Marker, Object, Restore, Shape,
    ShapeFlags, Trace, Value,
};

/// The internal slots of a class of objects. Fields that change are `Cell`s if they hold no reference,
/// and [`crate::GcCell`]s or [`crate::GcRefCell`]s if they do. A type with drop glue costs a finalizer.
pub trait NativeData: Trace + Restore + Sized + 'static {
    /// What messages call such an object.
    const NAME: &'static str;
    const EXOTIC: Option<&'static dyn Exotic> = None;
    /// Runs calls of, and `new` on, instances made by [`Instance::new_callable`].
    const CALL: Option<CallEntry> = None;
    const INLINE_SLOTS: u8 = 0;
    /// What tells optimized code, by the shape alone, that it may read this type's fields.
    const FLAGS: ShapeFlags = ShapeFlags::empty();
}

/// The table that an instance points to. Its entry is where every callable object keeps one.
#[repr(C)]
pub struct Class {
    pub(crate) size: usize,
    pub(crate) entry: Option<CallEntry>,
    id: TypeId,
    pub name: &'static str,
    pub(crate) exotic: Option<&'static dyn Exotic>,
    pub(crate) content: fn(Object) -> *mut dyn crate::memory::Content,
}

#[repr(C)]
pub struct InstanceCell<T> {
    object: ObjectCell,
    pub(crate) class: &'static Class,
    pub(crate) data: T,
}

/// An object that holds a `T`, to which it derefs.
#[repr(transparent)]
pub struct Instance<T> {
    cell: Gc<InstanceCell<T>>,
}

impl<T: NativeData> Instance<T> {
    pub(super) const CLASS: &'static Class = &Class {
        size: size_of::<InstanceCell<T>>(),
        entry: T::CALL,
        id: TypeId::of::<T>(),
        name: T::NAME,
        exotic: T::EXOTIC,
        content: |object| object.0.as_ptr().wrapping_byte_add(std::mem::offset_of!(InstanceCell<T>, data)).cast::<T>(),
    };

    /// Where the first property lies, if there are inline slots.
    pub const FIRST_SLOT: Location = Location::Inline(size_of::<InstanceCell<T>>() as u32);

    /// For generated code: from the offset of a field in `T` to its offset in the cell.
    pub const fn field_offset(offset: usize) -> i32 {
        (std::mem::offset_of!(InstanceCell<T>, data) + offset) as i32
    }

    #[inline]
    pub fn layout() -> Layout {
        let plain = Layout { inline_capacity: T::INLINE_SLOTS, ..Layout::of::<InstanceCell<T>>(Kind::Instance) };
        let family = Family::Instance(TypeId::of::<T>());
        match T::EXOTIC {
            Some(_) => Layout { family, flags: ShapeFlags::EXOTIC, elements: ElementsKind::Dictionary, ..plain },
            None => Layout { family, flags: T::FLAGS, ..plain },
        }
    }

    pub fn callable_layout(is_constructor: bool) -> Layout {
        assert!(T::CALL.is_some());
        let mut layout = Layout { kind: Kind::CallableInstance, ..Instance::<T>::layout() };
        layout.flags.set(ShapeFlags::CONSTRUCTOR, is_constructor);
        layout
    }

    /// References that `data` keeps outside itself, in a `Vec` say, need another root until this returns.
    #[inline]
    pub fn new(cx: &Context, prototype: impl Into<Option<Object>>, data: T) -> Instance<T> {
        Instance::with_shape(cx, Shape::root(cx, prototype.into(), Instance::<T>::layout()), &[], data)
    }

    pub fn new_callable(cx: &Context, prototype: Option<Object>, is_constructor: bool, data: T) -> Instance<T> {
        Instance::with_shape(cx, Shape::root(cx, prototype, Instance::<T>::callable_layout(is_constructor)), &[], data)
    }

    /// `shape` descends from a root with this type's layout, and `values` are its inline properties.
    #[inline]
    pub fn with_shape(cx: &Context, shape: Shape, values: &[Value], data: T) -> Instance<T> {
        Instance::with_class(cx, shape, Self::CLASS, values, data)
    }

    /// `class` must equal [`Self::CLASS`], of which the program may have several copies.
    #[inline(always)]
    pub(super) fn with_class(
        cx: &Context,
        shape: Shape,
        class: &'static Class,
        values: &[Value],
        data: T,
    ) -> Instance<T> {
        assert!(class.id == TypeId::of::<T>());
        assert!(shape.kind() >= Kind::Instance && shape.inline_start() == size_of::<InstanceCell<T>>());
        let cell = super::allocate(cx, shape, values, |object| InstanceCell { object, class, data });
        if std::mem::needs_drop::<T>() {
            cx.heap.register_finalizer(cell.erase());
        }
        Instance { cell }
    }
}

impl<T> Instance<T> {
    #[inline(always)]
    pub fn object(self) -> Object {
        // SAFETY: an instance cell starts with an object cell.
        Object(unsafe { self.cell.cast() })
    }
}

impl Object {
    #[inline(always)]
    pub fn class(self) -> Option<&'static Class> {
        let is_instance = matches!(self.kind(), Kind::Instance | Kind::CallableInstance);
        // SAFETY: the fields before `data` are the same for every instance.
        is_instance.then(|| unsafe { self.0.cast::<InstanceCell<()>>() }.class)
    }

    /// For generated code that copies an instance: the words of its class and its data.
    ///
    /// # Safety
    /// The data has no padding.
    pub unsafe fn instance_words(self) -> Vec<u64> {
        let offsets = (size_of::<ObjectCell>()..self.class().map_or(0, |class| class.size)).step_by(size_of::<u64>());
        // SAFETY: the words lie within the cell, and are initialized by the caller's promise.
        offsets.map(|offset| unsafe { self.0.as_ptr().byte_add(offset).cast::<u64>().read() }).collect()
    }

    #[inline(always)]
    pub fn downcast<T: NativeData>(self) -> Option<Instance<T>> {
        // SAFETY: the class says that the cell holds a `T`.
        (self.class()?.id == TypeId::of::<T>()).then(|| Instance { cell: unsafe { self.0.cast() } })
    }
}

impl Value {
    #[inline(always)]
    pub fn downcast<T: NativeData>(self) -> Option<Instance<T>> {
        self.as_object()?.downcast()
    }

    /// The receiver of a built-in `method` such as `"Map.prototype.get"`, or a TypeError.
    #[inline]
    pub fn receiver<T: NativeData>(self, cx: &Context, method: &str) -> JsResult<Instance<T>> {
        self.downcast().ok_or_else(|| cx.incompatible_receiver(method, self))
    }
}

impl<T> Clone for Instance<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Instance<T> {}

impl<T> PartialEq for Instance<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cell == other.cell
    }
}

impl<T> Eq for Instance<T> {}

impl<T> std::ops::Deref for Instance<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.cell.data
    }
}

impl<T> From<Instance<T>> for Value {
    #[inline(always)]
    fn from(instance: Instance<T>) -> Value {
        Value::from_cell(instance.cell)
    }
}

impl<T> Owner for Instance<T> {
    #[inline]
    fn header(&self) -> &Header {
        self.cell.header()
    }

    #[inline(always)]
    fn field_bytes(&self) -> usize {
        size_of::<InstanceCell<T>>()
    }
}

// SAFETY: the handle is immutable, and its cell is visited.
unsafe impl<T> Trace for Instance<T> {
    fn trace(&self, marker: &mut Marker) {
        marker.visit(self.cell);
    }
}

// SAFETY: a cell's address is a value.
unsafe impl<T> Word for Instance<T> {}
