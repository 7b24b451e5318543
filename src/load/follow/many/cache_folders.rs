//! Gives each set of sources a folder in the cache, and removes the folders that are out of use.
//!
//! A folder is not removed with its catalog, since the list may have lost the catalog by mistake,
//! and another process may share the cache. Instead each process renews the time of the folders that
//! it uses, and a folder expires when that time is old.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tracing::info;
use xxhash_rust::xxh3::xxh3_128;

use crate::{staging, store};

pub const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);
const MAX_IDLE_TIME: Duration = Duration::from_secs(24 * 60 * 60);
const PREFIX: &str = "opshelf-catalog-";
const HASH_DIGITS: usize = 32;

/// Returns the folder for the snapshot of the sources that have this key.
pub fn folder_of(cache_dir: &Path, key: &str) -> PathBuf {
    let hash = xxh3_128(key.as_bytes());
    cache_dir.join(format!("{PREFIX}{hash:0HASH_DIGITS$x}"))
}

/// Renews the folders that are in use, and removes those that have expired. A failure costs only
/// disk space or a load, and is ignored.
pub fn sweep(cache_dir: &Path, in_use: &HashSet<PathBuf>) {
    for entry in fs::read_dir(cache_dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if in_use.contains(&path) {
            let _ = File::open(&path).and_then(|folder| folder.set_modified(SystemTime::now()));
        } else if has_expired(&entry) && remove(&path).is_ok() {
            info!(
                "removed {}, which no catalog has used for a day",
                path.display()
            );
        }
    }
}

fn has_expired(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let hash = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
    let is_hash = |text: &str| text.len() == HASH_DIGITS && u128::from_str_radix(text, 16).is_ok();
    // This does not follow a link.
    let Ok(metadata) = entry.metadata() else {
        return false;
    };
    let idle_time = metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok());
    hash.is_some_and(is_hash) && metadata.is_dir() && idle_time > Some(MAX_IDLE_TIME)
}

/// Removes opshelf's own files, and then the folder if nothing else is in it.
fn remove(folder: &Path) -> io::Result<()> {
    staging::remove_abandoned(folder);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let is_own = entry.file_name().to_str().is_some_and(store::is_own_file);
        if is_own && entry.file_type()?.is_file() {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir(folder)
}
