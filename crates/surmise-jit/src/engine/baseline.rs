//! Moving a function from the interpreter to baseline code.

use std::rc::Rc;
use std::time::Instant;

use surmise_codegen::CallSites;
use surmise_remarks::RemarkCode;
use surmise_vm::{Body, Context, StackFrame};

use super::registry::Resident;
use super::{Engine, report};
use crate::baseline::{self, BaselineCode};
use crate::function::FunctionData;

impl Resident for BaselineCode {
    fn code(&self) -> &surmise_codegen::MachineCode {
        self.code()
    }

    fn call_sites(&self) -> &CallSites {
        self.call_sites()
    }

    fn function(&self) -> surmise_vm::Code {
        self.function
    }

    fn frames_at(&self, offset: u32) -> Vec<StackFrame> {
        self.frame_at(offset).into_iter().collect()
    }
}

impl Engine {
    /// If there is no memory for the code, the function stays in the interpreter.
    pub(super) fn compile_baseline(&self, cx: &Context, body: &Body) {
        let start = Instant::now();
        let code = self.machine(cx).and_then(|machine| baseline::compile(cx, body.code, &machine.memory)).map(Rc::new);
        if let Some(code) = &code {
            let (time, bytes) = (start.elapsed(), code.code().size());
            cx.remark(|| report::compiled(RemarkCode::Baseline, body.code, "compiled to baseline code", time, bytes));
            self.publish_code(RemarkCode::Baseline, body.code, code.code(), code.instruction_size(), |_| None);
            self.registry.add(cx, code.clone());
        }
        FunctionData::of(body).baseline.replace(Some(code));
        self.choose_entry(body);
    }
}
