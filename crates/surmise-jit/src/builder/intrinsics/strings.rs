//! `String`.

use surmise_optimizer::{Condition, Op, Type, ValueId};
use surmise_vm::{Intrinsic, Value};

use crate::builder::GraphBuilder;
use crate::builder::calls::Call;
use crate::speculation::Reason;

const SURROGATE_MASK: i32 = 0xFC00;
const LEAD_SURROGATE: i32 = 0xD800;
const TRAIL_SURROGATE: i32 = 0xDC00;
/// A longer constant is compared by a call.
const MAX_NEEDLE: usize = 5;

impl GraphBuilder<'_> {
    pub(super) fn character(&mut self, tag: Intrinsic, call: &Call) -> Option<ValueId> {
        let string = call.this;
        self.check_type(string, Type::STRING);
        let index = match call.arguments.first() {
            Some(&index) => self.index(index),
            None => self.ir.int32(0),
        };
        let length = self.emit(Op::StringLength, &[string]);
        let missing = match tag {
            Intrinsic::StringCharCodeAt => Value::NAN,
            Intrinsic::StringCharAt => self.cx.empty_string().into(),
            _ => Value::UNDEFINED,
        };
        let has_overrun = self.losses(Reason::OutOfBounds) > 0;
        let missing = if has_overrun { Some(self.constant(missing)) } else { None };
        Some(self.within_bounds((index, length), missing, |this, index| {
            let unit = this.emit(Op::CharCodeAt, &[string, index]);
            if tag == Intrinsic::StringCodePointAt {
                let high_bits = this.with_int(Op::Int32And, unit, SURROGATE_MASK);
                let starts_pair = this.compare_with(Condition::Equal, high_bits, LEAD_SURROGATE);
                if this.losses(Reason::Overflow) > 0 {
                    let pair = |this: &mut Self| this.code_point_after_lead(string, (index, length), unit);
                    return this.choose(starts_pair, 0.5, pair, |this| this.box_int(unit));
                }
                this.guard(starts_pair, false, Reason::Overflow);
            }
            this.emit(if tag == Intrinsic::StringCharAt { Op::StringFromCharCode } else { Op::BoxInt32 }, &[unit])
        }))
    }

    /// The code point that starts with the surrogate `lead`, which lies at `index`.
    fn code_point_after_lead(
        &mut self,
        string: ValueId,
        (index, length): (ValueId, ValueId),
        lead: ValueId,
    ) -> ValueId {
        let (next, alone) = (self.with_int(Op::Int32Add, index, 1), self.box_int(lead));
        self.within_bounds((next, length), Some(alone), |this, next| {
            let trail = this.emit(Op::CharCodeAt, &[string, next]);
            let high_bits = this.with_int(Op::Int32And, trail, SURROGATE_MASK);
            let is_trail = this.compare_with(Condition::Equal, high_bits, TRAIL_SURROGATE);
            let joined = |this: &mut Self| {
                let high = this.with_int(Op::Int32Shl, lead, 10);
                let sum = this.emit(Op::Int32Add, &[high, trail]);
                let code_point = this.with_int(Op::Int32Add, sum, 0x10000 - (LEAD_SURROGATE << 10) - TRAIL_SURROGATE);
                this.box_int(code_point)
            };
            this.choose(is_trail, 0.99, joined, |_| alone)
        })
    }

    /// The units of a short constant.
    fn short_needle(&self, needle: ValueId) -> Option<Vec<u16>> {
        let chars = self.known(needle)?.as_string()?;
        let is_short = (1..=MAX_NEEDLE).contains(&chars.len());
        (is_short && self.losses(Reason::OutOfBounds) == 0).then(|| chars.chars(self.cx).iter().collect())
    }

    pub(super) fn starts_with(&mut self, string: ValueId, needle: ValueId, start: Option<ValueId>) -> Option<ValueId> {
        let units = self.short_needle(needle)?;
        self.check_type(string, Type::STRING);
        let start = match start {
            Some(start) => self.index(start),
            None => self.ir.int32(0),
        };
        let is_negative = self.compare_with(Condition::Less, start, 0);
        self.guard(is_negative, false, Reason::OutOfBounds);
        let length = self.emit(Op::StringLength, &[string]);
        let last_start = self.with_int(Op::Int32Sub, length, units.len() as i32);
        let fits = self.compare_ints(Condition::LessOrEqual, start, last_start);
        Some(self.has_units_at(string, start, fits, &units))
    }

    pub(super) fn ends_with(&mut self, string: ValueId, needle: ValueId) -> Option<ValueId> {
        let units = self.short_needle(needle)?;
        self.check_type(string, Type::STRING);
        let length = self.emit(Op::StringLength, &[string]);
        let start = self.with_int(Op::Int32Sub, length, units.len() as i32);
        let fits = self.compare_with(Condition::GreaterOrEqual, start, 0);
        Some(self.has_units_at(string, start, fits, &units))
    }

    /// `fits` tells whether the string has room for the units at `start`.
    fn has_units_at(&mut self, string: ValueId, start: ValueId, fits: ValueId, units: &[u16]) -> ValueId {
        let length = self.emit(Op::StringLength, &[string]);
        let mut mismatches = Vec::from_iter(self.fork(fits, 0.9));
        for (offset, &expected) in (0..).zip(units) {
            let index = self.with_int(Op::Int32Add, start, offset);
            let index = self.check(Op::CheckBounds, &[index, length], Reason::OutOfBounds);
            let unit = self.emit(Op::CharCodeAt, &[string, index]);
            let matches = self.compare_with(Condition::Equal, unit, expected.into());
            mismatches.extend(self.fork(matches, 0.5));
        }
        let (mut results, yes, no) = (Vec::new(), self.constant(true), self.constant(false));
        self.finish_arm(&mut results, yes);
        self.join_arms(mismatches);
        self.finish_arm(&mut results, no);
        self.join(results)
    }
}
