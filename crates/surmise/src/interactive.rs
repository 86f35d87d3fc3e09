//! Text typed at a prompt, which may await and import at its top level.
//!
//! The text is read as a module, to learn what it declares and where its last statement starts. It then runs as the body
//! of an async function, or as a module if it imports, followed by statements that copy its declarations to globals.

use std::fmt::Write;
use std::sync::Arc;

use surmise_syntax::ast::StmtKind;
use surmise_syntax::{Arena, Source};

use crate::script::parser_options;
use crate::{Context, Error, Module, Promise, Result, Script};

/// Holds the value of the last statement.
const RESULT: &str = "$$";

struct Outline {
    declared: Vec<String>,
    /// Where the last statement starts, if it is an expression.
    last_expression: Option<usize>,
    needs_module: bool,
}

fn outline(source: &Arc<Source>) -> Result<Outline> {
    let arena = Arena::new();
    let unit = surmise_syntax::parse_module(&arena, source, &parser_options())
        .map_err(|error| Error::syntax(error, source))?;
    let module = unit.module.as_ref();
    let bindings = unit.scopes[unit.code.scope].bindings.iter().map(|&id| unit.names.text(unit.scopes[id].name));
    let imports = module.iter().flat_map(|module| &module.imports).map(|import| &import.local_name);
    // The parser's own hidden bindings have names that no script can spell.
    let is_variable = |name: &String| Script::strict("", &format!("var {name}")).is_ok();
    let last = unit.code.body.last().filter(|statement| matches!(statement.kind, StmtKind::Expression(_)));
    Ok(Outline {
        declared: bindings.chain(imports).map(ToString::to_string).filter(is_variable).collect(),
        last_expression: last.map(|statement| statement.start as usize),
        needs_module: module.is_some_and(|module| !module.requests.is_empty() || !module.local_exports.is_empty()),
    })
}

impl Context {
    /// Runs `source` as a REPL does: it may `await` and `import` at its top level. The promise has the value of its
    /// last statement, if that is an expression and there is no `import`. What it declares is copied to global
    /// variables when it has finished.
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
        let outline = outline(&Source::new(name, source))?;
        let mut epilogue = String::from("\n;");
        for name in &outline.declared {
            _ = write!(epilogue, "(0, eval)('var {name}; (function () {{ {name} = arguments[0] }})')({name});");
        }
        if outline.needs_module {
            let module = Module::new(name, &[source, &epilogue].concat())?;
            let done = self.run_module(&module)?;
            return self.eval::<crate::Function>("async (done) => void await done")?.call(self, (done,));
        }
        let wrap =
            |body: &str| Script::new(name, &format!("(async ({RESULT}) => {{ {body}{epilogue} return {RESULT} }})()"));
        let script = match outline.last_expression.map(|start| source.split_at(start)) {
            // Parentheses keep a comma expression whole, but do not fit where a comment follows the semicolon.
            Some((earlier, last)) => {
                wrap(&format!("{earlier};{RESULT} = ({}\n)", last.trim_end().trim_end_matches(';')))
                    .or_else(|_| wrap(&format!("{earlier};{RESULT} = {last}")))
            }
            None => wrap(source),
        };
        self.run(&script?)
    }
}
