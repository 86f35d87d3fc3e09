//! The VM's shapes, elements and caches against simple models. They are here because a context needs a library.

use proptest::collection::vec;
use proptest::prelude::*;
use surmise_builtins::LIBRARY;
use surmise_vm::bytecode::Source;
use surmise_vm::{Array, Attributes, Config, Context, Descriptor, ElementsKind, Integrity, Key, Object, Value};

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
const OBJECTS: usize = 7;
/// Only the objects from here on serve as prototypes, so that the others keep sharing shapes.
const FIRST_PROTOTYPE: usize = 5;

/// Nothing is collected, so handles may be kept anywhere.
fn with_context(test: impl FnOnce(&Context)) {
    let cx = Context::new(Config::default(), &LIBRARY);
    let _unrooted = cx.heap.pause();
    cx.enter(|| test(&cx));
}

/// A function whose one access keeps its cache from call to call.
fn site<'a>(cx: &'a Context, text: &str) -> impl Fn(&[Value]) -> Value + use<'a> {
    let function = cx.evaluate(&Source::new("site.js", text)).unwrap();
    move |arguments| function.call(cx, Value::UNDEFINED, arguments).unwrap()
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Assign { name: usize, value: i32 },
    Define { name: usize, value: i32, is_writable: bool },
    Delete { name: usize },
    Inherit { prototype: usize },
    PreventExtensions,
    Freeze,
}

fn changes() -> impl Strategy<Value = Vec<(usize, Change)>> {
    let name = || 0..NAMES.len();
    let change = prop_oneof![
        20 => (name(), 0..9).prop_map(|(name, value)| Change::Assign { name, value }),
        4 => (name(), 0..9, any::<bool>()).prop_map(|(name, value, is_writable)| Change::Define { name, value, is_writable }),
        8 => name().prop_map(|name| Change::Delete { name }),
        4 => (FIRST_PROTOTYPE..OBJECTS).prop_map(|prototype| Change::Inherit { prototype }),
        1 => prop_oneof![Just(Change::PreventExtensions), Just(Change::Freeze)],
    ];
    vec((0..OBJECTS, change), 1..120)
}

#[derive(Clone, Copy)]
struct Field {
    name: usize,
    value: i32,
    attributes: Attributes,
}

#[derive(Clone, Default)]
struct Record {
    fields: Vec<Field>,
    prototype: Option<usize>,
    is_closed: bool,
}

struct Model(Vec<Record>);

impl Model {
    fn find(&self, object: usize, name: usize) -> Option<Field> {
        let record = &self.0[object];
        record.fields.iter().copied().find(|field| field.name == name).or_else(|| self.find(record.prototype?, name))
    }

    fn put(&mut self, object: usize, field: Field) {
        let record = &mut self.0[object];
        match record.fields.iter_mut().find(|own| own.name == field.name) {
            Some(own) if own.attributes.contains(Attributes::CONFIGURABLE) => *own = field,
            None if !record.is_closed => record.fields.push(field),
            _ => {}
        }
    }

    fn apply(&mut self, object: usize, change: Change) {
        match change {
            Change::Assign { name, value } => {
                if self.find(object, name).is_none_or(|found| found.attributes.contains(Attributes::WRITABLE)) {
                    self.put(object, Field { name, value, attributes: Attributes::DEFAULT });
                }
            }
            Change::Define { name, value, is_writable } => {
                self.put(object, Field { name, value, attributes: attributes(is_writable) })
            }
            Change::Delete { name } => self.0[object]
                .fields
                .retain(|field| field.name != name || !field.attributes.contains(Attributes::CONFIGURABLE)),
            Change::Inherit { prototype } if !self.0[object].is_closed => self.0[object].prototype = Some(prototype),
            Change::Inherit { .. } => {}
            Change::PreventExtensions => self.0[object].is_closed = true,
            Change::Freeze => {
                self.0[object].is_closed = true;
                self.0[object].fields.iter_mut().for_each(|field| field.attributes = Attributes::ENUMERABLE);
            }
        }
    }
}

fn attributes(is_writable: bool) -> Attributes {
    if is_writable { Attributes::DEFAULT } else { Attributes::DEFAULT - Attributes::WRITABLE }
}

