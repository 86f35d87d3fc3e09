//! The helpers that turn one iterator into another.

use surmise_vm::{Args, Array, Context, IteratorRecord, JsResult, List, Object, Trace, Value};

use super::helper::Stage;
use super::{check_count, flattenable_object, open, open_with_callback};

#[derive(Clone, Copy, Trace)]
pub struct Adapter {
    source: IteratorRecord,
    operation: Operation,
    /// How often the callback has been called.
    calls: u64,
}

#[derive(Clone, Copy, Trace)]
enum Operation {
    Map(Object),
    Filter(Object),
    FlatMap {
        mapper: Object,
        inner: Option<IteratorRecord>,
    },
    Take(f64),
    Drop(f64),
    Chunks(u32),
    Windows {
        size: u32,
        allow_partial: bool,
        window: List,
    },
    /// The source has ended, and a last, short group has been yielded.
    Exhausted,
}

impl Adapter {
    fn call(&mut self, cx: &Context, callback: Object, value: Value) -> JsResult<Value> {
        self.calls += 1;
        self.source.close_on_error(cx, callback.call(cx, Value::UNDEFINED, &[value, (self.calls - 1).into()]))
    }

    pub fn next(&mut self, cx: &Context) -> JsResult<Option<Value>> {
        let source = self.source;
        match self.operation {
            Operation::Map(mapper) => source.step(cx)?.map(|value| self.call(cx, mapper, value)).transpose(),
            Operation::Filter(predicate) => {
                while let Some(value) = source.step(cx)? {
                    if self.call(cx, predicate, value)?.to_boolean() {
                        return Ok(Some(value));
                    }
                }
                Ok(None)
            }
            Operation::FlatMap { mapper, mut inner } => loop {
                if let Some(value) = source.close_on_error(cx, inner.map_or(Ok(None), |inner| inner.step(cx)))? {
                    self.operation = Operation::FlatMap { mapper, inner };
                    return Ok(Some(value));
                }
                let Some(value) = source.step(cx)? else { return Ok(None) };
                let mapped = self.call(cx, mapper, value)?;
                inner = Some(source.close_on_error(cx, flattenable_object(cx, mapped))?);
            },
            Operation::Take(0.0) => source.close(cx).map(|()| None),
            Operation::Take(left) => {
                self.operation = Operation::Take(left - 1.0);
                source.step(cx)
            }
            Operation::Drop(count) => {
                self.operation = Operation::Drop(0.0);
                for _ in 0..count as u64 {
                    if source.advance(cx, false)?.is_none() {
                        return Ok(None);
                    }
                }
                source.step(cx)
            }
            Operation::Chunks(size) => self.next_group(cx, List::new(cx), size, true),
            Operation::Windows { size, allow_partial, window } => {
                let is_first = window.pop_front().is_none();
                self.next_group(cx, window, size, allow_partial && is_first)
            }
            Operation::Exhausted => Ok(None),
        }
    }

    /// Fills `group` up to `size`, and gives it as an array.
    fn next_group(&mut self, cx: &Context, group: List, size: u32, allow_partial: bool) -> JsResult<Option<Value>> {
        while group.len() < size as usize {
            match self.source.step(cx)? {
                Some(value) => group.push(cx, value)?,
                None if group.is_empty() || !allow_partial => return Ok(None),
                None => {
                    self.operation = Operation::Exhausted;
                    break;
                }
            }
        }
        Ok(Some(Array::from_list(cx, group)?.into()))
    }

    pub fn close(self, cx: &Context) -> JsResult<()> {
        match self.operation {
            Operation::Exhausted => return Ok(()),
            Operation::FlatMap { inner: Some(inner), .. } => self.source.close_on_error(cx, inner.close(cx))?,
            _ => {}
        }
        self.source.close(cx)
    }
}

fn adapt(cx: &Context, source: IteratorRecord, operation: Operation) -> Value {
    Stage::Adapter(Adapter { source, operation, calls: 0 }).into_helper(cx)
}

pub fn map(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, mapper) = open_with_callback(cx, this, args)?;
    Ok(adapt(cx, source, Operation::Map(mapper)))
}

pub fn filter(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, predicate) = open_with_callback(cx, this, args)?;
    Ok(adapt(cx, source, Operation::Filter(predicate)))
}

pub fn flat_map(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, mapper) = open_with_callback(cx, this, args)?;
    Ok(adapt(cx, source, Operation::FlatMap { mapper, inner: None }))
}

fn open_with_limit(cx: &Context, this: Value, args: &Args) -> JsResult<(IteratorRecord, f64)> {
    open(cx, this, args, || check_count(cx, args.get(0).to_number(cx)?.trunc()))
}

pub fn take(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, limit) = open_with_limit(cx, this, args)?;
    Ok(adapt(cx, source, Operation::Take(limit)))
}

pub fn drop(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, limit) = open_with_limit(cx, this, args)?;
    Ok(adapt(cx, source, Operation::Drop(limit)))
}

fn group_size(cx: &Context, value: Value) -> JsResult<u32> {
    match value.as_number().filter(|size| size.fract() == 0.0) {
        Some(size) if (1.0..=u32::MAX.into()).contains(&size) => Ok(size as u32),
        Some(_) => Err(cx.range_error(format!("The size {} is out of range", value.describe(cx)))),
        None => Err(cx.type_error(format!("The size {} is not an integer", value.describe(cx)))),
    }
}

pub fn chunks(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, size) = open(cx, this, args, || group_size(cx, args.get(0)))?;
    Ok(adapt(cx, source, Operation::Chunks(size)))
}

pub fn windows(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (source, operation) = open(cx, this, args, || {
        let size = group_size(cx, args.get(0))?;
        let allow_partial = super::choice(cx, args.get(1), &["only-full", "allow-partial"])? == 1;
        Ok(Operation::Windows { size, allow_partial, window: List::new(cx) })
    })?;
    Ok(adapt(cx, source, operation))
}
