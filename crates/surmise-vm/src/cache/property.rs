//! The cache of one instruction that names a property.

use std::cell::Cell;

use super::resolve::{load_uncached, resolve_load, resolve_store, store_uncached};
use super::{Access, CacheEntry, shape_of};
use crate::operations::{instance_of, ordinary_has_instance};
use crate::{Context, Forget, Intrinsic, JsResult, Key, Marker, Object, ShapeId, TenuredBox, Trace, Value, Weak};

/// A site that sees more shapes than this is megamorphic.
const MAX_ENTRIES: usize = 8;

#[derive(Clone, Copy, PartialEq, Trace)]
pub struct InstanceOfProfile {
    /// The right operand, or the hole if there have been several.
    pub constructor: Value,
    /// The shape of the left operand, or `None` if there have been several.
    pub shape: Option<ShapeId>,
    /// The shapes of the first objects on the left; zero where unused.
    pub objects: [ShapeId; 6],
}

// SAFETY: each field is forgotten if it has died.
unsafe impl Forget for InstanceOfProfile {
    fn forget(self, marker: &Marker) -> InstanceOfProfile {
        InstanceOfProfile {
            constructor: if marker.has_dead(&self.constructor) { Value::HOLE } else { self.constructor },
            shape: self.shape.filter(|shape| !marker.has_dead(shape)),
            objects: self.objects.map(|shape| if marker.has_dead(&shape) { ShapeId(0) } else { shape }),
        }
    }
}

#[repr(C)]
#[derive(Trace)]
#[checkpoint(keep)]
pub struct PropertySite {
    pub first: Weak<CacheEntry>,
    /// The entries after the first; unused ones match nothing.
    more: TenuredBox<[Weak<CacheEntry>; MAX_ENTRIES - 1]>,
    pub key: Key,
    instance_of: TenuredBox<Weak<InstanceOfProfile>>,
    count: Cell<u8>,
    is_megamorphic: Cell<bool>,
    saw_uncacheable: Cell<bool>,
}

fn vacant_place(cx: &Context) -> Weak<CacheEntry> {
    // SAFETY: an empty entry refers only to a watchpoint that the runtime keeps.
    unsafe { Weak::vacant(CacheEntry::empty(cx)) }
}

impl PropertySite {
    pub(crate) fn new(cx: &Context, key: Key) -> PropertySite {
        PropertySite {
            first: vacant_place(cx),
            more: TenuredBox::default(),
            key,
            instance_of: TenuredBox::default(),
            count: Cell::new(0),
            is_megamorphic: Cell::new(false),
            saw_uncacheable: Cell::new(false),
        }
    }

    #[inline(always)]
    pub(crate) fn first(&self) -> &CacheEntry {
        // SAFETY: callers are done with the entry before anything can change it.
        unsafe { &*self.first.as_ptr() }
    }

    fn places(&self) -> impl Iterator<Item = &Weak<CacheEntry>> {
        std::iter::once(&self.first)
            .chain(self.more.get().into_iter().flat_map(|more| more.iter()))
            .take(self.count.get().into())
    }

    /// Some may have a watchpoint that has fired.
    pub fn entries(&self) -> impl Iterator<Item = CacheEntry> {
        self.places().map(Weak::get).filter(|entry| !entry.is_empty())
    }

    pub fn is_megamorphic(&self) -> bool {
        self.is_megamorphic.get()
    }

    /// Whether some access had no entry: a proxy's, a refused store, a receiver that is null.
    pub fn saw_uncacheable(&self) -> bool {
        self.saw_uncacheable.get()
    }

    /// Gives the place, since an entry inside an `Option` is copied in odd pieces, which stalls the processor.
    #[inline(always)]
    fn find(&self, shape: ShapeId) -> Option<&Weak<CacheEntry>> {
        if self.first().matches(shape) {
            return Some(&self.first);
        }
        self.more.get()?.iter().find(|place| place.get().shape == shape).filter(|place| place.get().watch.holds())
    }

    /// Runs `act` on the entry for a cell with `shape`, if one is at hand. Its watchpoint may have fired.
    #[inline(always)]
    pub(crate) fn with_entry<R>(
        &self,
        cx: &Context,
        shape: ShapeId,
        access: impl FnOnce() -> Access,
        act: impl FnOnce(&CacheEntry) -> Option<R>,
    ) -> Option<R> {
        act(if self.first().shape == shape {
            self.first()
        } else if self.is_megamorphic() {
            // SAFETY: as for the first entry.
            unsafe { cx.shared_cache.probe(shape, self.key, access()) }.filter(|entry| entry.shape == shape)?
        } else {
            let place = self.more.get()?.iter().find(|place| place.get().shape == shape)?;
            // SAFETY: as for the first entry.
            unsafe { &*place.as_ptr() }
        })
    }

