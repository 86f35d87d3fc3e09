//! The heap as a graph, for profilers. Nothing here allocates a cell or runs a script.

use surmise_heap::{Gc, Header, Walk};

use crate::shape::Lazy;
use crate::{Accessor, ArrayBuffer, Closure, Context, Environment, Key, Kind, NativeFunction, Object, Value};

/// While it exists no cell dies, so values may be kept anywhere. They may be cells that no script sees.
pub struct HeapWalk<'a> {
    cx: &'a Context,
    walk: Walk<'a, Context>,
}

/// A cell together with its slots, elements and lists, which mean nothing on their own.
#[derive(Default)]
pub struct CellContents {
    pub bytes: usize,
    pub references: Vec<Value>,
    /// Keys, each with a value that lives for as long as the key does.
    pub ephemerons: Vec<[Value; 2]>,
    /// The address and the size of its largest part.
    pub largest_part: (usize, usize),
    unvisited_parts: Vec<Gc<Header>>,
}

/// How a cell refers to another.
#[derive(Clone, Copy)]
pub enum Link {
    Property(Key),
    Element(u32),
    /// A slot of an environment.
    Variable(u32),
    Internal(&'static str),
}

fn is_part(cell: &Header) -> bool {
    matches!(Kind::of(cell), Kind::Storage | Kind::List | Kind::Raw)
}

impl Context {
    /// Only where a collection could run, or where an [`Observer`](crate::Observer) is told that it may.
    pub fn walk_heap(&self) -> HeapWalk<'_> {
        HeapWalk { cx: self, walk: self.heap.walk(self) }
    }

    /// The name of the nearest constructor on an object's prototype chain.
    pub fn class_name(&self, object: Object) -> String {
        let prototypes = std::iter::successors(object.shape(self).prototype(), |it| it.shape(self).prototype());
        let name = |prototype: Object| {
            if let Some(Lazy::Prototype(id)) = prototype.shape(self).lazy() {
                return Some(self.builtin(id).name.to_owned());
            }
            let constructor = prototype.stored(self, self.names.constructor)?;
            match constructor.cast::<Closure>() {
                Some(closure) => Some(closure.code().template().name.to_string()),
                None => Some(constructor.downcast::<NativeFunction>()?.method.name.to_owned()),
            }
        };
        match (prototypes.filter_map(name).find(|name| !name.is_empty()), object.class()) {
            (Some(name), _) if name != "Object" => name,
            (_, class) => class.map_or("Object", |class| class.name).to_owned(),
        }
    }
}

impl Object {
    /// An own named property, unless the object is lazy and has yet to get it.
    pub(crate) fn stored(self, cx: &Context, key: Key) -> Option<Value> {
        let shape = self.shape(cx);
        Some(self.load(shape.locate(shape.find(key)?.slot)))
    }
}

impl HeapWalk<'_> {
    /// The objects that hold global variables.
    pub fn globals(&self) -> Vec<Object> {
        self.cx.realms.all.borrow().iter().flat_map(|realm| realm.existing_globals()).collect()
    }

    /// All roots but those on the stacks.
    pub fn roots(&mut self) -> Vec<Value> {
        self.walk.roots().strong.iter().map(|&cell| Value::from_cell(cell)).collect()
    }

    /// Complete only just after a collection.
    pub fn stack_roots(&self) -> Vec<Value> {
        self.walk.stack_roots().into_iter().filter(|cell| !is_part(cell)).map(Value::from_cell).collect()
    }

    /// Overwrites `contents`.
    pub fn read(&mut self, value: Value, contents: &mut CellContents) {
        (contents.bytes, contents.largest_part) = (0, (0, 0));
        contents.references.clear();
        contents.ephemerons.clear();
        contents.unvisited_parts.extend(value.as_cell());
        while let Some(part) = contents.unvisited_parts.pop() {
            contents.bytes += part.bytes();
            if part.bytes() > contents.largest_part.1 {
                contents.largest_part = (part.address(), part.bytes());
            }
            let references = self.walk.references(part);
            contents.ephemerons.extend(references.ephemerons.iter().map(|pair| pair.map(Value::from_cell)));
            for &cell in &references.strong {
                // Strings share their characters. A list among a list's items is an item like any other.
                let is_item = Kind::of(&cell) == Kind::List && is_part(&part);
                if is_part(&cell) && !value.is_string() && !is_item {
                    contents.unvisited_parts.push(cell);
                } else {
                    contents.references.push(Value::from_cell(cell));
                }
            }
        }
        contents.bytes += value.downcast::<ArrayBuffer>().map_or(0, |buffer| buffer.external_length());
    }

    /// Shows `visit` those of a cell's references that have a name, and some values that are no cells.
    pub fn links(&self, value: Value, mut visit: impl FnMut(Link, Value)) {
        if let Some(object) = value.as_object() {
            let shape = object.shape(self.cx);
            for entry in shape.entries() {
                visit(Link::Property(entry.key), object.load(shape.locate(entry.slot)));
            }
            if object.elements_kind().readable().is_some_and(|kind| kind.is_tagged() && !kind.is_int()) {
                for index in object.element_indices() {
                    visit(Link::Element(index), object.dense_element(index).unwrap_or(Value::UNDEFINED));
                }
            }
            visit(Link::Internal("map"), shape.into());
            visit(Link::Internal("__proto__"), shape.prototype().map_or(Value::NULL, Value::from));
        }
        if let Some(closure) = value.cast::<Closure>() {
            visit(Link::Internal("context"), closure.environment());
            visit(Link::Internal("shared"), closure.code().into());
        } else if let Some(environment) = value.cast::<Environment>() {
            (0..environment.slot_count()).for_each(|slot| visit(Link::Variable(slot), environment.get(slot)));
            visit(Link::Internal("previous"), environment.parent());
        } else if let Some(accessor) = value.cast::<Accessor>() {
            visit(Link::Internal("getter"), accessor.getter());
            visit(Link::Internal("setter"), accessor.setter());
        } else if let Some((link, left)) = value.as_string().and_then(|string| string.links()) {
            left.inspect(|&left| visit(Link::Internal("first"), Value::from_cell(left)));
            value.as_string().and_then(|it| it.middle()).inspect(|&it| visit(Link::Internal("middle"), it.into()));
            visit(Link::Internal(if left.is_some() { "second" } else { "parent" }), Value::from_cell(link));
        }
    }

    /// Up to `limit` characters of a string. `None` for a rope, whose characters are in other cells.
    pub fn text(&self, string: crate::JsString, limit: usize) -> Option<String> {
        let is_rope = string.links().is_some_and(|(_, left)| left.is_some());
        (!is_rope).then(|| string.chars(self.cx).slice(0..string.len().min(limit)).to_rust())
    }
}
