//! `surmise run`: from options to a runtime, and from a program's text to the end of its last timer.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::path::Path;
use std::time::Instant;

use surmise::{Builder, CompileMode, Dump, Error, Module, Runtime, Script};

use crate::arguments::{Engine, Form, Program, Run, Tier};
use crate::diagnostics::Diagnostics;
use crate::failure::Failure;
use crate::loader::FileLoader;
use crate::{output, overwrite, source};

/// `dispose` gets the runtime at the end.
pub fn run(arguments: &Run, dispose: fn(Runtime)) -> Result<(), Failure> {
    overwrite::declare(&[("--remarks", &arguments.engine.remarks)], &overwrite::inputs_of(&arguments.program))?;
    let (builder, diagnostics) =
        Diagnostics::attach(configure(&arguments.engine, arguments.program.file.as_deref()), &arguments.engine)?;
    let mut runtime = builder.build()?;
    let result = execute(&mut runtime, &arguments.program, &arguments.engine);
    dispose(runtime);
    result.and(diagnostics.finish())
}

/// `main` is the program's file, if it has one.
pub fn configure(options: &Engine, main: Option<&Path>) -> Builder {
    let tier = match options.tier {
        Tier::Interpreter => surmise::Tier::Interpreter,
        Tier::Baseline => surmise::Tier::Baseline,
        Tier::Optimizer => surmise::Tier::Optimizer,
    };
    let mode = match (options.eager, options.sync) {
        (true, _) => CompileMode::Eager,
        (false, true) => CompileMode::Sync,
        (false, false) => CompileMode::Background,
    };
    let forms = options.dump.iter().map(|form| match form {
        Form::Bytecode => Dump::Bytecode,
        Form::Ir => Dump::Ir,
        Form::Asm => Dump::Assembly,
    });
    let mut builder = Runtime::builder().tier(tier).compile_mode(mode).console(output::log).timers().web_utilities();
    builder = builder.console_colors(output::has_colors(&stdout()) && output::has_colors(&stderr()));
    builder = builder.module_loader(FileLoader::new(main));
    builder = options.disable.iter().fold(builder, Builder::disable);
    builder = options.max_heap.into_iter().fold(builder, Builder::max_heap);
    builder = options.deopts_to_disable.into_iter().fold(builder, Builder::deopts_to_disable);
    builder = options.force_deopt.into_iter().fold(builder, Builder::force_deopt);
    builder = options.gc_stress.into_iter().fold(builder, Builder::gc_stress);
    if !options.dump.is_empty() {
        let print = |text: &str| output::print_line(text.trim_end());
        builder = builder.dump(&forms.collect::<Vec<_>>(), options.function.as_deref(), print);
    }
    if options.perf_map {
        builder = builder.perf_map();
    }
    if options.test262 {
        builder = builder.test262(output::print_line);
    }
    builder
}

/// A file's name and text.
pub fn read(path: &Path) -> Result<(String, String), Failure> {
    Ok((path.display().to_string(), source::read_file(path).map_err(Failure::Usage)?))
}

enum Compiled {
    Script(Script),
    Module(Module),
}

fn compile(program: &Program) -> Result<Compiled, Failure> {
    let no_program = || Failure::Usage("give a FILE, or -e CODE".into());
    let (name, text) = match (&program.eval, &program.file) {
        (Some(code), _) => ("<eval>".to_owned(), code.clone()),
        (None, Some(path)) if path != Path::new("-") => read(path)?,
        (None, None) if stdin().is_terminal() => return Err(no_program()),
        (None, _) => ("<stdin>".to_owned(), source::read_stdin().map_err(Failure::Usage)?),
    };
    if text.is_empty() && program.eval.is_none() && program.file.is_none() {
        return Err(no_program());
    }
    if program.module || !program.script && source::has_extension(Path::new(&name), "mjs") {
        return Ok(Compiled::Module(Module::new(&name, &text)?));
    }
    let as_script = match if program.strict { Script::strict(&name, &text) } else { Script::new(&name, &text) } {
        Ok(script) => return Ok(Compiled::Script(script)),
        Err(error) if program.script => return Err(error.into()),
        Err(error) => error,
    };
    // The reading that gets further is the one that the author meant.
    let reach = |error: &Error| error.position().map(|at| (at.line, at.column));
    let further = |as_module| if reach(&as_module) > reach(&as_script) { as_module } else { as_script };
    Ok(Compiled::Module(Module::new(&name, &text).map_err(further)?))
}

/// Runs the preloads, the program and its timers, under one time limit.
pub fn execute(runtime: &mut Runtime, program: &Program, options: &Engine) -> Result<(), Failure> {
    let preloads = program.preload.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
    let main = compile(program)?;
    runtime.set_global("scriptArgs", program.args.as_slice())?;
    let start = Instant::now();
    let remaining = || options.timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
    for (name, text) in &preloads {
        let script = Script::new(name, text)?;
        runtime.set_timeout(remaining());
        runtime.run::<()>(&script)?;
    }
    runtime.set_timeout(remaining());
    match main {
        Compiled::Script(script) => runtime.run::<()>(&script)?,
        Compiled::Module(module) => {
            let evaluation = runtime.run_module(&module)?;
            runtime.set_timeout(remaining());
            runtime.resolve::<()>(&evaluation)?;
        }
    }
    runtime.set_timeout(remaining());
    Ok(runtime.run_event_loop()?)
}
