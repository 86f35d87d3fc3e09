//! Running a module without waiting, as `require` does.

use std::collections::HashSet;

use surmise_vm::bytecode::{IndirectExport, LocalExport, ModuleInfo, Text};
use surmise_vm::{Context, JsResult, List, Value};

use super::exports::Resolver;
use super::{Body, Exports, Module, Phase};
use crate::control::promise::PromiseState;

impl Module {
    /// Runs the module, and gives what `require` makes of it. If it would have to wait, nothing runs.
    pub fn require(self, cx: &Context) -> JsResult<Option<Value>> {
        self.link(cx)?;
        // In a cycle, the exports are those that exist so far.
        if self.0.phase.get() != Phase::Evaluating {
            if self.would_wait(cx)? {
                return Ok(None);
            }
            let evaluation = self.evaluate(cx)?;
            evaluation.mark_handled();
            if let PromiseState::Rejected(error) = evaluation.state() {
                return Err(cx.throw(error));
            }
        }
        let exports = |name| JsResult::Ok(Resolver::default().resolve(cx, self.0, Some(&Text::from(name)))?.is_ok());
        if exports("module.exports")? {
            return self.namespace(cx)?.get(cx, cx.key("module.exports")).map(Some);
        }
        let needs_mark = exports("default")? && !exports("__esModule")?;
        if needs_mark { self.marked(cx)? } else { self }.namespace(cx).map(Some)
    }

    fn would_wait(self, cx: &Context) -> JsResult<bool> {
        let (pending, mut seen) = (List::from_slice(cx, &[self.0])?, HashSet::new());
        while let Some(module) = pending.pop() {
            cx.poll()?;
            match module.phase.get() {
                Phase::EvaluatingAsync => return Ok(true),
                Phase::Linked if module.info.has_top_level_await => return Ok(true),
                Phase::Linked if seen.insert(Value::from(module).bits()) => pending.append(cx, module.dependencies)?,
                _ => {}
            }
        }
        Ok(false)
    }

    /// A module with the same exports and `__esModule`, by which compiled imports know where to find the default.
    fn marked(self, cx: &Context) -> JsResult<Module> {
        let default = Text::from("default");
        let (export_name, import_name) = (default.clone(), Some(default));
        let info = ModuleInfo {
            local_exports: vec![LocalExport { export_name: Text::from("__esModule"), slot: 0 }],
            indirect_exports: vec![IndirectExport {
                export_name,
                request: 0,
                import_name,
                may_be_type: false,
                position: 0,
            }],
            star_exports: vec![0],
            ..ModuleInfo::default()
        };
        let exports = Exports::of(&info);
        let marked = Module::new(cx, self.name(), Body::None, info, exports, 1);
        marked.0.environment.set(cx, 0, true.into());
        marked.0.dependencies.push(cx, self.0)?;
        marked.0.phase.set(Phase::Evaluated);
        Ok(marked)
    }
}
