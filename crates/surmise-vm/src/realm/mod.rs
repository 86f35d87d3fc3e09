//! A global object and its built-ins. Each built-in object is made when it is first needed, and gets
//! its properties when one of them is first looked up.

mod builtin;
mod extension;
mod id;
pub mod joined;
pub mod member;
mod objects;

pub use builtin::Builtin;
pub use extension::Extension;
pub use id::BuiltinId;
pub use member::Member;
use objects::BuiltinObjects;

use crate::function::legacy;
use crate::runtime::States;
use crate::shape::Lazy;
use crate::{
    Array, Attributes, Boxed, Context, ElementsKind, Integrity, Layout, Marker, NativeFunction, Object, Restore, Root,
    Shape, Tenured, TenuredMap, Trace, Value,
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

#[derive(Trace)]
pub struct RealmData {
    global: Tenured<Option<Object>>,
    /// Holds the `let`, `const` and `class` bindings of scripts; the hole marks those not yet initialized.
    lexicals: Tenured<Option<Object>>,
    prototypes: BuiltinObjects,
    constructors: BuiltinObjects,
    #[checkpoint(keep)]
    shapes: [Tenured<Option<Shape>>; SHAPE_SLOTS],
    #[checkpoint(keep)]
    array_shapes: [Tenured<Option<Shape>>; 6],
    #[checkpoint(keep)]
    records: TenuredMap<usize, Shape>,
    thrower: Tenured<Option<Object>>,
    pub(crate) array_values: Tenured<Option<Value>>,
    /// Holds while array iterators have their first `next` and no `return`.
    #[checkpoint(keep)]
    pub(crate) array_iteration: Tenured<Option<[crate::Watchpoint; 2]>>,
    #[checkpoint(keep)]
    states: RealmStates,
}

#[derive(Default)]
struct RealmStates(States);

// SAFETY: the runtime lists its realms, and traces their states as roots.
unsafe impl Trace for RealmStates {
    fn trace(&self, _: &mut Marker) {}
}

pub type Realm = Boxed<RealmData>;

impl Realm {
    pub(crate) fn create(cx: &Context) -> Realm {
        let data = RealmData {
            global: Tenured::none(),
            lexicals: Tenured::none(),
            prototypes: BuiltinObjects::new(),
            constructors: BuiltinObjects::new(),
            shapes: Default::default(),
            array_shapes: Default::default(),
            records: TenuredMap::default(),
            thrower: Tenured::none(),
            array_values: Tenured::none(),
            array_iteration: Tenured::none(),
            states: RealmStates::default(),
        };
        let realm = Boxed::new(cx, data);
        cx.realms.all.borrow_mut().push(realm);
        realm
    }

    #[inline]
    pub fn global(self, cx: &Context) -> Object {
        self.global.get_or_create(cx, || {
            let global = Object::new_dictionary(cx, Some(self.prototype(cx, BuiltinId::Object)));
            global.shape(cx).set_lazy(cx, self, Lazy::Global);
            global
        })
    }

    /// The holder of the lexical bindings and the global object, as far as they have been made.
    pub(crate) fn existing_globals(self) -> impl Iterator<Item = Object> {
        [self.lexicals.get(), self.global.get()].into_iter().flatten()
    }

    #[inline]
    pub fn lexicals(self, cx: &Context) -> Object {
        self.lexicals.get_or_create(cx, || Object::new_dictionary(cx, None))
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
    pub(crate) fn shape(self, cx: &Context, slot: ShapeSlot, create: impl FnOnce() -> Shape) -> Shape {
        self.shapes[slot as usize].get_or_create(cx, create)
    }

    /// The shape of `[]` with a dense kind.
    #[inline]
    pub fn array_shape(self, cx: &Context, kind: ElementsKind) -> Shape {
        self.array_shapes[kind as usize].get_or_create(cx, || {
            Shape::root(cx, Some(self.prototype(cx, BuiltinId::Array)), Array::LAYOUT).with_elements(cx, kind)
        })
    }

    /// The root shape for a literal with this many properties, up to 64; an empty one gets some room.
    #[inline]
    pub fn plain_shape(self, cx: &Context, properties: usize) -> Shape {
        let root = |capacity| Shape::root(cx, Some(self.prototype(cx, BuiltinId::Object)), Layout::plain(capacity));
        if properties == 0 {
            self.shape(cx, ShapeSlot::EmptyObject, || root(4))
        } else {
            root(properties.min(64) as u8)
        }
    }

    fn record_shape(self, cx: &Context, keys: &[&str]) -> Shape {
        let root = self.plain_shape(cx, keys.len());
        keys.iter().fold(root, |shape, key| shape.with_property(cx, cx.key(key), Attributes::DEFAULT))
    }

    /// The shape of `{ value, done }`.
    #[inline]
    pub fn iterator_result_shape(self, cx: &Context) -> Shape {
        self.shape(cx, ShapeSlot::IteratorResult, || self.record_shape(cx, &["value", "done"]))
    }

    /// %ThrowTypeError%.
    pub fn thrower(self, cx: &Context) -> Object {
        self.thrower.get_or_create(cx, || {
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
    #[inline(always)]
    pub fn state<T: Root + Restore + Default + 'static>(&self) -> &T {
        self.states.0.get()
    }

    pub(crate) fn states(&self) -> &States {
        &self.states.0
    }

    /// Makes what is otherwise made on first use, ahead of a checkpoint. Shapes and code outlast a restore, and so must
    /// not come to refer to a built-in that it would neither drop nor put back.
    pub(crate) fn create_everything(self, cx: &Context) {
        self.lexicals(cx);
        self.thrower(cx);
        BuiltinId::CORE.iter().for_each(|&id| _ = (self.prototype(cx, id), self.constructor(cx, id)));
        // The properties of one built-in may be others.
        loop {
            let mut lazy = [self.prototypes.all(), self.constructors.all(), vec![self.global(cx)]].concat();
            lazy.retain(|object| object.shape(cx).lazy().is_some());
            if lazy.is_empty() {
                return;
            }
            lazy.into_iter().for_each(|object| _ = object.shape_for(cx, None));
        }
    }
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
        let known = realm.records.get(&address);
        let shape = known.unwrap_or_else(|| {
            let shape = realm.record_shape(self, layout.0);
            realm.records.insert(self, address, shape);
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
