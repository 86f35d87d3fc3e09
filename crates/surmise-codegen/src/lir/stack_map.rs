//! Which spill slots hold a value that will still be read, at each instruction.
//!
//! The collector scans only those. A dead slot could keep a cell alive for as long as its frame lasts.

use regalloc2::{Allocation, Block, Edit, Function, Inst, InstOrEdit, OperandKind, Output};

use super::Convention;
use super::allocate::{Linear, Place};

/// Sets of slots, a bit for each, all of one length.
pub(super) struct LiveSlots {
    words_per_set: usize,
    /// For each instruction, where its set starts. Neighbours mostly share one.
    starts: Vec<u32>,
    sets: Vec<u64>,
}

fn change(set: &mut [u64], allocation: Allocation, is_live: bool) {
    if let Place::Slot(slot) = Place::of(allocation) {
        set[slot / 64] = set[slot / 64] & !(1 << (slot % 64)) | u64::from(is_live) << (slot % 64);
    }
}

impl LiveSlots {
    pub fn new(linear: &Linear<'_, '_>, output: &Output) -> LiveSlots {
        let words_per_set = output.num_spillslots.div_ceil(64);
        let mut this = LiveSlots { words_per_set, starts: vec![0; linear.num_insts()], sets: Vec::new() };
        // Backward, until no loop head gains a slot. Then once more, to record.
        let mut entries = vec![0; words_per_set * linear.blocks.len()];
        if words_per_set > 0 {
            while this.pass(linear, output, &mut entries, false) {}
            this.pass(linear, output, &mut entries, true);
        }
        this
    }

    fn pass(&mut self, linear: &Linear<'_, '_>, output: &Output, entries: &mut [u64], records: bool) -> bool {
        let words = self.words_per_set;
        let (mut live, mut during, mut items, mut has_changed) = (vec![0; words], vec![0; words], Vec::new(), false);
        for (number, block) in linear.blocks.iter().enumerate().rev() {
            live.fill(0);
            for next in &block.successors {
                live.iter_mut().zip(&entries[next.index() * words..]).for_each(|(word, more)| *word |= more);
            }
            items.extend(output.block_insts_and_edits(linear, Block::new(number)));
            while let Some(item) = items.pop() {
                let inst = match item {
                    InstOrEdit::Inst(inst) => inst,
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        change(&mut live, to, false);
                        change(&mut live, from, true);
                        continue;
                    }
                };
                let operands = || linear.inst_operands(inst).iter().zip(output.inst_allocs(inst));
                for (_, &allocation) in operands().filter(|(operand, _)| operand.kind() == OperandKind::Def) {
                    change(&mut live, allocation, false);
                }
                let uses = |skipped| operands().skip(skipped).filter(|(operand, _)| operand.kind() == OperandKind::Use);
                if records {
                    during.copy_from_slice(&live);
                    uses(operands_passed_on(linear, inst))
                        .for_each(|(_, &allocation)| change(&mut during, allocation, true));
                    self.record(inst, &during);
                }
                uses(0).for_each(|(_, &allocation)| change(&mut live, allocation, true));
            }
            let entry = &mut entries[number * words..][..words];
            has_changed |= *entry != *live && block.predecessors.iter().any(|previous| previous.index() >= number);
            entry.copy_from_slice(&live);
        }
        has_changed
    }

    fn record(&mut self, inst: Inst, set: &[u64]) {
        if !self.sets.ends_with(set) {
            self.sets.extend_from_slice(set);
        }
        self.starts[inst.index()] = (self.sets.len() - set.len()) as u32;
    }

    /// The slots that must survive a call which the instruction makes.
    pub fn during(&self, inst: Inst) -> &[u64] {
        &self.sets[self.starts[inst.index()] as usize..][..self.words_per_set]
    }
}

/// How many of an instruction's first operands its callee looks after. Generated code does, for all but an exit's values.
fn operands_passed_on(linear: &Linear<'_, '_>, inst: Inst) -> usize {
    let node = linear.node(inst);
    if node.convention != Some(Convention::Generated) {
        return 0;
    }
    node.operands.len() - node.exit.map_or(0, |(_, values)| values as usize)
}
