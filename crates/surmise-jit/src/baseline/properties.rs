//! Named properties. The first entries of a site's cache become code; the runtime executes the others.

use smallvec::SmallVec;
use surmise_bytecode::{PropertySite, Reg as Register};
use surmise_codegen::Condition::{Less, NotEqual};
use surmise_codegen::Width::W32;
use surmise_codegen::regs::{ARG4, RESULT};
use surmise_codegen::{Address, Label};
use surmise_vm::cache::{self, Action, CacheEntry};
use surmise_vm::{FieldType, ShapeId, layout};

use super::compiler::{A, B, C, Compiler};
use super::values::SHAPE;
use crate::helpers;

const MAX_INLINE_ENTRIES: usize = 3;

/// Where an own property lies.
#[derive(Clone, Copy)]
enum Storage {
    Inline,
    Slots,
}

/// The loads that have a template.
#[derive(Clone, Copy)]
enum Load {
    Own(Storage),
    Constant,
    ArrayLength,
    StringLength,
}

#[derive(Clone, Copy)]
enum Store {
    Overwrite(Storage),
    Add(Storage),
}

#[deny(clippy::wildcard_enum_match_arm)]
fn load_template(action: Action) -> Option<Load> {
    match action {
        Action::LoadInline => Some(Load::Own(Storage::Inline)),
        Action::LoadSlot => Some(Load::Own(Storage::Slots)),
        Action::Constant | Action::Missing => Some(Load::Constant),
        Action::ArrayLength => Some(Load::ArrayLength),
        Action::StringLength => Some(Load::StringLength),
        Action::Inherited | Action::Getter | Action::OwnAccessor | Action::TypedArrayLength => None,
        surmise_vm::store_actions!() => None,
    }
}

#[deny(clippy::wildcard_enum_match_arm)]
fn store_template(action: Action) -> Option<Store> {
    match action {
        Action::StoreInline => Some(Store::Overwrite(Storage::Inline)),
        Action::StoreSlot => Some(Store::Overwrite(Storage::Slots)),
        Action::AddInline => Some(Store::Add(Storage::Inline)),
        Action::AddSlot => Some(Store::Add(Storage::Slots)),
        Action::GrowAndAdd | Action::Setter => None,
        surmise_vm::load_actions!() => None,
    }
}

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

    /// The site's first entries that have a template, by shape.
    fn inline_entries<T>(
        &self,
        site: &cache::PropertySite,
        template_for: fn(Action) -> Option<T>,
    ) -> SmallVec<[(ShapeId, (T, CacheEntry)); MAX_INLINE_ENTRIES]> {
        let mut cases = SmallVec::new();
        if site.is_megamorphic() {
            return cases;
        }
        for entry in site.entries() {
            let is_for_cells = entry.shape.is_object() || entry.shape == ShapeId::STRING;
            if let Some(template) = template_for(entry.action)
                && is_for_cells
                && entry.watch.holds()
                && cases.len() < MAX_INLINE_ENTRIES
            {
                self.body.embedded.add_entry(self.cx, entry);
                cases.push((entry.shape, (template, entry)));
            }
        }
        cases
    }

    fn check_watchpoint(&mut self, entry: &CacheEntry, slow: Label) {
        if entry.watch != self.cx.always {
            self.load_value(RESULT, entry.watch.into());
            self.unless_holds(RESULT, slow);
        }
    }

    /// Tests the value in `B`.
    fn unless_admitted(&mut self, field_type: FieldType, slow: Label) {
        match field_type {
            FieldType::ANY => {}
            FieldType::INT => self.unless_int(B, slow),
            _ => self.unless_cell(B, slow),
        }
        if let Some(shape) = field_type.shape() {
            self.m.branch(NotEqual, W32, B.at(SHAPE), shape.0, slow);
        }
    }

    /// The slot of `A` that an entry for an own property names.
    fn own_slot(&mut self, storage: Storage, entry: &CacheEntry) -> Address {
        if let Storage::Inline = storage {
            return A.at(entry.offset as i32);
        }
        self.m.mov(RESULT, A.at(layout::OBJECT_SLOTS));
        RESULT.at(8 * entry.offset as i32)
    }

    pub fn get_property(&mut self, dst: Register, object: Register, site: PropertySite) {
        let site = &self.body.property_sites[site.index()];
        let cases = self.inline_entries(site, load_template);
        let load = |this: &mut Self, (load, entry): &(Load, CacheEntry), slow| match *load {
            Load::Constant => {
                this.check_watchpoint(entry, slow);
                this.load_value(RESULT, entry.value);
            }
            Load::ArrayLength => {
                this.m.load(W32, RESULT, A.at(layout::ARRAY_LENGTH));
                this.m.branch(Less, W32, RESULT, 0, slow);
                this.box_int();
            }
            Load::StringLength => {
                this.m.load(W32, RESULT, A.at(layout::STRING_LENGTH));
                this.box_int();
            }
            Load::Own(storage) => {
                let place = this.own_slot(storage, entry);
                this.m.mov(RESULT, place);
            }
        };
        self.load(A, object);
        self.by_shape(&cases, load, |this| {
            this.load_pointer(B, site);
            this.attempt(helpers::baseline_get_property(), C);
        });
        self.put(dst);
    }

    pub fn set_property(&mut self, object: Register, value: Register, site: PropertySite) {
        let site = &self.body.property_sites[site.index()];
        let cases = self.inline_entries(site, store_template);
        let store = |this: &mut Self, (store, entry): &(Store, CacheEntry), slow| {
            let (Store::Overwrite(storage) | Store::Add(storage)) = *store;
            this.unless_admitted(entry.field_type(), slow);
            if let Store::Add(_) = store {
                this.check_watchpoint(entry, slow);
                this.store_shape(entry.next_shape);
            }
            let place = this.own_slot(storage, entry);
            this.store_with_barrier(place, B);
        };
        self.load(A, object);
        self.load(B, value);
        self.by_shape(&cases, store, |this| {
            this.load_pointer(C, site);
            this.attempt(helpers::baseline_set_property(), ARG4);
        });
    }
}
