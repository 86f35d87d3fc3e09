//! Destructuring, for declarations, parameters and assignments alike.

use std::ops::Range;

use surmise_syntax::ast::{Element, Expr, Pattern, PatternKind, PropertyKey};

use super::Generator;
use super::draft::Label;
use super::iteration::{Consumer, Iteration};
use super::place::Place;
use crate::{Instr, Reg, RuntimeOp, Test};

pub(super) fn is_destructuring(target: &Pattern) -> bool {
    matches!(target.kind, PatternKind::Array { .. } | PatternKind::Object { .. })
}

/// A target that has been evaluated as far as it can be without its value.
struct Receiver {
    /// `None` for a nested pattern.
    place: Option<Place>,
    /// Where to put the value.
    value: Reg,
    position: u32,
}

impl Generator<'_> {
    /// Assigns `value` to any target. Nothing in the target may write that register.
    /// `text` is the source of the value, for errors.
    pub(super) fn destructure(&mut self, target: &Pattern, value: Reg, text: Range<u32>) {
        if self.must_stop() {
            return;
        }
        self.position = if text.is_empty() { target.start } else { text.start };
        self.with_temporaries(|this| match target.kind {
            PatternKind::Array { elements, rest } => this.destructure_array(elements, rest, value, text),
            PatternKind::Object { properties, rest } => this.destructure_object(properties, rest, value),
            _ => {
                let place = this.place(target, &[]);
                this.write(place, value);
            }
        });
    }

    /// Replaces an undefined `value` with the default of `element`.
    pub(super) fn apply_default(&mut self, element: Element, value: Reg) {
        if let Some(default) = element.default {
            let naming = self.naming_for(element.target);
            self.when(Test::Undefined, true, value, |this| _ = this.named_value(default, naming, Some(value)));
        }
    }

    fn receiver_for(&mut self, target: &Pattern, default: Option<&Expr>) -> Receiver {
        self.position = target.start;
        let place = (!is_destructuring(target)).then(|| self.place_ahead(target, default.as_slice()));
        let value = self.scratch(place.and_then(|place| self.register_of(place)));
        Receiver { place, value, position: self.position }
    }

    fn hand_over(&mut self, element: Element, receiver: Receiver) {
        self.apply_default(element, receiver.value);
        self.position = receiver.position;
        match receiver.place {
            Some(place) => self.write(place, receiver.value),
            None => self.destructure(element.target, receiver.value, 0..0),
        }
    }

    fn destructure_object(&mut self, properties: &[(PropertyKey, Element)], rest: Option<&Pattern>, object: Reg) {
        // Reading the first property makes the same check, if nothing can be observed before it.
        let first_read_checks = matches!(properties, [(PropertyKey::Named(_), first), ..]
            if !matches!(first.target.kind, PatternKind::Member(_)));
        if !first_read_checks {
            self.when(Test::Nullish, true, object, |this| {
                this.throw_type_error("Cannot destructure null or undefined")
            });
        }
        let excluded = rest.map(|_| self.temporary());
        if let Some(excluded) = excluded {
            self.empty_array(excluded);
        }
        for &(key, element) in properties {
            let mark = self.mark();
            let key = self.converted_key(key);
            if let Some(array) = excluded {
                let value = self.key_register(key);
                self.emit(Instr::ArrayAppend { array, value });
            }
            let receiver = self.receiver_for(element.target, element.default);
            self.read(Place::Member { object, key }, Some(receiver.value));
            self.hand_over(element, receiver);
            self.release(mark);
        }
        if let (Some(target), Some(excluded)) = (rest, excluded) {
            let receiver = self.receiver_for(target, None);
            self.new_object(receiver.value, Reg::THIS, &[], 0);
            self.perform(RuntimeOp::CopyDataProperties, &[receiver.value, object, excluded], 0);
            self.hand_over(Element { target, default: None }, receiver);
        }
    }

    fn destructure_array(
        &mut self,
        elements: &[Option<Element>],
        rest: Option<&Pattern>,
        iterable: Reg,
        text: Range<u32>,
    ) {
        let (position, iterable) = (self.position, self.duplicate(iterable));
        let iteration = self.open_iteration(iterable, text, Consumer::Pattern);
        let done = self.produce(|dst| Instr::LoadFalse { dst });
        // The handler covers the targets and the defaults. An iterator that itself throws is not closed.
        let body = |this: &mut Self, handler: Label| {
            for (index, element) in elements.iter().enumerate() {
                let mark = this.mark();
                let receiver = element.map(|it| this.guarded(handler, |this| this.receiver_for(it.target, it.default)));
                this.step_or_undefined(iteration, receiver.as_ref().map(|it| it.value), done, index == 0);
                if let (Some(element), Some(receiver)) = (*element, receiver) {
                    this.guarded(handler, |this| this.hand_over(element, receiver));
                }
                this.release(mark);
            }
            if let Some(target) = rest {
                let receiver = this.guarded(handler, |this| this.receiver_for(target, None));
                this.collect_rest(iteration, receiver.value, done);
                this.hand_over(Element { target, default: None }, receiver);
            }
        };
        let close = |this: &mut Self, throwing: bool| {
            this.position = position;
            this.when(Test::Truthy, false, done, |this| this.close_iteration(iteration, throwing));
        };
        self.with_cleanup(body, close);
        if rest.is_none() {
            close(self, false);
        }
    }

    /// Takes one value, into `dst` unless it is skipped.
    fn step_or_undefined(&mut self, iteration: Iteration, dst: Option<Reg>, done: Reg, is_first: bool) {
        let (exhausted, end) = (self.label(), self.label());
        if !is_first {
            self.jump_if(Test::Truthy, true, done, exhausted);
        }
        self.step(iteration, dst, exhausted);
        self.jump(end);
        self.bind(exhausted);
        self.load_boolean(done, true);
        if let Some(dst) = dst {
            self.emit(Instr::LoadUndefined { dst });
        }
        self.bind(end);
    }

    fn collect_rest(&mut self, iteration: Iteration, array: Reg, done: Reg) {
        let (value, exhausted) = (self.temporary(), self.label());
        self.empty_array(array);
        self.jump_if(Test::Truthy, true, done, exhausted);
        self.repeat(|this| {
            this.step(iteration, Some(value), exhausted);
            this.emit(Instr::ArrayAppend { array, value });
        });
        self.bind(exhausted);
        self.load_boolean(done, true);
    }
}
