//! Roots that outlive a native frame, for the host and for background compilations.

use std::cell::RefCell;

use crate::{Marker, Trace, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct RootId(u32);

#[derive(Default)]
pub struct Roots {
    values: RefCell<Vec<Value>>,
    free: RefCell<Vec<RootId>>,
}

impl Roots {
    #[inline]
    pub fn add(&self, value: Value) -> RootId {
        let mut values = self.values.borrow_mut();
        let id = self.free.borrow_mut().pop().unwrap_or_else(|| {
            values.push(Value::UNDEFINED);
            RootId(values.len() as u32 - 1)
        });
        values[id.0 as usize] = value;
        id
    }

    #[inline]
    pub fn get(&self, id: RootId) -> Value {
        self.values.borrow()[id.0 as usize]
    }

    #[inline]
    pub fn remove(&self, id: RootId) {
        self.values.borrow_mut()[id.0 as usize] = Value::UNDEFINED;
        self.free.borrow_mut().push(id);
    }
}

impl Trace for Roots {
    fn trace(&self, marker: &mut Marker) {
        self.values.trace(marker);
    }
}
