//! The insertion-ordered table behind maps and sets.
//!
//! Entries are appended to one list, `WIDTH` values each. A small table is searched in order; a larger one has an
//! [`Index`]. Deleting leaves holes, which are squeezed out once they outnumber the entries. That *compaction* slides the
//! entries down in place, a few at each deletion, so that a huge table never stops the program for long:
//!
//! ```text
//! | moved down | the gap: only holes | yet to be moved |
//! ```
//!
//! The table does not know its iterators. Instead each entry has a serial number, its rank among all that were
//! ever added, by which a [`Cursor`] finds its place again after a move. Only the entries that a compaction has passed
//! have theirs stored: for the others it is the position plus the number of dropped entries.

use std::cell::Cell;

use surmise_vm::operations::same_value_zero;
use surmise_vm::{Boxed, BuiltinId, Context, GcCell, Instance, JsResult, Kind, List, NativeData, Object, Trace, Value};

use super::index::Index;

const MAX_UNINDEXED: usize = 8;
const MIN_HOLES_TO_COMPACT: usize = 16;
/// How many positions a compaction passes at one deletion, in a table with more than [`MAX_COMPACTED_AT_ONCE`].
const COMPACTION_STEP: usize = 24;
const MAX_COMPACTED_AT_ONCE: usize = 8192;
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
    /// Counts the times that entries have moved.
    moves: Cell<u64>,
    /// Its start and end, while a compaction is in progress.
    gap: Cell<Option<(u32, u32)>>,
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
    /// Where that is, for as long as the table's count of moves is `moves`.
    position: usize,
    moves: u64,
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
            moves: Cell::new(0),
            gap: Cell::new(None),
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
            // Comparing words is quick, and most strings that are looked for in a small table are its very keys.
            Some(Kind::String) if self.0.index.get().is_none() => {
                self.scan_for(key).or_else(|| self.find_by_content(cx, key))
            }
            Some(Kind::String | Kind::BigInt) => self.find_by_content(cx, key),
            _ if self.0.index.get().is_none() => self.scan_for(key),
            _ => self.find_by(cx, key, |candidate| candidate == key),
        }
    }

    /// Looks at every key of a small table: where a search would stop is hard to predict.
    #[inline(always)]
    fn scan_for(self, key: Value) -> Option<usize> {
        let mut found = usize::MAX;
        self.0.entries.get().with_items(|entries| {
            for (position, entry) in entries.as_chunks::<WIDTH>().0.iter().enumerate() {
                found = std::hint::select_unpredictable(entry[0] == key, position, found);
            }
        });
        (found != usize::MAX).then_some(found)
    }

    #[inline(never)]
    fn find_by_content(self, cx: &Context, key: Value) -> Option<usize> {
        match key.as_string() {
            Some(text) => self.find_by(cx, key, |other| other.as_string().is_some_and(|other| text.equals(cx, other))),
            None => self.find_by(cx, key, |candidate| same_value_zero(cx, key, candidate)),
        }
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
        entry.into_iter().try_for_each(|value| entries.push_in_line(cx, value))?;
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
        self.0.index.get().inspect(|index| index.remove(cx, index.hash(cx, key), position));
        let entries = self.0.entries.get();
        (0..WIDTH).for_each(|field| entries.set(cx, position * WIDTH + field, Value::HOLE));
        self.0.size.update(|size| size - 1);
        if entries.get(self.0.first.get() as usize * WIDTH).is_some_and(Value::is_hole) {
            self.0.first.set(self.next_position(self.0.first.get() as usize).unwrap_or(entries.len() / WIDTH) as u32);
        }
        let is_crowded = entries.len() / WIDTH - self.size() >= self.size().max(MIN_HOLES_TO_COMPACT);
        if is_crowded || self.0.gap.get().is_some() {
            // Only the end of the run stops it. The holes then stay.
            _ = self.compact(cx);
        }
        true
    }

    /// Starts a compaction, or takes the one in progress further.
    #[inline(never)]
    fn compact(self, cx: &Context) -> JsResult<()> {
        let (entries, serials) = (self.0.entries.get(), self.0.serials.get().unwrap_or_else(|| List::new(cx)));
        self.0.serials.set(cx, self.0, Some(serials));
        let length = entries.len() / WIDTH;
        let (mut to, from) =
            self.0.gap.get().map_or((0, self.0.first.get() as usize), |(to, from)| (to as usize, from as usize));
        let end = length.min(from + if length > MAX_COMPACTED_AT_ONCE { COMPACTION_STEP } else { length });
        serials.reserve(cx, (to + self.size().min(end - from)).saturating_sub(serials.len()))?;

        self.0.first.update(|first| first.min(to as u32));
        for from in from..end {
            let key = entries.at(from * WIDTH);
            if key.is_hole() {
                continue;
            }
            let serial = self.serial(from).into();
            if to < serials.len() {
                serials.set(cx, to, serial)
            } else {
                serials.push(cx, serial)?
            }
            if to < from {
                self.0.index.get().inspect(|index| index.renumber(index.hash(cx, key), from, to));
                for field in 0..WIDTH {
                    entries.set(cx, to * WIDTH + field, entries.at(from * WIDTH + field));
                    entries.set(cx, from * WIDTH + field, Value::HOLE);
                }
            }
            to += 1;
        }
        self.0.moves.update(|moves| moves + 1);
        self.0.gap.set((end < length).then_some((to as u32, end as u32)));
        if end < length {
            return Ok(());
        }
        self.0.dropped.update(|dropped| dropped + (length - to) as u64);
        entries.truncate_cleared(to * WIDTH);
        serials.truncate(to);
        entries.shrink(cx).and_then(|()| serials.shrink(cx))
    }

    pub fn clear(self, cx: &Context) {
        if self.size() > 0 {
            let dropped = self.0.entries.get().len() / WIDTH;
            self.0.entries.set(cx, self.0, List::new(cx));
            self.0.dropped.update(|total| total + dropped as u64);
            self.0.moves.update(|moves| moves + 1);
            self.0.serials.take();
            self.0.index.take();
            self.0.gap.set(None);
            self.0.size.set(0);
            self.0.first.set(0);
        }
    }

    /// The position must not lie in the gap.
    #[inline]
    fn serial(self, position: usize) -> u64 {
        let stored = self.0.serials.get().and_then(|serials| serials.get(position)?.as_number());
        stored.map_or(self.0.dropped.get() + position as u64, |serial| serial as u64)
    }

    /// The first position whose serial number is at least `serial`.
    fn locate(self, serial: u64) -> usize {
        let (start, end) = self.0.gap.get().map_or((0, 0), |(start, end)| (start as usize, end as usize));
        let is_earlier = |stored: &Value| stored.as_number().is_some_and(|stored| (stored as u64) < serial);
        let search = |stored: &[Value]| match stored[..start].partition_point(is_earlier) {
            before_gap if before_gap < start => before_gap,
            _ => {
                let among_stored = end + stored.get(end..).map_or(0, |rest| rest.partition_point(is_earlier));
                among_stored.max(serial.saturating_sub(self.0.dropped.get()) as usize)
            }
        };
        self.0.serials.get().map_or_else(|| search(&[]), |serials| serials.with_items(search))
    }

    /// The first position from `from` on that has an entry.
    #[inline(always)]
    fn next_position(self, mut from: usize) -> Option<usize> {
        let entries = self.0.entries.get();
        while entries.get(from * WIDTH)?.is_hole() {
            from = match self.0.gap.get() {
                Some((start, end)) if (start..end).contains(&(from as u32)) => end as usize,
                _ => from + 1,
            };
        }
        Some(from)
    }

    /// The next key and its value.
    #[inline(always)]
    pub fn advance(self, cursor: &mut Cursor) -> Option<(Value, Value)> {
        let (entries, moves) = (self.0.entries.get(), self.0.moves.get());
        let from =
            if cursor.moves == moves || cursor.serial == 0 { cursor.position } else { self.locate(cursor.serial) };
        let position = self.next_position(from.max(self.0.first.get() as usize))?;
        *cursor = Cursor { serial: self.serial(position) + 1, position: position + 1, moves };
        Some((entries.at(position * WIDTH), entries.at(position * WIDTH + WIDTH - 1)))
    }

    /// The keys, if the collection is a set from which none has been deleted.
    pub(super) fn gapless_keys(self) -> Option<List> {
        Some(self.0.entries.get()).filter(|entries| WIDTH == 1 && entries.len() == self.size())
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
