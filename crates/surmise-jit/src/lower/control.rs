//! Blocks, phis and terminators.

use surmise_codegen::Width::W32;
use surmise_codegen::lir::{self, Instruction, Timing};
use surmise_codegen::regs::RESULT;
use surmise_codegen::{Condition, Label, MacroAssembler, Reg};
use surmise_optimizer::{BlockId, Cfg, Graph, Op, Table, Traits};

use super::operands::class_of;
use super::predicates::Test;
use super::{ExitKind, Lowering};

/// A jump table needs at least this many cases, and at least one in this many of its entries must be a case.
const MIN_TABLE_CASES: usize = 5;
const MAX_TABLE_SPARSITY: i64 = 4;
/// The average turns from which a loop is aligned.
const LONG_LOOP: f32 = 8.0;

struct Blocks {
    lowered: Table<BlockId, Option<lir::Block>>,
    cold: Table<BlockId, bool>,
    /// For each block, the edges from branches that have yet to pass the inputs of its phis.
    open_edges: Table<BlockId, Vec<(BlockId, lir::Block)>>,
}

impl Blocks {
    fn get(&self, block: BlockId) -> lir::Block {
        self.lowered[block].expect("the block is reachable")
    }
}

impl Lowering<'_> {
    pub(super) fn blocks(&mut self, cfg: &Cfg) {
        let graph = self.graph;
        let mut blocks = self.declare_blocks(cfg);
        for &block in cfg.order() {
            self.close_edges(&mut blocks, block);
            self.function.start(blocks.get(block));
            if block == Graph::ENTRY {
                self.function.set_origin(0);
                self.prologue(cfg);
            }
            for &value in &graph[block].body {
                self.current = value;
                self.function.set_origin(graph[value].origin.0);
                let effects = graph.effects(value);
                let is_call =
                    matches!(graph[value].op, Op::Call { .. } | Op::CallRuntime { .. } | Op::Float64Call { .. });
                self.recent_base.take_if(|recent| {
                    recent.distance += 1;
                    is_call || graph[value].op.is_terminator()
                });
                if graph[value].op.is_terminator() {
                    self.terminator(&mut blocks, block);
                } else if self.usage.is_needed(value) || !effects.is_removable() || effects.has(Traits::ALLOCATES) {
                    self.count_down_to_forced_exit();
                    self.instruction();
                }
            }
            for &target in graph[block].succs.iter().filter(|&&target| cfg.position(target) <= cfg.position(block)) {
                self.close_edges(&mut blocks, target);
            }
        }
    }

    fn declare_blocks(&mut self, cfg: &Cfg) -> Blocks {
        let (graph, count) = (self.graph, self.graph.block_count());
        let (lowered, cold) = (Table::filled(count, None), Table::filled(count, false));
        let mut blocks = Blocks { lowered, cold, open_edges: Table::filled(count, Vec::new()) };
        for &block in cfg.order() {
            let gives_up = matches!(graph[graph.terminator(block)].op, Op::Deoptimize | Op::Unwind | Op::Unreachable);
            let mut earlier = graph[block].preds.iter().filter(|&&pred| blocks.lowered[pred].is_some());
            let cold =
                block != Graph::ENTRY && (graph[block].cold || gives_up || earlier.all(|&pred| blocks.cold[pred]));
            let lowered = self.function.block(cold);
            if cfg.loop_headed_by(block).is_some()
                && graph[block].frequency >= LONG_LOOP * graph[cfg.dominator(block)].frequency
            {
                self.function.note_long_loop(lowered);
            }
            for &phi in &graph[block].phis {
                self.values[phi] = Some(self.function.parameter(lowered, class_of(graph[phi].rep)));
            }
            (blocks.lowered[block], blocks.cold[block]) = (Some(lowered), cold);
        }
        blocks
    }

    fn close_edges(&mut self, blocks: &mut Blocks, target: BlockId) {
        for (source, edge) in std::mem::take(&mut blocks.open_edges[target]) {
            self.function.start(edge);
            self.jump(blocks, source, target);
        }
    }

    fn jump(&mut self, blocks: &Blocks, source: BlockId, target: BlockId) {
        let (graph, index) = (self.graph, self.graph.pred_index(target, source));
        let arguments: Vec<_> = graph[target].phis.iter().map(|&phi| self.register(graph[phi].args[index])).collect();
        self.function.jump(blocks.get(target), &arguments);
    }

    /// Where a branch goes for each of its successors: to a block of its own if there are phis to feed.
    fn branch_targets(&mut self, blocks: &mut Blocks, source: BlockId) -> Vec<lir::Block> {
        let targets = self.graph[source].succs.iter().map(|&target| {
            if self.graph[target].phis.is_empty() {
                return blocks.get(target);
            }
            let edge = self.function.block(blocks.cold[source] || blocks.cold[target]);
            blocks.open_edges[target].push((source, edge));
            edge
        });
        targets.collect()
    }

    fn terminator(&mut self, blocks: &mut Blocks, block: BlockId) {
        match self.graph[self.current].op {
            Op::Jump => self.jump(blocks, block, self.graph[block].succs[0]),
            Op::Branch => {
                let targets = self.branch_targets(blocks, block);
                let test = self.condition(self.arg(0));
                let instruction = self.take_pending();
                let targets = [targets[0], targets[1]];
                match test {
                    Test::Integer(condition, width, a, b) => {
                        self.function.compare(instruction, targets, move |m, at, sense, label| {
                            Test::Integer(condition, width, a, b).jump_if(m, at, sense, label)
                        })
                    }
                    _ => self
                        .function
                        .branch(instruction, targets, |m, at, sense, label| test.jump_if(m, at, sense, label)),
                }
            }
            Op::Switch { .. } => self.switch(blocks, block),
            Op::Return => {
                let value = self.source(self.arg(0));
                let instruction = self.take_pending();
                self.function.leave(instruction, move |m, at| {
                    m.mov(RESULT, at.get(value));
                    m.leave_frame();
                    m.ret();
                });
            }
            Op::Deoptimize => {
                self.add_exit(ExitKind::Eager, Timing::BeforeOutputs);
                let instruction = self.take_pending();
                self.function.leave(instruction, |m, at| m.jump(at.exit()));
            }
            Op::Unwind => self.function.leave(Instruction::new(), |m, at| m.jump(at.unwind())),
            _ => self.function.leave(Instruction::new(), |m, _| m.trap()),
        }
    }

    fn switch(&mut self, blocks: &mut Blocks, block: BlockId) {
        let targets = self.branch_targets(blocks, block);
        let successors = &self.graph[block].succs;
        let index_of = |target| successors.iter().position(|&other| other == target).expect("a case is a successor");
        let cases: Vec<_> = self.graph.switch_cases(block).map(|(value, target)| (value, index_of(target))).collect();
        let (value, index) = (self.input(self.arg(0)), self.pending.temporary());
        let instruction = self.take_pending();
        self.function.switch(instruction, &targets, move |m, at, labels| {
            let cases: Vec<_> = cases.into_iter().map(|(value, target)| (value, labels[target])).collect();
            dispatch(m, at.get((value, index)), &cases, labels[0]);
        });
    }
}

/// Searches the sorted cases by halves, until what is left is few or dense.
fn dispatch(m: &mut MacroAssembler, (value, index): (Reg, Reg), cases: &[(i32, Label)], default: Label) {
    if cases.len() < MIN_TABLE_CASES {
        for &(case, target) in cases {
            m.branch(Condition::Equal, W32, value, case, target);
        }
        return m.jump(default);
    }
    let first = cases[0].0;
    let size = i64::from(cases[cases.len() - 1].0) - i64::from(first) + 1;
    if size <= MAX_TABLE_SPARSITY * cases.len() as i64 {
        let mut table = vec![default; size as usize];
        for &(case, target) in cases {
            table[case.abs_diff(first) as usize] = target;
        }
        m.sub(W32, index, value, first);
        m.branch(Condition::AboveOrEqual, W32, index, size, default);
        return m.jump_table(index, &table);
    }
    let ((lower, upper), in_upper) = (cases.split_at(cases.len() / 2), m.label());
    m.branch(Condition::GreaterOrEqual, W32, value, upper[0].0, in_upper);
    dispatch(m, (value, index), lower, default);
    m.bind(in_upper);
    dispatch(m, (value, index), upper, default);
}
