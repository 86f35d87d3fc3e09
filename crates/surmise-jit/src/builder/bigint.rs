//! BigInt arithmetic.
//!
//! Each operation is a call. But the low word of a sum, a product or a bitwise result depends only on the low words of
//! its operands. So where a result is cut to 64 bits, the expression is computed again in registers, and the calls
//! are left with no use. They can be removed only if they cannot throw, which is why operands are bet to be short.

use surmise_bytecode::BinaryOp;
use surmise_optimizer::{AliasClass, Condition, Op, Type, ValueId, Width};
use surmise_vm::cache::Seen;
use surmise_vm::operations::bigint::MAX_SHORT_BITS;
use surmise_vm::{JsBigInt, Value, layout};

use super::GraphBuilder;
use crate::helpers;
use crate::lower::MachineOp;
use crate::speculation::Reason;

const WORD_BITS: u32 = u64::BITS;
/// How many levels of an expression are computed again.
const MAX_DEPTH: u32 = 6;

/// A BigInt that the graph computes, with a bound on its size.
#[derive(Clone, Copy)]
pub(super) enum ShortBigInt {
    Word { word: ValueId, is_signed: bool },
    Result { op: BinaryOp, operands: [ValueId; 2], bits: u32 },
}

/// The operation on low words, for the operators that have one and treat their operands alike.
fn word_operation(op: BinaryOp) -> Option<MachineOp> {
    match op {
        BinaryOp::Sub => Some(MachineOp::WordSub),
        BinaryOp::Mul => Some(MachineOp::WordMul),
        BinaryOp::BitAnd => Some(MachineOp::WordAnd),
        BinaryOp::BitOr => Some(MachineOp::WordOr),
        BinaryOp::BitXor => Some(MachineOp::WordXor),
        _ => None,
    }
}

