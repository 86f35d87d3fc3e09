//! From a captured frame to names and a place, and to a line in V8's format, which libraries parse.

use std::cell::OnceCell;
use std::fmt::{self, Write};
use std::sync::Arc;

use surmise_bytecode::{CodeKind, FunctionFlags, FunctionKind, FunctionTemplate, Home, Source};

use super::{CapturedStack, Manner, TraceEntry, TraceStart};
use crate::{Context, Object, Root};

/// Both numbers count from one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePlace {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl SourcePlace {
    /// The place in the text that ran.
    pub fn of(source: &Source, offset: u32) -> SourcePlace {
        let at = source.line_column(offset);
        SourcePlace { file: source.display_name().to_owned(), line: at.line, column: at.column }
    }
}

impl fmt::Display for SourcePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Leads from generated code back to what its author wrote. It must run no script.
pub trait SourceMapper: Send {
    fn original(&self, cx: &Context, source: &Arc<Source>, offset: u32) -> Option<SourcePlace>;

    /// The line at a place that `original` has given for this source.
    fn line_text(&self, cx: &Context, source: &Arc<Source>, place: &SourcePlace) -> Option<String>;
}

#[derive(Default, Root)]
#[checkpoint(keep)]
struct Mapper(OnceCell<Box<dyn SourceMapper>>);

#[derive(Clone, Debug, Default)]
pub struct FrameInfo {
    pub type_name: Option<String>,
    pub function_name: Option<String>,
    /// The key that the function was assigned to, if that is not its name.
    pub alias: Option<String>,
    /// `None` for a built-in.
    pub place: Option<SourcePlace>,
    /// The byte offset of that place, and the place where its function starts. No source map applies to them.
    pub offset: u32,
    pub function_start: Option<SourcePlace>,
    /// For code that was made from a string: `eval at` and where.
    pub eval_origin: Option<String>,
    pub is_eval: bool,
    pub is_constructor: bool,
    pub is_async: bool,
    pub promise_index: Option<u32>,
    /// The function's index in its module, if it is WebAssembly.
    pub wasm_function: Option<u32>,
}

impl TraceEntry {
    /// The text that ran, and the offset in it. A built-in has none.
    fn position(&self) -> Option<(&Arc<Source>, u32)> {
        match self {
            TraceEntry::Code { code, offset, .. } if !code.is_builtin() => Some((&code.template().source, *offset)),
            TraceEntry::Text { source, offset } => Some((source, *offset)),
            _ => None,
        }
    }

    /// With the place in the text that ran.
    pub fn describe(&self) -> FrameInfo {
        let (mut info, manner) = match self {
            TraceEntry::Code { code, manner, .. } => (names_of(code.template()), *manner),
            TraceEntry::Native { method, type_name, manner } => {
                let function_name = Some(method.function_name().into_owned());
                (FrameInfo { type_name: type_name.clone(), function_name, ..FrameInfo::default() }, *manner)
            }
            TraceEntry::Combinator { name, index } => {
                let (type_name, function_name) = (Some("Promise".to_owned()), Some((*name).to_owned()));
                (
                    FrameInfo { type_name, function_name, promise_index: Some(*index), ..FrameInfo::default() },
                    Manner::Awaiting,
                )
            }
            TraceEntry::Foreign(frame) => return frame.code.describe(frame.function, frame.offset),
            TraceEntry::Text { .. } => (FrameInfo::default(), Manner::Called),
        };
        info.is_constructor |= manner == Manner::Constructed;
        info.is_async = manner == Manner::Awaiting;
        if let Some((source, offset)) = self.position() {
            (info.place, info.offset) = (Some(SourcePlace::of(source, offset)), offset);
            info.is_eval = source.eval_origin().is_some();
            info.eval_origin = source.eval_origin().filter(|_| source.source_url().is_none()).map(str::to_owned);
            if let TraceEntry::Code { code, .. } = self {
                info.function_start = Some(SourcePlace::of(source, code.template().range.start));
            }
        }
        info
    }
}

fn names_of(template: &FunctionTemplate) -> FrameInfo {
    let name = Some(template.name.to_string()).filter(|name| !name.is_empty());
    let mut info = FrameInfo { is_constructor: template.is_class_constructor(), ..FrameInfo::default() };
    // What is no plain path, such as `a[b]`, gives no name.
    let path = |range: &std::ops::Range<u32>| {
        let text = template.source.slice(range.clone()).to_string();
        text.chars().all(|it| it.is_alphanumeric() || "$_#.".contains(it)).then_some(text)
    };
    let is_whole_source = template.range == (0..template.source.bytes().len() as u32);
    let is_dynamic_function = is_whole_source && name.as_deref() == Some("anonymous");
    info.function_name = match (&template.home, name) {
        _ if template.kind == CodeKind::Eval || is_dynamic_function => Some("eval".to_owned()),
        (_, name) if template.flags.contains(FunctionFlags::BUILT_IN) => {
            let owner = template.source.name();
            info.type_name = Some(owner.trim_end_matches(".prototype").to_owned());
            name
        }
        (Home::Type(type_name), name) if template.kind != CodeKind::Function(FunctionKind::ClassInitializer) => {
            info.type_name = Some(type_name.to_string()).filter(|name| !name.is_empty());
            name
        }
        (Home::ComputedKey(range), None) => path(range).map(|key| format!("[{key}]")),
        (Home::Target(range), None) => {
            path(range).map(|target| target.trim_start_matches("this.").replace(".prototype.", "."))
        }
        (Home::Target(range), Some(name)) => {
            if let Some((type_name, key)) = path(range).as_ref().and_then(|target| target.split_once(".prototype.")) {
                info.type_name = Some(type_name.to_owned());
                info.alias = Some(key.to_owned()).filter(|key| *key != name);
            }
            Some(name)
        }
        (_, name) => name,
    };
    info
}

