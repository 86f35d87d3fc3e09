//! The keys that `for`-`in` visits. Shapes cache them, and `Object.keys` and its kin share that cache.

use rustc_hash::FxHashSet;

use crate::{
    Attributes, Boxed, Context, GcCell, JsResult, Key, List, Location, Object, Property, Shape, ShapeFlags, ShapeId,
    Trace, Value, Watchpoint, keep_alive,
};

#[repr(C)]
#[derive(Trace)]
#[checkpoint(keep)]
pub struct Enumerator {
    /// Strings.
    pub keys: List,
    /// An object with this shape has all the keys as its own data properties, key `i` in slot `i`.
    /// Otherwise it is zero, which no object has.
    pub(crate) shape_id: ShapeId,
    pub(crate) inline_capacity: u32,
    pub(crate) inline_start: u32,
    /// The object has other keys that a copy may have to visit: enumerable symbols, or keys that can become enumerable.
    pub(crate) omits_keys: bool,
    /// What `JSON.stringify` has learnt about the keys.
    pub json_labels: GcCell<Value>,
    /// Keeps the id taken.
    shape: Option<Shape>,
    /// Holds while the prototypes keep their keys.
    prototypes_watch: GcCell<Option<Watchpoint>>,
    /// What `for`-`in` visits meanwhile, if the prototypes have enumerable keys.
    with_inherited: GcCell<Option<Boxed<Enumerator>>>,
}

impl Enumerator {
    fn create(cx: &Context, keys: List, shape: Option<Shape>, omits_keys: bool) -> Boxed<Enumerator> {
        let enumerator = Enumerator {
            keys,
            shape_id: shape.map_or(ShapeId(0), Shape::cached_id),
            inline_capacity: shape.map_or(0, |shape| shape.inline_capacity() as u32),
            inline_start: shape.map_or(0, |shape| shape.inline_start() as u32),
            omits_keys,
            json_labels: GcCell::new(Value::UNDEFINED),
            shape,
            prototypes_watch: GcCell::new(None),
            with_inherited: GcCell::new(None),
        };
        Boxed::new(cx, enumerator)
    }

    /// The keys of an [`Object::own_enumerator`], all of which are names.
    pub fn own_keys(&self) -> List<Key> {
        // SAFETY: a list is a pointer whatever its items, and a name is a key as it stands.
        unsafe { std::mem::transmute::<List, List<Key>>(self.keys) }
    }

    /// The value of the key at `position`, if `object` still has the shape that makes this a load.
    #[inline]
    pub fn load(&self, object: Object, position: usize) -> Option<Value> {
        (object.shape_id() == self.shape_id && position < self.keys.len()).then(|| {
            object.load(match (position as u32).checked_sub(self.inline_capacity) {
                None => Location::Inline(self.inline_start + position as u32 * 8),
                Some(index) => Location::OutOfLine(index),
            })
        })
    }

    /// The key at `position`, the hole if `object` has lost it, or undefined past the end.
    #[inline]
    pub fn next(&self, cx: &Context, object: Object, position: usize) -> JsResult<Value> {
        let Some(key) = self.keys.get(position) else { return Ok(Value::UNDEFINED) };
        let present = object.shape_id() == self.shape_id || object.is_proxy(cx) || object.has(cx, key.to_key(cx)?)?;
        Ok(if present { key } else { Value::HOLE })
    }
}

impl Object {
    /// The own enumerable names, when the shape alone determines them.
    #[inline]
    pub fn own_enumerator(self, cx: &Context) -> Option<Boxed<Enumerator>> {
        let shape = self.shape_for(cx, None);
        if shape.has(ShapeFlags::EXOTIC) || !self.has_no_elements() {
            return None;
        }
        shape.enumerator().or_else(|| cache_enumerator(cx, shape))
    }

    /// All own keys, if the shape determines them and each is an enumerable name. The list is frozen.
    #[inline]
    pub fn plain_names(self, cx: &Context) -> Option<List> {
        let (names, shape) = (self.own_enumerator(cx)?.keys, self.shape(cx));
        let is_complete = !shape.is_unique() && names.len() == shape.slot_count() as usize;
        (is_complete && self.kind() != crate::Kind::Array).then_some(names)
    }

