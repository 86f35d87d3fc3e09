//! One value of each type, for the layers above to keep their state in.

use std::any::TypeId;
use std::cell::{Cell, UnsafeCell};
use std::hash::BuildHasher;
use std::ptr::NonNull;

use rustc_hash::FxBuildHasher;

use crate::{Marker, Root};

const RECENT: usize = 16;

type Found = (TypeId, NonNull<()>);

#[derive(Default)]
pub(crate) struct States {
    all: UnsafeCell<Vec<(TypeId, Box<dyn Root>)>>,
    /// The latest state for each hash of a type. A hash is a constant, so a hit costs one comparison.
    recent: [Cell<Option<Found>>; RECENT],
}

impl States {
    #[inline(always)]
    pub fn get<T: Root + Default + 'static>(&self) -> &T {
        let id = TypeId::of::<T>();
        let place = &self.recent[FxBuildHasher.hash_one(id) as usize % RECENT];
        match place.get() {
            // SAFETY: the id says that it points to a `T`, in a box that is never removed.
            Some((known, state)) if known == id => unsafe { state.cast().as_ref() },
            _ => {
                let state = self.find::<T>();
                place.set(Some((id, NonNull::from(state).cast())));
                state
            }
        }
    }

    #[inline(never)]
    fn find<T: Root + Default + 'static>(&self) -> &T {
        // SAFETY: no reference into the vector outlives a method of this type.
        match unsafe { &*self.all.get() }.iter().find(|(id, _)| *id == TypeId::of::<T>()) {
            // SAFETY: the id says that the box holds a `T`, and boxes are never removed.
            Some((_, state)) => unsafe { &*std::ptr::from_ref(&**state).cast::<T>() },
            None => self.insert(),
        }
    }

    #[cold]
    fn insert<T: Root + Default + 'static>(&self) -> &T {
        let state = Box::new(T::default());
        // SAFETY: no reference into the vector outlives a method of this type.
        unsafe { &mut *self.all.get() }.push((TypeId::of::<T>(), state));
        self.find()
    }

    pub fn trace(&self, marker: &mut Marker) {
        // SAFETY: no reference into the vector outlives a method of this type.
        unsafe { &*self.all.get() }.iter().for_each(|(_, state)| state.trace(marker));
    }
}