    #[inline(always)]
    fn report_miss(&self, cx: &Context, receiver: Value) {
        cx.observer().inspect(|observer| observer.cache_missed(cx, self, receiver));
    }

    fn remember(&self, cx: &Context, receiver: Value, entry: Option<CacheEntry>) -> Option<CacheEntry> {
        let Some(entry) = entry else {
            self.saw_uncacheable.set(true);
            self.report_miss(cx, receiver);
            return None;
        };
        let retired = |old: CacheEntry| {
            old.is_empty() || cx.shape(old.shape).is_some_and(|shape| shape.has(crate::ShapeFlags::UNCACHEABLE))
        };
        let count = usize::from(self.count.get());
        let same = self.places().find(|place| place.get().shape == entry.shape);
        if let Some(place) = same.or_else(|| self.places().find(|place| retired(place.get()))) {
            place.set(cx, entry);
        } else if count == MAX_ENTRIES {
            self.is_megamorphic.set(true);
            self.report_miss(cx, receiver);
        } else {
            let more = || self.more.get_or_create(cx, || std::array::from_fn(|_| vacant_place(cx)));
            count.checked_sub(1).map_or(&self.first, |index| &more()[index]).set(cx, entry);
            self.count.set(count as u8 + 1);
        }
        Some(entry)
    }

    /// The receiver, if it is a proxy, which can have no entry, and the site has nothing to learn from it.
    #[inline(always)]
    fn expected_proxy(&self, cx: &Context, receiver: Value) -> Option<Object> {
        let has_nothing_to_learn = self.saw_uncacheable() && cx.observer().is_none();
        receiver.as_object().filter(|object| has_nothing_to_learn && object.is_proxy(cx) && !self.key.is_private())
    }

    #[inline(never)]
    pub fn get(&self, cx: &Context, receiver: Value) -> JsResult<Value> {
        if self.is_megamorphic() {
            self.report_miss(cx, receiver);
            return receiver.get_named(cx, self.key);
        }
        if let Some(proxy) = self.expected_proxy(cx, receiver) {
            return proxy.get_with_receiver(cx, self.key, receiver);
        }
        if let Some(place) = self.find(shape_of(receiver)) {
            return place.get().load(cx, receiver);
        }
        match self.remember(cx, receiver, resolve_load(cx, receiver, self.key)) {
            Some(entry) => entry.load(cx, receiver),
            None => load_uncached(cx, receiver, self.key),
        }
    }

    #[inline(never)]
    pub fn set(&self, cx: &Context, receiver: Value, value: Value, access: Access) -> JsResult<()> {
        if self.is_megamorphic() {
            self.report_miss(cx, receiver);
            return receiver.store(cx, self.key, value, access);
        }
        if self.expected_proxy(cx, receiver).is_some() {
            return store_uncached(cx, receiver, self.key, value, access);
        }
        if let Some(place) = self.find(shape_of(receiver)).filter(|place| place.get().admits(value)) {
            return place.get().store(cx, receiver, value);
        }
        match self.remember(cx, receiver, resolve_store(cx, receiver, self.key, value, access)) {
            Some(entry) => entry.store(cx, receiver, value),
            None => store_uncached(cx, receiver, self.key, value, access),
        }
    }

    /// The entry that says whether `receiver` has the key.
    #[inline]
    pub(super) fn probe(&self, cx: &Context, receiver: Value) -> Option<CacheEntry> {
        match self.find(shape_of(receiver)) {
            Some(place) => Some(place.get()),
            None => self.remember(cx, receiver, resolve_load(cx, receiver, self.key)),
        }
    }

    pub fn instance_of_profile(&self) -> Option<InstanceOfProfile> {
        self.instance_of.get().map(|profile| profile.get())
    }

    pub fn instance_of(&self, cx: &Context, value: Value, constructor: Value) -> JsResult<bool> {
        let first = InstanceOfProfile { constructor, shape: Some(shape_of(value)), objects: [ShapeId(0); 6] };
        let profile = self.instance_of.get_or_create(cx, || Weak::new(cx, first));
        let mut known = profile.get();
        if let Some(object) = value.as_object()
            && !known.objects.contains(&object.shape_id())
            && let Some(place) = known.objects.iter_mut().find(|place| place.0 == 0)
        {
            *place = object.shape(cx).cached_id();
        }
        known.constructor = if known.constructor == constructor { constructor } else { Value::HOLE };
        known.shape = known.shape.filter(|&shape| shape == shape_of(value));
        if known != profile.get() {
            profile.set(cx, known);
        }
        let method = constructor
            .is_callable()
            .then(|| self.first().try_load(constructor).or_else(|| self.probe(cx, constructor).map(|it| it.value)));
        match method.flatten().and_then(Value::intrinsic) {
            Some(Intrinsic::FunctionHasInstance) => ordinary_has_instance(cx, constructor, value),
            _ => instance_of(cx, value, constructor),
        }
    }
}
