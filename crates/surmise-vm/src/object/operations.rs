//! The abstract operations on objects that built-ins are written in.

use crate::{Array, BuiltinId, Context, Descriptor, JsResult, Key, List, Object, Property, Value};

impl Object {
    #[inline]
    pub fn get(self, cx: &Context, key: Key) -> JsResult<Value> {
        Value::from(self).get(cx, key)
    }

    /// An element of any array-like object.
    #[inline]
    pub fn get_index(self, cx: &Context, index: u64) -> JsResult<Value> {
        match u32::try_from(index).ok().and_then(|index| self.dense_element(index)) {
            Some(value) => Ok(value),
            None => self.get_unusual_index(cx, index),
        }
    }

    fn get_unusual_index(self, cx: &Context, index: u64) -> JsResult<Value> {
        let key = Key::integer(cx, index);
        if let Some(index) = key.as_index() {
            if let Some(value) = self.mapped_element(index) {
                return Ok(value);
            }
            // As in `Array.from({ length })`.
            if self.has_no_elements() && self.exotic(cx).is_none() && self.shape(cx).inherits_no_elements(cx) {
                return Ok(Value::UNDEFINED);
            }
        }
        self.get(cx, key)
    }

    /// An element of the `arguments` of a sloppy function with parameters, found without a lookup.
    #[inline]
    pub fn mapped_element(self, index: u32) -> Option<Value> {
        self.cast::<crate::Arguments>()?.mapped_element(index)
    }

    /// HasOwnProperty, where that runs no script and changes no shape.
    #[inline]
    pub fn has_own_plainly(self, cx: &Context, key: Value) -> Option<bool> {
        let shape = self.shape(cx);
        if shape.has(crate::ShapeFlags::EXOTIC | crate::ShapeFlags::LAZY) {
            return None;
        }
        let key =
            Key::known_name(cx, key).or_else(|| Key::immediate(key)).or_else(|| Some(key.as_string()?.to_key(cx)))?;
        if key.as_index().is_some() || key == cx.names.length {
            return Some(self.ordinary_get_own(cx, key).is_some());
        }
        Some(shape.find(key).is_some())
    }

    /// The own data property with this name, if the object is a plain one.
    #[inline(always)]
    pub(crate) fn plain_data_entry(self, cx: &Context, name: Key) -> Option<(crate::Shape, crate::shape::Entry)> {
        let shape = self.shape(cx);
        if self.kind() != crate::Kind::Object || shape.has(crate::ShapeFlags::EXOTIC | crate::ShapeFlags::LAZY) {
            return None;
        }
        Some((shape, shape.find(name).filter(|entry| !entry.attributes.contains(crate::Attributes::ACCESSOR))?))
    }

    /// Assigns as strict code does: a refusal throws.
    #[inline]
    pub fn set(self, cx: &Context, key: Key, value: impl Into<Value>) -> JsResult<()> {
        Value::from(self).set(cx, key, value.into(), true)
    }

    pub fn has_own(self, cx: &Context, key: Key) -> JsResult<bool> {
        Ok(self.get_own(cx, key)?.is_some())
    }

    /// CreateDataPropertyOrThrow.
    #[inline]
    pub fn create_data_property(self, cx: &Context, key: Key, value: impl Into<Value>) -> JsResult<()> {
        crate::cache::define_shared(cx, self, key, value.into())
    }

    pub fn define_or_throw(self, cx: &Context, key: Key, descriptor: Descriptor) -> JsResult<()> {
        if self.define_own(cx, key, descriptor)? { Ok(()) } else { Err(self.refused_definition(cx, key)) }
    }

    pub fn delete_or_throw(self, cx: &Context, key: Key) -> JsResult<()> {
        if self.delete(cx, key)? {
            return Ok(());
        }
        Err(cx.type_error(format!("Cannot delete property '{}' of {}", key.display(cx), self.value().describe(cx))))
    }

    /// LengthOfArrayLike.
    #[inline]
    pub fn length(self, cx: &Context) -> JsResult<u64> {
        match self.cast::<Array>() {
            Some(array) => Ok(array.len().into()),
            None => self.get(cx, cx.names.length)?.to_length(cx),
        }
    }

    /// CreateListFromArrayLike, for lists of arguments.
    pub fn to_list(self, cx: &Context) -> JsResult<List> {
        let length = self.length(cx)?;
        cx.check_argument_count(length)?;
        let list = List::with_capacity(cx, length as usize)?;
        for index in 0..length {
            cx.poll()?;
            list.push(cx, self.get_index(cx, index)?)?;
        }
        Ok(list)
    }

    /// The object behind any number of proxies.
    pub fn unwrap_proxies(self, cx: &Context) -> JsResult<Object> {
        let mut object = self;
        while let Some(target) = object.exotic(cx).map_or(Ok(None), |exotic| exotic.proxy_target(cx, object))? {
            cx.poll()?;
            object = target;
        }
        Ok(object)
    }

