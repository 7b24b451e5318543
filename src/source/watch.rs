//! Tells when local sources may have changed. A file event only prompts a look; the [`Stamp`]
//! decides.

mod events;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use self::events::FileWatcher;
use super::folder;

/// A stamp is a hash of the names, inodes, sizes and times of a catalog's files. Taking one reads
/// none of them.
///
/// It follows links, so it sees a Kubernetes volume swap. It leaves out what `.indexignore`
/// excludes, so a busy file that is no part of the catalog does not keep it from settling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    /// Stamps these files and folders. In a folder, files whose name `is_excluded` are left out.
    pub fn of(paths: &[PathBuf], is_excluded: fn(&str) -> bool) -> Self {
        let mut hasher = DefaultHasher::new();
        for path in paths {
            if path.is_dir() {
                for file in folder::paths(path, is_excluded) {
                    hash_metadata(&file, &mut hasher);
                }
            } else {
                hash_metadata(path, &mut hasher);
            }
        }
        Self(hasher.finish())
    }

    /// Stamps these files and folders themselves, and nothing inside them.
    fn of_entries<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let mut hasher = DefaultHasher::new();
        paths.for_each(|path| hash_metadata(path, &mut hasher));
        Self(hasher.finish())
    }
}

fn hash_metadata(path: &Path, hasher: &mut DefaultHasher) {
    path.hash(hasher);
    if let Ok(metadata) = path.metadata() {
        metadata.ino().hash(hasher);
        metadata.len().hash(hasher);
        metadata.modified().ok().hash(hasher);
        metadata.ctime().hash(hasher);
        metadata.ctime_nsec().hash(hasher);
    }
}
