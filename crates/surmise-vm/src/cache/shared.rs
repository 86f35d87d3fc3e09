//! The one hash cache that megamorphic sites and built-ins share. It tenures its entries, and each major collection empties it.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

use super::resolve::{load_uncached, resolve_load, resolve_store, store_uncached};
use super::{Access, Action, CacheEntry, shape_of};
use crate::{Context, JsResult, Key, Object, ShapeId, Value};

#[repr(C)]
pub struct SharedEntry {
    /// The key's bits plus the access; zero while unused.
    pub tag: u64,
    pub entry: MaybeUninit<CacheEntry>,
}

pub struct SharedCache {
    entries: Box<UnsafeCell<[SharedEntry; SharedCache::SIZE]>>,
    is_used: Cell<bool>,
}

impl Default for SharedCache {
    fn default() -> SharedCache {
        // SAFETY: all zeros is an unused entry. Pages that no entry touches cost nothing.
        SharedCache { entries: unsafe { Box::new_zeroed().assume_init() }, is_used: Cell::new(false) }
    }
}

impl SharedCache {
    pub const SIZE: usize = 4096;

    /// The entry for an access is at `(shape >> ShapeId::KIND_BITS ^ key_mix) % SIZE`.
    #[inline(always)]
    pub fn key_mix(key: Key, access: Access) -> u32 {
        key.hash() ^ (access as u32) << 9
    }

    #[inline(always)]
    pub fn tag(key: Key, access: Access) -> u64 {
        key.raw().bits() + access as u64
    }

    pub fn address(&self) -> usize {
        self.entries.get() as usize
    }

    #[inline(always)]
    fn place(&self, shape: ShapeId, key: Key, access: Access) -> *mut SharedEntry {
        let index = (shape.0 >> ShapeId::KIND_BITS ^ SharedCache::key_mix(key, access)) as usize % SharedCache::SIZE;
        self.entries.get().cast::<SharedEntry>().wrapping_add(index)
    }

    #[inline(always)]
    pub fn find(&self, shape: ShapeId, key: Key, access: Access) -> Option<CacheEntry> {
        // SAFETY: nothing is inserted meanwhile.
        unsafe { self.probe(shape, key, access) }.filter(|entry| entry.matches(shape)).copied()
    }

    /// The entry that may serve a shape, where it lies: a copy would cost more than the access.
    ///
    /// # Safety
    /// The table must not change while the result is in use.
    #[inline(always)]
    pub(super) unsafe fn probe(&self, shape: ShapeId, key: Key, access: Access) -> Option<&CacheEntry> {
        // SAFETY: the place is in the table, and a tagged entry was written.
        unsafe {
            let place = &*self.place(shape, key, access);
            if place.tag == SharedCache::tag(key, access) { Some(place.entry.assume_init_ref()) } else { None }
        }
    }

    /// A cached load that runs no script.
    #[inline(always)]
    pub fn try_load(&self, receiver: Value, key: Key) -> Option<Value> {
        // SAFETY: such a load neither collects nor caches.
        unsafe { self.probe(ShapeId(receiver.as_cell()?.shape()), key, Access::Get) }?.try_load(receiver)
    }

    /// A cached store that neither allocates nor runs a script.
    #[inline(always)]
    pub(super) fn try_store(&self, cx: &Context, receiver: Value, key: Key, value: Value, access: Access) -> bool {
        // SAFETY: such a store neither collects nor caches.
        match unsafe { self.probe(shape_of(receiver), key, access) } {
            Some(entry) => entry.try_store(cx, receiver, value),
            None => false,
        }
    }

    /// What a load of `key` from the object would do, if that is cached.
    #[inline(always)]
    fn load_action(&self, object: Object, key: Key) -> Option<Action> {
        // SAFETY: the entry is only read.
        let entry = unsafe { self.probe(object.shape_id(), key, Access::Get) }?;
        entry.matches(object.shape_id()).then_some(entry.action)
    }

    fn insert(&self, cx: &Context, key: Key, access: Access, entry: CacheEntry) {
        // A primitive's prototype depends on the realm, which the tag leaves out.
        if entry.shape.is_object() || !cx.realms.has_many.get() {
            cx.tenure(&(key, entry));
            self.is_used.set(true);
            let tag = SharedCache::tag(key, access);
            // SAFETY: the place is in the table, no reference to which outlives a method.
            unsafe { self.place(entry.shape, key, access).write(SharedEntry { tag, entry: MaybeUninit::new(entry) }) };
        }
    }

    pub(crate) fn clear(&self) {
        if self.is_used.replace(false) {
            // SAFETY: no reference to the table outlives a method.
            unsafe { &mut *self.entries.get() }
                .iter_mut()
                .filter(|place| place.tag != 0)
                .for_each(|place| place.tag = 0);
        }
    }
}

impl Context {
    pub fn shared_cache(&self) -> &SharedCache {
        &self.shared_cache
    }

    #[inline(never)]
    fn resolve_shared_load(&self, receiver: Value, key: Key) -> Option<CacheEntry> {
        resolve_load(self, receiver, key).inspect(|&entry| self.shared_cache.insert(self, key, Access::Get, entry))
    }

