//! The iteration protocol, with its fast paths for arrays and built-in iterators.

use crate::{
    Array, BuiltinId, Context, Intrinsic, JsResult, List, NativeFunction, Object, Throw, Trace, Value, Watchpoint,
};

#[derive(Clone, Copy, Trace)]
pub struct IteratorRecord {
    pub iterator: Object,
    pub next: Value,
}

impl IteratorRecord {
    /// GetIterator.
    pub fn new(cx: &Context, iterable: Value) -> JsResult<IteratorRecord> {
        IteratorRecord::from_method(cx, iterable, iterable.iterator_method(cx)?)
    }

    pub fn from_method(cx: &Context, iterable: Value, method: Value) -> JsResult<IteratorRecord> {
        let iterator = method.call(cx, iterable, &[])?.as_object();
        IteratorRecord::direct(
            cx,
            iterator.ok_or_else(|| cx.type_error("Result of the Symbol.iterator method is not an object"))?,
        )
    }

    /// GetIteratorDirect.
    pub fn direct(cx: &Context, iterator: Object) -> JsResult<IteratorRecord> {
        Ok(IteratorRecord { iterator, next: iterator.get(cx, cx.names.next)? })
    }

    /// IteratorStepValue.
    #[inline]
    pub fn step(self, cx: &Context) -> JsResult<Option<Value>> {
        self.advance(cx, true)
    }

    /// Without `read_value`, the result's `value` is not read, and what comes back in its place means nothing.
    #[inline]
    pub fn advance(self, cx: &Context, read_value: bool) -> JsResult<Option<Value>> {
        if let Some(native) = self.next.downcast::<NativeFunction>().filter(|_| read_value)
            && let Some(step) = native.method.fast_path.step()
        {
            cx.check_stack()?;
            return cx.in_realm(native.realm, || step(cx, self.iterator.into()));
        }
        self.call_next(cx, read_value)
    }

    #[inline(never)]
    fn call_next(self, cx: &Context, read_value: bool) -> JsResult<Option<Value>> {
        let result = self.next.call(cx, self.iterator.into(), &[])?;
        if !result.is_object() {
            return Err(not_a_result(cx, result));
        }
        match result.get(cx, cx.names.done)?.to_boolean() {
            true => Ok(None),
            false if read_value => result.get(cx, cx.names.value).map(Some),
            false => Ok(Some(Value::UNDEFINED)),
        }
    }

    /// Calls `visit` with each value that is left, and closes the iterator if that throws.
    #[inline]
    fn for_each(self, cx: &Context, mut visit: impl FnMut(Value) -> JsResult<()>) -> JsResult<()> {
        while let Some(value) = self.step(cx)? {
            self.close_on_error(cx, visit(value))?;
        }
        Ok(())
    }

    /// IteratorClose after a normal completion.
    pub fn close(self, cx: &Context) -> JsResult<()> {
        let Some(method) = self.iterator.value().get_method(cx, cx.names.return_)? else { return Ok(()) };
        let result = method.call(cx, self.iterator.into(), &[])?;
        if result.is_object() { Ok(()) } else { Err(not_a_result(cx, result)) }
    }

    /// IfAbruptCloseIterator: the first exception wins.
    #[inline]
    pub fn close_on_error<T>(self, cx: &Context, result: JsResult<T>) -> JsResult<T> {
        result.or_else(|thrown| {
            let exception = cx.take_exception(thrown)?;
            _ = cx.catch(self.close(cx))?;
            Err(cx.throw(exception))
        })
    }
}

pub(crate) fn not_a_result(cx: &Context, result: Value) -> Throw {
    cx.type_error(format!("Iterator result {} is not an object", result.describe(cx)))
}

impl Context {
    /// Watchpoints that hold while array iterators have their original `next` and no `return`.
    pub fn watch_array_iteration(&self) -> Option<[Watchpoint; 2]> {
        let realm = self.realm();
        if let Some(known) = realm.array_iteration.get().filter(|known| known.iter().all(|watch| watch.holds())) {
            return Some(known);
        }
        let prototype = realm.prototype(self, BuiltinId::ArrayIterator);
        prototype
            .ordinary_get_own(self, self.names.next)
            .filter(|next| next.value.is_builtin(self, Intrinsic::ArrayIteratorNext))?;
        let next = prototype.shape(self).watch_constant(self, self.names.next)?;
        realm
            .array_iteration
            .set(self, Some([next, crate::cache::watch_absence(self, prototype, self.names.return_)?]));
        realm.array_iteration.get()
    }
}

impl Value {
    fn iterator_method(self, cx: &Context) -> JsResult<Value> {
        let method = if self.is_nullish() { self } else { self.get(cx, cx.symbols.iterator)? };
        if method.is_callable() {
            Ok(method)
        } else {
            Err(cx.type_error(format!("{} is not iterable", self.describe(cx))))
        }
    }

