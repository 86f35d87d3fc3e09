//! The table of passes, and the loop that runs it.
//!
//! Between passes the graph is *normal*: edits are committed, every block that is left is reachable, and each loop is
//! entered from one block, its preheader, which only jumps there.

use surmise_collections::sort_by;

use crate::ir::*;
use crate::passes::*;
use crate::report::{Log, Report};
use crate::{Cfg, verify};

/// What a pass works with, beside the graph.
pub(crate) struct PassContext<'a> {
    pub cfg: &'a Cfg,
    pub options: &'a Options,
    pub log: &'a mut Log,
    /// Set by a pass whose changes are worth a round of the follow-up steps after it.
    pub wants_follow_up: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub name: &'static str,
    pub optional: bool,
    pub run: fn(&mut Graph, &mut PassContext),
}

impl Pass {
    pub(crate) const fn optional(name: &'static str, run: fn(&mut Graph, &mut PassContext)) -> Pass {
        Pass { name, optional: true, run }
    }

    pub(crate) const fn required(name: &'static str, run: fn(&mut Graph, &mut PassContext)) -> Pass {
        Pass { name, optional: false, run }
    }
}

/// Each step is a pass, and the follow-up that runs only if the pass asks for it.
const PIPELINE: &[(Pass, &[Pass])] = &[
    (phis::PASS, &[]),
    (simplify::EARLY, &[]),
    (unbox_phis::PASS, &[simplify::EARLY]),
    (frame_states::PASS, &[]),
    (dead_code::PASS, &[]),
    (control_flow::PASS, &[]),
    (peel::PASS, &[phis::PASS]),
    (value_numbering::PASS, &[]),
    (loads::PASS, &[]),
    (checks::PASS, &[]),
    (dead_code::PASS, &[]),
    (control_flow::PASS, &[]),
    (escape::PASS, &[phis::PASS, loads::PASS, checks::PASS, dead_code::PASS, escape::PASS]),
    // Forwarded loads and removed objects reveal more numeric phis.
    (phis::PASS, &[]),
    (unbox_phis::PASS, &[simplify::EARLY]),
    (hoist::PASS, &[]),
    (finish::DROP_ANCHORS, &[]),
    (loads::PASS, &[]),
    (checks::LAST, &[]),
    (frame_states::PASS, &[]),
    (dead_code::PASS, &[]),
    // Ranges may rest on an overflow check, so truncation must not come after them. Nothing may move up past them.
    (truncate::PASS, &[]),
    (simplify::LATE, &[]),
    (ranges::PASS, &[simplify::LATE]),
    (value_numbering::PASS, &[]),
    (frame_states::PASS, &[]),
    (control_flow::PASS, &[]),
    // What it makes unconditional would only blunt the ranges. The second round takes the outer of two nested branches.
    (if_conversion::PASS, &[control_flow::PASS, if_conversion::PASS, control_flow::PASS]),
    (stores::PASS, &[]),
    (finish::SPLIT_EDGES, &[]),
    (sink::PASS, &[]),
    (dead_code::PASS, &[]),
    // From here on no collection point may come, go or move.
    (fold_allocations::PASS, &[]),
    (barriers::PASS, &[]),
];

/// A release build leaves the verifier out.
const HAS_VERIFIER: bool = cfg!(any(debug_assertions, test));

/// How to optimize.
#[derive(Clone, Debug)]
pub struct Options {
    disabled: Vec<&'static str>,
    /// Whether to describe each decision, instead of only counting it.
    pub remarks: bool,
    /// Whether to print check elimination's table at the end of each block into [`Report::check_tables`].
    pub check_tables: bool,
    /// Whether to verify the graph before the first pass and after each. Only debug builds can, and they do by default.
    pub verify: bool,
    /// The most bytes that one limit check may reserve for several allocations.
    pub max_group_bytes: u32,
}

impl Default for Options {
    fn default() -> Options {
        let verify = cfg!(debug_assertions);
        Options { disabled: Vec::new(), remarks: false, check_tables: false, verify, max_group_bytes: 512 }
    }
}

impl Options {
    /// The names that [`Options::disable`] knows.
    pub fn switches() -> Vec<&'static str> {
        let passes = PIPELINE.iter().map(|(pass, _)| pass).filter(|pass| pass.optional);
        let mut names: Vec<_> = passes.map(|pass| pass.name).chain([checks::GLOBAL, escape::PARTIAL]).collect();
        sort_by(&mut names, Ord::cmp);
        names.dedup();
        names
    }

    /// Turns a pass off, and tells whether there is one of that name.
    pub fn disable(&mut self, name: &str) -> bool {
        let known = Options::switches().into_iter().find(|&switch| switch == name);
        self.disabled.extend(known);
        known.is_some()
    }

    pub fn is_enabled(&self, name: &str) -> bool {
        !self.disabled.contains(&name)
    }
}

/// Runs all the passes. Afterwards the graph has no critical edge, anchor, assumption or `OsrEntry`.
///
/// # Panics
/// If [`Options::verify`] is set and the graph is invalid, or a pass makes it so.
pub fn optimize(graph: &mut Graph, options: &Options) -> Report {
    optimize_observed(graph, options, &mut |_, _| {})
}

/// As [`optimize`], but shows `observe` the graph as `"input"`, and then after each pass by its name.
pub fn optimize_observed(
    graph: &mut Graph,
    options: &Options,
    observe: &mut dyn FnMut(&'static str, &Graph),
) -> Report {
    run(graph, options, PIPELINE, observe)
}

pub(crate) fn run(
    graph: &mut Graph,
    options: &Options,
    steps: &[(Pass, &[Pass])],
    observe: &mut dyn FnMut(&'static str, &Graph),
) -> Report {
    let mut inspect = |name, graph: &Graph| {
        if HAS_VERIFIER
            && options.verify
            && let Err(error) = verify(graph)
        {
            panic!("invalid graph after {name}: {error}\n{graph}");
        }
        observe(name, graph);
    };
    inspect("input", graph);
    let (mut cfg, mut log) = (normalize::normalize(graph), Log::new(options.remarks));
    let mut run_pass = |pass: &Pass| {
        if !options.is_enabled(pass.name) {
            return false;
        }
        let mut context = PassContext { cfg: &cfg, options, log: &mut log, wants_follow_up: false };
        (pass.run)(graph, &mut context);
        let wants_follow_up = context.wants_follow_up;
        graph.commit();
        if graph.take_edges_changed() {
            cfg = normalize::normalize(graph);
        }
        inspect(pass.name, graph);
        wants_follow_up
    };
    for (pass, follow_up) in steps {
        if run_pass(pass) {
            follow_up.iter().for_each(|pass| _ = run_pass(pass));
        }
    }
    log.finish(graph, cfg)
}
