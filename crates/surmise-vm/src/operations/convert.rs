//! Type conversions. All but `to_boolean` may run a script when given an object.

use surmise_bytecode::TypeName;

use super::{double_to_int32, string_to_bigint, string_to_number};
use crate::{
    BuiltinId, Context, Instance, JsBigInt, JsResult, JsString, Key, Kind, Object, StringWrapper, Unpacked, Value,
    Wrapper,
};

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

impl Value {
    #[inline(always)]
    pub fn to_boolean(self) -> bool {
        match self.kind() {
            Some(kind) if kind.is_object() => true,
            Some(_) => {
                self.as_string().is_none_or(|string| !string.is_empty())
                    && self.as_bigint().is_none_or(|it| !it.is_zero())
            }
            None if self.is_int() => self != Value::int(0),
            None => self.as_number().map_or(self == Value::TRUE, |number| number.abs() > 0.0),
        }
    }

    #[inline]
    pub fn type_name(self) -> TypeName {
        match self.kind() {
            Some(Kind::String) => TypeName::String,
            Some(Kind::Symbol) => TypeName::Symbol,
            Some(Kind::BigInt) => TypeName::BigInt,
            Some(kind) if kind.is_callable() => TypeName::Function,
            None if self.is_number() => TypeName::Number,
            None if self.is_boolean() => TypeName::Boolean,
            None if !self.is_null() => TypeName::Undefined,
            _ => TypeName::Object,
        }
    }

    /// The string that `typeof` gives.
    #[inline(always)]
    pub fn type_of(self, cx: &Context) -> Value {
        cx.type_string(self.type_name())
    }

    #[inline]
    pub fn to_primitive(self, cx: &Context, hint: Hint) -> JsResult<Value> {
        self.as_object().map_or(Ok(self), |object| object.to_primitive(cx, hint))
    }

    #[inline(always)]
    pub fn to_number(self, cx: &Context) -> JsResult<f64> {
        self.as_number().map_or_else(|| self.convert_to_number(cx), Ok)
    }

    fn convert_to_number(self, cx: &Context) -> JsResult<f64> {
        match self.unpack() {
            Unpacked::Undefined => Ok(f64::NAN),
            Unpacked::Null => Ok(0.0),
            Unpacked::Boolean(boolean) => Ok(boolean.into()),
            Unpacked::Number(number) => Ok(number),
            Unpacked::String(string) => Ok(string_to_number(string.chars(cx))),
            Unpacked::Symbol(_) => Err(cx.type_error("Cannot convert a Symbol value to a number")),
            Unpacked::BigInt(_) => Err(cx.type_error("Cannot convert a BigInt value to a number")),
            Unpacked::Object(object) => object.to_primitive(cx, Hint::Number)?.to_number(cx),
        }
    }

    /// A number or a BigInt.
    #[inline]
    pub fn to_numeric(self, cx: &Context) -> JsResult<Value> {
        let primitive = self.to_primitive(cx, Hint::Number)?;
        if primitive.is_number() || primitive.as_bigint().is_some() {
            Ok(primitive)
        } else {
            primitive.to_number(cx).map(Value::number)
        }
    }

    #[inline]
    pub fn to_int32(self, cx: &Context) -> JsResult<i32> {
        self.as_int().map_or_else(|| self.to_number(cx).map(double_to_int32), Ok)
    }

    #[inline]
    pub fn to_uint32(self, cx: &Context) -> JsResult<u32> {
        self.to_int32(cx).map(|int| int as u32)
    }

    /// Never NaN or negative zero.
    #[inline]
    pub fn to_integer_or_infinity(self, cx: &Context) -> JsResult<f64> {
        if let Some(int) = self.as_int() {
            return Ok(int.into());
        }
        self.to_number(cx).map(|number| if number.is_nan() { 0.0 } else { number.trunc() + 0.0 })
    }

    #[inline]
    pub fn to_length(self, cx: &Context) -> JsResult<u64> {
        Ok(self.to_integer_or_infinity(cx)?.clamp(0.0, MAX_SAFE_INTEGER) as u64)
    }

    /// ToIndex. The RangeError says "Invalid `what`".
    pub fn to_index(self, cx: &Context, what: &str) -> JsResult<u64> {
        let integer = self.to_integer_or_infinity(cx)?;
        if (0.0..=MAX_SAFE_INTEGER).contains(&integer) {
            return Ok(integer as u64);
        }
        Err(cx.range_error(format!("Invalid {what}: {}", Value::number(integer).describe(cx))))
    }

    /// A position in `0..=length` that counts from the end if it is negative, as `slice` takes; `default` for undefined.
    #[inline(always)]
    pub fn to_relative_index(self, cx: &Context, length: u64, default: u64) -> JsResult<u64> {
        match self.as_int() {
            Some(int @ 0..) => Ok(length.min(int as u64)),
            Some(int) => Ok(length.saturating_sub(int.unsigned_abs().into())),
            None if self.is_undefined() => Ok(default),
            None => self.convert_to_relative_index(cx, length),
        }
    }

    #[inline(never)]
    fn convert_to_relative_index(self, cx: &Context, length: u64) -> JsResult<u64> {
        let relative = self.to_integer_or_infinity(cx)?;
        Ok(if relative < 0.0 { length.saturating_sub(-relative as u64) } else { length.min(relative as u64) })
    }

