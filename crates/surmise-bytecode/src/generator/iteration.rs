//! The iteration protocols.
//!
//! An array whose iteration is untouched gets no iterator. It is read by index with ordinary instructions, which
//! collect ordinary feedback, and the choice is made at run time so that both ways share the code that uses the values.

use std::ops::Range;

use super::Generator;
use super::call::Arguments;
use super::draft::Label;
use crate::{Callee, CompareOp, ElementSite, Instr, Reg, RuntimeOp, Test, WellKnownSymbol};

const RESULT_IS_NO_OBJECT: &str = "Iterator result is not an object";

#[derive(Clone, Copy)]
pub(super) struct Iteration {
    /// The iterator, or the array.
    object: Reg,
    next: Reg,
    /// Holds the array's next index, or for an iterator its [mode](RuntimeOp::IteratorMode). An async iteration has none.
    index: Option<Reg>,
    /// Only a loop is worth the instructions that call `next` in line.
    is_loop: bool,
}

/// What takes the values of an iteration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Consumer {
    Pattern,
    Loop,
    AsyncLoop,
}

impl Generator<'_> {
    /// Starts iterating over the value in `object`, and takes that register over.
    pub(super) fn open_iteration(&mut self, object: Reg, text: Range<u32>, consumer: Consumer) -> Iteration {
        let is_loop = consumer != Consumer::Pattern;
        if consumer == Consumer::AsyncLoop {
            return Iteration { object, next: self.open_protocol(object, text, true), index: None, is_loop };
        }
        let (next, index, general, ready) = (self.temporary(), self.temporary(), self.label(), self.label());
        self.get_property(next, object, WellKnownSymbol::Iterator);
        self.jump_if_runtime(RuntimeOp::IsArrayIteration, false, &[object, next], general);
        self.emit(Instr::LoadInt { dst: index, value: 0 });
        self.jump(ready);
        self.bind(general);
        self.call_iterator_method(object, next, text);
        if is_loop {
            self.compute(RuntimeOp::IteratorMode, index, &[next], 0);
        } else {
            self.emit(Instr::LoadUndefined { dst: index });
        }
        self.bind(ready);
        Iteration { object, next, index: Some(index), is_loop }
    }

    /// Replaces the value in `object` with a real iterator over it, and returns where its `next` method is.
    pub(super) fn open_protocol(&mut self, object: Reg, text: Range<u32>, is_async: bool) -> Reg {
        let next = self.temporary();
        let open_sync = |this: &mut Self| {
            this.get_property(next, object, WellKnownSymbol::Iterator);
            this.call_iterator_method(object, next, text.clone());
        };
        if !is_async {
            open_sync(self);
            return next;
        }
        self.get_property(next, object, WellKnownSymbol::AsyncIterator);
        let adapt = |this: &mut Self| {
            open_sync(this);
            this.compute(RuntimeOp::CreateAsyncFromSyncIterator, object, &[object, next], 0);
            this.get_property(next, object, "next");
        };
        self.either(Test::Nullish, next, adapt, |this| this.call_iterator_method(object, next, text.clone()));
        next
    }

    /// Turns an iterable and its method into an iterator and its `next`, in place.
    fn call_iterator_method(&mut self, object: Reg, method: Reg, range: Range<u32>) {
        let none = Arguments::Registers { first: Reg::THIS, count: 0 };
        self.call(object, method, Some(object), none, Callee { range, is_iteration: true });
        self.require_object(object, "Result of the iterator method is not an object");
        self.get_property(method, object, "next");
    }

    /// Takes the next value, or jumps to `exhausted`. Either way `dst` is overwritten. With none, the value is skipped.
    pub(super) fn step(&mut self, iteration: Iteration, dst: Option<Reg>, exhausted: Label) {
        let Iteration { object, next, index, is_loop } = iteration;
        let (mark, is_skipped, dst) = (self.mark(), dst.is_none(), self.or_temporary(dst));
        if let Some(index) = index {
            let (general, end) = (self.label(), self.label());
            self.jump_if(if is_loop { Test::Nullish } else { Test::Undefined }, true, index, general);
            self.get_property(dst, object, "length");
            self.jump_if_compare(CompareOp::Less, false, index, dst, exhausted);
            self.emit(Instr::GetElement { dst, object, key: index, site: ElementSite::default() });
            self.emit(Instr::Increment { dst: index, src: index });
            self.jump(end);
            self.bind(general);
            if is_loop {
                self.when(Test::Null, true, index, |this| {
                    this.call_next(dst, iteration, exhausted);
                    this.jump(end);
                });
            }
            self.compute(RuntimeOp::IteratorStep, dst, &[object, next], is_skipped.into());
            self.jump_if(Test::Hole, true, dst, exhausted);
            self.bind(end);
        } else {
            self.call_method(dst, next, object, None);
            self.await_value(dst, dst);
            self.jump_if_result_is_done(dst, exhausted);
            self.get_property(dst, dst, "value");
        }
        self.release(mark);
    }

    fn call_next(&mut self, dst: Reg, iteration: Iteration, exhausted: Label) {
        self.call_method(dst, iteration.next, iteration.object, None);
        self.when(Test::Object, false, dst, |this| this.perform(RuntimeOp::RefuseIteratorResult, &[dst], 0));
        self.jump_if_done(dst, exhausted);
        self.get_property(dst, dst, "value");
    }

    pub(super) fn jump_if_result_is_done(&mut self, result: Reg, label: Label) {
        self.require_object(result, RESULT_IS_NO_OBJECT);
        self.jump_if_done(result, label);
    }

    fn jump_if_done(&mut self, result: Reg, label: Label) {
        self.with_temporaries(|this| {
            let done = this.temporary();
            this.get_property(done, result, "done");
            this.jump_if(Test::Truthy, true, done, label);
        });
    }

    /// Tells the iterator that it is abandoned. If `throwing`, nothing that goes wrong in doing so counts.
    pub(super) fn close_iteration(&mut self, iteration: Iteration, throwing: bool) {
        let object = iteration.object;
        match iteration.index {
            Some(index) => self.perform(RuntimeOp::IteratorClose, &[object, index], throwing.into()),
            None if throwing => self.try_catch(|this| this.close_protocol(object, true), |_, _| {}),
            None => self.close_protocol(object, true),
        }
    }

    pub(super) fn close_protocol(&mut self, iterator: Reg, is_async: bool) {
        self.with_temporaries(|this| {
            let result = this.temporary();
            this.get_property(result, iterator, "return");
            this.when(Test::Nullish, false, result, |this| {
                this.call_method(result, result, iterator, None);
                if is_async {
                    this.await_value(result, result);
                }
                this.require_object(result, RESULT_IS_NO_OBJECT);
            });
        });
    }
}
