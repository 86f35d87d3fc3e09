//! Loads, stores, the write barrier and allocation.

use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W8, W16, W32, W64};
use surmise_codegen::lir::{self, FloatSource, OnZero, Site, Slot, Source};
use surmise_codegen::regs::{CONTEXT, TEMP0, TEMP1};
use surmise_codegen::{Address, MacroAssembler, Operand, Reg};
use surmise_heap::Header;
use surmise_optimizer::{AliasClass, Barrier, CellHeader, Migration, Rep, ShapeId, Type, ValueId, Width};

use super::layout::*;
use super::type_test::jump_unless_type;
use super::{Helpers, Lowering};

/// Allocation fetches the memory this far ahead. While cells survive, that has long left the processor's caches.
const PREFETCH_BYTES: i32 = 1024;
const LINE_BYTES: i32 = 64;
const MAX_PREFETCHED_LINES: i32 = 4;

/// The latest constant that was the base of an access, in this block and since the last call.
#[derive(Clone, Copy)]
pub(super) struct RecentBase {
    bits: u64,
    register: lir::Value,
    /// In ops.
    pub distance: u32,
}

/// Where an access lies, from its base.
#[derive(Clone, Copy)]
pub(super) enum Index {
    Bytes(i32),
    Constant(i32),
    Variable(Slot),
}

impl Index {
    pub fn address(self, at: &Site<'_>, base: Reg, item_size: u8) -> Address {
        match self {
            Index::Bytes(offset) => base.at(offset),
            Index::Constant(index) => base.at(index * i32::from(item_size)),
            Index::Variable(index) => base.indexed(at.get(index), item_size, 0),
        }
    }
}

/// One word to be written, of either class.
#[derive(Clone, Copy)]
pub(super) enum Word {
    General(Source),
    Float(FloatSource),
}

impl Word {
    pub fn store(self, m: &mut MacroAssembler, at: &Site<'_>, address: Address) {
        match self {
            Word::General(source) => m.store(W64, address, at.get(source)),
            Word::Float(source) => m.store_float(address, at.get(source)),
        }
    }
}

/// Writes consecutive words. Runs of one constant, such as the holes of a new array, are written several at a time.
pub(super) fn store_words(m: &mut MacroAssembler, at: &Site<'_>, mut address: Address, words: &[Word]) {
    let constant = |word: &Word| match *word {
        Word::General(Source::Constant(bits)) => Some(bits as u64),
        Word::Float(FloatSource::Constant(float)) => Some(float.to_bits()),
        _ => None,
    };
    for run in words.chunk_by(|a, b| constant(a).is_some() && constant(a) == constant(b)) {
        match constant(&run[0]) {
            Some(bits) if run.len() >= 4 => m.fill_words(address, run.len() as u32, bits),
            _ => (0..).zip(run).for_each(|(index, word)| word.store(m, at, address.plus(8 * index))),
        }
        address = address.plus(8 * run.len() as i32);
    }
}

/// The write barrier, after a store to `slot`. Given the stored value and its type, it ignores all but unsettled cells.
fn write_barrier(
    m: &mut MacroAssembler,
    at: &Site<'_>,
    helpers: &Helpers,
    (owner, slot): (Reg, Address),
    value: Option<(Reg, Type)>,
) {
    let done = m.label();
    let slow = m.out_of_line(|m| {
        if let Some((value, ty)) = value {
            jump_unless_type(m, value, ty, Type::CELL, done);
            m.branch(AnyBits, W8, value.at(GC_BITS), CONTEXT.at(helpers.settled_marks), done);
        }
        let set_arguments = |m: &mut MacroAssembler| {
            let address = if owner == TEMP0 { TEMP1 } else { TEMP0 };
            m.load_address(address, slot);
            m.set_arguments(&[CONTEXT, owner, address].map(Operand::from));
        };
        at.slow_call_with(m, helpers.write_barrier, set_arguments, None, OnZero::Continue);
        m.jump(done);
    });
    m.branch(AnyBits, W8, owner.at(GC_BITS), Header::NEEDS_BARRIER, slow);
    m.bind(done);
}

