//! `Promise.all`, `allSettled`, `any` and `race`. They differ only in which outcomes they collect: any other outcome
//! settles the combined promise at once.

use std::cell::Cell;

use surmise_vm::{
    Args, Array, Attributes, Boxed, BuiltinId, Context, JsResult, List, Method, NativeFunction, RecordLayout, Trace,
    TraceEntry, Value,
};

use super::capability::Functions;
use super::{Handlers, Promise, Reaction, capability, constructor, originals};
use crate::control::awaiting::Waiter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

impl Combinator {
    fn collects_values(self) -> bool {
        matches!(self, Combinator::All | Combinator::AllSettled)
    }

    fn collects_reasons(self) -> bool {
        matches!(self, Combinator::AllSettled | Combinator::Any)
    }
}

#[derive(Trace)]
struct Combination {
    kind: Combinator,
    /// These let go of the combined promise once it is settled. An element that is pending for long must not keep it.
    resolve: Value,
    reject: Value,
    /// One for each element: the hole until it has settled.
    results: List,
    /// The holes, plus one while the iteration lasts.
    remaining: Cell<usize>,
}

pub fn combine(cx: &Context, constructor: Value, iterable: Value, kind: Combinator) -> JsResult<Value> {
    let Functions { promise, resolve, reject } = Functions::new(cx, constructor)?;
    let combination =
        Boxed::new(cx, Combination { kind, resolve, reject, results: List::new(cx), remaining: Cell::new(1) });
    if let Err(reason) = cx.catch(subscribe_to_all(cx, constructor, iterable, combination))? {
        combination.complete(cx, Err(reason))?;
    }
    Ok(promise)
}

static SETTLED: Handlers = Handlers {
    fulfilled: |cx, [value, combination, index]| settled(cx, combination, index, Ok(value)).map(drop),
    rejected: |cx, [reason, combination, index]| settled(cx, combination, index, Err(reason)).map(drop),
};

/// Whether the reaction serves a combined promise that has been settled already, and so would do nothing.
pub(super) fn is_spent(reaction: &Reaction) -> bool {
    let combination = Boxed::<Combination>::from_value(reaction.captures[0]);
    std::ptr::eq(reaction.handlers, &SETTLED) && combination.is_some_and(|it| capability::was_called(it.resolve))
}

pub fn waiter(handlers: &Handlers, [combination, index]: [Value; 2]) -> Option<Waiter> {
    let combination = Boxed::<Combination>::from_value(combination).filter(|_| std::ptr::eq(handlers, &SETTLED))?;
    let name = match combination.kind {
        Combinator::All => Some("all"),
        Combinator::AllSettled => Some("allSettled"),
        Combinator::Any => Some("any"),
        Combinator::Race => None,
    };
    let index = index.as_number()? as u32;
    Some((name.map(|name| TraceEntry::Combinator { name, index }), capability::unsettled(combination.resolve)?))
}

fn subscribe_to_all(cx: &Context, class: Value, iterable: Value, combination: Boxed<Combination>) -> JsResult<()> {
    static FULFILLED: Method = Method::new("", 1, |cx, _, args| call_element(cx, args, Ok(args.get(0))));
    static REJECTED: Method = Method::new("", 1, |cx, _, args| call_element(cx, args, Err(args.get(0))));

    let Combination { kind, results, remaining, .. } = &*combination;
    let resolve = class.get(cx, cx.names.resolve)?.to_callable(cx)?;
    let is_plain = class == cx.constructor(BuiltinId::Promise).into()
        && originals::is_native(cx, resolve.into(), constructor::resolve);
    iterable.iterate(cx, |element| {
        let captures = [combination.into(), Value::number(results.len() as f64)];
        if *kind != Combinator::Race {
            results.push(cx, Value::HOLE)?;
        }
        let promise =
            if is_plain { Promise::coerce(cx, element)?.into() } else { resolve.call(cx, class, &[element])? };
        remaining.set(remaining.get() + 1);
        if let Some(promise) = originals::untouched(cx, promise).filter(|_| is_plain) {
            promise.then_native(cx, &SETTLED, captures);
            return Ok(());
        }
        let collector = |method| NativeFunction::create(cx, method, &captures).into();
        let on_fulfilled = if kind.collects_values() { collector(&FULFILLED) } else { combination.resolve };
        let on_rejected = if kind.collects_reasons() { collector(&REJECTED) } else { combination.reject };
        promise.invoke(cx, cx.names.then, &[on_fulfilled, on_rejected]).map(drop)
    })?;
    match combination.count_down(cx) {
        Some(Ok(values)) => combination.complete(cx, Ok(values)).map(drop),
        Some(Err(error)) => Err(cx.throw(error)),
        None => Ok(()),
    }
}

fn call_element(cx: &Context, args: &Args, outcome: Result<Value, Value>) -> JsResult<Value> {
    settled(cx, args.capture(0), args.capture(1), outcome)
}

/// Takes in the outcome of one element.
fn settled(cx: &Context, combination: Value, index: Value, outcome: Result<Value, Value>) -> JsResult<Value> {
    static FULFILLED: RecordLayout = RecordLayout(&["status", "value"]);
    static REJECTED: RecordLayout = RecordLayout(&["status", "reason"]);

    let combination = Boxed::<Combination>::from_value(combination).expect("the capture is a combination");
    let (kind, index) = (combination.kind, index.to_number(cx)? as usize);
    if !outcome.map_or(kind.collects_reasons(), |_| kind.collects_values()) {
        return combination.complete(cx, outcome);
    }
    if !combination.results.at(index).is_hole() {
        return Ok(Value::UNDEFINED);
    }
    let result = match (kind, outcome) {
        (Combinator::AllSettled, Ok(value)) => cx.record(&FULFILLED, &[cx.intern("fulfilled").into(), value]).into(),
        (Combinator::AllSettled, Err(reason)) => cx.record(&REJECTED, &[cx.intern("rejected").into(), reason]).into(),
        (_, Ok(result) | Err(result)) => result,
    };
    combination.results.set(cx, index, result);
    combination.count_down(cx).map_or(Ok(Value::UNDEFINED), |outcome| combination.complete(cx, outcome))
}

impl Combination {
    fn complete(&self, cx: &Context, outcome: Result<Value, Value>) -> JsResult<Value> {
        Functions { promise: Value::UNDEFINED, resolve: self.resolve, reject: self.reject }.complete(cx, outcome)
    }

    /// The combined outcome, if nothing is left to wait for.
    fn count_down(&self, cx: &Context) -> Option<Result<Value, Value>> {
        self.remaining.set(self.remaining.get() - 1);
        if self.remaining.get() > 0 || self.kind == Combinator::Race {
            return None;
        }
        let results = self.results.with_items(|results| Array::from_slice(cx, results));
        if self.kind != Combinator::Any {
            return Some(Ok(results.into()));
        }
        let error = cx.new_error(BuiltinId::AggregateError, "All promises were rejected");
        error.add_property(cx, cx.key("errors"), results, Attributes::HIDDEN);
        Some(Err(error.into()))
    }
}
