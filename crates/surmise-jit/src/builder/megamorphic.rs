//! Loads that have seen too many shapes to test for each. They look in the shared cache, in line for the kinds of entry that
//! the site's own entries show.

use surmise_optimizer::{Op, Type, ValueId};
use surmise_vm::Key;
use surmise_vm::cache::{Access, Action, PropertySite, SharedCache};

use super::GraphBuilder;
use super::calls::Call;
use crate::helpers;
use crate::lower::{PROBED_LOADS, action_bit};

const HIT_PROBABILITY: f32 = 0.97;

impl GraphBuilder<'_> {
    pub(super) fn get_megamorphic(&mut self, site: &PropertySite, receiver: ValueId) -> ValueId {
        let general = |this: &mut Self| {
            let key = this.constant(site.key.raw());
            this.call_runtime(helpers::get_megamorphic(), &[key, receiver])
        };
        let seen = site.entries().fold(0, |seen, entry| seen | action_bit(entry.action));
        let loads = seen & PROBED_LOADS.into_iter().fold(0, |all, action| all | action_bit(action));
        if loads != 0 {
            // Where an own property lies is a matter of chance.
            let own = action_bit(Action::LoadInline) | action_bit(Action::LoadSlot);
            let value = self.probe_cache(receiver, site.key, if loads & own == 0 { loads } else { loads | own });
            let is_hit = self.test_type(value, Type::ANY - Type::HOLE);
            let result = self.choose(is_hit, HIT_PROBABILITY, |_| value, general);
            self.ir.declare_type(result, Type::ANY - Type::HOLE);
            return result;
        }
        let Some(first) = site.entries().find(|entry| entry.action == Action::Getter) else { return general(self) };
        let getter = self.probe_cache(receiver, site.key, action_bit(Action::Getter));
        if site.entries().all(|entry| entry.value == first.value) {
            let expected = self.constant(first.value);
            let is_expected = self.emit(Op::WordEqual, &[getter, expected]);
            let call = |this: &mut Self| this.call_accessor(first.value, receiver, Vec::new(), 1);
            return self.choose(is_expected, HIT_PROBABILITY, call, general);
        }
        let is_hit = self.test_type(getter, Type::ANY - Type::HOLE);
        let call = Call::new(getter, receiver, Vec::new(), self.undefined());
        self.choose(is_hit, HIT_PROBABILITY, |this| this.emit_call(&call, None), general)
    }

    fn probe_cache(&mut self, receiver: ValueId, key: Key, actions: u32) -> ValueId {
        debug_assert_eq!(SharedCache::tag(key, Access::Get), key.raw().bits());
        let mix = SharedCache::key_mix(key, Access::Get) % SharedCache::SIZE as u32;
        let operands = [receiver, self.constant(key.raw()), self.word(self.cx.shared_cache().address() as u64)];
        self.emit(Op::ProbeCache { mix, actions }, &operands)
    }
}
