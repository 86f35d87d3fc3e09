//! From JSON text to values, with no native recursion.
//!
//! The members of every open container wait on stacks of keys and of values. A container is made when it
//! closes, so it is allocated once, at its final size.

use smallvec::SmallVec;
use surmise_vm::operations::parse_decimal;
use surmise_vm::string::Unit;
use surmise_vm::{Array, Chars, Context, Footprint, JsResult, JsString, Key, Object, StringBuilder, Throw, Value};

use super::pending::Pending;
use super::repeats::Repeats;
use super::revive::Record;
use super::scan::{SHORT_ESCAPES, plain_length};
use super::shapes::{Memory, Path, Turn};
use crate::fundamental::hex_value;

const LONG_STRING: usize = 1 << 16;

/// Tells `record`, if there is one, of every value.
pub fn parse(cx: &Context, text: JsString, record: Option<&mut Record>) -> JsResult<Value> {
    let realm = cx.realm();
    let (chars, memory) = (text.chars(cx), realm.state::<Memory>());
    let table;
    let repeats = if chars.len() >= Repeats::MIN_TEXT_LENGTH {
        table = Repeats::new();
        Some(&table)
    } else {
        None
    };
    match chars {
        Chars::Latin1(units) => Parser { cx, text, units, at: 0, memory, repeats }.document(record),
        Chars::Wide(units) => Parser { cx, text, units, at: 0, memory, repeats }.document(record),
    }
}

/// It fills a word, since a processor is slow to copy words that were written in parts.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
enum Container {
    /// It holds the outermost value.
    Text,
    Array,
    Object,
}

/// A container whose closing bracket is still to come.
#[derive(Clone, Copy)]
struct Open {
    container: Container,
    /// Where its members start on the stack of values.
    first: usize,
    /// Its keys so far. An array has those of the object around it.
    path: Path,
}

#[derive(Clone, Copy)]
struct Parser<'a, C> {
    cx: &'a Context,
    text: JsString,
    units: &'a [C],
    at: usize,
    memory: &'a Memory,
    repeats: Option<&'a Repeats>,
}

impl<'a, C: Unit> Parser<'a, C> {
    fn document(mut self, mut record: Option<&mut Record>) -> JsResult<Value> {
        let cx = self.cx;
        let (mut keys, mut values) = (Pending::new(Key::index(0)), Pending::new(Value::UNDEFINED));
        let (mut outer, claim) = (SmallVec::<[Open; 16]>::new(), Footprint::default());
        let mut open = Open { container: Container::Text, first: 0, path: Path::LOST };
        loop {
            cx.poll()?;
            let first = self.peek_token();
            let start = self.at;
            let mut value = match first {
                b'"' => self.string()?.into(),
                b'-' | b'0'..=b'9' => self.number()?,
                b'[' if self.open_is_empty(b']') => Array::new(cx).into(),
                b'{' if self.open_is_empty(b'}') => Object::new(cx).into(),
                b'[' | b'{' => {
                    outer.push(open);
                    cx.extend_claim(&claim, size_of_val(&outer[..]))?;
                    open = if first == b'[' {
                        Open { container: Container::Array, first: values.len(), path: open.path }
                    } else {
                        let path = self.key(Turn::Within(open.path), &mut keys)?;
                        Open { container: Container::Object, first: values.len(), path }
                    };
                    continue;
                }
                b't' => self.word(b"true", Value::TRUE)?,
                b'f' => self.word(b"false", Value::FALSE)?,
                b'n' => self.word(b"null", Value::NULL)?,
                _ => return Err(self.unexpected()),
            };
            if let Some(record) = &mut record {
                record.add_leaf(cx, value, start..self.at)?;
            }

            // Close containers, for as long as the value in hand is the last member of one.
            loop {
                self.peek_token();
                if open.container == Container::Text {
                    return if self.at == self.units.len() { Ok(value) } else { Err(self.unexpected()) };
                }
                let is_object = open.container == Container::Object;
                values.push(cx, value)?;
                if self.eat(b',') {
                    if is_object {
                        open.path = self.key(Turn::After(open.path), &mut keys)?;
                    }
                    break;
                }
                if !self.eat(if is_object { b'}' } else { b']' }) {
                    return Err(self.unexpected());
                }
                let (count, memory) = (values.len() - open.first, self.memory);
                let key_count = if is_object { count } else { 0 };
                value = values.with_top(cx, count, |members| match memory.shape(open.path) {
                    _ if !is_object => Array::try_from_slice(cx, members).map(Value::from),
                    Some(shape) => Ok(Object::from_values(cx, shape, members).into()),
                    None => {
                        keys.with_top(cx, count, |keys| memory.build(cx, open.path, keys, members)).map(Value::from)
                    }
                })?;
                if let Some(record) = &mut record {
                    keys.with_top(cx, key_count, |keys| record.add_container(cx, value, count, keys))?;
                }
                keys.drop_top(key_count);
                values.drop_top(count);
                open = outer.pop().expect("the text lies around every container");
                cx.poll()?;
            }
        }
    }

    /// Runs a method that is not inlined on a copy, so that the parser itself can stay in registers.
    #[inline(always)]
    fn apart<R>(&mut self, method: impl FnOnce(&mut Self) -> R) -> R {
        let mut copy = *self;
        let result = method(&mut copy);
        self.at = copy.at;
        result
    }

