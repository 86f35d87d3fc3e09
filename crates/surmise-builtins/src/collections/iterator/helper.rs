//! The lazy iterators that helpers return. The specification writes each as a generator; here each is a
//! [`Stage`], and this module gives them all a generator's life cycle.

use std::cell::Cell;

use surmise_vm::member::{iterator_next, method, to_string_tag};
use surmise_vm::{Args, Builtin, BuiltinId, Context, GcCell, Instance, JsResult, NativeData, Trace, Value};

use super::adapters::Adapter;
use super::concat::Concat;
use super::zip::Zip;

pub static ITERATOR_HELPER: Builtin = Builtin {
    parent: BuiltinId::Iterator,
    ..Builtin::object(
        BuiltinId::IteratorHelper,
        Helper::NAME,
        &[iterator_next(step, None), method("return", 0, close), to_string_tag(Helper::NAME)],
    )
};

#[derive(Clone, Copy, Trace)]
pub enum Stage {
    Adapter(Adapter),
    Concat(Concat),
    Zip(Zip),
}

impl Stage {
    pub fn into_helper(self, cx: &Context) -> Value {
        let helper =
            Helper { stage: GcCell::new(Some(self)), has_started: Cell::new(false), is_running: Cell::new(false) };
        Instance::new(cx, cx.prototype(BuiltinId::IteratorHelper), helper).into()
    }
}

#[derive(Trace)]
struct Helper {
    /// `None` while it runs, and once it is done.
    stage: GcCell<Option<Stage>>,
    has_started: Cell<bool>,
    is_running: Cell<bool>,
}

impl NativeData for Helper {
    const NAME: &'static str = "Iterator Helper";
}

fn take_stage(cx: &Context, helper: Instance<Helper>) -> JsResult<Option<Stage>> {
    if helper.is_running.get() {
        return Err(cx.type_error("Generator is already running"));
    }
    let stage = helper.stage.get();
    helper.stage.set(cx, helper, None);
    Ok(stage)
}

fn step(cx: &Context, this: Value) -> JsResult<Option<Value>> {
    let helper = this.receiver::<Helper>(cx, "Iterator Helper.prototype.next")?;
    let Some(mut stage) = take_stage(cx, helper)? else { return Ok(None) };
    helper.has_started.set(true);
    helper.is_running.set(true);
    let result = match &mut stage {
        Stage::Adapter(adapter) => adapter.next(cx),
        Stage::Concat(concat) => concat.next(cx),
        Stage::Zip(zip) => zip.next(cx),
    };
    helper.is_running.set(false);
    if let Ok(Some(_)) = result {
        helper.stage.set(cx, helper, Some(stage));
    }
    result
}

fn close(cx: &Context, this: Value, _: &Args) -> JsResult<Value> {
    let helper = this.receiver::<Helper>(cx, "Iterator Helper.prototype.return")?;
    let stage = take_stage(cx, helper)?;
    // A generator that never started is done at once; any other runs while it closes its sources.
    helper.is_running.set(helper.has_started.get());
    let result = stage.map_or(Ok(()), |stage| match stage {
        Stage::Adapter(adapter) => adapter.close(cx),
        Stage::Concat(concat) => concat.close(cx),
        Stage::Zip(zip) => zip.close(cx, Ok(())),
    });
    helper.is_running.set(false);
    result.map(|()| cx.iterator_result(Value::UNDEFINED, true))
}
