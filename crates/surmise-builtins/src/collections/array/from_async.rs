//! `Array.fromAsync`: <https://tc39.es/ecma262/#sec-array.fromasync>
//!
//! The specification writes it as an async function. Here each `await` names the [`Awaited`] step that resumes it.

use std::cell::Cell;

use surmise_vm::{Args, Boxed, Context, IteratorRecord, JsResult, Object, Trace, Value};

use super::output::Output;
use crate::control::promise::{Handlers, await_value};
use crate::control::{Promise, async_from_sync_iterator};

#[derive(Clone, Copy, Trace)]
enum Source {
    Iterator(IteratorRecord),
    ArrayLike(Object, u64),
}

#[derive(Clone, Copy)]
enum Awaited {
    /// An iterator's result, or an array-like object's element.
    Next,
    Mapped,
    /// The iterator's `return`, after an exception.
    Closed,
}

#[derive(Trace)]
struct Collector {
    promise: Promise,
    source: Source,
    output: Output,
    mapper: Option<Object>,
    this: Value,
    index: Cell<u64>,
    awaited: Cell<Awaited>,
}

pub fn from_async(cx: &Context, class: Value, args: &Args) -> JsResult<Value> {
    let promise = Promise::new(cx);
    reject_on_error(cx, promise, start(cx, promise, class, args))?;
    Ok(promise.into())
}

fn reject_on_error(cx: &Context, promise: Promise, result: JsResult<()>) -> JsResult<()> {
    cx.catch(result)?.unwrap_or_else(|reason| promise.reject(cx, reason));
    Ok(())
}

fn start(cx: &Context, promise: Promise, class: Value, args: &Args) -> JsResult<()> {
    let mapper = args.get(1).defined().map(|mapper| mapper.to_callable(cx)).transpose()?;
    let source = open(cx, args.get(0))?;
    let length = if let Source::ArrayLike(_, length) = source { Some(length) } else { None };
    let output = Output::of_class(cx, class, length)?;
    let (index, awaited) = (Cell::new(0), Cell::new(Awaited::Next));
    request(cx, Boxed::new(cx, Collector { promise, source, output, mapper, this: args.get(2), index, awaited }))
}

fn open(cx: &Context, items: Value) -> JsResult<Source> {
    if let Some(method) = items.get_method(cx, cx.symbols.async_iterator)? {
        return IteratorRecord::from_method(cx, items, method.into()).map(Source::Iterator);
    }
    if let Some(method) = items.get_method(cx, cx.symbols.iterator)? {
        let record = IteratorRecord::from_method(cx, items, method.into())?;
        let wrapper = async_from_sync_iterator(cx, record.iterator.into(), record.next);
        return IteratorRecord::direct(cx, wrapper.to_object(cx)?).map(Source::Iterator);
    }
    let object = items.to_object(cx)?;
    Ok(Source::ArrayLike(object, object.length(cx)?))
}

/// `exception` is the one that the iterator is being closed for, if any.
fn wait(cx: &Context, collector: Boxed<Collector>, awaited: Awaited, value: Value, exception: Value) -> JsResult<()> {
    static RESUME: Handlers = Handlers {
        fulfilled: |cx, [value, collector, exception]| resume(cx, collector, Ok(value), exception),
        rejected: |cx, [reason, collector, exception]| resume(cx, collector, Err(reason), exception),
    };
    collector.awaited.set(awaited);
    await_value(cx, value, &RESUME, [collector.into(), exception])
}

fn resume(cx: &Context, collector: Value, outcome: Result<Value, Value>, exception: Value) -> JsResult<()> {
    let Some(collector) = Boxed::<Collector>::from_value(collector) else { return Ok(()) };
    let result = match (collector.awaited.get(), outcome) {
        (Awaited::Next, Ok(next)) => receive(cx, collector, next),
        (Awaited::Next, Err(reason)) => Err(cx.throw(reason)),
        (Awaited::Mapped, Ok(value)) => store(cx, collector, value),
        (Awaited::Mapped, Err(reason)) => close(cx, collector, reason),
        (Awaited::Closed, _) => Err(cx.throw(exception)),
    };
    reject_on_error(cx, collector.promise, result)
}

fn request(cx: &Context, collector: Boxed<Collector>) -> JsResult<()> {
    let next = match collector.source {
        Source::Iterator(record) => record.next.call(cx, record.iterator.into(), &[])?,
        Source::ArrayLike(_, length) if collector.index.get() == length => return finish(cx, collector),
        Source::ArrayLike(object, _) => object.get_index(cx, collector.index.get())?,
    };
    wait(cx, collector, Awaited::Next, next, Value::UNDEFINED)
}

fn receive(cx: &Context, collector: Boxed<Collector>, mut value: Value) -> JsResult<()> {
    if let Source::Iterator(_) = collector.source {
        let result = value.require_object(cx, "An iterator result")?;
        if result.get(cx, cx.names.done)?.to_boolean() {
            return finish(cx, collector);
        }
        value = result.get(cx, cx.names.value)?;
    }
    let Some(mapper) = collector.mapper else { return store(cx, collector, value) };
    let mapped = mapper.call(cx, collector.this, &[value, collector.index.get().into()]);
    let waiting = mapped.and_then(|mapped| wait(cx, collector, Awaited::Mapped, mapped, Value::UNDEFINED));
    cx.catch(waiting)?.or_else(|exception| close(cx, collector, exception))
}

fn store(cx: &Context, collector: Boxed<Collector>, value: Value) -> JsResult<()> {
    let index = collector.index.replace(collector.index.get() + 1);
    match cx.catch(collector.output.put(cx, index, value))? {
        Ok(()) => request(cx, collector),
        Err(exception) => close(cx, collector, exception),
    }
}

fn finish(cx: &Context, collector: Boxed<Collector>) -> JsResult<()> {
    collector.promise.resolve(cx, collector.output.finish_at(cx, collector.index.get())?)
}

/// AsyncIteratorClose after an exception, which wins over any other.
fn close(cx: &Context, collector: Boxed<Collector>, exception: Value) -> JsResult<()> {
    if let Source::Iterator(IteratorRecord { iterator, .. }) = collector.source
        && let Ok(Some(method)) = cx.catch(iterator.value().get_method(cx, cx.names.return_))?
        && let Ok(result) = cx.catch(method.call(cx, iterator.into(), &[]))?
        && cx.catch(wait(cx, collector, Awaited::Closed, result, exception))?.is_ok()
    {
        return Ok(());
    }
    Err(cx.throw(exception))
}
