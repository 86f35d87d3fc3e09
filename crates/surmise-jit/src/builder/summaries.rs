//! Calls that are not inlined, but whose callee's optimized code is known to write little.
//!
//! That code could do more only by taking an exit, which fires its watchpoint. The caller is then discarded, and returns
//! into its call's lazy exit before it has relied on anything.

use surmise_optimizer::Heaps;
use surmise_remarks::RemarkCode;
use surmise_vm::Code;

use super::{Features, GraphBuilder};
use crate::function::FunctionData;

/// Outside loops, what stays known is not worth being discarded with the callee.
const MIN_FREQUENCY: f32 = 4.0;

impl GraphBuilder<'_> {
    /// Tells the passes what the call through `entry` writes, if that is known.
    pub(super) fn summarize_call(&mut self, callee: Code, entry: u64) {
        if !self.has(Features::EFFECT_SUMMARIES) || self.frequency < MIN_FREQUENCY {
            return;
        }
        match self.assume_summary(callee) {
            Ok(writes) => {
                self.ir.declare_summary(entry, writes);
                let what = if writes.is_empty() { "nothing that exists before the call" } else { "only some fields" };
                self.note(RemarkCode::EffectsKnown, || format!("{} writes {what}", callee.name()));
            }
            Err(reason) => {
                self.note(RemarkCode::EffectsUnknown, || format!("{} may do anything: {reason}", callee.name()));
            }
        }
    }

    fn assume_summary(&mut self, callee: Code) -> Result<Heaps, String> {
        let data = callee.existing_body().map(FunctionData::of).filter(|data| !data.age.is_dormant.get());
        let code = data.and_then(|data| data.optimized_at(None));
        let code = code.ok_or("it has no optimized code")?;
        if !code.losses.is_empty() {
            return Err("its code has lost a bet".to_owned());
        }
        let writes = code.summary.clone().map_err(|op| format!("its code has `{op}`"))?;
        let cx = self.cx;
        if !self.assume(|| Some(code.watch_summary(cx))) {
            return Err("its code or this one has been discarded too often".to_owned());
        }
        // A collection discards code without an exit. It must never take the callee's and leave the caller's.
        code.compilation.cells().into_iter().for_each(|cell| self.root(cell));
        Ok(writes)
    }
}
