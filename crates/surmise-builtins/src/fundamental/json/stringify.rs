//! From values to JSON text: <https://tc39.es/ecma262/#sec-json.stringify>
//!
//! Each value is first *resolved*, which runs `toJSON` and the replacer and may leave nothing to write. Only then are
//! its separator and key written, so the output never has to be taken back.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use surmise_vm::{Args, Chars, Context, JsResult, JsString, Key, Kind, List, Object, StringBuilder, Unpacked, Value};

use super::RawJson;
use super::scan::{SHORT_ESCAPES, is_special, plain_length};

const MAX_GAP: usize = 10;
/// A string this short is first tried as one that needs no escape.
const SHORT_STRING: usize = 64;
/// How much the output may grow between two checks of its length.
const CHECK_INTERVAL: usize = 1 << 16;

pub fn stringify(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (value, replacer) = (args.get(0), args.get(1).as_object());
    let allowed = match replacer {
        Some(list) if list.value().is_array(cx)? => Some(allowed_names(cx, list)?),
        _ => None,
    };
    let mut writer = Writer {
        cx,
        replacer: replacer.filter(|replacer| replacer.is_callable()),
        allowed,
        gap: gap(cx, args.get(2))?,
        open: List::new(cx),
        out: StringBuilder::with_capacity(256),
        next_check: CHECK_INTERVAL,
    };
    let holder = if writer.replacer.is_some() { super::root_holder(cx, value)?.into() } else { Value::UNDEFINED };
    let Some(value) = writer.resolve(holder, cx.names.empty, value)? else { return Ok(Value::UNDEFINED) };
    writer.value(value)?;
    Ok(writer.out.finish(cx)?.into())
}

/// Converts the wrapper of a number or a string, as a script would. Any other value stays as it is.
fn unwrap_number_or_string(cx: &Context, value: Value) -> JsResult<Value> {
    match value.as_object().and_then(Object::wrapped_primitive) {
        Some(primitive) if primitive.is_number() => Ok(value.to_number(cx)?.into()),
        Some(primitive) if primitive.is_string() => Ok(value.to_js_string(cx)?.into()),
        _ => Ok(value),
    }
}

/// The distinct names in an array that is given as the replacer.
fn allowed_names(cx: &Context, list: Object) -> JsResult<List> {
    let names = List::new(cx);
    let mut seen = FxHashSet::default();
    for index in 0..list.length(cx)? {
        cx.poll()?;
        let item = list.get_index(cx, index)?;
        let primitive = item.as_object().and_then(Object::wrapped_primitive).unwrap_or(item);
        if primitive.is_string() || primitive.is_number() {
            let name = item.to_js_string(cx)?.intern(cx);
            if seen.insert(name.to_key(cx)) {
                names.push(cx, name.into())?;
            }
        }
    }
    Ok(names)
}

/// One level of indentation.
fn gap(cx: &Context, space: Value) -> JsResult<Chars<'_>> {
    Ok(match unwrap_number_or_string(cx, space)?.unpack() {
        Unpacked::Number(count) => Chars::Latin1(&[b' '; MAX_GAP][..(count as usize).min(MAX_GAP)]),
        Unpacked::String(text) => text.chars(cx).slice(0..text.len().min(MAX_GAP)),
        _ => Chars::Latin1(&[]),
    })
}

struct Writer<'a> {
    cx: &'a Context,
    replacer: Option<Object>,
    allowed: Option<List>,
    gap: Chars<'a>,
    /// The containers being written, outermost first.
    open: List<Object>,
    out: StringBuilder,
    next_check: usize,
}

