//! One cached way to read or write a named property.

use crate::{
    Accessor, Array, Context, FieldType, Forget, JsResult, Location, Marker, Object, ShapeId, Trace, TypedArray, Value,
    Watchpoint,
};

/// What an instruction does with its key.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Access {
    Get,
    GetPrivate,
    SetSloppy,
    SetStrict,
    SetPrivate,
    Define,
    DefinePrivate,
}

impl Access {
    #[inline(always)]
    pub fn set(strict: bool) -> Access {
        if strict { Access::SetStrict } else { Access::SetSloppy }
    }
}

/// What an entry does. Each tier matches on it with no wildcard, which clippy enforces there. So a tier that is not
/// taught a new action does not compile:
///
/// ```compile_fail,E0004
/// use surmise_vm::cache::Action::{self, *};
///
/// fn load(action: Action) {
///     match action {
///         LoadInline | LoadSlot | Constant | Missing | Inherited | Getter | OwnAccessor => {}
///         ArrayLength | StringLength => {}
///         surmise_vm::store_actions!() => unreachable!(),
///     }
/// }
/// ```
///
/// The same with nothing left out:
///
/// ```
/// use surmise_vm::cache::Action::{self, *};
///
/// fn load(action: Action) {
///     match action {
///         LoadInline | LoadSlot | Constant | Missing | Inherited | Getter | OwnAccessor => {}
///         ArrayLength | StringLength | TypedArrayLength => {}
///         surmise_vm::store_actions!() => unreachable!(),
///     }
/// }
/// ```
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    /// `offset` is a byte offset in the receiver.
    LoadInline,
    /// `offset` is an index into the receiver's slots.
    LoadSlot,
    /// An inherited `value`.
    Constant,
    /// Nothing has the key, and `value` is undefined.
    Missing,
    /// The slot number `offset` of the prototype `value`.
    Inherited,
    /// Calls `value`.
    Getter,
    /// The receiver's slot number `offset` holds an accessor. `value` is the getter that one such receiver had.
    OwnAccessor,
    ArrayLength,
    StringLength,
    TypedArrayLength,
    /// This and the next four serve only the values that [`CacheEntry::field_type`] admits.
    StoreInline,
    StoreSlot,
    /// A store that also moves the receiver to `next_shape`.
    AddInline,
    AddSlot,
    /// An `AddSlot` for which the slots must grow first.
    GrowAndAdd,
    /// Calls `value`.
    Setter,
}

/// The pattern of the actions that read, for code that serves only stores.
#[macro_export]
macro_rules! load_actions {
    () => {
        $crate::cache::Action::LoadInline
            | $crate::cache::Action::LoadSlot
            | $crate::cache::Action::Constant
            | $crate::cache::Action::Missing
            | $crate::cache::Action::Inherited
            | $crate::cache::Action::Getter
            | $crate::cache::Action::OwnAccessor
            | $crate::cache::Action::ArrayLength
            | $crate::cache::Action::StringLength
            | $crate::cache::Action::TypedArrayLength
    };
}

/// The pattern of the actions that write, for code that serves only loads.
#[macro_export]
macro_rules! store_actions {
    () => {
        $crate::cache::Action::StoreInline
            | $crate::cache::Action::StoreSlot
            | $crate::cache::Action::AddInline
            | $crate::cache::Action::AddSlot
            | $crate::cache::Action::GrowAndAdd
            | $crate::cache::Action::Setter
    };
}

/// Applies to a receiver with `shape`, while `watch` holds. Plain own loads and stores need no watchpoint.
#[repr(C)]
#[derive(Clone, Copy, Trace)]
pub struct CacheEntry {
    pub shape: ShapeId,
    pub offset: u32,
    pub action: Action,
    pub next_shape: ShapeId,
    pub value: Value,
    pub watch: Watchpoint,
}

/// The shape id of a cell, or the one that stands for a primitive's type.
#[inline(always)]
pub fn shape_of(value: Value) -> ShapeId {
    match value.as_cell() {
        Some(cell) => ShapeId(cell.shape()),
        None if value.is_number() => ShapeId::NUMBER,
        None if value.is_boolean() => ShapeId::BOOLEAN,
        None => ShapeId::NULLISH,
    }
}

/// # Safety
/// `value` must have an object's shape.
#[inline(always)]
unsafe fn object_of(value: Value) -> Object {
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute::<Value, Object>(value) }
}

#[deny(clippy::wildcard_enum_match_arm)]
impl CacheEntry {
    /// An entry that no value matches.
    pub(crate) fn empty(cx: &Context) -> CacheEntry {
        CacheEntry::new(cx, ShapeId(0), Action::Missing, 0)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.shape == ShapeId(0)
    }

    pub(super) fn new(cx: &Context, shape: ShapeId, action: Action, offset: u32) -> CacheEntry {
        CacheEntry { shape, offset, action, next_shape: ShapeId(0), value: Value::UNDEFINED, watch: cx.always }
    }

    #[inline(always)]
    pub(super) fn matches(&self, shape: ShapeId) -> bool {
        self.shape == shape && self.watch.holds()
    }

    /// For a store to a field: the type that the field had when the entry was made.
    #[inline(always)]
    pub fn field_type(&self) -> FieldType {
        FieldType::from_value(self.value)
    }

