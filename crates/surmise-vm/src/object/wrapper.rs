//! The objects that wrap primitives.

use crate::{
    Attributes, Context, Descriptor, Exotic, Instance, JsResult, JsString, Key, List, NativeData, Object, Property,
    ShapeFlags, Trace, Value,
};

/// Wraps a boolean, number, symbol or BigInt.
#[derive(Trace)]
pub struct Wrapper(pub Value);

impl NativeData for Wrapper {
    const NAME: &'static str = "Wrapper";
}

#[derive(Trace)]
pub struct StringWrapper(pub JsString);

impl NativeData for StringWrapper {
    const NAME: &'static str = "String";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&StringMethods);
}

impl Object {
    /// The primitive inside a wrapper.
    pub fn wrapped_primitive(self) -> Option<Value> {
        self.downcast::<Wrapper>().map(|wrapper| wrapper.0).or_else(|| Some(self.downcast::<StringWrapper>()?.0.into()))
    }

    pub(super) fn is_empty_string_wrapper(self) -> bool {
        self.downcast::<StringWrapper>().is_some_and(|wrapper| wrapper.0.is_empty())
    }
}

impl JsString {
    /// The `length` or a character of the string.
    pub(crate) fn own_property(self, cx: &Context, key: Key) -> Option<Property> {
        if key == cx.names.length {
            return Some(Property::data(self.len(), Attributes::empty()));
        }
        let unit = self.chars(cx).get(key.as_index()? as usize)?;
        Some(Property::data(JsString::from_code_unit(cx, unit), Attributes::ENUMERABLE))
    }
}

struct StringMethods;

fn text_of(object: Object) -> JsString {
    let wrapper: Instance<StringWrapper> = object.downcast().expect("only string wrappers have these methods");
    wrapper.0
}

impl Exotic for StringMethods {
    fn is_ordinary_key(&self, cx: &Context, key: Key) -> bool {
        key != cx.names.length
    }

    fn get_own(&self, cx: &Context, object: Object, key: Key) -> JsResult<Option<Property>> {
        Ok(text_of(object).own_property(cx, key).or_else(|| object.ordinary_get_own(cx, key)))
    }

    fn define_own(&self, cx: &Context, object: Object, key: Key, descriptor: Descriptor) -> JsResult<bool> {
        match text_of(object).own_property(cx, key) {
            Some(own) => Ok(descriptor.is_compatible(cx, !object.shape(cx).has(ShapeFlags::NOT_EXTENSIBLE), Some(own))),
            None => object.ordinary_define_own(cx, key, descriptor),
        }
    }

    fn own_keys(&self, cx: &Context, object: Object) -> JsResult<List<Key>> {
        let length = text_of(object).len();
        let keys = List::with_capacity(cx, length + 1)?;
        (0..length).try_for_each(|index| keys.push(cx, Key::index(index as u32)))?;
        object.ordinary_own_keys(cx)?.with_items(|rest| {
            let (indices, named) = rest.split_at(rest.partition_point(|key| key.as_index().is_some()));
            keys.extend(cx, indices)?;
            keys.push(cx, cx.names.length)?;
            keys.extend(cx, named)
        })?;
        Ok(keys)
    }
}
