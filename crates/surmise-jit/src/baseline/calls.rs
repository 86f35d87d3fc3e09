//! Calls, and the frame's own arguments. A call goes straight to its callee's entry, whatever tier that is in, and
//! passes the arguments where they lie in the caller's frame.

use std::mem::offset_of;

use surmise_bytecode::{CallSite, Instr, Reg as Register};
use surmise_codegen::Condition::*;
use surmise_codegen::Label;
use surmise_codegen::Width::{W8, W32, W64};
use surmise_codegen::regs::{ARG0, ARG2, ARG3, ARG4, ARG5, CONTEXT, RESULT};
use surmise_vm::cache::{self, Target};
use surmise_vm::interpreter::Frame;
use surmise_vm::{Kind, Value, layout};

use super::compiler::{A, B, C, Compiler, TEMP, field, slot};
use super::values::KIND;
use crate::helpers;

pub struct Call {
    dst: Register,
    callee: Register,
    this: Option<Register>,
    new_target: Option<Register>,
    /// The first and the count, or `None` for the frame's own.
    arguments: Option<(Register, u16)>,
    site: CallSite,
}

impl Call {
    pub fn of(instr: &Instr) -> Option<Call> {
        let call = |dst, callee, this, new_target, arguments, site| {
            Some(Call { dst, callee, this, new_target, arguments, site })
        };
        match *instr {
            Instr::Call { dst, callee, this, first, count, site } => {
                call(dst, callee, Some(this), None, Some((first, count)), site)
            }
            Instr::CallPlain { dst, callee, first, count, site } => {
                call(dst, callee, None, None, Some((first, count)), site)
            }
            Instr::CallForward { dst, callee, this, site } => call(dst, callee, Some(this), None, None, site),
            Instr::Construct { dst, callee, this, first, count, site } => {
                call(dst, callee, Some(this), Some(this.plus(1)), Some((first, count)), site)
            }
            Instr::ConstructForward { dst, callee, this, site } => {
                call(dst, callee, Some(this), Some(this.plus(1)), None, site)
            }
            _ => None,
        }
    }
}

impl Compiler<'_> {
    pub fn call(&mut self, call: Call) {
        let site = &self.body.call_sites[call.site.index()];
        let or_undefined = |register: Option<Register>| {
            register.map_or(Value::UNDEFINED.bits().into(), |register| surmise_codegen::Operand::from(slot(register)))
        };
        self.load(A, call.callee);
        self.fast_or_slow(
            |this, slow| this.count_first_target(site, slow),
            |this| {
                this.m.mov(B, or_undefined(call.this));
                this.load_pointer(C, site);
                this.call_runtime(helpers::baseline_resolve_call());
                this.m.mov(A, slot(call.callee));
            },
        );
        self.load_pointer(TEMP, self.body.instrs.wrapping_add(self.index as usize));
        let m = &mut self.m;
        m.store(W64, field(offset_of!(Frame, pc)), TEMP);
        m.mov(ARG0, CONTEXT);
        m.mov(ARG2, or_undefined(call.this));
        if let Some((first, count)) = call.arguments {
            m.load_address(ARG3, slot(first));
            m.mov(ARG4, count);
        } else {
            m.mov(ARG3, field(offset_of!(Frame, argv)));
            m.load(W32, ARG4, field(offset_of!(Frame, argc)));
        }
        m.mov(ARG5, or_undefined(call.new_target));
        m.call_walkable(layout::CONTEXT_EXIT_SP, RESULT);
        self.restore_pinned_registers();
        self.m.branch(Equal, W64, RESULT, 0, self.throw);
        self.put(call.dst);
    }

    /// If `A` is the site's first target, counts the call and leaves its entry in `RESULT`.
    fn count_first_target(&mut self, site: &cache::CallSite, other: Label) {
        let first = site.first.get();
        let place = self.data(site);
        let target = |offset| place.plus((offset_of!(cache::CallSite, first) + offset) as i32);
        if first.callee.is_hole() && first.code.is_some() {
            self.unless_cell(A, other);
            self.m.branch(NotEqual, W8, A.at(KIND), Kind::Closure as u8, other);
            self.m.mov(RESULT, A.at(layout::CLOSURE_CODE));
            self.m.branch(NotEqual, W64, RESULT, target(offset_of!(Target, code)), other);
            self.m.branch(NotEqual, W64, target(offset_of!(Target, callee)), Value::HOLE.bits(), other);
        } else {
            self.m.branch(NotEqual, W64, A, place.plus(offset_of!(cache::CallSite, direct) as i32), other);
            self.m.mov(RESULT, A.at(layout::CLOSURE_CODE));
        }
        self.m.add_to_memory(W32, target(offset_of!(Target, count)), 1);
        self.m.mov(RESULT, RESULT.at(layout::CODE_ENTRY));
    }

    pub fn construct_result(&mut self, dst: Register, result: Register, this: Register) {
        let (primitive, done) = (self.m.label(), self.m.label());
        self.load(RESULT, result);
        self.unless_object(RESULT, primitive);
        self.m.jump(done);
        self.m.bind(primitive);
        self.m.mov(RESULT, slot(this));
        self.m.bind(done);
        self.put(dst);
    }

    pub fn argument_count(&mut self, dst: Register) {
        self.m.load(W32, RESULT, field(offset_of!(Frame, argc)));
        self.box_int();
        self.put(dst);
    }

    pub fn get_argument(&mut self, dst: Register, key: Register) {
        let done = self.m.label();
        self.load(A, key);
        self.load_value(RESULT, Value::HOLE);
        self.unless_int(A, done);
        self.m.branch(AboveOrEqual, W32, A, field(offset_of!(Frame, argc)), done);
        self.m.zero_extend(W32, A, A);
        self.m.mov(RESULT, field(offset_of!(Frame, argv)));
        self.m.mov(RESULT, RESULT.indexed(A, 8, 0));
        self.m.bind(done);
        self.put(dst);
    }
}
