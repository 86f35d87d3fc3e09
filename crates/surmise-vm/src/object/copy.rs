//! Spreading one plain object into another, and `Object.assign`.
//!
//! The two shapes decide which slots are copied where, and the shape that results. That plan is worked out once, so a
//! copy makes no lookup and one change of shape. A literal that starts with a spread usually takes its source's very
//! shape, so that code which meets both stays monomorphic.

use std::cell::{Cell, RefCell};

use surmise_collections::sort_by_number;

use super::ObjectCell;
use crate::memory::storage::Storage;
use crate::shape::Edge;
use crate::{
    Attributes, BuiltinId, Context, JsResult, Key, Kind, Layout, Location, Object, Root, Shape, ShapeFlags, ShapeId,
    Trace, Value, Watchpoint,
};

const PLANS: usize = 128;
const MAX_PROPERTIES: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copying {
    Define,
    /// A setter or a read-only property of the prototype would intervene.
    Assign,
}

#[derive(Trace)]
#[checkpoint(keep)]
struct CopyPlan {
    target: Shape,
    source: Shape,
    excluded: Vec<Key>,
    copying: Copying,
    /// Holds while the prototype lets every assignment through.
    watch: Watchpoint,
    result: Shape,
    /// From the source to the target.
    moves: Vec<(Location, Location)>,
}

#[derive(Default, Trace)]
struct Place {
    plan: Option<CopyPlan>,
    /// The target and the source of the latest miss. A pair gets a plan when it misses twice running.
    missed: (u32, u32),
}

#[derive(Root)]
#[checkpoint(keep)]
struct CopyPlans(RefCell<Vec<Place>>);

impl Default for CopyPlans {
    fn default() -> CopyPlans {
        CopyPlans(RefCell::new(std::iter::repeat_with(Place::default).take(PLANS).collect()))
    }
}

/// Plans outlive their objects, and so must not keep a script's prototypes alive.
fn is_plain(cx: &Context, shape: Shape) -> bool {
    shape.kind() == Kind::Object
        && !shape.has(ShapeFlags::UNIQUE | ShapeFlags::EXOTIC | ShapeFlags::LAZY)
        && shape.slot_count() <= MAX_PROPERTIES
        && shape.prototype().is_none_or(|prototype| prototype == cx.prototype(BuiltinId::Object))
}

impl CopyPlan {
    fn new(cx: &Context, target: Shape, source: Shape, excluded: &[Key], copying: Copying) -> Option<CopyPlan> {
        if target.has(ShapeFlags::NOT_EXTENSIBLE) {
            return None;
        }
        let mut entries = source.entries();
        entries.retain(|entry| {
            entry.attributes.contains(Attributes::ENUMERABLE)
                && !entry.key.is_private()
                && !excluded.contains(&entry.key)
        });
        sort_by_number(&mut entries, |entry| entry.key.is_symbol().into());
        let prototype = target.prototype().filter(|_| copying == Copying::Assign);
        let (mut result, mut moves) = (target, Vec::new());
        for entry in entries {
            let inherited = prototype.and_then(|prototype| prototype.ordinary_get_own(cx, entry.key));
            if entry.attributes.contains(Attributes::ACCESSOR) || inherited.is_some_and(|it| !it.is_writable()) {
                return None;
            }
            let edge = Edge::Add(entry.key, Attributes::DEFAULT);
            let slot = match target.find(entry.key) {
                Some(existing) if existing.attributes == Attributes::DEFAULT => {
                    target.mark_overwritten(cx, existing);
                    existing.slot
                }
                None if result.can_grow_by(cx, edge, false) => {
                    result = result.child(cx, edge);
                    result.slot_count() - 1
                }
                _ => return None,
            };
            moves.push((source.locate(entry.slot), result.locate(slot)));
        }
        let watch = match prototype {
            Some(prototype) => prototype.shape_for(cx, None).watch_key(cx, Key::ANY)?,
            None => cx.always,
        };
        Some(CopyPlan { target, source, excluded: excluded.to_vec(), copying, watch, result, moves })
    }

    #[inline]
    fn run(&self, cx: &Context, target: Object, source: Object) {
        let out_of_line = self.result.slot_count().saturating_sub(self.result.inline_capacity() as u32);
        if out_of_line > 0 {
            target.reserve_slots(cx, out_of_line);
        }
        target.set_shape_id(cx, self.result.id());
        for &(from, to) in &self.moves {
            target.store(cx, to, source.load(from));
        }
    }
}

