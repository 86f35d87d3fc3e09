//! Places in the workspace, and the binary under test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

/// A path under `target/`, where everything that a task fetches or generates goes.
pub fn scratch(path: impl AsRef<Path>) -> PathBuf {
    root().join("target").join(path)
}

/// Has `fill` populate `directory` unless an earlier run did. An interrupted run leaves nothing under that name.
pub fn fill_once(directory: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if directory.exists() {
        return Ok(());
    }
    let partial = directory.with_added_extension(format!("partial{}", std::process::id()));
    fs::create_dir_all(&partial).with_context(|| format!("cannot create {}", partial.display()))?;
    let filled = fill(&partial).and_then(|()| Ok(fs::rename(&partial, directory)?));
    if filled.is_err() {
        fs::remove_dir_all(&partial).ok();
    }
    // A concurrent run may have finished first.
    if directory.exists() { Ok(()) } else { filled }
}

/// The directory is named after the archive's contents, so each archive is unpacked once.
pub fn unpack(archive: &Path, suite: &str) -> Result<PathBuf> {
    let directory = scratch(format!("{suite}/{:016x}", stable_hash(&fs::read(archive)?)));
    fill_once(&directory, |partial| {
        eprintln!("Unpacking {} into {}", archive.display(), directory.display());
        Ok(tar::Archive::new(flate2::read::GzDecoder::new(fs::File::open(archive)?)).unpack(partial)?)
    })?;
    Ok(directory)
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// The given binary, or else a fresh release build.
pub fn surmise_binary(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(given) = given {
        ensure!(given.is_file(), "there is no engine at {}", given.display());
        return Ok(std::path::absolute(given)?);
    }
    let output = cargo()
        .args(["build", "--release", "--package", "surmise-cli", "--message-format", "json-render-diagnostics"])
        .current_dir(root())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "the engine does not build");
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .next_back()
        .context("cargo built no executable")
}
