//! Where the time went.
//!
//! A sample is taken where code polls: at a function's entry and once in each turn of a loop. So the finest thing that
//! has a time of its own is a [`Region`].

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use surmise_remarks::{Field, Outcome, Pass, Position, Remark};

use crate::Recording;

/// One loop of a function without its inner loops, or all that is in no loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    function: usize,
    inner_loop: Option<usize>,
}

pub struct Profile {
    pub total: u64,
    pub collector: u64,
    pub compiler: u64,
    pub outside: u64,
    pub tiers: [u64; 3],
    /// Each function's own time in each tier.
    pub functions: Vec<[u64; 3]>,
    /// Each node's own time.
    pub nodes: Vec<u64>,
    regions: HashMap<Region, u64>,
    /// For each file: its functions by their starts, an outer one before an inner one.
    by_file: HashMap<Arc<str>, Vec<usize>>,
    /// For a function's name: the calls where it was inlined.
    inlined_at: HashMap<String, BTreeSet<Position>>,
}

/// The functions that a remark says were inlined.
pub fn inlined_callees(remark: &Remark) -> impl Iterator<Item = &str> {
    let names = match remark.field("callees") {
        Some(Field::List(names)) if remark.pass() == Pass::Inlining && remark.outcome() == Outcome::Applied => &**names,
        _ => &[],
    };
    names.iter().filter_map(|name| if let Field::Text(name) = name { Some(name.as_str()) } else { None })
}

pub fn integer(remark: &Remark, name: &str) -> u64 {
    if let Some(&Field::Integer(value)) = remark.field(name) { value.max(0) as u64 } else { 0 }
}

/// A position in the function that was being compiled.
pub fn root_position(remark: &Remark) -> &Position {
    remark.inlining_stack.last().unwrap_or(&remark.position)
}

fn region_in(recording: &Recording, function: usize, position: &Position) -> Region {
    let around = recording.functions[function].loops.iter().enumerate().filter(|(_, span)| span.contains(position));
    Region { function, inner_loop: around.max_by_key(|(_, span)| span.0).map(|(index, _)| index) }
}

impl Profile {
    pub fn new(recording: &Recording) -> Profile {
        let mut profile = Profile {
            total: 0,
            collector: 0,
            compiler: 0,
            outside: 0,
            tiers: [0; 3],
            functions: vec![[0; 3]; recording.functions.len()],
            nodes: vec![0; recording.nodes.len()],
            regions: HashMap::new(),
            by_file: HashMap::new(),
            inlined_at: HashMap::new(),
        };
        for sample in &recording.samples {
            profile.total += sample.running + sample.collecting + sample.compiling;
            profile.collector += sample.collecting;
            profile.compiler += sample.compiling;
            *sample.node.map_or(&mut profile.outside, |node| &mut profile.nodes[node]) += sample.running;
        }
        for (node, &time) in recording.nodes.iter().zip(&profile.nodes).filter(|(_, time)| **time > 0) {
            let frame = &node.frame;
            profile.tiers[frame.tier as usize] += time;
            profile.functions[frame.function][frame.tier as usize] += time;
            *profile.regions.entry(region_in(recording, frame.function, &frame.position)).or_default() += time;
        }
        for (index, function) in recording.functions.iter().enumerate() {
            profile.by_file.entry(function.start.file.clone()).or_default().push(index);
        }
        for functions in profile.by_file.values_mut() {
            functions.sort_by_key(|&index| recording.functions[index].span.0);
        }
        for (_, remark) in &recording.remarks {
            for name in inlined_callees(remark) {
                profile.inlined_at.entry(name.to_owned()).or_default().insert(remark.position.clone());
            }
        }
        profile
    }

    /// The innermost function of the position's name that holds it.
    pub fn function_at(&self, recording: &Recording, position: &Position) -> Option<usize> {
        let functions = self.by_file.get(&position.file)?;
        let after = functions.partition_point(|&it| recording.functions[it].span.0 <= (position.line, position.column));
        functions[..after].iter().rev().copied().find(|&index| {
            let function = &recording.functions[index];
            function.span.contains(position) && function.start.function == position.function
        })
    }

    /// Adds the regions whose samples include the time spent at `position`. Inlined code outside a loop does not poll,
    /// so its time shows at its callers.
    pub fn add_regions(&self, recording: &Recording, position: &Position, regions: &mut BTreeSet<Region>) {
        let mut pending = vec![position];
        while let Some(position) = pending.pop() {
            let Some(function) = self.function_at(recording, position) else { continue };
            let region = region_in(recording, function, position);
            if regions.insert(region) && region.inner_loop.is_none() {
                let name = &position.function;
                // Remarks name an inlined callee without placing it, so a namesake's callers cannot be told apart.
                let callers = self.inlined_at.get(&**name).filter(|_| self.ran_often(recording, function));
                pending.extend(callers.into_iter().flatten());
            }
        }
    }

    fn ran_often(&self, recording: &Recording, function: usize) -> bool {
        recording.functions[function].unoptimized_calls >= 100
    }

    pub fn time_in(&self, regions: &BTreeSet<Region>) -> u64 {
        regions.iter().filter_map(|region| self.regions.get(region)).sum()
    }

    pub fn own_time(&self, function: usize) -> u64 {
        self.functions[function].iter().sum()
    }

    /// The functions that were sampled, the hottest first.
    pub fn hottest(&self) -> Vec<usize> {
        let mut functions: Vec<_> = (0..self.functions.len()).filter(|&it| self.own_time(it) > 0).collect();
        functions.sort_by_key(|&function| std::cmp::Reverse(self.own_time(function)));
        functions
    }

    pub fn share(&self, time: u64) -> f64 {
        (time as f64 / self.total.max(1) as f64).min(1.0)
    }
}
