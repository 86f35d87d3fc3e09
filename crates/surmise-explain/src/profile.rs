//! Where the time went: by tier, function, loop, line and instruction.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use surmise_remarks::{Field, Position, Remark, RemarkCode};

use crate::{Node, Recording, Tier};

/// A function, and one of its loops without the inner ones, or else all of it that is in no loop.
pub type Region = (usize, Option<usize>);

/// A function that was called less often before it was inlined is on no loop's usual path.
const MANY_CALLS: u32 = 500;

#[derive(Default)]
pub struct Profile {
    pub total: u64,
    pub collector: u64,
    pub compiler: u64,
    pub outside: u64,
    pub tiers: [u64; 3],
    /// Each function's own time in each tier, wherever it was inlined.
    pub functions: Vec<[u64; 3]>,
    /// For each function, the time of those that were inlined into it.
    pub inlinees: Vec<u64>,
    /// Each node's own time.
    pub nodes: Vec<u64>,
    positions: HashMap<Position, u64>,
    regions: HashMap<Region, u64>,
    /// The inlining stacks of the loads and the overflows that were compiled into other functions.
    inlined_at: HashMap<Position, BTreeSet<Vec<Position>>>,
    /// For a function: the start and length of each of its samples in the lower tiers.
    unoptimized: HashMap<usize, Vec<(u64, u64)>>,
    /// For each file: its functions by their starts, an outer one before an inner one.
    by_file: HashMap<Arc<str>, Vec<usize>>,
    /// For each function: the latest one before it in that order which reaches as far as its start.
    enclosing: Vec<Option<usize>>,
}

pub fn integer(remark: &Remark, name: &str) -> u64 {
    if let Some(&Field::Integer(value)) = remark.field(name) { value.max(0) as u64 } else { 0 }
}

/// The items of a field that is a list of texts.
pub fn texts<'a>(remark: &'a Remark, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let items = if let Some(Field::List(items)) = remark.field(name) { &**items } else { &[] };
    items.iter().filter_map(|item| if let Field::Text(text) = item { Some(text.as_str()) } else { None })
}

/// A position in the function that was being compiled.
pub fn root_position(remark: &Remark) -> &Position {
    remark.inlining_stack.last().unwrap_or(&remark.position)
}

/// What the positions of one function on one line have in common.
pub fn line_of(position: &Position) -> Position {
    Position { column: 0, ..position.clone() }
}

fn region_in(recording: &Recording, function: usize, position: &Position) -> Region {
    let around = recording.functions[function].loops.iter().enumerate().filter(|(_, span)| span.contains(position));
    (function, around.max_by_key(|(_, span)| span.0).map(|(index, _)| index))
}

impl Profile {
    pub fn new(recording: &Recording) -> Profile {
        let mut profile = Profile {
            functions: vec![[0; 3]; recording.functions.len()],
            inlinees: vec![0; recording.functions.len()],
            nodes: vec![0; recording.nodes.len()],
            ..Profile::default()
        };
        for sample in &recording.samples {
            let frame = sample.node.map(|node| &recording.nodes[node].frame);
            if let Some(frame) = frame.filter(|frame| frame.tier != Tier::Optimizer) {
                profile.unoptimized.entry(frame.function).or_default().push((profile.total, sample.running));
            }
            profile.total += sample.running + sample.collecting + sample.compiling;
            profile.collector += sample.collecting;
            profile.compiler += sample.compiling;
            *sample.node.map_or(&mut profile.outside, |node| &mut profile.nodes[node]) += sample.running;
        }
        for (node, &time) in recording.nodes.iter().zip(&profile.nodes).filter(|(_, time)| **time > 0) {
            let frame = &node.frame;
            profile.tiers[frame.tier as usize] += time;
            profile.functions[frame.function][frame.tier as usize] += time;
            *profile.positions.entry(frame.position.clone()).or_default() += time;
            let mut chain = std::iter::successors(Some(node), |node| Some(&recording.nodes[node.parent?]));
            for Node { frame: outer, .. } in chain.clone().filter(|_| !frame.is_call) {
                let region = region_in(recording, outer.function, &outer.position);
                *profile.regions.entry(region).or_default() += time;
                if region.1.is_some() || !outer.is_inlined {
                    break;
                }
            }
            if let Some(host) = chain.find(|it| !it.frame.is_inlined).filter(|it| it.frame.function != frame.function) {
                profile.inlinees[host.frame.function] += time;
            }
        }
        for (_, remark) in recording.remarks.iter().filter(|(_, it)| !it.inlining_stack.is_empty()) {
            if matches!(remark.code, RemarkCode::HoleCheck | RemarkCode::PackedLoad | RemarkCode::Overflow) {
                profile.inlined_at.entry(remark.position.clone()).or_default().insert(remark.inlining_stack.clone());
            }
        }
        for (index, function) in recording.functions.iter().enumerate() {
            profile.by_file.entry(function.start.file.clone()).or_default().push(index);
        }
        profile.enclosing = vec![None; recording.functions.len()];
        let span = |index: usize| recording.functions[index].span;
        for functions in profile.by_file.values_mut() {
            functions.sort_by_key(|&index| span(index).0);
            for pair in functions.windows(2) {
                let mut earlier = std::iter::successors(Some(pair[0]), |&it| profile.enclosing[it]);
                profile.enclosing[pair[1]] = earlier.find(|&it| span(it).1 >= span(pair[1]).0);
            }
        }
        profile
    }

