//! From JavaScript to Rust. A cycle ends in the runtime's stack limit.

use std::str::FromStr;

use serde_core::de::value::{MapAccessDeserializer, StringDeserializer};
use serde_core::de::{self, DeserializeSeed, Deserializer, Error, Unexpected, Visitor};
use surmise_vm::{ArrayBuffer, Key, Object, Unpacked, Value};

use super::{Problem, Stack, out_of_order};
use crate::convert::scalars::{integer_of, natural_of};
use crate::convert::{Contents, describe};
use crate::value::buffer;

/// The value at a position of the stack.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    stack: &'a Stack<'a>,
    position: usize,
    /// Property keys are strings, even where the Rust map has numbers or booleans.
    is_key: bool,
}

impl<'a> Stack<'a> {
    /// Keeps `value` on the stack while `read` runs.
    pub(super) fn visit<R>(
        &'a self,
        value: Value,
        read: impl FnOnce(Reader<'a>) -> Result<R, Problem>,
    ) -> Result<R, Problem> {
        let position = self.values.len();
        let result = self.push(value).and_then(|()| read(Reader { stack: self, position, is_key: false }));
        self.values.truncate(position);
        result
    }

    /// What stands for `value` as data, where its holder has it under `key`. A date, say, has its own behind `toJSON`.
    pub(super) fn as_data(&self, value: Value, key: Key) -> Result<Value, Problem> {
        let vm = self.vm;
        let Some(object) = value.as_object().filter(|_| !buffer::is_buffer(value)) else { return Ok(value) };
        let method = object.get(vm, vm.names.to_json)?;
        let data = if method.is_callable() { method.call(vm, value, &[key.to_value(vm)])? } else { value };
        Ok(data.as_object().and_then(Object::wrapped_primitive).unwrap_or(data))
    }
}

impl<'a> Reader<'a> {
    fn value(self) -> Result<Value, Problem> {
        self.stack.get(self.position)
    }

    fn object(self) -> Result<Object, Problem> {
        self.value()?.as_object().ok_or_else(out_of_order)
    }

    /// The text of a key.
    fn key_text(self) -> Option<String> {
        self.value().ok()?.as_string().filter(|_| self.is_key).map(|text| text.to_rust(self.stack.vm))
    }

    /// What a key spells. Only one spelling counts, so that no two keys become the same.
    fn spelled<T: FromStr + ToString>(self) -> Option<T> {
        let text = self.key_text()?;
        text.parse().ok().filter(|parsed: &T| parsed.to_string() == text)
    }

    fn unexpected(self, expected: &dyn de::Expected) -> Problem {
        match self.value() {
            Ok(value) => Problem::invalid_type(Unexpected::Other(&describe(self.stack.vm, value)), expected),
            Err(problem) => problem,
        }
    }

    /// Puts the keys on the stack, if these are the contents of a map.
    fn entries(self, contents: &Contents) -> Result<Option<Entries<'a>>, Problem> {
        let (items, holder) = match *contents {
            Contents::Entries(entries) => (entries, None),
            Contents::Properties(_, names) => (names, Some(self)),
            Contents::Sequence(..) | Contents::Opaque => return Ok(None),
        };
        let (stack, next) = (self.stack, self.stack.values.len());
        stack.values.append(stack.vm, items)?;
        let end = stack.values.len();
        stack.push(Value::UNDEFINED)?;
        Ok(Some(Entries { stack, holder, next, end, current: None }))
    }

    fn read_object<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let contents = Contents::of(self.stack.vm, self.value()?)?;
        if let Contents::Sequence(array, length) = contents {
            return self.stack.visit(array.into(), |array| array.read_elements(length, visitor));
        }
        match self.entries(&contents)? {
            Some(entries) => visitor.visit_map(entries),
            None => Err(self.unexpected(&visitor)),
        }
    }

    fn read_elements<'de, V: Visitor<'de>>(self, length: u64, visitor: V) -> Result<V::Value, Problem> {
        // A sparse array can be far longer than the heap that it takes.
        self.stack.copying.add((length as usize).saturating_mul(size_of::<Value>()))?;
        let mut elements = Elements { array: self, next: 0, length };
        let result = visitor.visit_seq(&mut elements)?;
        if elements.next < length {
            Err(Problem::invalid_length(length as usize, &"fewer elements"))
        } else {
            Ok(result)
        }
    }
}

/// An integer in the range of either `i128` or `u128`.
#[derive(Clone, Copy)]
enum Integer {
    Signed(i128),
    Huge(u128),
}

