//! The instructions that the matcher interprets and the native compiler translates.
//!
//! The machine has a position in the text, numbered registers (captures first) and a stack of
//! frames. An instruction that leaves a choice open, or overwrites a register, pushes a frame;
//! failing pops one and hands it back to the instruction that pushed it.
//!
//! A program is specific to one text width. The Latin-1 program has no trace of larger
//! characters, so it is the same with and without the `u` flag.

mod emit;
mod filter;
mod trie;

pub(crate) use emit::MAX_INSTRUCTIONS;
pub(crate) use filter::{Filter, Key};

use crate::syntax::Tree;
use crate::unicode::{CharSet, case::Folding};
use crate::{Abort, Flags};

pub(crate) type Pc = u32;
pub(crate) type Register = u32;

/// The value of a capture register whose group has not matched.
pub(crate) const UNSET: u32 = u32::MAX;

/// An index into [`Program::classes`].
pub(crate) type ClassId = u32;

pub(crate) struct Class {
    pub set: CharSet,
    /// Exact for Latin-1 characters.
    pub filter: Filter,
}

impl Class {
    #[inline(always)]
    pub fn contains(&self, c: u32) -> bool {
        self.filter.admits(Key::of(c)) && (c <= 0xFF || self.set.contains(c))
    }
}

/// Moving over one member of a class.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub class: ClassId,
    pub backward: bool,
    /// Whether a surrogate pair is read as one character.
    pub pairs: bool,
}

impl Step {
    /// Whether this is the common case: one code unit forwards.
    pub fn is_plain(self) -> bool {
        !self.backward && !self.pairs
    }
}

/// As many steps as possible, up to `max`, at the cost of one frame at most.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub step: Step,
    pub min: u32,
    pub max: u32,
    /// Giving a character back could never help, so no frame is needed.
    pub possessive: bool,
    /// The run opens the pattern: if this attempt fails, so would any that starts inside the run.
    pub leading: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    Start,
    End,
    /// At the start of the text, or after a member of the class.
    StartOrAfter(ClassId),
    EndOrBefore(ClassId),
    /// Exactly one neighbour is in the class; or, if negated, both or neither.
    Boundary {
        class: ClassId,
        negated: bool,
    },
    /// Not between the halves of a surrogate pair.
    WholeCharacter,
    /// The position differs from the one in the register.
    Moved(Register),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Inst {
    /// One given code unit, forwards.
    Unit(u16),
    Step(Step),
    Run(Run),
    /// As few steps as possible.
    LazyRun(Step),
    Check(Check),
    Backreference {
        group: u32,
        folding: Folding,
        backward: bool,
        pairs: bool,
    },
    Jump(Pc),
    /// Tries `first`, then `second`, but neither unless its filter admits the next unit.
    Fork {
        first: Pc,
        second: Pc,
    },
    /// Skips those of the forks that follow whose first branch cannot match the next unit.
    Dispatch {
        table: u32,
    },
    /// Stores the position. Without `undo`, every path to a match stores it again.
    Save {
        register: Register,
        undo: bool,
    },
    ClearGroup(u32),
    ResetCounter(Register),
    Increment(Register),
    JumpIfBelow {
        counter: Register,
        bound: u32,
        target: Pc,
    },
    /// Notes the stack height and the position in two registers. Matching goes on at `after`,
    /// from this same position, if the lookaround holds.
    EnterLook {
        registers: Register,
        after: Pc,
        positive: bool,
    },
    /// Drops the frames pushed since `EnterLook`, and returns to its position.
    LeaveLook {
        registers: Register,
    },
    Fail,
    Match,
}

pub(crate) struct Program {
    pub insts: Vec<Inst>,
    /// For each instruction, the next units with which it can lead to success.
    pub filters: Vec<Filter>,
    pub classes: Vec<Class>,
    pub tables: Vec<[Pc; Key::COUNT]>,
    pub register_count: u32,
    pub group_count: u32,
}

/// Lets the building of a large program be interrupted.
struct Watch<'a> {
    steps: u32,
    should_stop: &'a mut dyn FnMut() -> bool,
}

impl Watch<'_> {
    const INTERVAL: u32 = 1 << 14;

    #[inline]
    fn step(&mut self) -> Result<(), Abort> {
        self.steps = (self.steps + 1) % Self::INTERVAL;
        if self.steps == 0 && (self.should_stop)() { Err(Abort::Interrupted) } else { Ok(()) }
    }
}

impl Program {
    pub fn new(tree: &Tree, flags: Flags, wide: bool, should_stop: &mut dyn FnMut() -> bool) -> Result<Self, Abort> {
        let mut watch = Watch { steps: 0, should_stop };
        let mut program = emit::emit(tree, flags, wide, &mut watch)?;
        program.compute_filters(&mut watch)?;
        program.fill_dispatch_tables();
        program.make_runs_possessive();
        if !tree.has_backreferences {
            program.mark_leading_run();
        }
        Ok(program)
    }

    pub fn class(&self, id: ClassId) -> &Class {
        &self.classes[id as usize]
    }

    /// Which instructions can be reached other than from the one before.
    pub fn jump_targets(&self) -> Vec<bool> {
        let mut targets = vec![false; self.insts.len()];
        for (pc, inst) in (0..).zip(&self.insts) {
            match *inst {
                Inst::Jump(target) | Inst::JumpIfBelow { target, .. } => targets[target as usize] = true,
                Inst::Fork { first, second } => {
                    targets[first as usize] |= first != pc + 1;
                    targets[second as usize] = true;
                }
                _ => {}
            }
        }
        targets
    }

    fn fill_dispatch_tables(&mut self) {
        for (at, inst) in self.insts.iter().enumerate() {
            let Inst::Dispatch { table } = *inst else { continue };
            let table = &mut self.tables[table as usize];
            let (mut pc, mut undecided) = (at as Pc + 1, Filter::ALL);
            // Forks of loops may lead backwards; those of a choice fall into their first branch.
            while let Inst::Fork { first, second } = self.insts[pc as usize]
                && first == pc + 1
                && second > pc
            {
                let taken = undecided & self.filters[first as usize];
                taken.keys().for_each(|key| table[key.index()] = pc);
                (pc, undecided) = (second, undecided.without(taken));
            }
            undecided.keys().for_each(|key| table[key.index()] = pc);
        }
    }

    fn make_runs_possessive(&mut self) {
        for (pc, inst) in self.insts.iter_mut().enumerate() {
            if let Inst::Run(run) = inst {
                let contested = self.classes[run.step.class as usize].filter & self.filters[pc + 1];
                run.possessive = run.min == run.max || (!run.step.backward && contested == Filter::NONE);
            }
        }
    }

    fn mark_leading_run(&mut self) {
        let targets = self.jump_targets();
        for (inst, _) in self.insts.iter_mut().zip(targets).take_while(|&(_, is_target)| !is_target) {
            match inst {
                Inst::Save { .. } | Inst::Check(_) => continue,
                Inst::Run(run) => run.leading = run.step.is_plain() && run.max == crate::syntax::UNBOUNDED,
                _ => {}
            }
            break;
        }
    }
}
