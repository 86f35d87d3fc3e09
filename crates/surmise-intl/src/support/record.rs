//! Plain objects and arrays as results.

use surmise_vm::{Array, Context, JsResult, Object, Value};

use super::Choice;

/// The value of a property, or `None` to leave it out.
pub trait Field {
    fn to_value(self, cx: &Context) -> Option<Value>;
}

impl Field for &str {
    fn to_value(self, cx: &Context) -> Option<Value> {
        Some(cx.string(self).into())
    }
}

impl Field for Value {
    fn to_value(self, _: &Context) -> Option<Value> {
        Some(self)
    }
}

impl Field for bool {
    fn to_value(self, _: &Context) -> Option<Value> {
        Some(self.into())
    }
}

impl Field for u16 {
    fn to_value(self, _: &Context) -> Option<Value> {
        Some(Value::int(self.into()))
    }
}

impl<T: Choice> Field for T {
    fn to_value(self, cx: &Context) -> Option<Value> {
        Some(cx.intern(self.name()).into())
    }
}

impl<T: Field> Field for Option<T> {
    fn to_value(self, cx: &Context) -> Option<Value> {
        self?.to_value(cx)
    }
}

pub struct Record<'a> {
    cx: &'a Context,
    object: Object,
}

impl<'a> Record<'a> {
    pub fn new(cx: &'a Context) -> Record<'a> {
        Record { cx, object: Object::new(cx) }
    }

    pub fn add(&self, name: &str, field: impl Field) -> JsResult<()> {
        self.add_value(name, field.to_value(self.cx))
    }

    fn add_value(&self, name: &str, value: Option<Value>) -> JsResult<()> {
        value.map_or(Ok(()), |value| self.object.create_data_property(self.cx, self.cx.key(name), value))
    }

    pub fn add_strings(&self, name: &str, strings: impl IntoIterator<Item: AsRef<str>>) -> JsResult<()> {
        self.add(name, string_array(self.cx, strings)?)
    }

    pub fn finish(self) -> Value {
        self.object.into()
    }
}

pub fn string_array(cx: &Context, strings: impl IntoIterator<Item: AsRef<str>>) -> JsResult<Value> {
    let array = Array::new(cx);
    for string in strings {
        array.push(cx, cx.string(string.as_ref()))?;
    }
    Ok(array.into())
}
