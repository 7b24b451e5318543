//! The loads of commands that run once, and so use no cache.

use std::path::Path;

use super::error::Error;
use super::input::Input;
use super::loaded::LoadedCatalog;
use super::rebuild::rebuild;
use super::report::Report;
use super::request::Request;
use super::verdict::Purpose;
use crate::store::{Snapshot, SnapshotFile, Storage};

/// Reports every error and warning of the sources. An invalid catalog is not an `Err`.
pub fn validate(request: &Request) -> Result<Report, Error> {
    let input = Input::list(request)?;
    let catalog = LoadedCatalog::load(&input, None, None)?;
    Ok(catalog.report())
}

/// Loads a snapshot to ask questions of. The catalog may break rules, but must be whole.
pub fn inspect(request: &Request) -> Result<Snapshot, Error> {
    let input = Input::list(request)?;
    if let Some(snapshot) = input.lone_snapshot() {
        return match snapshot? {
            SnapshotFile::Current(snapshot) => Ok(snapshot),
            SnapshotFile::Older(older) => Ok(rebuild(&older, None)?.snapshot),
        };
    }
    let catalog = LoadedCatalog::load(&input, None, None)?;
    catalog.accept(Purpose::Query)?;
    Report::log_ignored(&catalog.assessment().findings, input.files());
    catalog.open()
}

/// Loads a snapshot of a catalog that must be valid.
pub fn valid(request: &Request) -> Result<Snapshot, Error> {
    let input = Input::list(request)?;
    let catalog = LoadedCatalog::load(&input, None, None)?;
    catalog.accept(Purpose::Serve)?;
    Report::log_ignored(&catalog.assessment().findings, input.files());
    catalog.open()
}

/// Writes the snapshot of a valid catalog to a file, whole or not at all.
pub fn build(request: &Request, to: &Path) -> Result<Snapshot, Error> {
    let folder = to
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let storage = Storage::Folder(folder.to_owned());

    let input = Input::list(request)?;
    let catalog = LoadedCatalog::load_into(&input, storage.clone(), None)?;
    catalog.accept(Purpose::Serve)?;
    let snapshot = catalog.open()?;
    catalog
        .into_unsealed()
        .seal_as(to)
        .map_err(|cause| Error::Write { storage, cause })?;
    Ok(snapshot)
}
