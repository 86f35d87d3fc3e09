//! Removes phis that merge only one value, and infers the types of the rest.
//!
//! A builder makes a loop phi for every variable that might change, and most never do. Removing one phi can make
//! another trivial; sweeping in alternate directions settles chains and nests alike in a few rounds.

use crate::Cfg;
use crate::ir::*;
use crate::pipeline::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::optional("phi-simplification", run);

fn run(graph: &mut Graph, cx: &mut PassContext) {
    let mut phis = all_phis(graph, cx.cfg);
    loop {
        let before = phis.len();
        phis.retain(|&phi| only_input(graph, phi).map(|input| graph.replace(phi, input)).is_none());
        if phis.len() == before {
            break;
        }
        phis.reverse();
    }
    narrow_types(graph, &all_phis(graph, cx.cfg));
}

pub(crate) fn all_phis(graph: &Graph, cfg: &Cfg) -> Vec<ValueId> {
    let phis = cfg.order().iter().flat_map(|&block| &graph[block].phis);
    phis.copied().filter(|&phi| graph[phi].block.is_some()).collect()
}

/// The one value, other than itself, that a phi can have.
pub(crate) fn only_input(graph: &Graph, phi: ValueId) -> Option<ValueId> {
    let mut inputs = graph[phi].args.iter().map(|&input| graph.resolve(input)).filter(|&input| input != phi);
    let first = inputs.next()?;
    inputs.all(|input| input == first).then_some(first)
}

/// The least types that the phis can have, where `assumed` may override the type of a phi's input.
pub(crate) fn infer_types(
    graph: &Graph,
    phis: &[ValueId],
    assumed: impl Fn(ValueId, usize) -> Option<Type>,
) -> Table<ValueId, Type> {
    let mut types = Table::filled(graph.value_count(), Type::empty());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &phi in phis {
            let input_type = |index| {
                let input = graph.arg(phi, index);
                assumed(phi, index).unwrap_or(if graph[input].op.is_phi() { types[input] } else { graph[input].ty })
            };
            let union: Type = (0..graph[phi].args.len()).map(input_type).collect();
            let ty = if graph[phi].rep == Rep::Tagged { union & graph[phi].ty } else { union };
            changed |= std::mem::replace(&mut types[phi], ty) != ty;
        }
    }
    types
}

pub(crate) fn narrow_types(graph: &mut Graph, phis: &[ValueId]) {
    let types = infer_types(graph, phis, |_, _| None);
    for &phi in phis {
        if graph[phi].rep != Rep::Int32 || types[phi] == Type::BOOLEAN {
            graph[phi].ty = types[phi];
        }
    }
}
