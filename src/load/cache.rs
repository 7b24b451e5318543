//! Gets a snapshot to serve by the cheapest way there is: as given, from the cache, or built wherever it can be.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use tracing::{info, warn};

use super::pipeline::Previous;
use super::{Built, Error, Input, Request};
use crate::staging;
use crate::store::{self, BUILT_BY, Place, Snapshot};

/// The snapshot of a valid catalog.
pub fn open(request: &Request, mut cache_dir: Option<&Path>) -> Result<Snapshot, Error> {
    let input = Input::list(request)?;
    if let Some(snapshot) = input.lone_snapshot() {
        return snapshot;
    }
    if let Some(folder) = cache_dir.filter(|_| input.findings.errors() == 0) {
        let path = folder.join(store::cache_file_name());
        match Snapshot::open(&path) {
            Ok(snapshot)
                if snapshot.built_by == BUILT_BY
                    && snapshot.digest == input.digest(&input.digests(|_| true)) =>
            {
                info!(
                    "the catalog is unchanged, so the cache in {} is used",
                    folder.display()
                );
                staging::sweep(folder);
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

    serve(Built::anywhere(&input, cache_dir, None)?, cache_dir)
}

/// As [`open`], but `None` if the catalog is still that of `previous`, and parsing only the files that have changed.
pub fn reopen(
    request: &Request,
    cache_dir: Option<&Path>,
    previous: &Arc<Snapshot>,
) -> Result<Option<Snapshot>, Error> {
    if previous.is_damaged() {
        return open(request, cache_dir).map(Some);
    }
    let input = Input::list(request)?;
    if let Some(snapshot) = input.lone_snapshot() {
        return Ok(Some(snapshot?).filter(|next| next.digest != previous.digest));
    }
    let digests = input.digests(|_| true);
    let is_listed =
        input.findings.errors() == 0 || (request.permissive && !input.listing.lacks_a_source);
    if is_listed && input.digest(&digests) == previous.digest {
        return Ok(None);
    }
    let is_newer = |folder: &&Path| {
        matches!(
            Snapshot::check_replaceable(&folder.join(store::cache_file_name())),
            Err(store::Error::Newer(_))
        )
    };
    let cache_dir = cache_dir.filter(|folder| !is_newer(folder));
    let mut built = Built::anywhere(
        &input,
        cache_dir,
        Some(Previous {
            snapshot: previous,
            digests: &digests,
        }),
    )?;
    if built.findings.errors() > 0 && built.findings.has_recounted() {
        // Of a reused file's warnings only the number is known, and a report needs their text.
        drop(built);
        built = Built::anywhere(&input, cache_dir, None)?;
    }
    serve(built, cache_dir).map(Some)
}

fn serve(built: Built<'_>, cache_dir: Option<&Path>) -> Result<Snapshot, Error> {
    built.accept()?;
    let mut snapshot = built.open()?;
    let Built {
        draft,
        place,
        findings,
        ..
    } = built;
    match &place {
        // A catalog with packages left out is not kept, so that every start reports them and no strict one serves it.
        Place::Folder(folder) if Some(folder.as_path()) == cache_dir && findings.errors() == 0 => {
            if let Err(error) =
                draft.keep_as(&folder.join(store::cache_file_name()), false, &mut snapshot)
            {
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

#[cfg(test)]
mod tests;
