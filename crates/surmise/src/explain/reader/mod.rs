//! Turns the log, the clues and the functions' feedback into a [`Recording`].

mod arrays;
mod functions;
mod instructions;
mod loops;
mod scripts;
mod shapes;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use surmise_explain::{Act, Culprit, Frame, Memory, Node, Origin, Pattern, Recording, Tally};
use surmise_remarks::{Position, RemarkCode};
use surmise_vm::bytecode::{Instr, RuntimeOp};
use surmise_vm::{self as vm, Body};

use super::clues::{Blame, Clues};
use super::log::{self, Log, Spot};
use super::profiling::NameScript;
use super::tallies::{Site, Tallies};
use scripts::{Renaming, Scripts};

pub(super) struct Reader<'a> {
    vm: &'a vm::Context,
    log: &'a Log,
    clues: &'a Clues,
    scripts: Scripts,
    renaming: Arc<Renaming>,
    starts: Vec<Position>,
    shapes: FxHashMap<u64, Arc<surmise_explain::Shape>>,
    /// The instruction of each allocation site.
    births: FxHashMap<u32, Spot>,
}

impl<'a> Reader<'a> {
    pub fn new(vm: &'a vm::Context, log: &'a Log, clues: &'a Clues) -> Reader<'a> {
        let scripts = Scripts::new(&log.codes);
        let start = |&code: &vm::Code| {
            let position = code.position(code.template().range.start);
            Position { file: scripts.name_of(&code.template().source), ..position }
        };
        let starts = log.codes.iter().map(start).collect();
        let renaming = Arc::new(Renaming::new(&scripts, log));
        Reader { vm, log, clues, scripts, renaming, starts, shapes: FxHashMap::default(), births: FxHashMap::default() }
    }

    /// The functions, and the samples from the one at `first` on.
    fn read_samples(&self, first: usize) -> Recording {
        let log = self.log;
        let node = |&log::Node { parent, spot, tier, is_inlined, via }: &_| {
            let (position, is_call) = (self.position(spot), self.is_call(spot));
            Node { parent, frame: Frame { function: spot.0, position, tier, is_inlined, is_call, via } }
        };
        Recording {
            functions: (0..log.codes.len()).map(|function| self.function(function)).collect(),
            routines: log.routines.list.clone(),
            nodes: log.nodes.iter().map(node).collect(),
            samples: log.samples[first..].to_vec(),
            ..Recording::default()
        }
    }

    pub fn cpu_profile(&self, first_sample: usize, name_script: NameScript) -> String {
        let announced = |function: usize| name_script(&self.log.codes[function].template().source);
        surmise_explain::cpu_profile(&self.read_samples(first_sample), &announced)
    }

    pub fn read(mut self, tallies: &Tallies, memory: Memory) -> Recording {
        let log = self.log;
        let culprits = self
            .clues
            .blames
            .iter()
            .filter_map(|(remark, blame)| Some((*remark, self.culprit(log.remarks.get(*remark)?.1.code, blame)?)));
        let mut recording = Recording {
            remarks: log.remarks.iter().map(|(time, remark)| (*time, self.renaming.apply(remark.clone()))).collect(),
            culprits: culprits.collect(),
            sources: self.scripts.texts(),
            background_compiler_time: log.background_compiling,
            dynamic_share: log.compiled.0 as f64 / log.compiled.1.max(1) as f64,
            memory,
            ..self.read_samples(0)
        };
        self.read_tallies(tallies, &mut recording);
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
            recording.scans.extend(self.scans(function).take(if is_sampled { usize::MAX } else { 0 }));
        }
        recording
    }

    fn read_tallies(&self, tallies: &Tallies, recording: &mut Recording) {
        for (&(site, work), tally) in tallies.all.iter().filter(|(_, it)| it.counts.calls > 1 && !it.is_doubtful) {
            let (name, counts) = (tally.name.clone(), tally.counts.clone());
            let (position, partner) = (self.position_of(site), tally.partner.map(|site| self.position_of(site)));
            recording.tallies.push(Tally { position, work, name, counts, partner });
        }
        for pattern in tallies.patterns.values() {
            recording.patterns.push(Pattern {
                text: pattern.text.clone(),
                origin: pattern.origin.map(|site| self.position_of(site)),
                steps: pattern.steps.clone(),
                uses: pattern.uses.iter().map(|(&site, &steps)| (self.position_of(site), steps)).collect(),
            });
        }
    }

    fn body(&self, function: usize) -> &'a Body {
        self.log.codes[function].existing_body().expect("the log has only functions with a body")
    }

    fn instr(&self, (function, index): Spot) -> Instr {
        self.body(function).bytecode.instrs[index as usize]
    }

    fn position(&self, (function, index): Spot) -> Position {
        let bytecode = &self.body(function).bytecode;
        let offset = match bytecode.instrs[index as usize] {
            // It cannot throw, and so has no position of its own.
            Instr::NewClosure { function, .. } => bytecode.functions[function.index()].range.start,
            _ => bytecode.positions[index as usize],
        };
        self.position_of((function, offset))
    }

    fn position_of(&self, (function, offset): Site) -> Position {
        let at = self.body(function).bytecode.source.line_column(offset);
        Position { line: at.line, column: at.column, ..self.starts[function].clone() }
    }

    fn origin(&self, spot: Spot) -> Origin {
        let act = match self.instr(spot) {
            Instr::NewObject { .. }
            | Instr::NewArray { .. }
            | Instr::NewConstantArray { .. }
            | Instr::ArrayAppend { .. } => Act::Literal,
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