impl Writer<'_> {
    /// What to write for the property `key` of `holder`, if anything.
    #[inline(always)]
    fn resolve(&self, holder: Value, key: Key, value: Value) -> JsResult<Option<Value>> {
        if self.replacer.is_none() && (value.is_number() || value.is_string() || value.is_boolean() || value.is_null())
        {
            return Ok(Some(value));
        }
        self.resolve_slowly(holder, key, value)
    }

    fn resolve_slowly(&self, holder: Value, key: Key, mut value: Value) -> JsResult<Option<Value>> {
        let cx = self.cx;
        if value.is_object() || value.as_bigint().is_some() {
            let to_json = value.get(cx, cx.names.to_json)?;
            if to_json.is_callable() {
                value = to_json.call(cx, value, &[key.to_value(cx)])?;
            }
        }
        if let Some(replacer) = self.replacer {
            value = replacer.call(cx, holder, &[key.to_value(cx), value])?;
        }
        match value.as_object().and_then(Object::wrapped_primitive) {
            Some(primitive) if primitive.is_boolean() || primitive.as_bigint().is_some() => Ok(Some(primitive)),
            Some(_) => unwrap_number_or_string(cx, value).map(Some),
            None => Ok(value.defined().filter(|value| !value.is_callable() && value.as_symbol().is_none())),
        }
    }

    /// [`Self::value`], with the commonest kind in line.
    #[inline(always)]
    fn member(&mut self, value: Value) -> JsResult<()> {
        match value.as_string() {
            Some(string) => self.string(string),
            None => self.value(value),
        }
    }

    /// Writes a resolved value.
    fn value(&mut self, value: Value) -> JsResult<()> {
        if let Some(int) = value.as_int() {
            self.integer(int);
            return Ok(());
        }
        let text: &[u8] = match value.unpack() {
            Unpacked::Object(object) => return self.container(object),
            Unpacked::String(string) => return self.escaped_string(string),
            Unpacked::Number(number) if number.is_finite() => {
                self.ascii(ryu_js::Buffer::new().format_finite(number).as_bytes());
                return Ok(());
            }
            Unpacked::BigInt(_) => return Err(self.cx.type_error("Do not know how to serialize a BigInt")),
            Unpacked::Boolean(true) => b"true",
            Unpacked::Boolean(false) => b"false",
            _ => b"null",
        };
        self.ascii(text);
        Ok(())
    }

    #[inline(never)]
    fn container(&mut self, object: Object) -> JsResult<()> {
        let cx = self.cx;
        if let Some(raw) = object.downcast::<RawJson>() {
            self.out.push(cx, raw.0);
            return self.out.check(cx);
        }
        cx.check_stack()?;
        if self.open.with_items(|open| open.contains(&object)) {
            return Err(cx.type_error("Converting circular structure to JSON"));
        }
        self.open.push(cx, object)?;
        let is_array = object.kind() != Kind::Object && object.value().is_array(cx)?;
        self.byte(if is_array { b'[' } else { b'{' });
        let has_members = if is_array { self.elements(object)? } else { self.properties(object)? };
        self.open.pop();
        if has_members {
            self.new_line();
        }
        self.byte(if is_array { b']' } else { b'}' });
        Ok(())
    }

    /// Says whether there were any.
    fn elements(&mut self, array: Object) -> JsResult<bool> {
        let cx = self.cx;
        let length = array.length(cx)?;
        for index in 0..length {
            let value = array.get_index(cx, index)?;
            let value = self.resolve(array.into(), Key::integer(cx, index), value)?;
            self.start_member(index > 0)?;
            self.member(value.unwrap_or(Value::NULL))?;
        }
        Ok(length > 0)
    }

    /// Says whether any was written.
    fn properties(&mut self, object: Object) -> JsResult<bool> {
        let cx = self.cx;
        let enumerator = if self.allowed.is_none() { object.own_enumerator(cx) } else { None };
        let names = match self.allowed.or(enumerator.map(|enumerator| enumerator.keys)) {
            Some(names) => names,
            None => object.enumerable_names(cx)?,
        };
        let mut has_members = false;
        for (position, name) in names.iter().enumerate() {
            let key = match enumerator {
                Some(enumerator) => enumerator.own_keys().at(position),
                None => name.to_key(cx)?,
            };
            let value = match enumerator.and_then(|enumerator| enumerator.load(object, position)) {
                Some(value) => value,
                None => object.get(cx, key)?,
            };
            let Some(value) = self.resolve(object.into(), key, value)? else { continue };
            self.start_member(std::mem::replace(&mut has_members, true))?;
            self.string(name.as_string().expect("a name is a string"))?;
            self.byte(b':');
            if !self.gap.is_empty() {
                self.byte(b' ');
            }
            self.member(value)?;
        }
        Ok(has_members)
    }

    #[inline(always)]
    fn start_member(&mut self, follows_another: bool) -> JsResult<()> {
        if follows_another {
            self.byte(b',');
        }
        self.new_line();
        if self.out.len() >= self.next_check {
            self.next_check = self.out.len() + CHECK_INTERVAL;
            self.out.check(self.cx)?;
        }
        self.cx.poll()
    }

    #[inline(always)]
    fn new_line(&mut self) {
        if !self.gap.is_empty() {
            self.byte(b'\n');
            (0..self.open.len()).for_each(|_| self.out.push_chars(self.gap));
        }
    }

    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.out.push_unit(byte.into());
    }

    #[inline]
    fn ascii(&mut self, text: &[u8]) {
        self.out.push_chars(Chars::Latin1(text));
    }

    fn integer(&mut self, int: i32) {
        let mut text = [b'-'; 11];
        let (mut start, mut rest) = (text.len(), int.unsigned_abs());
        while rest > 0 || start == text.len() {
            start -= 1;
            text[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        self.ascii(&text[start - usize::from(int < 0)..]);
    }

    #[inline(always)]
    fn string(&mut self, string: JsString) -> JsResult<()> {
        match string.chars(self.cx) {
            chars @ Chars::Latin1(bytes) if bytes.len() <= SHORT_STRING && plain_length(chars) == bytes.len() => {
                self.byte(b'"');
                self.out.push_chars(chars);
                self.byte(b'"');
                Ok(())
            }
            _ => self.escaped_string(string),
        }
    }

    #[inline(never)]
    fn escaped_string(&mut self, string: JsString) -> JsResult<()> {
        let mut rest = string.chars(self.cx);
        self.byte(b'"');
        loop {
            let length = unescaped_length(rest);
            self.out.push_chars(rest.slice(0..length));
            let Some(unit) = rest.get(length) else { break };
            match SHORT_ESCAPES.iter().find(|escape| u16::from(escape.1) == unit) {
                Some(&(letter, _)) => self.ascii(&[b'\\', letter]),
                None => _ = write!(self.out, "\\u{unit:04x}"),
            }
            rest = rest.slice(length + 1..rest.len());
            self.out.check(self.cx)?;
            self.cx.poll()?;
        }
        self.byte(b'"');
        if string.len() >= CHECK_INTERVAL { self.out.check(self.cx) } else { Ok(()) }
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
