//! A lookup in the [shared cache](SharedCache), for a load that has seen too many shapes to test for each.

use std::mem::offset_of;

use surmise_codegen::Condition::*;
use surmise_codegen::Width::{W8, W32, W64};
use surmise_optimizer::Type;
use surmise_vm::cache::{Action, CacheEntry, SharedCache, SharedEntry};
use surmise_vm::{ShapeId, layout};

use super::Lowering;
use super::layout::*;
use super::type_test::jump_unless_type;

/// The actions for which a probe yields the property's value. For a `Getter` it yields the function.
pub(crate) const PROBED_LOADS: [Action; 6] = [
    Action::LoadInline,
    Action::Constant,
    Action::LoadSlot,
    Action::Missing,
    Action::ArrayLength,
    Action::StringLength,
];

pub(crate) fn action_bit(action: Action) -> u32 {
    1 << action as u32
}

macro_rules! field {
    ($name:ident) => {
        (offset_of!(SharedEntry, entry) + offset_of!(CacheEntry, $name)) as i32
    };
}

impl Lowering<'_> {
    pub(super) fn probe_cache(&mut self, mix: u32, actions: u32) {
        let known = self.graph[self.arg(0)].ty;
        let inputs = (self.input(self.arg(0)), self.source(self.arg(1)), self.source(self.arg(2)));
        let scratch = (self.pending.temporary(), self.early_output());
        self.emit(move |m, at| {
            let ((receiver, key, table), (place, dst)) = (at.get(inputs), at.get(scratch));
            let done = m.label();
            let miss = m.out_of_line(|m| {
                m.mov(dst, HOLE);
                m.jump(done);
            });
            jump_unless_type(m, receiver, known, Type::CELL, miss);
            m.load(W32, dst, receiver.at(SHAPE));
            m.shift_right(W32, place, dst, ShapeId::KIND_BITS);
            m.xor(W32, place, place, mix);
            m.and(W32, place, place, SharedCache::SIZE - 1);
            m.mul(W32, place, place, size_of::<SharedEntry>());
            m.add(W64, place, place, table);
            m.branch(NotEqual, W32, dst, place.at(field!(shape)), miss);
            m.mov(dst, key);
            m.branch(NotEqual, W64, dst, place.at(offset_of!(SharedEntry, tag) as i32), miss);

            let served = PROBED_LOADS.into_iter().chain([Action::Getter]);
            let mut served = served.filter(|&action| actions & action_bit(action) != 0).peekable();
            while let Some(action) = served.next() {
                let is_last = served.peek().is_none();
                let other = if is_last { miss } else { m.label() };
                m.branch(NotEqual, W8, place.at(field!(action)), action as u8, other);
                match action {
                    Action::LoadInline => {
                        m.load(W32, place, place.at(field!(offset)));
                        m.mov(dst, receiver.indexed(place, 1, 0));
                    }
                    Action::LoadSlot => {
                        m.load(W32, place, place.at(field!(offset)));
                        m.mov(dst, receiver.at(OBJECT_SLOTS));
                        m.mov(dst, dst.indexed(place, 8, 0));
                    }
                    Action::ArrayLength | Action::StringLength => {
                        let offset = if action == Action::ArrayLength { layout::ARRAY_LENGTH } else { STRING_LENGTH };
                        m.load(W32, dst, receiver.at(offset));
                        m.branch(Less, W32, dst, 0, miss);
                        m.or(W64, dst, dst, INT_TAG);
                    }
                    _ => {
                        m.mov(dst, place.at(field!(watch)));
                        m.branch(Equal, W8, dst.at(layout::WATCHPOINT_HOLDS), 0, miss);
                        m.mov(dst, place.at(field!(value)));
                    }
                }
                if !is_last {
                    m.jump(done);
                    m.bind(other);
                }
            }
            m.bind(done);
        });
    }
}