impl GraphBuilder<'_> {
    fn known_bigint(&self, value: ValueId) -> Option<JsBigInt> {
        self.known(value).and_then(Value::cast)
    }

    fn known_unsigned(&self, value: ValueId) -> Option<u64> {
        self.known_bigint(value)?.to_i128()?.try_into().ok()
    }

    /// Whether the value is certainly in `0..2^64`.
    fn is_unsigned_word(&self, value: ValueId) -> bool {
        self.known_unsigned(value).is_some()
            || matches!(self.bigints.get(&value), Some(ShortBigInt::Word { is_signed: false, .. }))
    }

    pub(super) fn bigint_from_word(&mut self, word: ValueId, is_signed: bool) -> ValueId {
        let helper = if is_signed { helpers::bigint_from_signed() } else { helpers::bigint_from_unsigned() };
        let bigint = self.call_runtime(helper, &[word]);
        self.bigints.insert(bigint, ShortBigInt::Word { word, is_signed });
        bigint
    }

    /// The value modulo 2^64, guarded to be a BigInt.
    pub(super) fn low_word(&mut self, value: ValueId) -> ValueId {
        self.check_type(value, Type::BIGINT);
        self.low_word_within(value, MAX_DEPTH)
    }

    fn low_word_within(&mut self, value: ValueId, depth: u32) -> ValueId {
        if let Some(known) = self.known_bigint(value) {
            return self.word(known.to_u64_wrapping());
        }
        match self.bigints.get(&value).copied() {
            Some(ShortBigInt::Word { word, .. }) => word,
            Some(ShortBigInt::Result { op, operands, .. }) if depth > 0 => {
                let words = operands.map(|operand| self.low_word_within(operand, depth - 1));
                match op {
                    BinaryOp::Add => self.emit(Op::WordAdd, &words),
                    BinaryOp::Shl => self.machine(MachineOp::WordShl, &words),
                    _ => self.machine(word_operation(op).expect("no other result is recorded"), &words),
                }
            }
            _ => self.call_runtime(helpers::bigint_low_word(), &[value]),
        }
    }

    /// A bound on the bits of a BigInt's magnitude, guarded if it is not known.
    fn bound_bits(&mut self, value: ValueId) -> u32 {
        match (self.known_bigint(value), self.bigints.get(&value)) {
            (Some(known), _) => known.digits().len() as u32 * WORD_BITS,
            (_, Some(ShortBigInt::Word { .. })) => WORD_BITS,
            (_, Some(&ShortBigInt::Result { bits, .. })) => bits,
            (None, None) => {
                let length = self.load(value, layout::BIGINT_LENGTH, Width::Int32, AliasClass::Immutable);
                let is_short = self.compare_with(Condition::BelowOrEqual, length, JsBigInt::FEW_DIGITS as i32);
                self.guard(is_short, true, Reason::Overflow);
                JsBigInt::FEW_DIGITS as u32 * WORD_BITS
            }
        }
    }

    pub(super) fn bigint_binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId, seen: Seen) -> ValueId {
        self.check_type(a, Type::BIGINT);
        self.check_type(b, Type::BIGINT);
        if let Some(result) = self.binary_within_word(op, a, b) {
            return result;
        }
        let operands = [self.ir.int32(op as i32), a, b];
        let has_low_word = match op {
            BinaryOp::Add => true,
            BinaryOp::Shl => self.known_unsigned(b).is_some_and(|count| count < WORD_BITS.into()),
            _ => word_operation(op).is_some(),
        };
        if has_low_word && !seen.contains(Seen::OVERFLOW) {
            // The sum of the sizes bounds all these results. A shift counts as a product with one word.
            let bits = self.bound_bits(a) + self.bound_bits(b) + 1;
            if bits <= MAX_SHORT_BITS {
                let result = self.call_runtime(helpers::short_bigint_binary(), &operands);
                self.bigints.insert(result, ShortBigInt::Result { op, operands: [a, b], bits });
                return result;
            }
        }
        self.call_runtime(helpers::bigint_binary(), &operands)
    }

    /// The operations whose result certainly fits in a word.
    fn binary_within_word(&mut self, op: BinaryOp, a: ValueId, b: ValueId) -> Option<ValueId> {
        let (operation, is_signed) = match op {
            BinaryOp::BitAnd if self.is_unsigned_word(a) || self.is_unsigned_word(b) => (MachineOp::WordAnd, false),
            BinaryOp::BitOr | BinaryOp::BitXor if self.is_unsigned_word(a) && self.is_unsigned_word(b) => {
                (word_operation(op)?, false)
            }
            BinaryOp::Sar if self.known_unsigned(b)? < WORD_BITS.into() => match *self.bigints.get(&a)? {
                ShortBigInt::Word { is_signed: true, .. } => (MachineOp::WordSar, true),
                ShortBigInt::Word { is_signed: false, .. } => (MachineOp::WordShr, false),
                ShortBigInt::Result { .. } => return None,
            },
            _ => return None,
        };
        let words = [self.low_word(a), self.low_word(b)];
        let word = self.machine(operation, &words);
        Some(self.bigint_from_word(word, is_signed))
    }

    /// `BigInt.asIntN` and `BigInt.asUintN`
    pub(super) fn wrap_bigint(&mut self, bits: ValueId, value: ValueId, is_signed: bool) -> Option<ValueId> {
        let bits = self.known(bits)?.as_int().filter(|bits| (1..=WORD_BITS as i32).contains(bits))?;
        let mut word = self.low_word(value);
        let spare_bits = WORD_BITS - bits as u32;
        if spare_bits > 0 {
            let count = self.word(spare_bits.into());
            let raised = self.machine(MachineOp::WordShl, &[word, count]);
            word = self.machine(if is_signed { MachineOp::WordSar } else { MachineOp::WordShr }, &[raised, count]);
        }
        Some(self.bigint_from_word(word, is_signed))
    }

    /// `BigInt(value)`, for an int32.
    pub(super) fn bigint_from_int(&mut self, value: ValueId) -> ValueId {
        let int = self.int32(value);
        let word = self.machine(MachineOp::SignExtend, &[int]);
        self.bigint_from_word(word, true)
    }
}
