//! The insertion-ordered table behind maps and sets.
//!
//! Entries are appended to one list, `WIDTH` values each. Deleting leaves holes, which are squeezed out once
//! they outnumber the entries. A small table is searched in order; a larger one has an [`Index`].
//!
//! The table does not know its iterators. Instead each entry has a serial number, its rank among all that were
//! ever added, by which a [`Cursor`] finds its place again after a compaction. Only the survivors of the last
//! compaction have theirs stored: for the others it is the position plus the number of dropped entries.

use std::cell::Cell;

use surmise_vm::operations::same_value_zero;
use surmise_vm::{Boxed, BuiltinId, Context, GcCell, Instance, JsResult, Kind, List, NativeData, Object, Trace, Value};

use super::index::Index;

const MAX_UNINDEXED: usize = 8;
const MIN_HOLES_TO_COMPACT: usize = 16;
const MAX_SIZE: usize = 1 << 26;

pub type Map = Keyed<2>;
pub type Set = Keyed<1>;

/// A `Map` or a `Set`. In a set, each key is its own value.
#[derive(Clone, Copy, Trace)]
pub struct Keyed<const WIDTH: usize>(Instance<Table<WIDTH>>);

#[derive(Trace)]
struct Table<const WIDTH: usize> {
    entries: GcCell<List>,
    index: GcCell<Option<Boxed<Index>>>,
    serials: GcCell<Option<List>>,
    dropped: Cell<u64>,
    size: Cell<u32>,
    /// Only holes precede this position. It lets a queue find its oldest key at once.
    first: Cell<u32>,
}

impl<const WIDTH: usize> NativeData for Table<WIDTH> {
    const NAME: &'static str = Keyed::<WIDTH>::NAME;
}

/// A place in a map or set that stays valid through any change. It starts before the first entry.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    /// The least serial number not yet visited.
    serial: u64,
    /// Where that is, for as long as the table has dropped `dropped` entries.
    position: usize,
    dropped: u64,
}

/// The one form of a key among those that SameValueZero equates, strings and BigInts apart.
#[inline]
pub fn canonical(key: Value) -> Value {
    match key.as_number() {
        Some(number) if !key.is_int() => Value::number(number + 0.0),
        _ => key,
    }
}

impl<const WIDTH: usize> Keyed<WIDTH> {
    pub const NAME: &'static str = if WIDTH == 2 { "Map" } else { "Set" };

    pub fn new(cx: &Context) -> Self {
        Self::with_prototype(cx, cx.prototype(if WIDTH == 2 { BuiltinId::Map } else { BuiltinId::Set }))
    }

    pub fn with_prototype(cx: &Context, prototype: Object) -> Self {
        let table = Table {
            entries: GcCell::new(List::new(cx)),
            index: GcCell::new(None),
            serials: GcCell::new(None),
            dropped: Cell::new(0),
            size: Cell::new(0),
            first: Cell::new(0),
        };
        Keyed(Instance::new(cx, prototype, table))
    }

    #[inline]
    pub fn from_value(value: Value) -> Option<Self> {
        value.downcast().map(Keyed)
    }

    pub fn object(self) -> Object {
        self.0.object()
    }

    #[inline]
    pub fn size(self) -> usize {
        self.0.size.get() as usize
    }

    /// The position of a canonical key.
    #[inline(always)]
    fn find(self, cx: &Context, key: Value) -> Option<usize> {
        match key.kind() {
            Some(Kind::String | Kind::BigInt) => self.find_by_content(cx, key),
            _ => self.find_by(cx, key, |candidate| candidate == key),
        }
    }

    #[inline(never)]
    fn find_by_content(self, cx: &Context, key: Value) -> Option<usize> {
        self.find_by(cx, key, |candidate| candidate == key || same_value_zero(cx, key, candidate))
    }

    #[inline(always)]
    fn find_by(self, cx: &Context, key: Value, is_key: impl Fn(Value) -> bool) -> Option<usize> {
        let entries = self.0.entries.get();
        let matches = |position: usize| is_key(entries.at(position * WIDTH));
        match self.0.index.get() {
            Some(index) => index.find(index.hash(cx, key), matches),
            None => (0..entries.len() / WIDTH).find(|&position| matches(position)),
        }
    }

    #[inline]
    pub fn has(self, cx: &Context, key: Value) -> bool {
        self.find(cx, canonical(key)).is_some()
    }

    #[inline]
    pub fn get(self, cx: &Context, key: Value) -> Option<Value> {
        self.find(cx, canonical(key)).map(|position| self.0.entries.get().at(position * WIDTH + WIDTH - 1))
    }

