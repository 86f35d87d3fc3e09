//! A table of ephemerons: each value lives for as long as both the table and its key do.

use std::cell::{Cell, RefCell};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use surmise_vm::{Context, Footprint, JsResult, Marker, Trace, Value};

#[derive(Default)]
pub struct Ephemerons {
    entries: RefCell<HashTable<(Value, Value)>>,
    /// The keys of the entries that have a young key or value. It may repeat them, and list deleted ones.
    young: RefCell<Vec<Value>>,
    /// Whether the collection in progress has been told of the entries.
    is_reported: Cell<bool>,
    footprint: Footprint,
}

fn is_young((key, value): (Value, Value)) -> bool {
    [key, value].into_iter().filter_map(Value::as_cell).any(|cell| !cell.is_old())
}

fn hash((key, _): &(Value, Value)) -> u64 {
    key.identity_hash()
}

impl Ephemerons {
    #[inline]
    pub fn get(&self, key: Value) -> Option<Value> {
        self.entries.borrow().find(key.identity_hash(), |entry| entry.0 == key).map(|entry| entry.1)
    }

    pub fn set(&self, cx: &Context, key: Value, value: Value) -> JsResult<()> {
        if self.entries.borrow().len() == self.entries.borrow().capacity() {
            cx.check_allocation(2 * self.footprint.bytes())?;
        }
        let (mut entries, mut young) = (self.entries.borrow_mut(), self.young.borrow_mut());
        let is_listed = match entries.entry(key.identity_hash(), |entry| entry.0 == key, hash) {
            Entry::Occupied(mut entry) => is_young(std::mem::replace(entry.get_mut(), (key, value))),
            Entry::Vacant(entry) => {
                entry.insert((key, value));
                false
            }
        };
        if !is_listed && is_young((key, value)) {
            young.push(key);
        }
        // A loop that sets and deletes without allocating never meets the collection that empties the list.
        if young.len() > 2 * entries.capacity() {
            young.clear();
            young.extend(entries.iter().filter(|&&entry| is_young(entry)).map(|entry| entry.0));
        }
        self.footprint.set(&cx.heap, entries.allocation_size());
        Ok(())
    }

    /// Whether there was such a key.
    pub fn delete(&self, key: Value) -> bool {
        self.entries
            .borrow_mut()
            .find_entry(key.identity_hash(), |entry| entry.0 == key)
            .map(|entry| entry.remove())
            .is_ok()
    }
}

// SAFETY: an entry is reported while its key lives, and is removed when that dies.
unsafe impl Trace for Ephemerons {
    fn trace(&self, _: &mut Marker) {}

    fn trace_ephemerons(&self, marker: &mut Marker) {
        if self.is_reported.replace(true) {
            return;
        }
        let is_full = marker.is_full();
        let mut report = |key: Value, value: Value| {
            key.as_cell().zip(value.as_cell()).inspect(|&(key, value)| marker.visit_once_live(key, value));
        };
        if is_full {
            self.entries.borrow().iter().for_each(|&(key, value)| report(key, value));
        } else {
            self.young
                .borrow()
                .iter()
                .filter_map(|&key| Some((key, self.get(key)?)))
                .for_each(|(key, value)| report(key, value));
        }
    }

    fn sweep_weak(&self, cx: &Context, marker: &Marker) {
        self.is_reported.set(false);
        let young = self.young.take();
        if marker.is_full() {
            let mut entries = self.entries.borrow_mut();
            entries.retain(|entry| entry.0.is_live(marker));
            let room = entries.len() * 4;
            entries.shrink_to(room, hash);
            self.footprint.set(&cx.heap, entries.allocation_size());
        } else {
            young.into_iter().filter(|key| !key.is_live(marker)).for_each(|key| _ = self.delete(key));
        }
    }
}
