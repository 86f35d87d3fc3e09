//! The storage of indexed properties.
//!
//! Dense elements move only toward more general kinds: int, then double, then any; packed, then holey.
//! Every item past an array's length is a hole, so a holey load needs only the capacity. Objects that
//! are no arrays are always holey. Elements with other than the default attributes, and those of
//! prototypes and of objects that cannot be extended, are [sparse](super::sparse), unless all were frozen at once.

use crate::memory::Owner;
use crate::memory::storage::Storage;
use crate::{Array, Attributes, Context, JsResult, Key, Kind, Object, Property, Shape, ShapeFlags, ShapeId, Value};

/// A signalling NaN, which no arithmetic produces and no store lets in.
pub const DOUBLE_HOLE: u64 = 0x7FF7_FFFF_FFF7_FFFF;
pub(crate) const MAX_DENSE_LENGTH: u32 = 1 << 27;
/// The room that an empty array gets first.
pub const FIRST_CAPACITY: u32 = 4;
/// A store further than this past the end makes the elements sparse.
const MAX_GAP: u32 = 1024;

#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum ElementsKind {
    PackedInt,
    HoleyInt,
    PackedAny,
    HoleyAny,
    PackedDouble,
    HoleyDouble,
    /// Holey values, some of which stand for a function's parameters.
    Mapped,
    /// Holey values that are enumerable and nothing else.
    Frozen,
    Dictionary,
    Int8,
    Uint8,
    Uint8Clamped,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float32,
    Float64,
    Float16,
    BigInt64,
    BigUint64,
    /// A typed array of any type whose buffer can change its length.
    Resizable,
}

impl ElementsKind {
    pub const DENSE: [ElementsKind; 6] =
        [Self::PackedInt, Self::HoleyInt, Self::PackedAny, Self::HoleyAny, Self::PackedDouble, Self::HoleyDouble];

    #[inline(always)]
    pub(crate) fn from_bits(bits: u32) -> Option<ElementsKind> {
        // SAFETY: the variants are numbered from zero up to the last.
        (bits <= Self::Resizable as u32).then(|| unsafe { std::mem::transmute::<u8, ElementsKind>(bits as u8) })
    }

    #[inline(always)]
    pub fn is_dense(self) -> bool {
        self <= Self::HoleyDouble
    }

    /// The dense kind that these elements can be read as.
    #[inline(always)]
    pub fn readable(self) -> Option<ElementsKind> {
        if self.is_dense() { Some(self) } else { (self == Self::Frozen).then_some(Self::HoleyAny) }
    }

    /// Dense, with items that are values.
    #[inline(always)]
    pub fn is_tagged(self) -> bool {
        self <= Self::HoleyAny
    }

    #[inline(always)]
    pub fn is_int(self) -> bool {
        self <= Self::HoleyInt
    }

    #[inline(always)]
    pub fn is_double(self) -> bool {
        matches!(self, Self::PackedDouble | Self::HoleyDouble)
    }

    /// For dense kinds.
    #[inline(always)]
    pub fn is_holey(self) -> bool {
        self as u8 & 1 != 0
    }

    /// For dense kinds.
    #[inline]
    pub fn holey(self) -> ElementsKind {
        Self::DENSE[self as usize | 1]
    }

    /// The narrowest kind for `value`, which may be the hole.
    #[inline]
    pub fn of_value(value: Value) -> ElementsKind {
        if value.is_int() {
            Self::PackedInt
        } else if let Some(number) = value.as_number() {
            if crate::value::exact_int32(number).is_some() { Self::PackedInt } else { Self::PackedDouble }
        } else if value.is_hole() {
            Self::HoleyInt
        } else {
            Self::PackedAny
        }
    }

