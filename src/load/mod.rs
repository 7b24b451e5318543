//! The pipeline from sources to a snapshot. Knows nothing of sockets.

mod cache;
pub mod follow;
mod pipeline;
mod queue;
pub mod remote;
mod remote_server;
pub mod render;
mod report;
mod verify;

use std::path::{Path, PathBuf};

pub use cache::{open, reopen};
pub use report::{Located, Report};

use crate::check::Findings;
use crate::model::{Mode, image};
use crate::source::{Kind, Listing};
use crate::store::{self, Draft, Place, Writer};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the catalog is not valid")]
    Invalid(Report),
    #[error("cannot use {}: {cause}", .path.display())]
    Snapshot { path: PathBuf, cause: store::Error },
    #[error("cannot write a snapshot in {place}: {cause}")]
    Write { place: String, cause: store::Error },
}

/// What to load, and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub sources: Vec<PathBuf>,
    /// Whether to leave out the packages that have errors, where otherwise any error fails the load.
    pub permissive: bool,
    /// How to link bundle folders, whatever their `ci.yaml` says.
    pub mode: Option<Mode>,
    pub image_template: Option<image::Template>,
    /// Whether a source that is one bundle gives only its `olm.bundle`, with no package around it.
    pub bundles_alone: bool,
    pub remote: remote::Options,
}

/// The files of some sources, and what listing them found.
struct Input {
    listing: Listing,
    findings: Findings,
}

/// A catalog in a draft, valid or not.
struct Built {
    draft: Draft,
    listing: Listing,
    findings: Findings,
}

/// Every error and warning.
pub fn validate(request: &Request) -> Result<Report, Error> {
    let (built, _) = cache::build_anywhere(request, None)?;
    Ok(built.report())
}

/// A snapshot to ask questions of. The catalog may break rules, since that is when people have questions, but
/// every document must be readable: an answer from half a catalog would mislead.
pub fn inspect(request: &Request) -> Result<store::Snapshot, Error> {
    if let Some(snapshot) = Input::list(request).lone_snapshot() {
        return snapshot;
    }
    let (built, place) = cache::build_anywhere(request, None)?;
    if built.findings.kept().iter().any(|finding| finding.code.loses_data()) {
        return Err(Error::Invalid(built.report()));
    }
    built.draft.open().map_err(write_error(&place))
}

/// Writes the snapshot of a valid catalog, whole or not at all.
pub fn build(request: &Request, to: &Path) -> Result<store::Snapshot, Error> {
    let folder = to.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let place = Place::Folder(folder.to_owned());
    let draft = Input::list(request).build(&place)?.valid()?;
    let snapshot = draft.open().map_err(write_error(&place))?;
    draft.keep_as(to, true).map_err(write_error(&place))?;
    Ok(snapshot)
}

impl Input {
    fn list(request: &Request) -> Self {
        let mut findings = Findings::default();
        let mut listing = Listing::of(&request.sources, store::is_own_file, &mut findings);
        if let ([], [source, ..]) = (&listing.files[..], &request.sources[..]) {
            // So that the warning of an empty catalog has something to name.
            listing.mention(source);
        }
        Self { listing, findings }
    }

    /// A snapshot that is the only source needs no loading.
    fn lone_snapshot(&self) -> Option<Result<store::Snapshot, Error>> {
        let [only] = &self.listing.files[..] else { return None };
        let open =
            || store::Snapshot::open(&only.path).map_err(|cause| Error::Snapshot { path: only.path.clone(), cause });
        (only.kind == Kind::Database).then(open)
    }

    fn build(self, place: &Place) -> Result<Built, Error> {
        let Self { listing, mut findings } = self;
        let mut write = || {
            let mut writer = Writer::create(place)?;
            let digest = pipeline::run(&listing, &mut writer, &mut findings)?;
            writer.derive()?;
            verify::catalog(writer.reader(), &mut findings)?;
            writer.finish(&digest.to_string(), findings.warnings())
        };
        let draft = write().map_err(write_error(place))?;
        Ok(Built { draft, listing, findings })
    }
}

impl Built {
    fn report(&self) -> Report {
        Report::new(&self.findings, &self.listing)
    }

    fn valid(self) -> Result<Draft, Error> {
        if self.findings.errors() > 0 { Err(Error::Invalid(self.report())) } else { Ok(self.draft) }
    }
}

fn write_error(place: &Place) -> impl Fn(store::Error) -> Error {
    move |cause| match place {
        Place::Folder(folder) => Error::Write { place: folder.display().to_string(), cause },
        Place::Memory => Error::Write { place: "memory".to_owned(), cause },
    }
}

/// Follows the container's CPU limit, and is capped so that a large node does not multiply the memory.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(4)
}
