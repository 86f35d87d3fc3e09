//! The low-level IR: machine code whose registers are still to be chosen.
//!
//! A [`Function`] is a graph of blocks in SSA form over virtual registers. It has no opcodes of its own. An
//! [`Instruction`] lists its operands and their constraints, which is all that the register allocator needs, and
//! comes with a *template*: a closure that writes the code through the macro-assembler once registers are known.
//!
//! A template may branch within itself, go out of line, make a slow call that preserves every register, and jump to
//! its exit. None of that is visible to the allocator, so guards and slow paths cost no blocks and no spills.
//!
//! ```text
//! Function ─ layout ─ allocate ─ tidy ─ emit ─ Output
//! ```

mod allocate;
mod emit;
mod instruction;
mod layout;
mod output;
mod site;
mod stack_map;
mod tidy;

use std::rc::Rc;

use regalloc2::{Operand, RegClass, VReg};
use smallvec::SmallVec;

pub use instruction::{Convention, FloatSlot, FloatSource, Instruction, Slot, Source, Timing};
pub use output::{CompileError, ExitId, ExitTable, Origins, Output};
pub use site::{OnZero, Resolve, Site};

use crate::{Features, Label, MacroAssembler};

/// What generated code must know of its surroundings.
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    pub features: Features,
    /// The context offset that was given to [`Trampolines::new`](crate::Trampolines::new).
    pub exit_sp: i32,
    /// From [`Trampolines::exit_address`](crate::Trampolines::exit_address).
    pub exit_trampoline: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Float,
}

/// A virtual register. It is defined once, and the definition dominates every use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(VReg);

impl Value {
    pub fn class(self) -> Class {
        if self.0.class() == RegClass::Int { Class::General } else { Class::Float }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(u32);

type Template<'a> = Box<dyn FnOnce(&mut MacroAssembler, &Site<'_>) + 'a>;
type TestTemplate<'a> = Box<dyn FnOnce(&mut MacroAssembler, &Site<'_>, bool, Label) + 'a>;
type CompareTemplate<'a> = Rc<dyn Fn(&mut MacroAssembler, &Site<'_>, bool, Label) + 'a>;
type SwitchTemplate<'a> = Box<dyn FnOnce(&mut MacroAssembler, &Site<'_>, &[Label]) + 'a>;

