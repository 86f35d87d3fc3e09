//! The internal methods of objects. Those named `ordinary_…` ignore an [`Exotic`], which may build on them.

use crate::function::legacy;
use crate::shape::Edge;
use crate::{
    Arguments, Array, Attributes, Context, Descriptor, Integrity, JsResult, Key, Kind, List, Object, Property, Shape,
    ShapeFlags, TypedArray, Value, keep_alive,
};

/// Internal methods that differ from the ordinary ones. Private names never reach them.
pub trait Exotic: Sync {
    /// Whether every method treats this named key in the ordinary way, so that it can be cached.
    fn is_ordinary_key(&self, _cx: &Context, _key: Key) -> bool {
        false
    }

    /// Whether the object is a proxy, which hides its prototype and may run scripts at any step.
    fn is_proxy(&self) -> bool {
        false
    }

    /// What a proxy stands for, or a TypeError once it is revoked. `None` for any other object.
    fn proxy_target(&self, _cx: &Context, _object: Object) -> JsResult<Option<Object>> {
        Ok(None)
    }

    fn get_prototype(&self, cx: &Context, object: Object) -> JsResult<Option<Object>> {
        Ok(object.shape(cx).prototype())
    }

    fn set_prototype(&self, cx: &Context, object: Object, prototype: Option<Object>) -> JsResult<bool> {
        Ok(object.ordinary_set_prototype(cx, prototype))
    }

    fn is_extensible(&self, cx: &Context, object: Object) -> JsResult<bool> {
        Ok(!object.shape(cx).has(ShapeFlags::NOT_EXTENSIBLE))
    }

    fn prevent_extensions(&self, cx: &Context, object: Object) -> JsResult<bool> {
        object.restrict(cx, Integrity::NotExtensible);
        Ok(true)
    }

    fn get_own(&self, cx: &Context, object: Object, key: Key) -> JsResult<Option<Property>>;

    fn define_own(&self, cx: &Context, object: Object, key: Key, descriptor: Descriptor) -> JsResult<bool>;

    fn has(&self, cx: &Context, object: Object, key: Key) -> JsResult<bool> {
        object.ordinary_has(cx, key)
    }

    fn get(&self, cx: &Context, object: Object, key: Key, receiver: Value) -> JsResult<Value> {
        object.ordinary_get(cx, key, receiver)
    }

    fn set(&self, cx: &Context, object: Object, key: Key, value: Value, receiver: Value) -> JsResult<bool> {
        object.ordinary_set(cx, key, value, receiver)
    }

    fn delete(&self, cx: &Context, object: Object, key: Key) -> JsResult<bool> {
        object.ordinary_delete(cx, key)
    }

    fn own_keys(&self, cx: &Context, object: Object) -> JsResult<List<Key>> {
        object.ordinary_own_keys(cx)
    }
}

