//! Built-ins that call scripts, written in JavaScript so that the optimizer can inline them.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surmise_bytecode::{FunctionTemplate, Source};

use crate::cache::{Access, Action, watch_absence};
use crate::{
    Array, BuiltinId, Closure, Code, Context, Generator, Kind, NativeFunction, Root, Shape, ShapeId, Tenured, Trace,
    TypedArray, Value, Watchpoint,
};

/// A built-in that calls a script, written in JavaScript for its usual calls.
///
/// A busy call site gets a copy with feedback of its own. That can be inlined together with its callback, and has a
/// frame to deoptimize into. No script can tell it from the built-in.
pub struct SelfHosted {
    /// One function declaration, for [`surmise_bytecode::compile_built_in`].
    pub source: &'static str,
    pub argument_count: usize,
    pub serves: Serves,
    /// The form for another number of arguments.
    pub alternative: Option<&'static SelfHosted>,
}

/// The calls that a form is right for. The VM tests for them here, and the optimizer guards the same.
#[derive(Clone, Copy)]
pub enum Serves {
    /// An array as the receiver, and a function as the first argument.
    Array {
        /// For a method that makes an array: watchpoints that hold while that of a plain array is of class `Array`. It then
        /// serves only plain arrays.
        watch_species: Option<WatchSpecies>,
        /// Whether it serves only packed arrays that are not empty.
        needs_element: bool,
    },
    /// A typed array that is not empty and has the built-in `length`, and a function as the first argument. A copy serves
    /// one type of element, after which its source is named.
    TypedArray,
    /// `Array` as the receiver, then a plain object that is not iterable, and a function.
    ArrayLike,
    /// A suspended generator as the receiver.
    Generator,
}

impl Serves {
    /// What stack traces show before the name of a copy that was made for this receiver.
    fn owner(self, this: Value) -> &'static str {
        match self {
            Serves::Array { .. } => "Array.prototype",
            Serves::TypedArray => this.cast::<TypedArray>().map_or("", |array| array.element_type().name()),
            Serves::ArrayLike => "Array",
            Serves::Generator => "Generator.prototype",
        }
    }

    /// If this is such a call: about how much work it is, in elements visited.
    fn work_of(self, cx: &Context, this: Value, arguments: &[Value]) -> Option<u32> {
        /// A loop over a generator calls it once for each turn. The copy must have feedback before that loop is optimized.
        const RESUMPTION: u32 = 48;
        match self {
            Serves::Array { watch_species, needs_element } => {
                let array = this.cast::<Array>().filter(|_| arguments[0].is_callable())?;
                let has_element = || array.is_plain(cx) && !array.elements_kind().is_holey() && !array.is_empty();
                let keeps_species = watch_species.is_none_or(|watch| array.is_plain(cx) && watch(cx).is_some());
                ((!needs_element || has_element()) && keeps_species).then_some(array.len())
            }
            Serves::TypedArray => {
                let array = this.cast::<TypedArray>().filter(|_| arguments[0].is_callable())?;
                cx.cache_load(this, cx.names.length);
                cx.watch_typed_array_length(array.shape_id())?;
                array.current_length().filter(|&length| length > 0)?.try_into().ok()
            }
            Serves::ArrayLike => {
                let is_usual = this == cx.constructor(BuiltinId::Array).into() && arguments[1].is_callable();
                let items = arguments[0].as_object().filter(|_| is_usual)?;
                items.shape(cx).watch_not_iterable(cx)?;
                items.get_data(cx, cx.names.length)?.as_int()?.try_into().ok()
            }
            Serves::Generator => this.downcast::<Generator>()?.is_suspended().then_some(RESUMPTION),
        }
    }
}

impl Context {
    /// A watchpoint that holds while the typed arrays of this shape have the built-in `length`, if the shared cache knows.
    pub fn watch_typed_array_length(&self, shape: ShapeId) -> Option<Watchpoint> {
        let entry = self.shared_cache().find(shape, self.names.length, Access::Get)?;
        (entry.action == Action::TypedArrayLength && shape.elements().element_type().is_some()).then_some(entry.watch)
    }
}

