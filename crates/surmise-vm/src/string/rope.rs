//! Concatenation, and flattening without recursion.
//!
//! A string that is appended to and read in turn would be copied whole each time. So the second
//! flattening leaves spare room in its buffer, and later ones write only the new characters there.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use surmise_heap::{Gc, Header};

use super::chars::Unit;
use super::{DEPENDENT, JsString, LinkedCell, MIN_SHARED_LENGTH, NAME, ROPE, SHORT_LENGTH, StringCell, WIDE};
use crate::{Context, JsResult, Kind, Root, ShapeId};

/// No heap limit is too low to flatten a rope of this length.
const MAX_UNCHECKED_LENGTH: usize = 4 << 10;
const LONG_HALF: usize = 1 << 12;
const MAX_JOINED_NAME: usize = 48;
const JOINED_NAMES: usize = 256;

#[derive(Default, Root)]
struct JoinedName {
    /// The left, the right and the whole.
    strings: Cell<Option<[JsString; 3]>>,
    /// The hash of the latest other pair that came here.
    missed: Cell<u32>,
}

#[derive(Root)]
#[checkpoint(keep)]
struct JoinedNames([JoinedName; JOINED_NAMES]);

impl Default for JoinedNames {
    fn default() -> JoinedNames {
        JoinedNames(std::array::from_fn(|_| JoinedName::default()))
    }
}

/// A rope with a third part, which its size tells from others.
#[repr(C)]
struct TripleCell {
    rope: LinkedCell,
    middle: JsString,
}

/// Characters that flattened ropes share. Strings see only the first `used` bytes, which never change.
#[repr(C)]
struct Buffer {
    header: Header,
    used: Cell<u32>,
    capacity: u32,
}

fn bytes_of(buffer: Gc<Buffer>) -> *mut u8 {
    buffer.as_ptr().wrapping_add(1).cast::<u8>()
}

impl JsString {
    #[inline(never)]
    pub fn concat(self, cx: &Context, right: JsString) -> JsResult<JsString> {
        self.concat_in_line(cx, right)
    }

    #[inline(always)]
    fn concat_in_line(self, cx: &Context, right: JsString) -> JsResult<JsString> {
        let length = self.len() + right.len();
        let wide = (self.0.flags.get() | right.0.flags.get()) & WIDE;
        if self.is_empty() {
            Ok(right)
        } else if right.is_empty() {
            Ok(self)
        } else if length > JsString::MAX_LENGTH {
            Err(cx.range_error("Invalid string length"))
        } else if length >= MIN_SHARED_LENGTH {
            // Flattening cannot fail, and may come when the heap is full. This bounds what it can overshoot by.
            let bytes = if wide == 0 { length } else { 2 * length };
            if bytes > cx.heap.max_bytes() / 8 * 3 {
                return Err(cx.out_of_memory(bytes / 3 * 8 + 8, "Invalid string length: out of memory"));
            }
            Ok(JsString::linked(cx, length, ROPE | wide, self.0.as_ptr().cast(), right.0.erase()))
        } else if let Some((first, second)) = self.as_short_word().zip(right.as_short_word()) {
            Ok(JsString::from_short_word(cx, length, first | second << (8 * self.len())))
        } else {
            Ok(self.concat_wide(cx, right))
        }
    }

    /// [`JsString::concat`] for hot code. Joining two names makes a name, such as `"visit" + type`, which would be hashed
    /// and looked up at each use. So a pair that keeps coming back gives the interned string.
    #[inline(always)]
    pub fn concat_remembering(self, cx: &Context, right: JsString) -> JsResult<JsString> {
        let (length, flags) = (self.len() + right.len(), [self.0.flags.get(), right.0.flags.get()]);
        // The commonest case makes no call, and so saves no registers.
        if (MIN_SHARED_LENGTH..=MAX_UNCHECKED_LENGTH).contains(&length)
            && !(self.is_empty() || right.is_empty() || flags[0] & flags[1] & NAME != 0)
            && let Some(rope) = JsString::try_rope(cx, self, right)
        {
            return Ok(rope);
        }
        self.concat_otherwise(cx, right)
    }