    /// Adds an entry whose canonical key is absent.
    fn append(self, cx: &Context, entry: [Value; WIDTH]) -> JsResult<()> {
        if self.size() == MAX_SIZE {
            return Err(cx.range_error(format!("{} maximum size exceeded", Self::NAME)));
        }
        let entries = self.0.entries.get();
        let position = entries.len() / WIDTH;
        entries.reserve(cx, WIDTH)?;
        self.0.index.get().map_or(Ok(()), |index| index.check_growth(cx))?;
        entries.extend(cx, &entry)?;
        self.0.size.update(|size| size + 1);
        match self.0.index.get() {
            Some(index) => index.insert(cx, index.hash(cx, entry[0]), position),
            None if position >= MAX_UNINDEXED => self.build_index(cx),
            None => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn build_index(self, cx: &Context) {
        let (index, entries) = (Boxed::new(cx, Index::default()), self.0.entries.get());
        for position in 0..entries.len() / WIDTH {
            entries.at(position * WIDTH).present().inspect(|&key| index.insert(cx, index.hash(cx, key), position));
        }
        self.0.index.set(cx, self.0, Some(index));
    }

    /// Whether there was such a key.
    pub fn delete(self, cx: &Context, key: Value) -> bool {
        let key = canonical(key);
        let Some(position) = self.find(cx, key) else { return false };
        self.0.index.get().inspect(|index| index.remove(index.hash(cx, key), position));
        let entries = self.0.entries.get();
        (0..WIDTH).for_each(|field| entries.set(cx, position * WIDTH + field, Value::HOLE));
        self.0.size.update(|size| size - 1);
        while entries.get(self.0.first.get() as usize * WIDTH).is_some_and(|key| key.is_hole()) {
            self.0.first.update(|first| first + 1);
        }
        if entries.len() / WIDTH - self.size() >= self.size().max(MIN_HOLES_TO_COMPACT)
            && cx.has_room((2 * WIDTH + 1) * self.size() * size_of::<Value>())
        {
            // Given the room, only the end of the run stops it. The holes then stay.
            _ = self.compact(cx);
        }
        true
    }

    #[inline(never)]
    fn compact(self, cx: &Context) -> JsResult<()> {
        let old = self.0.entries.get();
        let entries = List::with_capacity(cx, 2 * self.size() * WIDTH)?;
        let serials = List::with_capacity(cx, self.size())?;
        let mut moves = Vec::with_capacity(old.len() / WIDTH);
        for position in 0..old.len() / WIDTH {
            moves.push(serials.len() as u32);
            let entry: [Value; WIDTH] = std::array::from_fn(|field| old.at(position * WIDTH + field));
            if !entry[0].is_hole() {
                entries.extend(cx, &entry)?;
                serials.push(cx, self.serial(position).into())?;
            }
        }
        self.0.index.get().inspect(|index| index.renumber(cx, &moves));
        self.replace_entries(cx, entries, Some(serials));
        Ok(())
    }

    pub fn clear(self, cx: &Context) {
        if self.size() > 0 {
            self.replace_entries(cx, List::new(cx), None);
            self.0.index.set(cx, self.0, None);
            self.0.size.set(0);
        }
    }

    fn replace_entries(self, cx: &Context, entries: List, serials: Option<List>) {
        let dropped = (self.0.entries.get().len() - entries.len()) / WIDTH;
        self.0.dropped.update(|total| total + dropped as u64);
        self.0.entries.set(cx, self.0, entries);
        self.0.serials.set(cx, self.0, serials);
        self.0.first.set(0);
    }

    #[inline]
    fn serial(self, position: usize) -> u64 {
        let stored = self.0.serials.get().and_then(|serials| serials.get(position)?.as_number());
        stored.map_or(self.0.dropped.get() + position as u64, |serial| serial as u64)
    }

    /// The first position whose serial number is at least `serial`.
    fn locate(self, serial: u64) -> usize {
        let is_earlier = |stored: &Value| stored.as_number().is_some_and(|stored| (stored as u64) < serial);
        let among_stored =
            self.0.serials.get().map_or(0, |serials| serials.with_items(|serials| serials.partition_point(is_earlier)));
        among_stored.max(serial.saturating_sub(self.0.dropped.get()) as usize)
    }

    /// The next key and its value.
    #[inline]
    pub fn advance(self, cursor: &mut Cursor) -> Option<(Value, Value)> {
        let (entries, dropped) = (self.0.entries.get(), self.0.dropped.get());
        let from =
            if cursor.dropped == dropped || cursor.serial == 0 { cursor.position } else { self.locate(cursor.serial) };
        let from = from.max(self.0.first.get() as usize);
        let position = (from..entries.len() / WIDTH).find(|position| !entries.at(position * WIDTH).is_hole())?;
        *cursor = Cursor { serial: self.serial(position) + 1, position: position + 1, dropped };
        Some((entries.at(position * WIDTH), entries.at(position * WIDTH + WIDTH - 1)))
    }

    /// Whether the collection has never had an entry.
    pub(super) fn is_unused(self) -> bool {
        self.0.dropped.get() == 0 && self.0.entries.get().is_empty()
    }

    /// Gives an unused collection the entries of `source`.
    pub(super) fn copy_from(self, cx: &Context, source: Self) -> JsResult<()> {
        self.0.entries.set(cx, self.0, source.0.entries.get().with_items(|entries| List::from_slice(cx, entries))?);
        self.0.index.set(cx, self.0, source.0.index.get().map(|index| Boxed::new(cx, index.duplicate(cx))));
        self.0.size.set(source.0.size.get());
        self.0.first.set(source.0.first.get());
        Ok(())
    }
}

impl Map {
    #[inline]
    pub fn set(self, cx: &Context, key: Value, value: Value) -> JsResult<()> {
        let key = canonical(key);
        let Some(position) = self.find(cx, key) else { return self.append(cx, [key, value]) };
        self.0.entries.get().set(cx, position * 2 + 1, value);
        Ok(())
    }
}

impl Set {
    #[inline]
    pub fn add(self, cx: &Context, key: Value) -> JsResult<()> {
        let key = canonical(key);
        if self.find(cx, key).is_some() { Ok(()) } else { self.append(cx, [key]) }
    }
}

impl<const WIDTH: usize> From<Keyed<WIDTH>> for Value {
    fn from(collection: Keyed<WIDTH>) -> Value {
        collection.0.into()
    }
}
