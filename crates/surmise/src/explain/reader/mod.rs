//! Turns the log, the clues and the functions' feedback into a [`Recording`].

mod arrays;
mod functions;
mod instructions;
mod shapes;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use surmise_explain::{Act, Culprit, Frame, Node, Origin, Recording};
use surmise_remarks::{Position, RemarkCode};
use surmise_vm::bytecode::{Instr, RuntimeOp};
use surmise_vm::{self as vm, Body, Code};

use super::clues::{Blame, Clues};
use super::log::{self, Log, Spot};

pub(super) struct Reader<'a> {
    vm: &'a vm::Context,
    log: &'a Log,
    clues: &'a Clues,
    starts: Vec<Position>,
    shapes: FxHashMap<u64, Arc<surmise_explain::Shape>>,
    /// The instruction of each allocation site.
    births: FxHashMap<u32, Spot>,
}

impl<'a> Reader<'a> {
    pub fn new(vm: &'a vm::Context, log: &'a Log, clues: &'a Clues) -> Reader<'a> {
        let starts = log.codes.iter().map(|code| code.position(code.template().range.start)).collect();
        Reader { vm, log, clues, starts, shapes: FxHashMap::default(), births: FxHashMap::default() }
    }

    pub fn read(mut self) -> Recording {
        let log = self.log;
        let node = |&log::Node { parent, spot, tier, is_inlined }: &_| Node {
            parent,
            frame: Frame {
                function: spot.0,
                position: self.position(spot),
                tier,
                is_inlined,
                is_call: self.is_call(spot),
            },
        };
        let culprits = self
            .clues
            .blames
            .iter()
            .filter_map(|(remark, blame)| Some((*remark, self.culprit(log.remarks.get(*remark)?.1.code, blame)?)));
        let mut recording = Recording {
            functions: (0..log.codes.len()).map(|function| self.function(function)).collect(),
            nodes: log.nodes.iter().map(node).collect(),
            samples: log.samples.clone(),
            remarks: log.remarks.clone(),
            culprits: culprits.collect(),
            sources: sources_of(&log.codes),
            background_compiler_time: log.background_compiling,
            ..Recording::default()
        };
        self.find_births();
        self.add_self_hosted_loads(&mut recording.array_loads);
        recording.readers = self.readers(&recording);
        let mut is_sampled = vec![false; log.codes.len()];
        log.nodes.iter().for_each(|node| is_sampled[node.spot.0] = true);
        for (function, is_sampled) in is_sampled.into_iter().enumerate() {
            for index in 0..self.body(function).bytecode.instrs.len() as u32 {
                recording.accesses.extend(self.access((function, index), is_sampled));
                self.array_loads((function, index), &mut recording.array_loads);
                recording.operations.extend(self.operation((function, index), is_sampled));
            }
        }
        recording
    }

    fn body(&self, function: usize) -> &'a Body {
        self.log.codes[function].existing_body().expect("the log has only functions with a body")
    }

    fn instr(&self, (function, index): Spot) -> Instr {
        self.body(function).bytecode.instrs[index as usize]
    }

    fn position(&self, (function, index): Spot) -> Position {
        let bytecode = &self.body(function).bytecode;
        let at = bytecode.source.line_column(match bytecode.instrs[index as usize] {
            // It cannot throw, and so has no position of its own.
            Instr::NewClosure { function, .. } => bytecode.functions[function.index()].range.start,
            _ => bytecode.positions[index as usize],
        });
        Position { line: at.line, column: at.column, ..self.starts[function].clone() }
    }

    fn origin(&self, spot: Spot) -> Origin {
        let act = match self.instr(spot) {
            Instr::NewObject { .. } | Instr::NewArray { .. } | Instr::ArrayAppend { .. } => Act::Literal,
            Instr::DefineProperty { .. } => Act::Literal,
            Instr::Runtime { op: RuntimeOp::DeleteProperty, .. } => Act::Delete,
            Instr::SetElement { .. } => Act::KeyedStore,
            Instr::SetProperty { .. } => Act::NamedStore,
            _ => Act::Other,
        };
        Origin { position: self.position(spot), act }
    }

    fn culprit(&self, code: RemarkCode, blame: &Blame) -> Option<(Position, Culprit)> {
        use RemarkCode::{InliningGuardFailed, TypeHintFailed, WrongShape};
        match *blame {
            Blame::Change(spot) => Some((self.position(spot), self.change(spot))),
            Blame::Operand { function: Some(function), .. } if code == InliningGuardFailed => {
                Some((self.starts[function].clone(), Culprit::Target))
            }
            Blame::Operand { shape: Some(spot), .. }
                if matches!(code, WrongShape | InliningGuardFailed | TypeHintFailed) =>
            {
                Some((self.position(spot), Culprit::Shape))
            }
            Blame::Operand { caller, .. } => Some((self.position(caller?), Culprit::Caller)),
        }
    }
}

/// Positions name their file, so different texts under one name are left out.
fn sources_of(codes: &[Code]) -> Vec<(Arc<str>, String)> {
    let mut by_name = BTreeMap::new();
    for source in codes.iter().map(|code| &code.template().source) {
        let known = by_name.entry(source.name()).or_insert(Some(source));
        *known = known.filter(|known| Arc::ptr_eq(known, source) || known.bytes() == source.bytes());
    }
    let texts = by_name.into_values().flatten();
    texts.map(|source| (source.name().into(), String::from_utf8_lossy(source.bytes()).into_owned())).collect()
}