    /// `self + middle + right`, in one cell where that would take two.
    #[inline(always)]
    pub fn concat_two(self, cx: &Context, middle: JsString, right: JsString) -> JsResult<JsString> {
        let length = self.len() + middle.len() + right.len();
        let flags = [self, middle, right].map(|part| part.0.flags.get());
        let may_be_name = flags[0] & flags[1] & flags[2] & NAME != 0 && length <= MAX_JOINED_NAME;
        let is_usual = (MIN_SHARED_LENGTH..=MAX_UNCHECKED_LENGTH).contains(&length)
            && !(self.is_empty() || middle.is_empty() || right.is_empty() || may_be_name);
        if !is_usual || !cx.heap.can_bump(size_of::<TripleCell>()) {
            return self.concat_in_turn(cx, middle, right);
        }
        let flags = Cell::new(ROPE | (flags[0] | flags[1] | flags[2]) & WIDE);
        let cell = cx.allocate(Kind::String, ShapeId::STRING, 0, |header| {
            let string = StringCell { header, length: length as u32, flags, data: Cell::new(self.0.as_ptr().cast()) };
            TripleCell { rope: LinkedCell { string, link: Cell::new(right.0.erase()) }, middle }
        });
        // SAFETY: the cell starts with a string cell.
        Ok(JsString(unsafe { cell.cast() }))
    }

    #[inline(never)]
    fn concat_in_turn(self, cx: &Context, middle: JsString, right: JsString) -> JsResult<JsString> {
        self.concat_remembering(cx, middle)?.concat_remembering(cx, right)
    }

    /// `None` if allocation would have to take its slow path.
    #[inline(always)]
    fn try_rope(cx: &Context, left: JsString, right: JsString) -> Option<JsString> {
        let flags = ROPE | (left.0.flags.get() | right.0.flags.get()) & WIDE;
        cx.heap
            .can_bump(size_of::<LinkedCell>())
            .then(|| JsString::linked(cx, left.len() + right.len(), flags, left.0.as_ptr().cast(), right.0.erase()))
    }

    #[inline(never)]
    fn concat_otherwise(self, cx: &Context, right: JsString) -> JsResult<JsString> {
        if self.is_name() && right.is_name() && self.len() + right.len() <= MAX_JOINED_NAME {
            return self.concat_names(cx, right);
        }
        self.concat_in_line(cx, right)
    }

    #[inline(never)]
    fn concat_names(self, cx: &Context, right: JsString) -> JsResult<JsString> {
        let hash = self.hash(cx).wrapping_mul(31) ^ right.hash(cx);
        let place = &cx.state::<JoinedNames>().0[hash as usize % JOINED_NAMES];
        if let Some([known_left, known_right, joined]) = place.strings.get()
            && (known_left, known_right) == (self, right)
        {
            return Ok(joined);
        }
        let joined = self.concat(cx, right)?;
        if place.missed.replace(hash) != hash {
            return Ok(joined);
        }
        let joined = joined.intern(cx);
        place.strings.set(Some([self, right, joined]));
        place.missed.set(0);
        Ok(joined)
    }

    #[inline(never)]
    fn concat_wide(self, cx: &Context, right: JsString) -> JsString {
        JsString::build(cx, self.len() + right.len(), |out: &mut [u16]| {
            let (first, second) = out.split_at_mut(self.len());
            self.flat_chars().copy_to(first);
            right.flat_chars().copy_to(second);
        })
    }

    pub(super) fn left(self) -> JsString {
        debug_assert!(self.has(ROPE));
        // SAFETY: a rope keeps its left string in `data`.
        JsString(unsafe { Gc::from_raw(self.0.data.get().cast()) })
    }

    /// What a rope of three parts has between the others.
    #[inline(always)]
    pub(crate) fn middle(self) -> Option<JsString> {
        let is_triple = self.has(ROPE) && self.0.header().bytes() == size_of::<TripleCell>();
        // SAFETY: no other rope has that size.
        is_triple.then(|| unsafe { self.0.cast::<TripleCell>() }.middle)
    }

    fn right(self) -> JsString {
        debug_assert!(self.has(ROPE));
        // SAFETY: a rope keeps its right string in `link`.
        JsString(unsafe { self.link().get().cast() })
    }

