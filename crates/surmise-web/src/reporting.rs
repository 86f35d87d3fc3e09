//! Errors and rejections that nothing has caught. Listeners on the global object get them first, and then the host.

use std::cell::Cell;

use surmise_builtins::control::promise::{Promise, take_late_handled, watch_for_late_handler};
use surmise_vm::{Args, Context, Job, JsResult, Root, Value};

use super::scripts;

/// There can be no listener until this has loaded.
const SCOPE: &str = "dom/scope.js";

/// Whether an `error` event is on its way. An error from one of its listeners goes straight to the host.
#[derive(Default, Root)]
struct IsReporting(Cell<bool>);

/// Says whether a listener has dealt with it.
fn offer_error(cx: &Context, error: Value) -> JsResult<bool> {
    let is_reporting = &cx.state::<IsReporting>().0;
    if !scripts::is_loaded(cx, SCOPE) || is_reporting.replace(true) {
        return Ok(false);
    }
    let caller = || cx.top_frame().map(|frame| (frame.code.template().source.clone(), frame.offset));
    let (file, line, column) =
        cx.origin_of(error).or_else(caller).map_or((cx.empty_string(), 0, 0), |(source, offset)| {
            let at = source.line_column(offset);
            (cx.string(source.name()), at.line, at.column)
        });
    let outcome = scripts::call(cx, SCOPE, "offerError", &[error, file.into(), line.into(), column.into()]);
    is_reporting.set(false);
    Ok(outcome?.to_boolean())
}

/// Calls a callback that has no script for a caller.
pub(crate) fn run_callback(cx: &Context, callback: Value, arguments: &[Value]) -> JsResult<()> {
    match cx.catch(callback.call(cx, Value::UNDEFINED, arguments))? {
        Err(error) if !offer_error(cx, error)? => Err(cx.throw(error)),
        _ => Ok(()),
    }
}

/// `reportError`. The caller goes on, so the host hears of it from a job.
pub(crate) fn report_error(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    super::natives::require_argument(cx, args)?;
    if !offer_error(cx, args.get(0))? {
        cx.enqueue_job(Job { run: |cx, [error, ..]| Err(cx.throw(error)), values: [args.get(0); 3] });
        cx.collect_if_due();
    }
    Ok(Value::UNDEFINED)
}

/// Says whether a listener has dealt with a promise that was rejected with no handler.
pub fn offer_rejection(cx: &Context, promise: Promise, reason: Value) -> JsResult<bool> {
    if !scripts::is_loaded(cx, SCOPE) {
        return Ok(false);
    }
    let is_dealt_with = scripts::call(cx, SCOPE, "offerRejection", &[promise.into(), reason])?.to_boolean();
    watch_for_late_handler(promise);
    Ok(is_dealt_with)
}

/// Fires one `rejectionhandled` event if any is due, and says whether one was.
pub fn announce_late_handler(cx: &Context) -> JsResult<bool> {
    let Some((promise, reason)) = take_late_handled(cx) else { return Ok(false) };
    scripts::call(cx, SCOPE, "announceHandled", &[promise.into(), reason]).map(|_| true)
}

/// The value of an attribute such as `onerror`.
pub(crate) fn handler(cx: &Context, event: &str) -> JsResult<Value> {
    if !scripts::is_loaded(cx, SCOPE) {
        return Ok(Value::NULL);
    }
    scripts::call(cx, SCOPE, "getHandler", &[cx.intern(event).into()])
}

pub(crate) fn set_handler(cx: &Context, event: &str, value: Value) -> JsResult<Value> {
    scripts::call(cx, SCOPE, "setHandler", &[cx.intern(event).into(), value])
}
