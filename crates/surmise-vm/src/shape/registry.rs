//! The table from ids to shapes, and the roots of the transition trees.

use std::any::TypeId;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Edge, FieldType, Shape, ShapeCell, ShapeFlags, ShapeId, Table};
use crate::object::ObjectCell;
use crate::{Context, ElementsKind, Kind, Marker, Object, Tenured, TenuredBox, TenuredVec, Trace};

/// What the objects of one transition tree share, apart from their prototype.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Layout {
    pub kind: Kind,
    pub flags: ShapeFlags,
    pub elements: ElementsKind,
    pub inline_start: u16,
    pub inline_capacity: u8,
    pub family: Family,
}

/// Keeps apart the trees of objects that are laid out alike.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    Ordinary,
    /// See [`Layout::CONSTRUCTED`].
    Constructed,
    /// Instances with this type of Rust data.
    Instance(TypeId),
}

impl Layout {
    /// Plain objects whose size is learned from the first few. They start roomy, and their whole tree
    /// then shrinks to what was used, so early and late objects share shapes.
    pub const CONSTRUCTED: Layout = Layout { family: Family::Constructed, ..Layout::plain(64) };
    const TRIAL_OBJECTS: u8 = 8;

    pub const fn plain(inline_capacity: u8) -> Layout {
        Layout { inline_capacity, ..Layout::of::<ObjectCell>(Kind::Object) }
    }

    /// For cells of type `T`, with no inline slots.
    pub const fn of<T>(kind: Kind) -> Layout {
        let inline_start = size_of::<T>().next_multiple_of(8) as u16;
        Layout {
            kind,
            flags: ShapeFlags::empty(),
            elements: ElementsKind::HoleyAny,
            inline_start,
            inline_capacity: 0,
            family: Family::Ordinary,
        }
    }
}

/// The first shape of the objects that have one prototype and one layout.
#[derive(Trace)]
pub(super) struct TreeRoot {
    layout: Layout,
    shape: Shape,
}

#[derive(Default)]
pub(crate) struct Shapes {
    by_index: UnsafeCell<Vec<Option<Shape>>>,
    free: RefCell<Vec<u32>>,
    /// Indices whose shapes have died, and that baseline code may still compare with.
    retired: RefCell<Vec<u32>>,
    /// Those of them that such code has claimed in this major collection.
    claimed: RefCell<FxHashSet<u32>>,
    /// While a major collection sweeps the table, the index that it has come to.
    swept: Cell<Option<usize>>,
    /// The roots for objects with no prototype.
    orphan_roots: TenuredVec<TreeRoot>,
}

impl Shapes {
    pub fn new() -> Shapes {
        let mut by_index = Vec::with_capacity(64);
        by_index.resize(ShapeId::RESERVED, None);
        Shapes { by_index: UnsafeCell::new(by_index), ..Shapes::default() }
    }

    /// The shape may be dead.
    #[inline(always)]
    pub fn get(&self, id: ShapeId) -> Option<Shape> {
        // SAFETY: no reference into the vector outlives a method of this type.
        unsafe { &*self.by_index.get() }.get(id.index()).copied().flatten()
    }

    /// # Safety
    /// `id` must be the shape id of a live object.
    #[inline(always)]
    pub unsafe fn of_object(&self, id: ShapeId) -> Shape {
        // SAFETY: an object keeps its shape, and so that entry, alive.
        unsafe { (&*self.by_index.get()).get_unchecked(id.index()).unwrap_unchecked() }
    }

    /// Gives `shape` an id that nothing else has.
    pub(super) fn assign_id(&self, shape: Shape, elements: ElementsKind) {
        // SAFETY: no reference into the vector outlives a method of this type.
        let by_index = unsafe { &mut *self.by_index.get() };
        let index = self.free.borrow_mut().pop().map_or(by_index.len(), |index| index as usize);
        if index == by_index.len() {
            by_index.push(None);
        }
        by_index[index] = Some(shape);
        shape.0.id.set(ShapeId::new(index, elements));
    }

    /// Swaps the ids of two shapes.
    pub(super) fn exchange_ids(&self, cx: &Context, a: Shape, b: Shape) {
        // Either may move to where the sweep has been.
        if self.swept.get().is_some() {
            a.forget_dead(cx);
            b.forget_dead(cx);
        }
        // SAFETY: no reference into the vector outlives a method of this type.
        unsafe { &mut *self.by_index.get() }.swap(a.id().index(), b.id().index());
        a.0.id.swap(&b.0.id);
    }

    pub fn trace(&self, marker: &mut Marker) {
        self.orphan_roots.trace(marker);
    }

    /// While weak references are being cleared: keeps an id from being given out again, though its shape has died.
    pub fn claim(&self, id: ShapeId) {
        self.claimed.borrow_mut().insert(id.index() as u32);
    }

    pub fn start_sweeping(&self) {
        self.swept.set(Some(ShapeId::RESERVED));
    }

