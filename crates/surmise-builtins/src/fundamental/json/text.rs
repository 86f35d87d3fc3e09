//! The text that `JSON.stringify` writes.
//!
//! Most pieces are a few Latin-1 characters. They go into a small buffer as whole words, with no test of their width or
//! of a limit. Emptying the buffer does those, and polls.

use std::fmt::Write;

use surmise_vm::operations::{NumberText, int_digits, short_decimal};
use surmise_vm::{Chars, Context, JsResult, JsString, StringBuilder, Value};

use super::scan::{SHORT_ESCAPES, copy_if_plain, is_plain_word, is_special, plain_length};

const BUFFER_BYTES: usize = 3072;
/// A part of the text ends once it has this length, and is then still a small cell.
const PART_LENGTH: usize = 6000;
/// A longer piece goes past the buffer.
const MAX_PIECE: usize = 256;
/// What may be written after [`Text::make_room`]: a few pieces, and some single bytes.
const ROOM: usize = 3 * MAX_PIECE;

pub struct Text<'a> {
    cx: &'a Context,
    /// A rope of what came first. Its parts lie in memory that is reused, which that of one huge buffer is not.
    done: JsString,
    earlier: StringBuilder,
    buffer: [u8; BUFFER_BYTES],
    length: usize,
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub fn new(cx: &'a Context) -> Text<'a> {
        Text { cx, done: cx.empty_string(), earlier: StringBuilder::new(), buffer: [0; BUFFER_BYTES], length: 0 }
    }

    #[inline(always)]
    pub fn make_room(&mut self) -> JsResult<()> {
        if self.length + ROOM > BUFFER_BYTES { self.empty_buffer() } else { Ok(()) }
    }

    /// The position of the next byte. The methods that take a position neither read nor move it.
    #[inline(always)]
    pub fn position(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn move_to(&mut self, at: usize) {
        self.length = at;
    }

    /// [`Text::make_room`], which gives the position to go on from.
    #[inline(always)]
    pub fn room_at(&mut self, at: usize) -> JsResult<usize> {
        if at <= BUFFER_BYTES - ROOM {
            return Ok(at);
        }
        self.length = at;
        self.empty_buffer().map(|()| 0)
    }

    /// Gives the position after the byte.
    #[inline(always)]
    pub fn byte_at(&mut self, at: usize, byte: u8) -> usize {
        self.buffer[at] = byte;
        at + 1
    }

    #[inline(always)]
    pub fn piece_at(&mut self, at: usize) -> &mut [u8; MAX_PIECE] {
        self.buffer[at..].first_chunk_mut().expect("room was made")
    }

    /// A full buffer becomes a part by itself.
    #[inline(never)]
    fn empty_buffer(&mut self) -> JsResult<()> {
        let bytes = &self.buffer[..std::mem::take(&mut self.length)];
        if self.earlier.is_empty() && bytes.len() > BUFFER_BYTES - ROOM {
            self.cx.check_allocation(bytes.len())?;
            self.done = self.done.concat(self.cx, JsString::from_latin1(self.cx, bytes))?;
            return self.cx.poll();
        }
        self.earlier.push_chars(Chars::Latin1(bytes));
        if self.earlier.len() >= PART_LENGTH { self.end_part() } else { self.earlier.check(self.cx) }
    }

    fn end_part(&mut self) -> JsResult<()> {
        self.done = self.done.concat(self.cx, self.earlier.finish(self.cx)?)?;
        self.earlier.truncate(0);
        Ok(())
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.buffer[self.length] = byte;
        self.length += 1;
    }

    /// The first `count` bytes of `padded`.
    #[inline(always)]
    pub fn padded<const N: usize>(&mut self, padded: [u8; N], count: usize) {
        self.buffer[self.length..][..N].copy_from_slice(&padded);
        self.length += count;
    }

    #[inline]
    pub fn piece(&mut self, bytes: &[u8]) {
        Chars::Latin1(bytes).copy_to(&mut self.buffer[self.length..][..bytes.len()]);
        self.length += bytes.len();
    }

    /// Any text, as it is. It leaves as much room as [`Text::make_room`].
    pub fn chars(&mut self, chars: Chars) -> JsResult<()> {
        match chars {
            Chars::Latin1(bytes) if bytes.len() <= MAX_PIECE => {
                self.make_room()?;
                self.piece(bytes);
                self.make_room()
            }
            _ => {
                self.empty_buffer()?;
                self.cx.check_allocation(2 * chars.len())?;
                self.earlier.push_chars(chars);
                self.earlier.check(self.cx)
            }
        }
    }

    #[inline(always)]
    pub fn integer(&mut self, int: i32) {
        match short_decimal(int) {
            Some((digits, count)) => self.padded(digits.to_le_bytes(), count),
            None => self.long_integer(int),
        }
    }

    #[inline(never)]
    fn long_integer(&mut self, int: i32) {
        self.piece(int_digits(int, &mut [0; _]));
    }

    /// A string, in quotes. It counts as one piece.
    #[inline(always)]
    pub fn quoted(&mut self, string: JsString) -> JsResult<()> {
        match string.as_short_word().filter(|&word| is_plain_word(word, string.len())) {
            Some(word) => {
                let length = string.len().min(size_of_val(&word));
                let out = &mut self.buffer[self.length..][..size_of_val(&word) + 2];
                out[0] = b'"';
                out[1..][..size_of_val(&word)].copy_from_slice(&word.to_le_bytes());
                out[1 + length] = b'"';
                self.length += length + 2;
                Ok(())
            }
            None => self.quoted_slowly(string),
        }
    }

    #[inline(never)]
    fn quoted_slowly(&mut self, string: JsString) -> JsResult<()> {
        let mut rest = string.chars(self.cx);
        self.byte(b'"');
        if let Chars::Latin1(bytes) = rest
            && bytes.len() < MAX_PIECE - 1
            && plain_length(rest) == bytes.len()
        {
            self.piece(bytes);
            self.byte(b'"');
            return Ok(());
        }
        loop {
            let length = unescaped_length(rest);
            self.chars(rest.slice(0..length))?;
            let Some(unit) = rest.get(length) else { break };
            match SHORT_ESCAPES.iter().find(|escape| u16::from(escape.1) == unit) {
                Some(&(letter, _)) => self.padded([b'\\', letter], 2),
                None => _ = write!(self, "\\u{unit:04x}"),
            }
            rest = rest.slice(length + 1..rest.len());
        }
        self.byte(b'"');
        Ok(())
    }

    pub fn finish(&mut self) -> JsResult<JsString> {
        if self.earlier.is_empty() && self.done.is_empty() {
            return Ok(JsString::from_latin1(self.cx, &self.buffer[..self.length]));
        }
        self.empty_buffer()?;
        self.end_part()?;
        Ok(self.done)
    }
}

/// Writes a finite number, a boolean, null or a short string that needs no escape, and gives the length of that.
#[inline(always)]
pub fn write_simple(cx: &Context, value: Value, out: &mut [u8; MAX_PIECE]) -> Option<usize> {
    let Some(string) = value.as_string() else {
        let (word, length) = match value.as_int().and_then(short_decimal) {
            Some(digits) => digits,
            None if value == Value::TRUE => (u64::from_le_bytes(*b"true    "), 4),
            None if value == Value::FALSE => (u64::from_le_bytes(*b"false   "), 5),
            None if value == Value::NULL => (u64::from_le_bytes(*b"null    "), 4),
            None => return write_number(value.as_number()?, out),
        };
        out[..size_of_val(&word)].copy_from_slice(&word.to_le_bytes());
        return Some(length);
    };
    let length = string.len();
    if length > MAX_PIECE - 2 {
        return None;
    }
    let is_plain = match (string.as_short_word(), string.chars(cx)) {
        (Some(word), _) => {
            out[1..][..size_of_val(&word)].copy_from_slice(&word.to_le_bytes());
            is_plain_word(word, length)
        }
        (None, Chars::Latin1(bytes)) => copy_if_plain(bytes, &mut out[1..][..bytes.len()]),
        (None, Chars::Wide(_)) => false,
    };
    (out[0], out[1 + length]) = (b'"', b'"');
    is_plain.then_some(length + 2)
}

#[inline(never)]
fn write_number(number: f64, out: &mut [u8; MAX_PIECE]) -> Option<usize> {
    if !number.is_finite() {
        return None;
    }
    let mut text = NumberText::new();
    let digits = text.format(number);
    Chars::Latin1(digits).copy_to(&mut out[..digits.len()]);
    Some(digits.len())
}

impl Write for Text<'_> {
    fn write_str(&mut self, ascii: &str) -> std::fmt::Result {
        self.piece(ascii.as_bytes());
        Ok(())
    }
}

/// How many characters come before the first that needs an escape. A lone surrogate needs one.
#[inline(always)]
fn unescaped_length(chars: Chars) -> usize {
    let Chars::Wide(units) = chars else { return plain_length(chars) };
    let mut length = 0;
    loop {
        length += match units[length..] {
            [0xD800..0xDC00, 0xDC00..0xE000, ..] => 2,
            [] | [0xD800..0xE000, ..] => return length,
            [unit, ..] if is_special(unit) => return length,
            _ => 1,
        };
    }
}