impl FrameInfo {
    /// Such as `Shelf.add`. `None` for top-level code and for a function with no name.
    pub fn qualified_name(&self) -> Option<String> {
        // Accessors, private methods and symbols go without their type.
        let is_plain =
            |name: &str| !name.starts_with(['#', '[']) && !name.starts_with("get ") && !name.starts_with("set ");
        match (&self.type_name, self.function_name.as_deref()) {
            (Some(type_name), name) if !self.is_constructor && name.is_none_or(is_plain) => {
                Some(format!("{type_name}.{}", name.unwrap_or("<anonymous>")))
            }
            (_, None) if self.is_constructor => Some("<anonymous>".to_owned()),
            (_, name) => name.map(str::to_owned),
        }
    }
}

impl fmt::Display for FrameInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let location = match (&self.place, &self.eval_origin, self.promise_index) {
            (Some(place), Some(origin), _) => format!("{origin}, <anonymous>:{}:{}", place.line, place.column),
            (Some(place), None, _) => match self.wasm_function {
                Some(function) => format!("{}:wasm-function[{function}]:{:#x}", place.file, self.offset),
                None => place.to_string(),
            },
            (None, _, Some(index)) => format!("index {index}"),
            (None, _, None) => "<anonymous>".to_owned(),
        };
        let prefix = match (self.is_async, self.is_constructor) {
            (true, _) => "async ",
            (_, true) => "new ",
            _ => "",
        };
        let alias = self.alias.as_ref().map(|alias| format!(" [as {alias}]")).unwrap_or_default();
        match self.qualified_name().or_else(|| self.is_eval.then(|| "eval".to_owned())) {
            Some(name) => write!(f, "{prefix}{name}{alias} ({location})"),
            None => write!(f, "{prefix}{location}"),
        }
    }
}

impl Context {
    /// A runtime keeps its first mapper.
    pub fn set_source_mapper(&self, mapper: Box<dyn SourceMapper>) {
        self.state::<Mapper>().0.get_or_init(|| mapper);
    }

    pub fn source_mapper(&self) -> Option<&dyn SourceMapper> {
        self.state::<Mapper>().0.get().map(|mapper| &**mapper)
    }

    /// As [`TraceEntry::describe`], with the place that a source map leads to.
    pub fn describe_frame(&self, entry: &TraceEntry) -> FrameInfo {
        let mut info = entry.describe();
        let original = || {
            let (source, offset) = entry.position()?;
            self.source_mapper()?.original(self, source, offset)
        };
        if let Some(place) = original() {
            (info.place, info.eval_origin) = (Some(place), None);
        }
        info
    }

    /// A line for each entry, each after a line break. The text ends early where the heap limit would be passed.
    pub fn frame_lines(&self, entries: &[TraceEntry]) -> String {
        let mut text = String::new();
        for entry in entries {
            _ = write!(text, "\n    at {}", self.describe_frame(entry));
            if self.poll().is_err() || !self.has_room(text.len()) {
                break;
            }
        }
        text
    }

    /// Those lines for the present stack.
    pub fn current_frame_lines(&self) -> String {
        self.frame_lines(&self.capture_stack(TraceStart::Here, self.stack_trace_limit()).0)
    }

    /// Those lines of an object's `stack`, found without running a script.
    pub fn frame_lines_of(&self, object: Object) -> Option<String> {
        let property = object.peek(self, self.names.stack)?;
        let mut value = property.value;
        if property.accessor().is_some() {
            let captured = CapturedStack::of(self, object)?;
            match captured.value.get() {
                Some(known) => value = known,
                None => return Some(self.frame_lines(&captured.entries)).filter(|lines| !lines.is_empty()),
            }
        }
        let text = value.as_string()?.to_rust(self);
        Some(text[text.find("\n    at ")?..].to_owned())
    }

    /// What a trace says of code that the running script makes from a string.
    pub(crate) fn eval_origin(&self) -> String {
        let Some(frame) = self.top_frame() else { return "eval at <anonymous> (unknown location)".to_owned() };
        let template = frame.code.template();
        let name = if template.name.is_empty() { "<anonymous>".to_owned() } else { template.name.to_string() };
        format!("eval at {name:.80} ({})", SourcePlace::of(&template.source, frame.offset))
    }
}
