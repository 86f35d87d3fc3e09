//! Second forms of a built-in, which serve its usual case in a way that suits the optimizer.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surmise_bytecode::{FunctionTemplate, Source};

use crate::{Array, Closure, Code, Context, JsResult, NativeFunction, Root, Value, Watchpoint};

pub enum Faster {
    Shortcut(Shortcut),
    Step(QuietStep),
    Twin(Twin),
}

/// A form that runs no script and changes no shape, so that compiled code forgets little across it. The call
/// may be made again after a deoptimization, so no script may be able to tell one call from two.
pub struct Shortcut {
    /// `(context, this, first three arguments)`. It gives the hole, before any effect, for a case that it leaves out.
    pub function: extern "C" fn(&Context, Value, Value, Value, Value) -> JsResult<Value>,
    pub changes: Changes,
    pub gives: Gives,
}

#[derive(Clone, Copy)]
pub enum Changes {
    Nothing,
    /// State that only built-ins read.
    InternalSlots,
    Buffers,
}

#[derive(Clone, Copy)]
pub enum Gives {
    Anything,
    Boolean,
    Number,
}

/// The `next` of a built-in iterator, as a [`Shortcut`] that puts what it yields in [`Context::yielded`].
/// If the flag is set, the caller wants the two halves of an entry, with no array around them.
pub type QuietStep = extern "C" fn(&Context, Value, bool) -> Stepped;

#[repr(i32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stepped {
    /// Nothing has happened.
    Declined,
    Done,
    Yielded,
}

/// A method of arrays that takes a callback, written in JavaScript for an array and a callable callback.
///
/// A busy call site gets a copy with feedback of its own. That can be inlined together with its callback, and has a
/// frame to deoptimize into. No script can tell it from the built-in.
pub struct Twin {
    /// One function declaration, for [`surmise_bytecode::compile_built_in`].
    pub source: &'static str,
    pub argument_count: usize,
    /// For a method that makes an array: watchpoints that hold while that of a plain array is of class `Array`. Such a
    /// twin serves only plain arrays.
    pub watch_species: Option<WatchSpecies>,
}

type WatchSpecies = fn(&Context) -> Option<[Watchpoint; 2]>;

/// By the address of their twin.
#[derive(Default, Root)]
struct Templates(RefCell<FxHashMap<usize, Arc<FunctionTemplate>>>);

impl Twin {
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

/// What one call site knows of twins.
#[derive(Default, Root)]
pub(crate) struct TwinSite {
    /// The elements that the built-in has visited from here.
    work: Cell<u32>,
    /// The built-in, and its twin.
    pair: Cell<Option<(Value, Closure)>>,
}

impl TwinSite {
    /// A site must do this many times the work that makes the JIT first look at a function.
    const PATIENCE: u32 = 12;

    pub fn twin_of(&self, callee: Value) -> Option<Closure> {
        self.pair.get().filter(|&(built_in, _)| built_in == callee).map(|(_, twin)| twin)
    }

    /// The function to call instead of `callee`, if the site is busy enough and the call is of the usual kind.
    pub fn choose(
        &self,
        cx: &Context,
        callee: Value,
        twin: &'static Twin,
        this: Value,
        arguments: &[Value],
    ) -> Option<Closure> {
        let array = this.cast::<Array>()?;
        let is_usual = arguments.len() == twin.argument_count
            && arguments[0].is_callable()
            && callee.downcast::<NativeFunction>()?.realm == cx.realm()
            && twin.watch_species.is_none_or(|watch| array.is_plain(cx) && watch(cx).is_some());
        if is_usual && self.pair.get().is_none() {
            self.work.set(self.work.get().saturating_add(array.len()).saturating_add(2));
            if self.work.get() / TwinSite::PATIENCE >= cx.jit()?.first_budget() as u32 {
                let closure = Closure::new(cx, Code::twin(cx, twin.template(cx)?, cx.top_frame()?), Value::UNDEFINED);
                cx.tenure(callee);
                cx.tenure(closure);
                self.pair.set(Some((callee, closure)));
            }
        }
        self.twin_of(callee).filter(|_| is_usual)
    }
}

impl Value {
    /// The second form of a built-in of any realm.
    #[inline]
    pub fn faster(self) -> Option<&'static Faster> {
        self.downcast::<NativeFunction>()?.method.faster
    }
}
