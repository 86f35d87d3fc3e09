//! What happened to one function.

use std::collections::{BTreeMap, HashMap};

use surmise_remarks::{Code, Pass, Remark};

use crate::Report;
use crate::profile::{inlined_callees, root_position};

pub struct Story<'a> {
    pub function: usize,
    /// Compilations and deoptimizations, with their times.
    pub events: Vec<(u64, &'a Remark)>,
    /// The calls of the latest optimized code, in the order of a tree. A call's depth is that of its inlining stack.
    pub inlining: Vec<&'a Remark>,
    /// The other decisions about that code, with how often each was made at its position.
    pub decisions: Vec<(&'a Remark, usize)>,
    /// Why there is no optimized code, if there is none.
    pub never_optimized: Option<String>,
}

impl Report {
    pub(crate) fn stories(&self, functions: &[usize]) -> Vec<Story<'_>> {
        let mut remarks: HashMap<_, _> = functions.iter().map(|&function| (function, Vec::new())).collect();
        for (time, remark) in &self.recording.remarks {
            let root = self.profile.function_at(&self.recording, root_position(remark));
            root.and_then(|root| remarks.get_mut(&root)).into_iter().for_each(|list| list.push((*time, remark)));
        }
        functions.iter().map(|function| self.story(*function, &remarks[function])).collect()
    }

    fn story<'a>(&self, function: usize, remarks: &[(u64, &'a Remark)]) -> Story<'a> {
        let is_event = |remark: &Remark| matches!(remark.pass(), Pass::Tiering | Pass::Deopt);
        // A compilation's decisions come before the remark that announces its code.
        let mut ends = (0..remarks.len()).rev().filter(|&it| matches!(remarks[it].1.code, Code::Optimized | Code::Osr));
        let (end, start) = (ends.next(), ends.next().unwrap_or(0));
        let (mut inlining, mut decisions) = (BTreeMap::new(), BTreeMap::new());
        for &(_, remark) in remarks[start..end.unwrap_or(0)].iter().filter(|(_, remark)| !is_event(remark)) {
            if remark.pass() == Pass::Inlining {
                let path: Vec<_> = remark.inlining_stack.iter().rev().chain([&remark.position]).collect();
                inlining.insert((path, &remark.message), remark);
            } else {
                decisions.entry((&remark.position, remark.code)).or_insert((remark, 0)).1 += 1;
            }
        }
        Story {
            function,
            events: remarks.iter().copied().filter(|(_, remark)| is_event(remark)).collect(),
            inlining: inlining.into_values().collect(),
            decisions: decisions.into_values().collect(),
            never_optimized: end.is_none().then(|| self.why_not_optimized(function)),
        }
    }

    fn why_not_optimized(&self, function: usize) -> String {
        let function = &self.recording.functions[function];
        let mut remarks = self.recording.remarks.iter().map(|(_, remark)| remark);
        if !self.recording.has_optimizer {
            return "The optimizer was switched off.".to_owned();
        }
        match remarks.find(|remark| inlined_callees(remark).any(|name| *name == *function.start.function)) {
            Some(remark) => format!("It has no optimized code of its own, but was inlined into `{}`.", remark.root),
            None => format!(
                "It was never optimized. That takes many calls or a long loop, and then time to compile; calls: {}.",
                function.unoptimized_calls
            ),
        }
    }
}
