//! Each runtime's formatters, by their settings.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use foldhash::HashMap;
use surmise_vm::{Boxed, Builtin, Context, Footprint, JsResult, Root, Trace, Value, keep_alive};

use super::Record;

/// For each class. A program that cycles through more settings than this builds its formatters anew.
const CAPACITY: usize = 128;
/// `Date` has three locale methods.
const METHODS: usize = 3;

/// What an instance of an `Intl` class holds. It never changes in a way that shows, so instances share it.
pub trait Formatter: Send + Sized + 'static {
    /// Such as `"Intl.Collator"`.
    const NAME: &'static str;
    const CLASS: &'static Builtin;
    /// About how much it allocates besides itself, counting what it builds on demand.
    const EXTRA_BYTES: usize;

    type Settings: Clone + Eq + Hash + Send;

    /// Does all of the constructor's work that a script can observe.
    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Self::Settings>;

    fn build(cx: &Context, settings: Self::Settings) -> JsResult<Self>;

    fn resolved_options(&self, record: &Record) -> JsResult<()>;
}

#[derive(Trace)]
#[checkpoint(keep)]
struct Counted<F: Formatter> {
    formatter: Box<F>,
    footprint: Footprint,
}

/// A formatter that the collector owns.
#[derive(Trace)]
pub struct Shared<F: Formatter>(Boxed<Counted<F>>);

impl<F: Formatter> Clone for Shared<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Formatter> Copy for Shared<F> {}

impl<F: Formatter> Shared<F> {
    /// A reference into the box is no root, so the handle is kept until `run` returns.
    #[inline]
    pub fn with<R>(self, run: impl FnOnce(&F) -> R) -> R {
        let result = run(&self.0.formatter);
        keep_alive(self);
        result
    }
}

/// A locale argument, and the formatter that it gave without options.
type Latest<F> = Cell<Option<(Value, Shared<F>)>>;

#[derive(Root)]
#[checkpoint(keep)]
struct Cache<F: Formatter> {
    by_settings: RefCell<HashMap<F::Settings, Shared<F>>>,
    latest: [Latest<F>; METHODS],
}

impl<F: Formatter> Default for Cache<F> {
    fn default() -> Self {
        Cache { by_settings: RefCell::default(), latest: Default::default() }
    }
}

pub fn get<F: Formatter>(cx: &Context, settings: F::Settings) -> JsResult<Shared<F>> {
    let by_settings = &cx.state::<Cache<F>>().by_settings;
    if let Some(&shared) = by_settings.borrow().get(&settings) {
        return Ok(shared);
    }
    let formatter = Box::new(F::build(cx, settings.clone())?);
    let shared = Shared(Boxed::new(cx, Counted { formatter, footprint: Footprint::default() }));
    shared.0.footprint.set(&cx.heap, size_of::<F>() + F::EXTRA_BYTES);
    let mut by_settings = by_settings.borrow_mut();
    if by_settings.len() == CAPACITY {
        by_settings.clear();
    }
    by_settings.insert(settings, shared);
    Ok(shared)
}

/// For a locale method, of which `method` is the number. With no options and at most one locale, reading the arguments
/// runs no script, so a repeated call skips even that.
#[inline(always)]
pub fn get_for_method<F: Formatter>(
    cx: &Context,
    method: usize,
    [locales, options]: [Value; 2],
    read: impl FnOnce(&Context, Value, Value) -> JsResult<F::Settings>,
) -> JsResult<Shared<F>> {
    let is_plain = options.is_undefined() && (locales.is_undefined() || locales.is_string());
    let latest = &cx.state::<Cache<F>>().latest[method];
    if is_plain
        && let Some((known, shared)) = latest.get()
        && (known == locales || known.as_string().zip(locales.as_string()).is_some_and(|(a, b)| a.equals(cx, b)))
    {
        return Ok(shared);
    }
    let shared = get(cx, read(cx, locales, options)?)?;
    if is_plain {
        latest.set(Some((locales, shared)));
    }
    Ok(shared)
}
