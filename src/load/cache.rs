//! Gets a snapshot to serve in the cheapest way: as it was given, from the cache, or by a load.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tracing::{info, warn};

use super::error::Error;
use super::input::Input;
use super::loaded::LoadedCatalog;
use super::pipeline::Previous;
use super::rebuild::{Rebuilt, is_rebuilt_from, rebuild};
use super::request::Request;
use super::served::{Provenance, ServedCatalog};
use super::verdict::Purpose;
use crate::staging::{self, LockedTempDir};
use crate::store::{
    self, BUILT_BY, FORMAT, OlderSnapshot, Snapshot, SnapshotFile, Storage, UnsealedSnapshot,
};

const MEBIBYTE: f64 = 1024.0 * 1024.0;

/// A server loads one catalog at a time, so that many take no more memory than one. The sources are
/// fetched first, so that a slow one holds up no other catalog.
static LOADING: Mutex<()> = Mutex::new(());

/// Returns the snapshot of a valid catalog.
pub fn open(request: &Request, mut cache_dir: Option<&Path>) -> Result<ServedCatalog, Error> {
    let input = Input::list(request)?;
    let _turn = LOADING.lock();
    if let Some(snapshot) = input.lone_snapshot() {
        return accept_given(snapshot?, &input, cache_dir);
    }
    if let Some(folder) = cache_dir
        && input.findings.errors() == 0
    {
        match look_in_cache(&input, folder) {
            CacheLookup::Hit(snapshot) => {
                return ServedCatalog::new(*snapshot, &input, Provenance::Cached);
            }
            CacheLookup::Miss => {}
            CacheLookup::NewerFormat => cache_dir = None,
        }
    }
    let catalog = LoadedCatalog::load(&input, cache_dir, None)?;
    accept_and_cache(&input, catalog, cache_dir)
}

/// Does what [`open`] does, but parses only the files that have changed since `previous` was
/// loaded. Returns `None` if the catalog is still that of `previous`.
pub fn reopen(
    request: &Request,
    cache_dir: Option<&Path>,
    previous: &ServedCatalog,
) -> Result<Option<ServedCatalog>, Error> {
    if previous.snapshot.is_damaged() || previous.is_fallback() {
        return open(request, cache_dir).map(Some);
    }
    let input = Input::list(request)?;
    let _turn = LOADING.lock();
    if let Some(snapshot) = input.lone_snapshot() {
        let snapshot = snapshot?;
        if snapshot.digest() == previous.snapshot.digest {
            previous.confirm(&input);
            return Ok(None);
        }
        return accept_given(snapshot, &input, cache_dir).map(Some);
    }
    let digests = input.file_digests();
    let is_listing_acceptable =
        input.findings.errors() == 0 || (request.permissive && !input.lacks_a_source());
    if is_listing_acceptable && input.digest(&digests) == previous.snapshot.digest {
        previous.confirm(&input);
        return Ok(None);
    }

    let cache_dir = cache_dir.filter(|folder| !holds_newer_format(folder));
    // Damage that is copied would be sealed with a new checksum, and never be found.
    let previous = previous.snapshot.verify().then_some(Previous {
        snapshot: &previous.snapshot,
        file_warnings: &previous.file_warnings,
        digests: &digests,
    });
    let catalog = LoadedCatalog::load(&input, cache_dir, previous)?;
    accept_and_cache(&input, catalog, cache_dir).map(Some)
}

enum CacheLookup {
    Hit(Box<Snapshot>),
    /// The cache is absent, stale or damaged, and may be replaced.
    Miss,
    /// A newer opshelf has written the cache, so it must be left alone.
    NewerFormat,
}

fn look_in_cache(input: &Input<'_>, folder: &Path) -> CacheLookup {
    let path = cache_path(folder);
    let snapshot = match Snapshot::open(&path) {
        Ok(snapshot) => snapshot,
        Err(store::Error::Io(error)) if error.kind() == ErrorKind::NotFound => {
            return CacheLookup::Miss;
        }
        Err(error @ store::Error::Newer(_)) => {
            warn!("not touching {}: {error}", path.display());
            return CacheLookup::NewerFormat;
        }
        Err(error) => {
            warn!("rebuilding {}: {error}", path.display());
            return CacheLookup::Miss;
        }
    };
    let shown = folder.display();
    if snapshot.built_by != BUILT_BY || snapshot.digest != input.digest(&input.file_digests()) {
        info!("the cache in {shown} is out of date; rebuilding it");
        return CacheLookup::Miss;
    }
    info!("the catalog is unchanged; using the cache in {shown}");
    staging::remove_abandoned(folder);
    CacheLookup::Hit(Box::new(snapshot))
}

