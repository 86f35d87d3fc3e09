//! Strings: Latin-1 or UTF-16, in one of three forms.
//!
//! ```text
//!            +0       +8       +12     +16    +24
//! flat       header   length   flags   data   the characters, where `data` points
//! dependent  header   length   flags   data   the cell that holds the characters
//! rope       header   length   flags   left   right, and perhaps a part that lies between them
//! ```
//!
//! A slice is a dependent string, and so is a rope once it has been flattened. A UTF-16 string may
//! hold only Latin-1 characters; interned ones never do.

mod atoms;
mod builder;
mod chars;
mod rope;

use std::cell::Cell;

use surmise_heap::{Gc, Header};

pub(crate) use atoms::{Atoms, spread};
pub use builder::StringBuilder;
pub use chars::{Chars, Unit, is_whitespace};

use crate::memory::cell_handle;
use crate::{Context, JsResult, Kind, ShapeId};

pub const WIDE: u32 = 1;
pub const ROPE: u32 = 2;
/// The one string with this content in the atom table.
pub const INTERNED: u32 = 4;
/// Interned, and no array index: usable as a key as it stands.
pub const NAME: u32 = 8;
const DEPENDENT: u32 = 16;
/// `data` points into the interned string with the same content. A short flat string can be so too, with no link.
const FORWARDED: u32 = 32;
pub const HASH_SHIFT: u32 = 6;

/// Below this length, a copy is no larger than the cell that would avoid it.
const MIN_SHARED_LENGTH: usize = SHORT_LENGTH + 1;
const SHORT_LENGTH: usize = size_of::<u128>();

#[repr(C)]
pub struct StringCell {
    header: Header,
    pub(crate) length: u32,
    pub(crate) flags: Cell<u32>,
    pub(crate) data: Cell<*const u8>,
}

/// A dependent string or a rope.
#[repr(C)]
struct LinkedCell {
    string: StringCell,
    link: Cell<Gc<Header>>,
}

cell_handle! {
    /// `==` compares identity; [`JsString::equals`] compares content.
    pub JsString(StringCell): Kind::String
}

impl JsString {
    pub const MAX_LENGTH: usize = (1 << 29) - 24;

    /// Throws if a string of `length` characters would pass a limit.
    #[inline]
    pub fn check_length(cx: &Context, length: usize) -> JsResult<()> {
        if length > JsString::MAX_LENGTH {
            return Err(cx.range_error("Invalid string length"));
        }
        cx.check_allocation(length)
    }

    /// A flat string whose characters `fill` writes, without allocating. `C` is `u8` or `u16`.
    #[inline]
    pub fn build<C: chars::Unit>(cx: &Context, length: usize, fill: impl FnOnce(&mut [C])) -> JsString {
        assert!(length <= JsString::MAX_LENGTH);
        let cell = cx.allocate(Kind::String, ShapeId::STRING, length * size_of::<C>(), |header| StringCell {
            header,
            length: length as u32,
            flags: Cell::new(if C::WIDE { WIDE } else { 0 }),
            data: Cell::new(std::ptr::null()),
        });
        // SAFETY: the cell has room for `length` characters after its fields. The heap's bytes are
        // mapped memory, and any pattern is a valid character.
        let characters = unsafe { std::slice::from_raw_parts_mut(cell.as_ptr().add(1).cast::<C>(), length) };
        cell.data.set(characters.as_ptr().cast());
        fill(characters);
        JsString(cell)
    }

    #[inline]
    pub fn from_latin1(cx: &Context, bytes: &[u8]) -> JsString {
        match *bytes {
            [] => cx.empty_string(),
            [byte] => JsString::from_code_unit(cx, u16::from(byte)),
            _ => JsString::build(cx, bytes.len(), |out| out.copy_from_slice(bytes)),
        }
    }

    /// Narrows to Latin-1 when it can.
    pub fn from_utf16(cx: &Context, units: &[u16]) -> JsString {
        if let [unit] = *units {
            JsString::from_code_unit(cx, unit)
        } else if chars::fits_latin1(units) {
            JsString::build(cx, units.len(), |out: &mut [u8]| Chars::Wide(units).copy_to(out))
        } else {
            JsString::build(cx, units.len(), |out| out.copy_from_slice(units))
        }
    }

    #[inline]
    pub fn from_chars(cx: &Context, chars: Chars) -> JsString {
        match chars {
            Chars::Latin1(bytes) => JsString::from_latin1(cx, bytes),
            Chars::Wide(units) => JsString::from_utf16(cx, units),
        }
    }

