//! `Iterator.zip` and `Iterator.zipKeyed`.

use surmise_vm::{Args, Array, Context, IteratorRecord, JsResult, Key, List, Object, Property, Trace, Value};

use super::helper::Stage;
use super::{choice, flattenable_object};

/// What happens when the sources end at different times.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Shortest,
    Longest,
    Strict,
}

#[derive(Clone, Copy, Trace)]
pub struct Zip {
    /// The hole stands for one that has ended or failed.
    iterators: List,
    next_methods: List,
    padding: List,
    /// The keys of the objects that `zipKeyed` yields.
    keys: Option<List<Key>>,
    mode: Mode,
}

impl Zip {
    /// A zip with no sources yet, and the object that its padding comes from.
    fn new(cx: &Context, options: Value) -> JsResult<(Zip, Option<Object>)> {
        let options = options.defined().map(|options| options.require_object(cx, "The options")).transpose()?;
        let option = |name| options.map_or(Ok(Value::UNDEFINED), |options| options.get(cx, cx.key(name)));
        let mode = [Mode::Shortest, Mode::Longest, Mode::Strict]
            [choice(cx, option("mode")?, &["shortest", "longest", "strict"])?];
        let padding = if mode == Mode::Longest { option("padding")?.defined() } else { None };
        let padding = padding.map(|padding| padding.require_object(cx, "The padding")).transpose()?;
        Ok((
            Zip { iterators: List::new(cx), next_methods: List::new(cx), padding: List::new(cx), keys: None, mode },
            padding,
        ))
    }

    fn add(self, cx: &Context, iterable: Value) -> JsResult<()> {
        let record = flattenable_object(cx, iterable)?;
        self.next_methods.reserve(cx, 1)?;
        self.iterators.push(cx, record.iterator.into())?;
        self.next_methods.push(cx, record.next)
    }

    fn source(self, index: usize) -> Option<IteratorRecord> {
        Some(IteratorRecord { iterator: self.iterators.at(index).as_object()?, next: self.next_methods.at(index) })
    }

    /// IteratorCloseAll: the last source closes first, and the first exception wins.
    pub fn close(self, cx: &Context, outcome: JsResult<()>) -> JsResult<()> {
        let open = (0..self.iterators.len()).rev().filter_map(|index| self.source(index));
        let mut outcome = outcome;
        for source in open {
            outcome = source.close_on_error(cx, outcome).and_then(|()| source.close(cx));
        }
        outcome
    }

    fn close_on_error(self, cx: &Context, outcome: JsResult<()>) -> JsResult<()> {
        if outcome.is_ok() { outcome } else { self.close(cx, outcome) }
    }

    fn advance(self, cx: &Context, index: usize, read_value: bool) -> JsResult<Option<Value>> {
        let result = self.source(index).map_or(Ok(None), |source| source.advance(cx, read_value));
        if !matches!(result, Ok(Some(_))) {
            self.iterators.set(cx, index, Value::HOLE);
        }
        self.close_on_error(cx, result.map(drop))?;
        result
    }

    pub fn next(self, cx: &Context) -> JsResult<Option<Value>> {
        let count = self.iterators.len();
        let (values, mut any_open) = (List::with_capacity(cx, count)?, false);
        for index in 0..count {
            let value = self.advance(cx, index, true)?;
            any_open |= value.is_some();
            match (value, self.mode) {
                (Some(value), _) => values.push(cx, value)?,
                (None, Mode::Longest) => values.push(cx, self.padding.get(index).unwrap_or(Value::UNDEFINED))?,
                (None, Mode::Shortest) => return self.close(cx, Ok(())).map(|()| None),
                (None, Mode::Strict) => return self.require_all_ended(cx, index).map(|()| None),
            }
        }
        if !any_open {
            return Ok(None);
        }
        let Some(keys) = self.keys else { return Ok(Some(Array::from_list(cx, values)?.into())) };
        let object = Object::with_prototype(cx, None);
        (0..count).try_for_each(|index| object.create_data_property(cx, keys.at(index), values.at(index)))?;
        Ok(Some(object.into()))
    }

    fn require_all_ended(self, cx: &Context, first_ended: usize) -> JsResult<()> {
        for index in 1..self.iterators.len() {
            if first_ended > 0 || self.advance(cx, index, false)?.is_some() {
                return self.close(cx, Err(cx.type_error("The zipped iterators have different lengths")));
            }
        }
        Ok(())
    }

    fn read_padding(self, cx: &Context, padding: Object) -> JsResult<()> {
        if let Some(keys) = self.keys {
            return keys.iter().try_for_each(|key| self.padding.push(cx, padding.get(cx, key)?));
        }
        let record = IteratorRecord::new(cx, padding.into())?;
        while self.padding.len() < self.iterators.len() {
            let Some(value) = record.step(cx)? else { return Ok(()) };
            self.padding.push(cx, value)?;
        }
        record.close(cx)
    }

    fn finish(self, cx: &Context, padding: Option<Object>) -> JsResult<Value> {
        self.close_on_error(cx, padding.map_or(Ok(()), |padding| self.read_padding(cx, padding)))?;
        Ok(Stage::Zip(self).into_helper(cx))
    }
}

pub fn zip(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let iterables = args.get(0).require_object(cx, "The iterables")?;
    let (zip, padding) = Zip::new(cx, args.get(1))?;
    let input = IteratorRecord::new(cx, iterables.into())?;
    loop {
        let item = input.step(cx);
        zip.close_on_error(cx, item.map(drop))?;
        let Some(item) = item? else { return zip.finish(cx, padding) };
        input.close_on_error(cx, zip.close_on_error(cx, zip.add(cx, item)))?;
    }
}

pub fn zip_keyed(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let iterables = args.get(0).require_object(cx, "The iterables")?;
    let ((zip, padding), keys) = (Zip::new(cx, args.get(1))?, List::new(cx));
    let add = |key: Key| {
        if iterables.get_own(cx, key)?.is_some_and(Property::is_enumerable)
            && let Some(iterable) = iterables.get(cx, key)?.defined()
        {
            keys.push(cx, key)?;
            zip.add(cx, iterable)?;
        }
        Ok(())
    };
    zip.close_on_error(cx, iterables.own_keys(cx)?.iter().try_for_each(add))?;
    Zip { keys: Some(keys), ..zip }.finish(cx, padding)
}