    /// Whether this entry for a store serves `value`.
    #[inline(always)]
    pub(super) fn admits(&self, value: Value) -> bool {
        self.action == Action::Setter || self.field_type().admits(value)
    }

    /// The loads that run no script, for a receiver that may or may not match.
    #[inline(always)]
    pub(crate) fn try_load(&self, receiver: Value) -> Option<Value> {
        if receiver.as_cell()?.shape() != self.shape.0 {
            return None;
        }
        // SAFETY: the shapes match, and only objects get entries with the actions that use this.
        let object = unsafe { object_of(receiver) };
        // With more arms this would be an indirect jump, which is predicted badly.
        match self.action {
            Action::LoadInline => Some(object.load(Location::Inline(self.offset))),
            Action::LoadSlot => Some(object.load(Location::OutOfLine(self.offset))),
            Action::Constant | Action::Missing => self.watch.holds().then_some(self.value),
            Action::ArrayLength
            | Action::StringLength
            | Action::Inherited
            | Action::Getter
            | Action::OwnAccessor
            | Action::TypedArrayLength
            | store_actions!() => self.try_load_length(receiver),
        }
    }

    #[inline(never)]
    fn try_load_length(&self, receiver: Value) -> Option<Value> {
        if self.action == Action::ArrayLength {
            return receiver.cast::<Array>().map(|array| array.len().into());
        }
        let string = receiver.as_string().filter(|_| self.action == Action::StringLength)?;
        Some(Value::int(string.len() as i32))
    }

    /// For a receiver that matches.
    #[inline(always)]
    pub(super) fn load(&self, cx: &Context, receiver: Value) -> JsResult<Value> {
        match self.try_load(receiver) {
            Some(value) => Ok(value),
            None => self.load_slowly(cx, receiver),
        }
    }

    fn load_slowly(&self, cx: &Context, receiver: Value) -> JsResult<Value> {
        let slot_of =
            |holder: Value| holder.as_object().map(|holder| holder.load(holder.shape(cx).locate(self.offset)));
        let getter = match self.action {
            Action::Getter => Some(self.value),
            Action::OwnAccessor => {
                slot_of(receiver).and_then(Value::cast).map(Accessor::getter).and_then(Value::defined)
            }
            Action::Inherited => return Ok(slot_of(self.value).unwrap_or(Value::UNDEFINED)),
            Action::TypedArrayLength => {
                return Ok(receiver.cast().and_then(TypedArray::current_length).unwrap_or(0).into());
            }
            // A primitive that is no cell comes this way.
            Action::Constant | Action::Missing => return Ok(self.value),
            Action::LoadInline | Action::LoadSlot | Action::ArrayLength | Action::StringLength => {
                unreachable!("`try_load` serves every receiver that matches")
            }
            store_actions!() => unreachable!("a store's entry is at a load"),
        };
        getter.map_or(Ok(Value::UNDEFINED), |getter| getter.call(cx, receiver, &[]))
    }

    /// The stores that neither allocate nor run a script, for a receiver that may or may not match.
    #[inline(always)]
    pub(crate) fn try_store(&self, cx: &Context, receiver: Value, value: Value) -> bool {
        if receiver.as_cell().is_none_or(|cell| cell.shape() != self.shape.0) {
            return false;
        }
        // SAFETY: the shapes match, and only objects get entries for stores.
        let object = unsafe { object_of(receiver) };
        let is_inline = match self.action {
            Action::StoreInline | Action::AddInline => true,
            Action::StoreSlot | Action::AddSlot => false,
            Action::GrowAndAdd | Action::Setter | load_actions!() => return false,
        };
        if !self.field_type().admits(value) {
            return false;
        }
        // Two tests are predicted better than a jump through a table.
        if self.next_shape != ShapeId(0) {
            if !self.watch.holds() {
                return false;
            }
            object.set_shape_id(cx, self.next_shape);
        }
        object.store(
            cx,
            if is_inline { Location::Inline(self.offset) } else { Location::OutOfLine(self.offset) },
            value,
        );
        true
    }

    /// For a receiver that matches, and a value that is admitted.
    #[inline(always)]
    pub(super) fn store(&self, cx: &Context, receiver: Value, value: Value) -> JsResult<()> {
        if self.try_store(cx, receiver, value) {
            return Ok(());
        }
        match self.action {
            Action::GrowAndAdd => {
                let object = receiver.as_object().expect("only objects get entries for stores");
                let next = cx.shape(self.next_shape);
                object.grow_slots(cx, self.offset);
                object.set_shape_id(cx, next.map_or(self.next_shape, crate::Shape::id));
                object.store(cx, Location::OutOfLine(self.offset), value);
                Ok(())
            }
            Action::Setter => self.value.call(cx, receiver, &[value]).map(drop),
            Action::StoreInline | Action::StoreSlot | Action::AddInline | Action::AddSlot => {
                unreachable!("`try_store` serves every receiver that matches")
            }
            load_actions!() => unreachable!("a load's entry is at a store"),
        }
    }
}

// SAFETY: an empty entry refers only to a watchpoint that the runtime keeps.
unsafe impl Forget for CacheEntry {
    fn forget(self, marker: &Marker) -> CacheEntry {
        CacheEntry::empty(marker.context())
    }
}
