//! Properties as they are stored, and descriptors, which may leave parts out.

use surmise_heap::Header;

use crate::memory::cell_handle;
use crate::operations::same_value;
use crate::{Context, JsResult, Kind, ShapeId, Trace, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Attributes: u8 {
        const WRITABLE = 1;
        const ENUMERABLE = 2;
        const CONFIGURABLE = 4;
        /// The stored value is an [`Accessor`].
        const ACCESSOR = 8;
        /// What an assignment creates.
        const DEFAULT = 7;
        /// What built-in methods have: writable and configurable.
        const HIDDEN = 5;
    }
}

#[repr(C)]
pub struct AccessorCell {
    header: Header,
    pub(crate) functions: [Value; 2],
}

cell_handle! {
    /// An immutable pair of a getter and a setter, either of which may be undefined.
    pub Accessor(AccessorCell): Kind::Accessor
}

impl Accessor {
    pub fn new(cx: &Context, getter: Value, setter: Value) -> Accessor {
        Accessor(
            cx.allocate(Kind::Accessor, ShapeId::NONE, 0, |header| AccessorCell {
                header,
                functions: [getter, setter],
            }),
        )
    }

    pub fn getter(self) -> Value {
        self.0.functions[0]
    }

    pub fn setter(self) -> Value {
        self.0.functions[1]
    }
}

#[derive(Clone, Copy, PartialEq, Trace)]
pub struct Property {
    pub value: Value,
    pub attributes: Attributes,
}

impl Property {
    #[inline]
    pub fn data(value: impl Into<Value>, attributes: Attributes) -> Property {
        Property { value: value.into(), attributes }
    }

    #[inline]
    pub fn accessor(self) -> Option<Accessor> {
        if self.attributes.contains(Attributes::ACCESSOR) { self.value.cast() } else { None }
    }

    pub fn is_writable(self) -> bool {
        self.attributes.contains(Attributes::WRITABLE)
    }

    pub fn is_enumerable(self) -> bool {
        self.attributes.contains(Attributes::ENUMERABLE)
    }

    pub fn is_configurable(self) -> bool {
        self.attributes.contains(Attributes::CONFIGURABLE)
    }

    /// The value, or what the getter gives for `receiver`.
    #[inline]
    pub fn read(self, cx: &Context, receiver: Value) -> JsResult<Value> {
        match self.accessor().map(Accessor::getter) {
            None => Ok(self.value),
            Some(Value::UNDEFINED) => Ok(Value::UNDEFINED),
            Some(getter) => getter.call(cx, receiver, &[]),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub get: Option<Value>,
    pub set: Option<Value>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl From<Property> for Descriptor {
    fn from(property: Property) -> Descriptor {
        let accessor = property.accessor();
        Descriptor {
            value: accessor.is_none().then_some(property.value),
            get: accessor.map(Accessor::getter),
            set: accessor.map(Accessor::setter),
            writable: accessor.is_none().then_some(property.is_writable()),
            enumerable: Some(property.is_enumerable()),
            configurable: Some(property.is_configurable()),
        }
    }
}

impl Descriptor {
    pub fn data(value: impl Into<Value>, attributes: Attributes) -> Descriptor {
        Property::data(value, attributes).into()
    }

    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// Whether defining this over `current` is allowed.
    pub fn is_compatible(&self, cx: &Context, extensible: bool, current: Option<Property>) -> bool {
        let Some(current) = current else { return extensible };
        if current.is_configurable() {
            return true;
        }
        let keeps = |new: Option<Value>, old: Value| new.is_none_or(|new| same_value(cx, new, old));
        self.configurable != Some(true)
            && self.enumerable.is_none_or(|enumerable| enumerable == current.is_enumerable())
            && match current.accessor() {
                Some(pair) => !self.is_data() && keeps(self.get, pair.getter()) && keeps(self.set, pair.setter()),
                None if self.is_accessor() => false,
                None => current.is_writable() || self.writable != Some(true) && keeps(self.value, current.value),
            }
    }

    /// The property that results from defining this over `current`; with `None`, the completed descriptor.
    pub fn apply(&self, cx: &Context, current: Option<Property>) -> Property {
        let old = current.map(Descriptor::from).unwrap_or_default();
        let pick = |new: Option<Value>, old: Option<Value>| new.or(old).unwrap_or(Value::UNDEFINED);
        let mut attributes = Attributes::empty();
        attributes.set(Attributes::ENUMERABLE, self.enumerable.or(old.enumerable) == Some(true));
        attributes.set(Attributes::CONFIGURABLE, self.configurable.or(old.configurable) == Some(true));
        if self.is_accessor() || !self.is_data() && old.is_accessor() {
            let pair = Accessor::new(cx, pick(self.get, old.get), pick(self.set, old.set));
            return Property::data(pair, attributes | Attributes::ACCESSOR);
        }
        attributes.set(Attributes::WRITABLE, self.writable.or(old.writable) == Some(true));
        Property::data(pick(self.value, old.value), attributes)
    }
}