    /// The narrowest dense kind that covers two dense kinds.
    #[inline]
    pub fn join(self, other: ElementsKind) -> ElementsKind {
        let bits = self as usize | other as usize;
        // The bit for "any" overrides the one for "double".
        Self::DENSE[if bits & 2 != 0 { bits & 3 } else { bits }]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::PackedInt => "packed int",
            Self::HoleyInt => "holey int",
            Self::PackedAny => "packed any",
            Self::HoleyAny => "holey any",
            Self::PackedDouble => "packed double",
            Self::HoleyDouble => "holey double",
            Self::Mapped => "mapped arguments",
            Self::Frozen => "frozen",
            Self::Dictionary => "dictionary",
            _ => self.element_type().map_or("resizable typed array", crate::ElementType::name),
        }
    }

    #[inline]
    pub fn hole(self) -> u64 {
        if self.is_double() { DOUBLE_HOLE } else { Value::HOLE.bits() }
    }

    #[inline]
    pub fn storage_kind(self) -> Kind {
        if self.is_double() { Kind::Raw } else { Kind::Storage }
    }

    /// The stored form of `value`, if this kind can hold it. It must not be the hole.
    #[inline(always)]
    pub(crate) fn encode(self, value: Value) -> Option<u64> {
        if self.is_int() {
            let int = value.as_int().or_else(|| crate::value::exact_int32(value.as_number()?))?;
            Some(Value::int(int).bits())
        } else if self.is_double() {
            value.as_number().map(f64::to_bits)
        } else {
            Some(value.bits())
        }
    }

    /// The value of a stored item, which may be the hole.
    #[inline(always)]
    pub(crate) fn decode(self, word: u64) -> Value {
        if !self.is_double() {
            // SAFETY: the items of the other kinds are values.
            unsafe { Value::from_bits(word) }
        } else if word == DOUBLE_HOLE {
            Value::HOLE
        } else {
            Value::number(f64::from_bits(word))
        }
    }
}

/// A view of an array's dense elements. Once the array has changed, it may show what they were.
pub enum Dense<'a> {
    /// May hold [`Value::HOLE`].
    Values(&'a [ReadOnly<Value>]),
    /// May hold the NaN [`DOUBLE_HOLE`].
    Doubles(&'a [ReadOnly<f64>]),
}

/// An item that others may write.
#[repr(transparent)]
pub struct ReadOnly<T>(std::cell::Cell<T>);

impl<T: Copy> ReadOnly<T> {
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }
}

impl Object {
    #[inline(always)]
    pub fn elements_kind(self) -> ElementsKind {
        // SAFETY: an object's id comes from its shape, and the registry makes every id from a kind.
        unsafe { ElementsKind::from_bits(self.shape_id().0 & ShapeId::KIND_MASK).unwrap_unchecked() }
    }

    #[inline(always)]
    pub(crate) fn storage(self) -> Storage {
        self.0.elements.get()
    }

    #[inline]
    pub(crate) fn set_storage(self, cx: &Context, storage: Storage) {
        if self.storage().is_shared() {
            self.cast::<Array>().inspect(|array| cx.allocation_sites.note_write(array.allocation_site()));
        }
        storage.attach(cx, self.header(), Some(self.0.elements.replace(storage)));
    }

    /// The own dense or frozen element at `index`, if there is one.
    #[inline(always)]
    pub fn dense_element(self, index: u32) -> Option<Value> {
        let kind = self.elements_kind().readable()?;
        kind.decode(self.storage().words().get(index as usize)?.get()).present()
    }

    /// Overwrites an own dense element, if it exists and its kind can hold `value`.
    #[inline(always)]
    pub fn replace_dense_element(self, cx: &Context, index: u32, value: Value) -> bool {
        let kind = self.elements_kind();
        kind.is_dense()
            && self.storage().words().get(index as usize).is_some_and(|word| word.get() != kind.hole())
            && self.store_dense(cx, kind, index, value)
    }

    /// False if the kind cannot hold `value`, or the elements are shared.
    #[inline(always)]
    pub(crate) fn store_dense(self, cx: &Context, kind: ElementsKind, index: u32, value: Value) -> bool {
        if self.storage().is_shared() {
            return false;
        }
        if kind.is_int() || kind.is_double() {
            let Some(word) = kind.encode(value) else { return false };
            self.storage().words()[index as usize].set(word);
        } else {
            self.storage().set(cx, self.header(), index, value);
        }
        true
    }

