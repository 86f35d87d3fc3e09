//! Which bytes a load or store touches, and how they map to the words of an allocation.

use crate::ir::*;

/// The address `base + index * width + offset`. A constant index is folded into the offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub base: ValueId,
    pub index: Option<ValueId>,
    pub offset: i64,
    pub width: Width,
    pub class: AliasClass,
    pub owner: ValueId,
}

/// A place in an allocation: which operand, and which byte of it.
#[derive(Clone, Copy)]
pub(crate) struct WordPart {
    pub word: usize,
    pub byte: u32,
}

impl Location {
    pub(crate) fn of(graph: &Graph, access: ValueId) -> Option<Location> {
        let (index, offset, width, class) = match graph[access].op {
            Op::LoadField { offset, width, class } | Op::StoreField { offset, width, class, .. } => {
                (None, offset.into(), width, class)
            }
            Op::LoadElement { width, class } | Op::StoreElement { width, class, .. } => {
                let index = graph.arg(access, 1);
                match graph.as_int32(index) {
                    Some(constant) => (None, i64::from(constant) * i64::from(width.bytes()), width, class),
                    None => (Some(index), 0, width, class),
                }
            }
            _ => return None,
        };
        Some(Location { base: graph.arg(access, 0), index, offset, width, class, owner: graph.owner(access) })
    }

    pub(crate) fn same_address(&self, other: &Location) -> bool {
        self.base == other.base
            && self.offset == other.offset
            && self.index == other.index
            && self.width.bytes() == other.width.bytes()
    }

    /// Whether the two are apart if their bases are the same.
    pub(crate) fn offsets_differ(&self, other: &Location) -> bool {
        let ends_before = |a: &Location, b: &Location| a.offset + i64::from(a.width.bytes()) <= b.offset;
        self.index.is_none() && other.index.is_none() && (ends_before(self, other) || ends_before(other, self))
    }

    /// Where this is in an allocation, supposing that the base is that allocation.
    pub(crate) fn part_of(&self, graph: &Graph, allocation: ValueId) -> Option<WordPart> {
        let Op::Allocate { header, .. } = graph[allocation].op else { return None };
        let word_bytes = CellHeader::WORD_BYTES;
        let after_header = u32::try_from(self.offset + i64::from(header.result_offset) - i64::from(word_bytes)).ok()?;
        let part = WordPart { word: (after_header / word_bytes) as usize, byte: after_header % word_bytes };
        let fits = part.word < graph[allocation].args.len() && part.byte + self.width.bytes() <= word_bytes;
        (fits && self.index.is_none()).then_some(part)
    }
}

/// The value that a store writes.
pub(crate) fn stored_value(graph: &Graph, store: ValueId) -> Option<ValueId> {
    match graph[store].op {
        Op::StoreField { .. } => Some(graph.arg(store, 1)),
        Op::StoreElement { .. } => Some(graph.arg(store, 2)),
        _ => None,
    }
}

/// The representation of a word that an access of this width covers, or begins, without changing any bits.
pub(crate) fn word_rep(width: Width) -> Option<Rep> {
    match width {
        Width::Tagged | Width::TaggedInt32 => Some(Rep::Tagged),
        Width::Word | Width::Float64 | Width::Int32 => Some(width.rep()),
        Width::Float32 | Width::Int16 | Width::Uint16 | Width::Int8 | Width::Uint8 => None,
    }
}

/// How to get a load's result from the word it reads.
pub(crate) enum Reading {
    Whole,
    Unboxed,
    /// Half of a constant.
    Half(i32),
}

impl Reading {
    pub(crate) fn of(graph: &Graph, word: ValueId, width: Width, byte: u32) -> Option<Reading> {
        match (graph.as_constant(word), width) {
            (Some(Constant::Word(bits)), Width::Int32) => Some(Reading::Half((bits >> (8 * byte)) as i32)),
            _ if byte != 0 || word_rep(width) != Some(graph[word].rep) => None,
            (_, Width::TaggedInt32) => Some(Reading::Unboxed),
            _ => Some(Reading::Whole),
        }
    }

    pub(crate) fn apply(self, graph: &mut Graph, load: ValueId, word: ValueId) {
        match self {
            Reading::Whole => graph.replace(load, word),
            Reading::Unboxed => graph.rewrite(load, Op::UnboxInt32, &[word]),
            Reading::Half(half) => {
                let constant = graph.int32(half);
                graph.replace(load, constant);
            }
        }
    }
}

/// Answers a load from the operands of the allocation that is its base, if it can.
pub(crate) fn read_initial_word(graph: &mut Graph, load: ValueId, location: &Location) -> Option<()> {
    let part = location.part_of(graph, location.base)?;
    let word = graph.arg(location.base, part.word);
    Reading::of(graph, word, location.width, part.byte)?.apply(graph, load, word);
    Some(())
}

/// The word that a store leaves in memory. Any box that this takes goes ahead of the store.
pub(crate) fn stored_word(graph: &mut Graph, store: ValueId, value: ValueId, width: Width) -> ValueId {
    if width == Width::TaggedInt32 { graph.insert_before(store, Op::BoxInt32, &[value]) } else { value }
}
