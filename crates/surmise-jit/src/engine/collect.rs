//! Generated code and the collector.
//!
//! Code that is running is a root. Other code holds objects weakly, as feedback does, and is discarded when one dies.

use std::any::Any;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use surmise_vm::{Context, MachineFrame, Marker, Survivors, Trace, Value};

use super::{Engine, Optimized};

impl Engine {
    pub(super) fn describe_frames(&self, cx: &Context, clear_dead_slots: bool) -> Vec<MachineFrame> {
        let mut frames = Vec::new();
        self.walk_all(cx, |code, frame| {
            if clear_dead_slots {
                frame.fill_dead_slots(Value::UNDEFINED.bits());
            }
            let constants = code.zip(frame.pending_exit()).map(|(code, exit)| code.exits.constants_of(exit));
            frames.push(MachineFrame {
                stack_pointer: frame.stack_pointer(),
                live_slots: frame.live_words().collect(),
                arguments: frame.arguments(),
                constants: constants.into_iter().flatten().map(|bits| bits as usize).collect(),
            });
            true
        });
        frames
    }

    /// An optimized frame need not keep its callee. One that will only take its exit needs few of its constants, and the
    /// one that it lost its code for may well be garbage.
    pub(super) fn trace_code_in_use(&self, cx: &Context, marker: &mut Marker) {
        self.queue.compilations().values().for_each(|compilation| compilation.trace(marker));
        let mut seen = FxHashSet::default();
        self.walk(cx, |code, frame| {
            let is_leaving = frame.pending_exit().is_some();
            if seen.insert((code.number, is_leaving)) {
                if is_leaving { code.compilation.trace_structure(marker) } else { code.compilation.trace(marker) }
            }
            true
        });
    }

    pub(super) fn sweep(&self, cx: &Context, survivors: Survivors) {
        self.free_retired(cx);
        let residents = self.registry.residents().all();
        for resident in residents {
            if cx.has_dead(survivors, &resident.function()) {
                self.registry.remove(cx, &*resident);
            } else if let Ok(code) = (resident as Rc<dyn Any>).downcast::<Optimized>()
                && code.is_valid.get()
                && cx.has_dead(survivors, &code.compilation)
            {
                // No bet was lost, so the function needs only to grow hot again.
                self.withdraw(&code);
                self.forget_heat(code.compilation.body());
                self.registry.remove(cx, &*code);
            }
        }
    }
}
