//! Rules for boxes and conversions, and for whatever the type of one operand decides.

use super::{Edit, Site};
use crate::ir::*;

impl Site<'_> {
    /// A conversion of a conversion.
    pub(super) fn conversion(&mut self, operand: ValueId) -> Option<Edit> {
        use Op::*;
        let (inner, source) = self.unary(operand)?;
        let to = |op| Edit::rewrite(op, &[source]);
        let is_boolean = inner == BoxBoolean;
        Some(match (self.op(), inner) {
            (UnboxInt32 | CheckedToInt32, BoxInt32)
            | (UnboxFloat64 | UnboxNumber | CheckedToFloat64 { .. }, BoxFloat64 | BoxNumber)
            | (UnboxBoolean | ToBoolean, BoxBoolean)
            | (BoxInt32, UnboxInt32)
            | (BoxFloat64, UnboxFloat64)
            | (BoxBoolean, UnboxBoolean)
            | (CheckedFloat64ToInt32 { .. }, Int32ToFloat64)
            | (WordToInt32, Uint32ToWord) => Edit::Value(source),
            (CheckedToFloat64 { accept: Accept::Numbers }, CheckHole { mode: HoleMode::Float64ToUndefined }) => {
                to(CheckHole { mode: HoleMode::Float64 })
            }
            (UnboxInt32, BoxNumber) => to(TruncateFloat64),
            (CheckedToInt32, BoxFloat64 | BoxNumber) => to(CheckedFloat64ToInt32 { minus_zero: MinusZero::Check }),
            (UnboxNumber | CheckedToFloat64 { .. }, BoxInt32)
            | (CheckedToFloat64 { accept: Accept::Oddballs }, BoxBoolean) => to(Int32ToFloat64),
            (CheckedTruncate { .. }, BoxFloat64 | BoxNumber) => to(TruncateFloat64),
            (CheckedTruncate { accept }, BoxInt32 | BoxBoolean) if !is_boolean || accept == Accept::Oddballs => {
                Edit::low_bits(self.graph, source)
            }
            (TruncateFloat64, Int32ToFloat64 | Uint32ToFloat64) => Edit::low_bits(self.graph, source),
            (CheckedFloat64ToInt32 { .. }, Uint32ToFloat64) => to(CheckedUint32ToInt32),
            (BoxNumber, Int32ToFloat64) => to(BoxInt32),
            (ClampFloat64, Int32ToFloat64) => to(ClampInt32),
            (ToBoolean, BoxFloat64 | BoxNumber) => to(Float64ToBoolean),
            (ToBoolean, BoxInt32) | (Float64ToBoolean, Int32ToFloat64 | Uint32ToFloat64) => {
                Edit::rewrite(Int32Compare { condition: Condition::NotEqual }, &[source, self.graph.int32(0)])
            }
            (
                Float64Floor | Float64Ceil | Float64Trunc | Float64Round,
                Int32ToFloat64 | Uint32ToFloat64 | Float64Floor | Float64Ceil | Float64Trunc | Float64Round,
            )
            | (CanonicalizeNan, Int32ToFloat64 | Uint32ToFloat64 | CanonicalizeNan)
            | (Float64Fround, Float64Fround) => Edit::Value(operand),
            // These never show which NaN they were given.
            (TruncateFloat64 | ClampFloat64 | Float64ToBoolean | CheckedFloat64ToInt32 { .. }, CanonicalizeNan) => {
                to(self.op())
            }
            (TruncateFloat64, Float64Trunc) => to(TruncateFloat64),
            (StringLength, StringFromCharCode) => Edit::Constant(crate::Constant::Int32(1)),
            _ => return None,
        })
    }
}

/// The rules for an instruction with one operand, which has this type here.
pub(crate) fn by_operand_type(graph: &mut Graph, value: ValueId, ty: Type) -> Option<Edit> {
    let operand = graph.arg(value, 0);
    let to = |op| Edit::rewrite(op, &[operand]);
    Some(match graph[value].op {
        Op::CheckType { ty: wanted } if ty.is(wanted) => Edit::Remove,
        Op::TestType { ty: wanted } if ty.is(wanted) || !ty.intersects(wanted) => Edit::truth(ty.is(wanted)),
        Op::CheckedToInt32 if ty == Type::INT32 => to(Op::UnboxInt32),
        Op::CheckedTruncate { .. } if ty == Type::INT32 => {
            let unboxed = graph.insert_before(value, Op::UnboxInt32, &[operand]);
            Edit::low_bits(graph, unboxed)
        }
        Op::CheckedToFloat64 { .. } | Op::UnboxNumber if ty == Type::DOUBLE => to(Op::UnboxFloat64),
        Op::CheckedToFloat64 { .. } if ty == Type::INT32 || ty == Type::NUMBER => to(Op::UnboxNumber),
        Op::ToBoolean if ty == Type::BOOLEAN => to(Op::UnboxBoolean),
        Op::ToBoolean if ty.is(Type::NULLISH) => Edit::truth(false),
        Op::ToBoolean if ty.is(Type::RECEIVER | Type::SYMBOL) => Edit::truth(true),
        Op::IsFloat64Hole if ty == Type::HOLE || !ty.contains(Type::HOLE) => Edit::truth(ty == Type::HOLE),
        Op::CheckHole { mode: HoleMode::Float64ToUndefined } if !ty.contains(Type::HOLE) => to(Op::BoxFloat64),
        Op::CheckHole { .. } if !ty.contains(Type::HOLE) => Edit::Value(operand),
        Op::CheckHole { mode: HoleMode::TaggedToUndefined | HoleMode::Float64ToUndefined } if ty == Type::HOLE => {
            Edit::Constant(Constant::Undefined)
        }
        Op::CheckHole { mode: HoleMode::Tagged } if ty != Type::HOLE => {
            graph[value].ty &= ty;
            return None;
        }
        Op::CompareShape { .. } if !ty.intersects(Type::CELL) => Edit::truth(false),
        Op::CheckShape { .. } | Op::CompareShape { .. } | Op::TransitionElements { .. } if ty.is(Type::CELL) => {
            graph[value].flags |= Flags::KNOWN_CELL;
            return None;
        }
        _ => return None,
    })
}
