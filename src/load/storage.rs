//! Finds a place that a new snapshot can be written to.

use std::path::Path;

use tracing::warn;

use super::error::Error;
use crate::store::Storage;

/// Runs `write` on the cache folder, the temporary folder and memory in turn, until one has room.
///
/// A reload that lacks file descriptors fails instead. It is tried again, which is better than
/// holding a catalog in memory for good because of a passing flood of connections.
pub fn write_where_possible<T>(
    cache_dir: Option<&Path>,
    is_reload: bool,
    write: impl Fn(Storage) -> Result<T, Error>,
) -> Result<T, Error> {
    let temp_dir = std::env::temp_dir();
    for folder in [cache_dir, Some(&temp_dir)].into_iter().flatten() {
        match write(Storage::Folder(folder.to_owned())) {
            Err(Error::Write { storage, cause }) if is_reload && cause.is_descriptor_shortage() => {
                return Err(Error::Write { storage, cause });
            }
            Err(error @ Error::Write { .. }) => warn!("{error}"),
            outcome => return outcome,
        }
    }
    write(Storage::Memory)
}
