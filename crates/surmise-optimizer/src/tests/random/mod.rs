//! Checks the whole pipeline on random programs.
//!
//! A toy interpreter profiles a program, and a toy builder speculates on that profile. The optimized graph then runs on
//! the profiled input and on others; where it deoptimizes, the interpreter resumes from its frame state. The output must
//! be what the interpreter alone prints. Set `SURMISE_SEEDS` to try more programs.

mod compiler;
mod language;
mod machine;

use language::{Feedback, Generator};
use machine::Machine;
use surmise_remarks::{Counters, RemarkCode};

use crate::{Options, optimize};

/// Returns the decisions taken.
fn check_program(seed: u64) -> Counters {
    let (mut generator, mut program) = (Generator::new(seed), Vec::new());
    let count = 2 + generator.below(12);
    generator.statements(&mut program, count, 0);
    let inputs: Vec<_> = (0..6).map(|_| generator.inputs()).collect();
    let mut feedback = vec![Feedback::default(); program.len()];
    for (world, registers) in &inputs[..1 + generator.below(3)] {
        world.clone().interpret(&program, 0, *registers, &mut feedback);
    }

    let (mut options, switches) = (super::listening(), Options::switches());
    for _ in 0..generator.below(3) {
        options.disable(switches[generator.below(switches.len())]);
    }
    let mut graph = compiler::compile(&program, &feedback, generator.below(4) > 0);
    let report = optimize(&mut graph, &options);

    for (world, registers) in inputs {
        let (mut expected, mut actual) = (world.clone(), world);
        expected.interpret(&program, 0, registers, &mut feedback);
        let (pc, resumed) = Machine::run(&graph, &mut actual, registers);
        actual.interpret(&program, pc, resumed, &mut feedback);
        assert_eq!(
            actual.output, expected.output,
            "{program:?}\n{registers:?}\nresumed at {pc} with {resumed:?}\n{graph}"
        );
    }
    report.counters
}

#[test]
fn optimized_programs_print_what_the_interpreter_prints() {
    let seeds = std::env::var("SURMISE_SEEDS").map_or(2000, |count| count.parse().expect("a number of seeds"));
    let mut totals = Counters::default();
    for seed in 0..seeds {
        totals.merge(&std::panic::catch_unwind(|| check_program(seed)).unwrap_or_else(|_| panic!("seed {seed} fails")));
    }
    use RemarkCode::*;
    let exercised =
        [Redundant, Narrowed, CompareTrue, Folded, LoadReused, Peeled, Hoisted, Truncated, BoundsCheckRemoved];
    for code in exercised.into_iter().chain([OverflowCheckRemoved, AllocationRemoved]) {
        assert!(totals.get(code) > 0, "no program exercises {code}");
    }
}
