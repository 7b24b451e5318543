//! The pipeline from sources to a snapshot. Knows nothing of sockets.

mod built;
mod cache;
mod csvs;
pub mod follow;
mod input;
mod legacy;
mod memory;
mod pipeline;
mod queue;
pub mod remote; // TRANSITIONAL
pub mod render;
mod report;
mod verify;

use std::path::{Path, PathBuf};

pub use cache::{open, reopen};
pub use legacy::{DeclaredBundle, Release, read_bundle, read_declared_bundle};
pub use report::{Located, Report, Verdict};

use self::built::Built;
use self::input::Input;
use crate::model::{Mode, image};
use crate::source::{SourceSpec, fetch, spec};
use crate::store::{self, Place};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the catalog is not valid")]
    Invalid(Report),
    #[error("cannot use {}: {cause}", .path.display())]
    Snapshot { path: PathBuf, cause: store::Error },
    #[error("cannot write a snapshot in {place}: {cause}")]
    Write { place: String, cause: store::Error },
    #[error(transparent)]
    Fetch(#[from] fetch::Error),
    /// A template names a bundle by a misspelt source.
    #[error(transparent)]
    Spec(#[from] spec::Error),
}

/// What to load, and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub specs: Vec<SourceSpec>, // TRANSITIONAL: to be named `sources` once the next field is gone
    pub sources: Vec<PathBuf>,  // TRANSITIONAL: use `Request::new` and `Request::sources`
    /// Whether to leave out the packages that have errors, where otherwise any error fails the load.
    pub permissive: bool,
    /// How to link bundle folders, whatever their `ci.yaml` says.
    pub mode: Option<Mode>,
    pub image_template: Option<image::Template>,
    /// Whether a source that is one bundle gives only its `olm.bundle`, with no package around it.
    pub bundles_alone: bool,
    pub remote: fetch::Options,
    pub copies: fetch::CopyCache,
}

impl Request {
    /// Asks for some sources to be read in the default way.
    pub fn new(sources: Vec<SourceSpec>) -> Self {
        Self {
            sources: sources
                .iter()
                .map(|source| source.as_written().to_owned())
                .collect(), // TRANSITIONAL
            specs: sources,
            ..Self::default()
        }
    }

    // TRANSITIONAL: becomes the field `sources`
    pub fn sources(&self) -> Vec<SourceSpec> {
        if self.specs.is_empty() {
            return self.sources.iter().cloned().map(SourceSpec::Path).collect();
        }
        self.specs.clone()
    }
}

/// Every error and warning.
pub fn validate(request: &Request) -> Result<Report, Error> {
    let input = Input::list(request)?;
    Ok(Built::anywhere(&input, None, None)?.report())
}

/// A snapshot to ask questions of. The catalog may break rules, since that is when people have questions, but
/// every document must be readable: an answer from half a catalog would mislead.
pub fn inspect(request: &Request) -> Result<store::Snapshot, Error> {
    let input = Input::list(request)?;
    if let Some(snapshot) = input.lone_snapshot() {
        return snapshot;
    }
    let built = Built::anywhere(&input, None, None)?;
    if request.permissive
        || built
            .findings
            .kept()
            .iter()
            .any(|finding| finding.code.loses_data())
    {
        built.accept()?;
    }
    Report::log_ignored(&built.findings, &input.listing);
    built.open()
}

/// Writes the snapshot of a valid catalog, whole or not at all.
pub fn build(request: &Request, to: &Path) -> Result<store::Snapshot, Error> {
    let folder = to
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let input = Input::list(request)?;
    let built = Built::at(&input, Place::Folder(folder.to_owned()), None)?;
    built.accept()?;
    let mut snapshot = built.open()?;
    built
        .draft
        .keep_as(to, true, &mut snapshot)
        .map_err(write_error(&built.place))?;
    Ok(snapshot)
}

fn write_error(place: &Place) -> impl Fn(store::Error) -> Error {
    move |cause| match place {
        Place::Folder(folder) => Error::Write {
            place: folder.display().to_string(),
            cause,
        },
        Place::Memory => Error::Write {
            place: "memory".to_owned(),
            cause,
        },
    }
}

/// Follows the container's CPU limit, and is capped so that a large node does not multiply the memory.
pub fn threads() -> usize {
    std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(4)
}
