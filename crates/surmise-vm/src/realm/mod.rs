//! A global object and its built-ins. Each built-in object is made when it is first needed, and gets
//! its properties when one of them is first looked up.

mod builtin;
mod extension;
mod id;
pub mod joined;
pub mod member;
mod objects;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

pub use builtin::Builtin;
pub use extension::Extension;
pub use id::BuiltinId;
pub use member::Member;
use objects::BuiltinObjects;

use crate::function::legacy;
use crate::runtime::States;
use crate::shape::Lazy;
use crate::{
    Array, Attributes, Boxed, Context, ElementsKind, Integrity, Layout, Marker, NativeFunction, Object, Root, Shape,
    Trace, Value,
};

/// The shapes that a realm keeps at hand.
#[derive(Clone, Copy)]
pub(crate) enum ShapeSlot {
    Constructor,
    Method,
    GeneratorFunction,
    AsyncFunction,
    AsyncGeneratorFunction,
    Native,
    StrictArguments,
    SloppyArguments,
    MappedArguments,
    EmptyObject,
    IteratorResult,
}

const SHAPE_SLOTS: usize = ShapeSlot::IteratorResult as usize + 1;

/// The keys of a kind of plain object that built-ins make often. Declare it as a `static`.
pub struct RecordLayout(pub &'static [&'static str]);

/// A realm tenures what it refers to.
pub struct RealmData {
    global: Cell<Option<Object>>,
    /// Holds the `let`, `const` and `class` bindings of scripts; the hole marks those not yet initialized.
    lexicals: Cell<Option<Object>>,
    prototypes: BuiltinObjects,
    constructors: BuiltinObjects,
    shapes: [Cell<Option<Shape>>; SHAPE_SLOTS],
    array_shapes: [Cell<Option<Shape>>; 6],
    records: RefCell<FxHashMap<usize, Shape>>,
    thrower: Cell<Option<Object>>,
    pub(crate) array_values: Cell<Option<Value>>,
    /// Holds while array iterators have their first `next` and no `return`.
    pub(crate) array_iteration: Cell<Option<[crate::Watchpoint; 2]>>,
    states: States,
}

// SAFETY: every field is visited, and tenured when it is set.
unsafe impl Trace for RealmData {
    fn trace(&self, marker: &mut Marker) {
        [self.global.get(), self.lexicals.get(), self.thrower.get()].trace(marker);
        self.prototypes.trace(marker);
        self.constructors.trace(marker);
        self.shapes.trace(marker);
        self.array_shapes.trace(marker);
        self.records.borrow().values().for_each(|shape| shape.trace(marker));
        self.array_values.trace(marker);
        self.array_iteration.trace(marker);
        // The states have no barrier, so they are traced as roots instead.
    }
}

pub type Realm = Boxed<RealmData>;

impl Realm {
    pub(crate) fn create(cx: &Context) -> Realm {
        let data = RealmData {
            global: Cell::new(None),
            lexicals: Cell::new(None),
            prototypes: BuiltinObjects::new(),
            constructors: BuiltinObjects::new(),
            shapes: Default::default(),
            array_shapes: Default::default(),
            records: RefCell::default(),
            thrower: Cell::new(None),
            array_values: Cell::new(None),
            array_iteration: Cell::new(None),
            states: States::default(),
        };
        let realm = Boxed::new(cx, data);
        cx.realms.borrow_mut().push(realm);
        realm
    }

    #[inline]
    pub fn global(self, cx: &Context) -> Object {
        once(cx, &self.global, || {
            let global = Object::new_dictionary(cx, Some(self.prototype(cx, BuiltinId::Object)));
            global.shape(cx).set_lazy(cx, self, Lazy::Global);
            global
        })
    }

    #[inline]
    pub fn lexicals(self, cx: &Context) -> Object {
        once(cx, &self.lexicals, || Object::new_dictionary(cx, None))
    }

    /// `X.prototype`, or a namespace object such as `Math`.
    #[inline]
    pub fn prototype(self, cx: &Context, id: BuiltinId) -> Object {
        self.prototypes.get_or_create(cx, id, || self.create_prototype(cx, id))
    }

    #[inline]
    pub fn constructor(self, cx: &Context, id: BuiltinId) -> Object {
        self.constructors.get_or_create(cx, id, || self.create_constructor(cx, id))
    }

