//! From JavaScript to Rust. A cycle ends in the runtime's stack limit.

use serde_core::de::{self, DeserializeSeed, Deserializer, Error, Unexpected, Visitor};
use surmise_vm::{ArrayBuffer, Object, Unpacked, Value};

use super::{Problem, Stack, out_of_order};
use crate::convert::containers::as_sequence;
use crate::convert::scalars::integer_of;
use crate::value::buffer;

/// The value at a position of the stack.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    stack: &'a Stack<'a>,
    position: usize,
    /// Property keys are strings, even where the Rust map has integer keys.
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
}

impl<'a> Reader<'a> {
    fn value(self) -> Result<Value, Problem> {
        self.stack.get(self.position)
    }

    fn object(self) -> Result<Object, Problem> {
        self.value()?.as_object().ok_or_else(out_of_order)
    }

    /// Puts the object's keys on the stack.
    fn entries(self) -> Result<Entries<'a>, Problem> {
        let Stack { vm, values } = *self.stack;
        let (start, names) = (values.len(), self.object()?.enumerable_names(vm)?);
        values.append(vm, names)?;
        Ok(Entries { object: self, next: start, end: values.len() })
    }

    fn read_elements<'de, V: Visitor<'de>>(self, length: u64, visitor: V) -> Result<V::Value, Problem> {
        // A sparse array can be far longer than the heap that it takes.
        self.stack.vm.check_allocation((length as usize).saturating_mul(size_of::<Value>()))?;
        let mut elements = Elements { array: self, next: 0, length };
        let result = visitor.visit_seq(&mut elements)?;
        if elements.next < length {
            Err(Problem::invalid_length(length as usize, &"fewer elements"))
        } else {
            Ok(result)
        }
    }
}

fn visit_integer<'de, V: Visitor<'de>>(integer: i128, visitor: V) -> Result<V::Value, Problem> {
    match (u64::try_from(integer), i64::try_from(integer)) {
        (Ok(integer), _) => visitor.visit_u64(integer),
        (_, Ok(integer)) => visitor.visit_i64(integer),
        _ => visitor.visit_i128(integer),
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            let value = self.value()?;
            let key = || value.as_string().filter(|_| self.is_key)?.to_rust(self.stack.vm).parse().ok();
            match integer_of(value).or_else(key) {
                Some(integer) => visit_integer(integer, visitor),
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
            Unpacked::Number(_) | Unpacked::BigInt(_) => match integer_of(value) {
                Some(integer) => visit_integer(integer, visitor),
                None => unexpected("a BigInt beyond i128", visitor),
            },
            Unpacked::String(string) => visitor.visit_string(string.to_rust(vm)),
            Unpacked::Symbol(_) => unexpected("a symbol", visitor),
            Unpacked::Object(object) if object.is_callable() => unexpected("a function", visitor),
            Unpacked::Object(object) if object.downcast::<ArrayBuffer>().is_some() => {
                self.deserialize_byte_buf(visitor)
            }
            Unpacked::Object(object) => {
                if let Some((_, length)) = as_sequence(vm, value)? {
                    return self.read_elements(length, visitor);
                }
                // A date, say, has its content behind `toJSON`.
                match object.get(vm, vm.names.to_json)? {
                    method if method.is_callable() => self.stack.visit(method.call(vm, value, &[])?, |json| {
                        if json.value()? == value {
                            visitor.visit_map(json.entries()?)
                        } else {
                            json.deserialize_any(visitor)
                        }
                    }),
                    _ if object.class().is_some_and(|class| matches!(class.name, "Map" | "Set" | "Promise")) => {
                        unexpected(&value.describe(vm), visitor)
                    }
                    _ => visitor.visit_map(self.entries()?),
                }
            }
        }
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_byte_buf(visitor)
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.value()? {
            value if buffer::is_buffer(value) => {
                visitor.visit_byte_buf(buffer::copy_bytes(value).map_err(Problem::custom)?)
            }
            _ => self.deserialize_any(visitor),
        }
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
        let value = self.value()?;
        if let Some(name) = value.as_string() {
            return visitor.visit_enum(de::value::StringDeserializer::new(name.to_rust(self.stack.vm)));
        }
        match value.is_object().then(|| self.entries()).transpose()? {
            Some(entries) if entries.end - entries.next == 1 => {
                visitor.visit_enum(de::value::MapAccessDeserializer::new(entries))
            }
            _ => Err(Problem::invalid_type(
                Unexpected::Other(&value.describe(self.stack.vm)),
                &"a string or an object with one key",
            )),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }

    serde_core::forward_to_deserialize_any! {
        bool f32 f64 char str string unit unit_struct seq tuple tuple_struct map struct identifier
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
        let element =
            stack.visit(self.array.object()?.get_index(stack.vm, index)?, |element| seed.deserialize(element));
        element.map(Some).map_err(|problem| problem.within(format_args!("[{index}]")))
    }

    fn size_hint(&self) -> Option<usize> {
        (self.length - self.next).try_into().ok()
    }
}

/// The properties whose keys are on the stack from `next` to `end`.
struct Entries<'a> {
    object: Reader<'a>,
    next: usize,
    end: usize,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Problem;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Problem> {
        let key = Reader { position: self.next, is_key: true, ..self.object };
        (self.next < self.end).then(|| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Problem> {
        let stack = self.object.stack;
        let key = stack.get(self.next)?.to_key(stack.vm)?;
        self.next += 1;
        let value = stack.visit(self.object.object()?.get(stack.vm, key)?, |value| seed.deserialize(value));
        value.map_err(|problem| problem.within(format_args!(".{}", key.display(stack.vm))))
    }
}