    /// The innermost function of the position's name that holds it.
    pub fn function_at(&self, recording: &Recording, position: &Position) -> Option<usize> {
        let functions = self.by_file.get(&position.file)?;
        let after = functions.partition_point(|&it| recording.functions[it].span.0 <= (position.line, position.column));
        std::iter::successors(functions[..after].last().copied(), |&it| self.enclosing[it]).find(|&index| {
            let function = &recording.functions[index];
            function.span.contains(position) && function.start.function == position.function
        })
    }

    /// The innermost function that holds the one which starts at `start`.
    pub fn owner_of(&self, recording: &Recording, start: &Position) -> Option<usize> {
        self.by_file.get(&start.file)?.iter().rev().copied().find(|&index| {
            let function = &recording.functions[index];
            function.span.contains(start) && function.start != *start
        })
    }

    pub fn time_at(&self, position: &Position) -> u64 {
        self.positions.get(position).copied().unwrap_or(0)
    }

    /// The loop that `position` runs in. For code in no loop of its own that is where it was inlined, if anywhere.
    pub fn region_around(&self, recording: &Recording, position: &Position) -> Option<Region> {
        let region = |position| Some(region_in(recording, self.function_at(recording, position)?, position));
        let own = region(position)?;
        let is_inner = own.1.is_none() && recording.functions[own.0].unoptimized_calls >= MANY_CALLS;
        let stacks = self.inlined_at.get(position).filter(|_| is_inner).into_iter().flatten();
        let hosts = stacks.filter_map(|stack| stack.iter().filter_map(region).find(|host| host.1.is_some()));
        hosts.chain([own]).max_by_key(|region| self.region_time(*region))
    }

    /// With the loopless functions inlined into it, but without its calls.
    pub fn region_time(&self, region: Region) -> u64 {
        self.regions.get(&region).copied().unwrap_or(0)
    }

    pub fn unoptimized_time(&self, function: usize, since: u64) -> u64 {
        let samples = self.unoptimized.get(&function).into_iter().flatten();
        samples.map(|&(start, time)| (start + time).saturating_sub(since).min(time)).sum()
    }

    pub fn own_time(&self, function: usize) -> u64 {
        self.functions[function].iter().sum()
    }

    pub fn time_with_inlinees(&self, function: usize) -> u64 {
        self.own_time(function) + self.inlinees[function]
    }

    /// The functions for which `time` is not zero, the hottest first.
    pub fn hottest(&self, time: fn(&Profile, usize) -> u64) -> Vec<usize> {
        let mut functions: Vec<_> = (0..self.functions.len()).filter(|&it| time(self, it) > 0).collect();
        functions.sort_by_key(|&function| std::cmp::Reverse(time(self, function)));
        functions
    }

    pub fn share(&self, time: u64) -> f64 {
        (time as f64 / self.total.max(1) as f64).min(1.0)
    }
}
