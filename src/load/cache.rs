//! Gets a snapshot to serve by the cheapest way there is: as given, from the cache, or built wherever it can be.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use tracing::{info, warn};

use super::{Built, Error, Input, Request, threads, write_error};
use crate::source::{Digest, digest_files};
use crate::store::{self, BUILT_BY, Draft, Place, Snapshot};

/// The snapshot of a valid catalog.
pub fn open(request: &Request, mut cache_dir: Option<&Path>) -> Result<Snapshot, Error> {
    let input = Input::list(request);
    if let Some(snapshot) = input.lone_snapshot() {
        return snapshot;
    }
    if let Some(folder) = cache_dir.filter(|_| input.findings.errors() == 0) {
        let path = folder.join(store::cache_file_name());
        match Snapshot::open(&path) {
            Ok(snapshot) if is_current(&snapshot, &input) => {
                info!("the catalog is unchanged, so the cache in {} is used", folder.display());
                Draft::sweep(folder);
                return Ok(snapshot);
            }
            Ok(_) => info!("the cache in {} is stale, and is rebuilt", folder.display()),
            Err(store::Error::Io(error)) if error.kind() == ErrorKind::NotFound => {}
            Err(error @ store::Error::Newer(_)) => {
                warn!("leaving {} alone: {error}", path.display());
                cache_dir = None;
            }
            Err(error) => warn!("rebuilding {}: {error}", path.display()),
        }
    }

    let (built, place) = build_anywhere(request, cache_dir)?;
    let draft = built.valid()?;
    let snapshot = draft.open().map_err(write_error(&place))?;
    match &place {
        Place::Folder(folder) if Some(folder.as_path()) == cache_dir => {
            if let Err(error) = draft.keep_as(&folder.join(store::cache_file_name()), false) {
                warn!(
                    "cannot keep the cache in {}, so the next start parses the catalog again: {error}",
                    folder.display()
                );
            }
        }
        Place::Folder(_) => {}
        Place::Memory => warn!(
            "no folder is writable, so the snapshot takes {:.1} MiB of memory and every start parses the catalog again: \
             give --cache-dir a writable folder, or serve a snapshot from `opshelf build`",
            snapshot.bytes as f64 / f64::from(1 << 20)
        ),
    }
    Ok(snapshot)
}

/// The snapshot of a valid catalog, or `None` if it is still that of `previous`.
pub fn reopen(
    request: &Request,
    cache_dir: Option<&Path>,
    previous: &Arc<Snapshot>,
) -> Result<Option<Snapshot>, Error> {
    Ok(Some(open(request, cache_dir)?).filter(|next| next.digest != previous.digest))
}

fn is_current(snapshot: &Snapshot, input: &Input) -> bool {
    let files: Vec<_> = input.listing.readable().map(|(_, file)| file).collect();
    snapshot.built_by == BUILT_BY
        && digest_files(&files, threads()).is_ok_and(|digests| {
            Digest::of_catalog(files.iter().map(|file| file.name.as_str()).zip(digests)).to_string() == snapshot.digest
        })
}

/// Builds in the first place that has room: the cache folder, the temporary folder, or memory.
pub(super) fn build_anywhere(request: &Request, cache_dir: Option<&Path>) -> Result<(Built, Place), Error> {
    for folder in cache_dir.map(Path::to_owned).into_iter().chain([std::env::temp_dir()]) {
        let place = Place::Folder(folder);
        match Input::list(request).build(&place) {
            Err(error @ Error::Write { .. }) => warn!("{error}"),
            outcome => return Ok((outcome?, place)),
        }
    }
    Ok((Input::list(request).build(&Place::Memory)?, Place::Memory))
}
