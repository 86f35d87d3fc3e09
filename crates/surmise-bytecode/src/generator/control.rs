//! Leaving early: `break`, `continue`, `return` and exceptions, and what must run on their way out.
//!
//! That code is never emitted at the jump, where it would lie inside handlers that must not see it. The innermost
//! construct that cares intercepts the exit, and resumes it after its own code. A `finally` block is emitted once and
//! remembers the exit as a token. An iterator is closed by so little code that each exit gets a copy.

use surmise_syntax::Name;

use super::Generator;
use super::draft::Label;
use crate::{Instr, Reg};

/// The tokens of a finalizer. Each intercepted exit has one of its own, counting up from `FIRST_EXIT`.
const FALL_THROUGH: i16 = 0;
pub(super) const THROW: i16 = 1;
const FIRST_EXIT: i16 = 2;

pub(super) enum Control {
    /// A labelled statement, and its end.
    Named(Name, Label),
    Break(Label),
    Continue(Label),
    Intercept(Interceptor),
}

pub(super) struct Interceptor {
    /// Carries the value of a `return`, or an exception.
    value: Reg,
    /// For a finalizer: its token register and its start.
    finalizer: Option<(Reg, Label)>,
    /// Each distinct exit. The label is where it goes unless there is a finalizer.
    exits: Vec<(Exit, Label)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// To a label that belongs to `controls[depth]`.
    Jump {
        depth: usize,
        label: Label,
    },
    Return,
}

