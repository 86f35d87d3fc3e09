//! Fetches pinned packages into `target/bench/`, each through its registry's own client, and each only once.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace;

/// Returns the package's directory.
pub fn npm(package: &str, version: &str) -> Result<PathBuf> {
    let prefix = once(package, version, |prefix| {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.args(["install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"]).arg(prefix);
        run(npm.arg(format!("{package}@{version}")))
    })?;
    Ok(prefix.join("node_modules").join(package))
}

/// Returns the directory of the package's programs.
pub fn conda(package: &str, version: &str) -> Result<PathBuf> {
    let prefix = once(package, version, |prefix| {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]).arg(prefix.join("env"));
        run(micromamba.arg(format!("{package}={version}")))
    })?;
    Ok(prefix.join("env/bin"))
}

/// Returns the directory of the crate's programs.
pub fn cargo(package: &str, version: &str) -> Result<PathBuf> {
    let prefix = once(package, version, |prefix| {
        run(workspace::cargo().args(["install", "--locked", package, "--version", version, "--root"]).arg(prefix))
    })?;
    Ok(prefix.join("bin"))
}

fn once(package: &str, version: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let prefix = workspace::scratch(format!("bench/packages/{package}-{version}"));
    workspace::fill_once(&prefix, |partial| {
        eprintln!("Installing {package} {version}");
        install(partial)
    })
    .with_context(|| format!("cannot install {package} {version}"))?;
    Ok(prefix)
}

/// Runs a tool with its output on stderr, since stdout is for the tables.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.stdin(Stdio::null()).stdout(std::io::stderr()).status();
    ensure!(status.with_context(|| format!("cannot run {program}"))?.success(), "{program} failed");
    Ok(())
}
