//! `console`. It formats, and the host writes. <https://console.spec.whatwg.org/>

use std::cell::RefCell;

use surmise_vm::member::{method, to_string_tag};
use surmise_vm::{Attributes, Context, JsResult, Member, Object, Property, Value};

use crate::inspect::{Style, inspect};
use crate::runtime::Host;

/// Which method of `console` wrote a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LogLevel {
    /// `debug`
    Debug,
    /// `log`, `info`, `dir`, `table`, `count`, `group` and the timers.
    Info,
    /// `warn`
    Warn,
    /// `error`, `trace` and a failed `assert`.
    Error,
}

pub(crate) type Sink = Box<dyn FnMut(LogLevel, &str) + Send>;

#[derive(Default)]
struct Console {
    sink: RefCell<Option<Sink>>,
}

surmise_vm::trace_fields!(Console {});

static MEMBERS: &[Member] = &[
    method("log", 0, |cx, _, args| log(cx, LogLevel::Info, args.values)),
    method("info", 0, |cx, _, args| log(cx, LogLevel::Info, args.values)),
    method("debug", 0, |cx, _, args| log(cx, LogLevel::Debug, args.values)),
    method("warn", 0, |cx, _, args| log(cx, LogLevel::Warn, args.values)),
    method("error", 0, |cx, _, args| log(cx, LogLevel::Error, args.values)),
    to_string_tag("console"),
];

pub(super) fn install(cx: &Context, sink: Sink) {
    cx.state::<Console>().sink.replace(Some(sink));
    let console = Object::new(cx);
    cx.realm().install(cx, console, MEMBERS);
    cx.global().put_property(cx, cx.key("console"), Property::data(console, Attributes::HIDDEN));
}

fn log(cx: &Context, level: LogLevel, values: &[Value]) -> JsResult<Value> {
    let show = |value: &Value| value.as_string().map_or_else(|| inspect(cx, *value, Style::default()), |text| Ok(text.to_rust(cx)));
    let text = values.iter().map(show).collect::<JsResult<Vec<_>>>()?.join(" ");
    Host::guard(cx, || cx.state::<Console>().sink.borrow_mut().iter_mut().for_each(|sink| sink(level, &text)))?;
    Ok(Value::UNDEFINED)
}
