//! What an error keeps of the stack on which it was made.

use std::cell::OnceCell;
use std::sync::Arc;

use surmise_bytecode::{FunctionFlags, Instr, RuntimeOp, Source};

use super::native::NativeFrame;
use super::{ForeignFrame, ForeignWalk, StackFrame};
use crate::{
    Args, Array, Attributes, Boxed, BuiltinId, Code, Context, Footprint, Form, GcCell, Key, Method, Object, Property,
    Root, Symbol, SymbolKind, Trace, Value,
};

const DEFAULT_LIMIT: usize = 10;

#[derive(Trace)]
#[checkpoint(keep)]
pub enum TraceEntry {
    Code {
        code: Code,
        offset: u32,
        manner: Manner,
    },
    Native {
        method: &'static Method,
        type_name: Option<String>,
        manner: Manner,
    },
    Foreign(ForeignFrame),
    /// `Promise.all` or a sibling, waiting for its element at `index`.
    Combinator {
        name: &'static str,
        index: u32,
    },
    /// The place of a syntax error.
    Text {
        source: Arc<Source>,
        offset: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Called,
    Constructed,
    /// It is suspended, and waits for the frames above it.
    Awaiting,
}

/// Which frames to leave out at the top.
#[derive(Clone, Copy)]
pub enum TraceStart {
    Here,
    /// Those down to the innermost of this code, and that one. If it is not running, that is all of them.
    Below(Code),
    /// The same, but none unless it is near the top. An error's trace starts where the `new` is.
    BelowConstructor(Code),
}

#[derive(Trace)]
pub struct CapturedStack {
    pub entries: Box<[TraceEntry]>,
    /// The value of `stack`, once that has been read or written.
    pub value: GcCell<Option<Value>>,
    #[checkpoint(keep)]
    footprint: Footprint,
}

#[derive(Default, Root)]
#[checkpoint(keep)]
struct Keys {
    /// The private key under which an object has its [`CapturedStack`].
    captured: OnceCell<Key>,
    limit: OnceCell<Key>,
}

impl CapturedStack {
    /// The one that an object has or inherits. This runs no script.
    pub fn of(cx: &Context, object: Object) -> Option<Boxed<CapturedStack>> {
        Boxed::from_value(object.peek(cx, *cx.state::<Keys>().captured.get()?)?.value)
    }

    pub fn is_own(cx: &Context, object: Object) -> bool {
        cx.state::<Keys>().captured.get().is_some_and(|&key| object.ordinary_get_own(cx, key).is_some())
    }

    /// Gives an object the trace that its `stack` accessor reads. The code in `entries` must be running or waiting.
    pub fn attach(cx: &Context, object: Object, entries: Vec<TraceEntry>) {
        let key = *cx.state::<Keys>().captured.get_or_init(|| Symbol::new(cx, None, SymbolKind::Private).into());
        let footprint = Footprint::default();
        footprint.set(&cx.heap, size_of_val(&entries[..]));
        let captured = Boxed::new(cx, CapturedStack { entries: entries.into(), value: GcCell::new(None), footprint });
        object.put_property(cx, key, Property::data(captured, Attributes::WRITABLE));
    }
}

impl Context {
    /// `Error.stackTraceLimit`, found without running a script.
    pub fn stack_trace_limit(&self) -> usize {
        let key = *self.state::<Keys>().limit.get_or_init(|| self.key("stackTraceLimit"));
        let limit = self.constructor(BuiltinId::Error).peek(self, key);
        limit.map_or(DEFAULT_LIMIT, |limit| limit.value.as_number().map_or(0, |limit| limit as usize))
    }

    /// Up to `limit` entries, innermost first; and the first place in a script, even if that lies beyond them.
    pub fn capture_stack(&self, start: TraceStart, limit: usize) -> (Vec<TraceEntry>, Option<(Code, u32)>) {
        /// How many frames of constructors may lie between an error and its `new`.
        const MAX_CONSTRUCTORS: usize = 32;
        let (skipped, mut patience) = match start {
            TraceStart::Here => (None, 0),
            TraceStart::Below(code) => (Some(code), usize::MAX),
            TraceStart::BelowConstructor(code) => (Some(code), MAX_CONSTRUCTORS),
        };
        let mut trace =
            Tracing { cx: self, limit, entries: Vec::new(), settled: 0, origin: None, skipped, recipient: None };
        self.native_frames.read(|natives| {
            let mut natives = natives.peekable();
            let is_whole = self.walk_stack(&mut |frame| {
                while let Some(native) = natives.next_if(|native| native.address() < frame.native_address) {
                    trace.native(native);
                }
                trace.script(frame);
                patience = patience.saturating_sub(1);
                // One frame beyond the limit tells whether the last was constructed.
                if trace.skipped.is_some() { patience > 0 } else { trace.settled <= limit }
            });
            if is_whole {
                // Built-ins that no script has called are the engine's own business.
                trace.entries.truncate(trace.settled);
                natives.filter(|native| native.call.is_none()).for_each(|job| trace.native(job));
            }
        });
        if trace.skipped.is_some() && matches!(start, TraceStart::BelowConstructor(_)) {
            return self.capture_stack(TraceStart::Here, limit);
        }
        if let Some(recipient) = trace.recipient.filter(|_| trace.skipped.is_none()) {
            (self.library.add_awaiting_frames)(recipient, &mut trace.entries, limit);
        }
        trace.entries.truncate(limit);
        (trace.entries, trace.origin)
    }
}

struct Tracing<'c> {
    cx: &'c Context,
    limit: usize,
    entries: Vec<TraceEntry>,
    /// How many entries there are up to the latest of a script. The rest are built-ins whose caller is yet to be seen.
    settled: usize,
    origin: Option<(Code, u32)>,
    /// Entries are dropped until this code has been met.
    skipped: Option<Code>,
    /// What gets the result of the running job.
    recipient: Option<Value>,
}

