//! From values to JSON text: <https://tc39.es/ecma262/#sec-json.stringify>
//!
//! Each value is first *resolved*, which runs `toJSON` and the replacer and may leave nothing to write. Only then are
//! its separator and key written, so the output never has to be taken back.

use rustc_hash::FxHashSet;
use surmise_vm::operations::NumberText;
use surmise_vm::{Args, Chars, Context, JsResult, Key, Kind, List, Object, Unpacked, Value};

use super::RawJson;
use super::text::Text;

const MAX_GAP: usize = 10;

pub fn stringify(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let (value, replacer) = (args.get(0), args.get(1).as_object());
    let allowed = match replacer {
        Some(list) if list.value().is_array(cx)? => Some(allowed_names(cx, list)?),
        _ => None,
    };
    let gap = gap(cx, args.get(2))?;
    let gap_byte = gap.get(0).filter(|&first| gap.iter().all(|unit| unit == first)).and_then(|it| it.try_into().ok());
    let mut writer = Writer {
        cx,
        replacer: replacer.filter(|replacer| replacer.is_callable()),
        allowed,
        gap,
        gap_byte,
        out: Text::new(cx),
    };
    let holder = if writer.replacer.is_some() { super::root_holder(cx, value)?.into() } else { Value::UNDEFINED };
    let Some(value) = writer.resolve(holder, cx.names.empty, value)? else { return Ok(Value::UNDEFINED) };
    writer.value(value, None)?;
    Ok(writer.out.finish()?.into())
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

pub struct Writer<'a> {
    pub cx: &'a Context,
    replacer: Option<Object>,
    allowed: Option<List>,
    gap: Chars<'a>,
    /// The one character that the gap repeats.
    gap_byte: Option<u8>,
    pub out: Text<'a>,
}

/// A container that is being written.
pub struct Open<'a> {
    pub object: Object,
    outer: Option<&'a Open<'a>>,
    /// How many containers enclose its members.
    depth: usize,
    /// A Bloom filter of this container and those around it, which spares most searches for a cycle.
    filter: u64,
}

impl<'a> Open<'a> {
    #[inline(always)]
    pub fn new(cx: &Context, object: Object, outer: Option<&'a Open<'a>>) -> JsResult<Open<'a>> {
        cx.check_stack()?;
        let hash = object.value().identity_hash();
        let (bits, filter) = (1 << (hash % 64) | 1 << (hash / 64 % 64), outer.map_or(0, |outer| outer.filter));
        if filter & bits == bits && std::iter::successors(outer, |open| open.outer).any(|open| open.object == object) {
            return Err(cx.type_error("Converting circular structure to JSON"));
        }
        Ok(Open { object, outer, depth: outer.map_or(1, |outer| outer.depth + 1), filter: filter | bits })
    }
}