    /// Whether the object has no own indexed property, as far as a glance can tell.
    #[inline]
    pub fn has_no_elements(self) -> bool {
        self.elements_kind() <= ElementsKind::Dictionary && self.storage().capacity() == 0
    }

    pub(super) fn own_element(self, index: u32) -> Option<Property> {
        let kind = self.elements_kind();
        if kind > ElementsKind::Frozen {
            return self.sparse()?.get(index);
        }
        let value = kind.decode(self.storage().words().get(index as usize)?.get()).present()?;
        Some(Property::data(
            value,
            if kind == ElementsKind::Frozen { Attributes::ENUMERABLE } else { Attributes::DEFAULT },
        ))
    }

    /// Creates or replaces an element, and lengthens an array to hold it.
    pub(crate) fn put_element(self, cx: &Context, index: u32, property: Property) -> JsResult<()> {
        let array = self.cast::<Array>();
        let kind = self.elements_kind();
        if kind <= ElementsKind::Mapped && property.attributes == Attributes::DEFAULT && self.suits_dense(index) {
            if kind.is_dense() {
                let mut needed = kind.join(ElementsKind::of_value(property.value));
                if array.is_some_and(|array| index > array.len()) {
                    needed = needed.holey();
                }
                self.try_generalize_elements(cx, needed)?;
            }
            self.reserve_elements(cx, index + 1)?;
            self.own_storage(cx);
            self.store_dense(cx, self.elements_kind(), index, property.value);
        } else {
            self.prepare_for_sparse(cx)?;
            self.put_sparse(cx, index, property);
        }
        if let Some(array) = array.filter(|array| index >= array.len()) {
            array.0.length.set(index + 1);
        }
        if self.elements_kind() == ElementsKind::Dictionary {
            cx.collect_if_due();
        }
        Ok(())
    }

    pub(crate) fn suits_dense(self, index: u32) -> bool {
        let storage = self.storage();
        if index < storage.capacity() {
            return true;
        }
        if index >= MAX_DENSE_LENGTH || index - storage.capacity() > MAX_GAP {
            return false;
        }
        // Growing is the moment to notice that most items have been deleted or skipped.
        !self.elements_kind().is_holey() || index < 4 * MAX_GAP || self.count_dense() * 16 >= index as usize
    }

    pub(super) fn count_dense(self) -> usize {
        let hole = self.elements_kind().hole();
        self.storage().words().iter().filter(|word| word.get() != hole).count()
    }

    /// Grows dense elements to hold at least `needed` items.
    #[inline]
    pub fn reserve_elements(self, cx: &Context, needed: u32) -> JsResult<()> {
        if needed <= self.storage().capacity() { Ok(()) } else { self.grow_elements(cx, needed) }
    }

    #[inline(never)]
    fn grow_elements(self, cx: &Context, needed: u32) -> JsResult<()> {
        if needed > MAX_DENSE_LENGTH {
            return Err(cx.range_error("Invalid array length"));
        }
        let (kind, old) = (self.elements_kind(), self.storage());
        if needed <= FIRST_CAPACITY && old.capacity() == 0 {
            self.cast::<Array>().inspect(|array| cx.allocation_sites.note_growth(array.allocation_site()));
            self.set_storage(cx, Storage::new(cx, kind.storage_kind(), FIRST_CAPACITY, kind.hole()));
            return Ok(());
        }
        let capacity =
            if needed <= FIRST_CAPACITY { FIRST_CAPACITY } else { needed + needed / 2 + 8 }.min(MAX_DENSE_LENGTH);
        if old.grow_in_place(cx, needed as usize, MAX_DENSE_LENGTH, kind.hole())? {
            return Ok(());
        }
        self.set_storage(cx, old.resized(cx, kind.storage_kind(), old.capacity() as usize, capacity, kind.hole())?);
        Ok(())
    }

    /// Moves dense elements to `kind`, which must cover their present one.
    #[inline]
    pub fn generalize_elements(self, cx: &Context, kind: ElementsKind) {
        if kind != self.elements_kind() {
            self.convert_elements(cx, kind);
        }
    }

