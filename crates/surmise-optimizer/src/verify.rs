//! The verifier. Its rules, for every reachable block:
//!
//! - The body ends with its only terminator, whose successors are distinct and as many as it takes.
//! - Predecessors and successors mirror each other, and the entry has no predecessor.
//! - Each instruction is listed once, in the block it names. Phis have one input per predecessor.
//! - Operands have the representations that the op table asks for.
//! - A definition dominates its uses, those in frame states included.
//! - An instruction has an exit if its op needs one, and otherwise only if it is a call or a poll.
//! - Virtual objects and recoveries appear only in frame states, and a loop anchor only begins a block.

use std::fmt;

use crate::Cfg;
use crate::analysis::positions;
use crate::ir::*;

/// The first rule that a graph breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError(String);

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for VerifyError {}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(VerifyError(format!($($message)*)));
        }
    };
}

pub fn verify(graph: &Graph) -> Result<(), VerifyError> {
    require!(
        graph.block_count() > 0 && graph[Graph::ENTRY].preds.is_empty(),
        "the entry is missing or has an edge to it"
    );
    let cfg = Cfg::new(graph);
    let mut verifier = Verifier {
        graph,
        cfg: &cfg,
        positions: positions(graph, &cfg),
        listed: Table::filled(graph.value_count(), false),
        state_users: Table::filled(graph.state_count(), None),
        floating_users: Table::filled(graph.value_count(), None),
    };
    cfg.order().iter().try_for_each(|&block| verifier.block(block))
}

struct Verifier<'g> {
    graph: &'g Graph,
    cfg: &'g Cfg,
    positions: Table<ValueId, u32>,
    listed: Table<ValueId, bool>,
    /// The last instruction at which each was found valid: it is then valid wherever that one dominates.
    state_users: Table<StateId, Option<ValueId>>,
    floating_users: Table<ValueId, Option<ValueId>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: BlockId) -> Result<(), VerifyError> {
        let graph = self.graph;
        let Block { phis, body, preds, succs, .. } = &graph[block];
        require!(!body.is_empty(), "{block} has no terminator");
        let expected = match graph[graph.terminator(block)].op {
            Op::Jump => 1,
            Op::Branch => 2,
            Op::Switch { cases } => {
                graph.cases[cases].iter().map(|&(_, index)| index as usize + 1).fold(succs.len().max(1), usize::max)
            }
            _ => 0,
        };
        require!(succs.len() == expected, "{block} has {} successors instead of {expected}", succs.len());
        for &succ in succs {
            let edges = graph[succ].preds.iter().filter(|&&pred| pred == block).count();
            require!(edges == 1, "{succ} lists {block} as a predecessor {edges} times");
        }
        for &pred in preds {
            require!(graph[pred].succs.contains(&block), "{pred} does not lead to {block}");
        }
        for (index, &value) in phis.iter().chain(body).enumerate() {
            let (op, name) = (graph[value].op, graph[value].op.name());
            let in_place = graph[value].block == Some(block)
                && !std::mem::replace(&mut self.listed[value], true)
                && !op.is_floating()
                && op.is_phi() == (index < phis.len())
                && op.is_terminator() == (index + 1 == phis.len() + body.len())
                && (op != Op::LoopAnchor || index == phis.len());
            require!(in_place, "{value} ({name}) is out of place in {block}");
            self.signature(value)?;
            self.operands(block, value)?;
            self.exit(value)?;
        }
        Ok(())
    }

    fn signature(&self, value: ValueId) -> Result<(), VerifyError> {
        let graph = self.graph;
        let Inst { op, ref args, rep, .. } = graph[value];
        let (name, (required, further)) = (op.name(), op.operands());
        require!(rep == op.result(graph), "{value} ({name}) has the wrong representation");
        require!(args.len() >= required.len(), "{value} ({name}) has too few operands");
        for (index, &arg) in args.iter().enumerate() {
            let actual = graph[arg].rep;
            let fits = match required.get(index).copied().or(further) {
                Some(Operand::Is(rep)) => actual == rep,
                Some(Operand::Pointer) => matches!(actual, Rep::Tagged | Rep::Word),
                Some(Operand::Any) => actual != Rep::None,
                None => false,
            };
            require!(fits, "{value} ({name}) cannot take {arg}, which is {actual:?}, as operand {index}");
        }
        Ok(())
    }

    fn precedes(&self, definition: ValueId, user: ValueId) -> bool {
        let blocks = self.graph[definition].block.zip(self.graph[user].block);
        (1..self.positions[user]).contains(&self.positions[definition])
            && blocks.is_some_and(|(definition, user)| self.cfg.dominates(definition, user))
    }

    fn operands(&self, block: BlockId, value: ValueId) -> Result<(), VerifyError> {
        let graph = self.graph;
        let (Inst { op, args, .. }, preds) = (&graph[value], &graph[block].preds);
        require!(
            !op.is_phi() || args.len() == preds.len(),
            "{value} has {} inputs for {} edges",
            args.len(),
            preds.len()
        );
        for (index, &arg) in args.iter().enumerate() {
            let user = match op {
                Op::Phi { .. } if !self.cfg.is_reachable(preds[index]) => continue,
                Op::Phi { .. } => graph[preds[index]].body.last().copied().unwrap_or(value),
                _ => value,
            };
            let available = graph.as_constant(arg).is_some() || self.precedes(arg, user);
            require!(available, "{arg} does not dominate its use in {value} ({})", op.name());
        }
        Ok(())
    }

    fn exit(&mut self, value: ValueId) -> Result<(), VerifyError> {
        let graph = self.graph;
        let (op, name) = (graph[value].op, graph[value].op.name());
        let Some(exit) = graph[value].exit else {
            require!(!op.needs_exit(graph), "{value} ({name}) has no exit");
            return Ok(());
        };
        let may_have = matches!(op, Op::CallRuntime { .. } | Op::AllocateByCall { .. } | Op::Poll);
        require!(may_have || op.needs_exit(graph), "{value} ({name}) has no use for an exit");
        let mut pending = Vec::new();
        for state in graph.frames(exit.state) {
            if self.state_users[state].is_some_and(|earlier| self.precedes(earlier, value)) {
                break;
            }
            require!(self.state_users[state].replace(value) != Some(value), "{state} is inlined into itself");
            pending.extend(graph[state].values.iter().map(|&(_, used)| used));
        }
        while let Some(used) = pending.pop() {
            if !graph[used].op.is_floating() {
                let available = graph[used].rep != Rep::None && self.precedes(used, value);
                require!(available, "{used} does not dominate its use in the frame state of {value} ({name})");
            } else if !graph[used].args.is_empty() && self.floating_users[used].replace(value) != Some(value) {
                self.signature(used)?;
                pending.extend(&graph[used].args);
            }
        }
        Ok(())
    }
}
