//! `surmise run`: from options to a runtime, and from a program's text to the end of its last timer.

use std::mem::ManuallyDrop;
use std::path::Path;
use std::time::Instant;

use surmise::{Builder, CompileMode, Dump, LogLevel, Runtime, Script};

use crate::arguments::{Engine, Form, Program, Run, Tier};
use crate::diagnostics::Diagnostics;
use crate::failure::Failure;
use crate::{output, source};

pub fn run(arguments: &Run) -> Result<(), Failure> {
    let (builder, diagnostics) = Diagnostics::attach(configure(&arguments.engine), &arguments.engine)?;
    // The process is about to end, which frees the heap faster than its destructor would.
    let mut runtime = ManuallyDrop::new(builder.build()?);
    let result = execute(&mut runtime, &arguments.program, &arguments.engine);
    result.and(diagnostics.finish())
}

pub fn configure(options: &Engine) -> Builder {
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
    let console = |level, text: &str| if level >= LogLevel::Warn { output::error_line(text) } else { output::print_line(text) };
    let mut builder = Runtime::builder().tier(tier).compile_mode(mode).console(console);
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

/// Runs the preloads and the program, under one time limit.
pub fn execute(runtime: &mut Runtime, program: &Program, options: &Engine) -> Result<(), Failure> {
    let read = |path: &Path| Ok((path.display().to_string(), source::read_file(path).map_err(Failure::Usage)?));
    let preloads = program.preload.iter().map(|path| read(path)).collect::<Result<Vec<_>, Failure>>()?;
    let (name, text) = match (&program.eval, &program.file) {
        (Some(code), _) => ("<eval>".to_owned(), code.clone()),
        (None, Some(path)) if path != Path::new("-") => read(path)?,
        (None, _) => ("<stdin>".to_owned(), source::read_stdin().map_err(Failure::Usage)?),
    };
    let start = Instant::now();
    let remaining = || options.timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
    for (name, text) in &preloads {
        let script = Script::new(name, text)?;
        runtime.set_timeout(remaining());
        runtime.run::<()>(&script)?;
    }
    let script = if program.strict { Script::strict(&name, &text) } else { Script::new(&name, &text) }?;
    runtime.set_timeout(remaining());
    Ok(runtime.run(&script)?)
}
