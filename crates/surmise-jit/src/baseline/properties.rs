//! Named properties. The first entries of a site's cache become code; the runtime executes the others.

use smallvec::SmallVec;
use surmise_bytecode::{PropertySite, Reg as Register};
use surmise_codegen::Condition::{Less, NotEqual};
use surmise_codegen::Width::W32;
use surmise_codegen::regs::{ARG4, RESULT};
use surmise_codegen::{Address, Label};
use surmise_vm::cache::{self, Action, CacheEntry};
use surmise_vm::interpreter::entries;
use surmise_vm::{ShapeId, layout};

use super::compiler::{A, B, C, Compiler};
use super::values::SHAPE;

const MAX_INLINE_ENTRIES: usize = 3;

impl Compiler<'_> {
    /// Runs the case for the shape of `A`, or else `general`. A case may jump to the label of that too.
    pub fn by_shape<T>(
        &mut self,
        cases: &[(ShapeId, T)],
        emit: impl Fn(&mut Self, &T, Label),
        general: impl FnOnce(&mut Self),
    ) {
        let Some(((last_shape, last), others)) = cases.split_last() else { return general(self) };
        let fast = |this: &mut Self, slow| {
            let done = this.m.label();
            this.unless_cell(A, slow);
            for (shape, case) in others {
                let next = this.m.label();
                this.m.branch(NotEqual, W32, A.at(SHAPE), shape.0, next);
                emit(this, case, slow);
                this.m.jump(done);
                this.m.bind(next);
            }
            this.m.branch(NotEqual, W32, A.at(SHAPE), last_shape.0, slow);
            emit(this, last, slow);
            this.m.bind(done);
        };
        self.fast_or_slow(fast, general);
    }

    fn inline_entries(
        &self,
        site: &cache::PropertySite,
        actions: &[Action],
    ) -> SmallVec<[(ShapeId, CacheEntry); MAX_INLINE_ENTRIES]> {
        let suits = |entry: &CacheEntry| {
            (entry.shape.is_object() || entry.shape == ShapeId::STRING)
                && actions.contains(&entry.action)
                && entry.watch.holds()
        };
        let entries = site.entries().filter(suits).take(if site.is_megamorphic() { 0 } else { MAX_INLINE_ENTRIES });
        entries.inspect(|&entry| self.body.keep_entry(entry)).map(|entry| (entry.shape, entry)).collect()
    }

    fn check_watchpoint(&mut self, entry: &CacheEntry, slow: Label) {
        if entry.watch != self.cx.always {
            self.load_value(RESULT, entry.watch.into());
            self.unless_holds(RESULT, slow);
        }
    }

    /// The slot of `A` that an entry for an own property names.
    fn own_slot(&mut self, entry: &CacheEntry) -> Address {
        if matches!(entry.action, Action::LoadInline | Action::StoreInline | Action::AddInline) {
            return A.at(entry.offset as i32);
        }
        self.m.mov(RESULT, A.at(layout::OBJECT_SLOTS));
        RESULT.at(8 * entry.offset as i32)
    }

    pub fn get_property(&mut self, dst: Register, object: Register, site: PropertySite) {
        use Action::{ArrayLength, Constant, LoadInline, LoadSlot, Missing, StringLength};
        let site = &self.body.property_sites[site.index()];
        let cases = self.inline_entries(site, &[LoadInline, LoadSlot, Constant, Missing, ArrayLength, StringLength]);
        let load = |this: &mut Self, entry: &CacheEntry, slow| match entry.action {
            Constant | Missing => {
                this.check_watchpoint(entry, slow);
                this.load_value(RESULT, entry.value);
            }
            ArrayLength => {
                this.m.load(W32, RESULT, A.at(layout::ARRAY_LENGTH));
                this.m.branch(Less, W32, RESULT, 0, slow);
                this.box_int();
            }
            StringLength => {
                this.m.load(W32, RESULT, A.at(layout::STRING_LENGTH));
                this.box_int();
            }
            _ => {
                let place = this.own_slot(entry);
                this.m.mov(RESULT, place);
            }
        };
        self.load(A, object);
        self.by_shape(&cases, load, |this| {
            this.load_pointer(B, site);
            this.attempt(entries::get_property as _, C);
        });
        self.put(dst);
    }

    pub fn set_property(&mut self, object: Register, value: Register, site: PropertySite) {
        use Action::{AddInline, AddSlot, StoreInline, StoreSlot};
        let site = &self.body.property_sites[site.index()];
        let cases = self.inline_entries(site, &[StoreInline, StoreSlot, AddInline, AddSlot]);
        let store = |this: &mut Self, entry: &CacheEntry, slow| {
            if matches!(entry.action, AddInline | AddSlot) {
                this.check_watchpoint(entry, slow);
                this.m.store(W32, A.at(SHAPE), entry.next_shape.0);
            }
            let place = this.own_slot(entry);
            this.store_with_barrier(place, B);
        };
        self.load(A, object);
        self.load(B, value);
        self.by_shape(&cases, store, |this| {
            this.load_pointer(C, site);
            this.attempt(entries::set_property as _, ARG4);
        });
    }
}
