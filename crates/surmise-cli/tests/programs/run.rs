//! Running a program, and reading what it printed and remarked.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

pub type Remark = serde_json::Value;

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

/// The programs of a folder, in order.
pub fn programs(folder: &str) -> Vec<PathBuf> {
    let files = std::fs::read_dir(path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut programs: Vec<_> = files
        .filter(|file| file.is_file() && file.with_extension("out").exists() && *file != file.with_extension("out"))
        .collect();
    assert!(!programs.is_empty(), "{folder} has no program");
    programs.sort();
    programs
}

pub struct Run {
    pub stdout: String,
    pub remarks: Vec<Remark>,
}

/// Fails unless the program ends well, and prints what is expected of it.
pub fn check(program: &Path, flags: &str) -> Result<Run, String> {
    compare(program, flags, execute(program, flags, None)?)
}

pub fn check_with_remarks(program: &Path, flags: &str) -> Result<Run, String> {
    compare(program, flags, run_with_remarks(program, flags)?)
}

fn compare(program: &Path, flags: &str, run: Run) -> Result<Run, String> {
    let expected = std::fs::read_to_string(program.with_extension("out")).unwrap();
    if run.stdout != expected {
        return Err(format!("{} with `{flags}` printed\n{}and not\n{expected}", program.display(), run.stdout));
    }
    Ok(run)
}

pub fn run_with_remarks(program: &Path, flags: &str) -> Result<Run, String> {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let name = format!("remarks-{}-{}.jsonl", std::process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let outcome = execute(program, flags, Some(&file));
    let lines = std::fs::read_to_string(&file).unwrap_or_default();
    _ = std::fs::remove_file(file);
    outcome.map(|run| Run { remarks: lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), ..run })
}

fn execute(program: &Path, flags: &str, remarks: Option<&Path>) -> Result<Run, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_surmise"));
    // The time limit only keeps a hang from lasting.
    command.args(["run", "--timeout", "300s"]).args(flags.split_whitespace());
    if let Some(file) = remarks {
        command.arg("--remarks").arg(file);
    }
    let output = command.arg(program.file_name().unwrap()).current_dir(program.parent().unwrap()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if !output.status.success() {
        return Err(format!("{} with `{flags}`: {}\n{stderr:.2000}", program.display(), output.status));
    }
    Ok(Run { stdout, remarks: Vec::new() })
}

pub fn all_pass(outcomes: impl IntoIterator<Item = Result<Run, String>>) {
    let failures: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{} failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

pub fn with_code<'a>(remarks: &'a [Remark], code: &'a str) -> impl Iterator<Item = &'a Remark> {
    remarks.iter().filter(move |remark| remark["code"] == code)
}
