//! The feedback of one instruction with a computed key, and the accesses themselves.

use std::cell::Cell;

use super::resolve::{load_uncached, nullish_receiver, store_uncached};
use super::{Access, Action, PropertySite, shape_of};
use crate::{
    Array, Attributes, Context, ElementsKind, JsResult, JsString, Key, Object, Property, ShapeId, TenuredBox, Trace,
    TypedArray, Value, Weak, exact_int32,
};

const MAX_SHAPES: usize = 6;
/// An object that gets more properties than this through computed keys becomes a dictionary, unless it is taking the
/// shape of others, as a copy does.
const MAX_KEYED_PROPERTIES: u32 = 32;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    #[repr(transparent)]
    pub struct ElementFlags: u16 {
        /// An index past the end. For a store to an array: one that appended.
        const OUT_OF_BOUNDS = 1;
        /// A hole was read or filled.
        const HOLE = 1 << 1;
        /// More receiver shapes than the site lists.
        const MEGAMORPHIC = 1 << 2;
        /// An indexed access that no fast path covers.
        const SLOW = 1 << 3;
        /// More than one name, or a key that needed converting.
        const MANY_NAMES = 1 << 4;
        /// A typed array was given something other than an int32.
        const DOUBLE_VALUE = 1 << 5;
        /// A `for`-`in` load could not use the enumerator's slot.
        const LEFT_ENUMERATOR = 1 << 6;
        const NEGATIVE_INDEX = 1 << 7;
        /// A store changed its receiver's elements kind.
        const TRANSITION = 1 << 8;
    }
}

#[repr(C)]
#[derive(Default, Trace)]
#[checkpoint(keep)]
pub struct ElementSite {
    /// The receivers of indexed accesses, the latest first; zero where unused.
    pub shapes: [Weak<ShapeId>; MAX_SHAPES],
    pub flags: Cell<ElementFlags>,
    /// The cache for the first name or symbol that came as a key.
    named: TenuredBox<PropertySite>,
}

/// The key as an int32, whichever way the number is stored.
#[inline(always)]
fn int_key(key: Value) -> Option<i32> {
    key.as_int().or_else(|| exact_int32(key.as_number()? + 0.0))
}

impl Context {
    fn strings_inherit_no_elements(&self) -> bool {
        let prototype = self.prototype(crate::BuiltinId::String);
        prototype.has_no_elements() && prototype.shape(self).inherits_no_elements(self)
    }

    /// A watchpoint that holds while a string reads as undefined past its end.
    pub fn watch_string_elements(&self) -> Option<crate::Watchpoint> {
        // No shape inherits from it, so it may not yet be known as a prototype.
        let shape = self.prototype(crate::BuiltinId::String).make_prototype(self);
        self.strings_inherit_no_elements().then(|| shape.watch_key(self, Key::ELEMENTS))?
    }
}

impl ElementSite {
    pub fn receiver_shapes(&self) -> impl Iterator<Item = ShapeId> {
        self.shapes.iter().map(Weak::get).filter(|shape| shape.0 != 0)
    }

    pub fn named(&self) -> Option<&PropertySite> {
        self.named.get()
    }

    #[inline]
    pub fn note(&self, flags: ElementFlags) {
        self.flags.set(self.flags.get() | flags);
    }

    #[inline(always)]
    fn note_shape(&self, cx: &Context, shape: ShapeId) {
        if self.shapes[0].get() != shape {
            self.note_other_shape(cx, shape);
        }
    }

    fn note_other_shape(&self, cx: &Context, shape: ShapeId) {
        if let Some(place) = self.shapes.iter().find(|place| place.get() == shape) {
            return place.swap(&self.shapes[0]);
        }
        let Some(place) = self.shapes.iter().find(|place| place.get().0 == 0) else {
            return self.note(ElementFlags::MEGAMORPHIC);
        };
        cx.shape(shape).map(crate::Shape::cached_id);
        place.set(cx, shape);
        place.swap(&self.shapes[0]);
    }

    /// A load in bounds from the latest shape. It needs no feedback.
    #[inline(always)]
    pub(crate) fn try_get(&self, cx: &Context, receiver: Value, key: Value) -> Option<Value> {
        let (index, object) = (key.as_int()? as u32, receiver.as_object()?);
        if object.shape_id() != self.shapes[0].get() {
            return None;
        }
        object.dense_element(index).or_else(|| object.cast::<TypedArray>()?.element(cx, index as i32 as usize))
    }

    /// A load in bounds from dense elements, at a site that has no room for more shapes.
    #[inline(always)]
    pub fn try_get_megamorphic(&self, receiver: Value, key: Value) -> Option<Value> {
        let index = key.as_int().filter(|_| self.flags.get().contains(ElementFlags::MEGAMORPHIC))?;
        receiver.as_object()?.dense_element(index as u32)
    }

