//! Modules: compiled ones, and the host's part in finding those that are imported.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use surmise_builtins::control::module::{self as raw, ModuleHost, ModuleKind};
use surmise_builtins::control::promise::{Handlers, Promise as RawPromise};
use surmise_vm::bytecode::{self, CompiledModule, Source};
use surmise_vm::{self as vm, JsResult};

use crate::convert::scalars::from_text;
use crate::runtime::Host;
use crate::script::parser_options;
use crate::{Context, Error, Language, Promise, Result};

/// Finds and reads the modules that scripts import. An error becomes the exception of the `import`.
///
/// ```
/// # use surmise::{Error, ModuleLoader, Object, Result, Runtime};
/// struct Library;
///
/// impl ModuleLoader for Library {
///     fn load(&mut self, name: &str) -> Result<String> {
///         match name {
///             "circle" => Ok("export const area = (r) => Math.PI * r * r".into()),
///             _ => Err(Error::new(format!("there is no module {name}"))),
///         }
///     }
/// }
///
/// let mut rt = Runtime::builder().module_loader(Library).build()?;
/// let loading = rt.import("circle")?;
/// let exports: Object = rt.resolve(&loading)?;
/// assert_eq!(exports.call_method::<f64>(&mut rt, "area", (1,))?, std::f64::consts::PI);
/// # Ok::<(), Error>(())
/// ```
pub trait ModuleLoader: Send + 'static {
    /// The name of the module that the script or module named `referrer` means by `specifier`. Equal names are the
    /// same module. By default the name is the specifier.
    fn resolve(&mut self, specifier: &str, referrer: &str) -> Result<String> {
        _ = referrer;
        Ok(specifier.to_owned())
    }

    /// The module's text: code, unless it is imported `with { type: "json" }` or `"text"`.
    fn load(&mut self, name: &str) -> Result<String>;

    /// The content of a module that is imported `with { type: "bytes" }`. By default, its text as UTF-8.
    fn load_bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        self.load(name).map(String::into_bytes)
    }

    /// What the module's code is written in. By default [its name tells](Language::of).
    fn language(&mut self, name: &str) -> Language {
        Language::of(name)
    }

    /// The properties of the module's `import.meta`. By default, its name as `url`.
    fn import_meta(&mut self, name: &str) -> Vec<(String, String)> {
        vec![("url".to_owned(), name.to_owned())]
    }
}

/// A module, compiled once to run in any runtime on any thread. Clones share the bytecode.
#[derive(Clone)]
pub struct Module(pub(crate) Code);

#[derive(Clone)]
pub(crate) enum Code {
    Standard(Arc<CompiledModule>),
    #[cfg(feature = "files")]
    CommonJs(Arc<bytecode::FunctionTemplate>),
}

impl Module {
    /// Compiles `source`. Its imports are resolved against `name`, which also [gives its language](Language::of). Other
    /// modules can import it by that name once it runs.
    pub fn new(name: &str, source: &str) -> Result<Module> {
        Module::in_language(name, source, Language::of(name))
    }

    /// As [`Module::new`], whatever the name ends in.
    pub fn in_language(name: &str, source: &str, language: Language) -> Result<Module> {
        let source = language.source(name, source);
        let compiled = bytecode::compile_module(&source, &parser_options());
        Ok(Module(Code::Standard(Arc::new(compiled.map_err(|error| Error::syntax(error, &source))?))))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = match &self.0 {
            Code::Standard(compiled) => &compiled.function,
            #[cfg(feature = "files")]
            Code::CommonJs(function) => function,
        };
        f.debug_tuple("Module").field(&function.source.name()).finish()
    }
}

impl Context {
    /// Starts to run `module`, after what it imports. The promise gives its exports, or whatever went wrong.
    pub fn run_module(&mut self, module: &Module) -> Result<Promise> {
        self.start_module(|vm| match &module.0 {
            Code::Standard(compiled) => Ok(raw::Module::instantiate(vm, compiled).register(ModuleKind::JavaScript)),
            #[cfg(feature = "files")]
            Code::CommonJs(function) => surmise_loader::common_js_module(vm, function.clone()),
        })
    }

    /// As [`Context::run_module`], for a module from the loader, which is given an empty referrer.
    pub fn import(&mut self, specifier: &str) -> Result<Promise> {
        self.start_module(|vm| raw::Module::load(vm, specifier, "", ModuleKind::JavaScript))
    }

