//! Lets frame states refer to unboxed values, so that no box is computed only for the sake of an exit.

use crate::ir::*;
use crate::pipeline::Pass;

pub(crate) const PASS: Pass = Pass::optional("frame-state-unboxing", |graph, _| look_through_boxes(graph));

/// The graph must have no pending replacements.
pub(crate) fn look_through_boxes(graph: &mut Graph) {
    let mut recoveries = Recoveries::default();
    for value in graph.insts.ids() {
        match graph[value].op {
            Op::VirtualObject { .. } => {
                for index in 0..graph[value].args.len() {
                    graph[value].args[index] = recoveries.for_word(graph, graph[value].args[index]);
                }
            }
            // These read their operands as frame slots.
            Op::Recover { how: Recovery::Sum | Recovery::Difference | Recovery::Product } => {
                for index in 0..graph[value].args.len() {
                    graph[value].args[index] = recoveries.for_slot(graph, graph[value].args[index]);
                }
            }
            _ => {}
        }
    }
    for state in graph.states.ids() {
        for index in 0..graph[state].values.len() {
            graph[state].values[index].1 = recoveries.for_slot(graph, graph[state].values[index].1);
        }
    }
}

/// The recovery that stands for each box.
#[derive(Default)]
struct Recoveries(Table<ValueId, Option<ValueId>>);

impl Recoveries {
    /// A slot holds a number in any form.
    fn for_slot(&mut self, graph: &mut Graph, mut value: ValueId) -> ValueId {
        // A removed instruction can only be in a state that is no longer used.
        while graph[value].block.is_some() {
            match graph[value].op {
                Op::BoxInt32 | Op::BoxFloat64 | Op::BoxNumber | Op::Int32ToFloat64 => value = graph[value].args[0],
                Op::BoxBoolean => return self.recover(graph, value, Recovery::Boolean),
                Op::CheckHole { mode: HoleMode::Float64ToUndefined } => {
                    return self.recover(graph, value, Recovery::HoleyDouble);
                }
                Op::Uint32ToFloat64 => return self.recover(graph, value, Recovery::Uint32),
                _ => break,
            }
        }
        value
    }

    /// A word of an object must come out with the very tag that compiled code would have stored.
    fn for_word(&mut self, graph: &mut Graph, value: ValueId) -> ValueId {
        let how = match graph[value].op {
            _ if graph[value].block.is_none() => return value,
            Op::BoxInt32 => Recovery::Int32,
            Op::BoxFloat64 => Recovery::Double,
            Op::BoxNumber => Recovery::Number,
            Op::BoxBoolean => Recovery::Boolean,
            _ => return value,
        };
        self.recover(graph, value, how)
    }

    fn recover(&mut self, graph: &mut Graph, value: ValueId, how: Recovery) -> ValueId {
        let (operand, origin) = (graph[value].args[0], graph[value].origin);
        *self.0.entry(value).get_or_insert_with(|| graph.new_inst(Op::Recover { how }, &[operand], origin))
    }
}
