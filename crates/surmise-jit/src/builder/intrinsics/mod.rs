//! Built-ins that compile to a few instructions. A call has no feedback about its arguments, so each
//! starts with its narrowest form, and widens as bets are lost at its site.

mod arrays;
mod bind;
mod data_view;
mod numbers;
mod objects;
mod strings;

use surmise_optimizer::{Accept, Condition, Op, Type, ValueId};
use surmise_vm::cache::CallSite;
use surmise_vm::{Intrinsic, Value};

use super::calls::Call;
use super::{Features, GraphBuilder};
use crate::lower::MachineOp;
use crate::speculation::Reason;

const MAX_PUSHED: usize = 8;

impl<'a> GraphBuilder<'a> {
    /// `None` if the built-in must be called.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        call: &Call,
        site: Option<&'a CallSite>,
    ) -> Option<ValueId> {
        let wrong_types = self.losses(Reason::WrongType);
        if !self.has(Features::INTRINSICS) || !self.may_speculate() || wrong_types > 1 {
            return None;
        }
        let is_call = self.known(call.new_target) == Some(Value::UNDEFINED);
        let accept = if wrong_types == 0 { Accept::Numbers } else { Accept::Oddballs };
        let first_try = wrong_types == 0;
        Some(match (intrinsic, &call.arguments[..]) {
            (Intrinsic::ArrayConstructor, arguments) if first_try && (is_call || call.new_target == call.callee) => {
                let site = site?.allocation_site(self.cx);
                if let [length] = *arguments {
                    self.new_sized_array(site, length)
                } else {
                    self.new_array(site, arguments)
                }
            }
            (Intrinsic::ReturnThis, _) if is_call => call.this,
            (Intrinsic::FunctionBind, _) if is_call => self.bind(call)?,
            (Intrinsic::MathFloor, &[x]) => self.round(Op::Float64Floor, x, accept),
            (Intrinsic::MathCeil, &[x]) => self.round(Op::Float64Ceil, x, accept),
            (Intrinsic::MathRound, &[x]) => self.round(Op::Float64Round, x, accept),
            (Intrinsic::MathTrunc, &[x]) => self.round(Op::Float64Trunc, x, accept),
            (Intrinsic::MathSqrt, &[x]) => self.float_op(Op::Float64Sqrt, x, accept),
            (Intrinsic::MathFround, &[x]) => self.float_op(Op::Float64Fround, x, accept),
            (Intrinsic::MathPow, &[base, exponent]) => self.power(base, exponent, accept),
            (Intrinsic::MathAbs, &[x])
                if first_try && !self.is_probably_float(x) && self.losses(Reason::Overflow) == 0 =>
            {
                let int = self.int32(x);
                let result = self.check(Op::CheckedAbs, &[int], Reason::Overflow);
                self.box_int(result)
            }
            (Intrinsic::MathAbs, &[x]) => self.float_op(Op::Float64Abs, x, accept),
            (Intrinsic::MathMin, arguments @ [_, _, ..]) => {
                self.extreme([Op::Int32Min, Op::Float64Min], arguments, accept)
            }
            (Intrinsic::MathMax, arguments @ [_, _, ..]) => {
                self.extreme([Op::Int32Max, Op::Float64Max], arguments, accept)
            }
            (Intrinsic::MathImul, &[a, b]) => {
                let factors = [self.truncate(a, accept), self.truncate(b, accept)];
                let product = self.emit(Op::Int32Mul, &factors);
                self.box_int(product)
            }
            (Intrinsic::MathClz32, &[x]) => {
                let bits = self.truncate(x, accept);
                let count = self.machine(MachineOp::LeadingZeros, &[bits]);
                self.box_int(count)
            }
            (Intrinsic::NumberIsInteger, &[x]) => self.is_integer(x),
            (Intrinsic::GlobalIsNaN | Intrinsic::NumberIsNaN, &[x]) if first_try => {
                let float = self.float64(x, accept);
                let is_nan = self.emit(Op::Float64Compare { condition: Condition::NotEqual }, &[float, float]);
                self.box_boolean(is_nan)
            }
            (Intrinsic::StringFromCharCode, &[unit]) => {
                let unit = self.truncate(unit, accept);
                self.emit(Op::StringFromCharCode, &[unit])
            }
            (Intrinsic::StringCharCodeAt | Intrinsic::StringCharAt | Intrinsic::StringCodePointAt, [] | [_])
                if first_try =>
            {
                self.character(intrinsic, call)?
            }
            (Intrinsic::ArrayPush, values) if (1..=MAX_PUSHED).contains(&values.len()) => {
                self.push(call.this, values)?
            }
            (Intrinsic::ArrayPop, []) if self.losses(Reason::OutOfBounds) == 0 => self.pop(call.this)?,
            (Intrinsic::ArrayIsArray, &[value]) if first_try => self.is_array(value),
            (Intrinsic::StringStartsWith, &[needle]) if first_try => self.starts_with(call.this, needle, None)?,
            (Intrinsic::StringStartsWith, &[needle, start]) if first_try => {
                self.starts_with(call.this, needle, Some(start))?
            }
            (Intrinsic::StringEndsWith, &[needle]) if first_try => self.ends_with(call.this, needle)?,
            (Intrinsic::ObjectConstructor, &[object]) if first_try && is_call => {
                self.check_type(object, Type::RECEIVER);
                object
            }
            (Intrinsic::ObjectIs, &[a, b]) => self.same_value(a, b, first_try)?,
            (Intrinsic::ObjectHasOwn, &[object, key]) if first_try => self.has_own(object, key, call)?,
            (Intrinsic::ObjectHasOwnProperty, &[key]) if first_try => self.has_own(call.this, key, call)?,
            (Intrinsic::BigIntConstructor, &[x]) if first_try && is_call => self.bigint_from_int(x),
            (Intrinsic::BigIntAsIntN, &[bits, x]) if first_try => self.wrap_bigint(bits, x, true)?,
            (Intrinsic::BigIntAsUintN, &[bits, x]) if first_try => self.wrap_bigint(bits, x, false)?,
            (Intrinsic::DataViewByteLength, []) => self.view_length(call.this)?,
            (Intrinsic::DataViewGet(element), &[index, ref order @ ..]) if first_try => {
                self.get_from_view(element, call.this, index, order.first().copied())?
            }
            (Intrinsic::DataViewSet(element), &[index, value, ref order @ ..]) if first_try => {
                self.set_in_view(element, [call.this, index, value], order.first().copied())?
            }
            _ => return None,
        })
    }
}
