//! The texts that the command line names.

use std::io::Read;
use std::path::Path;
use std::{fs, io};

use surmise::FileLoader;

use crate::failure::Failure;
use crate::overwrite;

pub fn read_file(path: &Path) -> Result<String, Failure> {
    overwrite::check_input(path);
    let name = path.display().to_string();
    let bytes = fs::read(path).map_err(|error| Failure::Usage(format!("cannot read {name}: {error}")))?;
    Ok(FileLoader::decode(&name, bytes)?)
}

pub fn read_stdin() -> Result<String, Failure> {
    overwrite::check_stdin();
    let mut bytes = Vec::new();
    let read = io::stdin().read_to_end(&mut bytes);
    read.map_err(|error| Failure::Usage(format!("cannot read standard input: {error}")))?;
    Ok(FileLoader::decode("<stdin>", bytes)?)
}

/// The text of a source map, or of a source that one names. A script chooses the path, and reading a pipe or
/// a device might never end.
pub fn read_map(path: &str) -> io::Result<String> {
    overwrite::check_input(Path::new(path));
    if fs::metadata(path)?.is_file() { fs::read_to_string(path) } else { Err(io::Error::other("it is not a file")) }
}
