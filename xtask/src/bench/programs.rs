//! The programs of each suite, each one self-contained script, and how to tell that one ran correctly.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::install;
use super::report::Metric;
use crate::process::Finished;
use crate::workspace;

const OCTANE_VERSION: &str = "1.0.1";

/// Each program, with the files that make it up.
const OCTANE: [(&str, &[&str]); 15] = [
    ("richards", &["richards"]),
    ("deltablue", &["deltablue"]),
    ("crypto", &["crypto"]),
    ("raytrace", &["raytrace"]),
    ("earley-boyer", &["earley-boyer"]),
    ("regexp", &["regexp"]),
    ("splay", &["splay"]),
    ("navier-stokes", &["navier-stokes"]),
    ("pdfjs", &["pdfjs"]),
    ("mandreel", &["mandreel"]),
    ("gbemu", &["gbemu-part1", "gbemu-part2"]),
    ("code-load", &["code-load"]),
    ("box2d", &["box2d"]),
    ("zlib", &["zlib", "zlib-data"]),
    ("typescript", &["typescript", "typescript-input", "typescript-compiler"]),
];

/// Each program, with its source and its output.
pub const STARTUP: [(&str, &str, &str); 2] = [
    ("hello", "console.log('hello');", "hello"),
    (
        "first-use",
        "const words = new Map([...'to be or not'.matchAll(/\\w+/g)].map(([word]) => [word, word.length]));
         Promise.resolve(words).then((found) => console.log(JSON.stringify(Object.fromEntries(found))));",
        r#"{"to":2,"be":2,"or":2,"not":3}"#,
    ),
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Suite {
    /// Octane 2's throughput scores
    Octane,
    /// Jobs on real libraries, timed from start to exit
    Workloads,
    /// One everyday form of JavaScript each, timed from start to exit
    Idioms,
    /// Tiny scripts, timed from start to exit
    Startup,
    /// Programs at two sizes, timed from start to exit
    Scaling,
}

impl Suite {
    pub fn title(self, quick: bool) -> &'static str {
        match self {
            Suite::Octane if quick => "Octane, quick",
            Suite::Octane => "Octane",
            Suite::Workloads => "Workloads",
            Suite::Idioms => "Idioms",
            Suite::Startup => "Startup",
            Suite::Scaling => "Scaling",
        }
    }

    pub fn metric(self) -> Metric {
        match self {
            Suite::Octane => Metric::Score,
            Suite::Workloads | Suite::Idioms | Suite::Startup | Suite::Scaling => Metric::Milliseconds,
        }
    }

    /// Runs of a few milliseconds are noisy, and cheap to repeat.
    pub fn runs_per_round(self) -> usize {
        match self {
            Suite::Octane | Suite::Workloads | Suite::Idioms | Suite::Scaling => 1,
            Suite::Startup => 15,
        }
    }
}

pub struct Program {
    pub name: String,
    pub file: PathBuf,
    /// A line that a timed program must print. An Octane program checks itself, and prints a score if all is well.
    pub expected_line: Option<String>,
}

impl Program {
    pub fn uses_global_scope(&self) -> bool {
        self.expected_line.is_none()
    }

    /// The run's score or time, or what is wrong with it.
    pub fn check(&self, finished: &Finished) -> Result<f64, String> {
        if finished.code() != Some(0) {
            return Err(finished.describe());
        }
        let mut lines = finished.stdout.lines();
        let value = match &self.expected_line {
            Some(expected) => lines.any(|line| line == expected).then_some(finished.elapsed.as_secs_f64() * 1e3),
            None => lines.find_map(|line| line.split_once(" score: ")?.1.parse().ok()),
        };
        value
            .filter(|value: &f64| value.is_normal())
            .ok_or_else(|| format!("wrong output: {:?}", finished.stdout.lines().next().unwrap_or_default()))
    }
}