    /// Makes a rope's characters contiguous.
    #[inline(never)]
    pub fn flatten(self, cx: &Context) {
        match (self.has(ROPE), self.is_wide()) {
            (false, _) => {}
            (true, false) => self.flatten_as::<u8>(cx),
            (true, true) => self.flatten_as::<u16>(cx),
        }
    }

    /// The buffer that this flat string fills from its start to its used end.
    fn growable_buffer(self) -> Option<Gc<Buffer>> {
        let owner = self.has(DEPENDENT).then(|| self.link().get()).filter(|owner| Kind::of(owner) == Kind::Raw)?;
        // SAFETY: the only raw cells that strings depend on are buffers.
        let buffer = unsafe { owner.cast::<Buffer>() };
        let bytes = self.flat_chars().as_bytes();
        (bytes.as_ptr() == bytes_of(buffer) && bytes.len() == buffer.used.get() as usize).then_some(buffer)
    }

    fn flatten_as<C: Unit>(self, cx: &Context) {
        let mut first = self;
        while first.has(ROPE) {
            first = first.left();
        }
        let bytes = self.len() * size_of::<C>();
        let previous = first.growable_buffer().filter(|_| first.is_wide() == C::WIDE);
        let (buffer, kept) = match previous {
            Some(buffer) if buffer.capacity as usize >= bytes => (buffer, first.len()),
            _ => {
                let capacity = if previous.is_some() { bytes + bytes / 2 } else { bytes };
                let build = |header| Buffer { header, used: Cell::new(0), capacity: capacity as u32 };
                (cx.allocate(Kind::Raw, ShapeId::NONE, capacity, build), 0)
            }
        };
        // SAFETY: the buffer holds `bytes` bytes, and no string sees those after the kept characters.
        let out = unsafe { std::slice::from_raw_parts_mut(bytes_of(buffer).cast::<C>().add(kept), self.len() - kept) };
        self.write_tail(out);
        buffer.used.set(bytes as u32);
        self.0.data.set(bytes_of(buffer));
        self.link().set(buffer.erase());
        self.0.flags.set(self.0.flags.get() & !ROPE | DEPENDENT);
        cx.heap.write_barrier(self.0.header());
    }

    /// Fills `out` with the last leaves, from the right: the usual left-deep rope then needs no stack.
    fn write_tail<C: Unit>(self, out: &mut [C]) {
        let mut end = out.len();
        let mut pending = SmallVec::<[JsString; 16]>::new();
        // Where each rope of two long halves ends. A string that was doubled meets the same one again and again.
        let mut written = FxHashMap::default();
        let mut next = self;
        while end > 0 {
            if let Some(padded) = next.padded_in_front().filter(|_| end >= SHORT_LENGTH) {
                // The leaves that come next overwrite the padding.
                out[end - SHORT_LENGTH..end].copy_from_slice(&padded.map(|byte| C::truncate(byte.into())));
            } else if !next.has(ROPE) {
                next.flat_chars().copy_to(&mut out[end - next.len()..end]);
            } else if let Some(middle) = next.middle() {
                let padded = next.right().padded_in_front().zip(middle.padded_in_front());
                if let Some((last, before_last)) = padded.filter(|_| end >= 2 * SHORT_LENGTH) {
                    for (padded, length) in [(last, next.right().len()), (before_last, middle.len())] {
                        out[end - SHORT_LENGTH..end].copy_from_slice(&padded.map(|byte| C::truncate(byte.into())));
                        end -= length;
                    }
                    next = next.left();
                } else {
                    pending.push(next.left());
                    pending.push(middle);
                    next = next.right();
                }
                continue;
            } else if next.right().len() >= LONG_HALF
                && next.left().len() >= LONG_HALF
                && next.len() <= end
                && let Some(earlier) = written.insert(next.0.address(), end)
            {
                out.copy_within(earlier - next.len()..earlier, end - next.len());
            } else if let Some(padded) = next.right().padded_in_front().filter(|_| end >= SHORT_LENGTH) {
                out[end - SHORT_LENGTH..end].copy_from_slice(&padded.map(|byte| C::truncate(byte.into())));
                (end, next) = (end - next.right().len(), next.left());
                continue;
            } else {
                pending.push(next.left());
                next = next.right();
                continue;
            }
            end -= next.len();
            next = pending.pop().unwrap_or(next);
        }
    }
}
