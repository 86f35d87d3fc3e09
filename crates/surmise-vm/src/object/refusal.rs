//! Why an object refused a change. The internal methods only say no, so the cause is found afterwards, without running
//! a script.

use crate::{Array, Context, Key, Object, Property, ShapeFlags, StringWrapper, Throw, TypedArray, Value};

impl Object {
    /// `self` is where the search for the property began, which under `super` is not the receiver.
    #[cold]
    pub(crate) fn refused_assignment(self, cx: &Context, key: Key, receiver: Value) -> Throw {
        let (name, target) = (key.display(cx), receiver.describe(cx));
        let read_only = || cx.type_error(format!("Cannot assign to read only property '{name}' of {target}"));
        for object in std::iter::successors(Some(self), |object| object.shape(cx).prototype()) {
            if object.is_proxy(cx) {
                return cx.type_error(format!("'set' on proxy: trap returned falsish for property '{name}'"));
            }
            if object.is_namespace() {
                return read_only();
            }
            match object.peek_own(cx, key) {
                Some(found) if found.accessor().is_some() => {
                    return cx.type_error(format!("Cannot set property {name} of {target} which has only a getter"));
                }
                Some(found) if !found.is_writable() => return read_only(),
                Some(_) => break,
                None => {}
            }
        }
        // Nothing along the chain objects, so it is the receiver that does.
        let Some(object) = receiver.as_object() else {
            return cx.type_error(format!("Cannot create property '{name}' on {target}"));
        };
        match object.peek_own(cx, key) {
            Some(own) if own.accessor().is_none() && !own.is_writable() => read_only(),
            Some(_) if object.cast::<Array>().is_some() && key == cx.names.length => {
                cx.type_error("Cannot shorten the array past an element that cannot be deleted")
            }
            None if object.is_closed(cx) => {
                cx.type_error(format!("Cannot add property {name}, object is not extensible"))
            }
            _ => object.refused_definition(cx, key),
        }
    }

    #[cold]
    pub(crate) fn refused_definition(self, cx: &Context, key: Key) -> Throw {
        let name = key.display(cx);
        cx.type_error(match self.peek_own(cx, key) {
            _ if self.is_proxy(cx) => format!("'defineProperty' on proxy: trap returned falsish for property '{name}'"),
            None if self.is_closed(cx) => format!("Cannot define property {name}, object is not extensible"),
            None if self.cast::<Array>().is_some() => {
                format!("Cannot add element {name}, the array's length is read only")
            }
            None if self.cast::<TypedArray>().is_some() => format!("Invalid typed array index: {name}"),
            _ => format!("Cannot redefine property: {name}"),
        })
    }

    /// An own property, those that strings and typed arrays make up included.
    fn peek_own(self, cx: &Context, key: Key) -> Option<Property> {
        if self.downcast::<StringWrapper>().is_some() || self.cast::<TypedArray>().is_some() {
            return self.exotic(cx)?.get_own(cx, self, key).ok()?;
        }
        self.ordinary_get_own(cx, key)
    }

    /// Whether this is a module's namespace, which refuses every assignment.
    pub fn is_namespace(self) -> bool {
        self.class().is_some_and(|class| class.name == "Module")
    }

    fn is_closed(self, cx: &Context) -> bool {
        self.shape(cx).has(ShapeFlags::NOT_EXTENSIBLE) && !self.is_namespace()
    }
}
