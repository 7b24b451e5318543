//! Tells when local sources may have changed. An event only prompts a look; the [`Stamp`] decides.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::{Listing, folder};
use crate::check::Findings;

/// A hash of the names, identities, sizes and times of a catalog's files. Taking one reads none of them.
///
/// It follows links and leaves out what `.indexignore` excludes, so it sees a Kubernetes volume swap, and a busy
/// file that is no part of the catalog does not keep it from settling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub fn of(sources: &[PathBuf], is_foreign: fn(&str) -> bool) -> Self {
        let mut hasher = DefaultHasher::new();
        let mut add = |path: &Path| {
            let facts = path.metadata().ok().map(|m| {
                (
                    m.ino(),
                    m.len(),
                    m.modified().ok(),
                    m.ctime(),
                    m.ctime_nsec(),
                )
            });
            (path, facts).hash(&mut hasher);
        };
        for source in sources {
            if source.is_dir() {
                let mut listing = Listing::default();
                folder::list(source, is_foreign, &mut listing, &mut Findings::default());
                listing.files.iter().for_each(|file| add(&file.path));
            } else {
                add(source);
            }
        }
        Self(hasher.finish())
    }
}

/// Sends a wake-up on file system events, until it is dropped.
pub struct Events {
    _watcher: RecommendedWatcher,
}

impl Events {
    pub fn watch(sources: &[PathBuf], wake: SyncSender<()>) -> notify::Result<Self> {
        let roots = sources
            .iter()
            .map(std::path::absolute)
            .collect::<Result<Vec<_>, _>>()?;
        let wanted = roots.clone();
        // An item of a Kubernetes volume changes when `..data` beside it does.
        let concerns = move |path: &PathBuf| {
            path.ends_with("..data") || wanted.iter().any(|root| path.starts_with(root))
        };
        let handler = move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| {
                !event.kind.is_access()
                    && (event.need_rescan() || event.paths.iter().any(&concerns))
            }) {
                let _ = wake.try_send(());
            }
        };
        let mut watcher = RecommendedWatcher::new(
            handler,
            notify::Config::default().with_follow_symlinks(false),
        )?;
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