    /// The same text as `units`.
    #[inline(always)]
    fn chars(&self) -> Chars<'a> {
        C::as_chars(self.units)
    }

    /// The next character. The end, and anything past Latin-1, reads as a byte that the grammar has no use for.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.units.get(self.at).map_or(u8::MAX, |&unit| unit.into().min(u8::MAX.into()) as u8)
    }

    /// Skips white space.
    #[inline(always)]
    fn peek_token(&mut self) -> u8 {
        loop {
            let next = self.peek();
            if next > b' ' || !matches!(next, b' ' | b'\n' | b'\r' | b'\t') {
                return next;
            }
            self.at += 1;
        }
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
    #[inline(always)]
    fn open_is_empty(&mut self, closing: u8) -> bool {
        self.at += 1;
        self.peek_token();
        self.eat(closing)
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8], value: Value) -> JsResult<Value> {
        if word.iter().all(|&byte| self.eat(byte)) { Ok(value) } else { Err(self.unexpected()) }
    }

    /// Passes one or more digits, and gives their value, which may have wrapped.
    #[inline(always)]
    fn digits(&mut self) -> JsResult<u64> {
        let (start, mut value) = (self.at, 0u64);
        while let digit @ b'0'..=b'9' = self.peek() {
            value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        if self.at == start { Err(self.unexpected()) } else { Ok(value) }
    }

    #[inline(always)]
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
        self.apart(|this| this.long_number(start))
    }

    /// The rest of a number that began at `start`, after its whole part.
    #[inline(never)]
    fn long_number(&mut self, start: usize) -> JsResult<Value> {
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            _ = self.eat(b'+') || self.eat(b'-');
            self.digits()?;
        }
        let number = match self.chars().slice(start..self.at) {
            Chars::Latin1(bytes) => parse_decimal(bytes),
            Chars::Wide(units) => parse_decimal(&units.iter().map(|&unit| unit as u8).collect::<SmallVec<[u8; 32]>>()),
        };
        Ok(number.map_or(Value::NAN, Value::number))
    }

    /// Passes the characters of a string that stand for themselves.
    #[inline(always)]
    fn plain_run(&mut self) -> Chars<'a> {
        let start = self.at;
        self.at += plain_length(self.chars().slice(start..self.units.len()));
        self.chars().slice(start..self.at)
    }

    #[inline(always)]
    fn string(&mut self) -> JsResult<JsString> {
        self.at += 1;
        let run = self.plain_run();
        if !self.eat(b'"') {
            return self.apart(|this| this.escaped_string(run));
        }
        if let Some(short) = self.text.short_slice(self.cx, self.at - 1 - run.len(), self.at - 1) {
            return Ok(short);
        }
        // A copy lets the text go, and may be narrower. That gains little for a string that is most of a long text.
        if run.len() > LONG_STRING.max(self.units.len() / 2) {
            return Ok(self.text.slice(self.cx, self.at - 1 - run.len(), self.at - 1));
        }
        Ok(self.repeats.map_or_else(|| JsString::from_chars(self.cx, run), |repeats| repeats.string(self.cx, run)))
    }

    /// The rest of a string that begins with `run`.
    #[inline(never)]
    fn escaped_string(&mut self, run: Chars) -> JsResult<JsString> {
        let mut text = StringBuilder::with_capacity(run.len() + 64);
        text.push_chars(run);
        while self.eat(b'\\') {
            self.cx.poll()?;
            let (unit, length) = match self.peek() {
                b'u' => (hex_value(self.chars(), self.at + 1, 4), 5),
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

    /// Passes a key and its colon, and adds it to `keys`. Gives the path that ends with it.
    #[inline(always)]
    fn key(&mut self, turn: Turn, keys: &mut Pending<Key>) -> JsResult<Path> {
        self.peek_token();
        let (path, key) = match self.memory.guess(turn, C::as_chars(&self.units[self.at..])) {
            Some((path, key, length)) => {
                self.at += length;
                (path, key)
            }
            None => self.apart(|this| this.new_key(turn))?,
        };
        keys.push(self.cx, key)?;
        Ok(path)
    }

    #[inline(never)]
    fn new_key(&mut self, turn: Turn) -> JsResult<(Path, Key)> {
        let start = self.at;
        if !self.eat(b'"') {
            return Err(self.unexpected());
        }
        let run = self.plain_run();
        let key = if self.eat(b'"') { self.cx.key_from_chars(run) } else { self.escaped_string(run)?.to_key(self.cx) };
        self.peek_token();
        if !self.eat(b':') {
            return Err(self.unexpected());
        }
        Ok((self.memory.learn(turn, key, self.chars().slice(start..self.at)), key))
    }

    #[cold]
    fn unexpected(self) -> Throw {
        if self.at == self.units.len() {
            return self.cx.syntax_error("Unexpected end of JSON input");
        }
        let character = char::from_u32(self.chars().code_point_at(self.at)).unwrap_or(char::REPLACEMENT_CHARACTER);
        self.error(&format!("Unexpected token {character:?}"))
    }

    #[cold]
    fn error(&self, problem: &str) -> Throw {
        self.cx.syntax_error(format!("{problem} in JSON at position {}", self.at))
    }
}
