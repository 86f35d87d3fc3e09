//! One file of tests as one script: the prelude, the harness, the file's helpers and the file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::{process, workspace};

pub const HARNESS: &str = "resources/testharness.js";
const PRELUDE: &str = include_str!("prelude.js");
/// The prelude defines what this one does.
const REPLACED_HELPER: &str = "/common/sab.js";
/// Starts each line that the prelude prints.
const MARK: &str = "wpt-result ";
/// The name under which a failure of the file as a whole counts.
const WHOLE_FILE: &str = "(the whole file)";
/// These take minutes in full, in any engine.
const SLOW: [&str; 2] = ["WebCryptoAPI/derive_bits_keys/pbkdf2", "WebCryptoAPI/generateKey/successes_RSA"];
/// These fetch from the suite's own server, or expect a network to refuse them, and name no helper that says so.
const NEED_A_SERVER: [&str; 4] = [
    "FileAPI/file/send-file",
    "fetch/api/request/request-bad-port",
    "fetch/api/request/request-cache",
    "encoding/replacement-encodings",
];

pub enum Engine {
    Surmise(PathBuf),
    Node(PathBuf),
}

pub struct Case {
    script: PathBuf,
    is_slow: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub passed: BTreeSet<String>,
    /// The message of each.
    pub failed: BTreeMap<String, String>,
    pub has_slow_subtests: bool,
}

impl Case {
    /// `None` for a file that needs a server.
    pub fn prepare(root: &Path, file: &str, is_full: bool) -> Result<Option<Case>> {
        let (path, is_among) = (root.join(file), |starts: &[&str]| starts.iter().any(|start| file.starts_with(start)));
        let text = fs::read_to_string(&path)?;
        let locate =
            |name: &str| name.strip_prefix('/').map_or_else(|| path.with_file_name(name), |name| root.join(name));
        let helpers: Vec<_> =
            text.lines().filter_map(|line| line.strip_prefix("// META: script=")).map(str::trim).collect();
        if is_among(&NEED_A_SERVER) || helpers.iter().any(|helper| helper.ends_with(".sub.js")) {
            return Ok(None);
        }
        let helpers = helpers.into_iter().filter(|&helper| helper != REPLACED_HELPER);
        let mut sources = helpers.map(|helper| fs::read_to_string(locate(helper))).collect::<Result<Vec<_>, _>>()?;
        // A directive holds only at the start of a script or a function.
        let is_strict = text.lines().any(|line| line.starts_with("'use strict'") || line.starts_with("\"use strict\""));
        sources.push(if is_strict { format!("(function () {{ 'use strict'; {text}\n}}).call(self)") } else { text });

        // The data that a test fetches is named by a string in its text.
        let names =
            sources.iter().flat_map(|source| source.split(['"', '\'']).filter(|piece| piece.ends_with(".json")));
        let data: BTreeMap<_, _> =
            names.filter_map(|name| Some((name, fs::read_to_string(locate(name)).ok()?))).collect();
        let is_slow = is_among(&SLOW);
        let stride = if is_slow && !is_full { 16 } else { 1 };
        let settings = serde_json::json!({ "file": file, "data": data, "mark": MARK, "stride": stride });

        let harness = fs::read_to_string(root.join(HARNESS))?;
        let (test, helpers) = sources.split_last().expect("the file is among them");
        let helpers = helpers.join("\n;");
        let script = workspace::scratch("wpt/scripts").join(file.replace('/', "-"));
        fs::create_dir_all(workspace::scratch("wpt/scripts"))?;
        let parts =
            [PRELUDE, &format!("var wptStart = wptPrepare({settings})"), &harness, &helpers, "wptStart()", test];
        fs::write(&script, parts.join("\n;"))?;
        Ok(Some(Case { script, is_slow }))
    }

    pub fn run(&self, engine: &Engine, timeout: Duration) -> Result<Outcome> {
        const AS_SCRIPT: &str = "require('vm').runInThisContext(require('fs').readFileSync(process.argv[1], 'utf8'))";
        let (binary, arguments) = match engine {
            Engine::Surmise(binary) => (binary, ["run", "--script"]),
            Engine::Node(binary) => (binary, ["-e", AS_SCRIPT]),
        };
        let finished = process::run(Command::new(binary).args(arguments).arg(&self.script), timeout)?;
        let mut outcome = Outcome { has_slow_subtests: self.is_slow, ..Outcome::read(&finished.stdout) };
        if finished.code() != Some(0) {
            outcome.failed.insert(WHOLE_FILE.to_owned(), finished.describe());
        }
        Ok(outcome)
    }
}

impl Outcome {
    /// Each line has a subtest's name, and null or why it has not passed. The last line for a name counts.
    fn read(output: &str) -> Outcome {
        let lines = output.lines().filter_map(|line| serde_json::from_str(line.strip_prefix(MARK)?).ok());
        let verdicts: BTreeMap<String, Option<String>> = lines.collect::<Vec<(_, _)>>().into_iter().collect();
        let mut outcome = Outcome::default();
        for (name, failure) in verdicts {
            match failure {
                Some(message) => _ = outcome.failed.insert(name, message),
                None => _ = outcome.passed.insert(name),
            }
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subtest_that_never_ends_has_failed() {
        let lines =
            [r#"["a","no result"]"#, r#"["b","no result"]"#, r#"["a",null]"#].map(|line| format!("{MARK}{line}\n"));
        let outcome = Outcome::read(&format!("other output\n{}", lines.concat()));
        assert_eq!((Vec::from_iter(outcome.passed), outcome.failed["b"].as_str()), (vec!["a".to_owned()], "no result"));
    }
}
