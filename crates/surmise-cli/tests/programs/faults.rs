//! Programs that once passed a limit or gave a wrong answer. Comments at the start of one may say how it is run:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `// flags:` | Options for `surmise run`. With `--max-heap`, the process must stay near that limit |
//! | `// env:` | A variable to set. Otherwise `TZ` is `UTC` |
//! | `// exit:` | The statuses that are allowed, such as `0 or 3`. Then there is no `.out` file |

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::run::path;

/// What the process takes beside the heap, with the code of an unoptimized build. An emulator's own memory counts too, which
/// grows with the code that has run.
static BASE_MEGABYTES: LazyLock<i64> = LazyLock::new(|| {
    let mut command = Command::new(env!("CARGO_BIN_EXE_surmise"));
    let small = finish(command.args(["run", "--eager"]).arg(path("tiers/remainders-and-type-names.js")));
    (small.peak_megabytes + 8).max(25)
});

struct Ending {
    /// `None` after a signal.
    status: Option<i32>,
    stdout: String,
    peak_megabytes: i64,
}

/// Only Linux caps the process, and tells its peak.
#[cfg(not(target_os = "linux"))]
fn finish(command: &mut Command) -> Ending {
    let output = command.stderr(Stdio::null()).output().unwrap();
    Ending { status: output.status.code(), stdout: String::from_utf8(output.stdout).unwrap(), peak_megabytes: 0 }
}

#[cfg(target_os = "linux")]
#[expect(clippy::zombie_processes, reason = "`wait4` waits for it, and unlike `wait` tells its peak")]
fn finish(command: &mut Command) -> Ending {
    use std::io::Read;
    use std::os::unix::process::CommandExt;

    /// Each program runs under this `ulimit -d`.
    const DATA_CAP: u64 = 6 << 30;
    /// The processor seconds after which a program counts as hanging.
    const PATIENCE: u64 = 120;

    let restrict = || {
        for (resource, bound) in [(libc::RLIMIT_DATA, DATA_CAP), (libc::RLIMIT_CPU, PATIENCE)] {
            // SAFETY: the pointer is valid for a read. A tighter limit that is in force already just stays.
            unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: bound, rlim_max: bound }) };
        }
        Ok(())
    };
    // SAFETY: the hook makes only system calls.
    let mut child = unsafe { command.pre_exec(restrict) }.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut stdout, mut status) = (String::new(), 0);
    child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
    // SAFETY: `rusage` holds only integers, both pointers are valid for a write, and nothing else waits for the child.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    let status = libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status));
    Ending { status, stdout, peak_megabytes: usage.ru_maxrss >> 10 }
}

fn check(program: &Path, mode: &str) -> Result<(), String> {
    let text = std::fs::read_to_string(program).unwrap();
    let note = |label: &str| text.lines().find_map(|line| line.strip_prefix(&format!("// {label}: ")));
    let flags = note("flags").unwrap_or_default();
    let mut command = Command::new(env!("CARGO_BIN_EXE_surmise"));
    command.arg("run").args(flags.split_whitespace()).args(mode.split_whitespace()).arg(program);
    let ending = finish(command.env("TZ", "UTC").envs(note("env").and_then(|setting| setting.split_once('='))));

    let fail = |reason: String| Err(format!("{} with `{mode}` {reason}", program.display()));
    if !note("exit").unwrap_or("0").split(" or ").any(|allowed| allowed.parse().ok() == ending.status) {
        return fail(format!("ended with the status {:?}", ending.status));
    }
    let limit = flags.split_once("--max-heap ").and_then(|(_, rest)| rest.split_once("MB")?.0.parse::<i64>().ok());
    if limit.is_some_and(|limit| ending.peak_megabytes > limit * 3 / 2 + *BASE_MEGABYTES) {
        return fail(format!("took {} MB", ending.peak_megabytes));
    }
    if note("exit").is_none() && ending.stdout != std::fs::read_to_string(program.with_extension("out")).unwrap() {
        return fail(format!("printed\n{}", ending.stdout));
    }
    Ok(())
}

fn check_folder(folder: &str, modes: &[&str]) {
    let files = std::fs::read_dir(path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let programs: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it != "out")).collect();
    assert!(!programs.is_empty(), "{folder} has no program");
    // Without the compilers, all modes are alike.
    let modes = if cfg!(feature = "jit") { modes } else { &modes[..1] };
    let outcomes = programs.iter().flat_map(|program| modes.iter().map(|mode| check(program, mode)));
    let failures: Vec<_> = outcomes.filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{} failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "some of the programs need a cap on the process")]
fn limits_hold() {
    check_folder("faults/limits", &["--sync"]);
}

#[test]
fn garbage_is_freed_in_every_tier() {
    check_folder("faults/memory", &["--tier interpreter", "--tier baseline", "--sync", "--eager"]);
}

#[test]
fn answers_are_right_in_every_tier() {
    check_folder("faults/answers", &["--tier interpreter", "--tier baseline --eager", "--sync", "--eager"]);
}

#[test]
fn the_web_globals_are_right_in_every_tier() {
    check_folder("faults/web", &["--tier interpreter", "--sync", "--eager"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the system's locale comes from the environment only there")]
fn locales_get_their_own_answers() {
    check_folder("faults/locale", &[""]);
}
