//! What self-hosted built-ins can do that scripts cannot. Each is written as a call of a name that starts with `$`.

use surmise_syntax::ast::{Expr, ExprKind, Link, LinkKind};

use super::Generator;
use super::call::callee_at;
use super::spill::{get_slot, set_slot};
use crate::coroutine::{CLOSURE_SLOT, MODE_SLOT, ResumeMode, SENT_SLOT, STATUS_SLOT, Status};
use crate::{FunctionFlags, Instr, Reg, RuntimeOp};

impl Generator<'_> {
    /// Generates the chain if it is the call of a primitive. One that has no result leaves the register unwritten.
    pub(super) fn primitive(&mut self, base: &Expr, links: &[Link], dst: Option<Reg>) -> Option<Reg> {
        if !self.job.flags.contains(FunctionFlags::BUILT_IN) {
            return None;
        }
        let (ExprKind::Identifier(id), [Link { kind: LinkKind::Call { arguments, .. }, .. }]) = (base.kind, links)
        else {
            return None;
        };
        let name = self.text(self.scopes[id].name).to_string();
        let name = name.strip_prefix('$')?;
        let dst = self.or_temporary(dst);
        self.with_temporaries(|this| {
            let operands: Vec<Reg> = arguments.iter().map(|argument| this.value(argument)).collect();
            match (name, &operands[..]) {
                ("stateOf", &[generator]) => this.compute(RuntimeOp::GeneratorState, dst, &[generator], 0),
                ("resume", &[state, sent]) => this.resume_generator(dst, state, sent),
                ("isDone", &[state]) => this.has_status(dst, state, Status::Done),
                ("passesResultOn", &[state]) => this.has_status(dst, state, Status::YieldResult),
                ("markDone", &[state]) => this.set_int(state, STATUS_SLOT, Status::Done as i32),
                ("releaseIfDone", &[state]) => this.perform(RuntimeOp::ReleaseGenerator, &[state], 0),
                _ => unreachable!("there is no primitive `{name}`"),
            }
        });
        Some(dst)
    }

    fn set_int(&mut self, state: Reg, slot: u32, value: i32) {
        let value = self.produce(|dst| Instr::LoadInt { dst, value });
        self.emit(set_slot(state, slot, value));
    }

    fn has_status(&mut self, dst: Reg, state: Reg, status: Status) {
        let lhs = self.produce(|dst| get_slot(dst, state, STATUS_SLOT));
        let rhs = self.produce(|dst| Instr::LoadInt { dst, value: status as i32 });
        self.emit(Instr::StrictEqual { dst, lhs, rhs });
    }

    /// `Construct` is the call that passes a `new_target`.
    fn resume_generator(&mut self, dst: Reg, state: Reg, sent: Reg) {
        self.set_int(state, MODE_SLOT, ResumeMode::Next as i32);
        self.set_int(state, STATUS_SLOT, Status::Running as i32);
        self.emit(set_slot(state, SENT_SLOT, sent));
        let callee = self.produce(|dst| get_slot(dst, state, CLOSURE_SLOT));
        let (this, new_target) = (self.undefined(), self.temporary());
        self.copy(new_target, state);
        let site = self.call_site(callee_at(0..0));
        self.emit(Instr::Construct { dst, callee, this, first: Reg::THIS, count: 0, site });
    }
}
