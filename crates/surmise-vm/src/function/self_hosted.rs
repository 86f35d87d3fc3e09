//! Built-ins that take a callback, written in JavaScript so that the optimizer can inline them.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surmise_bytecode::{FunctionTemplate, Source};

use crate::{Array, Closure, Code, Context, NativeFunction, Root, Tenured, Trace, Value, Watchpoint};

/// A method of arrays that takes a callback, written in JavaScript for an array and a callable callback.
///
/// A busy call site gets a copy with feedback of its own. That can be inlined together with its callback, and has a
/// frame to deoptimize into. No script can tell it from the built-in.
pub struct SelfHosted {
    /// One function declaration, for [`surmise_bytecode::compile_built_in`].
    pub source: &'static str,
    pub argument_count: usize,
    /// For a method that makes an array: watchpoints that hold while that of a plain array is of class `Array`. It then
    /// serves only plain arrays.
    pub watch_species: Option<WatchSpecies>,
    /// Whether it serves only packed arrays that are not empty.
    pub needs_element: bool,
    /// The form for another number of arguments.
    pub alternative: Option<&'static SelfHosted>,
}

type WatchSpecies = fn(&Context) -> Option<[Watchpoint; 2]>;

/// By the address of their description.
#[derive(Default, Root)]
#[checkpoint(keep)]
struct Templates(RefCell<FxHashMap<usize, Arc<FunctionTemplate>>>);

impl SelfHosted {
    /// The form that serves calls with so many arguments.
    pub fn for_count(&'static self, count: usize) -> Option<&'static SelfHosted> {
        if count == self.argument_count { Some(self) } else { self.alternative?.for_count(count) }
    }

    fn template(&'static self, cx: &Context) -> Option<Arc<FunctionTemplate>> {
        let (mut templates, key) = (cx.state::<Templates>().0.borrow_mut(), std::ptr::from_ref(self) as usize);
        if let Some(template) = templates.get(&key) {
            return Some(template.clone());
        }
        // It fails only if the stack is nearly full.
        let source = Source::from_latin1("<built-in>", self.source.as_bytes());
        let template = surmise_bytecode::compile_built_in(&source, &cx.parser_options()).ok()?;
        Some(templates.entry(key).or_insert(template).clone())
    }
}

/// What one call site knows of self-hosted built-ins.
#[derive(Default, Trace)]
#[checkpoint(keep)]
pub(crate) struct SelfHostedSite {
    /// The elements that the built-in has visited from here.
    work: Cell<u32>,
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

    /// The function to call instead of `callee`, if the site is busy enough and the call is of the usual kind.
    pub fn choose(
        &self,
        cx: &Context,
        callee: Value,
        form: &'static SelfHosted,
        this: Value,
        arguments: &[Value],
    ) -> Option<Closure> {
        let (array, form) = (this.cast::<Array>()?, form.for_count(arguments.len())?);
        let is_usual = arguments[0].is_callable()
            && (!form.needs_element || array.is_plain(cx) && !array.elements_kind().is_holey() && !array.is_empty())
            && callee.downcast::<NativeFunction>()?.realm == cx.realm()
            && form.watch_species.is_none_or(|watch| array.is_plain(cx) && watch(cx).is_some());
        if is_usual && self.pair.get().is_none() {
            self.work.set(self.work.get().saturating_add(array.len()).saturating_add(2));
            if self.work.get() / SelfHostedSite::PATIENCE >= cx.jit()?.first_budget() as u32 {
                let closure =
                    Closure::new(cx, Code::self_hosted(cx, form.template(cx)?, cx.top_frame()?), Value::UNDEFINED);
                self.pair.set(cx, Some((callee, closure)));
            }
        }
        self.self_hosted_copy(callee, arguments.len()).filter(|_| is_usual)
    }
}
