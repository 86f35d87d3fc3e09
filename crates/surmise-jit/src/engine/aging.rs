//! Freeing the machine code of functions that have long been idle.
//!
//! Lower tiers count their calls, but optimized code does not. So at the end of an *epoch* it goes *dormant*: calls go
//! to a lower tier, where the first of them wakes it. A function that no call has reached for a whole epoch loses its code.

use std::cell::Cell;

use rustc_hash::FxHashSet;
use surmise_vm::{Body, Context, Value};

use super::Engine;
use crate::function::FunctionData;

const MAJOR_COLLECTIONS_PER_EPOCH: u64 = 16;

#[derive(Default)]
pub(crate) struct Age {
    /// The function's count of calls when the last epoch ended.
    calls: Cell<Option<u32>>,
    pub is_dormant: Cell<bool>,
}

impl Engine {
    /// Marking has just ended, and the code of dead functions is gone.
    pub(super) fn age_code(&self, cx: &Context) {
        let ends_epoch = (cx.heap.stats().major_collections + 1).is_multiple_of(MAJOR_COLLECTIONS_PER_EPOCH);
        // A compilation in progress may rely on any code, and an observer reports on all of it.
        if !ends_epoch || !self.queue.compilations().is_empty() || cx.observer().is_some() {
            return;
        }
        let mut settled: FxHashSet<u64> = cx.running_code().map(|code| Value::from(code).bits()).collect();
        self.walk_all(cx, |_, frame| {
            settled.insert(Value::from(frame.owner.function()).bits());
            true
        });
        let residents = self.registry.residents().all();
        for function in residents.iter().map(|resident| resident.function()) {
            if settled.insert(Value::from(function).bits())
                && let Some(body) = function.existing_body()
            {
                self.age_function(cx, body);
            }
        }
    }

    fn age_function(&self, cx: &Context, body: &Body) {
        let (data, calls) = (FunctionData::of(body), Some(body.calls.get()));
        let was_called = data.age.calls.replace(calls) != calls;
        match data.optimized_at(None) {
            Some(code) if !data.age.is_dormant.get() => {
                // Its callers may count on every call's running this very code.
                if code.summary_watch.get().is_none_or(|watch| self.registry.dependents(watch).is_empty()) {
                    code.summary_watch.set(None);
                    data.age.is_dormant.set(true);
                    body.budget.set(0);
                    self.choose_entry(body);
                }
            }
            _ if was_called => {}
            _ => self.free_code(cx, body),
        }
    }

    /// No frame is in any of it.
    fn free_code(&self, cx: &Context, body: &Body) {
        let data = FunctionData::of(body);
        for code in data.optimized.take() {
            code.is_valid.set(false);
            self.registry.remove(cx, &*code);
        }
        if let Some(code) = data.baseline.take().flatten() {
            self.registry.remove(cx, &*code);
        }
        data.age.is_dormant.set(false);
        self.choose_entry(body);
        self.forget_heat(body);
    }
}
