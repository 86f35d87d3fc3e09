//! Which registers hold a value that some path still reads.
//!
//! Every instruction in a handler's range is taken to throw, so what the handler reads is live throughout the range.

use crate::bytecode::for_each_successor;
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
    sets: Vec<u64>,
}

impl Liveness {
    pub fn new(code: &FunctionBytecode) -> Self {
        Self::of_parts(&code.instrs, &code.switch_tables, &code.handlers, code.register_count)
    }

    pub(crate) fn of_parts(instrs: &[Instr], tables: &[SwitchTable], handlers: &[Handler], registers: u16) -> Self {
        let words_per_set = usize::from(registers).div_ceil(64);
        let mut this = Self { words_per_set, sets: vec![0; words_per_set * instrs.len()] };
        let mut catcher = vec![None; if handlers.is_empty() { 0 } else { instrs.len() }];
        for handler in handlers.iter().rev() {
            catcher[handler.start as usize..handler.end as usize].fill(Some(handler.target));
        }

        let mut live = vec![0; words_per_set];
        // Only a `LoopBack` reads a set that a backward pass has yet to compute.
        let mut a_header_changed = true;
        while std::mem::take(&mut a_header_changed) {
            for (index, instr) in instrs.iter().enumerate().rev() {
                live.fill(0);
                for_each_successor(instrs, tables, index as u32, |next| this.add_to(&mut live, next.0));
                if let Some(reg) = instr.def() {
                    live[reg.index() / 64] &= !(1 << (reg.index() % 64));
                }
                instr.for_each_use(|reg| live[reg.index() / 64] |= 1 << (reg.index() % 64));
                if let Some(Some(handler)) = catcher.get(index) {
                    this.add_to(&mut live, handler.0);
                }
                let set = &mut this.sets[index * words_per_set..][..words_per_set];
                a_header_changed |= matches!(instr, Instr::LoopHeader) && *set != *live;
                set.copy_from_slice(&live);
            }
        }
        this
    }

    /// The registers that are live just before the instruction at `index`.
    #[inline]
    pub fn before(&self, index: u32) -> RegisterSet<'_> {
        RegisterSet(&self.sets[index as usize * self.words_per_set..][..self.words_per_set])
    }

    fn add_to(&self, live: &mut [u64], index: u32) {
        live.iter_mut().zip(self.before(index).0).for_each(|(word, more)| *word |= more);
    }
}