impl Object {
    #[inline]
    pub fn exotic(self, cx: &Context) -> Option<&'static dyn Exotic> {
        if !self.shape(cx).has(ShapeFlags::EXOTIC) {
            return None;
        }
        match self.kind() {
            Kind::TypedArray => Some(TypedArray::EXOTIC),
            Kind::Arguments => Some(Arguments::EXOTIC),
            _ => self.class()?.exotic,
        }
    }

    pub fn is_proxy(self, cx: &Context) -> bool {
        self.exotic(cx).is_some_and(Exotic::is_proxy)
    }

    /// The exotic methods to call, with the stack checked, since they may recurse.
    #[inline]
    fn enter_exotic(self, cx: &Context) -> JsResult<Option<&'static dyn Exotic>> {
        self.exotic(cx).map(|exotic| cx.check_stack().map(|()| exotic)).transpose()
    }

    pub fn get_prototype(self, cx: &Context) -> JsResult<Option<Object>> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.get_prototype(cx, self),
            None => Ok(self.shape(cx).prototype()),
        }
    }

    pub fn set_prototype(self, cx: &Context, prototype: Option<Object>) -> JsResult<bool> {
        if let Some(prototype) = prototype {
            prototype.prepare_as_prototype(cx)?;
        }
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.set_prototype(cx, self, prototype),
            None => Ok(self.ordinary_set_prototype(cx, prototype)),
        }
    }

    pub fn ordinary_set_prototype(self, cx: &Context, prototype: Option<Object>) -> bool {
        let shape = self.shape(cx);
        if shape.prototype() == prototype {
            return true;
        }
        // Only an object that is inherited from can close a cycle from afar.
        let mut ancestors = std::iter::successors(prototype, |ancestor| ancestor.shape(cx).prototype());
        let cycle =
            if shape.has(ShapeFlags::PROTOTYPE) { ancestors.any(|it| it == self) } else { prototype == Some(self) };
        if cycle || shape.has(ShapeFlags::NOT_EXTENSIBLE | ShapeFlags::FIXED_PROTOTYPE) {
            return false;
        }
        prototype.inspect(|prototype| _ = prototype.make_prototype(cx));
        match self.shape_for(cx, None).with_prototype(cx, prototype) {
            Some(shared) => self.set_shape_id(cx, shared.id()),
            None => self.change_in_place(cx).set_prototype_in_place(cx, prototype),
        }
        true
    }

    pub fn is_extensible(self, cx: &Context) -> JsResult<bool> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.is_extensible(cx, self),
            None => Ok(!self.shape(cx).has(ShapeFlags::NOT_EXTENSIBLE)),
        }
    }

    pub fn prevent_extensions(self, cx: &Context) -> JsResult<bool> {
        if let Some(exotic) = self.enter_exotic(cx)? {
            return exotic.prevent_extensions(cx, self);
        }
        self.prepare_to_restrict(cx, Integrity::NotExtensible)?;
        self.restrict(cx, Integrity::NotExtensible);
        Ok(true)
    }

    /// Whether the object was frozen as a whole. One that was not may be frozen all the same.
    pub fn is_known_frozen(self, cx: &Context) -> bool {
        matches!(self.shape(cx).edge(), Some(Edge::Restrict(Integrity::Frozen)))
    }

    /// Prevents extensions of, seals or freezes the ordinary properties, all at once.
    pub fn restrict(self, cx: &Context, level: Integrity) {
        self.shape_for(cx, None);
        match self.elements_kind() {
            crate::ElementsKind::Frozen => {}
            kind if kind.is_dense() && level == Integrity::Frozen => {
                self.convert_elements(cx, crate::ElementsKind::Frozen)
            }
            _ => self.make_sparse(cx),
        }
        self.sparse().inspect(|sparse| sparse.restrict(cx, level));
        let shape = self.shape(cx);
        if shape.is_unique() {
            self.change_in_place(cx).restrict_in_place(cx, level);
        } else if !matches!(shape.edge(), Some(Edge::Restrict(reached)) if reached >= level) {
            self.set_shape_id(cx, shape.child(cx, Edge::Restrict(level)).id());
        }
    }

    #[inline]
    pub fn get_own(self, cx: &Context, key: Key) -> JsResult<Option<Property>> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.get_own(cx, self, key),
            None => Ok(self.ordinary_get_own(cx, key)),
        }
    }

    #[inline]
    fn length_holder(self, cx: &Context, key: Key) -> Option<Array> {
        self.cast::<Array>().filter(|_| key == cx.names.length)
    }

    pub fn ordinary_get_own(self, cx: &Context, key: Key) -> Option<Property> {
        if let Some(index) = key.as_index() {
            return self.own_element(index);
        }
        if let Some(array) = self.length_holder(cx, key) {
            return Some(array.length_property(cx));
        }
        let shape = self.shape_for(cx, Some(key));
        shape.find(key).map(|entry| Property::data(self.load(shape.locate(entry.slot)), entry.attributes))
    }

    pub fn define_own(self, cx: &Context, key: Key, descriptor: Descriptor) -> JsResult<bool> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.define_own(cx, self, key, descriptor),
            None => self.ordinary_define_own(cx, key, descriptor),
        }
    }

    pub fn ordinary_define_own(self, cx: &Context, key: Key, descriptor: Descriptor) -> JsResult<bool> {
        if let Some(array) = self.length_holder(cx, key) {
            return array.define_length(cx, descriptor);
        }
        let current = self.ordinary_get_own(cx, key);
        if !descriptor.is_compatible(cx, self.can_add(cx, key), current) {
            return Ok(false);
        }
        self.put_own(cx, key, descriptor.apply(cx, current)).map(|()| true)
    }

    #[inline]
    pub(super) fn can_add(self, cx: &Context, key: Key) -> bool {
        let shape = self.shape(cx);
        let lengthens = || key.as_index().zip(self.cast::<Array>()).is_some_and(|(index, array)| index >= array.len());
        !(shape.has(ShapeFlags::NOT_EXTENSIBLE) || shape.has(ShapeFlags::READONLY_LENGTH) && lengthens())
    }

    pub(super) fn put_own(self, cx: &Context, key: Key, property: Property) -> JsResult<()> {
        match key.as_index() {
            Some(index) => return self.put_element(cx, index, property),
            None => self.put_property(cx, key, property),
        }
        Ok(())
    }

    /// Walks up from this object's prototype while objects are ordinary: the property, or the exotic
    /// object that must be asked.
    #[inline]
    fn find_inherited(self, cx: &Context, key: Key) -> Result<Option<Property>, Object> {
        let mut object = self;
        while let Some(prototype) = object.shape(cx).prototype() {
            if prototype.shape(cx).has(ShapeFlags::EXOTIC) {
                return Err(prototype);
            }
            if let Some(property) = prototype.ordinary_get_own(cx, key) {
                return Ok(Some(property));
            }
            object = prototype;
        }
        Ok(None)
    }

    #[inline]
    fn find(self, cx: &Context, key: Key) -> JsResult<Result<Option<Property>, Object>> {
        Ok(self.get_own(cx, key)?.map_or_else(|| self.find_inherited(cx, key), |own| Ok(Some(own))))
    }

    pub fn has(self, cx: &Context, key: Key) -> JsResult<bool> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.has(cx, self, key),
            None => self.ordinary_has(cx, key),
        }
    }

    pub fn ordinary_has(self, cx: &Context, key: Key) -> JsResult<bool> {
        self.find(cx, key)?.map_or_else(|exotic| exotic.has(cx, key), |found| Ok(found.is_some()))
    }

    pub fn get_with_receiver(self, cx: &Context, key: Key, receiver: Value) -> JsResult<Value> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.get(cx, self, key, receiver),
            None => self.ordinary_get(cx, key, receiver),
        }
    }

    pub fn ordinary_get(self, cx: &Context, key: Key, receiver: Value) -> JsResult<Value> {
        match self.find(cx, key)? {
            Ok(Some(property)) => match legacy::answering_function(cx, key, property, receiver) {
                Some(function) => function.legacy_property(cx, key),
                None => property.read(cx, receiver),
            },
            Ok(None) => Ok(Value::UNDEFINED),
            Err(exotic) => exotic.get_with_receiver(cx, key, receiver),
        }
    }

    pub fn set_with_receiver(self, cx: &Context, key: Key, value: Value, receiver: Value) -> JsResult<bool> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.set(cx, self, key, value, receiver),
            None => self.ordinary_set(cx, key, value, receiver),
        }
    }

    pub fn ordinary_set(self, cx: &Context, key: Key, value: Value, receiver: Value) -> JsResult<bool> {
        let found = match self.find(cx, key)? {
            Ok(found) => found,
            Err(exotic) => return exotic.set_with_receiver(cx, key, value, receiver),
        };
        if let Some(setter) = found.and_then(Property::accessor).map(|pair| pair.setter()) {
            if found.is_some_and(|found| legacy::answering_function(cx, key, found, receiver).is_some()) {
                return Ok(true);
            }
            return Ok(!setter.is_undefined() && setter.call(cx, receiver, &[value]).map(|_| true)?);
        }
        let Some(receiver) = receiver.as_object().filter(|_| found.is_none_or(Property::is_writable)) else {
            return Ok(false);
        };
        let plain = !receiver.shape(cx).has(ShapeFlags::EXOTIC) && receiver.length_holder(cx, key).is_none();
        match if found.is_none() && receiver == self { None } else { receiver.get_own(cx, key)? } {
            None => receiver.try_create_data_property(cx, key, value),
            Some(own) if !own.is_writable() => Ok(false),
            Some(own) if plain => receiver.put_own(cx, key, Property::data(value, own.attributes)).map(|()| true),
            Some(_) => receiver.define_own(cx, key, Descriptor { value: Some(value), ..Descriptor::default() }),
        }
    }

    /// CreateDataProperty: false if it is refused.
    #[inline]
    pub fn try_create_data_property(self, cx: &Context, key: Key, value: Value) -> JsResult<bool> {
        if !self.shape(cx).has(ShapeFlags::EXOTIC) && self.can_add(cx, key) && self.ordinary_get_own(cx, key).is_none()
        {
            match key.as_index() {
                Some(index) => self.put_element(cx, index, Property::data(value, Attributes::DEFAULT))?,
                None => self.add_property(cx, key, value, Attributes::DEFAULT),
            }
            return Ok(true);
        }
        self.define_own(cx, key, Descriptor::data(value, Attributes::DEFAULT))
    }

    pub fn delete(self, cx: &Context, key: Key) -> JsResult<bool> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.delete(cx, self, key),
            None => self.ordinary_delete(cx, key),
        }
    }

    pub fn ordinary_delete(self, cx: &Context, key: Key) -> JsResult<bool> {
        if self.kind() == Kind::Object && key.as_index().is_none() {
            let Some(entry) = self.shape_for(cx, Some(key)).find(key) else { return Ok(true) };
            if entry.attributes.contains(Attributes::CONFIGURABLE) {
                self.remove_property(cx, entry);
                return Ok(true);
            }
        }
        match (self.get_own(cx, key)?, key.as_index()) {
            (None, _) => {}
            (Some(property), _) if !property.is_configurable() => return Ok(false),
            (_, Some(index)) => self.remove_element(cx, index),
            (_, None) => self.shape(cx).find(key).into_iter().for_each(|entry| self.remove_property(cx, entry)),
        }
        Ok(true)
    }

    /// Indices in ascending order, then strings, then symbols.
    pub fn own_keys(self, cx: &Context) -> JsResult<List<Key>> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.own_keys(cx, self),
            None => {
                // Each key is listed twice on the way.
                let count = self.storage().capacity() as usize + self.shape(cx).slot_count() as usize;
                cx.check_allocation(count * 2 * size_of::<Key>()).and_then(|()| self.ordinary_own_keys(cx))
            }
        }
    }

    pub fn ordinary_own_keys(self, cx: &Context) -> JsResult<List<Key>> {
        let shape: Shape = self.shape_for(cx, None);
        let (indices, entries) = (self.element_indices(), shape.entries());
        let keys = List::with_capacity(cx, indices.len() + entries.len() + 1)?;
        indices.into_iter().try_for_each(|index| keys.push(cx, Key::index(index)))?;
        if self.kind() == Kind::Array {
            keys.push(cx, cx.names.length)?;
        }
        let named = || entries.iter().map(|entry| entry.key);
        named().filter(|key| !key.is_symbol()).try_for_each(|key| keys.push(cx, key))?;
        named().filter(|key| key.is_symbol() && !key.is_private()).try_for_each(|key| keys.push(cx, key))?;
        keep_alive(self);
        Ok(keys)
    }
}
