//! Rules for comparisons, and for the guards that consume them.

use super::{Edit, Site};
use crate::analysis::alias::is_allocation;
use crate::ir::*;

/// The types that a value equal to one of this type can have.
fn comparable(ty: Type) -> Type {
    if ty.intersects(Type::NUMBER) { ty | Type::NUMBER } else { ty }
}

impl Site<'_> {
    /// For `x != 0` gives `(x, true)`, and for `x == 0` gives `(x, false)`.
    pub(super) fn compared_with_zero(&self, test: ValueId) -> Option<(ValueId, bool)> {
        let Op::Int32Compare { condition: condition @ (Condition::Equal | Condition::NotEqual) } = self.graph[test].op
        else {
            return None;
        };
        let against_zero = self.graph.as_int32(self.graph.arg(test, 1)) == Some(0);
        against_zero.then(|| (self.graph.arg(test, 0), condition == Condition::NotEqual))
    }

    pub(super) fn unary_predicate(&mut self, operand: ValueId) -> Option<Edit> {
        let Op::Guard { expect } = self.op() else { return None };
        if let Some(known) = self.graph.as_int32(operand) {
            return ((known != 0) == expect).then_some(Edit::Remove);
        }
        if let Some((inner, same_sense)) = self.compared_with_zero(operand) {
            return Some(Edit::rewrite(Op::Guard { expect: expect == same_sense }, &[inner]));
        }
        let (Op::TestType { ty }, tested) = self.unary(operand)? else { return None };
        expect.then(|| Edit::rewrite(Op::CheckType { ty }, &[tested]))
    }

    pub(super) fn comparison(&mut self, left: ValueId, right: ValueId) -> Option<Edit> {
        let (left_type, right_type) = (self.graph[left].ty, self.graph[right].ty);
        match self.op() {
            Op::Int32Compare { condition } if left_type == Type::BOOLEAN => {
                match (condition, self.graph.as_int32(right)?, self.graph[left].op) {
                    (Condition::NotEqual, 0, _) | (Condition::Equal, 1, _) => Some(Edit::Value(left)),
                    (Condition::Equal, 0, Op::Int32Compare { condition }) => {
                        let args = [self.graph.arg(left, 0), self.graph.arg(left, 1)];
                        Some(Edit::rewrite(Op::Int32Compare { condition: condition.negated() }, &args))
                    }
                    _ => None,
                }
            }
            Op::Float64Compare { condition } => self.compare_as_integers(condition, left, right),
            Op::CheckValue => (left == right).then_some(Edit::Remove),
            Op::StringEqual => (left == right).then(|| Edit::truth(true)),
            Op::WordEqual => self.identity(left, right).map(Edit::truth),
            Op::StrictEqual if !comparable(left_type).intersects(right_type) => Some(Edit::truth(false)),
            Op::StrictEqual => {
                let (unbox, compare) = match left_type | right_type {
                    Type::INT32 => (Op::UnboxInt32, Op::Int32Compare { condition: Condition::Equal }),
                    Type::BOOLEAN => (Op::UnboxBoolean, Op::Int32Compare { condition: Condition::Equal }),
                    Type::DOUBLE | Type::NUMBER => {
                        (Op::UnboxNumber, Op::Float64Compare { condition: Condition::Equal })
                    }
                    Type::STRING => return Some(Edit::rewrite(Op::StringEqual, &[left, right])),
                    _ => {
                        let by_identity = left_type.is(Type::UNIQUE) || right_type.is(Type::UNIQUE);
                        return by_identity.then(|| Edit::rewrite(Op::WordEqual, &[left, right]));
                    }
                };
                Some(Edit::rewrite(compare, &[self.emit(unbox, &[left]), self.emit(unbox, &[right])]))
            }
            _ => None,
        }
    }

    /// Whether two words are the same, if that is known.
    fn identity(&self, left: ValueId, right: ValueId) -> Option<bool> {
        let graph = &*self.graph;
        let is_distinct = |value| is_allocation(graph, value) || graph.as_constant(value).is_some();
        let types_differ = graph[left].rep == Rep::Tagged && !graph[left].ty.intersects(graph[right].ty);
        if left == right {
            // A sum that is boxed here may still be truncated, and its overflow would then go unseen.
            return (graph[left].op != Op::BoxInt32).then_some(true);
        }
        let differ = types_differ || (is_distinct(left) && is_distinct(right));
        (graph[left].rep == graph[right].rep && differ).then_some(false)
    }

    /// A comparison of floats that are both signed, or both unsigned, integers.
    fn compare_as_integers(&mut self, condition: Condition, left: ValueId, right: ValueId) -> Option<Edit> {
        let unsigned = [left, right].iter().any(|&side| self.graph[side].op == Op::Uint32ToFloat64);
        let mut integer = |side: ValueId| match (self.unary(side), unsigned) {
            (Some((Op::Int32ToFloat64, source)), false) | (Some((Op::Uint32ToFloat64, source)), true) => Some(source),
            _ => {
                let number = self.graph.as_constant(side)?.number()?;
                let as_unsigned = (f64::from(number as u32) == number).then_some(number as u32 as i32);
                Some(self.graph.int32(if unsigned { as_unsigned? } else { exact_int32(number)? }))
            }
        };
        let args = [integer(left)?, integer(right)?];
        let condition = match condition {
            Condition::Less if unsigned => Condition::Below,
            Condition::LessOrEqual if unsigned => Condition::BelowOrEqual,
            Condition::Greater if unsigned => Condition::Above,
            Condition::GreaterOrEqual if unsigned => Condition::AboveOrEqual,
            _ => condition,
        };
        Some(Edit::rewrite(Op::Int32Compare { condition }, &args))
    }
}
