//! A snapshot that is fit to serve, with what is known of how it came about.

use std::sync::Arc;

use parking_lot::Mutex;

use super::error::Error;
use super::input::Input;
use super::loaded::LoadRecord;
use super::pipeline::FileWarnings;
use super::recheck;
use super::report::Report;
use crate::source::fetch::PulledImage;
use crate::store::{self, FileContents, Snapshot};

/// A snapshot, its findings, and what each of its sources has given to it.
pub struct ServedCatalog {
    pub snapshot: Arc<Snapshot>,
    pub provenance: Provenance,
    /// `--permissive` has left out these packages.
    pub left_out: Vec<String>,
    pub(super) file_warnings: FileWarnings,
    /// A snapshot that was not loaded here has no report until someone asks for it.
    report: Mutex<Option<Arc<Report>>>,
    /// These follow the order of the request. A lone source is left out, as it is the catalog.
    sources: Vec<SourceContents>,
    /// A later image that holds the same catalog takes the place of the first.
    images: Mutex<Vec<PulledImage>>,
}

/// Where a snapshot comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Loaded,
    Cached,
    /// The snapshot is cached, and stands in for sources that could not be reached.
    Fallback,
    /// The snapshot is itself the source.
    Given,
}

struct SourceContents {
    name: String,
    /// This is the most that any of the source's files holds.
    contents: FileContents,
}

impl ServedCatalog {
    /// Takes a snapshot that has just been loaded from the input.
    pub(super) fn loaded(
        snapshot: Snapshot,
        input: &Input<'_>,
        record: LoadRecord,
    ) -> Result<Self, Error> {
        Ok(Self {
            left_out: record.left_out,
            file_warnings: record.file_warnings,
            report: Mutex::new(Some(Arc::new(record.report))),
            ..Self::new(snapshot, input, Provenance::Loaded)?
        })
    }

    /// Takes a snapshot of the input, of whose load nothing is known.
    pub(super) fn new(
        snapshot: Snapshot,
        input: &Input<'_>,
        provenance: Provenance,
    ) -> Result<Self, Error> {
        Ok(Self {
            sources: contents_of_sources(&snapshot, input).map_err(Error::Read)?,
            snapshot: Arc::new(snapshot),
            provenance,
            left_out: Vec::new(),
            file_warnings: FileWarnings::new(),
            report: Mutex::new(None),
            images: Mutex::new(input.files().images()),
        })
    }

    /// Takes a cached snapshot whose sources cannot be reached.
    pub(super) fn fallback(snapshot: Snapshot, images: Vec<PulledImage>) -> Self {
        Self {
            snapshot: Arc::new(snapshot),
            provenance: Provenance::Fallback,
            left_out: Vec::new(),
            file_warnings: FileWarnings::new(),
            report: Mutex::new(None),
            sources: Vec::new(),
            images: Mutex::new(images),
        }
    }

    /// Records that the input, as it is now, holds this same catalog.
    pub(super) fn confirm(&self, input: &Input<'_>) {
        *self.images.lock() = input.files().images();
    }

    /// Lists the images that the catalog comes from.
    pub fn images(&self) -> Vec<PulledImage> {
        self.images.lock().clone()
    }

    /// Tells whether this comes from the cache, and has not been compared with its sources.
    pub fn is_fallback(&self) -> bool {
        self.provenance == Provenance::Fallback
    }

    /// Returns the findings of this catalog, whatever its sources hold by now. For one that was not
    /// loaded here, the first call checks the stored documents again, so it blocks.
    pub fn report(&self) -> Result<Arc<Report>, store::Error> {
        let mut known = self.report.lock();
        if let Some(report) = &*known {
            return Ok(Arc::clone(report));
        }
        let report = Arc::new(recheck::warnings_of(&self.snapshot)?);
        *known = Some(Arc::clone(&report));
        Ok(report)
    }

    /// Names one of several sources that has lost all its packages, or all its documents, since
    /// `previous` was loaded from the same request.
    pub fn emptied_source(&self, previous: &Self) -> Option<&str> {
        let mut pairs = self.sources.iter().zip(&previous.sources);
        let (source, _) = pairs.find(|(now, before)| now.contents < before.contents)?;
        Some(&source.name)
    }
}

fn contents_of_sources(
    snapshot: &Snapshot,
    input: &Input<'_>,
) -> Result<Vec<SourceContents>, store::Error> {
    let mut sources = Vec::new();
    if input.request.sources.len() < 2 {
        return Ok(sources);
    }
    for source in &input.request.sources {
        sources.push(SourceContents {
            name: source.to_string(),
            contents: FileContents::Nothing,
        });
    }
    for (file, contents) in snapshot.file_contents()? {
        let source = &mut sources[input.inventory.source_of(file)];
        source.contents = source.contents.max(contents);
    }
    Ok(sources)
}
