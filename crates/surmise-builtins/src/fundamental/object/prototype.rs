//! `Object.prototype`: <https://tc39.es/ecma262/#sec-properties-of-the-object-prototype-object>

use std::cell::Cell;

use surmise_vm::cache::{Access, Action, shape_of};
use surmise_vm::member::{getter, method};
use surmise_vm::{
    Accessor, Args, Context, Descriptor, ErrorData, Intrinsic, JsResult, JsString, Kind, Member, Method, Object,
    Property, Root, StringBuilder, Unpacked, Value,
};

pub const MEMBERS: &[Member] = &[
    method("__defineGetter__", 2, |cx, this, args| define_accessor(cx, this, args, |it| &mut it.get)),
    method("__defineSetter__", 2, |cx, this, args| define_accessor(cx, this, args, |it| &mut it.set)),
    method("hasOwnProperty", 1, has_own_property)
        .intrinsic(Intrinsic::ObjectHasOwnProperty)
        .fast(surmise_vm::leaf!(Allocates, |cx, this, key| -> Option<bool> {
            this.as_object()?.has_own_plainly(cx, key)
        })),
    method("__lookupGetter__", 1, |cx, this, args| look_up_accessor(cx, this, args, Accessor::getter)),
    method("__lookupSetter__", 1, |cx, this, args| look_up_accessor(cx, this, args, Accessor::setter)),
    method("isPrototypeOf", 1, is_prototype_of),
    method("propertyIsEnumerable", 1, property_is_enumerable),
    method("toString", 0, to_string).fast(TO_STRING),
    method("valueOf", 0, |cx, this, _| Ok(this.to_object(cx)?.into())),
    getter("get __proto__", |cx, this, _| super::prototype_of(cx, this.to_object(cx)?)).setter(&Method::new(
        "set __proto__",
        1,
        set_proto,
    )),
    method("toLocaleString", 0, |cx, this, _| this.invoke(cx, cx.names.to_string, &[])),
];

#[inline]
fn own_property(cx: &Context, this: Value, args: &Args) -> JsResult<Option<Property>> {
    let key = args.get(0).to_key(cx)?;
    this.to_object(cx)?.get_own(cx, key)
}

fn has_own_property(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(own_property(cx, this, args)?.is_some().into())
}

fn property_is_enumerable(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(own_property(cx, this, args)?.is_some_and(Property::is_enumerable).into())
}

fn is_prototype_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let Some(object) = args.get(0).as_object() else { return Ok(Value::FALSE) };
    Ok(object.inherits_from(cx, this.to_object(cx)?)?.into())
}

fn set_proto(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let prototype = args.get(0);
    if let Some(object) = this.require_object_coercible(cx)?.as_object()
        && (prototype.is_object() || prototype.is_null())
    {
        super::set_prototype_or_throw(cx, object, prototype.as_object())?;
    }
    Ok(Value::UNDEFINED)
}

fn define_accessor(
    cx: &Context,
    this: Value,
    args: &Args,
    half: fn(&mut Descriptor) -> &mut Option<Value>,
) -> JsResult<Value> {
    let object = this.to_object(cx)?;
    let mut descriptor = Descriptor { enumerable: Some(true), configurable: Some(true), ..Descriptor::default() };
    *half(&mut descriptor) = Some(args.get(1).to_callable(cx)?.into());
    object.define_or_throw(cx, args.get(0).to_key(cx)?, descriptor)?;
    Ok(Value::UNDEFINED)
}

fn look_up_accessor(cx: &Context, this: Value, args: &Args, half: fn(Accessor) -> Value) -> JsResult<Value> {
    let mut next = Some(this.to_object(cx)?);
    let key = args.get(0).to_key(cx)?;
    while let Some(object) = next {
        if let Some(property) = object.get_own(cx, key)? {
            return Ok(property.accessor().map_or(Value::UNDEFINED, half));
        }
        next = object.get_prototype(cx)?;
    }
    Ok(Value::UNDEFINED)
}