impl Writer<'_> {
    /// Whether a cache knows that the object has no `toJSON`.
    #[inline(always)]
    pub fn lacks_to_json(&self, object: Object) -> bool {
        self.cx.shared_cache().try_load(object.into(), self.cx.names.to_json) == Some(Value::UNDEFINED)
    }

    /// What to write for the property `key` of `holder`, if anything.
    #[inline(always)]
    pub fn resolve(&self, holder: Value, key: Key, value: Value) -> JsResult<Option<Value>> {
        if self.replacer.is_none() && (value.is_number() || value.is_string() || value.is_boolean() || value.is_null())
        {
            return Ok(Some(value));
        }
        let is_data =
            |object: Object| matches!(object.kind(), Kind::Object | Kind::Array) && self.lacks_to_json(object);
        if self.replacer.is_none() && value.as_object().is_some_and(is_data) {
            return Ok(Some(value));
        }
        self.resolve_slowly(holder, key, value)
    }

    #[inline(never)]
    fn resolve_slowly(&self, holder: Value, key: Key, mut value: Value) -> JsResult<Option<Value>> {
        let cx = self.cx;
        // A member that is left out brings the next poll no nearer.
        cx.poll()?;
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

    /// Writes a resolved value, for which there is room.
    #[inline]
    pub fn value(&mut self, value: Value, outer: Option<&Open>) -> JsResult<()> {
        if let Some(string) = value.as_string() {
            return self.out.quoted(string);
        }
        if let Some(object) = value.as_object() {
            return self.container(object, outer);
        }
        match value.as_int() {
            Some(int) => self.out.integer(int),
            None if value == Value::TRUE => self.out.padded(*b"true", 4),
            None if value == Value::FALSE => self.out.padded(*b"false", 5),
            None => return self.other_primitive(value),
        }
        Ok(())
    }

    #[inline(never)]
    fn other_primitive(&mut self, value: Value) -> JsResult<()> {
        match value.unpack() {
            Unpacked::Number(number) if number.is_finite() => {
                self.out.piece(NumberText::new().format(number));
            }
            Unpacked::BigInt(_) => return Err(self.cx.type_error("Do not know how to serialize a BigInt")),
            _ => self.out.padded(*b"null", 4),
        }
        Ok(())
    }

    #[inline(never)]
    fn container(&mut self, object: Object, outer: Option<&Open>) -> JsResult<()> {
        let cx = self.cx;
        if let Some(raw) = object.downcast::<RawJson>() {
            return self.out.chars(raw.0.chars(cx));
        }
        if self.replacer.is_none()
            && self.allowed.is_none()
            && self.gap.is_empty()
            && let Some(end) = self.plain_container(self.out.position(), object, outer)?
        {
            self.out.move_to(end);
            return Ok(());
        }
        let open = &Open::new(cx, object, outer)?;
        let is_array = object.kind() == Kind::Array || object.kind() != Kind::Object && object.value().is_array(cx)?;
        self.out.byte(if is_array { b'[' } else { b'{' });
        let has_members = if is_array { self.elements(open)? } else { self.properties(open)? };
        self.out.make_room()?;
        if has_members && !self.gap.is_empty() {
            self.new_line(open.depth - 1)?;
        }
        self.out.byte(if is_array { b']' } else { b'}' });
        Ok(())
    }

    /// Says whether there were any.
    #[inline(always)]
    fn elements(&mut self, open: &Open) -> JsResult<bool> {
        let length = open.object.length(self.cx)?;
        for index in 0..length {
            let value = self.element(open.object, index)?;
            self.start_member(index > 0, open)?;
            self.value(value, Some(open))?;
        }
        Ok(length > 0)
    }

    /// What to write for an element.
    #[inline(always)]
    pub fn element(&self, array: Object, index: u64) -> JsResult<Value> {
        let value = array.get_index(self.cx, index)?;
        Ok(self.resolve(array.into(), Key::integer(self.cx, index), value)?.unwrap_or(Value::NULL))
    }

    /// Says whether any was written.
    #[inline(always)]
    fn properties(&mut self, open: &Open) -> JsResult<bool> {
        let (cx, object) = (self.cx, open.object);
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
            self.start_member(std::mem::replace(&mut has_members, true), open)?;
            self.out.quoted(name.as_string().expect("a name is a string"))?;
            self.out.padded(*b": ", 1 + usize::from(!self.gap.is_empty()));
            self.value(value, Some(open))?;
        }
        Ok(has_members)
    }

    /// Leaves room for a key and a value.
    #[inline(always)]
    fn start_member(&mut self, follows_another: bool, open: &Open) -> JsResult<()> {
        self.out.make_room()?;
        self.out.padded([b','], follows_another.into());
        if self.gap.is_empty() { Ok(()) } else { self.new_line(open.depth) }
    }

    #[inline]
    fn new_line(&mut self, depth: usize) -> JsResult<()> {
        const WIDEST: usize = 64;
        self.out.byte(b'\n');
        if let Some(byte) = self.gap_byte.filter(|_| depth * self.gap.len() <= WIDEST) {
            self.out.padded([byte; WIDEST], depth * self.gap.len());
            return Ok(());
        }
        (0..depth).try_for_each(|_| self.out.chars(self.gap))
    }
}
