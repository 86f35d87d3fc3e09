//! Text typed at a prompt: a classic script that may await at its top level, and may start with imports.
//!
//! The imports run first, as a module of their own that exports what they bind. The script has blanks in their place,
//! so that its positions stay true.

use std::sync::Arc;

use surmise_builtins::control::promise::{Handlers, Promise as RawPromise};
use surmise_syntax::{Arena, Source};
use surmise_vm::bytecode::{self, FunctionTemplate};
use surmise_vm::{self as vm, Attributes, Closure, Code, Descriptor, JsResult};

use crate::convert::from_raw;
use crate::script::parser_options;
use crate::{Context, Error, Language, Module, Promise, Result};

fn compile(source: &Arc<Source>) -> Result<Arc<FunctionTemplate>> {
    bytecode::compile_async_script(source, &parser_options()).map_err(|error| Error::syntax(error, source))
}

/// The length of the imports that `source` starts with, and the names that they bind.
fn leading_imports(source: &Arc<Source>) -> Result<Option<(usize, Vec<String>)>> {
    let arena = Arena::new();
    let unit = surmise_syntax::parse_module(&arena, source, &parser_options());
    let unit = unit.map_err(|error| Error::syntax(error, source))?;
    // An import is no statement of the body.
    let length = unit.code.body.first().map_or(source.bytes().len(), |statement| statement.start as usize);
    let module = unit.module.filter(|module| !module.requests.is_empty());
    Ok(module.map(|module| (length, module.imports.iter().map(|import| import.local_name.to_string()).collect())))
}

fn blank(text: &str) -> String {
    let blank = |character: char| match character {
        '\n' | '\r' | '\u{2028}' | '\u{2029}' => character.to_string(),
        _ => " ".repeat(character.len_utf16()),
    };
    text.chars().map(blank).collect()
}

fn define_globals(vm: &vm::Context, exports: vm::Value) -> JsResult<()> {
    let define = |key: vm::Key, value| {
        if vm.realm().lexicals(vm).ordinary_get_own(vm, key).is_some() {
            return Err(vm.syntax_error(format!("Identifier '{}' has already been declared", key.display(vm))));
        }
        vm.global().define_or_throw(vm, key, Descriptor::data(value, Attributes::DEFAULT))
    };
    exports.to_object(vm)?.for_each_enumerable(vm, |key| !key.is_symbol(), define)
}

static IMPORTED: Handlers = Handlers {
    fulfilled: |vm, [exports, script, promise]| {
        let result = define_globals(vm, exports).and_then(|()| script.call(vm, vm::Value::UNDEFINED, &[]));
        Promise::settle(vm, promise, vm.catch(result)?)
    },
    rejected: |vm, [reason, _, promise]| Promise::settle(vm, promise, Err(reason)),
};

impl Context {
    /// Runs `source` as a REPL does: as a classic script in the global scope, which may `await` at its top level. The
    /// promise follows the value of its last statement.
    ///
    /// The text may start with `import` declarations, whose values are copied to global variables.
    ///
    /// ```
    /// # use surmise::Runtime;
    /// let mut rt = Runtime::new();
    /// let entry = rt.eval_async("<input>", "const six = await 6; six * 7")?;
    /// assert_eq!(rt.resolve::<i32>(&entry)?, 42);
    /// assert_eq!(rt.global::<i32>("six")?, 6);
    /// # Ok::<(), surmise::Error>(())
    /// ```
    pub fn eval_async(&mut self, name: &str, source: &str) -> Result<Promise> {
        let whole = Source::new(name, source);
        let as_script = match compile(&whole) {
            Ok(script) => return self.execute(|cx, vm| Ok(from_raw(cx, vm.run_script(script)?)?)),
            Err(error) => error,
        };
        // The reading that gets further is the one that the author meant.
        let reach = |error: &Error| error.position().map(|at| (at.line, at.column));
        let (length, names) = match leading_imports(&whole) {
            Ok(Some(imports)) => imports,
            Err(as_module) if reach(&as_module) > reach(&as_script) => return Err(as_module),
            _ => return Err(as_script),
        };
        let (imports, rest) = source.split_at(length);
        let script = compile(&Source::new(name, &(blank(imports) + rest)))?;
        let module = format!("{imports}\nexport {{ {} }}", names.join(", "));
        let loading = self.run_module(&Module::in_language(name, &module, Language::JavaScript)?)?;
        self.execute(|cx, vm| {
            let script =
                Closure::new(vm, Code::new(vm, vm.realm(), script, vm::Value::UNDEFINED), vm::Value::UNDEFINED);
            let promise = RawPromise::new(vm);
            let loading = RawPromise::from_value(loading.raw(cx)?).expect("the handle was made from a promise");
            loading.then_native(vm, &IMPORTED, [script.into(), promise.into()]);
            Ok(Promise::wrap(cx, promise.into()))
        })
    }
}
