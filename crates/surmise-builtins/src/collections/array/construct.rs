//! The constructor, `Array.of` and `Array.from`.

use surmise_vm::{Args, Array, BuiltinId, Context, JsResult, Key, Kind, Value, Watchpoint};

use super::output::Output;

pub fn construct(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let prototype = args.instance_prototype(cx, BuiltinId::Array)?;
    let length = match args.values {
        [only] => only.as_number(),
        _ => None,
    };
    if length.is_some_and(|length| f64::from(length as u32) != length) {
        return Err(cx.range_error("Invalid array length"));
    }
    if prototype == cx.prototype(BuiltinId::Array) {
        return match length {
            Some(length) => Array::with_length(cx, length as u32).map(Value::from),
            None => Ok(Array::from_slice(cx, args.values).into()),
        };
    }
    let array = Array::with_prototype(cx, prototype);
    match length {
        Some(length) => _ = array.set_length(cx, length as u32)?,
        None => array.splice(cx, 0, 0, args.values)?,
    }
    Ok(array.into())
}

pub fn of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let output = Output::of_class(cx, this, Some(args.len() as u64))?;
    (0..).zip(args.values).try_for_each(|(index, &value)| output.put(cx, index, value))?;
    output.finish_at(cx, args.len() as u64)
}

pub fn from(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let items = args.get(0);
    let mapper = args.get(1).defined().map(|mapper| mapper.to_callable(cx)).transpose()?;
    let add = |output: Output, index: u64, value| {
        let value = mapper.map_or(Ok(value), |mapper| mapper.call(cx, args.get(2), &[value, index.into()]))?;
        output.put(cx, index, value)
    };
    if items.is_nullish() {
        return Err(cx.type_error(format!("{} is not iterable", items.describe(cx))));
    }
    let Some(method) = items.get_method(cx, cx.symbols.iterator)? else {
        let source = items.to_object(cx)?;
        let length = source.length(cx)?;
        let output = Output::of_class(cx, this, Some(length))?;
        // `{ length }` has nothing to look up, for as long as the mapper leaves it and its prototypes alone.
        let (shape, is_plain) = (source.shape(cx), source.kind() == Kind::Object && length <= Key::MAX_INDEX.into());
        let bare = (is_plain && !shape.is_unique() && length > 8).then(|| shape.watch_inherited_elements(cx)).flatten();
        let (mut start, id, receiver) = (0, shape.id(), args.get(2));
        if let (Output::Fresh(array, _), Some(mapper), Some(bare)) = (output, mapper, bare) {
            while start < length && bare.holds() && source.shape_id() == id && source.has_no_elements() {
                let arguments = [Value::UNDEFINED, (start as u32).into()];
                array.push(cx, mapper.enter(cx, receiver, &arguments, Value::UNDEFINED)?)?;
                start += 1;
            }
        }
        for index in start..length {
            cx.poll()?;
            let is_absent = bare.is_some_and(Watchpoint::holds) && source.shape_id() == id && source.has_no_elements();
            add(output, index, if is_absent { Value::UNDEFINED } else { source.get_index(cx, index)? })?;
        }
        return output.finish_at(cx, length);
    };
    let output = Output::of_class(cx, this, None)?;
    if let (Output::Fresh(array, _), None) = (output, mapper) {
        array.append_iterated(cx, items, method.into())?;
        return Ok(array.into());
    }
    let mut length = 0;
    items.iterate_with(cx, method.into(), |value| {
        length += 1;
        add(output, length - 1, value)
    })?;
    output.finish_at(cx, length)
}
