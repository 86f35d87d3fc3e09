//! From Rust to JavaScript. Serializing something leaves its value on top of the stack.

use serde_core::ser::{self, Error, Serialize, Serializer};
use surmise_vm::{Array, JsBigInt, Object, Value};

use super::{Problem, Stack, out_of_order};
use crate::convert::scalars::{from_integer, from_text};
use crate::value::buffer;

type Done = Result<(), Problem>;

/// An array or object that is being filled.
pub(super) struct Compound<'a> {
    stack: &'a Stack<'a>,
    position: usize,
    /// The finished value is to be wrapped as `{ variant: value }`.
    variant: Option<&'static str>,
}

impl<'a> Stack<'a> {
    fn open(&'a self, value: impl Into<Value>, variant: Option<&'static str>) -> Result<Compound<'a>, Problem> {
        let position = self.values.len();
        self.push(value).map(|()| Compound { stack: self, position, variant })
    }

    fn value_of(&self, data: &(impl Serialize + ?Sized)) -> Result<Value, Problem> {
        self.vm.check_stack()?;
        data.serialize(self)?;
        self.pop()
    }

    /// A key is spelled as `serde_json` spells it, which unlike JavaScript keeps the sign of a zero.
    fn push_float(&self, exact: impl zmij::Float, number: f64) -> Done {
        if self.is_at_key.get() && number.is_finite() {
            return self.push(self.vm.string(zmij::Buffer::new().format_finite(exact)));
        }
        self.push(Value::number(number))
    }

    fn push_variant(&self, variant: &str, value: Value) -> Done {
        let object = Object::new(self.vm);
        object.create_data_property(self.vm, self.vm.key(variant), value)?;
        self.push(object)
    }
}

macro_rules! integers {
    ($($method:ident $type:ty,)*) => {$(
        fn $method(self, integer: $type) -> Done {
            self.push(from_integer(self.vm, integer.into()))
        }
    )*};
}

impl<'a> Serializer for &'a Stack<'a> {
    type Ok = ();
    type Error = Problem;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    integers! {
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64,
    }

    fn serialize_u128(self, integer: u128) -> Done {
        match i128::try_from(integer) {
            Ok(integer) => self.serialize_i128(integer),
            Err(_) => self.push(JsBigInt::from_u128(self.vm, integer)),
        }
    }

    fn serialize_bool(self, boolean: bool) -> Done {
        self.push(boolean)
    }

    fn serialize_f32(self, number: f32) -> Done {
        self.push_float(number, number.into())
    }

    fn serialize_f64(self, number: f64) -> Done {
        self.push_float(number, number)
    }

    fn serialize_char(self, character: char) -> Done {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Done {
        self.push(from_text(self.vm, text)?)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.push(buffer::adopt(self.vm, bytes.to_vec())?)
    }

    fn serialize_none(self) -> Done {
        self.push(Value::NULL)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, data: &T) -> Done {
        data.serialize(self)
    }

    fn serialize_unit(self) -> Done {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Done {
        self.push(self.vm.intern(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, data: &T) -> Done {
        data.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        data: &T,
    ) -> Done {
        self.push_variant(variant, self.value_of(data)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>, Problem> {
        self.open(Array::new(self.vm), None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>, Problem> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>, Problem> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, Problem> {
        self.open(Array::new(self.vm), Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>, Problem> {
        self.open(Object::new(self.vm), None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>, Problem> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, Problem> {
        self.open(Object::new(self.vm), Some(variant))
    }
}

impl Compound<'_> {
    fn add_element(&self, value: Value) -> Done {
        let array = self.stack.get(self.position)?.cast::<Array>().ok_or_else(out_of_order)?;
        Ok(array.push(self.stack.vm, value)?)
    }

    fn add_property(&self, key: Value, value: Value) -> Done {
        let (vm, object) = (self.stack.vm, self.stack.get(self.position)?.as_object().ok_or_else(out_of_order)?);
        Ok(object.create_data_property(vm, key.to_key(vm)?, value)?)
    }

    fn finish(self) -> Done {
        self.stack.values.truncate(self.position + 1);
        self.variant.map_or(Ok(()), |variant| self.stack.push_variant(variant, self.stack.pop()?))
    }
}

macro_rules! compounds {
    ($($trait:ident $method:ident($($name:ident)?) |$this:ident, $value:ident| $add:expr;)*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Problem;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? data: &T) -> Done {
                let ($value, $this) = (self.stack.value_of(data)?, self);
                $add
            }

            fn end(self) -> Done {
                self.finish()
            }
        }
    )*};
}

compounds! {
    SerializeSeq serialize_element() |this, value| this.add_element(value);
    SerializeTuple serialize_element() |this, value| this.add_element(value);
    SerializeTupleStruct serialize_field() |this, value| this.add_element(value);
    SerializeTupleVariant serialize_field() |this, value| this.add_element(value);
    SerializeStruct serialize_field(name) |this, value| this.add_property(this.stack.vm.intern(name).into(), value);
    SerializeStructVariant serialize_field(name) |this, value| this.add_property(this.stack.vm.intern(name).into(), value);
}

impl ser::SerializeMap for Compound<'_> {
    type Ok = ();
    type Error = Problem;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.stack.is_at_key.set(true);
        let key = self.stack.value_of(key);
        self.stack.is_at_key.set(false);
        let key = key?;
        if key.is_object() || key.is_null() {
            return Err(Problem::custom("the key of a map must be a string, a number or a boolean"));
        }
        self.stack.push(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, data: &T) -> Done {
        let value = self.stack.value_of(data)?;
        self.add_property(self.stack.pop()?, value)
    }

    fn end(self) -> Done {
        self.finish()
    }
}
