//! The inlining plan: a tree of call sites, chosen from feedback before the graph is built.
//!
//! Candidates compete by weight: the code that they add over how often they are called, raised by
//! their nesting level. The lightest is taken first, and its own calls then join the contest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use surmise_bytecode::Instr;
use surmise_vm::{Body, Code, Value};

pub(super) type NodeId = usize;
pub(super) const ROOT: NodeId = 0;

/// Sizes count the instructions that have run.
pub(super) const MAX_CALLEE_SIZE: u32 = 130;
/// Most hot functions of real programs run for milliseconds, which a larger graph would spend on being compiled.
const FULL_BUDGET: u32 = 360;
/// With many hot functions, each runs for less of the time, and together they overflow the processor's caches. So the
/// budget shrinks by a few instructions for each one beyond the first.
const LEAST_BUDGET: u32 = 150;
const FEW_RIVALS: u32 = 30;
const LOSS_PER_RIVAL: u32 = 6;
/// A callee this small is hardly larger than its call, and needs no place in the plan.
const TINY_SIZE: u32 = 18;
/// For tiny callees and for targets that only the graph reveals.
const UNPLANNED_BUDGET: u32 = 400;
pub(super) const MAX_DEPTH: usize = 7;
/// A call that is made less often than this for each entry of the root is not worth any code.
const MIN_FREQUENCY: f32 = 0.2;
const MIN_TINY_FREQUENCY: f32 = 0.03;
/// What any inlined copy costs beside its instructions: its guard and its frame state.
const FIXED_COST: f32 = 4.0;
/// How much heavier a candidate is for each level of nesting.
const WEIGHT_PER_LEVEL: f32 = 0.25;

struct Candidate<'a> {
    parent: NodeId,
    index: u32,
    body: &'a Body,
    frequency: f32,
    depth: usize,
}

#[derive(Default)]
pub(super) struct InliningPlan {
    /// From a node, an instruction and a target to the node of that inlined copy; `None` if it lost.
    decisions: FxHashMap<(NodeId, u32, u64), Option<NodeId>>,
    sizes: FxHashMap<u64, u32>,
    pub budget: u32,
    pub spent: u32,
    spent_unplanned: u32,
}

fn identity(code: Code) -> u64 {
    Value::from(code).bits()
}

/// The instructions on the paths that have been taken.
fn executed_size(body: &Body) -> u32 {
    let instrs = &body.bytecode.instrs;
    let mut reached = vec![false; instrs.len() + 1];
    reached[0] = true;
    let mut size = 0;
    for (index, instr) in instrs.iter().enumerate() {
        if !reached[index] {
            continue;
        }
        let is_slight = matches!(
            instr,
            Instr::Move { .. } | Instr::Jump { .. } | Instr::CheckInitialized { .. } | Instr::SpendFuel
        );
        // The load of its name, which becomes a constant, has been counted in its place.
        let is_private =
            matches!(instr, Instr::GetPrivate { .. } | Instr::SetPrivate { .. } | Instr::DefinePrivate { .. });
        size += u32::from(!is_slight && !is_private);
        match instr.as_branch() {
            Some(branch) => {
                let [stayed, jumped] = &body.branches[branch.site.index()];
                reached[index + 1] |= stayed.get() > 0;
                reached[branch.target.index()] |= jumped.get() > 0;
            }
            None => body.bytecode.for_each_successor(index as u32, |next| reached[next.index()] = true),
        }
    }
    size
}

