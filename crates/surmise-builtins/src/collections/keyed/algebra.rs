//! The methods that combine or compare a set with any set-like object. Most walk the smaller of the two.

use surmise_vm::{Args, Context, IteratorRecord, JsResult, Object, Value};

use super::{Cursor, Set, receiver};

/// A Set Record.
struct SetLike {
    object: Value,
    size: f64,
    has: Object,
    keys: Object,
}

impl SetLike {
    fn new(cx: &Context, value: Value) -> JsResult<SetLike> {
        let object = value.require_object(cx, "The other set")?;
        let size = object.get(cx, cx.key("size"))?.to_number(cx)?.trunc();
        if size.is_nan() {
            return Err(cx.type_error("The .size property must be a number"));
        }
        if size < 0.0 {
            return Err(cx.range_error("The .size property must not be negative"));
        }
        let method = |name| object.get(cx, cx.key(name))?.to_callable(cx);
        Ok(SetLike { object: value, size, has: method("has")?, keys: method("keys")? })
    }

    fn is_smaller_than(&self, set: Set) -> bool {
        self.size < set.size() as f64
    }

    fn has(&self, cx: &Context, key: Value) -> JsResult<bool> {
        Ok(self.has.call(cx, self.object, &[key])?.to_boolean())
    }

    fn keys(&self, cx: &Context) -> JsResult<IteratorRecord> {
        IteratorRecord::from_method(cx, self.object, self.keys.into())
    }

    /// Whether `test` holds for every key. The iterator is closed at the first that fails.
    fn all(&self, cx: &Context, test: impl Fn(Value) -> bool) -> JsResult<bool> {
        let keys = self.keys(cx)?;
        while let Some(key) = keys.step(cx)? {
            if !test(key) {
                return keys.close(cx).map(|()| false);
            }
        }
        Ok(true)
    }
}

fn operands(cx: &Context, this: Value, args: &Args, method: &str) -> JsResult<(Set, SetLike)> {
    Ok((receiver(cx, this, method)?, SetLike::new(cx, args.get(0))?))
}

fn copy(cx: &Context, set: Set) -> JsResult<Set> {
    let copy = Set::new(cx);
    copy.copy_from(cx, set)?;
    Ok(copy)
}

/// Whether `test`, which may change the set, holds for every key.
fn all(cx: &Context, set: Set, test: impl Fn(Value) -> JsResult<bool>) -> JsResult<bool> {
    let mut cursor = Cursor::default();
    while let Some((key, _)) = set.advance(&mut cursor) {
        cx.poll()?;
        if !test(key)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn union(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (set, other) = operands(cx, this, args, "union")?;
    let (keys, result) = (other.keys(cx)?, copy(cx, set)?);
    while let Some(key) = keys.step(cx)? {
        result.add(cx, key)?;
    }
    Ok(result.into())
}

pub fn intersection(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (set, other) = operands(cx, this, args, "intersection")?;
    let result = Set::new(cx);
    if other.is_smaller_than(set) {
        let keys = other.keys(cx)?;
        while let Some(key) = keys.step(cx)? {
            if set.has(cx, key) {
                result.add(cx, key)?;
            }
        }
    } else {
        all(cx, set, |key| if other.has(cx, key)? { result.add(cx, key).map(|()| true) } else { Ok(true) })?;
    }
    Ok(result.into())
}

pub fn difference(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (set, other) = operands(cx, this, args, "difference")?;
    let result = copy(cx, set)?;
    if other.is_smaller_than(set) {
        let keys = other.keys(cx)?;
        while let Some(key) = keys.step(cx)? {
            result.delete(cx, key);
        }
    } else {
        all(cx, result, |key| Ok(!other.has(cx, key)? || result.delete(cx, key)))?;
    }
    Ok(result.into())
}

pub fn symmetric_difference(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (set, other) = operands(cx, this, args, "symmetricDifference")?;
    let (keys, result) = (other.keys(cx)?, copy(cx, set)?);
    while let Some(key) = keys.step(cx)? {
        if set.has(cx, key) {
            result.delete(cx, key);
        } else {
            result.add(cx, key)?;
        }
    }
    Ok(result.into())
}

pub fn is_subset_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (set, other) = operands(cx, this, args, "isSubsetOf")?;
    Ok((!other.is_smaller_than(set) && all(cx, set, |key| other.has(cx, key))?).into())
}

pub fn is_superset_of(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (set, other) = operands(cx, this, args, "isSupersetOf")?;
    Ok((other.size <= set.size() as f64 && other.all(cx, |key| set.has(cx, key))?).into())
}

pub fn is_disjoint_from(cx: &Context, this: Value, args: &Args) -> JsResult<Value> {
    let (set, other) = operands(cx, this, args, "isDisjointFrom")?;
    if other.is_smaller_than(set) {
        other.all(cx, |key| !set.has(cx, key)).map(Value::from)
    } else {
        all(cx, set, |key| Ok(!other.has(cx, key)?)).map(Value::from)
    }
}
