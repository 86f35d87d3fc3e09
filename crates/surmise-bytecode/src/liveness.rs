//! Which registers hold a value that some path still reads.
//!
//! Every instruction in a handler's range is taken to throw, so what the handler reads is live throughout the range.

use crate::bytecode::jump_targets;
use crate::{FunctionBytecode, Handler, Instr, Reg, SwitchTable};

/// A set of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterSet<'l>(&'l [u64]);

impl RegisterSet<'_> {
    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        self.0[reg.index() / 64] >> (reg.index() % 64) & 1 != 0
    }

    /// The members, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        self.0.iter().enumerate().flat_map(|(word_index, &word)| {
            let without_lowest = |&bits: &u64| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
            std::iter::successors(Some(word).filter(|&bits| bits != 0), without_lowest)
                .map(move |bits| Reg((word_index * 64) as u16 + bits.trailing_zeros() as u16))
        })
    }
}

/// The live registers before each instruction of one function.
#[derive(Clone, Debug)]
pub struct Liveness {
    words_per_set: usize,
    /// For each instruction, which of the sets is its own.
    rows: Vec<u32>,
    sets: Vec<u64>,
}

/// The row of an instruction whose set is not kept.
const NO_ROW: u32 = u32::MAX;

impl Liveness {
    pub fn new(code: &FunctionBytecode) -> Self {
        let rows = (0..code.instrs.len() as u32).collect();
        Self::solve(&code.instrs, &code.switch_tables, &code.handlers, code.register_count, (0, rows))
    }

    /// Answers only for the instructions in `wanted`, and for the jump targets and handlers that can follow them. It
    /// passes over what has run for good, which in a bundle is nearly everything.
    pub fn at(code: &FunctionBytecode, wanted: &[u32]) -> Self {
        let earliest = wanted.iter().copied().min().unwrap_or(0);
        let first = code.outermost_loop(earliest).map_or(earliest, |nest| nest.header) as usize;
        let rows = Self::sparse_rows(&code.instrs, first, &code.switch_tables, &code.handlers, wanted);
        Self::solve(&code.instrs, &code.switch_tables, &code.handlers, code.register_count, (first, rows))
    }

    /// Keeps a set only for the instructions in `wanted` and for jump targets, which spares memory in huge functions.
    pub(crate) fn sparse(
        instrs: &[Instr],
        tables: &[SwitchTable],
        handlers: &[Handler],
        registers: u16,
        wanted: &[u32],
    ) -> Self {
        Self::solve(instrs, tables, handlers, registers, (0, Self::sparse_rows(instrs, 0, tables, handlers, wanted)))
    }

    fn sparse_rows(
        instrs: &[Instr],
        first: usize,
        tables: &[SwitchTable],
        handlers: &[Handler],
        wanted: &[u32],
    ) -> Vec<u32> {
        let targets = (instrs[first..].iter().filter_map(Instr::target))
            .chain(tables.iter().flat_map(|table| table.targets.iter().copied()))
            .chain(handlers.iter().map(|handler| handler.target));
        let (mut rows, mut next_row) = (vec![NO_ROW; instrs.len()], 0);
        for index in targets.map(|target| target.0).chain(wanted.iter().copied()) {
            if rows[index as usize] == NO_ROW {
                rows[index as usize] = next_row;
                next_row += 1;
            }
        }
        rows
    }

    /// No instruction from `first` on leads to an earlier one.
    fn solve(
        instrs: &[Instr],
        tables: &[SwitchTable],
        handlers: &[Handler],
        registers: u16,
        (first, rows): (usize, Vec<u32>),
    ) -> Self {
        let words_per_set = usize::from(registers).div_ceil(64);
        let sets = vec![0; words_per_set * rows.iter().filter(|&&row| row != NO_ROW).count()];
        let mut this = Self { words_per_set, rows, sets };
        let mut catcher = vec![None; if handlers.is_empty() { 0 } else { instrs.len() }];
        for handler in handlers.iter().rev() {
            catcher[handler.start as usize..handler.end as usize].fill(Some(handler.target));
        }

        let mut live = vec![0; words_per_set];
        // Only a `LoopBack` reads a set that a backward pass has yet to compute.
        let mut a_header_changed = true;
        while std::mem::take(&mut a_header_changed) {
            for (index, instr) in instrs.iter().enumerate().skip(first).rev() {
                // `live` arrives as the set of the next instruction.
                if !instr.falls_through() {
                    live.fill(0);
                }
                jump_targets(instr, tables).for_each(|target| this.add_to(&mut live, target.0));
                if let Some(reg) = instr.def() {
                    live[reg.index() / 64] &= !(1 << (reg.index() % 64));
                }
                instr.for_each_use(|reg| live[reg.index() / 64] |= 1 << (reg.index() % 64));
                if let Some(Some(handler)) = catcher.get(index) {
                    this.add_to(&mut live, handler.0);
                }
                if this.rows[index] != NO_ROW {
                    let set = &mut this.sets[this.rows[index] as usize * words_per_set..][..words_per_set];
                    a_header_changed |= matches!(instr, Instr::LoopHeader) && *set != *live;
                    set.copy_from_slice(&live);
                }
            }
        }
        this
    }

    /// The registers that are live just before the instruction at `index`.
    #[inline]
    pub fn before(&self, index: u32) -> RegisterSet<'_> {
        RegisterSet(&self.sets[self.rows[index as usize] as usize * self.words_per_set..][..self.words_per_set])
    }

    fn add_to(&self, live: &mut [u64], index: u32) {
        live.iter_mut().zip(self.before(index).0).for_each(|(word, more)| *word |= more);
    }
}