    #[inline(always)]
    pub(crate) fn try_set(&self, cx: &Context, receiver: Value, key: Value, value: Value) -> bool {
        let (Some(index), Some(object)) = (key.as_int(), receiver.as_object()) else { return false };
        if object.shape_id() != self.shapes[0].get() {
            return false;
        }
        match (object.cast::<TypedArray>(), value.as_int()) {
            (None, _) => object.replace_dense_element(cx, index as u32, value),
            (Some(array), Some(int)) => {
                object.elements_kind() <= ElementsKind::Uint32
                    && object.elements_kind() != ElementsKind::Uint8Clamped
                    && array.set_bits(index as usize, int as u64)
            }
            _ => false,
        }
    }

    /// The site's own cache, if `key` is the only name that it has seen.
    #[inline]
    fn site_for(&self, cx: &Context, original: Value, key: Key) -> Option<&PropertySite> {
        if self.flags.get().contains(ElementFlags::MANY_NAMES) {
            return None;
        }
        let site = (key.raw() == original && key.as_index().is_none())
            .then(|| self.named.get_or_create(cx, || PropertySite::new(cx, key)));
        let site = site.filter(|site| site.key == key);
        if site.is_none() {
            self.note(ElementFlags::MANY_NAMES);
        }
        site
    }

    #[inline]
    fn to_key(cx: &Context, receiver: Value, key: Value, writing: bool) -> JsResult<Key> {
        if receiver.is_nullish() && key.is_object() {
            return Err(nullish_receiver(cx, receiver, &key.describe(cx), writing));
        }
        key.to_key(cx)
    }

    /// The key, if it is one of many names here, which needs no more feedback.
    #[inline(always)]
    fn another_name(&self, cx: &Context, key: Value) -> Option<Key> {
        Key::known_name(cx, key).filter(|_| self.flags.get().contains(ElementFlags::MANY_NAMES))
    }

    #[inline(always)]
    pub fn get(&self, cx: &Context, receiver: Value, key: Value) -> JsResult<Value> {
        let Some(name) = self.another_name(cx, key) else { return self.get_slowly(cx, receiver, key) };
        match cx.shared_cache.try_load(receiver, name) {
            Some(value) => Ok(value),
            None => ElementSite::get_by_name(cx, receiver, name),
        }
    }

    #[inline(never)]
    fn get_by_name(cx: &Context, receiver: Value, name: Key) -> JsResult<Value> {
        let Some(dictionary) = receiver.as_object().filter(|object| object.shape(cx).is_unique()) else {
            return receiver.get(cx, name);
        };
        // A dictionary's own table is as quick as the shared cache, which its keys would flood.
        match dictionary.plain_data_entry(cx, name) {
            Some((shape, entry)) => Ok(dictionary.load(shape.locate(entry.slot))),
            None => load_uncached(cx, receiver, name),
        }
    }

    #[inline(never)]
    fn get_slowly(&self, cx: &Context, receiver: Value, key: Value) -> JsResult<Value> {
        if let Some(index) = int_key(key) {
            return self.get_index(cx, receiver, index);
        }
        let name = ElementSite::to_key(cx, receiver, key, false)?;
        match self.site_for(cx, key, name) {
            Some(site) => site.get(cx, receiver),
            None => ElementSite::get_by_name(cx, receiver, name),
        }
    }

    #[inline]
    fn get_index(&self, cx: &Context, receiver: Value, index: i32) -> JsResult<Value> {
        if self.shapes[0].get() != shape_of(receiver) {
            self.note_other_shape(cx, shape_of(receiver));
            cx.observer().zip(receiver.cast()).inspect(|(observer, array)| observer.array_met(self, *array));
        }
        let missed = if let Some(string) = receiver.as_string() {
            match string.chars(cx).get(index as usize) {
                Some(unit) => return Ok(JsString::from_code_unit(cx, unit).into()),
                None => ElementFlags::OUT_OF_BOUNDS,
            }
        } else if let Some(array) = receiver.cast::<TypedArray>() {
            return Ok(array.element(cx, index as usize).unwrap_or_else(|| {
                self.note(ElementFlags::OUT_OF_BOUNDS);
                Value::UNDEFINED
            }));
        } else if let Some(object) = receiver.as_object().filter(|object| object.elements_kind().readable().is_some()) {
            if let Some(value) = object.dense_element(index as u32) {
                return Ok(value);
            }
            let within = (index as u32) < object.cast().map_or(object.storage().capacity(), Array::len);
            if index >= 0 && object.shape(cx).inherits_no_elements(cx) {
                self.note(if within { ElementFlags::HOLE } else { ElementFlags::OUT_OF_BOUNDS });
                return Ok(Value::UNDEFINED);
            }
            if index < 0 { ElementFlags::NEGATIVE_INDEX } else { ElementFlags::SLOW }
        } else {
            ElementFlags::SLOW
        };
        self.note(if index < 0 { ElementFlags::NEGATIVE_INDEX } else { missed });
        if index >= 0 && receiver.is_string() && cx.strings_inherit_no_elements() {
            return Ok(Value::UNDEFINED);
        }
        receiver.get(cx, Value::int(index).to_key(cx)?)
    }

