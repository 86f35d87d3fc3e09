//! Makes arithmetic wrap where only the low 32 bits of its result are used.
//!
//! In `(a + b + c) | 0` the sums are exact as doubles, so their low bits are those of wrapping int32 sums. That holds
//! for checked ops and for float ops on integers alike, while every intermediate result stays below 2^53.
//!
//! A frame state still needs the exact number, because the interpreter may go on to code that was never compiled. It
//! gets a recovery that redoes the arithmetic, so the compiled code pays nothing.

use surmise_remarks::RemarkCode;

use super::simplify::to_int32;
use crate::analysis::instructions;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("truncation", run);

const MAX_EXACT: f64 = (1u64 << 53) as f64;
const INT32_MAGNITUDE: f64 = (1u64 << 31) as f64;
/// Bounds the expressions that the deoptimizer evaluates.
const MAX_TERMS: u32 = 32;

/// How much of a value its uses look at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    Nothing,
    LowBits,
    /// Everything but the sign of a zero.
    Magnitude,
    Exact,
}

/// A value that is an exact integer even if nothing beneath it checks for overflow.
#[derive(Clone, Copy)]
struct Integer {
    magnitude: f64,
    terms: u32,
}

/// The wrapping form of an op, and how to redo it exactly.
fn wrapping(op: Op) -> Option<(Op, Recovery)> {
    match op {
        Op::CheckedAdd | Op::Float64Add => Some((Op::Int32Add, Recovery::Sum)),
        Op::CheckedSub | Op::Float64Sub => Some((Op::Int32Sub, Recovery::Difference)),
        Op::CheckedMul { .. } | Op::Float64Mul => Some((Op::Int32Mul, Recovery::Product)),
        _ => None,
    }
}

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let order: Vec<_> = instructions(graph, cx.cfg).collect();
    let mut pass = Truncation {
        integers: Table::filled(graph.value_count(), None),
        demands: Table::filled(graph.value_count(), Demand::Nothing),
        exact: Table::filled(graph.value_count(), None),
    };
    for &value in &order {
        pass.integers[value] = pass.combine(graph, value);
    }
    // Phis and floating values use what comes later in the order, or nowhere in it.
    for inst in graph.insts.values().filter(|inst| inst.op.is_floating() || (inst.op.is_phi() && inst.block.is_some()))
    {
        inst.args.iter().for_each(|&arg| pass.demands[arg] = Demand::Exact);
    }
    for &value in order.iter().rev() {
        for (index, &arg) in graph[value].args.iter().enumerate() {
            pass.demands[arg] = pass.demands[arg].max(pass.demand_on(graph, value, index));
        }
    }
    let mut changed = false;
    for value in order {
        if pass.rewrite(graph, value).is_some() {
            cx.log.decide(RemarkCode::Truncated, &graph[value]);
            changed = true;
        }
    }
    if changed {
        for (_, value) in graph.states.values_mut().flat_map(|state| &mut state.values) {
            *value = pass.exact.get(*value).copied().flatten().unwrap_or(*value);
        }
    }
}

struct Truncation {
    /// Set for the ops that may wrap.
    integers: Table<ValueId, Option<Integer>>,
    demands: Table<ValueId, Demand>,
    /// The recovery of each value that compiled code no longer computes exactly.
    exact: Table<ValueId, Option<ValueId>>,
}

impl Truncation {
    fn integer(&self, graph: &Graph, value: ValueId) -> Option<Integer> {
        let constant_operand = || graph.as_int32(graph[value].args[1]);
        let magnitude = match graph[value].op {
            _ if self.integers[value].is_some() => return self.integers[value],
            Op::Int32ToFloat64 => return self.integer(graph, graph[value].args[0]),
            Op::Uint32ToFloat64 => 2.0 * INT32_MAGNITUDE,
            Op::Constant { value } => value.number().filter(|number| number.fract() == 0.0)?.abs(),
            _ if graph[value].rep != Rep::Int32 => return None,
            Op::Int32And => constant_operand().filter(|&mask| mask >= 0).map_or(INT32_MAGNITUDE, f64::from),
            Op::Int32Sar | Op::Int32Shr => {
                constant_operand().map_or(INT32_MAGNITUDE, |by| f64::from(u32::MAX >> (by & 31)))
            }
            Op::LoadElement { width, .. } if width.bytes() < 4 => f64::from(1 << (8 * width.bytes())),
            Op::CharCodeAt => f64::from(u16::MAX),
            _ => INT32_MAGNITUDE,
        };
        Some(Integer { magnitude, terms: 1 })
    }

    fn combine(&self, graph: &Graph, value: ValueId) -> Option<Integer> {
        let (_, how) = wrapping(graph[value].op)?;
        let (a, b) = (self.integer(graph, graph[value].args[0])?, self.integer(graph, graph[value].args[1])?);
        let magnitude = if how == Recovery::Product { a.magnitude * b.magnitude } else { a.magnitude + b.magnitude };
        let terms = a.terms + b.terms;
        (magnitude < MAX_EXACT && terms <= MAX_TERMS).then_some(Integer { magnitude, terms })
    }

    fn wraps(&self, value: ValueId) -> bool {
        self.integers[value].is_some() && self.demands[value] == Demand::LowBits
    }

