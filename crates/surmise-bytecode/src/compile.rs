//! The ways from source text to a template. Top-level code runs as a closure like any other, called with no arguments.
//! It ignores its receiver, and a script or eval code returns its completion value.

use std::sync::Arc;

use surmise_syntax::{Arena, Error, EvalContext, FunctionFlags, FunctionKind, ModuleInfo, Options, Source, Text, Unit};

use crate::{CodeKind, FunctionTemplate, Home, generator};

/// A module, ready to link. Its closure needs two environments, both made by the caller:
///
/// - the *module environment* has `environment_size` slots, each the hole, and exports point into it;
/// - its parent has a slot for each of `info.imports`, in order, holding the link that `GetImport` follows.
#[derive(Debug)]
pub struct CompiledModule {
    /// A [coroutine](crate::coroutine).
    pub function: Arc<FunctionTemplate>,
    pub environment_size: u32,
    pub info: ModuleInfo,
}

/// Compiles a script. Its closure has no environment.
pub fn compile_script(source: &Arc<Source>, options: &Options) -> Result<Arc<FunctionTemplate>, Error> {
    let arena = Arena::new();
    let unit = surmise_syntax::parse_script(&arena, source, options)?;
    top_level(&unit, source, CodeKind::Script, FunctionFlags::empty(), options)
}

/// Compiles a script that may `await` at its top level. Its closure returns a promise for the completion value.
pub fn compile_async_script(source: &Arc<Source>, options: &Options) -> Result<Arc<FunctionTemplate>, Error> {
    let arena = Arena::new();
    let unit = surmise_syntax::parse_async_script(&arena, source, options)?;
    top_level(&unit, source, CodeKind::Script, FunctionFlags::ASYNC, options)
}

/// Compiles a CommonJS module to a function; see [`surmise_syntax::parse_common_js`]. Its closure has no environment.
pub fn compile_common_js(source: &Arc<Source>, options: &Options) -> Result<Arc<FunctionTemplate>, Error> {
    let arena = Arena::new();
    let unit = surmise_syntax::parse_common_js(&arena, source, options)?;
    top_level(&unit, source, CodeKind::Function(FunctionKind::Normal), FunctionFlags::empty(), options)
}

/// Compiles the one function that `source` declares, as strict and [built in](FunctionFlags::BUILT_IN).
pub fn compile_built_in(source: &Arc<Source>, options: &Options) -> Result<Arc<FunctionTemplate>, Error> {
    let options = &Options { strict: true, watch: None, ..*options };
    let script = compile_script(source, options)?;
    let mut function = script.into_first_function().expect("the source declares a function");
    function.flags |= FunctionFlags::BUILT_IN;
    function.bytecode(options)?;
    Ok(Arc::new(function))
}

/// Compiles the argument of `eval`. The closure of a direct eval, which has a `context`, needs the environment of the
/// call. That of an indirect eval has none.
pub fn compile_eval(
    source: &Arc<Source>,
    context: Option<&EvalContext>,
    options: &Options,
) -> Result<Arc<FunctionTemplate>, Error> {
    let arena = Arena::new();
    let unit = surmise_syntax::parse_eval(&arena, source, context, options)?;
    top_level(&unit, source, CodeKind::Eval, FunctionFlags::empty(), options)
}

pub fn compile_module(source: &Arc<Source>, options: &Options) -> Result<CompiledModule, Error> {
    let arena = Arena::new();
    let unit = surmise_syntax::parse_module(&arena, source, options)?;
    let function = top_level(&unit, source, CodeKind::Module, FunctionFlags::empty(), options)?;
    let environment_size = unit.scopes[unit.code.scope].slot_count;
    Ok(CompiledModule { function, environment_size, info: unit.module.unwrap_or_default() })
}

/// Checks the text that `Function` or a sibling assembled; see [`surmise_syntax::parse_dynamic_function`].
pub fn compile_dynamic_function(
    source: &Arc<Source>,
    parameters_end: u32,
    options: &Options,
) -> Result<Arc<FunctionTemplate>, Error> {
    let function = surmise_syntax::parse_dynamic_function(source, parameters_end, options)?;
    Ok(FunctionTemplate::lazy(function, Text::from("anonymous"), Home::None))
}

fn top_level(
    unit: &Unit,
    source: &Arc<Source>,
    kind: CodeKind,
    flags: FunctionFlags,
    options: &Options,
) -> Result<Arc<FunctionTemplate>, Error> {
    let mut flags = flags | unit.flags | FunctionFlags::SIMPLE_PARAMETERS;
    flags.set(FunctionFlags::STRICT, unit.strict);
    let (name, range) = (&Text::from(""), 0..source.bytes().len() as u32);
    let job = generator::Job { unit, source, kind, flags, name, home: &Home::None, range, options: *options };
    Ok(FunctionTemplate::top_level(kind, flags, generator::generate(job)?))
}
