//! The offsets and bit patterns that generated code relies on, each taken from the type that defines it.

use std::mem::offset_of;

pub use surmise_heap::Header;
use surmise_heap::Heap;

use crate::function::{ClosureCell, CodeCell, EnvironmentCell};
use crate::interpreter::RegisterStack;
use crate::memory::storage::{self, Storage};
use crate::memory::{BoxedCell, ListCell};
use crate::object::{AccessorCell, ArrayCell, InstanceCell, ObjectCell, TypedArrayCell};
use crate::shape::WatchpointCell;
use crate::string::{Atoms, StringCell};
use crate::{ArrayBuffer, Class, Context, DataView, Enumerator, Generator, Object};

macro_rules! offsets {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: i32 = ($value) as i32;)*
    };
}

offsets! {
    CONTEXT_STACK_LIMIT = offset_of!(Context, stack_limit);
    /// An `i64`. See [`Context::run_out_of_fuel`].
    CONTEXT_FUEL = offset_of!(Context, fuel);
    CONTEXT_EXIT_SP = offset_of!(Context, exit_sp);
    CONTEXT_FRAME = offset_of!(Context, stack) + offset_of!(RegisterStack, frame);
    CONTEXT_STACK_TOP = offset_of!(Context, stack) + offset_of!(RegisterStack, top);
    CONTEXT_STACK_END = offset_of!(Context, stack) + offset_of!(RegisterStack, limit);
    CONTEXT_CURSOR = offset_of!(Context, heap) + Heap::CURSOR_OFFSET;
    CONTEXT_LIMIT = offset_of!(Context, heap) + Heap::LIMIT_OFFSET;
    /// A byte. See [`Heap::SETTLED_MARKS_OFFSET`].
    CONTEXT_SETTLED_MARKS = offset_of!(Context, heap) + Heap::SETTLED_MARKS_OFFSET;
    /// 256 strings, each null until it is first needed.
    CONTEXT_SINGLE_CHARACTERS = offset_of!(Context, atoms) + offset_of!(Atoms, single_characters);

    OBJECT_SLOTS = offset_of!(ObjectCell, slots);
    OBJECT_ELEMENTS = offset_of!(ObjectCell, elements);
    OBJECT_SIZE = size_of::<ObjectCell>();
    /// From item 0.
    STORAGE_CAPACITY = -8;
    /// From item 0. It holds [`STORAGE_SHARED_FRONT`] if the items must not be written to.
    STORAGE_FRONT = -4;
    STORAGE_SHARED_FRONT = storage::SHARED_FRONT;
    STORAGE_HEADER_SIZE = storage::HEADER_BYTES;
    ARRAY_LENGTH = offset_of!(ArrayCell, length);
    ARRAY_SITE = offset_of!(ArrayCell, site);
    TYPED_ARRAY_DATA = offset_of!(TypedArrayCell, data);
    TYPED_ARRAY_LENGTH = offset_of!(TypedArrayCell, length);
    TYPED_ARRAY_BUFFER = offset_of!(TypedArrayCell, buffer);
    /// Null once the buffer is detached.
    BUFFER_DATA = offset_of!(InstanceCell<ArrayBuffer>, data) + offset_of!(ArrayBuffer, data);
    DATA_VIEW_BUFFER = offset_of!(InstanceCell<DataView>, data) + offset_of!(DataView, buffer);
    DATA_VIEW_DATA = offset_of!(InstanceCell<DataView>, data) + offset_of!(DataView, data);
    DATA_VIEW_FIXED_LENGTH = offset_of!(InstanceCell<DataView>, data) + offset_of!(DataView, fixed_length);
    ACCESSOR_GETTER = offset_of!(AccessorCell, functions);
    INSTANCE_CLASS = offset_of!(InstanceCell<()>, class);
    GENERATOR_STATE = offset_of!(InstanceCell<Generator>, data) + offset_of!(Generator, state);
    /// The number of digits.
    BIGINT_LENGTH = offset_of!(crate::value::BigIntCell, length);
    CLOSURE_CODE = offset_of!(ClosureCell, code);
    CLOSURE_ENVIRONMENT = offset_of!(ClosureCell, environment);
    CODE_ENTRY = offset_of!(CodeCell, entry);
    /// A byte that counts up to two.
    CODE_CLOSURES = offset_of!(CodeCell, closures);
    ENVIRONMENT_PARENT = offset_of!(EnvironmentCell, parent);
    ENVIRONMENT_SLOTS = size_of::<EnvironmentCell>();
    STRING_LENGTH = offset_of!(StringCell, length);
    STRING_FLAGS = offset_of!(StringCell, flags);
    STRING_DATA = offset_of!(StringCell, data);
    /// A byte.
    WATCHPOINT_HOLDS = offset_of!(WatchpointCell, holds);
    LIST_LENGTH = offset_of!(ListCell, length);
    LIST_ITEMS = offset_of!(ListCell, items);
    ENUMERATOR_KEYS = offset_of!(BoxedCell<Enumerator>, data) + offset_of!(Enumerator, keys);
    ENUMERATOR_INLINE_START = offset_of!(BoxedCell<Enumerator>, data) + offset_of!(Enumerator, inline_start);
    ENUMERATOR_SHAPE = offset_of!(BoxedCell<Enumerator>, data) + offset_of!(Enumerator, shape_id);
    ENUMERATOR_INLINE_CAPACITY = offset_of!(BoxedCell<Enumerator>, data) + offset_of!(Enumerator, inline_capacity);
}