enum Action<'a> {
    Plain(Template<'a>),
    /// Leaves the function.
    Leave(Template<'a>),
    Branch(TestTemplate<'a>),
    Compare(CompareTemplate<'a>),
    Switch(SwitchTemplate<'a>),
    Jump,
}

/// An instruction as the function stores it.
struct Node {
    operands: std::ops::Range<u32>,
    convention: Option<Convention>,
    /// The exit, and how many of the last operands are its values.
    exit: Option<(ExitId, u32)>,
    origin: u32,
}

#[derive(Default)]
struct BlockData {
    parameters: Vec<VReg>,
    nodes: std::ops::Range<u32>,
    successors: SmallVec<[Block; 2]>,
    /// What the closing jump passes to its target.
    arguments: Vec<VReg>,
    cold: bool,
    heads_long_loop: bool,
}

/// A function under construction.
///
/// Blocks are filled one at a time, in the order in which they should be laid out: the entry first, definitions
/// before uses, and the blocks of a loop together. Every block that is started must be reachable.
pub struct Function<'a> {
    environment: Environment,
    blocks: Vec<BlockData>,
    order: Vec<Block>,
    nodes: Vec<Node>,
    actions: Vec<Action<'a>>,
    operands: Vec<Operand>,
    value_count: usize,
    exit_count: u32,
    outgoing_words: u32,
    origin: u32,
}

impl<'a> Function<'a> {
    pub fn new(environment: Environment) -> Self {
        Self {
            environment,
            blocks: Vec::new(),
            order: Vec::new(),
            nodes: Vec::new(),
            actions: Vec::new(),
            operands: Vec::new(),
            value_count: 0,
            exit_count: 0,
            outgoing_words: 0,
            origin: 0,
        }
    }

    pub fn value(&mut self, class: Class) -> Value {
        // A function with too many values is refused by `compile`.
        let index = self.value_count.min(VReg::MAX - 1);
        self.value_count += 1;
        Value(VReg::new(index, if class == Class::General { RegClass::Int } else { RegClass::Float }))
    }

    /// A new block. Cold blocks are placed last, and attract the spills.
    pub fn block(&mut self, cold: bool) -> Block {
        self.blocks.push(BlockData { cold, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    /// Says that the loop which `block` heads turns often enough to repay the padding that aligns it.
    pub fn note_long_loop(&mut self, block: Block) {
        self.blocks[block.0 as usize].heads_long_loop = true;
    }

    /// Adds a parameter, for which every jump to `block` must pass an argument.
    pub fn parameter(&mut self, block: Block, class: Class) -> Value {
        let value = self.value(class);
        self.blocks[block.0 as usize].parameters.push(value.0);
        value
    }

    /// Makes `block` the one that receives instructions. The previous one must have been ended.
    pub fn start(&mut self, block: Block) {
        self.order.push(block);
        self.blocks[block.0 as usize].nodes.start = self.nodes.len() as u32;
    }

    /// Tags the following instructions and their call sites.
    pub fn set_origin(&mut self, origin: u32) {
        self.origin = origin;
    }

    /// Makes sure that the `words` words from `STACK` upward are free for passing arguments.
    pub fn reserve_outgoing(&mut self, words: u32) {
        self.outgoing_words = self.outgoing_words.max(words);
    }

    /// Gives `instruction` an exit, at which the location of each of `values` is reported. Add the other operands first.
    /// Exits are numbered from 0.
    pub fn add_exit(&mut self, instruction: &mut Instruction, values: &[Value], timing: Timing) -> ExitId {
        let exit = ExitId(self.exit_count);
        self.exit_count += 1;
        instruction.set_exit(exit, values, timing);
        exit
    }

    pub fn push(&mut self, instruction: Instruction, template: impl FnOnce(&mut MacroAssembler, &Site<'_>) + 'a) {
        self.append(instruction, Action::Plain(Box::new(template)));
    }

    /// Ends the block with a template that returns, takes its exit or traps.
    pub fn leave(&mut self, instruction: Instruction, template: impl FnOnce(&mut MacroAssembler, &Site<'_>) + 'a) {
        self.end(instruction, Action::Leave(Box::new(template)), &[]);
    }

    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.end(Instruction::new(), Action::Jump, &[target]).arguments =
            arguments.iter().map(|value| value.0).collect();
    }

    /// Ends the block with a two-way branch to blocks without parameters.
    /// `test(masm, site, sense, label)` must jump to `label` if the outcome is `sense`, and otherwise fall through.
    pub fn branch(
        &mut self,
        instruction: Instruction,
        [if_true, if_false]: [Block; 2],
        test: impl FnOnce(&mut MacroAssembler, &Site<'_>, bool, Label) + 'a,
    ) {
        self.end(instruction, Action::Branch(Box::new(test)), &[if_true, if_false]);
    }

    /// As [`Self::branch`], for a test so short that a copy of it is better than a jump to it.
    pub fn compare(
        &mut self,
        instruction: Instruction,
        [if_true, if_false]: [Block; 2],
        test: impl Fn(&mut MacroAssembler, &Site<'_>, bool, Label) + 'a,
    ) {
        self.end(instruction, Action::Compare(Rc::new(test)), &[if_true, if_false]);
    }

    /// Ends the block with a template that jumps to the label of one of `targets`, which have no parameters.
    pub fn switch(
        &mut self,
        instruction: Instruction,
        targets: &[Block],
        template: impl FnOnce(&mut MacroAssembler, &Site<'_>, &[Label]) + 'a,
    ) {
        self.end(instruction, Action::Switch(Box::new(template)), targets);
    }

    /// Allocates registers and writes the code. It starts at offset 0 by entering its frame.
    pub fn compile(mut self) -> Result<Output, CompileError> {
        if self.value_count >= VReg::MAX {
            return Err(CompileError::TooLarge);
        }
        layout::split_critical_edges(&mut self);
        let actions = std::mem::take(&mut self.actions);
        let linear = allocate::Linear::new(&self);
        let allocation = linear.allocate()?;
        emit::emit(&linear, allocation, actions)
    }

    fn end(&mut self, instruction: Instruction, action: Action<'a>, successors: &[Block]) -> &mut BlockData {
        self.append(instruction, action);
        let block = &mut self.blocks[self.order.last().expect("no block was started").0 as usize];
        block.nodes.end = self.nodes.len() as u32;
        block.successors = successors.into();
        block
    }

    fn append(&mut self, mut instruction: Instruction, action: Action<'a>) {
        instruction.complete(self);
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(&instruction.operands);
        let Instruction { convention, exit, .. } = instruction;
        self.nodes.push(Node { operands: start..self.operands.len() as u32, convention, exit, origin: self.origin });
        self.actions.push(action);
    }
}
