//! The constructor and the methods that every class of formatter has.

use std::cell::Cell;

use surmise_vm::member::method;
use surmise_vm::{
    Args, Attributes, Context, Descriptor, GcCell, Instance, JsResult, Key, Member, Method, NativeData, NativeFunction,
    Object, Root, Symbol, SymbolKind, Trace, Value,
};

use super::cache::{self, Shared};
use super::{Formatter, Record};
use crate::locale;

pub const STATICS: &[Member] = &[method("supportedLocalesOf", 1, locale::supported_locales_of)];

#[derive(Trace)]
pub struct Slots<F: Formatter> {
    pub formatter: Shared<F>,
    /// The function that `format` or `compare` gives, once it is made.
    bound: GcCell<Value>,
}

impl<F: Formatter> NativeData for Slots<F> {
    const NAME: &'static str = F::NAME;
}

/// The constructor of a class that may be called without `new`.
pub fn create<F: Formatter>(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let prototype = args.instance_prototype(cx, F::CLASS.id)?;
    let formatter = cache::get::<F>(cx, F::read(cx, args.get(0), args.get(1))?)?;
    Ok(Instance::new(cx, prototype, Slots { formatter, bound: GcCell::new(Value::UNDEFINED) }).into())
}

pub fn construct<F: Formatter>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    args.require_new(cx)?;
    create::<F>(cx, this, args)
}

fn slots<F: Formatter>(cx: &Context, this: Value, args: &Args) -> JsResult<Instance<Slots<F>>> {
    this.downcast().ok_or_else(|| cx.wrong_receiver(F::NAME, this, args))
}

#[inline]
pub fn receiver<F: Formatter>(cx: &Context, this: Value, args: &Args) -> JsResult<Shared<F>> {
    Ok(slots::<F>(cx, this, args)?.formatter)
}

pub fn resolved_options<F: Formatter>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (formatter, record) = (receiver::<F>(cx, this, args)?, Record::new(cx));
    formatter.with(|formatter| formatter.resolved_options(&record))?;
    Ok(record.finish())
}

/// `function` with `this` as its first capture and what `second` makes as the other. It is the same one each time.
pub fn bind<F: Formatter>(
    cx: &Context,
    this: Value,
    args: &Args,
    function: &'static Method,
    second: Option<fn(&Context) -> Value>,
) -> JsResult<Value> {
    let slots = slots::<F>(cx, this, args)?;
    if slots.bound.get().is_undefined() {
        let captures = [this, second.map_or(Value::UNDEFINED, |make| make(cx))];
        slots.bound.set(cx, slots, NativeFunction::create(cx, function, &captures).into());
    }
    Ok(slots.bound.get())
}

#[derive(Default, Root)]
struct FallbackSymbol(Cell<Option<Key>>);

fn fallback_symbol(cx: &Context) -> Key {
    let realm = cx.realm();
    let known = &realm.state::<FallbackSymbol>().0;
    let create = || Symbol::new(cx, Some(cx.string("IntlLegacyConstructedSymbol")), SymbolKind::Ordinary).into();
    let key = known.get().unwrap_or_else(create);
    known.set(Some(key));
    key
}

fn as_heir<F: Formatter>(cx: &Context, this: Value) -> JsResult<Option<Object>> {
    match this.as_object() {
        Some(object) if object.inherits_from(cx, cx.prototype(F::CLASS.id))? => Ok(Some(object)),
        _ => Ok(None),
    }
}

/// Code from before classes extends `NumberFormat` and `DateTimeFormat` by calling them on an object of its own. That
/// object then keeps the real instance under a symbol.
pub fn create_or_attach<F: Formatter>(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let instance = create::<F>(cx, this, args)?;
    if args.new_target().is_none()
        && let Some(heir) = as_heir::<F>(cx, this)?
    {
        heir.define_or_throw(cx, fallback_symbol(cx), Descriptor::data(instance, Attributes::empty()))?;
        return Ok(this);
    }
    Ok(instance)
}

/// The instance that [`create_or_attach`] gave to `this`, or else `this`.
#[inline]
pub fn attached<F: Formatter>(cx: &Context, this: Value) -> JsResult<Value> {
    if this.downcast::<Slots<F>>().is_none()
        && let Some(heir) = as_heir::<F>(cx, this)?
    {
        return heir.get(cx, fallback_symbol(cx));
    }
    Ok(this)
}
