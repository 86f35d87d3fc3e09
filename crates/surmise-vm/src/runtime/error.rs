//! Exceptions. A thrown value waits in the context, and callers pass on a zero-sized [`Throw`].

use std::cell::{Cell, RefCell};
use std::fmt::Write;
use std::sync::Arc;

use surmise_bytecode::Source;

use crate::{
    Array, Attributes, BuiltinId, Code, Context, Instance, JsString, Key, NativeData, Object, Root, StringBuilder,
    Trace, Unpacked, Value,
};

/// Proof that an exception or a termination is pending.
#[derive(Debug, Clone, Copy)]
pub struct Throw;

impl Throw {
    /// For code that has learned by other means that something is pending.
    pub fn pending() -> Throw {
        Throw
    }
}

pub type JsResult<T> = Result<T, Throw>;

const DEFAULT_STACK_FRAMES: usize = 10;

/// The internal slot of error objects.
#[derive(Default, Trace)]
pub struct ErrorData {
    /// The source and byte offset where the error was made.
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Trace)]
pub struct Origin {
    pub code: Code,
    pub offset: u32,
}

impl NativeData for ErrorData {
    const NAME: &'static str = "Error";
    const INLINE_SLOTS: u8 = 4;
}

/// Where the latest value that does not know its own origin came from.
#[derive(Default, Root)]
struct LatestOrigin {
    value: Cell<Option<Value>>,
    place: RefCell<Option<(Arc<Source>, u32)>>,
}

impl Context {
    /// Notes a byte offset in `source` as the place of `value`. An object that is thrown again keeps its first.
    pub fn note_origin(&self, value: Value, source: &Arc<Source>, offset: u32) {
        let latest = self.state::<LatestOrigin>();
        if latest.value.replace(Some(value)) != Some(value) || !value.is_object() {
            latest.place.replace(Some((source.clone(), offset)));
        }
    }

    /// The place to show for a thrown value.
    pub fn origin_of(&self, value: Value) -> Option<(Arc<Source>, u32)> {
        let latest = self.state::<LatestOrigin>();
        if latest.value.get() == Some(value) {
            return latest.place.borrow().clone();
        }
        let Origin { code, offset } = value.downcast::<ErrorData>()?.origin?;
        Some((code.template().source.clone(), offset))
    }

    #[inline]
    pub fn throw(&self, value: impl Into<Value>) -> Throw {
        self.exception.set(Some(value.into()));
        Throw
    }

    /// Takes the pending exception. A termination cannot be taken.
    pub fn take_exception(&self, _proof: Throw) -> JsResult<Value> {
        let exception = self.exception.take().unwrap_or(Value::UNDEFINED);
        if self.termination().is_some() { Err(Throw) } else { Ok(exception) }
    }

