//! Spread arguments and `apply`, as plain calls where the graph has made the array.
//!
//! An array that a script can reach may have changed since, so its values are loaded behind guards. The passes remove
//! the guards, the loads and the array if nothing has touched it.

use surmise_bytecode::{Instr, Reg, RuntimeOp};
use surmise_optimizer::{Condition, Op, Type, ValueId};
use surmise_vm::{ElementsKind, Value};

use super::calls::Call;
use super::{CalleeGuard, GraphBuilder};
use crate::helpers;
use crate::speculation::Reason;

/// A longer list stays an array.
const MAX_ARGUMENTS: usize = 16;
/// How far a call may be from the spread among its arguments, in instructions.
const LOOKAHEAD: usize = 64;

/// An array as it was made.
#[derive(Clone)]
pub(super) struct Literal {
    pub place: u32,
    pub kind: ElementsKind,
    pub values: Vec<ValueId>,
}

impl GraphBuilder<'_> {
    /// The values of an array, if the graph has made it with no holes.
    pub(super) fn values_of_array(&mut self, array: ValueId) -> Option<Vec<ValueId>> {
        let Literal { place, kind, values } = self.literals.get(&array)?.clone();
        if values.iter().any(|&value| self.known(value) == Some(Value::HOLE)) {
            return None;
        }
        if place + 1 == self.scope.place {
            return Some(values);
        }
        let has_changed = self.losses(Reason::WrongShape) + self.losses(Reason::Hoisted) > 0;
        if has_changed || kind.is_holey() || values.len() > MAX_ARGUMENTS {
            return None;
        }
        let shape = self.cx.realm().array_shape(self.cx, kind);
        self.check_shapes(array, &[shape.id()], Reason::WrongShape);
        let (elements, length) = self.dense_parts(array, true);
        let is_unchanged = self.compare_with(Condition::Equal, length, values.len() as i32);
        self.guard(is_unchanged, true, Reason::WrongShape);
        let load = |position| {
            let index = self.ir.int32(position as i32);
            let index = self.check(Op::CheckBounds, &[index, length], Reason::WrongShape);
            self.load_dense(kind, [elements, index, array], false)
        };
        Some((0..values.len()).map(load).collect())
    }

    /// What spreading `iterable` gives.
    fn spread_values(&mut self, iterable: ValueId) -> Option<Vec<ValueId>> {
        if !self.literals.contains_key(&iterable) || !self.assume_plain_array_spread() {
            return None;
        }
        self.values_of_array(iterable)
    }

    /// The values so far, if the register holds the arguments of a call to come. No script can reach such an array, so a
    /// longer one may take its place.
    fn arguments_so_far(&self, list: Reg) -> Option<Vec<ValueId>> {
        let values = &self.literals.get(&self.get(list))?.values;
        // A coroutine keeps a second copy of the register while it waits.
        if values.len() > MAX_ARGUMENTS || self.scope.code.template().is_coroutine() {
            return None;
        }
        for instr in self.scope.body.bytecode.instrs[self.scope.index as usize..].iter().take(LOOKAHEAD) {
            let mut is_used = false;
            instr.for_each_use(|register| is_used |= register == list);
            match *instr {
                Instr::Runtime { op: RuntimeOp::CallSpread, c, imm: 0, .. } if c == list => {
                    return Some(values.clone());
                }
                Instr::Runtime { op: RuntimeOp::AppendSpread, a, .. } if a == list => {}
                Instr::ArrayAppend { array, .. } if array == list => {}
                _ if is_used || instr.def() == Some(list) => return None,
                _ => {}
            }
        }
        None
    }

    fn replace_arguments(&mut self, list: Reg, values: &[ValueId]) {
        self.scope.registers[list.index()] = self.new_array_of(ElementsKind::PackedAny, 0, values);
    }

    /// `AppendSpread`. False if it needs the general form.
    pub(super) fn spread_into_arguments(&mut self, list: Reg, iterable: ValueId) -> bool {
        if let Some(earlier) = self.arguments_so_far(list)
            && let Some(spread) = self.spread_values(iterable)
        {
            self.replace_arguments(list, &[earlier, spread].concat());
            return true;
        }
        self.literals.remove(&self.get(list));
        false
    }

    /// `ArrayAppend`
    pub(super) fn append(&mut self, list: Reg, value: ValueId) -> ValueId {
        if !self.is(value, Type::HOLE)
            && let Some(mut values) = self.arguments_so_far(list)
        {
            values.push(value);
            self.replace_arguments(list, &values);
            return self.undefined();
        }
        self.literals.remove(&self.get(list));
        self.call_runtime(helpers::append(), &[self.get(list), value])
    }

    /// `CallSpread`. `None` if it needs the general form.
    pub(super) fn call_spread(&mut self, [callee, this, list]: [ValueId; 3], is_iterable: bool) -> Option<ValueId> {
        if self.losses(Reason::WrongType) > 0 {
            return None;
        }
        let arguments = if is_iterable { self.spread_values(list)? } else { self.literals.get(&list)?.values.clone() };
        if arguments.iter().any(|&argument| self.is(argument, Type::HOLE)) {
            return None;
        }
        self.check_type(callee, Type::CALLABLE);
        let call = Call::new(callee, this, arguments, self.undefined());
        Some(self.call_known(call, None, CalleeGuard::Watchpoint))
    }
}