    /// [`Object::generalize_elements`], unless there is no room for the copy that it would make.
    #[inline]
    pub(super) fn try_generalize_elements(self, cx: &Context, kind: ElementsKind) -> JsResult<()> {
        if kind.is_double() != self.elements_kind().is_double() {
            cx.check_allocation(self.storage().capacity() as usize * 8)?;
        }
        self.generalize_elements(cx, kind);
        Ok(())
    }

    pub(super) fn convert_elements(self, cx: &Context, kind: ElementsKind) {
        let (from, old) = (self.elements_kind(), self.storage());
        debug_assert!(kind == ElementsKind::Frozen || from.join(kind) == kind);
        if from.is_double() != kind.is_double() && old.capacity() > 0 {
            let storage = Storage::new(cx, kind.storage_kind(), old.capacity(), kind.hole());
            for (to, word) in storage.words().iter().zip(old.words()) {
                if let Some(word) = from.decode(word.get()).present().and_then(|value| kind.encode(value)) {
                    to.set(word);
                }
            }
            self.set_storage(cx, storage);
        }
        self.set_elements_kind(cx, kind);
    }

    pub(super) fn set_elements_kind(self, cx: &Context, kind: ElementsKind) {
        let (from, shape) = (self.elements_kind(), self.shape(cx));
        if shape.is_unique() {
            shape.rename(cx, kind);
            self.set_shape_id(cx, shape.id());
        } else {
            self.set_shape_id(cx, shape.move_to_elements(cx, kind).id());
        }
        if let Some(array) = self.cast::<Array>().filter(|_| !shape.has(ShapeFlags::PROTOTYPE)) {
            array.note_transition(cx, from, kind);
        }
    }

    pub(super) fn remove_element(self, cx: &Context, index: u32) {
        let kind = self.elements_kind();
        if kind > ElementsKind::Mapped {
            return self.remove_sparse(cx, index);
        }
        if kind.is_dense() {
            self.generalize_elements(cx, kind.holey());
        }
        self.own_storage(cx).words()[index as usize].set(kind.hole());
    }

    /// A part of `range`, maybe empty, outside which an object that is not exotic has no own element.
    pub fn element_span(self, range: std::ops::Range<u32>) -> std::ops::Range<u32> {
        match self.elements_kind() {
            kind if range.is_empty() || kind > ElementsKind::Dictionary => range,
            ElementsKind::Dictionary => self.sparse().and_then(|sparse| sparse.span(range)).unwrap_or_default(),
            _ => range.start..range.end.min(self.storage().capacity()),
        }
    }

    /// About how many elements there are, found without a search: dense ones count with their holes and spare room.
    pub fn element_count_estimate(self) -> usize {
        if self.elements_kind() > ElementsKind::Frozen {
            return self.sparse().map_or(0, |sparse| sparse.count_elements());
        }
        self.storage().words().len()
    }

    /// The indices of the stored elements, in ascending order.
    pub fn element_indices(self) -> Vec<u32> {
        let kind = self.elements_kind();
        if kind > ElementsKind::Frozen {
            return self.sparse().map(|sparse| sparse.indices()).unwrap_or_default();
        }
        (0..)
            .zip(self.storage().words())
            .filter(|(_, word)| word.get() != kind.hole())
            .map(|(index, _)| index)
            .collect()
    }
}

impl Shape {
    /// Whether no prototype of this shape's objects has an indexed property.
    #[inline]
    pub fn inherits_no_elements(self, cx: &Context) -> bool {
        let mut shape = self;
        while let Some(prototype) = shape.prototype() {
            shape = prototype.shape(cx);
            if !prototype.has_no_elements() || shape.has(ShapeFlags::EXOTIC) && !prototype.is_empty_string_wrapper() {
                return false;
            }
        }
        true
    }

    /// A watchpoint that holds while [`Shape::inherits_no_elements`] does.
    pub fn watch_inherited_elements(self, cx: &Context) -> Option<crate::Watchpoint> {
        match self.prototype() {
            _ if !self.inherits_no_elements(cx) => None,
            Some(prototype) => prototype.shape(cx).watch_key(cx, Key::ELEMENTS),
            None => Some(cx.always),
        }
    }
}