    pub fn to_bigint(self, cx: &Context) -> JsResult<JsBigInt> {
        let primitive = self.to_primitive(cx, Hint::Number)?;
        let message = || format!("Cannot convert {} to a BigInt", primitive.describe(cx));
        match primitive.unpack() {
            Unpacked::BigInt(bigint) => Ok(bigint),
            Unpacked::Boolean(boolean) => Ok(JsBigInt::from_i128(cx, boolean.into())),
            Unpacked::String(text) => {
                JsBigInt::new(cx, &string_to_bigint(cx, text.chars(cx))?.ok_or_else(|| cx.syntax_error(message()))?)
            }
            _ => Err(cx.type_error(message())),
        }
    }

    #[inline(always)]
    pub fn to_js_string(self, cx: &Context) -> JsResult<JsString> {
        self.as_string().map_or_else(|| self.convert_to_string(cx), Ok)
    }

    fn convert_to_string(self, cx: &Context) -> JsResult<JsString> {
        let name = match self.unpack() {
            Unpacked::Undefined => cx.names.undefined,
            Unpacked::Null => cx.names.null,
            Unpacked::Boolean(true) => cx.names.true_,
            Unpacked::Boolean(false) => cx.names.false_,
            Unpacked::Number(number) => return Ok(cx.number_to_string(number)),
            Unpacked::String(string) => return Ok(string),
            Unpacked::Symbol(_) => return Err(cx.type_error("Cannot convert a Symbol value to a string")),
            Unpacked::BigInt(bigint) => return bigint.to_text(cx, 10),
            Unpacked::Object(object) => return object.to_primitive(cx, Hint::String)?.to_js_string(cx),
        };
        name.raw().to_js_string(cx)
    }

    /// ToPropertyKey.
    #[inline(always)]
    pub fn to_key(self, cx: &Context) -> JsResult<Key> {
        Key::immediate(self).map_or_else(|| self.convert_to_key(cx), Ok)
    }

    fn convert_to_key(self, cx: &Context) -> JsResult<Key> {
        if let Some(number) =
            self.as_number().filter(|&number| f64::from((number as u32).min(Key::MAX_INDEX)) == number)
        {
            return Ok(Key::index(number as u32));
        }
        let primitive = self.to_primitive(cx, Hint::String)?;
        primitive.as_symbol().map_or_else(|| Ok(primitive.to_js_string(cx)?.to_key(cx)), |symbol| Ok(symbol.into()))
    }

    #[inline]
    pub fn require_object_coercible(self, cx: &Context) -> JsResult<Value> {
        if self.is_nullish() { Err(cx.type_error("Cannot convert undefined or null to object")) } else { Ok(self) }
    }

    /// The value if it is an object, or a TypeError that says "`what` must be an object".
    #[inline]
    pub fn require_object(self, cx: &Context, what: &str) -> JsResult<Object> {
        self.as_object().ok_or_else(|| cx.type_error(format!("{what} must be an object, not {}", self.describe(cx))))
    }

    #[inline(always)]
    pub fn to_object(self, cx: &Context) -> JsResult<Object> {
        self.as_object().map_or_else(|| self.wrap(cx), Ok)
    }

    fn wrap(self, cx: &Context) -> JsResult<Object> {
        let prototype = self.require_object_coercible(cx)?.primitive_prototype(cx);
        Ok(match self.as_string() {
            Some(string) => Instance::new(cx, prototype, StringWrapper(string)).object(),
            None => Instance::new(cx, prototype, Wrapper(self)).object(),
        })
    }

    /// Where a primitive finds its methods.
    pub(crate) fn primitive_prototype(self, cx: &Context) -> Option<Object> {
        let id = match self.type_name() {
            TypeName::String => BuiltinId::String,
            TypeName::Number => BuiltinId::Number,
            TypeName::Boolean => BuiltinId::Boolean,
            TypeName::Symbol => BuiltinId::Symbol,
            TypeName::BigInt => BuiltinId::BigInt,
            _ => return None,
        };
        Some(cx.prototype(id))
    }
}

impl Context {
    pub fn type_string(&self, name: TypeName) -> Value {
        let key = match name {
            TypeName::Undefined => self.names.undefined,
            TypeName::Object => self.names.object,
            TypeName::Boolean => self.names.boolean,
            TypeName::Number => self.names.number,
            TypeName::String => self.names.string,
            TypeName::Symbol => self.names.symbol,
            TypeName::BigInt => self.names.bigint,
            TypeName::Function => self.names.function,
        };
        key.raw()
    }
}

impl Object {
    fn to_primitive(self, cx: &Context, hint: Hint) -> JsResult<Value> {
        let Some(method) = self.value().get_method(cx, cx.symbols.to_primitive)? else {
            return self.ordinary_to_primitive(cx, hint);
        };
        let hint = [cx.names.default, cx.names.number, cx.names.string][hint as usize];
        let result = method.call(cx, self.into(), &[hint.raw()])?;
        if result.is_object() { Err(cx.type_error("Cannot convert object to primitive value")) } else { Ok(result) }
    }

    pub fn ordinary_to_primitive(self, cx: &Context, hint: Hint) -> JsResult<Value> {
        let (text, number) = (cx.names.to_string, cx.names.value_of);
        for key in if hint == Hint::String { [text, number] } else { [number, text] } {
            let method = self.get(cx, key)?;
            if method.is_callable() {
                let result = method.call(cx, self.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(cx.type_error("Cannot convert object to primitive value"))
    }
}
