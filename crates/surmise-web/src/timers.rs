//! `setTimeout` and its kin, `queueMicrotask` and `performance`. The event loop runs what they schedule.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use surmise_vm::member::{computed, method, to_string_tag};
use surmise_vm::{Args, Attributes, Context, Job, JsResult, List, Member, Object, Root, Trace, Value};

/// What a timer's entries in the two tables count against the heap limit.
const TIMER_BYTES: usize = 128;

pub fn install_timers(cx: &Context) {
    cx.realm().install(cx, cx.global(), GLOBALS);
}

static GLOBALS: &[Member] = &[
    method("setTimeout", 1, |cx, _, args| start(cx, args, false)),
    method("setInterval", 1, |cx, _, args| start(cx, args, true)),
    method("clearTimeout", 0, clear),
    method("clearInterval", 0, clear),
    method("queueMicrotask", 1, queue_microtask),
    computed("performance", performance),
];

static PERFORMANCE: &[Member] = &[
    method("now", 0, |cx, _, _| Ok(Value::number(cx.state::<Origin>().0.elapsed().as_micros() as f64 / 1000.0))),
    to_string_tag("Performance"),
];

#[derive(Root)]
struct Origin(Instant);

impl Default for Origin {
    fn default() -> Origin {
        Origin(Instant::now())
    }
}

fn performance(cx: &Context) -> Value {
    let origin = SystemTime::now() - cx.state::<Origin>().0.elapsed();
    let milliseconds = origin.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1000.0;
    let object = Object::new(cx);
    cx.realm().install(cx, object, PERFORMANCE);
    object.add_property(cx, cx.key("timeOrigin"), milliseconds, Attributes::ENUMERABLE);
    object.into()
}

fn queue_microtask(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    let callback = args.get(0).to_callable(cx)?.value();
    let run = |cx: &Context, [callback, ..]: [Value; 3]| callback.call(cx, Value::UNDEFINED, &[]).map(drop);
    cx.enqueue_job(Job { run, values: [callback; 3] });
    cx.collect_if_due();
    Ok(Value::UNDEFINED)
}

#[derive(Clone, Copy, Trace)]
struct Timer {
    callback: Object,
    arguments: List,
    period: Option<Duration>,
}

#[derive(Default, Trace)]
struct Schedule {
    /// By due time, and then by id, which is the order of creation.
    queue: BTreeMap<(Instant, u64), Timer>,
    due_times: HashMap<u64, Instant>,
    last_id: u64,
}

#[derive(Default, Root)]
pub struct Timers(RefCell<Schedule>);

impl Timers {
    fn insert(&self, cx: &Context, id: u64, delay: Duration, timer: Timer) {
        let (mut schedule, due) = (self.0.borrow_mut(), Instant::now() + delay);
        schedule.queue.insert((due, id), timer);
        schedule.due_times.insert(id, due);
        cx.heap.add_external(TIMER_BYTES);
    }

    fn remove(&self, cx: &Context, id: u64) -> Option<Timer> {
        let mut schedule = self.0.borrow_mut();
        let due = schedule.due_times.remove(&id)?;
        cx.heap.remove_external(TIMER_BYTES);
        schedule.queue.remove(&(due, id))
    }

    fn first(&self) -> Option<(Instant, u64)> {
        self.0.borrow().queue.keys().next().copied()
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.first().map(|(due, _)| due)
    }

    /// Runs the first timer if it is due, and says whether it was.
    pub fn run_due(&self, cx: &Context) -> JsResult<bool> {
        let due = self.first().filter(|&(due, _)| due <= Instant::now());
        let Some((id, timer)) = due.and_then(|(_, id)| Some((id, self.remove(cx, id)?))) else { return Ok(false) };
        // The next round is scheduled first, so that the callback can clear it.
        timer.period.inspect(|&period| self.insert(cx, id, period, timer));
        timer.arguments.with_items(|arguments| timer.callback.call(cx, Value::UNDEFINED, arguments)).map(|_| true)
    }

    pub fn cancel_all(&self, cx: &Context) {
        while let Some((_, id)) = self.first() {
            self.remove(cx, id);
        }
    }
}

fn start(cx: &Context, args: &Args, repeats: bool) -> JsResult<Value> {
    let callback = args.get(0).to_callable(cx)?;
    // An interval of zero would keep a core busy for nothing.
    let delay = Duration::from_millis(args.get(1).to_int32(cx)?.max(repeats.into()) as u64);
    let timer = Timer { callback, arguments: List::from_slice(cx, args.rest(2))?, period: repeats.then_some(delay) };
    let timers = cx.state::<Timers>();
    let id = timers.0.borrow().last_id + 1;
    timers.0.borrow_mut().last_id = id;
    timers.insert(cx, id, delay, timer);
    Ok(id.into())
}

fn clear(cx: &Context, _: Value, args: &Args) -> JsResult<Value> {
    cx.state::<Timers>().remove(cx, args.get(0).to_number(cx)? as u64);
    Ok(Value::UNDEFINED)
}