    /// Turns an exception into a value, and passes a termination on.
    #[inline]
    pub fn catch<T>(&self, result: JsResult<T>) -> JsResult<Result<T, Value>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(thrown) => self.take_exception(thrown).map(Err),
        }
    }

    /// An error object with a `stack` and maybe a `message`. It runs no script.
    pub fn create_error(&self, prototype: Object, message: Option<JsString>, skip_through: Option<Code>) -> Object {
        // The place of interest is the call of a built-in, or the `new` of a subclass, and not their insides.
        let is_origin = |frame: &crate::StackFrame| Some(frame.code) != skip_through;
        let further_out = || self.stack_trace(8).into_iter().find(is_origin);
        let frame = self.top_frame().filter(is_origin).or_else(further_out);
        let origin = frame.map(|frame| Origin { code: frame.code, offset: frame.offset });
        let error = Instance::new(self, prototype, ErrorData { origin }).object();
        let stack = self.format_stack(error, message, skip_through);
        error.add_property(self, self.names.stack, stack, Attributes::HIDDEN);
        message.inspect(|&message| error.add_property(self, self.names.message, message, Attributes::HIDDEN));
        error
    }

    /// The text of `error.stack`. Frames down to and including the innermost one of `skip_through` are left out.
    pub fn format_stack(&self, error: Object, message: Option<JsString>, skip_through: Option<Code>) -> JsString {
        let text_of = |key: Key| error.peek(self, key).and_then(|property| property.value.as_string());
        let mut text = StringBuilder::new();
        match text_of(self.names.name) {
            Some(name) => text.push(self, name),
            None => text.push_str("Error"),
        }
        if let Some(message) = message.or_else(|| text_of(self.names.message)).filter(|message| !message.is_empty()) {
            text.push_str(if text.is_empty() { "" } else { ": " });
            text.push(self, message);
        }
        let limit = self.constructor(BuiltinId::Error).peek(self, self.key("stackTraceLimit"));
        let limit =
            limit.map_or(DEFAULT_STACK_FRAMES, |limit| limit.value.as_number().map_or(0, |limit| limit as usize));
        const MAX_SKIPPED: usize = 32;
        let frames = self.stack_trace(limit.saturating_add(skip_through.map_or(0, |_| MAX_SKIPPED)));
        let skipped = frames.iter().position(|frame| Some(frame.code) == skip_through).map_or(0, |last| last + 1);
        for frame in frames.iter().skip(skipped).take(limit) {
            _ = write!(text, "\n    at {frame}");
        }
        JsString::from_chars(self, text.as_chars())
    }

    pub fn new_error(&self, class: BuiltinId, message: &str) -> Object {
        self.create_error(self.prototype(class), Some(self.string(message)), None)
    }

    #[cold]
    #[inline(never)]
    pub fn throw_error(&self, class: BuiltinId, message: &str) -> Throw {
        self.throw(self.new_error(class, message))
    }

    #[cold]
    pub fn type_error(&self, message: impl AsRef<str>) -> Throw {
        self.throw_error(BuiltinId::TypeError, message.as_ref())
    }

    #[cold]
    pub fn range_error(&self, message: impl AsRef<str>) -> Throw {
        self.throw_error(BuiltinId::RangeError, message.as_ref())
    }

    #[cold]
    pub fn reference_error(&self, message: impl AsRef<str>) -> Throw {
        self.throw_error(BuiltinId::ReferenceError, message.as_ref())
    }

    #[cold]
    pub fn syntax_error(&self, message: impl AsRef<str>) -> Throw {
        self.throw_error(BuiltinId::SyntaxError, message.as_ref())
    }

    #[cold]
    pub fn incompatible_receiver(&self, method: &str, receiver: Value) -> Throw {
        self.type_error(format!("Method {method} called on incompatible receiver {}", receiver.describe(self)))
    }
}

impl Value {
    /// The value as messages show it. This runs no script.
    #[cold]
    pub fn describe(self, cx: &Context) -> String {
        const LONGEST: usize = 80;
        match self.unpack() {
            Unpacked::String(string) if string.len() > LONGEST => {
                format!("\"{}…\"", string.chars(cx).slice(0..LONGEST).to_rust())
            }
            Unpacked::String(string) => format!("\"{}\"", string.to_rust(cx)),
            Unpacked::Symbol(symbol) => symbol.display(cx),
            Unpacked::BigInt(bigint) if bigint.digits().len() > 4 => "a BigInt".to_owned(),
            Unpacked::BigInt(bigint) => format!("{}n", bigint.to_big()),
            Unpacked::Object(object) if object.is_callable() => {
                format!("function {}", object.function_name(cx)).trim_end().to_owned()
            }
            Unpacked::Object(object) if object.cast::<Array>().is_some() => "[object Array]".to_owned(),
            Unpacked::Object(object) => format!("#<{}>", object.constructor_name(cx).as_deref().unwrap_or("Object")),
            _ => self.to_js_string(cx).map(|text| text.to_rust(cx)).unwrap_or_default(),
        }
    }
}
