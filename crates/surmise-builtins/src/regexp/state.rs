//! What a realm keeps for its regular expressions, and the test of whether they behave as born.

use std::cell::{Cell, RefCell};

use surmise_regexp::{Flags, Scratch};
use surmise_vm::{
    Accessor, Array, Attributes, BuiltinId, Context, ElementsKind, Key, Layout, NativeFunction, Object, Root, Shape,
    Value, Watchpoint,
};

use super::legacy::LastMatch;
use super::pattern::Pattern;
use super::{RegExp, prototype};

#[derive(Default, Root)]
pub(super) struct State {
    /// Borrowed only while no script can run.
    #[checkpoint(keep)]
    pub scratch: RefCell<Scratch>,
    pub last_match: LastMatch,
    #[checkpoint(keep)]
    instance_shape: Cell<Option<Shape>>,
    #[checkpoint(keep)]
    result_shape: Cell<Option<Shape>>,
    /// Whether `RegExp.prototype` is as it was made. The answer stands while the watchpoint holds.
    #[checkpoint(keep)]
    prototype_is_intact: Cell<bool>,
    #[checkpoint(keep)]
    prototype_watch: Cell<Option<Watchpoint>>,
}

impl State {
    /// The shape of a new regular expression that inherits from `RegExp.prototype`.
    #[inline]
    pub fn instance_shape(&self, cx: &Context) -> Shape {
        self.instance_shape.get().unwrap_or_else(|| {
            let shape = shape_for_prototype(cx, cx.prototype(BuiltinId::RegExp));
            assert!(shape.locate(0) == RegExp::FIRST_SLOT);
            // Matching stores to `lastIndex` without telling anyone, so none may take it for a constant.
            shape.declare_mutable(cx, cx.names.last_index);
            self.instance_shape.set(Some(shape));
            shape
        })
    }

    #[inline(always)]
    pub fn has_instance_shape(&self, regexp: RegExp) -> bool {
        self.instance_shape.get().is_some_and(|shape| shape.id() == regexp.object().shape_id())
    }

    /// Whether the result of a match of this pattern can be made with no change of any shape.
    #[inline(always)]
    pub fn has_plain_result(&self, pattern: &Pattern) -> bool {
        self.result_shape.get().is_some()
            && pattern.group_keys.is_none()
            && !pattern.flags().contains(Flags::HAS_INDICES)
    }

    /// The shape of the array from `exec`, with `index`, `input` and `groups` inline.
    #[inline]
    pub fn result_shape(&self, cx: &Context) -> Shape {
        self.result_shape.get().unwrap_or_else(|| {
            let keys = [cx.names.index, cx.names.input, cx.names.groups];
            let layout =
                Layout { inline_capacity: keys.len() as u8, elements: ElementsKind::PackedAny, ..Array::LAYOUT };
            let root = Shape::root(cx, Some(cx.prototype(BuiltinId::Array)), layout);
            let shape = keys.into_iter().fold(root, |shape, key| shape.with_property(cx, key, Attributes::DEFAULT));
            self.result_shape.set(Some(shape));
            shape
        })
    }

    /// The regular expression, if no script would notice the generic methods skipping their lookups on it.
    #[inline(always)]
    pub fn unmodified(&self, cx: &Context, value: Value) -> Option<RegExp> {
        let regexp: RegExp = value.downcast()?;
        self.own_last_index(regexp)?;
        if !self.prototype_watch.get().is_some_and(Watchpoint::holds) {
            self.inspect_prototype(cx);
        }
        self.prototype_is_intact.get().then_some(regexp)
    }

    #[cold]
    fn inspect_prototype(&self, cx: &Context) {
        let prototype = cx.prototype(BuiltinId::RegExp);
        let shape = prototype.shape_for(cx, None);
        let is_intact = |name: &str| {
            let key =
                name.strip_prefix("@@").and_then(|symbol| cx.symbols.named(symbol)).unwrap_or_else(|| cx.key(name));
            // Only a property that has never been overwritten reports being overwritten.
            let entry = shape.find(key).filter(|entry| entry.maybe_constant);
            entry.is_some_and(|entry| is_original(cx, prototype.load(shape.locate(entry.slot)), name))
        };
        self.prototype_is_intact.set(prototype::skipped_lookups().all(is_intact));
        self.prototype_watch.set(shape.watch_key(cx, Key::ANY));
    }
}

/// Whether `value` is what this realm's `RegExp.prototype` first had under `name`.
pub(super) fn is_original(cx: &Context, value: Value, name: &str) -> bool {
    let (function, prefix) = value.cast::<Accessor>().map_or((value, ""), |accessor| (accessor.getter(), "get "));
    function.downcast::<NativeFunction>().is_some_and(|function| {
        prototype::MEMBERS.as_ptr_range().contains(&std::ptr::from_ref(function.method).cast())
            && function.method.name.strip_prefix(prefix) == Some(name)
            && function.realm == cx.realm()
    })
}

pub(super) fn shape_for_prototype(cx: &Context, prototype: Object) -> Shape {
    Shape::root(cx, Some(prototype), RegExp::layout()).with_property(cx, cx.names.last_index, Attributes::WRITABLE)
}

/// Whether `value` is a regular expression whose symbol-named methods are surely the original ones.
#[inline]
pub(crate) fn is_unmodified(cx: &Context, value: Value) -> bool {
    cx.realm().state::<State>().unmodified(cx, value).is_some()
}

#[cfg(test)]
mod tests {
    use surmise_vm::Config;

    use super::*;

    /// Whether a new regular expression still takes the direct way after `change`, which gets it and its prototype.
    fn stays_direct(change: impl FnOnce(&Context, Object, Object) -> surmise_vm::JsResult<()>) -> bool {
        let cx = &*Context::new(Config::default(), &crate::LIBRARY);
        cx.enter(|| {
            let regexp = crate::regexp::create(cx, cx.string("a").into(), Value::UNDEFINED).ok().unwrap();
            assert!(is_unmodified(cx, regexp.into()));
            assert!(change(cx, regexp, cx.prototype(BuiltinId::RegExp)).is_ok());
            is_unmodified(cx, regexp.into())
        })
    }

    #[test]
    fn harmless_changes_keep_the_direct_way_open() {
        assert!(stays_direct(|cx, regexp, _| regexp.set(cx, cx.names.last_index, 3)));
        assert!(stays_direct(|cx, _, prototype| prototype.set(cx, cx.key("extra"), 1)));
    }

    #[test]
    fn observable_changes_close_it() {
        assert!(!stays_direct(|cx, regexp, _| regexp.set(cx, cx.names.last_index, Object::new(cx))));
        assert!(!stays_direct(|cx, regexp, _| regexp.set(cx, cx.names.exec, 1)));
        assert!(!stays_direct(|cx, _, prototype| prototype.delete_or_throw(cx, cx.key("global"))));
        assert!(!stays_direct(|cx, _, prototype| prototype.set(cx, cx.names.exec, prototype.get(cx, cx.key("test"))?)));
    }
}