impl Shape {
    /// A watchpoint that holds while the plain objects of this shape have no `Symbol.iterator`.
    pub fn watch_not_iterable(self, cx: &Context) -> Option<Watchpoint> {
        let is_plain = self.kind() == Kind::Object && !self.is_unique() && self.find(cx.symbols.iterator).is_none();
        watch_absence(cx, self.prototype().filter(|_| is_plain)?, cx.symbols.iterator)
    }
}

pub type WatchSpecies = fn(&Context) -> Option<[Watchpoint; 2]>;

/// By the addresses of their description and of their owner's name.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct Templates(RefCell<FxHashMap<[usize; 2], Arc<FunctionTemplate>>>);

impl SelfHosted {
    /// The form that serves calls with so many arguments.
    pub fn for_count(&'static self, count: usize) -> Option<&'static SelfHosted> {
        if count == self.argument_count { Some(self) } else { self.alternative?.for_count(count) }
    }

    fn template(&'static self, cx: &Context, owner: &'static str) -> Option<Arc<FunctionTemplate>> {
        let mut templates = cx.state::<Templates>().0.borrow_mut();
        let key = [std::ptr::from_ref(self) as usize, owner.as_ptr() as usize];
        if let Some(template) = templates.get(&key) {
            return Some(template.clone());
        }
        // It fails only if the stack is nearly full.
        let source = Source::from_latin1(owner, self.source.as_bytes());
        let template = surmise_bytecode::compile_built_in(&source, &cx.parser_options()).ok()?;
        Some(templates.entry(key).or_insert(template).clone())
    }
}

/// What one call site knows of self-hosted built-ins.
#[derive(Default, Trace)]
#[checkpoint(keep)]
pub(crate) struct SelfHostedSite {
    /// What the built-in has done for this site.
    work: Cell<u32>,
    /// The calls that the copy could have served.
    calls: Cell<u32>,
    /// The built-in, and this site's copy of it.
    pair: Tenured<Option<(Value, Closure)>>,
}

impl SelfHostedSite {
    /// A site must do this many times the work that makes the JIT first look at a function.
    const PATIENCE: u32 = 12;

    pub fn self_hosted_copy(&self, callee: Value, argument_count: usize) -> Option<Closure> {
        let (built_in, copy) = self.pair.get()?;
        (built_in == callee && copy.code().template().length as usize == argument_count).then_some(copy)
    }

    /// Whether the call that was just given a copy should run it. Unoptimized, that of a generator's `next` is slower than the
    /// built-in and has no loop to optimize. So it runs just often enough to have feedback.
    pub fn takes_turn(&self, form: &SelfHosted) -> bool {
        const PERIOD: u32 = 13;
        let earlier = self.calls.replace(self.calls.get().wrapping_add(1));
        !matches!(form.serves, Serves::Generator) || earlier < PERIOD || earlier.is_multiple_of(PERIOD)
    }

    /// The function to call instead of `callee`, if the site is busy enough and the call is of the usual kind.
    pub fn choose(
        &self,
        cx: &Context,
        callee: Value,
        form: &'static SelfHosted,
        this: Value,
        arguments: &[Value],
    ) -> Option<Closure> {
        let form = form.for_count(arguments.len())?;
        if callee.downcast::<NativeFunction>()?.realm != cx.realm() {
            return None;
        }
        let work = form.serves.work_of(cx, this, arguments)?;
        if self.pair.get().is_none() {
            self.work.set(self.work.get().saturating_add(work).saturating_add(2));
            if self.work.get() / SelfHostedSite::PATIENCE >= cx.jit()?.first_budget() as u32 {
                let closure = Closure::new(
                    cx,
                    Code::self_hosted(cx, form.template(cx, form.serves.owner(this))?, cx.top_frame()?),
                    Value::UNDEFINED,
                );
                self.pair.set(cx, Some((callee, closure)));
            }
        }
        let suits = |copy: &Closure| match form.serves {
            Serves::TypedArray => copy.code().template().source.name() == form.serves.owner(this),
            _ => true,
        };
        self.self_hosted_copy(callee, arguments.len()).filter(suits)
    }
}
