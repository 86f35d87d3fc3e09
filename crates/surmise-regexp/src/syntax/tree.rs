//! The parsed pattern. Nodes live in one vector, children before parents, so that their summaries
//! are computed as they are added and nothing walks or drops the tree recursively.

use std::ops::{Index, Range};

use crate::program::MAX_INSTRUCTIONS;
use crate::unicode::{CharSet, case::Folding};

/// A repetition count or a length with no upper limit.
pub(crate) const UNBOUNDED: u32 = u32::MAX;

/// What the parts of a pattern take, with their share of its programs and its machine code.
const BYTES_PER_NODE: usize = 256;
const BYTES_PER_INSTRUCTION: usize = 128;
pub(super) const BYTES_PER_RANGE: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NodeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assertion {
    Start,
    End,
    LineStart,
    LineEnd,
    WordBoundary { negated: bool, folding: Folding },
}

#[derive(Clone, Debug)]
pub(crate) struct Repeat {
    pub body: NodeId,
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
    /// The capture groups inside the body.
    pub groups: Range<u32>,
}

#[derive(Debug)]
pub(crate) enum Node {
    Char(u32),
    Set(CharSet),
    Assert(Assertion),
    Sequence(Vec<NodeId>),
    Choice(Vec<NodeId>),
    Capture {
        group: u32,
        body: NodeId,
    },
    Look {
        body: NodeId,
        behind: bool,
        negated: bool,
        groups: Range<u32>,
    },
    Repeat(Repeat),
    Backreference {
        group: u32,
        folding: Folding,
    },
    /// `name` indexes [`Tree::referenced_groups`].
    NamedReference {
        name: usize,
        folding: Folding,
    },
}

/// What holds for every match of a node.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    /// Bounds on the number of characters consumed.
    pub min: u32,
    pub max: u32,
    pub starts_at_start: bool,
    pub ends_at_end: bool,
}

/// A name and the groups that bear it, of which at most one takes part in any match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupName {
    pub name: Vec<u16>,
    pub groups: Vec<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    nodes: Vec<(Node, Summary)>,
    pub root: NodeId,
    /// Counts the whole match as group 0.
    pub group_count: u32,
    /// In order of first appearance.
    pub names: Vec<GroupName>,
    /// For each `\k<…>`, its index in `names`.
    pub referenced_groups: Vec<usize>,
    pub has_backreferences: bool,
    /// In all the sets.
    ranges: usize,
    /// The instructions that concern one group each. Nesting makes their number quadratic.
    pub(super) group_instructions: usize,
}

impl Tree {
    pub fn add(&mut self, node: Node) -> NodeId {
        match &node {
            Node::Set(set) => self.ranges += set.ranges().len(),
            Node::Look { groups, .. } | Node::Repeat(Repeat { groups, .. }) => self.group_instructions += groups.len(),
            _ => {}
        }
        let summary = self.summarize(&node);
        self.nodes.push((node, summary));
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn estimated_bytes(&self) -> usize {
        let instructions = self.group_instructions.min(MAX_INSTRUCTIONS);
        self.nodes.len() * BYTES_PER_NODE + self.ranges * BYTES_PER_RANGE + instructions * BYTES_PER_INSTRUCTION
    }

    pub fn summary(&self, id: NodeId) -> Summary {
        self.nodes[id.0 as usize].1
    }

    fn summarize(&self, node: &Node) -> Summary {
        let empty = Summary::default();
        let fold = |children: &[NodeId], join: fn(Summary, Summary) -> Summary| {
            children.iter().map(|&child| self.summary(child)).reduce(join).unwrap_or(empty)
        };
        match node {
            Node::Char(_) | Node::Set(_) => Summary { min: 1, max: 1, ..empty },
            Node::Assert(Assertion::Start) => Summary { starts_at_start: true, ..empty },
            Node::Assert(Assertion::End) => Summary { ends_at_end: true, ..empty },
            Node::Assert(_) | Node::Look { .. } => empty,
            Node::Backreference { .. } | Node::NamedReference { .. } => Summary { max: UNBOUNDED, ..empty },
            Node::Capture { body, .. } => self.summary(*body),
            Node::Sequence(terms) => fold(terms, |a, b| Summary {
                min: a.min.saturating_add(b.min),
                max: a.max.saturating_add(b.max),
                starts_at_start: a.starts_at_start || b.starts_at_start,
                ends_at_end: a.ends_at_end || b.ends_at_end,
            }),
            Node::Choice(alternatives) => fold(alternatives, |a, b| Summary {
                min: a.min.min(b.min),
                max: a.max.max(b.max),
                starts_at_start: a.starts_at_start && b.starts_at_start,
                ends_at_end: a.ends_at_end && b.ends_at_end,
            }),
            Node::Repeat(repeat) => {
                let body = self.summary(repeat.body);
                Summary { min: body.min.saturating_mul(repeat.min), max: body.max.saturating_mul(repeat.max), ..empty }
            }
        }
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize].0
    }
}