    #[inline(always)]
    pub fn set(&self, cx: &Context, receiver: Value, key: Value, value: Value, access: Access) -> JsResult<()> {
        if let Some(name) = self.another_name(cx, key).filter(|_| receiver.is_object())
            && cx.shared_cache.try_store(cx, receiver, name, value, access)
        {
            return Ok(());
        }
        self.set_slowly(cx, receiver, key, value, access)
    }

    #[inline(never)]
    fn set_slowly(&self, cx: &Context, receiver: Value, key: Value, value: Value, access: Access) -> JsResult<()> {
        if let Some(index) = int_key(key) {
            self.note_shape(cx, shape_of(receiver));
            if let Some(object) = receiver.as_object()
                && self.set_index(cx, object, index, value, access)?
            {
                return Ok(());
            }
            self.note(ElementFlags::SLOW);
            return receiver.store(cx, key.to_key(cx)?, value, access);
        }
        let name = ElementSite::to_key(cx, receiver, key, true)?;
        if let Some(site) = self.site_for(cx, key, name) {
            return site.set(cx, receiver, value, access);
        }
        if let Some(object) = receiver.as_object().filter(|_| name.as_index().is_none()) {
            let shape = object.shape(cx);
            if shape.is_unique()
                && matches!(access, Access::SetSloppy | Access::SetStrict)
                && let Some((shape, entry)) = object.plain_data_entry(cx, name)
                && entry.attributes.contains(Attributes::WRITABLE)
            {
                object.overwrite(cx, shape, entry, value);
                return Ok(());
            }
            let is_new = || shape.find(name).is_none() && !shape.leads_to(cx, name);
            if shape.is_unique() || shape.slot_count() >= MAX_KEYED_PROPERTIES && is_new() {
                object.make_unique(cx);
                return store_uncached(cx, receiver, name, value, access);
            }
        }
        receiver.store(cx, name, value, access)
    }

    /// False if the store needs the general path.
    #[inline]
    fn set_index(&self, cx: &Context, object: Object, index: i32, value: Value, access: Access) -> JsResult<bool> {
        if let Some(array) = object.cast::<TypedArray>().filter(|_| access != Access::Define) {
            if !value.is_int() {
                self.note(if value.is_number() || value.is_boolean() || value.is_nullish() {
                    ElementFlags::DOUBLE_VALUE
                } else {
                    ElementFlags::SLOW
                });
            }
            if !array.set_bits(index as usize, array.element_type().encode(cx, value)?) {
                self.note(ElementFlags::OUT_OF_BOUNDS);
            }
            return Ok(true);
        }
        let Some(index) = u32::try_from(index).ok().filter(|_| object.elements_kind().is_dense()) else {
            return Ok(false);
        };
        if object.replace_dense_element(cx, index, value) {
            return Ok(true);
        }
        if object.dense_element(index).is_none() {
            if access != Access::Define && !object.shape(cx).inherits_no_elements(cx) {
                return Ok(false);
            }
            let end = object.cast().map_or(object.storage().capacity(), Array::len);
            self.note(if index < end { ElementFlags::HOLE } else { ElementFlags::OUT_OF_BOUNDS });
        }
        let before = object.shape_id();
        object.put_element(cx, index, Property::data(value, Attributes::DEFAULT))?;
        if object.shape_id() != before {
            self.note(ElementFlags::TRANSITION);
            self.note_shape(cx, object.shape_id());
        }
        Ok(true)
    }

    /// `key in receiver`
    #[inline(always)]
    pub fn has(&self, cx: &Context, receiver: Value, key: Value) -> JsResult<bool> {
        match receiver.as_object().zip(self.another_name(cx, key)) {
            Some((object, name)) => object.has_cached(cx, name),
            None => self.has_slowly(cx, receiver, key),
        }
    }

    #[inline(never)]
    fn has_slowly(&self, cx: &Context, receiver: Value, key: Value) -> JsResult<bool> {
        let Some(object) = receiver.as_object() else {
            let (key, receiver) = (key.describe(cx), receiver.describe(cx));
            return Err(cx.type_error(format!("Cannot use 'in' operator to search for {key} in {receiver}")));
        };
        if let Some(index) = key.as_int() {
            self.note_shape(cx, object.shape_id());
            if object.dense_element(index as u32).is_some() {
                return Ok(true);
            }
            self.note(ElementFlags::HOLE);
            return object.has_cached(cx, key.to_key(cx)?);
        }
        let name = key.to_key(cx)?;
        match self
            .site_for(cx, key, name)
            .filter(|site| !site.is_megamorphic())
            .and_then(|site| site.probe(cx, receiver))
        {
            Some(entry) => Ok(entry.action != Action::Missing),
            None => object.has_cached(cx, name),
        }
    }
}