/// Makes each change to real objects and to the model, and then calls `check`.
fn replay(cx: &Context, changes: &[(usize, Change)], check: impl Fn(&[Object], &Model)) {
    let objects: Vec<_> = (0..OBJECTS).map(|_| Object::new(cx)).collect();
    let stores = NAMES.map(|name| site(cx, &format!("(o, value) => {{ o.{name} = value; }}")));
    let mut model = Model(vec![Record::default(); OBJECTS]);
    for &(index, change) in changes {
        let object = objects[index];
        match change {
            Change::Assign { name, value } => _ = stores[name](&[object.into(), value.into()]),
            Change::Define { name, value, is_writable } => {
                _ = object
                    .define_own(cx, cx.key(NAMES[name]), Descriptor::data(value, attributes(is_writable)))
                    .unwrap()
            }
            Change::Delete { name } => _ = object.delete(cx, cx.key(NAMES[name])).unwrap(),
            Change::Inherit { prototype } if prototype <= index => continue,
            Change::Inherit { prototype } => _ = object.set_prototype(cx, Some(objects[prototype])).unwrap(),
            Change::PreventExtensions => _ = object.prevent_extensions(cx).unwrap(),
            Change::Freeze => object.restrict(cx, Integrity::Frozen),
        }
        model.apply(index, change);
        check(&objects, &model);
    }
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Store { index: u32, item: usize },
    Push { item: usize },
    Delete { index: u32 },
    Resize { length: u32 },
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    // Most items are integers and most indices small, so that each kind lasts for a while.
    let item = || prop_oneof![12 => 0..2_usize, 1 => 2..6_usize];
    let index = || prop_oneof![30 => 0..8_u32, 1 => 5000..5002_u32];
    let edit = prop_oneof![
        4 => (index(), item()).prop_map(|(index, item)| Edit::Store { index, item }),
        8 => item().prop_map(|item| Edit::Push { item }),
        1 => index().prop_map(|index| Edit::Delete { index }),
        1 => index().prop_map(|length| Edit::Resize { length }),
    ];
    vec(edit, 1..40)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_shape_lists_the_properties_of_every_object_that_has_it(changes in changes()) {
        with_context(|cx| replay(cx, &changes, |objects, model| {
            for (object, record) in objects.iter().zip(&model.0) {
                let own = |key: Key| {
                    let property = object.get_own(cx, key).unwrap().unwrap();
                    (key.display(cx), property.value.as_int(), property.attributes.bits())
                };
                let actual: Vec<_> = object.own_keys(cx).unwrap().iter().map(own).collect();
                let listed = |field: &Field| (NAMES[field.name].to_owned(), Some(field.value), field.attributes.bits());
                assert_eq!(actual, record.fields.iter().map(listed).collect::<Vec<_>>());
                assert_eq!(object.is_extensible(cx).unwrap(), !record.is_closed);
                let mut alike = objects.iter().zip(&model.0).filter(|(other, _)| other.shape_id() == object.shape_id());
                assert!(alike.all(|(_, other)| other.prototype == record.prototype));
            }
        }));
    }

    #[test]
    fn a_cache_answers_as_a_walk_up_the_chain_does(changes in changes()) {
        with_context(|cx| {
            let load = |name| site(cx, &format!("o => o.{name}"));
            // One site for each object stays monomorphic for longer, and the last sees them all.
            let sites: Vec<_> = (0..=OBJECTS).map(|_| NAMES.map(load)).collect();
            let keyed = site(cx, "(o, key) => o[key]");
            replay(cx, &changes, |objects, model| {
                for (index, &object) in objects.iter().enumerate() {
                    for (name, text) in NAMES.iter().enumerate() {
                        let answers = [
                            sites[index][name](&[object.into()]),
                            sites[OBJECTS][name](&[object.into()]),
                            keyed(&[object.into(), cx.key(text).raw()]),
                        ];
                        assert_eq!(answers.map(Value::as_int), [model.find(index, name).map(|field| field.value); 3]);
                    }
                }
            });
        });
    }

    #[test]
    fn elements_of_every_kind_behave_as_a_vector(edits in edits()) {
        with_context(|cx| {
            let items = [1.into(), (-7).into(), Value::number(0.5), Value::number(-0.0), Value::NAN, Value::NULL];
            let (load, store) = (site(cx, "(a, i) => a[i]"), site(cx, "(a, i, item) => { a[i] = item; }"));
            let (array, mut model) = (Array::new(cx), Vec::<Option<Value>>::new());
            for edit in edits {
                match edit {
                    Edit::Store { index, item } => {
                        store(&[array.into(), (index as i32).into(), items[item]]);
                        model.resize(model.len().max(index as usize + 1), None);
                        model[index as usize] = Some(items[item]);
                    }
                    Edit::Push { item } => {
                        array.push(cx, items[item]).unwrap();
                        model.push(Some(items[item]));
                    }
                    Edit::Delete { index } => {
                        array.delete(cx, Key::index(index)).unwrap();
                        model.get_mut(index as usize).and_then(Option::take);
                    }
                    Edit::Resize { length } => {
                        array.set_length(cx, length).unwrap();
                        model.resize(length as usize, None);
                    }
                }
                assert_eq!(array.len() as usize, model.len());
                let kind = array.elements_kind();
                for index in (0..50).chain(4999..5050) {
                    let expected = model.get(index as usize).copied().flatten();
                    let actual = load(&[array.into(), index.into()]);
                    assert!(surmise_vm::operations::same_value(cx, actual, expected.unwrap_or(Value::UNDEFINED)));
                    assert_eq!(array.has_own(cx, Key::index(index as u32)).unwrap(), expected.is_some());
                    let fits = match expected {
                        Some(item) => !kind.is_dense() || kind.join(ElementsKind::of_value(item)) == kind,
                        None => !kind.is_dense() || kind.is_holey() || index as usize >= model.len(),
                    };
                    assert!(fits, "{} elements at {index}", kind.name());
                }
            }
        });
    }
}