    #[inline]
    pub fn from_code_unit(cx: &Context, unit: u16) -> JsString {
        match u8::try_from(unit) {
            Ok(byte) => cx.atoms.single_character(cx, byte),
            Err(_) => JsString::build(cx, 1, |out| out[0] = unit),
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.length as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.length == 0
    }

    #[inline(always)]
    fn has(self, flag: u32) -> bool {
        self.0.flags.get() & flag != 0
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.has(WIDE)
    }

    #[inline(always)]
    pub fn is_interned(self) -> bool {
        self.has(INTERNED)
    }

    #[inline(always)]
    pub fn is_name(self) -> bool {
        self.has(NAME)
    }

    /// The characters, flattening a rope first. A slice on the stack keeps them alive.
    #[inline(always)]
    pub fn chars(self, cx: &Context) -> Chars<'_> {
        if self.has(ROPE) {
            self.flatten(cx);
        }
        self.flat_chars()
    }

    #[inline(always)]
    fn flat_chars<'a>(self) -> Chars<'a> {
        debug_assert!(!self.has(ROPE));
        let data = self.0.data.get();
        // SAFETY: outside a rope, `data` points at `length` immutable characters of the flagged width.
        unsafe {
            if self.is_wide() {
                Chars::Wide(std::slice::from_raw_parts(data.cast(), self.len()))
            } else {
                Chars::Latin1(std::slice::from_raw_parts(data, self.len()))
            }
        }
    }

    /// The sixteen bytes that end with the last character of a Latin-1 string that is no rope and no longer than that.
    /// Whole words spare the branches on a length, which a processor cannot predict.
    #[inline(always)]
    fn padded_in_front(self) -> Option<[u8; SHORT_LENGTH]> {
        if self.len() > SHORT_LENGTH || self.has(ROPE | WIDE) {
            return None;
        }
        // SAFETY: characters lie in a string or in a rope's buffer, after at least sixteen bytes of fields.
        Some(unsafe { self.0.data.get().add(self.len()).sub(SHORT_LENGTH).cast::<[u8; SHORT_LENGTH]>().read() })
    }

    /// The characters of such a string, the first in the lowest byte, with zeros above them.
    #[inline(always)]
    pub fn as_short_word(self) -> Option<u128> {
        Some(u128::from_le_bytes(self.padded_in_front()?).unbounded_shr(8 * (SHORT_LENGTH - self.len()) as u32))
    }

    /// The string of [`JsString::as_short_word`].
    #[inline(always)]
    pub(crate) fn from_short_word(cx: &Context, length: usize, word: u128) -> JsString {
        let string = JsString::build(cx, length.clamp(1, SHORT_LENGTH).next_multiple_of(8), |out: &mut [u8]| {
            let last = out.len() - 8;
            out[last..].copy_from_slice(&((word >> 64) as u64).to_le_bytes());
            out[..8].copy_from_slice(&(word as u64).to_le_bytes());
        });
        // SAFETY: nothing has seen the string, and it has at least this many characters.
        unsafe { (*string.0.as_ptr()).length = length.min(SHORT_LENGTH) as u32 };
        string
    }

    #[inline(always)]
    fn link(&self) -> &Cell<Gc<Header>> {
        assert!(self.has(ROPE | DEPENDENT));
        // SAFETY: ropes and dependent strings are linked cells.
        unsafe { &(*self.0.as_ptr().cast::<LinkedCell>()).link }
    }

    #[inline]
    fn linked(cx: &Context, length: usize, flags: u32, data: *const u8, link: Gc<Header>) -> JsString {
        let cell = cx.allocate(Kind::String, ShapeId::STRING, 0, |header| LinkedCell {
            string: StringCell { header, length: length as u32, flags: Cell::new(flags), data: Cell::new(data) },
            link: Cell::new(link),
        });
        // SAFETY: a linked cell starts with a string cell.
        JsString(unsafe { cell.cast() })
    }

    /// The characters from `start` up to `end`, shared when they are many.
    #[inline]
    pub fn slice(self, cx: &Context, start: usize, end: usize) -> JsString {
        if end - start == self.len() {
            return self;
        }
        let part = self.chars(cx).slice(start..end);
        if let Some(short) = self.short_slice(cx, start, end) {
            return short;
        }
        if part.len() < MIN_SHARED_LENGTH {
            return JsString::from_chars(cx, part);
        }
        let owner = if self.has(DEPENDENT) { self.link().get() } else { self.0.erase() };
        JsString::linked(cx, part.len(), DEPENDENT | self.0.flags.get() & WIDE, part.as_bytes().as_ptr(), owner)
    }

