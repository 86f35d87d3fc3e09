//! The rows of a built-in's tables. A name that starts with `@@` is a well-known symbol.

use crate::{
    Args, Attributes, BuiltinId, Context, FastPath, FloatFn, Form, Intrinsic, JsResult, LeafStepFn, Method, NativeFn,
    StepFn, Value,
};

/// Every process relocates the tables when it starts. So a row holds no pointer twice, and no room for a rare setter.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Method(Method),
    Accessor(Method, Option<&'static Method>),
    Data(&'static str, Data),
}

#[derive(Clone, Copy)]
pub(crate) enum Data {
    Number(f64),
    Text(&'static str),
    Alias(&'static str),
    Builtin(BuiltinId),
    Computed(fn(&Context) -> Value),
}

#[derive(Clone, Copy)]
pub struct Member {
    pub(crate) content: Content,
    pub(crate) attributes: Attributes,
}

const fn hidden(name: &'static str, data: Data) -> Member {
    Member { content: Content::Data(name, data), attributes: Attributes::HIDDEN }
}

pub const fn method(name: &'static str, length: u8, function: NativeFn) -> Member {
    Member { content: Content::Method(Method::new(name, length, function)), attributes: Attributes::HIDDEN }
}

/// The `next` of a built-in iterator. `for`-`of` and its kin call `step` directly.
pub const fn iterator_next(step: StepFn, leaf: Option<LeafStepFn>) -> Member {
    fn next(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
        let value = args.callee.method.fast_path.step().map_or(Ok(None), |step| step(cx, this))?;
        Ok(cx.iterator_result(value.unwrap_or(Value::UNDEFINED), value.is_none()))
    }
    method("next", 0, next).fast(Form::Iterator { step, leaf, self_hosted: None })
}

/// A `Math` function of one number. Every tier calls the same `function`.
pub const fn math(name: &'static str, function: FloatFn) -> Member {
    fn apply(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
        let Some(Form::Float(function)) = args.callee.method.fast_path.form else {
            unreachable!("the row has this form")
        };
        Ok(function(args.get(0).to_number(cx)?).into())
    }
    method(name, 1, apply).fast(Form::Float(function))
}

/// `name` is the function's, such as `"get size"`.
pub const fn getter(name: &'static str, get: NativeFn) -> Member {
    Member { content: Content::Accessor(Method::new(name, 0, get), None), attributes: Attributes::CONFIGURABLE }
}

/// Neither writable nor configurable.
pub const fn constant(name: &'static str, value: f64) -> Member {
    hidden(name, Data::Number(value)).with(Attributes::empty())
}

pub const fn text(name: &'static str, value: &'static str) -> Member {
    hidden(name, Data::Text(value))
}

pub const fn to_string_tag(tag: &'static str) -> Member {
    text("@@toStringTag", tag).with(Attributes::CONFIGURABLE)
}

/// `get [Symbol.species]() { return this }`
pub const fn species() -> Member {
    getter("get @@species", |_, this, _| Ok(this))
}

/// The same value as an earlier row of this table.
pub const fn alias(name: &'static str, original: &'static str) -> Member {
    hidden(name, Data::Alias(original))
}

/// Another built-in's constructor, or its object if it has none.
pub const fn builtin(name: &'static str, id: BuiltinId) -> Member {
    hidden(name, Data::Builtin(id))
}

/// Any other value. `compute` runs in the object's realm, and must not look into that object.
pub const fn computed(name: &'static str, compute: fn(&Context) -> Value) -> Member {
    hidden(name, Data::Computed(compute))
}

impl Member {
    /// The name of the property.
    pub(crate) fn name(&self) -> &'static str {
        match self.content {
            Content::Method(Method { name, .. }) | Content::Data(name, _) => name,
            Content::Accessor(getter, _) => &getter.name["get ".len()..],
        }
    }

    pub const fn with(self, attributes: Attributes) -> Member {
        Member { attributes, ..self }
    }

    const fn fast_path(&mut self) -> &mut FastPath {
        match &mut self.content {
            Content::Method(method) | Content::Accessor(method, _) => &mut method.fast_path,
            _ => panic!("only a method or a getter has a fast path"),
        }
    }

    /// Names a method or getter to the engine.
    pub const fn intrinsic(mut self, intrinsic: Intrinsic) -> Member {
        self.fast_path().intrinsic = Some(intrinsic);
        self
    }

    /// Gives a method or getter a second implementation.
    pub const fn fast(mut self, form: Form) -> Member {
        self.fast_path().form = Some(form);
        self
    }

    /// Adds a setter to a getter. It has the function's name, such as `"set size"`, and one parameter.
    pub const fn setter(mut self, set: &'static Method) -> Member {
        if let Content::Accessor(_, setter) = &mut self.content {
            *setter = Some(set);
        }
        self
    }
}