    /// The array, if iterating over it with `method` is the same as reading it by index.
    #[inline]
    pub fn as_iterated_array(self, cx: &Context, method: Value) -> Option<Array> {
        self.cast().filter(|_| method.is_builtin(cx, Intrinsic::ArrayValues) && cx.watch_array_iteration().is_some())
    }

    /// Calls `visit` with each value, and closes the iterator if that throws.
    pub fn iterate(self, cx: &Context, visit: impl FnMut(Value) -> JsResult<()>) -> JsResult<()> {
        self.iterate_with(cx, self.iterator_method(cx)?, visit)
    }

    /// [`Value::iterate`], with the iterator method already looked up.
    pub fn iterate_with(
        self,
        cx: &Context,
        method: Value,
        mut visit: impl FnMut(Value) -> JsResult<()>,
    ) -> JsResult<()> {
        let Some(array) = self.as_iterated_array(cx, method) else {
            return IteratorRecord::from_method(cx, self, method)?.for_each(cx, visit);
        };
        let mut index = 0;
        while index < array.len() {
            cx.poll()?;
            let value = array.get_index(cx, index.into())?;
            index += 1;
            if let Err(thrown) = visit(value) {
                return array
                    .iterator_at(cx, index)
                    .map_or(Err(thrown), |record| record.close_on_error(cx, Err(thrown)));
            }
        }
        Ok(())
    }

    /// Shows `run` the values that this yields, as the arguments of a call.
    pub(crate) fn with_iterated(self, cx: &Context, run: impl FnOnce(&[Value]) -> JsResult<Value>) -> JsResult<Value> {
        let (method, mut few) = (self.iterator_method(cx)?, [Value::UNDEFINED; 8]);
        if let Some(array) = self.as_iterated_array(cx, method)
            && let Some(few) = few.get_mut(..array.len() as usize)
            && (0..).zip(&mut *few).all(|(index, slot)| array.dense_element(index).map(|value| *slot = value).is_some())
        {
            return run(few);
        }
        let packed = self.as_iterated_array(cx, method).filter(|array| !array.elements_kind().is_holey());
        // SAFETY: the values are copied before any script runs.
        if let Some(values) = packed.as_ref().and_then(|array| unsafe { array.values() }) {
            cx.check_argument_count(values.len() as u64)?;
            return List::from_slice(cx, values)?.with_items(run);
        }
        let list = List::new(cx);
        self.iterate_with(cx, method, |value| {
            list.push(cx, value)?;
            cx.check_argument_count(list.len() as u64)
        })?;
        list.with_items(run)
    }

    /// IteratorToList of GetIterator.
    pub fn iterate_to_list(self, cx: &Context) -> JsResult<List> {
        let list = List::new(cx);
        self.iterate(cx, |value| list.push(cx, value))?;
        Ok(list)
    }
}

impl Array {
    /// The iterator that a loop by index stands for, if closing it could do anything.
    pub(crate) fn iterator_at(self, cx: &Context, index: u32) -> Option<IteratorRecord> {
        let iterator = cx.watch_array_iteration().is_none().then(|| (cx.library.array_iterator)(cx, *self, index))?;
        Some(IteratorRecord { iterator: iterator.as_object()?, next: Value::UNDEFINED })
    }

    /// [`Array::append_spread`], for a caller that knows a plain array to iterate by its elements.
    #[inline]
    pub fn append_plain_spread(self, cx: &Context, iterable: Value) -> JsResult<()> {
        let is_packed = |array: &Array| array.is_plain(cx) && !array.elements_kind().is_holey();
        match iterable.cast().filter(is_packed).filter(|_| self.elements_kind().is_dense()) {
            Some(source) => self.extend_from(cx, source, 0..source.len()),
            None => self.append_spread(cx, iterable),
        }
    }

    /// Appends the values of `iterable` to an array that no script has seen.
    pub fn append_spread(self, cx: &Context, iterable: Value) -> JsResult<()> {
        cx.observer().inspect(|observer| observer.spreading(cx, iterable));
        self.append_iterated(cx, iterable, iterable.iterator_method(cx)?)
    }

    /// The same, with the iterator method already looked up.
    pub fn append_iterated(self, cx: &Context, iterable: Value, method: Value) -> JsResult<()> {
        let is_packed = |array: &Array| array.elements_kind().is_dense() && !array.elements_kind().is_holey();
        match iterable.as_iterated_array(cx, method) {
            Some(source) if is_packed(&source) && self.elements_kind().is_dense() => {
                self.extend_from(cx, source, 0..source.len())
            }
            Some(source) if source.is_fast(cx) => (0..source.len()).try_for_each(|index| {
                cx.poll()?;
                self.push(cx, source.dense_element(index).unwrap_or(Value::UNDEFINED))
            }),
            Some(_) => iterable.iterate_with(cx, method, |value| self.push(cx, value)),
            None => {
                let record = IteratorRecord::from_method(cx, iterable, method)?;
                match (cx.library.drain_collection)(cx, record, self)? {
                    true => Ok(()),
                    false => record.for_each(cx, |value| self.push(cx, value)),
                }
            }
        }
    }
}
