//! Writes a catalog as a snapshot, in place of nothing but an earlier one.

use std::io;
use std::path::{Path, PathBuf};

use super::target;
use crate::load;
use crate::store::{self, Snapshot};

/// A snapshot could not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Target(#[from] target::Error),
    #[error("{} is a folder: name the file to write, such as catalog.db", .0.display())]
    Folder(PathBuf),
    #[error("cannot follow the link {}: {cause}", .path.display())]
    Link { path: PathBuf, cause: io::Error },
    #[error("will not replace {}: {cause}", .path.display())]
    ForeignFile { path: PathBuf, cause: store::Error },
    #[error("will not replace {}: it is part of the source, so name another file", .0.display())]
    SourceFile(PathBuf),
    #[error(transparent)]
    Load(#[from] load::Error),
}

/// Writes the snapshot of a valid catalog to a file, and returns it.
pub fn run(request: &load::Request, to: &Path) -> Result<Snapshot, Error> {
    target::check_is_local(to)?;
    let path = to.to_owned();
    if to.is_dir() {
        return Err(Error::Folder(path));
    }
    if let Err(cause) = Snapshot::check_replaceable(to) {
        return Err(Error::ForeignFile { path, cause });
    }
    if target::first_source_file([to], &request.sources).is_some() {
        return Err(Error::SourceFile(path));
    }
    if !to.is_symlink() {
        return Ok(load::build(request, to)?);
    }
    // The link is the user's, so the snapshot that it leads to is what gets replaced.
    let linked = to
        .canonicalize()
        .map_err(|cause| Error::Link { path, cause })?;
    Ok(load::build(request, &linked)?)
}
