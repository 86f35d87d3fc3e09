//! The engines that can be measured, and how each is found and started.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::install;
use super::programs::{Program, write_script};

const NODE_VERSION: &str = "26.10.0";
const BUN_VERSION: &str = "1.5.0";
const QUICKJS_VERSION: &str = "2025.09.13";
const BOA_VERSION: &str = "0.22.0";

/// Node and bun treat a file as a module, which would turn a program's globals into local variables.
///
/// It runs from a file: given `-e`, bun expects a short run, and compiles on its main thread.
const NODE_CLASSIC_SCRIPT: &str = "{
    const [vm, fs, file] = [require('vm'), require('fs'), process.argv[2]];
    for (const name of ['require', 'module', 'exports']) delete globalThis[name];
    vm.runInThisContext(fs.readFileSync(file, 'utf8'), file);
}";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum EngineName {
    Surmise,
    SurmiseInterpreter,
    SurmiseBaseline,
    SurmiseEager,
    /// Counting fuel, of which it has more than it can use.
    SurmiseFuel,
    /// Installed with npm
    Node,
    /// Installed with npm
    Bun,
    /// Installed with micromamba
    Quickjs,
    /// Taken from PATH
    Jsc,
    /// Installed with cargo, which takes a long time
    Boa,
}

impl EngineName {
    pub fn is_surmise(self) -> bool {
        matches!(
            self,
            Self::Surmise | Self::SurmiseInterpreter | Self::SurmiseBaseline | Self::SurmiseEager | Self::SurmiseFuel
        )
    }

    fn label(self) -> String {
        self.to_possible_value().expect("no engine is hidden").get_name().to_owned()
    }
}

pub struct Engine {
    pub label: String,
    pub is_surmise: bool,
    binary: PathBuf,
    arguments: Vec<&'static str>,
    /// A script that runs a program as a classic script, where the engine would not.
    classic_script_runner: Option<PathBuf>,
}

impl Engine {
    pub fn surmise(label: String, binary: &Path, options: &[&'static str]) -> Engine {
        let arguments = [&["run", "--script"], options].concat();
        Engine { label, is_surmise: true, binary: binary.to_owned(), arguments, classic_script_runner: None }
    }

    fn peer(label: String, directory: &Path, program: &str) -> Result<Engine> {
        let binary = directory.join(format!("{program}{EXE_SUFFIX}"));
        ensure!(binary.is_file(), "{} is missing", binary.display());
        Ok(Engine { label, is_surmise: false, binary, arguments: Vec::new(), classic_script_runner: None })
    }

    pub fn command(&self, program: &Program) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(&self.arguments);
        if program.uses_global_scope() {
            command.args(&self.classic_script_runner);
        }
        command.arg(&program.file);
        command
    }
}

/// Leaves out, with a message, the peers that cannot be had.
pub fn find_all(names: &[EngineName], surmise: &Path) -> Vec<Engine> {
    let find = |&name: &EngineName| {
        find(name, surmise).inspect_err(|error| eprintln!("Skipping {}: {error:#}", name.label())).ok()
    };
    names.iter().filter_map(find).collect()
}

fn classic_script_runner() -> Result<PathBuf> {
    write_script("runner", "classic-script", NODE_CLASSIC_SCRIPT)
}

fn find(name: EngineName, surmise: &Path) -> Result<Engine> {
    let label = name.label();
    Ok(match name {
        EngineName::Surmise => Engine::surmise(label, surmise, &[]),
        EngineName::SurmiseInterpreter => Engine::surmise(label, surmise, &["--tier", "interpreter"]),
        EngineName::SurmiseBaseline => Engine::surmise(label, surmise, &["--tier", "baseline"]),
        EngineName::SurmiseEager => Engine::surmise(label, surmise, &["--eager"]),
        EngineName::SurmiseFuel => Engine::surmise(label, surmise, &["--fuel", "1000000000000000"]),
        EngineName::Node => Engine {
            classic_script_runner: Some(classic_script_runner()?),
            ..Engine::peer(label, &install::npm("node", NODE_VERSION)?.join("bin"), "node")?
        },
        EngineName::Bun => {
            // The package calls its program `bun.exe` on every system.
            let program = if cfg!(windows) { "bun" } else { "bun.exe" };
            let bun = Engine::peer(label, &install::npm("bun", BUN_VERSION)?.join("bin"), program)?;
            Engine { classic_script_runner: Some(classic_script_runner()?), ..bun }
        }
        EngineName::Quickjs => Engine {
            arguments: vec!["--script"],
            ..Engine::peer(label, &install::conda("quickjs", QUICKJS_VERSION)?, "qjs")?
        },
        EngineName::Jsc => {
            let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
                .find_map(|directory| Engine::peer(label.clone(), &directory, "jsc").ok())
                .context("it is not on PATH; Debian has it in libjavascriptcoregtk-4.0-bin")?;
            Engine { arguments: vec!["-e", "globalThis.console = { log: print }"], ..on_path }
        }
        EngineName::Boa => Engine::peer(label, &install::cargo("boa_cli", BOA_VERSION)?, "boa")?,
    })
}
