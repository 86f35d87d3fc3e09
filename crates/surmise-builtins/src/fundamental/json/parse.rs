//! From JSON text to values, with no native recursion.
//!
//! The members of every open container wait on stacks of keys and of values. A container is made when it
//! closes, so it is allocated once, at its final size.

use smallvec::SmallVec;
use surmise_vm::operations::parse_decimal;
use surmise_vm::string::Unit;
use surmise_vm::{
    Array, Chars, Context, Footprint, JsResult, JsString, Key, List, Object, StringBuilder, Throw, Value,
};

use super::revive::Record;
use super::scan::{SHORT_ESCAPES, plain_length};
use super::shapes::{Memory, Trail};
use crate::fundamental::hex_value;

const LONG_STRING: usize = 1 << 16;

/// Tells `record`, if there is one, of every value.
pub fn parse(cx: &Context, text: JsString, record: Option<&mut Record>) -> JsResult<Value> {
    let realm = cx.realm();
    let (chars, memory) = (text.chars(cx), realm.state::<Memory>());
    match chars {
        Chars::Latin1(units) => Parser { cx, text, chars, units, at: 0, memory }.document(record),
        Chars::Wide(units) => Parser { cx, text, chars, units, at: 0, memory }.document(record),
    }
}

/// A container whose closing bracket is still to come.
struct Open {
    is_object: bool,
    /// Where its members start on its stack of values.
    first: usize,
    trail: Trail,
}

struct Parser<'a, C> {
    cx: &'a Context,
    text: JsString,
    /// The same text as `units`.
    chars: Chars<'a>,
    units: &'a [C],
    at: usize,
    memory: &'a Memory,
}

impl<'a, C: Unit> Parser<'a, C> {
    fn document(&mut self, mut record: Option<&mut Record>) -> JsResult<Value> {
        let cx = self.cx;
        // The members of objects lie apart from those of arrays, and so in a small storage, whose barrier costs less.
        let (keys, stacks) = (List::<Key>::new(cx), [List::new(cx), List::new(cx)]);
        let (mut open, claim) = (SmallVec::<[Open; 16]>::new(), Footprint::default());
        loop {
            cx.poll()?;
            let first = self.peek_token();
            let start = self.at;
            let mut value = match first {
                b'"' => self.string()?.into(),
                b'-' | b'0'..=b'9' => self.number()?,
                b't' => self.word(b"true", Value::TRUE)?,
                b'f' => self.word(b"false", Value::FALSE)?,
                b'n' => self.word(b"null", Value::NULL)?,
                b'[' if self.open_is_empty(b']') => Array::new(cx).into(),
                b'[' => {
                    open.push(Open { is_object: false, first: stacks[0].len(), trail: Trail::default() });
                    cx.extend_claim(&claim, size_of_val(&open[..]))?;
                    continue;
                }
                b'{' if self.open_is_empty(b'}') => Object::new(cx).into(),
                b'{' => {
                    let mut trail = keys.last().map_or(Trail::default(), Trail::under);
                    keys.push(cx, self.key(&mut trail)?)?;
                    open.push(Open { is_object: true, first: stacks[1].len(), trail });
                    cx.extend_claim(&claim, size_of_val(&open[..]))?;
                    continue;
                }
                _ => return Err(self.unexpected()),
            };
            if let Some(record) = &mut record {
                record.add_leaf(cx, value, start..self.at)?;
            }

            // Close containers, for as long as the value in hand is the last member of one.
            loop {
                let separator = self.peek_token();
                let Some(container) = open.last_mut() else {
                    return if self.at == self.units.len() { Ok(value) } else { Err(self.unexpected()) };
                };
                let values = stacks[usize::from(container.is_object)];
                values.push_in_line(cx, value)?;
                if self.eat(b',') {
                    if container.is_object {
                        keys.push_in_line(cx, self.key(&mut container.trail)?)?;
                    }
                    break;
                }
                if separator != if container.is_object { b'}' } else { b']' } {
                    return Err(self.unexpected());
                }
                self.at += 1;
                let count = values.len() - container.first;
                let first_key = keys.len() - if container.is_object { count } else { 0 };
                value = values.with_items(|values| {
                    let members = &values[container.first..];
                    if container.is_object {
                        let build = |keys: &[Key]| self.memory.build(cx, container.trail, &keys[first_key..], members);
                        keys.with_items(build).map(Value::from)
                    } else {
                        Array::try_from_slice(cx, members).map(Value::from)
                    }
                })?;
                if let Some(record) = &mut record {
                    keys.with_items(|keys| record.add_container(cx, value, count, &keys[first_key..]))?;
                }
                keys.truncate(first_key);
                values.truncate(container.first);
                open.pop();
                cx.poll()?;
            }
        }
    }