    /// Goes through `count` more ids, to free those of dead shapes and drop the links to them. Says whether it is done.
    pub fn sweep(&self, cx: &Context, count: usize) -> bool {
        let Some(start) = self.swept.get() else { return true };
        // SAFETY: no reference into the vector outlives a method of this type.
        let length = unsafe { &*self.by_index.get() }.len();
        let (end, mut retired) = (length.min(start + count), self.retired.borrow_mut());
        for index in start..end {
            // SAFETY: as above, and it is last used before the shape looks up another.
            let entry = &mut unsafe { &mut *self.by_index.get() }[index];
            if entry.take_if(|shape| shape.is_dead(cx)).is_some() {
                retired.push(index as u32);
            } else if let Some(shape) = *entry {
                shape.forget_dead(cx);
            }
        }
        self.swept.set((end < length).then_some(end));
        if self.swept.get().is_none() {
            let claimed = self.claimed.take();
            self.free.borrow_mut().extend(retired.extract_if(.., |index| !claimed.contains(index)));
        }
        self.swept.get().is_none()
    }
}

impl Shape {
    pub(super) fn create(
        cx: &Context,
        layout: Layout,
        prototype: Option<Object>,
        parent: Option<(Shape, Edge)>,
        (table, slot_count): (Rc<RefCell<Table>>, u32),
    ) -> Shape {
        let shape = Shape(crate::memory::allocate_old(&cx.heap, Kind::Shape, |header| ShapeCell {
            header,
            id: Cell::new(ShapeId::NONE),
            slot_count: Cell::new(slot_count),
            flags: Cell::new(layout.flags),
            inline_start: layout.inline_start,
            inline_capacity: Cell::new(layout.inline_capacity),
            kind: layout.kind,
            trial_objects: Cell::new(0),
            has_typed_fields: Cell::new(parent.is_some_and(|(parent, _)| parent.0.has_typed_fields.get())),
            field_type: Cell::new(FieldType::ANY),
            prototype: Tenured::new(cx, prototype),
            parent,
            table,
            transitions: RefCell::default(),
            stability: Tenured::none(),
            field_watch: Tenured::none(),
            field_type_watch: Tenured::none(),
            enumerator: Tenured::none(),
            unique: TenuredBox::default(),
        }));
        cx.shapes.assign_id(shape, layout.elements);
        cx.heap.add_external(shape.side_bytes());
        shape.0.table.borrow().count(cx);
        cx.observer().inspect(|observer| observer.shape_created(cx, shape));
        shape
    }

    /// About what a shape takes outside the heap, its table aside: its place in lists, and a unique one's extras.
    pub(crate) fn side_bytes(self) -> usize {
        if self.is_unique() { 320 } else { 48 }
    }

    pub(crate) fn layout(self) -> Layout {
        Layout {
            kind: self.kind(),
            flags: self.0.flags.get() & ShapeFlags::INHERITED,
            elements: self.id().elements(),
            inline_start: self.0.inline_start,
            inline_capacity: self.0.inline_capacity.get(),
            family: Family::Ordinary,
        }
    }

    /// The shape of objects that have this prototype and layout, and no properties yet.
    #[inline(always)]
    pub fn root(cx: &Context, prototype: Option<Object>, layout: Layout) -> Shape {
        // Most prototypes have one tree.
        let first = prototype.and_then(|prototype| prototype.shape(cx).first_root(layout));
        first.unwrap_or_else(|| Shape::find_root(cx, prototype, layout))
    }

    #[inline(always)]
    fn first_root(self, layout: Layout) -> Option<Shape> {
        let roots = self.0.unique.get()?.roots.borrow();
        roots.first().filter(|root| root.layout == layout).map(|root| root.shape)
    }

    #[inline(never)]
    fn find_root(cx: &Context, prototype: Option<Object>, layout: Layout) -> Shape {
        let holder = prototype.map(|prototype| prototype.make_prototype(cx));
        let roots = holder.as_ref().map_or(&cx.shapes.orphan_roots, |holder| &holder.extras().roots);
        if let Some(root) = roots.borrow().iter().find(|root| root.layout == layout) {
            return root.shape;
        }
        let root = Shape::create(cx, layout, prototype, None, (Rc::default(), 0));
        if layout == Layout::CONSTRUCTED {
            root.0.trial_objects.set(Layout::TRIAL_OBJECTS);
            root.0.has_typed_fields.set(holder.is_some_and(|holder| !holder.has(ShapeFlags::FIXED_PROTOTYPE)));
        }
        roots.push(cx, TreeRoot { layout, shape: root });
        root
    }

    /// Counts one more object made from this root.
    #[inline]
    pub(crate) fn count_trial_object(self) {
        match self.0.trial_objects.get() {
            0 => {}
            1 => self.settle_size(),
            left => self.0.trial_objects.set(left - 1),
        }
    }

    /// Shrinks the inline capacity of this root's tree to what its shapes use. No slot moves.
    pub fn settle_size(self) {
        if self.0.trial_objects.replace(0) == 0 {
            return;
        }
        let mut tree = vec![self];
        let mut next = 0;
        while let Some(&shape) = tree.get(next) {
            tree.extend(shape.0.transitions.borrow().children());
            next += 1;
        }
        let used = tree.iter().map(|shape| shape.slot_count()).max().unwrap_or(0);
        let capacity = used.min(self.inline_capacity() as u32) as u8;
        tree.iter().for_each(|shape| shape.0.inline_capacity.set(capacity));
    }
}

impl Context {
    /// The shape with this id, if it is alive. Primitives have none.
    #[inline]
    pub fn shape(&self, id: ShapeId) -> Option<Shape> {
        self.shapes.get(id).filter(|shape| !shape.is_dead(self))
    }
}