fn holds_newer_format(folder: &Path) -> bool {
    let outcome = Snapshot::check_replaceable(&cache_path(folder));
    matches!(outcome, Err(store::Error::Newer(_)))
}

pub(super) fn cache_path(folder: &Path) -> PathBuf {
    folder.join(store::cache_file_name(FORMAT))
}

/// Takes a snapshot that is itself the source. One from an image is cached too, for an outage.
fn accept_given(
    given: SnapshotFile,
    input: &Input<'_>,
    cache_dir: Option<&Path>,
) -> Result<ServedCatalog, Error> {
    let snapshot = match given {
        SnapshotFile::Current(snapshot) => snapshot,
        SnapshotFile::Older(older) => {
            return ServedCatalog::new(open_older(&older, cache_dir)?, input, Provenance::Given);
        }
    };
    if let Some(folder) = cache_dir.filter(|_| !input.files().images().is_empty())
        && let Some(file) = input.inventory.lone_snapshot()
        && !holds_newer_format(folder)
        && let Err(error) = copy_into_cache(input.files().path(file), folder)
    {
        warn!("cannot keep the cache in {}: {error}", folder.display());
    }
    ServedCatalog::new(snapshot, input, Provenance::Given)
}

/// Returns an older snapshot in the current format: from the cache, or rebuilt and then cached.
pub(super) fn open_older(
    older: &OlderSnapshot,
    cache_dir: Option<&Path>,
) -> Result<Snapshot, Error> {
    let cache_dir = cache_dir.filter(|folder| !holds_newer_format(folder));
    let cached = cache_dir.and_then(|folder| Snapshot::open(&cache_path(folder)).ok());
    if let Some(cached) = cached.filter(|cached| is_rebuilt_from(cached, older)) {
        return Ok(cached);
    }
    info!(
        "the snapshot has format {}, so a copy of it is made in format {FORMAT}",
        older.format()
    );
    let Rebuilt {
        mut snapshot,
        unsealed,
        storage,
    } = rebuild(older, cache_dir)?;
    keep(unsealed, &storage, cache_dir, &mut snapshot);
    Ok(snapshot)
}

fn copy_into_cache(snapshot: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let staged = LockedTempDir::new(folder)?;
    fs::copy(snapshot, staged.work_path())?;
    fs::rename(staged.work_path(), cache_path(folder))
}

/// Opens the catalog if it may be served, and keeps it as the cache if it was written there.
fn accept_and_cache(
    input: &Input<'_>,
    catalog: LoadedCatalog<'_>,
    cache_dir: Option<&Path>,
) -> Result<ServedCatalog, Error> {
    catalog.accept(Purpose::Serve)?;
    let record = catalog.record();
    let mut snapshot = catalog.open()?;
    // A catalog with packages left out is not cached, so that every start reports them and no start
    // without `--permissive` serves it.
    let is_whole = catalog.assessment().findings.errors() == 0;
    let cache_dir = cache_dir.filter(|_| is_whole);
    let storage = catalog.storage().clone();
    keep(catalog.into_unsealed(), &storage, cache_dir, &mut snapshot);
    ServedCatalog::loaded(snapshot, input, record)
}

/// Seals a new snapshot, and keeps it as the cache if it was written in the cache folder.
fn keep(
    unsealed: UnsealedSnapshot,
    storage: &Storage,
    cache_dir: Option<&Path>,
    snapshot: &mut Snapshot,
) {
    let Storage::Folder(folder) = storage else {
        warn!(
            "no folder is writable, so the snapshot takes {:.1} MiB of memory and every start \
             parses the catalog again: give --cache-dir a writable folder, or serve a snapshot \
             from `opshelf build`",
            snapshot.bytes as f64 / MEBIBYTE
        );
        return;
    };
    let cache = (cache_dir == Some(folder)).then(|| cache_path(folder));
    let Err(error) = unsealed.seal_for_serving(snapshot, cache.as_deref()) else {
        return;
    };
    let folder = folder.display();
    if cache.is_some() {
        warn!(
            "cannot keep the cache in {folder}, so the next start parses the catalog again: {error}"
        );
    } else {
        warn!("cannot add a checksum to the snapshot in {folder}, so it is not verified: {error}");
    }
}

#[cfg(test)]
mod tests;
