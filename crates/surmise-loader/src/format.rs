//! Whether a text is a classic script, CommonJS or an ES module. Where its name and its package leave that open, the
//! parser is asked.

use std::sync::Arc;

use surmise_vm::bytecode::{
    CompiledModule, Error, ErrorKind, FunctionFlags, FunctionTemplate, Language, Options, Source, compile_common_js,
    compile_module, compile_script,
};

/// What a file's extension or package says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    Module,
    CommonJs,
    /// The package's `type` is `commonjs`. Its builds for bundlers are ES modules all the same.
    CommonJsPackage,
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// What the host runs first. It is a classic script unless it must be something else.
    Program,
    /// The user's own file, imported. It is an ES module unless it must be CommonJS.
    Imported,
    /// Part of a package, or required. It is CommonJS unless it must be an ES module.
    Dependency,
}

pub enum Compiled {
    Script(Arc<FunctionTemplate>),
    CommonJs(Arc<FunctionTemplate>),
    Module(CompiledModule),
}

pub fn compile(source: &Arc<Source>, declared: Declared, role: Role, options: &Options) -> Result<Compiled, Error> {
    let module = || compile_module(source, options).map(Compiled::Module);
    let common_js = || compile_common_js(source, options);
    let uses_common_js = |code: &FunctionTemplate| code.flags.contains(FunctionFlags::USES_COMMON_JS);
    let preferably_common_js = || common_js().map(Compiled::CommonJs).or_else(|error| or_else(error, module));
    let is_javascript = source.language() == Language::JavaScript;
    match (declared, role) {
        (Declared::Module, _) => module(),
        (Declared::CommonJs, _) if is_javascript => common_js().map(Compiled::CommonJs),
        // The TypeScript compiler would turn the imports of a `.cts` file into calls of `require`.
        (Declared::CommonJs, _) => preferably_common_js(),
        (Declared::CommonJsPackage, Role::Imported) | (_, Role::Dependency) if is_javascript => preferably_common_js(),
        (_, Role::Imported | Role::Dependency) => match common_js() {
            Ok(code) if uses_common_js(&code) => Ok(Compiled::CommonJs(code)),
            Ok(_) => module(),
            Err(error) => or_else(error, module),
        },
        (_, Role::Program) => match compile_script(source, options) {
            Ok(script) => {
                // A script that asks whether there is a `module` is ready to run without one.
                let may_do_without =
                    declared == Declared::Nothing && script.flags.contains(FunctionFlags::PROBES_COMMON_JS);
                let code = (uses_common_js(&script) && !may_do_without).then(common_js).and_then(Result::ok);
                Ok(code.map_or(Compiled::Script(script), Compiled::CommonJs))
            }
            Err(as_script) => or_else(as_script, module).or_else(|error| match common_js() {
                Ok(code) if uses_common_js(&code) || declared == Declared::CommonJsPackage => {
                    Ok(Compiled::CommonJs(code))
                }
                Ok(_) => Err(error),
                Err(as_common_js) => or_else(error, || Err(as_common_js)),
            }),
        },
    }
}

/// Tries another reading. If that fails too, the one that got further is the one that the author meant.
fn or_else(first: Error, second: impl FnOnce() -> Result<Compiled, Error>) -> Result<Compiled, Error> {
    if first.kind != ErrorKind::Syntax {
        return Err(first);
    }
    second().map_err(
        |second| if second.position > first.position || second.kind != ErrorKind::Syntax { second } else { first },
    )
}