    #[inline]
    fn shared_store_entry(&self, receiver: Value, key: Key, value: Value, access: Access) -> Option<CacheEntry> {
        let remember = |&entry: &CacheEntry| self.shared_cache.insert(self, key, access, entry);
        let resolve = || resolve_store(self, receiver, key, value, access).inspect(remember);
        self.shared_cache.find(shape_of(receiver), key, access).filter(|entry| entry.admits(value)).or_else(resolve)
    }

    /// Puts the entry for a load in the shared cache, if there can be one. It runs no script.
    pub fn cache_load(&self, receiver: Value, key: Key) {
        self.shared_load_entry(receiver, key);
    }

    #[inline(always)]
    fn shared_load_entry(&self, receiver: Value, key: Key) -> Option<CacheEntry> {
        self.shared_cache.find(shape_of(receiver), key, Access::Get).or_else(|| self.resolve_shared_load(receiver, key))
    }
}

impl Value {
    /// GetV.
    #[inline]
    pub fn get(self, cx: &Context, key: Key) -> JsResult<Value> {
        match key.as_index() {
            Some(index) => self.get_by_index_key(cx, key, index),
            None => self.get_named(cx, key),
        }
    }

    /// Nearly all callers of `get` pass a name, and would only carry this along.
    #[inline(never)]
    fn get_by_index_key(self, cx: &Context, key: Key, index: u32) -> JsResult<Value> {
        self.as_object().and_then(|object| object.dense_element(index)).map_or_else(|| load_uncached(cx, self, key), Ok)
    }

    #[inline(never)]
    pub fn get_named(self, cx: &Context, key: Key) -> JsResult<Value> {
        self.get_named_in_line(cx, key)
    }

    #[inline(always)]
    pub fn get_named_in_line(self, cx: &Context, key: Key) -> JsResult<Value> {
        cx.shared_cache.try_load(self, key).map_or_else(|| self.get_named_slowly(cx, key), Ok)
    }

    #[inline(never)]
    fn get_named_slowly(self, cx: &Context, key: Key) -> JsResult<Value> {
        if let Some(entry) = cx.shared_cache.find(shape_of(self), key, Access::Get) {
            return entry.load(cx, self);
        }
        match cx.resolve_shared_load(self, key) {
            Some(entry) => entry.load(cx, self),
            None => load_uncached(cx, self, key),
        }
    }

    /// An assignment to a property.
    #[inline]
    pub fn set(self, cx: &Context, key: Key, value: Value, strict: bool) -> JsResult<()> {
        self.store(cx, key, value, Access::set(strict))
    }

    #[inline(never)]
    pub(super) fn store(self, cx: &Context, key: Key, value: Value, access: Access) -> JsResult<()> {
        if let Some(index) = key.as_index() {
            let stored = self.as_object().is_some_and(|object| object.replace_dense_element(cx, index, value));
            return if stored { Ok(()) } else { store_uncached(cx, self, key, value, access) };
        }
        self.store_named_in_line(cx, key, value, access)
    }

    /// A store under a key that is no index.
    #[inline(always)]
    pub fn store_named_in_line(self, cx: &Context, key: Key, value: Value, access: Access) -> JsResult<()> {
        if cx.shared_cache.try_store(cx, self, key, value, access) {
            return Ok(());
        }
        self.store_slowly(cx, key, value, access)
    }

    #[inline(never)]
    fn store_slowly(self, cx: &Context, key: Key, value: Value, access: Access) -> JsResult<()> {
        match cx.shared_store_entry(self, key, value, access) {
            Some(entry) => entry.store(cx, self, value),
            None => store_uncached(cx, self, key, value, access),
        }
    }
}

impl Object {
    /// HasProperty, through the cache.
    #[inline(always)]
    pub fn has_cached(self, cx: &Context, key: Key) -> JsResult<bool> {
        match cx.shared_cache.load_action(self, key) {
            Some(action) => Ok(action != Action::Missing),
            None => self.has_slowly(cx, key),
        }
    }

    #[inline(never)]
    fn has_slowly(self, cx: &Context, key: Key) -> JsResult<bool> {
        let cacheable = key.as_index().is_none() && !self.shape(cx).is_unique();
        match cacheable.then(|| cx.shared_load_entry(self.into(), key)).flatten() {
            Some(entry) => Ok(entry.action != Action::Missing),
            None => self.has(cx, key),
        }
    }

    /// The value of `key`, where no getter or trap runs and so the receiver does not matter.
    #[inline]
    pub fn get_data(self, cx: &Context, key: Key) -> Option<Value> {
        if let Some(value) = cx.shared_cache.try_load(self.into(), key) {
            return Some(value);
        }
        if key.as_index().is_some() {
            return self.dense_element(key.as_index()?);
        }
        cx.shared_load_entry(self.into(), key)?.try_load(self.into())
    }

    /// Assigns to an own data property or adds one, if no setter or trap is in the way. Says whether it did.
    pub fn set_data(self, cx: &Context, key: Key, value: Value) -> bool {
        let access = Access::SetStrict;
        if let Some(index) = key.as_index() {
            return self.replace_dense_element(cx, index, value);
        }
        if cx.shared_cache.try_store(cx, self.into(), key, value, access) {
            return true;
        }
        cx.shared_store_entry(self.into(), key, value, access)
            .is_some_and(|entry| entry.try_store(cx, self.into(), value))
    }
}

#[inline]
pub(crate) fn define_shared(cx: &Context, object: Object, key: Key, value: Value) -> JsResult<()> {
    object.value().store(cx, key, value, Access::Define)
}