impl InliningPlan {
    /// Plans for the whole of `root`, or with `osr_header` from the loop around that header on.
    pub fn new(root: &Body, osr_header: Option<u32>, rivals: u32) -> InliningPlan {
        let loss = rivals.saturating_sub(FEW_RIVALS).saturating_mul(LOSS_PER_RIVAL);
        let mut plan =
            InliningPlan { budget: FULL_BUDGET.saturating_sub(loss).max(LEAST_BUDGET), ..Default::default() };
        let mut candidates = Vec::new();
        let mut queue = BinaryHeap::new();
        let outermost = osr_header.and_then(|header| root.bytecode.outermost_loop(header));
        let mut next = Some((Candidate { parent: ROOT, index: 0, body: root, frequency: 1.0, depth: 0 }, ROOT));
        let mut nodes = 1;
        while let Some((taken, node)) = next.take() {
            let first = outermost.filter(|_| node == ROOT).map_or(0, |found| found.header);
            for candidate in calls_of(&taken, node).filter(|candidate| candidate.index >= first) {
                let size = plan.size_of(candidate.body);
                plan.decisions.insert((node, candidate.index, identity(candidate.body.code)), None);
                if size <= MAX_CALLEE_SIZE && candidate.frequency >= MIN_FREQUENCY && candidate.depth <= MAX_DEPTH {
                    let nesting = 1.0 + candidate.depth as f32 * WEIGHT_PER_LEVEL;
                    let weight = (size as f32 + FIXED_COST) / candidate.frequency * nesting;
                    // Positive floats order as their bits do.
                    queue.push(Reverse((weight.to_bits(), candidates.len())));
                    candidates.push(Some(candidate));
                }
            }
            while let Some(Reverse((_, position))) = queue.pop() {
                let candidate = candidates[position].take().expect("each is queued once");
                let size = plan.size_of(candidate.body);
                if plan.spent + size <= plan.budget {
                    plan.spent += size;
                    plan.decisions
                        .insert((candidate.parent, candidate.index, identity(candidate.body.code)), Some(nodes));
                    next = Some((candidate, nodes));
                    nodes += 1;
                    break;
                }
            }
        }
        plan
    }

    pub fn size_of(&mut self, body: &Body) -> u32 {
        *self.sizes.entry(identity(body.code)).or_insert_with(|| executed_size(body))
    }

    /// Whether the call gets its share of the budget, and if so its node, if it has one.
    pub fn admit(
        &mut self,
        parent: Option<NodeId>,
        index: u32,
        callee: &Body,
        frequency: f32,
    ) -> Option<Option<NodeId>> {
        let decision = parent.and_then(|parent| self.decisions.get(&(parent, index, identity(callee.code))).copied());
        if let Some(Some(node)) = decision {
            return Some(Some(node));
        }
        let size = self.size_of(callee);
        let is_worthwhile = size <= TINY_SIZE && frequency >= MIN_TINY_FREQUENCY
            || decision.is_none() && frequency >= MIN_FREQUENCY && self.spent + size <= self.budget + self.budget / 2;
        if !is_worthwhile || self.spent_unplanned + size > UNPLANNED_BUDGET {
            return None;
        }
        self.spent_unplanned += size;
        if size > TINY_SIZE {
            self.spent += size;
        }
        Some(None)
    }
}

fn calls_of<'a>(caller: &Candidate<'a>, node: NodeId) -> impl Iterator<Item = Candidate<'a>> {
    let (body, depth) = (caller.body, caller.depth + 1);
    let scale = caller.frequency / body.calls.get().max(1) as f32;
    let sites = (0..).zip(&body.bytecode.instrs).filter_map(move |(index, instr)| match *instr {
        Instr::Call { site, .. }
        | Instr::CallPlain { site, .. }
        | Instr::CallForward { site, .. }
        | Instr::Construct { site, .. }
        | Instr::ConstructForward { site, .. } => Some((index, &body.call_sites[site.index()])),
        _ => None,
    });
    sites.flat_map(move |(index, site)| {
        site.forwarded().unwrap_or(site).targets().into_iter().filter_map(move |target| {
            // A function is inlined into itself only from the root, so that recursion cannot eat the budget.
            let code =
                target.code.filter(|&code| !code.template().never_inline() && (code != body.code || node == ROOT))?;
            Some(Candidate {
                parent: node,
                index,
                // SAFETY: collections are paused while the graph is built.
                body: unsafe { code.existing_body_unbound() }?,
                frequency: target.count as f32 * scale,
                depth,
            })
        })
    })
}
