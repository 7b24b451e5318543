//! The ways in which editing a catalog folder or a template fails.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::CatalogError;
use crate::model::names::{Quoted, listed};
use crate::publish::target;
use crate::{format, load, staging, store};

/// A catalog folder or a template could not be read, edited or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Target(#[from] target::Error),
    #[error("cannot read {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} does not exist", .0.display())]
    Missing(PathBuf),
    #[error(
        "{} is not a folder: give the folder of a file-based catalog, or a template",
        .0.display()
    )]
    NotAFolder(PathBuf),
    #[error(
        "{} is a template, in a folder that also holds a catalog: name the template to edit it, or \
         list it in `.indexignore` to edit the catalog",
        .0.display()
    )]
    TemplateBesideCatalog(PathBuf),
    #[error(
        "the folder has several templates, {}: give the path of one",
        listed(.0.iter().map(String::as_str))
    )]
    SeveralTemplates(Vec<String>),
    #[error("cannot edit {}: only basic and semver templates can be edited", .0.display())]
    UnsupportedTemplate(PathBuf),
    #[error("cannot edit {}: {} is not where it is expected", .path.display(), Quoted(.name))]
    NotInTemplate { path: PathBuf, name: String },
    #[error(
        "a semver template has no tier {}: give --channel with Candidate, Fast or Stable",
        Quoted(.0)
    )]
    NotATier(String),
    #[error("{} is not a file-based catalog: `opshelf render` converts it to one", .0.display())]
    NotFileBased(PathBuf),
    #[error(transparent)]
    Load(#[from] load::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error("cannot edit {}: {cause}", .path.display())]
    Open { path: PathBuf, cause: io::Error },
    #[error("cannot edit {}: {cause}", .path.display())]
    Encoding {
        path: PathBuf,
        cause: UnsupportedEncoding,
    },
    #[error("cannot edit {}:{line}: it has just changed, or lacks a `---`", .path.display())]
    NotAsLoaded { path: PathBuf, line: u32 },
    #[error("cannot edit {}:{line}: {cause}", .path.display())]
    Edit {
        path: PathBuf,
        line: u32,
        cause: format::edit::Error,
    },
    #[error("cannot edit {}:{line}: end the document there with a plain line", .path.display())]
    CannotAppend { path: PathBuf, line: u32 },
    #[error(transparent)]
    NewDocument(#[from] format::edit::Error),
    #[error("{} is in the way of the new package", .0.display())]
    InTheWay(PathBuf),
    #[error("cannot write {}: `.indexignore` would hide it", .0.display())]
    Ignored(PathBuf),
    #[error("cannot write {}: {cause}", .path.display())]
    Write {
        path: PathBuf,
        cause: staging::Error,
    },
    /// Some files have been written. The same command completes the change.
    #[error("cannot write {}: {cause}; it is left half written", .folder.display())]
    Incomplete {
        folder: PathBuf,
        cause: staging::Error,
    },
    /// The folder did not exist when it was opened. Opening it again shows what it now holds.
    #[error("cannot write {}: another program has just made it, so try again", .0.display())]
    FolderAppeared(PathBuf),
}

/// A way of saving text that can be loaded, but not edited in place.
#[derive(Debug, thiserror::Error)]
pub enum UnsupportedEncoding {
    #[error("it is UTF-16: save it as UTF-8")]
    Utf16,
    #[error("it is not UTF-8: save it as that")]
    NotUtf8,
    #[error("a line ends in CR alone: use LF or CRLF")]
    BareCarriageReturn,
}

impl Error {
    pub fn several_templates<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        Self::SeveralTemplates(paths.map(|path| path.display().to_string()).collect())
    }

    pub(super) fn read(path: &Path, cause: io::Error) -> Self {
        let path = path.to_owned();
        Self::Read { path, cause }
    }

    pub(super) fn write(path: &Path, cause: impl Into<staging::Error>) -> Self {
        Self::Write {
            path: path.to_owned(),
            cause: cause.into(),
        }
    }
}
