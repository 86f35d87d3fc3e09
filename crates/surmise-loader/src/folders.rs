//! The part of the file system that may be read. Every access of the loader and of its resolver passes through here.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ResolveError};

/// The real paths of the folders, or `None` for the whole file system.
#[derive(Clone)]
pub struct Folders(Option<Arc<[PathBuf]>>);

impl Folders {
    pub const ANYWHERE: Folders = Folders(None);

    pub fn only(real_paths: Vec<PathBuf>) -> Folders {
        Folders(Some(real_paths.into()))
    }

    pub fn is_confined(&self) -> bool {
        self.0.is_some()
    }

    /// The real path, if `allows` accepts it for one of the folders. What lies outside seems not to exist, so that a
    /// script cannot even learn its name.
    fn admit(&self, path: &Path, allows: fn(&Path, &Path) -> bool) -> io::Result<PathBuf> {
        let real = real_path(path);
        let Some(folders) = &self.0 else { return real };
        let admitted = real.ok().filter(|real| folders.iter().any(|folder| allows(real, folder)));
        admitted.ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// The real path of something inside.
    pub fn real(&self, path: &Path) -> io::Result<PathBuf> {
        self.admit(path, |real, folder| real.starts_with(folder))
    }

    /// A search also walks through the directories that lead to a folder.
    fn check_visible(&self, path: &Path) -> io::Result<()> {
        if self.is_confined() {
            self.admit(path, |real, folder| real.starts_with(folder) || folder.starts_with(real))?;
        }
        Ok(())
    }

    /// The real path and the size of a regular file. Reading a pipe or a device might never end.
    pub fn file(&self, path: &Path) -> io::Result<(PathBuf, u64)> {
        let real = self.real(path)?;
        match fs::metadata(&real)? {
            metadata if metadata.is_file() => Ok((real, metadata.len())),
            metadata if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            _ => Err(io::Error::other("it is not a regular file")),
        }
    }
}

/// Without the prefix that Windows gives to real paths alone.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

impl FileSystem for Folders {
    fn new() -> Folders {
        Folders::only(Vec::new())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(self.file(path)?.0)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        fs::read_to_string(self.file(path)?.0)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.check_visible(path)?;
        FileSystemOs::metadata(path)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.check_visible(path)?;
        FileSystemOs::symlink_metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        self.check_visible(path)?;
        FileSystemOs::read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.check_visible(path)?;
        real_path(path)
    }
}
