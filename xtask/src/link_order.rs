//! Writes the linker script that puts the functions of a short run side by side. Scattered through the binary, each would
//! cost a page fault of its own.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::bench::{STARTUP, install};
use crate::workspace;

const VALGRIND_VERSION: &str = "3.26.0";
const SCRIPT: &str = "crates/surmise-cli/startup.ld";

#[derive(clap::Args)]
pub struct Options {
    /// The engine to watch [default: a fresh release build]
    #[arg(long, value_name = "BINARY")]
    engine: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let engine = workspace::surmise_binary(options.engine.as_deref())?;
    let valgrind = install::conda("valgrind", VALGRIND_VERSION)?;
    let mut script = "/* The functions that a short run calls. `cargo xtask link-order` writes this. */\n".to_owned();
    script += "SECTIONS {\n  .text.startup : {\n";
    let mut listed = BTreeSet::new();
    for (_, source, _) in STARTUP {
        for pattern in patterns_called(&valgrind, &engine, source)? {
            if listed.insert(pattern.clone()) {
                writeln!(script, "    *(.text*.{pattern})")?;
            }
        }
    }
    script += "  }\n} INSERT BEFORE .text;\n";
    fs::write(workspace::root().join(SCRIPT), script)?;
    println!("{SCRIPT} lists {} functions", listed.len());
    Ok(ExitCode::SUCCESS)
}

fn patterns_called(valgrind: &Path, engine: &Path, source: &str) -> Result<BTreeSet<String>> {
    let (program, profile) = (workspace::scratch("bench/link-order.js"), workspace::scratch("bench/link-order.out"));
    fs::write(&program, source)?;
    let mut command = Command::new(valgrind.join("valgrind"));
    // Its own idea of where it lies dates from before its directory was renamed.
    command.env("VALGRIND_LIB", valgrind.with_file_name("libexec/valgrind")).args([
        "--quiet",
        "--tool=callgrind",
        "--demangle=no",
        "--compress-strings=no",
    ]);
    install::run(
        command.arg(format!("--callgrind-out-file={}", profile.display())).arg(engine).arg("run").arg(program),
    )?;
    Ok(fs::read_to_string(profile)?.lines().filter_map(|line| pattern_of(line.strip_prefix("fn=")?)).collect())
}

/// What a Rust symbol keeps from one build to the next: all but its hashes.
fn pattern_of(symbol: &str) -> Option<String> {
    if symbol.starts_with("_ZN") {
        return Some(format!("{}17h*", symbol.rsplit_once("17h")?.0));
    }
    let name = symbol.strip_prefix("_R")?.split(['.', '\'']).next()?;
    let mut crates = name.split("Cs");
    let start = format!("_R{}", crates.next()?);
    Some(crates.fold(start, |all, part| all + "Cs*" + part.find('_').map_or(part, |end| &part[end..])) + "*")
}

#[cfg(test)]
mod tests {
    use super::pattern_of;

    #[test]
    fn patterns_leave_out_hashes() {
        assert_eq!(pattern_of("_ZN7surmise3run17h0123456789abcdefE.llvm.1").unwrap(), "_ZN7surmise3run17h*");
        assert_eq!(pattern_of("_RNvNtCsab12_3std2rt5start'2").unwrap(), "_RNvNtCs*_3std2rt5start*");
        assert_eq!(pattern_of("malloc"), None);
    }
}
