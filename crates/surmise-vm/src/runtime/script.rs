//! From source text to closures.

use std::sync::Arc;

use surmise_bytecode::{Error, ErrorKind, FunctionTemplate, Options, Source, Text, Units, Watch};

use crate::{BuiltinId, Chars, Closure, Code, Context, JsResult, JsString, Key, Throw, TraceEntry, TraceStart, Value};

fn chars_of(text: &Text) -> Chars<'_> {
    match text.units() {
        Units::Latin1(bytes) => Chars::Latin1(bytes),
        Units::Utf16(units) => Chars::Wide(units),
    }
}

impl Watch for Context {
    fn allows(&self, bytes: usize) -> bool {
        self.poll().and_then(|()| self.check_allocation(bytes)).is_ok()
    }
}

impl Context {
    pub fn intern_text(&self, text: &Text) -> JsString {
        self.intern_chars(chars_of(text))
    }

    pub fn key_from_text(&self, text: &Text) -> Key {
        self.key_from_chars(chars_of(text))
    }

    pub fn string_from_text(&self, text: &Text) -> JsString {
        JsString::from_chars(self, chars_of(text))
    }

    pub fn parser_options(&self) -> Options<'_> {
        Options {
            stack_limit: self.native_stack_limit(),
            validate_regexp: Some(self.library.validate_regexp),
            strict: false,
            watch: Some(self),
        }
    }

    pub fn source_from_string(&self, name: &str, text: JsString) -> JsResult<Arc<Source>> {
        let chars = text.chars(self);
        // A code unit takes up to three bytes.
        let bytes = match chars {
            Chars::Latin1(bytes) if bytes.is_ascii() => {
                return self.check_allocation(bytes.len()).map(|()| Source::from_latin1(name, bytes));
            }
            Chars::Latin1(bytes) => 2 * bytes.len(),
            Chars::Wide(units) => 3 * units.len(),
        };
        self.check_allocation(bytes)?;
        Source::from_units(name, chars.iter(), || self.poll().is_err()).ok_or_else(Throw::pending)
    }

    /// The source of what the running script gives to `eval` or `Function`.
    pub fn source_for_eval(&self, name: &str, text: JsString) -> JsResult<Arc<Source>> {
        if self.config.forbids_eval {
            return Err(self.throw_error(BuiltinId::EvalError, "This runtime does not make code from strings"));
        }
        let source = self.source_from_string(name, text)?;
        source.set_eval_origin(self.eval_origin());
        if let Some(debugger) = self.debugger() {
            debugger.source_made(self, &source);
        }
        Ok(source)
    }

    /// Throws what the parser or the generator reported. The error's stack starts with the place in `source`.
    #[cold]
    pub fn syntax_failure(&self, error: &Error, source: &Arc<Source>) -> Throw {
        if error.kind == ErrorKind::Stopped {
            return Throw::pending();
        }
        let class = if error.kind == ErrorKind::Range { BuiltinId::RangeError } else { BuiltinId::SyntaxError };
        let (mut entries, _) = self.capture_stack(TraceStart::Here, self.stack_trace_limit().saturating_sub(1));
        entries.insert(0, TraceEntry::Text { source: source.clone(), offset: error.position });
        let object = self.error_with_trace(self.prototype(class), Some(self.string(&error.message)), entries, None);
        self.note_origin(object.into(), source, error.position);
        self.throw(object)
    }

    /// Runs a compiled script in the current realm, and gives its completion value.
    pub fn run_script(&self, script: Arc<FunctionTemplate>) -> JsResult<Value> {
        let code = self.script_code(script);
        Closure::new(self, code, Value::UNDEFINED).call(self, Value::UNDEFINED, &[])
    }

    pub fn evaluate(&self, source: &Arc<Source>) -> JsResult<Value> {
        let script = surmise_bytecode::compile_script(source, &self.parser_options());
        self.run_script(script.map_err(|error| self.syntax_failure(&error, source))?)
    }

    /// As [`Context::evaluate`], for a script that defines built-ins. Its functions show neither frames nor text.
    pub fn evaluate_built_ins(&self, source: &Arc<Source>) -> JsResult<Value> {
        let script = surmise_bytecode::compile_script(source, &self.parser_options());
        let script = script.map_err(|error| self.syntax_failure(&error, source))?;
        let code = Code::new(self, self.realm(), script, Code::BUILT_IN_MODULE);
        Closure::new(self, code, Value::UNDEFINED).call(self, Value::UNDEFINED, &[])
    }

    /// The global `eval`.
    pub fn indirect_eval(&self, text: Value) -> JsResult<Value> {
        self.eval(text, None, Value::UNDEFINED)
    }

    /// A direct `eval` has a `site`: its caller, and its index among that one's calls of `eval`.
    pub(crate) fn eval(&self, text: Value, site: Option<(Code, u32)>, environment: Value) -> JsResult<Value> {
        let Some(text) = text.as_string() else { return Ok(text) };
        let role =
            site.map_or(crate::TextRole::IndirectEval, |(caller, index)| crate::TextRole::DirectEval { caller, index });
        let code = self.cached_code(text, role, || {
            let context = site.as_ref().map(|(caller, index)| &caller.bytecode().eval_contexts[*index as usize]);
            let module = site.map_or(Value::UNDEFINED, |(caller, _)| caller.module());
            let source = self.source_for_eval("<eval>", text)?;
            let template = self.remembered_template(&source, role, || {
                let template = surmise_bytecode::compile_eval(&source, context, &self.parser_options());
                template.map_err(|error| self.syntax_failure(&error, &source))
            })?;
            Ok(Code::new(self, self.realm(), template, module))
        })?;
        Closure::new(self, code, environment).call(self, Value::UNDEFINED, &[])
    }
}
