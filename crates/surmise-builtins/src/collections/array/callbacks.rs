//! The methods that call a function for each element.

use surmise_vm::{Args, Context, ElementsKind, JsResult, Object, Value};

use super::access::{Walk, array_like};
use super::output::{Output, Room};

/// The receiver and arguments that these methods share.
struct Visit {
    object: Object,
    length: u64,
    callback: Object,
    this: Value,
}

impl Visit {
    fn new(cx: &Context, this: Value, args: &Args, name: &str) -> JsResult<Visit> {
        let (object, length) = array_like(cx, this, name)?;
        Ok(Visit { object, length, callback: args.get(0).to_callable(cx)?, this: args.get(1) })
    }

    fn walk(&self) -> Walk {
        Walk::new(self.object, 0..self.length)
    }

    #[inline]
    fn call(&self, cx: &Context, index: u64, value: Value) -> JsResult<Value> {
        self.callback.call(cx, self.this, &[value, index.into(), self.object.into()])
    }

    /// Whether the callback gives `wanted` for some present element.
    fn reaches(&self, cx: &Context, wanted: bool) -> JsResult<bool> {
        let mut walk = self.walk();
        while let Some((index, value)) = walk.forward(cx)? {
            if self.call(cx, index, value)?.to_boolean() == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The index and value of the first match, or -1 and undefined. Holes count as undefined.
    fn find(&self, cx: &Context, backward: bool) -> JsResult<(Value, Value)> {
        for step in 0..self.length {
            cx.poll()?;
            let index = if backward { self.length - 1 - step } else { step };
            let value = self.object.get_index(cx, index)?;
            if self.call(cx, index, value)?.to_boolean() {
                return Ok((index.into(), value));
            }
        }
        Ok((Value::int(-1), Value::UNDEFINED))
    }

    fn fold(&self, cx: &Context, mut total: Option<Value>, backward: bool) -> JsResult<Value> {
        let mut walk = self.walk();
        while let Some((index, value)) = if backward { walk.backward(cx)? } else { walk.forward(cx)? } {
            let combine =
                |total| self.callback.call(cx, Value::UNDEFINED, &[total, value, index.into(), self.object.into()]);
            total = Some(total.map_or(Ok(value), combine)?);
        }
        total.ok_or_else(|| cx.type_error("Reduce of empty array with no initial value"))
    }
}

pub fn for_each(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let visit = Visit::new(cx, this, args, "forEach")?;
    let mut walk = visit.walk();
    while let Some((index, value)) = walk.forward(cx)? {
        visit.call(cx, index, value)?;
    }
    Ok(Value::UNDEFINED)
}

pub fn map(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let visit = Visit::new(cx, this, args, "map")?;
    let Room(_, capacity) = Room::like(visit.object, visit.length);
    let output = Output::of_species(cx, visit.object, visit.length, Room(ElementsKind::PackedInt, capacity))?;
    let mut walk = visit.walk();
    while let Some((index, value)) = walk.forward(cx)? {
        output.put(cx, index, visit.call(cx, index, value)?)?;
    }
    output.finish(cx)
}

pub fn filter(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let visit = Visit::new(cx, this, args, "filter")?;
    let output = Output::of_species(cx, visit.object, 0, Room::NONE)?;
    let (mut walk, mut kept) = (visit.walk(), 0);
    while let Some((index, value)) = walk.forward(cx)? {
        if visit.call(cx, index, value)?.to_boolean() {
            output.put(cx, kept, value)?;
            kept += 1;
        }
    }
    output.finish(cx)
}

pub fn some(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(Visit::new(cx, this, args, "some")?.reaches(cx, true)?.into())
}

pub fn every(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok((!Visit::new(cx, this, args, "every")?.reaches(cx, false)?).into())
}

pub fn find(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(Visit::new(cx, this, args, "find")?.find(cx, false)?.1)
}

pub fn find_index(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(Visit::new(cx, this, args, "findIndex")?.find(cx, false)?.0)
}

pub fn find_last(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(Visit::new(cx, this, args, "findLast")?.find(cx, true)?.1)
}

pub fn find_last_index(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Ok(Visit::new(cx, this, args, "findLastIndex")?.find(cx, true)?.0)
}

pub fn reduce(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Visit::new(cx, this, args, "reduce")?.fold(cx, args.values.get(1).copied(), false)
}

pub fn reduce_right(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    Visit::new(cx, this, args, "reduceRight")?.fold(cx, args.values.get(1).copied(), true)
}
