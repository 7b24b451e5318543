//! The ways in which writing a whole catalog to a folder fails.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::names::Quoted;
use crate::publish::target;
use crate::staging;

/// A folder cannot take a catalog, or could not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Target(#[from] target::Error),
    #[error("cannot use {} as a folder: {cause}", .folder.display())]
    List { folder: PathBuf, cause: io::Error },
    #[error(
        "{} is not empty: name a new folder, or replace the catalog in it with --force",
        .0.display()
    )]
    NotEmpty(PathBuf),
    #[error(
        "will not replace {}: {} was not written by `filter`, so move it first",
        .folder.display(),
        .path.display()
    )]
    ForeignFile { folder: PathBuf, path: PathBuf },
    #[error(
        "will not replace {}: {} is part of the source, so name another folder",
        .folder.display(),
        .path.display()
    )]
    SourceFile { folder: PathBuf, path: PathBuf },
    #[error("the package name {} cannot be used as a folder name: rename it", Quoted(.0))]
    PackageName(String),
    #[error("cannot write {}: `.indexignore` would hide it", .0.display())]
    Ignored(PathBuf),
    #[error("cannot write {}: {cause}", .folder.display())]
    Write {
        folder: PathBuf,
        cause: staging::Error,
    },
    /// Some files may have been written. The same command completes the change.
    #[error("cannot write {}: {cause}; it is left half written", .folder.display())]
    Incomplete {
        folder: PathBuf,
        cause: staging::Error,
    },
}

impl Error {
    pub(super) fn write(folder: &Path, cause: impl Into<staging::Error>) -> Self {
        Self::Write {
            folder: folder.to_owned(),
            cause: cause.into(),
        }
    }
}
