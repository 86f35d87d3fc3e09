//! Characters of strings, and the equality of values that may be strings.

use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W8, W16, W32, W64};
use surmise_codegen::lir::OnZero;
use surmise_codegen::regs::CONTEXT;
use surmise_codegen::{Address, Label, MacroAssembler, Operand, Reg, UnaryOp};
use surmise_optimizer::{Type, ValueId};

use super::Lowering;
use super::layout::*;
use super::predicates::{Outcomes, Test};
use super::type_test::{jump_if_type, jump_unless_type};

impl<'a> Lowering<'a> {
    pub(super) fn char_code_at(&mut self) {
        let (string, index) = (self.input(self.arg(0)), self.index(self.arg(1), 2));
        let (dst, flatten) = (self.early_output(), self.helpers.flatten);
        self.emit(move |m, at| {
            let (string, dst) = at.get((string, dst));
            let unit = |size: u8| -> Address { index.address(at, dst, size) };
            let (retry, done) = (m.here(), m.label());
            let unusual = m.out_of_line(|m| {
                let rope = m.label();
                m.branch(AnyBits, W32, string.at(STRING_FLAGS), ROPE, rope);
                m.load(W16, dst, unit(2));
                m.jump(done);
                m.bind(rope);
                at.slow_call(m, flatten, &[CONTEXT.into(), string.into()], None, OnZero::Continue);
                m.jump(retry);
            });
            m.mov(dst, string.at(STRING_DATA));
            m.branch(AnyBits, W32, string.at(STRING_FLAGS), ROPE | WIDE, unusual);
            m.load(W8, dst, unit(1));
            m.bind(done);
        });
    }

    pub(super) fn string_from_char_code(&mut self) {
        let (operands, helpers) =
            ((self.source(self.arg(0)), self.pending.temporary(), self.early_output()), self.helpers);
        self.emit(move |m, at| {
            let ((code, unit, dst), done) = (at.get(operands), m.label());
            let slow = m.out_of_line(|m| {
                at.slow_call(
                    m,
                    helpers.string_from_code_unit,
                    &[CONTEXT.into(), unit.into()],
                    Some(dst),
                    OnZero::Continue,
                );
                m.jump(done);
            });
            m.zero_extend(W16, unit, code);
            m.branch(Above, W32, unit, 0xFF, slow);
            m.mov(dst, helpers.single_characters);
            m.mov(dst, dst.indexed(unit, 8, 0));
            m.branch(Equal, W64, dst, 0, slow);
            m.bind(done);
        });
    }

    /// `a === b`, for operands that are both known to be a `known`.
    pub(super) fn strict_equal(&mut self, a: ValueId, b: ValueId, known: Type) -> Test<'a> {
        let (a_type, b_type) = (self.graph[a].ty & known, self.graph[b].ty & known);
        // The types in which different words may be equal values.
        let numbers = a_type.intersects(Type::NUMBER) && b_type.intersects(Type::NUMBER);
        let doubles = numbers && (a_type | b_type).contains(Type::DOUBLE);
        let contents = a_type & b_type & (Type::STRING | Type::BIGINT);
        if !doubles && contents.is_empty() {
            return self.compare(Equal, a, b);
        }
        let (operands, helper) = ((self.input(a), self.input(b), self.pending.temporary()), self.helpers.strict_equal);
        let spare = self.pending.temporary();
        Test::sequence(move |m, at, outcomes @ Outcomes { yes, no, .. }| {
            let (a, b, scratch) = at.get(operands);
            let slow = m.out_of_line(|m| {
                at.slow_call(m, helper, &[CONTEXT, a, b].map(Operand::from), Some(scratch), OnZero::Continue);
                m.branch(NotEqual, W8, scratch, 0, yes);
                m.jump(no);
            });
            let mut a_type = a_type;
            if doubles {
                let number = m.out_of_line(|m| {
                    jump_unless_type(m, b, b_type, Type::NUMBER, no);
                    m.and(W64, scratch, a, b);
                    m.branch(Below, W64, scratch, INT_TAG, slow);
                    m.branch(Equal, W64, a, b, yes);
                    m.jump(no);
                });
                jump_if_type(m, a, a_type, Type::NUMBER, number);
                a_type -= Type::NUMBER;
            }
            if contents.is_empty() {
                return outcomes.decide(m, Equal, W64, a, b);
            }
            m.branch(Equal, W64, a, b, yes);
            let by_content = Type::STRING | Type::SYMBOL | Type::BIGINT;
            if contents.contains(Type::BIGINT) {
                jump_unless_type(m, a, a_type, by_content, no);
                jump_unless_type(m, a, a_type & by_content, Type::STRING, slow);
            } else {
                jump_unless_type(m, a, a_type, Type::STRING, no);
            }
            jump_unless_type(m, b, b_type, Type::STRING, no);
            let field = |string: Reg, offset| Operand::from(string.at(offset));
            m.zero_extend(W32, scratch, field(a, STRING_FLAGS));
            m.and(W32, scratch, scratch, field(b, STRING_FLAGS));
            m.branch(AnyBits, W32, scratch, INTERNED, no);
            let same_length =
                m.out_of_line(|m| compare_short_texts(m, [a, b], [scratch, at.get(spare)], [yes, no, slow]));
            m.branch(Equal, W32, field(a, STRING_LENGTH), field(b, STRING_LENGTH), same_length);
            outcomes.conclude(m, no);
        })
    }
}

/// For strings of one length: compares the eight bytes that end with the last character. Characters always lie after the
/// fields of some cell, so those can be read. That settles it for short Latin-1 strings, and for most that differ.
fn compare_short_texts(m: &mut MacroAssembler, [a, b]: [Reg; 2], [word, other]: [Reg; 2], [yes, no, slow]: [Label; 3]) {
    const WORD_BYTES: i32 = 8;
    m.load(W32, word, a.at(STRING_FLAGS));
    m.or(W32, word, word, b.at(STRING_FLAGS));
    m.branch(AnyBits, W32, word, ROPE | WIDE, slow);
    for (string, last) in [(a, word), (b, other)] {
        m.load(W32, last, a.at(STRING_LENGTH));
        m.add(W64, last, last, string.at(STRING_DATA));
        m.mov(last, last.at(-WORD_BYTES));
    }
    m.xor(W64, word, word, other);
    // The bytes before the first character are the low ones. So count the equal bytes from the top.
    m.unary(UnaryOp::LeadingZeros, W64, word, word);
    m.shift_right(W32, word, word, 3);
    m.branch(AboveOrEqual, W32, word, a.at(STRING_LENGTH), yes);
    m.branch(Below, W32, word, WORD_BYTES, no);
    m.jump(slow);
}