impl Lowering<'_> {
    pub(super) fn index(&mut self, index: ValueId, item_size: u8) -> Index {
        match self.int32_constant(index) {
            Some(index) if index.checked_mul(item_size.into()).is_some() => Index::Constant(index),
            _ => Index::Variable(self.input(index)),
        }
    }

    /// The base and the index of the current access, which is to a field if it has an `offset`.
    fn access(&mut self, offset: Option<i32>, width: Width) -> (Slot, Index) {
        let index = offset.map_or_else(|| self.index(self.arg(1), width.bytes() as u8), Index::Bytes);
        let base = self.base_register(self.arg(0));
        (self.pending.input(base), index)
    }

    /// Code that works on one known buffer accesses it every few instructions. Those that are close share its address.
    fn base_register(&mut self, base: ValueId) -> lir::Value {
        const MAX_DISTANCE: u32 = 12;
        let Some(bits) = self.constant(base) else { return self.register(base) };
        let recent = self.recent_base.filter(|recent| recent.bits == bits && recent.distance <= MAX_DISTANCE);
        let register = recent.map_or_else(|| self.register(base), |recent| recent.register);
        self.recent_base = Some(RecentBase { bits, register, distance: 0 });
        register
    }

    /// Keeps the owner of the current access alive up to here.
    fn keep_owner(&mut self) {
        let owner = self.graph.owner(self.current);
        if owner != self.arg(0) {
            self.source(owner);
        }
    }

    pub(super) fn load_int32(&mut self, offset: i32) {
        let (base, dst) = (self.input(self.arg(0)), self.output());
        self.emit(move |m, at| m.load(W32, at.get(dst), at.get(base).at(offset)));
    }

    pub(super) fn load(&mut self, offset: Option<i32>, width: Width) {
        let (base, index) = self.access(offset, width);
        let address = move |at: &Site<'_>| index.address(at, at.get(base), width.bytes() as u8);
        self.keep_owner();
        if width.rep() == Rep::Float64 {
            let dst = self.float_output();
            return self.emit(move |m, at| match width {
                Width::Float32 => m.load_single(at.get(dst), address(at)),
                _ => m.move_float(at.get(dst), address(at)),
            });
        }
        let dst = self.output();
        self.emit(move |m, at| match width {
            Width::Int8 | Width::Int16 => m.sign_extend(machine_width(width), W32, at.get(dst), address(at)),
            // The payload is the low half, which comes first in memory.
            Width::TaggedInt32 => m.load(W32, at.get(dst), address(at)),
            _ => m.load(machine_width(width), at.get(dst), address(at)),
        });
    }

    pub(super) fn store(&mut self, offset: Option<i32>, width: Width, class: AliasClass, barrier: Barrier) {
        let value = self.arg(if offset.is_some() { 1 } else { 2 });
        let (base, index) = self.access(offset, width);
        let address = move |at: &Site<'_>| index.address(at, at.get(base), width.bytes() as u8);
        let (ty, constant) = (self.graph[value].ty, self.constant(value));
        let is_reference = width == Width::Word || width == Width::Tagged && ty.intersects(Type::CELL);
        if barrier == Barrier::Needed && is_reference {
            let owner = self.graph.owner(self.current);
            let owner = if owner == self.arg(0) { base } else { self.input(owner) };
            let (value, helpers) = (self.input(value), self.helpers);
            return self.emit(move |m, at| {
                let (owner, value) = at.get((owner, value));
                m.store(W64, address(at), value);
                // A word points into a storage, away from its header.
                write_barrier(m, at, helpers, (owner, address(at)), (width == Width::Tagged).then_some((value, ty)));
            });
        }
        self.keep_owner();
        match (width, constant) {
            (Width::Float32, _) => {
                let value = self.float_input(value);
                self.emit(move |m, at| m.store_single(address(at), at.get(value)));
            }
            (Width::TaggedInt32, Some(bits)) => self.emit(move |m, at| m.store(W64, address(at), INT_TAG | bits)),
            (Width::TaggedInt32, None) => {
                let (value, boxed) = (self.input(value), self.pending.temporary());
                self.emit(move |m, at| {
                    m.or(W64, at.get(boxed), at.get(value), INT_TAG);
                    m.store(W64, address(at), at.get(boxed));
                });
            }
            (Width::Float64, None) => {
                let value =
                    if class == AliasClass::Buffer { self.register(value) } else { self.canonical(value, true) };
                let value = self.pending.float_input(value);
                self.emit(move |m, at| m.store_float(address(at), at.get(value)));
            }
            _ => {
                let value = self.source(value);
                self.emit(move |m, at| m.store(machine_width(width), address(at), at.get(value)));
            }
        }
    }

    pub(super) fn store_shape(&mut self, shape: ShapeId, barrier: Barrier) {
        let (object, helpers) = (self.input(self.arg(0)), self.helpers);
        self.emit(move |m, at| {
            let object = at.get(object);
            m.store(W32, object.at(SHAPE), shape.0);
            if barrier == Barrier::Needed {
                write_barrier(m, at, helpers, (object, object.at(0)), None);
            }
        });
    }

    pub(super) fn transition_elements(&mut self, from: ShapeId, to: ShapeId, migration: Migration) {
        let (known, object, helpers) = (self.shape_operand_type(self.current), self.input(self.arg(0)), self.helpers);
        self.emit(move |m, at| {
            let (object, done) = (at.get(object), m.label());
            let transition = m.out_of_line(|m| {
                if migration == Migration::InPlace {
                    m.store(W32, object.at(SHAPE), to.0);
                    write_barrier(m, at, helpers, (object, object.at(0)), None);
                } else {
                    let arguments = [CONTEXT.into(), object.into(), to.0.into()];
                    at.slow_call(m, helpers.transition_elements, &arguments, None, OnZero::Continue);
                }
                m.jump(done);
            });
            jump_unless_type(m, object, known, Type::CELL, done);
            m.branch(Equal, W32, object.at(SHAPE), from.0, transition);
            m.bind(done);
        });
    }

    pub(super) fn grow_elements(&mut self) {
        let [object, elements, index, capacity] = [0, 1, 2, 3].map(|position| self.source(self.arg(position)));
        let (operands, grow) = ((object, elements, index, capacity, self.early_output()), self.helpers.grow_elements);
        self.emit_checked(move |m, at| {
            let ((object, elements, index, capacity, dst), done) = (at.get(operands), m.label());
            let full = m.out_of_line(|m| {
                at.slow_call(m, grow, &[CONTEXT.into(), object, index], Some(dst), OnZero::Continue);
                m.branch(NotEqual, W64, dst, 0, done);
                m.jump(at.exit());
            });
            m.mov(dst, elements);
            m.branch(AboveOrEqual, W32, index, capacity, full);
            m.bind(done);
        });
    }

    pub(super) fn grow_slots(&mut self, count: u32) {
        let (operands, grow) = ((self.input(self.arg(0)), self.early_output()), self.helpers.grow_slots);
        self.emit(move |m, at| {
            let ((object, dst), done) = (at.get(operands), m.label());
            let full = m.out_of_line(|m| {
                at.slow_call(m, grow, &[CONTEXT.into(), object.into(), count.into()], Some(dst), OnZero::Continue);
                m.jump(done);
            });
            m.mov(dst, object.at(OBJECT_SLOTS));
            m.branch(Equal, W64, dst, 0, full);
            m.branch(Below, W32, dst.at(STORAGE_CAPACITY), count, full);
            m.bind(done);
        });
    }

    /// A value as the heap and the runtime's functions may see it.
    pub(super) fn word(&mut self, value: ValueId) -> Word {
        if self.graph[value].rep != Rep::Float64 {
            Word::General(self.source(value))
        } else if self.usage.may_be_foreign_nan(value) {
            let register = self.canonical(value, true);
            Word::Float(self.pending.float_source(register))
        } else {
            Word::Float(self.float_source(value))
        }
    }

    pub(super) fn allocate(&mut self, header: CellHeader, reserve: u32) {
        let words: Vec<_> = self.graph[self.current].args.iter().map(|&arg| self.word(arg)).collect();
        let size = CellHeader::bytes(words.len());
        let (operands, helpers) = ((self.pending.temporary(), self.early_output()), self.helpers);
        self.emit(move |m, at| {
            let ((end, cell), cursor) = (at.get(operands), CONTEXT.at(helpers.heap_cursor));
            let header_word = header_word(header, words.len());
            let retry = m.here();
            m.mov(cell, cursor);
            if reserve > if header.old { size } else { 0 } {
                let refill = m.out_of_line(|m| {
                    at.slow_call(m, helpers.reserve, &[CONTEXT.into(), reserve.into()], None, OnZero::Continue);
                    m.jump(retry);
                });
                m.add(W64, end, cell, reserve);
                m.branch(Above, W64, end, CONTEXT.at(helpers.heap_limit), refill);
                for line in 0..(reserve as i32 / LINE_BYTES + 1).min(MAX_PREFETCHED_LINES) {
                    m.prefetch(end.at(PREFETCH_BYTES + line * LINE_BYTES));
                }
            }
            if header.old {
                at.slow_call(
                    m,
                    helpers.allocate_old,
                    &[CONTEXT.into(), header_word.into()],
                    Some(cell),
                    OnZero::Continue,
                );
            } else {
                if reserve != size {
                    m.add(W64, end, cell, size);
                }
                m.store(W64, cursor, end);
                m.store(W64, cell.at(0), header_word);
            }
            store_words(m, at, cell.at(CellHeader::WORD_BYTES as i32), &words);
            if header.result_offset != 0 {
                m.add(W64, cell, cell, header.result_offset);
            }
        });
    }
}

/// The header of a young cell with this many words after it.
pub(super) fn header_word(header: CellHeader, words: usize) -> u64 {
    Header::word(header.shape.map_or(NO_SHAPE, |shape| shape.0), header.kind, CellHeader::bytes(words) as usize)
}

fn machine_width(width: Width) -> surmise_codegen::Width {
    match width.bytes() {
        1 => W8,
        2 => W16,
        4 => W32,
        _ => W64,
    }
}