    /// A copy of those characters, if they are a few of a Latin-1 string that is no rope.
    #[inline(always)]
    pub fn short_slice(self, cx: &Context, start: usize, end: usize) -> Option<JsString> {
        let length = end.wrapping_sub(start);
        if self.has(ROPE | WIDE) || !(2..=SHORT_LENGTH).contains(&length) || start > end || end > self.len() {
            return None;
        }
        // SAFETY: as in `padded_in_front`.
        let padded = unsafe { self.0.data.get().add(end).sub(SHORT_LENGTH).cast::<[u8; SHORT_LENGTH]>().read() };
        Some(JsString::from_short_word(cx, length, u128::from_le_bytes(padded) >> (8 * (SHORT_LENGTH - length))))
    }

    #[inline(always)]
    pub fn equals(self, cx: &Context, other: JsString) -> bool {
        self == other
            || self.len() == other.len()
                && !(self.is_interned() && other.is_interned())
                && self.has_same_text(cx, other)
    }

    fn has_same_text(self, cx: &Context, other: JsString) -> bool {
        match (self.as_short_word(), other.as_short_word()) {
            (Some(word), Some(other)) => word == other,
            _ => self.chars(cx) == other.chars(cx),
        }
    }

    /// Whether the content is `text`, which must be ASCII.
    pub fn is(self, cx: &Context, text: &str) -> bool {
        self.len() == text.len() && self.chars(cx) == Chars::Latin1(text.as_bytes())
    }

    /// A seeded hash of the content, computed once.
    #[inline]
    pub fn hash(self, cx: &Context) -> u32 {
        if self.0.flags.get() >> HASH_SHIFT == 0 {
            let hash = cx.atoms.hash(self.chars(cx));
            self.0.flags.set(self.0.flags.get() | hash << HASH_SHIFT);
        }
        self.0.flags.get() >> HASH_SHIFT
    }

    /// Lone surrogates become U+FFFD.
    pub fn to_rust(self, cx: &Context) -> String {
        self.chars(cx).to_rust()
    }

    /// For a message, which has no use for all of a long string. Its copies would not count toward the heap limit.
    pub fn excerpt(self, cx: &Context) -> String {
        const LONGEST: usize = 1000;
        let text = self.chars(cx).slice(0..self.len().min(LONGEST)).to_rust();
        if self.len() > LONGEST { text + "…" } else { text }
    }

    /// A rope's right and left halves, or else the cell that holds the characters if this one does not.
    #[inline(always)]
    pub(crate) fn links(self) -> Option<(Gc<Header>, Option<Gc<Header>>)> {
        if self.has(ROPE | DEPENDENT) {
            return Some((self.link().get(), self.has(ROPE).then(|| self.left().0.erase())));
        }
        self.has(FORWARDED).then(|| (self.forwarding_atom().0.erase(), None))
    }

    /// Makes a short dependent string depend on a copy of its characters alone. This never collects.
    pub(crate) fn copy_out_of_owner(self, cx: &Context) {
        assert!(self.has(DEPENDENT));
        let characters = self.flat_chars().as_bytes();
        let bytes = (size_of::<StringCell>() + characters.len()).next_multiple_of(8);
        let copy = cx.heap.allocate_old(ShapeId::STRING.0, Kind::String as u8, bytes);
        // SAFETY: the cell is fresh, and has room for a string's fields and these characters. Its header stays as it is.
        let data = unsafe {
            let (cell, flags) = (copy.as_ptr().cast::<StringCell>(), Cell::new(self.0.flags.get() & WIDE));
            let data = cell.add(1).cast::<u8>();
            data.copy_from_nonoverlapping(characters.as_ptr(), characters.len());
            cell.write(StringCell {
                header: copy.as_ptr().read(),
                length: self.0.length,
                flags,
                data: Cell::new(data),
            });
            data
        };
        self.0.data.set(data);
        self.link().set(copy);
    }
}

impl Context {
    pub fn string(&self, text: &str) -> JsString {
        if text.is_ascii() {
            return JsString::from_latin1(self, text.as_bytes());
        }
        JsString::from_utf16(self, &text.encode_utf16().collect::<Vec<_>>())
    }
}
