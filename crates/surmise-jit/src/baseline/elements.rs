//! Indexed accesses within bounds, to the shapes that a site already lists.

use smallvec::SmallVec;
use surmise_bytecode::{ElementSite, Reg as Register};
use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W8, W16, W32, W64};
use surmise_codegen::regs::{ARG4, ARG5, FLOAT0, RESULT};
use surmise_codegen::{Address, Label, Reg, Width};
use surmise_vm::cache::{self, ElementFlags};
use surmise_vm::{ElementsKind, ShapeId, layout};

use super::compiler::{A, B, C, Compiler};
use crate::helpers;

const MAX_INLINE_SHAPES: usize = 2;
/// These two hold an element's address. The runtime takes other arguments in them, but is given those afresh.
const ITEMS: Reg = ARG4;
const INDEX: Reg = surmise_codegen::regs::ARG0;

/// The size of an element, for the kinds that have templates.
fn width(kind: ElementsKind) -> Option<Width> {
    use ElementsKind::*;
    match kind {
        Int8 | Uint8 | Uint8Clamped => Some(W8),
        Int16 | Uint16 => Some(W16),
        Int32 | Uint32 | Float32 => Some(W32),
        _ => (kind == Float64 || kind.is_dense()).then_some(W64),
    }
}

type Case = (ElementsKind, Width);

impl Compiler<'_> {
    fn cases(&self, site: &cache::ElementSite) -> SmallVec<[(ShapeId, Case); MAX_INLINE_SHAPES]> {
        let case = |shape: ShapeId| Some((shape, (shape.elements(), width(shape.elements())?)));
        let cases = site.receiver_shapes().filter_map(case).take(MAX_INLINE_SHAPES);
        cases.inspect(|&(shape, _)| self.body.embedded.add_shape(self.cx, shape)).collect()
    }

    /// The address of the element `B` of `A`. If the elements are dense, `RESULT` gets its word, which is no hole.
    fn element(&mut self, (kind, width): Case, slow: Label) -> Address {
        self.unless_int(B, slow);
        let (m, place) = (&mut self.m, ITEMS.indexed(INDEX, width.bytes(), 0));
        m.zero_extend(W32, INDEX, B);
        if kind.is_dense() {
            m.mov(ITEMS, A.at(layout::OBJECT_ELEMENTS));
            m.branch(AboveOrEqual, W32, INDEX, ITEMS.at(layout::STORAGE_CAPACITY), slow);
            m.mov(RESULT, place);
            m.branch(Equal, W64, RESULT, kind.hole(), slow);
        } else {
            m.branch(AboveOrEqual, W64, INDEX, A.at(layout::TYPED_ARRAY_LENGTH), slow);
            m.mov(ITEMS, A.at(layout::TYPED_ARRAY_BUFFER));
            m.branch(Equal, W64, ITEMS.at(layout::BUFFER_DATA), 0, slow);
            m.mov(ITEMS, A.at(layout::TYPED_ARRAY_DATA));
        }
        place
    }

    fn load_element(&mut self, &(kind, width): &Case, slow: Label) {
        use ElementsKind::*;
        let place = self.element((kind, width), slow);
        match kind {
            _ if kind.is_tagged() => return,
            Int8 | Int16 => self.m.sign_extend(width, W32, RESULT, place),
            Uint8 | Uint8Clamped | Uint16 | Int32 => self.m.load(width, RESULT, place),
            Uint32 => {
                self.m.load(width, RESULT, place);
                self.m.int_to_float(W64, FLOAT0, RESULT);
            }
            Float32 => self.m.load_single(FLOAT0, place),
            _ => self.m.move_float(FLOAT0, place),
        }
        if (Int8..=Int32).contains(&kind) { self.box_int() } else { self.box_number() }
    }

    fn store_element(&mut self, &(kind, width): &Case, flags: ElementFlags, slow: Label) {
        use ElementsKind::*;
        let place = self.element((kind, width), slow);
        if kind.is_dense() {
            self.m.branch(Equal, W32, ITEMS.at(layout::STORAGE_FRONT), layout::STORAGE_SHARED_FRONT, slow);
        }
        let takes_doubles =
            kind.is_double() || matches!(kind, Float32 | Float64) && flags.contains(ElementFlags::DOUBLE_VALUE);
        if !takes_doubles && !matches!(kind, PackedAny | HoleyAny) {
            self.unless_int(C, slow);
        }
        match kind {
            PackedAny | HoleyAny => self.store_with_barrier(place, C),
            Float32 => {
                self.unbox_number(FLOAT0, C, slow);
                self.m.store_single(place, FLOAT0);
            }
            PackedDouble | HoleyDouble | Float64 => {
                self.unbox_number(FLOAT0, C, slow);
                self.m.store_float(place, FLOAT0);
            }
            Uint8Clamped => {
                self.m.branch(Above, W32, C, u8::MAX, slow);
                self.m.store(width, place, C);
            }
            _ => self.m.store(width, place, C),
        }
    }

    pub fn get_element(&mut self, dst: Register, object: Register, key: Register, site: ElementSite) {
        let site = &self.body.element_sites[site.index()];
        self.load(A, object);
        self.load(B, key);
        self.by_shape(&self.cases(site), Self::load_element, |this| {
            this.load_pointer(C, site);
            this.attempt(helpers::baseline_get_element(), ARG4);
        });
        self.put(dst);
    }

    pub fn set_element(&mut self, object: Register, key: Register, value: Register, site: ElementSite) {
        let site = &self.body.element_sites[site.index()];
        self.load(A, object);
        self.load(B, key);
        self.load(C, value);
        let store = |this: &mut Self, case: &Case, slow| this.store_element(case, site.flags.get(), slow);
        self.by_shape(&self.cases(site), store, |this| {
            this.load_pointer(ARG4, site);
            this.attempt(helpers::baseline_set_element(), ARG5);
        });
    }
}
