//! Builds a string piece by piece, in Latin-1 for as long as it can.

use std::mem::MaybeUninit;

use super::chars::fits_latin1;
use crate::{Chars, Context, Footprint, JsResult, JsString, Throw};

/// Past a limit it stops growing, and [`StringBuilder::finish`] throws.
#[derive(Default)]
pub struct StringBuilder {
    narrow: Vec<u8>,
    wide: Vec<u16>,
    is_wide: bool,
    /// The length that it would have reached with a piece that it left out, or zero.
    refused: usize,
    footprint: Footprint,
}

/// Most pieces are short, and a call of `memcpy` would cost more than the two overlapping words that cover one.
#[inline(always)]
fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    #[inline(always)]
    fn by_ends<const N: usize>(room: &mut [MaybeUninit<u8>], bytes: &[u8]) {
        let last = bytes.len() - N;
        room[..N].write_copy_of_slice(&bytes[..N]);
        room[last..][..N].write_copy_of_slice(&bytes[last..][..N]);
    }

    out.reserve(bytes.len());
    let room = &mut out.spare_capacity_mut()[..bytes.len()];
    match bytes.len() {
        1 => _ = room[0].write(bytes[0]),
        2..4 => by_ends::<2>(room, bytes),
        4..8 => by_ends::<4>(room, bytes),
        8..=16 => by_ends::<8>(room, bytes),
        _ => _ = room.write_copy_of_slice(bytes),
    }
    // SAFETY: every arm has filled all of `room`.
    unsafe { out.set_len(out.len() + bytes.len()) };
}

impl StringBuilder {
    pub fn new() -> StringBuilder {
        StringBuilder::default()
    }

    pub fn with_capacity(capacity: usize) -> StringBuilder {
        StringBuilder { narrow: Vec::with_capacity(capacity.min(1 << 20)), ..StringBuilder::default() }
    }

    #[inline]
    pub fn as_chars(&self) -> Chars<'_> {
        if self.is_wide { Chars::Wide(&self.wide) } else { Chars::Latin1(&self.narrow) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.as_chars().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn truncate(&mut self, length: usize) {
        self.narrow.truncate(length);
        self.wide.truncate(length);
    }

    #[cold]
    fn widen(&mut self) {
        self.wide = Chars::Latin1(&std::mem::take(&mut self.narrow)).to_utf16();
        self.is_wide = true;
    }

    #[inline]
    pub fn push_unit(&mut self, unit: u16) {
        if !self.is_wide && unit < 256 {
            self.narrow.push(unit as u8);
        } else if self.len() >= JsString::MAX_LENGTH {
            self.refused = usize::MAX;
        } else if self.is_wide {
            self.wide.push(unit);
        } else {
            self.push_with_wide(Chars::Wide(&[unit]));
        }
    }

    pub fn push_code_point(&mut self, code_point: u32) {
        match code_point.checked_sub(0x10000) {
            None => self.push_unit(code_point as u16),
            Some(rest) => self.push_chars(Chars::Wide(&[0xD800 | (rest >> 10) as u16, 0xDC00 | (rest & 0x3FF) as u16])),
        }
    }

    pub fn push_str(&mut self, text: &str) {
        if text.is_ascii() {
            self.push_chars(Chars::Latin1(text.as_bytes()));
        } else {
            text.chars().for_each(|character| self.push_code_point(character.into()));
        }
    }

    pub fn push_int(&mut self, int: i32) {
        match crate::operations::short_decimal(int) {
            Some((digits, count)) => self.push_chars(Chars::Latin1(&digits.to_le_bytes()[..count])),
            None => self.push_chars(Chars::Latin1(crate::operations::int_digits(int, &mut [0; _]))),
        }
    }

    #[inline]
    pub fn push(&mut self, cx: &Context, string: JsString) {
        /// A shorter piece may wait for the next check.
        const LONG: usize = 1 << 16;
        let chars = string.chars(cx);
        if chars.len() < LONG || cx.has_room(2 * chars.as_bytes().len()) {
            self.push_chars(chars);
        } else {
            self.refused = self.len() + chars.len();
        }
    }

    #[inline]
    pub fn push_chars(&mut self, chars: Chars) {
        if self.len() + chars.len() > JsString::MAX_LENGTH {
            self.refused = usize::MAX;
            return;
        }
        match chars {
            Chars::Latin1(bytes) if !self.is_wide => append(&mut self.narrow, bytes),
            _ => self.push_with_wide(chars),
        }
    }

    /// Either the text so far or the piece is wide.
    #[inline(never)]
    fn push_with_wide(&mut self, chars: Chars) {
        match chars {
            Chars::Latin1(bytes) => self.wide.extend(bytes.iter().map(|&byte| u16::from(byte))),
            Chars::Wide(units) if !self.is_wide && fits_latin1(units) => {
                self.narrow.extend(units.iter().map(|&unit| unit as u8))
            }
            Chars::Wide(units) => {
                if !self.is_wide {
                    self.widen();
                }
                self.wide.extend_from_slice(units);
            }
        }
    }

    /// Polls, and throws if the text has passed a limit. Loops that a script can make long call this as they go.
    #[inline]
    pub fn check(&self, cx: &Context) -> JsResult<()> {
        if self.refused != 0 || self.len() > JsString::MAX_LENGTH {
            return Err(self.refusal(cx));
        }
        cx.poll()?;
        // As much again is needed for the finished string, and until then for the vector's spare room.
        cx.extend_claim(&self.footprint, 2 * self.as_chars().as_bytes().len())
    }

    #[cold]
    fn refusal(&self, cx: &Context) -> Throw {
        let length = self.refused.max(self.len());
        if length > JsString::MAX_LENGTH {
            cx.range_error("Invalid string length")
        } else {
            cx.out_of_memory(4 * length, "Invalid string length: out of memory")
        }
    }

    pub fn finish(&self, cx: &Context) -> JsResult<JsString> {
        self.check(cx)?;
        if self.footprint.bytes() != 0 {
            self.footprint.hold(&cx.heap, self.as_chars().as_bytes().len());
            // The first touch of fresh pages is slow enough to need polls.
            if let Chars::Latin1(bytes @ [_, _, ..]) = self.as_chars() {
                let mut copied = Ok(());
                let string = JsString::build(cx, bytes.len(), |out: &mut [u8]| {
                    let mut copy = |part: std::ops::Range<usize>| out[part.clone()].copy_from_slice(&bytes[part]);
                    copied = cx.parts(0..bytes.len()).try_for_each(|part| part.map(&mut copy));
                });
                return copied.map(|()| string);
            }
        }
        Ok(JsString::from_chars(cx, self.as_chars()))
    }
}

impl std::fmt::Write for StringBuilder {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