    #[inline]
    pub(crate) fn shape(self, slot: ShapeSlot, create: impl FnOnce() -> Shape) -> Shape {
        let slot = &self.shapes[slot as usize];
        slot.get().unwrap_or_else(|| {
            let shape = create();
            slot.set(Some(shape));
            shape
        })
    }

    /// The shape of `[]` with a dense kind.
    #[inline]
    pub fn array_shape(self, cx: &Context, kind: ElementsKind) -> Shape {
        once(cx, &self.array_shapes[kind as usize], || {
            Shape::root(cx, Some(self.prototype(cx, BuiltinId::Array)), Array::LAYOUT).with_elements(cx, kind)
        })
    }

    /// The root shape for a literal with this many properties, up to 64; an empty one gets some room.
    #[inline]
    pub fn plain_shape(self, cx: &Context, properties: usize) -> Shape {
        let root = |capacity| Shape::root(cx, Some(self.prototype(cx, BuiltinId::Object)), Layout::plain(capacity));
        if properties == 0 { self.shape(ShapeSlot::EmptyObject, || root(4)) } else { root(properties.min(64) as u8) }
    }

    fn record_shape(self, cx: &Context, keys: &[&str]) -> Shape {
        let root = self.plain_shape(cx, keys.len());
        keys.iter().fold(root, |shape, key| shape.with_property(cx, cx.key(key), Attributes::DEFAULT))
    }

    /// The shape of `{ value, done }`.
    #[inline]
    pub fn iterator_result_shape(self, cx: &Context) -> Shape {
        self.shape(ShapeSlot::IteratorResult, || self.record_shape(cx, &["value", "done"]))
    }

    /// %ThrowTypeError%.
    pub fn thrower(self, cx: &Context) -> Object {
        once(cx, &self.thrower, || {
            let thrower = NativeFunction::create_in(cx, self, &legacy::THROWER, &[]);
            thrower.restrict(cx, Integrity::Frozen);
            thrower
        })
    }

    /// The original `Array.prototype.values`.
    pub fn array_values(self, cx: &Context) -> Value {
        self.prototype(cx, BuiltinId::Array).shape_for(cx, None);
        self.array_values.get().unwrap_or(Value::UNDEFINED)
    }

    /// This realm's one `T`, made on first use. It is traced at every collection, so plain `Cell`s and
    /// `RefCell`s in it need no barrier.
    pub fn state<T: Root + Default + 'static>(&self) -> &T {
        self.states.get()
    }

    pub(crate) fn trace_states(self, marker: &mut Marker) {
        self.states.trace(marker);
    }
}

#[inline(always)]
fn once<T: Copy + Into<Value>>(cx: &Context, slot: &Cell<Option<T>>, create: impl FnOnce() -> T) -> T {
    #[cold]
    #[inline(never)]
    fn fill<T: Copy + Into<Value>>(cx: &Context, slot: &Cell<Option<T>>, create: impl FnOnce() -> T) -> T {
        let value = create();
        cx.tenure(value);
        slot.set(Some(value));
        value
    }
    slot.get().unwrap_or_else(|| fill(cx, slot, create))
}

impl Context {
    /// `X.prototype`, or a namespace object such as `Math`, in the current realm.
    #[inline]
    pub fn prototype(&self, id: BuiltinId) -> Object {
        self.realm().prototype(self, id)
    }

    #[inline]
    pub fn constructor(&self, id: BuiltinId) -> Object {
        self.realm().constructor(self, id)
    }

    pub fn global(&self) -> Object {
        self.realm().global(self)
    }

    /// A plain object with one value for each key of `layout`.
    pub fn record(&self, layout: &'static RecordLayout, values: &[Value]) -> Object {
        let (realm, address) = (self.realm(), std::ptr::from_ref(layout) as usize);
        let known = realm.records.borrow().get(&address).copied();
        let shape = known.unwrap_or_else(|| {
            let shape = realm.record_shape(self, layout.0);
            realm.records.borrow_mut().insert(address, shape);
            shape
        });
        Object::from_values(self, shape, values)
    }

    /// `{ value, done }`
    #[inline]
    pub fn iterator_result(&self, value: Value, done: bool) -> Value {
        Object::from_values(self, self.realm().iterator_result_shape(self), &[value, done.into()]).into()
    }
}