    fn demand_on(&self, graph: &Graph, user: ValueId, index: usize) -> Demand {
        let own = self.demands[user];
        match graph[user].op {
            _ if self.wraps(user) => Demand::LowBits,
            Op::Int32And | Op::Int32Or | Op::Int32Xor | Op::Int32Shl | Op::Int32Sar | Op::Int32Shr => Demand::LowBits,
            Op::Int32Mul | Op::TruncateFloat64 | Op::StringFromCharCode => Demand::LowBits,
            Op::Int32Add | Op::Int32Sub | Op::Int32Neg | Op::Int32ToFloat64 if own == Demand::LowBits => own,
            Op::StoreElement { width, class: AliasClass::Buffer, .. } if index == 2 && width.rep() == Rep::Int32 => {
                Demand::LowBits
            }
            Op::CheckBounds if index == 0 => Demand::Magnitude,
            // A sum is -0 only if both its terms are, so one of them may lose the sign.
            Op::CheckedAdd => {
                let first_is_product = matches!(graph[graph[user].args[0]].op, Op::CheckedMul { .. });
                if first_is_product == (index == 0) { Demand::Magnitude } else { Demand::Exact }
            }
            _ => Demand::Exact,
        }
    }

    /// The int32 with the low bits of an integer operand.
    fn low_bits(graph: &mut Graph, user: ValueId, value: ValueId) -> ValueId {
        match graph[value].op {
            Op::Int32ToFloat64 | Op::Uint32ToFloat64 => graph.arg(value, 0),
            Op::Constant { value: Constant::Float64(bits) } => graph.int32(to_int32(f64::from_bits(bits))),
            // The float stays for the sake of its other uses.
            op if graph[value].rep == Rep::Float64 => {
                let (op, _) = wrapping(op).expect("the operand is an integer");
                let args = [0, 1].map(|index| Self::low_bits(graph, user, graph[value].args[index]));
                graph.insert_before(user, op, &args)
            }
            _ => value,
        }
    }

    /// What a frame state can use for the exact value of an operand.
    fn recoverable(&self, graph: &mut Graph, value: ValueId) -> ValueId {
        let Inst { op, origin, .. } = graph[value];
        match op {
            Op::Int32ToFloat64 => self.recoverable(graph, graph[value].args[0]),
            Op::Uint32ToFloat64 => {
                graph.new_inst(Op::Recover { how: Recovery::Uint32 }, &[graph[value].args[0]], origin)
            }
            _ => self.exact[value].unwrap_or(value),
        }
    }

    fn rewrite(&mut self, graph: &mut Graph, value: ValueId) -> Option<()> {
        let Inst { op, origin, .. } = graph[value];
        match op {
            Op::Int32ToFloat64 => {
                self.exact[value] = self.exact[graph[value].args[0]];
                return None;
            }
            Op::TruncateFloat64 => return self.finish_truncation(graph, value),
            _ => {}
        }
        let (wrapping_op, how) = wrapping(op)?;
        let needs_sign = matches!(self.demands[value], Demand::Nothing | Demand::Exact);
        let new_op = match op {
            _ if self.wraps(value) => wrapping_op,
            Op::CheckedMul { minus_zero: MinusZero::Check } if !needs_sign => {
                Op::CheckedMul { minus_zero: MinusZero::Ignore }
            }
            _ => return None,
        };
        let args = [graph[value].args[0], graph[value].args[1]];
        let exact_args = args.map(|arg| self.recoverable(graph, arg));
        self.exact[value] = Some(graph.new_inst(Op::Recover { how }, &exact_args, origin));
        let low_args = args.map(|arg| Self::low_bits(graph, value, arg));
        graph.rewrite(value, new_op, &low_args);
        Some(())
    }

    /// The operand either wraps by now, or may be a division of integers.
    fn finish_truncation(&self, graph: &mut Graph, value: ValueId) -> Option<()> {
        let operand = graph[value].args[0];
        if graph[operand].rep == Rep::Int32 {
            graph.replace(value, operand);
            return None;
        }
        let (signed, unsigned) = match graph[operand].op {
            Op::Float64Div => (Op::Int32Div, Op::Uint32Div),
            Op::Float64Mod => (Op::Int32Mod, Op::Uint32Mod),
            _ => return None,
        };
        let args = [graph[operand].args[0], graph[operand].args[1]];
        let all_are = |conversion: Op, range: std::ops::Range<f64>| {
            let constant = |arg| graph.as_constant(arg).and_then(Constant::number);
            let fits = |number: f64| number.fract() == 0.0 && range.contains(&number);
            args.iter().all(|&arg| graph[arg].op == conversion || constant(arg).is_some_and(fits))
        };
        let op = match all_are(Op::Int32ToFloat64, -INT32_MAGNITUDE..INT32_MAGNITUDE) {
            true => signed,
            false => all_are(Op::Uint32ToFloat64, 0.0..2.0 * INT32_MAGNITUDE).then_some(unsigned)?,
        };
        let low_args = args.map(|arg| Self::low_bits(graph, value, arg));
        graph.rewrite(value, op, &low_args);
        Some(())
    }
}