    /// The next character. The end, and anything past Latin-1, reads as a byte that the grammar has no use for.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.units.get(self.at).map_or(u8::MAX, |&unit| unit.into().min(u8::MAX.into()) as u8)
    }

    /// Skips white space.
    #[inline(always)]
    fn peek_token(&mut self) -> u8 {
        while matches!(self.peek(), b' ' | b'\n' | b'\r' | b'\t') {
            self.at += 1;
        }
        self.peek()
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        // Adding the comparison's result to `at`, and then branching on it, goes wrong in release builds by Rust 1.95.
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    /// Passes an opening bracket, and the closing one too if it comes next.
    #[inline]
    fn open_is_empty(&mut self, closing: u8) -> bool {
        self.at += 1;
        self.peek_token();
        self.eat(closing)
    }

    #[inline]
    fn word(&mut self, word: &[u8], value: Value) -> JsResult<Value> {
        if word.iter().all(|&byte| self.eat(byte)) { Ok(value) } else { Err(self.unexpected()) }
    }

    /// Passes one or more digits, and gives their value, which may have wrapped.
    #[inline]
    fn digits(&mut self) -> JsResult<u64> {
        let (start, mut value) = (self.at, 0u64);
        while let digit @ b'0'..=b'9' = self.peek() {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        if self.at == start { Err(self.unexpected()) } else { Ok(value) }
    }

    #[inline]
    fn number(&mut self) -> JsResult<Value> {
        let start = self.at;
        let negative = self.eat(b'-');
        let whole = if self.eat(b'0') { 0 } else { self.digits()? };
        if !matches!(self.peek(), b'.' | b'e' | b'E') && self.at - start <= f64::DIGITS as usize {
            if let Some(int) = i32::try_from(whole).ok().filter(|_| !negative) {
                return Ok(Value::int(int));
            }
            let magnitude = whole as i64 as f64;
            return Ok(Value::number(if negative { -magnitude } else { magnitude }));
        }
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            _ = self.eat(b'+') || self.eat(b'-');
            self.digits()?;
        }
        let number = match self.chars.slice(start..self.at) {
            Chars::Latin1(bytes) => parse_decimal(bytes),
            Chars::Wide(units) => parse_decimal(&units.iter().map(|&unit| unit as u8).collect::<SmallVec<[u8; 32]>>()),
        };
        Ok(number.map_or(Value::NAN, Value::number))
    }

    /// Passes the characters of a string that stand for themselves.
    #[inline(always)]
    fn plain_run(&mut self) -> Chars<'a> {
        let start = self.at;
        self.at += plain_length(self.chars.slice(start..self.units.len()));
        self.chars.slice(start..self.at)
    }

    #[inline]
    fn string(&mut self) -> JsResult<JsString> {
        self.at += 1;
        let run = self.plain_run();
        if !self.eat(b'"') {
            return self.escaped_string(run);
        }
        if let Some(short) = self.text.short_slice(self.cx, self.at - 1 - run.len(), self.at - 1) {
            return Ok(short);
        }
        // A copy lets the text go, and may be narrower. That gains little for a string that is most of a long text.
        if run.len() > LONG_STRING.max(self.units.len() / 2) {
            return Ok(self.text.slice(self.cx, self.at - 1 - run.len(), self.at - 1));
        }
        Ok(JsString::from_chars(self.cx, run))
    }

    /// The rest of a string that begins with `run`.
    #[inline(never)]
    fn escaped_string(&mut self, run: Chars) -> JsResult<JsString> {
        let mut text = StringBuilder::with_capacity(run.len() + 64);
        text.push_chars(run);
        while self.eat(b'\\') {
            self.cx.poll()?;
            let (unit, length) = match self.peek() {
                b'u' => (hex_value(self.chars, self.at + 1, 4), 5),
                b'/' => (Some(b'/'.into()), 1),
                letter => (SHORT_ESCAPES.iter().find(|escape| escape.0 == letter).map(|escape| escape.1.into()), 1),
            };
            text.push_unit(unit.ok_or_else(|| self.error("Bad escaped character"))?);
            self.at += length;
            text.push_chars(self.plain_run());
        }
        match self.eat(b'"') {
            true => text.finish(self.cx),
            false if self.at == self.units.len() => Err(self.error("Unterminated string")),
            false => Err(self.error("Bad control character in string literal")),
        }
    }

    /// Passes a key and its colon, and adds the key to `trail`.
    #[inline(always)]
    fn key(&mut self, trail: &mut Trail) -> JsResult<Key> {
        self.peek_token();
        if !self.eat(b'"') {
            return Err(self.unexpected());
        }
        let key = match self.memory.likely_name(*trail) {
            Some(name) if self.eat_name(name) => name,
            _ => self.new_key(*trail)?,
        };
        *trail = trail.then(key);
        self.peek_token();
        if self.eat(b':') { Ok(key) } else { Err(self.unexpected()) }
    }

    /// Passes `name` and a closing quote, if they come next.
    #[inline(always)]
    fn eat_name(&mut self, name: Key) -> bool {
        let Some(name) = name.as_name() else { return false };
        let end = self.at + name.len();
        let next_word = if let Chars::Latin1(bytes) = self.chars { bytes[self.at..].first_chunk() } else { None };
        let is_name = || match name.as_short_word().zip(next_word) {
            Some((word, &next)) => (u128::from_le_bytes(next) ^ word).trailing_zeros() as usize >= 8 * name.len(),
            None => self.chars.slice(self.at..end) == name.chars(self.cx),
        };
        let found = self.units.get(end).is_some_and(|&unit| unit.into() == u16::from(b'"')) && is_name();
        if found {
            self.at = end + 1;
        }
        found
    }

    #[inline(never)]
    fn new_key(&mut self, trail: Trail) -> JsResult<Key> {
        let run = self.plain_run();
        if !self.eat(b'"') {
            return Ok(self.escaped_string(run)?.to_key(self.cx));
        }
        let key = self.cx.key_from_chars(run);
        self.memory.remember_name(trail, key);
        Ok(key)
    }

    #[cold]
    fn unexpected(&self) -> Throw {
        if self.at == self.units.len() {
            return self.cx.syntax_error("Unexpected end of JSON input");
        }
        let character = char::from_u32(self.chars.code_point_at(self.at)).unwrap_or(char::REPLACEMENT_CHARACTER);
        self.error(&format!("Unexpected token {character:?}"))
    }

    #[cold]
    fn error(&self, problem: &str) -> Throw {
        self.cx.syntax_error(format!("{problem} in JSON at position {}", self.at))
    }
}