    fn start_module(&mut self, find: impl FnOnce(&vm::Context) -> JsResult<raw::Module>) -> Result<Promise> {
        static EVALUATED: Handlers = Handlers {
            fulfilled: |vm, [_, module, promise]| {
                let Some((module, promise)) = raw::Module::from_value(module).zip(RawPromise::from_value(promise))
                else {
                    return Ok(());
                };
                // An export called `then` must not make the exports a thenable.
                module.namespace(vm).map(|exports| promise.fulfill(vm, exports))
            },
            rejected: |vm, [reason, _, promise]| Promise::settle(vm, promise, Err(reason)),
        };
        self.execute(|cx, vm| {
            let promise = RawPromise::new(vm);
            let handle = Promise::wrap(cx, promise.into());
            match vm.catch(find(vm).and_then(|module| Ok((module, module.evaluate(vm)?))))? {
                Ok((module, evaluation)) => evaluation.then_native(vm, &EVALUATED, [module.into(), promise.into()]),
                Err(reason) => promise.reject(vm, reason),
            }
            Ok(handle)
        })
    }
}

pub(crate) enum Loader {
    Custom(Box<dyn ModuleLoader>),
    #[cfg(feature = "files")]
    Files(Box<crate::FileLoader>),
}

/// A loader has no way into the runtime, so it is never borrowed twice.
struct CustomHost(RefCell<Box<dyn ModuleLoader>>);

pub(crate) fn install(vm: &vm::Context, loader: Option<Loader>) {
    match loader {
        None => {}
        Some(Loader::Custom(loader)) => raw::set_host(vm, Box::new(CustomHost(RefCell::new(loader)))),
        #[cfg(feature = "files")]
        Some(Loader::Files(loader)) => loader.install(vm),
    }
}

/// The value of a JSON module. An error in it is reported as one in code would be.
pub(crate) fn parse_json(vm: &vm::Context, name: &str, text: &str) -> JsResult<vm::Value> {
    let value = surmise_builtins::fundamental::parse_json(vm, from_text(vm, text)?.to_js_string(vm)?);
    vm.catch(value)?.map_err(|reason| {
        let error = Context::reenter(vm, |cx| Error::thrown(cx, vm, reason));
        let source = Source::new(name, text);
        Error::throw_syntax(vm, json_failure(error.message(), &source), &source)
    })
}

/// `JSON.parse` tells its place only in its message, and none at the end of the text.
fn json_failure(message: &str, source: &Source) -> bytecode::Error {
    let placed = message.rsplit_once(" at position ").and_then(|(problem, units)| Some((problem, units.parse().ok()?)));
    let position = placed.map_or(source.bytes().len() as u32, |(_, units)| source.offset_of_utf16(units));
    let message = placed.map_or(message, |(problem, _)| problem).to_owned();
    bytecode::Error { kind: bytecode::ErrorKind::Syntax, message, position }
}

impl CustomHost {
    fn ask<R>(&self, vm: &vm::Context, ask: impl FnOnce(&mut dyn ModuleLoader) -> Result<R>) -> JsResult<R> {
        Host::call(vm, |_| Ok(ask(&mut **self.0.borrow_mut())?))
    }

    fn load(&self, vm: &vm::Context, name: &str, kind: ModuleKind) -> JsResult<raw::Module> {
        let text = || self.ask(vm, |loader| loader.load(name));
        match kind {
            ModuleKind::JavaScript => {
                let source = self.ask(vm, |loader| Ok(loader.language(name)))?.source(name, &text()?);
                let compiled = bytecode::compile_module(&source, &vm.parser_options());
                Ok(raw::Module::instantiate(
                    vm,
                    &compiled.map_err(|failure| Error::throw_syntax(vm, failure, &source))?,
                ))
            }
            ModuleKind::Json => raw::Module::with_default(vm, name, parse_json(vm, name, &text()?)?),
            ModuleKind::Text => raw::Module::with_default(vm, name, from_text(vm, &text()?)?),
            ModuleKind::Bytes => {
                raw::Module::from_bytes(vm, name, self.ask(vm, |loader| loader.load_bytes(name))?, kind)
            }
            ModuleKind::Required => {
                Err(vm.type_error(format!("Cannot require '{name}': this runtime has no file loader")))
            }
        }
    }
}

impl ModuleHost for CustomHost {
    fn import(&self, vm: &vm::Context, specifier: &str, referrer: &str, kind: ModuleKind) -> JsResult<raw::Module> {
        let name = self.ask(vm, |loader| loader.resolve(specifier, referrer))?;
        match raw::Module::registered(vm, &name, kind) {
            Some(known) => Ok(known),
            None => Ok(self.load(vm, &name, kind)?.register(kind)),
        }
    }

    fn initialize_meta(&self, vm: &vm::Context, name: &str, meta: vm::Object) -> JsResult<()> {
        let properties = Host::guard(vm, || self.0.borrow_mut().import_meta(name))?;
        properties.iter().try_for_each(|(key, value)| meta.create_data_property(vm, vm.key(key), from_text(vm, value)?))
    }
}
