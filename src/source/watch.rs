//! Tells when local sources may have changed. A file event only prompts a look; the [`Stamp`]
//! decides.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use notify::{Config, Event, RecommendedWatcher, RecursiveMode, Watcher};

use super::folder;

/// Kubernetes updates all the files of a volume by replacing the link of this name beside them.
const VOLUME_DATA_LINK: &str = "..data";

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

/// Listens to the file system's events until it is dropped.
pub struct FileWatcher {
    _watcher: RecommendedWatcher,
}

impl FileWatcher {
    /// Calls `on_event`, from another thread, whenever one of the sources may have changed.
    pub fn start(
        sources: &[PathBuf],
        on_event: impl Fn() + Send + 'static,
    ) -> notify::Result<Self> {
        let roots = sources
            .iter()
            .map(std::path::absolute)
            .collect::<Result<Vec<_>, _>>()?;
        let handler = {
            let roots = roots.clone();
            move |event: notify::Result<Event>| {
                if event.is_ok_and(|event| may_change(&event, &roots)) {
                    on_event();
                }
            }
        };
        let config = Config::default().with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(handler, config)?;
        for root in &roots {
            // The parent sees the source itself being replaced, by a rename or a new link.
            if let Some(parent) = root.parent() {
                let _ = watcher.watch(parent, RecursiveMode::NonRecursive);
            }
            if root.is_dir() {
                watcher.watch(root, RecursiveMode::Recursive)?;
            }
        }
        Ok(Self { _watcher: watcher })
    }
}

/// Tells whether the event may have changed anything under one of the roots.
fn may_change(event: &Event, roots: &[PathBuf]) -> bool {
    if event.kind.is_access() {
        return false;
    }
    let is_relevant = |path: &PathBuf| {
        path.ends_with(VOLUME_DATA_LINK) || roots.iter().any(|root| path.starts_with(root))
    };
    event.need_rescan() || event.paths.iter().any(is_relevant)
}
