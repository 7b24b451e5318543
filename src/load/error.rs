//! Why a load fails.

use std::path::PathBuf;

use super::report::Report;
use crate::plan;
use crate::source::{fetch, spec};
use crate::store::{self, Storage};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sources were read, and the report says what is wrong with them.
    #[error("the catalog is not valid")]
    Invalid(Report),
    /// The only source is a snapshot, and it cannot be opened.
    #[error("cannot use {}: {cause}", .path.display())]
    Snapshot { path: PathBuf, cause: store::Error },
    #[error("cannot write a snapshot in {storage}: {cause}")]
    Write {
        storage: Storage,
        cause: store::Error,
    },
    #[error("cannot convert the snapshot from its older format: {0}")]
    Rebuild(store::Error),
    #[error("cannot read the new snapshot: {0}")]
    Read(store::Error),
    #[error("cannot check the new snapshot: {0}")]
    Audit(#[from] plan::Error),
    #[error(transparent)]
    Fetch(#[from] fetch::Error),
    /// A template names a bundle by a misspelt source.
    #[error(transparent)]
    Spec(#[from] spec::Error),
}
