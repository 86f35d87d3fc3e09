//! On-stack replacement: optimized code takes over a frame of a lower tier, which stays hidden on the register stack.
//!
//! An exit from that code runs a rebuilt frame further down the native stack. If the loop grew hot again and was replaced
//! from there, each round would go deeper. So the rebuilt frame hands its registers back to the hidden one and returns,
//! and the first replacement starts the new code.

use std::cell::Cell;
use std::rc::Rc;

use surmise_bytecode::{Instr, Reg};
use surmise_vm::interpreter::FrameRef;
use surmise_vm::{Context, JsResult, Value};

use super::{Engine, Optimized};

#[derive(Default)]
pub(super) struct Relay {
    /// The innermost frame that goes on with the work of a hidden one, which lies just beneath it.
    successor: Cell<Option<FrameRef>>,
    /// The code that a successor has returned to have started.
    next: Cell<Option<Rc<Optimized>>>,
}

impl Relay {
    pub fn with_successor<R>(&self, frame: FrameRef, run: impl FnOnce() -> R) -> R {
        let outer = self.successor.replace(Some(frame));
        let result = run();
        self.successor.set(outer);
        result
    }
}

impl Optimized {
    /// Whether an exit into code that never ran is only the end of the loop that this code was entered for. That is no lost
    /// bet, and the code may serve the next call. A branch does not tell which way it will go, so each call is believed once.
    pub(super) fn has_finished_its_loop(&self, outermost: FrameRef, innermost: FrameRef) -> bool {
        let (Some(header), body) = (self.compilation.header, self.compilation.body()) else { return false };
        let bytecode = &body.bytecode;
        let nest = bytecode.outermost_loop(header);
        let is_outside = |index| !nest.is_some_and(|nest| nest.contains(index));
        let leads_out = |index: u32| match bytecode.instrs[index as usize] {
            Instr::Jump { target } => is_outside(target.0),
            instr => is_outside(index) || matches!(instr, Instr::Return { .. }),
        };
        let mut may_leave = is_outside(outermost.index());
        if outermost == innermost {
            bytecode.for_each_successor(outermost.index(), |next| may_leave |= leads_out(next.0));
        }
        may_leave && self.finished_in_call.replace(Some(body.calls.get())) != Some(body.calls.get())
    }
}

impl Engine {
    /// Runs the rest of a frame that stands where `code` is entered.
    pub(super) fn take_over(&self, cx: &Context, frame: FrameRef, mut code: Rc<Optimized>) -> JsResult<Value> {
        if let Some(hidden) = frame.previous.filter(|_| self.osr.successor.get() == Some(frame)) {
            // SAFETY: the two frames are distinct, and have the same function.
            unsafe {
                hidden
                    .registers()
                    .copy_from_nonoverlapping(frame.registers(), frame.body().bytecode.register_count.into())
            };
            self.osr.next.set(Some(code));
            return Ok(Value::UNDEFINED);
        }
        // SAFETY: the loop below runs the rest of it.
        unsafe { frame.hide() };
        loop {
            let (entry, argv) =
                (code.entry(), if code.compilation.header.is_some() { frame.registers() } else { frame.argv });
            // The registry keeps the code while it runs, and no longer.
            drop(code);
            // SAFETY: the code was compiled to take these from a frame of this function at this place. It ignores a dead `this`.
            let result = unsafe {
                surmise_vm::jit_call!(
                    cx.trampoline(),
                    cx,
                    *frame.callee,
                    frame.read(Reg::THIS),
                    argv,
                    frame.argc as usize,
                    frame.new_target,
                    entry,
                    &mut 0,
                )
            };
            match self.osr.next.take() {
                Some(next) => code = next,
                None => return result,
            }
        }
    }
}