/// Whether spreading an object of this shape into an empty one gives the same properties.
fn is_own_copy(cx: &Context, shape: Shape) -> bool {
    let is_ordinary = |edge| matches!(edge, Edge::Add(key, Attributes::DEFAULT) if !key.is_private());
    is_plain(cx, shape)
        && shape.prototype().is_some()
        && shape.layout() == Layout::plain(shape.inline_capacity() as u8)
        && std::iter::successors(Some(shape), |shape| shape.parent()).filter_map(Shape::edge).all(is_ordinary)
}

/// The shapes that were last found to be such.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct OwnCopies([Cell<Option<Shape>>; 32]);

impl Object {
    /// `{ ...source }`
    #[inline(never)]
    pub fn from_spread(cx: &Context, source: Value) -> JsResult<Object> {
        cx.observer().inspect(|observer| observer.spreading(cx, source));
        if let Some(copy) = source.as_object().and_then(|source| source.copy_whole(cx)) {
            return Ok(copy);
        }
        let copy = Object::new(cx);
        copy.copy_data_properties(cx, source, &[]).map(|()| copy)
    }

    /// A copy with the same shape, if spreading would give that.
    #[inline(always)]
    fn copy_whole(self, cx: &Context) -> Option<Object> {
        let (shape, realm) = (self.shape(cx), cx.realm());
        let places = &realm.state::<OwnCopies>().0;
        let place = &places[(self.shape_id().0 >> ShapeId::KIND_BITS) as usize % places.len()];
        if place.get() != Some(shape) {
            place.set(Some(is_own_copy(cx, shape).then_some(shape)?));
        }
        if !self.has_no_elements() {
            return None;
        }
        let (count, inline_count) = (shape.slot_count(), shape.slot_count().min(shape.inline_capacity() as u32));
        let slots = self.0.slots.get().filter(|_| count > inline_count).map(|slots| {
            let items = slots.prefix((count - inline_count) as usize);
            let capacity = (count - inline_count).next_power_of_two().max(super::FIRST_SLOTS_CAPACITY);
            Storage::with_items(cx, Kind::Storage, items, capacity, Value::UNDEFINED.bits())
        });
        // SAFETY: a plain object's inline slots follow its fields, and nothing changes them during an allocation.
        let values = unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(1).cast(), inline_count as usize) };
        // A small storage needs no barrier to be given to a new owner.
        Some(Object(super::allocate(cx, shape, values, |object| ObjectCell { slots: Cell::new(slots), ..object })))
    }

    /// Copies the enumerable properties of `source` that are not `excluded`. False, having done nothing, without a plan.
    pub fn copy_by_plan(self, cx: &Context, source: Object, excluded: &[Key], copying: Copying) -> bool {
        if source.kind() != Kind::Object || !source.has_no_elements() {
            return false;
        }
        let (target_shape, source_shape) = (self.shape(cx), source.shape(cx));
        let ids = (self.shape_id().0, source.shape_id().0);
        let keys_hash = excluded.iter().fold(copying as u32, |hash, key| hash.wrapping_add(key.hash()));
        let shapes_hash = (ids.0 >> ShapeId::KIND_BITS).wrapping_mul(29) ^ ids.1 >> ShapeId::KIND_BITS;
        let position = (shapes_hash ^ keys_hash) as usize % PLANS;
        let realm = cx.realm();
        let places = &realm.state::<CopyPlans>().0;
        if let Some(plan) = &places.borrow()[position].plan
            && (plan.target, plan.source, plan.copying) == (target_shape, source_shape, copying)
            && plan.excluded.iter().eq(excluded)
            && plan.watch.holds()
        {
            plan.run(cx, self, source);
            return true;
        }
        if !is_plain(cx, target_shape) || !is_plain(cx, source_shape) {
            return false;
        }
        if std::mem::replace(&mut places.borrow_mut()[position].missed, ids) != ids {
            return false;
        }
        let Some(plan) = CopyPlan::new(cx, target_shape, source_shape, excluded, copying) else { return false };
        plan.run(cx, self, source);
        places.borrow_mut()[position] = Place { plan: Some(plan), missed: (0, 0) };
        true
    }
}