impl Integer {
    fn of(value: Value) -> Option<Integer> {
        integer_of(value).map(Integer::Signed).or_else(|| natural_of(value).map(Integer::Huge))
    }

    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self {
            Integer::Huge(integer) => visitor.visit_u128(integer),
            Integer::Signed(integer) => match (u64::try_from(integer), i64::try_from(integer)) {
                (Ok(integer), _) => visitor.visit_u64(integer),
                (_, Ok(integer)) => visitor.visit_i64(integer),
                _ => visitor.visit_i128(integer),
            },
        }
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            let key = || self.spelled().map(Integer::Signed).or_else(|| self.spelled().map(Integer::Huge));
            match Integer::of(self.value()?).or_else(key) {
                Some(integer) => integer.visit(visitor),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

macro_rules! floats {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            let text = match self.value()?.as_bigint() {
                Some(bigint) => Some(bigint.to_text(self.stack.vm, 10)?.to_rust(self.stack.vm)),
                None => self.key_text(),
            };
            match text.and_then(|text| text.parse().ok()) {
                Some(number) => visitor.$visit(number),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        const MAX_EXACT: f64 = (1u64 << 53) as f64;
        let (vm, value) = (self.stack.vm, self.value()?);
        let unexpected = |what, visitor: V| Err(Problem::invalid_type(Unexpected::Other(what), &visitor));
        match value.unpack() {
            Unpacked::Undefined | Unpacked::Null => visitor.visit_unit(),
            Unpacked::Boolean(boolean) => visitor.visit_bool(boolean),
            Unpacked::Number(number)
                if number.abs() > MAX_EXACT || (number as i64 as f64).to_bits() != number.to_bits() =>
            {
                visitor.visit_f64(number)
            }
            Unpacked::Number(_) | Unpacked::BigInt(_) => match Integer::of(value) {
                Some(integer) => integer.visit(visitor),
                None => unexpected("a BigInt beyond 128 bits", visitor),
            },
            Unpacked::String(string) => {
                self.stack.copying.add(string.len())?;
                visitor.visit_string(string.to_rust(vm))
            }
            Unpacked::Symbol(_) => unexpected("a symbol", visitor),
            Unpacked::Object(object) if object.is_callable() => unexpected("a function", visitor),
            Unpacked::Object(object) if object.downcast::<ArrayBuffer>().is_some() => {
                self.deserialize_byte_buf(visitor)
            }
            Unpacked::Object(_) => self.read_object(visitor),
        }
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    floats! { deserialize_f32 visit_f32 deserialize_f64 visit_f64 }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.spelled() {
            Some(boolean) => visitor.visit_bool(boolean),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_byte_buf(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let value = self.value()?;
        if !buffer::is_buffer(value) {
            return self.deserialize_any(visitor);
        }
        let bytes = buffer::copy_bytes(value).map_err(Problem::custom)?;
        self.stack.copying.add(bytes.len())?;
        visitor.visit_byte_buf(bytes)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if self.value()?.is_nullish() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let (vm, value) = (self.stack.vm, self.value()?);
        if let Some(name) = value.as_string() {
            self.stack.copying.add(name.len())?;
            return visitor.visit_enum(StringDeserializer::new(name.to_rust(vm)));
        }
        let refusal = || self.unexpected(&"a string or an object with one key");
        let mut entries = self.entries(&Contents::of(vm, value)?)?.ok_or_else(refusal)?;
        let variant = visitor.visit_enum(MapAccessDeserializer::new(&mut entries))?;
        if entries.advance()?.is_some() { Err(refusal()) } else { Ok(variant) }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }

    serde_core::forward_to_deserialize_any! {
        char str string unit unit_struct seq tuple tuple_struct map struct identifier
    }
}

struct Elements<'a> {
    array: Reader<'a>,
    next: u64,
    length: u64,
}

impl<'de> de::SeqAccess<'de> for Elements<'_> {
    type Error = Problem;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Problem> {
        let (stack, index) = (self.array.stack, self.next);
        if index == self.length {
            return Ok(None);
        }
        self.next += 1;
        let element = stack.as_data(self.array.object()?.get_index(stack.vm, index)?, Key::integer(stack.vm, index))?;
        let element = stack.visit(element, |element| seed.deserialize(element));
        element.map(Some).map_err(|problem| problem.within(format_args!("[{index}]")))
    }

    fn size_hint(&self) -> Option<usize> {
        (self.length - self.next).try_into().ok()
    }
}

/// The entries that are on the stack from `next` to `end`. The value of the one in hand is at `end`.
struct Entries<'a> {
    stack: &'a Stack<'a>,
    /// The object that has the values. Without one, each follows its key.
    holder: Option<Reader<'a>>,
    next: usize,
    end: usize,
    /// Where the key of the entry in hand is.
    current: Option<usize>,
}

impl<'a> Entries<'a> {
    /// Takes the next entry in hand, and gives its key.
    fn advance(&mut self) -> Result<Option<Reader<'a>>, Problem> {
        let (stack, vm) = (self.stack, self.stack.vm);
        while self.next < self.end {
            let position = self.next;
            stack.copying.add(2 * size_of::<Value>())?;
            let value = if let Some(holder) = self.holder {
                self.next += 1;
                let key = stack.get(position)?.to_key(vm)?;
                let Some(value) = stack.as_data(holder.object()?.get(vm, key)?, key)?.defined() else { continue };
                value
            } else {
                self.next += 2;
                stack.values.set(vm, position, stack.as_data(stack.get(position)?, vm.names.empty)?);
                stack.as_data(stack.get(position + 1)?, vm.names.empty)?
            };
            // An implementation may have kept these entries beyond their turn.
            stack.get(self.end)?;
            stack.values.set(vm, self.end, value);
            self.current = Some(position);
            return Ok(Some(Reader { stack, position, is_key: true }));
        }
        Ok(None)
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Problem;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Problem> {
        self.advance()?.map(|key| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Problem> {
        let (stack, vm) = (self.stack, self.stack.vm);
        let key = stack.get(self.current.take().ok_or_else(out_of_order)?)?;
        let value = stack.visit(stack.get(self.end)?, |value| seed.deserialize(value));
        value.map_err(|problem| match key.as_string() {
            Some(name) => problem.within(format_args!(".{}", name.to_rust(vm))),
            None => problem.within(format_args!("[{}]", key.describe(vm))),
        })
    }
}
