//! Testing, boxing and storing values.

use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W8, W32, W64};
use surmise_codegen::regs::{ARG0, CONTEXT, FLOAT0, RESULT};
use surmise_codegen::{Address, FloatCondition, FloatReg, Label, Reg, RegSet};
use surmise_vm::layout::{self, Header};
use surmise_vm::{Kind, ShapeId, Value};

use super::compiler::{A, B, C, Compiler, INT_TAG, NOT_CELL, TEMP};
use crate::helpers;

pub const SHAPE: i32 = Header::SHAPE_OFFSET as i32;
pub const KIND: i32 = Header::KIND_OFFSET as i32;
const GC_BITS: i32 = Header::GC_OFFSET as i32;

// Adding the tag takes the offset off a double, and subtracting it puts it on.
const _: () = assert!(Value::INT_TAG.wrapping_add(Value::DOUBLE_OFFSET) == 0);

impl Compiler<'_> {
    pub fn load_value(&mut self, dst: Reg, value: Value) {
        match value.as_int() {
            Some(int @ 0..) => self.m.load_address(dst, INT_TAG.at(int)),
            _ => self.m.mov(dst, value.bits()),
        }
    }

    pub fn unless_int(&mut self, value: Reg, target: Label) {
        self.m.branch(Below, W64, value, INT_TAG, target);
    }

    /// Overwrites `RESULT`.
    pub fn unless_ints(&mut self, a: Reg, b: Reg, target: Label) {
        self.m.and(W64, RESULT, a, b);
        self.unless_int(RESULT, target);
    }

    pub fn unless_cell(&mut self, value: Reg, target: Label) {
        self.m.branch(AnyBits, W64, value, NOT_CELL, target);
    }

    pub fn unless_object(&mut self, value: Reg, target: Label) {
        self.unless_cell(value, target);
        self.m.branch(Below, W8, value.at(KIND), Kind::FIRST_OBJECT as u8, target);
    }

    /// `watchpoint` holds a watchpoint's address.
    pub fn unless_holds(&mut self, watchpoint: Reg, target: Label) {
        self.m.branch(Equal, W8, watchpoint.at(layout::WATCHPOINT_HOLDS), 0, target);
    }

    /// Boxes the int32 in `RESULT`, whose upper half must be clear.
    pub fn box_int(&mut self) {
        self.m.or(W64, RESULT, RESULT, INT_TAG);
    }

    /// Boxes `FLOAT0` into `RESULT`, as an int32 if it is one.
    pub fn box_number(&mut self) {
        let routine = *self.box_routine.get_or_insert_with(|| self.m.label());
        self.m.call_label(routine);
    }

    /// Overwrites `TEMP`.
    pub fn unbox_number(&mut self, dst: FloatReg, value: Reg, otherwise: Label) {
        let (int, done) = (self.m.label(), self.m.label());
        self.m.branch(AboveOrEqual, W64, value, INT_TAG, int);
        self.m.branch(NoBits, W64, value, INT_TAG, otherwise);
        self.m.add(W64, TEMP, value, INT_TAG);
        self.m.float_from_bits(dst, TEMP);
        self.m.jump(done);
        self.m.bind(int);
        self.m.int_to_float(W32, dst, value);
        self.m.bind(done);
    }

    /// Stores `value` at `place`, which belongs to the cell in `A`. It ends a template: no register survives.
    pub fn store_with_barrier(&mut self, place: Address, value: Reg) {
        let routine = *self.barrier_routine.get_or_insert_with(|| self.m.label());
        self.m.store(W64, place, value);
        self.fast_or_slow(
            |this, slow| this.m.branch(AnyBits, W8, A.at(GC_BITS), Header::NEEDS_BARRIER, slow),
            |this| {
                this.m.mov(C, value);
                this.m.load_address(B, place);
                this.m.call_label(routine);
            },
        );
    }

    /// Gives the object in `A` a new shape. Only `A` and `B` survive.
    pub fn store_shape(&mut self, shape: ShapeId) {
        self.m.store(W32, A.at(SHAPE), shape.0);
        self.fast_or_slow(
            |this, slow| this.m.branch(AnyBits, W8, A.at(GC_BITS), Header::NEEDS_BARRIER, slow),
            |this| {
                let kept = RegSet::of(&[A, B]);
                this.m.push_registers(kept);
                this.m.mov(B, A);
                this.m.mov(ARG0, CONTEXT);
                this.m.call(helpers::write_barrier().address);
                this.m.pop_registers(kept);
            },
        );
    }

    /// The code that the templates of one function share.
    pub fn routines(&mut self) {
        if let Some(start) = self.barrier_routine {
            let done = self.m.label();
            self.m.bind(start);
            self.unless_cell(C, done);
            self.m.branch(AnyBits, W8, C.at(GC_BITS), CONTEXT.at(layout::CONTEXT_SETTLED_MARKS), done);
            self.m.mov(ARG0, CONTEXT);
            self.m.jump_to(helpers::write_barrier().address);
            self.m.bind(done);
            self.m.ret();
        }
        if let Some(start) = self.box_routine {
            let [int, double, nan] = [(); 3].map(|()| self.m.label());
            self.m.bind(start);
            self.m.float_to_int32_exact(RESULT, FLOAT0, double);
            self.m.branch(NotEqual, W32, RESULT, 0, int);
            self.m.branch_float_sign(FLOAT0, double);
            self.m.bind(int);
            self.box_int();
            self.m.ret();
            self.m.bind(double);
            self.m.branch_float(FloatCondition::Unordered, FLOAT0, FLOAT0, nan);
            self.m.float_to_bits(RESULT, FLOAT0);
            self.m.sub(W64, RESULT, RESULT, INT_TAG);
            self.m.ret();
            self.m.bind(nan);
            self.load_value(RESULT, Value::NAN);
            self.m.ret();
        }
    }
}
