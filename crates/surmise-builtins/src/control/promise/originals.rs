//! Knows when the lookups that the specification makes on a promise are sure to find the original built-ins.

use std::cell::Cell;

use surmise_vm::{BuiltinId, Context, Instance, NativeFn, NativeFunction, Object, Root, Shape, Value, Watchpoint};

use super::{Promise, Slots, prototype};

#[derive(Default, Root)]
#[checkpoint(keep)]
struct Originals {
    shape: Cell<Option<Shape>>,
    /// For `then` and `constructor` on the prototype, and `Symbol.species` on the constructor.
    watchpoints: Cell<Option<[Watchpoint; 3]>>,
}

/// The shape of a new promise of the current realm.
#[inline(always)]
pub fn shape(cx: &Context) -> Shape {
    cx.realm().state::<Originals>().shape.get().unwrap_or_else(|| make_shape(cx))
}

#[cold]
fn make_shape(cx: &Context) -> Shape {
    let shape = Shape::root(cx, Some(cx.prototype(BuiltinId::Promise)), Instance::<Slots>::layout());
    cx.realm().state::<Originals>().shape.set(Some(shape));
    shape
}

/// The promise, if its `then`, its `constructor` and its species are the current realm's originals.
#[inline(always)]
pub fn untouched(cx: &Context, value: Value) -> Option<Promise> {
    known_untouched(cx, value).or_else(|| Promise::from_value(value).and_then(|_| look_again(cx, value)))
}

/// [`untouched`], as far as a leaf can tell.
#[inline(always)]
pub fn known_untouched(cx: &Context, value: Value) -> Option<Promise> {
    let (promise, realm) = (Promise::from_value(value)?, cx.realm());
    let originals = realm.state::<Originals>();
    let is_plain = originals.shape.get()?.id() == promise.object().shape_id();
    (is_plain && originals.are_intact()).then_some(promise)
}

/// `Promise.resolve`, if that keeps the rules of a leaf.
#[inline(always)]
pub fn resolve_plainly(cx: &Context, this: Value, value: Value) -> Option<Promise> {
    // With the shape, the constructor exists too.
    cx.realm().state::<Originals>().shape.get().filter(|_| this == cx.constructor(BuiltinId::Promise).into())?;
    if value.is_object() { known_untouched(cx, value) } else { Some(Promise::fulfilled(cx, value)) }
}

#[inline(never)]
fn look_again(cx: &Context, value: Value) -> Option<Promise> {
    let realm = cx.realm();
    let originals = realm.state::<Originals>();
    if !originals.are_intact() {
        originals.watchpoints.set(Some(watch(cx)?));
    }
    known_untouched(cx, value)
}

impl Originals {
    #[inline(always)]
    fn are_intact(&self) -> bool {
        self.watchpoints.get().is_some_and(|all| all.iter().all(|watchpoint| watchpoint.holds()))
    }
}

#[cold]
fn watch(cx: &Context) -> Option<[Watchpoint; 3]> {
    let (prototype, constructor) = (cx.prototype(BuiltinId::Promise), cx.constructor(BuiltinId::Promise));
    let then = prototype.ordinary_get_own(cx, cx.names.then)?.value;
    let link = prototype.ordinary_get_own(cx, cx.names.constructor)?.value;
    let species = constructor.ordinary_get_own(cx, cx.symbols.species)?.accessor()?.getter();
    let returns_this = species.downcast::<NativeFunction>()?.method.name == "get @@species";
    if !(is_native(cx, then, prototype::then) && link == constructor.into() && returns_this) {
        return None;
    }
    let watch = |object: Object, key| object.shape(cx).watch_constant(cx, key);
    Some([
        watch(prototype, cx.names.then)?,
        watch(prototype, cx.names.constructor)?,
        watch(constructor, cx.symbols.species)?,
    ])
}

/// Whether `value` is the current realm's built-in that `function` implements.
pub fn is_native(cx: &Context, value: Value, function: NativeFn) -> bool {
    value
        .downcast::<NativeFunction>()
        .is_some_and(|native| std::ptr::fn_addr_eq(native.method.function, function) && native.realm == cx.realm())
}