pub fn write_script(directory: &str, name: &str, source: &str) -> Result<PathBuf> {
    let directory = workspace::scratch("bench").join(directory);
    let file = directory.join(format!("{name}.js"));
    fs::create_dir_all(&directory)
        .and_then(|()| fs::write(&file, source))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

pub fn octane(quick: bool) -> Result<Vec<Program>> {
    let sources = install::npm("benchmark-octane", OCTANE_VERSION)?.join("lib/octane");
    let assemble = |(name, parts): (&str, &[&str])| {
        let mut script = String::new();
        for part in ["base"].iter().chain(parts) {
            script.extend([&read(&sources.join(format!("{part}.js")))?, "\n;\n"]);
        }
        script += &format!("({})({quick});\n", include_str!("octane-driver.js").trim_end());
        let file = write_script(if quick { "quick" } else { "octane" }, name, &script)?;
        Ok(Program { name: name.to_owned(), file, expected_line: None })
    };
    OCTANE.into_iter().map(assemble).collect()
}

/// Each line of `expected.txt` is the output of one workload, and starts with its name.
pub fn workloads(directory: &Path) -> Result<Vec<Program>> {
    let build = directory.join("build.sh");
    if !build.is_file() {
        eprintln!("Skipping the workloads: {} is missing; --workloads names their directory", build.display());
        return Ok(Vec::new());
    }
    let bundles = workspace::scratch("bench/workloads");
    let mut programs = Vec::new();
    for line in read(&directory.join("expected.txt"))?.lines() {
        if let Some((name, _)) = line.split_once(' ') {
            let file = bundles.join(format!("{name}.js"));
            programs.push(Program { name: name.to_owned(), file, expected_line: Some(line.to_owned()) });
        }
    }

    // The bundles are reused for as long as they come from the same place, with the same libraries and results.
    let origin = [directory.canonicalize()?.display().to_string(), read(&directory.join("package.json"))?];
    let recipe = origin.join("\n") + &read(&directory.join("expected.txt"))?;
    let stamp = bundles.join("recipe.txt");
    if read(&stamp).ok().as_ref() != Some(&recipe) || !programs.iter().all(|program| program.file.is_file()) {
        eprintln!("Bundling the workloads");
        install::run(Command::new("sh").arg(build).arg(&bundles)).context("cannot bundle the workloads")?;
        fs::write(stamp, recipe)?;
    }
    Ok(programs)
}

/// Each `NAME.js` must print the last line of its `NAME.out`.
pub fn idioms(directory: &Path) -> Result<Vec<Program>> {
    let Ok(entries) = fs::read_dir(directory) else {
        eprintln!("Skipping the idioms: {} is missing; --idioms names their directory", directory.display());
        return Ok(Vec::new());
    };
    let mut programs = Vec::new();
    for entry in entries {
        let file = entry?.path();
        if let Some(name) = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".js")) {
            let expected = read(&file.with_extension("out"))?.lines().last().unwrap_or_default().to_owned();
            programs.push(Program { name: name.to_owned(), file: file.clone(), expected_line: Some(expected) });
        }
    }
    programs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(programs)
}

pub fn startup() -> Result<Vec<Program>> {
    let write = |(name, source, output): (&str, &str, &str)| {
        let file = write_script("startup", name, source)?;
        Ok(Program { name: name.to_owned(), file, expected_line: Some(output.to_owned()) })
    };
    STARTUP.into_iter().map(write).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::process::tests::shell;

    fn program(expected_line: Option<&str>) -> Program {
        Program { name: String::new(), file: PathBuf::new(), expected_line: expected_line.map(str::to_owned) }
    }

    #[test]
    fn only_a_correct_run_is_measured() {
        assert_eq!(program(None).check(&shell("echo Splay score: 12.5")), Ok(12.5));
        assert!(program(None).check(&shell("echo Splay score: NaN")).is_err());
        assert!(program(None).check(&shell("echo Splay score: 12.5; exit 1")).is_err());
        assert!(program(Some("ajv 1f")).check(&shell("echo ajv 1f")).is_ok());
        assert!(program(Some("ajv 1f")).check(&shell("echo ajv 2e")).is_err());
    }
}
