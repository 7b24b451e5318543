//! Writes a part of a catalog to a folder. `curate::filter` decides what is kept.

mod documents;
pub mod imageset;
pub mod releases;

use std::borrow::Borrow;
use std::path::PathBuf;

use super::destination::{self, Destination, ExistingCatalog, StagedCatalog};
use super::render;
use crate::curate::filter::{FilterResult, Selection};
use crate::format::write::{Style, Syntax};
use crate::load::queue::Priority;
use crate::source::SourceSpec;
use crate::{curate, load, store};

/// The name that findings give the folder of a result that was never put in place.
const RESULT_NAME: &str = "(the result)";

/// What to select from which catalog, and where to write it.
#[derive(Debug)]
pub struct Request {
    pub source: load::Request,
    pub selection: Selection,
    pub folder: PathBuf,
    pub existing_catalog: ExistingCatalog,
    pub syntax: Syntax,
}

/// A catalog could not be filtered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Destination(#[from] destination::Error),
    #[error(transparent)]
    Load(#[from] load::Error),
    #[error(transparent)]
    Select(#[from] curate::filter::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Render(#[from] render::Error),
    #[error("nothing was written, because the selection has errors in the source")]
    InvalidResult(load::Report),
}

/// Writes what is selected, if that is a valid catalog. Returns what was kept, and why.
pub fn run(request: &Request) -> Result<FilterResult, Error> {
    let destination = check_destination(request)?;
    write(load::inspect(&request.source)?, request, destination)
}

/// Fails if the request's folder may not be written. That is known before any source is loaded.
pub fn check_destination(request: &Request) -> Result<Destination, Error> {
    let destination = Destination::check(&request.folder, request.existing_catalog)?;
    destination.check_apart_from(&request.source.sources)?;
    if request.existing_catalog == ExistingCatalog::Replace {
        destination.check_holds_only_results()?;
    }
    Ok(destination)
}

/// Does the rest of [`run`], for a caller that has loaded the request's source already.
pub fn write(
    snapshot: impl Borrow<store::Snapshot>,
    request: &Request,
    destination: Destination,
) -> Result<FilterResult, Error> {
    let mut filtered = curate::filter::filter(snapshot.borrow(), &request.selection)?;

    let style = Style {
        syntax: request.syntax,
        ..Style::default()
    };
    let mut staged = destination.stage()?;
    let documents = documents::kept(snapshot.borrow(), &filtered)?;
    render::to_staged(documents, style, Priority::Memory, &mut staged)?;

    // Validating is a load of its own, to which the source's caches and the entries need not add.
    drop(snapshot);
    filtered.clear_entries();
    // Selecting has left this thread's heap large and full of holes, which a load would fill and
    // never give back. Another thread has another heap, where a copy of the result is compact too.
    let filtered = load::on_new_thread(|| {
        let compact = filtered.clone();
        drop(filtered);
        validate(&staged).map(|()| compact)
    })?;
    destination.commit(&staged)?;
    Ok(filtered)
}

fn validate(staged: &StagedCatalog) -> Result<(), Error> {
    let folder = staged.path();
    let source = SourceSpec::Path(folder.clone());
    let mut report = load::validate(&load::Request {
        priority: Priority::Memory,
        ..load::Request::new(vec![source])
    })?;
    if report.errors == 0 {
        return Ok(());
    }
    let folder = folder.to_string_lossy();
    for finding in &mut report.findings {
        finding.file = finding.file.replacen(&*folder, RESULT_NAME, 1);
    }
    Err(Error::InvalidResult(report))
}
