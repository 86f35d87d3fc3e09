//! Arithmetic and bitwise operators: on int32s in the main line, and on doubles beside it once they have been seen.

use surmise_bytecode::{Binary, BinaryOp, Rhs, Unary, UnaryOp};
use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W32, W64};
use surmise_codegen::regs::{ARG4, FLOAT0, FLOAT1, RESULT};
use surmise_codegen::{self as codegen, CheckedOp, FloatOp, Label, Operand};
use surmise_vm::Value;
use surmise_vm::cache::Seen;

use super::compiler::{A, B, C, Compiler, INT_TAG, Known, TEMP};
use crate::helpers;

fn float_op(op: BinaryOp) -> Option<FloatOp> {
    match op {
        BinaryOp::Add => Some(FloatOp::Add),
        BinaryOp::Sub => Some(FloatOp::Sub),
        BinaryOp::Mul => Some(FloatOp::Mul),
        BinaryOp::Div => Some(FloatOp::Div),
        _ => None,
    }
}

impl Compiler<'_> {
    /// Fast paths use an immediate as it is, so only the others need it in `B`.
    pub fn load_immediate_operand(&mut self, rhs: Rhs) {
        if let Rhs::Int(int) = rhs {
            self.load_value(B, Value::int(int));
        }
    }

    pub fn binary(&mut self, Binary { op, dst, lhs, rhs }: Binary) {
        let seen = self.seen();
        self.load(A, lhs);
        if let Rhs::Reg(rhs) = rhs {
            self.load(B, rhs);
        }
        if op == BinaryOp::Add && seen.contains(Seen::STRING) {
            self.load_immediate_operand(rhs);
            self.attempt(helpers::baseline_concatenate(), C);
            return self.put(dst);
        }
        let done = self.m.label();
        let general = self.out_of_line(|this| {
            this.load_immediate_operand(rhs);
            this.m.mov(ARG4, op as u8);
            this.attempt(helpers::baseline_binary(), C);
            this.m.jump(done);
        });
        let doubles = float_op(op).filter(|_| seen.intersects(Seen::DOUBLE | Seen::OVERFLOW)).map(|op| {
            self.out_of_line(|this| {
                this.load_immediate_operand(rhs);
                this.unbox_number(FLOAT0, A, general);
                this.unbox_number(FLOAT1, B, general);
                this.m.float_binary(op, FLOAT0, FLOAT0, FLOAT1);
                this.box_number();
                this.m.jump(done);
            })
        });
        let path_for = |case| doubles.filter(|_| seen.contains(case)).unwrap_or(general);
        let b = match rhs {
            Rhs::Reg(_) => {
                self.unless_ints(A, B, path_for(Seen::DOUBLE));
                Operand::from(B)
            }
            Rhs::Int(int) => {
                self.unless_int(A, path_for(Seen::DOUBLE));
                Operand::from(int)
            }
        };
        self.int_binary(op, b, path_for(Seen::OVERFLOW));
        self.box_int();
        self.m.bind(done);
        self.put_known(dst, if seen.is_empty() { Known::LikelyInt } else { Known::Nothing });
    }

    /// `RESULT = A op b`, or a jump to `other` where that may be no int32.
    fn int_binary(&mut self, op: BinaryOp, b: Operand, other: Label) {
        let m = &mut self.m;
        match op {
            BinaryOp::Add => m.checked(CheckedOp::Add, W32, RESULT, A, b, other),
            BinaryOp::Sub => m.checked(CheckedOp::Sub, W32, RESULT, A, b, other),
            BinaryOp::Mul => {
                m.checked(CheckedOp::Mul, W32, RESULT, A, b, other);
                if !matches!(b, Operand::Imm(1..)) {
                    let not_zero = m.label();
                    m.branch(NotEqual, W32, RESULT, 0, not_zero);
                    m.or(W32, TEMP, A, b);
                    m.branch(Less, W32, TEMP, 0, other);
                    m.bind(not_zero);
                }
            }
            BinaryOp::Mod => {
                m.branch(Less, W32, A, 0, other);
                m.branch(LessOrEqual, W32, b, 0, other);
                m.binary(codegen::BinaryOp::RemUnsigned, W32, RESULT, A, b);
            }
            BinaryOp::BitAnd => m.and(W32, RESULT, A, b),
            BinaryOp::BitOr => m.or(W32, RESULT, A, b),
            BinaryOp::BitXor => m.xor(W32, RESULT, A, b),
            BinaryOp::Shl => m.shift_left(W32, RESULT, A, b),
            BinaryOp::Sar => m.shift_right_signed(W32, RESULT, A, b),
            BinaryOp::Shr => {
                m.shift_right(W32, RESULT, A, b);
                if !matches!(b, Operand::Imm(1..32)) {
                    m.branch(Less, W32, RESULT, 0, other);
                }
            }
            BinaryOp::Div | BinaryOp::Pow => m.jump(other),
        }
    }

    pub fn unary(&mut self, Unary { op, dst, src }: Unary) {
        self.or_step(Some(dst), |this, slow| {
            this.load(RESULT, src);
            let converts = matches!(op, UnaryOp::ToNumber | UnaryOp::ToNumeric);
            if converts && this.seen().contains(Seen::DOUBLE | Seen::OVERFLOW) {
                return this.m.branch(NoBits, W64, RESULT, INT_TAG, slow);
            }
            this.unless_int(RESULT, slow);
            let m = &mut this.m;
            match op {
                UnaryOp::ToNumber | UnaryOp::ToNumeric => return,
                UnaryOp::Increment => m.checked(CheckedOp::Add, W32, RESULT, RESULT, 1, slow),
                UnaryOp::Decrement => m.checked(CheckedOp::Sub, W32, RESULT, RESULT, 1, slow),
                UnaryOp::BitNot => m.unary(codegen::UnaryOp::Not, W32, RESULT, RESULT),
                UnaryOp::Negate => {
                    // Zero and the least int32 have no int32 for their negative.
                    m.branch(NoBits, W32, RESULT, i32::MAX, slow);
                    m.unary(codegen::UnaryOp::Neg, W32, RESULT, RESULT);
                }
            }
            this.box_int();
        });
    }
}