    /// SpeciesConstructor.
    pub fn species_constructor(self, cx: &Context, default: BuiltinId) -> JsResult<Object> {
        let Some(constructor) = self.get(cx, cx.names.constructor)?.defined() else {
            return Ok(cx.constructor(default));
        };
        let constructor =
            constructor.as_object().ok_or_else(|| cx.type_error("The .constructor property is not an object"))?;
        let species = constructor.get(cx, cx.symbols.species)?;
        if species.is_nullish() {
            return Ok(cx.constructor(default));
        }
        let species = species.as_object().filter(|species| species.is_constructor(cx));
        species.ok_or_else(|| cx.type_error("object.constructor[Symbol.species] is not a constructor"))
    }

    /// Looks `key` up without running a script, giving up at a proxy. For messages and fast-path checks.
    pub fn peek(self, cx: &Context, key: Key) -> Option<Property> {
        std::iter::successors(Some(self), |object| object.shape(cx).prototype())
            .take_while(|object| !object.is_proxy(cx))
            .find_map(|object| object.ordinary_get_own(cx, key))
    }

    /// The name of the `constructor` that this object has or inherits, found without running a script.
    pub fn constructor_name(self, cx: &Context) -> Option<String> {
        if let Some(crate::shape::Lazy::Prototype(id)) = self.shape(cx).lazy() {
            return Some(cx.builtin(id).name.to_owned());
        }
        let constructor = self.peek(cx, cx.names.constructor)?.value.as_object()?;
        Some(constructor.function_name(cx)).filter(|name| !name.is_empty())
    }

    /// The code of a prototype's `constructor`, found without running a script.
    pub fn constructor_code(self, cx: &Context) -> Option<crate::Code> {
        let entry = self.shape(cx).find(cx.names.constructor).and_then(|_| self.peek(cx, cx.names.constructor))?;
        entry.value.cast().map(crate::Closure::code)
    }

    /// Whether `ancestor` is on this object's prototype chain.
    #[inline]
    pub fn inherits_from(self, cx: &Context, ancestor: Object) -> JsResult<bool> {
        let mut object = self;
        while let Some(prototype) = object.get_prototype(cx)? {
            if prototype == ancestor {
                return Ok(true);
            }
            object = prototype;
        }
        Ok(false)
    }

    /// CopyDataProperties.
    pub fn copy_data_properties(self, cx: &Context, source: Value, excluded: &[Key]) -> JsResult<()> {
        if source.is_nullish() {
            return Ok(());
        }
        let source = source.to_object(cx)?;
        if self.copy_by_plan(cx, source, excluded, crate::Copying::Define) {
            return Ok(());
        }
        let copy = |key, value| self.create_data_property(cx, key, value);
        source.for_each_enumerable(cx, |key| !excluded.contains(&key), copy)
    }

    /// Visits the own enumerable properties whose keys are `wanted`, in the way of `Object.assign`: the
    /// keys are listed first, and each is checked again when its turn comes.
    pub fn for_each_enumerable(
        self,
        cx: &Context,
        wanted: impl Fn(Key) -> bool,
        mut visit: impl FnMut(Key, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let enumerator = self.own_enumerator(cx).filter(|enumerator| !enumerator.omits_keys);
        let keys = match enumerator {
            Some(enumerator) => enumerator.own_keys(),
            None => self.own_keys(cx)?,
        };
        for (position, key) in keys.iter().enumerate().filter(|&(_, key)| wanted(key)) {
            cx.poll()?;
            if let Some(value) = enumerator.and_then(|enumerator| enumerator.load(self, position)) {
                visit(key, value)?;
            } else if self.get_own(cx, key)?.is_some_and(Property::is_enumerable) {
                visit(key, self.get(cx, key)?)?;
            }
        }
        Ok(())
    }

    /// The own enumerable string keys, as strings: the content of `Object.keys`. The list may be shared,
    /// and is then frozen.
    pub fn enumerable_names(self, cx: &Context) -> JsResult<List> {
        if let Some(enumerator) = self.own_enumerator(cx) {
            return Ok(enumerator.keys);
        }
        let names = List::new(cx);
        for key in self.own_keys(cx)?.iter().filter(|key| !key.is_symbol()) {
            cx.poll()?;
            if self.get_own(cx, key)?.is_some_and(Property::is_enumerable) {
                names.push(cx, key.to_value(cx))?;
            }
        }
        Ok(names)
    }
}

impl Value {
    /// GetMethod: `None` for null and undefined.
    #[inline]
    pub fn get_method(self, cx: &Context, key: Key) -> JsResult<Option<Object>> {
        let method = self.get(cx, key)?;
        if method.is_nullish() { Ok(None) } else { method.to_callable(cx).map(Some) }
    }

    pub fn invoke(self, cx: &Context, key: Key, arguments: &[Value]) -> JsResult<Value> {
        self.get(cx, key)?.call(cx, self, arguments)
    }

    /// IsArray, which looks through proxies.
    #[inline]
    pub fn is_array(self, cx: &Context) -> JsResult<bool> {
        let Some(object) = self.as_object() else { return Ok(false) };
        Ok(object.unwrap_proxies(cx)?.cast::<Array>().is_some())
    }
}
