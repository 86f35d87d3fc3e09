//! What must be known about the uses of each value before any is lowered.
//!
//! **Folding.** A branch can make its own comparison, and a bounds check can read the length from memory. Such a use
//! does not *need* the value in a register, and a value that nothing needs is never computed on its own. Folding moves
//! the work later, so it stays within a *span*: a stretch of one block in which nothing writes or allocates.
//!
//! **Foreign NaNs.** A float from a buffer may be any NaN, and arithmetic passes its payload on. Boxed, some payloads
//! would look like pointers. So floats that derive from a buffer are made canonical where they enter the heap.

use surmise_optimizer::{AliasClass, Cfg, Condition, Graph, Op, Rep, Table, Traits, ValueId, Width};

pub(super) struct Usage {
    needed: Table<ValueId, bool>,
    spans: Table<ValueId, u32>,
    foreign_nan: Table<ValueId, bool>,
}

impl Usage {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Usage {
        let count = graph.value_count();
        let (needed, spans, foreign_nan) =
            (Table::filled(count, false), Table::filled(count, 0), Table::filled(count, false));
        let mut usage = Usage { needed, spans, foreign_nan };
        let mut seen_states = Table::filled(graph.state_count(), false);
        let mut floats = Vec::new();
        let mut span = 0;
        for &block in cfg.order() {
            span += 1;
            for &user in graph[block].phis.iter().chain(&graph[block].body) {
                usage.spans[user] = span;
                usage.note_operands(graph, user);
                let states = graph[user].exit.into_iter().flat_map(|exit| graph.frames(exit.state));
                for state in states.take_while(|&state| !std::mem::replace(&mut seen_states[state], true)) {
                    for &(_, value) in &graph[state].values {
                        usage.need(graph, value);
                    }
                }
                let effects = graph.effects(user);
                span += u32::from(!effects.writes.is_empty() || effects.has(Traits::ALLOCATES));
                if graph[user].rep == Rep::Float64 {
                    floats.push(user);
                }
            }
        }
        usage.find_foreign_nans(graph, &floats);
        usage
    }

    pub fn is_needed(&self, value: ValueId) -> bool {
        self.needed[value]
    }

    pub fn share_span(&self, a: ValueId, b: ValueId) -> bool {
        self.spans[a] == self.spans[b]
    }

    pub fn may_be_foreign_nan(&self, value: ValueId) -> bool {
        self.foreign_nan[value]
    }

    fn note_operands(&mut self, graph: &Graph, user: ValueId) {
        if let Some((value, _)) = rotation(graph, user) {
            return self.need(graph, value);
        }
        if let Some((base, scaled, _)) = scaled_sum(graph, user) {
            self.need(graph, base);
            return self.need(graph, scaled);
        }
        for (position, &operand) in graph[user].args.iter().enumerate() {
            let foldable = match (graph[user].op, position) {
                (Op::Branch | Op::Guard { .. } | Op::Select { .. }, 0) => is_test(graph[operand].op),
                (Op::Int32Compare { .. }, 0) => zero_test(graph, user).is_some(),
                (Op::CheckValue, 0) | (Op::CheckBounds, 1) => plain_load(graph, operand).is_some(),
                _ => false,
            };
            if !(foldable && self.share_span(user, operand)) {
                self.need(graph, operand);
            }
        }
    }

    fn need(&mut self, graph: &Graph, value: ValueId) {
        let mut work: smallvec::SmallVec<[ValueId; 8]> = smallvec::smallvec![value];
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut self.needed[value], true) && graph[value].op.is_floating() {
                work.extend_from_slice(&graph[value].args);
            }
        }
    }

    fn find_foreign_nans(&mut self, graph: &Graph, floats: &[ValueId]) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &value in floats {
                let foreign = match graph[value].op {
                    Op::LoadField { class, .. } | Op::LoadElement { class, .. } => class == AliasClass::Buffer,
                    Op::Machine { .. } => true,
                    Op::CanonicalizeNan => false,
                    _ => graph[value].args.iter().any(|&operand| self.foreign_nan[operand]),
                };
                changed |= std::mem::replace(&mut self.foreign_nan[value], foreign) != foreign;
            }
        }
    }
}

/// Whether a branch can test the op's result against 0 without computing it.
pub(super) fn is_test(op: Op) -> bool {
    matches!(op, surmise_optimizer::predicate!() | Op::UnboxBoolean | Op::Int32And)
}

/// For a comparison of a test with 0: the test, and whether the comparison agrees with it.
pub(super) fn zero_test(graph: &Graph, value: ValueId) -> Option<(ValueId, bool)> {
    let Op::Int32Compare { condition: condition @ (Condition::Equal | Condition::NotEqual) } = graph[value].op else {
        return None;
    };
    let [test, zero] = graph[value].args[..] else { return None };
    (graph.as_int32(zero) == Some(0) && is_test(graph[test].op)).then_some((test, condition == Condition::NotEqual))
}

/// For a load that an instruction can make as it stands: the base and the offset.
pub(super) fn plain_load(graph: &Graph, value: ValueId) -> Option<(ValueId, i32)> {
    match (graph[value].op, &graph[value].args[..]) {
        (Op::LoadField { offset, width: Width::Tagged | Width::Word | Width::Int32, .. }, &[base]) => {
            Some((base, offset))
        }
        (Op::LoadShape, &[base]) => Some((base, super::layout::SHAPE)),
        (Op::StringLength, &[base]) => Some((base, super::layout::STRING_LENGTH)),
        _ => None,
    }
}

/// For `base + (x << n)`, where one instruction can do both: `base`, `x` and `n`. A shift that was hoisted stays where it is.
pub(super) fn scaled_sum(graph: &Graph, value: ValueId) -> Option<(ValueId, ValueId, u8)> {
    let (Op::Int32Add, &[a, b]) = (graph[value].op, &graph[value].args[..]) else { return None };
    let (base, shift) = if graph[b].op == Op::Int32Shl { (a, &graph[b]) } else { (b, &graph[a]) };
    if shift.op != Op::Int32Shl || shift.block != graph[value].block || graph.as_int32(base).is_some() {
        return None;
    }
    let count = graph.as_int32(shift.args[1]).filter(|count| (1..=3).contains(count))?;
    Some((base, shift.args[0], count as u8))
}

/// For `x << n | x >>> 32 - n`: `x`, and how far it is rotated to the right.
pub(super) fn rotation(graph: &Graph, value: ValueId) -> Option<(ValueId, i32)> {
    let (Op::Int32Or | Op::Int32Xor, &[a, b]) = (graph[value].op, &graph[value].args[..]) else { return None };
    let (left, right) = match (graph[a].op, graph[b].op) {
        (Op::Int32Shl, Op::Int32Shr) => (&graph[a].args, &graph[b].args),
        (Op::Int32Shr, Op::Int32Shl) => (&graph[b].args, &graph[a].args),
        _ => return None,
    };
    let (up, down) = (graph.as_int32(left[1])? & 31, graph.as_int32(right[1])? & 31);
    (left[0] == right[0] && up + down == 32).then_some((left[0], down))
}