impl Tracing<'_> {
    fn native(&mut self, frame: &NativeFrame) {
        if let Some(walk) = frame.foreign_frames() {
            return self.foreign(walk);
        }
        match frame.call {
            None => _ = self.recipient.get_or_insert(frame.subject),
            Some(call) if self.skipped.is_none() && is_shown(call.callee.method) => {
                self.entries.pop_if(|entry| matches!(entry, TraceEntry::Code { code, .. } if is_scripted(*code)));
                self.entries.push(native_entry(self.cx, call, frame.subject));
            }
            Some(_) => {}
        }
    }

    fn foreign(&mut self, walk: ForeignWalk<'_>) {
        if self.skipped.is_none() {
            walk(&mut |frame| {
                self.entries.push(TraceEntry::Foreign(frame));
                self.settled = self.entries.len();
                self.settled <= self.limit
            });
        }
    }

    fn script(&mut self, frame: StackFrame) {
        let StackFrame { code, offset, .. } = frame;
        if let Some(skipped) = self.skipped {
            self.skipped = Some(skipped).filter(|&skipped| skipped != code);
            return;
        }
        if let Some(TraceEntry::Code { code: callee, manner, .. }) = self.entries.last_mut()
            && callee.template().is_constructor()
            && is_constructing(frame)
        {
            *manner = Manner::Constructed;
        }
        // The `next` of a built-in iterator never shows.
        if code.template().flags.contains(FunctionFlags::BUILT_IN) && code.name() == "next" {
            return;
        }
        if is_scripted(code) {
            self.entries.truncate(self.settled);
            if makes_errors(&code.template().name.to_string()) {
                return;
            }
        }
        self.entries.push(TraceEntry::Code { code, offset, manner: Manner::Called });
        if !code.is_builtin() {
            self.origin.get_or_insert((code, offset));
            self.settled = self.entries.len();
        }
    }
}

/// Whether this is part of a built-in that is written in JavaScript, which shows as one frame however many it has. Code
/// that merely stands in for a native function is not: it must look just as that would.
fn is_scripted(code: Code) -> bool {
    code.is_builtin() && !code.template().flags.contains(FunctionFlags::BUILT_IN)
}

fn is_constructing(frame: StackFrame) -> bool {
    matches!(
        frame.code.bytecode().instrs[frame.index as usize],
        Instr::Construct { .. }
            | Instr::ConstructForward { .. }
            | Instr::Runtime { op: RuntimeOp::ConstructSpread, .. }
    )
}

fn makes_errors(name: &str) -> bool {
    name.ends_with("Error") || name.ends_with("Exception") || matches!(name, "captureStackTrace" | "trace")
}

fn is_shown(method: &Method) -> bool {
    // Compiled code may throw or call a script on behalf of these, and would then have no frame to show.
    let may_be_bypassed = method.fast_path.intrinsic.is_some()
        || match method.fast_path.form {
            Some(Form::Leaf(leaf)) => leaf.may_throw,
            Some(Form::Iterator { .. }) => true,
            _ => false,
        };
    let only_passes_on = matches!(method.name, "" | "apply" | "construct" | "require");
    !may_be_bypassed && !only_passes_on && !makes_errors(method.name)
}

fn native_entry(cx: &Context, call: &Args, this: Value) -> TraceEntry {
    let method = call.callee.method;
    if call.new_target().is_some() {
        return TraceEntry::Native { method, type_name: None, manner: Manner::Constructed };
    }
    let type_name = match this.as_object() {
        _ if this.is_nullish() || this.is_hole() || this == cx.global().into() => None,
        // The compiled form of a method cannot tell a subclass.
        Some(object) if object.cast::<Array>().is_some() => Some("Array".to_owned()),
        Some(object) if object.kind() == crate::Kind::TypedArray => {
            object.cast().map(|array: crate::TypedArray| array.element_type().name().to_owned())
        }
        Some(object) if object.is_callable() => Some(object.function_name(cx)),
        Some(object) => {
            let tag = object.ordinary_get_own(cx, cx.symbols.to_string_tag).and_then(|tag| tag.value.as_string());
            tag.map(|tag| tag.to_rust(cx)).or_else(|| object.constructor_name(cx))
        }
        None => this.to_object(cx).ok().and_then(|wrapper| wrapper.constructor_name(cx)),
    };
    /// A script chooses the name, and every error would copy it.
    const MAX_NAME_BYTES: usize = 256;
    let type_name = type_name.filter(|name| (1..=MAX_NAME_BYTES).contains(&name.len()));
    TraceEntry::Native { method, type_name, manner: Manner::Called }
}
