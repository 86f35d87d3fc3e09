//! Two analyses of allocated code, in terms of machine registers.
//!
//! The allocator stores a value each time it leaves a register, even if its slot still holds it.
//! [`drop_redundant_moves`] removes those stores across blocks. [`live_registers`] tells slow calls what to save.

use regalloc2::{Block, Edit, Function, InstOrEdit, OperandKind, Output};

use super::allocate::{Linear, Place};
use crate::RegSet;
use crate::regs::FLOAT_SCRATCH;
use crate::target::REGISTER_COUNT;

/// For each register, a slot that is known to hold the same bits.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Copies([Option<u16>; 2 * REGISTER_COUNT]);

impl Copies {
    const NONE: Self = Self([None; 2 * REGISTER_COUNT]);

    fn index(place: Place) -> Result<usize, u16> {
        match place {
            Place::General(reg) => Ok(reg.0.into()),
            Place::Float(reg) => Ok(REGISTER_COUNT + usize::from(reg.0)),
            Place::Slot(slot) => Err(slot as u16),
        }
    }

    fn slot_of(&self, place: Place) -> Option<u16> {
        Self::index(place).map_or_else(Some, |reg| self.0[reg])
    }

    fn overwrite(&mut self, place: Place) {
        match Self::index(place) {
            Ok(reg) => self.0[reg] = None,
            Err(slot) => self.0.iter_mut().filter(|copy| **copy == Some(slot)).for_each(|copy| *copy = None),
        }
    }

    /// Returns whether the move changes anything.
    fn apply_move(&mut self, from: Place, to: Place) -> bool {
        let source = self.slot_of(from);
        if source.is_some() && source == self.slot_of(to) {
            return false;
        }
        self.overwrite(to);
        match (Self::index(from), Self::index(to)) {
            (_, Ok(to)) => self.0[to] = source,
            (Ok(from), Err(slot)) => self.0[from] = Some(slot),
            (Err(_), Err(_)) => {}
        }
        true
    }

    /// Runs through a block, and reports for each of its moves whether it is needed.
    fn apply_block(&mut self, linear: &Linear<'_, '_>, output: &Output, block: usize, mut report: impl FnMut(bool)) {
        for item in output.block_insts_and_edits(linear, Block::new(block)) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => report(self.apply_move(Place::of(from), Place::of(to))),
                InstOrEdit::Inst(inst) if linear.node(inst).convention.is_some() => *self = Self::NONE,
                InstOrEdit::Inst(inst) => {
                    // The allocator's moves use this register, but so may any template.
                    self.overwrite(Place::Float(FLOAT_SCRATCH));
                    for (operand, &allocation) in linear.inst_operands(inst).iter().zip(output.inst_allocs(inst)) {
                        if operand.kind() == OperandKind::Def {
                            self.overwrite(Place::of(allocation));
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn drop_redundant_moves(linear: &Linear<'_, '_>, output: &mut Output) {
    if output.num_spillslots == 0 {
        return;
    }
    // Facts at the entry of a block only ever shrink, so this ends.
    let mut entries = vec![None; linear.blocks.len()];
    entries[0] = Some(Copies::NONE);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (number, block) in linear.blocks.iter().enumerate() {
            let Some(mut copies) = entries[number] else { continue };
            copies.apply_block(linear, output, number, |_| ());
            for successor in &block.successors {
                let entry = &mut entries[successor.index()];
                let known = entry.unwrap_or(copies);
                let met = Copies(std::array::from_fn(|reg| known.0[reg].filter(|_| known.0[reg] == copies.0[reg])));
                changed |= entry.replace(met) != Some(met) && successor.index() <= number;
            }
        }
    }
    let mut needed = Vec::with_capacity(output.edits.len());
    for (number, entry) in entries.into_iter().enumerate() {
        entry.unwrap_or(Copies::NONE).apply_block(linear, output, number, |is_needed| needed.push(is_needed));
    }
    let mut needed = needed.into_iter();
    output.edits.retain(|_| needed.next().expect("every move lies in a block"));
}

/// For each instruction, the registers whose contents are read after it.
pub(super) fn live_registers(linear: &Linear<'_, '_>, output: &Output) -> Vec<RegSet> {
    let mut after = vec![RegSet::EMPTY; linear.num_insts()];
    let mut entries = vec![RegSet::EMPTY; linear.blocks.len()];
    let mut items = Vec::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (number, block) in linear.blocks.iter().enumerate().rev() {
            let mut live = block.successors.iter().map(|next| entries[next.index()]).fold(RegSet::EMPTY, RegSet::union);
            items.extend(output.block_insts_and_edits(linear, Block::new(number)));
            while let Some(item) = items.pop() {
                let (mut read, mut written) = (RegSet::EMPTY, RegSet::EMPTY);
                match item {
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        (read, written) = (Place::of(from).registers(), Place::of(to).registers());
                    }
                    InstOrEdit::Inst(inst) => {
                        after[inst.index()] = live;
                        for (operand, &allocation) in linear.inst_operands(inst).iter().zip(output.inst_allocs(inst)) {
                            let set = if operand.kind() == OperandKind::Def { &mut written } else { &mut read };
                            *set = set.union(Place::of(allocation).registers());
                        }
                    }
                }
                live = live.minus(written).union(read);
            }
            let is_loop_head = block.predecessors.iter().any(|previous| previous.index() >= number);
            changed |= std::mem::replace(&mut entries[number], live) != live && is_loop_head;
        }
    }
    after
}
