//! `Iterator.concat`.

use surmise_vm::{Args, Context, IteratorRecord, JsResult, List, Trace, Value};

use super::helper::Stage;

#[derive(Clone, Copy, Trace)]
pub struct Concat {
    /// Each iterable that is yet to be opened, followed by its iterator method.
    waiting: List,
    current: Option<IteratorRecord>,
}

impl Concat {
    pub fn next(&mut self, cx: &Context) -> JsResult<Option<Value>> {
        loop {
            if let Some(value) = self.current.map_or(Ok(None), |current| current.step(cx))? {
                return Ok(Some(value));
            }
            let Some((iterable, method)) = self.waiting.pop_front().zip(self.waiting.pop_front()) else {
                return Ok(None);
            };
            self.current = Some(IteratorRecord::from_method(cx, iterable, method)?);
        }
    }

    pub fn close(self, cx: &Context) -> JsResult<()> {
        self.current.map_or(Ok(()), |current| current.close(cx))
    }
}

pub fn concat(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let waiting = List::with_capacity(cx, 2 * args.len())?;
    for &item in args.values {
        item.require_object(cx, "An iterable")?;
        let method = item.get_method(cx, cx.symbols.iterator)?;
        let method = method.ok_or_else(|| cx.type_error(format!("{} is not iterable", item.describe(cx))))?;
        waiting.extend(cx, &[item, method.into()])?;
    }
    Ok(Stage::Concat(Concat { waiting, current: None }).into_helper(cx))
}
