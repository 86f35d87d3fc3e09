//! Which function an optimized frame is running, for the `caller` of a sloppy function.
//!
//! The lazy exit of the frame's pending call names the callee of each inlined function. If the allocation of that
//! closure was removed, it is built now, with all that it refers to. The frame must then go on with those very
//! objects, so its code is discarded, and they are kept for its exit.

use std::cell::RefCell;
use std::collections::HashMap;

use surmise_vm::{Closure, Context, Root, StackFrame, Value};

use super::deoptimize::{Objects, Rebuilder};
use super::{Engine, Optimized};
use crate::builder::slot;
use crate::lower::TakenExit;
use crate::speculation::Reason;

/// The objects that were built ahead of their frame's exit, by its frame pointer.
#[derive(Default, Root)]
pub(super) struct BuiltEarly(RefCell<HashMap<usize, Objects>>);

impl BuiltEarly {
    pub fn take(cx: &Context, frame_pointer: usize) -> Objects {
        cx.state::<BuiltEarly>().0.borrow_mut().remove(&frame_pointer).unwrap_or_default()
    }
}

impl Engine {
    /// `depth` counts the frames that stack traces show.
    pub(super) fn callee_at(&self, cx: &Context, mut depth: usize) -> Option<Closure> {
        let _unrooted = cx.heap.pause();
        let (mut callee, mut spoiled) = (None, None);
        self.walk(cx, |code, frame| {
            for (level, place) in code.compilation.inlining_chain(frame.site.origin).enumerate() {
                if StackFrame::at(place.code, place.index, 0, true).is_none() {
                    continue;
                }
                if depth > 0 {
                    depth -= 1;
                    continue;
                }
                let Some((id, _)) = frame.site.lazy_exit else { return false };
                let mut objects = BuiltEarly::take(cx, frame.frame_pointer());
                callee = frame.with_slots(|slots| read_callee(cx, &code.exits.with_id(id, slots), level, &mut objects));
                if !objects.is_empty() {
                    cx.state::<BuiltEarly>().0.borrow_mut().insert(frame.frame_pointer(), objects);
                    spoiled = Some(code.code.address());
                }
                return false;
            }
            true
        });
        if let Some(code) = spoiled.and_then(|address| self.registry.optimized_at(address)) {
            self.count_loss(&code);
            self.discard(cx, &[code]);
        }
        callee
    }

    /// So that a function whose closures keep being asked for is not compiled for ever.
    fn count_loss(&self, code: &Optimized) {
        if code.is_valid.get() {
            code.compilation.data().history.record(Reason::AssumptionInvalidated, self.options.deopts_to_disable());
        }
    }
}

/// `level` counts the exit's frames from the innermost.
fn read_callee(cx: &Context, exit: &TakenExit, level: usize, objects: &mut Objects) -> Option<Closure> {
    let &(_, callee) = exit.frames().nth(level)?.slots.iter().find(|&&(slot, _)| slot == slot::CALLEE)?;
    if !exit.survives_call(callee) {
        return None;
    }
    let bits = Rebuilder { cx, exit, objects }.bits(exit.slot(callee));
    // SAFETY: the slot of a callee holds a value, and it was read from where the frame keeps it.
    unsafe { Value::from_bits(bits) }.cast()
}
