//! One value of each type, for the layers above to keep their state in.

use std::any::TypeId;
use std::cell::UnsafeCell;

use crate::{Marker, Root};

#[derive(Default)]
pub(crate) struct States(UnsafeCell<Vec<(TypeId, Box<dyn Root>)>>);

impl States {
    #[inline]
    pub fn get<T: Root + Default + 'static>(&self) -> &T {
        // SAFETY: no reference into the vector outlives a method of this type.
        match unsafe { &*self.0.get() }.iter().find(|(id, _)| *id == TypeId::of::<T>()) {
            // SAFETY: the id says that the box holds a `T`, and boxes are never removed.
            Some((_, state)) => unsafe { &*std::ptr::from_ref(&**state).cast::<T>() },
            None => self.insert(),
        }
    }

    #[cold]
    fn insert<T: Root + Default + 'static>(&self) -> &T {
        let state = Box::new(T::default());
        // SAFETY: no reference into the vector outlives a method of this type.
        unsafe { &mut *self.0.get() }.push((TypeId::of::<T>(), state));
        self.get()
    }

    pub fn trace(&self, marker: &mut Marker) {
        // SAFETY: no reference into the vector outlives a method of this type.
        unsafe { &*self.0.get() }.iter().for_each(|(_, state)| state.trace(marker));
    }
}
