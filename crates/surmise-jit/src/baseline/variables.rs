//! Captured and global variables.

use surmise_bytecode::{Fill, GlobalSite, Reg as Register};
use surmise_codegen::Condition::{Above, Equal};
use surmise_codegen::Width::{W32, W64};
use surmise_codegen::regs::{CONTEXT, RESULT};
use surmise_codegen::{Address, Label, Reg};
use surmise_vm::layout::{self, Header};
use surmise_vm::{Kind, ShapeId, Value};

use super::compiler::{A, B, C, Compiler, TEMP, slot};

/// Larger environments are not worth the code that fills them.
const MAX_INLINE_SLOTS: u32 = 32;

impl Compiler<'_> {
    pub fn new_environment(&mut self, dst: Register, parent: Register, slots: u32, fill: Fill) {
        if slots > MAX_INLINE_SLOTS {
            return self.step();
        }
        let bytes = layout::ENVIRONMENT_SLOTS as usize + slots as usize * size_of::<Value>();
        let fill = if fill == Fill::Hole { Value::HOLE } else { Value::UNDEFINED };
        self.or_step(Some(dst), |this, slow| {
            this.load(A, parent);
            let m = &mut this.m;
            m.mov(RESULT, CONTEXT.at(layout::CONTEXT_CURSOR));
            m.add(W64, TEMP, RESULT, bytes);
            m.branch(Above, W64, TEMP, CONTEXT.at(layout::CONTEXT_LIMIT), slow);
            m.store(W64, CONTEXT.at(layout::CONTEXT_CURSOR), TEMP);
            m.store(W64, RESULT.at(0), Header::word(ShapeId::NONE.0, Kind::Environment as u8, bytes));
            m.store(W64, RESULT.at(layout::ENVIRONMENT_PARENT), A);
            m.fill_words(RESULT.at(layout::ENVIRONMENT_SLOTS), slots, fill.bits());
        });
    }

    /// Leaves the variable's environment in `owner`.
    fn captured(&mut self, owner: Reg, env: Register, hops: u16, number: u32) -> Address {
        self.load(owner, env);
        for _ in 0..hops {
            self.m.mov(owner, owner.at(layout::ENVIRONMENT_PARENT));
        }
        owner.at(layout::ENVIRONMENT_SLOTS + 8 * number as i32)
    }

    pub fn get_captured(&mut self, dst: Register, env: Register, hops: u16, number: u32) {
        let place = self.captured(RESULT, env, hops, number);
        self.m.mov(RESULT, place);
        self.put(dst);
    }

    pub fn set_captured(&mut self, env: Register, hops: u16, number: u32, value: Register) {
        let place = self.captured(A, env, hops, number);
        self.load(C, value);
        self.store_with_barrier(place, C);
    }

    pub fn check_initialized(&mut self, src: Register) {
        let uninitialized = self.out_of_line(|this| {
            this.step();
            this.m.trap();
        });
        self.m.branch(Equal, W64, slot(src), Value::HOLE.bits(), uninitialized);
        self.keep_result();
    }

    /// Executes the site's cache, and leaves the variable's holder in `A`.
    fn global(&mut self, site: GlobalSite, slow: Label) -> Address {
        let site = &self.body.global_sites[site.index()];
        let watch = self.data(&site.watch);
        self.m.mov(RESULT, watch);
        self.unless_holds(RESULT, slow);
        let holder = self.data(&site.holder);
        self.m.mov(A, holder);
        let index = self.data(&site.index);
        self.m.load(W32, B, index);
        self.m.mov(RESULT, A.at(layout::OBJECT_SLOTS));
        RESULT.indexed(B, 8, 0)
    }

    pub fn get_global(&mut self, dst: Register, site: GlobalSite) {
        self.or_step(Some(dst), |this, slow| {
            let place = this.global(site, slow);
            this.m.mov(RESULT, place);
        });
    }

    pub fn has_global(&mut self, dst: Register, site: GlobalSite) {
        self.or_step(Some(dst), |this, slow| {
            this.global(site, slow);
            this.m.mov(RESULT, Value::TRUE.bits());
        });
    }

    pub fn set_global(&mut self, value: Register, site: GlobalSite) {
        self.or_step(None, |this, slow| {
            this.load(C, value);
            let place = this.global(site, slow);
            this.store_with_barrier(place, C);
        });
    }
}
