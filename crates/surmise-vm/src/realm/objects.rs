//! The built-in objects that a realm has made so far.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::id::Home;
use crate::{BuiltinId, Context, Object, Root};

/// At most one object for each [`BuiltinId`].
#[derive(Root)]
pub(super) struct BuiltinObjects {
    slots: [Cell<Option<Object>>; BuiltinId::SLOT_COUNT],
    by_address: RefCell<FxHashMap<usize, Object>>,
}

impl BuiltinObjects {
    pub fn new() -> BuiltinObjects {
        BuiltinObjects { slots: [const { Cell::new(None) }; BuiltinId::SLOT_COUNT], by_address: RefCell::default() }
    }

    #[inline(always)]
    pub fn get(&self, id: BuiltinId) -> Option<Object> {
        match id.home() {
            Home::Slot(index) => self.slots[index].get(),
            Home::Address(address) => self.find(address),
        }
    }

    fn find(&self, address: usize) -> Option<Object> {
        self.by_address.borrow().get(&address).copied()
    }

    #[inline(always)]
    pub fn get_or_create(&self, cx: &Context, id: BuiltinId, create: impl FnOnce() -> Object) -> Object {
        self.get(id).unwrap_or_else(|| self.create(cx, id, create))
    }

    #[cold]
    #[inline(never)]
    fn create(&self, cx: &Context, id: BuiltinId, create: impl FnOnce() -> Object) -> Object {
        let object = create();
        cx.tenure(object);
        match id.home() {
            Home::Slot(index) => self.slots[index].set(Some(object)),
            Home::Address(address) => _ = self.by_address.borrow_mut().insert(address, object),
        }
        object
    }
}
