//! Dictionary elements: an ordered map, held in the only item of the object's storage.

use std::collections::BTreeMap;
use std::ops::Range;

use super::elements::MAX_DENSE_LENGTH;
use crate::memory::storage::Storage;
use crate::{
    Array, Attributes, Boxed, Context, ElementsKind, Footprint, GcRefCell, Integrity, JsResult, Key, Kind, Object,
    Property, ShapeFlags, Trace,
};

/// What an element takes, given that the nodes of the tree are about half full.
const ELEMENT_BYTES: usize = 2 * size_of::<(u32, Property)>();
/// The elements that fit the first node, which is allocated whole.
const NODE_ELEMENTS: usize = 6;
/// Converting so many takes about a millisecond.
const MANY_ELEMENTS: u32 = 1 << 16;

#[derive(Default, Trace)]
pub(super) struct Sparse(GcRefCell<BTreeMap<u32, Property>>, Footprint);

impl Sparse {
    fn count(&self, cx: &Context) {
        self.1.set(&cx.heap, self.0.borrow().len().max(NODE_ELEMENTS) * ELEMENT_BYTES);
    }

    pub fn get(&self, index: u32) -> Option<Property> {
        self.0.borrow().get(&index).copied()
    }

    pub fn count_elements(&self) -> usize {
        self.0.borrow().len()
    }

    pub fn indices(&self) -> Vec<u32> {
        self.0.borrow().keys().copied().collect()
    }

    /// From the first to the last index in `range`, which must not be inverted.
    pub fn span(&self, range: Range<u32>) -> Option<Range<u32>> {
        let map = self.0.borrow();
        let mut indices = map.range(range).map(|(&index, _)| index);
        let first = indices.next()?;
        Some(first..indices.next_back().unwrap_or(first) + 1)
    }
}

impl Boxed<Sparse> {
    pub(super) fn restrict(self, cx: &Context, level: Integrity) {
        self.0.update(cx, self, |map| {
            map.values_mut().for_each(|property| property.attributes = level.restrict(property.attributes))
        });
    }

    /// Removes the elements from `length` up, stopping above the last that cannot be deleted. Gives the length left.
    pub(super) fn truncate(self, cx: &Context, length: u32) -> u32 {
        let length = self.0.update(cx, self, |map| {
            let permanent = map.range(length..).rfind(|(_, property)| !property.is_configurable());
            let length = permanent.map_or(length, |(&index, _)| index + 1);
            map.split_off(&length);
            length
        });
        self.count(cx);
        length
    }
}

impl Object {
    pub(super) fn sparse(self) -> Option<Boxed<Sparse>> {
        let storage = self.storage();
        if self.elements_kind() != ElementsKind::Dictionary || storage.capacity() == 0 {
            return None;
        }
        Boxed::from_value(storage.get(0))
    }

    fn attach_sparse(self, cx: &Context, sparse: Boxed<Sparse>) {
        let storage = Storage::new(cx, Kind::Storage, 1, crate::Value::from(sparse).bits());
        self.set_storage(cx, storage);
    }

    /// Comes before a step that makes the elements sparse and cannot fail. This fails if there is no room, since they
    /// take several times their dense size. It converts many elements itself, in a way that a limit can stop.
    #[inline]
    pub fn prepare_for_sparse(self, cx: &Context) -> JsResult<()> {
        if self.elements_kind() > ElementsKind::Frozen {
            return Ok(());
        }
        let capacity = self.storage().capacity();
        if !cx.has_room(capacity as usize * ELEMENT_BYTES) {
            cx.check_allocation(self.count_dense() * ELEMENT_BYTES)?;
        }
        if capacity > MANY_ELEMENTS && self.elements_kind().readable().is_some() {
            self.make_sparse_in_parts(cx)?;
        }
        Ok(())
    }

    /// The object is unchanged until the last element has been copied.
    #[cold]
    fn make_sparse_in_parts(self, cx: &Context) -> JsResult<()> {
        let mut map = BTreeMap::new();
        for index in self.element_indices() {
            cx.poll()?;
            map.extend(self.own_element(index).map(|property| (index, property)));
        }
        self.replace_by_sparse(cx, map);
        Ok(())
    }