    /// The enumerator for a `for`-`in` loop.
    #[inline]
    pub fn enumerate(self, cx: &Context) -> JsResult<Boxed<Enumerator>> {
        match self.own_enumerator(cx) {
            Some(own) if own.prototypes_watch.get().is_some_and(Watchpoint::holds) => {
                Ok(own.with_inherited.get().unwrap_or(own))
            }
            own => self.enumerate_anew(cx, own),
        }
    }

    fn enumerate_anew(self, cx: &Context, own: Option<Boxed<Enumerator>>) -> JsResult<Boxed<Enumerator>> {
        let shape = self.shape(cx);
        if let Some(own) = own
            && let Some(watch) = watch_nothing_inherited(cx, shape)
        {
            own.prototypes_watch.set(cx, own, Some(watch));
            own.with_inherited.set(cx, own, None);
            return Ok(own);
        }
        // Ordinary prototypes run no script while their keys are collected.
        let watch = own.filter(|_| !shape.is_unique()).and_then(|_| watch_prototypes(cx, shape, |_| true));
        let all = Enumerator::create(cx, self.collect_for_in_keys(cx)?, None, true);
        if let Some(own) = own {
            own.prototypes_watch.set(cx, own, watch);
            own.with_inherited.set(cx, own, watch.map(|_| all));
        }
        Ok(all)
    }

    fn collect_for_in_keys(self, cx: &Context) -> JsResult<List> {
        if !self.is_proxy(cx) && watch_nothing_inherited(cx, self.shape(cx)).is_some() {
            return self.enumerable_names(cx);
        }
        let (names, lists) = (List::new(cx), List::new(cx));
        let mut seen = FxHashSet::default();
        let mut next = Some(self);
        while let Some(object) = next {
            cx.poll()?;
            let keys = object.own_keys(cx)?;
            lists.push(cx, keys)?;
            seen.reserve(keys.len());
            for key in keys.iter().filter(|&key| !key.is_symbol() && seen.insert(key)) {
                cx.poll()?;
                if object.get_own(cx, key)?.is_some_and(Property::is_enumerable) {
                    names.push(cx, key.to_value(cx))?;
                }
            }
            next = object.get_prototype(cx)?;
        }
        // The lists keep the keys in `seen` alive.
        keep_alive(lists);
        Ok(names)
    }
}

/// `None` at a limit, which the general path then meets too.
fn cache_enumerator(cx: &Context, shape: Shape) -> Option<Boxed<Enumerator>> {
    let mut entries = shape.entries();
    let may_be_visited = Attributes::ENUMERABLE | Attributes::CONFIGURABLE;
    entries.retain(|entry| entry.attributes.intersects(may_be_visited) && !entry.key.is_private());
    let candidates = entries.len();
    entries.retain(|entry| entry.attributes.contains(Attributes::ENUMERABLE) && !entry.key.is_symbol());
    let omits_keys = entries.len() < candidates;
    if !cx.has_room(entries.len() * size_of::<Key>()) {
        return None;
    }
    let keys = List::with_capacity(cx, entries.len()).ok()?;
    entries.iter().try_for_each(|entry| keys.push(cx, entry.key.raw())).ok()?;
    keys.freeze();
    let in_order =
        (0..).zip(&entries).all(|(slot, entry)| entry.slot == slot && !entry.attributes.contains(Attributes::ACCESSOR));
    let enumerator = Enumerator::create(cx, keys, (in_order && !shape.is_unique()).then_some(shape), omits_keys);
    shape.set_enumerator(cx, enumerator);
    Some(enumerator)
}

fn watch_nothing_inherited(cx: &Context, shape: Shape) -> Option<Watchpoint> {
    watch_prototypes(cx, shape, |own| own.keys.is_empty())
}

/// Holds while the prototypes keep their keys, if the shape of each determines its keys and they are `accepted`.
fn watch_prototypes(cx: &Context, shape: Shape, accepted: fn(Boxed<Enumerator>) -> bool) -> Option<Watchpoint> {
    let Some(first) = shape.prototype() else { return Some(cx.always) };
    std::iter::successors(Some(first), |prototype| prototype.shape(cx).prototype())
        .all(|prototype| prototype.own_enumerator(cx).is_some_and(accepted))
        .then(|| first.shape(cx).watch_key(cx, Key::ANY))?
}