impl Generator<'_> {
    pub(super) fn under(&mut self, control: Control, body: impl FnOnce(&mut Self)) {
        self.controls.push(control);
        body(self);
        self.controls.pop();
    }

    pub(super) fn break_exit(&self, name: Option<Name>) -> Exit {
        let mut controls = self.controls.iter().enumerate().rev();
        let found = controls.find_map(|(depth, control)| match *control {
            Control::Named(own, label) if name == Some(own) => Some(Exit::Jump { depth, label }),
            Control::Break(label) if name.is_none() => Some(Exit::Jump { depth, label }),
            _ => None,
        });
        found.expect("the parser checks that a break has a target")
    }

    pub(super) fn continue_exit(&self, name: Option<Name>) -> Exit {
        let mut loops = self.controls.iter().enumerate().filter_map(|(depth, control)| match *control {
            Control::Continue(label) => Some((depth, label)),
            _ => None,
        });
        let found = match name.map(|_| self.break_exit(name)) {
            Some(Exit::Jump { depth: named, .. }) => loops.find(|&(depth, _)| depth > named),
            _ => loops.next_back(),
        };
        let (depth, label) = found.expect("the parser checks that a continue has a target");
        Exit::Jump { depth, label }
    }

    /// The index of the innermost control that intercepts `exit`.
    fn interceptor_of(&self, exit: Exit) -> Option<usize> {
        let innermost = self.controls.iter().rposition(|control| matches!(control, Control::Intercept(_)))?;
        (!matches!(exit, Exit::Jump { depth, .. } if depth > innermost)).then_some(innermost)
    }

    /// Where `exit` goes, if it takes only a jump to get there.
    pub(super) fn direct_label(&self, exit: Exit) -> Option<Label> {
        match exit {
            Exit::Jump { label, .. } if self.interceptor_of(exit).is_none() => Some(label),
            _ => None,
        }
    }

    pub(super) fn return_value(&mut self, value: Reg) {
        self.leave(Exit::Return, value);
    }

    /// Takes an exit. Only a return looks at `value`.
    pub(super) fn leave(&mut self, exit: Exit, value: Reg) {
        if !self.is_reachable() {
            return;
        }
        let Some(index) = self.interceptor_of(exit) else {
            return match exit {
                Exit::Jump { label, .. } => self.jump(label),
                Exit::Return => {
                    self.mark_done();
                    self.emit(Instr::Return { src: value });
                }
            };
        };
        let fresh = self.label();
        let Control::Intercept(interceptor) = &mut self.controls[index] else { unreachable!("it was just found") };
        let number = interceptor.exits.iter().position(|&(known, _)| known == exit).unwrap_or_else(|| {
            interceptor.exits.push((exit, fresh));
            interceptor.exits.len() - 1
        });
        let (carrier, finalizer, stub) = (interceptor.value, interceptor.finalizer, interceptor.exits[number].1);
        if exit == Exit::Return {
            self.copy(carrier, value);
        }
        if let Some((token, _)) = finalizer {
            self.emit(Instr::LoadInt { dst: token, value: i32::from(FIRST_EXIT) + number as i32 });
        }
        self.jump(finalizer.map_or(stub, |(_, start)| start));
    }

    /// Runs `body`, and returns the exits that tried to leave it, each with the label that it jumped to instead.
    pub(super) fn intercepting(
        &mut self,
        value: Reg,
        finalizer: Option<(Reg, Label)>,
        body: impl FnOnce(&mut Self),
    ) -> Vec<(Exit, Label)> {
        self.controls.push(Control::Intercept(Interceptor { value, finalizer, exits: Vec::new() }));
        body(self);
        let Some(Control::Intercept(interceptor)) = self.controls.pop() else { unreachable!("controls nest") };
        interceptor.exits
    }

    /// `handle` is given the register that holds the exception.
    pub(super) fn try_catch(&mut self, body: impl FnOnce(&mut Self), handle: impl FnOnce(&mut Self, Reg)) {
        let (handler, end) = (self.label(), self.label());
        self.guarded(handler, body);
        self.jump(end);
        self.with_temporaries(|this| {
            let exception = this.temporary();
            this.catch(handler, exception);
            handle(this, exception);
        });
        self.bind(end);
    }

    /// Emits `cleanup` on each way out of `body` but its end, telling it whether the way is an exception.
    /// `body` is given the handler, and guards with it the parts whose exceptions count.
    pub(super) fn with_cleanup(&mut self, body: impl FnOnce(&mut Self, Label), cleanup: impl Fn(&mut Self, bool)) {
        let (value, handler, end) = (self.temporary(), self.label(), self.label());
        let exits = self.intercepting(value, None, |this| body(this, handler));
        self.jump(end);
        self.catch(handler, value);
        cleanup(self, true);
        self.emit(Instr::Throw { src: value });
        for (exit, stub) in exits {
            self.bind(stub);
            cleanup(self, false);
            self.leave(exit, value);
        }
        self.bind(end);
    }

    /// Runs `finalizer` however `body` ends, and then goes on as `body` meant to.
    /// It is given the token and the value, and may turn them into a [`THROW`].
    pub(super) fn with_finalizer(&mut self, body: impl FnOnce(&mut Self), finalizer: impl FnOnce(&mut Self, Reg, Reg)) {
        let (mark, token, value) = (self.mark(), self.temporary(), self.undefined());
        let (handler, start) = (self.label(), self.label());
        let exits = self.intercepting(value, Some((token, start)), |this| this.guarded(handler, body));
        let falls_through = self.is_reachable();
        self.emit(Instr::LoadInt { dst: token, value: FALL_THROUGH.into() });
        self.jump(start);
        self.catch(handler, value);
        self.emit(Instr::LoadInt { dst: token, value: THROW.into() });
        self.bind(start);
        finalizer(self, token, value);

        if exits.len() >= (i16::MAX - FIRST_EXIT) as usize {
            self.fail("Too many jumps leave one try block");
        }
        for (number, (exit, _)) in (FIRST_EXIT..i16::MAX).zip(exits) {
            self.when_int(token, number, |this| this.leave(exit, value));
        }
        let rethrow = |this: &mut Self| this.emit(Instr::Throw { src: value });
        if falls_through {
            self.when_int(token, THROW, rethrow)
        } else {
            rethrow(self)
        }
        self.release(mark);
    }
}
