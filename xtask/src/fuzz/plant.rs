//! Shows that the fuzzer can fail: it must find each of some faults that are planted in a copy of the engine.
//!
//! One build holds them all, and a file beside the copy says which is awake.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::Options;
use crate::workspace;

struct Fault {
    name: &'static str,
    /// Under `crates/`.
    file: &'static str,
    sound: &'static str,
    /// `AWAKE` stands for the test of whether this fault is.
    faulty: &'static str,
}

const FAULTS: [Fault; 7] = [
    Fault {
        name: "check elimination forgets that a store of a shape may alias",
        file: "surmise-optimizer/src/passes/checks/mod.rs",
        sound: "table.weaken(graph, &self.aliases, value, before);",
        faulty: "if !AWAKE { table.weaken(graph, &self.aliases, value, before); }",
    },
    Fault {
        name: "allocation folding reaches across a collection point",
        file: "surmise-optimizer/src/passes/fold_allocations.rs",
        sound: "if graph.effects(value).has(Traits::COLLECTS) {",
        faulty: "if !AWAKE && graph.effects(value).has(Traits::COLLECTS) {",
    },
    Fault {
        name: "a load from holey elements skips its hole check",
        file: "surmise-jit/src/builder/element_loads.rs",
        sound: "(_, true) => self.emit(Op::CheckHole",
        faulty: "(_, true) if AWAKE => item, (_, true) => self.emit(Op::CheckHole",
    },
    Fault {
        name: "range analysis lets an index equal the length",
        file: "surmise-optimizer/src/passes/ranges/mod.rs",
        sound: "known.at_most(graph, args[0], args[1], -1, at)",
        faulty: "known.at_most(graph, args[0], args[1], if AWAKE { 0 } else { -1 }, at)",
    },
    Fault {
        name: "a store to a field loses its write barrier",
        file: "surmise-jit/src/builder/values.rs",
        sound: "class, barrier: Barrier::Needed }, &[base, value]",
        faulty: "class, barrier: if AWAKE { Barrier::None } else { Barrier::Needed } }, &[base, value]",
    },
    Fault {
        name: "a stack map leaves out a spill slot",
        file: "surmise-codegen/src/lir/stack_map.rs",
        sound: "during.copy_from_slice(&live);",
        faulty: "during.copy_from_slice(&live); if AWAKE { during.iter_mut().take(1).for_each(|word| *word &= !1); }",
    },
    Fault {
        name: "the deoptimizer rebuilds a removed object once for each mention",
        file: "surmise-jit/src/engine/deoptimize.rs",
        sound: "let mut unfilled = Vec::new();",
        faulty: "let mut unfilled = Vec::new(); if AWAKE { self.objects.clear(); }",
    },
];

pub fn run(options: &Options) -> Result<ExitCode> {
    let (copy, awake) = (workspace::scratch("planted/workspace"), workspace::scratch("planted/awake"));
    let engine = build(&copy, &awake)?;
    let mut missed = 0;
    for fault in &FAULTS {
        println!("== {}", fault.name);
        fs::write(&awake, fault.name)?;
        let options = Options { engine: Some(engine.clone()), max_failures: 1, ..options.clone() };
        missed += usize::from(super::compare_tiers(&options)? == ExitCode::SUCCESS);
    }
    println!("{} planted faults found, {missed} missed", FAULTS.len() - missed);
    Ok(if missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn build(copy: &Path, awake: &Path) -> Result<PathBuf> {
    for name in ["Cargo.toml", "Cargo.lock", "README.md", "crates", "xtask"] {
        copy_with_times(&workspace::root().join(name), &copy.join(name))?;
    }
    for Fault { name, file, sound, faulty } in FAULTS {
        let is_awake = format!(
            "std::convert::identity({{ static IS: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| \
             std::fs::read_to_string({awake:?}).is_ok_and(|name| name == {name:?})); *IS }})"
        );
        let file = copy.join("crates").join(file);
        fs::write(&file, fs::read_to_string(&file)?.replace(sound, &faulty.replace("AWAKE", &is_awake)))?;
    }
    let mut cargo = workspace::cargo();
    cargo.args(["build", "--quiet", "--release", "--target-dir", "target"]).current_dir(copy);
    ensure!(cargo.status().context("cannot run cargo")?.success(), "the faulty engine does not build");
    Ok(copy.join("target/release/surmise"))
}

/// With its times kept, what has not changed is not built again.
fn copy_with_times(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let entry = entry?;
            copy_with_times(&entry.path(), &to.join(entry.file_name()))
        });
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_has_one_place_to_go() {
        for fault in FAULTS {
            let source = fs::read_to_string(workspace::root().join("crates").join(fault.file)).unwrap();
            assert_eq!(source.matches(fault.sound).count(), 1, "{}", fault.name);
        }
    }
}
