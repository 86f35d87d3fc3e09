//! Property descriptors to and from the objects that scripts describe them with.

use surmise_vm::{Context, Descriptor, JsResult, Object, Property, RecordLayout, Value};

/// <https://tc39.es/ecma262/#sec-topropertydescriptor>
pub fn to_descriptor(cx: &Context, value: Value) -> JsResult<Descriptor> {
    let object = value.require_object(cx, "Property description")?;
    let field = |key| if object.has_cached(cx, key)? { object.get(cx, key).map(Some) } else { Ok(None) };
    let flag = |key| field(key).map(|value| value.map(Value::to_boolean));
    let function = |key, role| match field(key)? {
        Some(value) if !value.is_undefined() && !value.is_callable() => {
            Err(cx.type_error(format!("{role} must be a function: {}", value.describe(cx))))
        }
        function => Ok(function),
    };
    // The fields are read in the order in which they stand here.
    let descriptor = Descriptor {
        enumerable: flag(cx.names.enumerable)?,
        configurable: flag(cx.names.configurable)?,
        value: field(cx.names.value)?,
        writable: flag(cx.names.writable)?,
        get: function(cx.names.get, "Getter")?,
        set: function(cx.names.set, "Setter")?,
    };
    if descriptor.is_accessor() && descriptor.is_data() {
        return Err(cx.type_error(
            "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute",
        ));
    }
    Ok(descriptor)
}

/// The complete descriptor of a property, or undefined if there is none.
pub fn from_property(cx: &Context, property: Option<Property>) -> Value {
    static DATA: RecordLayout = RecordLayout(&["value", "writable", "enumerable", "configurable"]);
    static ACCESSOR: RecordLayout = RecordLayout(&["get", "set", "enumerable", "configurable"]);
    let Some(property) = property else { return Value::UNDEFINED };
    let (layout, first, second) = match property.accessor() {
        Some(pair) => (&ACCESSOR, pair.getter(), pair.setter()),
        None => (&DATA, property.value, property.is_writable().into()),
    };
    cx.record(layout, &[first, second, property.is_enumerable().into(), property.is_configurable().into()]).into()
}

/// An object with just the fields that `descriptor` has.
pub fn from_descriptor(cx: &Context, descriptor: Descriptor) -> JsResult<Value> {
    let object = Object::new(cx);
    for (key, field) in [
        (cx.names.value, descriptor.value),
        (cx.names.writable, descriptor.writable.map(Value::from)),
        (cx.names.get, descriptor.get),
        (cx.names.set, descriptor.set),
        (cx.names.enumerable, descriptor.enumerable.map(Value::from)),
        (cx.names.configurable, descriptor.configurable.map(Value::from)),
    ] {
        field.map_or(Ok(()), |value| object.create_data_property(cx, key, value))?;
    }
    Ok(object.into())
}
