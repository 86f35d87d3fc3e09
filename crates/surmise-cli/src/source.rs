//! The texts that the command line names.

use std::io::Read;
use std::path::Path;

use surmise::FileLoader;

use crate::failure::Failure;
use crate::overwrite;

pub fn read_file(path: &Path) -> Result<String, Failure> {
    overwrite::check_input(path);
    let name = path.display().to_string();
    let bytes = std::fs::read(path).map_err(|error| Failure::Usage(format!("cannot read {name}: {error}")))?;
    Ok(FileLoader::decode(&name, bytes)?)
}

pub fn read_stdin() -> Result<String, Failure> {
    overwrite::check_stdin();
    let mut bytes = Vec::new();
    let read = std::io::stdin().read_to_end(&mut bytes);
    read.map_err(|error| Failure::Usage(format!("cannot read standard input: {error}")))?;
    Ok(FileLoader::decode("<stdin>", bytes)?)
}