    /// [`Object::prepare_for_sparse`] for an object that is about to be inherited from, which makes it sparse.
    #[inline]
    pub fn prepare_as_prototype(self, cx: &Context) -> JsResult<()> {
        if self.elements_kind() <= ElementsKind::Mapped { self.prepare_for_sparse(cx) } else { Ok(()) }
    }

    /// Likewise for what [`Object::restrict`] does to the elements.
    pub fn prepare_to_restrict(self, cx: &Context, level: Integrity) -> JsResult<()> {
        match self.elements_kind() {
            kind if level == Integrity::Frozen && kind.is_double() => {
                cx.check_allocation(self.storage().capacity() as usize * size_of::<f64>())
            }
            kind if level == Integrity::Frozen && kind.is_dense() => Ok(()),
            ElementsKind::Frozen => Ok(()),
            _ => self.prepare_for_sparse(cx),
        }
    }

    pub(crate) fn make_sparse(self, cx: &Context) {
        if self.elements_kind() > ElementsKind::Frozen {
            return;
        }
        let mut map = BTreeMap::new();
        for index in self.element_indices() {
            map.extend(self.own_element(index).map(|property| (index, property)));
        }
        self.replace_by_sparse(cx, map);
    }

    /// The dense storage keeps the values of `elements` alive until they have a new home.
    fn replace_by_sparse(self, cx: &Context, elements: BTreeMap<u32, Property>) {
        if elements.is_empty() {
            self.set_storage(cx, cx.empty_storage);
        } else {
            let sparse = Boxed::new(cx, Sparse::default());
            sparse.0.update(cx, sparse, |map| *map = elements);
            sparse.count(cx);
            self.attach_sparse(cx, sparse);
        }
        self.set_elements_kind(cx, ElementsKind::Dictionary);
    }

    pub(super) fn put_sparse(self, cx: &Context, index: u32, property: Property) {
        self.make_sparse(cx);
        let sparse = self.sparse().unwrap_or_else(|| {
            let sparse = Boxed::new(cx, Sparse::default());
            self.attach_sparse(cx, sparse);
            sparse
        });
        let added = sparse.0.update(cx, sparse, |map| map.insert(index, property).is_none());
        sparse.count(cx);
        let shape = self.shape(cx);
        if shape.has(ShapeFlags::PROTOTYPE) {
            shape.key_changed(cx, Key::ELEMENTS);
        } else if added && !shape.has(ShapeFlags::NOT_EXTENSIBLE | ShapeFlags::READONLY_LENGTH | ShapeFlags::EXOTIC) {
            self.make_dense_if_full(cx, sparse);
        }
    }

    /// Looks again each time that the number of elements doubles.
    fn make_dense_if_full(self, cx: &Context, sparse: Boxed<Sparse>) {
        let map = sparse.0.borrow();
        let end = map.last_key_value().map_or(0, |(&last, _)| last + 1).max(self.cast().map_or(0, Array::len));
        let full =
            map.len() >= 32 && map.len().is_power_of_two() && end < MAX_DENSE_LENGTH && map.len() * 8 >= end as usize;
        if !full || map.values().any(|property| property.attributes != Attributes::DEFAULT) {
            return;
        }
        let kind = match self.kind() {
            Kind::Array => {
                map.values().fold(ElementsKind::HoleyInt, |kind, item| kind.join(ElementsKind::of_value(item.value)))
            }
            _ => ElementsKind::HoleyAny,
        };
        self.set_storage(cx, Storage::new(cx, kind.storage_kind(), end, kind.hole()));
        self.set_elements_kind(cx, kind);
        map.iter().for_each(|(&index, property)| _ = self.store_dense(cx, kind, index, property.value));
    }

    pub(super) fn remove_sparse(self, cx: &Context, index: u32) {
        if let Some(sparse) = self.sparse() {
            sparse.0.update(cx, sparse, |map| map.remove(&index));
            sparse.count(cx);
        }
    }
}
