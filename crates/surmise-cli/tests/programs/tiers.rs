//! The passage between tiers. `cases` checks that these programs print the same in each; here, that they test what they
//! mean to.

use std::collections::BTreeSet;

use surmise_bytecode::{Instr, RuntimeOp};

use crate::run::{Remark, Run, check_with_remarks, path, run_with_remarks, with_code};

fn run(program: &str, flags: &str) -> Run {
    check_with_remarks(&path("tiers").join(program), flags).unwrap_or_else(|failure| panic!("{failure}"))
}

fn about<'a>(run: &'a Run, code: &'a str, function: &'a str) -> impl Iterator<Item = &'a Remark> {
    with_code(&run.remarks, code).filter(move |remark| remark["root"] == function)
}

#[test]
#[cfg_attr(not(feature = "jit"), ignore = "needs the compilers")]
fn a_tier_limit_is_kept() {
    for (tier, expected) in
        [("interpreter", &[][..]), ("baseline", &["baseline"]), ("optimizer", &["baseline", "optimized", "osr"])]
    {
        let run = run("guards.js", &format!("--sync --tier {tier}"));
        let tiering = run.remarks.iter().filter(|remark| remark["pass"] == "tiering");
        let codes: BTreeSet<_> = tiering.map(|remark| remark["code"].as_str().unwrap()).collect();
        assert_eq!(Vec::from_iter(codes), expected);
    }
}

#[test]
#[cfg_attr(not(feature = "jit"), ignore = "needs the compilers")]
fn stack_traces_are_taken_through_inlined_frames() {
    let run = run("stack-traces.js", "--sync");
    let inlined = run.remarks.iter().filter(|remark| remark["pass"] == "inlining" && remark["outcome"] == "applied");
    assert!(inlined.filter(|remark| remark["root"] == "outer").count() >= 3);
}

#[test]
#[cfg_attr(not(feature = "jit"), ignore = "needs the compilers")]
fn array_callbacks_are_inlined_and_reported_at_their_call() {
    let run = run("array-callbacks.js", "--sync");
    for (line, method) in [(4, "forEach"), (5, "map"), (11, "reduce")] {
        let inlines = |callee: &str| {
            let names = |remark: &Remark| remark["callees"].as_array().is_some_and(|all| all.contains(&callee.into()));
            run.remarks.iter().any(|remark| remark["line"] == line && names(remark))
        };
        assert!(inlines(method) && inlines("visit"), "{method}");
    }
}

#[test]
#[cfg_attr(not(feature = "jit"), ignore = "needs the compilers")]
fn one_surprise_in_many_copies_of_a_function_is_one_lost_bet() {
    let run = run("surprise-in-many-copies.js", "--sync");
    assert!(with_code(&run.remarks, "wrong-type").count() >= 3);
    let ir = run_with_remarks(&path("tiers").join("surprise-in-many-copies.js"), "--sync --dump ir --function add");
    let ir = ir.unwrap().stdout;
    assert!(ir.contains("float64_add") && !ir.contains("call_runtime"), "{ir}");
}

#[test]
#[cfg_attr(not(feature = "jit"), ignore = "needs the compilers")]
fn every_guard_can_be_forced() {
    for nth in [1, 5] {
        let run = run("guards.js", &format!("--sync --force-deopt {nth}"));
        for function in ["arithmetic", "objects", "arrays", "inlined"] {
            let compilation = about(&run, "optimized", function).last().expect(function);
            let is_hit =
                |remark: &&Remark| remark["forced"] == true && remark["compilation"] == compilation["compilation"];
            let hit: BTreeSet<_> = run.remarks.iter().filter(is_hit).map(|remark| remark["exit"].as_u64()).collect();
            assert!(!hit.is_empty());
            assert_eq!(compilation["forced_guards"], hit.len(), "in {function}");
        }
    }
}

#[test]
#[cfg_attr(not(feature = "jit"), ignore = "needs the compilers")]
fn a_loop_that_keeps_losing_its_code_is_replaced_again_and_then_settles() {
    let run = run("repeated-exits.js", "--sync");
    assert!((3..100).contains(&about(&run, "osr", "churn").count()));
}

#[test]
#[cfg_attr(not(feature = "jit"), ignore = "needs the compilers")]
fn the_optimizer_compiles_every_opcode() {
    // A script declares its globals first and once, and so before it can be hot.
    let declares_global = |name: &str| name.contains("Global") && name != RuntimeOp::DeleteGlobal.name();
    let runtime_ops = RuntimeOp::ALL.iter().map(|op| op.name()).filter(|name| !declares_global(name));
    // These occur only in a runtime with a debugger, which has no compilers.
    let runtime_ops = runtime_ops.filter(|name| !name.starts_with("Debug") && *name != "StartAsync");
    // These occur only in a self-hosted built-in, which `busy-generators.js` has inlined.
    let runtime_ops = runtime_ops.filter(|name| !matches!(*name, "GeneratorState" | "ReleaseGenerator"));
    let mut missing: BTreeSet<_> =
        Instr::NAMES.iter().copied().filter(|&name| name != "Runtime").chain(runtime_ops).collect();
    for program in ["opcodes.js", "module-opcodes.mjs"] {
        // Without optimism, no instruction is left out for not having run.
        let flags = "--eager --disable optimism --fuel 1000000000 --dump bytecode";
        let run = run_with_remarks(&path("tiers").join(program), flags).unwrap();
        let headings: Vec<_> =
            with_code(&run.remarks, "optimized").chain(with_code(&run.remarks, "osr")).map(heading).collect();
        let listings =
            run.stdout.split("bytecode of ").filter(|text| headings.iter().any(|heading| text.starts_with(heading)));
        for word in listings.flat_map(str::split_whitespace) {
            missing.remove(word);
        }
    }
    assert!(missing.is_empty(), "never optimized: {missing:?}");
}

/// How a dump names the function that a remark is about.
fn heading(remark: &Remark) -> String {
    let text = |key: &str| remark[key].as_str().unwrap();
    format!("{} ({}:{}:{})", text("function"), text("file"), remark["line"], remark["column"])
}