/// What `toString` calls a value that has no `Symbol.toStringTag`.
#[derive(Clone, Copy, Debug)]
enum Tag {
    Undefined,
    Null,
    Array,
    Arguments,
    Function,
    Error,
    Boolean,
    Number,
    String,
    Date,
    RegExp,
    Object,
}

/// Libraries test types with `toString`, so its results are interned and kept: comparing one with a literal is cheap.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct TagTexts([Cell<Option<JsString>>; Tag::Object as usize + 1]);

/// The same for some recent values of `Symbol.toStringTag`.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct CustomTagTexts([Cell<Option<(JsString, JsString)>>; 16]);

const MAX_KEPT_TAG_LENGTH: usize = 64;

impl Tag {
    fn of(cx: &Context, object: Object) -> JsResult<Tag> {
        Ok(match object.kind() {
            Kind::Object => Tag::Object,
            Kind::Arguments => Tag::Arguments,
            _ if object.value().is_array(cx)? => Tag::Array,
            _ if object.is_callable() => Tag::Function,
            _ if object.downcast::<ErrorData>().is_some() => Tag::Error,
            _ => match (object.wrapped_primitive().map(Value::unpack), object.class().map(|class| class.name)) {
                (Some(Unpacked::Boolean(_)), _) => Tag::Boolean,
                (Some(Unpacked::Number(_)), _) => Tag::Number,
                (Some(Unpacked::String(_)), _) => Tag::String,
                (_, Some("Date")) => Tag::Date,
                (_, Some("RegExp")) => Tag::RegExp,
                _ => Tag::Object,
            },
        })
    }

    fn text(self, cx: &Context) -> Value {
        let slot = &cx.state::<TagTexts>().0[self as usize];
        let text = slot.get().unwrap_or_else(|| cx.intern(&format!("[object {self:?}]")));
        slot.set(Some(text));
        text.into()
    }
}

/// For the commonest values, once it is cached that they have no `Symbol.toStringTag`.
const TO_STRING: surmise_vm::Form =
    surmise_vm::leaf!(Allocates, |cx, this| -> Option<Value> { plain_tag(cx, this).map(|tag| tag.text(cx)) });

#[inline(always)]
fn plain_tag(cx: &Context, value: Value) -> Option<Tag> {
    let tag = match value.kind() {
        Some(Kind::Object) => Tag::Object,
        Some(Kind::Array) => Tag::Array,
        Some(Kind::String) => Tag::String,
        Some(Kind::Closure) => Tag::Function,
        None if value.is_number() => Tag::Number,
        None if value.is_boolean() => Tag::Boolean,
        None => return Some(if value.is_null() { Tag::Null } else { Tag::Undefined }),
        Some(_) => return None,
    };
    let entry = cx.shared_cache().find(shape_of(value), cx.symbols.to_string_tag, Access::Get)?;
    (entry.action == Action::Missing).then_some(tag)
}

pub fn to_string(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    if let Some(tag) = plain_tag(cx, this) {
        return Ok(tag.text(cx));
    }
    cx.cache_load(this, cx.symbols.to_string_tag);
    let object = this.to_object(cx)?;
    let tag = Tag::of(cx, object)?;
    let Some(custom) = object.get(cx, cx.symbols.to_string_tag)?.as_string() else { return Ok(tag.text(cx)) };
    let texts = &cx.state::<CustomTagTexts>().0;
    let slot = &texts[Value::from(custom).identity_hash() as usize % texts.len()];
    if let Some((_, text)) = slot.get().filter(|&(known, _)| Value::from(known) == Value::from(custom)) {
        return Ok(text.into());
    }
    let mut text = StringBuilder::with_capacity(custom.len() + "[object ]".len());
    text.push_str("[object ");
    text.push(cx, custom);
    text.push_str("]");
    let mut text = text.finish(cx)?;
    // A name keeps no longer string alive.
    if custom.is_name() && custom.len() <= MAX_KEPT_TAG_LENGTH {
        text = text.intern(cx);
        slot.set(Some((custom, text)));
    }
    Ok(text.into())
}