const _: () = assert!(CLOSURE_CODE as usize == offset_of!(InstanceCell<()>, class));
const _: () = assert!(CODE_ENTRY as usize == offset_of!(Class, entry));

/// The word before item 0 of a fresh storage.
pub const fn storage_bookkeeping(capacity: u32) -> u64 {
    Storage::bookkeeping(capacity)
}

/// The word after the header of a list of any values that has this length.
pub const fn list_fields(length: u32) -> u64 {
    const { assert!(LIST_LENGTH == 8 && LIST_ITEMS == 16) };
    length as u64 | 1 << (8 * (offset_of!(ListCell, holds_any_value) - LIST_LENGTH as usize))
}

/// How many out-of-line slots an object gets first.
pub const FIRST_SLOTS_CAPACITY: u32 = crate::object::FIRST_SLOTS_CAPACITY;

/// The room that an empty array gets first.
pub const FIRST_ELEMENTS_CAPACITY: u32 = crate::object::FIRST_CAPACITY;

impl Context {
    /// What the elements pointer of an object with no elements holds. It lives as long as the runtime.
    pub fn empty_elements(&self) -> usize {
        self.empty_storage.address()
    }

    /// The slow half of the write barrier: an unsettled cell was stored at `slot`, in `owner` or in its storage.
    ///
    /// # Safety
    /// `owner` must be a live cell.
    #[inline]
    pub unsafe fn barrier_slow_path(&self, owner: &Header, slot: usize) {
        if !owner.is_large() && slot.wrapping_sub(std::ptr::from_ref(owner).addr()) < owner.bytes() {
            return self.heap.remember(owner);
        }
        // SAFETY: the caller's promise.
        let object = crate::Value::from_cell(unsafe { surmise_heap::Gc::from_raw(owner) }).as_object();
        let holds = |storage: &Storage| slot.wrapping_sub(storage.address()) / 8 < storage.capacity() as usize;
        match object.and_then(|object| [Some(object.storage()), object.0.slots.get()].into_iter().flatten().find(holds))
        {
            Some(storage) if storage.cell().is_large() => self.heap.mark_card(&storage.cell(), slot),
            _ => self.heap.write_barrier(owner),
        }
    }

    /// Grows dense elements to hold `index`, and gives their address; or 0 if such a store would make them sparse.
    #[inline]
    pub fn grow_elements(&self, object: Object, index: u32) -> usize {
        let grown = object.suits_dense(index) && object.reserve_elements(self, index + 1).is_ok();
        if grown { object.storage().address() } else { 0 }
    }

    /// Makes room for `count` out-of-line slots, at least one, and gives their address.
    #[inline]
    pub fn grow_slots(&self, object: Object, count: u32) -> usize {
        loop {
            match object.0.slots.get() {
                Some(slots) if slots.capacity() >= count => return slots.address(),
                slots => object.grow_slots(self, slots.map_or(0, Storage::capacity)),
            }
        }
    }

    /// Makes room for `bytes` of inline allocation.
    #[inline]
    pub fn reserve(&self, bytes: usize) {
        self.heap.reserve(bytes, self);
        self.observe_allocation(bytes);
    }

    /// A cell with this header word, and room for `words` more.
    ///
    /// # Safety
    /// Before the next collection, the caller must fill it as a valid small cell that needs no finalizer.
    pub unsafe fn allocate_words(&self, header: u64, words: usize) -> *mut u64 {
        let bytes = (words + 1) * 8;
        let cell = self.heap.try_bump(bytes).unwrap_or_else(|| self.allocate_slow(bytes)).cast::<u64>();
        // SAFETY: the heap has just given out these bytes.
        unsafe { cell.write(header) };
        cell.as_ptr()
    }
}
