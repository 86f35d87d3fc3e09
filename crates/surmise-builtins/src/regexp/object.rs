//! The objects themselves: a pattern, and the `lastIndex` property.

use surmise_regexp::Flags;
use surmise_vm::{
    Boxed, BuiltinId, Context, GcCell, Instance, JsResult, JsString, Location, NativeData, Object, Realm, Trace, Value,
};

use super::pattern::{Pattern, parse_flags};
use super::state::{State, shape_for_prototype};

#[derive(Trace)]
pub struct RegExpData {
    pub(super) pattern: GcCell<Boxed<Pattern>>,
    /// The realm whose own `RegExp` made the object; none for an instance of a subclass.
    pub(super) origin: Option<Realm>,
}

// Generated code copies the data as words.
const _: () = assert!(size_of::<RegExpData>() == 2 * size_of::<u64>());

pub type RegExp = Instance<RegExpData>;

impl NativeData for RegExpData {
    const NAME: &'static str = "RegExp";
    const INLINE_SLOTS: u8 = 1;
}

impl RegExpData {
    /// The pattern as it was given, without the escapes that the `source` getter adds.
    pub fn source(&self) -> JsString {
        self.pattern.get().source
    }

    pub fn flags(&self) -> Flags {
        self.pattern.get().flags()
    }
}

/// Without a `subclass_prototype`, the object is a direct instance of this realm's `RegExp`.
pub(super) fn allocate(cx: &Context, pattern: Boxed<Pattern>, subclass_prototype: Option<Object>) -> RegExp {
    let realm = cx.realm();
    let shape = match subclass_prototype {
        Some(prototype) if prototype != cx.prototype(BuiltinId::RegExp) => shape_for_prototype(cx, prototype),
        _ => realm.state::<State>().instance_shape(cx),
    };
    let data = RegExpData { pattern: GcCell::new(pattern), origin: subclass_prototype.is_none().then_some(realm) };
    Instance::with_shape(cx, shape, &[Value::int(0)], data)
}

/// The object that each evaluation of a literal copies. No script sees it.
pub fn compile_literal(cx: &Context, source: JsString, letters: JsString) -> JsResult<Object> {
    Ok(allocate(cx, Pattern::compile(cx, source, parse_flags(cx, letters)?)?, None).object())
}

pub fn copy_literal(cx: &Context, model: Object) -> Object {
    let original: RegExp = model.downcast().expect("a literal's model is a regular expression");
    let data = RegExpData { pattern: GcCell::new(original.pattern.get()), origin: original.origin };
    Instance::with_shape(cx, model.shape(cx), &[Value::int(0)], data).object()
}

impl State {
    /// Where `lastIndex` is, if the object still has the shape it was born with.
    #[inline(always)]
    fn last_index_slot(&self, regexp: RegExp) -> Option<Location> {
        self.has_instance_shape(regexp).then_some(RegExp::FIRST_SLOT)
    }

    /// `lastIndex`, if the object has its first shape and converting the value can run no script.
    #[inline(always)]
    pub fn own_last_index(&self, regexp: RegExp) -> Option<usize> {
        Some(regexp.object().load(self.last_index_slot(regexp)?).as_int()?.max(0) as usize)
    }

    #[inline(always)]
    pub fn last_index(&self, cx: &Context, regexp: RegExp) -> JsResult<usize> {
        self.own_last_index(regexp).map_or_else(|| read_last_index(cx, regexp.object()).map(|index| index as usize), Ok)
    }

    #[inline(always)]
    pub fn set_last_index(&self, cx: &Context, regexp: RegExp, index: usize) -> JsResult<()> {
        match self.last_index_slot(regexp) {
            Some(slot) => regexp.object().store(cx, slot, index.into()),
            None => regexp.object().set(cx, cx.names.last_index, index)?,
        }
        Ok(())
    }
}

pub(super) fn read_last_index(cx: &Context, object: Object) -> JsResult<u64> {
    object.get(cx, cx.names.last_index)?.to_length(cx)
}
